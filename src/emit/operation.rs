//! Each operation of the IR that has a value, as a C expression.

use super::body::Body;
use super::c::{self, call, word};
use super::numbers;
use super::operands::Traits;
use crate::ir::{Atom, Effect, Expr, FunctionId, Op, Storage, Store, field_indexes};
use crate::operator::BinaryOp;
use crate::types::Type;

impl Body<'_, '_> {
    fn operands(&mut self, atoms: &[Atom], traits: &mut Traits) -> Vec<c::Expr> {
        atoms.iter().map(|&atom| self.operand(atom, traits)).collect()
    }

    /// An operand in the storage that is wanted, which only a blank can lack.
    pub fn stored_operand(&mut self, atom: Atom, storage: Storage, traits: &mut Traits) -> c::Expr {
        match atom {
            Atom::Bits(ty, _) if storage == Storage::Flat => self.unit.zero_struct(ty, storage),
            _ => self.operand(atom, traits),
        }
    }

    /// An operation's value in the given storage, and what evaluating it involves.
    pub fn value(&mut self, expr: &Expr, storage: Storage) -> (c::Expr, Traits) {
        let ty = self.unit.program.expr_type(&self.function.locals, expr);
        if let Some(call) = self.call(expr) {
            return (self.unit.receive(call.expr, call.result.of(ty)), call.traits);
        }
        let mut traits = Traits::of(match expr.op {
            _ if self.top.is_some() => Effect::Writes,
            Op::CheckedElement => Effect::Reads,
            // A flat value is a variable, not a cell.
            Op::Field(..) | Op::Tag if self.storage_of(expr.args[0]) == Storage::Flat => Effect::None,
            op => self.unit.program.effect(op),
        });
        (self.operation(expr, ty, storage, &mut traits), traits)
    }

