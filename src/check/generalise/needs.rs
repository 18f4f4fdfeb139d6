//! Checks what a function demands of its final types.
//!
//! ```lam
//! bool same('a x, 'a y) => x == y;    // `'a` comes to need equality
//! same(abs, abs)                      // an error, for functions have none
//! ```
//!
//! A demand that reaches a type parameter becomes one of its function's own, and is checked at each use of that.

use super::goals::Goals;
use super::need_solver::{Failure, Solution};
use crate::check::Checker;
use crate::check::tree::resolve::{Resolved, Resolver};
use crate::check::tree::{Demand, FunctionId, Need, Obligation, Reason, TraitId};
use crate::check::unify::trait_set::TraitSet;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::types::Type;
use rustc_hash::FxHashSet;

/// The most that one function may demand of its type parameters.
const MOST_DEMANDS: usize = 2000;
/// A demand needs a round for each type parameter that it is passed through, and these few more.
const SPARE_ROUNDS: usize = 8;

/// All that one body asks of its types, while those are being inferred.
#[derive(Default)]
pub struct Requirements {
    pub obligations: Vec<Obligation>,
    pub uses: Vec<GenericUse>,
    pub goals: Goals,
}

impl Requirements {
    /// Drops the demands of a place that has had its error.
    pub fn forget(&mut self, span: Span) {
        self.obligations.retain(|obligation| obligation.span != span);
        self.uses.retain(|used| used.span != span);
    }
}

/// A use of a generic function that has, or may come to have, demands.
#[derive(Clone)]
pub struct GenericUse {
    pub function: FunctionId,
    pub args: Vec<Type>,
    pub span: Span,
}

/// A function's `Requirements` once its types are final, when no goal is left.
pub struct Constraints {
    pub function: FunctionId,
    pub obligations: Vec<Obligation>,
    pub uses: Vec<GenericUse>,
}

/// A quick test that spares most literals and operators any further work.
pub fn is_plainly_met(need: Need, ty: Type) -> bool {
    match need {
        Need::Holds(0..=127) => true,
        Need::Holds(value) => ty.as_int().is_some_and(|kind| (kind.min()..=kind.max()).contains(&value)),
        Need::HoldsFloat(_) => ty == Type::FLOAT,
        Need::Trait(TraitId::EQUALITY | TraitId::ORDERED | TraitId::SHOWABLE | TraitId::SIZED) => {
            ty.is_number() || [Type::CHAR, Type::STRING, Type::BOOL].contains(&ty)
        }
        Need::Trait(TraitId::ADDABLE) => ty.is_number() || ty == Type::STRING,
        Need::Trait(TraitId::NUMBER | TraitId::ADDITIVE | TraitId::MULTIPLICATIVE) => ty.is_number(),
        Need::Trait(_) | Need::Call(_) => false,
    }
}

fn implies(known: &Demand, other: &Demand) -> bool {
    known.types == other.types
        && match (known.need, other.need) {
            (Need::Holds(value), Need::Holds(other)) => (value.min(0)..=value.max(0)).contains(&other),
            (Need::HoldsFloat(_), Need::HoldsFloat(_)) => true,
            (Need::Trait(known), Need::Trait(other)) if TraitSet::from(known).implies(other) => true,
            (known, other) => known == other,
        }
}

