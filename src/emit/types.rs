//! The C type of each Lam type, and the structs behind them. Every `ptr` is a `void *` until it is used.

use super::c;
use super::names::{Names, type_words};
use super::unit::{Item, Unit};
use crate::ir::Storage;
use crate::types::{Decl, FloatKind, IntKind, Type, TypeKind, Types};

/// The one member of a struct that has no fields, since C has no empty struct.
pub const FILLER: &str = "unused";

/// The C type of a type that needs no struct of its own.
pub fn plain_type(types: &Types, ty: Type) -> Option<String> {
    let ty = types.underlying(ty);
    let name = match types.kind(ty) {
        _ if types.is_record(ty) => return None,
        TypeKind::Int(IntKind::Int) | TypeKind::Bool | TypeKind::Void => "ptroff",
        TypeKind::Int(kind) => return Some(format!("{}int{}_t", if kind.is_signed() { "" } else { "u" }, kind.bits())),
        TypeKind::Float(FloatKind::F64) => "double",
        TypeKind::Float(FloatKind::F32) => "float",
        TypeKind::Char => "unsigned char",
        TypeKind::String => "struct lam_string *",
        TypeKind::Tuple(_) => "void **",
        TypeKind::List(_) => "struct lam_list *",
        TypeKind::Function(_) => "struct lambda_exp *",
        TypeKind::Pointer { .. } | TypeKind::CFunction(_) => "void *",
        _ if types.is_union(ty) => "struct union_exp *",
        _ => return None,
    };
    Some(name.into())
}

/// The C names of a struct's fields, in order, as they are declared.
pub fn field_names(types: &Types, ty: Type) -> Vec<String> {
    if let Some(array) = types.as_c_array(ty) {
        return vec![format!("items[{}]", array.length)];
    }
    let mut names = Names::default();
    let declared: Vec<_> = match types.record_parts(ty) {
        Some(parts) => parts.iter().map(|part| part.name).collect(),
        None => types.decl_of(ty).into_iter().flat_map(Decl::fields).map(|field| field.name).collect(),
    };
    declared.iter().map(|name| names.fresh(name, |_| false)).collect()
}

fn struct_text(tag: &str, members: impl IntoIterator<Item = String>) -> String {
    let members: String = members.into_iter().map(|member| format!("    {member};\n")).collect();
    let members = if members.is_empty() { format!("    char {FILLER};\n") } else { members };
    format!("struct {tag} {{\n{members}}};\n")
}

