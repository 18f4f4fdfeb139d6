//! Splits the subject's values until it is known which arm each group of them reaches.
//!
//! Each arm is a row of tests. The search takes a place that the first row tests, cuts that place's keys into pieces
//! that no test divides, and goes on in each piece with the rows that can still match there. A first row with no tests
//! left is reached.
//!
//! The problem is NP-hard, so the search leaves any branch that can teach it nothing new. That keeps real matches near
//! linear, and a limit on its steps stops the others.

use super::{Alternative, Case, Choice, Coverage, Path, PlaceId, Places, Test};
use crate::check::tree::steps::Interval;
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// How many steps one match may take.
const WORK_LIMIT: usize = 30_000_000;
/// The steps that it counts as to take one row into a branch.
const STEPS_PER_ROW: usize = 6;
/// How many unmatched values are looked for.
const MOST_MISSES: usize = 12;

/// `tests` has an entry for each case, and `domains` one for each place.
pub fn run(cases: &[Case], tests: &[Option<Test>], places: Places, domains: Vec<Interval>) -> Coverage {
    let row = |(arm, test): (usize, _)| Row { arm, tests: Tests::default().with(Option::as_slice(test)), wanted: true };
    // An extra last row matches anything, so it is reached by exactly the values that the arms miss.
    let rows = tests.iter().chain([&None]).enumerate().map(row).collect();
    let coverage = Coverage { places, reached: vec![false; cases.len()], misses: Vec::new(), gave_up: false };
    let mut search = Search { cases, domains, coverage, path: Vec::new(), work: 0 };
    search.explore(rows);
    search.coverage
}

/// A list whose tail is shared between branches, so that passing one test of a wide pattern does not copy the rest.
#[derive(Clone, Default)]
struct Tests<'t>(Option<Rc<Link<'t>>>);

struct Link<'t> {
    test: &'t Test,
    rest: Tests<'t>,
}

impl<'t> Tests<'t> {
    fn first(&self) -> Option<&'t Test> {
        Some(self.0.as_ref()?.test)
    }

    fn links(&self) -> impl Iterator<Item = &Link<'t>> {
        std::iter::successors(self.0.as_deref(), |link| link.rest.0.as_deref())
    }

    /// The list with more tests in front.
    fn with(self, front: impl IntoIterator<Item = &'t Test, IntoIter: DoubleEndedIterator>) -> Self {
        front.into_iter().rfold(self, |rest, test| Self(Some(Rc::new(Link { test, rest }))))
    }

    /// Takes out the test on a place. Adds to `steps` the number of tests that it looked at.
    fn remove(&mut self, place: PlaceId, steps: &mut usize) -> Option<&'t Test> {
        let (position, link) =
            self.links().inspect(|_| *steps += 1).enumerate().find(|(_, link)| link.test.place == place)?;
        let before: Vec<_> = self.links().take(position).map(|link| link.test).collect();
        let test = link.test;
        *self = link.rest.clone().with(before);
        Some(test)
    }
}

struct Row<'t> {
    /// One past the last arm for the extra row.
    arm: usize,
    /// What is left to pass, each on a different place.
    tests: Tests<'t>,
    /// False where another branch will reach this row if this one does.
    wanted: bool,
}

/// A row that goes on into a branch.
#[derive(Clone, Copy)]
struct Survivor<'t> {
    /// Its index among the rows that are being split.
    row: usize,
    /// Its tests on the parts of the value that has just passed.
    inner: &'t [Test],
}

/// Keys that every test on a place treats alike.
struct Piece<'t> {
    interval: Interval,
    /// The rows that have a test on the place, and pass it.
    survivors: Vec<Survivor<'t>>,
}

impl Piece<'_> {
    /// Equal for two pieces in which the same rows go on with the same tests.
    fn fingerprint(&self) -> Vec<(usize, Option<*const Test>)> {
        self.survivors.iter().map(|survivor| (survivor.row, survivor.inner.first().map(std::ptr::from_ref))).collect()
    }
}

struct Search<'a> {
    cases: &'a [Case<'a>],
    domains: Vec<Interval>,
    coverage: Coverage,
    /// The choices that lead to the current branch.
    path: Path,
    work: usize,
}

