//! Keeps small tuples, unions and value structs out of the heap, in variables, arguments and results alike.
//!
//! A *flat* value has no cell: it travels as its parts, in a C struct that the C compiler keeps in registers.
//!
//! ```text
//! <float>option half(int n) => n % 2 == 0 ? Some[float(n) / 2.0] : None;
//!
//! // Before: each call of `half` may allocate.
//! kept = half(n + 1);
//! switch half(n) { ... }
//!
//! // After: `half` gives a flat value, and only the caller that stores it makes a cell.
//! kept = box(half(n + 1));
//! switch half(n) { ... }
//! ```
//!
//! The choice is made for each local and each function's result, not for each type. A type is small enough if it has at
//! most four parts. Flattening adds an allocation in one case only: a constant such as `Some[7]` that comes out of a
//! flat result is boxed afresh by a caller that needs a cell.
//!
//! 1. [`flows`] follows values through the whole program, and chooses which locals and results are flat.
//! 2. [`convert`] adds a `box` or an `unbox` wherever a flat value meets a place that wants a cell, or the reverse.
//!
//! Constructors and reads of fields stay as they are. The emitter looks at each local's `Storage` to translate them.

mod convert;
mod flows;

use crate::ir::{Program, Storage};
use crate::options::Options;
use flows::Node;

pub fn run(program: &mut Program<'_>, _: &Options) {
    for node in flows::choose_flat(program) {
        match node {
            Node::Local(id, local) => program.functions[id].locals[local].storage = Storage::Flat,
            Node::Result(id) => program.functions[id].result_storage = Storage::Flat,
        }
    }
    convert::add_conversions(program);
}
