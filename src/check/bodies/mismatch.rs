//! The message for a value whose type is not the expected one.

use crate::check::Checker;
use crate::check::tree::BinaryOp;
use crate::check::unify::Clash;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::types::Type;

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
    /// The payload of the `Err` that a `try` returns.
    PassedError,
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
        let [wanted, given] = self.show_both(expected, found);
        let wanted = match self.unifier.open(expected) {
            Some(open) if open.rigid.is_none() => open.traits.describe().to_owned(),
            _ => wanted,
        };
        let given = if self.is_null(found) { "`null`".to_owned() } else { given };
        let error = Diagnostic::error(span, self.headline(site)).label(format!("expected {wanted}, found {given}"));
        let help = match site {
            Site::Pattern => None,
            Site::PassedError => Some("convert it first: `try Result::map_err(e, convert)`".to_owned()),
            _ if self.unifier.shallow(expected) == Type::NEVER => {
                Some("a `never` function gives no value: it raises, loops, or calls another such".to_owned())
            }
            _ if self.unifier.shallow(found) == Type::VOID && self.is_do_block(span) => {
                Some("the value of a `do` block is its last expression, with no `;` after it".to_owned())
            }
            Site::Argument(at, callee) if self.is_decided_by_use(callee, at) => Some(format!(
                "lambdas and nested functions are never generic, and an earlier use decided this type; \
                 to use {} at several types, define it at the top level",
                self.reporter.quote(callee, "it")
            )),
            _ => self.hint(expected, found, span, site),
        };
        Diagnostic { help, ..error }
    }

    fn headline(&self, site: Site) -> String {
        match site {
            Site::Value => "this value has the wrong type".to_owned(),
            Site::Variable(name) => format!("the value of `{name}` has the wrong type"),
            Site::Assignment => "the assigned value has the wrong type".to_owned(),
            Site::Field(name) => format!("the field `{name}` is given the wrong type"),
            Site::Payload(name) => format!("the payload of `{name}` has the wrong type"),
            Site::Argument(at, callee) => {
                format!("argument {at} of {} has the wrong type", self.reporter.quote(callee, "this call"))
            }
            Site::PassedError => "this `try` returns an error of the wrong type".to_owned(),
            Site::Result => "the result has the wrong type".to_owned(),
            Site::Condition => "a condition must be a `bool`".to_owned(),
            Site::Operand(op) => format!("the two sides of `{}` have different types", op.symbol()),
            Site::Branch => "this branch differs in type from those before it".to_owned(),
            Site::Element => "this element differs in type from those before it".to_owned(),
            Site::Index => "this index has the wrong type".to_owned(),
            Site::RangeEnd => "the two ends of this range have different types".to_owned(),
            Site::Raised => "only an exception can be raised".to_owned(),
            Site::Pattern => "this pattern does not fit the type of the value".to_owned(),
        }
    }

    fn is_do_block(&self, span: Span) -> bool {
        self.reporter.text(span).strip_prefix("do").is_some_and(|rest| rest.trim_start().starts_with('{'))
    }

    /// Whether the callee is a local function that left the type of this parameter open, and it no longer is.
    fn is_decided_by_use(&self, callee: Span, at: usize) -> bool {
        let Some(local) = self.reporter.short_text(callee).and_then(|name| self.body.locals.named(name.into())) else {
            return false;
        };
        self.body.locals.facts(local).open_parameters.contains(&at) && !self.open_parameters(local).contains(&at)
    }
}
