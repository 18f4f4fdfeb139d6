//! The values that a match misses, written as patterns.

use super::{Child, Choice, Coverage, PlaceId, Places, SUBJECT};
use crate::check::tree::steps::{EMPTY, FILLED, Interval, Key};
use crate::types::{Constructor, DeclId, DeclKind, TypeKind, Types};
use rustc_hash::FxHashMap;

const MOST_LISTED: usize = 10;
/// One more than are listed shows that there are others.
const MOST_WRITTEN: usize = MOST_LISTED + 1;
/// Parts of a pattern that are nested deeper than this are written as `_`.
const DEEPEST: usize = 40;

pub fn describe(types: &Types, coverage: &Coverage) -> String {
    let mut patterns = Vec::new();
    for miss in &coverage.misses {
        let choices = miss.iter().map(|(place, choice)| (*place, choice)).collect();
        for pattern in (Writer { types, places: &coverage.places, choices }).place(SUBJECT, 0) {
            let quoted = format!("`{pattern}`");
            if !patterns.contains(&quoted) {
                patterns.push(quoted);
            }
        }
    }
    if patterns.len() > MOST_LISTED {
        patterns.splice(MOST_LISTED.., ["others".to_owned()]);
    }
    match patterns.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last} are", others.join(", ")),
        _ => format!("{} is", patterns.concat()),
    }
}

/// Writes one group of missed values. That may take several patterns, so each method gives a list, never empty.
struct Writer<'a> {
    types: &'a Types,
    places: &'a Places,
    choices: FxHashMap<PlaceId, &'a Choice>,
}

