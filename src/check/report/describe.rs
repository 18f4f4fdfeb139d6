//! Types in messages, as far as inference knows them. Two that differ never read alike.

use crate::check::Checker;
use crate::check::unify::Rigid;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::types::{Type, Types};
use rustc_hash::FxHashMap;

/// How many bytes of a type a message shows.
const ROOM_IN_MESSAGES: usize = 160;

impl Checker<'_> {
    /// A type in backquotes.
    pub fn show(&self, ty: Type) -> String {
        let ([resolved], names) = self.as_far_as_known([ty]);
        self.show_resolved(resolved, &names)
    }

    pub fn show_resolved(&self, ty: Type, param_names: &[Name]) -> String {
        format!("`{}`", self.types().show_within(ty, param_names, ROOM_IN_MESSAGES))
    }

    /// Two types that one message contrasts. If they differ only where they are cut short, it shows that part.
    pub fn show_both(&self, first: Type, second: Type) -> [String; 2] {
        let (types, names) = self.as_far_as_known([first, second]);
        let show = |types: [Type; 2]| types.map(|ty| self.show_resolved(ty, &names));
        match show(types) {
            [one, other] if one == other && types[0] != types[1] => {
                show(self.differing_parts(types)).map(|part| format!("a long type with {part} in it"))
            }
            shown => shown,
        }
    }

    /// `expected ..., found ...`
    pub fn expected_and_found(&self, expected: Type, found: Type) -> String {
        let [expected, found] = self.show_both(expected, found);
        format!("expected {expected}, found {found}")
    }

    /// The first parts at which two types disagree, passing over those that are not yet known.
    fn differing_parts(&self, whole: [Type; 2]) -> [Type; 2] {
        let mut pending = vec![whole];
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(pair @ [first, second]) = pending.pop() {
            if first == second || pair.iter().any(|ty| ty.as_var().is_some()) || !seen.insert(pair) {
                continue;
            }
            let [first, second] = pair.map(|ty| self.types().kind(ty));
            if !first.has_same_outside(&second) {
                return pair;
            }
            let parts: Vec<_> = first.parts().zip(second.parts()).map(<[Type; 2]>::from).collect();
            pending.extend(parts.into_iter().rev());
        }
        whole
    }

    /// The types with their variables replaced, and the names of the parameters that stand for the named ones.
    fn as_far_as_known<const N: usize>(&self, types: [Type; N]) -> ([Type; N], Vec<Name>) {
        let open = self.unifier.open_variables(&types).into_iter();
        let rigid: Vec<_> = open.filter_map(|var| Some((var, self.unifier.open(var)?.rigid?))).collect();
        let mut uses: FxHashMap<Name, usize> = FxHashMap::default();
        for (_, origin) in &rigid {
            *uses.entry(origin.name).or_default() += 1;
        }
        let mut names = Vec::new();
        let mut known = FxHashMap::default();
        for (index, (var, Rigid { name, function })) in (0..).zip(rigid) {
            known.insert(var, Type::param(index));
            // Functions that call one another may each have an `'a`.
            names.push(match uses[&name] {
                1 => name,
                _ => format!("{name} (of {})", self.program.functions[function].name).into(),
            });
        }
        let fallback = |var| if self.unifier.is_unknown(var) { var } else { self.unifier.default_of(var) };
        (types.map(|ty| self.unifier.resolve(ty, &mut known, &fallback)), names)
    }

    pub fn report_too_large(&mut self, span: Span) {
        if !std::mem::replace(&mut self.body.reported_too_large, true) {
            self.report(
                Diagnostic::error(span, format!("this type is too large: it has over {} parts", Types::SIZE_LIMIT))
                    .help("a struct, record or union counts as one part, however much it holds"),
            );
        }
    }
}
