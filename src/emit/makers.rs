//! The small functions that make each kind of cell.
//!
//! A maker for the heap takes the first free slot of the root stack, and roots the cell's fields there if it has to
//! collect. A maker for the frame takes the cell's room.

use super::c::{self, call, word};
use super::names::{Names, type_words, variant_words};
use super::roots;
use super::types::struct_text;
use super::unit::{Item, Unit};
use crate::ir::{FunctionId, Linkage, LocalId, Op, Storage};
use crate::types::layout::CellLayout;
use crate::types::{Type, TypeKind};

/// What a maker asks the heap for.
struct Allocation {
    size: c::Expr,
    holds_pointers: bool,
}

impl Allocation {
    /// Calls the variant of a runtime macro that suits the cell.
    fn call(self, name: &str, more: Option<c::Expr>) -> c::Expr {
        let suffix = if self.holds_pointers { "" } else { "_plain" };
        call(&format!("{name}{suffix}"), [self.size].into_iter().chain(more))
    }
}

fn part(index: usize) -> String {
    format!("part_{index}")
}

impl Unit<'_> {
    /// The function that does a `Construct` or `Closure`.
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
            _ => unit.define_closure_maker(name, op, storage),
        })
    }

    /// Whether a maker is about to find its block full, and so may collect. None for one that allocates several times.
    pub fn refill_test(&mut self, op: Op) -> Option<c::Expr> {
        let is_single = !matches!(op, Op::Construct(ty, variant) if self.has_outer_boxes(ty, variant));
        is_single.then(|| self.allocation(op).call("lam_must_refill", None))
    }

    /// Room in the frame for a cell. The collector finds before it a bit for each word that holds a pointer.
    pub fn room_in_frame(&mut self, op: Op) -> c::Expr {
        let pointers = self.types.pointer_words(&self.struct_layout(op));
        call("lam_in_frame", [word(self.cell_struct(op)), word(format!("{pointers:#x}"))])
    }

    /// The layout of a struct, object or closure.
    fn struct_layout(&self, op: Op) -> CellLayout {
        match op {
            Op::Construct(ty, _) => self.types.cell_layout(ty, 0),
            _ => self.types.closure_layout(self.captures(closure_function(op)).into_iter().map(|(_, ty)| ty)),
        }
    }

    fn cell_struct(&mut self, op: Op) -> String {
        match op {
            Op::Construct(ty, _) => self.struct_type(ty),
            _ => self.captures_struct(closure_function(op)),
        }
    }

    /// Whether a cell's boxes are cells of their own.
    fn has_outer_boxes(&self, ty: Type, variant: u32) -> bool {
        self.program.exposed.contains(&ty) && self.types.shared_cell_layout(ty, variant).has_boxes()
    }

    fn allocation(&mut self, op: Op) -> Allocation {
        match op {
            Op::Construct(ty, variant) if self.types.has_slots(ty) => self.slots_allocation(ty, variant),
            _ => Allocation {
                size: word(format!("sizeof({})", self.cell_struct(op))),
                holds_pointers: self.struct_layout(op).whole.holds_pointers,
            },
        }
    }

    fn slots_allocation(&self, ty: Type, variant: u32) -> Allocation {
        let cell = self.types.shared_cell_layout(ty, variant);
        let layout = if self.has_outer_boxes(ty, variant) {
            cell.with_outer_boxes()
        } else if self.program.cells_with_ownership.contains(&(ty, variant)) {
            cell.with_ownership_word()
        } else {
            cell.whole
        };
        // A C function pointer needs no scanning, but its cell shares a maker with cells that hold other pointers.
        let holds_pointers = layout.holds_pointers || cell.fields.iter().any(|field| self.is_pointer(field.ty));
        Allocation { size: word(layout.size), holds_pointers }
    }

    /// The stores that root a maker's parameters, from the first free slot on.
    fn root_parts(&mut self, parts: &[Type]) -> Vec<c::Expr> {
        let pointers_in = |(index, &ty)| self.pointers_in(&word(part(index)), ty);
        let pointers: Vec<_> = parts.iter().enumerate().flat_map(pointers_in).collect();
        pointers.into_iter().enumerate().map(|(index, pointer)| roots::store("roots", index, pointer)).collect()
    }

    /// A new cell. The stores are made only if it has to collect, and `top` is the first free slot after them.
    fn new_cell(&mut self, op: Op, mut stores: Vec<c::Expr>, top: usize) -> c::Expr {
        let mut roots = roots::above("roots", top);
        if !stores.is_empty() {
            stores.push(roots);
            roots = c::Expr::Comma(stores);
        }
        self.allocation(op).call("lam_make", Some(roots))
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
        let (fields, c_type, cell) = (self.types.field_types(ty, variant), self.c_type(ty), word("cell"));
        let (mut params, mut filling) = (Vec::new(), Vec::new());
        if self.types.is_union(ty) {
            params.push("ptroff sel".into());
            filling.push(cell.clone().arrow("sel").assign(word("sel")));
            if fields.len() > 1 {
                filling.push(cell.clone().arrow("data").assign(call("lam_payload", [cell.clone()])));
            }
        }
        params.push("void **roots".into());

        let mut stores = self.root_parts(&fields);
        let (mut top, mut body) = (stores.len(), Vec::new());
        if self.has_outer_boxes(ty, variant) {
            body.extend(stores.drain(..).map(c::Stmt::Expr));
        }
        for (index, &field) in fields.iter().enumerate() {
            let value = word(part(index));
            params.push(c::declaration(&self.slot_kind(field).0, &part(index)));
            let slot = match self.inner_box(cell.clone(), ty, variant, index as u32) {
                Some(inner) => {
                    filling.push(inner.clone().assign(value));
                    inner.prefix("&")
                }
                None if self.types.is_boxed_in_slots(field) => {
                    let outer = self.boxed(value, field, roots::above("roots", top));
                    body.push(c::Stmt::Declare(format!("void *box_{index}"), Some(outer)));
                    body.push(c::Stmt::Expr(roots::store("roots", top, word(format!("box_{index}")))));
                    top += 1;
                    word(format!("box_{index}"))
                }
                None => self.slot_of(value, field),
            };
            filling.push(self.slot(cell.clone(), ty, variant, index as u32).assign(slot));
        }
        let room = self.new_cell(Op::Construct(ty, variant), stores, top);
        body.push(c::Stmt::Declare(c::declaration(&c_type, "cell"), Some(room)));
        body.extend(filling);
        body.push(c::Stmt::Return(Some(cell)));
        self.add_helper(&c_type, name, params, &body);
    }

    /// Starts a maker whose cell is a C struct: gives its parameters and its first statements.
    fn start_maker(&mut self, op: Op, parts: &[Type], storage: Storage) -> (Vec<String>, Vec<c::Stmt>) {
        let cell = c::declaration(&c::pointer_to(&self.cell_struct(op)), "cell");
        let (first, body) = if storage == Storage::Stack {
            (cell, Vec::new())
        } else {
            let stores = self.root_parts(parts);
            let top = stores.len();
            ("void **roots".into(), vec![c::Stmt::Declare(cell, Some(self.new_cell(op, stores, top)))])
        };
        let declare = |(index, &ty)| c::declaration(&self.c_type(ty), &part(index));
        ([first].into_iter().chain(parts.iter().enumerate().map(declare)).collect(), body)
    }

    fn define_struct_maker(&mut self, name: &str, ty: Type, storage: Storage) {
        let fields = self.types.field_types(ty, 0);
        let (params, mut body) = self.start_maker(Op::Construct(ty, 0), &fields, storage);
        if let Some(class) = self.program.class_of(ty) {
            body.push(self.as_root(word("cell"), ty).arrow("lam_methods").assign(self.method_table(class)));
        }
        for index in 0..fields.len() {
            body.push(self.member(word("cell"), ty, index as u32).assign(word(part(index))));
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

    fn define_closure_maker(&mut self, name: &str, op: Op, storage: Storage) {
        let id = closure_function(op);
        let (members, types): (Vec<_>, Vec<_>) = self.captures(id).into_iter().unzip();
        let (params, mut body) = self.start_maker(op, &types, storage);
        body.push(c::Stmt::Declare("struct lambda_exp *closure".into(), Some(word("cell").arrow("head").prefix("&"))));
        body.push(word("closure").arrow("fnc").assign(self.function(id).cast("void *")));
        body.push(word("closure").arrow("closure").assign(word("cell")));
        for (index, member) in members.iter().enumerate() {
            body.push(word("cell").arrow(member).assign(word(part(index))));
        }
        body.push(c::Stmt::Return(Some(word("closure"))));
        self.add_helper("struct lambda_exp *", name, params, &body);
    }
}

fn closure_function(op: Op) -> FunctionId {
    op.function().expect("it makes a closure")
}
