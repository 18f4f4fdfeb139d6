//! Going on after a syntax error. The tokens are mended, and the definition under way is parsed again: a forgotten
//! token is supplied, or the broken expression or statement is replaced by a placeholder, which grows silently until
//! the parser accepts it.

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

pub struct Recovery {
    /// The index of the token that the last repair put in.
    mended: Option<usize>,
    /// How many more tokens may be parsed again, which keeps the whole parse linear.
    budget: usize,
    tokens: usize,
}

impl Recovery {
    pub fn new(tokens: usize) -> Self {
        Self { mended: None, budget: 200_000 + tokens, tokens }
    }

    /// Reports the error, unless it only echoes an earlier one, and chooses a repair; `None` gives up on the file.
    pub fn plan(&mut self, stuck: &Stuck, tokens_parsed: usize, errors: &mut Vec<Diagnostic>) -> Option<Repair> {
        let is_echo = self.mended.is_some_and(|mended| stuck.at <= mended + 1);
        let insert = |kind| Repair { replaced: stuck.at..stuck.at, kind };
        let (error, repair) = if stuck.kind(0) == Kind::Invalid {
            (None, skip(stuck))
        } else if let Some(error) = unclosed_brace(stuck) {
            (Some(error), insert(Kind::CloseBrace))
        } else if is_echo {
            (None, if lacks_semicolon(stuck) { insert(Kind::Semicolon) } else { skip(stuck) })
        } else if let Some(error) = mistakes::recognise(stuck) {
            (Some(error), skip(stuck))
        } else if let Some(error) = missing_name(stuck) {
            (Some(error), insert(Kind::Name))
        } else if lacks_semicolon(stuck) {
            (Some(Diagnostic::error(stuck.gap(), "a `;` is missing").label("add `;` here")), insert(Kind::Semicolon))
        } else {
            (Some(stuck.general_error()), skip(stuck))
        };
        let is_aftershock = self.mended.is_some_and(|mended| stuck.at == mended + 2) && !stuck.starts_line();
        if let Some(error) = error.filter(|_| !is_echo && !is_aftershock) {
            // What the lexer made of the rest of a misread statement means little.
            let misread = stuck.token(0).end..stuck.tokens[repair.replaced.end].start;
            errors.retain(|earlier| !misread.contains(&earlier.span.start));
            errors.push(error);
        }
        self.mended = Some(repair.replaced.start);
        self.budget = self.budget.checked_sub(tokens_parsed + 500 + self.tokens / 64)?;
        (errors.len() < MOST_ERRORS).then_some(repair)
    }
}

fn lacks_semicolon(stuck: &Stuck) -> bool {
    let ends_here = stuck.starts_line() || matches!(stuck.kind(0), Kind::End | Kind::CloseBrace);
    let goes_on = stuck.kind(0) == Kind::OpenBrace && stuck.kind(-1) == Kind::CloseParen;
    let is_keyword_as_name = matches!(stuck.kind(1), Kind::Assign | Kind::Comma)
        || stuck.kind(-1) == Kind::Name && stuck.kind(1) == Kind::Semicolon;
    let starts_statement = matches!(
        stuck.kind(0),
        Kind::Return | Kind::Let | Kind::Case | Kind::Default | Kind::Else | Kind::Break | Kind::Continue
    ) && !is_keyword_as_name;
    stuck.expects(";")
        && !stuck.expects("sizeof")
        && !stuck.expects("SKIPPED")
        && !goes_on
        && (ends_here || starts_statement && stuck.expects("%"))
}

fn missing_name(stuck: &Stuck) -> Option<Diagnostic> {
    let wants_name = matches!(stuck.kind(-1), Kind::Dot | Kind::Arrow | Kind::DoubleColon) && !stuck.expects("<<");
    let is_keyword_as_name = stuck.kind(0).is_keyword() && !stuck.starts_line();
    let message = || format!("expected a name after `{}`", stuck.word(-1));
    (wants_name && !is_keyword_as_name).then(|| Diagnostic::error(stuck.gap(), message()))
}

