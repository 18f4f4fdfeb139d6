//! Finds whether a call does nothing but give its value, from the bodies of all that it can call.
//!
//! `List::sort(l)` writes to an array, but only to one that it has made. That follows from its type: it is given
//! nothing that it could change, and it mentions no such global. So writes are harmless below such a call.
//!
//! Whatever is not understood counts as an effect.

use crate::check::names::table::PRELUDE;
use crate::check::tree::library::{Intrinsic, PRINTING_C_FUNCTION, PreludeException};
use crate::check::tree::walk::Node;
use crate::check::tree::*;
use crate::types::{DeclKind, Type, TypeKind};
use rustc_hash::FxHashSet;

/// A call that needs more nodes of the tree looked at than this is taken to have effects.
const MOST_NODES: u32 = 10_000;
/// How many variables and calls are looked through to find where a cell was made.
const MOST_STEPS: u32 = 6;

/// Whose memory some code can reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    /// Only what has been made since the call in question began.
    Own,
    Any,
}

/// The code being looked at.
#[derive(Clone, Copy)]
struct Within<'a> {
    function: &'a Function,
    memory: Memory,
    /// In the function that makes the call in question: where that starts. Earlier variables outlive it.
    call_start: Option<u32>,
}

pub struct Effects<'a> {
    program: &'a Program,
    seen: FxHashSet<(FunctionId, Memory)>,
    nodes_seen: u32,
    /// Whether a function value is called, which may be one that the call in question was given.
    calls_values: bool,
    /// Whether there is a loop that goes through an instance.
    iterates: bool,
}

impl<'a> Effects<'a> {
    pub fn only_gives_its_value(program: &'a Program, function: &'a Function, call: &'a Expr) -> bool {
        let ExprKind::Call(callee, args) = &call.kind else { return false };
        let ExprKind::Function(id, _) = callee.kind else { return false };
        let mut this =
            Self { program, seen: FxHashSet::default(), nodes_seen: 0, calls_values: false, iterates: false };
        let within = Within { function, memory: Memory::Any, call_start: Some(call.span.start) };
        // No variable of the caller counts as new, wherever it is declared.
        let memory = this.memory_given(id, args, Within { call_start: Some(u32::MAX), ..within });
        if !this.is_pure_function(id, memory) {
            return false;
        }
        // Code among the arguments matters only if the callee can run it. `Seq::map` just stores its function.
        let (calls_values, iterates) = (this.calls_values, this.iterates);
        args.iter().zip(&program.functions[id].lambda.params).all(|(arg, param)| match arg.kind {
            ExprKind::Lambda(_) | ExprKind::Function(..) => {
                !calls_values && !iterates || this.is_pure(Node::Expr(arg), within)
            }
            _ if iterates => !this.holds(arg.ty, may_be_code) && !this.holds(arg.ty, may_have_own_loop),
            _ => !calls_values || !this.holds(param.ty, may_be_code),
        })
    }

    fn is_pure_function(&mut self, id: FunctionId, memory: Memory) -> bool {
        let function = &self.program.functions[id];
        match function.role {
            Role::Intrinsic(Intrinsic::Assert) => return false,
            Role::Intrinsic(Intrinsic::CopyElements | Intrinsic::SetElement) => return memory == Memory::Own,
            Role::Intrinsic(_) => return true,
            Role::Plain | Role::FieldDefault(_) if function.served_by.is_empty() => {}
            _ => return false,
        }
        let within = Within { function, memory, call_start: None };
        !self.seen.insert((id, memory)) || self.is_pure(Node::Lambda(&function.lambda), within)
    }

