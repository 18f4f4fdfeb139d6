//! Operations that are done for their effect, and the write barrier that follows a store.

use super::body::Body;
use super::c::{self, call, word};
use super::operands::Traits;
use crate::ir::{Atom, Effect, Expr, Op, Storage, Store};
use crate::types::Type;

/// The barrier for a record with more pointers is one call, rather than a store in line for each.
const MOST_TOUCHED_POINTERS: usize = 4;

/// Whether the collector has to learn of a reference that is stored in a place.
#[derive(Clone, Copy, PartialEq)]
enum Barrier {
    Needed,
    /// The place is a global, which every collection scans. But another thread may read it.
    OnlyOrder,
    /// The place is in a frame or a cell that is still being built, or holds no reference.
    Needless,
}

impl Body<'_, '_> {
    pub fn evaluate(&mut self, expr: c::Expr) {
        self.make_way(Effect::Writes);
        self.out.push(c::Stmt::Expr(expr));
    }

    /// Does an operation for its effect.
    pub fn perform(&mut self, expr: &Expr) {
        if let Some(call) = self.call(expr) {
            return self.evaluate(call.expr);
        }
        let traits = &mut Traits::of(Effect::Writes);
        match (expr.op, &expr.args[..]) {
            (Op::Extern(id), args) => {
                let call = self.external(id, args, traits);
                self.evaluate(call);
            }
            (Op::Runtime(function), args) => {
                let call = self.runtime_call(function, args, traits);
                self.evaluate(call);
            }
            (Op::CheckIndex | Op::CheckedElement, operands) => self.check_index(operands),
            (Op::CopyElements, &[from, start, to, at, count]) => self.copy_elements([from, start], [to, at], count),
            (Op::SetField(variant, index), &[owner, value]) if self.unit.types.has_slots(self.type_of(owner)) => {
                self.set_slot(owner, variant, index, value)
            }
            (Op::SetElement, &[_, _, value]) if self.type_of(value) == Type::VOID => self.discard(&expr.args),
            (Op::SetField(..) | Op::SetElement | Op::SetGlobal(_), _) => self.set(expr),
            (Op::Fill, &[hole, value]) => {
                let place = self.operand(hole, traits).cast("void **").prefix("*");
                self.store(place, value, Barrier::Needless);
            }
            (Op::SetOwnership(variant), &[cell, value]) => {
                let place = self.ownership(cell, variant, traits);
                self.store(place, value, Barrier::Needless);
            }
            (Op::SetTag, &[cell, selector]) => self.set_tag(cell, selector),
            // With no local, there is nothing to hold the value in.
            (Op::Hold, args) => self.discard(args),
            (op, args) if self.unit.program.effect(op) < Effect::Writes => self.discard(args),
            _ => unreachable!("the effect of {expr:?} has no C"),
        }
    }

    fn set_tag(&mut self, cell: Atom, selector: Atom) {
        let place = self.operand(cell, &mut Traits::of(Effect::Writes)).arrow("sel");
        if !selector.is_constant() {
            return self.store(place, selector, Barrier::Needless);
        }
        let name = self.unit.constant_or_selector(selector, Some(self.type_of(cell)));
        self.evaluate(place.binary("=", name));
    }

    /// A store to a global, a member or an element, or to a part of the record that lies there.
    fn set(&mut self, expr: &Expr) {
        let (store, traits) = (expr.as_store().expect("it is a store"), &mut Traits::of(Effect::Writes));
        self.steady_if_record(store.value);
        let (whole, barrier) = match (expr.op, store.place) {
            (Op::SetGlobal(global), _) => (self.unit.global(global), Barrier::OnlyOrder),
            (Op::SetField(_, index), &[owner]) => {
                let cell = self.operand(owner, traits);
                (self.unit.member(cell, self.type_of(owner), index), self.barrier_in(owner))
            }
            (_, place) => (self.element(place[0], place[1], traits), Barrier::Needed),
        };
        let ty = self.unit.program.expr_type(&self.function.locals, &expr.read_of_stored().expect("it is a store"));
        let place = self.unit.follow(whole, ty, store.field_indexes());
        self.store(place, store.value, barrier);
    }

    /// `Op::WithPart`, on a variable that already holds the rest of the record.
    pub fn set_part(&mut self, variable: c::Expr, store: Store<'_>) {
        let value = self.operand(store.value, &mut Traits::of(Effect::None)).implicit();
        self.flush_all();
        let place = self.unit.follow(variable, self.type_of(store.place[0]), store.field_indexes());
        self.out.push(place.assign(value));
    }

    fn barrier_in(&self, cell: Atom) -> Barrier {
        if self.storage_of(cell) == Storage::Stack { Barrier::Needless } else { Barrier::Needed }
    }

    fn set_slot(&mut self, owner: Atom, variant: u32, index: u32, value: Atom) {
        self.steady_if_record(value);
        let (types, traits) = (self.unit.types, &mut Traits::of(Effect::Writes));
        let (owner_type, value_type) = (self.type_of(owner), self.type_of(value));
        let cell = self.operand(owner, traits);
        let place = self.unit.settable_slot(cell, owner_type, variant, index);
        let is_integer = !self.unit.is_pointer(value_type) && !types.is_boxed_in_slots(value_type);
        if is_integer {
            let slot = call("lam_slot", [self.operand(value, traits)]);
            return self.evaluate(place.binary("=", slot));
        }
        self.store(place, value, self.barrier_in(owner));
    }

    /// The barrier for a record mentions its place again, so that must have no operand that is held back.
    fn steady_if_record(&mut self, value: Atom) {
        if self.unit.types.is_record(self.type_of(value)) {
            self.flush_all();
        }
    }

    fn store(&mut self, place: c::Expr, value: Atom, barrier: Barrier) {
        let (ty, operand) = (self.type_of(value), self.operand(value, &mut Traits::of(Effect::Writes)).implicit());
        self.make_way(Effect::Writes);
        if barrier == Barrier::Needless || value.is_constant() || !self.needs_barrier(ty) {
            self.out.push(place.assign(operand));
        } else if barrier == Barrier::OnlyOrder {
            self.publish(place, operand);
        } else if self.unit.types.is_record(ty) {
            self.publish(place.clone(), operand);
            self.touch_record(place, ty);
        } else {
            self.out.push(c::Stmt::Macro(call("lam_store", [place, operand])));
        }
    }

    fn publish(&mut self, place: c::Expr, value: c::Expr) {
        self.out.push(match self.unit.program.has_threads() {
            true => c::Stmt::Macro(call("lam_publish", [place, value])),
            false => place.assign(value),
        });
    }

    fn touch_record(&mut self, place: c::Expr, ty: Type) {
        let pointers = self.unit.pointers_in(&place, ty);
        if pointers.len() > MOST_TOUCHED_POINTERS || !self.unit.types.is_row_of_fields(ty) {
            let size = word(self.unit.types.layout(ty).size);
            return self.out.push(c::Stmt::Expr(call("lam_touch_range", [place.prefix("&"), size])));
        }
        self.out.extend(pointers.into_iter().map(|pointer| c::Stmt::Expr(call("lam_touch", [pointer.prefix("&")]))));
    }

    pub fn needs_barrier(&self, stored: Type) -> bool {
        self.unit.types.layout(stored).holds_pointers
    }

    /// Evaluates operands whose operation needs no code.
    fn discard(&mut self, atoms: &[Atom]) {
        for &atom in atoms {
            if !atom.is_constant() && self.type_of(atom) != Type::VOID {
                let unused = self.operand(atom, &mut Traits::of(Effect::None)).cast("void");
                self.evaluate(unused);
            }
        }
    }
}