impl Search<'_> {
    fn is_extra(&self, row: &Row) -> bool {
        row.arm == self.cases.len()
    }

    fn has_guard(&self, row: &Row) -> bool {
        !self.is_extra(row) && self.cases[row.arm].has_guard
    }

    /// Whether it would be news that this row is reached.
    fn is_sought(&self, row: &Row) -> bool {
        let is_settled =
            if self.is_extra(row) { self.coverage.misses.len() >= MOST_MISSES } else { self.coverage.reached[row.arm] };
        row.wanted && !is_settled
    }

    /// Says whether the search may go on.
    fn spend(&mut self, steps: usize) -> bool {
        self.work += steps;
        self.coverage.gave_up |= self.work > WORK_LIMIT;
        !self.coverage.gave_up
    }

    fn explore(&mut self, mut rows: Vec<Row>) {
        self.drop_irrelevant(&mut rows);
        let passed = rows.iter().take_while(|row| row.tests.first().is_none()).count();
        for row in rows.drain(..passed) {
            if self.is_extra(&row) {
                self.coverage.misses.push(self.path.clone());
            } else {
                self.coverage.reached[row.arm] = true;
            }
        }
        if let Some(test) = rows.first().and_then(|row| row.tests.first()) {
            self.split(rows, test.place);
        }
    }

    fn drop_irrelevant(&self, rows: &mut Vec<Row>) {
        // Nothing gets past a row that is sure to match.
        if let Some(last) = rows.iter().position(|row| row.tests.first().is_none() && !self.has_guard(row)) {
            rows.truncate(last + 1);
        }
        // A row that is not sought matters only if it can hide one that is. So it needs one below it, and no guard.
        rows.retain(|row| self.is_sought(row) || !self.has_guard(row));
        rows.truncate(rows.iter().rposition(|row| self.is_sought(row)).map_or(0, |last| last + 1));
    }

    fn split(&mut self, mut rows: Vec<Row>, place: PlaceId) {
        let mut steps = 0;
        let tests: Vec<_> = rows.iter_mut().map(|row| row.tests.remove(place, &mut steps)).collect();
        if !self.spend(steps) {
            return;
        }
        let Some(pieces) = self.cut(place, &tests) else { return };
        let (unnamed, named): (Vec<_>, Vec<_>) = pieces.into_iter().partition(|piece| piece.survivors.is_empty());
        // The rows that do not test this place go on in every piece.
        let indifferent: Vec<_> =
            (0..rows.len()).filter(|&row| tests[row].is_none()).map(|row| Survivor { row, inner: &[] }).collect();

        // The keys that no row names come first, and all together. An indifferent row has the fewest rivals there, so
        // if it can be reached at all, it is reached there. The other pieces then want it only to list more misses.
        let has_unnamed = !unnamed.is_empty();
        let choice = || Choice::Unnamed(unnamed.iter().map(|piece| piece.interval).collect());
        let has_misses = has_unnamed && self.branch(&rows, (place, choice()), &indifferent, |_| true);
        let extra_arm = self.cases.len();
        let is_wanted = |row: usize| !has_unnamed || tests[row].is_some() || has_misses && rows[row].arm == extra_arm;
        let needs_all_indifferent = !has_unnamed || has_misses;

        let mut without_misses = FxHashSet::default();
        for piece in named {
            let fingerprint = piece.fingerprint();
            if without_misses.contains(&fingerprint) {
                continue;
            }
            let Piece { interval, mut survivors } = piece;
            let last_named = survivors[survivors.len() - 1].row;
            survivors.extend(indifferent.iter().take_while(|other| needs_all_indifferent || other.row < last_named));
            survivors.sort_by_key(|survivor| survivor.row);
            if !self.branch(&rows, (place, Choice::Within(interval)), &survivors, is_wanted) {
                without_misses.insert(fingerprint);
            }
            if self.coverage.gave_up {
                return;
            }
        }
    }

    /// Cuts a place's keys into pieces that no test divides. `tests` has each row's test on the place.
    fn cut<'t>(&mut self, place: PlaceId, tests: &[Option<&'t Test>]) -> Option<Vec<Piece<'t>>> {
        let mut alternatives: Vec<(usize, &Alternative)> = Vec::new();
        for (row, test) in tests.iter().enumerate() {
            if let Some(test) = test {
                alternatives.extend(test.alternatives.iter().map(|alternative| (row, alternative)));
            }
        }
        let mut pieces =
            empty_pieces(self.domains[place], alternatives.iter().map(|(_, alternative)| alternative.interval));
        for (row, Alternative { interval, inner }) in alternatives {
            let first = pieces.partition_point(|piece| piece.interval.low < interval.low);
            let count = pieces[first..].partition_point(|piece| piece.interval.high <= interval.high);
            if !self.spend(1 + count) {
                return None;
            }
            for piece in &mut pieces[first..first + count] {
                piece.survivors.push(Survivor { row, inner });
            }
        }
        Some(pieces)
    }

    /// Explores the values that fit one more choice. Says whether the arms miss some of them.
    fn branch(
        &mut self,
        rows: &[Row],
        choice: (PlaceId, Choice),
        survivors: &[Survivor],
        is_wanted: impl Fn(usize) -> bool,
    ) -> bool {
        if !self.spend(survivors.iter().map(|survivor| STEPS_PER_ROW + survivor.inner.len()).sum()) {
            return false;
        }
        let mut narrowed = Vec::with_capacity(survivors.len());
        for &Survivor { row, inner } in survivors {
            let Row { arm, ref tests, wanted } = rows[row];
            narrowed.push(Row { arm, tests: tests.clone().with(inner), wanted: wanted && is_wanted(row) });
        }
        let misses_before = self.coverage.misses.len();
        self.path.push(choice);
        self.explore(narrowed);
        self.path.pop();
        self.coverage.misses.len() > misses_before
    }
}

/// Cuts `domain` at both ends of each interval.
fn empty_pieces<'t>(domain: Interval, intervals: impl Iterator<Item = Interval>) -> Vec<Piece<'t>> {
    let inside = |&start: &_| domain.low < start && start <= domain.high;
    let mut starts: Vec<_> = intervals.flat_map(|interval| [interval.low, interval.high + 1]).filter(inside).collect();
    starts.extend([domain.low, domain.high + 1]);
    starts.sort_unstable();
    starts.dedup();
    let piece = |pair: &[_]| Piece { interval: Interval { low: pair[0], high: pair[1] - 1 }, survivors: Vec::new() };
    starts.windows(2).map(piece).collect()
}
