//! A pattern as a row: the tests that are left to pass on the parts of the subject, and the variables bound so far.
//!
//! A row holds only the tests that can be made now. Those on a payload join it when the selector has passed.

use super::Lowerer;
use super::parts::{Part, PartId, Parts};
use crate::check::tree::steps::{Inside, Interval, Key, Step, Subpattern};
use crate::check::tree::{self, Pattern, PatternKind};
use crate::types::{DeclId, TypeKind, Types};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::iter::Peekable;

/// A range of more values than this is tested by its ends, not listed in a switch.
const WIDEST_LISTED_RANGE: Key = 32;

pub enum Test<'t> {
    /// Can share a switch with the tests of other rows.
    Keys(KeyTest<'t>),
    /// Needs an `if` of its own.
    Condition(Condition<'t>),
    AnyOf(&'t [Pattern]),
}

/// That a part has one of some keys.
pub struct KeyTest<'t> {
    keys: Vec<Key>,
    /// What is left to match if it has.
    inside: Inside<'t>,
}

#[derive(Clone, Copy)]
pub enum Condition<'t> {
    String(&'t [u8]),
    Equal(&'t tree::Expr),
    Range(Interval),
    Class(DeclId, &'t Pattern),
}

pub struct Row<'t> {
    /// The index of its arm.
    pub choice: usize,
    pub tests: VecDeque<(PartId, Test<'t>)>,
    pub bindings: Vec<(tree::LocalId, PartId)>,
}

impl<'t> Row<'t> {
    /// Puts the tests that `add` adds in front of the row's others, which may be many and so are not copied.
    pub fn prepend(&mut self, add: impl FnOnce(&mut Self)) {
        let later = std::mem::take(&mut self.tests);
        add(self);
        let earlier = std::mem::replace(&mut self.tests, later);
        for test in earlier.into_iter().rev() {
            self.tests.push_front(test);
        }
    }

    /// Takes out a test of the keys of `part`, if the row has one that fits into a switch.
    fn take_test_for(&mut self, part: PartId, switch: &Switch) -> Option<KeyTest<'t>> {
        let fits = |(tested, test): &(PartId, Test)| {
            *tested == part && matches!(test, Test::Keys(test) if switch.has_room_for(&test.keys))
        };
        match self.tests.remove(self.tests.iter().position(fits)?)? {
            (_, Test::Keys(test)) => Some(test),
            _ => None,
        }
    }
}

/// The rows that go on when a part has one of some keys.
pub struct KeyCase<'t> {
    pub keys: Vec<Key>,
    pub rows: Vec<Row<'t>>,
}

/// The cases of a switch so far. No key is in two of them.
#[derive(Default)]
struct Switch<'t> {
    cases: Vec<KeyCase<'t>>,
    case_of_key: FxHashMap<Key, usize>,
}

impl<'t> Switch<'t> {
    /// Whether the keys are just those of one case, or else all new.
    fn has_room_for(&self, keys: &[Key]) -> bool {
        match self.case_of_key.get(&keys[0]) {
            Some(&case) => self.cases[case].keys == keys,
            None => keys.iter().all(|key| !self.case_of_key.contains_key(key)),
        }
    }

    fn add(&mut self, keys: Vec<Key>, row: Row<'t>) {
        if let Some(&case) = self.case_of_key.get(&keys[0]) {
            return self.cases[case].rows.push(row);
        }
        self.case_of_key.extend(keys.iter().map(|&key| (key, self.cases.len())));
        self.cases.push(KeyCase { keys, rows: vec![row] });
    }
}

fn listed_keys(Interval { low, high }: Interval) -> Option<Vec<Key>> {
    (high - low < WIDEST_LISTED_RANGE).then(|| (low..=high).collect())
}

fn matches_anything(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Tuple(parts) => parts.iter().all(matches_anything),
        other => matches!(other, PatternKind::Wildcard),
    }
}

