//! The parameters and bodies of functions: top-level, nested and anonymous.

use super::body::Frame;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::tree::{Block, Expr, ExprKind, Lambda, LocalId, Pattern, Stmt, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self};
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
        let (params, body): (Vec<Pattern>, Block) =
            self.scoped(|checker| (checker.parameters(params, &signature.params), statements(checker)));
        let frame = std::mem::replace(&mut self.body.frame, outer);
        self.body.frame.earliest_local = self.body.frame.earliest_local.min(frame.earliest_local);
        let only_raises =
            matches!(body.last(), Some(Stmt { kind: StmtKind::Expr(Expr { kind: ExprKind::Raise(_), .. }), .. }));
        if !frame.returns_a_value && !only_raises {
            // If the result is something else, the check on reaching the end explains it better.
            let _ = self.unifier.unify(signature.result, Type::VOID);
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
                let _ = wanted.map(|wanted| self.unifier.unify(ty, wanted));
                ty
            }
            (None, Some(wanted)) => wanted,
            (None, None) if expected == Some(TypeKind::Error) => Type::ERROR,
            (None, None) => self.unifier.fresh(),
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
        Expr { kind: ExprKind::Lambda(Box::new(lambda)), ty: self.types().intern(TypeKind::Function(signature)), span }
    }

    /// Functions defined side by side in a block.
    pub fn nested_functions(&mut self, functions: &[&ast::Function]) -> StmtKind {
        let first = self.body.locals.next_id();
        for function in functions {
            if let Some(earlier) = self.body.locals.named(function.name.name).filter(|&earlier| earlier >= first) {
                self.report_duplicate(function.name, self.body.locals[earlier].span);
            }
            let ty = self.signature(function);
            let local = self.body.locals.declare(function.name, ty);
            self.body.locals.facts_mut(local).fixed = Some("a function");
        }
        let check = |(function, index): (&&ast::Function, u32)| {
            let signature = self.unifier.function_signature(self.body.locals[LocalId(index)].ty);
            (LocalId(index), self.named_function(function, &signature))
        };
        let checked: Vec<_> = functions.iter().zip(first.0..).map(check).collect();
        checked.iter().for_each(|&(local, _)| self.note_open_parameters(local));
        StmtKind::Functions(checked)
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
