//! The worklist of functions to build. Asking for a function declares it at once, and its body is built later.

use super::Lowerer;
use super::compare::Floats;
use crate::check::tree;
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, FunctionId, Origin};
use crate::source::Span;
use crate::types::Type;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::rc::Rc;

const MOST_SPECIALISATIONS: usize = 50_000;
const LARGEST_TYPE_ARGUMENT: u32 = 10_000;

/// A function that the program needs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Job {
    /// A function of the source, at some type arguments.
    Source(tree::FunctionId, Rc<[Type]>),
    /// A trait's function for a type that converts to the one that has the instance.
    ForSubtype(tree::FunctionId, Rc<[Type]>),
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

#[derive(Default)]
pub struct Jobs {
    /// The function of the job that is being done.
    pub current: Option<FunctionId>,
    functions: FxHashMap<Job, FunctionId>,
    /// Those that have no body yet.
    queue: VecDeque<(Job, FunctionId)>,
    /// Those that depend on which exceptions and classes have values, and so are built again as more appear.
    open_ended: Vec<(Job, FunctionId)>,
    /// How many are specialisations of generic functions.
    specialisations: usize,
}

impl Jobs {
    /// All that have been asked for, in no particular order.
    pub fn all(&self) -> impl Iterator<Item = &Job> {
        self.functions.keys()
    }
}

impl Lowerer<'_> {
    /// The function that does a job.
    pub(super) fn require(&mut self, job: Job) -> FunctionId {
        if let Some(&id) = self.jobs.functions.get(&job) {
            return id;
        }
        if let Job::Equal(ty, _) | Job::Compare(ty, _) | Job::Hash(ty) | Job::Show(ty) = job {
            self.reach.count(ty);
        }
        let id = self.program.add_function(self.declaration(&job));
        self.jobs.functions.insert(job.clone(), id);
        self.jobs.queue.push_back((job, id));
        id
    }

    /// A function that the source names at `span`. If that passes a limit, lowering fails after the current job.
    pub(super) fn named_function(
        &mut self,
        function: tree::FunctionId,
        type_args: Rc<[Type]>,
        span: Span,
    ) -> FunctionId {
        let job = self.job_for(function, &type_args);
        if !type_args.is_empty() && !self.jobs.functions.contains_key(&job) {
            self.jobs.specialisations += 1;
        }
        if self.fault.is_none() {
            self.fault = self.check_specialisation_limits(function, &type_args, span).err();
        }
        self.require(job)
    }

    fn check_specialisation_limits(
        &self,
        id: tree::FunctionId,
        type_args: &[Type],
        span: Span,
    ) -> Result<(), Diagnostic> {
        let name = self.checked.functions[id].name;
        if type_args.iter().any(|&ty| self.types.size(ty) > LARGEST_TYPE_ARGUMENT) {
            let message = format!("`{name}` is used at a type of more than {LARGEST_TYPE_ARGUMENT} parts");
            return Err(Diagnostic::error(span, message).label("its type has grown with each generic call"));
        }
        if self.jobs.specialisations > MOST_SPECIALISATIONS {
            let message =
                format!("the program needs more than {MOST_SPECIALISATIONS} specialisations of generic functions");
            return Err(Diagnostic::error(span, message).label(format!("one more of `{name}` is needed here")));
        }
        Ok(())
    }

    /// Builds every function that has been asked for, and all that those ask for.
    pub(super) fn finish_jobs(&mut self) -> Result<(), Diagnostic> {
        while !self.jobs.queue.is_empty() {
            self.empty_queue()?;
            for (job, id) in self.jobs.open_ended.clone() {
                self.build(&job, id);
            }
        }
        Ok(())
    }

    fn empty_queue(&mut self) -> Result<(), Diagnostic> {
        while let Some((job, id)) = self.jobs.queue.pop_front() {
            if self.is_open_ended(&job) {
                self.jobs.open_ended.push((job, id));
            } else {
                self.build(&job, id);
            }
            if let Some(fault) = self.fault.take() {
                return Err(fault);
            }
            self.check_type_limits()?;
        }
        Ok(())
    }

    fn is_open_ended(&self, job: &Job) -> bool {
        matches!(*job, Job::Show(ty) if ty == Type::EXN || self.program.class_of(ty).is_some())
    }

    /// A job's function, with a name and a result but as yet no parameters or body.
    fn declaration(&self, job: &Job) -> Function {
        let derived = |name: &str, type_args: &[Type], result| Function::new(Origin::derived(name, type_args), result);
        let result_of = |function_type| self.program.signature(function_type).result;
        match *job {
            Job::Source(function, ref type_args) | Job::ForSubtype(function, ref type_args) => {
                let result = self.types.substitute(self.checked.functions[function].lambda.result, type_args);
                Function::new(self.origin(function, type_args), result)
            }
            Job::Constructor(union, selector) => {
                let constructor = &self.types.constructors(union)[selector as usize];
                derived(&format!("make_{}", constructor.name), &[], union)
            }
            Job::Extern(id) => {
                let function = &self.checked.externs[id];
                derived(&format!("call_{}", function.name), &[], result_of(function.ty))
            }
            Job::Dispatch(class, slot) => {
                derived("call_method", &[class], result_of(self.program.slot_type(class, slot)))
            }
            Job::Equal(ty, Floats::Ieee) => derived("ieee_equal", &[ty], Type::BOOL),
            Job::Equal(ty, Floats::Key) => derived("equal", &[ty], Type::BOOL),
            Job::Compare(ty, Floats::Ieee) => derived("ieee_compare", &[ty], Type::INT),
            Job::Compare(ty, Floats::Key) => derived("compare", &[ty], Type::INT),
            Job::Hash(ty) => derived("hash", &[ty], Type::INT),
            Job::Show(ty) => derived("show", &[ty], Type::VOID),
            Job::ShowObject(ty) => derived("show_fields", &[ty], Type::VOID),
        }
    }

    fn build(&mut self, job: &Job, id: FunctionId) {
        self.jobs.current = Some(id);
        match *job {
            Job::Source(function, ref type_args) => self.source_body(id, function, type_args.clone()),
            Job::ForSubtype(function, ref type_args) => {
                self.define(id, None, |this| this.for_subtype_body(function, type_args.clone()));
            }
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
}
