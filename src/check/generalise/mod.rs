//! The order in which bodies are checked, and how their types become generic and final.
//!
//! ```lam
//! twice(f, x) => f(f(x));         // becomes: 'a twice(*('a) -> 'a f, 'a x)
//! ```
//!
//! A use of a function whose type or demands come from its body checks that body on the spot. This depth-first
//! search is Tarjan's algorithm (`order`): functions that depend on each other form a group. When a group is complete,
//! its open variables become type parameters (`group`), every type in its trees is replaced by the final one
//! (`finish`), and the demands on those types are checked (`needs`).
//!
//! A trait plays two parts. While types are being inferred, it is a *goal*, which only lets an instance decide types
//! (`goals`). Once they are final, it is an *obligation*, which must be met (`need_solver`) or is an error (`unmet`).

pub mod definitions;
mod finish;
pub mod goals;
mod group;
mod group_goals;
mod instance_types;
pub mod need_solver;
pub mod needs;
mod order;
mod unmet;
