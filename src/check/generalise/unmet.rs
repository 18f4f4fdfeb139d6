//! The messages for demands that are not met, with the chain of functions that made each.

use super::need_solver::{Failure, Fault};
use crate::check::Checker;
use crate::check::report::habits::MAY_BE_NONE;
use crate::check::tree::{Demand, FunctionId, Need, Obligation, Reason, Role, TraitId};
use crate::check::unify::trait_set::TraitSet;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::types::{Type, TypeKind};

/// A message points at no more links of a chain than this.
const MOST_LINKS: usize = 4;

impl Checker<'_> {
    /// `function` is the one that has the obligation.
    pub fn unmet(&self, function: FunctionId, obligation: &Obligation, failure: &Failure) -> Diagnostic {
        let names = &self.program.functions[function].type_params;
        let mut error = match (failure.fault, failure.demand.need) {
            (Fault::Endless, _) => self.endless(obligation, names),
            (Fault::OtherTypes, Need::Trait(of)) => self.for_other_types(of, obligation, &failure.demand, names),
            (_, Need::Trait(of)) if !of.is_built_in() => self.no_instance(of, obligation, &failure.demand, names),
            _ => self.lacks_built_in(obligation, failure, names),
        };
        error.related.splice(0..0, self.links(obligation, failure));
        error
    }

    /// What makes a demand, as the subject of a sentence.
    pub fn demander(&self, reason: Reason, span: Span) -> String {
        match reason {
            Reason::Operator(op) => format!("`{}`", op.symbol()),
            Reason::Other(words) => words.to_owned(),
            Reason::Literal | Reason::Use(..) | Reason::Signature => self.reporter.quote(span, "this"),
        }
    }

    /// The places in the program's own functions through which the demand came, outermost first.
    fn links(&self, obligation: &Obligation, failure: &Failure) -> Vec<(Span, String)> {
        let used =
            |reason| if let Reason::Use(function, position) = reason { Some((function, position)) } else { None };
        let mut links: Vec<(Span, String)> = Vec::new();
        let starts = used(obligation.reason).into_iter().chain(failure.chain.iter().rev().copied());
        for start in starts.take(2 * MOST_LINKS) {
            let cause = |(function, position): (FunctionId, usize)| &self.program.functions[function].demands[position];
            for link in std::iter::successors(Some(start), |&link| used(cause(link).reason)).take(MOST_LINKS) {
                let (function, cause) = (&self.program.functions[link.0], cause(link));
                let is_new = cause.span != obligation.span && links.iter().all(|(span, _)| *span != cause.span);
                if is_new && function.has_body && !self.names.is_standard(function.module) {
                    links.push((cause.span, format!("{} {}", self.user_of(link.0), self.needs(&cause.demand, link.0))));
                }
            }
        }
        links.truncate(MOST_LINKS);
        links
    }

    fn user_of(&self, function: FunctionId) -> String {
        let function = &self.program.functions[function];
        let Role::Implementation(instance) = function.role else { return format!("`{}`", function.name) };
        let instance = &self.program.traits.instances[instance];
        format!("the instance for {}", self.show_resolved(instance.types[0], &instance.params))
    }

    fn needs(&self, demand: &Demand, function: FunctionId) -> String {
        let ty = self.show_resolved(demand.subject(), &self.program.functions[function].type_params);
        match demand.need {
            Need::Trait(TraitId::EQUALITY) => format!("needs equality of {ty} here"),
            Need::Trait(TraitId::ORDERED) => format!("needs {ty} to be ordered here"),
            Need::Trait(TraitId::SHOWABLE) => format!("prints {ty} here"),
            Need::Trait(of) if !of.is_built_in() => {
                format!("needs `{}` of {ty} here", self.program.traits.all[of].name)
            }
            Need::Trait(TraitId::SIZED | TraitId::SIZED_POINTER) => format!("needs a size from {ty} here"),
            Need::Trait(TraitId::BYTE_OR_VOID) => format!("needs {ty} to be a byte or `void`"),
            Need::Trait(of) => format!("needs {ty} to be {}", TraitSet::from(of).describe()),
            Need::Holds(_) | Need::HoldsFloat(_) => format!("makes this literal a {ty}"),
            Need::Call(_) => format!("calls this with {ty}"),
        }
    }

    fn endless(&self, obligation: &Obligation, names: &[Name]) -> Diagnostic {
        let (subject, ty) = (self.demander(obligation.reason, obligation.span), obligation.demand.subject());
        Diagnostic::error(obligation.span, format!("{subject} needs a chain of instances that never ends"))
            .label(format!("starting from {}, each needs another for a larger type", self.show_resolved(ty, names)))
            .help("an instance may use its trait on the parts of its type, but not on a type that is built around it")
    }

    /// `` `<int, string>keyed` ``
    pub fn show_trait(&self, of: TraitId, types: &[Type], names: &[Name]) -> String {
        let types: Vec<_> = types.iter().map(|&ty| self.show_resolved(ty, names).replace('`', "")).collect();
        format!("`<{}>{}`", types.join(", "), self.program.traits.all[of].name)
    }

    fn for_other_types(&self, of: TraitId, obligation: &Obligation, demand: &Demand, names: &[Name]) -> Diagnostic {
        let (subject, wanted) =
            (self.demander(obligation.reason, obligation.span), self.show_trait(of, &demand.types, names));
        let error =
            Diagnostic::error(obligation.span, format!("{subject} needs the instance {wanted}, and there is none"));
        self.with_existing_instance(error, of, demand.subject())
    }

    pub fn with_existing_instance(&self, error: Diagnostic, of: TraitId, ty: Type) -> Diagnostic {
        let Some((instance, _)) = self.program.traits.instance_for(self.types(), of, ty) else { return error };
        let error =
            error.label(format!("the one for that type is {}", self.show_trait(of, &instance.types, &instance.params)));
        if self.names.is_standard(instance.module) { error } else { error.related(instance.span, "defined here") }
    }

    fn no_instance(&self, of: TraitId, obligation: &Obligation, demand: &Demand, names: &[Name]) -> Diagnostic {
        let (subject, ty) = (self.demander(obligation.reason, obligation.span), demand.subject());
        let (name, shown) = (self.program.traits.all[of].name, self.show_resolved(ty, names));
        let message = format!("{subject} needs an instance of `{name}` for {shown}, and there is none");
        let mut error = Diagnostic::error(obligation.span, message);
        if ty != obligation.demand.subject() {
            error = error.label(format!("it is used with {}", self.show_resolved(obligation.demand.subject(), names)));
        }
        let may_be_none = of.serves_a_form() && self.is_option(ty);
        let help = if may_be_none { Some(MAY_BE_NONE.to_owned()) } else { self.how_to_write_instance(of, ty) };
        Diagnostic { help, ..error }
    }

    /// Absent if neither the trait nor the type is the program's own.
    pub fn how_to_write_instance(&self, of: TraitId, ty: Type) -> Option<String> {
        let (types, definition) = (self.types(), &self.program.traits.all[of]);
        let decl = types.decl_of(self.unifier.shallow(ty));
        let homes = [decl.map(|decl| decl.module), Some(definition.module)];
        let home = homes.into_iter().flatten().find(|&home| !self.names.is_standard(home))?;
        let mut params = (0..).map(Type::param);
        let general = types.intern(self.kind(ty).map_parts(|_| params.next().unwrap_or(Type::ERROR)));
        let names: Vec<_> = (0..self.kind(ty).parts().count() as u32).map(super::group::type_variable_name).collect();
        let others = ", ...".repeat(definition.params.len().min(2) - 1);
        let head = format!("<{}{others}>{}", types.show(general, &names), definition.name);
        let is_here = homes.contains(&Some(self.body.module));
        let place = if is_here { String::new() } else { format!(" in `{}`", types.modules[home].name) };
        Some(format!("write `instance {head} {{ ... }}`{place}"))
    }

    fn lacks_built_in(&self, obligation: &Obligation, failure: &Failure, names: &[Name]) -> Diagnostic {
        let (need, culprit) = (failure.demand.need, failure.demand.subject());
        // Through an instance, the need may be another than the one that the whole type was asked for.
        let ty = if obligation.demand.need == need { obligation.demand.subject() } else { culprit };
        let (whole, part) = (self.show_resolved(ty, names), self.show_resolved(culprit, names));
        let subject = self.demander(obligation.reason, obligation.span);
        let too_large = |literal: String| match obligation.reason {
            Reason::Literal => format!("{literal} does not fit in {whole}"),
            _ => format!("{subject} uses the literal {literal}, which does not fit in {whole}"),
        };
        let message = match need {
            Need::Trait(TraitId::EQUALITY) => format!("{subject} needs a type with equality, which {whole} lacks"),
            Need::Trait(TraitId::ORDERED) => format!("{subject} needs an ordered type, which {whole} is not"),
            Need::Trait(TraitId::SIZED) => format!("{subject} needs a type with a size, which {part} lacks"),
            Need::Trait(TraitId::BYTE_OR_VOID) => {
                format!("{subject} needs a pointer to `char`, `u8`, `i8` or `void`, not to {part}")
            }
            Need::Trait(id) => format!("{subject} needs {}, not {part}", TraitSet::from(id).describe()),
            Need::Holds(value) => too_large(value.to_string()),
            Need::HoldsFloat(digits) => too_large(digits.to_string()),
            Need::Call(_) => unreachable!("it fails only through what it leads to"),
        };
        let error = Diagnostic::error(obligation.span, message);
        let error = if culprit == ty { error } else { error.label(format!("it holds {part}")) };
        match (need, self.types().kind(culprit)) {
            (Need::Holds(_), TypeKind::Int(kind)) => {
                error.label(format!("{whole} runs from {} to {}", kind.min(), kind.max()))
            }
            (Need::Trait(TraitId::EQUALITY | TraitId::ORDERED), _) => error.help(self.why_not_comparable(culprit)),
            (Need::Trait(TraitId::SIZED), _) => error.help("say what the pointer points at, as in `<u8>ptr`"),
            _ => error,
        }
    }

    fn why_not_comparable(&self, ty: Type) -> &'static str {
        let is_own = self.types().decl_of(ty).is_some_and(|decl| !self.names.is_standard(decl.module));
        match self.types().kind(ty) {
            TypeKind::Function(_) => "functions cannot be compared",
            TypeKind::Exn => "tell exceptions apart with a `switch`",
            _ if is_own => "it is compared by identity; make it a `record`, or give it a `keyed` instance",
            _ => {
                "numbers, `bool`, `char` and `string` are ordered, \
                 and so are tuples, lists, unions and records of ordered types"
            }
        }
    }
}
