//! Finds the names of headers in C text, without preprocessing it. A name too many does no harm: it only adds a place
//! to watch.

/// The names in `#include "name"`, which are looked for beside the including file first.
pub fn quoted_includes(text: &str) -> impl Iterator<Item = &str> {
    let operands = text.split("include").skip(1).map(|rest| rest.trim_start_matches([' ', '\t']));
    operands.filter(|operand| operand.starts_with('"')).filter_map(header_name)
}

/// The operand of each `__has_include`, or `None` for one that comes from a macro.
pub fn tested_headers(text: &str) -> Vec<Option<&str>> {
    let rests = text.split("__has_include").skip(1).map(|rest| rest.trim_start_matches("_next").trim_start());
    rests.filter_map(|rest| rest.strip_prefix('(')).map(|operand| header_name(operand.trim_start())).collect()
}

/// Everything in a text that is written like a header's name.
pub fn header_names(text: &str) -> impl Iterator<Item = &str> {
    let names = text.match_indices(['<', '"']).filter_map(|(start, _)| header_name(&text[start..]));
    names.filter(|name| name.ends_with(".h"))
}

/// The name in the `<name>` or `"name"` that starts a text.
fn header_name(text: &str) -> Option<&str> {
    let rest = text.strip_prefix(['<', '"'])?;
    let end = rest.find(['>', '"', '\n', '\0'])?;
    (end > 0 && rest[end..].starts_with(['>', '"'])).then(|| &rest[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn has_include_names_a_header_or_a_macro() {
        let text =
            "#if defined(__has_include) && __has_include (<a/b.h>) || __has_include_next(\"c\") || __has_include(D)";
        assert_eq!(tested_headers(text), [Some("a/b.h"), Some("c"), None]);
    }
}
