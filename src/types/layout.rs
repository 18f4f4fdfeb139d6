//! How values lie in memory. This one description decides field offsets, what may travel in registers, and whether
//! the collector must scan a cell.

use super::{DeclKind, FloatKind, Type, TypeKind, Types};
use std::rc::Rc;

/// The size of a pointer, an `int` and a slot.
pub const WORD: u32 = 8;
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

/// The inside of a tuple, list cell, union value, struct, object or C struct.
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

impl Layout {
    const EMPTY: Self = Self { size: 0, align: 1, holds_pointers: false };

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
        match self.kind(ty) {
            TypeKind::Int(kind) => Layout::scalar(kind.bits() / 8),
            TypeKind::Char => Layout::scalar(1),
            TypeKind::Float(FloatKind::F32) => Layout::scalar(4),
            TypeKind::Float(FloatKind::F64) | TypeKind::Bool | TypeKind::Void | TypeKind::CFunction(_) => {
                Layout::scalar(WORD)
            }
            _ if self.is_c_struct(ty) => self.shared_cell_layout(ty, 0).whole,
            _ => Layout { holds_pointers: true, ..Layout::scalar(WORD) },
        }
    }

    /// The layout inside a C struct or behind a `ptr`, where `bool` is C's.
    pub fn c_layout(&self, ty: Type) -> Layout {
        if ty == Type::BOOL { Layout::scalar(1) } else { self.layout(ty) }
    }

    pub fn is_c_struct(&self, ty: Type) -> bool {
        self.decl_of(ty).is_some_and(|decl| matches!(decl.kind, DeclKind::CStruct { .. }))
    }

    /// Whether a slot holds a pointer to the value rather than the value.
    pub fn is_boxed_in_slots(&self, ty: Type) -> bool {
        ty.is_float() || self.is_c_struct(ty)
    }

    pub fn is_union(&self, ty: Type) -> bool {
        ty == Type::EXN || self.decl_of(ty).is_some_and(|decl| matches!(decl.kind, DeclKind::Union { .. }))
    }

    /// Whether the type is a tuple, list or union: immutable, and made of slots.
    pub fn has_slots(&self, ty: Type) -> bool {
        self.is_union(ty) || matches!(self.kind(ty), TypeKind::Tuple(_) | TypeKind::List(_))
    }

    /// The payload of a constructor, with the union's arguments put in.
    pub fn payload(&self, union: Type, selector: u32) -> Option<Type> {
        Some(self.member(union, self.constructors(union)[selector as usize].payload?))
    }

    /// The types of a cell's fields. `variant` is a union's selector, and 0 for any other type. A union's tuple
    /// payload counts as one field for each part.
    pub fn field_types(&self, ty: Type, variant: u32) -> Vec<Type> {
        match self.kind(ty) {
            TypeKind::Tuple(parts) => parts.to_vec(),
            TypeKind::List(element) => vec![element, ty],
            _ if self.is_union(ty) => match self.payload(ty, variant).map(|payload| (payload, self.kind(payload))) {
                Some((_, TypeKind::Tuple(parts))) => parts.to_vec(),
                Some((payload, _)) => vec![payload],
                None => Vec::new(),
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
            TypeKind::Tuple(parts) => parts[index as usize],
            TypeKind::List(element) => [element, ty][index as usize],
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
        let types = self.field_types(ty, variant);
        let (has_slots, is_c_struct) = (self.has_slots(ty), self.is_c_struct(ty));
        let header_words = match self.is_union(ty) {
            // A lone payload lies in `data` itself.
            true if types.len() == 1 => 1,
            true => 2,
            false => u32::from(self.decl_of(ty).is_some_and(|decl| decl.as_class().is_some())),
        };
        let mut whole = Layout::EMPTY;
        for _ in 0..header_words {
            whole.append(Layout::scalar(WORD));
        }
        let mut place = |ty: Type| match (has_slots, is_c_struct) {
            (true, _) => whole.append(Layout { size: WORD, align: WORD, ..self.layout(ty) }),
            (_, true) => whole.append(self.c_layout(ty)),
            _ => whole.append(self.layout(ty)),
        };
        let mut fields: Vec<_> =
            types.iter().map(|&ty| FieldLayout { ty, offset: place(ty), box_offset: None }).collect();
        for field in fields.iter_mut().filter(|field| has_slots && self.is_boxed_in_slots(field.ty)) {
            field.box_offset = Some(whole.append(Layout { align: WORD, ..self.layout(field.ty) }));
        }
        whole.pad_to(whole.align);
        CellLayout { whole, fields }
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
            let is_pointer = self.layout(field).holds_pointers && !self.is_c_struct(field);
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
            _ if self.is_c_struct(ty) => Class::Simple,
            _ if self.has_slots(ty) && ty != Type::EXN && self.is_small(ty) => Class::Simple,
            TypeKind::Pointer { .. } => Class::Primitive,
            _ if self.layout(ty).holds_pointers => Class::Complex,
            _ => Class::Primitive,
        }
    }
}
