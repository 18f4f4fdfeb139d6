//! Lists the names that each imported header offers, with no parser of C.
//!
//! The preprocessor's output shows the macros, and every word that could be a name. A word after `struct`, `union` or
//! `enum` is a tag. The compiler tells which of the rest are declared, by rejecting `enum { word };` for just those.

use super::scan::{MARKER, Scan};
use super::{Found, Headers};
use crate::diagnostic::Diagnostic;
use crate::driver::headers::includes::{broken_header, include_question, missing_header};
use crate::driver::headers::messages::{line_directive, rejections};
use crate::driver::headers::{read_output, unreadable};
use crate::driver::inputs::{Inputs, digest, own_stamp};
use crate::driver::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
pub struct Catalogue {
    /// Changes with anything that the headers declare.
    pub fingerprint: String,
    /// For each import, its names, a line for each.
    pub offered: Vec<String>,
    /// The macros that stand for a path of members, as `st_mtime` does for `st_mtim.tv_sec`, with its tokens.
    pub member_macros: Vec<(String, Vec<String>)>,
    /// The rest is needed only when the program mentions a new name, so it is in an entry of the cache by itself.
    details: PathBuf,
}

/// What a name is. It may be several things at once.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Entry {
    /// Whether it may be a function, variable, enumerator or typedef.
    pub is_declared: bool,
    /// `struct`, `union` or `enum`.
    pub tag_keyword: Option<String>,
    pub as_macro: Option<Macro>,
    pub jumps: bool,
    /// Where it is declared, as far as the words around it tell.
    pub place: (PathBuf, u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Macro {
    Plain,
    TakesArguments,
    /// It opens or closes a bracket, and so would upset whatever follows its use.
    Unbalanced,
}

pub type Entries = BTreeMap<String, Entry>;

impl Catalogue {
    pub fn entries(&self, wanted: &[&str]) -> Result<Entries> {
        let bytes = std::fs::read(&self.details).map_err(Error::cannot("read", &self.details))?;
        let all: Entries =
            serde_json::from_slice(&bytes).map_err(|error| Error::cannot("read", &self.details)(error.into()))?;
        Ok(all.into_iter().filter(|(name, _)| wanted.contains(&name.as_str())).collect())
    }
}

impl Headers<'_> {
    pub(super) fn catalogue(&self, inputs: &mut Inputs) -> Result<Found<Catalogue>> {
        let imported: Vec<_> = self.request.imports.iter().map(|import| import.binding).collect();
        let key =
            (self.toolchain.identity, &self.flags, &self.paths, imported, std::env::current_dir().ok(), own_stamp());
        let path = self.toolchain.cache.path(digest(key), "json");
        let known = self.toolchain.cache.find_value::<Catalogue>(&path);
        if let Some((catalogue, read)) = known.filter(|(catalogue, _)| catalogue.details.is_file()) {
            inputs.extend(&read);
            return Ok(Ok(catalogue));
        }
        let mut read = Inputs::default();
        let found = self.make_catalogue(&mut read)?;
        if let Ok(catalogue) = &found {
            self.toolchain.cache.store_value(&path, catalogue, &read)?;
        }
        inputs.extend(&read);
        Ok(found)
    }

    /// C that includes the layouts and the headers, each after `before`. The headers are the first questions.
    pub(super) fn includes(&self, before: &str) -> String {
        let questions =
            (0..self.paths.len()).map(|number| format!("{before}{}", include_question(&self.paths, number)));
        std::iter::once("#include \"lam_layouts.h\"\n".to_owned()).chain(questions).collect()
    }

    fn make_catalogue(&self, inputs: &mut Inputs) -> Result<Found<Catalogue>> {
        let together = match self.preprocess(&self.includes(&format!("{MARKER}\n")), inputs)? {
            Ok(text) => text,
            Err(messages) => return self.faults(&messages).map(Err).ok_or_else(|| unreadable(messages)),
        };
        let scan = Scan::of(&together);
        let mut entries = scan.entries();
        if let Err(errors) = self.find_declared(&mut entries)? {
            return Ok(Err(errors));
        }
        entries.retain(|_, entry| entry.is_declared || entry.tag_keyword.is_some() || entry.as_macro.is_some());

        let mut offered = Vec::new();
        for import in &self.request.imports {
            // An earlier header may have included a part of this one, which is then missing from its section.
            let alone = self.preprocess(&format!("{MARKER}\n#include \"{}\"\n", self.paths[import.binding]), inputs)?;
            let alone = alone.as_deref().map(Scan::of).unwrap_or_default();
            let sections = scan.sections.get(import.binding).into_iter().chain(&alone.sections);
            let names: BTreeSet<&str> =
                sections.flatten().copied().filter(|&name| entries.contains_key(name)).collect();
            offered.push(names.into_iter().flat_map(|name| [name, "\n"]).collect());
        }
        let fingerprint =
            digest((self.toolchain.identity, &self.flags, &together, self.toolchain.survey()?.parts.to_bytes()));
        let details = self.toolchain.cache.path(digest((fingerprint, own_stamp())), "json");
        self.toolchain.cache.store_value(&details, &entries, &Inputs::default())?;
        Ok(Ok(Catalogue {
            fingerprint: fingerprint.to_string(),
            offered,
            member_macros: scan.member_macros(),
            details,
        }))
    }

    /// The preprocessor's output with the definitions of macros in it, or else its messages.
    pub(super) fn preprocess(&self, text: &str, inputs: &mut Inputs) -> Result<std::result::Result<String, String>> {
        let (source, scratch) = (self.toolchain.place_source(text)?, self.toolchain.cache.scratch()?);
        let flags = [&self.flags[..], &["-E".into(), "-dD".into()]].concat();
        let output = match self.toolchain.compile_to(&scratch.path().join("headers.i"), &source, &flags)? {
            Ok(output) => output,
            Err(messages) => return Ok(Err(messages)),
        };
        inputs.extend(&output.inputs);
        Ok(Ok(String::from_utf8_lossy(&read_output(&output)?).into_owned()))
    }

    /// The error for the first header that the messages blame, if any. It may explain the others.
    fn faults(&self, messages: &str) -> Option<Vec<Diagnostic>> {
        let (number, complaint) = rejections(messages).pop_first()?;
        let header = &self.request.bindings.get(number)?.0.header;
        Some(vec![complaint.map_or_else(|| missing_header(header), |complaint| broken_header(header, &complaint))])
    }

    /// The thousands of names that start with `_` are left to be asked about if the program mentions them.
    fn find_declared(&self, entries: &mut Entries) -> Result<Found<()>> {
        let is_expanded = |entry: &Entry| entry.as_macro.is_some_and(|kind| kind != Macro::TakesArguments);
        let mut asked: Vec<_> = entries.iter_mut().filter(|(_, entry)| !is_expanded(entry)).collect();
        asked.extract_if(.., |(name, _)| name.starts_with('_')).for_each(|(_, entry)| entry.is_declared = true);

        let mut text = self.includes("") + &line_directive(self.paths.len());
        text.extend(asked.iter().map(|(name, _)| format!("enum {{ {name} }};\n")));
        let Err(messages) = self.toolchain.compile(&self.toolchain.place_source(&text)?, &self.flags)? else {
            return Ok(Ok(()));
        };
        if let Some(errors) = self.faults(&messages) {
            return Ok(Err(errors));
        }
        let rejected = rejections(&messages);
        if rejected.is_empty() {
            return Err(unreadable(messages));
        }
        for (number, (_, entry)) in (self.paths.len()..).zip(asked) {
            entry.is_declared = rejected.contains_key(&number);
        }
        Ok(Ok(()))
    }
}
