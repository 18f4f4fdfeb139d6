//! What running a function may do, besides giving its result. `fuse` asks, to know whether it may interleave calls.

use crate::ir::{Effect, Expr, FunctionId, Op, Program, Stmt, each_stmt};
use crate::types::Type;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct Effects {
    /// Reads something that can change.
    reads: bool,
    writes: bool,
    raises: bool,
    /// Loops or recurses, and so might never end.
    may_diverge: bool,
}

impl Effects {
    pub const NONE: Self = Self { reads: false, writes: false, raises: false, may_diverge: false };
    pub const ALL: Self = Self { reads: true, writes: true, raises: true, may_diverge: true };

    fn add(&mut self, other: Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
        self.raises |= other.raises;
        self.may_diverge |= other.may_diverge;
    }

    /// Whether no program could tell in which order the two happen.
    pub fn commutes_with(self, other: Self) -> bool {
        !self.interferes_with(other) && !other.interferes_with(self)
    }

    fn interferes_with(self, other: Self) -> bool {
        let changes_its_input = self.writes && other.reads;
        changes_its_input || self.is_observable() && (other.is_observable() || other.may_diverge)
    }

    fn is_observable(self) -> bool {
        self.writes || self.raises
    }
}

/// Remembers the effects of the functions that it has been asked about.
#[derive(Default)]
pub struct Analysis {
    known: FxHashMap<FunctionId, Effects>,
}

impl Analysis {
    pub fn of_function(&mut self, program: &Program<'_>, id: FunctionId) -> Effects {
        if let Some(&effects) = self.known.get(&id) {
            return effects;
        }
        // If a callee leads back here, it assumes the worst.
        self.known.insert(id, Effects::ALL);
        let mut effects = Effects::NONE;
        each_stmt(&program.functions[id].body, &mut |statement| {
            if statement.expr().is_some_and(|expr| expr.op == Op::Call(id)) {
                effects.may_diverge = true;
            } else {
                effects.add(self.of_statement(program, id, statement));
            }
        });
        self.known.insert(id, effects);
        effects
    }

    /// The effects of a statement in a function, without those of the statements inside it.
    pub fn of_statement(&mut self, program: &Program<'_>, id: FunctionId, statement: &Stmt) -> Effects {
        match statement {
            Stmt::Raise(..) => Effects { raises: true, ..Effects::NONE },
            Stmt::Loop { .. } => Effects { may_diverge: true, ..Effects::NONE },
            _ => statement.expr().map_or(Effects::NONE, |expr| self.of_expr(program, id, expr)),
        }
    }

    fn of_expr(&mut self, program: &Program<'_>, id: FunctionId, expr: &Expr) -> Effects {
        let locals = &program.functions[id].locals;
        match expr.op {
            Op::Call(callee) => self.of_function(program, callee),
            Op::CallClosure | Op::CallMethod(_) | Op::CallPointer => Effects::ALL,
            Op::Extern(id) if program.externs[id.index()].access.is_foreign() => Effects::ALL,
            // The library stores into a string only while making it, before any other function can read it.
            Op::Element if program.atom_type(locals, expr.args[0]) == Type::STRING => Effects::NONE,
            _ if program.is_pure(locals, expr) => Effects::NONE,
            op => Effects { reads: true, writes: program.effect(op) == Effect::Writes, ..Effects::NONE },
        }
    }
}
