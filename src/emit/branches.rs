//! `if` and `switch`.

use super::body::Body;
use super::c;
use super::concise;
use super::control::MOST_NESTED_BRACES;
use super::flow::reaches_end;
use super::loops::Breakable;
use super::numbers;
use crate::ir::{Atom, Block, Case, diverges};
use crate::types::Type;
use rustc_hash::FxHashSet;

/// A `default` that stands for more constructors than this does not list them.
const MOST_NAMED_DEFAULTS: usize = 4;

fn is_one_jump(block: &Block) -> bool {
    matches!(&block[..], [only] if only.is_exit())
}

/// Whether an `if` reads better with its branches exchanged: a quick exit comes first.
fn should_swap(then: &Block, otherwise: &Block) -> bool {
    let then_is_quick_exit = diverges(then) && !(diverges(otherwise) && otherwise.len() < then.len());
    then.is_empty() || is_one_jump(otherwise) && !then_is_quick_exit
}

impl Body<'_, '_> {
    pub fn if_statement(&mut self, condition: Atom, then: &Block, otherwise: &Block) {
        let condition = self.subject(condition);
        let (condition, then, otherwise) = match should_swap(then, otherwise) {
            true => (condition.negated(), otherwise, then),
            false => (condition, then, otherwise),
        };
        if self.depth >= MOST_NESTED_BRACES && !is_one_jump(then) {
            return self.if_without_braces(condition, then, otherwise);
        }
        let then_block = self.block(then);
        if reaches_end(&then_block) {
            let else_block = self.block(otherwise);
            self.out.push(concise::if_statement(condition, then_block, else_block));
        } else {
            self.out.push(concise::if_statement(condition, then_block, Vec::new()));
            self.statements(otherwise);
        }
    }

    fn if_without_braces(&mut self, condition: c::Expr, then: &Block, otherwise: &Block) {
        let else_label = self.jumps.fresh_label("otherwise");
        self.out.push(c::Stmt::when(condition.negated(), vec![c::Stmt::Goto(else_label.clone())]));
        // In C, the `else` part comes between this branch and whatever follows the `if`.
        let jump_after = self.jumps.jump_after.take();
        self.statements(then);
        self.jumps.jump_after = jump_after;
        let end_label = (!otherwise.is_empty() && reaches_end(&self.out)).then(|| self.jumps.fresh_label("end_if"));
        self.out.extend(end_label.clone().map(c::Stmt::Goto));
        self.out.push(c::Stmt::Label(else_label));
        self.statements(otherwise);
        self.out.extend(end_label.map(c::Stmt::Label));
    }

    pub fn switch(&mut self, atom: Atom, cases: &[Case], default: &Block) {
        let union = self.union_selected_by(atom);
        let mut subject = self.subject(atom);
        // C may find a constant here: one whose type is too narrow for a case, or for which clang misses a default.
        let may_be_constant = union.is_none() && !numbers::is_variable(&subject);
        if may_be_constant && self.type_of(atom).as_int().is_some_and(|kind| kind.is_signed() && kind.bits() == 64) {
            subject = subject.cast("ptroff");
        }

        self.jumps.enclosing.push(Breakable::switch(self.jumps.jump_after));
        let mut written: Vec<c::Case> = Vec::new();
        for case in cases {
            let values = case.values.iter().map(|&value| self.unit.constant_or_selector(value, union)).collect();
            let body = self.case_body(&case.body);
            match written.last_mut() {
                Some(previous) if previous.body == body => previous.values.extend(values),
                _ => written.push(c::Case { values, comment: None, body }),
            }
        }
        if !default.is_empty() || may_be_constant {
            let comment = union.and_then(|union| self.default_comment(union, cases));
            written.push(c::Case { values: Vec::new(), comment, body: self.case_body(default) });
        }
        self.jumps.enclosing.pop();

        if let Some(last) = written.last_mut().filter(|last| last.body.len() > 1) {
            last.body.pop_if(|statement| *statement == c::Stmt::Break);
        }
        self.out.push(c::Stmt::Switch(subject, written));
    }

    fn case_body(&mut self, block: &Block) -> Vec<c::Stmt> {
        let mut body = self.block(block);
        if reaches_end(&body) {
            body.push(c::Stmt::Break);
        }
        body
    }

    /// Names the constructors that have no case.
    fn default_comment(&mut self, union: Type, cases: &[Case]) -> Option<String> {
        let handled: FxHashSet<_> =
            cases.iter().flat_map(|case| &case.values).filter_map(|it| it.as_integer()).collect();
        let count = self.unit.types.constructors(union).len();
        if !(1..=MOST_NAMED_DEFAULTS).contains(&count.saturating_sub(handled.len())) {
            return None;
        }
        let remaining = (0..count as u32).filter(|&variant| !handled.contains(&variant.into()));
        let names: Vec<_> = remaining.map(|variant| self.unit.selector_name(union, variant)).collect();
        Some(c::comment(&names.join(", ")))
    }
}
