//! Specialisation: a function that is given a known closure is copied, and the copy takes that closure's captures
//! instead. In the copy the closure is known, so its calls are direct, and recursive calls find the copy again.
//!
//! A closure is a function with some arguments supplied, so one that captures a known closure is treated alike.

use super::Simplifier;
use super::rewrite::Rewriter;
use crate::ir::{Atom, Atoms, Expr, Function, FunctionId, Local, LocalId, Op, Stmt, each_stmt};

/// Ends chains such as those of continuations, where each copy makes a new closure for the next.
const MOST_GENERATIONS: u32 = 5;
const LARGEST_COPY: usize = 600;
const MOST_PARAMS: usize = 16;

/// A function, and for some of its parameters the `Op::Closure` that made the argument and how many captures it has.
pub type Key = (FunctionId, Vec<(usize, Op, usize)>);

pub fn budget(program_size: usize) -> usize {
    5_000 + 2 * program_size
}

/// Whether a function calls a parameter, or hands it to something that might.
fn may_call(function: &Function, param: LocalId) -> bool {
    let mut found = false;
    each_stmt(&function.body, &mut |statement| {
        found |= statement.expr().is_some_and(|expr| match expr.op {
            Op::CallClosure => expr.args[0] == param.into(),
            Op::Call(_) | Op::Closure(..) => expr.args.contains(&param.into()),
            _ => false,
        });
    });
    found && !function.locals[param].mutable
}

impl Rewriter<'_, '_, '_> {
    /// The same call or closure on a specialised function, if there is one worth having.
    pub fn specialise(&mut self, expr: &Expr) -> Option<Expr> {
        let id = expr.op.function()?;
        let closure_at = |&arg: &Atom| self.made(arg).filter(|made| matches!(made.op, Op::Closure(..))).cloned();
        let closures: Vec<_> = expr.args.iter().map(closure_at).collect();
        closures.iter().flatten().next()?;
        let callee = self.simplifier.summary(id);
        let (mut known, mut args) = (Vec::new(), Atoms::new());
        for (place, closure) in closures.into_iter().enumerate() {
            match closure.filter(|_| may_call(&callee.function, callee.function.params[place])) {
                Some(closure) => {
                    known.push((place, closure.op, closure.args.len()));
                    args.extend(closure.args);
                }
                None => args.push(expr.args[place]),
            }
        }
        if known.is_empty() || args.len() > MOST_PARAMS || callee.size > LARGEST_COPY {
            return None;
        }
        let mut op = expr.op;
        *op.function_mut()? = self.simplifier.specialisation((id, known), &callee.function, callee.size)?;
        Some(Expr { op, args })
    }
}

impl Simplifier<'_, '_> {
    fn specialisation(&mut self, key: Key, original: &Function, size: usize) -> Option<FunctionId> {
        if let Some(&id) = self.specialisations.get(&key) {
            return Some(id);
        }
        let ancestors = key.1.iter().filter_map(|(_, op, _)| op.function()).chain([key.0]);
        let generation = 1 + ancestors.filter_map(|id| self.generations.get(&id)).max().unwrap_or(&0);
        self.specialisation_budget =
            self.specialisation_budget.checked_sub(size).filter(|_| generation <= MOST_GENERATIONS)?;

        let origin = original.origin.variant(original.origin.variant.unwrap_or("with"));
        let mut copy = Function { origin, ..original.clone() };
        for &(place, op, captures) in key.1.iter().rev() {
            let lambda = &self.program.functions[op.function()?];
            let add = |&param: &LocalId| copy.add_local(Local { mutable: false, ..lambda.locals[param] });
            let captures: Vec<_> = lambda.params[..captures].iter().map(add).collect();
            let closure = Expr::new(op, captures.iter().map(|&capture| capture.into()));
            copy.body.insert(0, Stmt::Let(copy.params[place], closure));
            copy.params.splice(place..=place, captures);
            copy.origin.partner = Some(Box::new(lambda.origin.clone()));
        }
        let id = self.program.add_function(copy);
        self.generations.insert(id, generation);
        self.specialisations.insert(key, id);
        self.summary(id);
        Some(id)
    }
}
