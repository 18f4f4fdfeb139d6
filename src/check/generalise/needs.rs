//! The constraints that depend on a whole type, such as equality.
//!
//! ```lam
//! bool same('a x, 'a y) => x == y;    // `'a` comes to need equality
//! same(abs, abs)                      // an error, for functions have none
//! ```
//!
//! They are checked once types are final. One that reaches a type parameter becomes a constraint of its function, and
//! is checked at each use of that.

use super::need_solver::NeedSolver;
use crate::check::Checker;
use crate::check::tree::{BinaryOp, FunctionId};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::types::{DeclId, DeclKind, Type, TypeKind};
use rustc_hash::FxHashMap;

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

/// What in the source asks for a need.
#[derive(Clone, Copy)]
pub enum Reason {
    Literal,
    Operator(BinaryOp),
    /// Words for the construct.
    Other(&'static str),
    /// A use of a generic function, which may be a container's indexing.
    Use,
}

/// A need that one type must meet.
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
pub struct Constraints {
    pub function: FunctionId,
    pub obligations: Vec<Obligation>,
    pub instances: Vec<Instance>,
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

    pub fn implies(self, other: Self) -> bool {
        match (self, other) {
            (Self::Holds(value), Self::Holds(other)) => (value.min(0)..=value.max(0)).contains(&other),
            (Self::Order, Self::Equality) | (Self::HoldsFloat(_), Self::HoldsFloat(_)) => true,
            _ => self == other,
        }
    }
}

impl Checker<'_> {
    pub fn require(&mut self, ty: Type, need: impl Into<Need>, reason: Reason, span: Span) {
        let need = need.into();
        if !need.is_plainly_met_by(self.unifier.shallow(ty)) {
            self.body.wants.obligations.push(Obligation { ty, need, reason, span });
        }
    }

    /// To be called once all types have been declared.
    pub fn prepare_need_solver(&self) -> NeedSolver {
        let mut contents = FxHashMap::default();
        for (index, decl) in self.types().decls.iter().enumerate() {
            let id = DeclId::new(index);
            if let Some(as_key) = self.container_function(id, "as_key") {
                contents.insert(id, vec![self.unifier.function_signature(self.definitions.type_of(as_key)).result]);
            } else if let DeclKind::Union { constructors } = &decl.kind {
                contents.insert(id, constructors.iter().filter_map(|constructor| constructor.payload).collect());
            }
        }
        NeedSolver::new(self.types(), contents)
    }

    /// Checks the functions of one group. In a recursive one, a function's new constraint also applies to the calls
    /// that have been checked already, so this repeats until there is none.
    pub fn check_needs(&mut self, group: &[Constraints]) {
        let mut instances = group.iter().flat_map(|member| &member.instances);
        let is_recursive = instances.any(|instance| !self.definitions.is_done(instance.function));
        loop {
            let mut errors = Vec::new();
            let mut grew = false;
            for member in group {
                for obligation in self.obligations_of(member) {
                    match self.discharge(member.function, obligation) {
                        Ok(added_need) => grew |= added_need,
                        Err(culprit) => errors.push(self.unmet(member.function, obligation, culprit)),
                    }
                }
            }
            if !(grew && is_recursive) {
                errors.into_iter().for_each(|error| self.report(error));
                return;
            }
        }
    }

    /// A function's own obligations, and those that come from the generic functions that it uses.
    fn obligations_of(&self, constraints: &Constraints) -> Vec<Obligation> {
        let mut obligations = constraints.obligations.clone();
        for &Instance { function, ref args, span } in &constraints.instances {
            for (&ty, parameter) in args.iter().zip(self.definitions.parameters(function)) {
                for &need in &parameter.needs {
                    obligations.push(Obligation { ty, need, reason: Reason::Use, span });
                }
            }
        }
        obligations
    }

    /// Says whether the obligation gave `function` a new constraint. Fails with the part of the type that is at fault.
    fn discharge(&mut self, function: FunctionId, obligation: Obligation) -> Result<bool, Type> {
        let mut grew = false;
        for (parameter, need) in self.needs.solve(self.unifier.types(), obligation.ty, obligation.need)? {
            grew |= self.definitions.add_need(function, parameter, need);
        }
        Ok(grew)
    }

    fn unmet(&self, function: FunctionId, obligation: Obligation, culprit: Type) -> Diagnostic {
        let Obligation { ty, need, reason, span } = obligation;
        let names = &self.program.functions[function].type_params;
        let (whole, part) = (self.show_resolved(ty, names), self.show_resolved(culprit, names));
        let subject = match reason {
            Reason::Literal => String::new(),
            Reason::Operator(op) => format!("`{}`", op.symbol()),
            Reason::Other(words) => words.to_owned(),
            Reason::Use => self.reporter.quote(span, "this"),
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
        match (need, self.types().kind(culprit)) {
            (_, TypeKind::Int(kind)) => error.label(format!("{whole} runs from {} to {}", kind.min(), kind.max())),
            (Need::Equality | Need::Order, TypeKind::Function(_)) => error.help("functions cannot be compared"),
            (Need::Equality | Need::Order, TypeKind::Exn) => error.help("tell exceptions apart with a `switch`"),
            (Need::Equality, _) => error.help("compare the fields of a C struct one by one"),
            (Need::Order, _) => error.help(
                "numbers, `bool`, `char` and `string` are ordered, \
                 and so are tuples, lists and unions of ordered types",
            ),
            (Need::Size | Need::SizedTarget, _) => error.help("say what the pointer points at, as in `<u8>ptr`"),
            _ => error,
        }
    }
}

#[derive(Default)]
pub struct Wants {
    pub obligations: Vec<Obligation>,
    pub instances: Vec<Instance>,
}

impl From<crate::check::tree::TraitId> for Need {
    fn from(_: crate::check::tree::TraitId) -> Self {
        Self::Size
    }
}
