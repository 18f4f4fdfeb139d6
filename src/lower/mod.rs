//! From the typed tree to the IR. Only what the entry points reach is lowered, once for each set of type arguments.
//!
//! `start` asks for the entry points, and `jobs` builds each function that is asked for. `function`, `statement` and
//! `expr` walk the tree, adding statements to the function in `frame`. The other files each lower one construct, or
//! derive one function from a type. Last, `blame` passes call sites into the standard library.

mod addresses;
mod assert;
mod assign;
mod blame;
mod branch;
mod call;
mod captures;
mod caught;
mod choice;
mod compare;
mod exit;
mod expansion;
mod expr;
mod foreign;
mod frame;
mod function;
mod holds;
mod interface;
mod intrinsic;
mod jobs;
mod jumps;
mod limits;
mod literal;
mod loops;
mod matching;
mod operators;
mod parts;
mod rows;
mod show;
mod standard;
mod start;
mod statement;
mod text;
mod threads;
mod tries;
mod zero;

pub use foreign::call_may_collect;

use crate::check::tree::{self, library::Library, resolve::Resolved};
use crate::diagnostic::Diagnostic;
use crate::ir::{self, Builder, GlobalId, Origin};
use crate::options::Options;
use crate::source::Sources;
use crate::types::{Reach, Type, Types};
use captures::Captures;
use frame::Frame;
use indexmap::IndexSet;
use jobs::{Job, Jobs};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::rc::Rc;

struct Lowerer<'t> {
    checked: &'t tree::Program,
    types: &'t Types,
    sources: &'t Sources,
    marks_lines: bool,
    verifies: bool,
    finds_races: bool,
    program: ir::Program<'t>,
    /// The function being built.
    frame: Frame<'t>,
    jobs: Jobs,
    /// The selectors of the exceptions that the program makes, which are those that `show` must know.
    made_exceptions: IndexSet<u32, FxBuildHasher>,
    reach: Reach<'t>,
    globals: FxHashMap<tree::GlobalId, GlobalId>,
    captures: FxHashMap<tree::FunctionId, Rc<Captures>>,
    library: &'t Library,
    resolved: Resolved,
    /// The types of the cells that a pointer is made into.
    pointed_into: FxHashSet<Type>,
    /// The types whose values live to the end of their scopes: see `holds`.
    lasting_types: FxHashSet<Type>,
    /// For each type asked about so far, whether it leads to one of those.
    held_types: FxHashMap<Type, bool>,
    /// What `Prim::has_threads` gives, and the functions that ask.
    has_threads: bool,
    asking_about_threads: Vec<ir::FunctionId>,
    /// How many types have had their sizes checked.
    sized_types: usize,
    /// A limit that the current job has passed.
    fault: Option<Diagnostic>,
}

pub fn lower<'t>(
    checked: &'t tree::Program,
    sources: &'t Sources,
    options: &Options,
) -> Result<ir::Program<'t>, Diagnostic> {
    checked.types.adopt_layouts(&options.headers);
    // Which types must last is known only at the end, and changes how their variables are lowered. Whether there are
    // threads changes the containers.
    let guess = threads::guess(checked, options);
    let lowerer = lower_with(checked, sources, options, FxHashSet::default(), guess)?;
    let (lasting_types, has_threads) = (lowerer.find_lasting_types(), lowerer.find_has_threads(options));
    if lasting_types.is_empty() && has_threads == guess {
        return Ok(lowerer.program);
    }
    Ok(lower_with(checked, sources, options, lasting_types, has_threads)?.program)
}

fn lower_with<'t>(
    checked: &'t tree::Program,
    sources: &'t Sources,
    options: &Options,
    lasting_types: FxHashSet<Type>,
    has_threads: bool,
) -> Result<Lowerer<'t>, Diagnostic> {
    let types = &checked.types;
    let mut lowerer = Lowerer {
        checked,
        types,
        sources,
        marks_lines: options.line_directives,
        verifies: options.verify,
        finds_races: options.race,
        program: start::empty_program(checked, &options.headers),
        frame: Frame::new(Builder::new(Origin::derived("", &[]), Type::VOID), None),
        jobs: Jobs::default(),
        made_exceptions: IndexSet::default(),
        reach: Reach::new(types),
        globals: FxHashMap::default(),
        captures: FxHashMap::default(),
        library: &checked.library,
        resolved: Resolved::default(),
        pointed_into: FxHashSet::default(),
        lasting_types,
        held_types: FxHashMap::default(),
        has_threads,
        asking_about_threads: Vec::new(),
        sized_types: 0,
        fault: None,
    };
    lowerer.entry_points(options)?;
    lowerer.count_emitted_structs();
    lowerer.check_type_limits()?;
    Ok(lowerer)
}

impl Lowerer<'_> {
    /// The IR's global for one of the source. The first use asks for its initialiser.
    fn global(&mut self, id: tree::GlobalId) -> GlobalId {
        if let Some(&global) = self.globals.get(&id) {
            return global;
        }
        let tree::Global { name, module, ty, addressed, initialiser, .. } = self.checked.globals[id];
        let ty = if addressed { self.addressed_cell_type(ty) } else { ty };
        let initialiser = initialiser.map(|function| self.require(Job::Source(function, Rc::new([]))));
        self.program.globals.push(ir::Global { name, module, ty, assigned: false, initialiser, constant: None });
        let global = GlobalId::new(self.program.globals.len() - 1);
        self.globals.insert(id, global);
        global
    }
}
