//! Pattern matching, as a backtracking automaton: neighbouring rows that test the same part of the subject share one
//! switch, and code that fails falls out of its end into the rows below. Only small arms appear more than once, so the
//! code is linear in the patterns.

use super::Lowerer;
use super::choice::{Choice, bound_variables};
use super::rows::{Key, Part, PartId, Parts, Row, Test};
use crate::check::tree::{self, BinaryOp, ExprKind, Pattern};
use crate::ir::{Atom, Case, Label, LocalId, Op, RuntimeFunction, Stmt};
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
        let patterns =
            choices.iter().enumerate().flat_map(|(index, choice)| choice.patterns().iter().map(move |it| (index, it)));
        let rows = patterns.map(|(index, pattern)| self.row(&mut parts, index, root, pattern)).collect();
        let start = self.frame.builder.function.body.len();
        self.labeled(|this, done| {
            let mut on_match = |this: &mut Self, parts: &mut Parts, row: Row<'t>| {
                this.declare_bindings(parts, &row);
                let mut run = |this: &mut Self| {
                    arm(this, row.choice);
                    this.frame.builder.exit(Stmt::Break(done));
                };
                match choices[row.choice].guard.map(|guard| this.value(guard)) {
                    Some(holds) => this.when(holds, run),
                    None => run(this),
                }
                choices[row.choice].guard.is_some()
            };
            let can_fail = this.match_rows(&mut parts, rows, otherwise.is_none(), &mut on_match);
            match otherwise {
                Some(otherwise) if can_fail => otherwise(this),
                _ => this.frame.builder.exit(Stmt::Unreachable),
            }
        });
        self.frame.builder.function.body.splice(start..start, parts.declarations);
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
        let values: Vec<_> = bound_variables(&alternatives[0]).into_iter().map(declare).collect();
        let by_variable: FxHashMap<_, _> = values.iter().copied().collect();
        let rows = alternatives.iter().map(|pattern| self.row(parts, 0, part, pattern)).collect();
        self.labeled(|this, matched| {
            let mark = parts.mark();
            this.match_rows(parts, rows, is_total, &mut |this, parts, row| {
                for (id, part) in row.bindings {
                    let value = this.read_part(parts, part);
                    this.push(Stmt::Assign(by_variable[&id], value));
                }
                this.push(Stmt::Break(matched));
                false
            });
            parts.forget_since(mark);
            otherwise(this);
            this.frame.builder.exit(Stmt::Unreachable);
        });
        values
    }

    /// Gives whether the code can fail. `is_total`: some row is sure to match, so the last need not be tested.
    fn match_rows(&mut self, parts: &mut Parts, rows: Vec<Row<'t>>, is_total: bool, on_match: OnMatch<'_, 't>) -> bool {
        let mut rows = rows.into_iter().peekable();
        while let Some(mut row) = rows.next() {
            let can_fail = match row.tests.pop_front() {
                None => on_match(self, parts, row),
                Some((part, Test::Keys(keys, inside))) => {
                    let cases = self.gather_cases(parts, part, (keys, inside, row), &mut rows);
                    self.switch_on(parts, part, cases, is_total && rows.peek().is_none(), on_match)
                }
                Some((part, Test::Any(alternatives))) => {
                    self.match_alternatives(parts, part, alternatives, row, is_total && rows.peek().is_none(), on_match)
                }
                Some((part, test)) => {
                    let is_sure = is_total && rows.peek().is_none();
                    let holds = (!is_sure).then(|| self.passes(parts, part, &test));
                    if let Test::Class(class, inner) = test {
                        let object = parts.intern(Part::Retyped(part, self.types.named(class, &[])));
                        self.extend_row(parts, &mut row, vec![(object, inner)]);
                    }
                    match holds {
                        Some(holds) => {
                            let then = self.inner_rows(parts, vec![row], false, on_match);
                            self.push(Stmt::If(holds, then, Vec::new()));
                            true
                        }
                        None => self.match_rows(parts, vec![row], true, on_match),
                    }
                }
            };
            if !can_fail {
                return false;
            }
        }
        true
    }

    fn inner_rows(
        &mut self,
        parts: &mut Parts,
        rows: Vec<Row<'t>>,
        is_total: bool,
        on_match: OnMatch<'_, 't>,
    ) -> Vec<Stmt> {
        let mark = parts.mark();
        let block = self.block(|this| _ = this.match_rows(parts, rows, is_total, on_match));
        parts.forget_since(mark);
        block
    }

    fn match_alternatives(
        &mut self,
        parts: &mut Parts,
        part: PartId,
        alternatives: &'t [Pattern],
        mut row: Row<'t>,
        is_total: bool,
        on_match: OnMatch<'_, 't>,
    ) -> bool {
        let rest = |this: &mut Self, parts: &mut Parts, failed: Option<Label>| {
            let otherwise =
                |this: &mut Self| failed.into_iter().for_each(|failed| this.frame.builder.exit(Stmt::Break(failed)));
            for (id, value) in this.match_any(parts, part, alternatives, is_total, otherwise) {
                row.bindings.push((id, parts.intern(Part::Value(value.into()))));
            }
            this.match_rows(parts, vec![row], is_total, on_match)
        };
        if is_total {
            return rest(self, parts, None);
        }
        let mark = parts.mark();
        self.labeled(|this, failed| _ = rest(this, parts, Some(failed)));
        parts.forget_since(mark);
        true
    }

    fn passes(&mut self, parts: &mut Parts, part: PartId, test: &Test<'t>) -> Atom {
        let value = self.load_part(parts, part);
        let (value, low, high) = match *test {
            Test::String(bytes) => {
                let literal = self.program.string(bytes);
                return self.runtime(RuntimeFunction::StringEqual, [value, literal]);
            }
            Test::Equal(constant) => {
                let other = self.value(constant);
                let holds = self.operate(BinaryOp::Equal, value, other, constant.span);
                return self.bind(holds);
            }
            Test::Range(low, high) => (value, low, high),
            Test::Class(class, _) => {
                let (low, high) = self.program.class_numbers[&class].clone().into_inner();
                (self.apply(Op::Tag, [value]), low.into(), high.into())
            }
            Test::Keys(..) | Test::Any(_) => unreachable!("these have their own code"),
        };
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
        mut cases: Vec<(Vec<Key>, Vec<Row<'t>>)>,
        is_total: bool,
        on_match: OnMatch<'_, 't>,
    ) -> bool {
        if let (true, [(_, rows)]) = (is_total, &mut cases[..]) {
            return self.match_rows(parts, std::mem::take(rows), true, on_match);
        }
        let value = self.load_part(parts, part);
        let ty = self.type_of(value);
        let is_number = ty.is_number() || ty == Type::CHAR;
        let subject = match ty {
            _ if self.types.is_union(ty) => self.apply(Op::Tag, [value]),
            _ if is_number || ty == Type::BOOL => value,
            _ => self.is_nonzero(value),
        };
        let key_type = self.type_of(subject);
        let key_count = match key_type {
            Type::BOOL => 2,
            _ if is_number || ty == Type::EXN => usize::MAX,
            _ => self.types.variant_count(ty) as usize,
        };
        let is_complete = is_total || cases.iter().map(|(keys, _)| keys.len()).sum::<usize>() == key_count;
        let case = |(keys, rows): (Vec<Key>, _)| Case {
            values: keys.into_iter().map(|key| Atom::number(key_type, key)).collect(),
            body: self.inner_rows(parts, rows, is_total, on_match),
        };
        let mut cases: Vec<_> = cases.into_iter().map(case).collect();
        let default = if is_complete { cases.pop().map(|case| case.body).unwrap_or_default() } else { Vec::new() };
        match cases.pop() {
            None => self.frame.builder.function.body.extend(default),
            Some(only) if cases.is_empty() && only.values.len() == 1 => {
                let holds = match only.values[0] {
                    Atom::TRUE => subject,
                    Atom::FALSE => self.not(subject),
                    key => self.binary(BinaryOp::Equal, subject, key),
                };
                self.push(Stmt::If(holds, only.body, default));
            }
            Some(last) => {
                cases.push(last);
                self.push(Stmt::Switch(subject, cases, default));
            }
        }
        !is_total && !self.frame.builder.has_diverged()
    }
}
