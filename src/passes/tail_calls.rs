//! Direct tail calls on cycles become jumps, at every level of optimisation. A function that calls itself becomes a
//! loop; functions that call one another become one function, which loops over a switch.

use super::call_graph::{CallGraph, Callee};
use crate::generate::Options;
use crate::ir::{Atom, Block, Builder, Case, Expr, Function, FunctionId, Local, LocalId, Op, Program, Stmt};
use crate::ir::{each_block_mut, each_stmt, each_stmt_mut};
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn make_loops(program: &mut Program<'_>, _: &Options) {
    for id in program.live_functions() {
        make_loop(&mut program.functions[id], id);
    }
}

pub fn make_loop(function: &mut Function, id: FunctionId) {
    let (mut body, params, label) = (std::mem::take(&mut function.body), function.params.clone(), function.add_label());
    let mut is_loop = false;
    each_block_mut(&mut body, &mut |block| {
        if let Some(Stmt::Return(call)) =
            block.pop_if(|last| matches!(last, Stmt::Return(call) if call.op == Op::Call(id)))
        {
            assign_all(function, &params, &call.args, block);
            block.push(Stmt::Continue(label));
            is_loop = true;
        }
    });
    function.body = if is_loop { vec![Stmt::Loop { label, body, step: Vec::new() }] } else { body };
}

/// Assigns as if all the values were read first.
pub fn assign_all(function: &mut Function, targets: &[LocalId], values: &[Atom], block: &mut Block) {
    let changes: Vec<_> = targets.iter().zip(values).filter(|&(&target, &value)| value != target.into()).collect();
    let mut assignments = Vec::new();
    for (place, &(&target, &value)) in changes.iter().enumerate() {
        let mut value = value;
        if changes[..place].iter().any(|&(&earlier, _)| value == earlier.into()) {
            let copy = function.add_temporary(function.locals[target].ty);
            block.push(Stmt::Let(copy, value.into()));
            value = copy.into();
        }
        function.locals[target].mutable = true;
        assignments.push(Stmt::Assign(target, value.into()));
    }
    block.extend(assignments);
}

pub fn merge_cycles(program: &mut Program<'_>, _: &Options) {
    let is_direct_tail_call =
        |statement: &Stmt, callee| matches!((statement, callee), (Stmt::Return(_), Callee::Function(_)));
    let cycles = CallGraph::of(program, is_direct_tail_call).cycles();
    if cycles.is_empty() {
        return;
    }
    let entered = entered_from_outside(program, &cycles);
    for cycle in cycles {
        merge(program, &cycle, &entered);
    }
    program.prune();
}

/// The functions that something other than a tail call from their own cycle refers to.
fn entered_from_outside(program: &Program<'_>, cycles: &[Vec<FunctionId>]) -> FxHashSet<FunctionId> {
    let cycle_of: FxHashMap<_, _> = cycles.iter().flat_map(|cycle| cycle.iter().map(|&id| (id, cycle[0]))).collect();
    let mut entered: FxHashSet<_> = program.method_tables.values().flatten().copied().collect();
    program.each_reachable_expr(|_, expr| entered.extend(expr.op.function().filter(|_| !expr.op.is_call())));
    for id in program.live_functions() {
        each_stmt(&program.functions[id].body, &mut |statement| {
            if let Some(&Expr { op: Op::Call(callee), .. }) = statement.expr()
                && !(matches!(statement, Stmt::Return(_)) && cycle_of.get(&id) == cycle_of.get(&callee))
            {
                entered.insert(callee);
            }
        });
    }
    entered
}

/// The locals through which members get their arguments; members share them where types allow.
#[derive(Default)]
struct Carriers {
    all: Vec<LocalId>,
    of_member: FxHashMap<FunctionId, Vec<LocalId>>,
}

