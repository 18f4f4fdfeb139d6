//! Patterns as rows of tests on the parts of a subject, and the reading of those parts.

use super::Lowerer;
use super::matching::Subject;
use crate::check::tree::{self, Literal, Pattern, PatternKind};
use crate::ir::{Atom, Expr, Local, LocalId, Op, Stmt};
use crate::types::{DeclId, Type, TypeKind};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::VecDeque;
use std::iter::Peekable;

/// A range of more values than this is tested by its ends, not listed in a switch.
const WIDEST_LISTED_RANGE: i128 = 32;

/// A number or character, a selector, or whether a `bool` is true or a reference is not null.
pub type Key = i128;
pub type PartId = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Part {
    Value(Atom),
    Field(PartId, u32, u32),
    /// A tuple that exists only as its parts.
    Tuple(Type, Vec<PartId>),
    Retyped(PartId, Type),
}

pub struct Parts {
    all: IndexSet<Part, FxBuildHasher>,
    /// The parts that have been read on the way to this point in the code.
    loaded: IndexMap<PartId, Atom, FxBuildHasher>,
    /// A guard can assign a field, so where there are guards each field is read once and remembered: whether it has
    /// been read, and its value.
    remembered: Option<FxHashMap<PartId, [LocalId; 2]>>,
    /// The declarations of those locals, to go before the match.
    pub declarations: Vec<Stmt>,
}

impl Parts {
    pub fn new(has_guards: bool) -> Self {
        let remembered = has_guards.then(FxHashMap::default);
        Self { all: IndexSet::default(), loaded: IndexMap::default(), remembered, declarations: Vec::new() }
    }

    pub fn intern(&mut self, part: Part) -> PartId {
        self.all.insert_full(part).0
    }

    pub fn of_subject(&mut self, subject: Subject) -> PartId {
        let part = match subject {
            Subject::Value(value) => Part::Value(value),
            Subject::Tuple(ty, parts) => Part::Tuple(ty, parts.into_iter().map(|part| self.of_subject(part)).collect()),
        };
        self.intern(part)
    }

    pub fn mark(&self) -> usize {
        self.loaded.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.loaded.truncate(mark);
    }

    fn field(&mut self, whole: PartId, variant: u32, index: u32) -> PartId {
        match &self.all[whole] {
            Part::Tuple(_, parts) => parts[index as usize],
            _ => self.intern(Part::Field(whole, variant, index)),
        }
    }
}

