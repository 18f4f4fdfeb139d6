//! Nests expressions again. A temporary that is read once is held back, and written where it is read, for as long as
//! nothing in between could tell the difference.
//!
//! C evaluates operands in any order. So of all that is held back, either one expression writes and none reads
//! memory, or none writes. Whatever may collect counts as writing.

use super::body::Body;
use super::c::{self, word};
use crate::ir::{Atom, Data, Effect, LocalId, Storage};
use crate::types::Type;

const MOST_PENDING: usize = 16;
const MOST_NESTING: u32 = 8;

/// What evaluating a C expression involves.
#[derive(Clone, Copy)]
pub struct Traits {
    pub effect: Effect,
    reads_variables: bool,
    /// Whether it uses a reference, which a collection before it might free.
    uses_references: bool,
    nesting: u32,
}

impl Traits {
    pub fn of(effect: Effect) -> Self {
        Self { effect, reads_variables: false, uses_references: false, nesting: 1 }
    }

    /// Assumes the worst.
    pub fn unknown(nesting: u32) -> Self {
        Self { effect: Effect::Writes, reads_variables: true, uses_references: true, nesting }
    }
}

pub struct Pending {
    local: LocalId,
    value: c::Expr,
    traits: Traits,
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
        let local = match atom {
            _ if self.type_of(atom) == Type::VOID => return word(0),
            Atom::Local(local) => local,
            _ => return self.constant(atom),
        };
        let ty = self.function.locals[local].ty;
        traits.uses_references |= self.unit.types.layout(ty).holds_pointers;
        let Some(place) = self.pending.iter().position(|pending| pending.local == local) else {
            traits.reads_variables |= self.function.locals[local].mutable;
            return match self.pinned_slot(local) {
                Some(slot) => self.unit.typed(slot, ty),
                None => word(self.name(local)),
            };
        };
        let pending = self.pending.remove(place);
        traits.effect = traits.effect.max(pending.traits.effect);
        traits.reads_variables |= pending.traits.reads_variables;
        traits.uses_references |= pending.traits.uses_references;
        traits.nesting = traits.nesting.max(pending.traits.nesting + 1);
        pending.value
    }

    /// An operand that may be written more than once, or late. Nothing is held back afterwards.
    pub fn steady_operand(&mut self, atom: Atom) -> c::Expr {
        self.flush_all();
        self.operand(atom, &mut Traits::of(Effect::None))
    }

    fn constant(&mut self, atom: Atom) -> c::Expr {
        match (atom, self.unit.program.static_data(atom)) {
            (Atom::Static(id), Some(Data::Site(site))) if self.unit.context.is_split => {
                let name = format!("{}_site_{}", self.unit.context.function_names[self.id.index()], self.sites.len());
                word(self.sites.entry(id).or_insert_with(|| self.unit.shared_site(name, site)))
            }
            _ => self.unit.constant(atom),
        }
    }

    /// Gives a local its value, now or where it is read.
    pub fn bind(&mut self, id: LocalId, value: c::Expr, traits: Traits) {
        let local = self.function.locals[id];
        self.make_way(traits.effect);
        let is_plain = local.name.is_none() && local.storage != Storage::Stack && self.reads[id.index()] == 1;
        if !is_plain || traits.nesting > MOST_NESTING {
            return self.declare(id, value);
        }
        if self.pending.len() == MOST_PENDING {
            self.flush_all();
        }
        self.pending.push(Pending { local: id, value, traits });
    }

    /// Writes out whatever must happen before something with this effect.
    pub fn make_way(&mut self, effect: Effect) {
        let conflicts = |held: Effect| held.min(effect) != Effect::None && held.max(effect) == Effect::Writes;
        self.flush(|held| conflicts(held.traits.effect));
    }

    pub fn make_way_for_assignment(&mut self, effect: Effect) {
        self.make_way(effect);
        self.flush(|held| held.traits.reads_variables);
    }

    /// Writes out any call or allocation, since one would overwrite what is stored for the next.
    pub fn flush_writes(&mut self) {
        self.flush(|held| held.traits.effect == Effect::Writes);
    }

    /// Before a safepoint, writes out whatever uses a reference, except for the safepoint's own operands.
    pub fn flush_references(&mut self, operands: &[Atom]) {
        self.flush(|held| held.traits.uses_references && !operands.contains(&held.local.into()));
    }

    pub fn flush_all(&mut self) {
        self.flush(|_| true);
    }

    fn flush(&mut self, must_go: impl Fn(&Pending) -> bool) {
        for pending in self.pending.extract_if(.., |pending| must_go(pending)).collect::<Vec<_>>() {
            self.declare(pending.local, pending.value);
        }
    }
}
