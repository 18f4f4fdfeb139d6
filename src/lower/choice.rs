//! An arm of a match as `matching` takes it, and whether it is worth copying for its alternatives.

use crate::check::tree::walk::Node;
use crate::check::tree::{self, Arm, Pattern, PatternKind};

/// In nodes of the typed tree.
const LARGEST_COPIED_ARM: usize = 32;
const MOST_COPIES: usize = 4;

#[derive(Clone, Copy)]
pub struct Choice<'t> {
    pub pattern: &'t Pattern,
    pub guard: Option<&'t tree::Expr>,
    /// Its arm is small enough to have a copy for each of a few alternatives.
    pub is_small: bool,
}

/// What the body of an arm can be.
pub trait ArmBody {
    fn nodes(&self) -> impl Iterator<Item = Node<'_>>;
}

impl ArmBody for tree::Expr {
    fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        std::iter::once(Node::Expr(self))
    }
}

impl ArmBody for tree::Block {
    fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.iter().map(Node::Stmt)
    }
}

/// Takes a node and all in it from the budget; gives whether that was enough. A lambda is always too much.
fn fits(node: Node<'_>, budget: &mut usize) -> bool {
    let mut all_fit = *budget > 0 && !matches!(node, Node::Lambda(_));
    *budget = budget.saturating_sub(1);
    node.children(&mut |child| all_fit = all_fit && fits(child, budget));
    all_fit
}

impl<'t> Choice<'t> {
    pub fn of_arms<B: ArmBody>(arms: &'t [Arm<B>]) -> Vec<Self> {
        let choice = |arm: &'t Arm<B>| {
            let mut budget = LARGEST_COPIED_ARM;
            Self {
                pattern: &arm.pattern,
                guard: arm.guard.as_ref(),
                is_small: arm.body.nodes().all(|node| fits(node, &mut budget)),
            }
        };
        arms.iter().map(choice).collect()
    }

    /// The patterns of its rows. Alternatives that bind variables are fastest as rows of their own, each with a copy of
    /// the arm, for then they need no temporaries to join in.
    pub fn patterns(&self) -> &'t [Pattern] {
        let can_be_copied = self.is_small && self.guard.is_none();
        if can_be_copied
            && let PatternKind::Or(alternatives) = &self.pattern.kind
            && alternatives.len() <= MOST_COPIES
            && !self.pattern.variables().is_empty()
        {
            return alternatives;
        }
        std::slice::from_ref(self.pattern)
    }
}
