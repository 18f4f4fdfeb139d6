//! The Lam compiler.

pub mod check;
pub mod diagnostic;
pub mod driver;
pub mod generate;
pub mod source;
pub mod syntax;
pub mod types;
