//! Removes a test that an earlier check, or an enclosing `switch`, has settled.
//!
//! ```text
//! if (link == null) raise Null_access;         if (link == null) raise Null_access;
//! let size = link.size;                        let size = link.size;
//! if (link == null) raise Null_access;         link.size = size + 1;
//! link.size = size + 1;
//! ```
//!
//! It finds equal conditions by value numbering: locals that do the same operation on the same operands get the same
//! number. Whatever can change, in memory or in a variable, is also numbered by its *epoch*, and each store starts a
//! new epoch.

use super::usage::{Fixed, only_reads};
use crate::ir::{Atom, Block, Case, Effect, Expr, Function, LocalId, Op, Program, RuntimeFunction, Stmt, diverges};
use crate::operator::BinaryOp;
use rustc_hash::FxHashMap;
use std::mem::take;

pub fn remove(program: &Program<'_>, function: &mut Function) {
    let (fixed, mut body) = (Fixed::of(function), take(&mut function.body));
    let mut remover = Remover {
        program,
        function,
        fixed,
        numbers: (0..function.locals.len()).map(LocalId::new).collect(),
        values: FxHashMap::default(),
        known_false: Vec::new(),
        epoch: 0,
        latest_epoch: 0,
    };
    remover.block(&mut body);
    function.body = body;
}

/// A value's number. It has a local's type so that it can stand for one in an expression. Each local starts with its
/// own, and those of expressions come after.
type Number = LocalId;

/// The condition of a check that can be caught is marked as unlikely.
fn can_number(op: Op) -> bool {
    only_reads(op) || op == Op::Runtime(RuntimeFunction::Unlikely)
}

struct Remover<'r> {
    program: &'r Program<'r>,
    function: &'r Function,
    fixed: Fixed,
    /// For each local.
    numbers: Vec<Number>,
    /// By an expression whose operands are numbers, and its epoch if it has one.
    values: FxHashMap<(Expr, Option<u32>), Number>,
    /// The conditions that cannot hold at this point.
    known_false: Vec<Number>,
    epoch: u32,
    latest_epoch: u32,
}

impl Remover<'_> {
    fn block(&mut self, block: &mut Block) {
        let known_outside = self.known_false.len();
        for statement in take(block) {
            self.add(statement, block);
        }
        self.known_false.truncate(known_outside);
    }

    /// Adds to `kept` what is left of a statement.
    fn add(&mut self, mut statement: Stmt, kept: &mut Block) {
        match &mut statement {
            Stmt::If(condition, _, otherwise)
                if self.is_false(*condition) && !self.fixed.is_any_declared_in(otherwise) =>
            {
                return take(otherwise).into_iter().for_each(|inner| self.add(inner, kept));
            }
            Stmt::If(condition, failure, otherwise) if otherwise.is_empty() && diverges(failure) => {
                self.check(*condition, failure)
            }
            Stmt::Let(local, value) if can_number(value.op) && !self.can_change((*local).into()) => {
                self.numbers[local.index()] = self.number(value);
            }
            Stmt::Let(_, value) | Stmt::Do(value) if self.program.effect(value.op) < Effect::Writes => {}
            Stmt::If(..) | Stmt::Switch(..) | Stmt::Labeled(..) => self.branches(&mut statement),
            // A store, a call, or a loop whose earlier turns may have made either.
            _ => {
                self.start_epoch();
                for inner in statement.blocks_mut() {
                    self.block(inner);
                    self.start_epoch();
                }
            }
        }
        kept.push(statement);
    }

    fn is_false(&self, condition: Atom) -> bool {
        condition.as_local().is_some_and(|local| self.known_false.contains(&self.numbers[local.index()]))
    }

    fn check(&mut self, condition: Atom, failure: &mut Block) {
        // What the failure does cannot affect the code after the check.
        self.branch(failure);
        if let Some(local) = condition.as_local().filter(|_| !self.can_change(condition)) {
            self.known_false.push(self.numbers[local.index()]);
        }
    }

    fn branches(&mut self, statement: &mut Stmt) {
        let latest_before = self.latest_epoch;
        match statement {
            Stmt::Switch(subject, cases, default) => self.switch(*subject, cases, default),
            _ => statement.blocks_mut().for_each(|branch| self.branch(branch)),
        }
        if self.latest_epoch != latest_before {
            self.start_epoch();
        }
    }

    fn switch(&mut self, subject: Atom, cases: &mut [Case], default: &mut Block) {
        cases.iter_mut().for_each(|case| self.branch(&mut case.body));
        let known_outside = self.known_false.len();
        for &value in cases.iter().flat_map(|case| &case.values) {
            let is_equal = self.number(&Expr::new(Op::Binary(BinaryOp::Equal), [subject, value]));
            self.known_false.push(is_equal);
        }
        self.branch(default);
        self.known_false.truncate(known_outside);
    }

    /// Visits a block, and goes back to the epoch before it.
    fn branch(&mut self, block: &mut Block) {
        let epoch = self.epoch;
        self.block(block);
        self.epoch = epoch;
    }

    fn start_epoch(&mut self) {
        self.latest_epoch += 1;
        self.epoch = self.latest_epoch;
    }

    fn number(&mut self, value: &Expr) -> Number {
        let reads_memory = self.program.effect(value.op) == Effect::Reads;
        let epoch = (reads_memory || value.args.iter().any(|&atom| self.can_change(atom))).then_some(self.epoch);
        let numbered = |&atom: &Atom| atom.as_local().map_or(atom, |local| self.numbers[local.index()].into());
        let key = Expr::new(value.op, value.args.iter().map(numbered));
        let fresh = Number::new(self.numbers.len() + self.values.len());
        *self.values.entry((key, epoch)).or_insert(fresh)
    }

    fn can_change(&self, atom: Atom) -> bool {
        atom.as_local().is_some_and(|local| self.function.locals[local].mutable || self.fixed.contains(local))
    }
}
