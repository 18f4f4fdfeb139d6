//! Decides whether a final type meets a need.
//!
//! `==` and `<` look inside tuples, lists, unions and some containers, but compare arrays and structs by address. So
//! with `union <'a, 'b>either { 'a One; <'b>array Many; }`, equality on `<x, y>either` needs it of `x` but not of `y`.

use super::needs::Need;
use crate::types::{DeclId, Type, TypeKind, Types};
use crate::worklist::{self, Implications};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct NeedSolver {
    /// For each declared type that is compared by content: its payloads, or what a container's `as_key` gives.
    contents: FxHashMap<DeclId, Vec<Type>>,
    compared: FxHashSet<Compared>,
    /// The types whose contents are known to meet a need, given that their compared parameters do.
    proven: FxHashSet<(DeclId, Need)>,
}

/// The fact that comparing values of a declared type compares values of a type in its declaration.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Compared {
    owner: DeclId,
    part: Type,
}

impl Compared {
    fn parameter(owner: DeclId, index: u32) -> Self {
        Self { owner, part: Type::param(index) }
    }
}

impl NeedSolver {
    pub fn new(types: &Types, contents: FxHashMap<DeclId, Vec<Type>>) -> Self {
        let mut given = Vec::new();
        for (&owner, parts) in &contents {
            given.extend(parts.iter().filter(|&&part| types.has_params(part)).map(|&part| Compared { owner, part }));
        }
        let mut implications = Implications::default();
        given.iter().for_each(|&fact| implications.add_fact(fact));
        worklist::reachable(given, |whole| add_rules_for_parts(types, whole, &mut implications));
        Self { contents, compared: implications.solve(), proven: FxHashSet::default() }
    }

    /// Gives what the type parameters in `ty` must meet in turn. Fails with the part of `ty` that is at fault.
    pub fn solve(&mut self, types: &Types, ty: Type, need: Need) -> Result<Vec<(u32, Need)>, Type> {
        let mut search = Search { solver: self, types, of_parameters: Vec::new(), entered: FxHashSet::default() };
        search.check(ty, need)?;
        let Search { of_parameters, entered, .. } = search;
        self.proven.extend(entered.into_iter().map(|decl| (decl, need)));
        Ok(of_parameters)
    }

    /// Whether comparing values of a type compares values of its part number `index`.
    fn compares_part(&self, kind: &TypeKind, index: u32) -> bool {
        match *kind {
            TypeKind::Named(decl, _) => self.compared.contains(&Compared::parameter(decl, index)),
            TypeKind::Tuple(_) | TypeKind::List(_) => true,
            _ => false,
        }
    }
}

/// States when the generic parts of `whole` are compared, and gives those that can be.
fn add_rules_for_parts(types: &Types, whole: Compared, implications: &mut Implications<Compared>) -> Vec<Compared> {
    let kind = types.kind(whole.part);
    let mut parts = Vec::new();
    for (index, part) in (0..).zip(kind.parts()).filter(|&(_, part)| types.has_params(part)) {
        let part = Compared { part, ..whole };
        match kind {
            TypeKind::Named(decl, _) => implications.add_joint_rule([whole, Compared::parameter(decl, index)], part),
            TypeKind::Tuple(_) | TypeKind::List(_) => implications.add_rule(whole, part),
            _ => continue,
        }
        parts.push(part);
    }
    parts
}

/// One search through a type.
struct Search<'a> {
    solver: &'a NeedSolver,
    types: &'a Types,
    of_parameters: Vec<(u32, Need)>,
    /// The declarations whose contents have been looked at. A recursive type is assumed to meet the need inside itself.
    entered: FxHashSet<DeclId>,
}

impl Search<'_> {
    fn check(&mut self, ty: Type, need: Need) -> Result<(), Type> {
        let kind = self.types.kind(ty);
        let is_met = match (need, &kind) {
            (_, TypeKind::Error) => true,
            (_, &TypeKind::Param(index)) => {
                self.of_parameters.push((index, need));
                true
            }
            (Need::Holds(_), TypeKind::Int(_)) | (Need::HoldsFloat(_), _) => need.is_plainly_met_by(ty),
            (Need::Holds(_), _) => true,
            (Need::SizedTarget, &TypeKind::Pointer { target, .. }) => return self.check(target, Need::Size),
            (Need::Size | Need::SizedTarget, _) => ty != Type::VOID && !self.types.is_opaque(ty),
            (Need::Equality | Need::Order, _) => return self.check_comparable(ty, &kind, need),
        };
        if is_met { Ok(()) } else { Err(ty) }
    }

    fn check_comparable(&mut self, ty: Type, kind: &TypeKind, need: Need) -> Result<(), Type> {
        match *kind {
            TypeKind::Named(decl, _) if self.solver.contents.contains_key(&decl) => self.check_contents(decl, need)?,
            TypeKind::Function(_) | TypeKind::Exn => return Err(ty),
            TypeKind::Named(..) if self.types.is_c_struct(ty) => return Err(ty),
            // These are compared by address, and addresses have no order.
            TypeKind::Named(..)
            | TypeKind::Array(_)
            | TypeKind::BoundedArray { .. }
            | TypeKind::Pointer { .. }
            | TypeKind::CFunction(_)
                if need == Need::Order =>
            {
                return Err(ty);
            }
            _ => {}
        }
        for (index, part) in (0..).zip(kind.parts()) {
            if self.solver.compares_part(kind, index) {
                self.check(part, need)?;
            }
        }
        Ok(())
    }

    fn check_contents(&mut self, decl: DeclId, need: Need) -> Result<(), Type> {
        if self.solver.proven.contains(&(decl, need)) || !self.entered.insert(decl) {
            return Ok(());
        }
        // The parameters met in there are the declaration's own, which the caller checks as arguments.
        let outer_parameters = self.of_parameters.len();
        let result = self.solver.contents[&decl].iter().try_for_each(|&ty| self.check(ty, need));
        self.of_parameters.truncate(outer_parameters);
        let unknown = vec![Type::ERROR; self.types.decls[decl].params.len()];
        result.map_err(|culprit| self.types.substitute(culprit, &unknown))
    }
}
