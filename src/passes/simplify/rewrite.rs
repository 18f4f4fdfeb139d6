//! The walk: copies a function's statements into a new function, renaming locals and improving each on the way.
//!
//! Inlining is the same walk, over the callee's body. So there is one function being written, and a `Source` for each
//! body that is being read.

use super::Simplifier;
use super::facts::Facts;
use crate::ir::{Atom, Block, Builder, Case, Expr, Function, FunctionId, Label, Local, LocalId, Op, Stmt};
use crate::ir::{Atoms, Call, Position, any_stmt, assigned_in, diverges};
use crate::passes::inlining::Frequency;
use crate::types::Type;
use rustc_hash::FxHashSet;

pub struct Rewriter<'r, 's, 't> {
    pub simplifier: &'r mut Simplifier<'s, 't>,
    pub builder: Builder,
    pub facts: Facts,
    /// How many calls are being inlined, one inside another.
    pub depth: usize,
    /// How much has been inlined so far.
    pub growth: usize,
    /// How often the statement being copied runs.
    pub frequency: Frequency,
    /// The types whose fields the function has read so far.
    pub taken_apart_types: FxHashSet<Type>,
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
    /// Into `target`, or nowhere if the value is not wanted. Then control breaks to `exit`, or just carries on.
    Store {
        target: Option<LocalId>,
        exit: Option<Label>,
    },
}

impl Sink {
    pub fn into_local(target: Option<LocalId>) -> Self {
        Self::Store { target, exit: None }
    }
}

impl Source<'_> {
    /// What stands for one of its labels.
    fn label(&self, label: Label) -> Label {
        Label(label.0 + self.first_label)
    }
}

fn only_binds_fields(block: &[Stmt]) -> bool {
    let bound = |statement: &Stmt| statement.target().and(statement.expr()).map(|value| value.op);
    block.first().is_some_and(|first| matches!(bound(first), Some(Op::Field(..))))
        && block.iter().all(|statement| matches!(bound(statement), Some(Op::Field(..) | Op::Copy)))
}

impl<'r, 's, 't> Rewriter<'r, 's, 't> {
    pub fn rewrite(simplifier: &'r mut Simplifier<'s, 't>, id: FunctionId, function: &Function) -> Function {
        let mut builder = Builder::new(function.origin.clone(), function.result);
        builder.function.linkage = function.linkage;
        // A function that a pass made has no lines of its own to replace this.
        let position = function.origin.span.filter(|_| simplifier.marks_lines).map(Position::made_up);
        let frequency = simplifier.frequencies.of_function(id);
        // Earlier walks count too, or each could unroll a mutual recursion as far again.
        let growth = simplifier.summaries.get(&id).map_or(0, |before| function.size().saturating_sub(before.size));
        let mut this = Self {
            simplifier,
            builder,
            facts: Facts::default(),
            depth: 0,
            growth,
            frequency,
            taken_apart_types: FxHashSet::default(),
            position,
        };
        let mut source = this.source(function, Sink::Return);
        for &param in &function.params {
            source.atoms[param.index()] = this.builder.add_param(function.locals[param]).into();
        }
        this.statements(&mut source, &function.body);
        this.builder.function
    }

