//! Formats, as in `"${x:.2}"`, and what each demands of its value.

use crate::check::Checker;
use crate::check::tree::{Expr, ExprKind, Format, Notation, TraitId};
use crate::check::unify::trait_set::TraitSet;
use crate::diagnostic::Diagnostic;
use crate::syntax::ast;

/// The trait that a format demands, the part of it that does, and how to mend a value that lacks the trait.
fn demand(format: &Format) -> Option<(TraitId, &'static str, &'static str)> {
    const TO_FLOAT: &str = "convert an integer with `float(n)`; any value can have a width, as in `>8`";
    const TO_INTEGER: &str = "convert a character or a float with `int(x)`";
    const WIDTH_ONLY: &str = "any value can have a width and a fill, as in `>8` or `0>8`";
    Some(match format.notation {
        Notation::Hexadecimal => (TraitId::INTEGER, "`x`", TO_INTEGER),
        Notation::Octal => (TraitId::INTEGER, "`o`", TO_INTEGER),
        Notation::Binary => (TraitId::INTEGER, "`b`", TO_INTEGER),
        Notation::Scientific => (TraitId::FLOATING, "`e`", TO_FLOAT),
        Notation::Plain if format.digits.is_some() => (TraitId::FLOATING, "`.digits`", TO_FLOAT),
        Notation::Plain if format.shows_plus => (TraitId::NUMBER, "`+`", WIDTH_ONLY),
        Notation::Plain if format.pads_with_zeros => (TraitId::NUMBER, "a leading `0`", WIDTH_ONLY),
        Notation::Plain => return None,
    })
}

impl Checker<'_> {
    pub fn formatted(&mut self, value: &ast::Expr, format: &Format) -> Expr {
        let value = self.infer(value);
        if let Some((wanted, part, help)) = demand(format)
            && !self.unifier.restrict(value.ty, wanted)
        {
            let (wanted, found) = (TraitSet::from(wanted).describe(), self.show(value.ty));
            let error = Diagnostic::error(format.span, format!("{part} in a format needs {wanted}, not {found}"));
            self.report(error.help(help));
        }
        Expr { ty: value.ty, span: value.span, kind: ExprKind::Formatted(Box::new(value), Box::new(*format)) }
    }
}
