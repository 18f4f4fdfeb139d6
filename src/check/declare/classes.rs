//! Declares classes: their ancestry, fields and method tables.

use crate::check::Checker;
use crate::check::generalise::definitions::Source;
use crate::check::names::members::{Member, MemberKind};
use crate::check::tree::{FunctionId, Role};
use crate::diagnostic::Diagnostic;
use crate::source::Name;
use crate::syntax::ast::{self, Dispatch, Ident, Path};
use crate::types::{ClassDecl, DeclId, DeclKind, Field, Type, TypeKind};

pub struct ClassSyntax<'a> {
    pub decl: DeclId,
    pub parent: Option<Path>,
    pub members: &'a [ast::Member],
}

impl<'a> Checker<'a> {
    pub fn declare_classes(&mut self, classes: &[ClassSyntax<'a>]) {
        for class in classes {
            if let Some(path) = class.parent {
                self.at_top_of(self.types().decls[class.decl].module, |checker| checker.set_parent(class.decl, path));
            }
        }
        let mut parents_first: Vec<_> = classes.iter().collect();
        parents_first.sort_by_cached_key(|class| self.types().ancestry(class.decl).count());
        for class in parents_first {
            self.at_top_of(self.types().decls[class.decl].module, |checker| checker.declare_members(class));
        }
    }

    fn set_parent(&mut self, class: DeclId, path: Path) {
        let Some(parent) = self.class_named(path) else { return };
        if self.types().descends_from(parent, class) {
            let name = self.types().decls[class].name;
            self.report(Diagnostic::error(path.name.span, format!("the class `{name}` would be its own ancestor")));
        } else if let DeclKind::Class(class) = &mut self.unifier.types_mut().decls[class].kind {
            class.parent = Some(parent);
        }
    }

    pub fn parent_of(&self, class: DeclId) -> Option<DeclId> {
        self.types().decls[class].as_class()?.parent
    }

    pub fn as_class(&self, ty: Type) -> Option<DeclId> {
        match self.kind(ty) {
            TypeKind::Named(decl, _) if self.types().decls[decl].as_class().is_some() => Some(decl),
            _ => None,
        }
    }

    fn declare_members(&mut self, syntax: &ClassSyntax<'a>) {
        let owner = syntax.decl;
        let parent = self.parent_of(owner);
        let inherited = parent.and_then(|parent| self.types().decls[parent].as_class());
        let mut class = inherited.cloned().unwrap_or(ClassDecl { parent: None, fields: Vec::new(), slots: Vec::new() });
        class.parent = parent;
        let mut table = parent.map(|parent| self.program.method_tables[&parent].clone()).unwrap_or_default();
        self.body.public = self.types().decls[owner].public;
        self.require_full_annotation("a class");
        for member in syntax.members {
            match member {
                ast::Member::Fields(line) => self.declare_fields(owner, &line.variables, &mut class.fields),
                ast::Member::Method { dispatch, function, doc } => {
                    let Ident { name, span } = function.name;
                    let ty = self.signature(function);
                    let body = function.body.is_some().then(|| self.add_method(owner, function, ty, doc.clone()));
                    let mut slot = self.inherited_slot(owner, *dispatch, function, ty);
                    let is_virtual = *dispatch != Dispatch::Direct || body.is_none();
                    if let Some(inherited) = slot {
                        table[inherited as usize] = body;
                    } else if is_virtual {
                        slot = Some(table.len() as u32);
                        table.push(body);
                        class.slots.push(Field { name, ty, span });
                    }
                    self.members.add(owner, name, Member { kind: MemberKind::Method { owner, body, slot }, ty, span });
                }
            }
        }
        self.unifier.types_mut().decls[owner].kind = DeclKind::Class(class);
        self.program.method_tables.insert(owner, table);
    }

    fn add_method(&mut self, owner: DeclId, function: &'a ast::Function, ty: Type, doc: Option<String>) -> FunctionId {
        let id = self.add_function(function.name, Role::Method(owner), Source::Function(function));
        self.program.functions[id].doc = doc;
        self.definitions.set_type(id, ty);
        id
    }

    /// The slot of the method that this one replaces, after checking that it says so rightly.
    fn inherited_slot(&mut self, owner: DeclId, dispatch: Dispatch, function: &ast::Function, ty: Type) -> Option<u32> {
        let Ident { name, span } = function.name;
        if dispatch == Dispatch::Direct && function.body.is_none() {
            self.report(
                Diagnostic::error(span, format!("the method `{name}` has no body"))
                    .help("give it one, or mark it `virtual` to leave it to descendants"),
            );
        }
        let Some(earlier) = self.member(owner, name) else {
            if dispatch == Dispatch::Override {
                let error = Diagnostic::error(span, format!("no ancestor has a method `{name}` to override"));
                let error = self.suggest(error, function.name, |checker| checker.member_candidates(owner));
                self.report(error);
            }
            return None;
        };
        let slot = match earlier.kind {
            MemberKind::Method { owner: ancestor, slot, .. } if ancestor != owner => slot,
            _ => {
                self.report_duplicate(function.name, earlier.span);
                return None;
            }
        };
        self.reporter.mention(span, earlier.span);
        let error = if slot.is_none() {
            Diagnostic::error(span, format!("`{name}` is not virtual, so it cannot be replaced"))
                .help("mark the inherited method `virtual`, and this one `override`")
        } else if dispatch != Dispatch::Override {
            Diagnostic::error(span, format!("`{name}` replaces an inherited method")).help("mark it `override`")
        } else if self.unifier.unify(ty, earlier.ty).is_err() {
            Diagnostic::error(span, format!("the override of `{name}` changes its signature"))
                .label(self.expected_and_found(earlier.ty, ty))
        } else {
            return slot;
        };
        self.report(error.related(earlier.span, "inherited from here"));
        slot
    }

    /// The methods that have no body in a class.
    pub fn abstract_methods(&self, class: DeclId) -> Vec<Name> {
        let slots = self.types().decls[class].as_class().map_or(&[][..], |class| &class.slots);
        let bodies = slots.iter().zip(&self.program.method_tables[&class]);
        bodies.filter(|(_, body)| body.is_none()).map(|(slot, _)| slot.name).collect()
    }
}
