//! Decides whether final types meet a need, and what is left for their type parameters to meet.
//!
//! A trait is met by an instance, if all that the instance's functions demand is met in turn. Equality, order and
//! printing also look inside tuples, lists, unions and records, until they come to a type with an instance. For a
//! declared type that is worked out once, as a *summary* in terms of its parameters. So with
//! `union <'a, 'b>either { 'a One; <'b>array Many; }`, the summary for equality is that `'a` needs it.

use super::definitions::Definitions;
use super::needs::is_plainly_met;
use crate::check::tree::resolve::{LONGEST_CHAIN, Resolver};
use crate::check::tree::{Demand, FunctionId, Instance, Need, Obligation, TraitId};
use crate::check::unify::trait_set::TraitSet;
use crate::types::{DeclId, Type, TypeKind, Types};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

#[derive(Default)]
pub struct NeedSolver {
    summaries: FxHashMap<(DeclId, TraitId), Solution>,
    /// For demands on types without parameters.
    solved: FxHashMap<Demand, Solution>,
    /// Demands on such types that wait for an instance's functions to be checked, with the function that makes each.
    pub postponed: Vec<(FunctionId, Obligation)>,
}

#[derive(Clone, Default)]
pub struct Solution {
    /// The demands that cannot be decided yet.
    pub undecided: IndexSet<Demand, FxBuildHasher>,
    /// The functions of the program's own instances that were called on.
    pub functions: IndexSet<FunctionId, FxBuildHasher>,
}

pub struct Failure {
    pub demand: Demand,
    pub fault: Fault,
    /// The functions of instances that led to the demand, innermost first, with its position among their own.
    pub chain: Vec<(FunctionId, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Unmet,
    /// The type's constructor has an instance, but for other types.
    OtherTypes,
    Endless,
}

impl Failure {
    fn new(demand: &Demand, fault: Fault) -> Self {
        Self { demand: demand.clone(), fault, chain: Vec::new() }
    }

    pub fn endless(demand: Demand) -> Self {
        Self::new(&demand, Fault::Endless)
    }
}

impl NeedSolver {
    pub fn solve(
        &mut self,
        resolver: Resolver<'_>,
        definitions: &Definitions<'_>,
        demand: &Demand,
    ) -> Result<Solution, Failure> {
        let mut search = Search {
            resolver,
            definitions,
            settled: &self.summaries,
            solved: &self.solved,
            drafts: FxHashMap::default(),
            round: Round::default(),
            scope: Scope::default(),
            depth: 0,
        };
        let solution = search.until_stable(demand)?;
        let drafts = search.drafts;
        self.summaries.extend(drafts);
        if solution.undecided.is_empty() && !demand.types.iter().any(|&ty| resolver.types.has_params(ty)) {
            self.solved.insert(demand.clone(), solution.clone());
        }
        Ok(solution)
    }
}

struct Search<'a> {
    resolver: Resolver<'a>,
    definitions: &'a Definitions<'a>,
    settled: &'a FxHashMap<(DeclId, TraitId), Solution>,
    solved: &'a FxHashMap<Demand, Solution>,
    /// The summaries so far. That of a recursive type starts empty, and grows with each round.
    drafts: FxHashMap<(DeclId, TraitId), Solution>,
    round: Round,
    scope: Scope,
    /// How many instances the search is inside.
    depth: usize,
}

#[derive(Default)]
struct Round {
    entered: FxHashSet<(DeclId, TraitId)>,
    grew: bool,
}

/// The part of a search in which `Type::param` has one meaning: the whole, or one summary.
#[derive(Default)]
struct Scope {
    solution: Solution,
    /// A demand that comes up again inside itself is assumed to be met.
    seen: FxHashSet<Demand>,
}

type Outcome = Result<(), Failure>;

impl<'a> Search<'a> {
    fn until_stable(&mut self, demand: &Demand) -> Result<Solution, Failure> {
        for _ in 0..LONGEST_CHAIN {
            self.check(demand)?;
            let scope = std::mem::take(&mut self.scope);
            if !std::mem::take(&mut self.round).grew {
                return Ok(scope.solution);
            }
        }
        Err(Failure::new(demand, Fault::Endless))
    }