    /// Prepares to copy a body, whose results go to `returns`.
    pub fn source<'f>(&mut self, function: &'f Function, returns: Sink) -> Source<'f> {
        let first_label = self.builder.function.labels;
        self.builder.function.labels += function.labels;
        let atoms = vec![Atom::VOID; function.locals.len()];
        Source { function, atoms, first_label, returns, caller: self.position.clone() }
    }

    pub fn type_of(&self, atom: Atom) -> Type {
        self.simplifier.program.atom_type(&self.builder.function.locals, atom)
    }

    /// Translates an operand of the source, looking through copies.
    fn atom(&self, source: &Source<'_>, atom: Atom) -> Atom {
        let atom = atom.as_local().map_or(atom, |local| source.atoms[local.index()]);
        self.facts.definition(atom).and_then(Expr::as_copy).unwrap_or(atom)
    }

    pub fn expr(&self, source: &Source<'_>, expr: &Expr) -> Expr {
        Expr::new(expr.op, expr.args.iter().map(|&arg| self.atom(source, arg)))
    }

    /// Whether the block being written ends with a jump, so that nothing more can run.
    pub fn has_exited(&self) -> bool {
        self.builder.function.body.last().is_some_and(Stmt::is_exit)
    }

    /// Copies statements into the block being written.
    pub fn statements(&mut self, source: &mut Source<'_>, block: &[Stmt]) {
        for statement in block {
            if self.has_exited() {
                break;
            }
            self.statement(source, statement);
        }
    }

    /// Writes an inner block.
    pub fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let outer = self.builder.open();
        let scope = self.facts.enter_scope();
        let position = self.position.clone();
        build(self);
        self.position = position;
        self.facts.leave_scope(scope);
        self.builder.close(outer)
    }

    /// Copies one of the blocks of `statement`.
    fn block(&mut self, source: &mut Source<'_>, statement: &Stmt, block: &Block) -> Block {
        let outer = self.frequency;
        self.frequency = outer.of_block(statement, block);
        let copy = self.nested(|this| this.statements(source, block));
        self.frequency = outer;
        copy
    }

    /// Adds a local that stands for one of the source's.
    fn fresh(&mut self, source: &mut Source<'_>, local: LocalId) -> LocalId {
        let fresh = self.builder.function.add_local(source.function.locals[local]);
        source.atoms[local.index()] = fresh.into();
        fresh
    }

    fn statement(&mut self, source: &mut Source<'_>, statement: &Stmt) {
        match statement {
            Stmt::Let(local, expr) => {
                let value = self.value(self.expr(source, expr));
                source.atoms[local.index()] = self.bind(source.function.locals[*local], value);
            }
            Stmt::Assign(local, expr) => {
                let target = source.atoms[local.index()].as_local();
                self.send(self.expr(source, expr), Sink::into_local(target));
            }
            Stmt::Do(expr) => self.send(self.expr(source, expr), Sink::into_local(None)),
            Stmt::Return(expr) => self.send(self.expr(source, expr), source.returns),
            Stmt::If(condition, then, otherwise) => self.if_statement(source, statement, *condition, [then, otherwise]),
            Stmt::Switch(subject, cases, default) => self.switch(source, statement, *subject, cases, default),
            Stmt::Labeled(label, body) => {
                let body = self.block(source, statement, body);
                self.push(Stmt::Labeled(source.label(*label), body));
            }
            Stmt::Loop { label, body, step } => {
                self.note_assignments_in_loop(source, statement);
                let body = self.block(source, statement, body);
                let step = self.block(source, statement, step);
                self.push(Stmt::Loop { label: source.label(*label), body, step });
            }
            &Stmt::For { label, counter, bounds, inclusive, ref body } => {
                self.note_assignments_in_loop(source, statement);
                let bounds = bounds.map(|bound| self.atom(source, bound));
                let counter = self.fresh(source, counter);
                let body = self.block(source, statement, body);
                self.push(Stmt::For { label: source.label(label), counter, bounds, inclusive, body });
            }
            Stmt::Break(label) => self.push(Stmt::Break(source.label(*label))),
            Stmt::Continue(label) => self.push(Stmt::Continue(source.label(*label))),
            Stmt::Raise(raising, atoms) => {
                let atoms: Atoms = atoms.iter().map(|&atom| self.atom(source, atom)).collect();
                if atoms[0] != Atom::FALSE {
                    self.push(Stmt::Raise(*raising, atoms));
                }
            }
            Stmt::Try { catches, body, exception, handler } => {
                let mut body = self.block(source, statement, body);
                if !any_stmt(&body, Stmt::is_call_or_raise) {
                    return self.builder.function.body.append(&mut body);
                }
                let exception = self.fresh(source, *exception);
                let handler = self.block(source, statement, handler);
                self.push(Stmt::Try { catches: catches.clone(), body, exception, handler });
            }
            Stmt::Line(position) => self.move_to(position, source.caller.as_ref()),
            Stmt::Unreachable => self.push(Stmt::Unreachable),
        }
    }

    /// An assignment late in a loop comes before the next iteration, so it counts from the loop's start.
    fn note_assignments_in_loop(&mut self, source: &Source<'_>, statement: &Stmt) {
        for local in statement.blocks().flat_map(|block| assigned_in(block)) {
            if let Atom::Local(copy) = source.atoms[local.index()] {
                self.facts.assign(copy);
            }
        }
    }

    fn if_statement(&mut self, source: &mut Source<'_>, statement: &Stmt, condition: Atom, branches: [&Block; 2]) {
        let [then, otherwise] = branches;
        let condition = match self.atom(source, condition) {
            Atom::TRUE => return self.statements(source, then),
            Atom::FALSE => return self.statements(source, otherwise),
            unknown => unknown,
        };
        if diverges(otherwise) && only_binds_fields(then) {
            // This is what `let ... else` becomes. With the bindings outside, they need not be variables.
            let otherwise = self.block(source, statement, otherwise);
            self.push(Stmt::If(condition, Vec::new(), otherwise));
            return self.statements(source, then);
        }
        let mut then = self.block(source, statement, then);
        let otherwise = self.block(source, statement, otherwise);
        if otherwise.is_empty()
            && let [raise @ Stmt::Raise(..)] | [Stmt::Line(_), raise @ Stmt::Raise(..)] = &mut then[..]
            && raise.is_exit()
        {
            // `if (c) raise e;` becomes a conditional raise, which is known to be unlikely, and `bounds` may remove.
            raise.atoms_mut()[0] = condition;
            return self.builder.function.body.append(&mut then);
        }
        self.push(Stmt::If(condition, then, otherwise));
    }

    fn switch(&mut self, source: &mut Source<'_>, statement: &Stmt, subject: Atom, cases: &[Case], default: &Block) {
        let subject = self.atom(source, subject);
        if subject.is_constant() {
            let chosen = cases.iter().find(|case| case.values.contains(&subject));
            return self.statements(source, chosen.map_or(default, |case| &case.body));
        }
        let copy_case =
            |case: &Case| Case { values: case.values.clone(), body: self.block(source, statement, &case.body) };
        let cases = cases.iter().map(copy_case).collect();
        let default = self.block(source, statement, default);
        self.push(Stmt::Switch(subject, cases, default));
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
        if let Some(existing) = self.atom_to_share(model, &value) {
            return existing;
        }
        if model.ty == Type::VOID {
            self.push(Stmt::Do(value));
            return Atom::VOID;
        }
        let local = self.builder.function.add_local(model);
        if !model.mutable && self.is_worth_remembering(&value) {
            self.facts.define(local, &value);
            if matches!(value.op, Op::Length | Op::Global(_)) {
                self.facts.make_available(local, &value);
            }
        }
        self.push(Stmt::Let(local, value));
        local.into()
    }

    /// Copy propagation: an immutable copy of a constant, or of an immutable local, is just that constant or local.
    fn atom_to_share(&mut self, model: Local, value: &Expr) -> Option<Atom> {
        let atom = value.as_copy().filter(|_| !model.mutable)?;
        let Atom::Local(id) = atom else { return Some(atom) };
        let local = &mut self.builder.function.locals[id];
        if local.mutable {
            return None;
        }
        local.name = local.name.or(model.name);
        Some(atom)
    }

    /// Whether folding can use what an expression says of its value, and that stays true whatever happens in the heap.
    fn is_worth_remembering(&self, expr: &Expr) -> bool {
        match expr.op {
            Op::Field(..) | Op::Global(_) => self.simplifier.program.is_pure(&self.builder.function.locals, expr),
            Op::Copy | Op::Unary(_) | Op::Retype(_) | Op::Length => true,
            Op::NewArray(_) | Op::Construct(..) | Op::Closure(..) => true,
            _ => false,
        }
    }

    pub fn store(&mut self, value: Expr, sink: Sink) {
        let Sink::Store { target, exit } = sink else { return self.push(Stmt::Return(value)) };
        match target {
            Some(local) => {
                self.push(Stmt::Assign(local, value));
                self.facts.assign(local);
            }
            None => self.push(Stmt::Do(value)),
        }
        if let Some(label) = exit {
            self.builder.push(Stmt::Break(label));
        }
    }
}
