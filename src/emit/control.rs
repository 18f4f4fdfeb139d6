//! Blocks and statements. `loops` has the loops and jumps, and `branches` has `if` and `switch`.

use super::body::Body;
use super::c::{self, call, word};
use super::calls::Passing;
use super::concise;
use super::loops::Jump;
use crate::ir::{Atom, Expr, InitialValue, LocalId, Op, Stmt, Storage};
use crate::types::Type;

/// Past this depth an `if` is written flat, since C compilers limit nesting.
pub const MOST_NESTED_BRACES: usize = 48;
/// How many statements are searched for the assignments that make a variable's initialiser needless.
const FURTHEST_ASSIGNMENT: usize = 16;

/// The variables that a block itself declares.
pub fn declared_names(block: &[c::Stmt]) -> impl Iterator<Item = &str> {
    block.iter().filter_map(c::Stmt::declared_name)
}

impl Body<'_, '_> {
    /// Adds statements to the C block that is being written.
    pub fn statements(&mut self, block: &[Stmt]) {
        let jump_after_block = self.jumps.jump_after;
        let mut rest = block;
        while let Some((statement, after)) = rest.split_first() {
            self.jumps.jump_after = jump_made_by(after, jump_after_block);
            self.note_inlining(statement);
            rest = match statement {
                Stmt::Let(local, value) if self.function.locals[*local].mutable => {
                    self.variable(statement, value, after)
                }
                _ if matches!(after, [Stmt::Unreachable]) && self.never_returns(statement) => {
                    self.failure(statement);
                    &[]
                }
                _ => {
                    self.statement(statement);
                    after
                }
            };
        }
        self.jumps.jump_after = jump_after_block;
        self.flush_all();
    }

    /// Writes statements as a C block of their own.
    pub fn block(&mut self, block: &[Stmt]) -> Vec<c::Stmt> {
        let (outer, noted_outside) = (std::mem::take(&mut self.out), self.noted_inlinings.len());
        self.depth += 1;
        self.statements(block);
        self.depth -= 1;
        self.noted_inlinings.truncate(noted_outside);
        let written = std::mem::replace(&mut self.out, outer);
        // A later namesake then needs no number after it.
        declared_names(&written).for_each(|name| self.names.release(name));
        concise::shorten(written, self.result.ty)
    }

