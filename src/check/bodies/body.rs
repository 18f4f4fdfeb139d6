//! The state of checking one top-level definition: its variables in scope, and the functions nested in it.

use super::mismatch::Site;
use crate::check::Checker;
use crate::check::declare::annotation::NewVariables;
use crate::check::generalise::needs::{Instance, Obligation};
use crate::check::tree::{Block, Expr, ExprKind, FunctionId, Lambda, Local, LocalId, LoopId, Pattern, Stmt, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident, Literal};
use crate::types::{DeclId, ModuleId, Signature, Type, TypeKind};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub struct Body {
    pub module: ModuleId,
    /// Absent while declarations are read.
    pub function: Option<FunctionId>,
    /// Whether the declaration being read is `pub`.
    pub public: bool,
    pub type_variables: IndexMap<Name, Type, FxBuildHasher>,
    pub new_variables: NewVariables,
    /// Where no type may be left out, words for the thing being declared.
    pub fully_annotated: Option<&'static str>,
    /// In a method, its class. `this` is then the first local.
    pub class: Option<DeclId>,

    pub locals: Vec<Local>,
    /// One for each local.
    pub facts: Vec<LocalFacts>,
    pub visible: FxHashMap<Name, LocalId>,
    /// What each declaration in the open scopes hides.
    hidden: Vec<(Name, Option<LocalId>)>,
    pub frame: Frame,
    pub loops: u32,

    pub obligations: Vec<Obligation>,
    pub instances: Vec<Instance>,
    /// The earliest unfinished function that this one depends on, as in Tarjan's algorithm.
    pub earliest: u32,
    pub reported_too_large: bool,
}

#[derive(Default)]
pub struct LocalFacts {
    /// What it is, if it cannot be assigned.
    pub fixed: Option<&'static str>,
    pub value: Option<Literal>,
    /// While its pattern is checked: whether the current alternative has bound it.
    pub matched: bool,
    /// For a lambda or nested function: the parameters, counted from 1, whose types its uses decide.
    pub open_parameters: Vec<usize>,
}

/// The innermost function, lambda or method.
pub struct Frame {
    pub result: Type,
    pub returns_a_value: bool,
    pub enclosing: Vec<Enclosing>,
    /// The earliest local that it uses.
    earliest_local: LocalId,
}

/// A statement that matters to a jump inside it.
#[derive(Clone, Copy)]
pub enum Enclosing {
    Loop(LoopId, Option<Ident>),
    Switch,
    With,
    Finally,
}

