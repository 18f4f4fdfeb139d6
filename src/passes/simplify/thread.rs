//! Jump threading. Where an inlined call's result is tested at once, a branch that knows the outcome takes the exit
//! that the test would. What is left is often one assignment, which folding can see through.
//!
//! ```text
//! // Before                                           // After
//! if (at >= count) next = None;                       if (at >= count) break;
//! else next = Some[items[at], at + 1];                next = Some[items[at], at + 1];
//! if (tag(next) != Some) break;                       if (tag(next) != Some) break;
//! ```
//!
//! A branch that is too long to copy, or that goes on after the test, first moves behind a label. The jump to that
//! label is then an exit like any other.

use super::split::maker;
use crate::ir::{Atom, Block, Expr, Function, Label, LocalId, Op, Program, Stmt, diverges, each_block_mut, each_stmt};
use crate::passes::constants;

/// The most statements in an exit, which is copied to each branch that takes it.
const LONGEST_EXIT: usize = 4;
/// The most statements between a temporary's declaration and the one that assigns it.
const LONGEST_GAP: usize = 16;
/// The most statements that are moved behind a label.
const LARGEST_MOVE: usize = 400;
/// A test is an `If` or a `Switch`, after at most this many statements that work out its condition.
const LONGEST_CONDITION: usize = 3;

/// Says whether anything changed.
pub fn run(program: &Program<'_>, function: &mut Function) -> bool {
    let mut mentions = vec![0; function.locals.len()];
    each_mention(&function.body, |local| mentions[local.index()] += 1);
    let mut body = std::mem::take(&mut function.body);
    let mut threader = Threader { program, function, mentions, has_changed: false };
    each_block_mut(&mut body, &mut |block| threader.block(block));
    let has_changed = threader.has_changed;
    function.body = body;
    has_changed
}

struct Threader<'t> {
    program: &'t Program<'t>,
    function: &'t mut Function,
    /// For each local, at least as many as there are statements that read, declare or assign it.
    mentions: Vec<u32>,
    has_changed: bool,
}

impl Threader<'_> {
    /// Looks for a temporary's declaration, then a branching statement (the `fork`) that assigns it, and then a test
    /// of it.
    fn block(&mut self, block: &mut Block) {
        let mut has_changed = false;
        for place in (0..block.len()).rev() {
            let Stmt::Let(result, _) = block[place] else { continue };
            if !self.function.locals[result].mutable || self.function.locals[result].name.is_some() {
                continue;
            }
            let is_tested_after = |&fork: &usize| {
                block[fork].blocks().next().is_some() && Test::of(self.program, result, &block[fork + 1..]).is_some()
            };
            if let Some(fork) = (place + 1..block.len()).take(LONGEST_GAP).find(is_tested_after) {
                has_changed |= self.thread(block, result, fork) || self.thread_by_label(block, result, place, fork);
            }
        }
        if has_changed {
            lift_lone_branches(block);
            self.has_changed = true;
        }
    }

    fn thread(&mut self, block: &mut [Stmt], result: LocalId, fork: usize) -> bool {
        let (before, after) = block.split_at_mut(fork + 1);
        let Some(test) = Test::of(self.program, result, after) else { return false };
        let mut copied = Vec::new();
        test.thread_into(&mut before[fork], &mut Vec::new(), true, &mut copied);
        copied.iter().for_each(|exit| each_mention(exit, |local| self.mentions[local.index()] += 1));
        !copied.is_empty()
    }

    /// Tries again, with the branch that does not read the result moved behind a label.
    fn thread_by_label(&mut self, block: &mut Block, result: LocalId, declaration: usize, fork: usize) -> bool {
        let Some(test) = Test::of(self.program, result, &block[fork + 1..]) else { return false };
        let end = fork + 1 + test.length;
        if !fits(&block[declaration..end], &mut { LARGEST_MOVE }) || !self.keeps_its_locals(&block[declaration..end]) {
            return false;
        }
        let can_move = |branch: &Block| count_mentions(branch, result) == 0 && !test.is_exit(branch);
        let Some(position) = test.branch.blocks().position(can_move) else { return false };

        let (moved, joined) = (self.function.add_label(), self.function.add_label());
        let mut inner: Block = block[declaration..end].to_vec();
        let branch = inner.last_mut().and_then(|test| test.blocks_mut().nth(position)).expect("it was found above");
        let branch = std::mem::replace(branch, vec![Stmt::Break(moved)]);
        if !self.thread(&mut inner, result, fork - declaration) {
            return false;
        }
        lift_lone_branches(&mut inner);
        inner.push(Stmt::Break(joined));
        let whole = [Stmt::Labeled(moved, inner)].into_iter().chain(branch).collect();
        block.splice(declaration..end, [Stmt::Labeled(joined, whole)]);
        true
    }

    /// Whether nothing after these statements needs the locals that they declare. The branches of the last, which is
    /// the test, may need only the first, which is its subject.
    fn keeps_its_locals(&self, statements: &[Stmt]) -> bool {
        let Some((test, before)) = statements.split_last() else { return false };
        let declared = before.iter().filter(|it| matches!(it, Stmt::Let(..))).filter_map(Stmt::target);
        declared.enumerate().all(|(index, local)| {
            let allowed = match index {
                0 => count_mentions(statements, local),
                _ => count_mentions(before, local) + u32::from(test.atoms() == [local.into()]),
            };
            allowed == self.mentions[local.index()]
        })
    }
}

