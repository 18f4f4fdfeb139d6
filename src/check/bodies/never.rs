//! Functions that do not return. A call of one fits any type, so the function itself fits any result type.

use super::pattern::binding;
use crate::check::Checker;
use crate::check::tree::{Expr, ExprKind, ExternKind, FunctionId, Lambda, Stmt, StmtKind};
use crate::types::{Signature, Type, TypeKind};

impl Checker<'_> {
    /// A call whose result is `never` becomes an expression of the expected type.
    pub fn fit_never_call(&self, call: Expr, expected: Option<Type>) -> Expr {
        if self.unifier.shallow(call.ty) != Type::NEVER {
            return call;
        }
        let span = call.span;
        self.stopping(vec![Stmt { kind: StmtKind::Expr(call), span }], expected, span)
    }

    /// Lets a `never` function stand where one with another result is expected.
    pub fn fit_never_function(&mut self, function: Expr, expected: Type) -> Expr {
        let Some(signature) = self.never_signature(function.ty) else { return function };
        match self.kind(expected) {
            TypeKind::Function(wanted) | TypeKind::CFunction(wanted)
                if self.unifier.shallow(wanted.result) != Type::NEVER
                    && wanted.params.len() == signature.params.len() =>
            {
                self.with_result(function, &signature, wanted.result)
            }
            _ => function,
        }
    }

    /// A variable that starts as `Sys::exit` can later hold a function that does return.
    pub fn with_open_result(&mut self, function: Expr, expected: Option<Type>) -> Expr {
        let is_standard = |id: FunctionId| self.names.is_standard(self.program.functions[id].module);
        match (&function.kind, self.never_signature(function.ty)) {
            (&ExprKind::Function(id, _), Some(signature))
                if is_standard(id) && expected.is_none_or(|ty| self.unifier.is_undecided(ty)) =>
            {
                let result = if self.body.frame.is_initialiser { Type::VOID } else { self.unifier.fresh() };
                self.with_result(function, &signature, result)
            }
            _ => function,
        }
    }

    pub fn never_signature(&self, ty: Type) -> Option<Signature> {
        if ty.basic_name().is_some() {
            return None;
        }
        let TypeKind::Function(signature) = self.kind(ty) else { return None };
        (self.unifier.shallow(signature.result) == Type::NEVER).then_some(signature)
    }

    /// `let f = function in fun (a, b) -> result => f(a, b)`
    pub fn with_result(&mut self, function: Expr, signature: &Signature, result: Type) -> Expr {
        let span = function.span;
        // These have no effect, and must stay free of captures to become C function pointers.
        if matches!(function.kind, ExprKind::Function(..) | ExprKind::Lambda(_)) || self.is_c_function(&function) {
            return self.forwarding_lambda(function, signature, result);
        }
        let local = self.hidden_local("function", function.ty, span);
        let pattern = Box::new(binding(local, function.ty, span));
        let callee = self.body.use_local(local, span);
        let body = Box::new(self.forwarding_lambda(callee, signature, result));
        Expr { ty: body.ty, kind: ExprKind::Let { pattern, value: Box::new(function), body }, span }
    }

    fn is_c_function(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Extern(id) if self.program.externs[id].kind == ExternKind::Function)
    }

    fn forwarding_lambda(&mut self, callee: Expr, signature: &Signature, result: Type) -> Expr {
        let span = callee.span;
        let (mut params, mut args) = (Vec::new(), Vec::new());
        for &ty in signature.params.iter() {
            let local = self.hidden_local("argument", ty, span);
            params.push(binding(local, ty, span));
            args.push(self.body.use_local(local, span));
        }
        let call = Expr { kind: ExprKind::Call(Box::new(callee), args), ty: Type::NEVER, span };
        let body = vec![Stmt { kind: StmtKind::Return(Some(self.fit_never_call(call, Some(result)))), span }];
        let ty = self.types().function(&signature.params, result);
        Expr { kind: ExprKind::Lambda(Box::new(Lambda { params, result, body, span })), ty, span }
    }
}
