//! Which arms of a match can be reached, and which values reach none.
//!
//! Every test is on one place in the subject, and asks whether a number lies in an interval: an integer, a
//! constructor's selector, a string's or a class's number. The search splits on a test of the first row, and leaves
//! any branch that can teach nothing new. That keeps real matches near linear, though the problem is NP-hard.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::tree::{Literal, Pattern, PatternKind};
use crate::types::{DeclId, DeclKind, Type, TypeKind, Types};

/// How many steps one match may take.
const WORK_LIMIT: usize = 30_000_000;
/// How many unmatched values are looked for.
const MOST_MISSES: usize = 12;

/// Inclusive.
pub type Interval = (i128, i128);
pub type PlaceId = usize;

/// The selectors of `#[]` and `null`, and of any other list or reference.
pub const EMPTY: i128 = 0;
pub const FILLED: i128 = 1;

/// The parts of a subject that some pattern looks at; the subject itself is place 0.
#[derive(Default)]
pub struct Places {
    pub types: Vec<Type>,
    /// By parent, the parent's selector, and position.
    pub children: FxHashMap<(PlaceId, i128, u32), PlaceId>,
    pub strings: indexmap::IndexSet<Vec<u8>, rustc_hash::FxBuildHasher>,
}

/// What one branch of the search knows of a place.
#[derive(Clone)]
pub enum Choice {
    Within(Interval),
    /// In one of these intervals, which no row names.
    Unnamed(Rc<[Interval]>),
}

pub struct Coverage {
    pub places: Places,
    pub reached: Vec<bool>,
    /// Each describes values that no arm matches.
    pub misses: Vec<Vec<(PlaceId, Choice)>>,
    pub gave_up: bool,
}

struct Test {
    place: PlaceId,
    /// Any one of these will do.
    alternatives: Vec<Alternative>,
}

struct Alternative {
    interval: Interval,
    /// The tests on the parts of such a value.
    inner: Vec<Test>,
}

/// Each class's interval, which holds those of its descendants.
pub type ClassNumbers = FxHashMap<DeclId, Interval>;

/// Each arm is a pattern, and whether it has a guard. Gives nothing if a pattern holds an error.
pub fn analyse(types: &Types, classes: &ClassNumbers, subject: Type, arms: &[(&Pattern, bool)]) -> Option<Coverage> {
    let places = Places { types: vec![subject], ..Places::default() };
    let mut translator = Translator { types, classes, places, is_broken: subject == Type::ERROR };
    let tests: Vec<_> = arms.iter().map(|(pattern, _)| translator.test(pattern, 0)).collect();
    if translator.is_broken {
        return None;
    }
    // A last row that matches anything is reached by exactly the values that the arms miss.
    let rows = tests.iter().chain([&None]).enumerate();
    let rows = rows.map(|(arm, test)| Row { arm, tests: Tests::default().with(test.iter()), wanted: true }).collect();
    let domains = translator.places.types.iter().map(|&ty| domain(types, classes, ty)).collect();
    let reached = vec![false; arms.len() + 1];
    let coverage = Coverage { places: translator.places, reached, misses: Vec::new(), gave_up: false };
    let mut search = Search { arms, domains, coverage, path: Vec::new(), work: 0 };
    search.explore(rows);
    Some(search.coverage)
}

/// Every number that a value of the type can have.
fn domain(types: &Types, classes: &ClassNumbers, ty: Type) -> Interval {
    match types.kind(ty) {
        TypeKind::Int(kind) => (kind.min(), kind.max()),
        TypeKind::Char => (0, 255),
        TypeKind::Bool | TypeKind::List(_) | TypeKind::Pointer { .. } | TypeKind::CFunction(_) => (0, 1),
        TypeKind::Tuple(_) => (FILLED, FILLED),
        TypeKind::Named(decl, _) => match &types.decls[decl].kind {
            DeclKind::Union { constructors } => (0, constructors.len() as i128 - 1),
            DeclKind::Struct { nullable: true, .. } => (EMPTY, FILLED),
            DeclKind::Class(_) => classes.get(&decl).copied().unwrap_or((0, 0)),
            _ => (FILLED, FILLED),
        },
        _ => ANYTHING,
    }
}

