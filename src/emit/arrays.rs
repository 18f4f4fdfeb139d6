//! Making arrays, and reaching the elements of arrays, strings and pointers.

use super::body::Body;
use super::c::{self, call, word};
use super::operands::Traits;
use super::print;
use super::unit::Item;
use crate::ir::{Atom, Data, Effect, Program};
use crate::types::{Type, TypeKind};
use rustc_hash::FxHashSet;

/// An array literal of more elements is copied from a table.
const MOST_STORED_ELEMENTS: usize = 16;

pub fn elements_reached_by_c(program: &Program<'_>) -> FxHashSet<Type> {
    let element = |&ty: &Type| match program.types.kind(ty) {
        TypeKind::Array(element) | TypeKind::BoundedArray { element, .. } => Some(element),
        _ => None,
    };
    program.reached_by_c.iter().filter_map(element).collect()
}

impl Body<'_, '_> {
    /// `void` elements take no room.
    fn element_size(&self, container: Type) -> u32 {
        match self.unit.program.element_type(container) {
            Type::VOID => 0,
            element if self.unit.is_packed(element) => 1,
            element => self.unit.types.layout(element).size,
        }
    }

    fn allocate(&mut self, allocator: &str, ty: Type, length: c::Expr) -> c::Expr {
        let element = self.unit.program.element_type(ty);
        let holds_pointers = self.unit.types.layout(element).holds_pointers;
        let mut allocation = call(allocator, [length, word(self.element_size(ty)), word(u8::from(holds_pointers))]);
        if holds_pointers && self.unit.context.elements_reached_by_c.contains(&element) {
            allocation = call("lam_watch", [allocation]);
        }
        let array = self.with_roots(allocation);
        self.unit.typed(array, ty)
    }

    /// Declares a new array, which the caller must fill before anything else allocates.
    fn unfilled_array(&mut self, ty: Type, length: c::Expr) -> c::Expr {
        // C may hold only a pointer to the end of the elements, for which a cleared array has a byte to spare.
        let is_for_c = self.unit.context.elements_reached_by_c.contains(&self.unit.program.element_type(ty));
        let room = self.allocate(if is_for_c { "lam_new_array" } else { "lam_new_unfilled_array" }, ty, length);
        self.scratch(ty, room)
    }

    pub fn zeroed_array(&mut self, ty: Type, length: Atom, traits: &mut Traits) -> c::Expr {
        let length = self.operand(length, traits);
        self.allocate("lam_new_array", ty, length)
    }

    pub fn filled_array(&mut self, ty: Type, length: Atom, value: Atom) -> c::Expr {
        let [length, value] = [length, value].map(|atom| self.steady_operand(atom));
        let array = self.unfilled_array(ty, length.clone());
        if self.element_size(ty) == 0 {
            self.out.push(c::Stmt::Expr(value.cast("void")));
            return array;
        }
        let index = self.fresh_name("i");
        self.out.push(c::Stmt::For {
            init: Some((format!("ptroff {index}"), word(0))),
            condition: Some(word(&index).binary("<", length)),
            step: vec![word(&index).increment()],
            body: vec![array.clone().arrow("items").index(word(&index)).assign(value)],
        });
        self.names.release(&index);
        array
    }

    pub fn array_of(&mut self, ty: Type, items: &[Atom]) -> c::Expr {
        self.flush_all();
        let array = self.unfilled_array(ty, word(items.len()));
        let element = self.unit.program.element_type(ty);
        let size = items.len() as u32 * self.element_size(ty);
        if size == 0 {
            return array;
        }
        let elements = array.clone().arrow("items");
        if items.iter().all(|item| item.is_constant()) && items.len() > MOST_STORED_ELEMENTS {
            let table = self.table_of(element, items);
            self.out.push(c::Stmt::Expr(call("__builtin_memcpy", [elements, table, word(size)])));
            return array;
        }
        for (index, &item) in items.iter().enumerate() {
            let value = self.steady_operand(item);
            self.out.push(elements.clone().index(word(index)).assign(value));
        }
        array
    }

