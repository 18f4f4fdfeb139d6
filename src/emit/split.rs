//! Divides a large program's functions among units, so that the C compiler can use every core, and so that after an
//! edit most units are as they were. Where a unit ends depends on the names nearby, not on all that comes before.

use super::sharing::StandIns;
use crate::ir::call_graph::CallGraph;
use crate::ir::{Function, FunctionId, Inline, Linkage, Program};
use crate::options::{Entry, Options};
use crate::source::Name;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

/// Calls between units cannot be inlined, so an optimised program is split only where its build would be slow.
const SMALLEST_SPLIT_OPTIMISED: usize = 5_000;
const SMALLEST_UNIT: usize = 700;
/// How much larger than that a unit is, on average.
const TYPICAL_EXCESS: usize = 700;
const LARGEST_UNIT: usize = 6_000;
/// The instances and lambdas of one function stay together, up to this many.
const MOST_IN_FAMILY: usize = 32;
const LARGEST_COPIED: usize = 24;

/// Whether a function is one that each unit that calls it has a copy of, for the C compiler to inline.
pub fn is_copied(function: &Function) -> bool {
    let is_small_and_derived = function.origin.module.is_none() && function.size() <= LARGEST_COPIED;
    function.linkage == Linkage::Internal && (function.inline != Inline::Unmarked || is_small_and_derived)
}

/// Whether to divide the program. `functions` is all of them, in source order.
pub fn is_wanted(program: &Program<'_>, functions: &[FunctionId], options: &Options) -> bool {
    let smallest = if options.optimise { SMALLEST_SPLIT_OPTIMISED } else { 2 * SMALLEST_UNIT };
    let is_large = total_size(program, functions) >= smallest || options.forced_units.is_some();
    // A library finds its own frames, for backtraces, through a static variable.
    options.split && options.entry != Entry::Library && is_large && groups(program, functions, options).len() > 1
}

/// The functions of each unit.
pub fn groups(program: &Program<'_>, functions: &[FunctionId], options: &Options) -> Vec<Vec<FunctionId>> {
    let placed: Vec<_> = functions.iter().copied().filter(|&id| !is_copied(&program.functions[id])).collect();
    let mut groups = match options.forced_units {
        Some(count) => dealt_in_turn(&placed, count.get()),
        None => divided_by_size(program, &placed, total_size(program, functions), options),
    };
    groups.retain(|group| !group.is_empty());
    groups
}

fn total_size(program: &Program<'_>, functions: &[FunctionId]) -> usize {
    functions.iter().map(|&id| program.functions[id].size()).sum()
}

/// Puts neighbours in different units, so that a few units are enough to separate most callers from their callees.
fn dealt_in_turn(functions: &[FunctionId], count: usize) -> Vec<Vec<FunctionId>> {
    let count = count.min(functions.len());
    (0..count).map(|first| functions[first..].iter().copied().step_by(count).collect()).collect()
}

/// Cuts the functions into runs of about a unit's size. `total` is the size of the whole program.
fn divided_by_size(
    program: &Program<'_>,
    functions: &[FunctionId],
    total: usize,
    options: &Options,
) -> Vec<Vec<FunctionId>> {
    let cycle_ends = if options.optimise { cycle_ends(program, functions) } else { FxHashMap::default() };
    let least = least_unit_size(total, options);
    let is_same_family =
        |one: &FunctionId, next: &FunctionId| family_name(program, *one) == family_name(program, *next);
    let families = functions.chunk_by(is_same_family).flat_map(|family| family.chunks(MOST_IN_FAMILY));

    let (mut groups, mut group, mut group_size) = (Vec::new(), Vec::new(), 0);
    // How many functions have a unit, and how many must have one before every cycle that has begun is complete.
    let (mut placed, mut end_of_cycles) = (0, 0);
    for family in families {
        let family_size: usize = family.iter().map(|&id| program.functions[id].size()).sum();
        group.extend(family);
        group_size += family_size;
        placed += family.len();
        end_of_cycles = family.iter().filter_map(|id| cycle_ends.get(id).copied()).fold(end_of_cycles, usize::max);

        let is_boundary = group_size >= least && may_end_unit(family_name(program, family[0]), family_size);
        let is_full = is_boundary || group_size > least + 2 * TYPICAL_EXCESS;
        if is_full && placed >= end_of_cycles || group_size > LARGEST_UNIT {
            groups.push(std::mem::take(&mut group));
            group_size = 0;
        }
    }
    groups.push(group);
    groups
}

/// Starting the C compiler costs as much as a small unit does when it is not optimised.
fn least_unit_size(total: usize, options: &Options) -> usize {
    if options.optimise {
        return SMALLEST_UNIT;
    }
    (total / 5).clamp(SMALLEST_UNIT, 4 * SMALLEST_UNIT).next_multiple_of(SMALLEST_UNIT)
}

/// A family is the instances and lambdas of one function of the source.
fn family_name(program: &Program<'_>, id: FunctionId) -> Name {
    let origin = &program.functions[id].origin;
    origin.partner.as_deref().unwrap_or(origin).path[0]
}

/// The hash of a family's name decides, with a chance in proportion to its size. So an edit elsewhere changes nothing.
fn may_end_unit(name: Name, family_size: usize) -> bool {
    FxBuildHasher.hash_one(name.as_str()) as usize % TYPICAL_EXCESS < family_size
}

/// For each function on a cycle of calls, the place just after the cycle's last. Such functions are likely hot
/// together, so they should share a unit.
fn cycle_ends(program: &Program<'_>, functions: &[FunctionId]) -> FxHashMap<FunctionId, usize> {
    let places: FxHashMap<_, usize> = functions.iter().copied().zip(0..).collect();
    let mut ends = FxHashMap::default();
    for cycle in CallGraph::of_direct_calls(program).cycles() {
        let end = cycle.iter().filter_map(|id| places.get(id)).max().map_or(0, |last| last + 1);
        ends.extend(cycle.into_iter().map(|id| (id, end)));
    }
    ends
}

/// The functions that some unit other than their own refers to. The rest can be `static`.
pub fn shared_functions(
    program: &Program<'_>,
    groups: &[Vec<FunctionId>],
    stand_ins: &StandIns,
) -> FxHashSet<FunctionId> {
    let mut shared: FxHashSet<_> = program.method_tables.values().flatten().copied().collect();
    shared.extend([program.start, program.write_exception]);
    shared.extend(stand_ins.values());
    let unit_of: FxHashMap<_, _> =
        groups.iter().enumerate().flat_map(|(unit, group)| group.iter().map(move |&id| (id, unit))).collect();
    program.each_reachable_expr(|user, expr| {
        // Any unit may have its own copy of a constant or of a small function.
        let home = user.and_then(|user| unit_of.get(&user));
        shared.extend(expr.op.function().filter(|used| unit_of.get(used) != home));
    });
    shared
}
