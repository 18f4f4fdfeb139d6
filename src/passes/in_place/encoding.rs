//! How a union that has no cell holds its selector and its payload.

use crate::types::{IntKind, Part, Representation, Type, TypeKind, Types};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// No record of more parts would be chosen, and the search for parts to share takes cubic time.
const MOST_PARTS: usize = 8;

pub type Encodings = FxHashMap<Type, Encoding>;

pub enum Encoding {
    /// No constructor has a payload, so the value is its selector, at this type.
    Selector(Type),
    /// Of two constructors, one holds a reference and the other nothing. The value is that reference, or null.
    Nullable { present: u32, payload: Type },
    /// A record of the selector, and then parts that the constructors share. `variants` says where their fields go.
    Record { parts: Rc<[Part]>, variants: Vec<Vec<Place>> },
}

#[derive(Clone, Copy)]
pub struct Place {
    /// The field's own type, which may not be its part's.
    pub ty: Type,
    pub part: usize,
}

/// The constructor with a payload, in a union that has only it and one without.
fn present_variant(types: &Types, union: Type) -> Option<u32> {
    let [first, second] = types.constructors(union) else { return None };
    (first.payload.is_some() != second.payload.is_some()).then_some(u32::from(second.payload.is_some()))
}

/// Whether a union is either nothing or one field.
pub fn is_like_option(types: &Types, union: Type) -> bool {
    present_variant(types, union).is_some_and(|present| types.field_types(union, present).len() == 1)
}

/// Whether each value of a type is the address of a cell.
fn is_never_null(types: &Types, ty: Type) -> bool {
    match types.kind(ty) {
        TypeKind::List(_) | TypeKind::Pointer { .. } => false,
        _ if types.is_nullable_struct(ty) || types.is_record(ty) || types.is_represented(ty) => false,
        _ => types.layout(ty).holds_pointers,
    }
}

impl Encoding {
    /// Gives nothing for a union that would need too many parts.
    pub fn of(types: &Types, union: Type) -> Option<Self> {
        let variants: Vec<_> = (0..types.variant_count(union)).map(|it| types.field_types(union, it)).collect();
        if variants.iter().all(Vec::is_empty) {
            let fits_byte = u8::try_from(variants.len() - 1).is_ok();
            return Some(Self::Selector(if fits_byte { Type::int(IntKind::U8) } else { Type::INT }));
        }
        if let Some(present) = present_variant(types, union)
            && let [payload] = variants[present as usize][..]
            && is_never_null(types, payload)
        {
            return Some(Self::Nullable { present, payload });
        }
        let mut parts = SharedParts { types, parts: vec![Type::INT] };
        let variants = variants.iter().map(|fields| parts.place(fields)).collect::<Option<_>>()?;
        Some(Self::Record { parts: parts.named(), variants })
    }

    pub fn representation(&self) -> Representation {
        match self {
            Self::Selector(word) | Self::Nullable { payload: word, .. } => Representation::Word(*word),
            Self::Record { parts, .. } => Representation::Record(parts.clone()),
        }
    }
}

/// The parts of a union's record, as its constructors are added. The first is the selector.
struct SharedParts<'t> {
    types: &'t Types,
    parts: Vec<Type>,
}

impl SharedParts<'_> {
    /// Gives each field of a constructor a different part, and adds parts only where none can be shared.
    fn place(&mut self, fields: &[Type]) -> Option<Vec<Place>> {
        let mut places: Vec<Place> = Vec::new();
        for &ty in fields {
            let free = (1..self.parts.len()).filter(|&part| places.iter().all(|place| place.part != part));
            let shared = free.filter_map(|part| Some((part, self.common_type(self.parts[part], ty)?)));
            let part = match shared.min_by_key(|&(part, common)| common != self.parts[part]) {
                Some((part, common)) => {
                    self.parts[part] = common;
                    part
                }
                None if self.parts.len() == MOST_PARTS => return None,
                None => {
                    self.parts.push(ty);
                    self.parts.len() - 1
                }
            };
            places.push(Place { ty, part });
        }
        Some(places)
    }

    /// A type that can hold the bits of both. If either is a pointer it is one too, so that the collector follows it.
    fn common_type(&self, one: Type, other: Type) -> Option<Type> {
        let types = self.types;
        let is_word = |ty| !types.is_record(ty) && ty != Type::F32;
        let holds_pointers = |ty| types.layout(ty).holds_pointers;
        match () {
            _ if one == other => Some(one),
            _ if !is_word(one) || !is_word(other) => None,
            _ if holds_pointers(one) || holds_pointers(other) => {
                Some(types.intern(TypeKind::Pointer { target: Type::VOID, constant: false }))
            }
            _ => Some(Type::INT),
        }
    }

    fn named(self) -> Rc<[Part]> {
        let name = |index| if index == 0 { "sel".into() } else { format!("part_{}", index - 1).into() };
        self.parts.into_iter().enumerate().map(|(index, ty)| Part { name: name(index), ty }).collect()
    }
}
