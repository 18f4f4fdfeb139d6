//! The values of number, character and string literals.

use std::num::IntErrorKind;

use super::builder::Builder;
use super::mistakes::Advice;
use crate::source::{Name, Span};

const ESCAPES: &str = r#"the escapes are \n \r \t \0 \\ \" \' \$ \xHH and \u{H...}"#;

impl Builder<'_> {
    pub fn integer(&mut self, span: Span) -> u64 {
        let written = self.text(span);
        // Most literals are plain decimals.
        if (written == "0" || !written.starts_with('0'))
            && let Ok(value) = written.parse()
        {
            return value;
        }
        let plain = written.replace('_', "");
        let (radix, digits) = match plain.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (16, digits),
            Some(("0o" | "0O", digits)) => (8, digits),
            Some(("0b" | "0B", digits)) => (2, digits),
            _ => (10, plain.as_str()),
        };
        match u64::from_str_radix(digits, radix) {
            Ok(value) if radix == 10 && digits.len() > 1 && digits.starts_with('0') => {
                let help = format!("write `{value}`, or start an octal number with `0o`");
                self.refuse(span, "a decimal number cannot start with 0", help);
            }
            Ok(value) => return value,
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => {
                let help = "the largest integer is 18446744073709551615, a `u64`; add `.0` to make a float";
                self.refuse(span, "this integer does not fit in 64 bits", help);
            }
            Err(_) => self.malformed_number(span),
        }
        0
    }

    pub fn float(&mut self, span: Span) -> Name {
        let digits = self.text(span).replace('_', "");
        if digits.parse::<f64>().is_ok() {
            return Name::from(&digits);
        }
        self.malformed_number(span);
        Name::from("0.0")
    }

    fn malformed_number(&mut self, span: Span) {
        let help = "numbers look like `42`, `0xff`, `0o17`, `0b101`, `1.5` or `2e-3`, and take no suffix";
        self.refuse(span, "this is not a number", help);
    }

    pub fn character(&mut self, span: Span) -> u8 {
        let errors = self.errors.len();
        let bytes = self.string(span);
        let (message, help) = match bytes[..] {
            [byte] => return byte,
            _ if self.errors.len() > errors => return 0,
            [] => ("a character cannot be empty", r#"a quote is `'\''`, and the empty string `""`"#),
            _ => ("a `char` holds one byte, and this needs more", "write a string, in double quotes"),
        };
        self.refuse(span, message, help);
        0
    }

    /// The bytes of a character, a string, or a piece of an interpolated string; `span` includes its delimiters.
    pub fn string(&mut self, span: Span) -> Vec<u8> {
        let written = self.text(span);
        if written.starts_with('`') {
            return written[1..written.len() - 1].replace("\r\n", "\n").into_bytes();
        }
        let end = written.len() - if written.ends_with('{') { "${".len() } else { 1 };
        let mut bytes = Vec::with_capacity(end);
        let mut at = 1;
        while let Some(plain) = written[at..end].find(['\\', '\r']) {
            bytes.extend(written[at..at + plain].bytes());
            at += plain;
            if written[at..].starts_with('\r') {
                at += 1;
                // A line in a string ends in LF alone, however the file was saved.
                if !written[at..].starts_with('\n') {
                    bytes.push(b'\r');
                }
                continue;
            }
            match escape(&written[at + 1..end], &mut bytes) {
                Ok(length) => at += 1 + length,
                Err((message, help)) => {
                    let length = 1 + written[at + 1..end].chars().next().map_or(0, char::len_utf8);
                    let start = span.start + at as u32;
                    self.refuse(Span { start, end: start + length as u32, ..span }, message, help);
                    at += length;
                }
            }
        }
        bytes.extend(written[at..end].bytes());
        bytes
    }
}

/// Appends the bytes of the escape whose text, after the backslash, starts `text`; gives that text's length.
fn escape(text: &str, bytes: &mut Vec<u8>) -> Result<usize, Advice> {
    let byte = match text.bytes().next() {
        Some(b'n') => b'\n',
        Some(b'r') => b'\r',
        Some(b't') => b'\t',
        Some(b'0') => 0,
        Some(byte @ (b'\\' | b'"' | b'\'' | b'$')) => byte,
        Some(b'x') => {
            let value = text.get(1..3).and_then(hexadecimal);
            bytes.push(value.ok_or((r"`\x` needs two hexadecimal digits", r"write it as in `\x1b`"))? as u8);
            return Ok(3);
        }
        Some(b'u') => return unicode_escape(text, bytes),
        _ => return Err(("unknown escape", ESCAPES)),
    };
    bytes.push(byte);
    Ok(1)
}

/// The same for `u{...}`, whose bytes are the code point's UTF-8.
fn unicode_escape(text: &str, bytes: &mut Vec<u8>) -> Result<usize, Advice> {
    const MALFORMED: Advice = (
        r"`\u` needs a Unicode code point in braces",
        r"write it as in `\u{e9}`: at most 10FFFF, and not from D800 to DFFF",
    );
    let inside = text.strip_prefix("u{").ok_or(MALFORMED)?;
    let (digits, rest) = inside.split_at(inside.bytes().take_while(u8::is_ascii_hexdigit).count());
    if !rest.starts_with('}') {
        return Err(MALFORMED);
    }
    let character = hexadecimal(digits).and_then(char::from_u32).ok_or(MALFORMED)?;
    bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    Ok("u{}".len() + digits.len())
}

fn hexadecimal(digits: &str) -> Option<u32> {
    // `from_str_radix` would take a sign.
    if digits.starts_with('+') { None } else { u32::from_str_radix(digits, 16).ok() }
}
