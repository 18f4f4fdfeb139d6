//! Small pieces of English for messages.

use crate::source::Name;

/// `1 field` or `2 fields`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `` `a`, `b` and `c` ``, cut short if there are many.
pub fn list_names(names: &[Name]) -> String {
    const MOST: usize = 6;
    let mut parts: Vec<String> = names.iter().take(MOST).map(|name| format!("`{name}`")).collect();
    if names.len() > MOST {
        parts.push(format!("{} more", names.len() - MOST));
    }
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) }
}

/// ``field `a` `` or ``fields `a` and `b` ``.
pub fn list_fields(names: &[Name]) -> String {
    let noun = if names.len() == 1 { "field" } else { "fields" };
    format!("{noun} {}", list_names(names))
}
