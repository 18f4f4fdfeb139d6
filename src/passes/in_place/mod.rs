//! Keeps small values that have no identity in place in whatever holds them, with no cell of their own.
//!
//! Nothing can tell a tuple, a union, or a struct that is never assigned or compared from a copy of it. So it can be
//! held as a record is: in variables, fields and arrays, and in the cell of a list link or a payload.
//!
//! ```text
//! struct vec { float x, y; }
//! struct body { vec at; <int>option mass; <body>option parent; }
//!
//! // Before: a body is up to four cells.     // After, as if it had been declared:
//!                                            record vec { float x, y; }
//!                                            record option_int { int sel, part_0; }
//!                                            struct body { vec at; option_int mass; body parent; /* or null */ }
//! ```
//!
//! The choice is made for each type, so a value is never converted. `flatten` deals with the variables of the types
//! that keep their cells. The pass also lets an array of `bool` take a byte for each, unless C can reach one.
//!
//! 1. [`uses`] surveys what the program does with each type, and [`sharing`] whether one value may go to many places.
//! 2. [`choose`] picks the types that pay, and gives each a representation; [`encoding`] works out a union's.
//! 3. [`rewrite`] changes the code and the constants that make unions and take them apart. For a tuple or a struct,
//!    these operations are already those of a record.

mod choose;
mod encoding;
mod rewrite;
mod sharing;
mod uses;

use crate::ir::Program;
use crate::options::Options;
use crate::types::{Type, TypeKind, Types};

pub fn run(program: &mut Program<'_>, _: &Options) {
    let encodings = choose::represent_types(program, &uses::Uses::of(program));
    let types = program.types;
    program.value_structs.retain(|&ty| !types.is_represented(ty));
    rewrite::rewrite(program, &encodings);
    program.bools_in_bytes = !program.exposed.iter().any(|&ty| is_array_of_bools(types, ty));
}

/// Arrays with bounds and without may be one array, so they all have one layout.
fn is_array_of_bools(types: &Types, ty: Type) -> bool {
    matches!(types.kind(ty), TypeKind::Array(Type::BOOL) | TypeKind::BoundedArray { element: Type::BOOL, .. })
}
