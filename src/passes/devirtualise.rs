//! Makes virtual calls direct. A call with one possible target always is. When optimising, so is one with few, by a
//! switch on the class, which lets the methods be inlined; and so is every tail call, which can then be a jump.
//! Unoptimised, only the tail calls of functions that may recur through them are.

use crate::ir::call_graph::CallGraph;
use crate::ir::{Atom, Builder, Case, Expr, FunctionId, Local, Op, Origin, Program, Stmt, each_block_mut};
use crate::options::Options;
use crate::types::Type;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_SWITCHED_TARGETS: usize = 8;

/// Each method that a call can reach, with the numbers of the classes that lead to it.
type Targets = IndexMap<FunctionId, Vec<Atom>>;

pub fn run(program: &mut Program<'_>, options: &Options) {
    if program.class_numbers.is_empty() {
        return;
    }
    let mut targets: FxHashMap<(Type, u32), Targets> = FxHashMap::default();
    let on_tail_cycle: FxHashSet<_> = CallGraph::of_tail_calls(program).cycles().into_iter().flatten().collect();
    let mut dispatchers = FxHashMap::default();
    program.each_body(|program, id, body| {
        each_block_mut(body, &mut |block| {
            for mut statement in std::mem::take(block) {
                let is_tail_call = matches!(statement, Stmt::Return(_));
                if let Some(call @ &mut Expr { op: Op::CallMethod(slot), .. }) = statement.expr_mut() {
                    let class = program.atom_type(&program.functions[id].locals, call.args[0]);
                    let targets = targets.entry((class, slot)).or_insert_with(|| find_targets(program, class, slot));
                    let is_few = options.enables("devirtualise") && targets.len() <= MOST_SWITCHED_TARGETS;
                    if let (1, Some((&method, _))) = (targets.len(), targets.first()) {
                        let owner = owner(program, method);
                        let object = program.functions[id].add_temporary(owner);
                        block.push(Stmt::Let(object, Expr::new(Op::Retype(owner), [call.args[0]])));
                        (call.op, call.args[0]) = (Op::Call(method), object.into());
                    } else if is_few || is_tail_call && (options.optimise || on_tail_cycle.contains(&id)) {
                        let entry = dispatchers.entry((class, slot));
                        call.op = Op::Call(*entry.or_insert_with(|| dispatcher(program, class, slot, targets)));
                    }
                }
                block.push(statement);
            }
        });
    });
}

fn find_targets(program: &Program<'_>, class: Type, slot: u32) -> Targets {
    let mut targets = Targets::new();
    for (class, table) in program.possible_classes(class) {
        targets.entry(table[slot as usize]).or_default().push(Atom::int(*program.class_numbers[&class].start()));
    }
    targets
}

/// The class that declares a method.
fn owner(program: &Program<'_>, method: FunctionId) -> Type {
    program.functions[method].param_types().next().expect("a method takes its object")
}

fn dispatcher(program: &mut Program<'_>, class: Type, slot: u32, targets: &Targets) -> FunctionId {
    let decl = program.types.decl_of(class).expect("it is a class");
    let path = vec![decl.name, decl.as_class().expect("it is a class").slots[slot as usize].name];
    let origin = Origin { module: Some(decl.module), path, ..Origin::derived("", &[]) }.variant("dispatch");
    let signature = program.signature(program.slot_type(class, slot));
    let mut builder = Builder::new(origin, signature.result);
    let object = builder.param("this", class);
    let args: Vec<Atom> = signature.params.iter().map(|&ty| builder.add_param(Local::new(None, ty)).into()).collect();
    let number = builder.declare(Local::new(None, Type::INT), Expr::new(Op::Tag, [object]));
    let case = |(&method, numbers): (&FunctionId, &Vec<Atom>)| {
        let owner = owner(program, method);
        let this = builder.function.add_temporary(owner);
        let call = Expr::new(Op::Call(method), [this.into()].into_iter().chain(args.iter().copied()));
        Case {
            values: numbers.clone(),
            body: vec![Stmt::Let(this, Expr::new(Op::Retype(owner), [object])), Stmt::Return(call)],
        }
    };
    let cases = targets.iter().map(case).collect();
    builder.push(Stmt::exhaustive_switch(number.into(), cases));
    program.add_function(builder.function)
}
