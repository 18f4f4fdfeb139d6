//! Functions, lambdas and their variables. A variable that is both captured and assigned lives in a cell of its own;
//! any other capture is a copy.

use super::Lowerer;
use super::captures::Captures;
use super::frame::Specialisation;
use super::holds::ExtentKind;
use super::matching::Subject;
use super::statement::Placement;
use crate::check::tree::{self, Lambda, Pattern, PatternKind, Role, TraitId};
use crate::ir::{Atom, Atoms, Expr, Function, FunctionId, Local, Op, Origin, Stmt};
use crate::source::Name;
use crate::types::Type;
use std::rc::Rc;

/// An inner function's name has at most this many of the names around it.
const DEEPEST_NAMED_NESTING: usize = 3;

impl<'t> Lowerer<'t> {
    pub(super) fn origin(&self, id: tree::FunctionId, type_args: &[Type]) -> Origin {
        let function = &self.checked.functions[id];
        let path = match function.role {
            Role::Method(class) => vec![self.types.decls[class].name, function.name],
            Role::FieldDefault(owner) => vec![self.types.decls[owner].name, function.name, "default".into()],
            Role::Initialiser(global) => vec![self.checked.globals[global].name, "initial".into()],
            Role::Test(_) => vec!["test".into()],
            _ => vec![function.name],
        };
        let mut origin =
            Origin { module: Some(function.module), path, span: Some(function.span), ..Origin::derived("", type_args) };
        if let Role::Implementation(instance) = function.role {
            // It is told from the other instances' functions by the type that it serves.
            let instance = &self.checked.traits.instances[instance];
            origin.type_args = vec![self.types.substitute(instance.types[0], type_args)];
            origin.iterates = instance.of == TraitId::ITERABLE;
        }
        origin
    }

