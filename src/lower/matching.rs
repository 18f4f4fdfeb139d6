//! Pattern matching, as a backtracking automaton.
//!
//! Each arm is a row of tests. Neighbouring rows that test the same part of the subject share one switch, and code that
//! fails falls out of its end into the rows below. Only small arms appear more than once, so the code is linear in the
//! patterns.
//!
//! ```text
//! switch e {                          done: {
//!     case Neg[Const[n]] => a;            switch tag(e) {
//!     case Const[n] => b;                     Neg: if tag(e.0) == Const { n = e.0.0; a; break done }
//!     default => c;                           Const: n = e.0; b; break done
//! }                                       }
//!                                         c
//!                                     }
//! ```
//!
//! Throughout, `is_total` says that some row is sure to match, so that the last need not be tested. A function that
//! builds code for rows says whether that code can fail.

use super::Lowerer;
use super::choice::Choice;
use super::parts::{Part, PartId, Parts};
use super::rows::{Condition, KeyCase, Row, Test};
use crate::check::tree::steps::Interval;
use crate::check::tree::{self, BinaryOp, ExprKind, Pattern};
use crate::ir::{Atom, Case, Label, LocalId, Op, Stmt};
use crate::types::Type;
use rustc_hash::FxHashMap;

/// What is matched. A tuple written in place is never built, unless a pattern binds it whole.
pub enum Subject {
    Value(Atom),
    Tuple(Type, Vec<Subject>),
}

/// Builds the code for a row all of whose tests have passed; gives whether that code can still fail.
type OnMatch<'m, 't> = &'m mut dyn FnMut(&mut Lowerer<'t>, &mut Parts, Row<'t>) -> bool;

impl<'t> Lowerer<'t> {
    pub(super) fn subject(&mut self, expr: &'t tree::Expr) -> Subject {
        match &expr.kind {
            ExprKind::Tuple(parts) => {
                Subject::Tuple(self.ty(expr.ty), parts.iter().map(|part| self.subject(part)).collect())
            }
            _ => Subject::Value(self.value(expr)),
        }
    }

