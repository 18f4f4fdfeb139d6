//! Struct literals and `new`, and finding a struct from the names of its fields.

use super::expr::failed;
use super::members::{Member, MemberKind};
use super::mismatch::Site;
use crate::check::report::index::Candidate;
use crate::check::tree::{Expr, ExprKind, FunctionId};
use crate::check::{Checker, list_names};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident, Path};
use crate::types::{DeclId, DeclKind, Type, TypeKind};
use rustc_hash::FxHashSet;

impl Checker<'_> {
    /// The type known at this point, or else the one visible struct that has these fields. `whole` says that they
    /// are those of a literal, which can leave out only fields that have defaults.
    pub fn struct_type(&mut self, known: Option<Type>, names: &[Ident], whole: bool, span: Span) -> Type {
        if let Some(known) = known.filter(|&ty| !self.is_unknown(ty)) {
            return self.shallow(known);
        }
        let found = self.structs_with(names, whole);
        if let [decl] = found[..] {
            self.note_use_of(self.types.decls[decl].module);
            return self.instance_of(decl, None);
        }
        let fields: Vec<Name> = names.iter().map(|name| name.name).collect();
        let noun = if fields.len() == 1 { "field" } else { "fields" };
        let ask = "write the type where the value is declared";
        let error = match names {
            _ if !found.is_empty() => {
                let structs: Vec<Name> = found.iter().map(|&decl| self.types.name_of(decl)).collect();
                Diagnostic::error(span, format!("several structs have the {noun} {}", list_names(&fields)))
                    .label(format!("{} would fit", list_names(&structs)))
                    .help(ask)
            }
            [] => Diagnostic::error(span, "the type of this struct is not known here").help(ask),
            [name] if !whole && self.could_be_member(name.name) => {
                self.type_needed(&format!("`.{}`", name.name), known.unwrap_or(Type::ERROR), span)
            }
            _ => {
                let stranger =
                    *names.iter().find(|name| !self.structs_with_field.contains_key(&name.name)).unwrap_or(&names[0]);
                let message = format!("no struct that is visible here has the {noun} {}", list_names(&fields));
                self.suggest(Diagnostic::error(stranger.span, message), stranger, Self::field_candidates)
            }
        };
        self.report(error);
        Type::ERROR
    }

    /// Whether an array or some object has a member of this name.
    fn could_be_member(&self, name: Name) -> bool {
        matches!(name.as_str(), "length" | "low" | "high")
            || self.program.method_tables.keys().any(|&class| self.members.contains_key(&(class, name)))
    }

    fn field_candidates(&self) -> Vec<Candidate> {
        let visible = self.members.iter().filter(|((decl, _), _)| self.distance_to(*decl).is_some());
        visible.map(|(&(_, name), member)| Candidate { name, definition: Some(member.span) }).collect()
    }

    /// 0 for a struct whose name is in scope, 1 for one that needs its module's name.
    fn distance_to(&self, id: DeclId) -> Option<u8> {
        let decl = &self.types.decls[id];
        let module = &self.types.modules[decl.module];
        let is_mentioned = || self.modules[self.body.module.index()].syntax.mentioned_modules.contains(&module.name);
        if !self.can_look_into(id) {
            None
        } else if decl.module == self.body.module || self.scope().starred.contains(&decl.module) {
            Some(0)
        } else {
            let is_imported = self.scope().imported.contains(&decl.module);
            (is_imported || module.standard && is_mentioned()).then_some(1)
        }
    }

    /// The structs that fit some fields best.
    fn structs_with(&self, names: &[Ident], whole: bool) -> Vec<DeclId> {
        let owners = |name: &Ident| self.structs_with_field.get(&name.name).map_or(&[][..], Vec::as_slice);
        let rarest = names.iter().map(owners).min_by_key(|owners| owners.len()).unwrap_or_default();
        let rank = |decl: DeclId| {
            let mut named_without_default = 0;
            for name in names {
                named_without_default += usize::from(self.members.get(&(decl, name.name))?.default().is_none());
            }
            let fields = self.types.decls[decl].fields().iter();
            let required = fields.filter(|field| self.members[&(decl, field.name)].default().is_none());
            Some((whole && named_without_default < required.count(), self.distance_to(decl)?))
        };
        let ranked: Vec<_> = rarest.iter().filter_map(|&decl| Some((rank(decl)?, decl))).collect();
        let best = ranked.iter().map(|&(rank, _)| rank).min();
        ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, decl)| decl).collect()
    }

    pub fn struct_literal(
        &mut self,
        base: Option<&ast::Expr>,
        fields: &[(Ident, ast::Expr)],
        expected: Option<Type>,
        span: Span,
    ) -> Expr {
        let base = base.map(|base| self.expr(base, expected));
        let known = base.as_ref().map(|base| base.ty).filter(|&ty| !self.is_unknown(ty)).or(expected);
        let names: Vec<Ident> = fields.iter().map(|(name, _)| *name).collect();
        let ty = self.struct_type(known, &names, base.is_none(), span);
        let base = base.map(|base| Box::new(self.coerce(base, ty, Site::Value)));
        let refusal =
            |checker: &Self| Diagnostic::error(span, format!("expected {}, found a struct literal", checker.show(ty)));
        let error = match self.types.kind(ty) {
            TypeKind::Named(decl, _) => match &self.types.decls[decl].kind {
                DeclKind::Union { .. } => Some(refusal(self)),
                _ if !self.can_look_into(decl) => Some(self.private_insides(decl, span)),
                DeclKind::Class(_) => Some(
                    Diagnostic::error(
                        span,
                        format!("{} is a class, so `{{...}}` can neither make nor copy one", self.show(ty)),
                    )
                    .help(format!("write `new {} {{ ... }}`", self.types.decls[decl].name)),
                ),
                _ => return self.record(decl, ty, base, fields, span),
            },
            TypeKind::Error => None,
            _ => Some(refusal(self)),
        };
        self.diagnostics.extend(error);
        self.check_in_vain(fields.iter().map(|(_, value)| value));
        failed(span)
    }

    pub fn new_object(&mut self, path: Path, fields: &[(Ident, ast::Expr)], span: Span) -> Expr {
        let Some(class) = self.class_named(path) else {
            self.check_in_vain(fields.iter().map(|(_, value)| value));
            return failed(span);
        };
        let missing = self.abstract_methods(class);
        if !missing.is_empty() {
            self.report(
                Diagnostic::error(path.name.span, format!("the class `{}` cannot be instantiated", path.name.name))
                    .label(format!("it has no body for {}", list_names(&missing))),
            );
        }
        self.record(class, self.types.named(class, &[]), None, fields, span)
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
                None => self.check_in_vain([value]),
            }
        }
        if fields.len() < written.len() {
            return Expr { ty, ..failed(span) };
        }
        let mut missing = Vec::new();
        let wanted = if base.is_some() { 0 } else { self.types.decls[decl].fields().len() as u32 };
        for index in (0..wanted).filter(|index| !seen.contains(index)) {
            let field = self.types.decls[decl].fields()[index as usize];
            match self.member(decl, field.name).and_then(|member| member.default()) {
                Some(default) => fields.push((index, self.default_value(default, ty, span))),
                None => missing.push(field.name),
            }
        }
        if !missing.is_empty() {
            let noun = if missing.len() == 1 { "field" } else { "fields" };
            self.report(
                Diagnostic::error(span, format!("this {} lacks the {noun} {}", self.show(ty), list_names(&missing)))
                    .help("only a field that has a default can be left out"),
            );
        }
        Expr { kind: ExprKind::Record { base, fields }, ty, span }
    }

    fn default_value(&mut self, default: FunctionId, owner: Type, span: Span) -> Expr {
        let (ty, args) = self.instantiate(default, span);
        for (&param, given) in args.iter().zip(self.kind(owner).parts()) {
            if let Err(clash) = self.unify(param, given) {
                self.report_mismatch(clash, param, given, span, Site::Field(self.program.functions[default].name));
            }
        }
        let callee = Box::new(Expr { kind: ExprKind::Function(default, args), ty, span });
        Expr { kind: ExprKind::Call(callee, Vec::new()), ty: self.function_signature(ty).result, span }
    }
}

impl Member {
    fn default(&self) -> Option<FunctionId> {
        match self.kind {
            MemberKind::Field { default, .. } => default,
            MemberKind::Method { .. } => None,
        }
    }
}
