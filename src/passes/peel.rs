//! Peels the base cases of branching recursion. Half the calls of a function that walks a tree meet a leaf, and spend
//! longer saving registers than working. So each recursive call first tries a copy of the function's cheap ways out.

use crate::ir::{Atom, Block, Effect, Expr, Function, FunctionId, Label, Local, Op, Position, Program, Stmt};
use crate::ir::{diverges, each_block_mut, each_stmt, each_stmt_mut};
use crate::options::Options;
use crate::types::Type;

/// In statements.
const LARGEST_COPY: usize = 32;
const MOST_GROWTH: usize = 400;

pub fn run(program: &mut Program<'_>, _: &Options) {
    for id in program.live_functions() {
        if most_calls(&program.functions[id].body, id).into_iter().max() > Some(1) {
            let mut function = program.functions[id].take();
            peel(program, id, &mut function);
            program.functions[id] = function;
        }
    }
}

fn is_call_of(statement: &Stmt, id: FunctionId) -> bool {
    statement.expr().is_some_and(|expr| expr.op == Op::Call(id))
}

/// The most recursive calls on a way through a block that reaches its end, and on one that leaves it. Going round a
/// loop after a call counts as another.
fn most_calls(block: &Block, id: FunctionId) -> [usize; 2] {
    let [mut through, mut leaving] = [0, 0];
    for statement in block {
        let mut most_inside =
            usize::from(is_call_of(statement, id) || matches!(statement, Stmt::Continue(_)) && through > 0);
        for inner in statement.blocks() {
            let [inner_through, inner_leaving] = most_calls(inner, id);
            let turns = if let Stmt::Loop { .. } | Stmt::For { .. } = statement { 2 } else { 1 };
            leaving = leaving.max(through + inner_leaving.max(inner_through));
            most_inside = most_inside.max(if diverges(inner) { 0 } else { turns * inner_through });
        }
        through += most_inside;
    }
    [through, leaving]
}

fn statement_count(block: &[Stmt]) -> usize {
    let mut count = 0;
    each_stmt(block, &mut |statement| count += usize::from(!matches!(statement, Stmt::Line(_))));
    count
}

struct Peeler<'p> {
    program: &'p Program<'p>,
    /// Leads to the real call. Nothing in the copy has an effect, so the call can start afresh.
    call: Label,
    budget: usize,
}

impl Peeler<'_> {
    /// Whether a block returns without a call, a store or a jump out of it.
    fn is_base_case(&self, block: &[Stmt]) -> bool {
        let (mut labels, mut is_simple, mut returns) = (Vec::new(), true, false);
        each_stmt(block, &mut |statement| {
            returns |= matches!(statement, Stmt::Return(_));
            match statement {
                Stmt::Labeled(label, _) | Stmt::Loop { label, .. } | Stmt::For { label, .. } => labels.push(*label),
                Stmt::Break(label) | Stmt::Continue(label) => is_simple &= labels.contains(label),
                Stmt::Try { .. } => is_simple = false,
                _ => is_simple &= statement.expr().is_none_or(|expr| self.program.effect(expr.op) < Effect::Writes),
            }
        });
        is_simple && returns
    }

    /// The block's tests and base cases, if it has any. The copy never runs off its end.
    fn base_cases(&mut self, block: &Block) -> Option<Block> {
        let size = statement_count(block);
        if size <= self.budget && self.is_base_case(block) {
            self.budget -= size;
            return Some(block.iter().cloned().chain([Stmt::Break(self.call)]).collect());
        }
        let is_test = |it: &&Stmt| {
            matches!(it, Stmt::Line(_))
                || matches!(it, Stmt::Let(_, expr) if self.program.effect(expr.op) < Effect::Writes)
        };
        let (tests, rest) = block.split_at(block.iter().take_while(is_test).count());
        let before = self.budget;
        self.budget = before.checked_sub(statement_count(tests) + 1)?;
        let mut fork = rest.first()?.clone();
        let mut found = false;
        if let Stmt::If(..) | Stmt::Switch(..) | Stmt::Labeled(..) | Stmt::Loop { .. } = fork {
            for inner in fork.blocks_mut() {
                let cases = self.base_cases(inner);
                found |= cases.is_some();
                *inner = cases.unwrap_or_else(|| vec![Stmt::Break(self.call)]);
            }
        }
        let fork = match fork {
            _ if !found => {
                self.budget = before;
                return None;
            }
            Stmt::Loop { body, .. } | Stmt::Labeled(_, body) => body,
            Stmt::Switch(subject, mut cases, default) => {
                let only_calls = |block: &Block| matches!(block[..], [Stmt::Break(_)]);
                cases.retain(|case| !(only_calls(&default) && only_calls(&case.body)));
                vec![Stmt::Switch(subject, cases, default)]
            }
            other => vec![other],
        };
        Some(tests.iter().cloned().chain(fork).collect())
    }
}