    pub(super) fn specialise(&mut self, function: tree::FunctionId, type_args: Rc<[Type]>) -> Rc<Specialisation<'t>> {
        let source = &self.checked.functions[function];
        let captures = self.captures.entry(function).or_insert_with(|| Rc::new(Captures::of(source))).clone();
        Rc::new(Specialisation { source, type_args, captures, nested_functions: Default::default() })
    }

    pub(super) fn source_body(&mut self, id: FunctionId, function: tree::FunctionId, type_args: Rc<[Type]>) {
        let (source, specialisation) = (&self.checked.functions[function], self.specialise(function, type_args));
        self.define(id, Some(specialisation), |this| match source.role {
            Role::Intrinsic(intrinsic) => this.intrinsic_body(intrinsic, source),
            _ => this.lambda_body(&source.lambda),
        });
    }

    fn lambda_body(&mut self, lambda: &'t Lambda) {
        self.mark_line(lambda.span);
        let is_void = self.frame.builder.function.result == Type::VOID;
        self.holding(ExtentKind::Other, |this| {
            for pattern in &lambda.params {
                this.bind_param(pattern);
            }
            for param in this.frame.builder.function.params.clone() {
                this.hold_variable(param);
            }
            this.statements_at(&lambda.body, if is_void { Placement::Tail } else { Placement::Inner });
        });
    }

    fn bind_param(&mut self, pattern: &'t Pattern) {
        if let PatternKind::Bind(id, inner) = &pattern.kind
            && matches!(inner.kind, PatternKind::Wildcard)
            && !self.has_cell(*id)
        {
            return self.add_variable_as_param(*id);
        }
        let param = self.frame.builder.add_param(Local::new(None, self.ty(pattern.ty)));
        self.bind_pattern(pattern, Subject::Value(param.into()));
    }

    fn add_variable_as_param(&mut self, id: tree::LocalId) {
        let local = self.local_for(id);
        let param = self.frame.builder.add_param(local);
        self.frame.variables.insert(id, param);
    }

    fn declare_inner_function(&mut self, name: Name, lambda: &Lambda) -> FunctionId {
        let mut origin = self.frame.builder.function.origin.clone();
        // Lambdas within lambdas are told apart by number, so that names stay short.
        if origin.path.last() != Some(&name) {
            origin.path.truncate(DEEPEST_NAMED_NESTING);
            origin.path.push(name);
        }
        origin.span = Some(lambda.span);
        origin.iterates = false;
        self.program.add_function(Function::new(origin, self.ty(lambda.result)))
    }

    /// Its first parameters are the variables that it captures.
    fn define_inner_function(&mut self, id: FunctionId, lambda: &'t Lambda) {
        let specialisation = self.frame.specialisation().clone();
        let captures = specialisation.captures.of_lambda(lambda);
        self.define(id, Some(specialisation), |this| {
            for capture in captures {
                this.add_variable_as_param(capture);
            }
            this.lambda_body(lambda);
        });
    }

    /// A lambda's function, and the values that it captures here.
    pub(super) fn lambda(&mut self, lambda: &'t Lambda) -> (FunctionId, Atoms) {
        let id = self.declare_inner_function("lambda".into(), lambda);
        self.define_inner_function(id, lambda);
        (id, self.captured_values(self.frame.specialisation().captures.of_lambda(lambda)))
    }

    /// All are declared before any is defined, since they may call one another.
    pub(super) fn nested_functions(&mut self, functions: &'t [(tree::LocalId, Lambda)]) {
        let specialisation = self.frame.specialisation().clone();
        for (name, lambda) in functions {
            let id = self.declare_inner_function(specialisation.source.locals[*name].name, lambda);
            specialisation.nested_functions.borrow_mut().insert(*name, id);
        }
        for (name, lambda) in functions {
            let id = specialisation.nested_functions.borrow()[name];
            self.define_inner_function(id, lambda);
        }
    }

    /// If the local names a nested function: that function, and the values that it captures.
    pub(super) fn nested_function(&self, name: tree::LocalId) -> Option<(FunctionId, Atoms)> {
        let specialisation = self.frame.specialisation();
        let id = *specialisation.nested_functions.borrow().get(&name)?;
        Some((id, self.captured_values(specialisation.captures.of_nested_function(name))))
    }

    fn captured_values(&self, captures: impl IntoIterator<Item = tree::LocalId>) -> Atoms {
        captures.into_iter().map(|capture| self.frame.variables[&capture].into()).collect()
    }

    pub(super) fn source_local(&self, id: tree::LocalId) -> &'t tree::Local {
        &self.frame.specialisation().source.locals[id]
    }

    pub(super) fn has_cell(&self, id: tree::LocalId) -> bool {
        let local = self.source_local(id);
        local.addressed || local.assigned && self.frame.specialisation().captures.is_captured(id)
    }

    pub(super) fn local_for(&mut self, id: tree::LocalId) -> Local {
        let source = self.source_local(id);
        let ty = self.ty(source.ty);
        if source.addressed {
            return Local::new(Some(source.name), self.addressed_cell_type(ty));
        }
        if self.has_cell(id) {
            return Local::new(Some(source.name), self.cell_type(ty));
        }
        Local { mutable: source.assigned, ..Local::new(Some(source.name), ty) }
    }

    pub(super) fn declare_variable(&mut self, id: tree::LocalId, value: Expr) {
        let local = self.local_for(id);
        let value = if self.has_cell(id) {
            Expr::new(Op::Construct(local.ty, 0), [self.bind(value)])
        } else {
            self.static_if_constant(value)
        };
        let local = self.frame.builder.declare(local, value);
        self.frame.variables.insert(id, local);
        self.hold_variable(local);
    }

    /// Moves a variable that has a cell into a fresh one, leaving the old to the closures made so far.
    pub(super) fn renew_cell(&mut self, id: tree::LocalId) {
        let cell = self.frame.variables[&id];
        let value = self.apply(Op::Field(0, 0), [Atom::Local(cell)]);
        let local = &mut self.frame.builder.function.locals[cell];
        local.mutable = true;
        let fresh = Expr::new(Op::Construct(local.ty, 0), [value]);
        self.push(Stmt::Assign(cell, fresh));
        self.hold_again(cell);
    }
}
