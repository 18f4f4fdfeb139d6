//! Blocks and statements, with `if` as `if` and `switch` as `switch`.

use super::body::Body;
use super::c::{self, call, word};
use super::calls::Passing;
use super::loops::Target;
use super::numbers;
use super::operands::Traits;
use crate::ir::{Atom, Block, Case, Effect, Expr, Op, Stmt, Storage, diverges};
use crate::types::Type;

/// Past this depth an `if` is written flat, since C compilers limit nesting.
pub const MOST_NESTED_BRACES: usize = 48;
/// The variables that a block itself declares.
pub fn declared_names(block: &[c::Stmt]) -> impl Iterator<Item = &str> {
    block.iter().filter_map(|statement| match statement {
        c::Stmt::Declare(declaration, _) => declaration.rsplit([' ', '*']).next(),
        _ => None,
    })
}

impl Body<'_, '_> {
    pub fn statements(&mut self, block: &[Stmt]) {
        let mut rest = block;
        while let Some((statement, after)) = rest.split_first() {
            rest = after;
            if statement.ends_program() {
                // C knows that the call does not return, so the `Unreachable` after it need not be written.
                self.statement(statement);
                break;
            }
            let Stmt::Let(result, blank @ Expr { op: Op::Copy, .. }) = statement else {
                self.statement(statement);
                continue;
            };
            let is_aside = |it: &&Stmt| matches!(it, Stmt::Let(_, expr) if expr.op != Op::Copy && !expr.args.contains(&(*result).into()));
            let (between, next) = after.split_at(after.iter().take_while(is_aside).count());
            match next {
                [Stmt::If(condition, then, otherwise), after @ ..]
                    if *condition != (*result).into() && self.is_result_of(*result, blank, [then, otherwise]) =>
                {
                    between.iter().for_each(|statement| self.statement(statement));
                    self.prepare_for_collection(&next[0]);
                    self.choice(*result, blank, *condition, [then, otherwise]);
                    rest = after;
                }
                _ => self.statement(statement),
            }
        }
        self.flush_all();
    }

    pub fn block(&mut self, block: &[Stmt]) -> Vec<c::Stmt> {
        let outer = std::mem::take(&mut self.out);
        self.depth += 1;
        self.statements(block);
        self.depth -= 1;
        let written = std::mem::replace(&mut self.out, outer);
        declared_names(&written).for_each(|name| self.release_name(name));
        written
    }

    /// The subject of a statement that has blocks, before which all else is written out.
    pub fn subject(&mut self, atom: Atom) -> c::Expr {
        let subject = self.operand(atom, &mut Traits::of(Effect::None));
        self.flush_all();
        subject
    }

    pub fn statement(&mut self, statement: &Stmt) {
        self.prepare_for_collection(statement);
        match statement {
            Stmt::Let(local, expr) | Stmt::Assign(local, expr) if self.function.locals[*local].ty == Type::VOID => {
                self.perform(expr)
            }
            Stmt::Let(local, expr) | Stmt::Assign(local, expr) if let Some(slot) = self.pinned_slot(*local) => {
                let (value, traits) = self.value(expr, Storage::Standard);
                self.make_way_for_assignment(traits.effect);
                self.out.push(slot.assign(value));
            }
            Stmt::Let(local, expr) => {
                if expr.op == Op::Tag {
                    self.selectors.insert(*local, self.type_of(expr.args[0]));
                }
                let (value, traits) = self.value(expr, self.function.locals[*local].storage);
                if self.function.locals[*local].mutable {
                    self.make_way(traits.effect);
                    self.declare(*local, value);
                } else {
                    self.bind(*local, value, traits);
                }
            }
            Stmt::Assign(local, expr) => {
                let (value, traits) = self.value(expr, self.function.locals[*local].storage);
                self.make_way_for_assignment(traits.effect);
                let variable = word(self.name(*local));
                self.out.push(variable.assign(value));
            }
            Stmt::Do(expr) => self.perform(expr),
            Stmt::Return(expr) => self.return_statement(expr),
            Stmt::If(condition, then, otherwise) => {
                let condition = self.subject(*condition);
                self.if_statement(condition, then, otherwise);
            }
            Stmt::Switch(subject, cases, default) => self.switch(*subject, cases, default),
            Stmt::Labeled(label, body) => {
                self.flush_all();
                self.statements(body);
                self.place_label(*label, false);
            }
            Stmt::Loop { label, body, step } => self.plain_loop(*label, body, step),
            &Stmt::For { label, counter, bounds, inclusive, ref body } => {
                self.counted_loop(label, counter, bounds, inclusive, body)
            }
            Stmt::Break(label) => self.jump(*label, false),
            Stmt::Continue(label) => self.jump(*label, true),
            Stmt::Unreachable => {
                self.flush_all();
                self.out.push(c::Stmt::Expr(call("lam_unreachable", [])));
            }
            Stmt::Line(position) => self.mark_position(position),
            Stmt::Raise(..) | Stmt::Try { .. } => unreachable!("`unwinding` has removed these"),
        }
    }

