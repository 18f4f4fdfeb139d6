//! Error recovery: going on after a syntax error, so that one run reports several.
//!
//! The parser itself never recovers. Instead the tokens are repaired, and the current definition is parsed again:
//!
//! - A forgotten `;`, `}` or name is inserted.
//! - Otherwise the broken expression or statement is replaced by a placeholder token, which the grammar accepts as an
//!   `Error` node. So `int x = 1 + * 2;` is parsed again as `int x = <placeholder>;`.
//!
//! If the parser gets stuck at the placeholder, that is not reported, and the placeholder takes in more tokens.

use std::ops::Range;

use super::expected::Stuck;
use super::token::{Kind, Token};
use super::{MOST_ERRORS, mistakes};
use crate::diagnostic::Diagnostic;

/// Replaces some tokens, or none, with one.
pub struct Repair {
    replaced: Range<usize>,
    kind: Kind,
}

impl Repair {
    pub fn apply(self, tokens: &mut Vec<Token>) {
        let (start, end) = match &tokens[self.replaced.clone()] {
            [] => tokens[..self.replaced.start].last().map_or((0, 0), |previous| (previous.end, previous.end)),
            all @ [first, ..] => (first.start, all[all.len() - 1].end),
        };
        tokens.splice(self.replaced, [Token { kind: self.kind, start, end }]);
    }
}

/// How many tokens may be parsed again, beyond the file's own number. The limit keeps the whole parse linear.
const SPARE_BUDGET: usize = 200_000;

pub struct Recovery {
    /// The index of the token that the last repair put in.
    last_repair: Option<usize>,
    /// How many more tokens may be parsed again.
    budget: usize,
    /// What a repair takes from the budget apart from parsing: it starts a parser, and moves the later tokens.
    repair_cost: usize,
}

impl Recovery {
    pub fn new(tokens: usize) -> Self {
        Self { last_repair: None, budget: SPARE_BUDGET + tokens, repair_cost: 500 + tokens / 64 }
    }

    /// Reports the error, unless the last repair caused it, and chooses a repair. `None` gives up on the file.
    pub fn plan(&mut self, stuck: &Stuck, tokens_parsed: usize, errors: &mut Vec<Diagnostic>) -> Option<Repair> {
        let (error, repair) = self.diagnose(stuck);
        if let Some(error) = error
            && !self.is_cascade(stuck)
        {
            // The lexer's errors in the rest of a misread statement mean little.
            let misread = stuck.token(0).end..stuck.tokens[repair.replaced.end].start;
            errors.retain(|earlier| !misread.contains(&earlier.span.start));
            errors.push(error);
        }
        self.last_repair = Some(repair.replaced.start);
        self.budget = self.budget.checked_sub(tokens_parsed + self.repair_cost)?;
        (errors.len() < MOST_ERRORS).then_some(repair)
    }

    /// Tries the most specific explanations first.
    fn diagnose(&self, stuck: &Stuck) -> (Option<Diagnostic>, Repair) {
        let insert = |kind| Repair { replaced: stuck.at..stuck.at, kind };
        if stuck.kind(0) == Kind::Invalid {
            // The lexer has reported it.
            return (None, skip(stuck));
        }
        if let Some(error) = unclosed_brace(stuck) {
            return (Some(error), insert(Kind::CloseBrace));
        }
        if !self.is_at_last_repair(stuck) {
            if let Some(error) = mistakes::recognise(stuck) {
                return (Some(error), skip(stuck));
            }
            if let Some(error) = missing_name(stuck) {
                return (Some(error), insert(Kind::Name));
            }
        }
        if lacks_semicolon(stuck) {
            let error = Diagnostic::error(stuck.gap(), "a `;` is missing").label("add `;` here");
            return (Some(error), insert(Kind::Semicolon));
        }
        (Some(stuck.general_error()), skip(stuck))
    }

    /// Whether the parser got no further than the token after the one that was put in.
    fn is_at_last_repair(&self, stuck: &Stuck) -> bool {
        self.last_repair.is_some_and(|repaired| stuck.at <= repaired + 1)
    }

