//! The Lam compiler.

pub mod check;
pub mod diagnostic;
pub mod source;
pub mod syntax;
pub mod types;