    fn types(&self) -> &'a Types {
        self.resolver.types
    }

    fn defer(&mut self, demand: &Demand) -> Outcome {
        self.scope.solution.undecided.insert(demand.clone());
        Ok(())
    }

    fn check(&mut self, demand: &Demand) -> Outcome {
        let (types, ty) = (self.types(), demand.subject());
        let prints_anything = demand.need == TraitId::SHOWABLE.into() && !self.resolver.program.traits.users_print;
        if prints_anything
            || ty == Type::ERROR
            || is_plainly_met(demand.need, ty)
            || !self.scope.seen.insert(demand.clone())
        {
            return Ok(());
        }
        if let Some(solution) = self.solved.get(demand) {
            self.scope.solution.functions.extend(&solution.functions);
            return Ok(());
        }
        let is_met = match (demand.need, types.kind(ty)) {
            (_, TypeKind::Param(_)) => return self.defer(demand),
            (Need::Holds(_), kind) => !matches!(kind, TypeKind::Int(_)),
            (Need::HoldsFloat(_), _) => false,
            (Need::Call(declared), _) => return self.check_call(declared, demand),
            (Need::Trait(TraitId::SIZED), _) => ty != Type::VOID && !types.is_opaque(ty),
            (Need::Trait(TraitId::BYTE_OR_VOID), _) => ty.is_byte() || ty == Type::VOID,
            (Need::Trait(TraitId::SIZED_POINTER), TypeKind::Pointer { target, .. }) => {
                return self.check(&Demand::new(TraitId::SIZED, target));
            }
            (Need::Trait(TraitId::ADDABLE), _) => return self.check(&Demand::new(TraitId::ADDITIVE, ty)),
            (Need::Trait(need @ (TraitId::EQUALITY | TraitId::ORDERED)), _) => {
                return self.check_comparable(need, demand);
            }
            (Need::Trait(TraitId::SHOWABLE), _) => return self.check_showable(demand),
            (Need::Trait(id), _) if id.is_built_in() => TraitSet::from(id).admits(types, ty),
            (Need::Trait(id), _) => return self.check_instance(id, demand),
        };
        if is_met { Ok(()) } else { Err(Failure::new(demand, Fault::Unmet)) }
    }

    fn check_comparable(&mut self, need: TraitId, demand: &Demand) -> Outcome {
        let (types, ty) = (self.types(), demand.subject());
        if let Some(types) = self.check_if_present(TraitId::KEYED, demand)? {
            return types.get(1).map_or(Ok(()), |&key| self.check(&Demand::new(need, key)));
        }
        match types.kind(ty) {
            TypeKind::Function(_) | TypeKind::Exn => Err(Failure::new(demand, Fault::Unmet)),
            kind @ (TypeKind::Tuple(_) | TypeKind::List(_)) => self.check_parts(need, &kind),
            TypeKind::Named(decl, args) if types.is_union(ty) || types.is_record(ty) => {
                self.check_declared(decl, &args, need)
            }
            TypeKind::Pointer { .. } => Ok(()),
            // The rest are compared by identity, which has no order.
            _ if need == TraitId::ORDERED && ty != Type::VOID => Err(Failure::new(demand, Fault::Unmet)),
            _ => Ok(()),
        }
    }

    fn check_showable(&mut self, demand: &Demand) -> Outcome {
        for of in [TraitId::PRINTABLE, TraitId::STREAMED] {
            if self.check_if_present(of, demand)?.is_some() {
                return Ok(());
            }
        }
        let (traits, ty) = (&self.resolver.program.traits, demand.subject());
        if ty == Type::EXN || self.types().decl_of(ty).is_some_and(|decl| decl.as_class().is_some()) {
            // Its type does not tell what it holds, so printing it may run any `printable` instance.
            let printables = traits.instances.iter().filter(|instance| instance.of == TraitId::PRINTABLE);
            self.scope.solution.functions.extend(printables.flat_map(|instance| instance.functions.iter().flatten()));
        }
        match self.types().kind(ty) {
            TypeKind::Function(_) | TypeKind::CFunction(_) | TypeKind::Pointer { .. } => Ok(()),
            TypeKind::Named(decl, args) => self.check_declared(decl, &args, TraitId::SHOWABLE),
            kind => self.check_parts(TraitId::SHOWABLE, &kind),
        }
    }

    fn check_parts(&mut self, need: TraitId, kind: &TypeKind) -> Outcome {
        kind.parts().try_for_each(|part| self.check(&Demand::new(need, part)))
    }

    /// Checks the instance through which a built-in need goes, if the type has one, and gives the trait's types. If
    /// those cannot be known yet, it defers the need and gives an empty list.
    fn check_if_present(&mut self, of: TraitId, demand: &Demand) -> Result<Option<Vec<Type>>, Failure> {
        let Some((instance, served)) = self.resolver.instance_for(of, demand.subject()) else { return Ok(None) };
        if !self.resolver.fits(instance, served) {
            return Err(Failure::new(&Demand::new(of, served), Fault::OtherTypes));
        }
        let Some(types) = self.resolver.trait_types(of, demand.subject()) else {
            return self.defer(demand).map(|()| Some(Vec::new()));
        };
        self.check(&Demand { need: of.into(), types: types.clone() })?;
        Ok(Some(types.to_vec()))
    }

    fn check_declared(&mut self, decl: DeclId, args: &[Type], need: TraitId) -> Outcome {
        let types = self.types();
        let summary = self.summary(decl, need);
        let summary =
            summary.map_err(|failure| Failure { demand: failure.demand.substitute(types, args), ..failure })?;
        self.scope.solution.functions.extend(summary.functions);
        summary.undecided.iter().try_for_each(|demand| self.check(&demand.substitute(types, args)))
    }

    fn summary(&mut self, decl: DeclId, need: TraitId) -> Result<Solution, Failure> {
        let key = (decl, need);
        if let Some(settled) = self.settled.get(&key) {
            return Ok(settled.clone());
        }
        if self.round.entered.insert(key) {
            let outer_scope = std::mem::take(&mut self.scope);
            let outer_given = std::mem::take(&mut self.resolver.given);
            let contents = self.types().decls[decl].contents();
            contents.into_iter().try_for_each(|part| self.check(&Demand::new(need, part)))?;
            let found = std::mem::replace(&mut self.scope, outer_scope).solution;
            self.resolver.given = outer_given;
            let draft = self.drafts.entry(key).or_default();
            self.round.grew |=
                found.undecided.len() + found.functions.len() > draft.undecided.len() + draft.functions.len();
            draft.undecided.extend(found.undecided);
            draft.functions.extend(found.functions);
        }
        Ok(self.drafts.get(&key).cloned().unwrap_or_default())
    }

    fn check_instance(&mut self, of: TraitId, demand: &Demand) -> Outcome {
        let Some((instance, served)) = self.resolver.instance_for(of, demand.subject()) else {
            return Err(Failure::new(demand, Fault::Unmet));
        };
        if !self.resolver.fits(instance, served) {
            return Err(Failure::new(demand, Fault::OtherTypes));
        }
        if !self.is_ready(instance) {
            return self.defer(demand);
        }
        let Some(types) = self.resolver.trait_types(of, demand.subject()) else { return self.defer(demand) };
        let agree =
            |(&found, &wanted): (&Type, &Type)| found == wanted || self.has_error(found) || self.has_error(wanted);
        if !types.iter().zip(&demand.types).all(agree) {
            return Err(Failure::new(demand, Fault::OtherTypes));
        }
        let program = self.resolver.program;
        // A function with type parameters of its own is checked at each use, by a `Need::Call`.
        for each in &program.traits.all[of].functions {
            if program.functions[each.declared].type_params.len() == types.len() {
                self.check_implementation(each.declared, &types, demand)?;
            }
        }
        Ok(())
    }

    fn has_error(&self, ty: Type) -> bool {
        self.types().mentions(ty, Type::ERROR)
    }

    /// Whether all is known that the instance's own functions demand.
    fn is_ready(&self, instance: &Instance) -> bool {
        instance.is_settled && instance.functions.iter().flatten().all(|&function| self.knows_demands_of(function))
    }

    fn knows_demands_of(&self, function: FunctionId) -> bool {
        self.definitions.is_done(function) || self.resolver.program.functions[function].type_params.is_empty()
    }

    fn check_call(&mut self, declared: FunctionId, demand: &Demand) -> Outcome {
        match self.resolver.implementation(declared, &demand.types) {
            Some(_) => self.check_implementation(declared, &demand.types, demand),
            None => self.defer(demand),
        }
    }

    /// Checks all that is demanded by the function which stands for `declared`.
    fn check_implementation(&mut self, declared: FunctionId, types: &[Type], demand: &Demand) -> Outcome {
        // An instance that lacks the function has been reported.
        let Some((function, first_args)) = self.resolver.implementation(declared, types) else { return Ok(()) };
        if !self.knows_demands_of(function) {
            return self.defer(demand);
        }
        let source = &self.resolver.program.functions[function];
        if !self.types().modules[source.module].standard {
            self.scope.solution.functions.insert(function);
        }
        if self.depth >= LONGEST_CHAIN || self.types().size(demand.subject()) > Types::SIZE_LIMIT {
            return Err(Failure::new(demand, Fault::Endless));
        }
        let args = self.resolver.type_arguments(function, &first_args).unwrap_or_else(|| {
            // An instance is missing, which one of the demands will show, or the types are not known yet.
            self.scope.solution.undecided.insert(demand.clone());
            let unknown = std::iter::repeat(Type::ERROR);
            first_args.iter().copied().chain(unknown).take(source.type_params.len()).collect()
        });
        self.depth += 1;
        for (position, own) in source.demands.iter().enumerate() {
            let inner = own.demand.substitute(self.types(), &args);
            let is_unknown = inner.types.contains(&Type::ERROR) && self.types().has_params(inner.subject());
            if !is_unknown && let Err(mut failure) = self.check(&inner) {
                failure.chain.push((function, position));
                return Err(failure);
            }
        }
        self.depth -= 1;
        Ok(())
    }
}
