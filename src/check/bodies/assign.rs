//! Assignments, and what may be their target.

use super::expr::failed;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::names::members::MemberKind;
use crate::check::tree::{BinaryOp, Expr, ExprKind, ExternKind, StmtKind};
use crate::check::unify::shapes::Shapes;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{DeclKind, Type, TypeKind};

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
        if !self.unifier.restrict(target.ty, Shapes::NUMBER) {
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

    fn allow_writing(&mut self, place: &Expr) -> Result<(), Diagnostic> {
        let span = place.span;
        let fixed = |checker: &Self, what: &str| {
            Diagnostic::error(
                span,
                format!("{} is {what}, and cannot be assigned", checker.reporter.quote(span, "this")),
            )
        };
        match &place.kind {
            &ExprKind::Local(local) if self.body.class.is_some() && local.0 == 0 => {
                Err(fixed(self, "the object itself"))
            }
            &ExprKind::Local(local) => match self.body.locals.facts(local).fixed {
                Some(what) => Err(fixed(self, what).related(self.body.locals[local].span, "defined here")),
                None => {
                    self.body.locals[local].assigned = true;
                    Ok(())
                }
            },
            &ExprKind::Global(global) if self.program.globals[global].constant => {
                Err(fixed(self, "a constant").related(self.program.globals[global].span, "defined here"))
            }
            &ExprKind::Extern(id) => match self.program.externs[id].kind {
                ExternKind::Variable => Ok(()),
                ExternKind::Constant => Err(fixed(self, "a constant")),
                ExternKind::Function => Err(fixed(self, "a function")),
            },
            ExprKind::Field(object, index) => {
                let TypeKind::Named(id, _) = self.kind(object.ty) else { return Ok(()) };
                let decl = &self.types().decls[id];
                let member = self.member(id, decl.fields()[*index as usize].name);
                if member.is_some_and(|member| matches!(member.kind, MemberKind::Field { constant: true, .. })) {
                    return Err(fixed(self, "a constant field"));
                }
                if matches!(decl.kind, DeclKind::CStruct { .. }) { self.allow_writing_inside(object) } else { Ok(()) }
            }
            ExprKind::Index(container, _) => self.allow_writing_element(container.ty, span),
            ExprKind::Global(_) | ExprKind::Error => Ok(()),
            ExprKind::Function(..) => Err(fixed(self, "a function")),
            ExprKind::Method { .. } => Err(fixed(self, "a method")),
            ExprKind::Bound(..) => Err(fixed(self, "fixed when the array or string is made")),
            _ => Err(Diagnostic::error(span, "only a variable, a field or an element can be assigned")),
        }
    }

    /// A C struct is a value, so writing its field writes the place that holds it.
    fn allow_writing_inside(&mut self, c_struct: &Expr) -> Result<(), Diagnostic> {
        let is_a_copy = match &c_struct.kind {
            ExprKind::Index(container, _) => matches!(self.kind(container.ty), TypeKind::Named(..)),
            kind => {
                !matches!(kind, ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Extern(_) | ExprKind::Field(..))
            }
        };
        if is_a_copy {
            return Err(Diagnostic::error(
                c_struct.span,
                "this is a copy of a C struct, so assigning its field would do nothing",
            )
            .help("put the struct in a variable, change that, and store it back"));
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
