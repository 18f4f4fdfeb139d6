//! Expressions. An expected type flows inward as a guide; the caller then fits the result to it.

use super::body::THIS;
use super::call::is_lambda_of_untyped_parameter;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::declare::constant::plain_text;
use crate::check::names::table::Value;
use crate::check::report::wording::count;
use crate::check::tree::{Arm, Expr, ExprKind, Reason, TraitId};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self, StringPart, UnaryOp};
use crate::types::{Type, TypeKind};

/// Stands for an expression whose fault has been reported.
pub fn failed(span: Span) -> Expr {
    Expr { kind: ExprKind::Error, ty: Type::ERROR, span }
}

impl Checker<'_> {
    pub fn infer(&mut self, expr: &ast::Expr) -> Expr {
        self.expr(expr, None)
    }

    /// Finds the faults inside expressions that cannot be used.
    pub fn check_for_errors<'e>(&mut self, exprs: impl IntoIterator<Item = &'e ast::Expr>) {
        exprs.into_iter().for_each(|expr| drop(self.check(expr, Type::ERROR, Site::Value)));
    }

    pub fn expr(&mut self, expr: &ast::Expr, expected: Option<Type>) -> Expr {
        let value = self.expr_itself(expr, expected);
        match expected {
            Some(expected) if value.ty != expected => self.fit_never_function(value, expected),
            _ => value,
        }
    }

    fn expr_itself(&mut self, expr: &ast::Expr, expected: Option<Type>) -> Expr {
        use ast::ExprKind as Syntax;
        let span = expr.span;
        let (kind, ty) = match &expr.kind {
            Syntax::Int(value) => (ExprKind::Int((*value).into()), self.literal_type(TraitId::NUMBER, expected)),
            Syntax::Float(digits) => (ExprKind::Float(*digits), self.literal_type(TraitId::FLOATING, expected)),
            Syntax::Bool(value) => (ExprKind::Bool(*value), Type::BOOL),
            Syntax::Char(byte) => (ExprKind::Char(*byte), Type::CHAR),
            Syntax::String(parts) => (self.string(parts, span), Type::STRING),
            Syntax::Null => (ExprKind::Null, self.literal_type(TraitId::NULLABLE, expected)),
            Syntax::This => return self.this(span),
            Syntax::Super => {
                return self.fail(Diagnostic::error(span, "`super` is only for calling a method: `super.f()`"));
            }
            Syntax::Wildcard => {
                return self.fail(Diagnostic::error(span, "`_` has no value: it can only be assigned to"));
            }
            Syntax::Path(path) => {
                let value = self.value(*path, expected);
                let value = self.named_value(value, expected, span);
                return self.with_open_result(value, expected);
            }
            Syntax::Paren(inner) => return self.expr(inner, expected),
            Syntax::Tuple(parts) => return self.tuple(parts, expected, span),
            Syntax::List { items, rest } => self.list(items, rest.as_deref(), expected),
            Syntax::Array(items) if let Some(ty) = expected.filter(|&ty| self.as_c_array(ty).is_some()) => {
                return self.c_array_literal(items, ty, span);
            }
            Syntax::Array(items) => self.array(items, expected, span),
            Syntax::Struct { base, fields } => return self.struct_literal(base.as_deref(), fields, expected, span),
            Syntax::New { class, fields } => return self.new_object(*class, fields, span),
            Syntax::Field(object, name) => return self.field(object, *name, span),
            Syntax::Arrow(pointer, name) => return self.arrow(pointer, *name, span),
            Syntax::Brackets(head, args) => return self.brackets(head, args, expected, span),
            Syntax::Call(callee, args) => return self.call(callee, None, args, expected, span),
            Syntax::Pipe(value, target) => {
                return match &target.kind {
                    Syntax::Call(callee, args) => self.call(callee, Some(value), args, expected, span),
                    _ if is_lambda_of_untyped_parameter(target) => self.pipe_into_lambda(value, target, expected, span),
                    _ => self.call(target, Some(value), &[], expected, span),
                };
            }
            Syntax::Unary(op, operand) => match (op, &operand.kind) {
                (UnaryOp::Negate, &Syntax::Int(value)) => {
                    (ExprKind::Int(-i128::from(value)), self.literal_type(TraitId::NUMBER, expected))
                }
                _ => self.unary(*op, operand),
            },
            Syntax::Address(place) => return self.address(place, span),
            Syntax::Binary(op, left, right) => self.binary(*op, left, right, span),
            Syntax::Conditional(condition, then, otherwise) => {
                let condition = Box::new(self.check(condition, Type::BOOL, Site::Condition));
                let ([then, otherwise], ty) = self.pair([then, otherwise], expected, Site::Branch);
                (ExprKind::Conditional(condition, Box::new(then), Box::new(otherwise)), ty)
            }
            Syntax::Lambda { params, result, body } => {
                return self.lambda(params, result.as_deref(), body, expected, span);
            }
            Syntax::Switch { subject, arms } => self.switch_expression(subject, arms, expected),
            Syntax::Let { pattern, value, body } => {
                let value = Box::new(self.infer(value));
                self.scoped(|checker| {
                    let pattern = Box::new(checker.pattern(pattern, value.ty));
                    let body = Box::new(checker.expr(body, expected));
                    let ty = body.ty;
                    (ExprKind::Let { pattern, value, body }, ty)
                })
            }
            Syntax::Raise(exception) => {
                let exception = Box::new(self.check(exception, Type::EXN, Site::Raised));
                (ExprKind::Raise(exception), expected.unwrap_or_else(|| self.unifier.fresh()))
            }
            Syntax::Try(operand) => return self.try_expression(operand, expected, span),
            Syntax::Do(block) => return self.do_block(block, expected, span),
            Syntax::Jump(jump) => {
                let statements = self.statements(std::slice::from_ref(jump));
                return self.stopping(statements, expected, span);
            }
            Syntax::Sizeof(measured) => {
                let ty = self.annotation(measured);
                self.require(ty, TraitId::SIZED, Reason::Other("`sizeof`"), measured.span);
                (ExprKind::Sizeof(ty), Type::INT)
            }
            Syntax::Error => return failed(span),
        };
        Expr { kind, ty, span }
    }

    pub fn literal_type(&self, wanted: TraitId, expected: Option<Type>) -> Type {
        expected.filter(|&ty| self.unifier.restrict(ty, wanted)).unwrap_or_else(|| self.unifier.fresh_of(wanted))
    }

    fn string(&mut self, parts: &[StringPart], span: Span) -> ExprKind {
        if let Some(text) = plain_text(parts) {
            return ExprKind::String(text);
        }
        let part = |part: &StringPart| match part {
            StringPart::Bytes(bytes) => Expr { kind: ExprKind::String(bytes.clone()), ty: Type::STRING, span },
            StringPart::Insert(value, None) => self.infer(value),
            StringPart::Insert(value, Some(format)) => self.formatted(value, format),
        };
        ExprKind::Interpolation(parts.iter().map(part).collect())
    }

    /// `span` is the keyword `this` or `super`.
    pub fn this(&mut self, span: Span) -> Expr {
        if self.body.class.is_none() {
            let keyword = self.reporter.text(span);
            return self.fail(Diagnostic::error(span, format!("`{keyword}` has a meaning only in a method")));
        }
        self.body.use_local(THIS, span)
    }

    pub fn named_value(&mut self, value: Option<Value>, expected: Option<Type>, span: Span) -> Expr {
        let (kind, ty) = match value {
            None => return failed(span),
            Some(Value::Local(local)) => return self.body.use_local(local, span),
            Some(Value::Constructor(tag)) => return self.construct(tag, None, expected, span),
            Some(Value::Conversion(target)) => return self.conversion_function(target, span),
            Some(Value::Global(global)) if let Some(constant) = self.header_constant(global, expected, span) => {
                return constant;
            }
            Some(Value::Global(global)) => (ExprKind::Global(global), self.global_type(global)),
            Some(Value::Extern(id)) => (ExprKind::Extern(id), self.program.externs[id].ty),
            Some(Value::Function(function)) => {
                let (ty, args) = self.instantiate(function, span);
                (ExprKind::Function(function, args), ty)
            }
        };
        Expr { kind, ty, span }
    }

    /// What to expect of a literal's parts when the type expected of the whole is of another kind. That is nothing,
    /// unless it is an error, which is passed on so that the parts draw no further messages.
    fn no_guide(&self, expected: Option<Type>) -> Option<Type> {
        expected.filter(|&ty| self.unifier.shallow(ty) == Type::ERROR)
    }

    pub fn tuple(&mut self, parts: &[ast::Expr], expected: Option<Type>, span: Span) -> Expr {
        let parts: Vec<Expr> = match expected.map(|ty| self.kind(ty)) {
            Some(TypeKind::Tuple(wanted)) if wanted.len() == parts.len() => {
                parts.iter().zip(&*wanted).map(|(part, &ty)| self.check(part, ty, Site::Value)).collect()
            }
            _ => parts.iter().map(|part| self.expr(part, self.no_guide(expected))).collect(),
        };
        let ty = self.types().intern(TypeKind::Tuple(parts.iter().map(|part| part.ty).collect()));
        Expr { kind: ExprKind::Tuple(parts), ty, span }
    }

    fn list(&mut self, items: &[ast::Expr], rest: Option<&ast::Expr>, expected: Option<Type>) -> (ExprKind, Type) {
        let guide = match expected.map(|ty| self.kind(ty)) {
            Some(TypeKind::List(element)) => Some(element),
            _ => self.no_guide(expected),
        };
        let (mut items, element) = self.elements(items, guide);
        let mut ty = self.types().intern(TypeKind::List(element));
        let Some(rest) = rest else { return (ExprKind::List { items, rest: None }, ty) };

        // In `#[circle, ..shapes]` it is the rest that says what the elements are.
        let rest_decides = guide.is_none_or(|ty| self.unifier.is_undecided(ty)) && self.as_class(element).is_some();
        let rest = if rest_decides { self.infer(rest) } else { self.expr(rest, Some(ty)) };
        if rest_decides && let TypeKind::List(wider) = self.kind(rest.ty) {
            items = items.into_iter().map(|item| self.coerce(item, wider, Site::Value)).collect();
            ty = self.unifier.shallow(rest.ty);
        }
        let rest = Box::new(self.coerce(rest, ty, Site::Value));
        (ExprKind::List { items, rest: Some(rest) }, ty)
    }

    fn array(&mut self, items: &[ast::Expr], expected: Option<Type>, span: Span) -> (ExprKind, Type) {
        let wanted = expected.map(|ty| self.kind(ty));
        let guide = match wanted {
            Some(TypeKind::Array(element) | TypeKind::BoundedArray { element, .. }) => Some(element),
            _ => self.no_guide(expected),
        };
        let (items, element) = self.elements(items, guide);
        let kind = match wanted {
            Some(TypeKind::BoundedArray { low, high, .. }) => {
                let length = (high - low + 1) as usize;
                if items.len() != length {
                    let message =
                        format!("the bounds {low}..{high} need {}, not {}", count(length, "element"), items.len());
                    self.report(Diagnostic::error(span, message));
                }
                TypeKind::BoundedArray { element, low, high }
            }
            _ => TypeKind::Array(element),
        };
        (ExprKind::Array(items), self.types().intern(kind))
    }

    fn elements(&mut self, items: &[ast::Expr], expected: Option<Type>) -> (Vec<Expr>, Type) {
        let mut branches = self.branches(expected, Site::Element);
        let mut items: Vec<Expr> = items.iter().map(|item| self.branch(&mut branches, item)).collect();
        let element = self.join(branches, &mut items);
        (items, element)
    }

    fn switch_expression(
        &mut self,
        subject: &ast::Expr,
        arms: &[ast::Arm<ast::Expr>],
        expected: Option<Type>,
    ) -> (ExprKind, Type) {
        let subject = Box::new(self.infer(subject));
        let mut branches = self.branches(expected, Site::Branch);
        let (mut arms, mut handlers) =
            self.arms(arms, subject.ty, |checker, arm| checker.branch(&mut branches, &arm.body));
        let ty = self.join(branches, arms.iter_mut().chain(&mut handlers).map(|arm| &mut arm.body));
        (ExprKind::Switch { subject, arms, handlers }, ty)
    }

    /// Gives the arms for the subject's value, and then those that start with `case exception`.
    pub fn arms<S, B>(
        &mut self,
        arms: &[ast::Arm<S>],
        subject: Type,
        mut body: impl FnMut(&mut Self, &ast::Arm<S>) -> B,
    ) -> (Vec<Arm<B>>, Vec<Arm<B>>) {
        let (mut for_values, mut handlers) = (Vec::with_capacity(arms.len()), Vec::new());
        for arm in arms {
            let (matched, kin) =
                if arm.exception.is_some() { (Type::EXN, &mut handlers) } else { (subject, &mut for_values) };
            kin.push(self.scoped(|checker| Arm {
                pattern: checker.pattern(&arm.pattern, matched),
                guard: arm.guard.as_ref().map(|guard| checker.check(guard, Type::BOOL, Site::Condition)),
                body: body(checker, arm),
            }));
        }
        (for_values, handlers)
    }
}
