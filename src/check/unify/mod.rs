//! Inference variables, and making two types equal.
//!
//! Variables that are known to be equal form one set in a union-find table. A set is either bound to a type, or still
//! open, and then has the traits that its type must have: the type of `1` is open, but must be a number.

pub mod trait_set;

use crate::check::tree::FunctionId;
use crate::source::Name;
use crate::types::{Signature, Type, TypeKind, Types};
use ena::unify::{InPlaceUnificationTable, NoError, UnifyKey, UnifyValue};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use trait_set::TraitSet;

/// The program's types, and what inference has learnt of the variables in them.
pub struct Unifier {
    types: Types,
    // Even a look-up shortens paths in the table, so it changes behind a shared reference.
    variables: RefCell<InPlaceUnificationTable<Variable>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Variable(u32);

#[derive(Clone, Copy, Debug)]
enum State {
    Bound(Type),
    Open(Open),
}

/// A variable that is not yet bound.
#[derive(Clone, Copy, Debug)]
pub struct Open {
    pub traits: TraitSet,
    pub rigid: Option<Rigid>,
}

/// An `'a` that a function names. It stands for every type, so it is never bound.
#[derive(Clone, Copy, Debug)]
pub struct Rigid {
    pub name: Name,
    pub function: FunctionId,
}

/// Why two types cannot be made equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clash {
    Different,
    ContainsItself,
    TooLarge,
}

impl UnifyKey for Variable {
    type Value = State;

    fn index(&self) -> u32 {
        self.0
    }

    fn from_index(index: u32) -> Self {
        Self(index)
    }

    fn tag() -> &'static str {
        "Variable"
    }
}

impl UnifyValue for State {
    type Error = NoError;

    fn unify_values(first: &Self, second: &Self) -> Result<Self, NoError> {
        Ok(match (*first, *second) {
            (Self::Open(a), Self::Open(b)) => {
                Self::Open(Open { traits: a.traits.with(b.traits), rigid: a.rigid.or(b.rigid) })
            }
            (bound @ Self::Bound(_), _) | (_, bound) => bound,
        })
    }
}

impl Open {
    /// Whether the variable can also have `traits`. A rigid one is never just "something with a `null`".
    fn admits(self, traits: TraitSet) -> bool {
        self.traits.with(traits).is_satisfiable() && (self.rigid.is_none() || traits != TraitSet::NULLABLE)
    }
}

impl Unifier {
    pub fn new(types: Types) -> Self {
        Self { types, variables: RefCell::default() }
    }

    pub fn types(&self) -> &Types {
        &self.types
    }

    pub fn types_mut(&mut self) -> &mut Types {
        &mut self.types
    }

    pub fn into_types(self) -> Types {
        self.types
    }

    pub fn fresh(&self) -> Type {
        self.fresh_of(TraitSet::NONE)
    }

    pub fn fresh_of(&self, traits: impl Into<TraitSet>) -> Type {
        self.new_variable(Open { traits: traits.into(), rigid: None })
    }

    pub fn fresh_rigid(&self, traits: TraitSet, rigid: Rigid) -> Type {
        self.new_variable(Open { traits, rigid: Some(rigid) })
    }

    fn new_variable(&self, open: Open) -> Type {
        Type::var(self.variables.borrow_mut().new_key(State::Open(open)).0)
    }

    /// Looks through bound variables. An open one comes back as the one representative of all that are equal to it.
    pub fn shallow(&self, ty: Type) -> Type {
        let Some(index) = ty.as_var() else { return ty };
        let mut variables = self.variables.borrow_mut();
        let root = variables.find(Variable(index));
        match variables.probe_value(root) {
            State::Bound(bound) => bound,
            State::Open(_) => Type::var(root.0),
        }
    }

    pub fn kind(&self, ty: Type) -> TypeKind {
        self.types.kind(self.shallow(ty))
    }

    /// What is known of a variable, unless it is bound or `ty` is no variable.
    pub fn open(&self, ty: Type) -> Option<Open> {
        match self.variables.borrow_mut().probe_value(Variable(ty.as_var()?)) {
            State::Open(open) => Some(open),
            State::Bound(_) => None,
        }
    }

    pub fn is_rigid(&self, ty: Type) -> bool {
        self.open(ty).is_some_and(|open| open.rigid.is_some())
    }

    /// The traits that an open variable must have.
    pub fn traits_of(&self, ty: Type) -> TraitSet {
        self.open(ty).map_or(TraitSet::NONE, |open| open.traits)
    }

    /// Whether later code may still decide what the type is.
    pub fn is_undecided(&self, ty: Type) -> bool {
        self.open(ty).is_some_and(|open| open.rigid.is_none())
    }

    /// Whether nothing at all is known of the type.
    pub fn is_unknown(&self, ty: Type) -> bool {
        self.open(ty).is_some_and(|open| open.rigid.is_none() && !open.traits.is_scalar())
    }

    /// Whether an open variable is more than the type of a literal.
    pub fn has_no_default(&self, var: Type) -> bool {
        self.is_unknown(var) || !self.is_undecided(var)
    }

    /// Demands some traits of a type, if it can have them.
    pub fn restrict(&self, ty: Type, traits: impl Into<TraitSet>) -> bool {
        let traits = traits.into();
        match (ty.as_var(), self.open(ty)) {
            (Some(index), Some(open)) => {
                let admitted = open.admits(traits);
                if admitted {
                    self.variables.borrow_mut().union_value(Variable(index), State::Open(Open { traits, rigid: None }));
                }
                admitted
            }
            _ => traits.admits(&self.types, self.shallow(ty)),
        }
    }

