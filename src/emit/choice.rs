//! Writes an `If` that only chooses a variable's value as `?:`, `&&` or `||`.
//!
//! ```text
//! var t = false;                               if (n < 0 && is_exact) ...
//! if (n < 0) t = is_exact;
//! if (t) ...
//! ```

use super::body::Body;
use super::c::{self, word};
use super::concise;
use super::control::MOST_NESTED_BRACES;
use super::operands::Traits;
use crate::ir::{Atom, Block, Effect, Expr, InitialValue, LocalId, Op, Stmt, Storage, each_stmt};
use crate::types::Type;

const MOST_NESTED_CONDITIONALS: u32 = 6;

/// The variable of a choice, as the C of its branches knows it.
struct Chosen {
    variable: c::Expr,
    initial: c::Expr,
    ty: Type,
}

impl Chosen {
    /// The variable's value after a block, if the block does nothing else.
    fn value_after(&self, block: &[c::Stmt]) -> Option<c::Expr> {
        match c::without_comments(block)[..] {
            [] => Some(self.initial.clone()),
            [c::Stmt::If(condition, then, otherwise)] => {
                let (then, otherwise) = (self.value_after(then)?, self.value_after(otherwise)?);
                let value = condition.clone().choose(then, otherwise, self.ty);
                (value.conditional_depth() <= MOST_NESTED_CONDITIONALS).then_some(value)
            }
            [only] => only.as_assignment().filter(|(place, _)| **place == self.variable).map(|(_, it)| it.clone()),
            _ => None,
        }
    }

    /// Where a branch does other things and then chooses a `bool`, makes one assignment of that choice.
    fn shorten_endings(&self, fork: &mut c::Stmt) {
        let c::Stmt::If(_, then, otherwise) = fork else { return };
        for last in [then, otherwise].into_iter().filter_map(|branch| branch.last_mut()) {
            match self.value_after(std::slice::from_ref(last)).filter(|_| self.ty == Type::BOOL) {
                Some(value) => *last = self.variable.clone().assign(value),
                None => self.shorten_endings(last),
            }
        }
    }
}

/// The constant that a branch assigns, if that is all that it does.
fn constant_assigned(branch: &Block, variable: LocalId) -> Option<Atom> {
    match &branch[..] {
        [Stmt::Assign(local, value)] if *local == variable => value.as_copy().filter(|atom| atom.is_constant()),
        _ => None,
    }
}

impl Body<'_, '_> {
    /// If a variable's scope starts by choosing its only value, writes the declaration and that choice. Gives the
    /// statements after them.
    pub fn choice<'b>(&mut self, result: LocalId, initial: &Expr, scope: &'b [Stmt]) -> Option<&'b [Stmt]> {
        let is_candidate = matches!(initial.as_copy(), Some(Atom::Bits(..)))
            && self.is_ordinary_variable(result)
            && self.depth < MOST_NESTED_BRACES;
        if !is_candidate {
            return None;
        }
        let (asides, rest) = scope.split_at(scope.iter().take_while(|it| self.is_aside(it, result)).count());
        let (fork @ Stmt::If(condition, then, otherwise), after) = rest.split_first()? else { return None };
        let is_read_first = *condition == result.into() || self.is_rooted_before(fork, result);
        if is_read_first || !self.is_only_assigned_in(result, [then, otherwise]) {
            return None;
        }
        for aside in asides {
            self.note_inlining(aside);
            self.statement(aside);
        }
        self.note_inlining(fork);
        self.choose(result, initial.args[0], fork);
        Some(after)
    }

    /// Whether a statement between a variable's declaration and its `If` may go before the declaration.
    fn is_aside(&self, statement: &Stmt, result: LocalId) -> bool {
        let Stmt::Let(_, expr) = statement else { return false };
        expr.op != Op::Copy && !expr.args.contains(&result.into()) && !self.is_rooted_before(statement, result)
    }

    /// Whether the branches have every assignment of a local, and no read of it.
    fn is_only_assigned_in(&self, local: LocalId, branches: [&Block; 2]) -> bool {
        let (mut assignments, mut is_read) = (0, false);
        for branch in branches {
            each_stmt(branch, &mut |statement| {
                assignments += u32::from(statement.target() == Some(local));
                is_read |= statement.atoms().contains(&local.into());
            });
        }
        !is_read && assignments == self.usage[local.index()].assignments
    }

    /// Whether the branches are single expressions is known only once they are written.
    fn choose(&mut self, result: LocalId, initial: Atom, fork: &Stmt) {
        let Stmt::If(condition, then, otherwise) = fork else { unreachable!("a choice is an `If`") };
        let local = self.function.locals[result];
        let fate = InitialValue::of(result, std::slice::from_ref(fork));
        let default =
            [otherwise, then].into_iter().find_map(|it| constant_assigned(it, result)).filter(|_| fate.is_dead);

        self.jumps.jump_after = None;
        self.prepare_for_collection(fork);
        let mut traits = self.traits_of_branches(fork);
        let condition = self.operand(*condition, &mut traits);
        self.flush_all();
        let initial = self.stored_operand(default.unwrap_or(initial), local.storage, &mut Traits::of(Effect::None));
        let chosen = Chosen { variable: word(self.name(result)), initial: initial.implicit(), ty: local.ty };
        // A branch that only assigns the default has nothing left to do.
        let is_needless = |branch| default.is_some() && constant_assigned(branch, result) == default;
        let [then, otherwise] = [then, otherwise].map(|it| if is_needless(it) { Vec::new() } else { self.block(it) });
        let mut written = [c::Stmt::If(condition, then, otherwise)];

        if let Some(value) = chosen.value_after(&written) {
            return self.bind_choice(result, value, traits);
        }
        let has_initialiser = default.is_some() || !fate.is_dead;
        if has_initialiser && !fate.is_replaced_twice {
            chosen.shorten_endings(&mut written[0]);
        }
        let declaration = self.declaration(result);
        self.out.push(c::Stmt::Declare(declaration, has_initialiser.then_some(chosen.initial)));
        let [c::Stmt::If(condition, then, otherwise)] = written else { unreachable!("it is still an `if`") };
        self.out.push(concise::if_statement(condition, then, otherwise));
    }

    fn traits_of_branches(&self, fork: &Stmt) -> Traits {
        let mut traits = Traits::of_any_operands(Effect::Reads);
        each_stmt(std::slice::from_ref(fork), &mut |statement| match statement.expr().map(|expr| expr.op) {
            _ if self.is_safepoint(statement) => traits.effect = Effect::Writes,
            Some(Op::CheckedElement) => traits.checks_index = true,
            Some(op) => traits.effect = traits.effect.max(self.unit.program.effect(op)),
            None => {}
        });
        traits
    }

    fn bind_choice(&mut self, result: LocalId, mut value: c::Expr, mut traits: Traits) {
        let local = self.function.locals[result];
        traits.nesting = 2 * value.conditional_depth();
        if local.storage != Storage::Flat {
            // The branches' values have lost their casts from `void *`.
            value = self.unit.typed(value, local.ty);
        }
        self.forget_name(result);
        self.bind(result, value, traits);
    }
}
