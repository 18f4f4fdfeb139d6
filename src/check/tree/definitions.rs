//! A checked program's definitions: its functions, its globals, and what it takes from C.

use super::{Lambda, Local};
use crate::source::{Name, Span, define_id};
use crate::types::{DeclId, ModuleId, Type, Types};
use rustc_hash::FxHashMap;

define_id!(FunctionId => Function);
define_id!(GlobalId => Global);
define_id!(ExternId => Extern);

#[derive(Debug, Default)]
pub struct Program {
    pub types: Types,
    pub functions: Vec<Function>,
    /// In order of initialisation.
    pub globals: Vec<Global>,
    pub extern_blocks: Vec<ExternBlock>,
    pub externs: Vec<Extern>,
    /// The body for each slot of each class's method table; absent where the method has none.
    pub method_tables: FxHashMap<DeclId, Vec<Option<FunctionId>>>,
    /// The root module's `main`.
    pub main: Option<FunctionId>,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub module: ModuleId,
    pub role: Role,
    pub public: bool,
    pub doc: Option<String>,
    /// The names, without quotes, of `Type::param(0)` and up.
    pub type_params: Vec<Name>,
    pub locals: Vec<Local>,
    pub lambda: Lambda,
    /// The span of the name.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// A standard function without a body, which lowering supplies.
    Intrinsic,
    Export,
    /// Its first parameter is `this`.
    Method(DeclId),
    Test(String),
    /// Takes nothing, and gives a global's first value.
    Initialiser(GlobalId),
    /// Takes nothing, and gives a field's default. Generic in its struct's parameters.
    FieldDefault(DeclId),
}

#[derive(Debug)]
pub struct Global {
    pub name: Name,
    pub module: ModuleId,
    pub ty: Type,
    pub public: bool,
    pub constant: bool,
    pub doc: Option<String>,
    /// Without one, the global starts at its type's zero value.
    pub initialiser: Option<FunctionId>,
    pub span: Span,
}

#[derive(Debug)]
pub struct ExternBlock {
    pub module: ModuleId,
    pub header: (String, Span),
    pub links: Vec<(String, Span)>,
    pub structs: Vec<DeclId>,
}

/// A C function, or a macro, enumerator or global.
#[derive(Debug)]
pub struct Extern {
    pub name: Name,
    pub c_name: String,
    /// An index into `Program::extern_blocks`.
    pub block: usize,
    pub kind: ExternKind,
    /// For a function, a `TypeKind::Function`.
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExternKind {
    Function,
    Constant,
    Variable,
}
