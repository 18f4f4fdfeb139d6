//! Calls, and the things that can be called.

use super::foreign::Use;
use super::{Job, Lowerer};
use crate::check::tree::{self, ExprKind, ExternKind, MethodTarget, Role};
use crate::ir::{Atom, Atoms, Expr, FunctionId, Op, Stmt};
use crate::source::Span;
use crate::types::{Type, TypeKind};
use smallvec::smallvec;
use std::rc::Rc;

impl<'t> Lowerer<'t> {
    /// If the expression names a function or spells one out: that function, and its captured values.
    pub(super) fn known_function(&mut self, expr: &'t tree::Expr) -> Option<(FunctionId, Atoms)> {
        let function = match &expr.kind {
            ExprKind::Local(name) => return self.nested_function(*name),
            ExprKind::Lambda(lambda) => return Some(self.lambda(lambda)),
            ExprKind::Function(function, type_args) => {
                self.named_function(*function, self.type_args(type_args), expr.span)
            }
            &ExprKind::Extern(id) if self.checked.externs[id].kind == ExternKind::Function => {
                self.require(Job::Extern(id))
            }
            ExprKind::Constructor(selector) => {
                self.require(Job::Constructor(self.program.signature(self.ty(expr.ty)).result, *selector))
            }
            ExprKind::Method { object, target } => return Some(self.bound_method(object, target)),
            _ => return None,
        };
        Some((function, Atoms::new()))
    }

    /// `object.method` as a function that captures the object.
    fn bound_method(&mut self, object: &'t tree::Expr, target: &MethodTarget) -> (FunctionId, Atoms) {
        let object = self.value(object);
        let class = self.type_of(object);
        match *target {
            MethodTarget::Virtual(slot) => (self.require(Job::Dispatch(class, slot)), smallvec![object]),
            MethodTarget::Direct(method) => {
                // The method may be an ancestor's.
                let declaring_class = self.checked.functions[method].lambda.params[0].ty;
                (self.require(Job::Source(method, [].into())), smallvec![self.retype(object, declaring_class)])
            }
        }
    }

    fn type_args(&self, types: &[Type]) -> Rc<[Type]> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    pub(super) fn call(&mut self, callee: &'t tree::Expr, args: &'t [tree::Expr], span: Span) -> Expr {
        if self.is_yield(callee) {
            let item = self.value(&args[0]);
            self.yield_item(item);
            return Atom::VOID.into();
        }
        if let ExprKind::Function(id, _) = callee.kind {
            if let Role::Intrinsic(intrinsic) = self.checked.functions[id].role {
                let result = self.program.signature(self.ty(callee.ty)).result;
                return self.intrinsic_call(intrinsic, args, result, span);
            }
            if let Some(call) = self.print_interpolation(id, args, span) {
                return call;
            }
        }
        let mut call = self.start_call(callee);
        call.args.extend(self.values(args));
        match call.op {
            Op::Call(function) => self.call_at(function, call.args, span),
            _ => call,
        }
    }

    /// Evaluates a callee. Gives the operation that calls it, with the operands that come before the arguments.
    fn start_call(&mut self, callee: &'t tree::Expr) -> Expr {
        match &callee.kind {
            &ExprKind::Extern(id) if self.checked.externs[id].kind == ExternKind::Function => {
                Expr::new(self.foreign(id, Use::Call), [])
            }
            ExprKind::Method { object, target: MethodTarget::Virtual(slot) } => {
                Expr::new(Op::CallMethod(*slot), [self.value(object)])
            }
            _ if let Some((function, captures)) = self.known_function(callee) => {
                Expr::new(Op::Call(function), captures)
            }
            _ if matches!(self.types.kind(self.ty(callee.ty)), TypeKind::CFunction(_)) => {
                self.expose_to_c(self.ty(callee.ty));
                Expr::new(Op::CallPointer, [self.value(callee)])
            }
            _ => Expr::new(Op::CallClosure, [self.value(callee)]),
        }
    }

    /// A direct call. One from the program into the library carries its site, for `blame`.
    pub(super) fn call_at(&mut self, function: FunctionId, args: impl IntoIterator<Item = Atom>, span: Span) -> Expr {
        if self.is_in_own_code() && self.program.is_standard(function) {
            let site = self.program.add_site(self.sources.place_name(span));
            return Expr::new(Op::CallAt(function, site), args);
        }
        Expr::new(Op::Call(function), args)
    }

    /// Whether the function being built is the program's own: neither the library's nor derived from a type.
    fn is_in_own_code(&self) -> bool {
        self.frame.builder.function.origin.module.is_some_and(|module| !self.types.modules[module].standard)
    }

    /// Adds parameters of these types, named by their place.
    pub(super) fn params(&mut self, types: impl IntoIterator<Item = Type>) -> Atoms {
        (1..).zip(types).map(|(place, ty)| self.param(&format!("argument_{place}"), ty)).collect()
    }

    /// A constructor as a function, for where it is used as a value.
    pub(super) fn constructor_body(&mut self, union: Type, selector: u32) {
        let payload = self.param("payload", self.types.payload(union, selector).expect("only those are functions"));
        let fields = self.spread(payload);
        let value = self.construct(union, selector, fields);
        self.push(Stmt::Return(value));
    }

    /// A function that makes a virtual call, for where the method is used as a value.
    pub(super) fn dispatch_body(&mut self, class: Type, slot: u32) {
        let object = self.param("this", class);
        let args = self.params(self.program.signature(self.program.slot_type(class, slot)).params.to_vec());
        self.push(Stmt::Return(Expr::new(Op::CallMethod(slot), [object].into_iter().chain(args))));
    }
}
