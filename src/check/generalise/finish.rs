//! Replaces the inference variables in a checked body, and gathers what must hold of its final types.

use super::group::Checked;
use super::needs::{Duties, Need, Obligation, Reason};
use crate::check::Checker;
use crate::check::tree::{
    Arm, Block, Condition, Expr, ExprKind, FunctionId, Lambda, Literal, LoopHeader, Pattern, PatternKind, Role,
    StmtKind,
};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::types::{Type, Types};
use rustc_hash::FxHashMap;

struct Finisher<'c, 'a> {
    checker: &'c mut Checker<'a>,
    known: FxHashMap<Type, Type>,
    obligations: Vec<Obligation>,
    too_large: Option<Span>,
}

impl Checker<'_> {
    /// Puts a body into the program.
    pub fn finish(&mut self, checked: Checked) -> Duties {
        let Checked { id, ty, mut lambda, body } = checked;
        let (mut locals, mut instances, mut obligations) = (body.locals, body.instances, body.obligations);
        let span = self.program.functions[id].span;
        let known = self.definitions[id.index()].variables.iter().copied().zip((0..).map(Type::param)).collect();
        let mut finisher = Finisher { checker: self, known, obligations: Vec::new(), too_large: None };
        finisher.lambda(&mut lambda);
        locals.iter_mut().for_each(|local| finisher.ty(&mut local.ty, local.span));
        for instance in &mut instances {
            finisher.type_arguments(instance.function, &mut instance.args, instance.span);
        }
        obligations.iter_mut().for_each(|obligation| finisher.ty(&mut obligation.ty, obligation.span));
        obligations.append(&mut finisher.obligations);
        let mut ty = ty;
        finisher.ty(&mut ty, span);

        if let Some(span) = finisher.too_large.filter(|_| !body.reported_too_large) {
            self.at_top_of(body.module, |checker| checker.report_too_large(span));
        }
        self.definitions[id.index()].ty = ty;
        let function = &mut self.program.functions[id];
        if let Role::Initialiser(global) = function.role {
            self.program.globals[global].ty = lambda.result;
        }
        (function.lambda, function.locals) = (lambda, locals);
        Duties { function: id, obligations, instances }
    }
}

impl Finisher<'_, '_> {
    fn ty(&mut self, ty: &mut Type, span: Span) {
        if ty.basic_name().is_some() {
            return;
        }
        let checker = &*self.checker;
        *ty = checker.resolve(*ty, &mut self.known, &|var| checker.default_of(var));
        if checker.types.size(*ty) > Types::SIZE_LIMIT {
            self.too_large.get_or_insert(span);
            *ty = Type::ERROR;
        }
    }

    fn type_arguments(&mut self, function: FunctionId, args: &mut Vec<Type>, span: Span) {
        if args.is_empty() {
            args.extend(&self.checker.definitions[function.index()].variables);
        }
        args.iter_mut().for_each(|arg| self.ty(arg, span));
    }

    fn literal(&mut self, need: Need, ty: Type, span: Span) {
        if !need.is_plainly_met_by(ty) {
            self.obligations.push(Obligation { ty, need, reason: Reason::Literal, span });
        }
    }

    fn lambda(&mut self, lambda: &mut Lambda) {
        lambda.params.iter_mut().for_each(|param| self.pattern(param));
        self.block(&mut lambda.body);
        self.ty(&mut lambda.result, lambda.span);
    }

    fn block(&mut self, block: &mut Block) {
        block.iter_mut().for_each(|statement| self.statement(&mut statement.kind));
    }

    fn statement(&mut self, statement: &mut StmtKind) {
        match statement {
            StmtKind::Block(block) => self.block(block),
            StmtKind::Let { pattern, value, otherwise } => {
                self.expr(value);
                self.pattern(pattern);
                otherwise.iter_mut().for_each(|block| self.block(block));
            }
            StmtKind::Functions(functions) => functions.iter_mut().for_each(|(_, lambda)| self.lambda(lambda)),
            StmtKind::Assign { target, value, .. } => self.exprs([target, value]),
            StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => self.expr(expr),
            StmtKind::If { condition, then, otherwise } => {
                self.condition(condition);
                self.block(then);
                self.block(otherwise);
            }
            StmtKind::Loop { header, body, .. } => {
                self.loop_header(header);
                self.block(body);
            }
            StmtKind::Switch { subject, arms } => {
                self.expr(subject);
                self.arms(arms, Self::block);
            }
            StmtKind::Try { body, arms, finally } => {
                self.block(body);
                self.arms(arms, Self::block);
                finally.iter_mut().for_each(|block| self.block(block));
            }
            StmtKind::Declare(_) | StmtKind::Return(None) | StmtKind::Break(_) | StmtKind::Continue(_) => {}
        }
    }

