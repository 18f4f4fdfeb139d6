//! A file's bytes to text.

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, LARGEST_FILE, Sources, Span};
use std::path::PathBuf;
use std::string::FromUtf8Error;

/// Why some bytes are not Lam source.
struct Undecodable {
    /// What stands for the file's text, so that the error can quote it.
    approximate_text: String,
    offset: u32,
    message: String,
    help: &'static str,
}

/// Adds a file to `sources`. After an error, the text that was added is approximate, and not to be parsed.
pub fn decode(sources: &mut Sources, path: PathBuf, bytes: Vec<u8>) -> (FileId, Option<Diagnostic>) {
    match to_text(bytes) {
        Ok(text) => (sources.add(path, text), None),
        Err(Undecodable { approximate_text, offset, message, help }) => {
            let file = sources.add(path, approximate_text);
            (file, Some(Diagnostic::error(Span { file, start: offset, end: offset }, message).help(help)))
        }
    }
}

fn to_text(bytes: Vec<u8>) -> Result<String, Undecodable> {
    if bytes.len() > LARGEST_FILE {
        let message = format!("this file is larger than {} MiB", LARGEST_FILE >> 20);
        return Err(at_start(message, "split it into modules"));
    }
    if is_utf16(&bytes) {
        return Err(at_start("this file is UTF-16, and Lam source is UTF-8", "save it as UTF-8"));
    }
    let text = String::from_utf8(bytes).map_err(not_utf8)?;
    // In such a file, the first `//` would hide all that follows.
    if text.trim_end().contains('\r') && !text.trim_end().contains('\n') {
        let error = at_start("this file's lines end in a carriage return alone", "save it with LF or CRLF line ends");
        return Err(Undecodable { approximate_text: text.replace('\r', "\n"), ..error });
    }
    Ok(text)
}

fn is_utf16(bytes: &[u8]) -> bool {
    let has_byte_order_mark = matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let starts_with_wide_ascii = matches!(bytes, [0, 1..=127, 0, ..] | [1..=127, 0, _, 0, ..]);
    has_byte_order_mark || starts_with_wide_ascii
}

fn at_start(message: impl Into<String>, help: &'static str) -> Undecodable {
    Undecodable { approximate_text: String::new(), offset: 0, message: message.into(), help }
}

fn not_utf8(error: FromUtf8Error) -> Undecodable {
    let offset = error.utf8_error().valid_up_to();
    Undecodable {
        approximate_text: String::from_utf8_lossy(error.as_bytes()).into_owned(),
        offset: offset as u32,
        message: format!("this file is not UTF-8: the byte 0x{:02X} cannot stand here", error.as_bytes()[offset]),
        help: "it may be Latin-1 or Windows-1252; save it as UTF-8",
    }
}
