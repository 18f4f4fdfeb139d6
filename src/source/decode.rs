//! A file's bytes to text.

use std::path::PathBuf;

use super::{FileId, Sources, Span};
use crate::diagnostic::Diagnostic;

/// The size of the largest source file, in bytes.
pub const LARGEST_FILE: usize = 256 << 20;

/// Adds a file to `sources`. If it is not UTF-8, the error says where, and the text that was added is only a likeness.
pub fn decode(sources: &mut Sources, path: PathBuf, bytes: Vec<u8>) -> (FileId, Option<Diagnostic>) {
    let (text, fault) = match &bytes[..] {
        _ if bytes.len() > LARGEST_FILE => {
            let message = format!("this file is larger than {} MiB", LARGEST_FILE >> 20);
            (String::new(), Some((0, message, "split it into modules")))
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=127, 0, ..] | [1..=127, 0, _, 0, ..] => {
            (String::new(), Some((0, "this file is UTF-16, and Lam source is UTF-8".to_owned(), "save it as UTF-8")))
        }
        _ => match String::from_utf8(bytes) {
            // Otherwise the first `//` would hide the rest of the file.
            Ok(text) if text.trim_end().contains('\r') && !text.trim_end().contains('\n') => {
                let message = "this file's lines end in a carriage return alone".to_owned();
                (text.replace('\r', "\n"), Some((0, message, "save it with LF or CRLF line ends")))
            }
            Ok(text) => (text, None),
            Err(error) => {
                let at = error.utf8_error().valid_up_to();
                let message =
                    format!("this file is not UTF-8: the byte 0x{:02X} cannot stand here", error.as_bytes()[at]);
                let help = "it may be Latin-1 or Windows-1252; save it as UTF-8";
                (String::from_utf8_lossy(error.as_bytes()).into_owned(), Some((at as u32, message, help)))
            }
        },
    };
    let file = sources.add(path, text);
    (file, fault.map(|(at, message, help)| Diagnostic::error(Span { file, start: at, end: at }, message).help(help)))
}
