//! Fields and methods: `value.name`, `super.name` and `pointer->name`.

use super::convert::converted;
use super::expr::failed;
use super::mismatch::Site;
use super::record::Listed;
use crate::check::Checker;
use crate::check::names::members::{Member, MemberKind};
use crate::check::names::table::{Entry, Value};
use crate::check::report::habits;
use crate::check::report::index::Candidate;
use crate::check::tree::{Bound, Conversion, Expr, ExprKind, FunctionId, MethodTarget, Reason, Role, TraitId};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident};
use crate::types::{DeclId, Type, TypeKind};
use rustc_hash::FxHashSet;

impl Checker<'_> {
    pub fn member(&self, owner: DeclId, name: Name) -> Option<Member> {
        self.members.find(self.types(), owner, name)
    }

    pub fn member_candidates(&self, owner: DeclId) -> Vec<Candidate> {
        let ancestors: FxHashSet<DeclId> = self.types().ancestry(owner).collect();
        self.members.candidates(|decl| ancestors.contains(&decl))
    }

    /// A member of the type `ty`, with its type at those type arguments. Reports its absence.
    pub fn member_of(&mut self, ty: Type, name: Ident) -> Option<Member> {
        let ty = self.unifier.shallow(ty);
        if let TypeKind::Named(decl, _) = self.types().kind(ty)
            && let Some(member) = self.member(decl, name.name).filter(|_| self.can_look_into(decl))
        {
            self.reporter.mention(name.span, member.span);
            return Some(Member { ty: self.types().member(ty, member.ty), ..member });
        }
        if ty != Type::ERROR {
            self.report_missing_member(ty, name);
        }
        None
    }

    fn report_missing_member(&mut self, ty: Type, member: Ident) {
        if let TypeKind::Named(decl, _) = self.kind(ty)
            && let Some(error) = self.unusable_c_field(decl, member)
        {
            return self.report(error);
        }
        let error = self.missing_member(ty, member);
        let error = self.suggest(error, member, |checker| checker.members_of_type(ty));
        let error = match self.library_module_for(ty) {
            _ if habits::means_length(&member.name) && self.has_instance(TraitId::COUNTED, ty) => {
                error.help("write `.length`")
            }
            Some(module) if error.help.is_none() => error.help(format!(
                "only objects have methods; a library function is called as `{module}::name(value, ...)`"
            )),
            _ => error,
        };
        self.report(error);
    }

    fn missing_member(&self, ty: Type, Ident { name, span }: Ident) -> Diagnostic {
        let noun = if self.as_class(ty).is_some() { "field or method" } else { "field" };
        let error = Diagnostic::error(span, format!("{} has no {noun} `{name}`", self.show(ty)));
        match self.kind(ty) {
            _ if self.library_module_for(ty).is_some() => error,
            _ if self.is_sequence(ty) => {
                error.help(format!("a sequence is used through `Seq`, as in `Seq::{name}(s)`"))
            }
            _ if self.as_class(ty).is_none() && self.is_trait_function(name) => {
                error.help(format!("a trait's function is called like any other: `{name}(value)`"))
            }
            _ if self.is_option(ty) => error.help("it may be `None`: match it first, as in `if (let Some[x] = ...)`"),
            TypeKind::Named(..) if self.types().is_union(ty) => error.help("take a union apart with a `switch`"),
            TypeKind::Named(decl, _) if !self.can_look_into(decl) => self.private_insides(decl, span),
            TypeKind::Tuple(_) => error.help("take a tuple apart with a pattern: `let [a, b] = ...;`"),
            TypeKind::Pointer { .. } => error.help(format!("reach a field through a pointer with `->{name}`")),
            _ => error,
        }
    }

    fn is_trait_function(&self, name: Name) -> bool {
        let is_declared = |id: FunctionId| matches!(self.program.functions[id].role, Role::Declared(..));
        matches!(self.find::<Value>(None, name), Ok(Entry { item: Value::Function(id), .. }) if is_declared(id))
    }

    /// What could follow a `.` after a value of this type.
    fn members_of_type(&self, ty: Type) -> Vec<Candidate> {
        match self.kind(ty) {
            TypeKind::String | TypeKind::List(_) => Candidate::built_in(["length"]),
            TypeKind::Array(_) | TypeKind::BoundedArray { .. } => Candidate::built_in(["length", "low", "high"]),
            TypeKind::Named(decl, _) => {
                let is_open = self.can_look_into(decl) && self.library_module_for(ty).is_none();
                let mut members = if is_open { self.member_candidates(decl) } else { Vec::new() };
                members.extend(Candidate::built_in(self.has_instance(TraitId::COUNTED, ty).then_some("length")));
                members
            }
            _ => Vec::new(),
        }
    }

    /// The standard module whose functions work on a type.
    fn library_module_for(&self, ty: Type) -> Option<&'static str> {
        let Some(decl) = self.types().decl_of(ty) else { return habits::module_for(&self.kind(ty)) };
        let module = &self.types().modules[decl.module];
        (module.standard && decl.name == "t").then(|| module.name.as_str())
    }

    pub fn field(&mut self, object: &ast::Expr, name: Ident, span: Span) -> Expr {
        let object = match object.kind {
            ast::ExprKind::Super => return self.inherited_method(object.span, name, span),
            _ => self.infer(object),
        };
        let bound = match (self.kind(object.ty), name.name.as_str()) {
            (TypeKind::String | TypeKind::Array(_) | TypeKind::BoundedArray { .. }, "length") => Bound::Length,
            (TypeKind::Array(_) | TypeKind::BoundedArray { .. }, "low") => Bound::Low,
            (TypeKind::Array(_) | TypeKind::BoundedArray { .. }, "high") => Bound::High,
            (_, "length") if self.as_c_array(object.ty).is_some_and(|array| array.length > 0) => Bound::Length,
            (_, "length") if self.length_is_counted(object.ty, name.name) => {
                self.require_instance(TraitId::COUNTED, object.ty, Reason::Other("`.length`"), span);
                Bound::Length
            }
            _ => return self.select(object, name, span),
        };
        Expr { kind: ExprKind::Bound(bound, Box::new(object)), ty: Type::INT, span }
    }

    /// Whether `.length` goes through the trait. A field of that name comes first.
    fn length_is_counted(&self, ty: Type, length: Name) -> bool {
        let is_a_field = match self.kind(ty) {
            TypeKind::Named(decl, _) => self.can_look_into(decl) && self.member(decl, length).is_some(),
            TypeKind::Var(_) if !self.unifier.is_rigid(ty) => {
                // A header brings structs that the program has never heard of.
                let is_own = |decl: DeclId| self.names.header_of(self.types().decls[decl].module).is_none();
                self.members.structs_with_field(length).iter().any(|&decl| self.can_look_into(decl) && is_own(decl))
            }
            _ => false,
        };
        !is_a_field && self.may_have_instance(TraitId::COUNTED, ty)
    }

    fn select(&mut self, object: Expr, name: Ident, span: Span) -> Expr {
        let ty = self.struct_type(Some(object.ty), &[name], Listed::SomeFields, object.span);
        let object = self.coerce(object, ty, Site::Value);
        let Some(member) = self.member_of(ty, name) else { return failed(span) };
        let kind = match member.kind {
            MemberKind::Field { index, .. } => ExprKind::Field(Box::new(object), index),
            MemberKind::Method { slot: Some(slot), .. } => {
                ExprKind::Method { object: Box::new(object), target: MethodTarget::Virtual(slot) }
            }
            MemberKind::Method { owner, body: Some(body), .. } => self.direct_method(object, owner, body),
            MemberKind::Method { .. } => return failed(span),
        };
        Expr { kind, ty: member.ty, span }
    }

    fn direct_method(&mut self, object: Expr, owner: DeclId, body: FunctionId) -> ExprKind {
        let ty = self.types().named(owner, &[]);
        let object =
            if self.unifier.shallow(object.ty) == ty { object } else { converted(Conversion::Retype, object, ty) };
        ExprKind::Method { object: Box::new(object), target: MethodTarget::Direct(body) }
    }

    /// `super.name`
    fn inherited_method(&mut self, keyword: Span, name: Ident, span: Span) -> Expr {
        let this = self.this(keyword);
        let Some(class) = self.body.class else { return this };
        let Some(parent) = self.parent_of(class) else {
            let message = format!("`{}` has no parent for `super` to mean", self.types().decls[class].name);
            return self.fail(Diagnostic::error(keyword, message));
        };
        let Some(member) = self.member_of(self.types().named(parent, &[]), name) else { return failed(span) };
        match member.kind {
            MemberKind::Method { owner, body: Some(body), .. } => {
                Expr { kind: self.direct_method(this, owner, body), ty: member.ty, span }
            }
            MemberKind::Method { .. } => self.fail(
                Diagnostic::error(span, format!("`super.{}` has no body to call", name.name))
                    .related(member.span, "declared here"),
            ),
            MemberKind::Field { .. } => self.fail(
                Diagnostic::error(span, "`super` is only for methods").help(format!("write `this.{}`", name.name)),
            ),
        }
    }

    /// `pointer->name`
    pub fn arrow(&mut self, pointer: &ast::Expr, name: Ident, span: Span) -> Expr {
        let pointer = self.infer(pointer);
        if self.unifier.is_unknown(pointer.ty) {
            let _ = self.unifier.unify(
                pointer.ty,
                self.types().intern(TypeKind::Pointer { target: self.unifier.fresh(), constant: false }),
            );
        }
        match self.kind(pointer.ty) {
            TypeKind::Pointer { target, .. } => {
                let place = pointer.span;
                let zero = Expr { kind: ExprKind::Int(0), ty: Type::INT, span: place };
                let object = Expr { kind: ExprKind::Index(Box::new(pointer), Box::new(zero)), ty: target, span: place };
                self.select(object, name, span)
            }
            TypeKind::Error => failed(span),
            _ => self.fail(
                Diagnostic::error(pointer.span, format!("`->` needs a C pointer, not {}", self.show(pointer.ty)))
                    .help(format!("write `.{}`", name.name)),
            ),
        }
    }
}
