//! The help under a type mismatch: how to get from the type found to the one expected.

use super::mismatch::Site;
use crate::check::Checker;
use crate::check::report::habits;
use crate::check::report::wording::count;
use crate::check::tree::{BinaryOp, TraitId};
use crate::check::unify::trait_set::TraitSet;
use crate::source::Span;
use crate::syntax::is_capitalised;
use crate::types::{Signature, Type, TypeKind};

struct Mismatch<'c, 'a> {
    checker: &'c Checker<'a>,
    expected: Type,
    found: Type,
    site: Site,
    span: Span,
    /// The value's source, or `...` if that is long.
    value: &'a str,
}

impl Checker<'_> {
    pub fn hint(&self, expected: Type, found: Type, span: Span, site: Site) -> Option<String> {
        let value = self.reporter.short_text(span).unwrap_or("...");
        let [expected, found] = [expected, found].map(|ty| self.with_literal_default(ty));
        Mismatch { checker: self, expected, found, site, span, value }.hint()
    }

    /// Takes the open type of `1` as `int`, and that of `1.0` as `float`.
    fn with_literal_default(&self, ty: Type) -> Type {
        let is_of_a_literal = self.unifier.is_undecided(ty) && !self.unifier.is_unknown(ty);
        if is_of_a_literal { self.unifier.default_of(ty) } else { self.unifier.shallow(ty) }
    }

    /// Whether this is the open type of a `null`.
    pub fn is_null(&self, ty: Type) -> bool {
        self.unifier.traits_of(ty) == TraitSet::NULLABLE
    }

    pub fn is_sequence(&self, ty: Type) -> bool {
        let decl = self.types().decl_of(self.unifier.shallow(ty));
        decl.is_some_and(|decl| Some(decl.module) == self.program.library.sequence_module)
    }

    /// For advice only. It goes by the name, so that it also holds for an `option` that the program declares itself.
    pub fn is_option(&self, ty: Type) -> bool {
        self.types().decl_of(self.unifier.shallow(ty)).is_some_and(|decl| decl.name == "option")
    }
}

impl Mismatch<'_, '_> {
    fn kinds(&self) -> (TypeKind, TypeKind) {
        (self.checker.kind(self.expected), self.checker.kind(self.found))
    }

    fn hint(&self) -> Option<String> {
        if let Some(hint) = self.for_basic_type().or_else(|| self.for_user_data()) {
            return Some(hint);
        }
        match self.kinds() {
            (TypeKind::Function(wanted), TypeKind::Function(given)) => self.for_parameters(&wanted, &given),
            (TypeKind::Function(_), _) => None,
            (wanted, TypeKind::Function(given)) => self.for_stray_function(&wanted, &given),
            _ => self
                .for_pointer()
                .or_else(|| self.for_container())
                .or_else(|| self.for_type_variable())
                .or_else(|| self.for_class()),
        }
    }