    /// Makes two types equal, or changes nothing.
    pub fn unify(&self, a: Type, b: Type) -> Result<(), Clash> {
        if a == b {
            return Ok(());
        }
        let snapshot = self.variables.borrow_mut().snapshot();
        let result = self.unify_parts(a, b, &mut (2 * Types::SIZE_LIMIT));
        match result {
            Ok(()) => self.variables.borrow_mut().commit(snapshot),
            Err(_) => self.variables.borrow_mut().rollback_to(snapshot),
        }
        result
    }

    /// `fuel` limits the steps, because a few lines can describe a type of exponential size.
    fn unify_parts(&self, a: Type, b: Type, fuel: &mut u32) -> Result<(), Clash> {
        let (a, b) = (self.shallow(a), self.shallow(b));
        if a == b {
            return Ok(());
        }
        *fuel = fuel.checked_sub(1).ok_or(Clash::TooLarge)?;
        if a == Type::ERROR || b == Type::ERROR {
            self.give_up_on(a);
            self.give_up_on(b);
            return Ok(());
        }
        match (a.as_var(), b.as_var()) {
            (Some(first), Some(second)) => self.merge(Variable(first), Variable(second)),
            (Some(index), None) => self.bind(Variable(index), b, fuel),
            (None, Some(index)) => self.bind(Variable(index), a, fuel),
            (None, None) => {
                let (a, b) = (self.types.kind(a), self.types.kind(b));
                if !a.has_same_outside(&b) {
                    return Err(Clash::Different);
                }
                a.parts().zip(b.parts()).try_for_each(|(a, b)| self.unify_parts(a, b, fuel))
            }
        }
    }

    fn merge(&self, first: Variable, second: Variable) -> Result<(), Clash> {
        let (Some(a), Some(b)) = (self.open(Type::var(first.0)), self.open(Type::var(second.0))) else {
            return Err(Clash::Different);
        };
        // Functions that call each other may name one variable each; `generalise` checks that each keeps its own apart.
        let are_of_one_function = a.rigid.zip(b.rigid).is_some_and(|(a, b)| a.function == b.function);
        if are_of_one_function || !a.admits(b.traits) || !b.admits(a.traits) {
            return Err(Clash::Different);
        }
        self.variables.borrow_mut().union(first, second);
        Ok(())
    }

    fn bind(&self, variable: Variable, ty: Type, fuel: &mut u32) -> Result<(), Clash> {
        let var = Type::var(variable.0);
        if !self.open(var).is_some_and(|open| open.rigid.is_none() && open.traits.admits(&self.types, ty)) {
            return Err(Clash::Different);
        }
        self.check_absent(var, ty, fuel)?;
        self.variables.borrow_mut().union_value(variable, State::Bound(ty));
        Ok(())
    }

    /// Whether the open variable `var` occurs in `ty`, or `ty` is too large to tell.
    pub fn may_occur_in(&self, var: Type, ty: Type) -> bool {
        let mut fuel = Types::SIZE_LIMIT;
        self.check_absent(var, ty, &mut fuel).is_err()
    }

    /// The occurs check: fails if the open variable `var` occurs in `ty`.
    fn check_absent(&self, var: Type, ty: Type, fuel: &mut u32) -> Result<(), Clash> {
        let ty = self.shallow(ty);
        if ty == var {
            return Err(Clash::ContainsItself);
        }
        if !self.types.has_vars(ty) {
            return Ok(());
        }
        *fuel = fuel.checked_sub(1).ok_or(Clash::TooLarge)?;
        self.types.kind(ty).parts().try_for_each(|part| self.check_absent(var, part, fuel))
    }

    /// After an error, stops the unknown parts of a type from causing more.
    pub fn give_up_on(&self, ty: Type) {
        for var in self.open_variables(&[ty]) {
            if let Some(index) = var.as_var().filter(|_| self.is_unknown(var)) {
                self.variables.borrow_mut().union_value(Variable(index), State::Bound(Type::ERROR));
            }
        }
    }

    /// The open variables in some types, once each, from left to right.
    pub fn open_variables(&self, types: &[Type]) -> Vec<Type> {
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        for &ty in types {
            self.gather_variables(ty, &mut seen, &mut found);
        }
        found
    }

    fn gather_variables(&self, ty: Type, seen: &mut FxHashSet<Type>, found: &mut Vec<Type>) {
        let ty = self.shallow(ty);
        if self.types.has_vars(ty) && seen.insert(ty) {
            match self.types.kind(ty) {
                TypeKind::Var(_) => found.push(ty),
                kind => kind.parts().for_each(|part| self.gather_variables(part, seen, found)),
            }
        }
    }

    /// Replaces every variable: a bound one by its type, an open one by its entry in `known` or else by `fallback`.
    /// `known` also remembers results, so a type that repeats its parts costs no more than its distinct parts.
    pub fn resolve(&self, ty: Type, known: &mut FxHashMap<Type, Type>, fallback: &impl Fn(Type) -> Type) -> Type {
        let ty = self.shallow(ty);
        if !self.types.has_vars(ty) {
            return ty;
        }
        if let Some(&resolved) = known.get(&ty) {
            return resolved;
        }
        let resolved = match self.types.kind(ty) {
            TypeKind::Var(_) => fallback(ty),
            kind => self.types.intern(kind.map_parts(|part| self.resolve(part, known, fallback))),
        };
        known.insert(ty, resolved);
        resolved
    }

    pub fn function_signature(&self, ty: Type) -> Signature {
        match self.kind(ty) {
            TypeKind::Function(signature) => signature,
            _ => Signature { params: [].into(), result: Type::ERROR },
        }
    }

    /// The type that an open variable takes if nothing more decides it.
    pub fn default_of(&self, var: Type) -> Type {
        self.open(var).map_or(Type::VOID, |open| open.traits.default_type(&self.types))
    }
}
