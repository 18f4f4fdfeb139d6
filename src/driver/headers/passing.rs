//! Refuses the structs that Lam's own copy of them would pass in other registers than C does.
//!
//! A call of a header's function converts to the header's struct, and so can pass any. A function pointer or an export
//! has only Lam's.

use crate::check::tree::walk::Node;
use crate::check::tree::{Conversion, ExprKind, Program, Role};
use crate::diagnostic::Diagnostic;
use crate::options::WordContents;
use crate::source::Span;
use crate::types::layout::WORD;
use crate::types::{Type, TypeKind, Types};
use crate::worklist;
use rustc_hash::FxHashSet;

pub fn check_passing(program: &Program) -> Vec<Diagnostic> {
    let types = &program.types;
    let mut errors = Vec::new();
    for function in program.functions.iter().filter(|function| !types.modules[function.module].standard) {
        if function.role == Role::Export {
            errors.extend(refusal(
                types,
                function.lambda.params.iter().map(|param| param.ty).chain([function.lambda.result]),
                function.span,
            ));
        }
        Node::Lambda(&function.lambda).walk(&mut |node| {
            let Node::Expr(expr) = node else { return };
            let pointer = match &expr.kind {
                ExprKind::Convert(Conversion::ToCFunction, _) => expr,
                ExprKind::Call(callee, _) if matches!(types.kind(callee.ty), TypeKind::CFunction(_)) => callee,
                _ => return,
            };
            errors.extend(refusal(types, types.kind(pointer.ty).parts(), pointer.span));
        });
    }
    errors
}

fn refusal(types: &Types, passed: impl IntoIterator<Item = Type>, span: Span) -> Option<Diagnostic> {
    let name = types.show(first_unpassable(types, passed)?, &[]);
    let error = Diagnostic::error(span, format!("`{name}` cannot be passed by value through this function"));
    Some(
        error.label("it has a member, or an alignment, that Lam has no type for").help(
            "only a direct call of a header's function can pass it; wrap this in a C function that uses a pointer",
        ),
    )
}

fn first_unpassable(types: &Types, passed: impl IntoIterator<Item = Type>) -> Option<Type> {
    let (mut seen, mut found) = (FxHashSet::default(), None);
    worklist::run(passed, |ty, pending| {
        if !types.is_record(ty) || !seen.insert(ty) {
            return;
        }
        match types.header_layout(ty) {
            Some(layout) if layout.align > WORD || layout.words.contains(&WordContents::Unknown) => found = Some(ty),
            _ => pending.extend(types.field_types(ty, 0)),
        }
    });
    found
}
