//! The start of every probe, which includes the headers, and the errors for one that cannot be included.

use super::messages::{MISSING, line_directive};
use crate::check::tree::Text;
use crate::diagnostic::Diagnostic;

pub fn can_be_included(path: &str) -> bool {
    !path.contains(['"', '\\', '\n', '\r', '\0'])
}

/// Asks whether one of the paths exists and compiles. Its index is the question's number.
pub fn include_question(paths: &[String], number: usize) -> String {
    let (line, path) = (line_directive(number), &paths[number]);
    if !can_be_included(path) {
        return format!("{line}#error {MISSING}\n");
    }
    // The header may have no include guard.
    let is_repeated = paths[..number].contains(path);
    let include = if is_repeated { String::new() } else { format!("{line}#include \"{path}\"\n") };
    // A declaration that the header leaves unfinished must fail here, and not in the next question.
    let ending = format!("{line}_Static_assert(1, \"\");\n");
    format!("#if __has_include(\"{path}\")\n{include}{ending}#else\n{line}#error {MISSING}\n#endif\n")
}

pub fn missing_header(header: &Text) -> Diagnostic {
    Diagnostic::error(header.span, format!("cannot find the header `{}`", header.value))
        .label("not beside the source, nor in the C compiler's folders")
        .help(r#"install its development package; if it is elsewhere, add `package "name"` or `include "folder"`"#)
}

/// `complaint` is the compiler's first.
pub fn broken_header(header: &Text, complaint: &str) -> Diagnostic {
    Diagnostic::error(header.span, format!("`{}` does not compile", header.value)).label(complaint).help(
        r#"headers are included in the order of the source; this one may need another first, or a `define "NAME"`"#,
    )
}
