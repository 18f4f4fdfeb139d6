//! Merges the functions of a cycle of tail calls, its *members*, into one function that loops over a switch.
//!
//! ```text
//! // Before
//! bool even(int n) => n == 0 || odd(n - 1);
//! bool odd(int n) => n != 0 && even(n - 1);
//!
//! // After
//! bool even(int n) => merged(n, 0);
//! bool odd(int n) => merged(n, 1);
//! bool merged(int argument, int next) {
//!     while (true) switch next {
//!         case 0: if (argument == 0) return true; argument--; next = 1;
//!         case 1: if (argument == 0) return false; argument--; next = 0;
//!     }
//! }
//! ```
//!
//! Only the *entries*, the members that are used from outside the cycle, remain as functions.
//!
//! A C compiler optimises one huge function slowly, and on one core. So an optimised build leaves a very large cycle
//! as it is, and `sibling_calls` has the C compiler make the jumps.

use super::shared_params::SharedParams;
use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Atom, Block, Builder, Case, Expr, Function, FunctionId, Label, Local, LocalId, Op, Program, Stmt};
use crate::ir::{Origin, Position, any_stmt, each_block_mut, each_stmt, each_stmt_mut};
use crate::options::Options;
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};

/// A cycle of more functions is very large. An interpreter with a function for each of 256 opcodes is not.
const LARGEST_USUAL_CYCLE: usize = 300;

pub fn merge_cycles(program: &mut Program<'_>, options: &Options) {
    let is_direct_tail_call =
        |statement: &Stmt, callee| matches!((statement, callee), (Stmt::Return(_), Callee::Function(_)));
    let mut cycles = CallGraph::of(program, is_direct_tail_call).cycles();
    cycles.retain(|cycle| cycle.len() <= LARGEST_USUAL_CYCLE || !options.optimise);
    if cycles.is_empty() {
        return;
    }
    let entered = entered_from_outside(program, &cycles);
    for cycle in cycles {
        let (entries, others): (Vec<_>, Vec<_>) = cycle.iter().partition(|id| entered.contains(id));
        merge(program, &entries, &others);
    }
    program.prune();
}

/// The functions that something other than a tail call from their own cycle refers to.
fn entered_from_outside(program: &Program<'_>, cycles: &[Vec<FunctionId>]) -> FxHashSet<FunctionId> {
    let mut cycle_of = FxHashMap::default();
    for (number, cycle) in cycles.iter().enumerate() {
        cycle_of.extend(cycle.iter().map(|&id| (id, number)));
    }
    let mut entered: FxHashSet<_> = program.method_tables.values().flatten().copied().collect();
    program.each_reachable_expr(|_, expr| {
        if !expr.op.is_call() {
            entered.extend(expr.op.function());
        }
    });
    for id in program.live_functions() {
        each_stmt(&program.functions[id].body, &mut |statement| {
            let Some(&Expr { op: Op::Call(callee), .. }) = statement.expr() else { return };
            let becomes_jump = matches!(statement, Stmt::Return(_)) && cycle_of.get(&id) == cycle_of.get(&callee);
            if !becomes_jump {
                entered.insert(callee);
            }
        });
    }
    entered
}

fn merge(program: &mut Program<'_>, entries: &[FunctionId], others: &[FunctionId]) {
    let members = [entries, others].concat();
    // Backtraces show only what is named for a function of the source.
    let namesake = members.iter().find(|&&id| program.functions[id].origin.span.is_some()).unwrap_or(&members[0]);
    let namesake = &program.functions[*namesake];
    let neutral_position = neutral_position(namesake);
    let mut merger = Merger::start(program, namesake, entries, others);

    let mut cases = Vec::new();
    for id in members {
        let mut body = merger.take_body(&mut program.functions[id], id);
        each_block_mut(&mut body, &mut |block| merger.replace_tail_call(program, id, block));
        // A member that has no lines of its own must not be taken for the one before it.
        body.splice(..0, neutral_position.clone().map(Stmt::Line));
        cases.push(Case { values: vec![merger.numbers[&id]], body });
    }
    let switch = Stmt::exhaustive_switch(merger.next.into(), cases);
    merger.merged.body.push(Stmt::Loop { label: merger.label, body: vec![switch], step: Vec::new() });

    let merged_id = FunctionId::new(program.functions.len());
    for &id in entries {
        merger.make_entry(&mut program.functions[id], id, merged_id);
    }
    program.add_function(merger.merged);
}

/// A position that belongs to no member, if this build marks positions.
fn neutral_position(namesake: &Function) -> Option<Position> {
    let has_lines = any_stmt(&namesake.body, |statement| matches!(statement, Stmt::Line(_)));
    namesake.origin.span.filter(|_| has_lines).map(Position::made_up)
}

