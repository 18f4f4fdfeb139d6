//! Operations that are done for their effect, and the write barrier that follows a store.

use super::body::Body;
use super::c::{self, call, word};
use super::operands::Traits;
use crate::ir::{Atom, Effect, Expr, Op, Storage};
use crate::types::Type;

impl Body<'_, '_> {
    pub fn evaluate(&mut self, expr: c::Expr) {
        self.make_way(Effect::Writes);
        self.out.push(c::Stmt::Expr(expr));
    }

    /// Does an operation for its effect.
    pub fn perform(&mut self, expr: &Expr) {
        let mut traits = Traits::of(Effect::Writes);
        if let Some((call, ..)) = self.call(expr) {
            return self.evaluate(call);
        }
        let stored = expr.args.last().map(|&value| self.type_of(value));
        if matches!(expr.op, Op::SetField(..) | Op::SetElement)
            && stored.is_some_and(|ty| self.unit.types.is_c_struct(ty))
        {
            // The place may be written twice.
            self.flush_all();
        }
        let (place, value) = match (expr.op, &expr.args[..]) {
            (Op::Extern(_) | Op::Runtime(_), _) => {
                let call = self.external(expr, &mut traits);
                return self.evaluate(call);
            }
            (Op::CopyElements, &[from, start, to, at, count]) => {
                return self.copy_elements([from, start], [to, at], count);
            }
            (Op::SetGlobal(global), &[value]) => (self.unit.global(global), value),
            (Op::Fill, &[hole, value]) => (self.operand(hole, &mut traits).cast("void **").prefix("*"), value),
            (Op::SetField(variant, index), &[owner, value]) => {
                let (ty, operand) = (self.type_of(owner), self.operand(owner, &mut traits));
                let place = self.unit.settable_field(operand, ty, variant, index);
                if self.unit.types.has_slots(ty)
                    && stored.is_some_and(|ty| !self.unit.is_pointer(ty) && !self.unit.types.is_boxed_in_slots(ty))
                {
                    let slot = call("lam_slot", [self.operand(value, &mut traits)]);
                    return self.evaluate(place.binary("=", slot));
                }
                (place, value)
            }
            (Op::SetTag, &[cell, selector]) => (self.operand(cell, &mut traits).arrow("sel"), selector),
            (Op::SetOwnership(variant), &[cell, word]) => (self.ownership(cell, variant, &mut traits), word),
            (Op::SetElement, &[container, index, value]) if stored != Some(Type::VOID) => {
                (self.element(container, index, &mut traits), value)
            }
            _ => return self.discard(&expr.args),
        };
        let (ty, operand) = (self.type_of(value), self.operand(value, &mut traits).implicit());
        self.make_way(Effect::Writes);
        let is_in_heap = !matches!(expr.op, Op::SetGlobal(_)) && self.storage_of(expr.args[0]) != Storage::Stack;
        if !is_in_heap || expr.op == Op::Fill || value.is_constant() || !self.needs_barrier(ty) {
            self.out.push(place.assign(operand));
        } else if self.unit.types.is_c_struct(ty) {
            self.out.push(place.clone().assign(operand));
            self.out.push(c::Stmt::Expr(call(
                "lam_touch_range",
                [place.prefix("&"), word(self.unit.types.layout(ty).size)],
            )));
        } else {
            self.out.push(c::Stmt::Macro(call("lam_store", [place, operand])));
        }
    }

    pub fn needs_barrier(&self, stored: Type) -> bool {
        self.unit.types.layout(stored).holds_pointers && !self.unit.program.c_stores_references
    }

    /// Evaluates operands whose operation needs no code.
    fn discard(&mut self, atoms: &[Atom]) {
        for &atom in atoms.iter().filter(|atom| !atom.is_constant()) {
            if self.type_of(atom) != Type::VOID {
                let unused = self.operand(atom, &mut Traits::of(Effect::None)).cast("void");
                self.evaluate(unused);
            }
        }
    }
}
