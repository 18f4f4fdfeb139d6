//! From the typed tree to the IR. Only what the entry points reach is lowered, once for each set of type arguments.

mod assign;
mod blame;
mod call;
mod captures;
mod caught;
mod choice;
mod compare;
mod exit;
mod expr;
mod foreign;
mod frame;
mod function;
mod holds;
mod interface;
mod intrinsic;
mod limits;
mod loops;
mod matching;
mod parts;
mod rows;
mod show;
mod standard;
mod start;
mod statement;
mod text;

pub use foreign::call_may_collect;

use crate::check::tree;
use crate::diagnostic::Diagnostic;
use crate::ir::{self, Builder, FunctionId, GlobalId, Origin};
use crate::options::Options;
use crate::source::{Sources, Span};
use crate::types::{Reach, Type, Types};
use captures::Captures;
use compare::Floats;
use frame::Frame;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use standard::Standard;
use std::collections::VecDeque;
use std::rc::Rc;

const MOST_SPECIALISATIONS: usize = 50_000;
const LARGEST_TYPE_ARGUMENT: u32 = 10_000;

/// A function that the program needs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Job {
    Instance(tree::FunctionId, Rc<[Type]>),
    /// A constructor, by its union and selector, as a function.
    Constructor(Type, u32),
    /// A C function as a Lam function.
    Extern(tree::ExternId),
    /// A virtual method, by class and slot, as a function of the object.
    Dispatch(Type, u32),
    Equal(Type, Floats),
    Compare(Type, Floats),
    Hash(Type),
    Show(Type),
    /// Shows the fields of an object of exactly this class.
    ShowObject(Type),
}

struct Lowerer<'t> {
    checked: &'t tree::Program,
    types: &'t Types,
    sources: &'t Sources,
    marks_lines: bool,
    verifies: bool,
    program: ir::Program<'t>,
    /// The function being built.
    frame: Frame<'t>,
    jobs: FxHashMap<Job, FunctionId>,
    queue: VecDeque<(Job, FunctionId)>,
    /// Functions that depend on which exceptions and classes have values, and so are built again as those grow.
    open_ended: Vec<(Job, FunctionId)>,
    made_exceptions: IndexSet<u32, FxBuildHasher>,
    specialisations: usize,
    reach: Reach<'t>,
    globals: FxHashMap<tree::GlobalId, GlobalId>,
    captures: FxHashMap<tree::FunctionId, Rc<Captures>>,
    standard: Standard<'t>,
    /// The types that are given to `Gc::finalize`, and for the types asked about so far, whether they lead to one.
    finalized_types: FxHashSet<Type>,
    held_types: FxHashMap<Type, bool>,
    fault: Option<Diagnostic>,
}

pub fn lower<'t>(
    checked: &'t tree::Program,
    sources: &'t Sources,
    options: &Options,
) -> Result<ir::Program<'t>, Diagnostic> {
    // Which types have finalizers is known only at the end, and changes how their variables are lowered.
    let lowerer = lower_with(checked, sources, options, FxHashSet::default())?;
    let finalized_types = lowerer.find_finalized_types();
    if finalized_types.is_empty() {
        return Ok(lowerer.program);
    }
    Ok(lower_with(checked, sources, options, finalized_types)?.program)
}

fn lower_with<'t>(
    checked: &'t tree::Program,
    sources: &'t Sources,
    options: &Options,
    finalized_types: FxHashSet<Type>,
) -> Result<Lowerer<'t>, Diagnostic> {
    let types = &checked.types;
    let mut lowerer = Lowerer {
        checked,
        types,
        sources,
        marks_lines: options.line_directives,
        verifies: options.verify,
        program: start::empty_program(checked, &options.headers),
        frame: Frame::new(Builder::new(Origin::derived("", &[]), Type::VOID), None),
        jobs: FxHashMap::default(),
        queue: VecDeque::new(),
        open_ended: Vec::new(),
        made_exceptions: IndexSet::default(),
        specialisations: 0,
        reach: Reach::new(types),
        globals: FxHashMap::default(),
        captures: FxHashMap::default(),
        standard: Standard::of(checked),
        finalized_types,
        held_types: FxHashMap::default(),
        fault: None,
    };
    lowerer.entry_points(&options.entry)?;
    lowerer.count_emitted_structs();
    lowerer.check_type_limits()?;
    Ok(lowerer)
}

impl<'t> Lowerer<'t> {
    /// The function that does a job. Its body is built later.
    fn require(&mut self, job: Job) -> FunctionId {
        if let Some(&id) = self.jobs.get(&job) {
            return id;
        }
        if let Job::Equal(ty, _) | Job::Compare(ty, _) | Job::Hash(ty) | Job::Show(ty) = job {
            self.reach.count(ty);
        }
        let (origin, result) = self.heading(&job);
        let id = self.program.add_function(ir::Function::new(origin, result));
        self.jobs.insert(job.clone(), id);
        self.queue.push_back((job, id));
        id
    }