impl Checker<'_> {
    pub fn require(&mut self, ty: Type, need: impl Into<Need>, reason: Reason, span: Span) {
        let need = need.into();
        let is_implied = || matches!(need, Need::Trait(id) if self.unifier.traits_of(ty).implies(id));
        if !is_plainly_met(need, self.unifier.shallow(ty)) && !is_implied() {
            self.body.requirements.obligations.push(Obligation { demand: Demand::new(need, ty), reason, span });
        }
    }

    /// Checks the functions of one group. In a recursive one, a function's new demand also applies to the calls that
    /// have been checked already, so this repeats until there is none.
    pub fn check_needs(&mut self, group: &[Constraints]) {
        let is_recursive =
            group.iter().flat_map(|member| &member.uses).any(|it| !self.definitions.is_done(it.function));
        let params: usize = group.iter().map(|member| self.program.functions[member.function].type_params.len()).sum();
        // Demands grow for longer than this only with the types, and `flow` reports such recursion.
        let mut rounds_left = if is_recursive { params + SPARE_ROUNDS } else { 0 };
        loop {
            let mut errors = Vec::new();
            let mut grew = false;
            for member in group {
                grew |= self.discharge_all(member.function, self.obligations_of(member), &mut errors);
            }
            if !grew || rounds_left == 0 || !errors.is_empty() {
                return self.report_one_for_each_place(errors);
            }
            rounds_left -= 1;
        }
    }

    /// Checks the demands that had to wait for an instance's functions, and those on what any program may print.
    pub fn check_postponed_needs(&mut self) {
        let mut errors = Vec::new();
        for (function, obligation) in std::mem::take(&mut self.needs.postponed) {
            self.discharge_all(function, vec![obligation], &mut errors);
        }
        // What is still postponed met an error, which would be reported twice if this were not the only one.
        for (function, obligation) in std::mem::take(&mut self.needs.postponed) {
            if self.reporter.count() + errors.len() == 0 {
                errors.push(self.unmet(function, &obligation, &Failure::endless(obligation.demand.clone())));
            }
        }
        for (ty, span) in self.types_hidden_in_printed_values() {
            let demand = Demand::new(TraitId::SHOWABLE, ty);
            if let Err(failure) = self.solve(&demand, &[]) {
                let obligation = Obligation { demand, reason: Reason::Other("printing this"), span };
                errors.push(self.unmet(FunctionId(0), &obligation, &failure));
            }
        }
        self.report_one_for_each_place(errors);
    }

    /// The payloads of exceptions and the fields of classes. Printing an `exn` or an object may print any of them.
    fn types_hidden_in_printed_values(&self) -> Vec<(Type, Span)> {
        if !self.program.traits.users_print {
            return Vec::new();
        }
        let payloads = self.types().exceptions.iter().filter_map(|each| Some((each.payload?, each.span)));
        let classes = self.types().decls.iter().filter_map(|decl| decl.as_class());
        payloads.chain(classes.flat_map(|class| &class.fields).map(|field| (field.ty, field.span))).collect()
    }

    fn report_one_for_each_place(&mut self, errors: Vec<Diagnostic>) {
        let mut places = FxHashSet::default();
        errors.into_iter().filter(|error| places.insert(error.span)).for_each(|error| self.report(error));
    }

    /// A function's own obligations, and those that come from the generic functions that it uses.
    fn obligations_of(&self, constraints: &Constraints) -> Vec<Obligation> {
        let mut obligations = constraints.obligations.clone();
        for &GenericUse { function, ref args, span } in &constraints.uses {
            let used = &self.program.functions[function];
            if args.len() != used.type_params.len() {
                continue;
            }
            for (position, own) in used.demands.iter().enumerate() {
                let demand = own.demand.substitute(self.types(), args);
                if !is_plainly_met(demand.need, demand.subject()) {
                    obligations.push(Obligation { demand, reason: Reason::Use(function, position), span });
                }
            }
        }
        obligations
    }

    fn solve(&mut self, demand: &Demand, given: &[Demand]) -> Result<Solution, Failure> {
        let resolved = Resolved::default();
        let resolver = Resolver::new(&self.program, self.unifier.types(), given, &resolved);
        self.needs.solve(resolver, &self.definitions, demand)
    }

    /// Says whether the obligations gave `function` a new demand.
    fn discharge_all(
        &mut self,
        function: FunctionId,
        obligations: Vec<Obligation>,
        errors: &mut Vec<Diagnostic>,
    ) -> bool {
        let demands = obligations.iter().map(|each| &each.demand).filter(|demand| demand.types.len() > 1);
        let given: Vec<Demand> = demands.filter(|demand| demand.is_on_a_param(self.types())).cloned().collect();
        let demands_before = self.program.functions[function].demands.len();
        for obligation in obligations {
            match self.solve(&obligation.demand, &given) {
                Ok(solution) => self.pass_on_undecided(function, &obligation, solution),
                Err(failure) => errors.push(self.unmet(function, &obligation, &failure)),
            }
            let function = &self.program.functions[function];
            if function.demands.len() > MOST_DEMANDS {
                let message = format!("`{}` makes more than {MOST_DEMANDS} demands of its types", function.name);
                errors.push(Diagnostic::error(function.span, message).help("write the types that it is used at"));
                break;
            }
        }
        self.program.functions[function].demands.len() > demands_before
    }

    /// What is left of an obligation becomes the function's own demand if it is generic, and is tried again at the
    /// end if not.
    fn pass_on_undecided(&mut self, function: FunctionId, origin: &Obligation, solution: Solution) {
        let own = &mut self.program.functions[function];
        own.served_by.extend(solution.functions.into_iter().map(|serving| (serving, origin.clone())));
        for demand in solution.undecided {
            let types = self.unifier.types();
            let is_generic = demand.types.iter().any(|&ty| types.has_params(ty));
            let obligation = Obligation { demand, ..*origin };
            if !is_generic {
                self.needs.postponed.push((function, obligation));
            } else if !own.demands.iter().any(|known| implies(&known.demand, &obligation.demand)) {
                own.demands.push(obligation);
            }
        }
    }
}
