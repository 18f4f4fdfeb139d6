//! Escape analysis: a struct, object, captured variable or closure that cannot outlive its block is made in the
//! frame, where the C compiler can often keep it in registers.

use crate::ir::{Atom, Expr, Function, FunctionId, LocalId, Op, Program, Stmt, Storage, TailCalls, each_stmt};
use crate::options::Options;
use crate::types::layout::WORD;
use rustc_hash::{FxHashMap, FxHashSet};

/// A larger cell would make deep recursion too costly in stack.
const LARGEST_CELL: u32 = 256;

/// Something that may be true of what a local refers to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    /// It may outlive the function.
    Escapes(FunctionId, LocalId),
    /// It may outlive the local's block.
    Leaves(FunctionId, LocalId),
}

#[derive(Default)]
struct Escapes {
    implied: FxHashMap<Fact, Vec<Fact>>,
    pending: Vec<Fact>,
}

impl Escapes {
    fn imply(&mut self, cause: Fact, consequence: Fact) {
        self.implied.entry(cause).or_default().push(consequence);
    }

    fn note(&mut self, program: &Program<'_>, id: FunctionId, statement: &Stmt) {
        let function = &program.functions[id];
        let op = statement.expr().map(|expr| expr.op);
        for (place, atom) in statement.atoms().iter().enumerate() {
            let Some(local) = atom.as_local().filter(|&it| program.types.layout(function.locals[it].ty).holds_pointers)
            else {
                continue;
            };
            let (escapes, leaves) = (Fact::Escapes(id, local), Fact::Leaves(id, local));
            if let Some(Op::Call(callee) | Op::Closure(_, callee)) = op {
                self.imply(Fact::Escapes(callee, program.functions[callee].params[place]), escapes);
            }
            match (op, statement) {
                (Some(Op::Field(..) | Op::Tag | Op::Binary(_) | Op::Call(_)), _) => {}
                // A closure's function copies its captures out and forgets the closure, unless C wrote it.
                (Some(Op::SetField(..) | Op::CallClosure), _)
                    if place == 0 && !program.exposed.contains(&function.locals[local].ty) => {}
                (Some(Op::Retype(ty)), _) if program.class_of(ty).is_none() => self.pending.push(escapes),
                (Some(Op::Copy | Op::Retype(_)), &(Stmt::Let(holder, _) | Stmt::Assign(holder, _))) => {
                    self.imply(Fact::Escapes(id, holder), escapes);
                    match statement {
                        Stmt::Let(..) => self.imply(Fact::Leaves(id, holder), leaves),
                        _ => self.pending.push(leaves),
                    }
                }
                // The collector follows no pointer from the heap into a frame, so a closure in the heap is an escape.
                (Some(Op::Closure(..)), &Stmt::Let(closure, _)) if may_be_in_frame(program, function, statement) => {
                    self.imply(Fact::Escapes(id, closure), escapes);
                    self.imply(Fact::Leaves(id, closure), escapes);
                }
                _ => self.pending.push(escapes),
            }
        }
    }

    fn solve(mut self) -> FxHashSet<Fact> {
        let mut facts = FxHashSet::default();
        while let Some(fact) = self.pending.pop() {
            facts.insert(fact);
            self.pending.extend(self.implied.remove(&fact).into_iter().flatten());
        }
        facts
    }
}

pub fn run(program: &mut Program<'_>, _: &Options) {
    let mut escapes = Escapes::default();
    let mut cells = Vec::new();
    for id in program.live_functions() {
        let function = &program.functions[id];
        each_stmt(&function.body, &mut |statement| {
            escapes.note(program, id, statement);
            cells.extend(
                statement.target().filter(|_| may_be_in_frame(program, function, statement)).map(|it| (id, it)),
            );
        });
    }
    let facts = escapes.solve();
    for (id, local) in cells {
        if !facts.contains(&Fact::Escapes(id, local)) && !facts.contains(&Fact::Leaves(id, local)) {
            program.functions[id].locals[local].storage = Storage::Stack;
        }
    }
}

/// Whether a statement makes a cell that can be in the frame, if it does not escape.
fn may_be_in_frame(program: &Program<'_>, function: &Function, statement: &Stmt) -> bool {
    let Stmt::Let(local, Expr { op, args }) = statement else { return false };
    let (types, local) = (program.types, function.locals[*local]);
    let size = match *op {
        Op::Construct(ty, _) if !types.has_slots(ty) && !types.is_c_struct(ty) => types.cell_layout(ty, 0).whole.size,
        Op::Closure(..) => {
            let room = |&capture: &Atom| types.layout(program.atom_type(&function.locals, capture)).size;
            2 * WORD + args.iter().map(|capture| room(capture).next_multiple_of(WORD)).sum::<u32>()
        }
        _ => return false,
    };
    let is_free_to_choose = function.tail_calls != TailCalls::OnCycle && local.storage == Storage::Standard;
    is_free_to_choose && !local.mutable && size <= LARGEST_CELL
}
