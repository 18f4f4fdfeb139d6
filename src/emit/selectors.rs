//! Names for selectors. Each union has an `enum` of the constructors that the unit mentions:
//!
//! ```c
//! enum { expr_Const, expr_Var, expr_Add };
//! ```

use super::body::Body;
use super::c::{self, word};
use super::names::variant_words;
use super::print;
use super::unit::{Item, Unit};
use crate::ir::Atom;
use crate::types::{Type, TypeKind};

impl Unit<'_> {
    pub fn selector_name(&mut self, union: Type, variant: u32) -> String {
        // The instances of a generic union share their names.
        let generic = match self.types.kind(union) {
            TypeKind::Named(decl, _) => self.types.named(decl, &[]),
            _ => union,
        };
        let wish = |unit: &Self| variant_words(unit.types, generic, variant);
        self.item(Item::Selector(generic, variant), wish, |unit, name| {
            unit.selectors.entry(generic).or_default().insert(variant, name.to_owned());
        })
    }

    pub fn selector(&mut self, union: Type, variant: u32) -> c::Expr {
        word(self.selector_name(union, variant))
    }

    /// A constant, which is a selector of `union` if that is given.
    pub fn constant_or_selector(&mut self, constant: Atom, union: Option<Type>) -> c::Expr {
        match union.and_then(|union| Some((union, self.variant_of(union, constant)?))) {
            Some((union, variant)) => self.selector(union, variant),
            None => self.constant(constant),
        }
    }

    /// A value at another type. A constant that becomes a union without payloads is its selector.
    pub fn retyped(&mut self, value: c::Expr, atom: Atom, [from, to]: [Type; 2]) -> c::Expr {
        match self.variant_of(to, atom) {
            Some(variant) => self.selector(to, variant),
            None if self.c_type(from) == self.c_type(to) => value,
            None if self.c_type(to) == "void *" && !self.is_pointer(from) => self.slot_of(value, from),
            None => value.cast(self.c_type(to)),
        }
    }

    pub fn variant_of(&self, union: Type, constant: Atom) -> Option<u32> {
        let variant = u32::try_from(constant.as_integer()?).ok()?;
        ((variant as usize) < self.types.constructors(union).len()).then_some(variant)
    }

    /// The text of the enums. A name is given its number only where it follows a gap.
    pub fn selector_enums(&self) -> String {
        let mut text = String::new();
        for names in self.selectors.values() {
            let (mut members, mut next) = (Vec::new(), 0);
            for (&variant, name) in names {
                members.push(word(if variant == next { name.clone() } else { format!("{name} = {variant}") }));
                next = variant + 1;
            }
            text += &print::enumeration(&members);
        }
        text
    }
}

impl Body<'_, '_> {
    /// The union whose selector an operand holds, if it holds one.
    pub fn union_selected_by(&self, operand: Atom) -> Option<Type> {
        self.selectors.get(&operand.as_local()?).copied().filter(|&ty| !self.unit.types.constructors(ty).is_empty())
    }
}
