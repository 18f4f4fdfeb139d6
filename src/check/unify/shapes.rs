//! The constraints that a type's outermost layer decides, such as "a number". They steer inference, so each variable
//! carries its own; those that depend on a whole type are in `needs`.

use crate::types::{Type, TypeKind, Types};

/// A set of kinds of type, with one bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shapes(u8);

impl Shapes {
    pub const INTEGER: Self = Self(1);
    pub const FLOAT: Self = Self(2);
    const CHAR: Self = Self(4);
    const STRING: Self = Self(8);
    pub const POINTER: Self = Self(16);
    /// An `opt_struct` or a C function pointer.
    const OPTIONAL: Self = Self(32);
    const OTHER: Self = Self(64);

    pub const ANY: Self = Self(127);
    pub const NUMBER: Self = Self::INTEGER.or(Self::FLOAT);
    pub const ADDABLE: Self = Self::NUMBER.or(Self::STRING);
    pub const INTEGER_OR_CHAR: Self = Self::INTEGER.or(Self::CHAR);
    pub const NUMBER_OR_CHAR: Self = Self::NUMBER.or(Self::CHAR);
    pub const NULLABLE: Self = Self::POINTER.or(Self::OPTIONAL);

    const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn both(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether only numbers, characters or strings are left.
    pub fn is_scalar(self) -> bool {
        self.both(Self::NULLABLE).is_empty()
    }

    /// `ty` is not a variable.
    pub fn admits(self, types: &Types, ty: Type) -> bool {
        if self == Self::ANY {
            return true;
        }
        let shape = match types.kind(ty) {
            TypeKind::Error => Self::ANY,
            TypeKind::Int(_) => Self::INTEGER,
            TypeKind::Float(_) => Self::FLOAT,
            TypeKind::Char => Self::CHAR,
            TypeKind::String => Self::STRING,
            TypeKind::Pointer { .. } => Self::POINTER,
            TypeKind::CFunction(_) => Self::OPTIONAL,
            TypeKind::Named(..) if types.is_nullable_struct(ty) => Self::OPTIONAL,
            _ => Self::OTHER,
        };
        !self.both(shape).is_empty()
    }

    /// The type that a variable of these shapes takes if nothing decides it.
    pub fn default_type(self, types: &Types) -> Type {
        if self == Self::ANY {
            return Type::VOID;
        }
        [Type::INT, Type::FLOAT]
            .into_iter()
            .find(|&ty| self.admits(types, ty))
            .unwrap_or_else(|| types.intern(TypeKind::Pointer { target: Type::VOID, constant: false }))
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::INTEGER => "an integer",
            Self::FLOAT => "a `float` or `f32`",
            Self::NUMBER => "a number",
            Self::ADDABLE => "a number or a string",
            Self::INTEGER_OR_CHAR => "an integer or a `char`",
            Self::NUMBER_OR_CHAR => "a number or a `char`",
            Self::POINTER => "a pointer",
            Self::NULLABLE => "an `opt_struct` or a pointer",
            _ => "any type",
        }
    }
}
