//! What is special to the names of an imported header: its constants, and the reasons for what has been left out.

use crate::check::tree::{Expr, ExprKind, GlobalId, TraitId};
use crate::check::{Checker, Unusable};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{Ident, Path};
use crate::types::{DeclId, ModuleId, Type};

fn explained(subject: String, span: Span, Unusable { reason, help }: &Unusable) -> Diagnostic {
    Diagnostic::error(span, format!("{subject} cannot be used")).label(reason).help(help)
}

impl Checker<'_> {
    /// The value of a header's integer constant.
    pub fn header_integer(&self, global: GlobalId) -> Option<i128> {
        let global = &self.program.globals[global];
        self.names.header_of(global.module)?.integers.get(global.name.as_str()).copied()
    }

    /// C passes its constants to parameters of any integer type. So one is like a literal, which takes whichever type
    /// is needed. Only if nothing decides does it have its type in C.
    pub fn header_constant(&mut self, global: GlobalId, expected: Option<Type>, span: Span) -> Option<Expr> {
        let value = self.header_integer(global)?;
        let (ty, own_type) = (self.literal_type(TraitId::NUMBER, expected), self.global_type(global));
        self.body.preferred_types.push((ty, own_type));
        Some(Expr { kind: ExprKind::Int(value), ty, span })
    }

    /// Gives the constants whose types are still open their own. Where several must agree, the widest decides.
    pub fn settle_header_constants(&self, preferred_types: &mut [(Type, Type)]) {
        preferred_types.sort_by_key(|&(_, own)| std::cmp::Reverse(own.as_int().map(|kind| kind.max())));
        for &mut (ty, own) in preferred_types {
            if self.unifier.is_undecided(ty) {
                let _ = self.unifier.unify(ty, own);
            }
        }
    }

    /// Explains an unknown name, if a header has it in a form that Lam cannot use.
    pub fn unusable_c_name(&self, Path { module, name: Ident { name, span } }: Path) -> Option<Diagnostic> {
        let here = self.body.module;
        let modules: Vec<ModuleId> = match module {
            Some(module) => vec![self.names.imports(here).get(&module.name)?.module?],
            None => self.names.starred_modules(here).collect(),
        };
        let why = modules.into_iter().find_map(|module| self.names.header_of(module)?.left_out.get(name.as_str()))?;
        Some(explained(format!("`{name}`"), span, why))
    }

    /// The same for an unknown field.
    pub fn unusable_c_field(&self, owner: DeclId, Ident { name, span }: Ident) -> Option<Diagnostic> {
        let owner = &self.types().decls[owner];
        let why = self.names.header_of(owner.module)?.left_out.get(&format!("{}.{name}", owner.name))?;
        Some(explained(format!("the field `{name}`"), span, why))
    }

    /// How to pass further arguments, if the callee is a header's variadic function.
    pub fn help_for_variadic(&self, callee: &Expr) -> Option<String> {
        let ExprKind::Extern(id) = callee.kind else { return None };
        let (function, name) = (&self.program.externs[id], &self.program.externs[id].c_name);
        let block = &self.program.extern_blocks[function.block];
        self.names.header_of(block.module)?.variadic.contains(name).then(|| {
            let signature = self.unifier.function_signature(function.ty);
            let show = |&ty| self.types().show(ty, &[]);
            let params = signature.params.iter().zip('a'..='z').map(|(ty, name)| format!("{} {name}, ", show(ty)));
            format!(
                "C does not give the types of the others, so declare them, as in \
                 `extern \"{}\" {{ {} {name}({}i32 more); }}`",
                block.binding.header.value,
                show(&signature.result),
                params.collect::<String>()
            )
        })
    }
}
