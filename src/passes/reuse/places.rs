//! The *places* that hold trees: the fields and globals of the union's type that are assigned. A place can own its
//! tree, and lend it to the code that reads it: see `loans.rs`. This file knows which statements may touch each place.

use super::union::RecursiveUnion;
use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Atom, Expr, Function, FunctionId, LocalId, Location, Op, Program, Stmt, any_stmt, each_stmt};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

/// The C name of the function that registers a finalizer.
const FINALIZE: &str = "lam_finalize";

/// What code may do to some place of a kind: the same field of any struct is one place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// It looks at the tree.
    Read,
    /// It stores a tree, or takes one in order to consume it.
    Write,
}

/// The assigned fields and globals that hold the union. With C in the program there are none, since a signal handler
/// could read one at any moment. So could another task.
pub fn find(program: &Program<'_>, union: &RecursiveUnion) -> IndexSet<Location> {
    let mut places = IndexSet::new();
    if program.uses_c || program.starts_tasks() {
        return places;
    }
    for function in union.functions.iter().map(|&id| &program.functions[id]) {
        let type_of = |atom| program.atom_type(&function.locals, atom);
        each_stmt(&function.body, &mut |statement| {
            let Some(store) = statement.expr() else { return };
            let value = match (store.op, &store.args[..]) {
                (Op::SetGlobal(_), &[value]) => value,
                (Op::SetField(..), &[holder, value]) if !program.keeps_its_fields(type_of(holder)) => value,
                _ => return,
            };
            places.extend(program.location(&function.locals, store).filter(|_| type_of(value) == union.ty));
        });
    }
    places
}

/// A direct read of a place, or a store to one.
#[derive(Clone, Copy, PartialEq)]
pub struct Use {
    pub place: Location,
    /// The struct or object. A global has none.
    pub holder: Option<Atom>,
}

impl RecursiveUnion {
    pub fn place_read_by(&self, program: &Program<'_>, function: &Function, expr: &Expr) -> Option<Use> {
        let (Op::Field(..) | Op::Global(_)) = expr.op else { return None };
        let place = program.location(&function.locals, expr).filter(|place| self.places.contains(place))?;
        // The fields of two subclasses may have one number, and different types.
        (program.expr_type(&function.locals, expr) == self.ty)
            .then(|| Use { place, holder: expr.args.first().copied() })
    }

    /// The place that an operand is put in, by a store or by the making of a struct.
    pub fn place_filled_by(
        &self,
        program: &Program<'_>,
        function: &Function,
        expr: &Expr,
        position: usize,
    ) -> Option<Use> {
        let read = match expr.op {
            Op::Construct(ty, variant) => Expr::new(Op::Field(variant, position as u32), [Atom::zero(ty)]),
            _ => expr.read_of_stored().filter(|read| read.args.len() == position)?,
        };
        self.place_read_by(program, function, &read)
    }

    pub fn place_stored_by(&self, program: &Program<'_>, function: &Function, expr: &Expr) -> Option<Use> {
        self.place_read_by(program, function, &expr.read_of_stored()?)
    }
}

/// Which statements and calls may touch each place.
pub struct Accesses<'a> {
    program: &'a Program<'a>,
    union: &'a RecursiveUnion,
    /// The callees that may make an access, themselves or through others.
    callees: FxHashMap<(Location, Access), FxHashSet<Callee>>,
    /// The places that may be read after a raise, by a handler or by the report of the exception.
    read_after_raises: FxHashSet<Location>,
    /// A finalizer may do anything, and runs inside a call of the runtime.
    has_finalizers: bool,
}

impl<'a> Accesses<'a> {
    pub fn of(program: &'a Program<'a>, union: &'a RecursiveUnion) -> Self {
        let has_finalizers = program.externs.iter().any(|it| it.c_name == FINALIZE);
        let mut this = Self {
            program,
            union,
            callees: FxHashMap::default(),
            read_after_raises: FxHashSet::default(),
            has_finalizers,
        };
        if union.places.is_empty() {
            return this;
        }
        let calls = CallGraph::of(program, |_, _| true);
        let catches = |statement: &Stmt| matches!(statement, Stmt::Try { catches, .. } if catches.any());
        let has_handlers = program.live_functions().iter().any(|&id| any_stmt(&program.functions[id].body, catches));
        for &place in &union.places {
            if has_handlers
                || this.find_callees(&calls, place, Access::Read).contains(&Callee::Function(program.write_exception))
            {
                this.read_after_raises.insert(place);
            }
            for access in [Access::Read, Access::Write] {
                this.callees.insert((place, access), this.find_callees(&calls, place, access));
            }
        }
        this
    }

    /// The most that a statement of a function may do to a place, in itself or in what it calls.
    pub fn by_statement(&self, id: FunctionId, statement: &Stmt, place: Location) -> Option<Access> {
        let callee = statement.expr().and_then(|expr| Callee::of(self.program, &self.program.functions[id], expr));
        match callee {
            Some(callee) => {
                [Access::Write, Access::Read].into_iter().find(|&it| self.callees[&(place, it)].contains(&callee))
            }
            None => self.by_statement_itself(id, statement, place),
        }
    }

    fn by_statement_itself(&self, id: FunctionId, statement: &Stmt, place: Location) -> Option<Access> {
        let (program, function) = (self.program, &self.program.functions[id]);
        if let Stmt::Raise(..) = statement {
            return self.read_after_raises.contains(&place).then_some(Access::Read);
        }
        let expr = statement.expr()?;
        let is_place = |found: Option<Use>| found.is_some_and(|found| found.place == place);
        if is_place(self.union.place_read_by(program, function, expr)) {
            let is_only_looked_at = |local: LocalId| !self.union.is_consumed(id, local);
            return Some(if statement.target().is_some_and(is_only_looked_at) { Access::Read } else { Access::Write });
        }
        let may_finalize =
            self.has_finalizers && matches!(expr.op, Op::Extern(it) if program.externs[it.index()].may_collect);
        (may_finalize || is_place(self.union.place_stored_by(program, function, expr))).then_some(Access::Write)
    }

    /// The callees that may make at least this access.
    fn find_callees(&self, calls: &CallGraph, place: Location, least: Access) -> FxHashSet<Callee> {
        let mut direct = self.program.live_functions();
        direct.retain(|&id| {
            any_stmt(&self.program.functions[id].body, |it| self.by_statement_itself(id, it, place) >= Some(least))
        });
        calls.leading_to(direct.into_iter().map(Callee::Function))
    }
}