fn peel(program: &Program<'_>, id: FunctionId, function: &mut Function) {
    let (call_label, done) = (function.add_label(), function.add_label());
    let Some(cases) = (Peeler { program, call: call_label, budget: LARGEST_COPY }).base_cases(&function.body) else {
        return;
    };
    let mut sites = 0;
    each_stmt(&function.body, &mut |statement| sites += usize::from(is_call_of(statement, id)));
    if sites * statement_count(&cases) > MOST_GROWTH {
        return;
    }
    let mut body = std::mem::take(&mut function.body);
    each_block_mut(&mut body, &mut |block| {
        for mut statement in std::mem::take(block) {
            if is_call_of(&statement, id) && !statement.is_exit() {
                let call = statement.expr_mut().expect("it is a call");
                *call = attempt(function, &cases, [call_label, done], call.clone(), block).into();
            }
            block.push(statement);
        }
    });
    function.body = body;
    super::dead_code::clean(program, function, true);
}

/// Adds to a block a copy of the base cases that falls back on the call, and gives the result.
fn attempt(
    function: &mut Function,
    cases: &Block,
    [call_label, done]: [Label; 2],
    call: Expr,
    block: &mut Block,
) -> Atom {
    let (ty, result) = (function.result, function.add_local(Local::variable(None, function.result)));
    let params = function.params.iter().map(|&param| Stmt::Let(param, Atom::VOID.into()));
    let mut copy: Block = params.chain(cases.iter().cloned()).collect();
    each_block_mut(&mut copy, &mut |block| {
        let place = block.iter().position(|statement| matches!(statement, Stmt::Return(_)));
        if let Some(Stmt::Return(value)) = place.and_then(|place| block.drain(place..).next()) {
            block.extend([Stmt::Assign(result, value), Stmt::Break(done)]);
        }
    });
    // The arguments go in after renaming, since they may be the very locals that the copy declares.
    let mut whole = vec![Stmt::Labeled(done, vec![Stmt::Labeled(call_label, copy)])];
    function.rename_apart(&mut whole);
    let [Stmt::Labeled(_, outer)] = &mut whole[..] else { unreachable!() };
    let [Stmt::Labeled(_, copy)] = &mut outer[..] else { unreachable!() };
    let params: Vec<_> = copy.drain(..call.args.len()).filter_map(|statement| statement.target()).collect();
    for (param, &arg) in params.into_iter().zip(&call.args) {
        if function.locals[param].mutable {
            copy.insert(0, Stmt::Let(param, arg.into()));
        } else {
            each_stmt_mut(copy, &mut |it| {
                it.atoms_mut().iter_mut().filter(|atom| **atom == param.into()).for_each(|atom| *atom = arg)
            });
        }
    }
    let caller = Position::at_end_of(block).cloned();
    if let Some(caller) = &caller {
        each_stmt_mut(outer, &mut |statement| {
            if let Stmt::Line(position) = statement {
                *position = position.inlined_at(caller);
            }
        });
        caller.mark(outer);
    }
    outer.push(Stmt::Assign(result, call));
    block.extend([Stmt::Let(result, Atom::zero(ty).into())].into_iter().chain(whole).chain(caller.map(Stmt::Line)));
    if ty == Type::VOID { Atom::VOID } else { result.into() }
}
