//! Types as written, to type codes.

use super::on_demand::Progress;
use crate::check::Checker;
use crate::check::names::table::{Entry, Miss, TypeName};
use crate::check::report::wording::count;
use crate::check::unify::Rigid;
use crate::check::unify::trait_set::TraitSet;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident, Literal, Path, TypeArg};
use crate::types::{CArray, DeclId, ModuleId, Signature, Type, TypeKind, Types};

/// More elements than any address space holds; it keeps sizes in bytes from overflowing.
const LONGEST_BOUNDED_ARRAY: i128 = 1 << 48;

#[derive(Clone, Copy)]
pub struct Alias<'a> {
    pub name: Ident,
    pub module: ModuleId,
    pub params: &'a [Ident],
    pub syntax: &'a ast::Type,
}

/// What it means to write an `'a` that has not been met yet.
#[derive(Clone, Copy)]
pub enum NewVariables {
    /// In a top-level function's signature: it is the next `Type::param`.
    Declared,
    /// In such a function's body.
    Named,
    /// In a type's definition, which lists its parameters.
    Unlisted,
    /// In what the words describe, which is never generic.
    Refused(&'static str),
}

impl Checker<'_> {
    /// The type of a value.
    pub fn annotation(&mut self, syntax: &ast::Type) -> Type {
        let ty = self.result_annotation(syntax);
        self.refuse_never(ty, syntax.span)
    }

    /// As in C, a parameter that is written as a C array is a pointer to the caller's.
    pub fn parameter_annotation(&mut self, syntax: &ast::Type) -> Type {
        let ty = self.annotation(syntax);
        let pointer = |array: CArray| self.types().intern(TypeKind::Pointer { target: array.element, constant: false });
        self.types().as_c_array(ty).map_or(ty, pointer)
    }

    fn refuse_never(&mut self, ty: Type, span: Span) -> Type {
        if ty != Type::NEVER {
            return ty;
        }
        let error = Diagnostic::error(span, "`never` can only be the result of a function");
        self.report(error.label("no value has this type").help("for a value that carries nothing, write `void`"));
        Type::ERROR
    }

    /// The result of a function, which may also be `never`.
    pub fn result_annotation(&mut self, syntax: &ast::Type) -> Type {
        let ty = self.any_type(syntax);
        if self.types().is_opaque(ty) {
            let shown = self.types().show(ty, &[]);
            self.report(
                Diagnostic::error(syntax.span, format!("`{shown}` is opaque, so it can only be behind a pointer"))
                    .help(format!("write `<{shown}>ptr`, or declare its fields")),
            );
            return Type::ERROR;
        }
        ty
    }

    /// A type that may be left out, where `span` is what it would describe.
    pub fn optional_annotation(&mut self, syntax: Option<&ast::Type>, span: Span) -> Type {
        match syntax {
            Some(syntax) => self.annotation(syntax),
            None => self.hole(span),
        }
    }

