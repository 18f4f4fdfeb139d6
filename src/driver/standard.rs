//! The standard library's sources as files, for editors to open.

use super::cache::Cache;
use super::{Result, embedded, inputs::digest};
use std::path::PathBuf;

/// Puts the sources in the cache, and gives their folder.
pub fn standard_sources() -> Result<PathBuf> {
    let cache = Cache::open()?;
    let folder = cache.folder(digest(("standard sources", embedded::FINGERPRINT)))?;
    for file in embedded::STANDARD_MODULES {
        cache.place(&folder.join(file.path), file.text.as_bytes())?;
    }
    Ok(folder)
}
