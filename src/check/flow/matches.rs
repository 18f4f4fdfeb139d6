//! Reports switches that miss cases, arms that never match, and patterns that must not fail but can.

use rustc_hash::FxHashMap;

use super::coverage::{self, ClassNumbers, Coverage};
use super::witness;
use crate::check::tree::{Arm, Expr, Pattern, PatternKind};
use crate::diagnostic::Diagnostic;
use crate::source::{Sources, Span};
use crate::types::{DeclId, Types};

pub struct Matches<'a> {
    types: &'a Types,
    sources: &'a Sources,
    classes: ClassNumbers,
}

impl<'a> Matches<'a> {
    pub fn new(types: &'a Types, sources: &'a Sources) -> Self {
        let mut children: FxHashMap<Option<DeclId>, Vec<DeclId>> = FxHashMap::default();
        for (index, decl) in types.decls.iter().enumerate() {
            if let Some(class) = decl.as_class() {
                children.entry(class.parent).or_default().push(DeclId::new(index));
            }
        }
        let mut classes = ClassNumbers::default();
        number_classes(None, &children, &mut (coverage::FILLED + 1), &mut classes);
        Self { types, sources, classes }
    }

    /// `whole` is the switch; `catch_all` is how to write a default arm in it.
    pub fn switch<B>(&self, whole: Span, subject: &Expr, arms: &[Arm<B>], catch_all: &str) -> Vec<Diagnostic> {
        let rows: Vec<_> = arms.iter().map(|arm| (&arm.pattern, arm.guard.is_some())).collect();
        let Some(coverage) = coverage::analyse(self.types, &self.classes, subject.ty, &rows) else { return Vec::new() };
        let mut diagnostics = unreached(&coverage, arms);
        let after_subject = self.sources.files[whole.file].text.get(subject.span.end as usize..);
        let head = Span {
            end: subject.span.end + u32::from(after_subject.is_some_and(|text| text.starts_with(')'))),
            ..whole
        };
        if !coverage.misses.is_empty() {
            let guards = if rows.iter().any(|row| row.1) { "; an arm with a guard covers nothing" } else { "" };
            let error = Diagnostic::error(head, "this switch misses some cases")
                .label(format!("{} not handled", witness::describe(self.types, &coverage)))
                .help(format!("add those arms, or `{catch_all}`{guards}"));
            diagnostics.push(error);
        } else if coverage.gave_up {
            diagnostics.push(too_intricate(head));
        }
        diagnostics
    }

    /// The arms of a `with`, which need not cover everything.
    pub fn handlers<B>(&self, arms: &[Arm<B>]) -> Vec<Diagnostic> {
        let rows: Vec<_> = arms.iter().map(|arm| (&arm.pattern, arm.guard.is_some())).collect();
        let coverage = coverage::analyse(self.types, &self.classes, crate::types::Type::EXN, &rows);
        coverage.map_or_else(Vec::new, |coverage| unreached(&coverage, arms))
    }

    pub fn irrefutable(&self, pattern: &Pattern, help: &str) -> Option<Diagnostic> {
        if matches!(&pattern.kind, PatternKind::Bind(_, inner) if matches!(inner.kind, PatternKind::Wildcard)) {
            return None;
        }
        let coverage = coverage::analyse(self.types, &self.classes, pattern.ty, &[(pattern, false)])?;
        if coverage.misses.is_empty() {
            return coverage.gave_up.then(|| too_intricate(pattern.span));
        }
        let label = format!("{} not matched", witness::describe(self.types, &coverage));
        Some(Diagnostic::error(pattern.span, "this pattern can fail").label(label).help(help))
    }
}

fn number_classes(
    parent: Option<DeclId>,
    children: &FxHashMap<Option<DeclId>, Vec<DeclId>>,
    next: &mut i128,
    numbers: &mut ClassNumbers,
) {
    for &class in children.get(&parent).into_iter().flatten() {
        let own = *next;
        *next += 1;
        number_classes(Some(class), children, next, numbers);
        numbers.insert(class, (own, *next - 1));
    }
}

fn unreached<B>(coverage: &Coverage, arms: &[Arm<B>]) -> Vec<Diagnostic> {
    let never = arms.iter().zip(&coverage.reached).filter(|&(_, reached)| !reached && !coverage.gave_up);
    let warn = |(arm, _): (&Arm<B>, _)| {
        Diagnostic::warning(arm.pattern.span, "this arm can never match")
            .label("no value that gets past the arms above fits it")
    };
    never.map(warn).collect()
}

fn too_intricate(span: Span) -> Diagnostic {
    Diagnostic::error(span, "these patterns are too intricate to check for missing cases")
        .help("split them into smaller switches, or move some of the tests into guards")
}
