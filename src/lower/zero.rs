//! The zero values of types, with which variables start if they have no initialiser.

use super::Lowerer;
use crate::ir::{Atom, Data, Op};
use crate::types::{Type, TypeKind};

impl Lowerer<'_> {
    /// A type that has no zero value gets zero bits, which the checker lets nothing read.
    pub(super) fn zero_value(&mut self, ty: Type) -> Atom {
        if !self.types.has_zero(ty) || self.is_zero_bits(ty) {
            return Atom::zero(ty);
        }
        match self.types.kind(ty) {
            TypeKind::String => self.program.string(""),
            TypeKind::Array(_) => self.program.add_static(ty, Data::EmptyArray),
            TypeKind::BoundedArray { element, .. } => self.array_of_zeros(ty, element),
            _ => {
                let fields = self.types.field_types(ty, 0).into_iter();
                let fields: Vec<_> = fields.map(|field| self.zero_value(field)).collect();
                self.apply(Op::Construct(ty, 0), fields)
            }
        }
    }

    /// Whether the zero value of a type that has one is all zero bits. A C struct's is, whatever it holds.
    fn is_zero_bits(&self, ty: Type) -> bool {
        match self.types.kind(ty) {
            TypeKind::String | TypeKind::Array(_) | TypeKind::BoundedArray { .. } => false,
            _ if !self.types.is_lam_record(ty) => true,
            _ => self.types.field_types(ty, 0).into_iter().all(|field| self.is_zero_bits(field)),
        }
    }

    /// Each element is made afresh, since it may hold an array of its own.
    fn array_of_zeros(&mut self, bounded_array: Type, element: Type) -> Atom {
        let length = self.length(Atom::zero(bounded_array));
        let array = self.apply(Op::NewArray(bounded_array), [length]);
        if !self.is_zero_bits(element) {
            self.counting(length, |this, _, index| {
                let zero = this.zero_value(element);
                this.apply(Op::SetElement, [array, index, zero]);
            });
        }
        array
    }
}
