//! The order in which bodies are checked, and how their types become generic and final.
//!
//! ```lam
//! twice(f, x) => f(f(x));         // becomes: 'a twice(*('a) -> 'a f, 'a x)
//! ```
//!
//! A use of a function whose type or constraints come from its body checks that body on the spot. This depth-first
//! search is Tarjan's algorithm (`order`): functions that depend on each other form a group. When a group is complete,
//! its open variables become type parameters (`group`), every type in its trees is replaced by the final one
//! (`finish`), and the constraints on those types are checked (`needs`).

pub mod definitions;
mod finish;
mod group;
pub mod need_solver;
pub mod needs;
mod order;
