//! Direct tail calls on cycles become jumps, at every level of optimisation. A function that calls itself becomes a
//! loop; functions that call one another become one function, which loops over a switch.
//!
//! A C compiler optimises one huge function slowly, and on one core. So an optimised build leaves a very large cycle
//! as it is, and `sibling_calls` has the C compiler make the jumps.

use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Atom, Block, Builder, Case, Expr, Function, FunctionId, Local, LocalId, Op, Program, Stmt};
use crate::ir::{Origin, Position, each_block_mut, each_stmt, each_stmt_mut};
use crate::options::Options;
use crate::types::{Type, TypeKind, Types};
use rustc_hash::{FxHashMap, FxHashSet};

/// A cycle of more functions is very large. An interpreter with a function for each of 256 opcodes is not.
const LARGEST_USUAL_CYCLE: usize = 300;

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
    let mut assignments = Vec::new();
    let mut overwritten = FxHashSet::default();
    for (&target, &value) in targets.iter().zip(values).filter(|&(&target, &value)| value != target.into()) {
        let mut value = value;
        if overwritten.contains(&value) {
            let copy = function.add_temporary(function.locals[target].ty);
            block.push(Stmt::Let(copy, value.into()));
            value = copy.into();
        }
        overwritten.insert(Atom::Local(target));
        function.locals[target].mutable = true;
        assignments.push(Stmt::Assign(target, value.into()));
    }
    block.extend(assignments);
}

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

/// The locals through which members get their arguments. Members share them where types allow.
///
/// A carrier that the running member does not use holds zero. Any carrier may be read after the next turn of the
/// loop, so the collector would keep whatever was left in one.
struct Carriers<'t> {
    types: &'t Types,
    /// Whether references of different types share carriers. That hides values from the optimiser, but keeps a very
    /// large cycle from having a parameter for every type.
    mixes_references: bool,
    all: Vec<LocalId>,
    by_kind: FxHashMap<CarrierKind, Vec<LocalId>>,
    of_member: FxHashMap<FunctionId, Vec<LocalId>>,
}

/// The arguments that can use the same carrier.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CarrierKind {
    Exactly(Type),
    AnyReference,
    AnyCPointer,
}

impl<'t> Carriers<'t> {
    fn new(types: &'t Types, mixes_references: bool) -> Self {
        let (all, by_kind, of_member) = Default::default();
        Self { types, mixes_references, all, by_kind, of_member }
    }

    fn kind(&self, ty: Type) -> CarrierKind {
        match self.types.kind(ty) {
            _ if !self.mixes_references || self.types.is_c_struct(ty) => CarrierKind::Exactly(ty),
            TypeKind::Pointer { .. } => CarrierKind::AnyCPointer,
            _ if self.types.layout(ty).holds_pointers => CarrierKind::AnyReference,
            _ => CarrierKind::Exactly(ty),
        }
    }

    /// The member's n-th parameter of a kind gets the n-th carrier of that kind.
    fn add_member(&mut self, merged: &mut Function, id: FunctionId, member: &Function) {
        let mut used: FxHashMap<CarrierKind, usize> = FxHashMap::default();
        let mut taken = Vec::new();
        for ty in member.param_types() {
            let kind = self.kind(ty);
            let (pool, place) = (self.by_kind.entry(kind).or_default(), used.entry(kind).or_default());
            if *place == pool.len() {
                let carrier = merged.add_local(Local::variable(Some("argument".into()), ty));
                pool.push(carrier);
                self.all.push(carrier);
            }
            taken.push(pool[*place]);
            *place += 1;
        }
        self.of_member.insert(id, taken);
    }

    /// Empties the caller's carriers of references, apart from those that the callee has just been given.
    fn clear_unused(&self, merged: &Function, caller: FunctionId, callee: FunctionId, block: &mut Block) {
        let filled: FxHashSet<_> = self.of_member[&callee].iter().collect();
        for &carrier in self.of_member[&caller].iter().filter(|carrier| !filled.contains(carrier)) {
            let ty = merged.locals[carrier].ty;
            if self.types.layout(ty).holds_pointers {
                block.push(Stmt::Assign(carrier, Atom::zero(ty).into()));
            }
        }
    }
}

