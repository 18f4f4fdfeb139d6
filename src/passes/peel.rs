//! Peels the base cases of branching recursion. Half the calls of a function that walks a tree meet a leaf, and spend
//! longer saving registers than working. So each recursive call first tries a copy of the function's base cases.
//!
//! ```text
//! // Before
//! int count(tree t) => switch t { case Leaf => 1; case Node[a, b] => count(a) + count(b); };
//!
//! // After
//! int count(tree t) => switch t {
//!     case Leaf => 1;
//!     case Node[a, b] => (a == Leaf ? 1 : count(a)) + (b == Leaf ? 1 : count(b));
//! };
//! ```
//!
//! The copy stores nothing and calls nothing. So wherever it finds no base case, it can give up and make the real call.

use super::dead_code;
use crate::ir::{Atom, Block, Effect, Expr, Function, FunctionId, Label, Local, LocalId, Op, Position, Program, Stmt};
use crate::ir::{diverges, each_block_mut, each_stmt, each_stmt_mut};
use crate::options::Options;
use crate::types::Type;

/// The most statements in one copy of the base cases.
const LARGEST_COPY: usize = 32;
/// The most statements in all of a function's copies.
const MOST_GROWTH: usize = 400;

pub fn run(program: &mut Program<'_>, _: &Options) {
    for id in program.live_functions() {
        if count_calls(&program.functions[id].body, id).on_any_path() > 1 {
            let mut function = program.functions[id].take();
            peel(program, id, &mut function);
            program.functions[id] = function;
        }
    }
}

fn peel(program: &Program<'_>, id: FunctionId, function: &mut Function) {
    let (give_up, done) = (function.add_label(), function.add_label());
    let Some(code) = (Extractor { program, give_up, budget: LARGEST_COPY }).base_cases(&function.body) else { return };
    let mut call_count = 0;
    each_stmt(&function.body, &mut |statement| call_count += usize::from(is_call_of(statement, id)));
    if call_count * statement_count(&code) > MOST_GROWTH {
        return;
    }
    let base_cases = BaseCases { code, give_up, done };
    let mut body = std::mem::take(&mut function.body);
    each_block_mut(&mut body, &mut |block| {
        for mut statement in std::mem::take(block) {
            if is_call_of(&statement, id) && !statement.is_exit() {
                let call = statement.expr_mut().expect("it is a call");
                *call = base_cases.try_before(call.clone(), function, block).into();
            }
            block.push(statement);
        }
    });
    function.body = body;
    dead_code::clean(program, function);
}

fn is_call_of(statement: &Stmt, id: FunctionId) -> bool {
    statement.expr().is_some_and(|expr| expr.op == Op::Call(id))
}

fn statement_count(block: &[Stmt]) -> usize {
    let mut count = 0;
    each_stmt(block, &mut |statement| count += usize::from(!matches!(statement, Stmt::Line(_))));
    count
}

/// The most recursive calls on one path through a block.
#[derive(Clone, Copy, Default)]
struct CallCounts {
    /// On a path that gets to the block's last statement.
    to_end: usize,
    /// On a path that may leave from an inner block.
    to_inner_exit: usize,
}

impl CallCounts {
    fn on_any_path(self) -> usize {
        self.to_end.max(self.to_inner_exit)
    }
}

/// A call in a loop counts twice, and so does one that a `Continue` follows: a tail call has become that loop.
fn count_calls(block: &Block, id: FunctionId) -> CallCounts {
    let mut counts = CallCounts::default();
    for statement in block {
        let repeats_a_call = matches!(statement, Stmt::Continue(_)) && counts.to_end > 0;
        let mut in_statement = usize::from(is_call_of(statement, id) || repeats_a_call);
        let iterations = if let Stmt::Loop { .. } | Stmt::For { .. } = statement { 2 } else { 1 };
        for inner in statement.blocks() {
            let inner_counts = count_calls(inner, id);
            counts.to_inner_exit = counts.to_inner_exit.max(counts.to_end + inner_counts.on_any_path());
            if !diverges(inner) {
                in_statement = in_statement.max(iterations * inner_counts.to_end);
            }
        }
        counts.to_end += in_statement;
    }
    counts
}

/// Copies the start of a function, keeping only the paths that lead to base cases.
struct Extractor<'e> {
    program: &'e Program<'e>,
    /// Every other path breaks to this label.
    give_up: Label,
    /// How many more statements may be copied.
    budget: usize,
}

