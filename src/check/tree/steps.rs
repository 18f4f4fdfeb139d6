//! What matching a pattern takes, one step at a time. The check for missing cases and the code for a match are both
//! built from these steps, so they agree on what a pattern means.
//!
//! Most steps ask whether a value's key lies in an interval, and then go on to its parts. For example,
//! `Some[#[1..9, ..rest]]` asks for the selector of `Some`; then, of the payload, for `FILLED`; and then, of that
//! list's head, for 1 to 9.

use super::walk::Node;
use super::{Expr, Literal, LocalId, Pattern, PatternKind};
use crate::types::{DeclId, Type, Types};

/// The number that tells values apart: an integer, a character's byte, a `bool` as 0 or 1, a constructor's selector, or
/// one of the two below.
pub type Key = i128;

/// The key of `#[]` and of `null`.
pub const EMPTY: Key = 0;
/// The key of any other list or reference.
pub const FILLED: Key = 1;

/// Both ends are included.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub low: Key,
    pub high: Key,
}

impl Interval {
    pub fn only(key: impl Into<Key>) -> Self {
        let key = key.into();
        Self { low: key, high: key }
    }
}

/// A pattern, or the tail of a list pattern, which has no node of its own in the tree.
#[derive(Clone, Copy)]
pub enum Subpattern<'t> {
    Whole(&'t Pattern),
    List(ListPattern<'t>),
}

#[derive(Clone, Copy)]
pub struct ListPattern<'t> {
    ty: Type,
    items: &'t [Pattern],
    rest: Option<&'t Pattern>,
}

/// The first thing to do with a value.
pub enum Step<'t> {
    Accept,
    /// Name the value, and go on with the pattern.
    Bind(LocalId, &'t Pattern),
    AnyOf(&'t [Pattern]),
    /// Go on to the parts, which every value of the type has.
    Unpack(Inside<'t>),
    /// Test the key, and then go on to the parts.
    Key(Interval, Inside<'t>),
    String(&'t [u8]),
    /// Compare with a constant that is known only at run time.
    Equal(&'t Expr),
    /// Test an object's class, and go on with the pattern at that class.
    Class(DeclId, &'t Pattern),
}

/// The patterns for the parts of a value.
#[derive(Clone, Copy)]
pub enum Inside<'t> {
    Nothing,
    /// With its constructor's selector.
    Payload(u32, &'t Pattern),
    Tuple(&'t [Pattern]),
    Fields(&'t [(u32, Pattern)]),
    HeadAndTail(&'t Pattern, ListPattern<'t>),
}

impl<'t> Inside<'t> {
    /// Each part's position in the value, and its pattern, in the order in which they are matched.
    pub fn parts(self) -> Vec<(u32, Subpattern<'t>)> {
        match self {
            Self::Nothing => Vec::new(),
            Self::Payload(_, payload) => vec![(0, payload.into())],
            Self::Tuple(parts) => (0..).zip(parts.iter().map(Subpattern::Whole)).collect(),
            Self::Fields(fields) => fields.iter().map(|(index, field)| (*index, field.into())).collect(),
            Self::HeadAndTail(head, tail) => vec![(0, head.into()), (1, Subpattern::List(tail))],
        }
    }
}

impl<'t> From<&'t Pattern> for Subpattern<'t> {
    fn from(pattern: &'t Pattern) -> Self {
        Self::Whole(pattern)
    }
}

impl<'t> Subpattern<'t> {
    pub fn ty(self) -> Type {
        match self {
            Self::Whole(pattern) => pattern.ty,
            Self::List(list) => list.ty,
        }
    }

    pub fn step(self, types: &Types) -> Step<'t> {
        match self {
            Self::Whole(pattern) => pattern.step(types),
            Self::List(list) => list.step(types),
        }
    }
}

impl<'t> ListPattern<'t> {
    fn step(self, types: &Types) -> Step<'t> {
        match (self.items, self.rest) {
            ([], Some(rest)) => rest.step(types),
            ([], None) => Step::Key(Interval::only(EMPTY), Inside::Nothing),
            ([head, items @ ..], _) => {
                Step::Key(Interval::only(FILLED), Inside::HeadAndTail(head, Self { items, ..self }))
            }
        }
    }
}

impl Pattern {
    pub fn step(&self, types: &Types) -> Step<'_> {
        let only = |key: Key| Step::Key(Interval::only(key), Inside::Nothing);
        match &self.kind {
            PatternKind::Wildcard => Step::Accept,
            PatternKind::Bind(local, inner) => Step::Bind(*local, inner),
            PatternKind::Or(alternatives) => Step::AnyOf(alternatives),
            &PatternKind::Literal(Literal::Int(value)) => only(value),
            &PatternKind::Literal(Literal::Char(byte)) => only(byte.into()),
            &PatternKind::Literal(Literal::Bool(value)) => only(value.into()),
            PatternKind::Literal(Literal::String(bytes)) => Step::String(bytes),
            PatternKind::Equal(constant) => Step::Equal(constant),
            &PatternKind::Range(low, high) => Step::Key(Interval { low, high }, Inside::Nothing),
            PatternKind::Null => only(EMPTY),
            &PatternKind::Construct(selector, None) => only(selector.into()),
            PatternKind::Construct(selector, Some(payload)) => {
                Step::Key(Interval::only(*selector), Inside::Payload(*selector, payload))
            }
            PatternKind::Tuple(parts) => Step::Unpack(Inside::Tuple(parts)),
            PatternKind::List { items, rest } => ListPattern { ty: self.ty, items, rest: rest.as_deref() }.step(types),
            PatternKind::Record(fields) if types.is_nullable_struct(self.ty) => {
                Step::Key(Interval::only(FILLED), Inside::Fields(fields))
            }
            PatternKind::Record(fields) => Step::Unpack(Inside::Fields(fields)),
            PatternKind::Class(class, inner) => Step::Class(*class, inner),
        }
    }

    /// The variable of a pattern that is only a name.
    pub fn as_variable(&self) -> Option<LocalId> {
        match &self.kind {
            PatternKind::Bind(local, inner) if matches!(inner.kind, PatternKind::Wildcard) => Some(*local),
            _ => None,
        }
    }

    /// The variables that it binds, once each, in order of declaration.
    pub fn variables(&self) -> Vec<LocalId> {
        let mut variables = Vec::new();
        Node::Pattern(self).walk(&mut |node| {
            if let Node::Pattern(&Pattern { kind: PatternKind::Bind(local, _), .. }) = node {
                variables.push(local);
            }
        });
        variables.sort();
        variables.dedup();
        variables
    }
}
