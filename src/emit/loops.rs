//! Loops and jumps. `goto` is for the jumps that C has no other word for.

use super::body::Body;
use super::c::{self, word};
use super::concise;
use super::control::declared_names;
use super::names::Names;
use crate::ir::{Atom, Block, Label, LocalId, Stmt, each_stmt};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Jump {
    Break(Label),
    Continue(Label),
}

/// A C loop or `switch`.
pub struct Breakable {
    /// Absent for a `switch`.
    own_label: Option<Label>,
    /// Another jump that C's `break` does, since nothing lies between this statement's end and that jump's target.
    jump_after: Option<Jump>,
    /// Whether C's `continue` starts the next turn. It does not where the step is written at the end of the body.
    can_continue: bool,
}

impl Breakable {
    pub fn switch(jump_after: Option<Jump>) -> Self {
        Self { own_label: None, jump_after, can_continue: false }
    }
}

/// A C label, and how many `goto`s name it.
struct Wanted {
    name: String,
    gotos: usize,
}

/// Where jumps lead from the statement that is being written.
#[derive(Default)]
pub struct Jumps {
    /// The innermost is last.
    pub enclosing: Vec<Breakable>,
    /// A jump that goes where control goes anyway when the statement ends.
    pub jump_after: Option<Jump>,
    /// The C labels that have been jumped to, and are yet to be placed.
    wanted: FxHashMap<Jump, Wanted>,
    names: Names,
}

impl Jumps {
    pub fn fresh_label(&mut self, wish: &str) -> String {
        self.names.fresh(wish, |_| false)
    }

    /// C's `break` or `continue`, if it does the jump.
    fn keyword(&self, jump: Jump) -> Option<c::Stmt> {
        let innermost_loop = self.enclosing.iter().rfind(|it| it.own_label.is_some());
        if innermost_loop.is_some_and(|it| it.can_continue && it.own_label.map(Jump::Continue) == Some(jump)) {
            return Some(c::Stmt::Continue);
        }
        let innermost = self.enclosing.last()?;
        [innermost.own_label.map(Jump::Break), innermost.jump_after].contains(&Some(jump)).then_some(c::Stmt::Break)
    }

    fn goto(&mut self, jump: Jump) -> c::Stmt {
        let wish = if let Jump::Continue(_) = jump { "next" } else { "done" };
        let fresh = || Wanted { name: self.names.fresh(wish, |_| false), gotos: 0 };
        let wanted = self.wanted.entry(jump).or_insert_with(fresh);
        wanted.gotos += 1;
        c::Stmt::Goto(wanted.name.clone())
    }

    /// The label for a jump, if a `goto` needs it.
    fn take_label(&mut self, jump: Jump) -> Option<c::Stmt> {
        self.wanted.remove(&jump).map(|wanted| c::Stmt::Label(wanted.name))
    }
}

/// A statement as an expression for the heading of a `for`.
fn as_step(statement: &c::Stmt) -> Option<c::Expr> {
    match statement {
        c::Stmt::Expr(expr) => Some(expr.clone()),
        _ => None,
    }
}

/// Removes `if (c) break;` from the start of a loop's body, and gives the condition for going on.
fn take_condition(body: &mut Vec<c::Stmt>) -> Option<c::Expr> {
    let first = body.iter().position(|statement| !matches!(statement, c::Stmt::Comment(_)))?;
    let (leaves, [c::Stmt::Break]) = body[first].as_when()? else { return None };
    let condition = leaves.clone().negated();
    body.drain(..=first);
    Some(condition)
}

impl Body<'_, '_> {
    pub fn jump(&mut self, jump: Jump) {
        self.flush_all();
        let statement = self.jumps.keyword(jump).unwrap_or_else(|| self.jumps.goto(jump));
        self.out.push(statement);
    }

    pub fn labeled(&mut self, label: Label, body: &Block) {
        self.flush_all();
        let start = self.out.len();
        self.jumps.jump_after = Some(Jump::Break(label));
        self.statements(body);
        let Some(Wanted { name, gotos }) = self.jumps.wanted.remove(&Jump::Break(label)) else { return };
        if gotos > 1 || !concise::goto_to_else(&mut self.out, start, &name) {
            self.out.push(c::Stmt::Label(name));
        }
    }

    fn loop_body(&mut self, label: Label, can_continue: bool, block: &Block) -> Vec<c::Stmt> {
        let jump_after = self.jumps.jump_after.replace(Jump::Continue(label));
        self.jumps.enclosing.push(Breakable { own_label: Some(label), jump_after, can_continue });
        let mut body = self.block(block);
        self.jumps.enclosing.pop();
        self.jumps.jump_after = jump_after;
        body.extend(self.jumps.take_label(Jump::Continue(label)));
        body
    }