fn each_mention(block: &[Stmt], mut visit: impl FnMut(LocalId)) {
    each_stmt(block, &mut |it| {
        it.atoms().iter().filter_map(|atom| atom.as_local()).chain(it.target()).for_each(&mut visit)
    });
}

fn count_mentions(block: &[Stmt], local: LocalId) -> u32 {
    let mut count = 0;
    each_mention(block, |other| count += u32::from(other == local));
    count
}

/// Whether a block has no more statements than there is `room` for. It stops counting there.
fn fits(block: &[Stmt], room: &mut usize) -> bool {
    block.iter().all(|statement| {
        *room = room.saturating_sub(1);
        *room > 0 && statement.blocks().all(|inner| fits(inner, room))
    })
}

/// A branch on a variable, or on its selector.
struct Test<'t> {
    program: &'t Program<'t>,
    subject: LocalId,
    /// The values that lead from the subject to the condition.
    steps: Vec<(LocalId, &'t Expr)>,
    branch: &'t Stmt,
    /// How many statements it is.
    length: usize,
}

impl<'t> Test<'t> {
    /// The test of `subject` with which a block starts.
    fn of(program: &'t Program<'t>, subject: LocalId, block: &'t [Stmt]) -> Option<Self> {
        let mut steps = Vec::new();
        let statements = (1..).zip(block).filter(|(_, it)| !matches!(it, Stmt::Line(_)));
        for (length, statement) in statements.take(LONGEST_CONDITION + 1) {
            match statement {
                Stmt::Let(local, expr) if matches!(expr.op, Op::Tag | Op::Unary(_) | Op::Binary(_)) => {
                    steps.push((*local, expr));
                }
                Stmt::If(condition, ..) | Stmt::Switch(condition, ..) => {
                    let first_read = steps.first().map_or(*condition, |(_, first)| first.args[0]);
                    let test = Self { program, subject, steps, branch: statement, length };
                    return (first_read == subject.into()).then_some(test);
                }
                _ => break,
            }
        }
        None
    }

    /// The branch that is taken when the subject has this value.
    fn outcome(&self, value: &Expr) -> Option<&'t Block> {
        let mut known: Vec<(Atom, Atom)> = Vec::new();
        if let Some(integer) = value.as_copy().filter(|atom| atom.as_integer().is_some()) {
            known.push((self.subject.into(), integer));
        }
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
        match maker(self.program, value)?.op {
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
    fn thread_into(&self, statement: &mut Stmt, ends: &mut Vec<Label>, is_last: bool, copied: &mut Vec<&'t Block>) {
        let outer_ends = ends.len();
        let blocks_are_last = match *statement {
            // The exit is outside the `try`, and must stay so.
            Stmt::Try { .. } => return,
            Stmt::Labeled(label, _) | Stmt::Loop { label, .. } | Stmt::For { label, .. } => {
                ends.extend(is_last.then_some(label));
                is_last && matches!(statement, Stmt::Labeled(..))
            }
            _ => is_last,
        };
        statement.blocks_mut().for_each(|block| self.thread_into_block(block, ends, blocks_are_last, copied));
        ends.truncate(outer_ends);
    }

    fn thread_into_block(&self, block: &mut Block, ends: &mut Vec<Label>, is_last: bool, copied: &mut Vec<&'t Block>) {
        for place in (0..block.len()).rev() {
            let leads_to_test = match block[place + 1..].iter().find(|it| !matches!(it, Stmt::Line(_))) {
                Some(Stmt::Break(label)) => ends.contains(label),
                next => next.is_none() && is_last,
            };
            match &mut block[place] {
                Stmt::Assign(local, value) if *local == self.subject && leads_to_test => {
                    if let Some(exit) = self.outcome(value).filter(|branch| self.is_exit(branch)) {
                        block.splice(place.., exit.iter().cloned());
                        copied.push(exit);
                    }
                }
                other => self.thread_into(other, ends, leads_to_test, copied),
            }
        }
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
