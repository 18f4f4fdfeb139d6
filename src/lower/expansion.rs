//! Expands a `for` over a sequence into the loops that a person would have written.
//!
//! ```lam
//! each(s, yield) { for (x in s.source) if (s.keep(x)) yield(x); }     // in the instance for `Seq::filter`
//!
//! for (n in evens) total += n;
//! // becomes
//! for (x in evens.source) if (evens.keep(x)) total += x;
//! ```
//!
//! `each` is lowered in the place of the loop, and the loop's body in the place of the call of `yield`. So `break` and
//! `return` in the body are plain jumps. `each` must call `yield` in one place, and must not `return`.

use super::exit::{Loop, Scope};
use super::frame::Specialisation;
use super::matching::Subject;
use super::{Job, Lowerer};
use crate::check::tree::library::Form;
use crate::check::tree::{self, ExprKind, LoopId, Pattern};
use crate::ir::{Atom, LocalId};
use crate::source::Span;
use rustc_hash::FxHashMap;
use std::mem::swap;
use std::rc::Rc;

/// A `for ... in` without its source.
#[derive(Clone, Copy)]
pub struct LoopBody<'t> {
    pub id: Loop,
    pub pattern: &'t Pattern,
    pub statements: &'t [tree::Stmt],
    pub span: Span,
}

/// A loop whose `each` is being lowered.
pub struct Expansion<'t> {
    body: LoopBody<'t>,
    yield_param: tree::LocalId,
    /// How many scopes were open where `each` began, which tells it from the expansions around it.
    depth: usize,
    /// Whichever of the two is not being lowered: `each`, or the function that has the loop.
    other: Source<'t>,
}

/// The part of a frame that belongs to one function of the source.
struct Source<'t> {
    specialisation: Option<Rc<Specialisation<'t>>>,
    variables: FxHashMap<tree::LocalId, LocalId>,
    expansion: Option<Box<Expansion<'t>>>,
    marks_lines: bool,
}

impl<'t> Lowerer<'t> {
    /// Says whether the source's instance has an `each` to expand.
    pub(super) fn expand_loop(&mut self, source: Atom, body: LoopBody<'t>) -> bool {
        let Some(Job::Source(each, type_args)) = self.form_job(Form::Each, self.type_of(source)) else {
            return false;
        };
        let (source, specialisation) = (self.snapshot(source), self.specialise(each, type_args));
        let lambda = &self.checked.functions[each].lambda;
        let yield_param = lambda.params[1].as_variable().expect("`each` names its second parameter");
        // A debugger sees all of `each` as the line of the loop.
        let mut other = Source {
            specialisation: Some(specialisation),
            variables: FxHashMap::default(),
            expansion: None,
            marks_lines: false,
        };
        self.labeled(|this, end| {
            this.within(Scope::Loop(body.id, end), |this| {
                this.exchange(&mut other);
                let depth = this.frame.scopes.len();
                this.frame.expansion = Some(Box::new(Expansion { body, yield_param, depth, other }));
                this.bind_pattern(&lambda.params[0], Subject::Value(source));
                this.statements(&lambda.body);
                let mut expansion = this.frame.expansion.take().expect("it was set above");
                this.exchange(&mut expansion.other);
            });
        });
        true
    }

    fn exchange(&mut self, other: &mut Source<'t>) {
        swap(&mut self.frame.specialisation, &mut other.specialisation);
        swap(&mut self.frame.variables, &mut other.variables);
        swap(&mut self.frame.expansion, &mut other.expansion);
        swap(&mut self.marks_lines, &mut other.marks_lines);
    }

    pub(super) fn is_yield(&self, callee: &tree::Expr) -> bool {
        let expansion = self.frame.expansion.as_ref();
        matches!(callee.kind, ExprKind::Local(id) if expansion.is_some_and(|it| it.yield_param == id))
    }

    /// Lowers the loop's body for one item.
    pub(super) fn yield_item(&mut self, item: Atom) {
        let mut expansion = self.frame.expansion.take().expect("`each` is being lowered");
        let LoopBody { id, pattern, statements, span } = expansion.body;
        self.exchange(&mut expansion.other);
        self.labeled(|this, turn| {
            this.within(Scope::Turn(id, turn), |this| {
                this.mark_line(span);
                this.bind_pattern(pattern, Subject::Value(item));
                this.statements(statements);
            });
        });
        self.exchange(&mut expansion.other);
        self.frame.expansion = Some(expansion);
    }

    /// A loop of the function whose source is being lowered.
    pub(super) fn own_loop(&self, id: LoopId) -> Loop {
        Loop { id, expansion: self.frame.expansion.as_ref().map_or(0, |expansion| expansion.depth) }
    }
}