    /// Whether the error is so close to the last repair that it is probably the same mistake.
    fn is_cascade(&self, stuck: &Stuck) -> bool {
        let is_one_further = self.last_repair.is_some_and(|repaired| stuck.at == repaired + 2);
        self.is_at_last_repair(stuck) || (is_one_further && !stuck.starts_line())
    }
}

fn lacks_semicolon(stuck: &Stuck) -> bool {
    use Kind::*;
    // Where a statement may start, a `;` would be accepted too, but only as an empty statement.
    let is_mid_statement = stuck.expects(";") && !stuck.wants_operand() && !stuck.expects("SKIPPED");
    let is_at_body = stuck.kind(0) == OpenBrace && stuck.kind(-1) == CloseParen;
    if !is_mid_statement || is_at_body {
        return false;
    }
    if stuck.starts_line() || matches!(stuck.kind(0), End | CloseBrace) {
        return true;
    }
    let is_statement_keyword = matches!(stuck.kind(0), Return | Let | Case | Default | Else | Break | Continue);
    let is_used_as_name =
        matches!(stuck.kind(1), Assign | Comma) || (stuck.kind(-1) == Name && stuck.kind(1) == Semicolon);
    stuck.follows_operand() && is_statement_keyword && !is_used_as_name
}

fn missing_name(stuck: &Stuck) -> Option<Diagnostic> {
    let wants_name = matches!(stuck.kind(-1), Kind::Dot | Kind::Arrow | Kind::DoubleColon) && !stuck.wants_type();
    let is_keyword_as_name = stuck.kind(0).is_keyword() && !stuck.starts_line();
    let message = || format!("expected a name after `{}`", stuck.word(-1));
    (wants_name && !is_keyword_as_name).then(|| Diagnostic::error(stuck.gap(), message()))
}

/// The file ends, or a definition starts in the first column, while a `{` is open.
fn unclosed_brace(stuck: &Stuck) -> Option<Diagnostic> {
    use Kind::*;
    let starts_definition =
        matches!(stuck.kind(0), Pub | Struct | OptStruct | Union | Class | Typedef | Exception | Export | Import)
            || matches!(stuck.kind(0), Record | Trait | Instance);
    let starts_definition = starts_definition && stuck.text[..stuck.token(0).start as usize].ends_with('\n');
    if !stuck.expects("}") || !(starts_definition || stuck.kind(0) == End) {
        return None;
    }
    let open = misaligned_brace(stuck)?;
    let error = Diagnostic::error(stuck.span(open), "this `{` is never closed");
    Some(error.related(stuck.gap(), "a `}` is missing at or before this place"))
}

/// The open brace, or else one inside it whose `}` is indented less than its own line, and so was meant for another.
fn misaligned_brace(stuck: &Stuck) -> Option<Token> {
    let first = stuck.open_brackets().next()?;
    let mut open = Vec::new();
    for &token in &stuck.tokens[first..stuck.at] {
        match token.kind {
            Kind::OpenBrace => open.push(token),
            // A brace that a repair put in has no width, and so no indentation to go by.
            Kind::CloseBrace if token.start < token.end => {
                let partner = open.pop()?;
                if let (Some(closing), Some(opening)) = (indentation(stuck, token), indentation(stuck, partner))
                    && closing < opening
                {
                    return Some(partner);
                }
            }
            _ => {}
        }
    }
    Some(stuck.tokens[first])
}

/// That of the token's line. Gives nothing on the first line, and far into a long one.
fn indentation(stuck: &Stuck, token: Token) -> Option<usize> {
    let before = &stuck.text.as_bytes()[..token.start as usize];
    let column = before.iter().rev().take(200).position(|&byte| byte == b'\n')?;
    Some(before[before.len() - column..].iter().take_while(|byte| byte.is_ascii_whitespace()).count())
}

/// Replaces the smallest expression or statement around the error that is larger than the last one replaced.
fn skip(stuck: &Stuck) -> Repair {
    let start = start_of_skipped(stuck);
    let is_expression = start > 0 && matches!(stuck.tokens[start - 1].kind, Kind::Assign | Kind::FatArrow);
    let kind = if is_expression { Kind::SkippedExpr } else { Kind::Skipped };
    Repair { replaced: start..end_of_skipped(stuck, start, kind), kind }
}

