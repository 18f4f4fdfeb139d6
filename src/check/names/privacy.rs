//! A private type can be named outside its module only if something `pub` there passes its values.

use super::scope::{Entry, TypeName};
use crate::check::Checker;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::Ident;
use crate::types::{ModuleId, Type, TypeKind};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Privacy {
    /// The definitions of the types that appear in something `pub`.
    pub exposed: FxHashSet<Span>,
    /// Judged last, because a signature may be inferred.
    pub uses: Vec<(Ident, Entry<TypeName>)>,
}

impl Checker<'_> {
    pub fn check_private_type_uses(&mut self) {
        let mut exposed = std::mem::take(&mut self.privacy.exposed);
        let functions = self.program.functions.iter().zip(&self.definitions);
        let public_types = (functions.filter(|(function, _)| function.public).map(|(_, definition)| definition.ty))
            .chain(self.program.globals.iter().filter(|global| global.public).map(|global| global.ty));
        if self.privacy.uses.iter().any(|(_, entry)| !exposed.contains(&entry.span)) {
            public_types.for_each(|ty| self.expose(ty, &mut exposed));
        }
        for (name, entry) in std::mem::take(&mut self.privacy.uses) {
            if !exposed.contains(&entry.span) {
                self.report(self.private_name(name, entry.module, entry.span));
            }
        }
    }

    fn expose(&self, ty: Type, exposed: &mut FxHashSet<Span>) {
        let kind = self.types.kind(ty);
        if let TypeKind::Named(decl, _) = kind {
            exposed.insert(self.types.decls[decl].span);
        }
        kind.parts().for_each(|part| self.expose(part, exposed));
    }

    pub fn private_name(&self, name: Ident, module: ModuleId, definition: Span) -> Diagnostic {
        let module = &self.types.modules[module];
        let error = Diagnostic::error(name.span, format!("`{}` is private to `{}`", name.name, module.name));
        if module.standard { error } else { error.related(definition, "defined here, without `pub`") }
    }
}