const ANYTHING: Interval = (-(1 << 100), 1 << 100);

struct Translator<'a> {
    types: &'a Types,
    classes: &'a ClassNumbers,
    places: Places,
    is_broken: bool,
}

impl Translator<'_> {
    fn child(&mut self, parent: PlaceId, selector: i128, position: u32, ty: Type) -> PlaceId {
        *self.places.children.entry((parent, selector, position)).or_insert_with(|| {
            self.places.types.push(ty);
            self.places.types.len() - 1
        })
    }

    fn parts<'p>(
        &mut self,
        parent: PlaceId,
        selector: i128,
        parts: impl Iterator<Item = (u32, &'p Pattern)>,
    ) -> Vec<Test> {
        let test = |(position, part): (u32, &Pattern)| {
            let place = self.child(parent, selector, position, part.ty);
            self.test(part, place)
        };
        parts.filter_map(test).collect()
    }

    /// Gives nothing for a pattern that plainly matches everything.
    fn test(&mut self, pattern: &Pattern, place: PlaceId) -> Option<Test> {
        self.is_broken |= pattern.ty == Type::ERROR;
        let point = |number| (number, number);
        let (interval, inner) = match &pattern.kind {
            PatternKind::Wildcard => return None,
            PatternKind::Bind(_, inner) => return self.test(inner, place),
            PatternKind::Or(choices) => {
                let tests: Vec<_> = choices.iter().map(|choice| self.test(choice, place)).collect();
                let tests: Vec<_> = tests.into_iter().collect::<Option<_>>()?;
                return Some(Test {
                    place,
                    alternatives: tests.into_iter().flat_map(|test| test.alternatives).collect(),
                });
            }
            PatternKind::List { items, rest } => return self.list(pattern.ty, items, rest.as_deref(), place),
            PatternKind::Literal(literal) => (point(self.number(literal)), Vec::new()),
            // Whatever the value, it may or may not match: that is a test on a place of its own.
            PatternKind::Equal(_) => {
                self.places.types.push(Type::BOOL);
                let holds = vec![Alternative { interval: point(1), inner: Vec::new() }];
                let outcome = Test { place: self.places.types.len() - 1, alternatives: holds };
                (domain(self.types, self.classes, pattern.ty), vec![outcome])
            }
            &PatternKind::Range(low, high) => ((low, high), Vec::new()),
            PatternKind::Null => (point(EMPTY), Vec::new()),
            PatternKind::Construct(selector, payload) => {
                let selector = i128::from(*selector);
                (point(selector), self.parts(place, selector, (0..).zip(payload.as_deref())))
            }
            PatternKind::Tuple(parts) => (point(FILLED), self.parts(place, FILLED, (0..).zip(parts))),
            PatternKind::Record(fields) => {
                let (low, high) = domain(self.types, self.classes, pattern.ty);
                let interval = if (low, high) == (EMPTY, FILLED) { point(FILLED) } else { (low, high) };
                (interval, self.parts(place, FILLED, fields.iter().map(|(index, field)| (*index, field))))
            }
            PatternKind::Class(class, _) => (self.classes.get(class).copied().unwrap_or(ANYTHING), Vec::new()),
        };
        let is_certain = inner.is_empty() && interval == domain(self.types, self.classes, pattern.ty);
        (!is_certain).then(|| Test { place, alternatives: vec![Alternative { interval, inner }] })
    }

    fn list(&mut self, ty: Type, items: &[Pattern], rest: Option<&Pattern>, place: PlaceId) -> Option<Test> {
        let (selector, inner) = match (items.split_first(), rest) {
            (None, Some(rest)) => return self.test(rest, place),
            (None, None) => (EMPTY, Vec::new()),
            (Some((head, others)), _) => {
                let mut inner = self.parts(place, FILLED, [(0, head)].into_iter());
                let tail = self.child(place, FILLED, 1, ty);
                inner.extend(self.list(ty, others, rest, tail));
                (FILLED, inner)
            }
        };
        Some(Test { place, alternatives: vec![Alternative { interval: (selector, selector), inner }] })
    }

    fn number(&mut self, literal: &Literal) -> i128 {
        match literal {
            &Literal::Int(value) => value,
            &Literal::Bool(value) => value.into(),
            &Literal::Char(value) => value.into(),
            Literal::String(bytes) => self.places.strings.insert_full(bytes.clone()).0 as i128,
        }
    }
}

