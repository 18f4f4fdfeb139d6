//! How values lie in memory. This one description decides sizes and field offsets, what may travel in registers, and
//! whether the collector must scan a cell.
//!
//! A cell is one allocation. A struct's is laid out as C would. A tuple, list or union is made of one-word slots, and
//! the slot of a float or record points to a box, which normally lies in the same cell.
//! So the cell of `Circle[7, 2.5]` is:
//!
//! | Offset | 0 | 8 | 16 | 24 | 32 |
//! |---|---|---|---|---|---|
//! | Holds | the selector | the address of offset 16 | `7` | the address of offset 32 | `2.5` |

use super::{Decl, DeclKind, FloatKind, Part, Type, TypeKind, Types};
use crate::options::HeaderLayout;
use std::rc::Rc;

/// The size of a pointer, an `int` and a slot.
pub const WORD: u32 = 8;
/// A closure starts with the addresses of its function and of its captures.
const CLOSURE_HEADER_WORDS: u32 = 2;
/// The most primitives that a simple value may be split into.
const MOST_SIMPLE_PARTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Fits a register.
    Primitive,
    /// A group of primitives that can be split over registers.
    Simple,
    /// Lives in memory.
    Complex,
}

/// The room that a value takes in a variable, field or element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u32,
    pub align: u32,
    pub holds_pointers: bool,
}

/// The inside of a tuple, list cell, union value, struct, object, record or closure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellLayout {
    /// The whole allocation, boxes included. Pointers from the cell into itself do not count as pointers.
    pub whole: Layout,
    pub fields: Vec<FieldLayout>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldLayout {
    pub ty: Type,
    pub offset: u32,
    /// For a slot that points at its value: where in the cell that value can lie.
    pub box_offset: Option<u32>,
}

impl CellLayout {
    pub fn has_boxes(&self) -> bool {
        self.fields.iter().any(|field| field.box_offset.is_some())
    }

    /// The allocation when each box is a cell of its own, as it must be where C can see the type.
    pub fn with_outer_boxes(&self) -> Layout {
        match self.fields.iter().find_map(|field| field.box_offset) {
            Some(end_of_slots) => Layout { size: end_of_slots, align: WORD, holds_pointers: true },
            None => self.whole,
        }
    }

    /// Where the hidden word lies in which the `reuse` pass records which of a cell's children it owns.
    pub fn ownership_offset(&self) -> u32 {
        self.whole.size
    }

    /// The allocation for a cell that has that word.
    pub fn with_ownership_word(&self) -> Layout {
        Layout { size: self.ownership_offset() + WORD, ..self.whole }
    }
}

impl Layout {
    /// The start of a cell: some words that the collector need not follow.
    fn header(words: u32) -> Self {
        Self { size: words * WORD, align: if words == 0 { 1 } else { WORD }, holds_pointers: false }
    }

    fn scalar(size: u32) -> Self {
        Self { size, align: size, holds_pointers: false }
    }

    /// Adds a member as C would, and gives its offset.
    fn append(&mut self, member: Layout) -> u32 {
        self.pad_to(member.align);
        let offset = self.size;
        self.size = offset.saturating_add(member.size);
        self.align = self.align.max(member.align);
        self.holds_pointers |= member.holds_pointers;
        offset
    }

    fn pad_to(&mut self, align: u32) {
        self.size = self.size.checked_next_multiple_of(align).unwrap_or(u32::MAX);
    }
}

impl Types {
    pub fn layout(&self, ty: Type) -> Layout {
        match self.kind(self.underlying(ty)) {
            TypeKind::Int(kind) => Layout::scalar(kind.bits() / 8),
            TypeKind::Char => Layout::scalar(1),
            TypeKind::Float(FloatKind::F32) => Layout::scalar(4),
            TypeKind::Float(FloatKind::F64) | TypeKind::Bool | TypeKind::Void | TypeKind::CFunction(_) => {
                Layout::scalar(WORD)
            }
            _ if self.is_record(ty) => self.shared_cell_layout(ty, 0).whole,
            _ => Layout { holds_pointers: true, ..Layout::scalar(WORD) },
        }
    }

    /// The layout inside a C struct or behind a `ptr`, where `bool` is C's.
    pub fn c_layout(&self, ty: Type) -> Layout {
        if ty == Type::BOOL { Layout::scalar(1) } else { self.layout(ty) }
    }

    /// The size of a record that would have these fields.
    pub fn record_size(&self, parts: &[Part]) -> u32 {
        lay_out_members(0, parts.iter().map(|part| part.ty), |part| self.layout(part)).whole.size
    }

    /// Whether the type is a record or a C struct, or is represented by a record, and so lies in place.
    pub fn is_record(&self, ty: Type) -> bool {
        self.decl_of(ty).is_some_and(Decl::is_record) || self.record_parts(ty).is_some()
    }

