//! Everything that touches the outside world: source files, the C compiler, the cache and the outputs.

mod bundle;
mod cache;
mod compile;
mod console;
mod dependencies;
mod error;
mod files;
mod flags;
mod headers;
mod inputs;
mod library;
mod link;
pub mod output;
mod packages;
mod products;
mod project;
mod race;
mod runtime;
mod standard;
mod survey;
mod toolchain;

pub use bundle::emit_bundle;
pub use console::Console;
pub use error::{Error, Result};
pub use files::Disk;
pub use products::{build, cached_executable, emit_c};
pub use project::{HeaderCheck, Project, Request, check_headers};
pub use standard::standard_sources;
pub use toolchain::COptions;
