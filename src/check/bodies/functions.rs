//! The parameters and bodies of functions: top-level, nested and anonymous.

use super::blocks::gives_no_value;
use super::body::Frame;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::tree::{Block, Expr, ExprKind, Lambda, LocalId, Pattern, Stmt, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Signature, Type, TypeKind};

impl Checker<'_> {
    /// Checks the parameters and body of any function. Also gives a variable that it captures, if there is one.
    pub fn function_body(
        &mut self,
        params: &[ast::Param],
        signature: &Signature,
        span: Span,
        statements: impl FnOnce(&mut Self) -> Block,
    ) -> (Lambda, Option<LocalId>) {
        let first_own = self.body.locals.next_id();
        let outer = std::mem::replace(&mut self.body.frame, Frame::new(signature.result));
        let (params, mut body): (Vec<Pattern>, Block) =
            self.scoped(|checker| (checker.parameters(params, &signature.params), statements(checker)));
        self.decide_tries(&mut body);
        let frame = std::mem::replace(&mut self.body.frame, outer);
        self.body.frame.earliest_local = self.body.frame.earliest_local.min(frame.earliest_local);
        let only_raises =
            matches!(body.last(), Some(Stmt { kind: StmtKind::Expr(last), .. }) if self.leaves_result_open(last));
        if !frame.returns_a_value && !only_raises {
            // If the result is something else, the check on reaching the end explains it better.
            let _ = self.unifier.unify(signature.result, Type::VOID);
        }
        let captured = Some(frame.earliest_local).filter(|&local| local < first_own);
        (Lambda { params, result: signature.result, body, span }, captured)
    }

    /// Whether a function that ends in this expression, and returns no value, can have any result.
    fn leaves_result_open(&self, last: &Expr) -> bool {
        // A global cannot be generic, so in `_ quit = fun () { Sys::exit(0); };` the lambda gives `void`.
        matches!(last.kind, ExprKind::Raise(_)) || gives_no_value(last) && !self.body.frame.is_initialiser
    }

    pub fn named_function(&mut self, function: &ast::Function, signature: &Signature) -> Lambda {
        let statements = |checker: &mut Self| match &function.body {
            Some(body) => checker.statements_of(body),
            None => checker.missing_body(function),
        };
        self.function_body(&function.params, signature, function.span, statements).0
    }

    fn missing_body(&mut self, function: &ast::Function) -> Block {
        let error = Diagnostic::error(function.name.span, format!("`{}` has no body", function.name.name)).help(
            "definitions see one another in any order, so none needs declaring first; \
             a C function is declared in an `extern` block",
        );
        vec![Stmt { kind: StmtKind::Return(Some(self.fail(error))), span: function.span }]
    }

    fn statements_of(&mut self, body: &ast::Body) -> Block {
        match body {
            ast::Body::Block(block) => self.block(block),
            ast::Body::Expr(value) => self.returning(value, Site::Result),
        }
    }

    /// `return value;`. The site is a variable if this is the value of a global or a field's default.
    pub fn returning(&mut self, value: &ast::Expr, site: Site) -> Block {
        self.body.frame.returns_a_value = true;
        self.body.frame.is_initialiser = matches!(site, Site::Variable(_));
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
        // Where the context has an error, whatever is left out is an error too, and so draws no further message.
        let fallback = (expected == Some(TypeKind::Error)).then_some(Type::ERROR);
        let mut param_types = Vec::with_capacity(params.len());
        for (index, param) in params.iter().enumerate() {
            let wanted = wanted.map(|wanted| wanted.params[index]);
            let written = param.ty.as_ref().map(|written| self.parameter_annotation(written));
            param_types.push(self.lambda_part(written, wanted, fallback));
        }
        let written = result.map(|written| self.result_annotation(written));
        let result = self.lambda_part(written, wanted.map(|wanted| wanted.result), fallback);
        let signature = Signature { params: param_types.into(), result };
        let (lambda, captured) = self.function_body(params, &signature, span, |checker| checker.statements_of(body));
        if let (Some(TypeKind::CFunction(_)), Some(captured)) = (&expected, captured) {
            let name = self.body.locals[captured].name;
            self.report(
                Diagnostic::error(span, format!("a lambda that captures `{name}` cannot be a C function pointer"))
                    .help(format!(
                        "pass `Handle::create({name})` as the C function's `void *` data, and read it in the lambda \
                         with `Handle::get(data)`"
                    )),
            );
        }
        Expr { kind: ExprKind::Lambda(Box::new(lambda)), ty: self.types().intern(TypeKind::Function(signature)), span }
    }

    /// The type of a lambda's parameter or result: as written, or else as the context wants it.
    fn lambda_part(&self, written: Option<Type>, wanted: Option<Type>, fallback: Option<Type>) -> Type {
        let Some(ty) = written else { return wanted.or(fallback).unwrap_or_else(|| self.unifier.fresh()) };
        if let Some(wanted) = wanted.filter(|_| ty != Type::NEVER) {
            // This fills in the `_`s. A clash is reported for the lambda as a whole.
            let _ = self.unifier.unify(ty, wanted);
        }
        ty
    }

    /// Functions defined side by side in a block. All are declared first, so that they can call one another.
    pub fn nested_functions(&mut self, functions: &[&ast::Function]) -> StmtKind {
        let first = self.body.locals.next_id();
        let locals: Vec<LocalId> = functions.iter().map(|function| self.declare_nested(function, first)).collect();
        let mut checked = Vec::with_capacity(functions.len());
        for (&local, function) in locals.iter().zip(functions) {
            let signature = self.unifier.function_signature(self.body.locals[local].ty);
            checked.push((local, self.named_function(function, &signature)));
        }
        locals.into_iter().for_each(|local| self.note_open_parameters(local));
        StmtKind::Functions(checked)
    }

    fn declare_nested(&mut self, function: &ast::Function, first_sibling: LocalId) -> LocalId {
        if let Some(earlier) = self.body.locals.named(function.name.name)
            && earlier >= first_sibling
        {
            self.report_duplicate(function.name, self.body.locals[earlier].span);
        }
        let ty = self.signature(function);
        let local = self.body.locals.declare(function.name, ty);
        self.body.locals.facts_mut(local).fixed = Some("a function");
        local
    }

    /// Notes where a local function would have been generic at the top level, to explain a later mismatch.
    pub fn note_open_parameters(&mut self, local: LocalId) {
        self.body.locals.facts_mut(local).open_parameters = self.open_parameters(local);
    }

    pub fn open_parameters(&self, local: LocalId) -> Vec<usize> {
        let params = self.unifier.function_signature(self.body.locals[local].ty).params;
        let is_open = |at: &usize| {
            self.unifier.open_variables(&[params[at - 1]]).into_iter().any(|var| self.unifier.is_unknown(var))
        };
        (1..=params.len()).filter(is_open).collect()
    }
}
