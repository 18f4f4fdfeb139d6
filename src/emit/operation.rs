//! Each operation of the IR that has a value, as a C expression.

use super::body::Body;
use super::c::{self, call, word};
use super::calls::{Convention, Notice, Passing};
use super::numbers;
use super::operands::Traits;
use crate::ir::call_graph::Callee;
use crate::ir::{Access, Atom, Data, Effect, Expr, Linkage, Op, RuntimeFunction, RuntimeType, Storage, TailCalls};
use crate::types::Type;

impl Body<'_, '_> {
    fn operands(&mut self, atoms: &[Atom], traits: &mut Traits) -> Vec<c::Expr> {
        atoms.iter().map(|&atom| self.operand(atom, traits)).collect()
    }

    /// An operand in the storage that is wanted, which only a blank can lack.
    fn stored_operand(&mut self, atom: Atom, storage: Storage, traits: &mut Traits) -> c::Expr {
        match atom {
            Atom::Bits(ty, _) if storage == Storage::Flat => {
                c::Expr::Braces(Some(self.unit.flat_struct(ty)), vec![word(0)])
            }
            _ => self.operand(atom, traits),
        }
    }

    fn argument(&mut self, atom: Atom, place: usize, (ty, passing): (Type, Passing), traits: &mut Traits) -> c::Expr {
        let storage = if let Passing::Value(storage) = passing { storage } else { Storage::Standard };
        let value = self.stored_operand(atom, storage, traits);
        if !passing.is_box(self.unit.types, ty) {
            return self.unit.pass(value, (ty, passing));
        }
        if self.function.tail_calls == TailCalls::OnCycle {
            // The C compiler makes no sibling call from a frame that something points into.
            return call(if ty == Type::F32 { "lam_pass_f32" } else { "lam_pass_float" }, [word(place), value]);
        }
        self.points_into_frame = true;
        self.unit.temporary(value, ty)
    }

    /// If the operation calls a function of the program: the call, and how it gives its result.
    pub fn call(&mut self, expr: &Expr) -> Option<(c::Expr, Passing, Traits)> {
        let (function, convention, takes_roots) = self.callee(expr)?;
        let (mut traits, mut atoms) = (Traits::of(Effect::Writes), &expr.args[..]);
        let mut args = Vec::from_iter(takes_roots.then(|| self.free_roots()));
        if expr.op == Op::CallPointer {
            args.push(self.operand(atoms[0], &mut traits));
            atoms = &atoms[1..];
        }
        let has_box = convention.params.iter().any(|&(ty, passing)| passing.is_box(self.unit.types, ty));
        if has_box && self.function.tail_calls == TailCalls::OnCycle {
            // A call among the arguments might use the same boxes.
            self.flush_writes();
        }
        for (place, (&atom, &param)) in atoms.iter().zip(&convention.params).enumerate() {
            args.push(self.argument(atom, place, param, &mut traits));
        }
        Some((function.call(args), convention.result.1, traits))
    }

    /// The C function that makes a call, the convention of what it calls, and whether it takes the roots first.
    fn callee(&mut self, expr: &Expr) -> Option<(c::Expr, Convention, bool)> {
        let (unit, function) = (&mut *self.unit, self.function);
        if expr.op == Op::CallPointer {
            let ty = unit.program.atom_type(&function.locals, expr.args[0]);
            let convention = unit.convention_of_type(ty, Linkage::Callback);
            return Some((word(unit.pointer_caller(ty, &convention)), convention, true));
        }
        let callee = Callee::of(unit.program, function, expr)?;
        let notice = unit.notice(callee);
        let (caller, convention) = match callee {
            Callee::Function(id) => (unit.function(id), unit.convention(id)),
            Callee::Closure(ty) => {
                let convention = unit.convention_of_type(ty, Linkage::Closure { ty, captures: 0 });
                (word(unit.closure_caller(&convention, notice)), convention)
            }
            Callee::Method(class, slot) => {
                let convention = unit.convention_of_type(unit.program.slot_type(class, slot), Linkage::Method);
                (word(unit.method_caller(class, slot, &convention, notice)), convention)
            }
        };
        Some((caller, convention, notice != Notice::None))
    }

