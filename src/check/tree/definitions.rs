//! A checked program's definitions: its functions, its globals, and what it takes from C.

use super::library::{Intrinsic, Library};
use super::{InstanceId, Lambda, Local, Obligation, TraitId, Traits};
use crate::source::{Name, Span, define_id};
use crate::syntax::ast::Binding;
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
    pub traits: Traits,
    pub library: Library,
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
    /// The names, without quotes, of `Type::param(0)` and up. The last may occur only in `demands`, and a use within
    /// a recursive group leaves those out.
    pub type_params: Vec<Name>,
    /// What each use's type arguments must meet.
    pub demands: Vec<Obligation>,
    /// The functions of the program's own instances that meet the demands which it makes on known types, each with
    /// the obligation that it meets.
    pub served_by: Vec<(FunctionId, Obligation)>,
    pub locals: Vec<Local>,
    pub lambda: Lambda,
    /// False for an intrinsic, for a trait's function, and for a standard function that the program never reaches.
    pub has_body: bool,
    /// The span of the name.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// A standard function without a body, which lowering supplies.
    Intrinsic(Intrinsic),
    /// A trait's function, by its position there. It has no body, but stands for that of an instance.
    Declared(TraitId, usize),
    /// The body that a trait gives one of its functions.
    Default(TraitId),
    /// An instance's body for one of the trait's functions.
    Implementation(InstanceId),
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
    /// Whether a pointer to it, or to a part of it, is made.
    pub addressed: bool,
    pub doc: Option<String>,
    /// Without one, the global starts at its type's zero value.
    pub initialiser: Option<FunctionId>,
    pub span: Span,
}

#[derive(Debug)]
pub struct ExternBlock {
    pub module: ModuleId,
    /// For an import, this is where the import has it.
    pub binding: Binding,
    /// Whether the block was made from its header, for an import, and so cannot disagree with it.
    pub is_imported: bool,
    pub structs: Vec<DeclId>,
}

impl Program {
    /// The blocks with their indexes, in the order in which C includes their headers: that of the modules' text.
    pub fn extern_blocks_in_order(&self) -> Vec<(usize, &ExternBlock)> {
        let modules: FxHashMap<_, _> = self.types.modules.iter().map(|module| module.file).zip(0..).collect();
        let mut blocks: Vec<_> = self.extern_blocks.iter().enumerate().collect();
        blocks.sort_by_key(|(_, block)| (modules[&block.binding.header.span.file], block.binding.header.span.start));
        blocks
    }
}

/// A C function, or a macro, enumerator or global.
#[derive(Debug)]
pub struct Extern {
    pub name: Name,
    pub c_name: String,
    /// An index into `Program::extern_blocks`.
    pub block: usize,
    pub kind: ExternKind,
    /// Whether a pointer to it, or to a part of it, is made.
    pub addressed: bool,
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