    fn condition(&mut self, condition: &mut Condition) {
        match condition {
            Condition::Expr(expr) => self.expr(expr),
            Condition::Let(pattern, value) => {
                self.expr(value);
                self.pattern(pattern);
            }
        }
    }

    fn loop_header(&mut self, header: &mut LoopHeader) {
        match header {
            LoopHeader::While(condition) => self.condition(condition),
            LoopHeader::DoWhile(condition) => self.expr(condition),
            LoopHeader::For { init, condition, step } => {
                self.block(init);
                self.exprs(condition);
                self.block(step);
            }
            LoopHeader::Range { pattern, low, high, .. } => {
                self.exprs([low, high]);
                self.pattern(pattern);
            }
            LoopHeader::Each { pattern, source } => {
                self.expr(source);
                self.pattern(pattern);
            }
        }
    }

    fn arms<B>(&mut self, arms: &mut [Arm<B>], body: fn(&mut Self, &mut B)) {
        for arm in arms {
            self.pattern(&mut arm.pattern);
            self.exprs(&mut arm.guard);
            body(self, &mut arm.body);
        }
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &mut Expr) {
        use ExprKind::*;
        match &mut expr.kind {
            Function(function, args) => self.type_arguments(*function, args, expr.span),
            Lambda(lambda) => self.lambda(lambda),
            Interpolation(parts) | Tuple(parts) | Array(parts) => self.exprs(parts),
            Method { object: inner, .. } | Construct(_, Some(inner)) | Field(inner, _) | Bound(_, inner) => {
                self.expr(inner)
            }
            Unary(_, inner) | Raise(inner) | Convert(_, inner) => self.expr(inner),
            Index(left, right) | Binary(_, left, right) => self.exprs([&mut **left, right]),
            Conditional(condition, then, otherwise) => self.exprs([&mut **condition, then, otherwise]),
            Call(callee, args) => {
                self.exprs(args);
                self.expr(callee);
            }
            List { items, rest } => self.exprs(items.iter_mut().chain(rest.as_deref_mut())),
            Record { base, fields } => {
                self.exprs(base.as_deref_mut().into_iter().chain(fields.iter_mut().map(|field| &mut field.1)))
            }
            Switch { subject, arms } => {
                self.expr(subject);
                self.arms(arms, Self::expr);
            }
            Let { pattern, value, body } => {
                self.pattern(pattern);
                self.exprs([&mut **value, body]);
            }
            Sizeof(ty) => self.ty(ty, expr.span),
            Int(_) | Float(_) | Bool(_) | Char(_) | String(_) | Null | Discard | Local(_) | Global(_) | Extern(_) => {}
            Constructor(_) | Construct(_, None) | Error => {}
        }
        self.ty(&mut expr.ty, expr.span);
        match expr.kind {
            Int(value) => self.literal(Need::Holds(value), expr.ty, expr.span),
            Float(digits) if digits.parse().is_ok_and(f64::is_infinite) => {
                self.checker.report(Diagnostic::error(expr.span, "this number is too large for `float`"));
            }
            Float(digits) if digits.parse().is_ok_and(f32::is_infinite) => {
                self.literal(Need::HoldsFloat(digits), expr.ty, expr.span);
            }
            _ => {}
        }
    }

    fn pattern(&mut self, pattern: &mut Pattern) {
        use PatternKind::*;
        self.ty(&mut pattern.ty, pattern.span);
        match &mut pattern.kind {
            Literal(self::Literal::Int(value)) => self.literal(Need::Holds(*value), pattern.ty, pattern.span),
            Range(low, high) => {
                [*low, *high].into_iter().for_each(|end| self.literal(Need::Holds(end), pattern.ty, pattern.span))
            }
            Equal(constant) => self.expr(constant),
            Bind(_, inner) | Construct(_, Some(inner)) | Class(_, inner) => self.pattern(inner),
            Tuple(parts) | Or(parts) => parts.iter_mut().for_each(|part| self.pattern(part)),
            List { items, rest } => items.iter_mut().chain(rest.as_deref_mut()).for_each(|item| self.pattern(item)),
            Record(fields) => fields.iter_mut().for_each(|(_, field)| self.pattern(field)),
            Wildcard | Literal(_) | Null | Construct(_, None) => {}
        }
    }
}
