//! Places: whatever can be read and assigned. A place's subexpressions are evaluated once; its checks are made at each
//! read and store.

use super::Lowerer;
use super::foreign::Use;
use crate::check::tree::library::{Form, PreludeException};
use crate::check::tree::{self, BinaryOp, ExprKind};
use crate::ir::{Atom, Effect, Expr, GlobalId, LocalId, Op, Raising, Stmt, any_stmt};
use crate::source::Span;
use crate::types::{Type, TypeKind};

pub enum Place {
    /// Can only be read.
    Value(Atom),
    Discard,
    Local(LocalId),
    Global(GlobalId),
    Extern(tree::ExternId),
    /// An owner, the index of its field, and where a null owner is reported.
    Field(Atom, u32, Span),
    /// A container, an index or key, and where a bad one is reported.
    Element(Atom, Atom, Span),
    /// The place of a record, and the fields that lead to a part of it.
    Part(Box<Place>, Vec<u32>),
    Tuple(Vec<Place>),
}

impl Place {
    /// The place of a field of the record that lies here.
    fn field(self, index: u32) -> Self {
        match self {
            Self::Part(whole, path) => Self::Part(whole, [path, vec![index]].concat()),
            whole => Self::Part(Box::new(whole), vec![index]),
        }
    }
}

fn path_operands(path: &[u32]) -> impl Iterator<Item = Atom> {
    path.iter().map(|&index| Atom::int(index.into()))
}

pub fn with_part(record: Atom, path: &[u32], value: Atom) -> Expr {
    Expr::with_part(record, value, path_operands(path))
}

impl<'t> Lowerer<'t> {
    /// `target = value`, or with an operator `target += value`.
    pub(super) fn assignment(
        &mut self,
        target: &'t tree::Expr,
        op: Option<BinaryOp>,
        value: &'t tree::Expr,
        span: Span,
    ) {
        let place = self.place(target);
        match (&place, op) {
            (Place::Tuple(_), _) => return self.tuple_assignment(place, value),
            (Place::Part(whole, path), Some(op)) if !self.has_parts_in_place(whole) => {
                return self.update_part_of_copy(whole, path, op, value, span);
            }
            _ => {}
        }
        let value = match op {
            None => self.compute(value),
            Some(op) => {
                let old = self.read(&place);
                let old = self.steady(target, old);
                let old = self.bind(old);
                let operand = self.value(value);
                self.operate(op, old, operand, span)
            }
        };
        self.store(&place, value);
    }

    /// `container[key].x += value`. The element is fetched again only if something may have changed it meanwhile.
    fn update_part_of_copy(&mut self, whole: &Place, path: &[u32], op: BinaryOp, value: &'t tree::Expr, span: Span) {
        let record = self.read(whole);
        let record = self.bind(record);
        let old = self.read_path(record, path);
        let old = self.bind(old);
        let start = self.frame.builder.function.body.len();
        let operand = self.value(value);
        let new = self.operate(op, old, operand, span);
        let new = self.bind(new);

        let may_have_changed = any_stmt(&self.frame.builder.function.body[start..], |statement| {
            statement.expr().is_some_and(|expr| self.program.effect(expr.op) == Effect::Writes)
        });
        if may_have_changed {
            self.store_part(whole, path, new);
        } else {
            self.store(whole, with_part(record, path, new));
        }
    }

    /// Evaluates everything before the first store, so that `[a, b] = [b, a]` swaps.
    fn tuple_assignment(&mut self, place: Place, value: &'t tree::Expr) {
        let place = self.snapshot_place(place);
        let mut stores = Vec::new();
        self.pair_up(&place, value, &mut stores);
        for (part, value) in stores {
            self.store(part, value.into());
        }
    }