    fn operation(&mut self, expr: &Expr, ty: Type, storage: Storage, traits: &mut Traits) -> c::Expr {
        let types = self.unit.types;
        match (expr.op, &expr.args[..]) {
            (Op::Copy | Op::Hold, &[value]) => self.stored_operand(value, storage, traits),
            (Op::Unary(op), &[value]) => numbers::unary(types, op, self.operand(value, traits), ty),
            (Op::Binary(op), &[left, right]) => self.binary(op, left, right, traits),
            (Op::Outside, args) => call("lam_outside", self.operands(args, traits)),
            (Op::Convert(_), &[value]) => numbers::convert(types, self.operand(value, traits), self.type_of(value), ty),
            (Op::Retype(_), &[value]) => self.retype(value, ty, traits),

            (Op::Construct(..) | Op::Closure(..), fields) => self.make(expr.op, fields, storage, traits),
            (Op::Field(variant, index), &[cell]) => self.field(cell, variant, index, traits),
            (Op::Ownership(variant), &[cell]) => self.ownership(cell, variant, traits),
            (Op::WithPart, _) if let Some(store) = expr.as_store() => self.with_part(store),
            (Op::FieldAddress(variant, index), &[cell]) => self.field_address(cell, variant, index, traits),
            (Op::LocalAddress, &[variable]) => self.local_address(variable, traits),
            (Op::Tag, &[cell]) => self.tag(cell, traits),

            (Op::NewArray(_), &[length] | &[length, Atom::Bits(_, 0)]) => self.zeroed_array(ty, length, traits),
            (Op::NewArray(_), &[length, value]) => self.filled_array(ty, length, value),
            (Op::ArrayOf(_), items) => self.array_of(ty, items),
            (Op::Length, &[container]) => self.length(container, traits),
            (Op::Element, &[container, index]) => self.element_value(container, index, traits),
            (Op::ElementPart, &[pointer, index, ref path @ ..]) => {
                let (record, ty) = (self.element(pointer, index, traits), self.type_of(pointer));
                self.unit.read_part(record, self.unit.program.element_type(ty), field_indexes(path))
            }
            (Op::CheckedElement, operands) => self.checked_element(operands, traits),
            (Op::ElementAddress(_), &[container, index]) => {
                self.element(container, index, traits).prefix("&").cast("void *")
            }

            (Op::IsClosureOf(function), &[closure]) => {
                self.operand(closure, traits).arrow("fnc").binary("==", self.function_address(function))
            }
            (Op::Capture(function, place), &[closure]) => self.capture(closure, function, place, traits),
            (Op::FunctionAddress(_, function), _) => self.function_address(function),
            (Op::Global(global), _) => self.unit.global(global),
            (Op::Extern(id), args) => {
                let value = self.external(id, args, traits);
                self.received_from_c(value, ty)
            }
            (Op::Runtime(function), args) => {
                let value = self.runtime_call(function, args, traits);
                self.received_from_c(value, ty)
            }
            _ => unreachable!("{expr:?} has no value"),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: Atom, right: Atom, traits: &mut Traits) -> c::Expr {
        let union = self.union_selected_by(left).filter(|_| op.is_comparison() && right.is_constant());
        self.flush_wide_choices();
        let left_value = self.operand(left, traits);
        let right_value = match union {
            Some(_) => self.unit.constant_or_selector(right, union),
            None => self.operand(right, traits),
        };
        let is_order = !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
        if is_order && self.unit.program.pointer_target(self.type_of(left)).is_some() {
            // C orders pointers only within one object.
            return left_value.cast("uintptr_t").binary(op.symbol(), right_value.cast("uintptr_t"));
        }
        numbers::binary(self.unit.types, op, [left_value, right_value], self.type_of(left), right.as_integer())
    }

    /// Every `ptr` is a `void *` here, whatever its type in C.
    fn received_from_c(&self, value: c::Expr, ty: Type) -> c::Expr {
        if self.unit.program.pointer_target(ty).is_some() { value.cast("void *") } else { value }
    }

    fn retype(&mut self, value: Atom, ty: Type, traits: &mut Traits) -> c::Expr {
        let operand = self.operand(value, traits);
        self.unit.retyped(operand, value, [self.type_of(value), ty])
    }

    fn make(&mut self, op: Op, fields: &[Atom], storage: Storage, traits: &mut Traits) -> c::Expr {
        let first = fields.first().copied();
        let mut fields: Vec<_> = self.operands(fields, traits).into_iter().map(c::Expr::implicit).collect();
        match (op, storage) {
            (Op::Construct(ty, _), _) if self.unit.types.is_record(ty) => {
                return c::literal_of(self.unit.c_type(ty), self.unit.record_members(ty, first, fields));
            }
            (Op::Construct(ty, variant), Storage::Flat) => return self.flat_value(ty, variant, fields),
            (_, Storage::Stack) => {
                self.points_into_frame = true;
                fields.insert(0, self.unit.room_in_frame(op));
            }
            _ => fields.insert(0, self.free_roots()),
        }
        word(self.unit.maker(op, storage)).call(fields)
    }

    /// The parts that belong to other variants are zero.
    fn flat_value(&mut self, ty: Type, variant: u32, fields: Vec<c::Expr>) -> c::Expr {
        let unit = &mut *self.unit;
        let blanks = unit.types.simple_parts(ty).into_iter().map(Atom::zero);
        let mut parts: Vec<_> = blanks.map(|blank| unit.constant(blank).implicit()).collect();
        for (place, field) in unit.flat_places(ty, variant).into_iter().zip(fields) {
            parts[place] = field;
        }
        if unit.types.is_union(ty) {
            parts.insert(0, unit.selector(ty, variant));
        }
        c::literal_of(unit.flat_struct(ty), parts)
    }

    fn field(&mut self, cell: Atom, variant: u32, index: u32, traits: &mut Traits) -> c::Expr {
        let (ty, operand) = (self.type_of(cell), self.operand(cell, traits));
        if self.storage_of(cell) != Storage::Flat {
            return self.unit.field(operand, ty, variant, index);
        }
        let member = &self.unit.flat_member_names(ty)[self.unit.flat_places(ty, variant)[index as usize]];
        self.unit.typed(operand.dot(member), self.unit.types.field_type(ty, variant, index))
    }

    fn field_address(&mut self, cell: Atom, variant: u32, index: u32, traits: &mut Traits) -> c::Expr {
        let (owner, cell) = (self.type_of(cell), self.operand(cell, traits));
        let place = match self.unit.program.pointer_target(owner) {
            Some(record) => {
                cell.cast(c::pointer_to(&self.unit.c_type(record))).arrow(&self.unit.field_name(record, index))
            }
            None if self.unit.types.has_slots(owner) => self.unit.slot(cell, owner, variant, index),
            None => self.unit.member(cell, owner, index),
        };
        place.prefix("&").cast("void *")
    }

    fn local_address(&mut self, variable: Atom, traits: &mut Traits) -> c::Expr {
        if let Some(slot) = variable.as_local().and_then(|local| self.pinned_slot(local)) {
            return slot.prefix("&");
        }
        self.points_into_frame = true;
        self.operand(variable, traits).prefix("&")
    }

    fn tag(&mut self, cell: Atom, traits: &mut Traits) -> c::Expr {
        let (ty, operand) = (self.type_of(cell), self.operand(cell, traits));
        if self.storage_of(cell) == Storage::Flat || self.unit.types.is_record(ty) {
            operand.dot("sel")
        } else if self.unit.types.is_represented(ty) {
            operand.cast("ptroff")
        } else if self.unit.types.is_union(ty) {
            operand.arrow("sel")
        } else {
            call("lam_class_number", [self.unit.as_root(operand, ty)])
        }
    }

    pub fn ownership(&mut self, cell: Atom, variant: u32, traits: &mut Traits) -> c::Expr {
        let offset = self.unit.types.cell_layout(self.type_of(cell), variant).ownership_offset();
        call("lam_ownership", [self.operand(cell, traits), word(offset)])
    }

    fn with_part(&mut self, store: Store<'_>) -> c::Expr {
        let whole = self.steady_operand(store.place[0]);
        let copy = self.scratch(self.type_of(store.place[0]), whole);
        self.set_part(copy.clone(), store);
        copy
    }

    fn capture(&mut self, closure: Atom, function: FunctionId, place: u32, traits: &mut Traits) -> c::Expr {
        let cell = c::pointer_to(&self.unit.captures_struct(function));
        let (member, _) = &self.unit.captures(function)[place as usize];
        self.operand(closure, traits).cast(cell).arrow(member)
    }

    fn function_address(&mut self, function: FunctionId) -> c::Expr {
        word(self.unit.called_function(function)).cast("void *")
    }
}
