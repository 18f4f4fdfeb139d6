//! Infers the types in one function's body, and builds its typed tree.

mod assign;
pub mod body;
mod call;
mod convert;
pub mod expr;
pub mod members;
pub mod mismatch;
mod operators;
pub mod pattern;
mod record;
mod stmt;