    fn for_basic_type(&self) -> Option<String> {
        use TypeKind::{Bool, Char, Exn, Float, Int, Named, Pointer, Void};
        let Self { value, site, .. } = *self;
        let target = self.expected.basic_name()?;
        Some(match self.kinds() {
            (Bool, Int(_)) if matches!(value, "0" | "1") => format!("write `{}`", value == "1"),
            (Bool, Int(_) | Float(_)) => format!("compare it: `{value} != 0`"),
            (Bool, Pointer { .. }) => format!("compare it: `{value} != null`"),
            (Bool, Named(..)) if self.checker.types().is_nullable_struct(self.found) => {
                format!("compare it: `{value} != null`")
            }
            // Converting this side would drop its fraction.
            (Int(_), Float(_)) if matches!(site, Site::Operand(_)) => {
                format!("numbers never convert silently: put the left side in `{}(...)`", self.found.basic_name()?)
            }
            (Int(_) | Float(_), Int(_) | Float(_)) => {
                format!("numbers never convert silently: write `{target}({value})`")
            }
            (Int(_), Char) | (Char, Int(_)) => format!("a `char` is not a number: write `{target}({value})`"),
            (Int(_), Bool) if matches!(site, Site::Result) && (value.contains(" < ") || value.contains(" > ")) => {
                format!("an order for sorting is `compare(a, b)`; for a number, write `{value} ? 1 : 0`")
            }
            (Int(_), Bool) => format!("a `bool` is not a number: write `{value} ? 1 : 0`"),
            (Char, TypeKind::String) => "a character goes in single quotes: `'a'`".to_owned(),
            (TypeKind::String, Char) if value.starts_with('\'') => "a string goes in double quotes".to_owned(),
            (TypeKind::String, Int(_) | Float(_) | Char | Bool) => format!("make it text with `\"${{{value}}}\"`"),
            (Int(_) | Float(_), TypeKind::String) if matches!(site, Site::Operand(BinaryOp::Add)) => {
                "put values into text with `\"${...}\"`".to_owned()
            }
            (TypeKind::String, Pointer { .. }) => {
                format!("copy a C string with `Ptr::to_string({value})`, or bytes with `Ptr::read_string`")
            }
            (Int(_), Pointer { .. }) if matches!(site, Site::Operand(BinaryOp::Add)) => {
                "to move a pointer, write it first: `p + n`".to_owned()
            }
            (Int(_), Pointer { .. }) => format!("its address as a number is `int({value})`"),
            (Exn, TypeKind::String) => format!("write `raise Failure[{value}]`"),
            (Void, _) if matches!(site, Site::Result) => {
                "this function returns nothing; to ignore a result, make the call a statement in `{ ... }`".to_owned()
            }
            _ => return None,
        })
    }

    /// A Lam value where C has `void *`.
    fn for_user_data(&self) -> Option<String> {
        use TypeKind::{Bool, Char, Exn, Float, Function, List, Named, Pointer, Tuple};
        let (Pointer { target, .. }, found) = self.kinds() else { return None };
        let is_lam_value = matches!(found, Bool | Char | Exn | Float(_) | Function(_) | List(_) | Named(..) | Tuple(_));
        let is_data = is_lam_value && !self.checker.types().is_c_struct(self.found);
        (is_data && self.checker.unifier.shallow(target) == Type::VOID)
            .then(|| format!("carry a value through `void *` with `Handle::create({})` or `Handle::using`", self.value))
    }

    fn for_parameters(&self, wanted: &Signature, given: &Signature) -> Option<String> {
        if let [only] = wanted.params[..]
            && let TypeKind::Tuple(parts) = self.checker.kind(only)
            && parts.len() == given.params.len()
        {
            return Some("it must take one tuple, which a pattern can take apart: `fun ([a, b]) => ...`".to_owned());
        }
        let (wanted, given) = (wanted.params.len(), given.params.len());
        (wanted != given).then(|| format!("it must take {}, not {given}", count(wanted, "parameter")))
    }

    /// A function where something else is expected.
    fn for_stray_function(&self, wanted: &TypeKind, given: &Signature) -> Option<String> {
        let value = self.value;
        let is_first_argument = matches!(self.site, Site::Argument(1, _));
        let is_lambda = self.checker.reporter.text(self.span).contains("=>");
        let is_constructor = value.rsplit("::").next().is_some_and(is_capitalised);
        Some(match wanted {
            TypeKind::CFunction(_) => {
                "a C function pointer takes a top-level function, or a lambda that captures nothing, of the same \
                 types; a closure can go in its `void *` data, with `Handle::create`"
                    .to_owned()
            }
            TypeKind::List(_) | TypeKind::Array(_) if is_first_argument && !given.params.is_empty() => {
                "the library takes the data first and the function last".to_owned()
            }
            _ if self.checker.unifier.traits_of(self.expected) == TraitId::POINTER.into() => {
                "first make it a C function pointer: put it in a variable of type `extern *(...) -> t`".to_owned()
            }
            _ if is_lambda => return None,
            TypeKind::Exn | TypeKind::Named(..) if is_constructor => format!("it needs its payload: `{value}[...]`"),
            _ => format!("it is a function: call it with `{value}(...)`"),
        })
    }

