//! What a program does with the values of each type, as far as that decides whether they should have cells.

use crate::ir::call_graph::CallGraph;
use crate::ir::{Expr, Function, Local, Op, Program, RuntimeFunction, Stmt, any_stmt, each_stmt};
use crate::types::Type;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

#[derive(Default)]
pub struct Uses {
    /// The types that have a constructor in the program, be it in constant data.
    pub constructed: IndexSet<Type, FxBuildHasher>,
    /// Those that are made while the program runs.
    pub allocated: FxHashSet<Type>,
    /// Those that go into another value, or to a closure or method, and so would need a cell.
    pub stored: FxHashSet<Type>,
    /// Those whose address is used, or that the runtime reads.
    pub addressed: FxHashSet<Type>,
    /// Those that must stay one word wide, or calls would cost more.
    pub narrow: FxHashSet<Type>,
}

impl Uses {
    pub fn of(program: &Program<'_>) -> Self {
        let mut uses = Self::default();
        program.each_reachable_expr(|user, expr| {
            let locals = user.map_or(&[][..], |id| &program.functions[id].locals);
            uses.note(program, locals, expr);
            if let (Some(_), Op::Construct(ty, _)) = (user, expr.op) {
                uses.allocated.insert(ty);
            }
        });
        for cycle in CallGraph::of_tail_calls(program).cycles() {
            let members = cycle.iter().map(|&id| &program.functions[id]);
            if members.clone().any(tail_calls_closure) {
                members.for_each(|member| uses.note_sibling_calls(program, member));
            }
        }
        uses
    }

    fn note(&mut self, program: &Program<'_>, locals: &[Local], expr: &Expr) {
        let operands = expr.args.iter().map(|&arg| program.atom_type(locals, arg));
        match expr.op {
            Op::Construct(ty, _) => {
                self.constructed.insert(ty);
                self.stored.extend(operands);
            }
            Op::CallClosure => {
                // A closure gives a record in a new box, even if the value is a constant or had a cell already.
                self.narrow.insert(program.expr_type(locals, expr));
                self.stored.extend(operands);
            }
            Op::NewArray(_) | Op::ArrayOf(_) | Op::CallMethod(_) => self.stored.extend(operands),
            // A value that only a global or a closure holds is most often one that is made once and passed around.
            Op::SetGlobal(_) | Op::Closure(..) => {}
            _ if let Some(store) = expr.as_store() => _ = self.stored.insert(program.atom_type(locals, store.value)),
            Op::Copy | Op::Hold | Op::Field(..) | Op::Tag | Op::Call(_) | Op::Runtime(RuntimeFunction::Prefetch) => {}
            _ => self.addressed.extend(operands),
        }
    }

    /// The C compiler makes jumps of a cycle's calls only if they pass no record: see `sibling_calls`.
    fn note_sibling_calls(&mut self, program: &Program<'_>, function: &Function) {
        self.narrow.extend(function.param_types().chain([function.result]));
        each_stmt(&function.body, &mut |statement| {
            if let Some(Expr { op: Op::CallClosure, args }) = statement.expr() {
                self.narrow.extend(args.iter().map(|&arg| program.atom_type(&function.locals, arg)));
            }
        });
    }
}

fn tail_calls_closure(function: &Function) -> bool {
    any_stmt(&function.body, |statement| matches!(statement, Stmt::Return(Expr { op: Op::CallClosure, .. })))
}