fn merge(program: &mut Program<'_>, cycle: &[FunctionId], entered: &FxHashSet<FunctionId>) {
    let (entries, others): (Vec<_>, Vec<_>) = cycle.iter().partition(|id| entered.contains(id));
    let members: Vec<FunctionId> = [&entries[..], &others].concat();
    // Backtraces show only what is named for a function of the source.
    let namesake = members.iter().find(|&&id| program.functions[id].origin.span.is_some());
    let namesake = &program.functions[*namesake.unwrap_or(&members[0])];
    let mut builder = Builder::new(namesake.origin.variant(Origin::GROUP), namesake.result);
    let mut has_lines = false;
    each_stmt(&namesake.body, &mut |statement| has_lines |= matches!(statement, Stmt::Line(_)));
    let made_up = namesake.origin.span.filter(|_| has_lines).map(Position::made_up);
    let mut carriers = Carriers::new(program.types, cycle.len() > LARGEST_USUAL_CYCLE);
    entries.iter().for_each(|&id| carriers.add_member(&mut builder.function, id, &program.functions[id]));
    builder.function.params = carriers.all.clone();
    others.iter().for_each(|&id| carriers.add_member(&mut builder.function, id, &program.functions[id]));
    for &carrier in &carriers.all[builder.function.params.len()..] {
        builder.push(Stmt::Let(carrier, Atom::zero(builder.function.locals[carrier].ty).into()));
    }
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
                // No argument is a carrier, so the order of the assignments does not matter.
                for (&carrier, arg) in carriers.of_member[&callee].iter().zip(args) {
                    let found = program.atom_type(&merged.locals, arg);
                    block.push(Stmt::Assign(carrier, retyped(arg, found, merged.locals[carrier].ty)));
                }
                carriers.clear_unused(&merged, id, callee, block);
                block.extend([Stmt::Assign(next, number.into()), Stmt::Continue(label)]);
            }
        });
        // A member that has no lines of its own must not be taken for the one before it.
        body.splice(..0, made_up.clone().map(Stmt::Line));
        cases.push(Case { values: vec![numbers[&id]], body });
    }
    merged.body.push(Stmt::Loop { label, body: vec![Stmt::exhaustive_switch(next.into(), cases)], step: Vec::new() });

    let params: Vec<_> = merged.params.iter().map(|&param| (param, merged.locals[param].ty)).collect();
    let merged = program.add_function(merged);
    for id in entries {
        let member = &mut program.functions[id];
        let own_params = member.params.iter().map(|&param| (param.into(), member.locals[param].ty));
        let mut given: FxHashMap<_, _> = carriers.of_member[&id].iter().copied().zip(own_params).collect();
        given.insert(next, (numbers[&id], Type::INT));
        forward(member, merged, &params, &given);
    }
}

/// Makes a member a call of the merged function. `given` holds a value and its type for some of that function's
/// parameters; the others get zero.
fn forward(
    member: &mut Function,
    merged: FunctionId,
    params: &[(LocalId, Type)],
    given: &FxHashMap<LocalId, (Atom, Type)>,
) {
    let mut args = Vec::new();
    for &(param, ty) in params {
        let (value, found) = given.get(&param).copied().unwrap_or((Atom::zero(ty), ty));
        if found == ty {
            args.push(value);
        } else {
            let temporary = member.add_temporary(ty);
            member.body.push(Stmt::Let(temporary, retyped(value, found, ty)));
            args.push(temporary.into());
        }
    }
    member.body.push(Stmt::Return(Expr::new(Op::Call(merged), args)));
}

fn retyped(value: Atom, from: Type, to: Type) -> Expr {
    if from == to { value.into() } else { Expr::new(Op::Retype(to), [value]) }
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
    let read = |(&param, &carrier): (&LocalId, &LocalId)| {
        let value = retyped(carrier.into(), merged.locals[carrier].ty, member.locals[param].ty);
        Stmt::Let(LocalId(param.0 + first_local), value)
    };
    member.params.iter().zip(carriers).map(read).chain(body).collect()
}