    /// Evaluates the right side of a tuple assignment, without making the tuples that it spells out.
    fn pair_up<'p>(&mut self, place: &'p Place, value: &'t tree::Expr, stores: &mut Vec<(&'p Place, Atom)>) {
        match (place, &value.kind) {
            (Place::Tuple(places), ExprKind::Tuple(parts)) => {
                for (place, part) in places.iter().zip(parts) {
                    self.pair_up(place, part, stores);
                }
            }
            _ => {
                let value = self.value(value);
                stores.push((place, self.snapshot(value)));
            }
        }
    }

    /// The same place, safe from assignments to the variables that locate it.
    fn snapshot_place(&mut self, place: Place) -> Place {
        match place {
            Place::Field(owner, index, span) => Place::Field(self.snapshot(owner), index, span),
            Place::Element(container, index, span) => {
                Place::Element(self.snapshot(container), self.snapshot(index), span)
            }
            Place::Part(whole, path) => Place::Part(Box::new(self.snapshot_place(*whole)), path),
            Place::Tuple(places) => Place::Tuple(places.into_iter().map(|place| self.snapshot_place(place)).collect()),
            other => other,
        }
    }

    pub(super) fn place(&mut self, expr: &'t tree::Expr) -> Place {
        match &expr.kind {
            ExprKind::Discard => Place::Discard,
            &ExprKind::Local(id) if self.has_cell(id) => Place::Field(self.frame.variables[&id].into(), 0, expr.span),
            ExprKind::Local(id) => Place::Local(self.frame.variables[id]),
            &ExprKind::Global(id) if self.checked.globals[id].addressed => {
                let global = self.global(id);
                Place::Field(self.apply(Op::Global(global), []), 0, expr.span)
            }
            ExprKind::Global(id) => Place::Global(self.global(*id)),
            &ExprKind::Extern(id) if self.types.as_c_array(self.checked.externs[id].ty).is_some() => {
                let address = self.foreign(id, Use::Address);
                Place::Element(self.apply(address, []), Atom::int(0), expr.span)
            }
            ExprKind::Extern(id) => Place::Extern(*id),
            ExprKind::Tuple(parts) => Place::Tuple(parts.iter().map(|part| self.place(part)).collect()),
            ExprKind::Index(array, index) if self.types.as_c_array(self.ty(array.ty)).is_some() => {
                self.c_array_element(array, index, expr.span)
            }
            ExprKind::Index(container, index) => Place::Element(self.value(container), self.value(index), expr.span),
            ExprKind::Field(owner, index) if self.types.is_record(self.ty(owner.ty)) => self.place(owner).field(*index),
            ExprKind::Field(owner, index) => Place::Field(self.value(owner), *index, expr.span),
            _ => Place::Value(self.value(expr)),
        }
    }

    /// Whether a part of the record at a place can be stored by itself. Otherwise the record is read and written whole.
    fn has_parts_in_place(&self, place: &Place) -> bool {
        match *place {
            Place::Extern(_) => false,
            Place::Element(container, ..) => !self.is_declared(container),
            _ => true,
        }
    }

    fn read_path(&mut self, record: Atom, path: &[u32]) -> Expr {
        path.iter().fold(record.into(), |whole, &index| Expr::new(Op::Field(0, index), [self.bind(whole)]))
    }

    pub(super) fn read(&mut self, place: &Place) -> Expr {
        match *place {
            Place::Value(value) => value.into(),
            Place::Local(local) => Atom::Local(local).into(),
            Place::Global(global) => Expr::new(Op::Global(global), []),
            Place::Extern(id) => Expr::new(self.foreign(id, Use::Read), []),
            Place::Field(owner, index, span) => {
                self.check_not_null(owner, span);
                Expr::new(Op::Field(0, index), [owner])
            }
            Place::Element(container, index, span) if self.is_declared(container) => {
                self.call_form(Form::Get, &[container, index], span)
            }
            Place::Element(container, index, span) => {
                Expr::new(Op::Element, [container, self.checked_index(container, index, span)])
            }
            Place::Part(ref whole, ref path) if let Some(element) = self.behind_pointer(whole) => {
                Expr::new(Op::ElementPart, element.into_iter().chain(path_operands(path)))
            }
            Place::Part(ref whole, ref path) => {
                let whole = self.read(whole);
                let whole = self.bind(whole);
                self.read_path(whole, path)
            }
            Place::Discard | Place::Tuple(_) => unreachable!("the checker refuses to read these"),
        }
    }

    /// The pointer and the index, if a place is reached through a pointer.
    fn behind_pointer(&mut self, place: &Place) -> Option<[Atom; 2]> {
        let Place::Element(pointer, index, span) = *place else { return None };
        self.program.pointer_target(self.type_of(pointer))?;
        Some([pointer, self.checked_index(pointer, index, span)])
    }

    fn store(&mut self, place: &Place, value: Expr) {
        if let Place::Local(local) = *place {
            let value = self.static_if_constant(value);
            self.push(Stmt::Assign(local, value));
            return self.hold_again(local);
        }
        let value = self.bind(value);
        match place {
            Place::Value(_) | Place::Discard => {}
            Place::Part(whole, path) => self.store_part(whole, path, value),
            Place::Tuple(places) => {
                for (index, part) in (0..).zip(places) {
                    self.store(part, Expr::new(Op::Field(0, index), [value]));
                }
            }
            _ => {
                let store = self.store_operation(place, value);
                self.push(Stmt::Do(store));
            }
        }
    }

    fn store_part(&mut self, whole: &Place, path: &[u32], value: Atom) {
        if matches!(whole, Place::Local(_) | Place::Value(_)) || !self.has_parts_in_place(whole) {
            let old = self.read(whole);
            let changed = with_part(self.bind(old), path, value);
            return self.store(whole, changed);
        }
        let mut store = self.store_operation(whole, value);
        store.args.extend(path_operands(path));
        self.push(Stmt::Do(store));
    }

    /// Makes the checks for a store to a global, field or element, and gives the store.
    fn store_operation(&mut self, place: &Place, value: Atom) -> Expr {
        match *place {
            Place::Global(global) => {
                self.program.globals[global].assigned = true;
                Expr::new(Op::SetGlobal(global), [value])
            }
            Place::Extern(id) => Expr::new(self.foreign(id, Use::Write), [value]),
            Place::Field(owner, index, span) => {
                self.check_not_null(owner, span);
                Expr::new(Op::SetField(0, index), [owner, value])
            }
            Place::Element(container, index, span) if self.is_declared(container) => {
                self.call_form(Form::Set, &[container, index, value], span)
            }
            Place::Element(container, index, span) => {
                Expr::new(Op::SetElement, [container, self.checked_index(container, index, span), value])
            }
            _ => unreachable!("`store` deals with the others"),
        }
    }

    pub(super) fn check_not_null(&mut self, owner: Atom, span: Span) {
        if self.types.is_nullable_struct(self.type_of(owner)) {
            let is_null = self.is_zero(owner);
            self.raise_if(is_null, PreludeException::NullAccess, None, span);
        }
    }

    /// The index counted from 0, after its bounds check. A pointer has no bounds to check.
    pub(super) fn checked_index(&mut self, container: Atom, index: Atom, span: Span) -> Atom {
        let index = self.convert(index, Type::INT);
        let (index, low) = match self.types.kind(self.type_of(container)) {
            TypeKind::Pointer { target, .. } => {
                // C may have the same memory, perhaps as a `<void>ptr` that says nothing of what is in it.
                self.expose_to_c(target);
                return index;
            }
            TypeKind::BoundedArray { low: 0, .. } => (index, Some(0)),
            TypeKind::BoundedArray { low, .. } => (self.binary(BinaryOp::Sub, index, Atom::int(low)), Some(low)),
            _ => (index, None),
        };
        let length = self.length(container);
        let is_outside = self.apply(Op::Outside, [index, length]);
        match low.map(Atom::int) {
            Some(low) => self.out_of_bounds_if(is_outside, Raising::BadBoundedIndex, &[index, length, low], span),
            None => self.out_of_bounds_if(is_outside, Raising::BadIndex, &[index, length], span),
        }
        index
    }
}