    fn return_statement(&mut self, expr: &Expr) {
        let (ty, passing) = self.result;
        let value = match self.call(expr) {
            Some((call, given, _)) if given == passing && (ty != Type::VOID || passing == Passing::Slot) => Some(call),
            call if ty == Type::VOID => {
                match call {
                    Some((call, ..)) => self.evaluate(call),
                    None => self.perform(expr),
                }
                (passing == Passing::Slot).then(|| word("NULL"))
            }
            call => {
                let value = match call {
                    Some((call, given, _)) => self.unit.receive(call, (ty, given)),
                    None => self.value(expr, self.function.result_storage).0,
                };
                Some(if passing.is_box(self.unit.types, ty) {
                    let roots = self.first_root();
                    self.unit.boxed(value, ty, roots)
                } else {
                    self.unit.pass(value, self.result)
                })
            }
        };
        self.flush_all();
        self.out.push(c::Stmt::Return(value));
    }

    fn if_statement(&mut self, condition: c::Expr, then: &Block, otherwise: &Block) {
        let is_shorter = |one: &Block, other: &Block| diverges(one) && !(diverges(other) && other.len() < one.len());
        if then.is_empty() || !is_shorter(then, otherwise) && otherwise.len() == 1 && otherwise[0].is_exit() {
            return self.ordered_if(condition.negated(), otherwise, then);
        }
        self.ordered_if(condition, then, otherwise);
    }

    fn ordered_if(&mut self, condition: c::Expr, then: &Block, otherwise: &Block) {
        if self.depth >= MOST_NESTED_BRACES && !(then.len() == 1 && then[0].is_exit()) {
            let skip = self.label_names.fresh("otherwise", |_| false);
            let end = (!otherwise.is_empty() && !diverges(then)).then(|| self.label_names.fresh("end_if", |_| false));
            self.out.push(c::Stmt::If(condition.negated(), vec![c::Stmt::Goto(skip.clone())], Vec::new()));
            self.statements(then);
            self.out.extend(end.clone().map(c::Stmt::Goto).into_iter().chain([c::Stmt::Label(skip)]));
            self.statements(otherwise);
            return self.out.extend(end.map(c::Stmt::Label));
        }
        let then_block = self.block(then);
        let else_block = if diverges(then) { Vec::new() } else { self.block(otherwise) };
        self.out.push(c::Stmt::If(condition, then_block, else_block));
        if diverges(then) {
            self.statements(otherwise);
        }
    }

    fn switch(&mut self, atom: Atom, cases: &[Case], default: &Block) {
        let union = atom.as_local().and_then(|local| self.selectors.get(&local));
        let constructors = union.map_or(&[][..], |&union| self.unit.types.constructors(union));
        let mut remaining: Vec<_> = constructors.iter().map(|constructor| Some(constructor.name.as_str())).collect();
        let mut subject = self.subject(atom);
        // C may find a constant here: one whose type is too narrow for a case, or for which clang misses a default.
        let may_be_constant = constructors.is_empty() && !numbers::is_variable(&subject);
        if may_be_constant && self.type_of(atom).as_int().is_some_and(|kind| kind.is_signed() && kind.bits() == 64) {
            subject = subject.cast("ptroff");
        }
        self.targets.push(Target::Switch);
        let mut written = Vec::new();
        for (values, block) in cases.iter().map(|case| (&case.values[..], &case.body)).chain([(&[][..], default)]) {
            let names: Vec<_> = match values {
                [] => remaining.iter().flatten().copied().collect(),
                _ => {
                    values.iter().filter_map(|value| remaining.get_mut(value.as_integer()? as usize)?.take()).collect()
                }
            };
            let mut body = self.block(block);
            if !diverges(block) {
                body.push(c::Stmt::Break);
            }
            let comment = (1..=4).contains(&names.len()).then(|| c::comment(&names.join(", ")));
            written.push(c::Case {
                values: values.iter().map(|&value| self.unit.constant(value)).collect(),
                comment,
                body,
            });
        }
        written.truncate(cases.len() + usize::from(!default.is_empty() || may_be_constant));
        self.targets.pop();
        self.out.push(c::Stmt::Switch(subject, written));
    }
}
