//! The standard library's sources as files, for editors to open.

use super::Result;
use super::cache::Cache;
use crate::embedded;
use std::path::PathBuf;

/// Puts the sources in the cache, and gives their folder.
pub fn standard_sources() -> Result<PathBuf> {
    Cache::open()?.folder("standard sources", embedded::STANDARD_MODULES)
}
