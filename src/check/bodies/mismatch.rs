//! The message for a value whose type is not the expected one.

use crate::check::Checker;
use crate::check::report::wording::count;
use crate::check::tree::BinaryOp;
use crate::check::unify::Clash;
use crate::check::unify::shapes::Shapes;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::is_capitalised;
use crate::types::{DeclKind, Type, TypeKind};

/// Where a type is expected.
#[derive(Clone, Copy)]
pub enum Site {
    Value,
    Variable(Name),
    Assignment,
    Field(Name),
    Payload(Name),
    /// Counted from 1, with the callee's span.
    Argument(usize, Span),
    Result,
    Condition,
    Operand(BinaryOp),
    Branch,
    Element,
    Index,
    RangeEnd,
    Raised,
    Pattern,
}

impl Checker<'_> {
    pub fn report_mismatch(&mut self, clash: Clash, expected: Type, found: Type, span: Span, site: Site) {
        match clash {
            Clash::TooLarge => self.report_too_large(span),
            Clash::ContainsItself => self.report(
                Diagnostic::error(span, "the type of this would have to contain itself")
                    .help("only a struct, union or class can be recursive"),
            ),
            Clash::Different => self.report(self.mismatch(expected, found, span, site)),
        }
        self.unifier.give_up_on(expected);
    }

    fn mismatch(&self, expected: Type, found: Type, span: Span, site: Site) -> Diagnostic {
        let message = match site {
            Site::Value => "this value has the wrong type".to_owned(),
            Site::Variable(name) => format!("the value of `{name}` has the wrong type"),
            Site::Assignment => "the assigned value has the wrong type".to_owned(),
            Site::Field(name) => format!("the field `{name}` is given the wrong type"),
            Site::Payload(name) => format!("the payload of `{name}` has the wrong type"),
            Site::Argument(at, callee) => {
                format!("argument {at} of {} has the wrong type", self.reporter.quote(callee, "this call"))
            }
            Site::Result => "the result has the wrong type".to_owned(),
            Site::Condition => "a condition must be a `bool`".to_owned(),
            Site::Operand(op) => format!("the two sides of `{}` have different types", op.symbol()),
            Site::Branch => "this branch differs in type from those before it".to_owned(),
            Site::Element => "this element differs in type from those before it".to_owned(),
            Site::Index => "this index has the wrong type".to_owned(),
            Site::RangeEnd => "the two ends of this range have different types".to_owned(),
            Site::Raised => "only an exception can be raised".to_owned(),
            Site::Pattern => "this pattern does not fit the type of the value".to_owned(),
        };
        let [wanted, given] = self.show_both(expected, found);
        let wanted = match self.unifier.open(expected) {
            Some(open) if open.rigid.is_none() => open.shapes.describe().to_owned(),
            _ => wanted,
        };
        let given = if self.is_null(found) { "`null`".to_owned() } else { given };
        let error = Diagnostic::error(span, message).label(format!("expected {wanted}, found {given}"));
        let help = match site {
            Site::Pattern => None,
            Site::Argument(at, callee) if self.is_decided_by_use(callee, at) => Some(format!(
                "lambdas and nested functions are never generic, and an earlier use decided this type; \
                 to use {} at several types, define it at the top level",
                self.reporter.quote(callee, "it")
            )),
            _ => self.mend(self.unifier.shallow(expected), self.unifier.shallow(found), span, site),
        };
        Diagnostic { help, ..error }
    }

    /// Whether the callee is a local function that left the type of this parameter open, and it no longer is.
    fn is_decided_by_use(&self, callee: Span, at: usize) -> bool {
        let Some(local) = self.reporter.short_text(callee).and_then(|name| self.body.locals.named(name.into())) else {
            return false;
        };
        self.body.locals.facts(local).open_parameters.contains(&at) && !self.open_parameters(local).contains(&at)
    }

    fn is_null(&self, ty: Type) -> bool {
        self.unifier.open(ty).is_some_and(|open| open.shapes == Shapes::NULLABLE)
    }

    /// How to get from the type found to the one expected.
    fn mend(&self, expected: Type, found: Type, span: Span, site: Site) -> Option<String> {
        use TypeKind::*;
        let value = self.reporter.short_text(span).unwrap_or("...");
        let settled = |ty| {
            if self.unifier.is_undecided(ty) && !self.unifier.is_unknown(ty) { self.unifier.default_of(ty) } else { ty }
        };
        let (expected, found) = (settled(expected), settled(found));
        let target = expected.basic_name().unwrap_or_default();
        let is_option = |ty| self.types().decl_of(ty).is_some_and(|decl| decl.name == "option");
        let is_named = |ty| self.unifier.open(ty).is_some_and(|open| open.rigid.is_some());
        let is_constructor = value.rsplit("::").next().is_some_and(is_capitalised);
        Some(match (self.types().kind(expected), self.types().kind(found)) {
            (Bool, Int(_)) if matches!(value, "0" | "1") => format!("write `{}`", value == "1"),
            (Bool, Int(_) | Float(_)) => format!("compare it: `{value} != 0`"),
            (Bool, Pointer { .. }) => format!("compare it: `{value} != null`"),
            (Bool, Named(decl, _))
                if matches!(self.types().decls[decl].kind, DeclKind::Struct { nullable: true, .. }) =>
            {
                format!("compare it: `{value} != null`")
            }
            // Converting this side would drop its fraction.
            (Int(_), Float(_)) if matches!(site, Site::Operand(_)) => {
                format!("numbers never convert silently: put the left side in `{}(...)`", found.basic_name()?)
            }
            (Int(_) | Float(_), Int(_) | Float(_)) => {
                format!("numbers never convert silently: write `{target}({value})`")
            }
            (Int(_), Char) | (Char, Int(_)) => format!("a `char` is not a number: write `{target}({value})`"),
            (Int(_), Bool) if matches!(site, Site::Result) && [" < ", " > "].iter().any(|op| value.contains(op)) => {
                format!("an order for sorting is `compare(a, b)`; for a number, write `{value} ? 1 : 0`")
            }
            (Int(_), Bool) => format!("a `bool` is not a number: write `{value} ? 1 : 0`"),
            (Char, String) => "a character goes in single quotes: `'a'`".to_owned(),
            (String, Char) if value.starts_with('\'') => "a string goes in double quotes".to_owned(),
            (String, Int(_) | Float(_) | Char | Bool) => format!("make it text with `\"${{{value}}}\"`"),
            (Int(_) | Float(_), String) if matches!(site, Site::Operand(BinaryOp::Add)) => {
                "put values into text with `\"${...}\"`".to_owned()
            }
            (String, Pointer { .. }) => format!("copy a C string with `Ptr::to_string({value})`"),
            (Exn, String) => format!("write `raise Failure[{value}]`"),
            (Void, _) if matches!(site, Site::Result) => {
                "this function returns nothing; to ignore a result, make the call a statement in `{ ... }`".to_owned()
            }
            (CFunction(_), Function(_)) => {
                "a C function pointer takes a top-level function, or a lambda that captures nothing, of the same types"
                    .to_owned()
            }
            (Function(wanted), Function(given)) if matches!(wanted.params[..], [only] if matches!(self.kind(only), Tuple(parts) if parts.len() == given.params.len())) => {
                "it must take one tuple, which a pattern can take apart: `fun ([a, b]) => ...`".to_owned()
            }
            (Function(wanted), Function(given)) if wanted.params.len() != given.params.len() => {
                format!("it must take {}, not {}", count(wanted.params.len(), "parameter"), given.params.len())
            }
            (Function(_), _) => return None,
            (List(_) | Array(_), Function(given))
                if matches!(site, Site::Argument(1, _)) && !given.params.is_empty() =>
            {
                "the library takes the data first and the function last".to_owned()
            }
            (_, Function(_)) if self.reporter.text(span).contains("=>") => return None,
            (Exn | Named(..), Function(_)) if is_constructor => format!("it needs its payload: `{value}[...]`"),
            (_, Function(_)) => format!("it is a function: call it with `{value}(...)`"),
            (Named(..), _) if self.is_null(found) && is_option(expected) => "an absent `option` is `None`".to_owned(),
            _ if self.is_null(found) => "only an `opt_struct` or a pointer can be `null`".to_owned(),
            (Pointer { constant: false, .. }, Pointer { constant: true, .. }) => "`const` cannot be dropped".to_owned(),
            (Pointer { .. }, Pointer { .. }) => format!("change a pointer's type with `Ptr::cast({value})`"),
            (Pointer { .. }, String) => {
                "a string converts only as an argument, and only to `<const char>ptr`".to_owned()
            }
            (List(_), Array(_)) if !value.starts_with("[|") => format!("copy it with `Array::to_list({value})`"),
            (Array(_), List(_)) if !value.starts_with("#[") => format!("copy it with `List::to_array({value})`"),
            (List(_), Named(decl, _))
                if let module = &self.types().modules[self.types().decls[decl].module]
                    && module.standard
                    && crate::check::report::habits::CONTAINERS.contains(&module.name.as_str()) =>
            {
                format!("`{0}` has functions of its own; for a list, write `{0}::to_list({value})`", module.name)
            }
            (List(_), Tuple(_) | Array(_)) | (Array(_), Tuple(_) | List(_)) => {
                "`#[a, b]` is a list, `[|a, b|]` an array and `[a, b]` a tuple".to_owned()
            }
            _ if is_option(found) && !is_option(expected) => crate::check::report::habits::MAY_BE_NONE.to_owned(),
            _ if is_option(expected) && !is_option(found) => format!("write `Some[{value}]`"),
            _ if is_named(expected) || is_named(found) => {
                "the caller of the top-level function chooses what a type variable stands for; \
                 lambdas and nested functions are never generic themselves"
                    .to_owned()
            }
            (wanted, given) => {
                let ancestor = self.as_class(expected).or(wanted.parts().find_map(|part| self.as_class(part)))?;
                let class = self.as_class(found).or(given.parts().find_map(|part| self.as_class(part)))?;
                if self.types().descends_from(class, ancestor) {
                    "an object converts to an ancestor class, but a container of objects does not".to_owned()
                } else if self.types().descends_from(ancestor, class) && self.as_class(expected).is_some() {
                    format!(
                        "test the object's class with a pattern: `if (let {} x = {value})`",
                        self.types().decls[ancestor].name
                    )
                } else {
                    return None;
                }
            }
        })
    }
}
