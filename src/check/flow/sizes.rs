//! Refuses records that are too large. A few lines can declare a huge one, if each holds two of the one before.
//!
//! Only the smallest is reported: whatever holds it is too large as well.

use crate::check::tree::Program;
use crate::check::tree::walk::Node;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::types::{DeclId, Type, TypeKind, Types};

/// Counting those of the records and tuples inside. Generated code may name each, as when it roots references.
const MOST_FIELDS: u32 = 20_000;
const MOST_BYTES: u32 = 1 << 30;

pub fn check(program: &Program) -> Option<Diagnostic> {
    let types = &program.types;
    // A record that nothing mentions has no type yet.
    for (index, decl) in types.decls.iter().enumerate().filter(|(_, decl)| decl.is_record()) {
        types.named(DeclId::new(index), &Vec::from_iter((0..decl.params.len() as u32).map(Type::param)));
    }
    check_since(program, 0)
}

/// Lowering makes more types, and asks about each batch. `earlier` is the `composite_count` before it.
pub fn check_since(program: &Program, earlier: usize) -> Option<Diagnostic> {
    let types = &program.types;
    let mut records = types.named_types_since(earlier);
    records.retain(|&ty| types.is_record(ty) && !types.has_vars(ty) && types.size(ty) <= Types::SIZE_LIMIT);
    let least_over = |limit: u32, measure: &dyn Fn(Type) -> u32| {
        records.iter().copied().filter(|&ty| measure(ty) > limit).min_by_key(|&ty| measure(ty))
    };
    // Laying out a record takes time for each of its fields, so those are counted first.
    if let Some(ty) = least_over(MOST_FIELDS, &|ty| types.fields_in_all(ty)) {
        let error = too_large(program, ty, &format!("has more than {MOST_FIELDS} fields"));
        return Some(error.label("counting those of the records and tuples inside it"));
    }
    least_over(MOST_BYTES, &|ty| types.layout(ty).size).map(|ty| too_large(program, ty, "is larger than 1 GiB"))
}

fn too_large(program: &Program, ty: Type, fault: &str) -> Diagnostic {
    let decl = program.types.decl_of(ty).expect("it is a record");
    let (name, noun) = (decl.name, decl.record_noun());
    let is_declared_form = |args: &[Type]| (0..).zip(args).all(|(index, &arg)| arg == Type::param(index));
    let error = match program.types.kind(ty) {
        TypeKind::Named(_, args) if !is_declared_form(&args) => {
            let span = first_mention(program, ty).unwrap_or(decl.span);
            Diagnostic::error(span, format!("an instance of the record `{name}` {fault}"))
        }
        _ => Diagnostic::error(decl.span, format!("the {noun} `{name}` {fault}")),
    };
    error.help(match decl.as_c_struct() {
        Some(_) => format!("`struct {name};` declares an opaque one, to use through a pointer"),
        None => "a record is copied whole; keep its bulk in an array, or make it a `struct`".to_owned(),
    })
}

/// The first place in the source whose type has `wanted` in it.
fn first_mention(program: &Program, wanted: Type) -> Option<Span> {
    let types = &program.types;
    let mut typed: Vec<_> = program.globals.iter().map(|global| (global.span, global.ty)).collect();
    for decl in types.decls.iter().filter(|decl| !types.modules[decl.module].standard) {
        typed.extend(decl.fields().iter().map(|field| (field.span, field.ty)));
    }
    for function in program.functions.iter().filter(|function| !types.modules[function.module].standard) {
        typed.extend(function.locals.iter().map(|local| (local.span, local.ty)));
        Node::Lambda(&function.lambda).walk(&mut |node| match node {
            Node::Expr(expr) => typed.push((expr.span, expr.ty)),
            Node::Lambda(lambda) => typed.push((function.span, lambda.result)),
            Node::Pattern(_) | Node::Stmt(_) => {}
        });
    }
    typed.sort_by_key(|&(span, _)| span);
    let mentions = |ty| types.size(ty) <= Types::SIZE_LIMIT && types.mentions(ty, wanted);
    typed.into_iter().find(|&(_, ty)| mentions(ty)).map(|(span, _)| span)
}