impl Carriers {
    fn add_member(&mut self, merged: &mut Function, id: FunctionId, member: &Function) {
        let mut taken = Vec::new();
        for &param in &member.params {
            let ty = member.locals[param].ty;
            let free = self.all.iter().copied().find(|&it| merged.locals[it].ty == ty && !taken.contains(&it));
            taken.push(free.unwrap_or_else(|| {
                self.all.push(merged.add_local(Local::variable(Some("argument".into()), ty)));
                self.all[self.all.len() - 1]
            }));
        }
        self.of_member.insert(id, taken);
    }
}

fn merge(program: &mut Program<'_>, cycle: &[FunctionId], entered: &FxHashSet<FunctionId>) {
    let (entries, others): (Vec<_>, Vec<_>) = cycle.iter().partition(|id| entered.contains(id));
    let first = &program.functions[entries.first().copied().unwrap_or(cycle[0])];
    let mut builder = Builder::new(first.origin.variant("group"), first.result);
    let mut carriers = Carriers::default();
    entries.iter().for_each(|&id| carriers.add_member(&mut builder.function, id, &program.functions[id]));
    builder.function.params = carriers.all.clone();
    others.iter().for_each(|&id| carriers.add_member(&mut builder.function, id, &program.functions[id]));
    for &carrier in &carriers.all[builder.function.params.len()..] {
        builder.push(Stmt::Let(carrier, Atom::zero(builder.function.locals[carrier].ty).into()));
    }
    let members = [&entries[..], &others].concat();
    let numbers: FxHashMap<_, _> = members.iter().copied().zip((0..).map(Atom::int)).collect();
    let next = Local::variable(Some("next".into()), Type::INT);
    let next = if entries.len() > 1 { builder.add_param(next) } else { builder.declare(next, Atom::int(0)) };
    let label = builder.label();

    let mut merged = builder.function;
    let mut cases = Vec::new();
    for &id in &members {
        let mut body = adopt(&mut merged, &mut program.functions[id], &carriers.of_member[&id]);
        each_block_mut(&mut body, &mut |block| {
            if let Some(&Stmt::Return(Expr { op: Op::Call(callee), ref args })) = block.last()
                && let Some(&number) = numbers.get(&callee)
            {
                let args = args.clone();
                block.pop();
                assign_all(&mut merged, &carriers.of_member[&callee], &args, block);
                block.extend([Stmt::Assign(next, number.into()), Stmt::Continue(label)]);
            }
        });
        cases.push(Case { values: vec![numbers[&id]], body });
    }
    merged.body.push(Stmt::Loop { label, body: vec![Stmt::exhaustive_switch(next.into(), cases)], step: Vec::new() });

    let params: Vec<_> = merged.params.iter().map(|&param| (param, merged.locals[param].ty)).collect();
    let merged = program.add_function(merged);
    for id in entries {
        let member = &mut program.functions[id];
        let arg = |&(param, ty)| match carriers.of_member[&id].iter().position(|&carrier| carrier == param) {
            Some(place) => member.params[place].into(),
            None if param == next => numbers[&id],
            None => Atom::zero(ty),
        };
        member.body = vec![Stmt::Return(Expr::new(Op::Call(merged), params.iter().map(arg)))];
    }
}

/// Takes a member's body into the merged function, with its parameters read from their carriers.
fn adopt(merged: &mut Function, member: &mut Function, carriers: &[LocalId]) -> Block {
    let (first_local, first_label) = (merged.locals.len() as u32, merged.labels);
    merged.locals.extend(&member.locals);
    merged.labels += member.labels;
    let mut body = std::mem::take(&mut member.body);
    each_stmt_mut(&mut body, &mut |statement| {
        statement.rename_locals(|local| LocalId(local.0 + first_local));
        statement.label_mut().into_iter().for_each(|label| label.0 += first_label);
    });
    let read =
        |(param, &carrier): (&LocalId, _)| Stmt::Let(LocalId(param.0 + first_local), Atom::Local(carrier).into());
    member.params.iter().zip(carriers).map(read).chain(body).collect()
}
