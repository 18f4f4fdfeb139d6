//! Struct literals and `new`, and finding a struct from the names of its fields.

use super::expr::failed;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::names::members::MemberKind;
use crate::check::names::table::Access;
use crate::check::report::index::Candidate;
use crate::check::report::wording::{list_fields, list_names};
use crate::check::tree::{Expr, ExprKind, FunctionId};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident, Path};
use crate::types::{DeclId, DeclKind, Type, TypeKind};
use rustc_hash::FxHashSet;

/// Which of a struct's fields a piece of source lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    /// A literal, which can leave out only the fields that have defaults.
    AllRequiredFields,
    /// A pattern, a field access, or a copy with changes.
    SomeFields,
}

/// How well a struct fits a list of fields. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    needs_more_fields: bool,
    access: Access,
}

impl Checker<'_> {
    /// The type known at this point, or else the one visible struct that has these fields.
    pub fn struct_type(&mut self, known: Option<Type>, names: &[Ident], listed: Listed, span: Span) -> Type {
        if let Some(known) = known.filter(|&ty| !self.unifier.is_unknown(ty)) {
            return self.unifier.shallow(known);
        }
        let found = self.best_structs(names, listed);
        if let [decl] = found[..] {
            self.names.note_use(self.body.module, self.unifier.types().decls[decl].module);
            return self.with_fresh_arguments(decl, None);
        }
        const HELP: &str = "write the type where the value is declared";
        let fields = list_fields(&names.iter().map(|name| name.name).collect::<Vec<_>>());
        let error = match names {
            _ if !found.is_empty() => {
                let structs: Vec<Name> = found.iter().map(|&decl| self.types().name_of(decl)).collect();
                Diagnostic::error(span, format!("several types have the {fields}"))
                    .label(format!("{} would fit", list_names(&structs)))
                    .help(HELP)
            }
            [] => Diagnostic::error(span, "the type of this struct or record is not known here").help(HELP),
            [name] if listed == Listed::SomeFields && self.could_be_member(name.name) => {
                self.type_needed(&format!("`.{}`", name.name), known.unwrap_or(Type::ERROR), span)
            }
            [first, ..] => {
                let is_in_no_struct = |name: &&Ident| self.members.structs_with_field(name.name).is_empty();
                let suspect = *names.iter().find(is_in_no_struct).unwrap_or(first);
                let error = Diagnostic::error(
                    suspect.span,
                    format!("no struct or record that is visible here has the {fields}"),
                );
                self.suggest(error, suspect, Self::field_candidates)
            }
        };
        self.report(error);
        Type::ERROR
    }

    /// Whether an array or some object has a member of this name.
    fn could_be_member(&self, name: Name) -> bool {
        matches!(name.as_str(), "length" | "low" | "high")
            || self.program.method_tables.keys().any(|&class| self.members.own(class, name).is_some())
    }

    fn field_candidates(&self) -> Vec<Candidate> {
        self.members.candidates(|decl| self.access_to(decl).is_some())
    }

    /// How a struct's name is written here, if its fields can be used at all.
    fn access_to(&self, decl: DeclId) -> Option<Access> {
        if !self.can_look_into(decl) {
            return None;
        }
        self.names.access(self.body.module, self.types().decls[decl].module)
    }

    /// The structs that fit some fields best.
    fn best_structs(&self, names: &[Ident], listed: Listed) -> Vec<DeclId> {
        // A struct must have all of the fields, so it is enough to try those that have the rarest.
        let owners = names.iter().map(|name| self.members.structs_with_field(name.name));
        let contenders = owners.min_by_key(|owners| owners.len()).unwrap_or_default();
        let ranked: Vec<_> =
            contenders.iter().filter_map(|&decl| Some((self.rank(decl, names, listed)?, decl))).collect();
        let best = ranked.iter().map(|&(rank, _)| rank).min();
        ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, decl)| decl).collect()
    }

    /// Gives nothing if the struct lacks one of the fields, or is not visible.
    fn rank(&self, decl: DeclId, names: &[Ident], listed: Listed) -> Option<Rank> {
        let is_required = |name| Some(self.members.own(decl, name)?.default().is_none());
        let mut required_and_named = 0;
        for name in names {
            required_and_named += usize::from(is_required(name.name)?);
        }
        let required = self.types().decls[decl].fields().iter().filter(|field| is_required(field.name) == Some(true));
        let needs_more_fields = listed == Listed::AllRequiredFields && required_and_named < required.count();
        Some(Rank { needs_more_fields, access: self.access_to(decl)? })
    }

    pub fn struct_literal(
        &mut self,
        base: Option<&ast::Expr>,
        fields: &[(Ident, ast::Expr)],
        expected: Option<Type>,
        span: Span,
    ) -> Expr {
        let base = base.map(|base| self.expr(base, expected));
        let known = base.as_ref().map(|base| base.ty).filter(|&ty| !self.unifier.is_unknown(ty)).or(expected);
        let names: Vec<Ident> = fields.iter().map(|(name, _)| *name).collect();
        let listed = if base.is_some() { Listed::SomeFields } else { Listed::AllRequiredFields };
        if let (None, [(name, value)]) = (&base, fields)
            && name.span == value.span
            && !self.may_be_struct_with(known, name.name)
        {
            let error =
                Diagnostic::error(span, format!("this is a struct literal, short for `{{{0} = {0}}}`", name.name));
            self.check_for_errors([value]);
            self.unifier.give_up_on(known.unwrap_or(Type::ERROR));
            return self.fail(error.label("no such struct fits here").help("for the value alone, remove the braces"));
        }
        let ty = self.struct_type(known, &names, listed, span);
        let base = base.map(|base| Box::new(self.coerce(base, ty, Site::Value)));
        match self.types().kind(ty) {
            TypeKind::Named(decl, _) if self.has_literals(decl) => return self.record(decl, ty, base, fields, span),
            TypeKind::Error => {}
            _ => self.report(self.no_literal_for(ty, span)),
        }
        self.check_for_errors(fields.iter().map(|(_, value)| value));
        failed(span)
    }

    fn may_be_struct_with(&self, known: Option<Type>, field: Name) -> bool {
        match known.filter(|&ty| !self.unifier.is_unknown(ty)).map(|ty| self.kind(ty)) {
            Some(kind) => matches!(kind, TypeKind::Named(..) | TypeKind::Error),
            None => !self.members.structs_with_field(field).is_empty(),
        }
    }

    fn has_literals(&self, decl: DeclId) -> bool {
        let is_struct = matches!(self.types().decls[decl].kind, DeclKind::Struct { .. } | DeclKind::Record(_));
        is_struct && self.can_look_into(decl)
    }

    /// Why a struct literal cannot have this type.
    fn no_literal_for(&self, ty: Type, span: Span) -> Diagnostic {
        let shown = self.show(ty);
        match self.types().kind(ty) {
            TypeKind::Named(decl, _) if !self.types().is_union(ty) && !self.can_look_into(decl) => {
                self.private_insides(decl, span)
            }
            TypeKind::Named(decl, _) if self.as_class(ty).is_some() => {
                Diagnostic::error(span, format!("{shown} is a class, so `{{...}}` can neither make nor copy one"))
                    .help(format!("write `new {} {{ ... }}`", self.types().decls[decl].name))
            }
            _ => Diagnostic::error(span, format!("expected {shown}, found a struct or record literal")),
        }
    }

    pub fn new_object(&mut self, path: Path, fields: &[(Ident, ast::Expr)], span: Span) -> Expr {
        let Some(class) = self.class_named(path) else {
            self.check_for_errors(fields.iter().map(|(_, value)| value));
            return failed(span);
        };
        let missing = self.abstract_methods(class);
        if !missing.is_empty() {
            self.report(
                Diagnostic::error(path.name.span, format!("the class `{}` cannot be instantiated", path.name.name))
                    .label(format!("it has no body for {}", list_names(&missing))),
            );
        }
        self.record(class, self.types().named(class, &[]), None, fields, span)
    }

    /// The index and type of a field named in a literal or pattern, which may name each only once.
    pub fn listed_field(&mut self, ty: Type, name: Ident, seen: &mut FxHashSet<u32>) -> Option<(u32, Type)> {
        let member = self.member_of(ty, name)?;
        let problem = match member.kind {
            MemberKind::Field { index, .. } if seen.insert(index) => return Some((index, member.ty)),
            MemberKind::Field { .. } => format!("the field `{}` is named twice", name.name),
            MemberKind::Method { .. } => format!("`{}` is a method, not a field", name.name),
        };
        self.report(Diagnostic::error(name.span, problem));
        None
    }

    fn record(
        &mut self,
        decl: DeclId,
        ty: Type,
        base: Option<Box<Expr>>,
        written: &[(Ident, ast::Expr)],
        span: Span,
    ) -> Expr {
        let mut seen = FxHashSet::default();
        let mut fields = Vec::with_capacity(written.len());
        for (name, value) in written {
            match self.listed_field(ty, *name, &mut seen) {
                Some((index, ty)) => fields.push((index, self.check(value, ty, Site::Field(name.name)))),
                // In `{name}` a wrong field is the one mistake, though it is no variable either.
                None if name.span == value.span => {}
                None => self.check_for_errors([value]),
            }
        }
        if fields.len() < written.len() {
            return Expr { ty, ..failed(span) };
        }
        let mut missing = Vec::new();
        // As in C, the fields that the literal of a C struct leaves out are zero.
        let needs_every_field = base.is_none() && !self.types().is_c_struct(ty);
        let wanted = if needs_every_field { self.types().decls[decl].fields().len() as u32 } else { 0 };
        for index in (0..wanted).filter(|index| !seen.contains(index)) {
            let field = self.types().decls[decl].fields()[index as usize];
            match self.member(decl, field.name).and_then(|member| member.default()) {
                Some(default) => fields.push((index, self.default_value(default, ty, span))),
                None => missing.push(field.name),
            }
        }
        if !missing.is_empty() {
            self.report(
                Diagnostic::error(span, format!("this {} lacks the {}", self.show(ty), list_fields(&missing)))
                    .help("only a field that has a default can be left out"),
            );
        }
        Expr { kind: ExprKind::Record { base, fields }, ty, span }
    }

    fn default_value(&mut self, default: FunctionId, owner: Type, span: Span) -> Expr {
        let (ty, args) = self.instantiate(default, span);
        for (&param, given) in args.iter().zip(self.kind(owner).parts()) {
            if let Err(clash) = self.unifier.unify(param, given) {
                self.report_mismatch(clash, param, given, span, Site::Field(self.program.functions[default].name));
            }
        }
        let callee = Box::new(Expr { kind: ExprKind::Function(default, args), ty, span });
        Expr { kind: ExprKind::Call(callee, Vec::new()), ty: self.unifier.function_signature(ty).result, span }
    }
}
