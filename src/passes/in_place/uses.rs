//! What a program does with the values of each type, as far as that decides whether they should have cells.

use crate::ir::call_graph::CallGraph;
use crate::ir::{Expr, Function, Local, Op, Program, RuntimeFunction, each_stmt};
use crate::types::Type;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Uses {
    /// The types that have a constructor in the program, be it in constant data.
    pub constructed: IndexSet<Type, FxBuildHasher>,
    /// Those that are made while the program runs.
    pub allocated: FxHashSet<Type>,
    /// Those that go into another value, or to a closure or method, and so would need a cell. If a type goes nowhere
    /// but to the constructors of one other, it has that one here.
    pub stored: FxHashMap<Type, Option<Type>>,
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
        for id in CallGraph::of_tail_calls(program).cycles().concat() {
            uses.note_sibling_calls(program, &program.functions[id]);
        }
        uses
    }

    fn note(&mut self, program: &Program<'_>, locals: &[Local], expr: &Expr) {
        let operands = expr.args.iter().map(|&arg| program.atom_type(locals, arg));
        match expr.op {
            Op::Construct(ty, _) => {
                self.constructed.insert(ty);
                self.note_stored(operands, Some(ty));
            }
            Op::CallClosure => {
                // A closure gives a record through a box in memory, even for a `None` that would fit a register.
                self.narrow.extend(Some(program.expr_type(locals, expr)).filter(|&ty| program.types.is_union(ty)));
                self.note_stored(operands, None);
            }
            Op::NewArray(_) | Op::ArrayOf(_) | Op::CallMethod(_) => self.note_stored(operands, None),
            // A value that only a global or a closure holds is most often one that is made once and passed around.
            Op::SetGlobal(_) | Op::Closure(..) => {}
            _ if let Some(store) = expr.as_store() => self.note_stored([program.atom_type(locals, store.value)], None),
            Op::Copy | Op::Hold | Op::Field(..) | Op::Tag | Op::Call(_) | Op::Runtime(RuntimeFunction::Prefetch) => {}
            Op::Retype(ty) => self.addressed.extend(operands.chain([ty])),
            _ => self.addressed.extend(operands),
        }
    }

    fn note_stored(&mut self, stored: impl IntoIterator<Item = Type>, holder: Option<Type>) {
        for ty in stored {
            let only_holder = self.stored.entry(ty).or_insert(holder);
            only_holder.take_if(|&mut known| Some(known) != holder);
        }
    }

    pub fn only_holder(&self, ty: Type) -> Option<Type> {
        *self.stored.get(&ty)?
    }

    /// Whether there is anything to gain from holding a type as a record, and nothing to lose in calls.
    pub fn suit_record(&self, ty: Type) -> bool {
        self.allocated.contains(&ty) && self.stored.contains_key(&ty) && !self.narrow.contains(&ty)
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
