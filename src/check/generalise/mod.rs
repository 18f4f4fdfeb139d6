//! The order in which bodies are checked, and how their types become final.

mod finish;
pub mod group;
pub mod needs;
