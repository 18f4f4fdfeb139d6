//! Definitions of types and traits as other languages write them.

use super::Advice;
use crate::syntax::expected::Stuck;
use crate::syntax::token::Kind::{self, *};

/// How many tokens a definition's heading is searched for.
const LONGEST_HEADING: isize = 40;

const TRAIT: &str = "write `trait <'a>shape { float area('a s); }`";
const INSTANCE: &str = "write `instance <circle>shape { area(c) => ...; }`";
const RECORD: &str = "write `record vec { float x, y; }`, or `record <'a>box { 'a item; }`";

pub fn recognise(stuck: &Stuck) -> Option<(isize, Advice)> {
    let is_inside = |&offset: &isize| !matches!(stuck.kind(offset - 1), Semicolon | OpenBrace | CloseBrace | Pub | End);
    let start = (-LONGEST_HEADING..=0).rev().find(|offset| !is_inside(offset))?;
    let word_at = |word| (start + 1..=0).find(|&offset| stuck.word(offset) == word && !stuck.wants_operand());
    if let Some(offset) = word_at("where").filter(|&offset| offset == 0 || stuck.kind(offset - 1).closes()) {
        let help = "what a function demands of its types is inferred from its body: just use the trait's functions";
        return Some((offset, ("Lam has no `where`", help)));
    }
    if stuck.kind(start) == Class {
        return class(stuck, start).map(|advice| (0, advice));
    }
    heading(stuck, start).map(|advice| (start, advice)).or_else(|| member(stuck, start))
}

fn class(stuck: &Stuck, start: isize) -> Option<Advice> {
    Some(match (stuck.kind(0), stuck.word(0)) {
        (Less, _) if start >= -2 => (
            "a class cannot be generic",
            "write a generic struct, `struct <'a>box { 'a item; }`, with functions or a trait for its methods",
        ),
        (Name, "extends") => ("a class's parent follows a colon", "write `class square : shape { ... }`"),
        (Name, "implements") | (Comma, _) => {
            ("a class has one parent, and traits have instances of their own", INSTANCE)
        }
        _ => return None,
    })
}

/// A heading that starts with a word which is a name here.
fn heading(stuck: &Stuck, start: isize) -> Option<Advice> {
    let is_keyword = matches!(stuck.kind(start), Record | Trait | Instance) && start < 0;
    let goes_on_to_braces = || {
        let kinds = (start + 1..start + LONGEST_HEADING).map(|offset| stuck.kind(offset));
        kinds.take_while(|kind| !matches!(kind, Semicolon | Assign | FatArrow | End)).any(|kind| kind == OpenBrace)
    };
    // `impl make(int n) { ... }` is a function that gives an `impl`.
    let is_function = stuck.kind(start + 1) == OpenParen || stuck.kind(start + 2) == OpenParen;
    let may_be_heading = matches!(stuck.kind(start + 1), Name | Less | ShiftLeft | Class | OpenBrace | TypeVariable);
    if !(is_keyword || stuck.kind(start) == Name && may_be_heading && !is_function && goes_on_to_braces()) {
        return None;
    }
    Some(match stuck.word(start) {
        "impl" if (start..start + LONGEST_HEADING).any(|offset| is_for_in_heading(stuck, start, offset)) => {
            ("Lam's `impl` is called `instance`", INSTANCE)
        }
        "impl" => (
            "Lam has no `impl`",
            "write functions that take the value first, or for a trait `instance <circle>shape { ... }`",
        ),
        "interface" | "protocol" => ("Lam's interfaces are traits", TRAIT),
        "enum" => ("Lam has no `enum`", "write `union colour { void Red; void Green; }`"),
        "trait" => ("a trait's heading is its type variables, and then its name", TRAIT),
        "instance" => ("an instance's heading is its types, and then its trait", INSTANCE),
        "record" => ("a record's heading is any type variables, and then its name", RECORD),
        _ => return None,
    })
}

fn is_for_in_heading(stuck: &Stuck, start: isize, offset: isize) -> bool {
    matches!(stuck.kind(offset), For | ForIn) && (start..offset).all(|before| stuck.kind(before) != OpenBrace)
}

/// A line between the braces of a struct, record, trait or instance.
fn member(stuck: &Stuck, start: isize) -> Option<(isize, Advice)> {
    let advice = match (enclosing_definition(stuck)?, stuck.kind(0)) {
        (Struct | OptStruct | Record, Colon) => ("a field's type comes before its name", "write `float x;`"),
        (Struct | OptStruct | Record, OpenParen) if stuck.expects(";") => (
            "only a class has methods",
            "define a function outside the braces, which takes the value as its first parameter",
        ),
        (Trait | Instance, Virtual | Override) => ("a trait's functions are not methods", "remove this word"),
        (Trait | Instance, Semicolon | Assign | Comma)
            if start < 0 && stuck.expects("(") && !stuck.follows_operand() && !stuck.wants_operand() =>
        {
            ("a trait has only functions", "give a constant as a function without parameters: `'a zero();`")
        }
        _ => return None,
    };
    Some((0, advice))
}

/// The keyword of the definition whose braces are the innermost open brackets.
fn enclosing_definition(stuck: &Stuck) -> Option<Kind> {
    let open = stuck.open_brackets().next().filter(|&open| stuck.tokens[open].kind == OpenBrace)?;
    let heading = stuck.tokens[..open].iter().rev().map(|token| token.kind);
    heading.take_while(|kind| !matches!(kind, Semicolon | OpenBrace | CloseBrace | Pub)).last()
}
