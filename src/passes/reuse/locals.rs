//! A function's locals of the union's type: numbers for them, sets of them, and which are live after each statement.

use crate::ir::{Atom, Function, LocalId, Stmt, liveness};
use crate::types::Type;
use rustc_hash::FxHashMap;

/// One of the function's locals of the union's type. They are numbered from 0, so that a set of them is small.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Var(u8);

impl Var {
    pub const MIN: Self = Self(u8::MIN);
    pub const MAX: Self = Self(u8::MAX);
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct VarSet {
    bits: u128,
}

impl VarSet {
    const CAPACITY: usize = u128::BITS as usize;

    pub fn contains(self, var: Var) -> bool {
        self.bits & (1 << var.0) != 0
    }

    pub fn insert(&mut self, var: Var) {
        self.bits |= 1 << var.0;
    }

    pub fn remove(&mut self, var: Var) {
        self.bits &= !(1 << var.0);
    }

    pub fn iter(self) -> impl Iterator<Item = Var> {
        (0..Self::CAPACITY as u8).map(Var).filter(move |&var| self.contains(var))
    }

    pub fn union(self, other: Self) -> Self {
        Self { bits: self.bits | other.bits }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { bits: self.bits & other.bits }
    }

    pub fn is_disjoint(self, other: Self) -> bool {
        self.bits & other.bits == 0
    }
}

impl FromIterator<Var> for VarSet {
    fn from_iter<I: IntoIterator<Item = Var>>(vars: I) -> Self {
        let mut set = Self::default();
        vars.into_iter().for_each(|var| set.insert(var));
        set
    }
}

/// The numbering.
pub struct Vars {
    locals: Vec<LocalId>,
    by_local: FxHashMap<LocalId, Var>,
}

impl Vars {
    /// Numbers the locals of a type, unless they are too many for a `VarSet`.
    pub fn of(function: &Function, ty: Type) -> Option<Self> {
        let all_locals = (0..function.locals.len()).map(LocalId::new);
        let locals: Vec<_> = all_locals.filter(|&local| function.locals[local].ty == ty).collect();
        if locals.len() > VarSet::CAPACITY {
            return None;
        }
        let by_local = locals.iter().copied().zip((0..).map(Var)).collect();
        Some(Self { locals, by_local })
    }

    pub fn var(&self, local: LocalId) -> Option<Var> {
        self.by_local.get(&local).copied()
    }

    pub fn local(&self, var: Var) -> LocalId {
        self.locals[usize::from(var.0)]
    }

    /// Those of the atoms that are locals of the type.
    pub fn among(&self, atoms: &[Atom]) -> VarSet {
        atoms.iter().filter_map(|atom| self.var(atom.as_local()?)).collect()
    }

    pub fn locals_in(&self, set: VarSet) -> Vec<LocalId> {
        self.locals.iter().copied().filter(|local| set.contains(self.by_local[local])).collect()
    }
}

pub struct Liveness<'v> {
    vars: &'v Vars,
    /// The locals that a statement counts as reading.
    reads: Box<dyn Fn(&Stmt) -> VarSet + 'v>,
    /// By the statement's address.
    after: FxHashMap<*const Stmt, VarSet>,
}

impl<'v> Liveness<'v> {
    pub fn of(function: &Function, vars: &'v Vars) -> Self {
        Self::with_reads(function, vars, |statement| vars.among(statement.atoms()))
    }

    pub fn with_reads(function: &Function, vars: &'v Vars, reads: impl Fn(&Stmt) -> VarSet + 'v) -> Self {
        let mut this = Self { vars, reads: Box::new(reads), after: FxHashMap::default() };
        liveness::solve(&mut this, &function.body);
        this
    }

    /// The locals whose present values may be read after a statement with an expression.
    pub fn after(&self, statement: &Stmt) -> VarSet {
        self.after[&std::ptr::from_ref(statement)]
    }
}

impl liveness::Client for Liveness<'_> {
    type Set = VarSet;

    fn add_all(set: &mut VarSet, other: &VarSet) {
        *set = set.union(*other);
    }

    fn remove_written(&mut self, statement: &Stmt, live: &mut VarSet) {
        if let Some(var) = statement.target().and_then(|local| self.vars.var(local)) {
            live.remove(var);
        }
    }

    fn add_read(&mut self, statement: &Stmt, live: &mut VarSet) {
        self.after.insert(statement, *live);
        *live = live.union((self.reads)(statement));
    }
}