    fn any_type(&mut self, syntax: &ast::Type) -> Type {
        let ty = match &syntax.kind {
            ast::TypeKind::Hole => self.hole(syntax.span),
            ast::TypeKind::Variable(name) => self.type_variable(*name, syntax.span),
            ast::TypeKind::Named { path, args } => self.named_type(*path, args, syntax.span),
            ast::TypeKind::CArray { element, length } => self.c_array_type(element, length.as_deref()),
            ast::TypeKind::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.annotation(part)).collect();
                self.types().intern(TypeKind::Tuple(parts))
            }
            ast::TypeKind::Function { params, result, foreign } => {
                let params = params.iter().map(|param| self.parameter_annotation(param)).collect();
                let signature = Signature { params, result: self.result_annotation(result) };
                self.types().intern(if *foreign {
                    TypeKind::CFunction(signature)
                } else {
                    TypeKind::Function(signature)
                })
            }
        };
        if self.types().size(ty) > Types::SIZE_LIMIT {
            self.report_too_large(syntax.span);
            return Type::ERROR;
        }
        ty
    }

    fn c_array_type(&mut self, syntax: &ast::Type, written: Option<&ast::Expr>) -> Type {
        let element = self.annotation(syntax);
        let Some(length) = written.map_or(Some(0), |length| self.bound(length)) else { return Type::ERROR };
        let error = match (u32::try_from(length), written) {
            _ if element == Type::VOID => Diagnostic::error(syntax.span, "a C array cannot hold `void`"),
            (Err(_), Some(written)) => Diagnostic::error(written.span, format!("no C array has the length {length}")),
            (length, _) => {
                let array = CArray { element, length: length.unwrap_or(0) };
                return self.unifier.types_mut().c_array(array, syntax.span);
            }
        };
        self.report(error);
        Type::ERROR
    }

    fn hole(&mut self, span: Span) -> Type {
        let Some(what) = self.body.fully_annotated else { return self.unifier.fresh() };
        self.report(
            Diagnostic::error(span, format!("the types of {what} must be written in full")).label("this needs a type"),
        );
        Type::ERROR
    }

    fn type_variable(&mut self, name: Name, span: Span) -> Type {
        if let Some(&ty) = self.body.type_variables.get(&name) {
            return ty;
        }
        let error = match self.body.new_variables {
            NewVariables::Declared | NewVariables::Named => {
                let ty = match self.body.function {
                    Some(function) => self.unifier.fresh_rigid(TraitSet::NONE, Rigid { name, function }),
                    None => Type::param(self.body.type_variables.len() as u32),
                };
                self.body.type_variables.insert(name, ty);
                return ty;
            }
            NewVariables::Unlisted => Diagnostic::error(span, format!("`'{name}` is not a parameter of this type"))
                .help(format!("list it before the type's name: `<'{name}>name`")),
            NewVariables::Refused(what) => {
                Diagnostic::error(span, format!("{what} cannot be generic")).label("a type variable")
            }
        };
        self.report(error);
        Type::ERROR
    }

    /// Makes a type's parameters known to the annotations inside it.
    pub fn enter_type_parameters(&mut self, params: &[Ident]) {
        self.body.new_variables = NewVariables::Unlisted;
        for (index, param) in params.iter().enumerate() {
            if self.body.type_variables.insert(param.name, Type::param(index as u32)).is_some() {
                self.report(Diagnostic::error(param.span, format!("`'{}` is listed twice", param.name)));
            }
        }
    }

    /// The definition that a path names. Nothing is reported but an unknown module.
    fn look_up_type(&mut self, path: Path) -> Result<TypeName, Miss<TypeName>> {
        // A header may have a `ptr` or a `string` of its own, but its module is written with Lam's.
        if path.module.is_none() && self.names.header_of(self.body.module).is_some() && is_built_in(path.name.name) {
            return Err(Miss::Unknown);
        }
        let qualifier = self.qualifier(path)?;
        let entry: Entry<TypeName> = match self.find::<TypeName>(qualifier, path.name.name) {
            Err(Miss::Private(_)) if qualifier.is_none() && is_built_in(path.name.name) => return Err(Miss::Unknown),
            Err(Miss::Private(entry)) => {
                self.privacy.note_private_use(path.name, entry);
                entry
            }
            found => found?,
        };
        if self.body.public && entry.module == self.body.module {
            self.privacy.expose(entry.span);
        }
        self.note_use(path.name.span, entry);
        Ok(entry.item)
    }

    fn named_type(&mut self, path: Path, args: &[TypeArg], span: Span) -> Type {
        let name = path.name.name;
        let written = || path.module.map_or(name, |module| format!("{}::{name}", module.name).as_str().into());
        match self.look_up_type(path) {
            Ok(TypeName::Decl(decl)) => {
                let args = self.type_arguments(written(), self.types().decls[decl].params.len(), args, span);
                self.types().named(decl, &args)
            }
            Ok(TypeName::Alias(alias)) => {
                let args = self.type_arguments(written(), self.aliases.definition(alias).params.len(), args, span);
                let target = self.alias_target(alias);
                self.types().substitute(target, &args)
            }
            Err(Miss::Unknown) if path.module.is_none() && is_built_in(name) => self.built_in_type(name, args, span),
            Err(miss) => {
                self.report_missing_type(path, miss);
                Type::ERROR
            }
        }
    }

    fn built_in_type(&mut self, name: Name, args: &[TypeArg], span: Span) -> Type {
        if let Some(basic) = Type::basic(&name) {
            self.type_arguments(name, 0, args, span);
            return basic;
        }
        let kind = match (name.as_str(), args) {
            ("ptr", [arg @ (TypeArg::Type(target) | TypeArg::Const(target))]) => {
                let ty = self.any_type(target);
                TypeKind::Pointer {
                    target: self.refuse_never(ty, target.span),
                    constant: matches!(arg, TypeArg::Const(_)),
                }
            }
            ("array", [TypeArg::Type(element), TypeArg::Bounds(low, high)]) => {
                let element = self.annotation(element);
                let Some((low, high)) = self.bounds(low, high) else { return Type::ERROR };
                TypeKind::BoundedArray { element, low, high }
            }
            ("array", _) => TypeKind::Array(self.type_arguments(name, 1, args, span)[0]),
            ("list", _) => TypeKind::List(self.type_arguments(name, 1, args, span)[0]),
            _ => TypeKind::Pointer { target: self.type_arguments(name, 1, args, span)[0], constant: false },
        };
        self.types().intern(kind)
    }

    /// Always `wanted` types.
    fn type_arguments(&mut self, name: Name, wanted: usize, args: &[TypeArg], span: Span) -> Vec<Type> {
        if args.len() != wanted {
            let message = format!("`{name}` takes {}, not {}", count(wanted, "type argument"), args.len());
            let example = match wanted {
                0 => format!("write `{name}` alone"),
                _ => format!("they go before the name: `<{}>{name}`", vec!["_"; wanted].join(", ")),
            };
            self.report(Diagnostic::error(span, message).help(example));
            return vec![Type::ERROR; wanted];
        }
        args.iter().map(|arg| self.type_argument(arg)).collect()
    }

    fn type_argument(&mut self, arg: &TypeArg) -> Type {
        let error = match arg {
            TypeArg::Type(ty) => return self.annotation(ty),
            TypeArg::Const(ty) => Diagnostic::error(ty.span, "only the target of a `ptr` can be `const`"),
            TypeArg::Bounds(low, high) => {
                Diagnostic::error(low.span.to(high.span), "bounds belong after an array's element type")
                    .help("for example `<int, 1..10>array`")
            }
        };
        self.report(error);
        Type::ERROR
    }

    fn bounds(&mut self, low: &ast::Expr, high: &ast::Expr) -> Option<(i64, i64)> {
        let span = low.span.to(high.span);
        let (low, high) = self.bound(low).zip(self.bound(high))?;
        let problem = match i128::from(high) - i128::from(low) + 1 {
            ..0 => format!("the bounds {low}..{high} run backwards"),
            0..=LONGEST_BOUNDED_ARRAY => return Some((low, high)),
            _ => format!("no array can be as long as {low}..{high}"),
        };
        self.report(Diagnostic::error(span, problem));
        None
    }

    fn bound(&mut self, bound: &ast::Expr) -> Option<i64> {
        let problem = match self.evaluate(bound, Type::INT) {
            Some(Literal::Int(value)) => match i64::try_from(value) {
                Ok(value) => return Some(value),
                Err(_) => Diagnostic::error(bound.span, format!("{value} does not fit in `int`")),
            },
            _ => {
                if let ast::ExprKind::Path(path) = bound.kind {
                    self.value(path, None)?;
                }
                Diagnostic::error(bound.span, "an array's bounds must be integer constants")
                    .help("for a length known only at run time, use `<t>array` and `Array::make(length, value)`")
            }
        };
        self.report(problem);
        None
    }

    pub fn alias_target(&mut self, index: usize) -> Type {
        let Alias { name, module, params, syntax } = self.aliases.definition(index);
        match self.aliases.demand(index) {
            Progress::Known(ty) => ty,
            Progress::Started => {
                self.report(
                    Diagnostic::error(name.span, format!("the alias `{}` contains itself", name.name))
                        .help("only a struct, union or class can be recursive"),
                );
                Type::ERROR
            }
            Progress::NotStarted => {
                let ty = self.at_top_of(module, |checker| {
                    checker.body.fully_annotated = Some("a `typedef`");
                    checker.enter_type_parameters(params);
                    checker.any_type(syntax)
                });
                self.aliases.finish(index, ty);
                ty
            }
        }
    }

    /// The class that a path names, if it may be used here.
    pub fn class_named(&mut self, path: Path) -> Option<DeclId> {
        let ty = match self.look_up_type(path) {
            Ok(TypeName::Decl(decl)) => self.types().named(decl, &[]),
            Ok(TypeName::Alias(alias)) => self.alias_target(alias),
            Err(Miss::Unknown) if is_built_in(path.name.name) => Type::VOID,
            Err(miss) => {
                self.report_missing_type(path, miss);
                return None;
            }
        };
        let error = match self.types().kind(ty) {
            TypeKind::Error => return None,
            TypeKind::Named(id, _) if !self.can_look_into(id) => {
                let decl = &self.types().decls[id];
                self.private_name(path.name, decl.module, decl.span)
            }
            _ if let Some(class) = self.as_class(ty) => return Some(class),
            _ => self.not_a_class(path.name, ty),
        };
        self.report(error);
        None
    }

    fn not_a_class(&self, Ident { name, span }: Ident, ty: Type) -> Diagnostic {
        let error = Diagnostic::error(span, format!("`{name}` is not a class"));
        let is_struct = self.types().decl_of(ty).is_some_and(|decl| !decl.fields().is_empty());
        let is_before_a_name = self.reporter.text_after(span).trim_start().starts_with(char::is_alphabetic);
        if is_struct {
            error.help("a struct or record is made and matched by its fields alone: `{field = value}`")
        } else if is_before_a_name {
            error.help("in a pattern, and before the `in` of a `for`, write the variable without its type")
        } else {
            error
        }
    }
}

pub fn is_built_in(name: Name) -> bool {
    matches!(name.as_str(), "list" | "array" | "ptr") || Type::basic(&name).is_some()
}
