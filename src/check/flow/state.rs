//! What is known at one point in a function: whether any path gets there, and which variables may be unassigned.

use fixedbitset::FixedBitSet;

/// A variable that starts without a value. They are numbered in order of declaration.
pub type Tracked = usize;

#[derive(Clone)]
pub enum State {
    Unreachable,
    /// With the variables that some path to here leaves unassigned.
    Reachable(FixedBitSet),
}

impl State {
    pub fn at_start() -> Self {
        Self::Reachable(FixedBitSet::new())
    }

    pub fn is_reachable(&self) -> bool {
        matches!(self, Self::Reachable(_))
    }

    /// Gives the state to a jump, and leaves what follows the jump unreachable.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Unreachable)
    }

    /// The state where two paths meet.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Reachable(mut unassigned), Self::Reachable(others)) => {
                unassigned.union_with(&others);
                Self::Reachable(unassigned)
            }
            (Self::Unreachable, only) | (only, Self::Unreachable) => only,
        }
    }

    /// Takes a path through a `finally` block whose own end has the state `end`.
    pub fn pass_through_finally(&mut self, end: &Self) {
        match (&mut *self, end) {
            (Self::Reachable(unassigned), Self::Reachable(at_end)) => unassigned.intersect_with(at_end),
            _ => *self = Self::Unreachable,
        }
    }

    pub fn declare(&mut self, variable: Tracked) {
        if let Self::Reachable(unassigned) = self {
            unassigned.grow_and_insert(variable);
        }
    }

    pub fn assign(&mut self, variable: Tracked) {
        if let Self::Reachable(unassigned) = self
            && unassigned.contains(variable)
        {
            unassigned.remove(variable);
        }
    }

    pub fn may_be_unassigned(&self, variable: Tracked) -> bool {
        matches!(self, Self::Reachable(unassigned) if unassigned.contains(variable))
    }
}
