//! Calls, and the things that can be called.

use super::foreign::Use;
use super::{Job, Lowerer};
use crate::check::tree::{self, ExprKind, ExternKind, MethodTarget};
use crate::ir::{Atom, Atoms, Expr, FunctionId, Op, Stmt};
use crate::source::Span;
use crate::types::{Type, TypeKind};
use std::rc::Rc;

impl<'t> Lowerer<'t> {
    /// If the expression names a function or spells one out: that function, and its captured values.
    pub(super) fn known_function(&mut self, expr: &'t tree::Expr) -> Option<(FunctionId, Atoms)> {
        let function = match &expr.kind {
            ExprKind::Local(name) => return self.nested_function(*name),
            ExprKind::Lambda(lambda) => return Some(self.lambda(lambda)),
            ExprKind::Function(function, type_args) => self.instance(*function, self.type_args(type_args), expr.span),
            &ExprKind::Extern(id) if self.checked.externs[id].kind == ExternKind::Function => {
                self.require(Job::Extern(id))
            }
            ExprKind::Constructor(selector) => {
                self.require(Job::Constructor(self.program.signature(self.ty(expr.ty)).result, *selector))
            }
            ExprKind::Method { object, target } => {
                let object = self.value(object);
                let (job, class) = match *target {
                    MethodTarget::Direct(method) => {
                        (Job::Instance(method, [].into()), self.checked.functions[method].lambda.params[0].ty)
                    }
                    MethodTarget::Virtual(slot) => (Job::Dispatch(self.type_of(object), slot), self.type_of(object)),
                };
                return Some((self.require(job), [self.retype(object, class)].into_iter().collect()));
            }
            _ => return None,
        };
        Some((function, Atoms::new()))
    }

    fn type_args(&self, types: &[Type]) -> Rc<[Type]> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    pub(super) fn call(&mut self, callee: &'t tree::Expr, args: &'t [tree::Expr], span: Span) -> Expr {
        let ty = self.ty(callee.ty);
        let (op, mut operands) = match &callee.kind {
            ExprKind::Function(id, _) if let Some(intrinsic) = self.standard.intrinsic(*id) => {
                return self.intrinsic_call(intrinsic, args, self.program.signature(ty).result, span);
            }
            ExprKind::Function(id, _) if let Some(call) = self.print_interpolation(*id, args, span) => return call,
            &ExprKind::Extern(id) if self.checked.externs[id].kind == ExternKind::Function => {
                (self.foreign(id, Use::Call), Atoms::new())
            }
            ExprKind::Method { object, target: MethodTarget::Virtual(slot) } => {
                (Op::CallMethod(*slot), [self.value(object)].into_iter().collect())
            }
            _ => match (self.known_function(callee), self.types.kind(ty)) {
                (Some((function, captures)), _) => (Op::Call(function), captures),
                (_, TypeKind::CFunction(_)) => {
                    self.expose_to_c(ty);
                    (Op::CallPointer, [self.value(callee)].into_iter().collect())
                }
                _ => (Op::CallClosure, [self.value(callee)].into_iter().collect()),
            },
        };
        operands.extend(self.values(args));
        match op {
            Op::Call(function) => self.call_at(function, operands, span),
            _ => Expr::new(op, operands),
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

    pub(super) fn constructor_body(&mut self, union: Type, selector: u32) {
        let payload = self.param("payload", self.types.payload(union, selector).expect("only those are functions"));
        let fields = self.spread(payload);
        let value = self.construct(union, selector, fields);
        self.push(Stmt::Return(value));
    }

    pub(super) fn dispatch_body(&mut self, class: Type, slot: u32) {
        let object = self.param("this", class);
        let args = self.params(self.program.signature(self.program.slot_type(class, slot)).params.to_vec());
        self.push(Stmt::Return(Expr::new(Op::CallMethod(slot), [object].into_iter().chain(args))));
    }
}
