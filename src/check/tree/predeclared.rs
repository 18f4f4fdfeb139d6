//! The traits that the compiler knows. They are the first of every program, in this order.

use super::TraitId;

macro_rules! predeclare {
    ($($constant:ident = $name:literal,)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "it only numbers the constants")]
        enum Position { $($constant,)* }

        impl TraitId {
            $(pub const $constant: Self = Self(Position::$constant as u32);)*
            pub const PREDECLARED_NAMES: &[&str] = &[$($name,)*];
        }
    };
}

predeclare! {
    // The compiler decides which types have these. Each name is as a hover shows it.
    NUMBER = "number",
    INTEGER = "integer",
    FLOATING = "floating",
    DISCRETE = "integer_or_char",
    NUMBER_OR_CHAR = "number_or_char",
    POINTER = "pointer",
    NULLABLE = "nullable",
    ADDABLE = "addable",
    EQUALITY = "equality",
    ORDERED = "ordered",
    SHOWABLE = "showable",
    SIZED = "sized",
    SIZED_POINTER = "sized_pointer",
    BYTE_OR_VOID = "byte_or_void",
    // The prelude declares these, and the language's forms go through them.
    ADDITIVE = "additive",
    MULTIPLICATIVE = "multiplicative",
    PRINTABLE = "printable",
    STREAMED = "streamed",
    KEYED = "keyed",
    COUNTED = "counted",
    INDEXABLE = "indexable",
    ASSIGNABLE = "assignable",
    ITERABLE = "iterable",
}

impl TraitId {
    /// Whether the compiler decides which types have it, so that no instance can be written.
    pub fn is_built_in(self) -> bool {
        self < Self::ADDITIVE
    }

    /// Whether it serves a form of the language, such as `for`.
    pub fn serves_a_form(self) -> bool {
        (Self::ADDITIVE..=Self::ITERABLE).contains(&self)
    }
}