impl Frame {
    fn new(result: Type) -> Self {
        Self { result, returns_a_value: false, enclosing: Vec::new(), earliest_local: LocalId(u32::MAX) }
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
            locals: Vec::new(),
            facts: Vec::new(),
            visible: FxHashMap::default(),
            hidden: Vec::new(),
            frame: Frame::new(Type::VOID),
            loops: 0,
            obligations: Vec::new(),
            instances: Vec::new(),
            earliest: u32::MAX,
            reported_too_large: false,
        }
    }

    pub fn local_named(&self, name: Name) -> Option<LocalId> {
        self.visible.get(&name).copied()
    }

    pub fn next_local(&self) -> LocalId {
        LocalId::new(self.locals.len())
    }

    /// Adds a variable to the innermost scope.
    pub fn declare(&mut self, Ident { name, span }: Ident, ty: Type) -> LocalId {
        let id = self.next_local();
        self.locals.push(Local { name, ty, assigned: false, used_as_constant: false, span });
        self.facts.push(LocalFacts::default());
        self.hidden.push((name, self.visible.insert(name, id)));
        id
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

    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.body.hidden.len();
        let result = work(self);
        for (name, hidden) in self.body.hidden.drain(depth..).rev() {
            match hidden {
                Some(local) => self.body.visible.insert(name, local),
                None => self.body.visible.remove(&name),
            };
        }
        result
    }

    pub fn function_signature(&self, ty: Type) -> Signature {
        match self.kind(ty) {
            TypeKind::Function(signature) => signature,
            _ => Signature { params: [].into(), result: Type::ERROR },
        }
    }

    /// Checks the parameters and body of any function. Also gives a variable that it captures, if there is one.
    pub fn function_body(
        &mut self,
        params: &[ast::Param],
        signature: &Signature,
        span: Span,
        statements: impl FnOnce(&mut Self) -> Block,
    ) -> (Lambda, Option<LocalId>) {
        let first_own = self.body.next_local();
        let outer = std::mem::replace(&mut self.body.frame, Frame::new(signature.result));
        let (params, body): (Vec<Pattern>, Block) =
            self.scoped(|checker| (checker.parameters(params, &signature.params), statements(checker)));
        let frame = std::mem::replace(&mut self.body.frame, outer);
        self.body.frame.earliest_local = self.body.frame.earliest_local.min(frame.earliest_local);
        let only_raises =
            matches!(body.last(), Some(Stmt { kind: StmtKind::Expr(Expr { kind: ExprKind::Raise(_), .. }), .. }));
        if !frame.returns_a_value && !only_raises {
            // If the result is something else, the check on reaching the end explains it better.
            let _ = self.unify(signature.result, Type::VOID);
        }
        let captured = Some(frame.earliest_local).filter(|&local| local < first_own);
        (Lambda { params, result: signature.result, body, span }, captured)
    }

    pub fn named_function(&mut self, function: &ast::Function, signature: &Signature) -> Lambda {
        let statements = |checker: &mut Self| match &function.body {
            Some(body) => checker.statements_of(body),
            None if checker.in_standard_module() => {
                checker.body.frame.returns_a_value = true;
                Vec::new()
            }
            None => {
                let error = Diagnostic::error(function.name.span, format!("`{}` has no body", function.name.name))
                    .help(
                        "definitions see one another in any order, so none needs declaring first; \
                     a C function is declared in an `extern` block",
                    );
                vec![Stmt { kind: StmtKind::Return(Some(checker.fail(error))), span: function.span }]
            }
        };
        self.function_body(&function.params, signature, function.span, statements).0
    }

    fn statements_of(&mut self, body: &ast::Body) -> Block {
        match body {
            ast::Body::Block(block) => self.block(block),
            ast::Body::Expr(value) => self.returning(value, Site::Result),
        }
    }

    /// `return value;`
    pub fn returning(&mut self, value: &ast::Expr, site: Site) -> Block {
        self.body.frame.returns_a_value = true;
        let checked = self.check(value, self.body.frame.result, site);
        vec![Stmt { kind: StmtKind::Return(Some(checked)), span: value.span }]
    }

    pub fn lambda(
        &mut self,
        params: &[ast::Param],
        result: Option<&ast::Type>,
        body: &ast::Body,
        expected: Option<Type>,
        span: Span,
    ) -> Expr {
        let expected = expected.map(|ty| self.kind(ty));
        let wanted = match &expected {
            Some(TypeKind::Function(wanted) | TypeKind::CFunction(wanted)) if wanted.params.len() == params.len() => {
                Some(wanted)
            }
            _ => None,
        };
        let mut part = |written: Option<&ast::Type>, wanted: Option<Type>| match (written, wanted) {
            (Some(written), _) => {
                let ty = self.annotation(written);
                // This fills in the `_`s. A clash is reported for the lambda as a whole.
                let _ = wanted.map(|wanted| self.unify(ty, wanted));
                ty
            }
            (None, Some(wanted)) => wanted,
            (None, None) if expected == Some(TypeKind::Error) => Type::ERROR,
            (None, None) => self.fresh(),
        };
        let types = params
            .iter()
            .enumerate()
            .map(|(at, param)| part(param.ty.as_ref(), wanted.map(|wanted| wanted.params[at])));
        let signature = Signature { params: types.collect(), result: part(result, wanted.map(|wanted| wanted.result)) };
        let (lambda, captured) = self.function_body(params, &signature, span, |checker| checker.statements_of(body));
        if let (Some(TypeKind::CFunction(_)), Some(captured)) = (&expected, captured) {
            let name = self.body.locals[captured].name;
            self.report(
                Diagnostic::error(span, format!("a lambda that captures `{name}` cannot be a C function pointer"))
                    .help("pass the value through a global, or through the C function's own data argument"),
            );
        }
        Expr { kind: ExprKind::Lambda(Box::new(lambda)), ty: self.types.intern(TypeKind::Function(signature)), span }
    }

    /// Functions defined side by side in a block.
    pub fn nested_functions(&mut self, functions: &[&ast::Function]) -> StmtKind {
        let first = self.body.next_local();
        for function in functions {
            if let Some(earlier) = self.body.local_named(function.name.name).filter(|&earlier| earlier >= first) {
                self.report_duplicate(function.name, self.body.locals[earlier].span);
            }
            let ty = self.signature(function);
            let local = self.body.declare(function.name, ty);
            self.body.facts[local.index()].fixed = Some("a function");
        }
        let check = |(function, index): (&&ast::Function, u32)| {
            let signature = self.function_signature(self.body.locals[LocalId(index)].ty);
            (LocalId(index), self.named_function(function, &signature))
        };
        let checked: Vec<_> = functions.iter().zip(first.0..).map(check).collect();
        checked.iter().for_each(|&(local, _)| self.note_open_parameters(local));
        StmtKind::Functions(checked)
    }

    /// Notes where a local function would have been generic at the top level, to explain a later mismatch.
    pub fn note_open_parameters(&mut self, local: LocalId) {
        self.body.facts[local.index()].open_parameters = self.open_parameters(local);
    }

    pub fn open_parameters(&self, local: LocalId) -> Vec<usize> {
        let params = self.function_signature(self.body.locals[local].ty).params;
        let is_open = |at: &usize| self.open_variables(&[params[at - 1]]).into_iter().any(|var| self.is_unknown(var));
        (1..=params.len()).filter(is_open).collect()
    }
}
