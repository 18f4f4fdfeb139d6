//! What a handler knows of the exception that it caught: where that was raised, and the numbers of a failed bounds
//! check. The runtime remembers only the latest raise, so each handler copies these into locals before its arms run.
//! `dead-code` drops the copies that nothing reads.

use super::Lowerer;
use crate::check::tree::{self, Arm, ExprKind, PatternKind};
use crate::ir::{Atom, Expr, Op, Raising, RuntimeFunction, Stmt};
use crate::source::Span;
use crate::types::Type;

/// The length of `detail` in the runtime's `struct lam_raising`.
const DETAIL_WORDS: usize = 4;

#[derive(Clone, Copy)]
pub struct Caught {
    pub exception: Atom,
    site: Atom,
    detail: [Atom; DETAIL_WORDS],
}

impl Caught {
    fn atoms(self) -> impl Iterator<Item = Atom> {
        [self.exception, self.site].into_iter().chain(self.detail)
    }
}

/// The arms of one `with`, or the `case exception` arms of one switch.
pub struct Handler {
    caught: Caught,
    /// The variables that arms bind to the whole exception.
    names: Vec<tree::LocalId>,
}

impl Handler {
    pub fn new<B>(caught: Caught, arms: &[Arm<B>]) -> Self {
        let name = |arm: &Arm<_>| if let PatternKind::Bind(name, _) = arm.pattern.kind { Some(name) } else { None };
        Self { caught, names: arms.iter().filter_map(name).collect() }
    }
}

impl<'t> Lowerer<'t> {
    /// Reads what the runtime knows of the latest raise, which was of `exception`.
    pub(super) fn caught(&mut self, exception: Atom) -> Caught {
        let site = self.runtime(RuntimeFunction::RaiseSite, []);
        let word = |place| self.runtime(RuntimeFunction::RaiseDetail, [Atom::int(place as i64)]);
        Caught { exception, site, detail: std::array::from_fn(word) }
    }

    /// Variables in which an exception waits for a `finally` to end. They start as zero.
    pub(super) fn declare_caught(&mut self) -> Caught {
        let mut blank = |ty| Atom::from(self.frame.builder.declare_blank(ty));
        let (exception, site) = (blank(Type::EXN), blank(self.program.site_type()));
        Caught { exception, site, detail: [Type::INT; DETAIL_WORDS].map(blank) }
    }

    pub(super) fn assign_caught(&mut self, variables: Caught, values: Caught) {
        for (variable, value) in variables.atoms().filter_map(Atom::as_local).zip(values.atoms()) {
            self.push(Stmt::Assign(variable, value.into()));
        }
    }

    /// Sends an exception on upward, where no other can have been raised since it was caught.
    pub(super) fn send_on(&mut self, caught: Caught) {
        self.push(Stmt::raise(Raising::Again, caught.exception, caught.site));
    }

    /// Sends an exception on upward, after any of the program's code has run.
    pub(super) fn restore_and_send_on(&mut self, caught: Caught) {
        self.runtime(RuntimeFunction::SetDetail, caught.detail);
        self.send_on(caught);
    }

    /// Sends on an exception that was caught elsewhere, with what the runtime saved of it there.
    pub(super) fn raise_again(&mut self, exception: Atom, saved: Atom) {
        self.runtime(RuntimeFunction::RestoreRaise, [exception, saved]);
        let caught = self.caught(exception);
        self.send_on(caught);
    }

    /// `raise e` keeps the place and the detail of an exception that an arm around it bound to `e`.
    pub(super) fn raise(&mut self, exception: &'t tree::Expr, span: Span) {
        if let ExprKind::Local(name) = exception.kind
            && !self.source_local(name).assigned
            && let Some(handler) = self.frame.handlers.iter().find(|handler| handler.names.contains(&name))
        {
            return self.restore_and_send_on(handler.caught);
        }
        let (exception, site) = (self.value(exception), self.site(span));
        self.push(Stmt::raise(Raising::Afresh, exception, site));
    }

    /// What the innermost arm caught or, outside the arms of this function, the latest raise.
    fn described_exception(&mut self) -> Caught {
        let innermost = self.frame.handlers.last().map(|handler| handler.caught);
        innermost.unwrap_or_else(|| self.caught(Atom::zero(Type::EXN)))
    }

    /// `Exception::place()`
    pub(super) fn exception_place(&mut self) -> Expr {
        let site = self.described_exception().site;
        Expr::new(Op::Runtime(RuntimeFunction::SiteString), [site])
    }

    /// `Exception::detail()`
    pub(super) fn exception_detail(&mut self) -> Expr {
        let detail = self.described_exception().detail;
        Expr::new(Op::Runtime(RuntimeFunction::DetailString), detail)
    }
}
