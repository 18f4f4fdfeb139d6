//! Fitting a value to the type expected of it, with the few conversions that are implicit.

use super::expr::failed;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::tree::{Conversion, Expr, ExprKind, ExternKind};
use crate::check::unify::Clash;
use crate::check::unify::shapes::Shapes;
use crate::syntax::ast;
use crate::types::{DeclKind, Type, TypeKind};

/// Expressions that must share one type: the arms of a `?:` or `switch`, or the elements of a literal.
pub struct Branches {
    ty: Option<Type>,
    /// Whether the branches decide the type, rather than their context.
    free: bool,
    widened: bool,
    site: Site,
}

pub fn converted(conversion: Conversion, value: Expr, ty: Type) -> Expr {
    Expr { span: value.span, kind: ExprKind::Convert(conversion, Box::new(value)), ty }
}

impl Checker<'_> {
    /// Checks an expression that must have, or convert to, the type `expected`.
    pub fn check(&mut self, expr: &ast::Expr, expected: Type, site: Site) -> Expr {
        let value = self.expr(expr, Some(expected));
        self.coerce(value, expected, site)
    }

    pub fn coerce(&mut self, value: Expr, expected: Type, site: Site) -> Expr {
        let (found, expected) = (self.unifier.shallow(value.ty), self.unifier.shallow(expected));
        if found == expected {
            return value;
        }
        let (conversion, outcome) = match (self.types().kind(found), self.types().kind(expected)) {
            (TypeKind::Named(class, _), TypeKind::Named(ancestor, _))
                if class != ancestor && self.types().descends_from(class, ancestor) =>
            {
                (Some(Conversion::Retype), Ok(()))
            }
            (TypeKind::BoundedArray { element, .. }, TypeKind::Array(wanted)) => {
                (Some(Conversion::Retype), self.unifier.unify(element, wanted))
            }
            (TypeKind::Pointer { constant: true, .. }, TypeKind::Pointer { constant: false, .. }) => {
                (None, Err(Clash::Different))
            }
            (TypeKind::Pointer { target, constant }, TypeKind::Pointer { target: wanted, constant: to_constant }) => {
                match self.unifier.shallow(wanted) {
                    Type::VOID => (Some(Conversion::Retype), Ok(())),
                    _ if to_constant && self.only_adds_const(target, wanted) => (Some(Conversion::Retype), Ok(())),
                    _ => ((constant != to_constant).then_some(Conversion::Retype), self.unifier.unify(target, wanted)),
                }
            }
            (TypeKind::Function(_), TypeKind::CFunction(wanted)) if self.needs_no_closure(&value) => (
                Some(Conversion::ToCFunction),
                self.unifier.unify(found, self.types().intern(TypeKind::Function(wanted))),
            ),
            _ => (None, self.unifier.unify(found, expected)),
        };
        match (outcome, conversion) {
            (Ok(()), None) => value,
            (Ok(()), Some(conversion)) => converted(conversion, value, expected),
            (Err(clash), _) => {
                self.report_mismatch(clash, expected, found, value.span, site);
                // The value stays in the tree, so that the checks on control flow still see what it uses.
                converted(Conversion::Retype, value, expected)
            }
        }
    }

    /// Whether two pointers differ just in that `wanted` is `const` down to a deeper level. Behind a `const` that is
    /// safe: nothing constant can be stored where the first pointer would find it.
    fn only_adds_const(&self, found: Type, wanted: Type) -> bool {
        match (self.kind(found), self.kind(wanted)) {
            (TypeKind::Pointer { target, constant }, TypeKind::Pointer { target: wanted, constant: true }) => {
                self.only_adds_const(target, wanted) || (!constant && self.unifier.unify(target, wanted).is_ok())
            }
            _ => false,
        }
    }

    /// A lambda that captures something is reported where it is checked.
    fn needs_no_closure(&self, value: &Expr) -> bool {
        match value.kind {
            ExprKind::Extern(id) => self.program.externs[id].kind == ExternKind::Function,
            _ => matches!(value.kind, ExprKind::Function(..) | ExprKind::Lambda(_)),
        }
    }

    /// Like `check`, but a string or an array also converts to a pointer.
    pub fn argument(&mut self, expr: &ast::Expr, expected: Type, site: Site) -> Expr {
        let TypeKind::Pointer { target, constant } = self.kind(expected) else {
            return self.check(expr, expected, site);
        };
        let target = self.unifier.shallow(target);
        let pointer = |checker: &Self, target, constant| checker.types().intern(TypeKind::Pointer { target, constant });
        let value = match &expr.kind {
            ast::ExprKind::Paren(inner) => return self.argument(inner, expected, site),
            ast::ExprKind::Conditional(condition, then, otherwise) => {
                let condition = Box::new(self.check(condition, Type::BOOL, Site::Condition));
                let [then, otherwise] = [then, otherwise].map(|arm| Box::new(self.argument(arm, expected, site)));
                return Expr { kind: ExprKind::Conditional(condition, then, otherwise), ty: expected, span: expr.span };
            }
            ast::ExprKind::Array(_) if target != Type::VOID => {
                let array = self.types().intern(TypeKind::Array(target));
                self.expr(expr, Some(array))
            }
            _ => self.infer(expr),
        };
        let value = match self.kind(value.ty) {
            TypeKind::String
                if constant && (target == Type::VOID || self.unifier.unify(target, Type::CHAR).is_ok()) =>
            {
                converted(Conversion::StringToPointer, value, pointer(self, Type::CHAR, true))
            }
            TypeKind::Array(element) | TypeKind::BoundedArray { element, .. }
                if (target == Type::VOID || self.unifier.unify(element, target).is_ok())
                    && self.has_c_layout(element) =>
            {
                converted(Conversion::ArrayToPointer, value, pointer(self, element, false))
            }
            _ => value,
        };
        self.coerce(value, expected, site)
    }

    fn has_c_layout(&self, element: Type) -> bool {
        match self.kind(element) {
            TypeKind::Named(decl, _) => matches!(self.types().decls[decl].kind, DeclKind::CStruct { .. }),
            TypeKind::Pointer { .. } => true,
            // The standard library hands arrays of any type to its own C functions.
            _ => self.in_standard_module() || self.unifier.restrict(element, Shapes::NUMBER_OR_CHAR),
        }
    }

    pub fn branches(&self, expected: Option<Type>, site: Site) -> Branches {
        let ty = expected.filter(|&ty| !self.unifier.is_undecided(ty));
        Branches { ty, free: ty.is_none(), widened: false, site: if ty.is_some() { Site::Value } else { site } }
    }

    pub fn branch(&mut self, branches: &mut Branches, expr: &ast::Expr) -> Expr {
        let Some(mut ty) = branches.ty else {
            let value = self.infer(expr);
            branches.ty = Some(value.ty);
            return value;
        };
        let can_widen = || {
            self.as_class(ty).is_some()
                || matches!(self.kind(ty), TypeKind::BoundedArray { .. } | TypeKind::Pointer { .. })
        };
        if !(branches.free && can_widen()) {
            return self.check(expr, ty, branches.site);
        }
        let value = self.infer(expr);
        if let Some(wider) = self.common_type(ty, value.ty).filter(|&wider| wider != self.unifier.shallow(ty)) {
            (ty, branches.ty, branches.widened) = (wider, Some(wider), true);
        }
        self.coerce(value, ty, branches.site)
    }

    /// The type of all the branches; the earlier ones are converted if a later one widened it.
    pub fn join<'e>(&mut self, branches: Branches, values: impl IntoIterator<Item = &'e mut Expr>) -> Type {
        let ty = branches.ty.unwrap_or_else(|| self.unifier.fresh());
        if branches.widened {
            for value in values {
                let narrow = std::mem::replace(value, failed(value.span));
                *value = self.coerce(narrow, ty, branches.site);
            }
        }
        ty
    }

    /// Checks two expressions that must share a type.
    pub fn pair(&mut self, pair: [&ast::Expr; 2], expected: Option<Type>, site: Site) -> ([Expr; 2], Type) {
        let mut branches = self.branches(expected, site);
        let mut values = pair.map(|expr| self.branch(&mut branches, expr));
        let ty = self.join(branches, &mut values);
        (values, ty)
    }

    fn common_type(&self, first: Type, second: Type) -> Option<Type> {
        let kind = match (self.kind(first), self.kind(second)) {
            (TypeKind::Named(first, _), TypeKind::Named(second, _)) => {
                TypeKind::Named(self.types().common_ancestor(first, second)?, [].into())
            }
            (TypeKind::BoundedArray { element, .. }, TypeKind::Array(_) | TypeKind::BoundedArray { .. })
                if self.unifier.unify(first, second).is_err() =>
            {
                TypeKind::Array(element)
            }
            (TypeKind::Pointer { target, constant }, TypeKind::Pointer { target: other, constant: other_constant }) => {
                let target = if self.unifier.shallow(other) == Type::VOID { Type::VOID } else { target };
                TypeKind::Pointer { target, constant: constant || other_constant }
            }
            _ => return None,
        };
        Some(self.types().intern(kind))
    }
}