/// The keys of some alternatives, if they test nothing else and bind nothing.
fn plain_keys(types: &Types, alternatives: &[Pattern]) -> Option<Vec<Key>> {
    let mut keys = Vec::new();
    for alternative in alternatives {
        keys.extend(match alternative.step(types) {
            Step::Key(interval, Inside::Nothing) => listed_keys(interval)?,
            Step::Key(interval, Inside::Payload(_, payload)) if matches_anything(payload) => listed_keys(interval)?,
            Step::AnyOf(inner) => plain_keys(types, inner)?,
            _ => return None,
        });
    }
    keys.sort();
    keys.dedup();
    Some(keys)
}

impl<'t> Lowerer<'t> {
    pub(super) fn row(&self, parts: &mut Parts, choice: usize, part: PartId, pattern: &'t Pattern) -> Row<'t> {
        let mut row = Row { choice, tests: VecDeque::new(), bindings: Vec::new() };
        self.add_pattern(parts, &mut row, part, pattern.into());
        row
    }

    pub(super) fn add_pattern(&self, parts: &mut Parts, row: &mut Row<'t>, part: PartId, pattern: Subpattern<'t>) {
        let test = match pattern.step(self.types) {
            Step::Accept => return,
            Step::Bind(local, inner) => {
                row.bindings.push((local, part));
                return self.add_pattern(parts, row, part, inner.into());
            }
            Step::Unpack(inside) => return self.add_inside(parts, row, part, inside),
            Step::Key(interval, inside) => match listed_keys(interval) {
                Some(keys) => Test::Keys(KeyTest { keys, inside }),
                None => Test::Condition(Condition::Range(interval)),
            },
            Step::AnyOf(alternatives) => match plain_keys(self.types, alternatives) {
                Some(keys) => Test::Keys(KeyTest { keys, inside: Inside::Nothing }),
                None => Test::AnyOf(alternatives),
            },
            Step::String(bytes) => Test::Condition(Condition::String(bytes)),
            Step::Equal(constant) => Test::Condition(Condition::Equal(constant)),
            Step::Class(class, inner) => Test::Condition(Condition::Class(class, inner)),
        };
        row.tests.push_back((part, test));
    }

    fn add_inside(&self, parts: &mut Parts, row: &mut Row<'t>, whole: PartId, inside: Inside<'t>) {
        for (index, pattern) in inside.parts() {
            let part = match inside {
                Inside::Payload(selector, payload) => self.payload_part(parts, whole, selector, payload),
                _ => parts.field(whole, 0, index),
            };
            self.add_pattern(parts, row, part, pattern);
        }
    }

    /// A payload that is a tuple has no cell of its own: its parts are the fields of the union's.
    fn payload_part(&self, parts: &mut Parts, whole: PartId, selector: u32, payload: &Pattern) -> PartId {
        let ty = self.ty(payload.ty);
        let TypeKind::Tuple(types) = self.types.kind(ty) else { return parts.field(whole, selector, 0) };
        let fields = (0..types.len() as u32).map(|index| parts.field(whole, selector, index)).collect();
        parts.intern(Part::Tuple(ty, fields))
    }

    /// Sorts by key the row that has just given up `test`, and as many of the rows after it as can share its switch.
    pub(super) fn gather_cases(
        &self,
        parts: &mut Parts,
        part: PartId,
        test: KeyTest<'t>,
        row: Row<'t>,
        later_rows: &mut Peekable<impl Iterator<Item = Row<'t>>>,
    ) -> Vec<KeyCase<'t>> {
        let mut switch = Switch::default();
        let mut next = Some((test, row));
        while let Some((test, mut row)) = next {
            row.prepend(|row| self.add_inside(parts, row, part, test.inside));
            switch.add(test.keys, row);
            let Some(test) = later_rows.peek_mut().and_then(|row| row.take_test_for(part, &switch)) else { break };
            next = later_rows.next().map(|row| (test, row));
        }
        switch.cases
    }
}
