//! Lists the prototypes in the runtime's headers, for the table through which libraries call it: see `lam_guest.h`.
//!
//! A prototype starts at the left margin, and names each of its parameters.

use super::{Files, Result};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};

const PUBLIC_HEADER: &str = "lam.h";
/// Only a special build of the runtime defines its functions, and no library uses that.
const RACE_HEADER: &str = "lam_races.h";

struct Prototype<'a> {
    /// With any attributes.
    before_name: &'a str,
    name: &'a str,
    parameters: &'a str,
}

/// The text of `functions.h`, and the names of the functions of `lam.h`.
pub fn list(headers: &Files) -> Result<(String, Vec<String>)> {
    let (mut rows, mut public, mut edition) = (String::new(), Vec::new(), DefaultHasher::new());
    for (path, place) in headers.iter().filter(|(path, _)| *path != RACE_HEADER) {
        let text = fs::read_to_string(place)?;
        text.hash(&mut edition);
        for prototype in joined_lines(&text).lines().filter_map(Prototype::parse) {
            rows += &prototype.row(if path == PUBLIC_HEADER { "FOR_HOST" } else { "FOR_GENERATED_CODE" });
            public.extend((path == PUBLIC_HEADER).then(|| prototype.name.to_owned()));
        }
    }
    let edition = edition.finish();
    Ok((format!("/* Written by build.rs: see lam_guest.h. */\n#define LAM_EDITION {edition:#x}u\n{rows}"), public))
}

/// Puts each list of parameters on one line.
fn joined_lines(text: &str) -> String {
    let mut joined = String::new();
    for line in text.lines() {
        joined += if joined.ends_with(", ") { line.trim_start() } else { line };
        joined += if line.ends_with(',') && !line.starts_with(['/', '#']) { " " } else { "\n" };
    }
    joined
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Splits off the name that ends a text.
fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(is_in_name).len())
}

impl<'a> Prototype<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let is_compiled_in_place = ["INLINE", "static ", "typedef ", "{"].iter().any(|word| line.contains(word));
        let line = line.strip_suffix(");").filter(|_| line.starts_with(is_in_name) && !is_compiled_in_place)?;
        line.match_indices('(').find_map(|(at, _)| {
            let (before_name, name) = split_name(&line[..at]);
            name.starts_with("lam_").then(|| Self { before_name, name, parameters: &line[at + 1..] })
        })
    }

    fn row(&self, caller: &str) -> String {
        let Self { before_name, name, parameters } = self;
        let is_attribute = |word: &&str| word.starts_with("LAM_") || word.starts_with("__attribute__");
        let result = before_name.split_whitespace().filter(|word| !is_attribute(word)).collect::<Vec<_>>().join(" ");
        let ending = match result.as_str() {
            _ if before_name.to_lowercase().contains("noreturn") => "NEVER_RETURNS",
            "void" => "GIVES_NOTHING",
            _ => "GIVES_VALUE",
        };
        let arguments = self.parameter_names().join(", ");
        format!("LAM_FUNCTION({caller}, {ending}, {result}, {name}, ({parameters}), ({arguments}))\n")
    }

    fn parameter_names(&self) -> Vec<&'a str> {
        let mut depth = 0;
        let ends_parameter = |c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && depth == 0
        };
        // The name of a pointer to a function is before its first `)`, and that of an array before its `[`.
        let name_in = |parameter: &'a str| split_name(parameter.split([')', '[']).next().unwrap_or_default()).1;
        self.parameters.split(ends_parameter).filter(|parameter| *parameter != "void").map(name_in).collect()
    }
}