    /// Whether a value holds a pointer to one of Lam's cells, leaving aside the pointers that are C's.
    pub fn holds_references(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Pointer { .. } | TypeKind::CFunction(_) => false,
            _ if !self.layout(ty).holds_pointers => false,
            _ if self.is_record(ty) => self.field_types(ty, 0).into_iter().any(|field| self.holds_references(field)),
            _ => true,
        }
    }

    /// Whether the type is a pointer through which such references can be stored.
    pub fn can_store_references(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Pointer { target, constant: false } if self.holds_references(target))
    }

    pub fn is_c_struct(&self, ty: Type) -> bool {
        self.decl_of(ty).and_then(Decl::as_c_struct).is_some()
    }

    /// Whether the type is a record that no C header declares.
    pub fn is_lam_record(&self, ty: Type) -> bool {
        self.is_record(ty) && !self.is_c_struct(ty)
    }

    /// Whether a slot holds a pointer to the value rather than the value.
    pub fn is_boxed_in_slots(&self, ty: Type) -> bool {
        ty.is_float() || self.is_record(ty)
    }

    pub fn is_union(&self, ty: Type) -> bool {
        let is_declared_union = |decl: &Decl| matches!(decl.kind, DeclKind::Union { .. });
        ty == Type::EXN || self.decl_of(ty).is_some_and(is_declared_union) && !self.is_represented(ty)
    }

    /// Whether the type is a tuple, list or union: immutable, and made of slots.
    pub fn has_slots(&self, ty: Type) -> bool {
        self.is_union(ty) || matches!(self.kind(ty), TypeKind::Tuple(_) | TypeKind::List(_)) && !self.is_represented(ty)
    }

    /// The payload of a constructor, with the union's arguments put in.
    pub fn payload(&self, union: Type, selector: u32) -> Option<Type> {
        Some(self.member(union, self.constructors(union)[selector as usize].payload?))
    }

    /// The types of a cell's fields. `variant` is a union's selector, and 0 for any other type. A union's tuple
    /// payload counts as one field for each part.
    pub fn field_types(&self, ty: Type, variant: u32) -> Vec<Type> {
        match self.kind(ty) {
            _ if let Some(parts) = self.record_parts(ty) => parts.iter().map(|part| part.ty).collect(),
            TypeKind::Tuple(parts) => parts.to_vec(),
            TypeKind::List(element) => vec![element, ty],
            _ if self.is_union(ty) => match self.payload(ty, variant) {
                Some(payload) if let TypeKind::Tuple(parts) = self.kind(payload) => parts.to_vec(),
                payload => Vec::from_iter(payload),
            },
            TypeKind::Named(decl, args) => {
                self.decls[decl].fields().iter().map(|field| self.substitute(field.ty, &args)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The type of one of `field_types`, in constant time.
    pub fn field_type(&self, ty: Type, variant: u32, index: u32) -> Type {
        match self.kind(ty) {
            _ if let Some(parts) = self.record_parts(ty) => parts[index as usize].ty,
            TypeKind::Tuple(parts) => parts[index as usize],
            TypeKind::List(element) => [element, ty][index as usize],
            _ if let Some(array) = self.as_c_array(ty) => array.element,
            TypeKind::Named(decl, args) if !self.is_union(ty) => {
                self.substitute(self.decls[decl].fields()[index as usize].ty, &args)
            }
            _ => {
                let payload = self.payload(ty, variant).expect("a constructor with a field has a payload");
                if let TypeKind::Tuple(parts) = self.kind(payload) { parts[index as usize] } else { payload }
            }
        }
    }

    /// How many variants `field_types` accepts.
    pub fn variant_count(&self, ty: Type) -> u32 {
        if self.is_union(ty) { self.constructors(ty).len() as u32 } else { 1 }
    }

    pub fn cell_layout(&self, ty: Type, variant: u32) -> CellLayout {
        CellLayout::clone(&self.shared_cell_layout(ty, variant))
    }

    /// Like `cell_layout`, but in constant time after the first call.
    pub fn shared_cell_layout(&self, ty: Type, variant: u32) -> Rc<CellLayout> {
        if let Some(known) = self.cell_layouts.borrow().get(&(ty, variant)) {
            return known.clone();
        }
        let layout = Rc::new(self.lay_out_cell(ty, variant));
        self.cell_layouts.borrow_mut().insert((ty, variant), layout.clone());
        layout
    }

    fn lay_out_cell(&self, ty: Type, variant: u32) -> CellLayout {
        let fields = self.field_types(ty, variant);
        if self.is_union(ty) {
            // The selector, and then `data`. A lone payload lies in `data` itself; several follow it.
            let header_words = if fields.len() == 1 { 1 } else { 2 };
            return self.lay_out_slots(header_words, fields);
        }
        if self.has_slots(ty) {
            return self.lay_out_slots(0, fields);
        }
        if let Some(header) = self.header_layout(ty) {
            return self.lay_out_as_header(&header, fields);
        }
        if let Some(array) = self.as_c_array(ty) {
            let mut first = self.lay_out_as_c(fields);
            first.whole.size = first.whole.size.saturating_mul(array.length);
            return first;
        }
        if self.is_record(ty) && fields.is_empty() {
            // C has no empty struct, so it is given one unused byte.
            return CellLayout { whole: Layout::scalar(1), fields: Vec::new() };
        }
        if self.is_c_struct(ty) {
            return self.lay_out_as_c(fields);
        }
        // An object starts with the address of its method table.
        let is_object = self.decl_of(ty).is_some_and(|decl| decl.as_class().is_some());
        lay_out_members(u32::from(is_object), fields, |field| self.layout(field))
    }

    /// The layout of a C struct that has these members and no others.
    pub fn lay_out_as_c(&self, fields: Vec<Type>) -> CellLayout {
        lay_out_members(0, fields, |field| self.c_layout(field))
    }

    fn lay_out_as_header(&self, header: &HeaderLayout, fields: Vec<Type>) -> CellLayout {
        let holds_pointers = fields.iter().any(|&field| self.layout(field).holds_pointers);
        let offsets = header.fields.iter().map(|place| (place.bit_offset / 8) as u32);
        let fields = fields.into_iter().zip(offsets).map(|(ty, offset)| FieldLayout { ty, offset, box_offset: None });
        let whole = Layout { size: header.size, align: header.align.min(WORD), holds_pointers };
        CellLayout { whole, fields: fields.collect() }
    }

    fn lay_out_slots(&self, header_words: u32, fields: Vec<Type>) -> CellLayout {
        let slot = |field| Layout { size: WORD, align: WORD, ..self.layout(field) };
        let mut cell = lay_out_members(header_words, fields, slot);
        for field in cell.fields.iter_mut().filter(|field| self.is_boxed_in_slots(field.ty)) {
            field.box_offset = Some(cell.whole.append(Layout { align: WORD, ..self.layout(field.ty) }));
        }
        cell.whole.pad_to(cell.whole.align);
        cell
    }

    /// The cell of a closure whose captures have these types.
    pub fn closure_layout(&self, captures: impl IntoIterator<Item = Type>) -> CellLayout {
        lay_out_members(CLOSURE_HEADER_WORDS, captures, |capture| self.layout(capture))
    }

    /// A bit for each word that may hold a pointer, in a struct, object or closure of at most 64 words.
    pub fn pointer_words(&self, cell: &CellLayout) -> u64 {
        let mut bits = 0;
        for field in &cell.fields {
            let Layout { size, holds_pointers, .. } = self.layout(field.ty);
            if holds_pointers {
                for word in field.offset / WORD..(field.offset + size) / WORD {
                    bits |= 1 << word;
                }
            }
        }
        bits
    }

    /// The primitives that a tuple, struct or union splits into, beside a union's selector. Constructors share them:
    /// each takes the first unused parts of the kinds that it needs, and every pointer is of one kind.
    pub fn simple_parts(&self, ty: Type) -> Vec<Type> {
        let mut parts: Vec<Type> = Vec::new();
        for variant in 0..self.variant_count(ty) {
            self.place_in_parts(ty, variant, &mut parts);
        }
        parts
    }

    /// Gives the part for each of a variant's fields, adding the parts that are missing.
    pub fn place_in_parts(&self, ty: Type, variant: u32, parts: &mut Vec<Type>) -> Vec<usize> {
        let any_pointer = self.intern(TypeKind::Pointer { target: Type::VOID, constant: false });
        let mut places = Vec::new();
        for field in self.field_types(ty, variant) {
            let is_pointer = self.layout(field).holds_pointers && !self.is_record(field);
            let kind = match field {
                _ if is_pointer => any_pointer,
                Type::BOOL => Type::INT,
                other => other,
            };
            let free = (0..parts.len()).find(|place| parts[*place] == kind && !places.contains(place));
            places.push(free.unwrap_or_else(|| {
                parts.push(kind);
                parts.len() - 1
            }));
        }
        places
    }

    /// Whether the type has few enough parts to travel in registers, and does not directly hold itself.
    pub fn is_small(&self, ty: Type) -> bool {
        let fits = |variant| {
            let fields = self.field_types(ty, variant);
            fields.len() <= MOST_SIMPLE_PARTS && !fields.contains(&ty)
        };
        (0..self.variant_count(ty)).all(fits) && (1..=MOST_SIMPLE_PARTS).contains(&self.simple_parts(ty).len())
    }

    pub fn class(&self, ty: Type) -> Class {
        match self.kind(ty) {
            _ if self.is_record(ty) => Class::Simple,
            _ if self.has_slots(ty) && ty != Type::EXN && self.is_small(ty) => Class::Simple,
            TypeKind::Pointer { .. } => Class::Primitive,
            _ if self.layout(ty).holds_pointers => Class::Complex,
            _ => Class::Primitive,
        }
    }
}

/// Lays out fields after a header, as C would.
fn lay_out_members(
    header_words: u32,
    types: impl IntoIterator<Item = Type>,
    layout_of: impl Fn(Type) -> Layout,
) -> CellLayout {
    let mut whole = Layout::header(header_words);
    let mut fields = Vec::new();
    for ty in types {
        fields.push(FieldLayout { ty, offset: whole.append(layout_of(ty)), box_offset: None });
    }
    whole.pad_to(whole.align);
    CellLayout { whole, fields }
}
