//! The worklist algorithm, for analyses that spread facts until nothing new follows.
//!
//! Most analyses can state their rules in advance and use [`Implications`]. [`reachable`] is for those that have a
//! graph already, and [`run`] for those whose facts are richer than true or false.

use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::Hash;

/// Visits each of `seeds`, and each item that a visit adds to the worklist, latest first.
///
/// An item is visited as often as it is added, so `visit` must add items only when it has learnt something.
pub fn run<T>(seeds: impl IntoIterator<Item = T>, mut visit: impl FnMut(T, &mut Vec<T>)) {
    let mut worklist = Vec::from_iter(seeds);
    while let Some(item) = worklist.pop() {
        visit(item, &mut worklist);
    }
}

/// The seeds, their successors, the successors of those, and so on. `successors` is called once for each.
pub fn reachable<T: Copy + Eq + Hash, S: IntoIterator<Item = T>>(
    seeds: impl IntoIterator<Item = T>,
    mut successors: impl FnMut(T) -> S,
) -> FxHashSet<T> {
    let mut reached = FxHashSet::default();
    run(seeds, |item, worklist| {
        if reached.insert(item) {
            worklist.extend(successors(item));
        }
    });
    reached
}

/// Facts that are given, and rules by which some facts imply others. They may be added in any order.
pub struct Implications<F> {
    given: Vec<F>,
    /// Each rule is listed under each of its premises.
    rules: FxHashMap<F, Vec<Rule<F>>>,
}

struct Rule<F> {
    other_premise: Option<F>,
    conclusion: F,
}

impl<F> Default for Implications<F> {
    fn default() -> Self {
        Self { given: Vec::new(), rules: FxHashMap::default() }
    }
}

impl<F: Copy + Eq + Hash> Implications<F> {
    /// States that `fact` holds.
    pub fn add_fact(&mut self, fact: F) {
        self.given.push(fact);
    }

    /// States that if `premise` holds, so does `conclusion`.
    pub fn add_rule(&mut self, premise: F, conclusion: F) {
        self.rules.entry(premise).or_default().push(Rule { other_premise: None, conclusion });
    }

    /// States that if both premises hold, so does `conclusion`.
    pub fn add_joint_rule(&mut self, [first, second]: [F; 2], conclusion: F) {
        self.rules.entry(first).or_default().push(Rule { other_premise: Some(second), conclusion });
        self.rules.entry(second).or_default().push(Rule { other_premise: Some(first), conclusion });
    }

    /// Every fact that is given or follows. The time is linear in the number of facts and rules.
    pub fn solve(self) -> FxHashSet<F> {
        let mut known = FxHashSet::default();
        run(self.given, |fact, worklist| {
            if !known.insert(fact) {
                return;
            }
            for rule in self.rules.get(&fact).into_iter().flatten() {
                if rule.other_premise.is_none_or(|premise| known.contains(&premise)) {
                    worklist.push(rule.conclusion);
                }
            }
        });
        known
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_is_visited_once() {
        let mut visits = 0;
        let reached = reachable([2], |number| {
            visits += 1;
            [(number + 2) % 6]
        });
        assert_eq!(reached, FxHashSet::from_iter([0, 2, 4]));
        assert_eq!(visits, 3);
    }

    #[test]
    fn a_joint_rule_needs_both_premises() {
        let mut implications = Implications::default();
        implications.add_joint_rule(["rain", "cold"], "snow");
        implications.add_joint_rule(["rain", "sun"], "rainbow");
        implications.add_rule("winter", "cold");
        implications.add_rule("rainbow", "sun");
        implications.add_fact("winter");
        implications.add_fact("rain");
        assert_eq!(implications.solve(), FxHashSet::from_iter(["winter", "cold", "rain", "snow"]));
    }
}