impl Writer<'_> {
    fn place(&self, place: PlaceId, depth: usize) -> Vec<String> {
        let intervals = match self.choices.get(&place).filter(|_| depth < DEEPEST) {
            None => return wildcard(),
            Some(Choice::Within(interval)) => std::slice::from_ref(interval),
            Some(Choice::Unnamed(intervals)) => intervals,
        };
        intervals.iter().flat_map(|&interval| self.values(place, interval, depth + 1)).take(MOST_WRITTEN).collect()
    }

    /// The place of a part, if the search made a choice there.
    fn child(&self, parent: PlaceId, key: Key, position: usize) -> Option<PlaceId> {
        let child = *self.places.children.get(&Child { parent, key, position: position as u32 })?;
        self.choices.contains_key(&child).then_some(child)
    }

    fn part(&self, parent: PlaceId, key: Key, position: usize, depth: usize) -> Vec<String> {
        self.child(parent, key, position).map_or_else(wildcard, |child| self.place(child, depth))
    }

    fn values(&self, place: PlaceId, Interval { low, high }: Interval, depth: usize) -> Vec<String> {
        let range = |show: fn(Key) -> String| {
            if low == high { show(low) } else { format!("{}..{}", show(low), show(high)) }
        };
        match self.types.kind(self.places.types[place]) {
            TypeKind::Int(kind) if (low, high) == (kind.min(), kind.max()) => wildcard(),
            // One example says more than a range that runs to the end of a wide type.
            TypeKind::Int(kind) if kind.bits() > 8 && high == kind.max() => vec![low.to_string()],
            TypeKind::Int(kind) if kind.bits() > 8 && low == kind.min() => vec![high.to_string()],
            TypeKind::Int(_) => vec![range(|value| value.to_string())],
            TypeKind::Char => vec![range(|value| format!("'{}'", (value as u8).escape_ascii()))],
            TypeKind::Bool => (low..=high).map(|value| (value == 1).to_string()).collect(),
            TypeKind::Exn | TypeKind::String if low != high => wildcard(),
            TypeKind::String => vec![format!("{:?}", String::from_utf8_lossy(&self.places.strings[low as usize]))],
            _ => (low..=high).flat_map(|key| self.compound(place, key, depth)).take(MOST_WRITTEN).collect(),
        }
    }

    fn compound(&self, place: PlaceId, key: Key, depth: usize) -> Vec<String> {
        let ty = self.places.types[place];
        if let Some(constructor) = usize::try_from(key).ok().and_then(|index| self.types.constructors(ty).get(index)) {
            return self.constructor(place, key, constructor, depth);
        }
        let null = || vec!["null".to_owned()];
        match self.types.kind(ty) {
            TypeKind::Tuple(parts) => {
                let parts = (0..parts.len()).map(|position| self.part(place, key, position, depth));
                enclose("[", combine(parts), "]")
            }
            TypeKind::List(_) if key == EMPTY => vec!["#[]".to_owned()],
            TypeKind::List(_) => self.filled_list(place, depth),
            TypeKind::Pointer { .. } | TypeKind::CFunction(_) if key == EMPTY => null(),
            TypeKind::Named(..) if key == EMPTY && self.types.is_nullable_struct(ty) => null(),
            TypeKind::Named(decl, _) => self.record(place, decl, depth),
            _ => wildcard(),
        }
    }

    fn constructor(&self, place: PlaceId, key: Key, constructor: &Constructor, depth: usize) -> Vec<String> {
        let name = constructor.name;
        let Some(payload) = constructor.payload else { return vec![name.to_string()] };
        let payloads = self.part(place, key, 0, depth);
        match (self.types.kind(payload), self.child(place, key, 0)) {
            (TypeKind::Tuple(parts), None) => vec![format!("{name}[{}]", vec!["_"; parts.len()].join(", "))],
            // A tuple brings its own brackets.
            (TypeKind::Tuple(_), Some(_)) if depth < DEEPEST => enclose(&name, payloads, ""),
            _ => enclose(&format!("{name}["), payloads, "]"),
        }
    }

    fn filled_list(&self, place: PlaceId, depth: usize) -> Vec<String> {
        // A tail that is written as a list goes on inside the same brackets: `#[a, b]`, not `#[a, ..#[b]]`.
        let continuation = |tail: String| tail.strip_prefix("#[").map_or_else(|| format!("..{tail}]"), str::to_owned);
        let heads = self.part(place, FILLED, 0, depth);
        let tails = self.part(place, FILLED, 1, depth).into_iter().map(continuation).collect();
        combine([heads, tails]).iter().map(|list| format!("#[{}", list.replace(", ]", "]"))).collect()
    }

    /// A struct or object, with only the fields that matter.
    fn record(&self, place: PlaceId, id: DeclId, depth: usize) -> Vec<String> {
        let decl = &self.types.decls[id];
        let mut fields = Vec::new();
        for (position, field) in decl.fields().iter().enumerate() {
            if let Some(child) = self.child(place, FILLED, position) {
                fields.push(enclose(&format!("{} = ", field.name), self.place(child, depth), ""));
            }
        }
        if fields.is_empty() && matches!(decl.kind, DeclKind::Class(_)) {
            return vec![format!("{} _", self.types.name_of(id))];
        }
        enclose("{", combine(fields), "}")
    }
}

fn wildcard() -> Vec<String> {
    vec!["_".to_owned()]
}

fn enclose(open: &str, texts: Vec<String>, close: &str) -> Vec<String> {
    texts.iter().map(|text| format!("{open}{text}{close}")).collect()
}

/// The first few combinations of one text from each part, joined by commas.
fn combine(parts: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    parts.into_iter().reduce(append_each).unwrap_or_else(|| vec![String::new()])
}

fn append_each(mut beginnings: Vec<String>, endings: Vec<String>) -> Vec<String> {
    // Extending in place keeps a pattern of very many parts from being copied for each.
    if let [only] = &endings[..] {
        beginnings.iter_mut().for_each(|text| text.extend([", ", only]));
        return beginnings;
    }
    let mut texts = Vec::new();
    for beginning in &beginnings {
        texts.extend(endings.iter().map(|ending| format!("{beginning}, {ending}")));
    }
    texts.truncate(MOST_WRITTEN);
    texts
}