    fn table_of(&mut self, element: Type, constants: &[Atom]) -> c::Expr {
        let unit = &mut *self.unit;
        let values = c::braces(constants.iter().map(|&constant| unit.initialiser(constant).implicit()));
        let name = unit.fresh("array_items");
        let declaration = c::declaration(&unit.item_type(element), &format!("const {name}[]"));
        unit.define_data(format!("static {declaration}"), values);
        word(name)
    }

    pub fn length(&mut self, container: Atom, traits: &mut Traits) -> c::Expr {
        if self.unit.program.static_data(container) == Some(&Data::EmptyArray) {
            return word(0);
        }
        let operand = self.operand(container, traits);
        if self.type_of(container) == Type::STRING {
            operand.arrow("len").cast("ptroff")
        } else {
            operand.arrow("length")
        }
    }

    /// The place of an element.
    pub fn element(&mut self, container: Atom, index: Atom, traits: &mut Traits) -> c::Expr {
        let ty = self.type_of(container);
        let [container, index] = [container, index].map(|atom| self.operand(atom, traits));
        self.flush_checks();
        let items = match self.unit.types.kind(ty) {
            TypeKind::String => container.arrow("data"),
            TypeKind::Pointer { target, .. } => container.cast(c::pointer_to(&self.unit.foreign_type(target))),
            _ => container.arrow("items"),
        };
        items.index(index)
    }

    pub fn element_value(&mut self, container: Atom, index: Atom, traits: &mut Traits) -> c::Expr {
        let (ty, element) = (self.type_of(container), self.element(container, index, traits));
        match self.unit.types.kind(ty) {
            TypeKind::String => element.cast("unsigned char"),
            TypeKind::Pointer { .. } => element,
            _ => self.item_value(element, ty),
        }
    }

    /// An element of an array, at the C type that a variable would have.
    fn item_value(&mut self, item: c::Expr, array: Type) -> c::Expr {
        let element = self.unit.program.element_type(array);
        if self.unit.is_packed(element) { item.cast("ptroff") } else { self.unit.typed(item, element) }
    }

    /// `Op::CheckedElement`.
    pub fn checked_element(&mut self, operands: &[Atom], traits: &mut Traits) -> c::Expr {
        let ty = self.type_of(operands[0]);
        let element = self.index_check(if ty == Type::STRING { "byte_at" } else { "item_at" }, operands, traits);
        self.item_value(element, ty)
    }

    /// `Op::CheckIndex`.
    pub fn check_index(&mut self, operands: &[Atom]) {
        let name = if self.type_of(operands[0]) == Type::STRING { "check_byte" } else { "check_item" };
        let check = self.index_check(name, operands, &mut Traits::of(Effect::Writes));
        self.evaluate(check);
    }

    /// A use of the runtime's macro `lam_NAME`, through a macro of the unit that supplies the exception.
    fn index_check(&mut self, name: &'static str, operands: &[Atom], traits: &mut Traits) -> c::Expr {
        let &[container, index, exception, site] = operands else { unreachable!("a check has four operands") };
        let wish = |_: &_| name.to_owned();
        let own_name = self.unit.item(Item::IndexCheck(name, exception), wish, |unit, own_name| {
            let exception = print::expression(&unit.constant(exception));
            unit.sections.macros += &format!("#define {own_name}(...) lam_{name}({exception}, __VA_ARGS__)\n");
        });
        let args = [container, index, site].map(|atom| self.operand(atom, traits));
        self.flush_checks();
        traits.checks_index = true;
        call(&own_name, args)
    }

    /// `from` and `to` are each an array and an index.
    pub fn copy_elements(&mut self, from: [Atom; 2], to: [Atom; 2], count: Atom) {
        let (ty, traits) = (self.type_of(to[0]), &mut Traits::of(Effect::Writes));
        let size = self.operand(count, traits).cast("size_t").binary("*", word(self.element_size(ty)));
        let [from, to] = [from, to].map(|[array, start]| self.element(array, start, traits).prefix("&"));
        let needs_barrier = self.needs_barrier(self.unit.program.element_type(ty));
        self.evaluate(call(if needs_barrier { "lam_move_references" } else { "__builtin_memmove" }, [to, from, size]));
    }
}
