//! What may be written in the heading of an `extern`. All of it ends up in C or in a command.

use super::ast::{Binding, Setting, Text};
use crate::diagnostic::Diagnostic;

impl Binding {
    pub fn faults(&self) -> Vec<Diagnostic> {
        let of_header = (!is_file_name(&self.header.value)).then(|| wrong_name(&self.header, "header"));
        of_header.into_iter().chain(self.settings.iter().filter_map(|(setting, text)| fault(*setting, text))).collect()
    }
}

fn fault(setting: Setting, text: &Text) -> Option<Diagnostic> {
    let value = text.value.as_str();
    match setting {
        Setting::Link if !is_file_name(value) => Some(wrong_name(text, "library")),
        Setting::Package if !is_package_name(value) => Some(wrong_name(text, "package")),
        Setting::Include if value.is_empty() || value.contains(char::is_control) => Some(wrong_name(text, "folder")),
        Setting::Define if !is_definition(value) => {
            let error = Diagnostic::error(text.span, "this cannot define a macro");
            Some(error.help(r#"write `define "NAME"` or `define "NAME=VALUE"`"#))
        }
        _ => None,
    }
}

fn wrong_name(text: &Text, what: &str) -> Diagnostic {
    Diagnostic::error(text.span, format!("this cannot be the name of a {what}"))
        .help(r#"write the name alone, as in `extern "zlib.h" link "z"`"#)
}

fn is_file_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_control() || "\"<>\\".contains(c))
}

fn is_package_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "+-._".contains(c))
}

fn is_definition(text: &str) -> bool {
    let name = text.split('=').next().unwrap_or_default();
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !text.contains(char::is_control)
}
