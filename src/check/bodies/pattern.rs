//! Patterns, and the variables that they bind.

use super::mismatch::Site;
use super::record::Listed;
use crate::check::Checker;
use crate::check::names::table::{Miss, Tag, Value};
use crate::check::report::wording::list_names;
use crate::check::tree::{ExternKind, Literal, LocalId, Pattern, PatternKind, TraitId};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident, Path};
use crate::syntax::is_capitalised;
use crate::types::{Type, TypeKind};
use rustc_hash::FxHashSet;

/// The variables of one whole pattern or list of parameters.
struct Bindings {
    /// Every local from this one on is among them.
    first: LocalId,
    /// Those that the current alternative binds.
    bound: Vec<LocalId>,
}

/// The pattern that is just a variable.
pub fn binding(local: LocalId, ty: Type, span: Span) -> Pattern {
    Pattern { kind: PatternKind::Bind(local, Box::new(Pattern { kind: PatternKind::Wildcard, ty, span })), ty, span }
}

impl Checker<'_> {
    /// Checks a pattern against the type of a value, and adds its variables to the innermost scope.
    pub fn pattern(&mut self, pattern: &ast::Pattern, ty: Type) -> Pattern {
        let mut bindings = Bindings { first: self.body.locals.next_id(), bound: Vec::new() };
        self.subpattern(pattern, ty, &mut bindings)
    }

    pub fn parameters(&mut self, params: &[ast::Param], types: &[Type]) -> Vec<Pattern> {
        let mut bindings = Bindings { first: self.body.locals.next_id(), bound: Vec::new() };
        let parameter = |(param, &ty): (&ast::Param, &Type)| match param.pattern.kind {
            // After a type, a name is a variable whatever it starts with.
            ast::PatternKind::Bind(name)
            | ast::PatternKind::Named { path: Path { module: None, name }, args: None }
                if param.ty.is_some() =>
            {
                binding(self.bind_variable(name, ty, &mut bindings), ty, param.pattern.span)
            }
            _ => self.subpattern(&param.pattern, ty, &mut bindings),
        };
        params.iter().zip(types).map(parameter).collect()
    }

    fn subpattern(&mut self, pattern: &ast::Pattern, ty: Type, bindings: &mut Bindings) -> Pattern {
        use ast::PatternKind as Syntax;
        let span = pattern.span;
        let kind = match &pattern.kind {
            Syntax::Wildcard => Some(PatternKind::Wildcard),
            Syntax::Bind(name) => return binding(self.bind_variable(*name, ty, bindings), ty, span),
            Syntax::As(inner, name) => {
                let inner = Box::new(self.subpattern(inner, ty, bindings));
                Some(PatternKind::Bind(self.bind_variable(*name, ty, bindings), inner))
            }
            Syntax::Literal(literal) => {
                self.literal_fits(literal, ty, span).then(|| PatternKind::Literal(literal.clone()))
            }
            Syntax::Range(low, high) => {
                let [low, high] = [low, high].map(|end| self.range_end(end, ty));
                low.zip(high).and_then(|(low, high)| self.range_pattern(&low, &high, ty, span))
            }
            Syntax::Null => {
                self.fits(self.literal_type(TraitId::NULLABLE, Some(ty)), ty, span).then_some(PatternKind::Null)
            }
            Syntax::Named { path, args } => self.named_pattern(*path, args.as_deref(), ty, span, bindings),
            Syntax::Tuple(parts) => self.tuple_pattern(parts, ty, span, bindings),
            Syntax::List { items, rest } => self.list_pattern(items, rest.as_deref(), ty, span, bindings),
            Syntax::Struct(fields) => self.struct_pattern(fields, ty, span, bindings),
            Syntax::Or(alternatives) => Some(self.alternatives(alternatives, ty, bindings)),
            Syntax::Class { class, binding } => self.class_pattern(*class, binding, ty, bindings),
        };
        match kind {
            Some(kind) => Pattern { kind, ty, span },
            None => Pattern { kind: PatternKind::Wildcard, ty: Type::ERROR, span },
        }
    }

    /// Binds the variables in patterns that cannot be used, so that their uses are not reported too.
    fn bind_after_error<'p>(&mut self, patterns: impl IntoIterator<Item = &'p ast::Pattern>, bindings: &mut Bindings) {
        patterns.into_iter().for_each(|pattern| drop(self.subpattern(pattern, Type::ERROR, bindings)));
    }

    /// Whether a pattern for the type `found` can match a value of type `subject`.
    fn fits(&mut self, found: Type, subject: Type, span: Span) -> bool {
        let outcome = self.unifier.unify(found, subject);
        if let Err(clash) = outcome {
            self.report_mismatch(clash, subject, found, span, Site::Pattern);
            self.unifier.give_up_on(found);
        }
        outcome.is_ok() && self.unifier.shallow(subject) != Type::ERROR
    }

    fn bind_variable(&mut self, name: Ident, ty: Type, bindings: &mut Bindings) -> LocalId {
        let local = match self.body.locals.named(name.name).filter(|&local| local >= bindings.first) {
            None => self.body.locals.declare(name, ty),
            Some(local) => {
                let (first_type, first_span) = (self.body.locals[local].ty, self.body.locals[local].span);
                self.reporter.mention(name.span, first_span);
                if self.body.locals.facts(local).matched {
                    let message = format!("`{}` is bound twice", name.name);
                    self.report(Diagnostic::error(name.span, message).related(first_span, "first bound here"));
                    return local;
                }
                if self.unifier.unify(first_type, ty).is_err() {
                    self.report(
                        Diagnostic::error(name.span, format!("`{}` has another type in this alternative", name.name))
                            .label(self.expected_and_found(first_type, ty)),
                    );
                }
                local
            }
        };
        self.body.locals.facts_mut(local).matched = true;
        bindings.bound.push(local);
        local
    }

    /// The first alternative declares the variables, and the others must bind the same ones.
    fn alternatives(&mut self, alternatives: &[ast::Pattern], ty: Type, bindings: &mut Bindings) -> PatternKind {
        let mut bound_by_first: Option<Vec<LocalId>> = None;
        let mut checked = Vec::with_capacity(alternatives.len());
        for alternative in alternatives {
            let bound_outside = bindings.bound.len();
            checked.push(self.subpattern(alternative, ty, bindings));
            let mut bound = bindings.bound.split_off(bound_outside);
            bound.sort_unstable();
            self.set_matched(&bound, false);
            match &bound_by_first {
                None => bound_by_first = Some(bound),
                Some(first) if *first != bound => self.report(self.unequal_bindings(first, &bound, alternative.span)),
                Some(_) => {}
            }
        }
        let bound = bound_by_first.unwrap_or_default();
        self.set_matched(&bound, true);
        bindings.bound.extend(bound);
        PatternKind::Or(checked)
    }

    fn set_matched(&mut self, locals: &[LocalId], matched: bool) {
        for &local in locals {
            self.body.locals.facts_mut(local).matched = matched;
        }
    }

    /// Both lists are sorted.
    fn unequal_bindings(&self, first: &[LocalId], other: &[LocalId], span: Span) -> Diagnostic {
        let only_in_first = first.iter().filter(|local| other.binary_search(local).is_err());
        let only_in_other = other.iter().filter(|local| first.binary_search(local).is_err());
        let names: Vec<Name> = only_in_first.chain(only_in_other).map(|&local| self.body.locals[local].name).collect();
        Diagnostic::error(span, "both sides of `|` must bind the same names")
            .label(format!("only one side binds {}", list_names(&names)))
    }

    fn literal_fits(&mut self, literal: &Literal, ty: Type, span: Span) -> bool {
        let found = match literal {
            Literal::Int(_) => self.literal_type(TraitId::INTEGER, Some(ty)),
            Literal::Bool(_) => Type::BOOL,
            Literal::Char(_) => Type::CHAR,
            Literal::String(_) => Type::STRING,
        };
        self.fits(found, ty, span)
    }

    fn range_end(&mut self, end: &ast::RangeEnd, ty: Type) -> Option<Literal> {
        let path = match end {
            ast::RangeEnd::Literal(literal) => return Some(literal.clone()),
            ast::RangeEnd::Constant(path) => *path,
        };
        let value = self.look_up_value(path, None).map_err(|miss| self.report_missing_value(path, None, miss)).ok()?;
        let PatternKind::Literal(literal) = self.constant_pattern(value, path.name, ty)? else {
            self.report(Diagnostic::error(path.name.span, "the ends of a range must be known when compiling"));
            return None;
        };
        Some(literal)
    }

    fn range_pattern(&mut self, low: &Literal, high: &Literal, ty: Type, span: Span) -> Option<PatternKind> {
        let ends = match (low, high) {
            (Literal::Int(low), Literal::Int(high)) => Some((*low, *high)),
            (Literal::Char(low), Literal::Char(high)) => Some(((*low).into(), (*high).into())),
            _ => None,
        };
        let Some((from, to)) = ends else {
            self.report(Diagnostic::error(span, "a range runs between two integers or two characters"));
            return None;
        };
        if from > to {
            self.report(Diagnostic::error(span, "this range is empty").help("write the lower end first"));
            return None;
        }
        self.literal_fits(low, ty, span).then_some(PatternKind::Range(from, to))
    }

    fn named_pattern(
        &mut self,
        path: Path,
        args: Option<&[ast::Pattern]>,
        ty: Type,
        span: Span,
        bindings: &mut Bindings,
    ) -> Option<PatternKind> {
        let name = path.name.name;
        match (self.look_up_value(path, Some(ty)), args) {
            (Ok(Value::Constructor(tag)), _) => return self.constructor_pattern(tag, args, ty, span, bindings),
            (Ok(value), None) => return self.constant_pattern(value, path.name, ty),
            (Ok(_), Some(_)) => {
                self.report(Diagnostic::error(path.name.span, format!("`{name}` is not a constructor")))
            }
            (Err(Miss::Unknown), _) if self.unifier.shallow(ty) == Type::ERROR => {}
            (Err(Miss::Unknown), None) if path.module.is_none() && self.unifier.is_undecided(ty) => {
                let error = Diagnostic::error(span, format!("there is no constructor or constant named `{name}`"));
                self.report(error.help("a name that a pattern binds cannot start with a capital letter"));
            }
            (Err(miss), _) => self.report_missing_value(path, Some(ty), miss),
        }
        self.bind_after_error(args.unwrap_or_default(), bindings);
        None
    }

    /// A capitalised constant. It is a literal if its value is known when compiling, and is otherwise compared later.
    fn constant_pattern(&mut self, value: Value, Ident { name, span }: Ident, ty: Type) -> Option<PatternKind> {
        let found = self.type_of_constant(value).filter(|_| is_capitalised(&name));
        match (found, self.constant_value(value)) {
            (Some(found), Some(literal)) => {
                let adapts = matches!(value, Value::Global(global) if self.header_integer(global).is_some());
                let found = if adapts && self.unifier.shallow(ty).as_int().is_some() { ty } else { found };
                let fits = self.fits(found, ty, span) && self.literal_fits(&literal, ty, span);
                fits.then_some(PatternKind::Literal(literal))
            }
            (Some(found), None) if has_literal_patterns(self.unifier.shallow(found)) => {
                let constant = Box::new(self.named_value(Some(value), None, span));
                self.fits(found, ty, span).then_some(PatternKind::Equal(constant))
            }
            _ => {
                let error = Diagnostic::error(span, format!("`{name}` cannot be a pattern"))
                    .label("not a capitalised `const` integer, `bool`, `char` or `string`")
                    .help(format!("use a guard: `case x if x == {name}`"));
                self.report(error);
                None
            }
        }
    }

    /// Gives nothing for a value that can change, and for a top-level function.
    fn type_of_constant(&mut self, value: Value) -> Option<Type> {
        match value {
            Value::Local(local) if self.body.locals.facts(local).fixed.is_some() => {
                self.body.locals[local].used_as_constant = true;
                Some(self.body.locals[local].ty)
            }
            Value::Global(global) if self.program.globals[global].constant => Some(self.global_type(global)),
            Value::Extern(id) if self.program.externs[id].kind == ExternKind::Constant => {
                Some(self.program.externs[id].ty)
            }
            _ => None,
        }
    }

    fn constructor_pattern(
        &mut self,
        tag: Tag,
        args: Option<&[ast::Pattern]>,
        ty: Type,
        span: Span,
        bindings: &mut Bindings,
    ) -> Option<PatternKind> {
        let (found, name, payload) = self.constructor_instance(tag, Some(ty));
        let fits = self.fits(found, ty, span);
        let payload = match (payload, args) {
            (_, None) => None,
            (_, Some([])) if payload.is_none_or(|payload| self.unifier.shallow(payload) == Type::VOID) => None,
            (Some(payload), Some([single])) => Some(self.subpattern(single, payload, bindings)),
            (Some(payload), Some(parts)) if self.takes_parts(payload, parts.len()) => {
                let span = parts[0].span.to(parts[parts.len() - 1].span);
                Some(Pattern { kind: self.tuple_pattern(parts, payload, span, bindings)?, ty: payload, span })
            }
            (_, Some(parts)) => {
                self.report(self.wrong_payload(name, payload, parts.len(), span));
                self.bind_after_error(parts, bindings);
                return None;
            }
        };
        fits.then(|| PatternKind::Construct(tag.index, payload.map(Box::new)))
    }

    fn tuple_pattern(
        &mut self,
        parts: &[ast::Pattern],
        ty: Type,
        span: Span,
        bindings: &mut Bindings,
    ) -> Option<PatternKind> {
        let types = match self.kind(ty) {
            TypeKind::Tuple(types) if types.len() == parts.len() => types,
            _ => parts.iter().map(|_| self.unifier.fresh()).collect(),
        };
        let fits = self.fits(self.types().intern(TypeKind::Tuple(types.clone())), ty, span);
        let parts = parts.iter().zip(&*types).map(|(part, &ty)| self.subpattern(part, ty, bindings)).collect();
        fits.then_some(PatternKind::Tuple(parts))
    }

    fn list_pattern(
        &mut self,
        items: &[ast::Pattern],
        rest: Option<&ast::Pattern>,
        ty: Type,
        span: Span,
        bindings: &mut Bindings,
    ) -> Option<PatternKind> {
        let element = match self.kind(ty) {
            TypeKind::List(element) => element,
            _ => self.unifier.fresh(),
        };
        let list = self.types().intern(TypeKind::List(element));
        let fits = self.fits(list, ty, span);
        let items = items.iter().map(|item| self.subpattern(item, element, bindings)).collect();
        let rest = rest.map(|rest| Box::new(self.subpattern(rest, list, bindings)));
        fits.then_some(PatternKind::List { items, rest })
    }

    fn struct_pattern(
        &mut self,
        written: &[(Ident, ast::Pattern)],
        ty: Type,
        span: Span,
        bindings: &mut Bindings,
    ) -> Option<PatternKind> {
        let names: Vec<Ident> = written.iter().map(|(name, _)| *name).collect();
        let found = self.struct_type(Some(ty), &names, Listed::SomeFields, span);
        let mut fits = self.fits(found, ty, span);
        // `{}` names no field that could be found missing, so it needs a test of its own.
        let has_fields = self.types().decl_of(found).is_some() && self.types().constructors(found).is_empty();
        if fits && written.is_empty() && !has_fields {
            self.report(Diagnostic::error(
                span,
                format!("expected {}, found a struct or record pattern", self.show(ty)),
            ));
            fits = false;
        }
        let mut seen = FxHashSet::default();
        let mut fields = Vec::with_capacity(written.len());
        for (name, pattern) in written {
            match self.listed_field(found, *name, &mut seen) {
                Some((index, ty)) => fields.push((index, self.subpattern(pattern, ty, bindings))),
                None => self.bind_after_error([pattern], bindings),
            }
        }
        (fits && fields.len() == written.len()).then_some(PatternKind::Record(fields))
    }

    fn class_pattern(
        &mut self,
        path: Path,
        inner: &ast::Pattern,
        ty: Type,
        bindings: &mut Bindings,
    ) -> Option<PatternKind> {
        let Some(class) = self.class_named(path) else {
            self.bind_after_error([inner], bindings);
            return None;
        };
        let own_type = self.types().named(class, &[]);
        let fits = match self.as_class(ty) {
            Some(subject)
                if self.types().descends_from(class, subject) || self.types().descends_from(subject, class) =>
            {
                true
            }
            None if self.unifier.is_unknown(ty) => {
                let root = self.types().ancestry(class).last().unwrap_or(class);
                self.fits(self.types().named(root, &[]), ty, path.name.span)
            }
            _ => self.fits(own_type, ty, path.name.span),
        };
        let inner = Box::new(self.subpattern(inner, own_type, bindings));
        fits.then_some(PatternKind::Class(class, inner))
    }
}

fn has_literal_patterns(ty: Type) -> bool {
    ty.as_int().is_some() || [Type::BOOL, Type::CHAR, Type::STRING].contains(&ty)
}
