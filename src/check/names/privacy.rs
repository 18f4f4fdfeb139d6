//! A private type can be named outside its module only if something `pub` there passes its values.

use super::table::{Entry, TypeName};
use crate::check::Checker;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::Ident;
use crate::types::{DeclId, ModuleId, Type, TypeKind, Types};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Privacy {
    /// The definitions of the types that appear in something `pub`.
    exposed: FxHashSet<Span>,
    /// Where private types are named outside their modules. These are judged last, because a signature may be inferred.
    uses: Vec<(Ident, Entry<TypeName>)>,
}

impl Privacy {
    pub fn expose(&mut self, definition: Span) {
        self.exposed.insert(definition);
    }

    pub fn is_exposed(&self, definition: Span) -> bool {
        self.exposed.contains(&definition)
    }

    pub fn note_private_use(&mut self, name: Ident, entry: Entry<TypeName>) {
        self.uses.push((name, entry));
    }

    fn expose_all_in(&mut self, types: &Types, ty: Type) {
        let kind = types.kind(ty);
        if let TypeKind::Named(decl, _) = kind {
            self.expose(types.decls[decl].span);
        }
        kind.parts().for_each(|part| self.expose_all_in(types, part));
    }

    /// The uses that stay wrong, given the types of everything `pub`.
    fn refused_uses(
        mut self,
        types: &Types,
        public_types: impl Iterator<Item = Type>,
    ) -> Vec<(Ident, Entry<TypeName>)> {
        if self.uses.iter().any(|(_, entry)| !self.is_exposed(entry.span)) {
            public_types.for_each(|ty| self.expose_all_in(types, ty));
        }
        self.uses.retain(|(_, entry)| !self.exposed.contains(&entry.span));
        self.uses
    }
}

impl Checker<'_> {
    pub fn check_private_type_uses(&mut self) {
        let privacy = std::mem::take(&mut self.privacy);
        let functions = self.definitions.ids().filter(|&id| self.program.functions[id].public);
        let function_types = functions.map(|id| self.definitions.type_of(id));
        let global_types = self.program.globals.iter().filter(|global| global.public).map(|global| global.ty);
        for (name, entry) in privacy.refused_uses(self.types(), function_types.chain(global_types)) {
            self.report(self.private_name(name, entry.module, entry.span));
        }
    }

    pub fn private_insides(&self, decl: DeclId, span: Span) -> Diagnostic {
        let decl = &self.types().decls[decl];
        let module = &self.types().modules[decl.module];
        let error = Diagnostic::error(span, format!("what `{}` holds is private to `{}`", decl.name, module.name));
        if module.standard { error } else { error.related(decl.span, "defined here, without `pub`") }
    }

    pub fn private_name(&self, name: Ident, module: ModuleId, definition: Span) -> Diagnostic {
        let module = &self.types().modules[module];
        let error = Diagnostic::error(name.span, format!("`{}` is private to `{}`", name.name, module.name));
        if module.standard { error } else { error.related(definition, "defined here, without `pub`") }
    }
}
