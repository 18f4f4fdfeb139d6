//! Makes virtual calls direct. The whole program is known, and so are all the methods that a call can reach.
//!
//! ```text
//! class shape { virtual int sides() => 0; virtual int id() => 1; }
//! class square : shape { override int sides() => 4; }
//!
//! // Before       // After
//! s.id()          shape::id(s)
//! s.sides()       dispatch(s), which switches on the class of `s` to call `shape::sides` or `square::sides`
//! ```
//!
//! A call with one possible target always becomes direct. Any other goes through a *dispatcher* if:
//!
//! - it has few targets and the build is optimised, so that the methods can be inlined; or
//! - it is a tail call, so that it can become a jump. Unoptimised, that is done only where tail calls form a cycle.

use crate::ir::call_graph::CallGraph;
use crate::ir::{Atom, Block, Builder, Case, Expr, FunctionId, Local, Op, Origin, Program, Stmt, each_block_mut};
use crate::options::Options;
use crate::types::Type;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_SWITCHED_TARGETS: usize = 8;

/// A slot of the method table, called on a value whose static type is `class`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct VirtualMethod {
    class: Type,
    slot: u32,
}

/// Each method that a call can reach, with the numbers of the classes that lead to it.
type Targets = IndexMap<FunctionId, Vec<Atom>>;

pub fn run(program: &mut Program<'_>, options: &Options) {
    if program.class_numbers.is_empty() {
        return;
    }
    let mut pass = Devirtualiser {
        options,
        on_tail_cycle: CallGraph::of_tail_calls(program).cycles().into_iter().flatten().collect(),
        targets: FxHashMap::default(),
        dispatchers: FxHashMap::default(),
    };
    program.each_body(|program, id, body| {
        each_block_mut(body, &mut |block| {
            for mut statement in std::mem::take(block) {
                pass.rewrite_call(program, id, &mut statement, block);
                block.push(statement);
            }
        });
    });
}

struct Devirtualiser<'d> {
    options: &'d Options,
    on_tail_cycle: FxHashSet<FunctionId>,
    targets: FxHashMap<VirtualMethod, Targets>,
    dispatchers: FxHashMap<VirtualMethod, FunctionId>,
}

impl Devirtualiser<'_> {
    /// `block` holds the statements before this one, and may be added to.
    fn rewrite_call(&mut self, program: &mut Program<'_>, caller: FunctionId, statement: &mut Stmt, block: &mut Block) {
        let is_tail_call = matches!(statement, Stmt::Return(_));
        let Some(call @ &mut Expr { op: Op::CallMethod(slot), .. }) = statement.expr_mut() else { return };
        let method = VirtualMethod { class: program.atom_type(&program.functions[caller].locals, call.args[0]), slot };
        let targets = self.targets.entry(method).or_insert_with(|| find_targets(program, method));
        if let (Some(&target), 1) = (targets.keys().next(), targets.len()) {
            let owner = declaring_class(program, target);
            let object = program.functions[caller].add_temporary(owner);
            block.push(Stmt::Let(object, Expr::new(Op::Retype(owner), [call.args[0]])));
            call.op = Op::Call(target);
            call.args[0] = object.into();
            return;
        }
        let has_few_targets = self.options.enables("devirtualise") && targets.len() <= MOST_SWITCHED_TARGETS;
        let should_jump = is_tail_call && (self.options.optimise || self.on_tail_cycle.contains(&caller));
        if has_few_targets || should_jump {
            let dispatcher = self.dispatchers.entry(method).or_insert_with(|| add_dispatcher(program, method, targets));
            call.op = Op::Call(*dispatcher);
        }
    }
}

fn find_targets(program: &Program<'_>, method: VirtualMethod) -> Targets {
    let mut targets = Targets::new();
    for (class, table) in program.possible_classes(method.class) {
        let number = Atom::int(*program.class_numbers[&class].start());
        targets.entry(table[method.slot as usize]).or_default().push(number);
    }
    targets
}

fn declaring_class(program: &Program<'_>, method: FunctionId) -> Type {
    program.functions[method].param_types().next().expect("a method takes its object")
}

/// Adds a function that takes an object and the method's arguments, and switches on the object's class.
fn add_dispatcher(program: &mut Program<'_>, method: VirtualMethod, targets: &Targets) -> FunctionId {
    let signature = program.signature(program.slot_type(method.class, method.slot));
    let mut builder = Builder::new(dispatcher_origin(program, method), signature.result);
    let object = builder.param("this", method.class);
    let args: Vec<Atom> = signature.params.iter().map(|&ty| builder.add_param(Local::new(None, ty)).into()).collect();
    let class_number = builder.compute(program, Op::Tag, [object]);
    let mut cases = Vec::new();
    for (&target, class_numbers) in targets {
        let outer = builder.open();
        let this = builder.compute(program, Op::Retype(declaring_class(program, target)), [object]);
        builder.push(Stmt::Return(Expr::new(Op::Call(target), [this].into_iter().chain(args.iter().copied()))));
        cases.push(Case { values: class_numbers.clone(), body: builder.close(outer) });
    }
    builder.push(Stmt::exhaustive_switch(class_number, cases));
    program.add_function(builder.function)
}

fn dispatcher_origin(program: &Program<'_>, method: VirtualMethod) -> Origin {
    let decl = program.types.decl_of(method.class).expect("it is a class");
    let method_name = decl.as_class().expect("it is a class").slots[method.slot as usize].name;
    let path = vec![decl.name, method_name];
    Origin { module: Some(decl.module), path, ..Origin::derived("", &[]) }.variant("dispatch")
}
