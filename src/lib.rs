//! The Lam compiler: source in, diagnostics or C out.
//!
//! [`analyse`] reads a program through [`Files`], which may be the [`Disk`] or a map of texts, and checks it.
//! [`Analysis::generate`] then gives its C. Neither prints, writes a file or runs a C compiler: that is the job of
//! [`driver`], over which the `lamc` command is a thin layer.
//!
//! ```
//! use std::collections::HashMap;
//!
//! let files = HashMap::from([("hello.lam".into(), r#"void main() { println("hello"); }"#.to_owned())]);
//! let analysis = lamc::analyse("hello.lam".as_ref(), &files)?;
//! assert_eq!(analysis.diagnostics, []);
//!
//! let output = analysis.generate(&lamc::Options::default()).expect("the program has no errors");
//! assert!(output.units[0].contains("int main("));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The C of a program with `extern` blocks also depends on their headers: where each is, and what it calls its structs.
//! [`check_headers`] asks the C compiler, as the command does, and its answer goes into the options:
//!
//! ```no_run
//! let analysis = lamc::analyse("clock.lam".as_ref(), &lamc::Disk)?;
//! let checked = lamc::check_headers(&analysis, &lamc::COptions::default())?;
//! assert_eq!(checked.diagnostics, []);
//!
//! let output = analysis.generate(&lamc::Options { headers: checked.facts, ..Default::default() });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod check;
pub mod diagnostic;
pub mod driver;
mod embedded;
mod emit;
pub mod format;
mod generate;
#[doc(hidden)]
pub mod internal;
mod ir;
mod load;
mod lower;
mod lsp;
mod operator;
mod options;
mod passes;
mod roots;
pub mod source;
mod stack;
mod syntax;
mod types;
mod worklist;

pub use analysis::{Analysis, analyse, analyse_for};
pub use diagnostic::Diagnostic;
pub use driver::{COptions, Disk, HeaderCheck, check_headers};
pub use generate::Output;
pub use load::Files;
pub use options::{Entry, HeaderFacts, Options};
pub use stack::on_large_stack;
