//! The small functions that make each kind of cell.
//!
//! A maker for the heap takes the first free slot of the root stack, and roots the cell's fields there if it has to
//! collect. A maker for the frame takes the cell's room. `shapes` has the makers of tuples, lists and unions.

use super::c::{self, call, word};
use super::names::{Names, variant_words};
use super::types::field_names;
use super::unit::{Item, Unit};
use super::{print, roots};
use crate::ir::{FunctionId, Linkage, LocalId, Op, Storage};
use crate::source::Name;
use crate::types::Type;
use crate::types::layout::CellLayout;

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

/// A maker's parameter, for one field of the cell.
pub struct Part {
    pub name: String,
    pub ty: Type,
}

/// The parameters and the first statements of a maker, which leave the new cell in the variable `cell`.
pub struct Opening {
    pub params: Vec<String>,
    pub body: Vec<c::Stmt>,
}

impl Unit<'_> {
    /// The function that does a `Construct` or `Closure`.
    pub fn maker(&mut self, op: Op, storage: Storage) -> String {
        let op = if let Op::Construct(ty, variant) = op { Op::Construct(self.shared_type(ty), variant) } else { op };
        let verb = if storage == Storage::Stack { "init" } else { "new" };
        let wish = |unit: &Self| match op {
            Op::Construct(ty, variant) => format!("{verb}_{}", variant_words(unit.types, ty, variant)),
            _ => format!("{verb}_{}", op.function().map_or("", |function| unit.unprefixed(function))),
        };
        self.item(Item::Maker(op, storage), wish, |unit, name| match op {
            Op::Construct(ty, variant) if unit.types.has_slots(ty) => unit.define_maker_macro(name, ty, variant),
            Op::Construct(ty, _) => unit.define_struct_maker(name, ty, storage),
            _ if unit.context.is_terse => unit.define_closure_macro(name, op),
            _ => unit.define_closure_maker(name, op, storage),
        })
    }

    /// Whether a maker is about to find its block full, and so may collect. None for one that allocates several times.
    pub fn refill_test(&mut self, op: Op) -> Option<c::Expr> {
        let is_single = !matches!(op, Op::Construct(ty, variant) if self.has_outer_boxes(ty, variant));
        is_single.then(|| self.allocation(op).call("lam_must_refill", None))
    }

    /// Whether C may store references in the cells that a `Construct` or `Closure` makes.
    pub fn is_watched(&mut self, op: Op) -> bool {
        matches!(op, Op::Construct(ty, _) | Op::Closure(ty, _) if self.program.reached_by_c.contains(&ty))
            && self.allocation(op).holds_pointers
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
    pub fn has_outer_boxes(&self, ty: Type, variant: u32) -> bool {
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
    pub fn root_parts(&mut self, parts: &[Part]) -> Vec<c::Expr> {
        let pointers: Vec<_> = parts.iter().flat_map(|part| self.pointers_in(&word(&part.name), part.ty)).collect();
        pointers.into_iter().enumerate().map(|(index, pointer)| roots::store("roots", index, pointer)).collect()
    }

    /// A new cell. The stores are made only if it has to collect, and `top` is the first free slot after them.
    pub fn new_cell(&mut self, op: Op, mut stores: Vec<c::Expr>, top: usize) -> c::Expr {
        let mut roots = roots::above("roots", top);
        if !stores.is_empty() {
            stores.push(roots);
            roots = c::Expr::Comma(stores);
        }
        self.allocation(op).call("lam_make", Some(roots))
    }

    /// Opens a maker whose cell is a C struct.
    fn open_maker(&mut self, op: Op, parts: &[Part], storage: Storage) -> Opening {
        let cell = c::declaration(&c::pointer_to(&self.cell_struct(op)), "cell");
        let mut opening = if storage == Storage::Stack {
            Opening { params: vec![cell], body: Vec::new() }
        } else {
            let stores = self.root_parts(parts);
            let top = stores.len();
            let room = self.new_cell(op, stores, top);
            let room = if self.is_watched(op) { call("lam_watch", [room]) } else { room };
            let mut body = vec![c::Stmt::Declare(cell, Some(room))];
            if self.has_scanned_padding(op) {
                body.push(c::Stmt::Macro(call("lam_clear_padding", [word("cell")])));
            }
            Opening { params: vec!["void **roots".into()], body }
        };
        opening.params.extend(parts.iter().map(|part| c::declaration(&self.c_type(part.ty), &part.name)));
        opening
    }

    /// Whether the collector reads a word of the cell that its fields fill only in part. With what the cell's last
    /// owner left there, that word could spell an address, and keep garbage alive.
    fn has_scanned_padding(&self, op: Op) -> bool {
        let cell = self.struct_layout(op);
        let filled: u32 = cell.fields.iter().map(|field| self.types.layout(field.ty).size).sum();
        cell.whole.holds_pointers && cell.fields.first().is_some_and(|first| first.offset + filled < cell.whole.size)
    }

    /// Names a maker's parameters after the members that they fill, unless that would hide something that it uses.
    fn parts_named_after(&self, members: impl IntoIterator<Item = (String, Type)>) -> Vec<Part> {
        let is_taken = |name: &str| ["cell", "roots", "closure"].contains(&name) || self.context.names.contains(name);
        let mut names = Names::default();
        members.into_iter().map(|(member, ty)| Part { name: names.fresh(&member, is_taken), ty }).collect()
    }

    fn define_struct_maker(&mut self, name: &str, ty: Type, storage: Storage) {
        let parts = self.parts_named_after(field_names(self.types, ty).into_iter().zip(self.types.field_types(ty, 0)));
        let Opening { params, mut body } = self.open_maker(Op::Construct(ty, 0), &parts, storage);
        let values = parts.iter().map(|part| word(&part.name));
        if let Some(class) = self.program.class_of(ty) {
            // Each field is stored at the type of the class that declares it, as it will be read.
            body.push(self.as_root(word("cell"), ty).arrow("lam_methods").assign(self.method_table(class)));
            body.extend((0..).zip(values).map(|(index, value)| self.member(word("cell"), ty, index).assign(value)));
        } else if self.has_scanned_padding(Op::Construct(ty, 0)) {
            // A store of the whole struct may store its padding too.
            body.extend((0..).zip(values).map(|(index, value)| self.member(word("cell"), ty, index).assign(value)));
        } else if !parts.is_empty() {
            body.push(word("cell").prefix("*").assign(c::literal_of(self.struct_type(ty), values)));
        }
        body.push(c::Stmt::Return(Some(word("cell"))));
        let result = self.c_type(ty);
        self.add_helper(&result, name, params, &body);
    }

    /// The names and types of what a closure's function captures. In terse C they tell only how it is stored.
    pub fn captures(&self, id: FunctionId) -> Vec<(String, Type)> {
        let function = &self.program.functions[id];
        let Linkage::Closure { captures, .. } = function.linkage else { unreachable!("closures are converted by now") };
        let mut names = Names::default();
        let capture = |&param: &LocalId| {
            let mut local = function.locals[param];
            if self.context.is_terse {
                local.name = None;
                local.ty = if self.is_pointer(local.ty) { self.program.pointer_to(Type::VOID) } else { local.ty };
            }
            (names.fresh(local.name.map_or("captured", |name| name.as_str()), |name| name == "head"), local.ty)
        };
        function.params[..captures].iter().map(capture).collect()
    }

    pub fn captures_struct(&mut self, id: FunctionId) -> String {
        let wish = |unit: &Self| format!("{}_captures", unit.unprefixed(id));
        let item = if self.context.is_terse {
            Item::SharedCapturesStruct(self.captures_shape(id))
        } else {
            Item::CapturesStruct(id)
        };
        self.struct_item(item, wish, |unit| {
            let mut members = vec!["struct lambda_exp head".to_owned()];
            members.extend(unit.captures(id).iter().map(|(name, ty)| c::declaration(&unit.c_type(*ty), name)));
            members
        })
    }

    fn captures_shape(&mut self, id: FunctionId) -> Name {
        let c_types: Vec<_> = self.captures(id).into_iter().map(|(_, ty)| self.c_type(ty)).collect();
        format!("closure {c_types:?}").into()
    }

    /// In terse C, closures whose captures are stored alike share a maker, which takes the function first.
    fn define_closure_macro(&mut self, name: &str, op: Op) {
        let id = closure_function(op);
        let shape = Item::ShapeMaker(self.captures_shape(id));
        let define = |unit: &mut Self, name: &str| unit.define_closure_maker(name, op, Storage::Standard);
        let shape_maker = self.item(shape, |_| "make_closure".into(), define);
        let function = print::expression(&self.function(id).cast("void *"));
        self.sections.macros += &format!("#define {name}(...) {shape_maker}({function}, __VA_ARGS__)\n");
    }

    fn define_closure_maker(&mut self, name: &str, op: Op, storage: Storage) {
        let id = closure_function(op);
        let parts = self.parts_named_after(self.captures(id));
        let Opening { mut params, mut body } = self.open_maker(op, &parts, storage);
        let function = if self.context.is_terse {
            params.insert(0, "void *function".into());
            word("function")
        } else {
            self.function(id).cast("void *")
        };
        body.push(c::Stmt::Declare("struct lambda_exp *closure".into(), Some(word("cell").arrow("head").prefix("&"))));
        body.push(word("closure").arrow("fnc").assign(function));
        body.push(word("closure").arrow("closure").assign(word("cell")));
        for ((member, _), part) in self.captures(id).iter().zip(&parts) {
            body.push(word("cell").arrow(member).assign(word(&part.name)));
        }
        body.push(c::Stmt::Return(Some(word("closure"))));
        self.add_helper("struct lambda_exp *", name, params, &body);
    }
}

fn closure_function(op: Op) -> FunctionId {
    op.function().expect("it makes a closure")
}
