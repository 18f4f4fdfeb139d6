//! What each name means where it is written.

pub mod privacy;
pub mod scope;
mod unknown;
