//! The constraints that depend on a whole type, such as equality. They are checked once types are final; one that
//! reaches a type parameter becomes a constraint of its function, and is checked at each use of that.

use super::group::Progress;
use crate::check::Checker;
use crate::check::tree::{BinaryOp, FunctionId};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::types::{DeclId, DeclKind, Type, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Equality,
    Order,
    /// Neither `void` nor opaque.
    Size,
    /// A pointer to something with a size.
    SizedTarget,
    /// A number type that this literal fits.
    Holds(i128),
    /// `float`, for these digits are too large for `f32`.
    HoldsFloat(Name),
}

#[derive(Clone, Copy)]
pub enum Reason {
    Literal,
    Operator(BinaryOp),
    /// Words for the construct.
    Other(&'static str),
    /// A use of a generic function, which may be a container's indexing.
    Use,
}

#[derive(Clone, Copy)]
pub struct Obligation {
    pub ty: Type,
    pub need: Need,
    pub reason: Reason,
    pub span: Span,
}

/// A use of a generic function that has, or may come to have, constraints.
pub struct Instance {
    pub function: FunctionId,
    pub args: Vec<Type>,
    pub span: Span,
}

/// All that must hold of the final types in one function.
pub struct Duties {
    pub function: FunctionId,
    pub obligations: Vec<Obligation>,
    pub instances: Vec<Instance>,
}

/// How comparisons go through the types that are compared by content.
#[derive(Default)]
pub struct Comparisons {
    /// The declared types that a comparison looks at: payloads, or what a container's `as_key` gives.
    contents: FxHashMap<DeclId, Vec<Type>>,
    /// The type parameters that a comparison reaches; it does not reach one inside an array, for instance.
    reached: FxHashSet<(DeclId, u32)>,
    /// The types whose contents are known to meet a need, given that the reached parameters do.
    sound: FxHashSet<(DeclId, Need)>,
}

/// The state of one search through a type.
#[derive(Default)]
struct Search {
    params: Vec<(u32, Need)>,
    entered: FxHashSet<DeclId>,
}

impl Need {
    /// A quick test that spares most literals and comparisons any further work.
    pub fn is_plainly_met_by(self, ty: Type) -> bool {
        match self {
            Self::Holds(0..=127) => true,
            Self::Holds(value) => ty.as_int().is_some_and(|kind| (kind.min()..=kind.max()).contains(&value)),
            Self::HoldsFloat(_) => ty == Type::FLOAT,
            _ => ty.is_number() || ty == Type::CHAR || ty == Type::STRING,
        }
    }

    fn implies(self, other: Self) -> bool {
        match (self, other) {
            (Self::Holds(value), Self::Holds(other)) => (value.min(0)..=value.max(0)).contains(&other),
            (Self::Order, Self::Equality) | (Self::HoldsFloat(_), Self::HoldsFloat(_)) => true,
            _ => self == other,
        }
    }
}

impl Checker<'_> {
    pub fn require(&mut self, ty: Type, need: Need, reason: Reason, span: Span) {
        if !need.is_plainly_met_by(self.shallow(ty)) {
            self.body.obligations.push(Obligation { ty, need, reason, span });
        }
    }