    fn for_pointer(&self) -> Option<String> {
        use TypeKind::{CFunction, Int, Pointer};
        let is_null = self.checker.is_null(self.found);
        Some(match self.kinds() {
            _ if is_null && self.checker.is_option(self.expected) => "an absent `option` is `None`".to_owned(),
            _ if is_null => "only an `opt_struct` or a pointer can be `null`".to_owned(),
            (Pointer { constant: false, .. }, Pointer { constant: true, .. }) => "`const` cannot be dropped".to_owned(),
            (Pointer { .. } | CFunction(_), Pointer { .. }) | (Pointer { .. }, CFunction(_)) => {
                format!("change a pointer's type with `Ptr::cast({})`", self.value)
            }
            (Pointer { .. } | CFunction(_), Int(_)) if self.value == "0" => "write `null`".to_owned(),
            (Pointer { .. } | CFunction(_), Int(_)) => format!("make it an address with `Ptr::of_int({})`", self.value),
            (Pointer { .. }, TypeKind::String) => {
                "a string converts only as an argument, and only to a pointer to `const` bytes or `const void`"
                    .to_owned()
            }
            _ => return None,
        })
    }

    fn for_container(&self) -> Option<String> {
        use TypeKind::{Array, List, Tuple};
        let value = self.value;
        let [wants_option, has_option] = [self.expected, self.found].map(|ty| self.checker.is_option(ty));
        Some(match self.kinds() {
            (List(_), Array(_)) if !value.starts_with("[|") => format!("copy it with `Array::to_list({value})`"),
            (Array(_), List(_)) if !value.starts_with("#[") => format!("copy it with `List::to_array({value})`"),
            (List(_), _) if let Some(module) = self.container_module() => {
                format!("`{module}` has functions of its own; for a list, write `{module}::to_list({value})`")
            }
            (List(_), Tuple(_) | Array(_)) | (Array(_), Tuple(_) | List(_)) => {
                "`#[a, b]` is a list, `[|a, b|]` an array and `[a, b]` a tuple".to_owned()
            }
            _ if self.checker.is_sequence(self.expected) && self.checker.is_sequence(self.found) => {
                "a sequence's type says how it was made; use a new variable, or end both with `Seq::to_list`".to_owned()
            }
            _ if has_option && !wants_option => habits::MAY_BE_NONE.to_owned(),
            _ if wants_option && !has_option => format!("write `Some[{value}]`"),
            _ => return None,
        })
    }

    /// The module of the type that was found, if that is one of the library's containers.
    fn container_module(&self) -> Option<&str> {
        let types = self.checker.types();
        let module = &types.modules[types.decl_of(self.found)?.module];
        (module.standard && habits::CONTAINERS.contains(&module.name.as_str())).then(|| module.name.as_str())
    }

    fn for_type_variable(&self) -> Option<String> {
        const HINT: &str = "the caller of the top-level function chooses what a type variable stands for; \
            lambdas and nested functions are never generic themselves";
        let unifier = &self.checker.unifier;
        (unifier.is_rigid(self.expected) || unifier.is_rigid(self.found)).then(|| HINT.to_owned())
    }

    fn for_class(&self) -> Option<String> {
        let checker = self.checker;
        let class_in = |ty| std::iter::once(ty).chain(checker.kind(ty).parts()).find_map(|part| checker.as_class(part));
        let (wanted, given) = (class_in(self.expected)?, class_in(self.found)?);
        let types = checker.types();
        if types.descends_from(given, wanted) {
            return Some("an object converts to an ancestor class, but a container of objects does not".to_owned());
        }
        let is_downcast = types.descends_from(wanted, given) && checker.as_class(self.expected).is_some();
        let name = types.decls[wanted].name;
        is_downcast.then(|| format!("test the object's class with a pattern: `if (let {name} x = {})`", self.value))
    }
}
