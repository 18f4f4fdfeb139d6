//! Divides a large program's functions among units, so that the C compiler can use every core, and so that after an
//! edit most units are as they were. Where a unit ends depends on the names nearby, not on all that comes before.

use crate::generate::{Entry, Options};
use crate::ir::{Function, FunctionId, Linkage, Program};
use std::hash::BuildHasher;

/// Calls between units cannot be inlined, so an optimised program is split only where its build would be slow.
const SMALLEST_SPLIT_OPTIMISED: usize = 5_000;
const SMALLEST_UNIT: usize = 700;
/// How much larger than that a unit is, on average.
const TYPICAL_EXCESS: usize = 700;
const LARGEST_COPIED: usize = 24;

/// Whether a function is small and derived, so that each unit that calls it has a copy to inline.
pub fn is_copied(function: &Function) -> bool {
    function.origin.module.is_none() && function.linkage == Linkage::Internal && function.size() <= LARGEST_COPIED
}

pub fn groups(program: &Program<'_>, functions: Vec<FunctionId>, options: &Options) -> Vec<Vec<FunctionId>> {
    let size = |id: &FunctionId| program.functions[*id].size();
    let smallest = if options.optimise { SMALLEST_SPLIT_OPTIMISED } else { 2 * SMALLEST_UNIT };
    // A library finds its own frames, for backtraces, through a static variable.
    if !options.split || options.entry == Entry::Library || functions.iter().map(size).sum::<usize>() < smallest {
        return vec![functions];
    }
    let (mut groups, mut filled) = (vec![Vec::new()], 0);
    let mut previous = None;
    for id in functions.iter().copied().filter(|&id| !is_copied(&program.functions[id])) {
        let origin = &program.functions[id].origin;
        let owner = origin.partner.as_deref().unwrap_or(origin).path[0];
        let is_boundary = rustc_hash::FxBuildHasher.hash_one(owner.as_str()) as usize % TYPICAL_EXCESS
            < previous.map_or(0, |(_, size)| size);
        let is_new_owner = previous.is_none_or(|(previous, _)| previous != owner);
        if filled >= SMALLEST_UNIT && (is_new_owner && is_boundary || filled > SMALLEST_UNIT + 2 * TYPICAL_EXCESS) {
            groups.push(Vec::new());
            filled = 0;
        }
        let so_far = previous.filter(|_| !is_new_owner).map_or(0, |(_, size)| size);
        previous = Some((owner, so_far + size(&id)));
        filled += size(&id);
        groups.last_mut().expect("it starts with one").push(id);
    }
    if groups.len() == 1 { vec![functions] } else { groups }
}
