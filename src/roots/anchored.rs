//! Finds the locals that need no root, because something else keeps their value alive for the whole call.
//!
//! Constant data is anchored. So is a parameter that every caller goes on to use, since the callers root it; and so is
//! a copy of an anchored value, or a field of one that never changes. In
//!
//! ```text
//! int eval(expr e, env vars) => switch e { case Add[a, b] => eval(a, vars) + eval(b, vars); ... };
//! ```
//!
//! nothing is stored at all, if the first caller keeps the expression and the variables.

use super::Analysed;
use crate::ir::{Atom, Expr, FunctionId, Linkage, LocalId, Op, Program, Stmt, Storage, each_stmt};
use crate::types::Type;
use crate::worklist::Implications;
use rustc_hash::FxHashSet;

type Variable = (FunctionId, LocalId);

pub struct Anchored {
    /// The others: those that may be the only way to their value.
    loose: FxHashSet<Variable>,
}

impl Anchored {
    pub fn of(program: &Program<'_>, functions: &[Analysed]) -> Self {
        let mut flows = Flows { program, changing: changing_types(program), loose: Implications::default() };
        functions.iter().for_each(|function| flows.add_function(function));
        Self { loose: flows.loose.solve() }
    }

    pub fn contains(&self, function: FunctionId, local: LocalId) -> bool {
        !self.loose.contains(&(function, local))
    }
}

/// The types whose fields are assigned somewhere. `reuse` does that to unions too, and C may do it to anything.
fn changing_types(program: &Program<'_>) -> FxHashSet<Type> {
    let mut changing = program.exposed.clone();
    program.each_reachable_expr(|user, expr| {
        if let (Some(user), Op::SetField(..)) = (user, expr.op) {
            changing.insert(program.atom_type(&program.functions[user].locals, expr.args[0]));
        }
    });
    changing
}

struct Flows<'f> {
    program: &'f Program<'f>,
    changing: FxHashSet<Type>,
    /// Which variables are loose, and which are if others are.
    loose: Implications<Variable>,
}

impl Flows<'_> {
    fn add_function(&mut self, analysed: &Analysed) {
        let (id, function) = (analysed.id, &self.program.functions[analysed.id]);
        if function.linkage != Linkage::Internal {
            function.params.iter().for_each(|&param| self.loose.add_fact((id, param)));
        }
        // A cell in the frame needs no root, but what it holds does.
        let in_frame = (0..function.locals.len()).filter(|&index| function.locals[index].storage == Storage::Stack);
        in_frame.for_each(|index| self.loose.add_fact((id, LocalId::new(index))));
        analysed.references.pinned.iter().for_each(|&local| self.loose.add_fact((id, local)));
        each_stmt(&function.body, &mut |statement| {
            let Some(expr) = statement.expr() else { return };
            if let Some(target) = statement.target().filter(|&local| !analysed.references.of_local(local).is_empty()) {
                self.add_definition((id, target), expr);
            }
            if let Op::Call(callee) = expr.op {
                self.add_call(analysed, statement, callee);
            }
        });
    }

    fn add_definition(&mut self, target: Variable, expr: &Expr) {
        let (program, function) = (self.program, &self.program.functions[target.0]);
        let operand_type = || program.atom_type(&function.locals, expr.args[0]);
        let is_pure = || program.is_pure(&function.locals, expr);
        match expr.op {
            Op::Global(_) if is_pure() => {}
            Op::Copy => self.add_edge(target.0, expr.args[0], target),
            Op::Retype(_) if program.types.layout(operand_type()).holds_pointers => {
                self.add_edge(target.0, expr.args[0], target)
            }
            Op::Construct(ty, _) if program.types.is_record(ty) => {
                expr.args.iter().for_each(|&field| self.add_edge(target.0, field, target))
            }
            Op::Field(..) if program.types.is_record(operand_type()) => self.add_edge(target.0, expr.args[0], target),
            Op::Field(..) if is_pure() && !self.changing.contains(&operand_type()) => {
                self.add_edge(target.0, expr.args[0], target)
            }
            _ => self.loose.add_fact(target),
        }
    }

    fn add_call(&mut self, caller: &Analysed, call: &Stmt, callee: FunctionId) {
        let Some((_, survivors)) = caller.liveness.safepoints.get(&std::ptr::from_ref(call)) else { return };
        for (&argument, &param) in call.atoms().iter().zip(&self.program.functions[callee].params) {
            if !caller.references.of_atom(argument).all(|reference| survivors.contains(reference)) {
                self.add_edge(caller.id, argument, (callee, param));
            }
        }
    }

    fn add_edge(&mut self, function: FunctionId, source: Atom, target: Variable) {
        if let Atom::Local(source) = source {
            self.loose.add_rule((function, source), target);
        }
    }
}
