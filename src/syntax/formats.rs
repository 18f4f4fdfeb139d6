//! The format of an inserted value, as in `"${x:>8.2}"`.

use super::ast::{Alignment, Format, Notation};
use super::builder::Builder;
use super::mistakes::Advice;
use crate::source::Span;

const WIDEST: u32 = 1_000_000;
/// No float has more digits after its point.
const MOST_DIGITS: u32 = 1074;

const GRAMMAR: &str = "a format is `[[fill]<^>][+][0][width][.digits][x o b e]`, as in `>8`, `.2` or `04x`";

impl Builder<'_> {
    /// `span` starts with the colon.
    pub fn format(&mut self, span: Span) -> Option<Box<Format>> {
        match parse(&self.text(span)[1..], span) {
            Ok(format) => Some(Box::new(format)),
            Err((message, help)) => {
                self.refuse(span, message, help);
                None
            }
        }
    }
}

/// The length of the format that starts `text`, which follows a colon. A quote can only be its fill.
pub fn length(text: &str) -> usize {
    let is_quote_a_fill = text.starts_with('"') && alignment(&text[1..]).is_some();
    let start = usize::from(is_quote_a_fill);
    text[start..].find(['}', '"', '\r', '\n']).map_or(text.len(), |end| start + end)
}

pub fn alignment(text: &str) -> Option<Alignment> {
    match text.bytes().next()? {
        b'<' => Some(Alignment::Left),
        b'^' => Some(Alignment::Centre),
        b'>' => Some(Alignment::Right),
        _ => None,
    }
}

fn parse(mut rest: &str, span: Span) -> Result<Format, Advice> {
    let mut fill = ' ';
    if let Some(first) = rest.chars().next().filter(|first| alignment(&rest[first.len_utf8()..]).is_some()) {
        (fill, rest) = (first, &rest[first.len_utf8()..]);
    }
    let alignment = alignment(rest).inspect(|_| rest = &rest[1..]);
    let shows_plus = take(&mut rest, '+');
    let pads_with_zeros = take(&mut rest, '0');
    let width = number(&mut rest).unwrap_or(0);
    let digits = match take(&mut rest, '.') {
        true => Some(number(&mut rest).ok_or(("a number of digits must follow this format's `.`", GRAMMAR))?),
        false => None,
    };
    let notation = match rest {
        "" => Notation::Plain,
        "x" => Notation::Hexadecimal,
        "o" => Notation::Octal,
        "b" => Notation::Binary,
        "e" => Notation::Scientific,
        "d" | "i" | "u" | "f" | "s" => {
            return Err(("a format needs no letter for the value's type", "remove it, as in `8` or `.2`"));
        }
        _ => return Err(("this is not a format", GRAMMAR)),
    };
    if width > WIDEST {
        return Err(("this format is too wide", "the greatest width is 1000000"));
    }
    if digits.is_some_and(|digits| digits > MOST_DIGITS) {
        return Err(("this format asks for too many digits", "no float has more than 1074 after its point"));
    }
    if digits.is_some() && notation.digit_bits().is_some() {
        let help = "`.digits` is for floats, and `x`, `o` and `b` for integers; for leading zeros write `04x`";
        return Err(("no type has this format", help));
    }
    Ok(Format { fill, alignment, shows_plus, pads_with_zeros, width, digits, notation, span })
}

fn take(rest: &mut &str, mark: char) -> bool {
    rest.strip_prefix(mark).inspect(|after| *rest = after).is_some()
}

fn number(rest: &mut &str) -> Option<u32> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
}