fn start_of_skipped(stuck: &Stuck) -> usize {
    use Kind::*;
    let tokens = stuck.tokens;
    // A placeholder that the parser did not accept must grow, so the search starts before it.
    let mut start = match (stuck.kind(-1), stuck.kind(0)) {
        (_, Skipped | SkippedExpr) => step_back(tokens, stuck.at),
        (SkippedExpr, _) => step_back(tokens, stuck.at - 1),
        _ => stuck.at,
    };
    let is_boundary = |kind| matches!(kind, Semicolon | OpenBrace | CloseBrace | Colon | Assign | FatArrow);
    while start > 0 && !is_boundary(tokens[start - 1].kind) {
        start -= 1;
    }
    // The semicolons in a `for` header end no statement.
    enclosing_for(stuck).map_or(start, |keyword| start.min(keyword))
}

/// The index of the `for` in whose header the error is.
fn enclosing_for(stuck: &Stuck) -> Option<usize> {
    let outermost = stuck.open_brackets().take_while(|&open| stuck.tokens[open].kind != Kind::OpenBrace).last()?;
    outermost.checked_sub(1).filter(|&before| stuck.tokens[before].kind == Kind::For)
}

/// The start of the token, or the whole pair of braces, that ends just before `end`.
fn step_back(tokens: &[Token], end: usize) -> usize {
    let mut depth = 0;
    for at in (0..end).rev() {
        match tokens[at].kind {
            Kind::CloseBrace => depth += 1,
            Kind::OpenBrace => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return at;
        }
    }
    0
}

/// Where the statement or expression that begins at `start` ends, which is not before the error. A statement takes in
/// its `;`, and an expression leaves it.
fn end_of_skipped(stuck: &Stuck, start: usize, placeholder: Kind) -> usize {
    use Kind::*;
    let tokens = stuck.tokens;
    let is_statement = placeholder == Skipped;
    let (mut open_braces, mut header_parens) = (0, 0);
    for at in start..tokens.len() {
        let may_end = at >= stuck.at;
        match tokens[at].kind {
            End => return at,
            OpenParen if header_parens > 0 || (at > start && tokens[at - 1].kind == For) => header_parens += 1,
            CloseParen if header_parens > 0 => header_parens -= 1,
            OpenBrace => {
                open_braces += 1;
                header_parens = 0;
            }
            // This ends the enclosing block, unless it closes nothing and is itself the error.
            CloseBrace if may_end && open_braces == 0 => {
                let is_stray = is_statement && at == stuck.at && (at == start || tokens[at - 1].kind == Skipped);
                return if is_stray { at + 1 } else { at };
            }
            CloseBrace if may_end && open_braces == 1 && !continues_after_block(tokens[at + 1].kind) => return at + 1,
            CloseBrace if open_braces > 0 => open_braces -= 1,
            Semicolon if may_end && open_braces == 0 && header_parens == 0 && !separates_elements(tokens, at) => {
                if !is_statement {
                    return at;
                }
                if tokens[at + 1].kind != Else {
                    return at + 1;
                }
            }
            _ => {}
        }
    }
    tokens.len() - 1
}

/// Whether a token after a `}` is still part of the same statement.
fn continues_after_block(next: Kind) -> bool {
    use Kind::*;
    matches!(next, Else | With | Finally | CloseParen | CloseBracket | Comma | Semicolon)
}

/// Whether a semicolon stands for a comma, as in OCaml's `[1; 2]`: a `]` that closes nothing follows it closely.
pub fn separates_elements(tokens: &[Token], semicolon: usize) -> bool {
    let mut depth = 0;
    for token in tokens[semicolon..].iter().take(64) {
        if token.kind.opens() {
            depth += 1;
        } else if token.kind.closes() {
            if depth == 0 {
                return matches!(token.kind, Kind::CloseBracket | Kind::CloseArray);
            }
            depth -= 1;
        }
    }
    false
}
