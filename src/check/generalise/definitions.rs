//! What is known so far of each function, and the state of the search for recursive groups.

use crate::check::bodies::body::Body;
use crate::check::tree::{FunctionId, Lambda};
use crate::syntax::ast;
use crate::types::Type;

/// Earlier than any body, so that the group which reaches it is complete only when all have been checked.
pub const LAST_GROUP: u32 = 0;

/// Indexed like the program's functions.
#[derive(Default)]
pub struct Definitions<'a> {
    all: Vec<Definition<'a>>,
    /// Tarjan's stack: the checked bodies of the groups that are not yet complete.
    pending: Vec<Checked>,
    bodies_begun: u32,
    /// Functions that a body has used without having to wait for theirs to be checked.
    pub used: Vec<FunctionId>,
}

struct Definition<'a> {
    source: Source<'a>,
    ty: Type,
    progress: Progress,
    /// The inference variable that stands for each type parameter in the body.
    variables: Vec<Type>,
}

/// The syntax of a function's body.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Function(&'a ast::Function),
    Test(&'a ast::Block),
    /// A global's initialiser, or a field's default.
    Value(&'a ast::Expr),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Waiting,
    /// Its group is incomplete.
    Active {
        /// Tarjan's low link: the order of the earliest unfinished body that it depends on.
        earliest: u32,
        /// Its type as its own body sees it.
        ty: Type,
    },
    Done,
}

/// A body whose types may still hold variables.
pub struct Checked {
    pub id: FunctionId,
    pub ty: Type,
    pub lambda: Lambda,
    pub body: Body,
}

/// The search's visit to one body.
pub struct Visit {
    /// Counted from 1.
    pub order: u32,
    pending_before: usize,
}

impl<'a> Definitions<'a> {
    pub fn add(&mut self, source: Source<'a>) -> FunctionId {
        self.all.push(Definition { source, ty: Type::ERROR, progress: Progress::Waiting, variables: Vec::new() });
        FunctionId::new(self.all.len() - 1)
    }

    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.all.len()).map(FunctionId::new)
    }

    pub fn source(&self, id: FunctionId) -> Source<'a> {
        self.all[id.index()].source
    }

    /// Without `this`. Until the function is done, whatever its signature leaves out is a variable.
    pub fn type_of(&self, id: FunctionId) -> Type {
        self.all[id.index()].ty
    }

    pub fn set_type(&mut self, id: FunctionId, ty: Type) {
        self.all[id.index()].ty = ty;
    }

    pub fn variables(&self, id: FunctionId) -> &[Type] {
        &self.all[id.index()].variables
    }

    pub fn set_variables(&mut self, id: FunctionId, variables: Vec<Type>) {
        self.all[id.index()].variables = variables;
    }

    pub fn progress(&self, id: FunctionId) -> Progress {
        self.all[id.index()].progress
    }

    pub fn is_done(&self, id: FunctionId) -> bool {
        self.progress(id) == Progress::Done
    }

    /// `ty` is the function's type as its own body sees it.
    pub fn begin_visit(&mut self, id: FunctionId, ty: Type) -> Visit {
        self.bodies_begun += 1;
        self.all[id.index()].progress = Progress::Active { earliest: self.bodies_begun, ty };
        Visit { order: self.bodies_begun, pending_before: self.pending.len() }
    }

    /// Gives the body's whole group, if it depends on nothing that was begun before it.
    pub fn end_visit(&mut self, visit: Visit, checked: Checked) -> Option<Vec<Checked>> {
        let earliest = checked.body.earliest;
        self.all[checked.id.index()].progress = Progress::Active { earliest, ty: checked.ty };
        self.pending.push(checked);
        (earliest == visit.order).then(|| self.pending.split_off(visit.pending_before))
    }

    pub fn take_last_group(&mut self) -> Vec<Checked> {
        std::mem::take(&mut self.pending)
    }

    pub fn mark_done(&mut self, id: FunctionId) {
        self.all[id.index()].progress = Progress::Done;
    }
}
