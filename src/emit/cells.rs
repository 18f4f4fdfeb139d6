//! Slots and cells: how a field is found, and the small functions that make each kind of cell.
//!
//! A cell is one allocation, with a union's payload and the boxes of its floats inside. Where C can see the type, the
//! boxes are apart, and reads follow the pointers as the table of layouts says.

use super::c::{self, call, word};
use super::names::{Names, type_words, variant_words};
use super::types::struct_text;
use super::unit::{Item, Unit};
use crate::ir::{FunctionId, Linkage, LocalId, Op, Storage};
use crate::types::layout::WORD;
use crate::types::{DeclId, Type, TypeKind};

fn allocation(size: c::Expr, holds_pointers: bool) -> c::Expr {
    call(if holds_pointers { "lam_new" } else { "lam_new_plain" }, [size])
}

fn size_of_cell() -> c::Expr {
    word("sizeof *cell")
}

impl Unit<'_> {
    /// The slot for a value; a box comes from the heap.
    pub fn slot_of(&mut self, value: c::Expr, ty: Type) -> c::Expr {
        match ty {
            Type::FLOAT => call("lam_box_float", [value]),
            Type::F32 => call("lam_box_f32", [value]),
            _ if self.types.is_c_struct(ty) => {
                let layout = self.types.layout(ty);
                call(
                    "lam_box_bytes",
                    [self.temporary(value, ty), word(layout.size), word(u8::from(layout.holds_pointers))],
                )
            }
            _ if self.is_pointer(ty) => value.implicit(),
            _ => call("lam_slot", [value]),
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
    fn inner_box(&mut self, cell: c::Expr, ty: Type, variant: u32, index: u32) -> Option<c::Expr> {
        let field = self.types.field_type(ty, variant, index);
        if !self.types.is_boxed_in_slots(field) || self.program.exposed.contains(&ty) {
            return None;
        }
        let offset = self.types.shared_cell_layout(ty, variant).fields[index as usize].box_offset?;
        Some(call("lam_box_at", [word(self.c_type(field)), cell.implicit(), word(offset)]))
    }

    /// A field of a struct, object or C struct. An inherited field is reached through the class that declares it, so
    /// that each is only ever seen at one type.
    pub fn member(&mut self, owner: c::Expr, ty: Type, index: u32) -> c::Expr {
        let name = &self.field_name(ty, index);
        if self.types.is_c_struct(ty) {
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

    /// Where a field's value is stored: a member, a box inside the cell, or a slot.
    pub fn settable_field(&mut self, cell: c::Expr, ty: Type, variant: u32, index: u32) -> c::Expr {
        match self.types.has_slots(ty) {
            true => {
                self.inner_box(cell.clone(), ty, variant, index).unwrap_or_else(|| self.slot(cell, ty, variant, index))
            }
            false => self.member(cell, ty, index),
        }
    }

    pub fn field(&mut self, cell: c::Expr, ty: Type, variant: u32, index: u32) -> c::Expr {
        if !self.types.has_slots(ty) {
            return self.member(cell, ty, index);
        }
        let field = self.types.field_type(ty, variant, index);
        let inner_box = self.types.is_boxed_in_slots(field).then(|| self.inner_box(cell.clone(), ty, variant, index));
        inner_box.flatten().unwrap_or_else(|| self.value_in_slot(self.slot(cell, ty, variant, index), field))
    }

    /// The function that does a `Construct` or `Closure`. For `Storage::Stack` it takes the cell's room first.
    pub fn maker(&mut self, op: Op, storage: Storage) -> String {
        let verb = if storage == Storage::Stack { "init" } else { "new" };
        let wish = |unit: &Self| match op {
            Op::Construct(ty, variant) => format!("{verb}_{}", variant_words(unit.types, ty, variant)),
            _ => format!("{verb}_{}", op.function().map_or("", |function| unit.unprefixed(function))),
        };
        self.item(Item::Maker(op, storage), wish, |unit, name| match op {
            Op::Construct(ty, variant) if unit.types.has_slots(ty) => {
                let (shared, selector) =
                    (unit.shape_maker(ty, variant), unit.types.is_union(ty).then(|| format!("{variant}, ")));
                unit.sections.macros +=
                    &format!("#define {name}(...) {shared}({}__VA_ARGS__)\n", selector.unwrap_or_default());
            }
            Op::Construct(ty, _) => unit.define_struct_maker(name, ty, storage),
            _ => unit.define_closure_maker(name, op.function().expect("it makes a closure"), storage),
        })
    }

    /// The C type in which a maker takes a slot's value, and a word for that.
    fn slot_kind(&mut self, ty: Type) -> (String, String) {
        match self.c_type(ty) {
            c_type if self.types.is_boxed_in_slots(ty) => (c_type, type_words(self.types, ty)),
            _ if self.is_pointer(ty) => ("void *".into(), "pointer".into()),
            _ => ("ptroff".into(), "int".into()),
        }
    }

    /// All cells of slots that have one shape share a maker, which keeps the C compiler's work down.
    fn shape_maker(&mut self, ty: Type, variant: u32) -> String {
        let (c_types, words): (Vec<_>, Vec<_>) =
            self.types.field_types(ty, variant).into_iter().map(|ty| self.slot_kind(ty)).unzip();
        let is_tuple = matches!(self.types.kind(ty), TypeKind::Tuple(_));
        let kind = if self.types.is_union(ty) {
            "union"
        } else if is_tuple {
            "tuple"
        } else {
            "list"
        };
        let traits = [self.program.exposed.contains(&ty), self.program.cells_with_ownership.contains(&(ty, variant))];
        let shape = Item::ShapeMaker(format!("{kind} {c_types:?} {traits:?}").into());
        let wish = |_: &Self| {
            format!("make_{kind}_of_{}", if words.len() > 5 { words.len().to_string() } else { words.join("_") })
        };
        self.item(shape, wish, |unit, name| unit.define_slots_maker(name, ty, variant))
    }

    fn define_slots_maker(&mut self, name: &str, ty: Type, variant: u32) {
        let (layout, c_type, cell) = (self.types.cell_layout(ty, variant), self.c_type(ty), word("cell"));
        let (mut params, mut boxing, mut filling) = (Vec::new(), Vec::new(), Vec::new());
        if self.types.is_union(ty) {
            params.push("ptroff sel".into());
            filling.push(cell.clone().arrow("sel").assign(word("sel")));
            if layout.fields.len() > 1 {
                filling.push(cell.clone().arrow("data").assign(call("lam_payload", [cell.clone()])));
            }
        }
        for (index, field) in (0..).zip(&layout.fields) {
            let value = word(format!("part_{index}"));
            params.push(c::declaration(&self.slot_kind(field.ty).0, &format!("part_{index}")));
            let slot = match self.inner_box(cell.clone(), ty, variant, index) {
                Some(inner) => {
                    filling.push(inner.clone().assign(value));
                    inner.prefix("&")
                }
                None if field.box_offset.is_some() => {
                    boxing.push(c::Stmt::Declare(format!("void *box_{index}"), Some(self.slot_of(value, field.ty))));
                    word(format!("box_{index}"))
                }
                None => self.slot_of(value, field.ty),
            };
            filling.push(self.slot(cell.clone(), ty, variant, index).assign(slot));
        }
        let size = match boxing.is_empty() {
            true if self.program.cells_with_ownership.contains(&(ty, variant)) => layout.whole.size + WORD,
            true => layout.whole.size,
            false => layout.fields.iter().find_map(|field| field.box_offset).expect("there are boxes"),
        };
        let holds_pointers = layout.whole.holds_pointers || layout.fields.iter().any(|field| self.is_pointer(field.ty));
        let room = allocation(word(size), holds_pointers || !boxing.is_empty());
        let body = [
            boxing,
            vec![c::Stmt::Declare(c::declaration(&c_type, "cell"), Some(room))],
            filling,
            vec![c::Stmt::Return(Some(cell))],
        ];
        self.add_helper(&c_type, name, params, &body.concat());
    }

    /// Starts a maker whose cell is a C struct: gives its first parameters and statements.
    fn room(cell_type: &str, storage: Storage, holds_pointers: bool) -> (Vec<String>, Vec<c::Stmt>) {
        let cell = c::declaration(&c::pointer_to(cell_type), "cell");
        match storage {
            Storage::Stack => (vec![cell], Vec::new()),
            _ => (Vec::new(), vec![c::Stmt::Declare(cell, Some(allocation(size_of_cell(), holds_pointers)))]),
        }
    }

    fn define_struct_maker(&mut self, name: &str, ty: Type, storage: Storage) {
        let layout = self.types.cell_layout(ty, 0);
        let (mut params, mut body) = Self::room(&self.struct_type(ty), storage, layout.whole.holds_pointers);
        if let Some(class) = self.program.class_of(ty) {
            body.push(self.as_root(word("cell"), ty).arrow("lam_methods").assign(self.method_table(class)));
        }
        for (index, field) in (0..).zip(&layout.fields) {
            params.push(c::declaration(&self.c_type(field.ty), &format!("part_{index}")));
            body.push(self.member(word("cell"), ty, index).assign(word(format!("part_{index}"))));
        }
        body.push(c::Stmt::Return(Some(word("cell"))));
        let result = self.c_type(ty);
        self.add_helper(&result, name, params, &body);
    }

    /// The names and types of what a closure's function captures.
    pub fn captures(&self, id: FunctionId) -> Vec<(String, Type)> {
        let function = &self.program.functions[id];
        let Linkage::Closure { captures, .. } = function.linkage else { unreachable!("closures are converted by now") };
        let mut names = Names::default();
        let capture = |&param: &LocalId| {
            let local = function.locals[param];
            (names.fresh(local.name.map_or("captured", |name| name.as_str()), |name| name == "head"), local.ty)
        };
        function.params[..captures].iter().map(capture).collect()
    }

    pub fn captures_struct(&mut self, id: FunctionId) -> String {
        let define = |unit: &mut Self, tag: &str| {
            let captures = unit.captures(id).into_iter().map(|(name, ty)| c::declaration(&unit.c_type(ty), &name));
            let text =
                struct_text(tag, ["struct lambda_exp head".to_owned()].into_iter().chain(captures).collect::<Vec<_>>());
            unit.sections.types += &text;
        };
        format!(
            "struct {}",
            self.item(Item::CapturesStruct(id), |unit| format!("{}_captures", unit.unprefixed(id)), define)
        )
    }

    fn define_closure_maker(&mut self, name: &str, id: FunctionId, storage: Storage) {
        let captures = self.captures(id);
        let holds_pointers = captures.iter().any(|(_, ty)| self.types.layout(*ty).holds_pointers);
        let (mut params, mut body) = Self::room(&self.captures_struct(id), storage, holds_pointers);
        body.push(c::Stmt::Declare("struct lambda_exp *closure".into(), Some(word("cell").arrow("head").prefix("&"))));
        body.push(word("closure").arrow("fnc").assign(self.function(id).cast("void *")));
        body.push(word("closure").arrow("closure").assign(word("cell")));
        for (index, (member, ty)) in captures.into_iter().enumerate() {
            params.push(c::declaration(&self.c_type(ty), &format!("part_{index}")));
            body.push(word("cell").arrow(&member).assign(word(format!("part_{index}"))));
        }
        body.push(c::Stmt::Return(Some(word("closure"))));
        self.add_helper("struct lambda_exp *", name, params, &body);
    }
}
