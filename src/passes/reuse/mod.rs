//! Rebuilds cells in place. When a function takes apart a cell of a recursive union and then makes a similar one, it
//! overwrites the old cell instead of allocating, provided that nothing else refers to it.
//!
//! ```text
//! // Before
//! tree push(tree t, int k) => switch t {
//!     case Leaf => Node[Leaf, k, Leaf];
//!     case Node[a, v, b] => Node[a, v, push(b, k)];
//! };
//!
//! // After, as if a cell's fields could be assigned
//! tree push(tree t, int k, bool owns_t) {
//!     ...
//!     case Node[a, v, b]:
//!         if (owns_t) t.b = null;    // so that `t` keeps nothing dead alive meanwhile
//!         tree right = push(b, k, owns_t);
//!         if (owns_t) { t.b = right; return t; } else return Node[a, v, right];
//! }
//! ```
//!
//! Only unions that contain themselves directly are rebuilt, and only if C cannot see them. Built-in lists are not. A
//! rebuilt cell is no longer made by a constructor, so `tail-cons` does not turn such recursion into a loop.
//!
//! # Ownership
//!
//! There are no reference counts. Instead each *reference* has a flag, which says that it *owns* its cell: there is no
//! other way to reach the cell.
//!
//! - A local, an argument and a result carry their flag beside them, as `owns_t` does above.
//! - A cell carries the flags of its *children*, its fields of its own type, in a hidden word behind it.
//! - A new cell is owned. A child that is read from a cell is owned if that cell is, and the child's flag is set.
//! - A value is *consumed* when it is stored, returned, or passed to a function that may do either. If it is still
//!   needed afterwards, it is now *shared*, and both references lose their flags. That writes nothing to the heap.
//! - A field or a global that is assigned has one flag for the whole program, which stays set until a tree in it is
//!   first shared. So `shop.stock = add(shop.stock, key)` works in place.
//! - Whatever comes from anywhere else, such as an array or a closure, is not owned.
//!
//! Most flags prove to be constant, and then cost nothing. A type that is never shared needs no flags at all. Above,
//! the right child of a `Node` is always a new cell, so `b` is owned whenever `t` is, and no hidden word is needed.
//!
//! # Steps
//!
//! Each recursive union is treated separately, over all the functions that use it.
//!
//! 1. [`union`] finds which variants' cells can stand in for each other, and which parameters are only borrowed.
//! 2. [`plan`] finds, within each function, where values become shared and which dead cell each constructor could
//!    rebuild. For that, [`locals`] knows which locals are live, and [`aliases`] which may point into the same tree.
//!    [`loans`] follows the trees that are read from [`places`].
//! 3. [`flags`] finds, over the whole program, which flags are constant.
//! 4. [`rewrite`] adds the other flags to the code, and rebuilds the cells.

mod aliases;
mod flags;
mod loans;
mod locals;
mod places;
mod plan;
mod rewrite;
mod union;

use crate::ir::call_graph::CallGraph;
use crate::ir::{FunctionId, Program, each_stmt};
use crate::options::Options;
use crate::types::Type;
use flags::Flags;
use indexmap::IndexMap;
use places::Accesses;
use plan::Plan;
use rustc_hash::FxBuildHasher;
use union::RecursiveUnion;

pub fn run(program: &mut Program<'_>, _: &Options) {
    // Found only when needed: most programs have no cell to reuse.
    let mut on_tail_cycle = None;
    for (ty, functions) in functions_by_type(program) {
        let Some(union) = RecursiveUnion::of(program, ty, functions) else { continue };
        let accesses = Accesses::of(program, &union);
        let plans: Vec<_> = union.functions.iter().map(|&id| Plan::of(program, &union, &accesses, id)).collect();
        if plans.iter().all(|plan| plan.dead_cells().next().is_none()) {
            continue;
        }
        let on_tail_cycle = on_tail_cycle.get_or_insert_with(|| CallGraph::of_tail_calls(program).cycles().concat());
        let flags = Flags::solve(program, &union, &plans, on_tail_cycle);
        if plans.iter().any(|plan| flags.may_own_a_dead_cell(plan)) {
            rewrite::apply(program, &union, plans, &flags);
        }
    }
}

/// For each type, the functions that have a local, a result or a constant of that type.
fn functions_by_type(program: &Program<'_>) -> IndexMap<Type, Vec<FunctionId>, FxBuildHasher> {
    let mut users: IndexMap<Type, Vec<FunctionId>, FxBuildHasher> = IndexMap::default();
    for id in program.live_functions() {
        let function = &program.functions[id];
        let mut types: Vec<_> = function.locals.iter().map(|local| local.ty).collect();
        types.push(function.result);
        each_stmt(&function.body, &mut |statement| {
            let constants = statement.atoms().iter().filter(|atom| atom.is_constant());
            types.extend(constants.map(|&constant| program.atom_type(&function.locals, constant)));
        });
        for ty in types {
            let functions = users.entry(ty).or_default();
            if functions.last() != Some(&id) {
                functions.push(id);
            }
        }
    }
    users
}
