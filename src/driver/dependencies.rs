//! Turns the lists of files that the compiler and the linker read into inputs.
//!
//! A tool lists only what it found. A file that later appears earlier on its search path changes the result too, so
//! every other place where each name could have been found is watched as well.

use super::Result;
use super::files::{self, Disk};
use super::inputs::Inputs;
use super::toolchain::Toolchain;
use crate::load::Files;
use object::read::archive::ArchiveFile;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// One run of the compiler or the linker.
pub struct Reading<'a> {
    /// The make rule in which the tool listed the files that it read.
    pub rule: &'a Path,
    pub flags: &'a [OsString],
    pub started: SystemTime,
}

impl Toolchain {
    /// What an object depends on: the compiler, the source and its headers.
    pub fn inputs_of_compiling(&self, reading: &Reading) -> Result<Inputs> {
        let read = prerequisites(&fs::read(reading.rule).unwrap_or_default());
        let mut folders = folders_in(reading.flags, &["-iquote", "-I"]);
        folders.extend_from_slice(&self.survey()?.header_folders);

        let mut names = names_within(&folders, &read);
        let mut places = BTreeSet::new();
        let texts = read.iter().map(|file| String::from_utf8_lossy(&read_regular(file)).into_owned());
        let texts: Vec<_> = texts.collect();
        for (file, text) in read.iter().zip(&texts) {
            let tested = tested_headers(text);
            let beside = quoted_includes(text).chain(tested.iter().flatten().copied());
            places.extend(beside.map(|name| file.with_file_name(name)));
            names.extend(tested.iter().flatten().map(PathBuf::from));
        }
        if texts.iter().any(|text| tested_headers(text).contains(&None)) {
            let flags: Vec<_> = reading.flags.iter().map(|flag| flag.to_string_lossy().into_owned()).collect();
            let computed: BTreeSet<_> = texts.iter().chain(&flags).flat_map(|text| header_names(text)).collect();
            names.extend(computed.into_iter().map(PathBuf::from));
            folders.extend(read.iter().filter_map(|file| file.parent()).map(Path::to_owned));
        }
        places.extend(places_for(&names, &folders));
        self.inputs_of(reading, &read, &places)
    }

    /// What a linked file depends on: the linker's scripts, objects and libraries.
    pub fn inputs_of_linking(&self, reading: &Reading) -> Result<Inputs> {
        let mut read = linker_prerequisites(&fs::read(reading.rule).unwrap_or_default());
        let mut folders = folders_in(reading.flags, &["-L"]);
        folders.extend_from_slice(&self.survey()?.library_folders);
        // The linker also has folders of its own, which the compiler does not know.
        let found = read.iter().filter(|file| is_library(file) && !self.cache.holds(file));
        folders.extend(found.filter_map(|file| file.parent()).map(Path::to_owned));

        let mut names = names_within(&folders, &read);
        let libraries: Vec<_> = names.iter().filter(|name| is_library(name)).cloned().collect();
        names.extend(libraries.iter().flat_map(|name| ["a", "so"].map(|kind| name.with_extension(kind))));
        read.extend(read.iter().flat_map(|file| thin_members(file)).collect::<Vec<_>>());
        self.inputs_of(reading, &read, &places_for(&names, &folders))
    }

    fn inputs_of(&self, reading: &Reading, read: &[PathBuf], places: &BTreeSet<PathBuf>) -> Result<Inputs> {
        let mut inputs = self.survey()?.parts.clone();
        if read.is_empty() {
            inputs.add_unknown(reading.rule);
        }
        // The cache's own files are named after what they were made from.
        for file in read.iter().filter(|file| !self.cache.holds(file)) {
            if !inputs.add(file) || files::changed_since(file, reading.started) {
                inputs.add_unknown(file);
            }
        }
        for place in places.iter().filter(|place| !self.cache.holds(place)) {
            if inputs.add_place(place) && files::changed_since(place, reading.started) {
                inputs.add_unknown(place);
            }
        }
        Ok(inputs)
    }
}

/// Leaves a pipe unread.
fn read_regular(file: &Path) -> Vec<u8> {
    files::read_if_starts_with(file, b"").unwrap_or_default()
}

/// The folders that lamc's own flags name. It writes each option and its value as one word.
fn folders_in(flags: &[OsString], options: &[&str]) -> Vec<PathBuf> {
    let value = |flag: &OsString| {
        let folder = options.iter().find_map(|option| flag.as_bytes().strip_prefix(option.as_bytes()))?;
        (!folder.is_empty()).then(|| PathBuf::from(OsStr::from_bytes(folder)))
    };
    flags.iter().filter_map(value).collect()
}