impl Unit<'_> {
    pub fn c_type(&mut self, ty: Type) -> String {
        let ty = self.types.underlying(ty);
        match (plain_type(self.types, ty), self.types.kind(ty)) {
            (Some(plain), _) => plain,
            _ if self.types.is_record(ty) => self.struct_type(ty),
            (_, TypeKind::Named(..)) => c::pointer_to(&self.struct_type(ty)),
            _ => c::pointer_to(&self.array_struct(self.program.element_type(ty))),
        }
    }

    /// One of `field_names`, which are worked out once for each type.
    pub fn field_name(&mut self, ty: Type, index: u32) -> String {
        if self.types.as_c_array(ty).is_some() {
            return format!("items[{index}]");
        }
        self.field_names.entry(ty).or_insert_with(|| field_names(self.types, ty))[index as usize].clone()
    }

    /// The name and type of the first member of a record's struct.
    pub fn first_member(&mut self, record: Type) -> (String, Type) {
        match self.types.field_types(record, 0).first() {
            Some(&field) => (self.field_name(record, 0), field),
            None => (FILLER.to_owned(), Type::CHAR),
        }
    }

    pub fn stored_type(&mut self, ty: Type, storage: Storage) -> String {
        if storage == Storage::Flat { self.flat_struct(ty) } else { self.c_type(ty) }
    }

    /// The type where C's conventions rule: in a C struct, behind a `ptr`, or in a call to or from C.
    pub fn foreign_type(&mut self, ty: Type) -> String {
        if ty == Type::BOOL { "_Bool".into() } else { self.c_type(ty) }
    }

    pub fn is_pointer(&self, ty: Type) -> bool {
        let ty = self.types.underlying(ty);
        !(ty.is_number() || [Type::BOOL, Type::CHAR, Type::VOID].contains(&ty) || self.types.is_record(ty))
    }

    /// The name of a struct that is defined once, with these members. Structs come before all that could mention one
    /// in a narrower scope, so none needs a forward declaration.
    pub fn struct_item(
        &mut self,
        item: Item,
        wish: impl FnOnce(&Self) -> String,
        members: impl FnOnce(&mut Self) -> Vec<String>,
    ) -> String {
        let tag = self.item(item, wish, |unit, tag| {
            let text = struct_text(tag, members(unit));
            let ty = if let Item::Struct(ty) = item { Some(ty) } else { None };
            unit.sections.types.add(unit.types, ty, text);
        });
        format!("struct {tag}")
    }

    pub fn struct_type(&mut self, ty: Type) -> String {
        let ty = self.shared_type(ty);
        let wish = |unit: &Self| match unit.types.decl_of(ty).filter(|decl| decl.name != "t") {
            Some(decl) => {
                format!("{}_{}", unit.types.modules[decl.module].name.to_lowercase(), type_words(unit.types, ty))
            }
            None => type_words(unit.types, ty),
        };
        self.struct_item(Item::Struct(ty), wish, |unit| unit.struct_members(ty))
    }

    fn struct_members(&mut self, ty: Type) -> Vec<String> {
        if let Some(layout) = self.types.header_layout(ty) {
            return vec![self.overlaid_members(ty, &layout)];
        }
        let mut members = Vec::new();
        if self.program.class_of(ty).is_some() {
            members.push("const lam_function *lam_methods".to_owned());
        }
        let fields = self.types.field_types(ty, 0).into_iter().zip(field_names(self.types, ty));
        let mut fillers = self.fillers(ty).into_iter();
        for (field, name) in fields {
            let c_type = if self.types.is_c_struct(ty) { self.foreign_type(field) } else { self.c_type(field) };
            members.push(c::declaration(&c_type, &name));
            for size in fillers.next().unwrap_or_default() {
                members.push(format!("uint{}_t lam_filler_{}", size * 8, members.len()));
            }
        }
        members
    }

    /// For each field of a record, the sizes of the members that fill the gap after it, and are always zero. C leaves
    /// old bytes in mere padding. In a cell they could spell an address, and keep garbage alive.
    pub fn fillers(&self, ty: Type) -> Vec<Vec<u32>> {
        if !self.types.is_lam_record(ty) || self.program.exposed.contains(&ty) {
            return Vec::new();
        }
        let record = self.types.shared_cell_layout(ty, 0);
        let ends = record.fields.iter().map(|field| field.offset + self.types.layout(field.ty).size);
        let next_starts = record.fields.iter().skip(1).map(|field| field.offset).chain([record.whole.size]);
        // A gap ends at an aligned offset, so in rising order each filler is aligned too.
        let sizes_in = |gap: u32| [1, 2, 4].into_iter().filter(|size| gap & size != 0).collect();
        ends.zip(next_starts).map(|(end, next)| sizes_in(next - end)).collect()
    }

    /// The type of an array's elements as the array holds them.
    pub fn element_storage(&self, element: Type) -> Type {
        if self.is_pointer(element) { self.program.pointer_to(Type::VOID) } else { element }
    }

    /// Whether an array holds these elements as C's `_Bool`.
    pub fn is_packed(&self, element: Type) -> bool {
        element == Type::BOOL && self.program.bools_in_bytes
    }

    /// The C type of an array's elements.
    pub fn item_type(&mut self, element: Type) -> String {
        if self.is_packed(element) { "_Bool".into() } else { self.c_type(self.element_storage(element)) }
    }

    fn array_struct(&mut self, element: Type) -> String {
        let stored = self.element_storage(element);
        let wish = |unit: &Self| format!("array_of_{}", type_words(unit.types, stored));
        let members =
            |unit: &mut Self| vec!["ptroff length".into(), c::declaration(&unit.item_type(stored), "items[]")];
        self.struct_item(Item::ArrayStruct(stored), wish, members)
    }

    pub fn flat_struct(&mut self, ty: Type) -> String {
        let ty = self.shared_flat_type(ty);
        let wish = |unit: &Self| format!("flat_{}", type_words(unit.types, ty));
        self.struct_item(Item::FlatStruct(ty), wish, |unit| unit.flat_members(ty))
    }

    fn flat_members(&mut self, ty: Type) -> Vec<String> {
        let mut members = Vec::from_iter(self.types.is_union(ty).then(|| "ptroff sel".to_owned()));
        for (part, name) in self.types.simple_parts(ty).into_iter().zip(self.flat_member_names(ty)) {
            members.push(c::declaration(&self.c_type(part), &name));
        }
        members
    }

    pub fn flat_member_names(&self, ty: Type) -> Vec<String> {
        match self.types.has_slots(ty) {
            true => (0..self.types.simple_parts(ty).len()).map(|part| format!("part_{part}")).collect(),
            false => field_names(self.types, ty),
        }
    }

    /// The part of a flat value that holds each of a variant's fields.
    pub fn flat_places(&self, ty: Type, variant: u32) -> Vec<usize> {
        self.types.place_in_parts(ty, variant, &mut self.types.simple_parts(ty))
    }

    /// A value of a type, from a `void *` that holds it or from its own C type.
    pub fn typed(&mut self, value: c::Expr, ty: Type) -> c::Expr {
        match self.c_type(ty) {
            c_type if self.is_pointer(ty) && c_type != "void *" => c::Expr::FromVoid(c_type, Box::new(value)),
            _ => value,
        }
    }
}