    /// Runs the first choice that matches. Without `otherwise`, one always does.
    pub(super) fn switch(
        &mut self,
        subject: Subject,
        choices: Vec<Choice<'t>>,
        arm: &mut dyn FnMut(&mut Self, usize),
        otherwise: Option<&mut dyn FnMut(&mut Self)>,
    ) {
        let mut parts = Parts::new(choices.iter().any(|choice| choice.guard.is_some()));
        let root = parts.of_subject(subject);
        let mut rows = Vec::new();
        for (index, choice) in choices.iter().enumerate() {
            rows.extend(choice.patterns().iter().map(|pattern| self.row(&mut parts, index, root, pattern)));
        }
        let start = self.frame.builder.function.body.len();
        self.labeled(|this, done| {
            let mut on_match = |this: &mut Self, parts: &mut Parts, row: Row<'t>| {
                this.declare_bindings(parts, &row);
                this.guarded_arm(choices[row.choice].guard, done, |this| arm(this, row.choice))
            };
            let can_fail = this.match_rows(&mut parts, rows, otherwise.is_none(), &mut on_match);
            match otherwise {
                Some(otherwise) if can_fail => otherwise(this),
                _ => this.frame.builder.exit(Stmt::Unreachable),
            }
        });
        self.frame.builder.function.body.splice(start..start, parts.declarations);
    }

    /// Runs an arm if its guard holds, and then leaves the match.
    fn guarded_arm(&mut self, guard: Option<&'t tree::Expr>, done: Label, arm: impl FnOnce(&mut Self)) -> bool {
        let run = |this: &mut Self| {
            arm(this);
            this.frame.builder.exit(Stmt::Break(done));
        };
        match guard.map(|guard| self.value(guard)) {
            Some(holds) => self.when(holds, run),
            None => run(self),
        }
        guard.is_some()
    }

    /// Binds, for the rest of the block, a pattern that cannot fail.
    pub(super) fn bind_pattern(&mut self, pattern: &'t Pattern, subject: Subject) {
        let mut parts = Parts::new(false);
        let root = parts.of_subject(subject);
        let row = self.row(&mut parts, 0, root, pattern);
        self.match_rows(&mut parts, vec![row], true, &mut |this, parts, row| {
            this.declare_bindings(parts, &row);
            false
        });
    }

    /// The same for a pattern that can fail; `otherwise` leaves.
    pub(super) fn bind_pattern_or(
        &mut self,
        pattern: &'t Pattern,
        subject: Subject,
        otherwise: impl FnOnce(&mut Self),
    ) {
        let mut parts = Parts::new(false);
        let root = parts.of_subject(subject);
        for (id, value) in self.match_any(&mut parts, root, std::slice::from_ref(pattern), false, otherwise) {
            self.declare_variable(id, Atom::Local(value).into());
        }
    }

    fn declare_bindings(&mut self, parts: &mut Parts, row: &Row<'t>) {
        for &(id, part) in &row.bindings {
            let value = self.read_part(parts, part);
            self.declare_variable(id, value);
        }
    }

    /// Tries alternatives that bind the same variables, and gives temporaries that hold the variables' values.
    fn match_any(
        &mut self,
        parts: &mut Parts,
        part: PartId,
        alternatives: &'t [Pattern],
        is_total: bool,
        otherwise: impl FnOnce(&mut Self),
    ) -> Vec<(tree::LocalId, LocalId)> {
        let declare = |id| (id, self.frame.builder.declare_blank(self.ty(self.source_local(id).ty)));
        let values: Vec<_> = alternatives[0].variables().into_iter().map(declare).collect();
        let by_variable: FxHashMap<_, _> = values.iter().copied().collect();
        let rows = alternatives.iter().map(|pattern| self.row(parts, 0, part, pattern)).collect();
        self.labeled(|this, matched| {
            let mut on_match = |this: &mut Self, parts: &mut Parts, row: Row<'t>| {
                for (id, part) in row.bindings {
                    let value = this.read_part(parts, part);
                    this.push(Stmt::Assign(by_variable[&id], value));
                }
                this.push(Stmt::Break(matched));
                false
            };
            parts.scoped(|parts| this.match_rows(parts, rows, is_total, &mut on_match));
            otherwise(this);
            this.frame.builder.exit(Stmt::Unreachable);
        });
        values
    }

    fn match_rows(&mut self, parts: &mut Parts, rows: Vec<Row<'t>>, is_total: bool, on_match: OnMatch<'_, 't>) -> bool {
        let mut rows = rows.into_iter().peekable();
        while let Some(mut row) = rows.next() {
            let must_match = is_total && rows.peek().is_none();
            let can_fail = match row.tests.pop_front() {
                None => on_match(self, parts, row),
                Some((part, Test::Keys(test))) => {
                    let cases = self.gather_cases(parts, part, test, row, &mut rows);
                    let is_last_switch = rows.peek().is_none();
                    self.switch_on(parts, part, cases, is_total && is_last_switch, on_match)
                }
                Some((part, Test::AnyOf(alternatives))) => {
                    self.match_alternatives(parts, part, alternatives, row, must_match, on_match)
                }
                Some((part, Test::Condition(condition))) => {
                    self.match_condition(parts, part, condition, row, must_match, on_match)
                }
            };
            if !can_fail {
                return false;
            }
        }
        true
    }

    /// The code for some rows, as a block of its own.
    fn inner_rows(
        &mut self,
        parts: &mut Parts,
        rows: Vec<Row<'t>>,
        is_total: bool,
        on_match: OnMatch<'_, 't>,
    ) -> Vec<Stmt> {
        parts.scoped(|parts| self.block(|this| _ = this.match_rows(parts, rows, is_total, on_match)))
    }

    /// Matches one of the alternatives, and then the rest of the row.
    fn match_alternatives(
        &mut self,
        parts: &mut Parts,
        part: PartId,
        alternatives: &'t [Pattern],
        mut row: Row<'t>,
        is_total: bool,
        on_match: OnMatch<'_, 't>,
    ) -> bool {
        let build = |this: &mut Self, parts: &mut Parts, failed: Option<Label>| {
            let otherwise = |this: &mut Self| this.frame.builder.exit(failed.map_or(Stmt::Unreachable, Stmt::Break));
            for (id, value) in this.match_any(parts, part, alternatives, is_total, otherwise) {
                row.bindings.push((id, parts.intern(Part::Value(value.into()))));
            }
            this.match_rows(parts, vec![row], is_total, on_match)
        };
        if is_total {
            return build(self, parts, None);
        }
        parts.scoped(|parts| self.labeled(|this, failed| _ = build(this, parts, Some(failed))));
        true
    }

    /// Tests the condition, and then matches the rest of the row.
    fn match_condition(
        &mut self,
        parts: &mut Parts,
        part: PartId,
        condition: Condition<'t>,
        mut row: Row<'t>,
        is_total: bool,
        on_match: OnMatch<'_, 't>,
    ) -> bool {
        if let Condition::Class(class, inner) = condition {
            let object = parts.intern(Part::Retyped(part, self.types.named(class, &[])));
            row.prepend(|row| self.add_pattern(parts, row, object, inner.into()));
        }
        if is_total {
            return self.match_rows(parts, vec![row], true, on_match);
        }
        let value = self.load_part(parts, part);
        let holds = self.passes(value, condition);
        let then = self.inner_rows(parts, vec![row], false, on_match);
        self.push(Stmt::If(holds, then, Vec::new()));
        true
    }

    fn passes(&mut self, value: Atom, condition: Condition<'t>) -> Atom {
        match condition {
            Condition::String(bytes) => {
                let literal = self.program.string(bytes);
                let holds = self.string_equality(value, literal);
                self.bind(holds)
            }
            Condition::Equal(constant) => {
                let other = self.value(constant);
                let holds = self.operate(BinaryOp::Equal, value, other, constant.span);
                self.bind(holds)
            }
            Condition::Range(interval) => self.is_within(value, interval),
            Condition::Class(class, _) => {
                let (low, high) = self.program.class_numbers[&class].clone().into_inner();
                let number = self.apply(Op::Tag, [value]);
                self.is_within(number, Interval { low: low.into(), high: high.into() })
            }
        }
    }

    fn is_within(&mut self, value: Atom, Interval { low, high }: Interval) -> Atom {
        let ty = self.type_of(value);
        if low == high {
            return self.binary(BinaryOp::Equal, value, Atom::number(ty, low));
        }
        let above = self.binary(BinaryOp::GreaterEqual, value, Atom::number(ty, low));
        let below = self.binary(BinaryOp::LessEqual, value, Atom::number(ty, high));
        self.binary(BinaryOp::And, above, below)
    }

    fn switch_on(
        &mut self,
        parts: &mut Parts,
        part: PartId,
        mut cases: Vec<KeyCase<'t>>,
        is_total: bool,
        on_match: OnMatch<'_, 't>,
    ) -> bool {
        if is_total && let [only] = &mut cases[..] {
            return self.match_rows(parts, std::mem::take(&mut only.rows), true, on_match);
        }
        let value = self.load_part(parts, part);
        let key = self.key_of(value);
        let key_type = self.type_of(key);
        let listed_keys = cases.iter().map(|case| case.keys.len()).sum();
        let is_complete = is_total || self.key_count(self.type_of(value)) == Some(listed_keys);

        let mut lowered = Vec::new();
        for KeyCase { keys, rows } in cases {
            let values = keys.into_iter().map(|key| Atom::number(key_type, key)).collect();
            lowered.push(Case { values, body: self.inner_rows(parts, rows, is_total, on_match) });
        }
        // If no other key is possible, the last case needs no test.
        let default = lowered.pop_if(|_| is_complete).map(|case| case.body).unwrap_or_default();
        self.push_switch(key, lowered, default);
        !is_total && !self.frame.builder.has_diverged()
    }

    fn key_of(&mut self, value: Atom) -> Atom {
        match self.type_of(value) {
            ty if self.types.is_union(ty) => self.apply(Op::Tag, [value]),
            ty if ty.is_number() || ty == Type::CHAR || ty == Type::BOOL => value,
            _ => self.is_nonzero(value),
        }
    }

    /// How many keys a type has, if they are few enough that a switch may list them all.
    fn key_count(&self, ty: Type) -> Option<usize> {
        match ty {
            _ if ty.is_number() || ty == Type::CHAR || ty == Type::EXN => None,
            _ if self.types.is_union(ty) => Some(self.types.variant_count(ty) as usize),
            _ => Some(2),
        }
    }

    /// A switch, or something plainer if it has at most one key to test.
    fn push_switch(&mut self, key: Atom, mut cases: Vec<Case>, default: Vec<Stmt>) {
        match &mut cases[..] {
            [] => self.frame.builder.function.body.extend(default),
            [only] if only.values.len() == 1 => {
                let holds = match only.values[0] {
                    Atom::TRUE => key,
                    Atom::FALSE => self.not(key),
                    wanted => self.binary(BinaryOp::Equal, key, wanted),
                };
                self.push(Stmt::If(holds, std::mem::take(&mut only.body), default));
            }
            _ => self.push(Stmt::Switch(key, cases, default)),
        }
    }
}
