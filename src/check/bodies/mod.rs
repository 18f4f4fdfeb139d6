//! Infers the types in one function's body, and builds its typed tree.
//!
//! It is one pass in source order, from `functions` through `stmt` to `expr` and `pattern`. Checking is bidirectional:
//! the type that the context expects flows inward as a guide, and `convert` then fits the result to it. Whatever is
//! not yet known is an inference variable, which `generalise` replaces afterwards.

mod addresses;
mod assign;
mod blocks;
pub mod body;
mod branches;
mod call;
mod convert;
pub mod expr;
mod formats;
mod functions;
mod hints;
mod indexing;
mod locals;
mod loops;
mod members;
pub mod mismatch;
mod never;
mod operators;
pub mod pattern;
mod record;
mod stmt;
mod try_expression;
