//! What running a function may do, beside giving its result.

use crate::ir::{Atom, Effect, FunctionId, Op, Program, Stmt, each_stmt};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// Reads something that can change.
    pub reads: bool,
    pub writes: bool,
    pub raises: bool,
    /// Loops or recurses, and so might not end.
    pub lingers: bool,
}

impl Effects {
    pub const ALL: Self = Self { reads: true, writes: true, raises: true, lingers: true };

    fn add(&mut self, other: Self) {
        *self = Self {
            reads: self.reads || other.reads,
            writes: self.writes || other.writes,
            raises: self.raises || other.raises,
            lingers: self.lingers || other.lingers,
        };
    }

    /// Whether no program could tell in which order the two happen.
    pub fn commutes_with(self, other: Self) -> bool {
        let disturbs = |one: Self, other: Self| {
            (one.writes || one.raises) && (other.writes || other.raises || other.lingers) || one.writes && other.reads
        };
        !disturbs(self, other) && !disturbs(other, self)
    }
}

#[derive(Default)]
pub struct Analysis {
    known: FxHashMap<FunctionId, Effects>,
}

impl Analysis {
    pub fn of_function(&mut self, program: &Program<'_>, id: FunctionId) -> Effects {
        if let Some(&effects) = self.known.get(&id) {
            return effects;
        }
        // Assumes the worst of mutual recursion.
        self.known.insert(id, Effects::ALL);
        let mut effects = Effects::default();
        each_stmt(&program.functions[id].body, &mut |statement| {
            let is_recursion = statement.expr().is_some_and(|expr| expr.op == Op::Call(id));
            effects.add(if is_recursion {
                Effects { lingers: true, ..Effects::default() }
            } else {
                self.of_statement(program, id, statement)
            });
        });
        self.known.insert(id, effects);
        effects
    }

    /// The effects of a statement in a function, without those of the statements inside it.
    pub fn of_statement(&mut self, program: &Program<'_>, id: FunctionId, statement: &Stmt) -> Effects {
        let none = Effects::default();
        let Some(expr) = statement.expr() else {
            return Effects {
                raises: matches!(statement, Stmt::Raise(..)),
                lingers: matches!(statement, Stmt::Loop { .. }),
                ..none
            };
        };
        let type_of = |atom: Atom| program.atom_type(&program.functions[id].locals, atom);
        match (expr.op, program.effect(expr.op)) {
            (Op::Call(callee), _) => self.of_function(program, callee),
            (Op::CallClosure | Op::CallMethod(_) | Op::CallPointer, _) => Effects::ALL,
            (Op::Extern(id), _) if program.externs[id.index()].access.is_foreign() => Effects::ALL,
            (Op::Field(..), _) if program.is_immutable(type_of(expr.args[0])) => none,
            (Op::Element, _) if type_of(expr.args[0]) == crate::types::Type::STRING => none,
            (Op::Global(global), _) if !program.globals[global].assigned => none,
            (Op::Tag, _) | (_, Effect::None) => none,
            (_, Effect::Reads) => Effects { reads: true, ..none },
            (_, Effect::Writes) => Effects { reads: true, writes: true, ..none },
        }
    }
}
