//! Reports switches that miss cases, arms that never match, and patterns that must not fail but can.

use super::coverage::{Case, Coverage};
use crate::check::tree::{Arm, Expr, Pattern};
use crate::diagnostic::Diagnostic;
use crate::source::{Sources, Span};
use crate::types::{ClassNumbers, Type, Types};

pub struct Matches<'a> {
    types: &'a Types,
    sources: &'a Sources,
    classes: ClassNumbers,
}

impl<'a> Matches<'a> {
    pub fn new(types: &'a Types, sources: &'a Sources) -> Self {
        Self { types, sources, classes: types.number_classes() }
    }

    fn coverage<B>(&self, subject: Type, arms: &[Arm<B>]) -> Option<Coverage> {
        let cases: Vec<_> =
            arms.iter().map(|arm| Case { pattern: &arm.pattern, has_guard: arm.guard.is_some() }).collect();
        Coverage::of(self.types, &self.classes, subject, &cases)
    }

    /// `whole` is the switch; `catch_all` is how to write a default arm in it.
    pub fn switch<B>(&self, whole: Span, subject: &Expr, arms: &[Arm<B>], catch_all: &str) -> Vec<Diagnostic> {
        let Some(coverage) = self.coverage(subject.ty, arms) else { return Vec::new() };
        let mut diagnostics = unreachable_arms(&coverage, arms);
        let head = self.head_of_switch(whole, subject.span);
        if let Some(misses) = coverage.describe_misses(self.types) {
            let has_guards = arms.iter().any(|arm| arm.guard.is_some());
            let guards = if has_guards { "; an arm with a guard covers nothing" } else { "" };
            let error = Diagnostic::error(head, "this switch misses some cases")
                .label(format!("{misses} not handled"))
                .help(format!("add those arms, or `{catch_all}`{guards}"));
            diagnostics.push(error);
        } else if coverage.gave_up {
            diagnostics.push(too_intricate(head));
        }
        diagnostics
    }

    /// From `switch` to the end of the subject, and its `)` if it has one.
    fn head_of_switch(&self, whole: Span, subject: Span) -> Span {
        let after_subject = self.sources.files[whole.file].text.get(subject.end as usize..);
        let has_parenthesis = after_subject.is_some_and(|text| text.starts_with(')'));
        Span { end: subject.end + u32::from(has_parenthesis), ..whole }
    }

    /// The arms of a `with`, which need not cover everything.
    pub fn handlers<B>(&self, arms: &[Arm<B>]) -> Vec<Diagnostic> {
        self.coverage(Type::EXN, arms).map_or_else(Vec::new, |coverage| unreachable_arms(&coverage, arms))
    }

    pub fn irrefutable(&self, pattern: &Pattern, help: &str) -> Option<Diagnostic> {
        if pattern.as_variable().is_some() {
            return None;
        }
        let coverage = Coverage::of(self.types, &self.classes, pattern.ty, &[Case { pattern, has_guard: false }])?;
        let Some(misses) = coverage.describe_misses(self.types) else {
            return coverage.gave_up.then(|| too_intricate(pattern.span));
        };
        Some(Diagnostic::error(pattern.span, "this pattern can fail").label(format!("{misses} not matched")).help(help))
    }
}

fn unreachable_arms<B>(coverage: &Coverage, arms: &[Arm<B>]) -> Vec<Diagnostic> {
    let warning = |index: usize| {
        Diagnostic::warning(arms[index].pattern.span, "this arm can never match")
            .label("no value that gets past the arms above fits it")
    };
    (0..arms.len()).filter(|&index| coverage.is_unreachable(index)).map(warning).collect()
}

fn too_intricate(span: Span) -> Diagnostic {
    Diagnostic::error(span, "these patterns are too intricate to check for missing cases")
        .help("split them into smaller switches, or move some of the tests into guards")
}