/// What is left to match once a key has been.
#[derive(Clone, Copy)]
pub enum Inside<'t> {
    Nothing,
    Payload(Type, u32, &'t Pattern),
    /// A list of at least one item.
    Items(&'t [Pattern], Option<&'t Pattern>),
    Fields(&'t [(u32, Pattern)]),
}

pub enum Test<'t> {
    /// The part has one of these keys.
    Keys(Vec<Key>, Inside<'t>),
    String(&'t [u8]),
    Equal(&'t tree::Expr),
    Range(i128, i128),
    Class(DeclId, &'t Pattern),
    Any(&'t [Pattern]),
}

pub struct Row<'t> {
    pub choice: usize,
    pub tests: VecDeque<(PartId, Test<'t>)>,
    pub bindings: Vec<(tree::LocalId, PartId)>,
}

impl<'t> Row<'t> {
    /// Puts the row's tests in front of `later`, which may be long and so is not copied.
    fn put_before(&mut self, later: VecDeque<(PartId, Test<'t>)>) {
        let earlier = std::mem::replace(&mut self.tests, later);
        earlier.into_iter().rev().for_each(|test| self.tests.push_front(test));
    }
}

fn matches_anything(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Tuple(parts) => parts.iter().all(matches_anything),
        other => matches!(other, PatternKind::Wildcard),
    }
}

/// The keys of a pattern that tests nothing else and binds nothing.
fn plain_keys(pattern: &Pattern) -> Option<Vec<Key>> {
    match &pattern.kind {
        &PatternKind::Literal(Literal::Int(value)) => Some(vec![value]),
        &PatternKind::Literal(Literal::Char(value)) => Some(vec![value.into()]),
        &PatternKind::Literal(Literal::Bool(value)) => Some(vec![value.into()]),
        &PatternKind::Range(low, high) if (0..WIDEST_LISTED_RANGE).contains(&(high - low)) => {
            Some((low..=high).collect())
        }
        PatternKind::Null => Some(vec![0]),
        PatternKind::Construct(selector, payload) if payload.as_deref().is_none_or(matches_anything) => {
            Some(vec![(*selector).into()])
        }
        PatternKind::Or(alternatives) => {
            let mut keys = alternatives.iter().map(plain_keys).collect::<Option<Vec<_>>>()?.concat();
            keys.sort();
            keys.dedup();
            Some(keys)
        }
        _ => None,
    }
}

impl<'t> Lowerer<'t> {
    pub(super) fn row(&self, parts: &mut Parts, choice: usize, part: PartId, pattern: &'t Pattern) -> Row<'t> {
        let mut row = Row { choice, tests: VecDeque::new(), bindings: Vec::new() };
        self.add_pattern(parts, &mut row, part, pattern);
        row
    }

    /// Adds tests before those that the row has.
    pub(super) fn extend_row(&self, parts: &mut Parts, row: &mut Row<'t>, patterns: Vec<(PartId, &'t Pattern)>) {
        let later = std::mem::take(&mut row.tests);
        patterns.into_iter().for_each(|(part, pattern)| self.add_pattern(parts, row, part, pattern));
        row.put_before(later);
    }

    fn add_pattern(&self, parts: &mut Parts, row: &mut Row<'t>, part: PartId, pattern: &'t Pattern) {
        let test = match &pattern.kind {
            _ if let Some(keys) = plain_keys(pattern) => Test::Keys(keys, Inside::Nothing),
            PatternKind::Bind(id, inner) => {
                row.bindings.push((*id, part));
                return self.add_pattern(parts, row, part, inner);
            }
            PatternKind::Tuple(patterns) => {
                for (index, pattern) in (0..).zip(patterns) {
                    let field = parts.field(part, 0, index);
                    self.add_pattern(parts, row, field, pattern);
                }
                return;
            }
            PatternKind::Record(fields) if self.is_nullable(self.ty(pattern.ty)) => {
                Test::Keys(vec![1], Inside::Fields(fields))
            }
            PatternKind::Record(fields) => return self.add_inside(parts, row, part, Inside::Fields(fields)),
            PatternKind::List { items, rest } => return self.add_list(parts, row, part, items, rest.as_deref()),
            &PatternKind::Construct(selector, Some(ref payload)) => {
                Test::Keys(vec![selector.into()], Inside::Payload(self.ty(payload.ty), selector, payload))
            }
            PatternKind::Literal(Literal::String(bytes)) => Test::String(bytes),
            PatternKind::Equal(constant) => Test::Equal(constant),
            &PatternKind::Range(low, high) => Test::Range(low, high),
            PatternKind::Class(class, inner) => Test::Class(*class, inner),
            PatternKind::Or(alternatives) => Test::Any(alternatives),
            _ => return,
        };
        row.tests.push_back((part, test));
    }

    fn add_list(
        &self,
        parts: &mut Parts,
        row: &mut Row<'t>,
        part: PartId,
        items: &'t [Pattern],
        rest: Option<&'t Pattern>,
    ) {
        match (items, rest) {
            ([], Some(rest)) => self.add_pattern(parts, row, part, rest),
            ([], None) => row.tests.push_back((part, Test::Keys(vec![0], Inside::Nothing))),
            _ => row.tests.push_back((part, Test::Keys(vec![1], Inside::Items(items, rest)))),
        }
    }

    fn add_inside(&self, parts: &mut Parts, row: &mut Row<'t>, part: PartId, inside: Inside<'t>) {
        match inside {
            Inside::Nothing => {}
            Inside::Payload(ty, selector, pattern) => {
                let payload = match self.types.kind(ty) {
                    TypeKind::Tuple(fields) => Part::Tuple(
                        ty,
                        (0..fields.len() as u32).map(|index| parts.field(part, selector, index)).collect(),
                    ),
                    _ => Part::Field(part, selector, 0),
                };
                let payload = parts.intern(payload);
                self.add_pattern(parts, row, payload, pattern);
            }
            Inside::Items(items, rest) => {
                let [head, tail] = [0, 1].map(|index| parts.field(part, 0, index));
                self.add_pattern(parts, row, head, &items[0]);
                self.add_list(parts, row, tail, &items[1..], rest);
            }
            Inside::Fields(fields) => {
                for (index, pattern) in fields {
                    let field = parts.field(part, 0, *index);
                    self.add_pattern(parts, row, field, pattern);
                }
            }
        }
    }

    /// Sorts by key the first row and as many of those after it as can share its switch.
    pub(super) fn gather_cases(
        &self,
        parts: &mut Parts,
        part: PartId,
        first: (Vec<Key>, Inside<'t>, Row<'t>),
        rows: &mut Peekable<impl Iterator<Item = Row<'t>>>,
    ) -> Vec<(Vec<Key>, Vec<Row<'t>>)> {
        let mut cases: Vec<(Vec<Key>, Vec<Row<'t>>)> = Vec::new();
        let mut case_of_key = FxHashMap::default();
        let mut next = Some(first);
        while let Some((keys, inside, mut row)) = next {
            let later = std::mem::take(&mut row.tests);
            self.add_inside(parts, &mut row, part, inside);
            row.put_before(later);
            match case_of_key.get(&keys[0]) {
                Some(&case) => Vec::push(&mut cases[case as usize].1, row),
                None => {
                    case_of_key.extend(keys.iter().map(|&key| (key, cases.len() as u32)));
                    cases.push((keys, vec![row]));
                }
            }
            let fits = |(tested, test): &(PartId, Test<'t>)| match test {
                Test::Keys(keys, _) if *tested == part => match case_of_key.get(&keys[0]) {
                    Some(&case) => cases[case as usize].0 == *keys,
                    None => keys.iter().all(|key| !case_of_key.contains_key(key)),
                },
                _ => false,
            };
            next = rows.next_if(|row| row.tests.iter().any(fits)).and_then(|mut row| {
                match row.tests.remove(row.tests.iter().position(fits)?)? {
                    (_, Test::Keys(keys, inside)) => Some((keys, inside, row)),
                    _ => None,
                }
            });
        }
        cases
    }

    pub(super) fn load_part(&mut self, parts: &mut Parts, part: PartId) -> Atom {
        let read = self.read_part(parts, part);
        let value = self.bind(read);
        parts.loaded.insert(part, value);
        value
    }

    pub(super) fn read_part(&mut self, parts: &mut Parts, part: PartId) -> Expr {
        if let Some(&value) = parts.loaded.get(&part) {
            return value.into();
        }
        match parts.all[part].clone() {
            Part::Value(value) => value.into(),
            Part::Retyped(object, class) => Expr::new(Op::Retype(class), [self.load_part(parts, object)]),
            Part::Tuple(ty, fields) => {
                Expr::new(Op::Construct(ty, 0), fields.into_iter().map(|field| self.load_part(parts, field)))
            }
            Part::Field(whole, variant, index) => {
                let whole = self.load_part(parts, whole);
                let read = Expr::new(Op::Field(variant, index), [whole]);
                let owner = self.type_of(whole);
                let Some(remembered) = parts.remembered.as_mut().filter(|_| self.has_identity(owner)) else {
                    return read;
                };
                let [is_read, value] = *remembered.entry(part).or_insert_with(|| {
                    [Type::BOOL, self.types.field_type(owner, variant, index)].map(|ty| {
                        let local = self.frame.builder.function.add_local(Local::variable(None, ty));
                        parts.declarations.push(Stmt::Let(local, Atom::zero(ty).into()));
                        local
                    })
                });
                let first_read = vec![Stmt::Assign(value, read), Stmt::Assign(is_read, Atom::TRUE.into())];
                self.push(Stmt::If(is_read.into(), Vec::new(), first_read));
                Atom::Local(value).into()
            }
        }
    }
}