/// The names by which a search of the folders could have found the files.
fn names_within(folders: &[PathBuf], files: &[PathBuf]) -> BTreeSet<PathBuf> {
    // Tools drop a leading `./`, and gcc resolves the links in a system header's path.
    let plain = |path: &'_ PathBuf| path.strip_prefix(".").unwrap_or(path).to_owned();
    let spellings: BTreeSet<_> = folders.iter().flat_map(|folder| [plain(folder), Disk.canonical(folder)]).collect();
    let mut names = BTreeSet::new();
    for file in files.iter().map(plain) {
        let within = spellings.iter().filter_map(|folder| file.strip_prefix(folder).ok());
        names.extend(within.filter(|name| name.is_relative() && !name.starts_with("..")).map(Path::to_owned));
    }
    names
}

/// Each name in each folder. A folder that is listed under several paths is taken once.
fn places_for(names: &BTreeSet<PathBuf>, folders: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut seen = BTreeSet::new();
    let distinct = folders.iter().filter(|folder| seen.insert(Disk.canonical(folder)));
    distinct.flat_map(|folder| names.iter().map(|name| folder.join(name))).collect()
}

/// The names in `#include "name"`, which are looked for beside the including file first.
fn quoted_includes(text: &str) -> impl Iterator<Item = &str> {
    let operands = text.split("include").skip(1).map(|rest| rest.trim_start_matches([' ', '\t']));
    operands.filter(|operand| operand.starts_with('"')).filter_map(header_name)
}

/// The operand of each `__has_include`, or `None` for one that comes from a macro.
fn tested_headers(text: &str) -> Vec<Option<&str>> {
    let rests = text.split("__has_include").skip(1).map(|rest| rest.trim_start_matches("_next").trim_start());
    rests.filter_map(|rest| rest.strip_prefix('(')).map(|operand| header_name(operand.trim_start())).collect()
}

/// Everything in a text that is written like a header's name.
fn header_names(text: &str) -> impl Iterator<Item = &str> {
    let names = text.match_indices(['<', '"']).filter_map(|(start, _)| header_name(&text[start..]));
    names.filter(|name| name.ends_with(".h"))
}

/// The name in the `<name>` or `"name"` that starts a text.
fn header_name(text: &str) -> Option<&str> {
    let rest = text.strip_prefix(['<', '"'])?;
    let end = rest.find(['>', '"', '\n', '\0'])?;
    (end > 0 && rest[end..].starts_with(['>', '"'])).then(|| &rest[..end])
}

fn is_library(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "a" || extension == "so")
}

/// The objects that a thin archive only points to. GNU ld does not list them.
fn thin_members(archive: &Path) -> Vec<PathBuf> {
    let Some(bytes) = files::read_if_starts_with(archive, &object::archive::THIN_MAGIC) else { return Vec::new() };
    let members = ArchiveFile::parse(&bytes[..]).into_iter().flat_map(|parsed| parsed.members()).flatten();
    members.map(|member| archive.with_file_name(OsStr::from_bytes(member.name()))).collect()
}

/// The files of a linker's rule, which has one on each line. lld escapes them as a compiler does; GNU ld does not.
fn linker_prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let lines = rule.split(|&byte| byte == b'\n').skip(1).take_while(|line| !line.is_empty());
    let file = |line: &[u8]| {
        let written = line.strip_suffix(b" \\").unwrap_or(line).trim_ascii_start();
        let unescaped = prerequisites(&[b"target: ", written].concat()).into_iter().find(|file| file.is_file());
        let literal = PathBuf::from(OsStr::from_bytes(written));
        if literal.is_file() { literal } else { unescaped.unwrap_or(literal) }
    };
    lines.collect::<BTreeSet<_>>().into_iter().map(file).collect()
}

/// The files that a make rule, as the C compiler writes one, lists after its target.
pub fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let mut words = vec![Vec::new()];
    let mut rest = rule;
    loop {
        let (byte, after) = match rest {
            [] | [b'\n', ..] => break,
            [b'\\', b'\n', after @ ..] | [b' ', after @ ..] => (None, after),
            [b'\\', byte @ (b' ' | b'\t' | b'#'), after @ ..] | [b'$', byte @ b'$', after @ ..] => (Some(*byte), after),
            [byte, after @ ..] => (Some(*byte), after),
        };
        match (byte, words.last_mut()) {
            (Some(byte), Some(word)) => word.push(byte),
            _ => words.push(Vec::new()),
        }
        rest = after;
    }
    words.into_iter().skip(1).filter(|word| !word.is_empty()).map(|word| OsString::from_vec(word).into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_may_span_lines_and_escape_its_paths() {
        let found = prerequisites(b"unit: a\\ b.c \\\n /usr/x$$y.h c\\#d\\e.h\nphony.h:\n");
        assert_eq!(found, ["a b.c", "/usr/x$y.h", "c#d\\e.h"].map(PathBuf::from));
    }

    #[test]
    fn has_include_names_a_header_or_a_macro() {
        let text =
            "#if defined(__has_include) && __has_include (<a/b.h>) || __has_include_next(\"c\") || __has_include(D)";
        assert_eq!(tested_headers(text), [Some("a/b.h"), Some("c"), None]);
    }
}
