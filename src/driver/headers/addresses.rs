//! Refuses the addresses that a header's layouts rule out. The checker cannot, since it runs before they are known.

use crate::check::tree::walk::Node;
use crate::check::tree::{Conversion, Expr, ExprKind, Program};
use crate::diagnostic::Diagnostic;
use crate::types::layout::WORD;
use crate::types::{TypeKind, Types};

/// That of every cell.
const CELL_ALIGNMENT: u32 = 16;

pub fn check_addresses(program: &Program) -> Vec<Diagnostic> {
    let types = &program.types;
    let mut errors = Vec::new();
    for function in program.functions.iter().filter(|function| !types.modules[function.module].standard) {
        Node::Lambda(&function.lambda).walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Convert(Conversion::Address, place), .. }) = node {
                errors.extend(bit_field(types, place).or_else(|| misaligned(types, place)));
            }
        });
    }
    errors
}

fn bit_field(types: &Types, place: &Expr) -> Option<Diagnostic> {
    let ExprKind::Field(owner, index) = &place.kind else { return None };
    let error = || Diagnostic::error(place.span, "a bit-field has no address").help("copy it to a variable first");
    types.is_bit_field(owner.ty, *index).then(error)
}

fn misaligned(types: &Types, place: &Expr) -> Option<Diagnostic> {
    let needed = types.alignment_in_c(place.ty);
    (needed > WORD && needed > alignment_at(types, place)).then(|| {
        let message = format!("C needs `{}` aligned to {needed} bytes, which this is not", types.show(place.ty, &[]));
        let help =
            if needed > CELL_ALIGNMENT { "have C allocate it" } else { "keep it in a variable, or use `Ptr::alloc`" };
        Diagnostic::error(place.span, message).help(help)
    })
}

/// The most that can be counted on for a place.
fn alignment_at(types: &Types, place: &Expr) -> u32 {
    match &place.kind {
        ExprKind::Field(owner, _) | ExprKind::Index(owner, _) => match types.kind(owner.ty) {
            TypeKind::Pointer { .. } => u32::MAX,
            _ if types.is_c_struct(owner.ty) => alignment_at(types, owner),
            _ => WORD,
        },
        ExprKind::Extern(_) => u32::MAX,
        _ => CELL_ALIGNMENT,
    }
}
