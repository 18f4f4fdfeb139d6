//! The predeclared traits that a type's outermost layer can rule out, such as `number`. They steer inference, so each
//! variable carries those that its type must have: the type of `1` is open, but must be a `number`.

use crate::check::tree::TraitId;
use crate::types::{Type, TypeKind, Types};

/// A bit for each trait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraitSet(u32);

const ANY_NUMBER: TraitSet = TraitSet::of(&[TraitId::NUMBER, TraitId::NUMBER_OR_CHAR]).with(ARITHMETIC);
const ARITHMETIC: TraitSet = TraitSet::of(&[TraitId::ADDABLE, TraitId::ADDITIVE, TraitId::MULTIPLICATIVE]);

// The traits that each kind of type may have. A declared type has arithmetic only if an instance is found later.
const OF_INTEGERS: TraitSet = TraitSet::of(&[TraitId::INTEGER, TraitId::DISCRETE]).with(ANY_NUMBER);
const OF_FLOATS: TraitSet = TraitSet::of(&[TraitId::FLOATING]).with(ANY_NUMBER);
const OF_CHAR: TraitSet = TraitSet::of(&[TraitId::DISCRETE, TraitId::NUMBER_OR_CHAR]);
const OF_STRING: TraitSet = TraitSet::of(&[TraitId::ADDABLE]);
const OF_POINTERS: TraitSet = TraitSet::of(&[TraitId::POINTER, TraitId::SIZED_POINTER, TraitId::NULLABLE]);
const OF_OPT_STRUCTS: TraitSet = TraitSet::NULLABLE.with(ARITHMETIC);
const OF_EACH_KIND: [TraitSet; 6] = [OF_INTEGERS, OF_FLOATS, OF_CHAR, OF_STRING, OF_POINTERS, OF_OPT_STRUCTS];
const ALL: TraitSet = OF_INTEGERS.with(OF_FLOATS).with(OF_POINTERS);

impl From<TraitId> for TraitSet {
    /// Empty for a trait that does not steer inference.
    fn from(id: TraitId) -> Self {
        Self(1u32.checked_shl(id.0).unwrap_or(0) & ALL.0)
    }
}

impl TraitSet {
    pub const NONE: Self = Self(0);
    pub const NULLABLE: Self = Self::of(&[TraitId::NULLABLE]);

    const fn of(traits: &[TraitId]) -> Self {
        match traits {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << first.0).with(Self::of(rest)),
        }
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = TraitId> {
        (0..u32::BITS - self.0.leading_zeros()).filter(move |bit| self.0 >> bit & 1 == 1).map(TraitId)
    }

    /// Whether some type can have them all.
    pub fn is_satisfiable(self) -> bool {
        OF_EACH_KIND.iter().any(|&kind| self.is_within(kind))
    }

    /// Whether only numbers and characters are left.
    pub fn is_scalar(self) -> bool {
        !self.is_within(OF_POINTERS) && !self.is_within(OF_OPT_STRUCTS)
    }

    /// Whether every type that has these traits has `other` too.
    pub fn implies(self, other: TraitId) -> bool {
        let other = Self::from(other);
        let holds_for = |&kind: &Self| !self.is_within(kind) || other.is_within(kind);
        other != Self::NONE && self.is_scalar() && OF_EACH_KIND.iter().all(holds_for)
    }

    /// `ty` is not a variable.
    pub fn admits(self, types: &Types, ty: Type) -> bool {
        if self == Self::NONE {
            return true;
        }
        self.is_within(match types.kind(ty) {
            TypeKind::Error => ALL,
            TypeKind::Int(_) => OF_INTEGERS,
            TypeKind::Float(_) => OF_FLOATS,
            TypeKind::Char => OF_CHAR,
            TypeKind::String => OF_STRING,
            TypeKind::Pointer { .. } => OF_POINTERS,
            TypeKind::CFunction(_) => Self::of(&[TraitId::POINTER, TraitId::NULLABLE]),
            TypeKind::Named(..) if types.is_nullable_struct(ty) => OF_OPT_STRUCTS,
            TypeKind::Named(..) => ARITHMETIC,
            _ => Self::NONE,
        })
    }

    /// The type that a variable with these traits takes if nothing decides it.
    pub fn default_type(self, types: &Types) -> Type {
        if self == Self::NONE {
            return Type::VOID;
        }
        [Type::INT, Type::FLOAT]
            .into_iter()
            .find(|&ty| self.admits(types, ty))
            .unwrap_or_else(|| types.intern(TypeKind::Pointer { target: Type::VOID, constant: false }))
    }

    pub fn describe(self) -> &'static str {
        match OF_EACH_KIND.map(|kind| self.is_within(kind)) {
            // Integers, floats, `char`, `string`, pointers, and `opt_struct`s.
            [true, false, false, ..] => "an integer",
            [false, true, ..] => "a `float` or `f32`",
            [true, false, true, ..] => "an integer or a `char`",
            [true, true, true, false, ..] => "a number or a `char`",
            [true, true, false, true, ..] => "a number or a string",
            [true, true, false, ..] => "a number",
            [false, .., true, false] => "a pointer",
            [false, .., true] => "an `opt_struct` or a pointer",
            _ => "any type",
        }
    }
}
