//! Reads the words and macros out of the preprocessor's output.

use super::catalogue::{Entries, Entry, Macro};
use crate::check::is_c_identifier;
use crate::driver::Disk;
use crate::driver::headers::c_tokens::tokens;
use crate::driver::headers::jumps::jump_test;
use crate::load::Files;
use std::collections::{BTreeMap, BTreeSet};

/// Comes before each header in the preprocessor's input, and so in its output.
pub const MARKER: &str = "lam_header_follows";

#[derive(Default)]
pub struct Scan<'t> {
    /// The words that follow each marker, the names of macros among them.
    pub sections: Vec<BTreeSet<&'t str>>,
    /// All but those of directives.
    tokens: Vec<&'t str>,
    /// What follows the name of each macro that is still defined at the end.
    macros: BTreeMap<&'t str, &'t str>,
    /// The best mention of each word so far.
    places: BTreeMap<&'t str, (Mention, Place<'t>)>,
    /// How many brackets are open.
    depth: i32,
}

/// A file and a line.
type Place<'t> = (&'t str, u32);

/// The later kinds are the more likely to declare the word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mention {
    /// It may be a parameter, a member, or a tag that is only declared.
    Passing,
    TagBeforeBody,
    OutsideBrackets,
    Macro,
}

impl<'t> Scan<'t> {
    pub fn of(text: &'t str) -> Self {
        let (mut scan, mut place) = (Self::default(), ("", 1));
        for line in text.lines() {
            match line_marker(line) {
                Some(marked) => place = marked,
                None => {
                    scan.read_line(line, place);
                    place.1 += 1;
                }
            }
        }
        scan
    }

    fn read_line(&mut self, line: &'t str, place: Place<'t>) {
        if line.trim() == MARKER {
            self.sections.push(BTreeSet::new());
        } else if let Some(definition) = line.strip_prefix("#define ") {
            let (name, rest) = definition.split_at(definition.find([' ', '(']).unwrap_or(definition.len()));
            self.macros.insert(name, rest);
            self.places.remove(name);
            self.note(name, Mention::Macro, place);
        } else if let Some(name) = line.strip_prefix("#undef ") {
            self.macros.remove(name.trim());
        } else if !line.trim_start().starts_with('#') {
            tokens(line).into_iter().for_each(|token| self.read_token(token, place));
        }
    }

    fn read_token(&mut self, token: &'t str, place: Place<'t>) {
        match (&self.tokens[..], token) {
            (&[.., "struct" | "union" | "enum", tag], "{") => self.note(tag, Mention::TagBeforeBody, place),
            ([.., "struct" | "union" | "enum"], _) => self.note(token, Mention::Passing, place),
            _ => self.note(token, if self.depth == 0 { Mention::OutsideBrackets } else { Mention::Passing }, place),
        }
        self.depth += i32::from(matches!(token, "(" | "{")) - i32::from(matches!(token, ")" | "}"));
        self.tokens.push(token);
    }

    fn note(&mut self, word: &'t str, mention: Mention, place: Place<'t>) {
        if word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            let best = self.places.entry(word).or_insert((mention, place));
            if mention > best.0 {
                *best = (mention, place);
            }
            self.sections.last_mut().map(|section| section.insert(word));
        }
    }

    /// An entry for every word. It is not yet known which are declared.
    pub fn entries(&self) -> Entries {
        let (jumps, tags) = (jump_test(&self.tokens), self.tags());
        let mut files = BTreeMap::new();
        let mut entries = Entries::new();
        for (&name, &(_, (file, line))) in self.places.iter().filter(|(name, _)| is_c_identifier(name) && **name != "_")
        {
            let definition = self.macros.get(name);
            let entry = Entry {
                is_declared: false,
                tag_keyword: tags.get(name).map(|&keyword| keyword.to_owned()),
                as_macro: definition.map(|definition| kind_of_macro(definition)),
                jumps: jumps(name) || definition.is_some_and(|definition| tokens(definition).into_iter().any(&jumps)),
                place: (files.entry(file).or_insert_with(|| Disk.canonical(file.as_ref())).clone(), line),
            };
            entries.insert(name.to_owned(), entry);
        }
        entries
    }

    /// The keyword of each tag.
    fn tags(&self) -> BTreeMap<&'t str, &'t str> {
        let mut tags = BTreeMap::new();
        for (index, &keyword) in self.tokens.iter().enumerate() {
            if matches!(keyword, "struct" | "union" | "enum") {
                tags.extend(after_attributes(&self.tokens[index + 1..]).first().map(|&tag| (tag, keyword)));
            }
        }
        tags
    }

    pub fn member_macros(&self) -> Vec<(String, Vec<String>)> {
        let is_step = |token: &&str| matches!(*token, "." | "[" | "0" | "]") || is_c_identifier(token);
        let bodies = self.macros.iter().map(|(&name, definition)| (name, tokens(definition)));
        let paths = bodies.filter(|(_, body)| matches!(body.get(1), Some(&"." | &"[")) && body.iter().all(is_step));
        paths.map(|(name, body)| (name.to_owned(), body.into_iter().map(str::to_owned).collect())).collect()
    }
}

/// The file and line that `# 12 "zlib.h" 2` gives to the next line.
fn line_marker(line: &str) -> Option<Place<'_>> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    Some((rest.rsplit_once('"')?.0, number.parse().ok()?))
}

/// `definition` is what follows the name.
fn kind_of_macro(definition: &str) -> Macro {
    let body = tokens(definition);
    let count = |bracket: &str| body.iter().filter(|&&token| token == bracket).count();
    if definition.starts_with('(') {
        Macro::TakesArguments
    } else if [["(", ")"], ["[", "]"], ["{", "}"]].iter().all(|[open, close]| count(open) == count(close)) {
        Macro::Plain
    } else {
        Macro::Unbalanced
    }
}

fn after_attributes<'a, 't>(mut tokens: &'a [&'t str]) -> &'a [&'t str] {
    while let ["__attribute__" | "__declspec", rest @ ..] = tokens {
        let mut depth = 0;
        let is_last = |&token: &&str| {
            depth += i32::from(token == "(") - i32::from(token == ")");
            depth == 0
        };
        tokens = rest.iter().position(is_last).map_or(&[], |last| &rest[last + 1..]);
    }
    tokens
}
