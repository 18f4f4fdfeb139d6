//! Assignments, and what may be their target.

use super::body::THIS;
use super::expr::failed;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::generalise::goals::Goal;
use crate::check::names::members::MemberKind;
use crate::check::tree::{BinaryOp, Expr, ExprKind, ExternKind, LocalId, Reason, StmtKind, TraitId};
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
                let (value, ty) = self.arithmetic(op, &target, value);
                if self.is_data_pointer(target.ty) && ty == Type::INT {
                    let message = "the difference of two pointers is an `int`, so it cannot be stored in one";
                    self.report(Diagnostic::error(value.span, message));
                }
                (target, value)
            }
        };
        StmtKind::Assign { target, op, value }
    }

    /// `x++` or `x--`.
    pub fn step(&mut self, target: &ast::Expr, op: BinaryOp, span: Span) -> StmtKind {
        let target = self.place(target);
        let mut ty = target.ty;
        if self.is_data_pointer(ty) {
            self.require(ty, TraitId::SIZED_POINTER, Reason::Operator(op), target.span);
            ty = Type::INT;
        } else if !self.unifier.restrict(target.ty, TraitId::NUMBER) {
            let message = format!("`{0}{0}` needs a number, not {1}", op.symbol(), self.show(target.ty));
            self.report(Diagnostic::error(target.span, message));
        }
        let value = Expr { kind: ExprKind::Int(1), ty, span };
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
            ast::ExprKind::Brackets(head, args) => {
                let element = self.brackets_through(TraitId::ASSIGNABLE, head, args, None, target.span);
                return self.writable(element);
            }
            _ => return self.place(target),
        };
        Expr { kind, ty, span: target.span }
    }

    /// A variable, field or element that is to be written.
    fn place(&mut self, place: &ast::Expr) -> Expr {
        let place = self.infer(place);
        self.writable(place)
    }

    fn writable(&mut self, place: Expr) -> Expr {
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
            ExprKind::Index(ref array, _) if self.as_c_array(array.ty).is_some() => {
                return self.allow_writing_c_array(array);
            }
            ExprKind::Index(ref container, ref index) => {
                return self.allow_writing_element([container.ty, index.ty, place.ty], span);
            }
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

    /// A record is a value, so writing its field writes the place that holds it.
    fn allow_writing_inside(&mut self, record: &Expr) -> Result<(), Diagnostic> {
        use ExprKind::*;
        if !matches!(record.kind, Local(_) | Global(_) | Extern(_) | Field(..) | Index(..) | Error) {
            let message = format!("this {} is a copy, so assigning its field would do nothing", self.show(record.ty));
            let help = "put the record in a variable, change that, and store it back";
            return Err(Diagnostic::error(record.span, message).help(help));
        }
        self.allow_writing(record)
    }

    /// An element of a C array is written through its address.
    fn allow_writing_c_array(&mut self, array: &Expr) -> Result<(), Diagnostic> {
        if self.mark_addressed(array).is_none() {
            let error =
                Diagnostic::error(array.span, "this array is a copy, so assigning its element would do nothing");
            return Err(error.help("put the struct in a variable, change that, and store it back"));
        }
        self.allow_writing(array)
    }

    /// `types` are those of the container, the index and the element.
    fn allow_writing_element(&mut self, types: [Type; 3], span: Span) -> Result<(), Diagnostic> {
        let container = types[0];
        match self.kind(container) {
            TypeKind::String => Err(Diagnostic::error(span, "a string cannot be changed")
                .help("build a new one, with a `Buffer` or with `String::to_chars` and `String::of_chars`")),
            TypeKind::Pointer { constant: true, .. } => {
                Err(Diagnostic::error(span, "this writes through a pointer to `const`")
                    .label(format!("the pointer has type {}", self.show(container))))
            }
            TypeKind::Named(..) | TypeKind::Var(_) if self.may_have_instance(TraitId::ASSIGNABLE, container) => {
                let reason = Reason::Other("assigning an element");
                self.add_goal(Goal { of: TraitId::ASSIGNABLE, types: types[..].into(), reason, span });
                Ok(())
            }
            TypeKind::Named(..) => {
                let help = self.how_to_write_instance(TraitId::ASSIGNABLE, container);
                Err(Diagnostic::error(span, format!("the elements of {} cannot be assigned", self.show(container)))
                    .help(help.unwrap_or_else(|| "it never changes: its module's `add` gives a new one".to_owned())))
            }
            _ => Ok(()),
        }
    }
}
