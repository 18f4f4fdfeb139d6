//! Replaces the inference variables in a checked body, and gathers what must hold of its final types.

use super::definitions::Checked;
use super::goals::Goal;
use super::needs::{Constraints, Requirements, is_plainly_met};
use crate::check::Checker;
use crate::check::tree::library::Intrinsic;
use crate::check::tree::walk::NodeMut;
use crate::check::tree::{
    Demand, Expr, ExprKind, FunctionId, Lambda, Literal, Need, Obligation, Pattern, PatternKind, Reason, Role, TraitId,
};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::types::{Type, Types};
use rustc_hash::FxHashMap;

impl Checker<'_> {
    /// Puts a body into the program.
    pub fn finish(&mut self, checked: Checked) -> Constraints {
        let Checked { id, mut ty, mut lambda, body } = checked;
        let mut locals = body.locals.into_vec();
        let Requirements { mut obligations, mut uses, goals } = body.requirements;
        let span = self.program.functions[id].span;
        // A goal that came from a use is among that use's demands, where it has the better explanation.
        let own_goals = goals.waiting.iter().filter(|goal| !matches!(goal.reason, Reason::Use(..)));
        obligations.extend(own_goals.map(Goal::obligation));
        for &variable in self.definitions.variables(id) {
            let demands = self.unifier.traits_of(variable).iter().map(|of| Demand::new(of, variable));
            obligations.extend(demands.map(|demand| Obligation { demand, reason: Reason::Signature, span }));
        }

        let known = self.definitions.variables(id).iter().copied().zip((0..).map(Type::param)).collect();
        let mut finisher = Finisher { checker: self, known, obligations: Vec::new(), too_large: None };
        finisher.lambda(&mut lambda);
        for local in &mut locals {
            finisher.ty(&mut local.ty, local.span);
        }
        for used in &mut uses {
            finisher.type_arguments(used.function, &mut used.args, used.span);
        }
        for obligation in &mut obligations {
            obligation.demand.types.iter_mut().for_each(|ty| finisher.ty(ty, obligation.span));
        }
        finisher.ty(&mut ty, span);
        obligations.append(&mut finisher.obligations);

        if let Some(span) = finisher.too_large.filter(|_| !body.reported_too_large) {
            self.at_top_of(body.module, |checker| checker.report_too_large(span));
        }
        self.definitions.set_type(id, ty);
        let function = &mut self.program.functions[id];
        if let Role::Initialiser(global) = function.role {
            self.program.globals[global].ty = lambda.result;
        }
        function.has_body = true;
        function.lambda = lambda;
        function.locals = locals;
        Constraints { function: id, obligations, uses }
    }
}

struct Finisher<'c, 'a> {
    checker: &'c mut Checker<'a>,
    /// The final form of each type so far. At first it maps the function's variables to its type parameters.
    known: FxHashMap<Type, Type>,
    /// That each literal fits its type, and that what is printed can be.
    obligations: Vec<Obligation>,
    /// The first place whose type is too large.
    too_large: Option<Span>,
}

impl Finisher<'_, '_> {
    fn ty(&mut self, ty: &mut Type, span: Span) {
        if ty.basic_name().is_some() {
            return;
        }
        let checker = &*self.checker;
        *ty = checker.unifier.resolve(*ty, &mut self.known, &|var| checker.unifier.default_of(var));
        if checker.types().size(*ty) > Types::SIZE_LIMIT {
            self.too_large.get_or_insert(span);
            *ty = Type::ERROR;
        }
    }

    /// A use within a group has no type arguments yet. They are the callee's own variables.
    fn type_arguments(&mut self, function: FunctionId, args: &mut Vec<Type>, span: Span) {
        if args.is_empty() {
            args.extend(self.checker.definitions.variables(function));
        }
        args.iter_mut().for_each(|arg| self.ty(arg, span));
    }

    fn literal(&mut self, need: Need, ty: Type, span: Span) {
        if !is_plainly_met(need, ty) {
            self.obligations.push(Obligation { demand: Demand::new(need, ty), reason: Reason::Literal, span });
        }
    }

    fn printed(&mut self, value: &Expr) {
        if self.checker.program.traits.users_print {
            let demand = Demand::new(TraitId::SHOWABLE, value.ty);
            self.obligations.push(Obligation { demand, reason: Reason::Other("printing this"), span: value.span });
        }
    }

    /// A failed `assert` prints the sides of its comparison.
    fn printed_by_assert(&mut self, callee: &Expr, args: &[Expr]) {
        if let (&ExprKind::Function(function, _), [Expr { kind: ExprKind::Binary(_, left, _), .. }]) =
            (&callee.kind, args)
            && self.checker.program.functions[function].role == Role::Intrinsic(Intrinsic::Assert)
        {
            self.printed(left);
        }
    }

    fn children(&mut self, node: NodeMut<'_>) {
        node.children(&mut |child| match child {
            NodeMut::Stmt(_) => self.children(child),
            NodeMut::Expr(expr) => self.expr(expr),
            NodeMut::Pattern(pattern) => self.pattern(pattern),
            NodeMut::Lambda(lambda) => self.lambda(lambda),
        });
    }

    fn lambda(&mut self, lambda: &mut Lambda) {
        self.children(NodeMut::Lambda(lambda));
        self.ty(&mut lambda.result, lambda.span);
    }

    fn expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Function(function, args) => self.type_arguments(*function, args, expr.span),
            ExprKind::Sizeof(ty) => self.ty(ty, expr.span),
            // A callee's type holds those of its arguments, so a type that is too large is best blamed on them.
            ExprKind::Call(callee, args) => {
                args.iter_mut().for_each(|arg| self.expr(arg));
                self.expr(callee);
                self.printed_by_assert(callee, args);
            }
            _ => self.children(NodeMut::Expr(expr)),
        }
        self.ty(&mut expr.ty, expr.span);
        match expr.kind {
            ExprKind::Interpolation(ref parts) => parts.iter().for_each(|part| self.printed(part)),
            ExprKind::Int(value) => self.literal(Need::Holds(value), expr.ty, expr.span),
            ExprKind::Float(digits) if digits.parse().is_ok_and(f64::is_infinite) => {
                self.checker.report(Diagnostic::error(expr.span, "this number is too large for `float`"));
            }
            ExprKind::Float(digits) if digits.parse().is_ok_and(f32::is_infinite) => {
                self.literal(Need::HoldsFloat(digits), expr.ty, expr.span);
            }
            _ => {}
        }
    }

    fn pattern(&mut self, pattern: &mut Pattern) {
        self.ty(&mut pattern.ty, pattern.span);
        match pattern.kind {
            PatternKind::Literal(Literal::Int(value)) => self.literal(Need::Holds(value), pattern.ty, pattern.span),
            PatternKind::Range(low, high) => {
                self.literal(Need::Holds(low), pattern.ty, pattern.span);
                self.literal(Need::Holds(high), pattern.ty, pattern.span);
            }
            _ => self.children(NodeMut::Pattern(pattern)),
        }
    }
}
