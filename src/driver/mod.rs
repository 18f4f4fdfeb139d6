//! Loading modules, running the C compiler, and the cache.

pub mod embedded;