/// The file ends, or a definition starts in the first column, while a `{` is open.
fn unclosed_brace(stuck: &Stuck) -> Option<Diagnostic> {
    use Kind::*;
    let starts_definition =
        matches!(stuck.kind(0), Pub | Struct | OptStruct | Union | Class | Typedef | Exception | Export | Import)
            && stuck.text[..stuck.token(0).start as usize].ends_with('\n');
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
    let indentation = |token: Token| {
        let before = &stuck.text.as_bytes()[..token.start as usize];
        let length = before.iter().rev().take(200).position(|&byte| byte == b'\n')?;
        Some(before[before.len() - length..].iter().take_while(|byte| byte.is_ascii_whitespace()).count())
    };
    let mut open = Vec::new();
    for &token in &stuck.tokens[first..stuck.at] {
        match token.kind {
            Kind::OpenBrace => open.push(token),
            Kind::CloseBrace if token.start < token.end => {
                let partner = open.pop()?;
                if indentation(token).is_some_and(|closing| Some(closing) < indentation(partner)) {
                    return Some(partner);
                }
            }
            _ => {}
        }
    }
    Some(stuck.tokens[first])
}

/// Replaces the smallest expression or statement around the error that is larger than the last one replaced.
fn skip(stuck: &Stuck) -> Repair {
    use Kind::*;
    let (tokens, at) = (stuck.tokens, stuck.at);
    let mut start = at;
    let is_placeholder = |at: usize| matches!(tokens[at].kind, Skipped | SkippedExpr);
    if is_placeholder(at) || at > 0 && tokens[at - 1].kind == SkippedExpr {
        start = step_back(tokens, if is_placeholder(at) { at } else { at - 1 });
    }
    while start > 0 && !matches!(tokens[start - 1].kind, Semicolon | OpenBrace | CloseBrace | Colon | Assign | FatArrow)
    {
        start -= 1;
    }
    // The semicolons in a `for` header end no statement.
    let unclosed = stuck.open_brackets().take_while(|&open| tokens[open].kind != OpenBrace).last();
    if let Some(keyword) = unclosed.and_then(|open| open.checked_sub(1)).filter(|&before| tokens[before].kind == For) {
        start = start.min(keyword);
    }
    let kind = if start > 0 && matches!(tokens[start - 1].kind, Assign | FatArrow) { SkippedExpr } else { Skipped };
    Repair { replaced: start..end_of(tokens, start, at, kind), kind }
}

/// The start of the token, or the whole pair of braces, that ends just before `at`.
fn step_back(tokens: &[Token], at: usize) -> usize {
    let mut depth = 0;
    let found = (0..at).rev().find(|&at| {
        depth += i32::from(tokens[at].kind == Kind::CloseBrace) - i32::from(tokens[at].kind == Kind::OpenBrace);
        depth <= 0
    });
    found.unwrap_or(0)
}

/// Whether a semicolon stands for a comma, as in OCaml's `[1; 2]`: a `]` that closes nothing follows it closely.
pub fn parts_elements(tokens: &[Token], semicolon: usize) -> bool {
    let mut depth = 0;
    let mut following = tokens[semicolon..].iter().take(64).map(|token| token.kind);
    let closer = following.find(|kind| {
        depth += i32::from(kind.opens()) - i32::from(kind.closes());
        depth < 0
    });
    matches!(closer, Some(Kind::CloseBracket | Kind::CloseArray))
}

/// Where the statement or expression that begins at `start` ends, which is not before `error`.
fn end_of(tokens: &[Token], start: usize, error: usize, placeholder: Kind) -> usize {
    use Kind::*;
    let (mut braces, mut for_header) = (0, 0);
    for at in start..tokens.len() {
        let is_late = at >= error;
        let goes_on =
            || matches!(tokens[at + 1].kind, Else | With | Finally | CloseParen | CloseBracket | Comma | Semicolon);
        match tokens[at].kind {
            End => return at,
            OpenParen if for_header > 0 || at > start && tokens[at - 1].kind == For => for_header += 1,
            CloseParen if for_header > 0 => for_header -= 1,
            OpenBrace => (braces, for_header) = (braces + 1, 0),
            // A `}` that closes nothing is itself the error.
            CloseBrace if braces == 0 && is_late => {
                return if at == error && placeholder == Skipped && (at == start || tokens[at - 1].kind == Skipped) {
                    at + 1
                } else {
                    at
                };
            }
            CloseBrace if braces == 1 && is_late && !goes_on() => return at + 1,
            CloseBrace if braces > 0 => braces -= 1,
            Semicolon if braces == 0 && for_header == 0 && is_late && !parts_elements(tokens, at) => {
                if placeholder == SkippedExpr {
                    return at;
                } else if tokens[at + 1].kind != Else {
                    return at + 1;
                }
            }
            _ => {}
        }
    }
    tokens.len() - 1
}
