//! What the checker tells its caller beside the typed tree.

pub mod habits;
pub mod index;