    /// An operation's value, in the given storage.
    pub fn value(&mut self, expr: &Expr, storage: Storage) -> (c::Expr, Traits) {
        let ty = self.unit.program.expr_type(&self.function.locals, expr);
        if let Some((call, passing, traits)) = self.call(expr) {
            return (self.unit.receive(call, (ty, passing)), traits);
        }
        let effect = if self.top.is_some() { Effect::Writes } else { self.unit.program.effect(expr.op) };
        let (types, mut traits) = (self.unit.types, Traits::of(effect));
        let value = match (expr.op, &expr.args[..]) {
            (Op::Copy | Op::Hold, &[value]) => self.stored_operand(value, storage, &mut traits),
            (Op::Unary(op), &[value]) => numbers::unary(types, op, self.operand(value, &mut traits), ty),
            (Op::Binary(op), &[left, right]) => {
                let operands = [left, right].map(|atom| self.operand(atom, &mut traits));
                numbers::binary(types, op, operands, self.type_of(left), right.as_integer())
            }
            (Op::Outside, args) => call("lam_outside", self.operands(args, &mut traits)),
            (Op::Convert(_), &[value]) => {
                numbers::convert(types, self.operand(value, &mut traits), self.type_of(value), ty)
            }
            (Op::Retype(_), &[value]) => match (self.operand(value, &mut traits), self.unit.c_type(ty)) {
                (operand, c_type) if c_type == self.unit.c_type(self.type_of(value)) => operand,
                (operand, c_type) => operand.cast(c_type),
            },
            (Op::Construct(..) | Op::Closure(..), args) => {
                let fields = self.operands(args, &mut traits).into_iter().map(c::Expr::implicit).collect();
                self.make(expr.op, fields, storage)
            }
            (Op::Field(variant, index), &[cell]) => self.field(cell, variant, index, &mut traits),
            (Op::Ownership(variant), &[cell]) => self.ownership(cell, variant, &mut traits),
            (Op::WithField(index), &[whole, part]) => self.with_field(whole, index, part),
            (Op::FieldAddress(variant, index), &[cell]) => {
                let (owner, cell) = (self.type_of(cell), self.operand(cell, &mut traits));
                let place = match self.unit.program.pointer_target(owner) {
                    Some(target) => {
                        cell.cast(c::pointer_to(&self.unit.c_type(target))).arrow(&self.unit.field_name(target, index))
                    }
                    None => self.unit.slot(cell, owner, variant, index),
                };
                place.prefix("&").cast("void *")
            }
            (Op::LocalAddress, &[Atom::Local(local)]) if let Some(slot) = self.pinned_slot(local) => slot.prefix("&"),
            (Op::LocalAddress, &[variable]) => {
                self.points_into_frame = true;
                self.operand(variable, &mut traits).prefix("&")
            }
            (Op::Tag, &[cell]) => match (self.operand(cell, &mut traits), self.type_of(cell)) {
                (flat, _) if self.storage_of(cell) == Storage::Flat => flat.dot("sel"),
                (union, ty) if types.is_union(ty) => union.arrow("sel"),
                (object, class) => call("lam_class_number", [self.unit.as_root(object, class)]),
            },
            (Op::NewArray(_), &[length] | &[length, Atom::Bits(_, 0)]) => {
                let length = self.operand(length, &mut traits);
                self.new_array("lam_new_array", ty, length)
            }
            (Op::NewArray(_), &[length, value]) => self.filled_array(ty, length, value),
            (Op::ArrayOf(_), items) => self.array_of(ty, items),
            (Op::Length, &[container]) => match self.operand(container, &mut traits) {
                string if self.type_of(container) == Type::STRING => string.arrow("len").cast("ptroff"),
                array => array.arrow("length"),
            },
            (Op::Element, &[container, index]) => {
                match (self.element(container, index, &mut traits), self.type_of(container)) {
                    (byte, Type::STRING) => byte.cast("unsigned char"),
                    (element, owner) if self.unit.program.pointer_target(owner).is_some() => element,
                    (element, _) => self.unit.typed(element, ty),
                }
            }
            (Op::ElementAddress(_), &[container, index]) => {
                self.element(container, index, &mut traits).prefix("&").cast("void *")
            }
            (Op::IsClosureOf(function), &[closure]) => {
                let code = self.operand(closure, &mut traits).arrow("fnc");
                code.binary("==", self.unit.function(function).cast("void *"))
            }
            (Op::Capture(function, place), &[closure]) => {
                let cell = c::pointer_to(&self.unit.captures_struct(function));
                let (member, _) = &self.unit.captures(function)[place as usize];
                self.operand(closure, &mut traits).cast(cell).arrow(member)
            }
            (Op::Global(global), _) => self.unit.global(global),
            (Op::FunctionAddress(_, function), _) => self.unit.function(function).cast("void *"),
            (Op::Extern(_) | Op::Runtime(_), _) => match self.external(expr, &mut traits) {
                pointer if self.unit.program.pointer_target(ty).is_some() => pointer.cast("void *"),
                other => other,
            },
            _ => unreachable!("{expr:?} has no value"),
        };
        (value, traits)
    }

