//! Finds the values of `do` blocks that start as a statement would: with `{`, `switch`, `do` or `let`.
//!
//! ```lam
//! do { let y = 2; {x = 1, y} }
//! ```
//!
//! One token of lookahead cannot tell that literal from a block, so the parser is told beforehand.

use super::token::Kind::{self, *};
use super::token::Token;

/// The offsets at which such values start, in order.
pub fn find(tokens: &[Token]) -> Vec<u32> {
    let opens_block = |&at: &usize| tokens[at - 1].kind == Do && tokens[at].kind == OpenBrace;
    let blocks: Vec<usize> = (1..tokens.len()).filter(opens_block).collect();
    if blocks.is_empty() {
        return Vec::new();
    }
    let nesting = Nesting::of(tokens);
    let blocks = blocks.into_iter().filter(|&open| !nesting.is_loop_body(open));
    let mut starts: Vec<u32> = blocks.filter_map(|open| Some(tokens[nesting.value_of(open)?].start)).collect();
    starts.sort_unstable();
    starts
}

struct Nesting<'a> {
    tokens: &'a [Token],
    /// For each token, the index of the next one; for an opening bracket, of the one after its partner.
    after: Vec<usize>,
}

impl<'a> Nesting<'a> {
    fn of(tokens: &'a [Token]) -> Self {
        let mut after: Vec<usize> = (1..=tokens.len()).collect();
        let mut open = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            if token.kind.opens() {
                after[at] = tokens.len();
                open.push(at);
            } else if token.kind.closes()
                && let Some(partner) = open.pop()
            {
                after[partner] = at + 1;
            }
        }
        Self { tokens, after }
    }

    fn kind(&self, at: usize) -> Kind {
        self.tokens.get(at).map_or(End, |token| token.kind)
    }

    /// The tokens from `first` to the bracket that closes around it, without those inside other brackets.
    fn level(&self, first: usize) -> impl Iterator<Item = usize> {
        let indices = std::iter::successors(Some(first), |&at| self.after.get(at).copied());
        indices.take_while(|&at| self.kind(at) != End && !self.kind(at).closes())
    }

    fn is_loop_body(&self, open: usize) -> bool {
        self.kind(self.after[open]) == While
    }

    fn value_of(&self, open: usize) -> Option<usize> {
        let last_semicolon = self.level(open + 1).filter(|&at| self.kind(at) == Semicolon).last().unwrap_or(open);
        // Statements that end in braces may stand between that and the value.
        let starts_statement = |at: usize| at == last_semicolon + 1 || self.kind(at - 1) == CloseBrace;
        self.level(last_semicolon + 1).find(|&at| starts_statement(at) && self.starts_value(at))
    }

    fn starts_value(&self, at: usize) -> bool {
        match self.kind(at) {
            Do => self.kind(at + 1) == OpenBrace && !self.is_loop_body(at + 1),
            Switch => self.has_value_arms(at),
            Let => {
                let end = self.level(at).find(|&next| matches!(self.kind(next), In | Else));
                end.is_some_and(|end| self.kind(end) == In && self.kind(end + 1) != OpenBrace)
            }
            OpenBrace => self.is_struct_literal(at),
            _ => false,
        }
    }

    fn has_value_arms(&self, switch: usize) -> bool {
        let opens_arms = |&at: &usize| self.kind(at) == OpenBrace && matches!(self.kind(at + 1), Case | Default);
        let Some(open) = self.level(switch).find(opens_arms) else { return false };
        // A guard may hold a `?:`, whose colon ends no pattern.
        let mut conditionals = 0;
        for at in self.level(open + 1) {
            match self.kind(at) {
                Question => conditionals += 1,
                Colon if conditionals > 0 => conditionals -= 1,
                Colon => return false,
                FatArrow => return true,
                _ => {}
            }
        }
        false
    }

    fn is_struct_literal(&self, open: usize) -> bool {
        let holds = |kind| self.level(open + 1).any(|at| self.kind(at) == kind);
        let starts_with_field =
            self.kind(open + 1) == Name && matches!(self.kind(open + 2), Assign | Comma | CloseBrace);
        let holds_try_block = self.level(open + 1).any(|at| self.kind(at) == Try && self.kind(at + 1) == OpenBrace);
        !holds(Semicolon) && (starts_with_field || holds(With) && !holds_try_block)
    }
}
