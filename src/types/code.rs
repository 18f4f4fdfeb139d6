//! The packed form of a type.
//!
//! | Bits 30-31 | The other bits |
//! |---|---|
//! | 0: packed | see below |
//! | 1: interned | an index into the table of composite types |
//! | 2: parameter | which of a definition's `'a`s |
//! | 3: variable | an inference variable |
//!
//! A packed code holds a basic type (bits 0-4), a pointer depth (5-8), a `const` bit for each pointer's target (9-16),
//! and whether it is a list or an array of all that (17-18).

/// A type. Equal types have equal codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntKind {
    Int,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    F64,
    F32,
}

impl IntKind {
    pub const ALL: [Self; 9] =
        [Self::Int, Self::I8, Self::I16, Self::I32, Self::I64, Self::U8, Self::U16, Self::U32, Self::U64];

    pub fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 => 32,
            Self::Int | Self::I64 | Self::U64 => 64,
        }
    }

    pub fn is_signed(self) -> bool {
        !matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub fn min(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits()) - 1
    }

    /// The value of this type that has the same low bits.
    pub fn wrap(self, value: i128) -> i128 {
        (value.wrapping_sub(self.min()) & ((1 << self.bits()) - 1)) + self.min()
    }
}

/// The names of the basic types, by code.
const BASIC_NAMES: [&str; 18] = [
    "int", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "float", "f32", "void", "bool", "char", "string",
    "exn", "_", "never",
];
const DEPTH_SHIFT: u32 = 5;
const CONST_SHIFT: u32 = 9;
const CONTAINER_SHIFT: u32 = 17;
const MAX_PACKED_DEPTH: u32 = 8;
const DEPTH_MASK: u32 = 0xf;
const ELEMENT_MASK: u32 = (1 << CONTAINER_SHIFT) - 1;

const TAG_SHIFT: u32 = 30;
const INDEX_MASK: u32 = (1 << TAG_SHIFT) - 1;
const INTERNED_TAG: u32 = 1;
const PARAM_TAG: u32 = 2;
const VAR_TAG: u32 = 3;

#[derive(Clone, Copy)]
pub(super) enum Container {
    List = 1,
    Array = 2,
}

/// The outermost layer of a code.
pub(super) enum Unpacked {
    Basic,
    Pointer { target: Type, constant: bool },
    Container(Container, Type),
    Interned(usize),
    Param(u32),
    Var(u32),
}

impl Type {
    pub const INT: Self = Self::int(IntKind::Int);
    pub const FLOAT: Self = Self(9);
    pub const F32: Self = Self(10);
    pub const VOID: Self = Self(11);
    pub const BOOL: Self = Self(12);
    pub const CHAR: Self = Self(13);
    pub const STRING: Self = Self(14);
    pub const EXN: Self = Self(15);
    /// The type of something whose fault has been reported; it fits anywhere.
    pub const ERROR: Self = Self(16);
    /// The result of a function that does not return. In a checked program it has become `void`.
    pub const NEVER: Self = Self(17);

    pub const fn int(kind: IntKind) -> Self {
        Self(kind as u32)
    }

    pub fn param(index: u32) -> Self {
        Self(PARAM_TAG << TAG_SHIFT | index)
    }

    pub fn var(index: u32) -> Self {
        Self(VAR_TAG << TAG_SHIFT | index)
    }

    pub fn as_var(self) -> Option<u32> {
        (self.0 >> TAG_SHIFT == VAR_TAG).then_some(self.0 & INDEX_MASK)
    }

    pub fn code(self) -> u32 {
        self.0
    }

    /// The basic type that source calls `name`.
    pub fn basic(name: &str) -> Option<Self> {
        BASIC_NAMES.iter().position(|&basic| basic == name).map(|code| Self(code as u32))
    }

    pub fn basic_name(self) -> Option<&'static str> {
        BASIC_NAMES.get(self.0 as usize).copied()
    }

    pub fn as_int(self) -> Option<IntKind> {
        IntKind::ALL.get(self.0 as usize).copied()
    }

    pub fn is_float(self) -> bool {
        self == Self::FLOAT || self == Self::F32
    }

    /// Whether it is `char`, `u8` or `i8`.
    pub fn is_byte(self) -> bool {
        self == Self::CHAR || self.as_int().is_some_and(|kind| kind.bits() == 8)
    }

    pub fn is_number(self) -> bool {
        self.0 <= Self::F32.0
    }

    pub(super) fn interned(index: usize) -> Self {
        Self(INTERNED_TAG << TAG_SHIFT | index as u32)
    }

    fn depth(self) -> u32 {
        self.0 >> DEPTH_SHIFT & DEPTH_MASK
    }

    fn is_basic_or_packed_pointer(self) -> bool {
        self.0 >> CONTAINER_SHIFT == 0
    }

    pub(super) fn pack_pointer(self, constant: bool) -> Option<Self> {
        if !self.is_basic_or_packed_pointer() || self.depth() == MAX_PACKED_DEPTH {
            return None;
        }
        let one_deeper = self.0 + (1 << DEPTH_SHIFT);
        let const_bit = u32::from(constant) << (CONST_SHIFT + self.depth());
        Some(Self(one_deeper | const_bit))
    }

    pub(super) fn pack_container(self, container: Container) -> Option<Self> {
        self.is_basic_or_packed_pointer().then_some(Self(self.0 | (container as u32) << CONTAINER_SHIFT))
    }

    pub(super) fn unpack(self) -> Unpacked {
        let index = self.0 & INDEX_MASK;
        let element = Self(self.0 & ELEMENT_MASK);
        match (self.0 >> TAG_SHIFT, index >> CONTAINER_SHIFT) {
            (INTERNED_TAG, _) => Unpacked::Interned(index as usize),
            (PARAM_TAG, _) => Unpacked::Param(index),
            (VAR_TAG, _) => Unpacked::Var(index),
            (_, container) if container == Container::List as u32 => Unpacked::Container(Container::List, element),
            (_, container) if container == Container::Array as u32 => Unpacked::Container(Container::Array, element),
            _ if self.depth() == 0 => Unpacked::Basic,
            _ => {
                let const_bit = 1 << (CONST_SHIFT + self.depth() - 1);
                let target = Self((self.0 & !const_bit) - (1 << DEPTH_SHIFT));
                Unpacked::Pointer { target, constant: self.0 & const_bit != 0 }
            }
        }
    }
}
