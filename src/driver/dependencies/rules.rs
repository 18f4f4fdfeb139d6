//! Reads the make rules in which the compiler and the linker list the files that they read.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

/// The files that a make rule, as the C compiler writes one, lists after its target.
pub fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let (_target, mut rest) = first_word(rule);
    let mut files = Vec::new();
    while !rest.is_empty() {
        let (word, after) = first_word(rest);
        if !word.is_empty() {
            files.push(OsString::from_vec(word).into());
        }
        rest = after;
    }
    files
}

/// The text up to the first separator, unescaped, and what follows in the same rule.
fn first_word(mut text: &[u8]) -> (Vec<u8>, &[u8]) {
    let mut word = Vec::new();
    loop {
        match text {
            [] | [b'\n', ..] => return (word, &[]),
            [b' ', rest @ ..] | [b'\\', b'\n', rest @ ..] => return (word, rest),
            [b'\\', byte @ (b' ' | b'\t' | b'#'), rest @ ..] | [b'$', byte @ b'$', rest @ ..] | [byte, rest @ ..] => {
                word.push(*byte);
                text = rest;
            }
        }
    }
}

/// The files of a linker's rule, which has one on each line.
pub fn linker_prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let lines = rule.split(|&byte| byte == b'\n').skip(1).take_while(|line| !line.is_empty());
    let distinct: BTreeSet<_> = lines.collect();
    distinct.into_iter().map(file_on_line).collect()
}

/// lld escapes a path as a compiler does, and GNU ld does not. So the reading that names a file is taken.
fn file_on_line(line: &[u8]) -> PathBuf {
    let written = line.strip_suffix(b" \\").unwrap_or(line).trim_ascii_start();
    let literal = PathBuf::from(OsStr::from_bytes(written));
    if literal.is_file() {
        return literal;
    }
    let unescaped = prerequisites(&[b"target: ", written].concat());
    unescaped.into_iter().find(|file| file.is_file()).unwrap_or(literal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_may_span_lines_and_escape_its_paths() {
        let found = prerequisites(b"unit: a\\ b.c \\\n /usr/x$$y.h c\\#d\\e.h\nphony.h:\n");
        assert_eq!(found, ["a b.c", "/usr/x$y.h", "c#d\\e.h"].map(PathBuf::from));
    }
}