    pub fn external(&mut self, expr: &Expr, traits: &mut Traits) -> c::Expr {
        let id = match expr.op {
            Op::Extern(id) => id,
            Op::Runtime(function) => return self.runtime_call(function, &expr.args, traits),
            other => unreachable!("{other:?} is not in C"),
        };
        let mut args: Vec<_> = expr.args.iter().map(|&atom| self.operand(atom, traits).implicit()).collect();
        let (name, declared) = (self.unit.external(id), &self.unit.program.externs[id.index()]);
        if declared.access == Access::Call {
            args.insert(0, self.free_roots());
        }
        if declared.access == Access::RuntimeValue { word(name) } else { call(name, args) }
    }

    fn runtime_call(&mut self, function: RuntimeFunction, atoms: &[Atom], traits: &mut Traits) -> c::Expr {
        let signature = function.signature();
        let argument = |(&atom, &param)| match self.unit.program.static_data(atom) {
            Some(Data::CString(bytes)) if param == RuntimeType::Literal => word(c::string_literal(bytes)),
            _ => self.operand(atom, traits).implicit(),
        };
        let args: Vec<_> = atoms.iter().zip(signature.params).map(argument).collect();
        call(signature.c_name, args)
    }

    fn make(&mut self, op: Op, mut fields: Vec<c::Expr>, storage: Storage) -> c::Expr {
        let unit = &mut *self.unit;
        match (op, storage) {
            (Op::Construct(ty, _), _) if unit.types.is_c_struct(ty) => c::Expr::Braces(Some(unit.c_type(ty)), fields),
            (Op::Construct(ty, variant), Storage::Flat) => {
                let parts = unit.types.simple_parts(ty).into_iter();
                let mut parts: Vec<_> = parts.map(|part| unit.constant(Atom::zero(part))).collect();
                unit.flat_places(ty, variant).into_iter().zip(fields).for_each(|(place, field)| parts[place] = field);
                parts.splice(..0, unit.types.is_union(ty).then(|| word(variant)));
                c::Expr::Braces(Some(unit.flat_struct(ty)), parts)
            }
            (_, Storage::Stack) => {
                self.points_into_frame = true;
                fields.insert(0, unit.room_in_frame(op));
                word(unit.maker(op, storage)).call(fields)
            }
            _ => {
                let maker = unit.maker(op, storage);
                fields.insert(0, self.free_roots());
                word(maker).call(fields)
            }
        }
    }

    fn field(&mut self, cell: Atom, variant: u32, index: u32, traits: &mut Traits) -> c::Expr {
        let (ty, operand) = (self.type_of(cell), self.operand(cell, traits));
        if self.storage_of(cell) != Storage::Flat {
            return self.unit.field(operand, ty, variant, index);
        }
        let member = &self.unit.flat_member_names(ty)[self.unit.flat_places(ty, variant)[index as usize]];
        self.unit.typed(operand.dot(member), self.unit.types.field_type(ty, variant, index))
    }

    pub fn ownership(&mut self, cell: Atom, variant: u32, traits: &mut Traits) -> c::Expr {
        let offset = self.unit.types.cell_layout(self.type_of(cell), variant).ownership_offset();
        call("lam_ownership", [self.operand(cell, traits), word(offset)])
    }

    /// Declares a variable that is no local of the IR.
    pub fn scratch(&mut self, ty: Type, value: c::Expr) -> c::Expr {
        let name = self.temporary_name();
        self.out.push(c::Stmt::Declare(c::declaration(&self.unit.c_type(ty), &name), Some(value.implicit())));
        word(name)
    }

    fn with_field(&mut self, whole: Atom, index: u32, part: Atom) -> c::Expr {
        let (ty, [whole, part]) = (self.type_of(whole), [whole, part].map(|atom| self.steady_operand(atom)));
        let copy = self.scratch(ty, whole);
        self.out.push(self.unit.member(copy.clone(), ty, index).assign(part));
        copy
    }
}
