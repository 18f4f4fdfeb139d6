//! Nests expressions again. A local that is read once is *held back*, and written where it is read, for as long as
//! nothing in between could tell the difference. Otherwise it is *flushed*: declared as a C variable.
//!
//! ```text
//! let a = p.x;  let b = a * t;  return f(b);           return f(p->x * t);
//! ```
//!
//! C evaluates operands in any order. So of all that is held back, either one expression writes and none reads
//! memory, or none writes. Whatever may collect counts as writing. A bounds check counts as reading, but at most one is
//! held back, and it is flushed before any load that may rely on it.

use super::body::Body;
use super::c::{self, word};
use crate::ir::{Atom, Effect, LocalId, Storage};
use crate::types::Type;

const MOST_PENDING: usize = 16;
const MOST_NESTING: u32 = 8;
/// A wider expression is easier to read under the name that the source gave it.
const WIDEST_NAMED_VALUE: usize = 60;
/// A wider `?:` would most likely be split over lines, in the middle of the expression around it.
const WIDEST_INNER_CHOICE: usize = 80;

/// What evaluating a C expression involves.
#[derive(Clone, Copy)]
pub struct Traits {
    pub effect: Effect,
    /// Whether it has a bounds check, which may end the program.
    pub checks_index: bool,
    reads_variables: bool,
    /// Whether it uses a reference, which a collection before it might free.
    uses_references: bool,
    pub nesting: u32,
}

impl Traits {
    pub fn of(effect: Effect) -> Self {
        Self { effect, checks_index: false, reads_variables: false, uses_references: false, nesting: 1 }
    }

    /// For an expression whose operands are not known.
    pub fn of_any_operands(effect: Effect) -> Self {
        Self { reads_variables: true, uses_references: true, ..Self::of(effect) }
    }

    fn add_operand(&mut self, operand: Self) {
        self.effect = self.effect.max(operand.effect);
        self.checks_index |= operand.checks_index;
        self.reads_variables |= operand.reads_variables;
        self.uses_references |= operand.uses_references;
        self.nesting = self.nesting.max(operand.nesting + 1);
    }
}

/// A local that is held back.
pub struct Pending {
    local: LocalId,
    value: c::Expr,
    traits: Traits,
    /// How many inlined bodies had been noted by then.
    inlinings_noted: usize,
}

impl Body<'_, '_> {
    pub fn type_of(&self, atom: Atom) -> Type {
        self.unit.program.atom_type(&self.function.locals, atom)
    }

    pub fn storage_of(&self, atom: Atom) -> Storage {
        atom.as_local().map_or(Storage::Standard, |local| self.function.locals[local].storage)
    }

    /// An operand, adding to `traits` what its evaluation involves.
    pub fn operand(&mut self, atom: Atom, traits: &mut Traits) -> c::Expr {
        let ty = self.type_of(atom);
        if ty == Type::VOID {
            return word(0);
        }
        let Atom::Local(local) = atom else { return self.constant(atom) };
        traits.uses_references |= self.unit.types.layout(ty).holds_pointers;
        if let Some(place) = self.pending.iter().position(|pending| pending.local == local) {
            let pending = self.pending.remove(place);
            traits.add_operand(pending.traits);
            return pending.value;
        }
        traits.reads_variables |= self.function.locals[local].mutable;
        match self.pinned_slot(local) {
            Some(slot) => self.unit.typed(slot, ty),
            None => word(self.name(local)),
        }
    }

    /// An operand that may be written more than once, or late. Nothing is held back afterwards.
    pub fn steady_operand(&mut self, atom: Atom) -> c::Expr {
        self.flush_all();
        self.operand(atom, &mut Traits::of(Effect::None))
    }

    /// The operand of a statement that has blocks. Nothing is held back afterwards.
    pub fn subject(&mut self, atom: Atom) -> c::Expr {
        let subject = self.operand(atom, &mut Traits::of(Effect::None));
        self.flush_all();
        subject
    }

    /// Gives a local its value, now or where it is read.
    pub fn bind(&mut self, id: LocalId, value: c::Expr, traits: Traits) {
        self.make_way(traits.effect);
        if self.needs_variable(id, &value) || traits.nesting > MOST_NESTING {
            return self.declare(id, value);
        }
        if self.pending.len() == MOST_PENDING {
            self.flush_all();
        }
        self.pending.push(Pending { local: id, value, traits, inlinings_noted: self.noted_inlinings.len() });
    }

    fn needs_variable(&self, id: LocalId, value: &c::Expr) -> bool {
        let (local, usage) = (self.function.locals[id], self.usage[id.index()]);
        let keeps_name = self.is_for_debugger(id) || local.name.is_some() && value.width() > WIDEST_NAMED_VALUE;
        usage.reads != 1 || usage.is_rooted || local.storage == Storage::Stack || keeps_name
    }

    /// Flushes whatever must happen before something with this effect.
    pub fn make_way(&mut self, effect: Effect) {
        let conflicts = |held: Effect| held.min(effect) != Effect::None && held.max(effect) == Effect::Writes;
        self.flush(|held| conflicts(held.traits.effect));
    }

    pub fn make_way_for_assignment(&mut self, effect: Effect) {
        self.make_way(effect);
        self.flush(|held| held.traits.reads_variables);
    }

    /// Flushes a bounds check, before a load that may rely on it or another check that must not fail first.
    pub fn flush_checks(&mut self) {
        self.flush(|held| held.traits.checks_index);
    }

    /// Flushes any call or allocation, since one would overwrite what is stored for the next.
    pub fn flush_writes(&mut self) {
        self.flush(|held| held.traits.effect == Effect::Writes);
    }

    /// Before a safepoint, flushes whatever uses a reference, except for the safepoint's own operands.
    pub fn flush_references(&mut self, operands: &[Atom]) {
        self.flush(|held| held.traits.uses_references && !operands.contains(&held.local.into()));
    }

    /// Flushes a long `?:`, which is hard to read as an operator's operand.
    pub fn flush_wide_choices(&mut self) {
        self.flush(|held| matches!(held.value, c::Expr::Conditional(_)) && held.value.width() > WIDEST_INNER_CHOICE);
    }

    pub fn flush_all(&mut self) {
        self.flush(|_| true);
    }

    fn flush(&mut self, must_go: impl Fn(&Pending) -> bool) {
        let flushed: Vec<_> = self.pending.extract_if(.., |pending| must_go(pending)).collect();
        for pending in flushed {
            // The comment for an inlined body is not about what was held back before it.
            let is_older = pending.inlinings_noted < self.noted_inlinings.len();
            let comment = self.out.pop_if(|last| is_older && matches!(last, c::Stmt::Comment(_)));
            self.declare(pending.local, pending.value);
            self.out.extend(comment);
        }
    }
}
