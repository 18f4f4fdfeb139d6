//! What a function demands of its type parameters, as hover and the library's reference show it.

use super::{Demand, Function, Need, Program, TraitId};

/// Pairs of a trait and a stronger one, beside which it is not worth a mention.
const IMPLIED_BY: &[(TraitId, TraitId)] = &[
    (TraitId::NUMBER, TraitId::INTEGER),
    (TraitId::NUMBER, TraitId::FLOATING),
    (TraitId::NUMBER_OR_CHAR, TraitId::DISCRETE),
    (TraitId::NUMBER_OR_CHAR, TraitId::NUMBER),
    (TraitId::DISCRETE, TraitId::INTEGER),
    (TraitId::ADDABLE, TraitId::ADDITIVE),
    (TraitId::ADDITIVE, TraitId::NUMBER),
    (TraitId::MULTIPLICATIVE, TraitId::NUMBER),
    (TraitId::EQUALITY, TraitId::ORDERED),
    (TraitId::ORDERED, TraitId::NUMBER),
];

fn implies(stronger: TraitId, weaker: TraitId) -> bool {
    IMPLIED_BY.iter().any(|&(implied, by)| implied == weaker && (by == stronger || implies(stronger, by)))
}

impl Program {
    /// Each trait with its types, as in `<'a>ordered`. That a type can be printed goes without saying.
    pub fn show_demands(&self, function: &Function) -> Vec<String> {
        let trait_of = |demand: &Demand| if let Need::Trait(of) = demand.need { Some(of) } else { None };
        let all: Vec<_> =
            function.demands.iter().filter_map(|it| Some((trait_of(&it.demand)?, &it.demand.types))).collect();
        let mut shown = Vec::new();
        for &(of, types) in all.iter().filter(|(of, _)| *of != TraitId::SHOWABLE) {
            if !all.iter().any(|&(other, of_types)| of_types == types && implies(other, of)) {
                let types: Vec<_> = types.iter().map(|&ty| self.types.show(ty, &function.type_params)).collect();
                shown.push(format!("<{}>{}", types.join(", "), self.traits.all[of].name));
            }
        }
        shown
    }
}
