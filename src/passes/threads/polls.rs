//! Adds polls to a function: one in each turn of each loop, and perhaps one at its start.
//!
//! A poll would keep the C compiler from vectorising a simple counted loop. So such a loop is cut into runs, and polls
//! only between them:
//!
//! ```text
//! for (i in low..<high) body;     int from = low;
//!                                 while (true) {
//!                                     int end = min(high, from + 1024);
//!                                     for (i in from..<end) body;
//!                                     if (end == high) break;
//!                                     from = end;
//!                                     poll;
//!                                 }
//! ```

use crate::ir::{Atom, Block, Builder, Expr, FunctionId, Inline, Label, Local, LocalId, Op, Program, RuntimeFunction};
use crate::ir::{Stmt, any_stmt, each_stmt_mut};
use crate::operator::BinaryOp;
use crate::types::Type;

/// Few enough that a collection waits for microseconds, and enough that starting a run costs little.
const TURNS_IN_RUN: i64 = 1024;

pub fn add(program: &mut Program<'_>, id: FunctionId, polls_on_entry: bool) {
    let mut builder = Builder { function: program.functions[id].take() };
    let body = builder.open();
    let mut poller = Poller { program, builder };
    if polls_on_entry {
        poller.poll();
    }
    poller.statements(body);
    program.functions[id] = poller.builder.function;
}

struct Poller<'p> {
    program: &'p Program<'p>,
    builder: Builder,
}

impl Poller<'_> {
    fn poll(&mut self) {
        let must_stop = self.builder.compute(self.program, Op::Runtime(RuntimeFunction::MustStop), []);
        let stop = Stmt::Do(Expr::new(Op::Runtime(RuntimeFunction::Stop), []));
        self.builder.push(Stmt::If(must_stop, vec![stop], Vec::new()));
    }

    fn statements(&mut self, block: Block) {
        block.into_iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, mut statement: Stmt) {
        match statement {
            Stmt::For { bounds, ref body, .. } if self.is_simple(body) && is_short(bounds) => {}
            Stmt::For { label, counter, bounds, inclusive, body }
                if self.is_simple(&body) && self.builder.function.locals[counter].ty == Type::INT =>
            {
                return self.loop_in_runs(label, counter, bounds, inclusive, body);
            }
            _ => {
                let mut polls_first = is_loop(&statement);
                for inner in statement.blocks_mut() {
                    let outer = self.builder.open();
                    if std::mem::take(&mut polls_first) {
                        self.poll();
                    }
                    self.statements(std::mem::take(inner));
                    *inner = self.builder.close(outer);
                }
            }
        }
        self.builder.push(statement);
    }

    /// Whether a loop's body has no loop or call of its own.
    fn is_simple(&self, body: &Block) -> bool {
        let stays_a_call = |op| match op {
            Op::Call(callee) => self.program.functions[callee].inline != Inline::Always,
            _ => op.is_call(),
        };
        !has_loop(body) && !any_stmt(body, |statement| statement.expr().is_some_and(|expr| stays_a_call(expr.op)))
    }

    fn binary(&mut self, op: BinaryOp, left: impl Into<Atom>, right: impl Into<Atom>) -> Atom {
        self.builder.compute(self.program, Op::Binary(op), [left.into(), right.into()])
    }

    fn loop_in_runs(
        &mut self,
        label: Label,
        counter: LocalId,
        [low, high]: [Atom; 2],
        inclusive: bool,
        mut body: Block,
    ) {
        let runs = self.builder.label();
        each_stmt_mut(&mut body, &mut |statement| {
            if matches!(*statement, Stmt::Break(target) if target == label) {
                *statement = Stmt::Break(runs);
            }
        });
        // The body may assign the variable that gave the bound.
        let high = self.builder.compute(self.program, Op::Copy, [high]);
        let from = self.builder.declare(Local::variable(None, Type::INT), low);

        let outer = self.builder.open();
        let end = self.end_of_run(from, high);
        self.builder.push(Stmt::For { label, counter, bounds: [from.into(), end.into()], inclusive, body });
        let is_last = self.binary(BinaryOp::Equal, end, high);
        self.builder.push(Stmt::If(is_last, vec![Stmt::Break(runs)], Vec::new()));
        let next = Expr::new(Op::Binary(BinaryOp::Add), [end.into(), Atom::int(inclusive.into())]);
        self.builder.push(Stmt::Assign(from, if inclusive { next } else { Atom::from(end).into() }));
        self.poll();
        let body = self.builder.close(outer);
        self.builder.push(Stmt::Loop { label: runs, body, step: Vec::new() });
    }

    fn end_of_run(&mut self, from: LocalId, high: Atom) -> LocalId {
        let end = self.builder.declare(Local::variable(None, Type::INT), high);
        let has_turns = self.binary(BinaryOp::Less, from, high);
        let outer = self.builder.open();
        // The difference may wrap, and then counts as outside too.
        let left = self.binary(BinaryOp::Sub, high, from);
        let is_long = self.builder.compute(self.program, Op::Outside, [left, Atom::int(TURNS_IN_RUN)]);
        let shorten = Stmt::Assign(end, Expr::new(Op::Binary(BinaryOp::Add), [from.into(), Atom::int(TURNS_IN_RUN)]));
        self.builder.push(Stmt::If(is_long, vec![shorten], Vec::new()));
        let then = self.builder.close(outer);
        self.builder.push(Stmt::If(has_turns, then, Vec::new()));
        end
    }
}

fn is_loop(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Loop { .. } | Stmt::For { .. })
}

pub fn has_loop(block: &Block) -> bool {
    any_stmt(block, is_loop)
}

fn is_short(bounds: [Atom; 2]) -> bool {
    matches!(bounds.map(Atom::as_integer), [Some(low), Some(high)] if high - low <= TURNS_IN_RUN.into())
}