/// A list whose tail is shared between branches, so that passing one test of a wide pattern does not copy the rest.
#[derive(Clone, Default)]
struct Tests<'t>(Option<Rc<(&'t Test, Tests<'t>)>>);

impl<'t> Tests<'t> {
    fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The list with more tests in front.
    fn with(self, front: impl DoubleEndedIterator<Item = &'t Test>) -> Self {
        front.rfold(self, |rest, test| Self(Some(Rc::new((test, rest)))))
    }

    /// Each test, with the list that follows it.
    fn links(&self) -> impl Iterator<Item = &(&'t Test, Self)> {
        std::iter::successors(self.0.as_deref(), |(_, rest)| rest.0.as_deref())
    }

    /// The test on a place, and the list without it. Adds to `steps` the number of tests that it looked at.
    fn take(&self, place: PlaceId, steps: &mut usize) -> (Option<&'t Test>, Self) {
        let found = self.links().inspect(|_| *steps += 1).enumerate().find(|(_, (test, _))| test.place == place);
        let Some((position, (test, rest))) = found else { return (None, self.clone()) };
        let before: Vec<_> = self.links().take(position).map(|(test, _)| *test).collect();
        (Some(test), rest.clone().with(before.into_iter()))
    }
}

#[derive(Clone)]
struct Row<'t> {
    arm: usize,
    /// What is left to pass, each on a different place.
    tests: Tests<'t>,
    /// False where another branch will reach this row if this one does.
    wanted: bool,
}

/// The rows that name an interval: each one's index, and the tests that it brings.
type Bucket<'t> = Vec<(usize, &'t [Test])>;

struct Search<'a> {
    arms: &'a [(&'a Pattern, bool)],
    domains: Vec<Interval>,
    coverage: Coverage,
    path: Vec<(PlaceId, Choice)>,
    work: usize,
}

