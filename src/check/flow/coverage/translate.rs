//! Turns patterns into tests of keys, which are all that the search understands.

use super::{Alternative, Child, PlaceId, Places, Test};
use crate::check::tree::Pattern;
use crate::check::tree::steps::{EMPTY, FILLED, Inside, Interval, Key, Step, Subpattern};
use crate::types::{ClassNumbers, DeclId, DeclKind, Type, TypeKind, Types};

/// The keys of a type that no list of patterns can exhaust, such as `string` or `exn`.
const UNBOUNDED: Interval = Interval { low: -(1 << 100), high: 1 << 100 };

pub struct Translator<'a> {
    types: &'a Types,
    classes: &'a ClassNumbers,
    places: Places,
    has_errors: bool,
}

impl<'a> Translator<'a> {
    pub fn new(types: &'a Types, classes: &'a ClassNumbers, subject: Type) -> Self {
        let places = Places { types: vec![subject], ..Places::default() };
        Self { types, classes, places, has_errors: subject == Type::ERROR }
    }

    /// The places, and the keys that each can have. Gives nothing if a pattern holds an error.
    pub fn finish(self) -> Option<(Places, Vec<Interval>)> {
        let domains = self.places.types.iter().map(|&ty| self.domain(ty)).collect();
        (!self.has_errors).then_some((self.places, domains))
    }

    /// Gives nothing for a pattern that plainly matches everything.
    pub fn test(&mut self, pattern: Subpattern, place: PlaceId) -> Option<Test> {
        let ty = pattern.ty();
        self.has_errors |= ty == Type::ERROR;
        let (interval, inner) = match pattern.step(self.types) {
            Step::Accept => return None,
            Step::Bind(_, inner) => return self.test(inner.into(), place),
            Step::AnyOf(alternatives) => return self.any_of(alternatives, place),
            Step::Unpack(inside) => (self.domain(ty), self.parts(place, FILLED, inside)),
            Step::Key(interval, inside) => (interval, self.parts(place, interval.low, inside)),
            Step::String(bytes) => {
                let (index, _) = self.places.strings.insert_full(bytes.to_vec());
                (Interval::only(index as Key), Vec::new())
            }
            Step::Equal(_) => (self.domain(ty), vec![self.unpredictable_test()]),
            Step::Class(class, _) => (self.family(class), Vec::new()),
        };
        let always_passes = inner.is_empty() && interval == self.domain(ty);
        (!always_passes).then(|| Test { place, alternatives: vec![Alternative { interval, inner }] })
    }

    fn any_of(&mut self, patterns: &[Pattern], place: PlaceId) -> Option<Test> {
        // Each is translated even after one that matches everything, for it may hold an error.
        let tests: Vec<_> = patterns.iter().map(|pattern| self.test(pattern.into(), place)).collect();
        let mut alternatives = Vec::new();
        for test in tests {
            alternatives.extend(test?.alternatives);
        }
        Some(Test { place, alternatives })
    }

    fn parts(&mut self, parent: PlaceId, key: Key, inside: Inside) -> Vec<Test> {
        let mut tests = Vec::new();
        for (position, part) in inside.parts() {
            let place = self.place_of(Child { parent, key, position }, part.ty());
            tests.extend(self.test(part, place));
        }
        tests
    }

    fn place_of(&mut self, child: Child, ty: Type) -> PlaceId {
        *self.places.children.entry(child).or_insert_with(|| {
            self.places.types.push(ty);
            self.places.types.len() - 1
        })
    }

    /// A test that may pass or fail whatever the value is. It is on a `bool` that nothing else looks at.
    fn unpredictable_test(&mut self) -> Test {
        self.places.types.push(Type::BOOL);
        let is_true = Alternative { interval: Interval::only(true), inner: Vec::new() };
        Test { place: self.places.types.len() - 1, alternatives: vec![is_true] }
    }

    /// Every key that a value of the type can have.
    fn domain(&self, ty: Type) -> Interval {
        let empty_or_filled = Interval { low: EMPTY, high: FILLED };
        match self.types.kind(ty) {
            TypeKind::Int(kind) => Interval { low: kind.min(), high: kind.max() },
            TypeKind::Char => Interval { low: 0, high: u8::MAX.into() },
            TypeKind::Bool => Interval { low: 0, high: 1 },
            TypeKind::List(_) | TypeKind::Pointer { .. } | TypeKind::CFunction(_) => empty_or_filled,
            TypeKind::Tuple(_) => Interval::only(FILLED),
            TypeKind::Named(decl, _) => match &self.types.decls[decl].kind {
                DeclKind::Union { constructors } => Interval { low: 0, high: constructors.len() as Key - 1 },
                DeclKind::Struct { nullable: true, .. } => empty_or_filled,
                DeclKind::Class(_) => self.family(decl),
                _ => Interval::only(FILLED),
            },
            _ => UNBOUNDED,
        }
    }

    /// The keys of a class and its descendants.
    fn family(&self, class: DeclId) -> Interval {
        let numbers = &self.classes[&class];
        Interval { low: (*numbers.start()).into(), high: (*numbers.end()).into() }
    }
}
