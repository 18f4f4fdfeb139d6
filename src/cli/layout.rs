//! The text of `lamc layout`: how each of a program's types lies in memory.

use lamc::internal::types::layout::{Class, WORD};
use lamc::internal::types::{Decl, DeclId, Type, Types};
use lamc::source::Name;

/// Describes the types that the user's modules declare, and then their exceptions.
pub fn describe(types: &Types) -> String {
    let decls = types.decls.iter().enumerate().filter(|(_, decl)| !types.modules[decl.module].standard);
    let mut sections: Vec<_> = decls.map(|(index, decl)| describe_decl(types, DeclId::new(index), decl)).collect();
    let is_users = |file| types.modules.iter().any(|module| module.file == file && !module.standard);
    if types.exceptions.iter().any(|exception| is_users(exception.span.file)) {
        sections.push([vec![heading(types, "exn", Type::EXN)], constructors(types, Type::EXN, &[])].concat());
    }
    sections.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn describe_decl(types: &Types, id: DeclId, decl: &Decl) -> Vec<String> {
    let params: Vec<_> = (0..decl.params.len() as u32).map(Type::param).collect();
    let ty = types.named(id, &params);
    let title = format!("{} {}", decl.keyword(), types.show(ty, &decl.params));
    if types.is_opaque(ty) {
        return vec![format!("{title}: code {:#010x}, opaque", ty.code())];
    }
    let mut lines = vec![heading(types, &title, ty)];
    if !params.is_empty() {
        lines.push("  where each type variable stands for a reference".to_owned());
    }
    if types.is_union(ty) {
        lines.extend(constructors(types, ty, &decl.params));
        return lines;
    }
    if decl.as_class().is_some() {
        lines.push(format!("  offset 0, size {WORD}: the method table"));
    }
    for (index, (field, place)) in decl.fields().iter().zip(types.cell_layout(ty, 0).fields).enumerate() {
        let size = if types.is_c_struct(ty) { types.c_layout(field.ty).size } else { types.layout(field.ty).size };
        let position = bits_of(types, ty, index).unwrap_or_else(|| format!("offset {}, size {size}", place.offset));
        lines.push(format!("  {position}: {} {}", types.show(field.ty, &decl.params), field.name));
    }
    for (slot, method) in decl.as_class().iter().flat_map(|class| &class.slots).enumerate() {
        lines.push(format!("  slot {slot}: {} {}", types.show(method.ty, &[]), method.name));
    }
    lines
}

/// Where a field lies, if it is a bit-field.
fn bits_of(types: &Types, owner: Type, index: usize) -> Option<String> {
    let place = types.header_layout(owner)?.fields[index];
    Some(format!("bit {}, width {}", place.bit_offset, place.bit_width?))
}

/// A union's size is that of `struct union_exp`; any other type's is that of its fields together.
fn heading(types: &Types, title: &str, ty: Type) -> String {
    let class = match types.class(ty) {
        Class::Primitive => "primitive",
        Class::Simple => "simple",
        Class::Complex => "complex",
    };
    let whole = (!types.is_union(ty)).then(|| types.cell_layout(ty, 0).whole);
    let (size, alignment) = whole.map_or((2 * WORD, WORD), |whole| (whole.size, whole.align));
    format!("{title}: code {:#010x}, class {class}, size {size}, alignment {alignment}", ty.code())
}

fn constructors(types: &Types, union: Type, params: &[Name]) -> Vec<String> {
    let line = |(selector, constructor): (u32, &lamc::internal::types::Constructor)| {
        let payload = types.show(constructor.payload.unwrap_or(Type::VOID), params);
        let room = match constructor.payload {
            Some(_) => format!("{} bytes with its payload", types.cell_layout(union, selector).whole.size),
            None => "static".to_owned(),
        };
        format!("  selector {selector}, {room}: {payload} {}", constructor.name)
    };
    (0..).zip(types.constructors(union)).map(line).collect()
}
