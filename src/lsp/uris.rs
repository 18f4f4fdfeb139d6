//! Between the protocol's URIs and paths.

use crate::driver::Disk;
use crate::load::Files;
use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::Value;
use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The path that a URI holds, whatever its scheme.
pub fn written_path(uri: &Uri) -> PathBuf {
    OsString::from_vec(percent_decode_str(uri.path().as_str()).collect()).into()
}

/// The canonical path of the local file that a URI names. A `git:` or `untitled:` URI names none.
pub fn file_of(uri: &Uri) -> Option<PathBuf> {
    let is_file = uri.scheme().is_none_or(|scheme| scheme.eq_lowercase("file"));
    let is_local = uri.authority().is_none_or(|authority| matches!(authority.as_str(), "" | "localhost"));
    (is_file && is_local).then(|| canonical(&written_path(uri)))
}

/// A file that is not yet saved gets the name that it will have afterwards, even in a folder reached by a link.
pub fn canonical(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(folder), Some(name)) => Disk.canonical(folder).join(name),
        _ => Disk.canonical(path),
    }
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED_IN_PATHS)).parse().ok()
}

/// Some editors leave spaces, brackets or accents unescaped, which `Uri` refuses. Such a URI is escaped on its way
/// in, and goes back out as the editor wrote it, since the editor may compare URIs as text.
#[derive(Default)]
pub struct Spellings {
    /// The editor's, by the valid one.
    originals: HashMap<String, String>,
}

impl Spellings {
    pub fn make_valid(&mut self, message: &mut Value) {
        each_uri(message, &mut |uri| {
            if uri.parse::<Uri>().is_err() {
                let valid = escaped(uri);
                self.originals.insert(valid.clone(), std::mem::replace(uri, valid));
            }
        });
    }

    pub fn restore(&self, mut message: Value) -> Value {
        if !self.originals.is_empty() {
            each_uri(&mut message, &mut |uri| {
                if let Some(original) = self.originals.get(uri) {
                    uri.clone_from(original);
                }
            });
        }
        message
    }
}

fn escaped(uri: &str) -> String {
    let is_scheme = |text: &str| text.starts_with(char::is_alphabetic) && format!("{text}:").parse::<Uri>().is_ok();
    let start = uri.find(':').filter(|&colon| is_scheme(&uri[..colon])).map_or(0, |colon| colon + 1);
    let rest: Vec<u8> = percent_decode_str(&uri[start..]).collect();
    format!("{}{}", &uri[..start], percent_encode(&rest, ESCAPED_IN_PATHS))
}

/// Visits the URIs in a message: members named for one, and the keys of a workspace edit's `changes`.
fn each_uri(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_uri(item, visit)),
        Value::Object(members) => {
            for (name, member) in members {
                match (name.as_str(), member) {
                    ("uri" | "rootUri", Value::String(uri)) => visit(uri),
                    ("changes", Value::Object(edits)) => {
                        for (mut uri, edit) in std::mem::take(edits) {
                            visit(&mut uri);
                            edits.insert(uri, edit);
                        }
                    }
                    (_, other) => each_uri(other, visit),
                }
            }
        }
        _ => {}
    }
}
