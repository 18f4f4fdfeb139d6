//! The hierarchy of classes.
//!
//! Classes are numbered in preorder, so the descendants of each have consecutive numbers. Testing whether an object
//! belongs to a class is then a test for a range, both when checking patterns and at run time.
//!
//! ```lam
//! class shape {}              // 0..=3
//! class circle : shape {}     // 1..=2
//! class ring : circle {}      // 2..=2
//! class square : shape {}     // 3..=3
//! ```

use super::{DeclId, Types};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::RangeInclusive;

/// For each class, the range from its own number to that of its last descendant.
pub type ClassNumbers = FxHashMap<DeclId, RangeInclusive<i64>>;

/// The direct subclasses of each class in order of declaration, and under `None` the classes without a parent.
pub(super) type Subclasses = FxHashMap<Option<DeclId>, Vec<DeclId>>;

impl Types {
    /// The class itself, then its parent, and so on.
    pub fn ancestry(&self, class: DeclId) -> impl Iterator<Item = DeclId> {
        std::iter::successors(Some(class), |&class| self.decls[class].as_class()?.parent)
    }

    /// Every class descends from itself.
    pub fn descends_from(&self, class: DeclId, ancestor: DeclId) -> bool {
        self.ancestry(class).any(|class| class == ancestor)
    }

    /// The nearest class that both descend from.
    pub fn common_ancestor(&self, first: DeclId, second: DeclId) -> Option<DeclId> {
        let ancestors: FxHashSet<DeclId> = self.ancestry(second).collect();
        self.ancestry(first).find(|class| ancestors.contains(class))
    }

    pub(super) fn subclasses(&self) -> Subclasses {
        let mut subclasses = Subclasses::default();
        for (index, decl) in self.decls.iter().enumerate() {
            if let Some(class) = decl.as_class() {
                subclasses.entry(class.parent).or_default().push(DeclId::new(index));
            }
        }
        subclasses
    }

    pub fn number_classes(&self) -> ClassNumbers {
        let mut numbers = ClassNumbers::default();
        number_descendants(None, 0, &self.subclasses(), &mut numbers);
        numbers
    }
}

/// Numbers the classes below `parent` from `next` on, and gives the first number that is left.
fn number_descendants(
    parent: Option<DeclId>,
    mut next: i64,
    subclasses: &Subclasses,
    numbers: &mut ClassNumbers,
) -> i64 {
    for &class in subclasses.get(&parent).into_iter().flatten() {
        let own = next;
        next = number_descendants(Some(class), own + 1, subclasses, numbers);
        numbers.insert(class, own..=next - 1);
    }
    next
}
