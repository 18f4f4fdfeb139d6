//! The declarations that a program shares with C: the headers and structs that it imports, and the functions that it
//! exports. No pass changes them.

use crate::options::Include;
use crate::source::Name;
use crate::types::{DeclId, Type, TypeKind, Types};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Interface {
    /// The program's own C headers, in order, each once.
    pub headers: Vec<String>,
    pub structs: FxHashMap<DeclId, CStruct>,
    /// These two are as in `HeaderFacts`.
    pub record_parameters: BTreeMap<(String, usize), String>,
    pub assumptions: Vec<String>,
    /// In source order.
    pub exports: Vec<Export>,
}

/// A struct that a header defines.
#[derive(Clone)]
pub struct CStruct {
    /// The type as C writes it, such as `FILE` or `struct tm`.
    pub name: String,
    pub header: Include,
}

#[derive(Clone)]
pub struct Export {
    pub name: Name,
    pub doc: Option<String>,
    pub params: Vec<ExportParam>,
    pub result: Type,
}

#[derive(Clone)]
pub struct ExportParam {
    /// Absent for a pattern that is more than a name.
    pub name: Option<Name>,
    pub ty: Type,
}

impl Interface {
    /// Gives nothing for a type that is not a C struct.
    pub fn c_struct(&self, types: &Types, ty: Type) -> Option<&CStruct> {
        let TypeKind::Named(decl, _) = types.kind(ty) else { return None };
        self.structs.get(&decl)
    }
}
