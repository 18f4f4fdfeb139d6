//! Assignments, and what may be their target.

use super::body::THIS;
use super::expr::failed;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::names::members::MemberKind;
use crate::check::tree::TraitId;
use crate::check::tree::{BinaryOp, Expr, ExprKind, ExternKind, LocalId, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    pub fn assignment(&mut self, target: &ast::Expr, op: Option<BinaryOp>, value: &ast::Expr) -> StmtKind {
        let (target, value) = match op {
            None => {
                let target = self.target(target);
                let value = self.check(value, target.ty, Site::Assignment);
                (target, value)
            }
            Some(op) => {
                let target = self.place(target);
                let (value, _) = self.arithmetic(op, &target, value);
                (target, value)
            }
        };
        StmtKind::Assign { target, op, value }
    }

    /// `x++` or `x--`.
    pub fn step(&mut self, target: &ast::Expr, op: BinaryOp, span: Span) -> StmtKind {
        let target = self.place(target);
        if !self.unifier.restrict(target.ty, TraitId::NUMBER) {
            let message = format!("`{0}{0}` needs a number, not {1}", op.symbol(), self.show(target.ty));
            self.report(Diagnostic::error(target.span, message));
        }
        let value = Expr { kind: ExprKind::Int(1), ty: target.ty, span };
        StmtKind::Assign { target, op: Some(op), value }
    }

    fn target(&mut self, target: &ast::Expr) -> Expr {
        let (kind, ty) = match &target.kind {
            ast::ExprKind::Paren(inner) => return self.target(inner),
            ast::ExprKind::Wildcard => (ExprKind::Discard, self.unifier.fresh()),
            ast::ExprKind::Tuple(parts) => {
                let parts: Vec<Expr> = parts.iter().map(|part| self.target(part)).collect();
                let ty = self.types().intern(TypeKind::Tuple(parts.iter().map(|part| part.ty).collect()));
                (ExprKind::Tuple(parts), ty)
            }
            _ => return self.place(target),
        };
        Expr { kind, ty, span: target.span }
    }

    /// A variable, field or element that is to be written.
    fn place(&mut self, place: &ast::Expr) -> Expr {
        let place = self.infer(place);
        match self.allow_writing(&place) {
            Ok(()) => place,
            Err(error) => {
                self.report(error);
                failed(place.span)
            }
        }
    }

    /// Also records that a local is assigned.
    fn allow_writing(&mut self, place: &Expr) -> Result<(), Diagnostic> {
        let span = place.span;
        let what = match place.kind {
            ExprKind::Local(THIS) if self.body.class.is_some() => "the object itself",
            ExprKind::Local(local) => return self.allow_writing_local(local, span),
            ExprKind::Global(global) if self.program.globals[global].constant => {
                let definition = self.program.globals[global].span;
                return Err(self.not_assignable(span, "a constant").related(definition, "defined here"));
            }
            ExprKind::Global(_) | ExprKind::Error => return Ok(()),
            ExprKind::Extern(id) => match self.program.externs[id].kind {
                ExternKind::Variable => return Ok(()),
                ExternKind::Constant => "a constant",
                ExternKind::Function => "a function",
            },
            ExprKind::Field(ref object, index) => return self.allow_writing_field(object, index, span),
            ExprKind::Index(ref container, _) => return self.allow_writing_element(container.ty, span),
            ExprKind::Function(..) => "a function",
            ExprKind::Method { .. } => "a method",
            ExprKind::Bound(..) => "fixed when the array or string is made",
            _ => return Err(Diagnostic::error(span, "only a variable, a field or an element can be assigned")),
        };
        Err(self.not_assignable(span, what))
    }

    fn not_assignable(&self, span: Span, what: &str) -> Diagnostic {
        Diagnostic::error(span, format!("{} is {what}, and cannot be assigned", self.reporter.quote(span, "this")))
    }

    fn allow_writing_local(&mut self, local: LocalId, span: Span) -> Result<(), Diagnostic> {
        if let Some(what) = self.body.locals.facts(local).fixed {
            return Err(self.not_assignable(span, what).related(self.body.locals[local].span, "defined here"));
        }
        self.body.locals[local].assigned = true;
        Ok(())
    }

    fn allow_writing_field(&mut self, object: &Expr, index: u32, span: Span) -> Result<(), Diagnostic> {
        let TypeKind::Named(id, _) = self.kind(object.ty) else { return Ok(()) };
        let decl = &self.types().decls[id];
        let member = self.member(id, decl.fields()[index as usize].name);
        if member.is_some_and(|member| matches!(member.kind, MemberKind::Field { constant: true, .. })) {
            return Err(self.not_assignable(span, "a constant field"));
        }
        if decl.is_record() { self.allow_writing_inside(object) } else { Ok(()) }
    }

    /// A C struct is a value, so writing its field writes the place that holds it.
    fn allow_writing_inside(&mut self, c_struct: &Expr) -> Result<(), Diagnostic> {
        let is_a_copy = match &c_struct.kind {
            // A library container's `index_get` returns a copy of the element.
            ExprKind::Index(container, _) => matches!(self.kind(container.ty), TypeKind::Named(..)),
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Extern(_) | ExprKind::Field(..) => false,
            _ => true,
        };
        if is_a_copy {
            let message = "this is a copy of a C struct, so assigning its field would do nothing";
            let help = "put the struct in a variable, change that, and store it back";
            return Err(Diagnostic::error(c_struct.span, message).help(help));
        }
        self.allow_writing(c_struct)
    }

    fn allow_writing_element(&mut self, container: Type, span: Span) -> Result<(), Diagnostic> {
        match self.kind(container) {
            TypeKind::String => Err(Diagnostic::error(span, "a string cannot be changed")
                .help("build a new one, with a `Buffer` or with `String::to_chars` and `String::of_chars`")),
            TypeKind::Pointer { constant: true, .. } => {
                Err(Diagnostic::error(span, "this writes through a pointer to `const`")
                    .label(format!("the pointer has type {}", self.show(container))))
            }
            TypeKind::Named(..) if self.container_operation(container, "index_set", span).is_none() => {
                Err(Diagnostic::error(span, format!("the elements of {} cannot be assigned", self.show(container)))
                    .help("it never changes: its module's `add` gives a new one"))
            }
            _ => Ok(()),
        }
    }
}
