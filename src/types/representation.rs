//! The tuples, structs and unions that an optimised program holds without a cell. `passes::in_place` chooses them.
//!
//! Such a type keeps its code and its name. But from then on every question about its layout is answered for its
//! representation: to `is_record` a tuple may be a record, and to `is_union` an option may not be a union.

use super::{Type, Types};
use crate::source::Name;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Representation {
    /// A record with these fields.
    Record(Rc<[Part]>),
    /// The bits of one value of another type, which is a reference or an integer.
    Word(Type),
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub name: Name,
    pub ty: Type,
}

impl Types {
    /// Changes how a type is held. Nothing may be represented in terms of it yet.
    pub fn represent(&self, ty: Type, representation: Representation) {
        self.representations.borrow_mut().insert(ty, representation);
        self.cell_layouts.take();
    }

    pub fn is_represented(&self, ty: Type) -> bool {
        self.representations.borrow().contains_key(&ty)
    }

    /// The fields of the record that represents a type, if one does.
    pub fn record_parts(&self, ty: Type) -> Option<Rc<[Part]>> {
        match self.representations.borrow().get(&ty)? {
            Representation::Record(parts) => Some(parts.clone()),
            Representation::Word(_) => None,
        }
    }

    /// The type of the word that represents a type, or else the type itself.
    pub fn underlying(&self, ty: Type) -> Type {
        match self.representations.borrow().get(&ty) {
            Some(&Representation::Word(word)) => word,
            _ => ty,
        }
    }
}
