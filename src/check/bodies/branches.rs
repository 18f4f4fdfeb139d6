//! Expressions that must share one type: the arms of a `?:` or `switch`, or the elements of a literal.
//!
//! Unless the context decides the type, the first branch does. A later one may widen it: `#[circle, square]` is a list
//! of their common ancestor.

use super::expr::failed;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::tree::Expr;
use crate::syntax::ast;
use crate::types::{Type, TypeKind};

pub struct Branches {
    ty: Option<Type>,
    /// Whether the branches decide the type, rather than their context.
    free: bool,
    /// Whether the earlier branches need converting.
    widened: bool,
    site: Site,
}

impl Checker<'_> {
    pub fn branches(&self, expected: Option<Type>, site: Site) -> Branches {
        let ty = expected.filter(|&ty| !self.unifier.is_undecided(ty));
        Branches { ty, free: ty.is_none(), widened: false, site: if ty.is_some() { Site::Value } else { site } }
    }

    pub fn branch(&mut self, branches: &mut Branches, expr: &ast::Expr) -> Expr {
        let Some(mut ty) = branches.ty else {
            let mut value = self.infer(expr);
            // In `c ? Sys::exit : report` it is the later branch that says what the functions give.
            if let Some(signature) = self.never_signature(value.ty) {
                value = self.with_result(value, &signature, self.unifier.fresh());
            }
            branches.ty = Some(value.ty);
            return value;
        };
        let can_widen = || {
            self.as_class(ty).is_some()
                || self.as_c_array(ty).is_some()
                || matches!(self.kind(ty), TypeKind::BoundedArray { .. } | TypeKind::Pointer { .. })
        };
        if !(branches.free && can_widen()) {
            return self.check(expr, ty, branches.site);
        }
        let value = if self.as_c_array(ty).is_some() { self.expr(expr, Some(ty)) } else { self.infer(expr) };
        if let Some(wider) = self.common_type(ty, value.ty).filter(|&wider| wider != self.unifier.shallow(ty)) {
            ty = wider;
            branches.ty = Some(wider);
            branches.widened = true;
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
            (_, pointer @ TypeKind::Pointer { .. }) if self.as_c_array(first).is_some() => pointer,
            _ if self.as_c_array(first).is_some() => return None,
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
