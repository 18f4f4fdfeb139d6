//! Jump threading. Where an inlined call's result is tested at once, a branch that knows the outcome takes the exit
//! that the test would. What is left is often one assignment, which folding can see through.
//!
//! ```text
//! // Before                                           // After
//! if (at >= count) next = None;                       if (at >= count) break;
//! else next = Some[items[at], at + 1];                next = Some[items[at], at + 1];
//! if (tag(next) != Some) break;                       if (tag(next) != Some) break;
//! ```

use crate::ir::{Atom, Block, Data, Expr, Function, Label, LocalId, Op, Program, Stmt, diverges, each_block_mut};
use crate::passes::constants;
use rustc_hash::FxHashSet;

/// The most statements in an exit, which is copied to each branch that takes it.
const LONGEST_EXIT: usize = 4;
/// A test is an `If` or a `Switch`, after at most this many statements that work out its condition.
const LONGEST_CONDITION: usize = 3;

/// Says whether anything changed.
pub fn run(program: &Program<'_>, function: &mut Function) -> bool {
    let mut has_changed = false;
    let locals = &function.locals;
    each_block_mut(&mut function.body, &mut |block| {
        // An exit leaves the block, so it ends the life of the temporaries that the block declares.
        let mut temporaries = FxHashSet::default();
        for place in 0..block.len() {
            let (before, after) = block.split_at_mut(place + 1);
            match &mut before[place] {
                Stmt::Let(local, _) if locals[*local].mutable && locals[*local].name.is_none() => {
                    temporaries.insert(*local);
                }
                fork if let Some(test) =
                    Test::at_start_of(program, after).filter(|it| temporaries.contains(&it.subject)) =>
                {
                    has_changed |= test.thread_into(fork, &mut Vec::new(), true);
                }
                _ => {}
            }
        }
        if has_changed {
            lift_lone_branches(block);
        }
    });
    has_changed
}

/// A branch on a variable, or on its selector.
struct Test<'t> {
    program: &'t Program<'t>,
    subject: LocalId,
    /// The values that lead from the subject to the condition.
    steps: Vec<(LocalId, &'t Expr)>,
    branch: &'t Stmt,
}

impl<'t> Test<'t> {
    fn at_start_of(program: &'t Program<'t>, block: &'t [Stmt]) -> Option<Self> {
        let mut steps = Vec::new();
        for statement in block.iter().filter(|it| !matches!(it, Stmt::Line(_))).take(LONGEST_CONDITION + 1) {
            match statement {
                Stmt::Let(local, expr) if matches!(expr.op, Op::Tag | Op::Unary(_) | Op::Binary(_)) => {
                    steps.push((*local, expr));
                }
                Stmt::If(condition, ..) | Stmt::Switch(condition, ..) => {
                    let subject = steps.first().map_or(*condition, |(_, first)| first.args[0]).as_local()?;
                    return Some(Self { program, subject, steps, branch: statement });
                }
                _ => break,
            }
        }
        None
    }

    /// The branch that is taken when the subject has this value.
    fn outcome(&self, value: &Expr) -> Option<&'t Block> {
        let mut known: Vec<(Atom, Atom)> = Vec::new();
        known
            .extend(value.as_copy().filter(|atom| atom.as_integer().is_some()).map(|atom| (self.subject.into(), atom)));
        let look_up = |known: &[(Atom, Atom)], atom| known.iter().find(|(it, _)| *it == atom).map_or(atom, |it| it.1);
        for &(local, expr) in &self.steps {
            let result = match expr.op {
                Op::Tag if expr.args[0] == self.subject.into() => Atom::int(self.selector(value)?.into()),
                op => constants::evaluate(&Expr::new(op, expr.args.iter().map(|&arg| look_up(&known, arg))))?,
            };
            known.push((local.into(), result));
        }
        let condition = Some(look_up(&known, self.branch.atoms()[0])).filter(|atom| atom.is_constant())?;
        match self.branch {
            Stmt::If(_, then, otherwise) => Some(if condition == Atom::TRUE { then } else { otherwise }),
            Stmt::Switch(_, cases, default) => {
                Some(cases.iter().find(|case| case.values.contains(&condition)).map_or(default, |case| &case.body))
            }
            _ => None,
        }
    }

    fn selector(&self, value: &Expr) -> Option<u32> {
        let made = match value.as_copy().and_then(|atom| self.program.static_data(atom)) {
            Some(Data::Cell(made)) => made,
            _ => value,
        };
        match made.op {
            Op::Construct(ty, selector) if self.program.types.is_union(ty) => Some(selector),
            _ => None,
        }
    }

    /// Whether a branch is a few plain statements and a jump, none of which needs what the test has worked out.
    fn is_exit(&self, branch: &Block) -> bool {
        let is_tested = |atom: &Atom| *atom == self.subject.into() || self.steps.iter().any(|it| *atom == it.0.into());
        let is_plain = |statement: &Stmt| match statement {
            Stmt::Assign(_, value) | Stmt::Return(value) => value.as_copy().is_some_and(|atom| !is_tested(&atom)),
            _ => matches!(statement, Stmt::Break(_) | Stmt::Continue(_) | Stmt::Line(_)),
        };
        branch.len() <= LONGEST_EXIT && diverges(branch) && branch.iter().all(is_plain)
    }

    /// Replaces the assignments in a statement that lead straight to the test, and from there to an exit. A `Break`
    /// from any of `ends` leads to the test, and so does the statement's own end if `is_last`.
    fn thread_into(&self, statement: &mut Stmt, ends: &mut Vec<Label>, is_last: bool) -> bool {
        let outer_ends = ends.len();
        let blocks_are_last = match *statement {
            // The exit is outside the `try`, and must stay so.
            Stmt::Try { .. } => return false,
            Stmt::Labeled(label, _) | Stmt::Loop { label, .. } | Stmt::For { label, .. } => {
                ends.extend(is_last.then_some(label));
                is_last && matches!(statement, Stmt::Labeled(..))
            }
            _ => is_last,
        };
        let mut has_changed = false;
        for block in statement.blocks_mut() {
            has_changed |= self.thread_into_block(block, ends, blocks_are_last);
        }
        ends.truncate(outer_ends);
        has_changed
    }

    fn thread_into_block(&self, block: &mut Block, ends: &mut Vec<Label>, is_last: bool) -> bool {
        let mut has_changed = false;
        for place in (0..block.len()).rev() {
            let leads_to_test = match block[place + 1..].iter().find(|it| !matches!(it, Stmt::Line(_))) {
                Some(Stmt::Break(label)) => ends.contains(label),
                next => next.is_none() && is_last,
            };
            match &mut block[place] {
                Stmt::Assign(local, value) if *local == self.subject && leads_to_test => {
                    if let Some(exit) = self.outcome(value).filter(|branch| self.is_exit(branch)) {
                        block.splice(place.., exit.iter().cloned());
                        has_changed = true;
                    }
                }
                other => has_changed |= self.thread_into(other, ends, leads_to_test),
            }
        }
        has_changed
    }
}

/// Where one branch of an `If` jumps away, the other's statements move out to follow it.
fn lift_lone_branches(block: &mut Block) {
    let mut pending = std::mem::take(block);
    pending.reverse();
    while let Some(mut statement) = pending.pop() {
        if let Stmt::If(_, then, otherwise) = &mut statement
            && diverges(then) != diverges(otherwise)
        {
            let goes_on = if diverges(then) { otherwise } else { then };
            pending.extend(goes_on.drain(..).rev());
        }
        block.push(statement);
    }
}
