//! The makers of tuples, lists and unions. Cells with the same kinds of slots have one *shape*, and share a function.
//! Each constructor has a macro for it:
//!
//! ```c
//! #define new_expr_Add(...) make_union_of_pointer_pointer(expr_Add, __VA_ARGS__)
//! ```

use super::c::{self, call, word};
use super::makers::{Opening, Part};
use super::names::type_words;
use super::roots;
use super::unit::{Item, Unit};
use crate::ir::Op;
use crate::types::layout::WORD;
use crate::types::{Type, TypeKind};

/// A shape's maker is named after the kinds of its slots, up to this many.
const MOST_NAMED_SLOTS: usize = 5;

impl Unit<'_> {
    /// A cell of slots is made by the maker of its shape, which takes a union's selector first.
    pub fn define_maker_macro(&mut self, name: &str, ty: Type, variant: u32) {
        let shape_maker = self.shape_maker(ty, variant);
        let selector = if self.types.is_union(ty) { self.selector_name(ty, variant) + ", " } else { String::new() };
        let mut cell = format!("{shape_maker}({selector}__VA_ARGS__)");
        if self.is_watched(Op::Construct(ty, variant)) {
            cell = format!("(({})lam_watch({cell}))", self.c_type(ty));
        }
        self.sections.macros += &format!("#define {name}(...) {cell}\n");
    }

    /// The C type in which a shape's maker takes a slot's value.
    fn slot_type(&mut self, ty: Type) -> String {
        match self.c_type(ty) {
            c_type if self.types.is_boxed_in_slots(ty) => c_type,
            _ if self.is_pointer(ty) => "void *".into(),
            _ => "ptroff".into(),
        }
    }

    fn slot_word(&self, ty: Type) -> String {
        match ty {
            _ if self.types.is_boxed_in_slots(ty) => type_words(self.types, ty),
            _ if self.is_pointer(ty) => "pointer".into(),
            _ => "int".into(),
        }
    }

    /// All cells of slots that have one shape share a maker, which keeps the C compiler's work down.
    fn shape_maker(&mut self, ty: Type, variant: u32) -> String {
        let fields = self.types.field_types(ty, variant);
        let kind = match self.types.kind(ty) {
            TypeKind::Tuple(_) => "tuple",
            TypeKind::List(_) => "list",
            _ => "union",
        };
        let c_types: Vec<_> = fields.iter().map(|&field| self.slot_type(field)).collect();
        let is_exposed = self.program.exposed.contains(&ty);
        let has_ownership = self.program.cells_with_ownership.contains(&(ty, variant));
        let shape = Item::ShapeMaker(format!("{kind} {c_types:?} {is_exposed} {has_ownership}").into());
        let wish = |unit: &Self| {
            let words: Vec<_> = fields.iter().map(|&field| unit.slot_word(field)).collect();
            let slots = if words.len() > MOST_NAMED_SLOTS { words.len().to_string() } else { words.join("_") };
            format!("make_{kind}_of_{slots}")
        };
        self.item(shape, wish, |unit, name| unit.define_shape_maker(name, ty, variant))
    }

    fn define_shape_maker(&mut self, name: &str, ty: Type, variant: u32) {
        let fields = self.types.field_types(ty, variant).into_iter().enumerate();
        let parts: Vec<_> = fields.map(|(index, ty)| Part { name: format!("part_{index}"), ty }).collect();
        let Opening { params, mut body } = self.open_shape_maker(ty, variant, &parts);
        let cell = word("cell");
        if self.types.is_union(ty) {
            body.push(cell.clone().arrow("sel").assign(word("sel")));
            if parts.len() > 1 {
                body.push(cell.clone().arrow("data").assign(call("lam_payload", [cell.clone()])));
            }
        }
        for (index, part) in (0..).zip(&parts) {
            let slot = match self.inner_box(cell.clone(), ty, variant, index) {
                Some(inner) => {
                    body.extend(self.clear_end_of_box(ty, variant, index));
                    body.push(inner.clone().assign(word(&part.name)));
                    inner.prefix("&")
                }
                None if self.types.is_boxed_in_slots(part.ty) => word(outer_box_name(part)),
                None => self.slot_of(word(&part.name), part.ty),
            };
            body.push(self.slot(cell.clone(), ty, variant, index).assign(slot));
        }
        body.push(c::Stmt::Return(Some(cell)));
        let result = self.c_type(ty);
        self.add_helper(&result, name, params, &body);
    }

    /// If a box fills its last word only in part, the old bytes there could spell an address to the collector.
    fn clear_end_of_box(&self, ty: Type, variant: u32, index: u32) -> Option<c::Stmt> {
        let cell = self.types.shared_cell_layout(ty, variant);
        let field = cell.fields[index as usize];
        let end = field.box_offset? + self.types.layout(field.ty).size;
        let last_word = call("lam_box_at", [word("ptroff"), word("cell"), word(end / WORD * WORD)]);
        (cell.whole.holds_pointers && !end.is_multiple_of(WORD))
            .then(|| c::Stmt::Macro(call("lam_clear_padding", [last_word.prefix("&")])))
    }

    fn open_shape_maker(&mut self, ty: Type, variant: u32, parts: &[Part]) -> Opening {
        let mut params = Vec::from_iter(self.types.is_union(ty).then(|| "ptroff sel".to_owned()));
        params.push("void **roots".into());
        params.extend(parts.iter().map(|part| c::declaration(&self.slot_type(part.ty), &part.name)));

        let mut stores = self.root_parts(parts);
        let (mut top, mut body) = (stores.len(), Vec::new());
        if self.has_outer_boxes(ty, variant) {
            // Each allocation may collect, so the stores come before the first, and each box is rooted in turn.
            body.extend(stores.drain(..).map(c::Stmt::Expr));
            let types = self.types;
            for part in parts.iter().filter(|part| types.is_boxed_in_slots(part.ty)) {
                let name = outer_box_name(part);
                let mut boxed = self.boxed(word(&part.name), part.ty, roots::above("roots", top));
                if types.layout(part.ty).holds_pointers {
                    // A box has a cell of its own only where C can see it.
                    boxed = call("lam_watch", [boxed]);
                }
                body.push(c::Stmt::Declare(format!("void *{name}"), Some(boxed)));
                body.push(c::Stmt::Expr(roots::store("roots", top, word(name))));
                top += 1;
            }
        }
        let room = self.new_cell(Op::Construct(ty, variant), stores, top);
        body.push(c::Stmt::Declare(c::declaration(&self.c_type(ty), "cell"), Some(room)));
        Opening { params, body }
    }
}

fn outer_box_name(part: &Part) -> String {
    format!("{}_box", part.name)
}
