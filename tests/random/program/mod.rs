//! Random Lam programs and what they must print. Nothing here uses the compiler, and paths are relative, so that any
//! test can include this folder with `#[path]`: `program::generate(seed).to_string()` is a whole source file.

pub mod evaluate;
pub mod foreign;
mod generate;
pub mod print;
pub mod tree;
pub mod types;

pub use generate::{Random, generate, generate_sized};