struct Merger<'t> {
    merged: Function,
    params: SharedParams<'t>,
    /// The value of `next` for each member.
    numbers: FxHashMap<FunctionId, Atom>,
    /// The variable that says which member runs next.
    next: LocalId,
    /// The loop's.
    label: Label,
}

impl<'t> Merger<'t> {
    /// Begins the merged function with its variables. Those that an entry needs are parameters, and the rest locals.
    fn start(program: &Program<'t>, namesake: &Function, entries: &[FunctionId], others: &[FunctionId]) -> Self {
        let mut builder = Builder::new(namesake.origin.variant(Origin::GROUP), namesake.result);
        let mut params = SharedParams::new(program.types, entries.len() + others.len() > LARGEST_USUAL_CYCLE);
        for &id in entries {
            params.add_member(&mut builder.function, id, &program.functions[id]);
        }
        builder.function.params = params.all().to_vec();
        for &id in others {
            params.add_member(&mut builder.function, id, &program.functions[id]);
        }
        for &variable in &params.all()[builder.function.params.len()..] {
            builder.push(Stmt::Let(variable, Atom::zero(builder.function.locals[variable].ty).into()));
        }

        let numbers = entries.iter().chain(others).copied().zip((0..).map(Atom::int)).collect();
        let next = Local::variable(Some("next".into()), Type::INT);
        let next = if entries.len() > 1 { builder.add_param(next) } else { builder.declare(next, Atom::int(0)) };
        let label = builder.label();
        Self { merged: builder.function, params, numbers, next, label }
    }

    /// Moves a member's body into the merged function. It starts by copying its parameters from the shared variables.
    fn take_body(&mut self, member: &mut Function, id: FunctionId) -> Block {
        let (first_local, first_label) = (self.merged.locals.len() as u32, self.merged.labels);
        let renumbered = |local: LocalId| LocalId(local.0 + first_local);
        self.merged.locals.extend(&member.locals);
        self.merged.labels += member.labels;
        each_stmt_mut(&mut member.body, &mut |statement| {
            statement.rename_locals(renumbered);
            if let Some(label) = statement.label_mut() {
                label.0 += first_label;
            }
        });

        let mut body = Block::new();
        for (&param, &variable) in member.params.iter().zip(self.params.of_member(id)) {
            let value = retyped(variable.into(), self.merged.locals[variable].ty, member.locals[param].ty);
            body.push(Stmt::Let(renumbered(param), value));
        }
        body.append(&mut member.body);
        body
    }

    /// If a block of `caller` ends with a tail call of a member, makes that a jump.
    fn replace_tail_call(&self, program: &Program<'_>, caller: FunctionId, block: &mut Block) {
        let Some(&Stmt::Return(Expr { op: Op::Call(callee), .. })) = block.last() else { return };
        let Some(&number) = self.numbers.get(&callee) else { return };
        let call = block.pop().expect("it is the call");
        // No argument is one of the shared variables, so the order of the assignments does not matter.
        for (&variable, &arg) in self.params.of_member(callee).iter().zip(call.atoms()) {
            let arg_type = program.atom_type(&self.merged.locals, arg);
            block.push(Stmt::Assign(variable, retyped(arg, arg_type, self.merged.locals[variable].ty)));
        }
        self.params.clear_unused(&self.merged, caller, callee, block);
        block.push(Stmt::Assign(self.next, number.into()));
        block.push(Stmt::Continue(self.label));
    }

    /// Gives an entry a body that calls the merged function, with zero for the parameters that only others use.
    fn make_entry(&self, entry: &mut Function, id: FunctionId, merged_id: FunctionId) {
        let shared_variables = self.params.of_member(id).iter().copied();
        let own_params: FxHashMap<_, _> = shared_variables.zip(entry.params.iter().copied()).collect();
        let mut args = Vec::new();
        for &param in &self.merged.params {
            let ty = self.merged.locals[param].ty;
            args.push(match own_params.get(&param) {
                Some(&own) => local_as(entry, own, ty),
                None if param == self.next => self.numbers[&id],
                None => Atom::zero(ty),
            });
        }
        entry.body.push(Stmt::Return(Expr::new(Op::Call(merged_id), args)));
    }
}

fn retyped(value: Atom, from: Type, to: Type) -> Expr {
    if from == to { value.into() } else { Expr::new(Op::Retype(to), [value]) }
}

/// A local's value at type `ty`. If that is not its own, a temporary is declared at the end of the function.
fn local_as(function: &mut Function, local: LocalId, ty: Type) -> Atom {
    if function.locals[local].ty == ty {
        return local.into();
    }
    let temporary = function.add_temporary(ty);
    function.body.push(Stmt::Let(temporary, Expr::new(Op::Retype(ty), [local.into()])));
    temporary.into()
}
