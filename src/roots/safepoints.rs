//! Which operations and functions may collect. Code that cannot collect has no roots, and pays nothing for them.

use super::lending::Lending;
use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Function, FunctionId, Op, Program, Stmt, Storage, any_stmt};
use rustc_hash::FxHashSet;

/// An operation that may collect, by who keeps its operands alive meanwhile.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Safepoint {
    /// Makes one cell, and collects only when the current block is full. The maker roots the cell's fields.
    Cell,
    /// Calls Lam code, which roots what it needs of its arguments, for as long as it needs them.
    Call,
    /// Calls C, or makes an array. The caller roots the operands.
    Native,
}

pub struct Safepoints {
    pub lending: Lending,
    collecting: FxHashSet<Callee>,
    /// The methods that C may call through a method table.
    exposed_methods: FxHashSet<FunctionId>,
    /// The indirect calls that may reach C, or a function that C also calls.
    shared_with_c: FxHashSet<Callee>,
}

impl Safepoints {
    pub fn of(program: &Program<'_>, optimise: bool) -> Self {
        let calls = CallGraph::of(program, |_, _| true);
        let is_exposed = |class| program.exposed.contains(&program.types.named(class, &[]));
        let exposed_tables = program.method_tables.iter().filter(|(class, _)| is_exposed(**class));
        let exposed_methods: FxHashSet<_> = exposed_tables.flat_map(|(_, table)| table).copied().collect();
        let is_shared = |callee: &Callee| match *callee {
            Callee::Function(_) => false,
            Callee::Closure(ty) => program.exposed.contains(&ty),
            Callee::Method(class, slot) => {
                program.exposed.contains(&class)
                    || program.possible_classes(class).any(|(_, table)| exposed_methods.contains(&table[slot as usize]))
            }
        };
        let shared_with_c: FxHashSet<_> = calls.graph.node_weights().copied().filter(is_shared).collect();

        let lending = Lending::of(program, &calls, optimise);
        let allocates = |&id: &FunctionId| {
            let function = &program.functions[id];
            lending.allocates_box(program, function)
                || any_stmt(&function.body, |statement| own_safepoint(program, function, statement).is_some())
        };
        let allocating = program.live_functions().into_iter().filter(allocates);
        let collecting = calls.leading_to(allocating.map(Callee::Function).chain(shared_with_c.clone()));
        Self { lending, collecting, exposed_methods, shared_with_c }
    }

    pub fn collects(&self, callee: Callee) -> bool {
        self.collecting.contains(&callee)
    }

    pub fn function_collects(&self, id: FunctionId) -> bool {
        self.collects(Callee::Function(id))
    }

    pub fn is_shared_with_c(&self, callee: Callee) -> bool {
        self.shared_with_c.contains(&callee)
    }

    pub fn is_exposed_method(&self, id: FunctionId) -> bool {
        self.exposed_methods.contains(&id)
    }

    /// Whether the statement itself may collect, and how.
    pub fn of_statement(&self, program: &Program<'_>, function: &Function, statement: &Stmt) -> Option<Safepoint> {
        match Callee::of(program, function, statement.expr()?) {
            Some(callee) => self.collects(callee).then_some(Safepoint::Call),
            None => own_safepoint(program, function, statement),
        }
    }
}

/// The safepoints that are not calls of Lam code.
fn own_safepoint(program: &Program<'_>, function: &Function, statement: &Stmt) -> Option<Safepoint> {
    let storage = match statement {
        Stmt::Return(_) => Some(function.result_storage),
        _ => statement.target().map(|local| function.locals[local].storage),
    };
    match statement.expr()?.op {
        Op::CallPointer => Some(Safepoint::Native),
        Op::Extern(id) if program.externs[id.index()].may_collect => Some(Safepoint::Native),
        Op::Runtime(function) if function.may_collect() => Some(Safepoint::Native),
        _ if storage != Some(Storage::Standard) => None,
        Op::Construct(ty, _) if program.types.is_record(ty) => None,
        Op::Construct(..) | Op::Closure(..) => Some(Safepoint::Cell),
        Op::NewArray(_) | Op::ArrayOf(_) => Some(Safepoint::Native),
        _ => None,
    }
}