    /// Whether neither a node nor anything in it has an effect.
    fn is_pure(&mut self, node: Node<'a>, within: Within<'a>) -> bool {
        self.nodes_seen += 1;
        let mut is_pure = match node {
            _ if self.nodes_seen > MOST_NODES => false,
            Node::Expr(Expr { kind: ExprKind::Call(callee, args), .. })
                if let ExprKind::Function(id, _) = callee.kind =>
            {
                return self.is_pure_function(id, self.memory_given(id, args, within))
                    && args.iter().all(|arg| self.is_pure(Node::Expr(arg), within));
            }
            Node::Expr(expr) => self.is_pure_itself(expr, within),
            Node::Stmt(Stmt { kind: StmtKind::Assign { target, .. }, .. }) => self.may_assign(target, within),
            Node::Stmt(Stmt { kind: StmtKind::Loop { header, .. }, .. }) => {
                self.iterates |= matches!(&**header, LoopHeader::Each { source, .. } if self.has_own_code(source.ty));
                within.call_start.is_none() || !self.iterates
            }
            Node::Stmt(Stmt { kind: StmtKind::If { condition: Condition::Expr(test), otherwise, .. }, .. })
                if matches!(test.kind, ExprKind::Bool(false)) && otherwise.is_empty() =>
            {
                return true;
            }
            _ => true,
        };
        node.children(&mut |child| is_pure = is_pure && self.is_pure(child, within));
        is_pure
    }

    fn is_pure_itself(&mut self, expr: &Expr, within: Within<'a>) -> bool {
        match &expr.kind {
            &ExprKind::Function(id, _) => self.is_pure_function(id, within.memory),
            ExprKind::Global(_) => !self.holds(expr.ty, may_be_code) && !self.is_changeable(expr.ty),
            &ExprKind::Local(local) if within.outlives_call(local) => !self.holds(expr.ty, may_be_code),
            &ExprKind::Extern(id) => self.is_pure_in_c(&self.program.externs[id], within.memory),
            ExprKind::Index(container, _) => !self.has_own_code(container.ty),
            ExprKind::Raise(exception) => self.reports_misuse(exception, within.function),
            ExprKind::Call(..) => {
                self.calls_values = true;
                true
            }
            ExprKind::Method { .. } | ExprKind::Error => false,
            _ => true,
        }
    }

    fn is_pure_in_c(&self, declared: &Extern, memory: Memory) -> bool {
        let types = &self.program.types;
        let module = self.program.extern_blocks[declared.block].module;
        if module == PRELUDE {
            return declared.c_name != PRINTING_C_FUNCTION;
        }
        let only_computes = self.program.library.computing_modules.contains(&module);
        let writes = matches!(types.kind(declared.ty), TypeKind::Function(it) if it.result == Type::VOID);
        only_computes && (memory == Memory::Own || !writes)
    }

    /// The library raises `Invalid_argument` for a mistake, which is not why anyone calls it.
    fn reports_misuse(&self, exception: &Expr, function: &Function) -> bool {
        let types = &self.program.types;
        let ExprKind::Construct(selector, _) = exception.kind else { return false };
        types.modules[function.module].standard
            && selector == self.program.library.selector(PreludeException::InvalidArgument)
    }

    fn may_assign(&self, target: &Expr, within: Within<'a>) -> bool {
        match &target.kind {
            ExprKind::Discard => true,
            &ExprKind::Local(local) => !within.outlives_call(local),
            ExprKind::Tuple(parts) => parts.iter().all(|part| self.may_assign(part, within)),
            ExprKind::Field(owner, _) if self.program.types.is_record(owner.ty) => self.may_assign(owner, within),
            ExprKind::Field(owner, _) | ExprKind::Index(owner, _) => {
                within.memory == Memory::Own || self.is_new(owner, within, MOST_STEPS)
            }
            _ => false,
        }
    }

    /// The memory that a function can reach when it is called with these arguments.
    fn memory_given(&self, id: FunctionId, args: &[Expr], within: Within<'a>) -> Memory {
        let callee = &self.program.functions[id];
        // The library's own helpers fill in strings.
        let may_change_strings = !callee.public || !callee.has_body;
        let is_safe = |(arg, param): (&Expr, &Pattern)| match self.program.types.kind(param.ty) {
            TypeKind::Array(element) => !self.is_changeable(element) && self.is_new(arg, within, MOST_STEPS),
            TypeKind::String => !(may_change_strings && self.program.types.modules[callee.module].standard),
            _ => !self.is_changeable(param.ty),
        };
        if args.iter().zip(&callee.lambda.params).all(is_safe) { Memory::Own } else { within.memory }
    }

