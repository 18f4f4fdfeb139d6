//! Making arrays, and reaching the elements of arrays, strings and pointers.

use super::body::Body;
use super::c::{self, call, word};
use super::operands::Traits;
use crate::ir::{Atom, Effect};
use crate::types::{Type, TypeKind};

/// An array literal of more elements is copied from a table.
const MOST_STORED_ELEMENTS: usize = 16;

impl Body<'_, '_> {
    /// `void` elements take no room.
    fn element_size(&self, container: Type) -> u32 {
        let element = self.unit.program.element_type(container);
        if element == Type::VOID { 0 } else { self.unit.types.layout(element).size }
    }

    fn holds_references(&self, container: Type) -> bool {
        self.unit.types.layout(self.unit.program.element_type(container)).holds_pointers
    }

    pub fn new_array(&mut self, allocator: &str, ty: Type, length: c::Expr) -> c::Expr {
        let array = call(allocator, [length, word(self.element_size(ty)), word(u8::from(self.holds_references(ty)))]);
        self.unit.typed(array, ty)
    }

    pub fn filled_array(&mut self, ty: Type, length: Atom, value: Atom) -> c::Expr {
        let [length, value] = [length, value].map(|atom| self.steady_operand(atom));
        let room = self.new_array("lam_new_unfilled_array", ty, length.clone());
        let (array, name) = (self.scratch(ty, room), self.fresh_name("i"));
        if self.element_size(ty) > 0 {
            let (init, index) = (Some((format!("ptroff {name}"), word(0))), word(name));
            let body = vec![array.clone().arrow("items").index(index.clone()).assign(value)];
            let step = vec![c::Expr::Postfix(Box::new(index.clone()), "++".into())];
            self.out.push(c::Stmt::For { init, condition: Some(index.binary("<", length)), step, body });
        } else {
            self.out.push(c::Stmt::Expr(value.cast("void")));
        }
        array
    }

    pub fn array_of(&mut self, ty: Type, items: &[Atom]) -> c::Expr {
        self.flush_all();
        let size = items.len() as u32 * self.element_size(ty);
        let values: Vec<_> = items.iter().map(|&item| self.steady_operand(item).implicit()).collect();
        let room = self.new_array("lam_new_unfilled_array", ty, word(items.len()));
        let array = self.scratch(ty, room);
        let element = self.unit.element_storage(self.unit.program.element_type(ty));
        if items.len() > MOST_STORED_ELEMENTS && size > 0 && !self.unit.types.is_c_struct(element) {
            let table = self.unit.fresh("array_items");
            let declaration =
                format!("static {}", c::declaration(&self.unit.c_type(element), &format!("const {table}[]")));
            self.unit.define_data(declaration, c::Expr::Braces(None, values));
            self.out
                .push(c::Stmt::Expr(call("__builtin_memcpy", [array.clone().arrow("items"), word(table), word(size)])));
        } else if size > 0 {
            self.out.extend(
                (0..).zip(values).map(|(index, value)| array.clone().arrow("items").index(word(index)).assign(value)),
            );
        }
        array
    }

    pub fn element(&mut self, container: Atom, index: Atom, traits: &mut Traits) -> c::Expr {
        let ty = self.type_of(container);
        let [container, index] = [container, index].map(|atom| self.operand(atom, traits));
        let items = match self.unit.types.kind(ty) {
            TypeKind::String => container.arrow("data"),
            TypeKind::Pointer { target, .. } => container.cast(c::pointer_to(&self.unit.foreign_type(target))),
            _ => container.arrow("items"),
        };
        items.index(index)
    }

    pub fn copy_elements(&mut self, from: [Atom; 2], to: [Atom; 2], count: Atom) {
        let (ty, count) = (self.type_of(to[0]), self.steady_operand(count));
        let size = count.cast("size_t").binary("*", word(self.element_size(ty)));
        let [from, to] =
            [from, to].map(|[array, start]| self.element(array, start, &mut Traits::of(Effect::None)).prefix("&"));
        self.out.push(c::Stmt::Expr(call("__builtin_memmove", [to.clone(), from, size.clone()])));
        if self.needs_barrier(self.unit.program.element_type(ty)) {
            self.out.push(c::Stmt::Expr(call("lam_touch_range", [to, size])));
        }
    }
}
