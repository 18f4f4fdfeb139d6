//! `&place`, and C arrays, which are used through their addresses.

use super::convert::converted;
use super::expr::failed;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::names::members::MemberKind;
use crate::check::report::wording::count;
use crate::check::tree::{Conversion, Expr, ExprKind, ExternId, ExternKind};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{CArray, Type, TypeKind};

/// What a pointer to a place may do there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    Read,
    Write,
}

impl Permission {
    fn of(is_constant: bool) -> Self {
        if is_constant { Self::Read } else { Self::Write }
    }
}

impl Checker<'_> {
    pub fn as_c_array(&self, ty: Type) -> Option<CArray> {
        self.types().as_c_array(self.unifier.shallow(ty))
    }

    fn pointer(&self, target: Type, permission: Permission) -> Type {
        self.types().intern(TypeKind::Pointer { target, constant: permission == Permission::Read })
    }

    pub fn address(&mut self, place: &ast::Expr, span: Span) -> Expr {
        let place = self.infer(place);
        if self.unifier.shallow(place.ty) == Type::ERROR {
            return failed(span);
        }
        let Some(permission) = self.mark_addressed(&place) else { return self.fail(self.has_no_address(&place, span)) };
        let pointer = self.pointer(place.ty, permission);
        Expr { span, ..converted(Conversion::Address, place, pointer) }
    }

    fn has_no_address(&self, value: &Expr, span: Span) -> Diagnostic {
        let error = Diagnostic::error(span, "only a variable, a field or an element has an address");
        match (&value.kind, self.kind(value.ty)) {
            (_, TypeKind::Function(_)) => error.help("leave out the `&`: a function converts where C needs a pointer"),
            (ExprKind::Index(container, _), _) => error
                .label(format!("{} gives a copy of its element", self.show(container.ty)))
                .help("use an array, whose elements stay in place; or put the element in a variable"),
            _ => error.help("put the value in a variable first"),
        }
    }

    /// Notes that the variable which a place is in, if any, needs an address. Gives nothing for a value that is in no
    /// place, or only in a copy.
    pub fn mark_addressed(&mut self, place: &Expr) -> Option<Permission> {
        match place.kind {
            ExprKind::Local(id) => {
                let is_fixed = self.body.locals.facts(id).fixed.is_some();
                if is_fixed && matches!(self.kind(place.ty), TypeKind::Function(_)) {
                    return None;
                }
                let local = &mut self.body.locals[id];
                (local.addressed, local.assigned) = (true, true);
                Some(Permission::of(is_fixed))
            }
            ExprKind::Global(id) => {
                self.program.globals[id].addressed = true;
                Some(Permission::of(self.program.globals[id].constant))
            }
            ExprKind::Extern(id) if self.may_have_address(id) => {
                self.program.externs[id].addressed = true;
                Some(Permission::of(self.program.externs[id].kind == ExternKind::Constant))
            }
            ExprKind::Field(ref owner, index) => self.mark_field_addressed(owner, index),
            ExprKind::Index(ref container, _) => match self.kind(container.ty) {
                TypeKind::Array(_) | TypeKind::BoundedArray { .. } => Some(Permission::Write),
                TypeKind::String => Some(Permission::Read),
                TypeKind::Pointer { constant, .. } => Some(Permission::of(constant)),
                _ => self.as_c_array(container.ty).and_then(|_| self.mark_addressed(container)),
            },
            _ => None,
        }
    }

    /// For a name in an `extern` block, the header has the last word.
    fn may_have_address(&self, id: ExternId) -> bool {
        let declared = &self.program.externs[id];
        let header = self.names.header_of(self.program.extern_blocks[declared.block].module);
        declared.kind != ExternKind::Function && header.is_none_or(|it| !it.without_address.contains(&declared.c_name))
    }

    fn mark_field_addressed(&mut self, owner: &Expr, index: u32) -> Option<Permission> {
        let TypeKind::Named(id, _) = self.kind(owner.ty) else { return None };
        let decl = &self.types().decls[id];
        let member = self.member(id, decl.fields()[index as usize].name)?;
        let own = Permission::of(matches!(member.kind, MemberKind::Field { constant: true, .. }));
        if decl.is_record() { Some(own.min(self.mark_addressed(owner)?)) } else { Some(own) }
    }

    /// Where only a pointer will do, a C array stands for one to its first element.
    pub fn pointer_if_c_array(&mut self, value: Expr) -> Expr {
        match self.as_c_array(value.ty) {
            Some(array) => self.pointer_into(value, array.element),
            None => value,
        }
    }

    /// The same, where a pointer to `target` is expected. An array of arrays also stands for one to its innermost.
    pub fn c_array_as_pointer(&mut self, array: Expr, target: Type) -> Expr {
        let mut element = self.as_c_array(array.ty).expect("it is a C array").element;
        let may_want_rows = self.as_c_array(target).is_some() || self.unifier.is_undecided(target);
        while !may_want_rows && let Some(row) = self.as_c_array(element) {
            element = row.element;
        }
        self.pointer_into(array, element)
    }

    /// A C array that is in no place, as in `f().name`, is copied to one. Writing there would be lost.
    fn pointer_into(&mut self, array: Expr, element: Type) -> Expr {
        let permission = self.mark_addressed(&array).unwrap_or(Permission::Read);
        converted(Conversion::Address, array, self.pointer(element, permission))
    }

    /// For a loop to run over.
    pub fn copy_if_c_array(&mut self, value: Expr) -> Expr {
        match self.as_c_array(value.ty) {
            Some(CArray { element, length: 1.. }) => {
                converted(Conversion::CopyOfCArray, value, self.types().intern(TypeKind::Array(element)))
            }
            _ => value,
        }
    }

    /// `[|items|]` where a C array is expected. The elements after them are zero.
    pub fn c_array_literal(&mut self, items: &[ast::Expr], ty: Type, span: Span) -> Expr {
        let CArray { element, length } = self.as_c_array(ty).expect("it is a C array");
        if items.len() > length as usize {
            let room = count(length as usize, "element");
            self.report(Diagnostic::error(span, format!("{} holds {room}, not {}", self.show(ty), items.len())));
        }
        let fields = (0..).zip(items).map(|(index, item)| (index, self.check(item, element, Site::Element))).collect();
        Expr { kind: ExprKind::Record { base: None, fields }, ty, span }
    }
}
