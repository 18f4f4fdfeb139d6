//! Which arms of a match can be reached, and which values reach none.
//!
//! `translate` turns each pattern into tests. Every test is on one place in the subject, and asks whether a key lies in
//! an interval. `search` then splits the subject's values on those tests until it knows which arm each group reaches.
//! `witness` writes the groups that reach none as patterns.
//!
//! ```lam
//! switch pair {
//!     case [true, 0] => ...;      // place 1 is in 1..1, and place 2 in 0..0
//!     case [false, _] => ...;     // place 1 is in 0..0
//! }                               // missed: `[true, -1]` and `[true, 1]`
//! ```

mod search;
mod translate;
mod witness;

use crate::check::tree::Pattern;
use crate::check::tree::steps::{Interval, Key};
use crate::types::{ClassNumbers, Type, Types};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::rc::Rc;
use translate::Translator;

type PlaceId = usize;

/// The place of the whole subject.
const SUBJECT: PlaceId = 0;

/// The parts of a subject that some pattern looks at.
#[derive(Default)]
struct Places {
    types: Vec<Type>,
    children: FxHashMap<Child, PlaceId>,
    /// A string's key is its index here.
    strings: IndexSet<Vec<u8>, FxBuildHasher>,
}

/// A part of the values that have `key` at the place `parent`.
#[derive(PartialEq, Eq, Hash)]
struct Child {
    parent: PlaceId,
    key: Key,
    position: u32,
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

/// What one branch of the search knows of the key at a place.
#[derive(Clone)]
enum Choice {
    Within(Interval),
    /// In one of these intervals, which no row names.
    Unnamed(Rc<[Interval]>),
}

/// A group of values, by the choices that lead to it.
type Path = Vec<(PlaceId, Choice)>;

/// An arm, as far as coverage cares.
#[derive(Clone, Copy)]
pub struct Case<'t> {
    pub pattern: &'t Pattern,
    pub has_guard: bool,
}

pub struct Coverage {
    places: Places,
    /// By arm.
    reached: Vec<bool>,
    /// Values that no arm matches.
    misses: Vec<Path>,
    /// Whether the search ran out of steps, so that it may have overlooked something.
    pub gave_up: bool,
}

impl Coverage {
    /// Gives nothing if a pattern holds an error.
    pub fn of(types: &Types, classes: &ClassNumbers, subject: Type, cases: &[Case]) -> Option<Self> {
        let mut translator = Translator::new(types, classes, subject);
        let tests: Vec<_> = cases.iter().map(|case| translator.test(case.pattern.into(), SUBJECT)).collect();
        let (places, domains) = translator.finish()?;
        Some(search::run(cases, &tests, places, domains))
    }

    pub fn is_unreachable(&self, arm: usize) -> bool {
        !self.reached[arm] && !self.gave_up
    }

    /// The values that no arm matches, if there are any, as the subject of a sentence with its verb: "`Var` is", or
    /// "`Mul[_, _]` and `Var` are".
    pub fn describe_misses(&self, types: &Types) -> Option<String> {
        (!self.misses.is_empty()).then(|| witness::describe(types, self))
    }
}