    pub fn find_what_comparisons_reach(&mut self) {
        let mut generic = Vec::new();
        for (index, decl) in self.types.decls.iter().enumerate() {
            let id = DeclId::new(index);
            let contents = match (self.container_function(id, "as_key"), &decl.kind) {
                (Some(as_key), _) => vec![self.function_signature(self.definitions[as_key.index()].ty).result],
                (None, DeclKind::Union { constructors }) => {
                    constructors.iter().filter_map(|each| each.payload).collect()
                }
                _ => continue,
            };
            generic.extend(contents.iter().filter(|&&ty| self.types.has_params(ty)).map(|&ty| (id, ty)));
            self.comparisons.contents.insert(id, contents);
        }
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, self.comparisons.reached.len()) != known {
            generic.iter().for_each(|&(decl, ty)| self.mark_reached(decl, ty));
            // Going both ways settles a long chain of unions in a few rounds, whichever end is declared first.
            generic.reverse();
        }
    }

    fn mark_reached(&mut self, owner: DeclId, ty: Type) {
        match self.types.kind(ty) {
            TypeKind::Param(index) => drop(self.comparisons.reached.insert((owner, index))),
            kind => self.compared_parts(&kind).into_iter().for_each(|part| self.mark_reached(owner, part)),
        }
    }

    fn compared_parts(&self, kind: &TypeKind) -> Vec<Type> {
        let is_compared = |index| match kind {
            TypeKind::Named(decl, _) => self.comparisons.reached.contains(&(*decl, index)),
            _ => matches!(kind, TypeKind::Tuple(_) | TypeKind::List(_)),
        };
        kind.parts().zip(0..).filter(|&(_, index)| is_compared(index)).map(|(part, _)| part).collect()
    }

    /// Checks the functions of one group.
    pub fn check_needs(&mut self, group: &[Duties]) {
        let is_in_group = |instance: &Instance| self.definitions[instance.function.index()].progress != Progress::Done;
        let is_recursive = group.iter().any(|duties| duties.instances.iter().any(is_in_group));
        let first_fault = self.diagnostics.len();
        loop {
            let mut grew = false;
            for duties in group {
                let mut obligations = duties.obligations.clone();
                for Instance { function, args, span } in &duties.instances {
                    for (&ty, needs) in args.iter().zip(&self.definitions[function.index()].needs) {
                        obligations.extend(needs.iter().map(|&need| Obligation {
                            ty,
                            need,
                            reason: Reason::Use,
                            span: *span,
                        }));
                    }
                }
                obligations.into_iter().for_each(|obligation| grew |= self.discharge(duties.function, obligation));
            }
            if !(grew && is_recursive) {
                return;
            }
            self.diagnostics.truncate(first_fault);
        }
    }

    /// Reports an obligation that is not met. Says whether it gave `function` a new constraint.
    fn discharge(&mut self, function: FunctionId, obligation: Obligation) -> bool {
        let mut search = Search::default();
        if let Err(culprit) = self.meets(obligation.ty, obligation.need, &mut search) {
            self.report(self.unmet(function, obligation, culprit));
            return false;
        }
        self.comparisons.sound.extend(search.entered.into_iter().map(|decl| (decl, obligation.need)));
        let mut grew = false;
        for (param, need) in search.params {
            let needs = &mut self.definitions[function.index()].needs[param as usize];
            if !needs.iter().any(|known| known.implies(need)) {
                needs.retain(|&known| !need.implies(known));
                needs.push(need);
                grew = true;
            }
        }
        grew
    }

    /// Fails with the part of `ty` that is at fault.
    fn meets(&self, ty: Type, need: Need, search: &mut Search) -> Result<(), Type> {
        let kind = self.types.kind(ty);
        let is_met = match (need, &kind) {
            (_, TypeKind::Error) => true,
            (_, &TypeKind::Param(index)) => {
                search.params.push((index, need));
                true
            }
            (Need::Holds(_), TypeKind::Int(_)) | (Need::HoldsFloat(_), _) => need.is_plainly_met_by(ty),
            (Need::Holds(_), _) => true,
            (Need::SizedTarget, TypeKind::Pointer { target, .. }) => return self.meets(*target, Need::Size, search),
            (Need::Size | Need::SizedTarget, _) => ty != Type::VOID && !self.is_opaque(ty),
            (_, TypeKind::Function(_) | TypeKind::Exn) => false,
            (_, &TypeKind::Named(decl, _)) if self.comparisons.contents.contains_key(&decl) => {
                self.contents_meet(decl, need, search)?;
                true
            }
            (_, &TypeKind::Named(decl, _)) => {
                need == Need::Equality && !matches!(self.types.decls[decl].kind, DeclKind::CStruct { .. })
            }
            (
                _,
                TypeKind::Array(_) | TypeKind::BoundedArray { .. } | TypeKind::Pointer { .. } | TypeKind::CFunction(_),
            ) => need == Need::Equality,
            _ => true,
        };
        if !is_met {
            return Err(ty);
        }
        if matches!(need, Need::Equality | Need::Order) {
            self.compared_parts(&kind).into_iter().try_for_each(|part| self.meets(part, need, search))?;
        }
        Ok(())
    }

    fn contents_meet(&self, decl: DeclId, need: Need, search: &mut Search) -> Result<(), Type> {
        if self.comparisons.sound.contains(&(decl, need)) || !search.entered.insert(decl) {
            return Ok(());
        }
        // The parameters met in there are the declaration's own, which the caller checks as arguments.
        let outer_params = search.params.len();
        let result = self.comparisons.contents[&decl].iter().try_for_each(|&ty| self.meets(ty, need, search));
        search.params.truncate(outer_params);
        let unknown = vec![Type::ERROR; self.types.decls[decl].params.len()];
        result.map_err(|culprit| self.types.substitute(culprit, &unknown))
    }

    fn unmet(&self, function: FunctionId, obligation: Obligation, culprit: Type) -> Diagnostic {
        let Obligation { ty, need, reason, span } = obligation;
        let names = &self.program.functions[function].type_params;
        let (whole, part) = (self.show_resolved(ty, names), self.show_resolved(culprit, names));
        let subject = match reason {
            Reason::Literal => String::new(),
            Reason::Operator(op) => format!("`{}`", op.symbol()),
            Reason::Other(words) => words.to_owned(),
            Reason::Use => self.quote(span, "this"),
        };
        let too_large = |literal: String| match reason {
            Reason::Literal => format!("{literal} does not fit in {whole}"),
            _ => format!("{subject} uses the literal {literal}, which does not fit in {whole}"),
        };
        let message = match need {
            Need::Equality => format!("{subject} needs a type with equality, which {whole} lacks"),
            Need::Order => format!("{subject} needs an ordered type, which {whole} is not"),
            Need::Size | Need::SizedTarget => format!("{subject} needs a type with a size, which {part} lacks"),
            Need::Holds(value) => too_large(value.to_string()),
            Need::HoldsFloat(digits) => too_large(digits.to_string()),
        };
        let error = Diagnostic::error(span, message);
        let error =
            if culprit == ty || need == Need::SizedTarget { error } else { error.label(format!("it holds {part}")) };
        match (need, self.types.kind(culprit)) {
            (_, TypeKind::Int(kind)) => error.label(format!("{whole} runs from {} to {}", kind.min(), kind.max())),
            (Need::Equality | Need::Order, TypeKind::Function(_)) => error.help("functions cannot be compared"),
            (Need::Equality | Need::Order, TypeKind::Exn) => error.help("tell exceptions apart with a `switch`"),
            (Need::Equality, _) => error.help("compare the fields of a C struct one by one"),
            (Need::Order, _) => error.help(
                "numbers, `bool`, `char` and `string` are ordered, and so are tuples, lists and unions of ordered types",
            ),
            (Need::Size | Need::SizedTarget, _) => error.help("say what the pointer points at, as in `<u8>ptr`"),
            _ => error,
        }
    }
}
