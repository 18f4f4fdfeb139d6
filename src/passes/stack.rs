//! Escape analysis: a struct, object, captured variable or closure that cannot outlive its block is made in the
//! frame, where the C compiler can often keep it in registers.
//!
//! ```text
//! void bump(counter c) { c.count++; }
//!
//! counter near = {count = n}, far = {count = n};      // before: both are in the heap
//! bump(near);                                         // after: `near` is in the frame, since `bump` does not keep it
//! kept = far;                                         // `far` escapes, and stays in the heap
//! ```
//!
//! Each use of a local is harmless, or lets its cell escape, or does so only if some other local's cell escapes: that
//! of a copy, or of the parameter that it is passed to. The pass collects these rules for the whole program and solves
//! them. It then only sets the `Storage` of locals; the emitter does the rest.

use super::runtime_limits::FRAME_CELL_WORDS;
use crate::ir::{Expr, Function, FunctionId, LocalId, Op, Program, Stmt, Storage, TailCalls, each_stmt};
use crate::options::Options;
use crate::types::Type;
use crate::types::layout::WORD;
use crate::worklist::Implications;

/// The collector could not find the pointers in a larger cell. It would also make deep recursion costly in stack.
const LARGEST_CELL: u32 = FRAME_CELL_WORDS * WORD;

/// A way in which the cell that a local refers to may be used for longer than a frame would keep it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Escape {
    /// It may be used after the function returns.
    Function(FunctionId, LocalId),
    /// It may be used after the local's block ends, as in the next iteration of a loop. That is no concern of callers.
    Block(FunctionId, LocalId),
}

pub fn run(program: &mut Program<'_>, _: &Options) {
    let mut escapes = Implications::default();
    let mut candidates = Vec::new();
    for id in program.live_functions() {
        let function = &program.functions[id];
        let mut analysis = Analysis { program, id, function, escapes: &mut escapes };
        each_stmt(&function.body, &mut |statement| {
            let candidate = analysis.candidate(statement);
            analysis.note_uses(statement, candidate);
            candidates.extend(candidate.map(|local| (id, local)));
        });
    }
    let escapes = escapes.solve();
    for (id, local) in candidates {
        if !escapes.contains(&Escape::Function(id, local)) && !escapes.contains(&Escape::Block(id, local)) {
            program.functions[id].locals[local].storage = Storage::Stack;
        }
    }
}

/// Adds the rules for one function.
struct Analysis<'a> {
    program: &'a Program<'a>,
    id: FunctionId,
    function: &'a Function,
    escapes: &'a mut Implications<Escape>,
}

impl Analysis<'_> {
    /// The local that a statement declares, if it makes a cell that can be in the frame unless it escapes.
    fn candidate(&self, statement: &Stmt) -> Option<LocalId> {
        let Stmt::Let(id, expr) = statement else { return None };
        let local = self.function.locals[*id];
        // A tail call gives up the frame, so nothing may point into that of a function on a cycle of them.
        if local.mutable || local.storage != Storage::Standard || self.function.tail_calls == TailCalls::OnCycle {
            return None;
        }
        (self.cell_size(expr)? <= LARGEST_CELL).then_some(*id)
    }

    /// The size of the struct, object or closure that an expression makes.
    fn cell_size(&self, expr: &Expr) -> Option<u32> {
        let types = self.program.types;
        match expr.op {
            // A cell in the frame is aligned only to a word.
            Op::Construct(ty, _)
                if self.is_addressed(ty) && types.alignment_in_c(types.field_type(ty, 0, 0)) > WORD =>
            {
                None
            }
            Op::Construct(ty, _) if !types.has_slots(ty) && !types.is_record(ty) => {
                Some(types.cell_layout(ty, 0).whole.size)
            }
            Op::Closure(..) => {
                let captures = expr.args.iter().map(|&capture| self.program.atom_type(&self.function.locals, capture));
                Some(types.closure_layout(captures).whole.size)
            }
            _ => None,
        }
    }

    fn is_addressed(&self, ty: Type) -> bool {
        self.program.addressed_cells.contains(&ty)
    }

    /// `candidate` is the statement's own.
    fn note_uses(&mut self, statement: &Stmt, candidate: Option<LocalId>) {
        for (position, atom) in statement.atoms().iter().enumerate() {
            if let Some(local) = atom.as_local()
                && self.program.types.layout(self.function.locals[local].ty).holds_pointers
            {
                self.note_use(statement, candidate, position, local);
            }
        }
    }

    fn note_use(&mut self, statement: &Stmt, candidate: Option<LocalId>, position: usize, local: LocalId) {
        let escape = Escape::Function(self.id, local);
        let Some(expr) = statement.expr() else { return self.escapes.add_fact(escape) };
        let ty = self.function.locals[local].ty;
        let is_seen_by_c = || self.program.exposed.contains(&ty);
        let is_for_address = self.is_addressed(ty) || self.program.pointer_target(ty).is_some();
        match expr.op {
            // As in C, a pointer to a variable that C has been given is good only to the end of the variable's scope.
            Op::Extern(_) | Op::CallPointer | Op::Hold if is_for_address => {}
            Op::SetField(..) | Op::Element | Op::ElementPart | Op::SetElement if is_for_address && position == 0 => {}
            Op::FieldAddress(..) | Op::ElementAddress(_) if is_for_address => self.note_copy(local, statement),
            Op::Retype(to) if is_for_address && self.program.pointer_target(to).is_some() => {
                self.note_copy(local, statement)
            }
            Op::Field(..) | Op::Tag | Op::Binary(_) => {}
            // A closure's function copies its captures out and forgets the closure, unless C wrote it.
            Op::SetField(..) | Op::CallClosure | Op::IsClosureOf(_) | Op::Capture(..)
                if position == 0 && !is_seen_by_c() => {}
            Op::Call(callee) => self.note_argument(local, callee, position),
            Op::Closure(_, callee) => {
                self.note_argument(local, callee, position);
                self.note_capture(local, candidate);
            }
            Op::Copy => self.note_copy(local, statement),
            Op::Retype(ty) if self.program.class_of(ty).is_some() => self.note_copy(local, statement),
            _ => self.escapes.add_fact(escape),
        }
    }

    fn note_argument(&mut self, local: LocalId, callee: FunctionId, position: usize) {
        let param = self.program.functions[callee].params[position];
        self.escapes.add_rule(Escape::Function(callee, param), Escape::Function(self.id, local));
    }

    /// The collector follows no pointer from the heap into a frame. So a capture escapes unless its closure, which is
    /// given if it is a candidate, ends up in the frame too.
    fn note_capture(&mut self, local: LocalId, closure: Option<LocalId>) {
        let escape = Escape::Function(self.id, local);
        let Some(closure) = closure else { return self.escapes.add_fact(escape) };
        self.escapes.add_rule(Escape::Function(self.id, closure), escape);
        self.escapes.add_rule(Escape::Block(self.id, closure), escape);
    }

    fn note_copy(&mut self, local: LocalId, statement: &Stmt) {
        let id = self.id;
        let Some(copy) = statement.target() else { return self.escapes.add_fact(Escape::Function(id, local)) };
        self.escapes.add_rule(Escape::Function(id, copy), Escape::Function(id, local));
        match statement {
            Stmt::Let(..) => self.escapes.add_rule(Escape::Block(id, copy), Escape::Block(id, local)),
            // A variable that is assigned may have been declared in an outer block.
            _ => self.escapes.add_fact(Escape::Block(id, local)),
        }
    }
}