    /// If the variable that has just been declared belongs to the next statement, a loop, keeps the declaration for
    /// the heading of its `for`.
    pub fn offer_to_loop(&mut self, variable: LocalId, next: &Stmt) {
        let Stmt::Loop { step, .. } = next else { return };
        if !step.iter().any(|statement| statement.target() == Some(variable)) || !self.is_ordinary_variable(variable) {
            return;
        }
        let (mut reads, mut assignments) = (0, 0);
        each_stmt(std::slice::from_ref(next), &mut |statement| {
            reads += statement.atoms().iter().filter(|&&atom| atom == variable.into()).count() as u32;
            assignments += u32::from(statement.target() == Some(variable));
        });
        let usage = self.usage[variable.index()];
        // The loop's root stores come before its heading, and a call would overwrite them.
        if (reads, assignments) == (usage.reads, usage.assignments)
            && let Some(c::Stmt::Declare(declaration, Some(value))) = self.out.last()
            && !value.has_call()
        {
            self.loop_variable = Some((declaration.clone(), value.clone()));
            self.out.pop();
        }
    }

    pub fn plain_loop(&mut self, label: Label, body: &Block, step: &Block) {
        self.flush_all();
        let init = self.loop_variable.take();
        let step = self.loop_body(label, false, step);
        // The step may come to share the body's braces.
        declared_names(&step).for_each(|name| self.names.reserve(name));
        let step_in_heading: Option<Vec<_>> = c::without_comments(&step).into_iter().map(as_step).collect();
        let mut body = self.loop_body(label, step_in_heading.is_some(), body);
        let condition = take_condition(&mut body);
        if step_in_heading.is_none() {
            body.extend(step);
        }
        let written = c::Stmt::For { init, condition, step: step_in_heading.unwrap_or_default(), body };
        self.end_loop(label, concise::do_while(written));
    }

    fn end_loop(&mut self, label: Label, written: c::Stmt) {
        if let c::Stmt::For { init: Some((declaration, _)), .. } = &written {
            self.names.release(c::name_in(declaration));
        }
        self.out.push(written);
        self.out.extend(self.jumps.take_label(Jump::Break(label)));
    }

    pub fn counted_loop(&mut self, label: Label, counter: LocalId, bounds: [Atom; 2], inclusive: bool, body: &Block) {
        let [first, last] = bounds;
        let greatest = self.type_of(last).as_int().map_or(u8::MAX.into(), |kind| kind.max());
        if inclusive && last.as_integer().is_none_or(|last| last == greatest) {
            return self.loop_that_may_reach_greatest(label, counter, bounds, body);
        }
        let (from, to) = (self.subject(first), self.loop_bound(last));
        let (init, variable) = (Some((self.declaration(counter), from)), word(self.name(counter)));
        let condition = Some(variable.clone().binary(if inclusive { "<=" } else { "<" }, to));
        let body = self.loop_body(label, true, body);
        self.end_loop(label, c::Stmt::For { init, condition, step: vec![variable.increment()], body });
    }

    /// Tests at the end of each turn, since the counter must not step past its type's greatest value.
    fn loop_that_may_reach_greatest(&mut self, label: Label, counter: LocalId, [first, last]: [Atom; 2], body: &Block) {
        let (from, to) = (self.steady_operand(first), self.loop_bound(last));
        let (init, name) = (Some((self.declaration(counter), from.clone())), self.name(counter));
        let mut body = self.loop_body(label, false, body);
        body.push(c::Stmt::when(word(&name).binary("==", to.clone()), vec![c::Stmt::Break]));
        let turns = c::Stmt::For { init, condition: None, step: vec![word(&name).increment()], body };
        self.names.release(&name);
        self.end_loop(label, c::Stmt::when(from.binary("<=", to), vec![turns]));
    }

    /// A bound is read once, so a variable is copied.
    fn loop_bound(&mut self, bound: Atom) -> c::Expr {
        let value = self.steady_operand(bound);
        if !bound.as_local().is_some_and(|local| self.function.locals[local].mutable) {
            return value;
        }
        let (c_type, end) = (self.unit.c_type(self.type_of(bound)), self.fresh_name("end"));
        self.out.push(c::Stmt::Declare(c::declaration(&c_type, &end), Some(value)));
        word(end)
    }
}
