//! Refuses a program whose generic types have too many instances, before a later stage tries to visit them all.

use super::Lowerer;
use crate::diagnostic::Diagnostic;
use crate::types::{DeclKind, Excess, Reach, Types};
use rustc_hash::FxHashSet;

impl Lowerer<'_> {
    /// Counts the structs that the emitter will define: those in use, and those that their fields name.
    pub(super) fn count_emitted_structs(&mut self) {
        let (types, program) = (self.types, &self.program);
        let is_struct = |ty| types.decl_of(ty).is_some_and(|decl| !matches!(decl.kind, DeclKind::Union { .. }));
        let mut used = Vec::new();
        for function in program.functions.iter().filter(|function| function.live) {
            used.extend(function.locals.iter().map(|local| local.ty));
            used.push(function.result);
        }
        used.extend(program.globals.iter().map(|global| global.ty));
        let mut found = FxHashSet::default();
        for ty in used {
            self.reach.collect_where(ty, &mut found, is_struct);
        }
    }

    pub(super) fn check_type_limits(&mut self) -> Result<(), Diagnostic> {
        let earlier = std::mem::replace(&mut self.sized_types, self.types.composite_count());
        if let Some(error) = crate::check::check_record_sizes(self.checked, earlier) {
            return Err(error);
        }
        let (decl, message) = match self.reach.excess() {
            None => return Ok(()),
            Some(Excess::TooManyInstances(decl)) => {
                (decl, format!("the program needs more than {} instances of generic types", Reach::MOST_INSTANCES))
            }
            Some(Excess::TooLargeInstance(decl)) => {
                (decl, format!("the program needs a type of more than {} parts", Types::SIZE_LIMIT))
            }
        };
        let decl = &self.types.decls[decl];
        Err(Diagnostic::error(decl.span, message)
            .label(format!("the limit was passed at an instance of `{}`", decl.name))
            .help("a type needs every type that its values can hold; pass type parameters on without wrapping them"))
    }
}
