//! What each name means where it is written.
//!
//! `table` and `members` hold what is declared. `lookup` resolves a path from inside the current body, and `unknown`
//! words the error when that fails.

mod headers;
mod lookup;
pub mod members;
pub mod privacy;
pub mod table;
mod unknown;
