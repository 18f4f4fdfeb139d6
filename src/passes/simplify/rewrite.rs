//! The walk: copies a function's statements into a new function, renaming locals and improving each on the way.

use super::Simplifier;
use super::facts::Facts;
use crate::ir::{Atom, Block, Builder, Case, Expr, Function, FunctionId, Label, Local, LocalId, Op, Stmt};
use crate::ir::{Call, Position, assigned_in};
use crate::types::Type;

pub struct Rewriter<'r, 's, 't> {
    pub simplifier: &'r mut Simplifier<'s, 't>,
    /// The function that is being rewritten.
    pub id: FunctionId,
    pub builder: Builder,
    pub facts: Facts,
    /// How many calls are being inlined, one inside another.
    pub depth: usize,
    /// How much has been inlined so far.
    pub growth: usize,
    /// Of the statement being copied.
    pub position: Option<Position>,
}

/// A body being copied: the function's own, or that of a call being inlined.
pub struct Source<'f> {
    pub function: &'f Function,
    /// What stands for each of its locals.
    pub atoms: Vec<Atom>,
    first_label: u32,
    pub returns: Sink,
    /// The position of the call that is being inlined.
    caller: Option<Position>,
}

/// Where a value goes.
#[derive(Clone, Copy)]
pub enum Sink {
    Return,
    /// Into the local, if any, and then on after the label, if any.
    Store(Option<LocalId>, Option<Label>),
}

impl<'r, 's, 't> Rewriter<'r, 's, 't> {
    pub fn rewrite(simplifier: &'r mut Simplifier<'s, 't>, id: FunctionId, function: &Function) -> Function {
        let mut builder = Builder::new(function.origin.clone(), function.result);
        builder.function.linkage = function.linkage;
        // A function that a pass made has no lines of its own to replace this.
        let position = function.origin.span.filter(|_| simplifier.marks_lines).map(Position::made_up);
        let mut this = Self { simplifier, id, builder, facts: Facts::default(), depth: 0, growth: 0, position };
        let mut source = this.source(function, Sink::Return);
        for &param in &function.params {
            source.atoms[param.index()] = this.builder.add_param(function.locals[param]).into();
        }
        this.statements(&mut source, &function.body);
        this.builder.function
    }

