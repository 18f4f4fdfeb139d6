//! The state of checking one top-level definition.

use super::locals::Locals;
use crate::check::Checker;
use crate::check::declare::annotation::NewVariables;
use crate::check::generalise::needs::Requirements;
use crate::check::tree::{Expr, ExprKind, FunctionId, LocalId, LoopId};
use crate::source::{Name, Span};
use crate::syntax::ast::Ident;
use crate::types::{DeclId, ModuleId, Type};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// In a method, the object is the first local.
pub const THIS: LocalId = LocalId(0);

pub struct Body {
    pub module: ModuleId,
    /// Absent while declarations are read.
    pub function: Option<FunctionId>,
    /// Whether the declaration being read is `pub`.
    pub public: bool,
    /// What each `'a` that has been met stands for.
    pub type_variables: IndexMap<Name, Type, FxBuildHasher>,
    pub new_variables: NewVariables,
    /// Where no type may be left out, words for the thing being declared.
    pub fully_annotated: Option<&'static str>,
    /// In a method, its class.
    pub class: Option<DeclId>,

    pub locals: Locals,
    pub frame: Frame,
    /// How many loops have been numbered.
    pub loops: u32,

    pub requirements: Requirements,
    /// The type of each use of a header's constant, with the constant's own.
    pub preferred_types: Vec<(Type, Type)>,
    /// The earliest unfinished function that this one depends on, as in Tarjan's algorithm.
    pub earliest: u32,
    pub reported_too_large: bool,
}

/// The innermost function, lambda or method.
pub struct Frame {
    pub result: Type,
    pub returns_a_value: bool,
    /// Whether it is the value of a global or a field's default, and so no function that could be returned from.
    pub is_initialiser: bool,
    pub enclosing: Vec<Enclosing>,
    /// Each `try e` for which it is not yet known whether `e` is an `option` or a `result`.
    pub undecided_tries: Vec<Span>,
    /// The earliest local that it uses. It captures that local if it was declared outside.
    pub earliest_local: LocalId,
}

/// A statement that matters to a jump inside it.
#[derive(Clone, Copy)]
pub enum Enclosing {
    Loop(LoopId, Option<Ident>),
    /// What a loop evaluates at each turn, outside its body.
    LoopHeader,
    Switch,
    With,
    Finally,
}

impl Frame {
    pub fn new(result: Type) -> Self {
        let (enclosing, earliest_local) = (Vec::new(), LocalId(u32::MAX));
        Self {
            result,
            returns_a_value: false,
            is_initialiser: false,
            enclosing,
            undecided_tries: Vec::new(),
            earliest_local,
        }
    }
}

impl Body {
    pub fn new(module: ModuleId) -> Self {
        Self {
            module,
            function: None,
            public: false,
            type_variables: IndexMap::default(),
            new_variables: NewVariables::Refused("a global"),
            fully_annotated: None,
            class: None,
            locals: Locals::default(),
            frame: Frame::new(Type::VOID),
            loops: 0,
            requirements: Requirements::default(),
            preferred_types: Vec::new(),
            earliest: u32::MAX,
            reported_too_large: false,
        }
    }

    pub fn use_local(&mut self, id: LocalId, span: Span) -> Expr {
        self.frame.earliest_local = self.frame.earliest_local.min(id);
        Expr { kind: ExprKind::Local(id), ty: self.locals[id].ty, span }
    }
}

impl Checker<'_> {
    /// Does some work at the top level of a module, and comes back to the current body.
    pub fn at_top_of<T>(&mut self, module: ModuleId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.body, Body::new(module));
        let result = work(self);
        self.body = outer;
        result
    }

    /// A variable that the source does not mention, for what stands at `span`.
    pub fn hidden_local(&mut self, name: &str, ty: Type, span: Span) -> LocalId {
        let name = Ident { name: name.into(), span: Span { end: span.start, ..span } };
        self.scoped(|checker| checker.body.locals.declare(name, ty))
    }

    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.body.locals.open_scope();
        let result = work(self);
        self.body.locals.close_scope(start);
        result
    }
}
