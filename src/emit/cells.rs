//! Slots and cells: how a value goes into a slot, and how a field is found.
//!
//! A cell is one allocation, with a union's payload and the boxes of its floats inside. Where C can see the type, the
//! boxes are apart, and reads follow the pointers as the table of layouts says.

use super::c::{self, call, word};
use super::unit::Unit;
use crate::types::{DeclId, Type, TypeKind};

impl Unit<'_> {
    /// The slot for a value that needs no box.
    pub fn slot_of(&self, value: c::Expr, ty: Type) -> c::Expr {
        if self.is_pointer(ty) { value.implicit() } else { call("lam_slot", [value]) }
    }

    /// A new box in the heap, for a float or a record. `roots` is the first free slot of the root stack.
    pub fn boxed(&mut self, value: c::Expr, ty: Type, roots: c::Expr) -> c::Expr {
        match ty {
            Type::FLOAT => call("lam_box_float", [roots, value]),
            Type::F32 => call("lam_box_f32", [roots, value]),
            _ => {
                let layout = self.types.layout(ty);
                let holds_pointers = word(u8::from(layout.holds_pointers));
                call("lam_box_bytes", [roots, self.temporary(value, ty), word(layout.size), holds_pointers])
            }
        }
    }

    /// The address of a copy in the frame.
    pub fn temporary(&mut self, value: c::Expr, ty: Type) -> c::Expr {
        match self.c_type(ty) {
            c_type if ty.is_float() => c::Expr::Braces(Some(c_type), vec![value]).prefix("&"),
            c_type => c::Expr::Braces(Some(c_type + "[]"), vec![value]),
        }
    }

    pub fn value_in_slot(&mut self, slot: c::Expr, ty: Type) -> c::Expr {
        match self.c_type(ty) {
            c_type if self.types.is_boxed_in_slots(ty) => slot.cast(c::pointer_to(&c_type)).prefix("*"),
            _ if self.is_pointer(ty) => self.typed(slot, ty),
            c_type if c_type == "ptroff" => slot.cast(c_type),
            c_type => slot.cast("ptroff").cast(c_type),
        }
    }

    pub fn slot(&self, cell: c::Expr, ty: Type, variant: u32, index: u32) -> c::Expr {
        let has_tuple_payload =
            || self.types.payload(ty, variant).is_some_and(|it| matches!(self.types.kind(it), TypeKind::Tuple(_)));
        match self.types.kind(ty) {
            TypeKind::Tuple(_) => cell.index(word(index)),
            TypeKind::List(_) => cell.arrow(if index == 0 { "head" } else { "tail" }),
            _ if !has_tuple_payload() => cell.arrow("data"),
            _ if self.program.exposed.contains(&ty) => cell.arrow("data").cast("void **").index(word(index)),
            _ => call("lam_payload", [cell]).index(word(index)),
        }
    }

    /// The box of a field's value, if it lies in the cell itself.
    pub fn inner_box(&mut self, cell: c::Expr, ty: Type, variant: u32, index: u32) -> Option<c::Expr> {
        let field = self.types.field_type(ty, variant, index);
        if !self.types.is_boxed_in_slots(field) || self.program.exposed.contains(&ty) {
            return None;
        }
        let offset = self.types.shared_cell_layout(ty, variant).fields[index as usize].box_offset?;
        Some(call("lam_box_at", [word(self.c_type(field)), cell.implicit(), word(offset)]))
    }

    /// A field of a struct, object or record. An inherited field is reached through the class that declares it, so
    /// that each is only ever seen at one type.
    pub fn member(&mut self, owner: c::Expr, ty: Type, index: u32) -> c::Expr {
        let name = &self.field_name(ty, index);
        if self.types.is_record(ty) {
            return owner.dot(name);
        }
        let declares = |class: &DeclId| self.types.decls[*class].fields().len() > index as usize;
        let declarer =
            self.program.class_of(ty).and_then(|class| self.types.ancestry(class).take_while(declares).last());
        self.as_class(owner, ty, declarer.map_or(ty, |class| self.types.named(class, &[]))).arrow(name)
    }

    fn as_class(&mut self, object: c::Expr, ty: Type, class: Type) -> c::Expr {
        if class == ty { object } else { object.cast(self.c_type(class)) }
    }

    /// An object as the root of its family, which declares the pointer to the method table.
    pub fn as_root(&mut self, object: c::Expr, ty: Type) -> c::Expr {
        let root = self.program.class_of(ty).and_then(|class| self.types.ancestry(class).last());
        self.as_class(object, ty, self.types.named(root.expect("it is an object"), &[]))
    }

    /// Where the value of a slot is stored: in a box inside the cell, or in the slot itself.
    pub fn settable_slot(&mut self, cell: c::Expr, ty: Type, variant: u32, index: u32) -> c::Expr {
        self.inner_box(cell.clone(), ty, variant, index).unwrap_or_else(|| self.slot(cell, ty, variant, index))
    }

    /// Follows fields from a struct, object or record.
    pub fn follow(&mut self, mut value: c::Expr, mut ty: Type, path: impl IntoIterator<Item = u32>) -> c::Expr {
        for index in path {
            value = self.member(value, ty, index);
            ty = self.types.field_type(ty, 0, index);
        }
        value
    }

    /// The same, for its value. C would do arithmetic on a bit-field at some other type than it is declared with.
    pub fn read_part(&mut self, mut value: c::Expr, mut ty: Type, path: impl IntoIterator<Item = u32>) -> c::Expr {
        for index in path {
            let is_bit_field = self.types.is_bit_field(ty, index);
            (value, ty) = (self.member(value, ty, index), self.types.field_type(ty, 0, index));
            if is_bit_field {
                value = value.cast(self.c_type(ty));
            }
        }
        value
    }

    pub fn field(&mut self, cell: c::Expr, ty: Type, variant: u32, index: u32) -> c::Expr {
        if !self.types.has_slots(ty) {
            return self.read_part(cell, ty, [index]);
        }
        let field = self.types.field_type(ty, variant, index);
        let inner_box = self.types.is_boxed_in_slots(field).then(|| self.inner_box(cell.clone(), ty, variant, index));
        inner_box.flatten().unwrap_or_else(|| self.value_in_slot(self.slot(cell, ty, variant, index), field))
    }
}
