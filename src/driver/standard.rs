//! The standard library's sources as files, for editors to open.

use super::cache::Cache;
use super::{Result, embedded};
use std::path::PathBuf;

/// Puts the sources in the cache, and gives their folder.
pub fn standard_sources() -> Result<PathBuf> {
    Cache::open()?.folder("standard sources", embedded::STANDARD_MODULES)
}
