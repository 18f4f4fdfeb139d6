//! Patterns.

use super::super::tree::Pattern;
use super::literals::literal;
use super::{Printer, commas};

impl Printer<'_> {
    pub fn pattern(&self, pattern: &Pattern) -> String {
        let all = |patterns: &[Pattern]| patterns.iter().map(|pattern| self.pattern(pattern)).collect::<Vec<_>>();
        match pattern {
            Pattern::Wildcard => "_".into(),
            Pattern::Bind(name) | Pattern::Construct(name, None) => name.clone(),
            Pattern::Literal(value) => literal(value),
            Pattern::Range(low, high) => format!("{}..{}", literal(low), literal(high)),
            Pattern::Null => "null".into(),
            Pattern::Tuple(parts) => format!("[{}]", commas(all(parts))),
            Pattern::Construct(name, Some(payload)) => match **payload {
                Pattern::Tuple(_) => format!("{name}{}", self.pattern(payload)),
                _ => format!("{name}[{}]", self.pattern(payload)),
            },
            Pattern::List(items, rest) => {
                let rest = rest.iter().map(|rest| format!("..{}", self.pattern(rest)));
                format!("#[{}]", commas(all(items).into_iter().chain(rest)))
            }
            Pattern::Fields(fields) => {
                format!("{{{}}}", commas(fields.iter().map(|(name, part)| format!("{name} = {}", self.pattern(part)))))
            }
            Pattern::Or(left, right) => format!("{} | {}", self.pattern(left), self.pattern(right)),
            Pattern::As(inner, name) => format!("{} as {name}", self.pattern(inner)),
            Pattern::Class(class, name) => format!("{} {name}", self.0.0[*class].name),
            Pattern::Raised(exception) => format!("exception {}", self.pattern(exception)),
        }
    }
}
