//! Where statements come from, for debuggers and backtraces. Only a build with `-g` has positions.

use super::{Block, Origin, Stmt};
use crate::source::Span;
use std::sync::Arc;

/// Of a longer chain of inlined calls, the middle is left out.
const MOST_CALLS: usize = 8;
/// How many statements `at_end_of` looks back, which keeps the time linear in a very long expression. Giving up only
/// means that a position is marked twice.
const LONGEST_SEARCH: usize = 64;

/// A place in a function's source.
#[derive(Clone, Debug)]
pub struct Call {
    pub function: Arc<Origin>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Position {
    pub span: Span,
    /// What a backtrace shows here, innermost first: the function that `span` is in, then those that it was inlined
    /// into. Empty in code that a pass made up.
    pub calls: Arc<[Call]>,
}

impl Position {
    pub fn new(function: &Origin, span: Span) -> Self {
        Self { span, calls: Arc::new([Call { function: Arc::new(function.clone()), span }]) }
    }

    /// For code that is no part of any function of the source. A debugger shows it at `span`.
    pub fn made_up(span: Span) -> Self {
        Self { span, calls: Arc::new([]) }
    }

    /// The position of a copy that is inlined at `caller`.
    pub fn inlined_at(&self, caller: &Position) -> Self {
        let mut calls: Vec<_> = self.calls.iter().chain(caller.calls.iter()).cloned().collect();
        if calls.len() > MOST_CALLS {
            calls.drain(MOST_CALLS - 1..calls.len() - 1);
        }
        Self { span: self.span, calls: calls.into() }
    }

    /// The position at the end of a block, if it was marked lately and no nested block may have changed it since.
    pub fn at_end_of(block: &[Stmt]) -> Option<&Position> {
        for statement in block.iter().rev().take(LONGEST_SEARCH) {
            if let Stmt::Line(position) = statement {
                return Some(position);
            }
            if statement.blocks().next().is_some() {
                break;
            }
        }
        None
    }

    /// Makes this the position of what is added to a block next.
    pub fn mark(&self, block: &mut Block) {
        if !Self::at_end_of(block).is_some_and(|current| Arc::ptr_eq(&current.calls, &self.calls)) {
            block.pop_if(|last| matches!(last, Stmt::Line(_)));
            block.push(Stmt::Line(self.clone()));
        }
    }
}