    fn heading(&self, job: &Job) -> (Origin, Type) {
        let by_floats = |floats, ieee, key| if floats == Floats::Ieee { ieee } else { key };
        match *job {
            Job::Instance(function, ref type_args) => {
                let result = self.types.substitute(self.checked.functions[function].lambda.result, type_args);
                (self.origin(function, type_args), result)
            }
            Job::Constructor(ty, selector) => {
                (Origin::derived(&format!("make_{}", self.types.constructors(ty)[selector as usize].name), &[]), ty)
            }
            Job::Extern(id) => {
                let function = &self.checked.externs[id];
                (Origin::derived(&format!("call_{}", function.name), &[]), self.program.signature(function.ty).result)
            }
            Job::Dispatch(class, slot) => (
                Origin::derived("call_method", &[class]),
                self.program.signature(self.program.slot_type(class, slot)).result,
            ),
            Job::Equal(ty, floats) => (Origin::derived(by_floats(floats, "ieee_equal", "equal"), &[ty]), Type::BOOL),
            Job::Compare(ty, floats) => {
                (Origin::derived(by_floats(floats, "ieee_compare", "compare"), &[ty]), Type::INT)
            }
            Job::Hash(ty) => (Origin::derived("hash", &[ty]), Type::INT),
            Job::Show(ty) => (Origin::derived("show", &[ty]), Type::VOID),
            Job::ShowObject(ty) => (Origin::derived("show_fields", &[ty]), Type::VOID),
        }
    }

    fn build(&mut self, job: &Job, id: FunctionId) {
        match *job {
            Job::Instance(function, ref type_args) => self.instance_body(id, function, type_args.clone()),
            Job::Constructor(ty, selector) => self.define(id, None, |this| this.constructor_body(ty, selector)),
            Job::Extern(function) => self.define(id, None, |this| this.extern_body(function)),
            Job::Dispatch(class, slot) => self.define(id, None, |this| this.dispatch_body(class, slot)),
            Job::Equal(ty, floats) => self.define(id, None, |this| this.equal_body(ty, floats)),
            Job::Compare(ty, floats) => self.define(id, None, |this| this.compare_body(ty, floats)),
            Job::Hash(ty) => self.define(id, None, |this| this.hash_body(ty)),
            Job::Show(ty) => self.define(id, None, |this| this.show_body(ty)),
            Job::ShowObject(ty) => self.define(id, None, |this| this.show_fields_body(ty)),
        }
    }

    /// Builds every function that has been required, and all that those require.
    fn finish_jobs(&mut self) -> Result<(), Diagnostic> {
        while !self.queue.is_empty() {
            while let Some((job, id)) = self.queue.pop_front() {
                match job {
                    Job::Show(ty) if ty == Type::EXN || self.program.class_of(ty).is_some() => {
                        self.open_ended.push((job, id))
                    }
                    _ => self.build(&job, id),
                }
                self.fault.take().map_or(Ok(()), Err)?;
                self.check_type_limits()?;
            }
            for (job, id) in self.open_ended.clone() {
                self.build(&job, id);
            }
        }
        Ok(())
    }

    fn instance(&mut self, function: tree::FunctionId, type_args: Rc<[Type]>, span: Span) -> FunctionId {
        let name = self.checked.functions[function].name;
        let is_too_large = type_args.iter().any(|&ty| self.types.size(ty) > LARGEST_TYPE_ARGUMENT);
        let (is_generic, before) = (!type_args.is_empty(), self.jobs.len());
        let id = self.require(Job::Instance(function, type_args));
        self.specialisations += usize::from(is_generic && self.jobs.len() > before);
        if is_too_large {
            let message = format!("`{name}` is used at a type of more than {LARGEST_TYPE_ARGUMENT} parts");
            self.fault
                .get_or_insert(Diagnostic::error(span, message).label("its type has grown with each generic call"));
        } else if self.specialisations > MOST_SPECIALISATIONS {
            let message =
                format!("the program needs more than {MOST_SPECIALISATIONS} specialisations of generic functions");
            self.fault
                .get_or_insert(Diagnostic::error(span, message).label(format!("one more of `{name}` is needed here")));
        }
        id
    }

    fn global(&mut self, id: tree::GlobalId) -> GlobalId {
        if let Some(&global) = self.globals.get(&id) {
            return global;
        }
        let tree::Global { name, module, ty, initialiser, .. } = self.checked.globals[id];
        let initialiser = initialiser.map(|function| self.require(Job::Instance(function, Rc::new([]))));
        self.program.globals.push(ir::Global { name, module, ty, assigned: false, initialiser, constant: None });
        *self.globals.entry(id).or_insert(GlobalId::new(self.program.globals.len() - 1))
    }
}
