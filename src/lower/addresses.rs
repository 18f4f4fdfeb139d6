//! `&place`, and C arrays, which are used through their addresses.
//!
//! A variable or a global whose address is taken lives in a cell of one field. So every address is that of a field or
//! an element, and no pass need know of variables that C can change. `passes::stack` puts such cells back in the frame.
//!
//! ```text
//! i32 status;                 status = new addressed(0)
//! wait(&status);              wait(FieldAddress(status))
//! ```

use super::Lowerer;
use super::assign::Place;
use super::foreign::Use;
use crate::check::tree;
use crate::ir::{Atom, Op, Raising};
use crate::source::Span;
use crate::types::{CArray, Type, TypeKind};

impl<'t> Lowerer<'t> {
    /// The address of a place, as a pointer of the type `ty`.
    pub(super) fn address_as(&mut self, place: &'t tree::Expr, ty: Type) -> Atom {
        let place = self.place(place);
        let address = self.address_of(&place);
        self.retype(address, ty)
    }

    fn address_of(&mut self, place: &Place) -> Atom {
        match *place {
            Place::Field(owner, index, span) => {
                self.check_not_null(owner, span);
                self.field_address(owner, index)
            }
            Place::Element(container, index, span) if !self.is_declared(container) => {
                let index = self.checked_index(container, index, span);
                self.element_address(container, index)
            }
            Place::Part(ref whole, ref path) => {
                let whole = self.address_of(whole);
                path.iter().fold(whole, |record, &index| self.apply(Op::FieldAddress(0, index), [record]))
            }
            Place::Extern(id) if self.checked.externs[id].addressed => {
                let address = self.foreign(id, Use::Address);
                self.apply(address, [])
            }
            _ => {
                let value = self.read(place);
                let value = self.bind(value);
                self.address_of_copy(value)
            }
        }
    }

    fn field_address(&mut self, cell: Atom, index: u32) -> Atom {
        self.point_into(self.type_of(cell));
        self.apply(Op::FieldAddress(0, index), [cell])
    }

    fn element_address(&mut self, container: Atom, index: Atom) -> Atom {
        let ty = self.type_of(container);
        if let TypeKind::Array(_) | TypeKind::BoundedArray { .. } = self.types.kind(ty) {
            self.point_into(ty);
        }
        self.apply(Op::ElementAddress(self.program.pointer_to(self.program.element_type(ty))), [container, index])
    }

    /// C may keep a pointer where the collector cannot see it. So the cell is held to the end of its scope.
    fn point_into(&mut self, cell: Type) {
        self.expose_to_c(cell);
        self.pointed_into.insert(cell);
    }

    fn address_of_copy(&mut self, value: Atom) -> Atom {
        let cell_type = self.addressed_cell_type(self.type_of(value));
        let cell = self.apply(Op::Construct(cell_type, 0), [value]);
        self.hold_temporary(cell);
        self.field_address(cell, 0)
    }

    /// The place of `array[index]`, after its bounds check.
    pub(super) fn c_array_element(&mut self, array: &'t tree::Expr, index: &'t tree::Expr, span: Span) -> Place {
        let CArray { element, length } = self.types.as_c_array(self.ty(array.ty)).expect("it is a C array");
        let first = self.address_as(array, self.program.pointer_to(element));
        let index = self.value(index);
        let index = self.snapshot(index);
        // An array with no length runs on past its struct, as far as C has made room.
        if length > 0 {
            let length = Atom::int(length.into());
            let is_outside = self.apply(Op::Outside, [index, length]);
            self.out_of_bounds_if(is_outside, Raising::BadIndex, &[index, length], span);
        }
        Place::Element(first, index, span)
    }

    /// Runs `visit` on the same element of each of some C arrays, for every index in turn.
    pub(super) fn each_c_element<const N: usize>(
        &mut self,
        arrays: [Atom; N],
        visit: impl FnOnce(&mut Self, Atom, [Atom; N]),
    ) {
        let CArray { element, length } = self.types.as_c_array(self.type_of(arrays[0])).expect("it is a C array");
        let firsts = arrays.map(|array| {
            let address = self.address_of_copy(array);
            self.retype(address, self.program.pointer_to(element))
        });
        self.counting(Atom::int(length.into()), |this, _, index| {
            let elements = firsts.map(|first| this.apply(Op::Element, [first, index]));
            visit(this, index, elements);
        });
    }

    /// An array of Lam's with the same elements.
    pub(super) fn copy_of_c_array(&mut self, c_array: Atom) -> Atom {
        let CArray { element, length } = self.types.as_c_array(self.type_of(c_array)).expect("it is a C array");
        let copy = self.apply(Op::NewArray(self.types.intern(TypeKind::Array(element))), [Atom::int(length.into())]);
        self.each_c_element([c_array], |this, index, [item]| _ = this.apply(Op::SetElement, [copy, index, item]));
        copy
    }
}
