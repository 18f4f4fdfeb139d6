//! The values that a match misses, written as patterns.

use rustc_hash::FxHashMap;

use super::coverage::{Choice, Coverage, EMPTY, FILLED, Interval, PlaceId, Places};
use crate::types::{DeclKind, Type, TypeKind, Types};

const MOST_LISTED: usize = 10;
/// Parts of a pattern that are nested deeper than this are written as `_`.
const DEEPEST: usize = 40;

/// The subject of a sentence, with its verb: "`Var` is", or "`Mul[_, _]` and `Var` are".
pub fn describe(types: &Types, coverage: &Coverage) -> String {
    let mut patterns = Vec::new();
    for miss in &coverage.misses {
        let choices = miss.iter().map(|(place, choice)| (*place, choice)).collect();
        for pattern in (Writer { types, places: &coverage.places, choices }).place(0, 0) {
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

struct Writer<'a> {
    types: &'a Types,
    places: &'a Places,
    choices: FxHashMap<PlaceId, &'a Choice>,
}

impl Writer<'_> {
    /// Never empty.
    fn place(&self, place: PlaceId, depth: usize) -> Vec<String> {
        let intervals = match self.choices.get(&place).filter(|_| depth < DEEPEST) {
            None => return vec!["_".to_owned()],
            Some(Choice::Within(interval)) => std::slice::from_ref(interval),
            Some(Choice::Unnamed(intervals)) => intervals,
        };
        intervals.iter().flat_map(|&interval| self.values(place, interval, depth + 1)).take(MOST_LISTED + 1).collect()
    }

    fn child(&self, place: PlaceId, selector: i128, position: usize) -> Option<PlaceId> {
        self.places
            .children
            .get(&(place, selector, position as u32))
            .copied()
            .filter(|child| self.choices.contains_key(child))
    }

    fn part(&self, place: PlaceId, selector: i128, position: usize, depth: usize) -> Vec<String> {
        self.child(place, selector, position).map_or_else(|| vec!["_".to_owned()], |child| self.place(child, depth))
    }

    fn values(&self, place: PlaceId, (low, high): Interval, depth: usize) -> Vec<String> {
        let ty = self.places.types[place];
        let range = |show: &dyn Fn(i128) -> String| {
            if low == high { show(low) } else { format!("{}..{}", show(low), show(high)) }
        };
        match self.types.kind(ty) {
            TypeKind::Int(kind) if (low, high) == (kind.min(), kind.max()) => vec!["_".to_owned()],
            // One example says more than a range that runs to the end of a wide type.
            TypeKind::Int(kind) if kind.bits() > 8 && high == kind.max() => vec![low.to_string()],
            TypeKind::Int(kind) if kind.bits() > 8 && low == kind.min() => vec![high.to_string()],
            TypeKind::Int(_) => vec![range(&|value| value.to_string())],
            TypeKind::Char => vec![range(&|value| format!("'{}'", (value as u8).escape_ascii()))],
            TypeKind::String if low == high => {
                vec![format!("{:?}", String::from_utf8_lossy(&self.places.strings[low as usize]))]
            }
            TypeKind::Bool => (low..=high).map(|value| (value == 1).to_string()).collect(),
            TypeKind::Exn | TypeKind::String if low != high => vec!["_".to_owned()],
            _ => {
                let selectors = (low..=high).take(MOST_LISTED + 1);
                selectors.flat_map(|selector| self.compound(place, ty, selector, depth)).take(MOST_LISTED + 1).collect()
            }
        }
    }

    fn compound(&self, place: PlaceId, ty: Type, selector: i128, depth: usize) -> Vec<String> {
        let part = |position| self.part(place, selector, position, depth);
        let wrap = |open: &str, inside: Vec<String>, close: &str| {
            inside.iter().map(|text| format!("{open}{text}{close}")).collect()
        };
        if let Some(constructor) = usize::try_from(selector).ok().and_then(|at| self.types.constructors(ty).get(at)) {
            let name = &constructor.name;
            return match (constructor.payload.map(|payload| self.types.kind(payload)), self.child(place, selector, 0)) {
                (None, _) => vec![name.to_string()],
                (Some(TypeKind::Tuple(parts)), None) => vec![format!("{name}[{}]", vec!["_"; parts.len()].join(", "))],
                (Some(TypeKind::Tuple(_)), Some(_)) if depth < DEEPEST => wrap(name, part(0), ""),
                _ => wrap(&format!("{name}["), part(0), "]"),
            };
        }
        match (self.types.kind(ty), self.types.decl_of(ty)) {
            (TypeKind::Tuple(parts), _) => wrap("[", combine((0..parts.len()).map(part)), "]"),
            (TypeKind::List(_), _) if selector == EMPTY => vec!["#[]".to_owned()],
            (TypeKind::List(_), _) => {
                let splice =
                    |tail: String| tail.strip_prefix("#[").map_or("..".to_owned() + &tail + "]", str::to_owned);
                let lists = combine([part(0), part(1).into_iter().map(splice).collect()].into_iter());
                lists.iter().map(|list| format!("#[{}", list.replace(", ]", "]"))).collect()
            }
            (TypeKind::Pointer { .. } | TypeKind::CFunction(_), _) if selector == EMPTY => vec!["null".to_owned()],
            (_, Some(decl)) if selector == EMPTY && matches!(decl.kind, DeclKind::Struct { .. }) => {
                vec!["null".to_owned()]
            }
            (TypeKind::Named(id, _), Some(decl)) => {
                let tested =
                    decl.fields().iter().enumerate().filter(|(at, _)| self.child(place, FILLED, *at).is_some());
                let fields =
                    combine(tested.map(|(at, field)| {
                        wrap(&format!("{} = ", field.name), self.part(place, FILLED, at, depth), "")
                    }));
                if fields == [""] && decl.as_class().is_some() {
                    vec![format!("{} _", self.types.name_of(id))]
                } else {
                    wrap("{", fields, "}")
                }
            }
            _ => vec!["_".to_owned()],
        }
    }
}

/// The first few ways to take one text from each part, joined by commas.
fn combine(parts: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let product = |mut all: Vec<String>, part: Vec<String>| {
        // Extending in place keeps a pattern of very many parts from being copied for each.
        if let [only] = &part[..] {
            all.iter_mut().for_each(|text| text.extend([", ", only]));
            return all;
        }
        let pairs = all.iter().flat_map(|before| part.iter().map(move |next| format!("{before}, {next}")));
        pairs.take(MOST_LISTED + 1).collect()
    };
    parts.reduce(product).unwrap_or_else(|| vec![String::new()])
}