    /// Whether an expression gives a cell that the code at hand has made. `steps` limits the search.
    fn is_new(&self, expr: &Expr, within: Within<'a>, steps: u32) -> bool {
        let Some(steps) = steps.checked_sub(1) else { return false };
        match &expr.kind {
            ExprKind::Array(_) | ExprKind::Record { .. } => true,
            &ExprKind::Local(local) if !within.outlives_call(local) => {
                only_value_of(within.function, local).is_some_and(|value| self.is_new(value, within, steps))
            }
            ExprKind::Call(callee, _) if let ExprKind::Function(id, _) = callee.kind => {
                let function = &self.program.functions[id];
                if function.role == Role::Intrinsic(Intrinsic::NewArray) {
                    return true;
                }
                let within = Within { function, memory: Memory::Any, call_start: None };
                let results = returned_values(&function.lambda);
                !results.is_empty() && results.into_iter().all(|value| self.is_new(value, within, steps))
            }
            _ => false,
        }
    }

    /// Whether `for` and `[]` on the type may run an instance's functions.
    fn has_own_code(&self, ty: Type) -> bool {
        matches!(self.program.types.kind(ty), TypeKind::Named(..) | TypeKind::Param(_))
    }

    /// Whether a value of the type can lead to memory that can be written. Nothing can see into an `'a`.
    fn is_changeable(&self, ty: Type) -> bool {
        self.holds(ty, |program, kind| match *kind {
            TypeKind::Named(decl, _) => {
                matches!(program.types.decls[decl].kind, DeclKind::Struct { .. } | DeclKind::Class(_))
            }
            TypeKind::Array(_) | TypeKind::BoundedArray { .. } | TypeKind::Pointer { .. } | TypeKind::Exn => true,
            _ => false,
        })
    }

    /// Whether a type, or any that it is made of, is of a wanted kind.
    fn holds(&self, ty: Type, is_wanted: fn(&Program, &TypeKind) -> bool) -> bool {
        let types = &self.program.types;
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if !seen.insert(ty) {
                continue;
            }
            let kind = types.kind(ty);
            if is_wanted(self.program, &kind) {
                return true;
            }
            pending.extend(kind.parts());
            if let TypeKind::Named(decl, _) = kind {
                pending.extend(types.decls[decl].contents());
            }
        }
        false
    }
}

impl Within<'_> {
    fn outlives_call(self, local: LocalId) -> bool {
        self.call_start.is_some_and(|start| self.function.locals[local].span.start < start)
    }
}

/// Objects and exceptions may hold anything.
fn may_be_code(program: &Program, kind: &TypeKind) -> bool {
    match *kind {
        TypeKind::Named(decl, _) => matches!(program.types.decls[decl].kind, DeclKind::Class(_)),
        _ => matches!(kind, TypeKind::Function(_) | TypeKind::CFunction(_) | TypeKind::Exn),
    }
}

/// The library's own loops change nothing that lasts.
fn may_have_own_loop(program: &Program, kind: &TypeKind) -> bool {
    let instance =
        || program.traits.instance_for(&program.types, TraitId::ITERABLE, program.types.intern(kind.clone()));
    matches!(kind, TypeKind::Param(_)) || instance().is_some_and(|(it, _)| !program.types.modules[it.module].standard)
}

/// The initialiser of a variable that is never assigned.
fn only_value_of(function: &Function, local: LocalId) -> Option<&Expr> {
    let mut found = None;
    Node::Lambda(&function.lambda).walk(&mut |node| {
        if let Node::Stmt(Stmt { kind: StmtKind::Let { pattern, value, .. }, .. }) = node
            && pattern.as_variable() == Some(local)
        {
            found = Some(value);
        }
    });
    found.filter(|_| !function.locals[local].assigned)
}

/// Those of the lambdas inside it too.
fn returned_values(lambda: &Lambda) -> Vec<&Expr> {
    let mut values = Vec::new();
    Node::Lambda(lambda).walk(&mut |node| {
        if let Node::Stmt(Stmt { kind: StmtKind::Return(value), .. }) = node {
            values.extend(value);
        }
    });
    values
}
