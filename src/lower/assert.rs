//! `assert`, and the message with which it fails.

use super::Lowerer;
use crate::check::tree::library::{PreludeException, StandardFunction};
use crate::check::tree::{self, BinaryOp, ExprKind, TraitId};
use crate::ir::{Atom, Local, RuntimeFunction, Stmt};
use crate::source::Span;
use crate::types::Type;
use indexmap::IndexSet;

/// How many of the types inside a value are searched for one that is compared by identity.
const MOST_TYPES_SEARCHED: usize = 100;

impl<'t> Lowerer<'t> {
    /// `assert(condition)`, with a message that quotes the condition.
    pub(super) fn assertion(&mut self, condition: &'t tree::Expr, span: Span) {
        let lines: Vec<_> = self.sources.text(condition.span).lines().map(str::trim).collect();
        let message = format!("{}: {}", self.sources.place_name(span), lines.join(" "));
        match &condition.kind {
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                let (left, right) = (self.value(left), self.value(right));
                let holds = self.comparison(*op, left, right);
                let holds = self.bind(holds);
                self.assert(holds, message, Some((*op, [left, right])), span);
            }
            _ => {
                let holds = self.value(condition);
                self.assert(holds, message, None, span);
            }
        }
    }

    /// Raises `Assert_failure` unless `holds`. If the condition was a comparison, the message shows its `sides`.
    pub(super) fn assert(&mut self, holds: Atom, message: String, sides: Option<(BinaryOp, [Atom; 2])>, span: Span) {
        let fails = self.not(holds);
        self.when(fails, |this| {
            let message = match sides {
                Some((op, sides)) => this.message_with_sides(&message, op, sides, span),
                None => this.program.string(message),
            };
            this.raise_if(Atom::TRUE, PreludeException::AssertFailure, Some(message), span);
        });
    }

    fn message_with_sides(&mut self, message: &str, op: BinaryOp, [left, right]: [Atom; 2], span: Span) -> Atom {
        self.write_literal(&format!("{message}, but the left is "));
        self.show(left);
        self.write_literal(" and the right is ");
        self.show(right);
        let message = self.call_standard(StandardFunction::FinishText, [], span);
        let Some(note) = self.identity_note(self.type_of(left)).filter(|_| op == BinaryOp::Equal) else {
            return message;
        };
        let texts = [left, right].map(|side| {
            self.show(side);
            self.call_standard(StandardFunction::FinishText, [], span)
        });
        let print_alike = self.runtime(RuntimeFunction::StringEqual, texts);
        let whole = self.frame.builder.declare(Local::variable(Some("message".into()), Type::STRING), message);
        self.when(print_alike, |this| {
            let note = this.program.string(note);
            let longer = this.join_strings(&[message, note], span);
            this.push(Stmt::Assign(whole, longer.into()));
        });
        whole.into()
    }

    /// Why two values of a type can print alike and yet differ, if something in them is compared by identity.
    fn identity_note(&self, whole: Type) -> Option<String> {
        let ty = self.part_with_identity(whole)?;
        let mend = match self.types.decl_of(ty) {
            Some(decl) if self.types.modules[decl.module].standard => "compare what they hold",
            Some(decl) if decl.as_class().is_some() => "give it a `keyed` instance to compare by content",
            Some(_) => "make it a `record` to compare by content",
            None => "compare what they hold",
        };
        Some(format!("; they print alike, but `{}` is compared by identity: {mend}", self.types.show(ty, &[])))
    }

    fn part_with_identity(&self, whole: Type) -> Option<Type> {
        let mut parts = IndexSet::from([whole]);
        for position in 0..MOST_TYPES_SEARCHED {
            let ty = *parts.get_index(position)?;
            if self.has_instance(TraitId::KEYED, ty) {
                continue;
            }
            if self.has_identity(ty) {
                return Some(ty);
            }
            parts.extend((0..self.types.variant_count(ty)).flat_map(|variant| self.types.field_types(ty, variant)));
        }
        None
    }
}