    pub fn source<'f>(&mut self, function: &'f Function, returns: Sink) -> Source<'f> {
        let first_label = self.builder.function.labels;
        self.builder.function.labels += function.labels;
        let (atoms, caller) = (vec![Atom::VOID; function.locals.len()], self.position.clone());
        Source { function, atoms, first_label, returns, caller }
    }

    pub fn type_of(&self, atom: Atom) -> Type {
        self.simplifier.program.atom_type(&self.builder.function.locals, atom)
    }

    fn atom(&self, source: &Source<'_>, atom: Atom) -> Atom {
        let atom = atom.as_local().map_or(atom, |local| source.atoms[local.index()]);
        self.facts.definition(atom).and_then(Expr::as_copy).unwrap_or(atom)
    }

    pub fn expr(&self, source: &Source<'_>, expr: &Expr) -> Expr {
        Expr::new(expr.op, expr.args.iter().map(|&arg| self.atom(source, arg)))
    }

    pub fn statements(&mut self, source: &mut Source<'_>, block: &[Stmt]) {
        for statement in block {
            if self.builder.function.body.last().is_some_and(Stmt::is_exit) {
                break;
            }
            self.statement(source, statement);
        }
    }

    pub fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let (outer, mark) = (self.builder.open(), self.facts.enter_scope());
        let position = self.position.clone();
        build(self);
        self.position = position;
        self.facts.leave_scope(mark);
        self.builder.close(outer)
    }

    fn block(&mut self, source: &mut Source<'_>, block: &[Stmt]) -> Block {
        self.nested(|this| this.statements(source, block))
    }

    fn fresh(&mut self, source: &mut Source<'_>, local: LocalId) -> LocalId {
        let fresh = self.builder.function.add_local(source.function.locals[local]);
        source.atoms[local.index()] = fresh.into();
        fresh
    }

    fn statement(&mut self, source: &mut Source<'_>, statement: &Stmt) {
        let first_label = source.first_label;
        let moved = |label: &Label| Label(label.0 + first_label);
        if let Stmt::Loop { .. } | Stmt::For { .. } = statement {
            let assigned = statement.blocks().flat_map(|block| assigned_in(block));
            assigned
                .filter_map(|local| source.atoms[local.index()].as_local())
                .for_each(|local| self.facts.assign(local));
        }
        let copy = match statement {
            Stmt::Let(local, expr) => {
                let value = self.value(self.expr(source, expr));
                return source.atoms[local.index()] = self.bind(source.function.locals[*local], value);
            }
            Stmt::Assign(local, expr) => {
                return self.send(self.expr(source, expr), Sink::Store(source.atoms[local.index()].as_local(), None));
            }
            Stmt::Do(expr) => return self.send(self.expr(source, expr), Sink::Store(None, None)),
            Stmt::Return(expr) => return self.send(self.expr(source, expr), source.returns),
            Stmt::If(condition, then, otherwise) => match self.atom(source, *condition) {
                Atom::TRUE => return self.statements(source, then),
                Atom::FALSE => return self.statements(source, otherwise),
                condition => {
                    let (then, otherwise) = (self.block(source, then), self.block(source, otherwise));
                    match (&then[..], &otherwise[..]) {
                        // As a check, it is known to be unlikely, and `bounds` may remove it.
                        ([line @ .., raise @ Stmt::Raise(..)], [])
                            if raise.is_exit() && matches!(line, [] | [Stmt::Line(_)]) =>
                        {
                            let mut check = raise.clone();
                            check.atoms_mut()[0] = condition;
                            return self.builder.function.body.extend(line.iter().cloned().chain([check]));
                        }
                        _ => Stmt::If(condition, then, otherwise),
                    }
                }
            },
            Stmt::Switch(subject, cases, default) => match self.atom(source, *subject) {
                known if known.is_constant() => {
                    let chosen = cases.iter().find(|case| case.values.contains(&known));
                    return self.statements(source, chosen.map_or(default, |case| &case.body));
                }
                subject => {
                    let copy = |case: &Case| Case { values: case.values.clone(), body: self.block(source, &case.body) };
                    Stmt::Switch(subject, cases.iter().map(copy).collect(), self.block(source, default))
                }
            },
            Stmt::Labeled(label, body) => Stmt::Labeled(moved(label), self.block(source, body)),
            Stmt::Loop { label, body, step } => {
                Stmt::Loop { label: moved(label), body: self.block(source, body), step: self.block(source, step) }
            }
            &Stmt::For { ref label, counter, bounds, inclusive, ref body } => {
                let (bounds, counter) = (bounds.map(|bound| self.atom(source, bound)), self.fresh(source, counter));
                Stmt::For { label: moved(label), counter, bounds, inclusive, body: self.block(source, body) }
            }
            Stmt::Break(label) => Stmt::Break(moved(label)),
            Stmt::Continue(label) => Stmt::Continue(moved(label)),
            Stmt::Raise(_, atoms) if self.atom(source, atoms[0]) == Atom::FALSE => return,
            Stmt::Raise(raising, atoms) => {
                Stmt::Raise(*raising, atoms.iter().map(|&atom| self.atom(source, atom)).collect())
            }
            Stmt::Try { catches, body, exception, handler } => {
                let (body, exception) = (self.block(source, body), self.fresh(source, *exception));
                Stmt::Try { catches: catches.clone(), body, exception, handler: self.block(source, handler) }
            }
            Stmt::Line(own) => return self.move_to(own, source.caller.as_ref()),
            Stmt::Unreachable => Stmt::Unreachable,
        };
        self.push(copy);
    }

    /// Adds a statement. One that a backtrace can show is told its position again, since inlined code may precede it.
    fn push(&mut self, statement: Stmt) {
        if statement.is_call_or_raise() {
            self.mark_position();
        }
        self.builder.push(statement);
    }

    fn mark_position(&mut self) {
        if let Some(position) = &self.position {
            position.mark(&mut self.builder.function.body);
        }
    }

    /// Takes up a position of the body being copied. `caller` is where that body is being inlined.
    fn move_to(&mut self, own: &Position, caller: Option<&Position>) {
        let modules = &self.simplifier.program.types.modules;
        let is_in_library = |call: &Call| call.function.module.is_none_or(|module| modules[module].standard);
        // Inlined library code counts as the line of its call.
        if self.depth > 0 && own.calls.iter().all(is_in_library) {
            return self.position = caller.cloned();
        }
        self.position = Some(caller.map_or_else(|| own.clone(), |caller| own.inlined_at(caller)));
        self.mark_position();
    }

    /// Gives a value a local like `model`, or finds that it needs none.
    pub fn bind(&mut self, model: Local, value: Expr) -> Atom {
        let locals = &mut self.builder.function.locals;
        match value.as_copy().filter(|_| !model.mutable) {
            Some(Atom::Local(same)) if !locals[same].mutable => {
                locals[same].name = locals[same].name.or(model.name);
                return same.into();
            }
            Some(constant) if constant.is_constant() => return constant,
            _ if model.ty == Type::VOID => {
                self.push(Stmt::Do(value));
                return Atom::VOID;
            }
            _ => {}
        }
        let local = self.builder.function.add_local(model);
        if !model.mutable && self.is_timeless(&value) {
            self.facts.define(local, &value);
            if matches!(value.op, Op::Length | Op::Global(_)) {
                self.facts.make_available(local, &value);
            }
        }
        self.push(Stmt::Let(local, value));
        local.into()
    }

    /// Whether what an expression says of its value stays true, whatever happens in the heap.
    fn is_timeless(&self, expr: &Expr) -> bool {
        let program = &self.simplifier.program;
        match expr.op {
            Op::Field(..) => program.is_immutable(self.type_of(expr.args[0])),
            Op::Global(global) => !program.globals[global].assigned,
            Op::Copy
            | Op::Unary(_)
            | Op::Retype(_)
            | Op::Length
            | Op::NewArray(_)
            | Op::Construct(..)
            | Op::Closure(..) => true,
            _ => false,
        }
    }

    pub fn store(&mut self, value: Expr, sink: Sink) {
        match sink {
            Sink::Return => self.push(Stmt::Return(value)),
            Sink::Store(local, label) => {
                self.push(match local {
                    Some(local) => Stmt::Assign(local, value),
                    None => Stmt::Do(value),
                });
                local.into_iter().for_each(|local| self.facts.assign(local));
                label.into_iter().for_each(|label| self.builder.push(Stmt::Break(label)));
            }
        }
    }
}
