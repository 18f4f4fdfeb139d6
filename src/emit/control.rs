//! Statements. Loops are loops and `switch` is `switch`; `goto` is for the jumps that C has no other word for.

use super::body::Body;
use super::c::{self, call, word};
use super::calls::Passing;
use super::numbers;
use super::operands::Traits;
use crate::ir::{Atom, Block, Case, Effect, Expr, Label, LocalId, Op, Stmt, Storage, diverges, each_stmt};
use crate::types::Type;

/// Past this depth an `if` is written flat, since C compilers limit nesting.
const MOST_NESTED_BRACES: usize = 48;
const MOST_NESTED_CONDITIONALS: u32 = 6;

/// What C's `break` and `continue` would refer to.
pub enum Target {
    Switch,
    Loop { label: Label, can_continue: bool },
}

fn conditional_depth(expr: &c::Expr) -> u32 {
    match expr {
        c::Expr::Conditional(parts) => 1 + parts.iter().map(conditional_depth).max().unwrap_or(0),
        c::Expr::Binary("&&" | "||", parts) => 1 + parts.iter().map(conditional_depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// The value that a block assigns to a variable, if that is all that it does.
fn assigned_value<'b>(block: &'b [c::Stmt], variable: &c::Expr) -> Option<&'b c::Expr> {
    match block {
        [c::Stmt::Expr(c::Expr::Binary("=", sides))] if sides[0] == *variable => Some(&sides[1]),
        _ => None,
    }
}

/// The variables that a block itself declares.
fn declared_names(block: &[c::Stmt]) -> impl Iterator<Item = &str> {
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
                    self.choice(*result, blank, *condition, [then, otherwise]);
                    rest = after;
                }
                _ => self.statement(statement),
            }
        }
        self.flush_all();
    }

    fn block(&mut self, block: &[Stmt]) -> Vec<c::Stmt> {
        let outer = std::mem::take(&mut self.out);
        self.depth += 1;
        self.statements(block);
        self.depth -= 1;
        let written = std::mem::replace(&mut self.out, outer);
        declared_names(&written).for_each(|name| self.release_name(name));
        written
    }

    /// The subject of a statement that has blocks, before which all else is written out.
    fn subject(&mut self, atom: Atom) -> c::Expr {
        let subject = self.operand(atom, &mut Traits::of(Effect::None));
        self.flush_all();
        subject
    }

    pub fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Let(local, expr) | Stmt::Assign(local, expr) if self.function.locals[*local].ty == Type::VOID => {
                self.perform(expr)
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
                let never_returns = |name: &c::Expr| [word("lam_fail"), word("lam_uncaught")].contains(name);
                if !matches!(self.out.last(), Some(c::Stmt::Expr(c::Expr::Call(name, _))) if never_returns(name)) {
                    self.out.push(c::Stmt::Expr(call("lam_unreachable", [])));
                }
            }
            Stmt::Line(span) => {
                self.flush_all();
                let sources = self.unit.context.sources;
                let path = c::string_literal(sources.files[span.file].path.as_os_str().as_encoded_bytes());
                self.out.push(c::Stmt::Line(format!("#line {} {path}", sources.line(*span))));
            }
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
                Some(self.unit.pass(value, self.result))
            }
        };
        self.flush_all();
        self.out.push(c::Stmt::Return(value));
    }

    /// Whether a temporary exists only to take a value from each way of the `If` that follows it.
    fn is_result_of(&self, result: LocalId, blank: &Expr, ways: [&Block; 2]) -> bool {
        let local = self.function.locals[result];
        let assigns = |way: &&Block| {
            matches!(way.last(), Some(Stmt::Assign(it, _)) if *it == result) || matches!(way.last(), Some(Stmt::If(..)))
        };
        let is_blank = matches!(blank.as_copy(), Some(Atom::Bits(..)));
        is_blank
            && local.name.is_none()
            && local.ty != Type::VOID
            && self.depth < MOST_NESTED_BRACES
            && ways.iter().all(assigns)
            && self.assigned_only_in(result, ways)
    }

    fn assigned_only_in(&self, local: LocalId, ways: [&Block; 2]) -> bool {
        let (mut count, mut is_read) = (0, false);
        for way in ways {
            each_stmt(way, &mut |statement| {
                count += u32::from(statement.target() == Some(local));
                is_read |= statement.atoms().contains(&local.into());
            });
        }
        !is_read && count == self.assignments[local.index()]
    }

    /// Writes such an `If` as `?:`, `&&` or `||`, where its ways are single expressions.
    fn choice(&mut self, result: LocalId, blank: &Expr, condition: Atom, ways: [&Block; 2]) {
        let condition = self.subject(condition);
        let variable = word(self.name(result));
        let [then, otherwise] = ways.map(|way| self.block(way));
        match self.as_expression(result, &condition, &then, &otherwise, &variable) {
            Some(value) => {
                let traits = Traits::unknown(2 * conditional_depth(&value));
                self.bind(result, value, traits);
            }
            None => {
                let (blank, _) = self.value(blank, self.function.locals[result].storage);
                self.declare(result, blank);
                self.out.push(c::Stmt::If(condition, then, otherwise));
            }
        }
    }

    fn as_expression(
        &mut self,
        result: LocalId,
        condition: &c::Expr,
        then: &[c::Stmt],
        otherwise: &[c::Stmt],
        variable: &c::Expr,
    ) -> Option<c::Expr> {
        let mut way = |block: &[c::Stmt]| match block {
            [c::Stmt::If(condition, then, otherwise)] => {
                self.as_expression(result, condition, then, otherwise, variable)
            }
            _ => assigned_value(block, variable).cloned(),
        };
        let (then, otherwise, ty) = (way(then)?, way(otherwise)?, self.function.locals[result].ty);
        let value = match (ty, &then, &otherwise) {
            (Type::BOOL, _, c::Expr::Word(zero)) if zero == "0" => condition.clone().binary("&&", then),
            (Type::BOOL, c::Expr::Word(one), _) if one == "1" => condition.clone().binary("||", otherwise),
            _ => c::Expr::Conditional(Box::new([condition.clone(), then, otherwise])),
        };
        // Its ways have lost their casts from `void *`.
        let is_pointer = self.function.locals[result].storage != Storage::Flat && self.unit.is_pointer(ty);
        (conditional_depth(&value) <= MOST_NESTED_CONDITIONALS)
            .then(|| if is_pointer { self.unit.typed(value, ty) } else { value })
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

    fn jump(&mut self, label: Label, is_continue: bool) {
        self.flush_all();
        let innermost = self.targets.iter().rfind(|target| !is_continue || matches!(target, Target::Loop { .. }));
        let jump = match innermost {
            Some(&Target::Loop { label: it, .. }) if it == label && !is_continue => c::Stmt::Break,
            Some(&Target::Loop { label: it, can_continue: true }) if it == label => c::Stmt::Continue,
            _ => {
                let wish = if is_continue { "next" } else { "done" };
                c::Stmt::Goto(
                    self.labels
                        .entry((label, is_continue))
                        .or_insert_with(|| self.label_names.fresh(wish, |_| false))
                        .clone(),
                )
            }
        };
        self.out.push(jump);
    }

    fn place_label(&mut self, label: Label, is_continue: bool) {
        self.out.extend(self.labels.remove(&(label, is_continue)).map(c::Stmt::Label));
    }

    fn loop_body(&mut self, label: Label, can_continue: bool, block: &Block) -> Vec<c::Stmt> {
        self.targets.push(Target::Loop { label, can_continue });
        let mut body = self.block(block);
        self.targets.pop();
        body.extend(self.labels.remove(&(label, true)).map(c::Stmt::Label));
        body
    }

    fn plain_loop(&mut self, label: Label, body: &Block, step: &Block) {
        self.flush_all();
        let step = self.loop_body(label, false, step);
        // The step may come to share the body's braces.
        declared_names(&step).for_each(|name| self.names.reserve(name));
        // `lam_store` is a statement, though it looks like a call.
        let as_expr = |it: &c::Stmt| match it {
            c::Stmt::Expr(expr) if !matches!(expr, c::Expr::Call(name, _) if **name == word("lam_store")) => {
                Some(expr.clone())
            }
            _ => None,
        };
        let header_step: Option<Vec<_>> = step.iter().map(as_expr).collect();
        let mut body = self.loop_body(label, header_step.is_some(), body);
        let condition = match body.first() {
            Some(c::Stmt::If(leaves, then, otherwise)) if *then == [c::Stmt::Break] && otherwise.is_empty() => {
                Some(leaves.clone().negated())
            }
            _ => None,
        };
        body.drain(..usize::from(condition.is_some()));
        body.extend(step.into_iter().filter(|_| header_step.is_none()));
        self.out.push(c::Stmt::For { init: None, condition, step: header_step.unwrap_or_default(), body });
        self.place_label(label, false);
    }

    fn counted_loop(&mut self, label: Label, counter: LocalId, bounds: [Atom; 2], inclusive: bool, body: &Block) {
        let [from, mut to] = bounds.map(|bound| self.steady_operand(bound));
        let ty = self.function.locals[counter].ty;
        if bounds[1].as_local().is_some_and(|local| self.function.locals[local].mutable) {
            let end = self.fresh_name("end");
            self.out.push(c::Stmt::Declare(c::declaration(&self.unit.c_type(ty), &end), Some(to)));
            to = word(end);
        }
        let (init, variable) = (Some((self.declaration(counter), from.clone())), word(self.name(counter)));
        let step = vec![c::Expr::Postfix(Box::new(variable.clone()), "++".into())];
        let greatest = ty.as_int().map_or(u8::MAX.into(), |kind| kind.max());
        let statement = if !inclusive || bounds[1].as_integer().is_some_and(|last| last < greatest) {
            let condition = Some(variable.binary(if inclusive { "<=" } else { "<" }, to));
            c::Stmt::For { init, condition, step, body: self.loop_body(label, true, body) }
        } else {
            // The counter must not step past the type's greatest value.
            let mut body = self.loop_body(label, false, body);
            body.push(c::Stmt::If(variable.binary("==", to.clone()), vec![c::Stmt::Break], Vec::new()));
            c::Stmt::If(from.binary("<=", to), vec![c::Stmt::For { init, condition: None, step, body }], Vec::new())
        };
        self.out.push(statement);
        let name = self.name(counter);
        self.release_name(&name);
        self.place_label(label, false);
    }
}
