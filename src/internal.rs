//! The parts of the compiler that the `lamc` command and the tests use beyond the library's API. They may change in any
//! release.

pub mod check {
    pub use crate::check::tree;
}

pub mod embedded {
    pub use crate::embedded::*;
}

pub mod ir {
    pub use crate::ir::*;
}

pub mod syntax {
    pub use crate::syntax::{DEEPEST_TREE, ast, decode, lexer, parse};
}

pub mod types {
    pub use crate::types::*;
}

pub use crate::generate::generate_inspecting;
pub use crate::load::standard_module_names;
pub use crate::lower::call_may_collect;
pub use crate::lsp::serve as serve_lsp;
pub use crate::passes::switch_names;