    /// Declares a variable that is assigned later, perhaps along with the statements that do so. Gives those after.
    fn variable<'b>(&mut self, declaration: &Stmt, initial: &Expr, scope: &'b [Stmt]) -> &'b [Stmt] {
        let local = declaration.target().expect("it is a `Let`");
        if let Some(rest) = self.choice(local, initial, scope) {
            return rest;
        }
        if self.needs_no_initialiser(local, initial, scope) {
            let declaration = self.declaration(local);
            self.out.push(c::Stmt::Declare(declaration, None));
            return scope;
        }
        self.statement(declaration);
        if let Some(next) = scope.first() {
            self.offer_to_loop(local, next);
        }
        scope
    }

    fn needs_no_initialiser(&self, local: LocalId, initial: &Expr, scope: &[Stmt]) -> bool {
        // Constant data stays, since it may be the only use of a function.
        let is_blank = matches!(initial.as_copy(), Some(Atom::Bits(..)));
        is_blank
            && self.is_ordinary_variable(local)
            && self.depth < MOST_NESTED_BRACES
            && InitialValue::of(local, &scope[..scope.len().min(FURTHEST_ASSIGNMENT)]).is_dead
    }

    pub fn statement(&mut self, statement: &Stmt) {
        self.prepare_for_collection(statement);
        match statement {
            Stmt::Let(local, expr) | Stmt::Assign(local, expr) if self.function.locals[*local].ty == Type::VOID => {
                self.perform(expr)
            }
            Stmt::Let(local, expr) | Stmt::Assign(local, expr) if let Some(slot) = self.pinned_slot(*local) => {
                self.assign(slot, expr, Storage::Standard)
            }
            Stmt::Let(local, expr) => self.let_statement(*local, expr),
            Stmt::Assign(local, expr @ Expr { op: Op::WithPart, args }) if args[0] == Atom::Local(*local) => {
                let variable = word(self.name(*local));
                self.set_part(variable, expr.as_store().expect("it has a store's operands"))
            }
            Stmt::Assign(local, expr) => {
                let variable = word(self.name(*local));
                self.assign(variable, expr, self.function.locals[*local].storage)
            }
            Stmt::Do(expr) => self.perform(expr),
            Stmt::Return(expr) => self.return_statement(expr),
            Stmt::If(condition, then, otherwise) => self.if_statement(*condition, then, otherwise),
            Stmt::Switch(subject, cases, default) => self.switch(*subject, cases, default),
            Stmt::Labeled(label, body) => self.labeled(*label, body),
            Stmt::Loop { label, body, step } => self.plain_loop(*label, body, step),
            &Stmt::For { label, counter, bounds, inclusive, ref body } => {
                self.counted_loop(label, counter, bounds, inclusive, body)
            }
            Stmt::Break(label) => self.jump(Jump::Break(*label)),
            Stmt::Continue(label) => self.jump(Jump::Continue(*label)),
            Stmt::Unreachable => {
                self.flush_all();
                self.out.push(c::Stmt::Fail(call("lam_unreachable", [])));
            }
            Stmt::Line(position) => self.mark_position(position),
            Stmt::Raise(..) | Stmt::Try { .. } => unreachable!("`unwinding` has removed these"),
        }
    }

    fn let_statement(&mut self, id: LocalId, expr: &Expr) {
        let local = self.function.locals[id];
        if expr.op == Op::Tag {
            self.selectors.insert(id, self.type_of(expr.args[0]));
        }
        self.being_declared = Some(id);
        let (value, traits) = self.value(expr, local.storage);
        if self.being_declared.take().is_none() {
            return;
        }
        if local.mutable {
            self.make_way(traits.effect);
            self.declare(id, value);
        } else {
            self.bind(id, value, traits);
        }
    }

    fn assign(&mut self, place: c::Expr, expr: &Expr, storage: Storage) {
        let (value, traits) = self.value(expr, storage);
        self.make_way_for_assignment(traits.effect);
        self.out.push(place.assign(value));
    }

    /// Whether the C compiler knows that a statement does not end.
    fn never_returns(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Do(Expr { op: Op::Call(callee), .. }) => self.unit.program.functions[*callee].always_fails(),
            _ => statement.ends_program(),
        }
    }

    fn failure(&mut self, statement: &Stmt) {
        self.statement(statement);
        if let Some(last) = self.out.last_mut()
            && let c::Stmt::Expr(call) = last
        {
            *last = c::Stmt::Fail(call.clone());
        }
    }

    fn return_statement(&mut self, expr: &Expr) {
        let value = if self.result.ty == Type::VOID { self.void_result(expr) } else { Some(self.result_value(expr)) };
        self.flush_all();
        self.out.push(c::Stmt::Return(value));
    }

    /// A function of type `void` has a C result only if it must give a slot.
    fn void_result(&mut self, expr: &Expr) -> Option<c::Expr> {
        let gives_slot = self.result.passing == Passing::Slot;
        match self.call(expr) {
            Some(call) if gives_slot && call.result == Passing::Slot => return Some(call.expr),
            Some(call) => self.evaluate(call.expr),
            None => self.perform(expr),
        }
        gives_slot.then(|| word("NULL"))
    }

    fn result_value(&mut self, expr: &Expr) -> c::Expr {
        let result = self.result;
        let value = match self.call(expr) {
            // Nothing is done to the call's result, so that the C compiler can make a jump of it.
            Some(call) if call.result == result.passing => return call.expr,
            Some(call) => self.unit.receive(call.expr, call.result.of(result.ty)),
            None => self.value(expr, self.function.result_storage).0,
        };
        if !result.is_box(self.unit.types) {
            return self.unit.pass(value, result);
        }
        if self.unit.context.roots.safepoints.lending.lends(self.unit.program, result.ty) {
            return c::call("lam_lend", [word(self.unit.c_type(result.ty)), value]);
        }
        let roots = self.first_root();
        self.unit.boxed(value, result.ty, roots)
    }
}

/// The jump that these statements amount to, given the one that the end of their block does.
fn jump_made_by(statements: &[Stmt], jump_after_block: Option<Jump>) -> Option<Jump> {
    match statements.first() {
        None => jump_after_block,
        Some(Stmt::Break(label)) => Some(Jump::Break(*label)),
        Some(Stmt::Continue(label)) => Some(Jump::Continue(*label)),
        Some(_) => None,
    }
}
