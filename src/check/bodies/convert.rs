//! Fitting a value to the type expected of it, with the few conversions that are implicit.

use super::mismatch::Site;
use crate::check::Checker;
use crate::check::tree::{Conversion, Expr, ExprKind, ExternKind, TraitId};
use crate::check::unify::Clash;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Reach, Type, TypeKind};
use crate::worklist;
use rustc_hash::FxHashSet;

pub fn converted(conversion: Conversion, value: Expr, ty: Type) -> Expr {
    Expr { span: value.span, kind: ExprKind::Convert(conversion, Box::new(value)), ty }
}

impl Checker<'_> {
    /// Checks an expression that must have, or convert to, the type `expected`.
    pub fn check(&mut self, expr: &ast::Expr, expected: Type, site: Site) -> Expr {
        self.pursue_goals();
        let value = self.expr(expr, Some(expected));
        let value = self.coerce(value, expected, site);
        self.pursue_goals();
        value
    }

    pub fn coerce(&mut self, value: Expr, expected: Type, site: Site) -> Expr {
        let (found, expected) = (self.unifier.shallow(value.ty), self.unifier.shallow(expected));
        if found == expected {
            return value;
        }
        if self.as_c_array(found).is_some() {
            if let TypeKind::Pointer { target, .. } = self.kind(expected) {
                let pointer = self.c_array_as_pointer(value, target);
                return self.coerce(pointer, expected, site);
            }
            let is_of_pointers = |wanted| [TraitId::POINTER, TraitId::SIZED_POINTER].contains(&wanted);
            if self.unifier.traits_of(expected).iter().any(is_of_pointers) {
                let pointer = self.pointer_if_c_array(value);
                return self.coerce(pointer, expected, site);
            }
        }
        match self.implicit_conversion(&value, found, expected) {
            Ok(None) => value,
            Ok(Some(conversion)) => converted(conversion, value, expected),
            Err(clash) => {
                self.report_mismatch(clash, expected, found, value.span, site);
                // The value stays in the tree, so that the checks on control flow still see what it uses.
                converted(Conversion::Retype, value, expected)
            }
        }
    }

    /// Unifies as much of the two types as must agree, and gives the conversion for the rest, if one is needed.
    fn implicit_conversion(&self, value: &Expr, found: Type, expected: Type) -> Result<Option<Conversion>, Clash> {
        match (self.kind(found), self.kind(expected)) {
            (TypeKind::Named(class, _), TypeKind::Named(ancestor, _))
                if class != ancestor && self.types().descends_from(class, ancestor) =>
            {
                Ok(Some(Conversion::Retype))
            }
            (TypeKind::BoundedArray { element, .. }, TypeKind::Array(wanted)) => {
                self.unifier.unify(element, wanted)?;
                Ok(Some(Conversion::Retype))
            }
            (TypeKind::Pointer { constant: true, .. }, TypeKind::Pointer { constant: false, .. }) => {
                Err(Clash::Different)
            }
            (TypeKind::Pointer { target, constant }, TypeKind::Pointer { target: wanted, constant: to_constant }) => {
                if self.unifier.shallow(wanted) == Type::VOID || to_constant && self.only_adds_const(target, wanted) {
                    return Ok(Some(Conversion::Retype));
                }
                self.unifier.unify(target, wanted)?;
                Ok((constant != to_constant).then_some(Conversion::Retype))
            }
            (TypeKind::Function(_), TypeKind::CFunction(wanted)) if self.needs_no_closure(value) => {
                self.unifier.unify(found, self.types().intern(TypeKind::Function(wanted)))?;
                Ok(Some(Conversion::ToCFunction))
            }
            _ => self.unifier.unify(found, expected).map(|()| None),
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
                if constant
                    && (target == Type::VOID || target.is_byte() || self.unifier.unify(target, Type::CHAR).is_ok()) =>
            {
                converted(Conversion::StringToPointer, value, expected)
            }
            TypeKind::Array(element) | TypeKind::BoundedArray { element, .. }
                if (target == Type::VOID || self.unifier.unify(element, target).is_ok())
                    && self.has_c_layout(element) =>
            {
                if target == Type::VOID && !constant && self.is_record_with_references(element) {
                    self.report(self.references_as_bytes(element, value.span));
                }
                converted(Conversion::ArrayToPointer, value, pointer(self, element, false))
            }
            _ => value,
        };
        self.coerce(value, expected, site)
    }

    /// C may fill or move what a `<void>ptr` points to as mere bytes, which would break references.
    fn references_as_bytes(&self, record: Type, span: Span) -> Diagnostic {
        Diagnostic::error(span, "this array cannot be passed as a `<void>ptr`")
            .label(format!("{} holds references, which C must not change as bytes", self.show(record)))
            .help("declare the parameter as a pointer to that record, or as `<const void>ptr` if C only reads")
    }

    fn is_record_with_references(&self, record: Type) -> bool {
        let (types, record) = (self.types(), self.unifier.shallow(record));
        if !types.is_lam_record(record) {
            return false;
        }
        let (mut seen, mut has_references) = (FxHashSet::default(), false);
        worklist::run([record], |ty, pending| {
            let ty = self.unifier.shallow(ty);
            // A record with more types in it than this is refused for its size.
            if !seen.insert(ty) || seen.len() > Reach::MOST_INSTANCES || types.is_c_struct(ty) {
                return;
            }
            match types.kind(ty) {
                TypeKind::Pointer { .. } => {}
                _ if types.is_record(ty) => pending.extend(types.field_types(ty, 0)),
                // An open type may still be known to be a number, as a literal's is.
                TypeKind::Var(_) => has_references |= !self.unifier.restrict(ty, TraitId::NUMBER_OR_CHAR),
                _ => has_references |= types.layout(ty).holds_pointers,
            }
        });
        has_references
    }

    fn has_c_layout(&self, element: Type) -> bool {
        match self.kind(element) {
            TypeKind::Named(decl, _) => self.types().decls[decl].is_record(),
            TypeKind::Pointer { .. } => true,
            // The standard library hands arrays of any type to its own C functions.
            _ => self.in_standard_module() || self.unifier.restrict(element, TraitId::NUMBER_OR_CHAR),
        }
    }
}