impl Search<'_> {
    fn is_sought(&self, row: &Row) -> bool {
        let is_settled = match row.arm == self.arms.len() {
            true => self.coverage.misses.len() >= MOST_MISSES,
            false => self.coverage.reached[row.arm],
        };
        row.wanted && !is_settled
    }

    fn is_final(&self, row: &Row) -> bool {
        row.tests.is_empty() && !self.arms.get(row.arm).is_some_and(|&(_, guarded)| guarded)
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.work += steps;
        self.coverage.gave_up |= self.work > WORK_LIMIT;
        !self.coverage.gave_up
    }

    fn explore(&mut self, mut rows: Vec<Row>) {
        if let Some(last) = rows.iter().position(|row| self.is_final(row)) {
            rows.truncate(last + 1);
        }
        // A guarded row hides nothing from those below, so it matters only for its own sake.
        rows.retain(|row| self.is_sought(row) || !self.arms.get(row.arm).is_some_and(|&(_, guarded)| guarded));
        rows.truncate(rows.iter().rposition(|row| self.is_sought(row)).map_or(0, |last| last + 1));
        let passed = rows.iter().take_while(|row| row.tests.is_empty()).count();
        for row in rows.drain(..passed) {
            self.coverage.reached[row.arm] = true;
            if row.arm == self.arms.len() {
                self.coverage.misses.push(self.path.clone());
            }
        }
        if let Some(place) = rows.first().and_then(|first| first.tests.links().next()).map(|(test, _)| test.place) {
            self.split(rows, place);
        }
    }

    fn split(&mut self, mut rows: Vec<Row>, place: PlaceId) {
        let (mut tests, mut steps) = (Vec::with_capacity(rows.len()), 0);
        for row in &mut rows {
            let (test, others) = row.tests.take(place, &mut steps);
            tests.push(test);
            row.tests = others;
        }
        if !self.spend(steps) {
            return;
        }
        let rows = &rows[..];
        let Some(pieces) = self.cut(place, &tests) else { return };
        let indifferent: Bucket =
            (0..rows.len()).filter(|&row| tests[row].is_none()).map(|row| (row, &[][..])).collect();
        let unnamed: Rc<[_]> = pieces.iter().filter(|(_, bucket)| bucket.is_empty()).map(|piece| piece.0).collect();
        let has_unnamed = !unnamed.is_empty();
        let has_misses = has_unnamed && self.branch(rows, place, Choice::Unnamed(unnamed), &indifferent, |_| true);
        let mut covered = FxHashSet::default();
        for (interval, mut bucket) in pieces.into_iter().filter(|(_, bucket)| !bucket.is_empty()) {
            let identity = |&(row, inner): &(usize, &[Test])| (row, inner.first().map(std::ptr::from_ref));
            let key: Vec<_> = bucket.iter().map(identity).collect();
            if covered.contains(&key) {
                continue;
            }
            // A row that ignores this place meets the fewest rivals among the unnamed values, so it is settled there.
            let last_arm = self.arms.len();
            let wanted = |row: usize| !has_unnamed || tests[row].is_some() || has_misses && rows[row].arm == last_arm;
            let last_named = bucket[bucket.len() - 1].0;
            bucket.extend(indifferent.iter().take_while(|(row, _)| *row < last_named || !has_unnamed || has_misses));
            bucket.sort_by_key(|(row, _)| *row);
            if !self.branch(rows, place, Choice::Within(interval), &bucket, wanted) {
                covered.insert(key);
            }
            if self.coverage.gave_up {
                return;
            }
        }
    }

    /// Cuts a place's domain into pieces that no test divides.
    fn cut<'t>(&mut self, place: PlaceId, tests: &[Option<&'t Test>]) -> Option<Vec<(Interval, Bucket<'t>)>> {
        let (low, high) = self.domains[place];
        let alternatives = || {
            let by_row = tests.iter().enumerate().filter_map(|(row, test)| Some((row, &test.as_ref()?.alternatives)));
            by_row.flat_map(|(row, alternatives)| alternatives.iter().map(move |alternative| (row, alternative)))
        };
        let edges = alternatives().flat_map(|(_, alternative)| [alternative.interval.0, alternative.interval.1 + 1]);
        let mut edges: Vec<_> = edges.filter(|&edge| low < edge && edge <= high).chain([low, high + 1]).collect();
        edges.sort_unstable();
        edges.dedup();
        let mut pieces: Vec<_> = edges.windows(2).map(|pair| ((pair[0], pair[1] - 1), Vec::new())).collect();
        for (row, Alternative { interval, inner }) in alternatives() {
            let first = pieces.partition_point(|(piece, _)| piece.0 < interval.0);
            let count = pieces[first..].partition_point(|(piece, _)| piece.1 <= interval.1);
            if !self.spend(1 + count) {
                return None;
            }
            pieces[first..first + count].iter_mut().for_each(|(_, bucket)| bucket.push((row, &inner[..])));
        }
        Some(pieces)
    }

    /// Explores the values with `choice` at `place`, which the rows no longer test. Says whether the arms miss
    /// some of them.
    fn branch(
        &mut self,
        rows: &[Row],
        place: PlaceId,
        choice: Choice,
        bucket: &Bucket,
        wanted: impl Fn(usize) -> bool,
    ) -> bool {
        if !self.spend(bucket.iter().map(|(_, inner)| 6 + inner.len()).sum()) {
            return false;
        }
        let narrow = |&(index, inner): &(usize, _)| {
            let row = &rows[index];
            Row {
                arm: row.arm,
                tests: row.tests.clone().with(<[Test]>::iter(inner)),
                wanted: row.wanted && wanted(index),
            }
        };
        let misses = self.coverage.misses.len();
        self.path.push((place, choice));
        self.explore(bucket.iter().map(narrow).collect());
        self.path.pop();
        self.coverage.misses.len() > misses
    }
}
