//! A parameter that is a *transparent union* takes any one of the union's pointers as it is. Under `_GNU_SOURCE`, glibc
//! declares the address of every socket function so. Debugging information does not tell such a union from another.

use super::c_tokens::tokens;
use super::c_type::{Answers, CKind, CType};
use crate::driver::Result;
use crate::types::layout::WORD;
use rustc_hash::FxHashSet;

/// Gives each such parameter the type `const void *`. The headers are preprocessed only if there may be one.
pub fn see_through_unions(answers: &mut Answers, preprocess: impl FnOnce() -> Result<String>) -> Result<()> {
    let params = answers.types.values().filter_map(CType::signature).flat_map(|signature| &signature.params);
    let suspects: Vec<_> = params.filter(|param| is_union_of_pointers(answers, param)).collect();
    if suspects.is_empty() {
        return Ok(());
    }
    let text = preprocess()?;
    let names = transparent_names(&text);
    let is_transparent = |ty: &CType| {
        let typedefs = answers.aggregate(ty).into_iter().flat_map(|it| it.typedefs.iter().chain(&it.tag));
        typedefs.chain([&ty.spelling]).any(|name| names.contains(name.as_str()))
    };
    let spellings: FxHashSet<_> =
        suspects.into_iter().filter(|ty| is_transparent(ty)).map(|ty| ty.spelling.clone()).collect();

    let any_pointer = CType::pointer_to(CType::new(CKind::Void, 0, "void".to_owned()).into_const());
    for ty in answers.types.values_mut() {
        if let CKind::Function(signature) = &mut ty.kind {
            let transparent = signature.params.iter_mut().filter(|param| spellings.contains(&param.spelling));
            transparent.for_each(|param| *param = any_pointer.clone());
        }
    }
    Ok(())
}

/// gcc describes a transparent union as having no members.
fn is_union_of_pointers(answers: &Answers, ty: &CType) -> bool {
    let is_union = answers.aggregate(ty).is_some_and(|aggregate| aggregate.is_union);
    let members = answers.members(ty).unwrap_or_default();
    is_union && ty.size == u64::from(WORD) && members.iter().all(|member| member.ty.target().is_some())
}

/// The words outside all brackets, in each declaration that has the attribute.
fn transparent_names(preprocessed: &str) -> FxHashSet<&str> {
    let (mut names, mut declaration) = (FxHashSet::default(), Vec::new());
    let (mut depth, mut is_transparent) = (0, false);
    for token in preprocessed.lines().filter(|line| !line.starts_with('#')).flat_map(tokens) {
        match token {
            "(" | "{" => depth += 1,
            ")" | "}" => depth -= 1,
            "transparent_union" | "__transparent_union__" => is_transparent = true,
            ";" if depth == 0 => {
                if std::mem::take(&mut is_transparent) {
                    names.extend(&declaration);
                }
                declaration.clear();
            }
            _ if depth == 0 => declaration.push(token),
            _ => {}
        }
    }
    names
}