impl Extractor<'_> {
    /// A block's base cases and the tests that lead to them, if it has any. The copy never runs off its end.
    fn base_cases(&mut self, block: &Block) -> Option<Block> {
        let size = statement_count(block);
        if size <= self.budget && self.is_base_case(block) {
            self.budget -= size;
            return Some(block.iter().cloned().chain([Stmt::Break(self.give_up)]).collect());
        }
        let (preamble, rest) = block.split_at(block.iter().take_while(|it| self.only_computes(it)).count());
        let budget_before = self.budget;
        self.budget = budget_before.checked_sub(statement_count(preamble) + 1)?;
        let Some(branch) = self.base_cases_inside(rest.first()?) else {
            self.budget = budget_before;
            return None;
        };
        Some(preamble.iter().cloned().chain(branch).collect())
    }

    /// The same for the blocks of a statement that branches.
    fn base_cases_inside(&mut self, statement: &Stmt) -> Option<Block> {
        let (Stmt::If(..) | Stmt::Switch(..) | Stmt::Labeled(..) | Stmt::Loop { .. }) = statement else { return None };
        let mut copy = statement.clone();
        let mut has_base_case = false;
        for inner in copy.blocks_mut() {
            let cases = self.base_cases(inner);
            has_base_case |= cases.is_some();
            *inner = cases.unwrap_or_else(|| vec![Stmt::Break(self.give_up)]);
        }
        has_base_case.then(|| without_dead_parts(copy))
    }

    fn only_computes(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Let(_, expr) => self.program.effect(expr.op) < Effect::Writes,
            other => matches!(other, Stmt::Line(_)),
        }
    }

    /// Whether a block returns without a call, a store or a jump out of it.
    fn is_base_case(&self, block: &[Stmt]) -> bool {
        let mut own_labels = Vec::new();
        let mut is_simple = true;
        let mut returns = false;
        each_stmt(block, &mut |statement| {
            returns |= matches!(statement, Stmt::Return(_));
            match statement {
                Stmt::Labeled(label, _) | Stmt::Loop { label, .. } | Stmt::For { label, .. } => own_labels.push(*label),
                Stmt::Break(label) | Stmt::Continue(label) => is_simple &= own_labels.contains(label),
                Stmt::Try { .. } => is_simple = false,
                _ => is_simple &= statement.expr().is_none_or(|expr| self.program.effect(expr.op) < Effect::Writes),
            }
        });
        is_simple && returns
    }
}

/// Tidies a copied statement, in which every path returns or gives up.
fn without_dead_parts(copy: Stmt) -> Block {
    let only_gives_up = |block: &Block| matches!(block[..], [Stmt::Break(_)]);
    match copy {
        // Nothing jumps to the label any more.
        Stmt::Loop { body, .. } | Stmt::Labeled(_, body) => body,
        Stmt::Switch(subject, mut cases, default) if only_gives_up(&default) => {
            cases.retain(|case| !only_gives_up(&case.body));
            vec![Stmt::Switch(subject, cases, default)]
        }
        other => vec![other],
    }
}

/// A function's base cases, still in terms of its own parameters, locals and labels.
struct BaseCases {
    code: Block,
    give_up: Label,
    done: Label,
}

impl BaseCases {
    /// Adds this to `block`, and gives the result:
    ///
    /// ```text
    /// var result
    /// block done:
    ///     block give_up:
    ///         the base cases, which assign `result` and break to `done`
    ///     result := the call
    /// ```
    fn try_before(&self, call: Expr, function: &mut Function, block: &mut Block) -> Atom {
        let ty = function.result;
        let result = function.add_local(Local::variable(None, ty));
        let BaseCases { mut code, give_up, done } = self.fresh_copy(function, result);
        pass_arguments(function, &mut code, &call.args);
        let mut attempt = vec![Stmt::Labeled(give_up, code)];
        let caller = Position::at_end_of(block).cloned();
        if let Some(caller) = &caller {
            mark_as_inlined(&mut attempt, caller);
        }
        attempt.push(Stmt::Assign(result, call));

        block.push(Stmt::Let(result, Atom::zero(ty).into()));
        block.push(Stmt::Labeled(done, attempt));
        block.extend(caller.map(Stmt::Line));
        if ty == Type::VOID { Atom::VOID } else { result.into() }
    }

    /// A copy with locals and labels of its own, that assigns `result` instead of returning. It starts with a dummy
    /// declaration of each parameter. The arguments go in later, since they may be the very locals that are renamed.
    fn fresh_copy(&self, function: &mut Function, result: LocalId) -> Self {
        let params = function.params.iter().map(|&param| Stmt::Let(param, Atom::VOID.into()));
        let mut code: Block = params.chain(self.code.iter().cloned()).collect();
        each_block_mut(&mut code, &mut |block| {
            let Some(position) = block.iter().position(|statement| matches!(statement, Stmt::Return(_))) else {
                return;
            };
            let Some(Stmt::Return(value)) = block.drain(position..).next() else { unreachable!() };
            block.extend([Stmt::Assign(result, value), Stmt::Break(self.done)]);
        });
        // Only the labels that a block defines are renamed, so both are put round the code for the time being.
        let mut whole = vec![Stmt::Labeled(self.done, vec![Stmt::Labeled(self.give_up, code)])];
        function.rename_apart(&mut whole);
        let Some(Stmt::Labeled(done, mut inner)) = whole.pop() else { unreachable!() };
        let Some(Stmt::Labeled(give_up, code)) = inner.pop() else { unreachable!() };
        Self { code, give_up, done }
    }
}

/// Replaces the dummy declarations at the start of `code` with the arguments.
fn pass_arguments(function: &Function, code: &mut Block, args: &[Atom]) {
    let params: Vec<_> = code.drain(..args.len()).filter_map(|declaration| declaration.target()).collect();
    for (param, &arg) in params.into_iter().zip(args) {
        if function.locals[param].mutable {
            code.insert(0, Stmt::Let(param, arg.into()));
        } else {
            substitute(code, param, arg);
        }
    }
}

fn substitute(code: &mut Block, local: LocalId, value: Atom) {
    each_stmt_mut(code, &mut |statement| {
        for atom in statement.atoms_mut() {
            if *atom == local.into() {
                *atom = value;
            }
        }
    });
}

/// Makes backtraces show `code` as called from `caller`, and what is added after it as the caller's own.
fn mark_as_inlined(code: &mut Block, caller: &Position) {
    each_stmt_mut(code, &mut |statement| {
        if let Stmt::Line(position) = statement {
            *position = position.inlined_at(caller);
        }
    });
    caller.mark(code);
}
