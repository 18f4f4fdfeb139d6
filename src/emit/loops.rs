//! Loops and jumps. `goto` is for the jumps that C has no other word for.

use super::body::Body;
use super::c::{self, word};
use super::control::declared_names;
use crate::ir::{Atom, Block, Label, LocalId};

/// What C's `break` and `continue` would refer to.
pub enum Target {
    Switch,
    Loop { label: Label, can_continue: bool },
}

impl Body<'_, '_> {
    pub fn jump(&mut self, label: Label, is_continue: bool) {
        self.flush_all();
        let innermost = self.targets.iter().rfind(|target| !is_continue || matches!(target, Target::Loop { .. }));
        let jump = match innermost {
            Some(&Target::Loop { label: it, .. }) if it == label && !is_continue => c::Stmt::Break,
            Some(&Target::Loop { label: it, can_continue: true }) if it == label => c::Stmt::Continue,
            _ => {
                let wish = if is_continue { "next" } else { "done" };
                c::Stmt::Goto(
                    self.labels
                        .entry((label, is_continue))
                        .or_insert_with(|| self.label_names.fresh(wish, |_| false))
                        .clone(),
                )
            }
        };
        self.out.push(jump);
    }

    pub fn place_label(&mut self, label: Label, is_continue: bool) {
        self.out.extend(self.labels.remove(&(label, is_continue)).map(c::Stmt::Label));
    }

    fn loop_body(&mut self, label: Label, can_continue: bool, block: &Block) -> Vec<c::Stmt> {
        self.targets.push(Target::Loop { label, can_continue });
        let mut body = self.block(block);
        self.targets.pop();
        body.extend(self.labels.remove(&(label, true)).map(c::Stmt::Label));
        body
    }

    pub fn plain_loop(&mut self, label: Label, body: &Block, step: &Block) {
        self.flush_all();
        let step = self.loop_body(label, false, step);
        // The step may come to share the body's braces.
        declared_names(&step).for_each(|name| self.names.reserve(name));
        let as_expr = |it: &c::Stmt| match it {
            c::Stmt::Expr(expr) => Some(expr.clone()),
            _ => None,
        };
        let header_step: Option<Vec<_>> = step.iter().map(as_expr).collect();
        let mut body = self.loop_body(label, header_step.is_some(), body);
        let condition = match body.first() {
            Some(c::Stmt::If(leaves, then, otherwise)) if *then == [c::Stmt::Break] && otherwise.is_empty() => {
                Some(leaves.clone().negated())
            }
            _ => None,
        };
        body.drain(..usize::from(condition.is_some()));
        body.extend(step.into_iter().filter(|_| header_step.is_none()));
        self.out.push(c::Stmt::For { init: None, condition, step: header_step.unwrap_or_default(), body });
        self.place_label(label, false);
    }

    pub fn counted_loop(&mut self, label: Label, counter: LocalId, bounds: [Atom; 2], inclusive: bool, body: &Block) {
        let [from, mut to] = bounds.map(|bound| self.steady_operand(bound));
        let ty = self.function.locals[counter].ty;
        if bounds[1].as_local().is_some_and(|local| self.function.locals[local].mutable) {
            let end = self.fresh_name("end");
            self.out.push(c::Stmt::Declare(c::declaration(&self.unit.c_type(ty), &end), Some(to)));
            to = word(end);
        }
        let (init, variable) = (Some((self.declaration(counter), from.clone())), word(self.name(counter)));
        let step = vec![c::Expr::Postfix(Box::new(variable.clone()), "++".into())];
        let greatest = ty.as_int().map_or(u8::MAX.into(), |kind| kind.max());
        let statement = if !inclusive || bounds[1].as_integer().is_some_and(|last| last < greatest) {
            let condition = Some(variable.binary(if inclusive { "<=" } else { "<" }, to));
            c::Stmt::For { init, condition, step, body: self.loop_body(label, true, body) }
        } else {
            // The counter must not step past the type's greatest value.
            let mut body = self.loop_body(label, false, body);
            body.push(c::Stmt::If(variable.binary("==", to.clone()), vec![c::Stmt::Break], Vec::new()));
            c::Stmt::If(from.binary("<=", to), vec![c::Stmt::For { init, condition: None, step, body }], Vec::new())
        };
        self.out.push(statement);
        let name = self.name(counter);
        self.release_name(&name);
        self.place_label(label, false);
    }
}
