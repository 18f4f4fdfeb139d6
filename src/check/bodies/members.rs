//! Looking into a value: fields, methods and elements.

use super::convert::converted;
use super::expr::failed;
use super::mismatch::Site;
use super::record::Listed;
use crate::check::Checker;
use crate::check::generalise::needs::{Need, Reason};
use crate::check::names::members::{Member, MemberKind};
use crate::check::names::table::Value;
use crate::check::report::habits;
use crate::check::report::index::Candidate;
use crate::check::tree::{Bound, Conversion, Expr, ExprKind, FunctionId, Literal, MethodTarget};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident};
use crate::types::{DeclId, DeclKind, Signature, Type, TypeKind};
use rustc_hash::FxHashSet;

impl Checker<'_> {
    pub fn member(&self, owner: DeclId, name: Name) -> Option<Member> {
        self.members.find(self.types(), owner, name)
    }

    pub fn member_candidates(&self, owner: DeclId) -> Vec<Candidate> {
        let ancestors: FxHashSet<DeclId> = self.types().ancestry(owner).collect();
        self.members.candidates(|decl| ancestors.contains(&decl))
    }

    /// A member of the type `ty`, with its type in that instance. Reports its absence.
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
        let Ident { name, span } = member;
        let kind = self.types().kind(ty);
        let noun = if self.as_class(ty).is_some() { "field or method" } else { "field" };
        let mut error = Diagnostic::error(span, format!("{} has no {noun} `{name}`", self.show(ty)));
        let mut module = habits::module_for(&kind);
        let (mut built_in, mut owner) = (&[][..], None);
        match kind {
            TypeKind::Named(id, _) => match &self.types().decls[id] {
                decl if self.types().modules[decl.module].standard && decl.name == "t" => {
                    module = Some(self.types().modules[decl.module].name.as_str());
                }
                decl if decl.name == "option" => {
                    error = error.help("it may be `None`: match it first, as in `if (let Some[x] = ...)`")
                }
                decl if matches!(decl.kind, DeclKind::Union { .. }) => {
                    error = error.help("take a union apart with a `switch`")
                }
                _ if !self.can_look_into(id) => error = self.private_insides(id, span),
                _ => owner = Some(id),
            },
            TypeKind::String => built_in = &["length"],
            TypeKind::Array(_) | TypeKind::BoundedArray { .. } => built_in = &["length", "low", "high"],
            TypeKind::Tuple(_) => error = error.help("take a tuple apart with a pattern: `let [a, b] = ...;`"),
            TypeKind::Pointer { .. } => error = error.help(format!("reach a field through a pointer with `->{name}`")),
            _ => {}
        }
        let has_length = !built_in.is_empty() || owner.is_some_and(|id| self.member(id, "length".into()).is_some());
        let error = self.suggest(error, member, |checker| match owner {
            Some(id) => checker.member_candidates(id),
            None => Candidate::built_in(built_in.iter().copied()),
        });
        self.report(match (module, habits::means_length(&name)) {
            (_, true) if has_length => error.help("write `.length`"),
            (Some(module), true) => error.help(format!("write `{module}::length(...)`")),
            (Some(module), false) if error.help.is_none() => error.help(format!(
                "only objects have methods; a library function is called as `{module}::name(value, ...)`"
            )),
            _ => error,
        });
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
            _ => return self.select(object, name, span),
        };
        Expr { kind: ExprKind::Bound(bound, Box::new(object)), ty: Type::INT, span }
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

    /// `head[args]`, which constructs or indexes.
    pub fn brackets(&mut self, head: &ast::Expr, args: &[ast::Expr], expected: Option<Type>, span: Span) -> Expr {
        let container = match head.kind {
            ast::ExprKind::Path(path) => match self.value(path, expected) {
                Some(Value::Constructor(tag)) => return self.construct(tag, Some(args), expected, span),
                value => self.named_value(value, None, head.span),
            },
            _ => self.infer(head),
        };
        let (Some((key, element)), [index]) = (self.element_types(&container, args.len(), span), args) else {
            self.check_for_errors(args);
            return failed(span);
        };
        let checked = self.check(index, key, Site::Index);
        if let TypeKind::BoundedArray { low, high, .. } = self.kind(container.ty)
            && let Some(Literal::Int(value)) = self.evaluate(index, Type::INT)
            && !(low.into()..=high.into()).contains(&value)
        {
            self.report(Diagnostic::error(
                index.span,
                format!("the index {value} is outside the bounds {low}..{high}"),
            ));
        }
        Expr { kind: ExprKind::Index(Box::new(container), Box::new(checked)), ty: element, span }
    }

    /// The types of a container's indices and elements.
    fn element_types(&mut self, container: &Expr, indices: usize, span: Span) -> Option<(Type, Type)> {
        let refusal = |checker: &Self| {
            Diagnostic::error(container.span, format!("{} cannot be indexed", checker.show(container.ty)))
        };
        let found = match self.kind(container.ty) {
            TypeKind::Error => return None,
            TypeKind::String => Ok((Type::INT, Type::CHAR)),
            TypeKind::Array(element) | TypeKind::BoundedArray { element, .. } => Ok((Type::INT, element)),
            TypeKind::Pointer { target, .. } => {
                self.require(target, Need::Size, Reason::Other("indexing"), span);
                Ok((Type::INT, target))
            }
            TypeKind::List(_) => {
                Err(refusal(self).help("match it against `#[first, ..rest]`, or use an array or a `Vec`"))
            }
            TypeKind::Tuple(_) => Err(refusal(self).help("take a tuple apart with a pattern: `let [a, b] = ...;`")),
            TypeKind::Function(_) => Err(refusal(self).help("call a function with parentheses")),
            _ if self.unifier.is_unknown(container.ty) => {
                Err(self.type_needed("indexing", container.ty, container.span))
            }
            _ => match self.container_operation(container.ty, "index_get", span) {
                Some(Signature { params, result }) if params.len() == 2 => Ok((params[1], result)),
                _ => Err(refusal(self)),
            },
        };
        let one_index = |types| match indices {
            1 => Ok(types),
            _ => Err(Diagnostic::error(span, format!("indexing takes one index, not {indices}"))
                .help("for an array of arrays, write `a[i][j]`")),
        };
        found.and_then(one_index).map_err(|error| self.report(error)).ok()
    }

    pub fn type_needed(&self, what: &str, ty: Type, span: Span) -> Diagnostic {
        self.unifier.give_up_on(ty);
        Diagnostic::error(span, format!("{what} needs a known type"))
            .label("the type of this is not known here")
            .help("write its type where it is declared")
    }

    /// The function through which a standard container takes part in the language.
    pub fn container_function(&self, container: DeclId, name: &str) -> Option<FunctionId> {
        let decl = &self.types().decls[container];
        if !self.types().modules[decl.module].standard || decl.name != "t" {
            return None;
        }
        match self.names.declared_in(decl.module).get(&Name::from(name))?.first()?.item {
            Value::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Instantiates such a function for one container.
    pub fn container_operation(&mut self, container: Type, name: &str, span: Span) -> Option<Signature> {
        let TypeKind::Named(decl, _) = self.kind(container) else { return None };
        let (ty, _) = self.instantiate(self.container_function(decl, name)?, span);
        let signature = self.unifier.function_signature(ty);
        self.unifier.unify(*signature.params.first()?, container).ok()?;
        Some(signature)
    }
}
