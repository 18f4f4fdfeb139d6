//! "Did you mean ...?" for an unknown name. The same candidates complete a name in an editor.

use super::Reporter;
use super::index::Candidate;
use crate::check::Checker;
use crate::diagnostic::Diagnostic;
use crate::source::Name;
use crate::syntax::ast::Ident;
use crate::syntax::is_capitalised;

/// A suggestion looks at every name in scope, so only the first errors get one.
const MOST_SUGGESTIONS: usize = 50;
const MOST_EDITS: usize = 3;

impl Checker<'_> {
    /// Adds the candidate that is spelt most like `wrong` to an error, if it has no help yet.
    pub fn suggest(
        &mut self,
        error: Diagnostic,
        wrong: Ident,
        candidates: impl FnOnce(&Self) -> Vec<Candidate>,
    ) -> Diagnostic {
        if !self.reporter.is_at_cursor(wrong.span) && self.reporter.count() >= MOST_SUGGESTIONS {
            return error;
        }
        let candidates = candidates(self);
        let nearest = nearest_spelling(wrong.name, &candidates);
        self.reporter.offer_completions(wrong, candidates);
        match nearest {
            Some(name) if error.help.is_none() => error.help(format!("did you mean `{name}`?")),
            _ => error,
        }
    }
}

impl Reporter<'_> {
    fn offer_completions(&mut self, name: Ident, candidates: Vec<Candidate>) {
        let is_being_typed = self.is_at_cursor(name.span);
        if is_being_typed && let Some(index) = &mut self.index {
            index.candidates = candidates;
        }
    }
}

/// How far a candidate is from the wrong name. The fields are compared in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    /// Ignoring case, so a name that differs only in case is the nearest of all.
    edits: usize,
    changes_capital: bool,
    spelling: &'static str,
}

fn nearest_spelling(wrong: Name, candidates: &[Candidate]) -> Option<Name> {
    let lowercase = wrong.to_lowercase();
    let allowed_edits = (wrong.chars().count() / 3).min(MOST_EDITS);
    // One edit changes the length by at most four bytes, so this cheap test spares most of the comparisons.
    let could_be_near = |name: &Name| *name != wrong && name.len().abs_diff(wrong.len()) <= 4 * allowed_edits;
    let distance = |name: Name| Distance {
        edits: strsim::osa_distance(&lowercase, &name.to_lowercase()),
        changes_capital: is_capitalised(&name) != is_capitalised(&wrong),
        spelling: name.as_str(),
    };
    let nearest = candidates.iter().map(|candidate| candidate.name).filter(could_be_near).map(distance).min()?;
    (nearest.edits <= allowed_edits).then(|| nearest.spelling.into())
}
