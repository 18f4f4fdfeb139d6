//! C identifiers: as close to the source's as they can be, and never two alike or one that C or the runtime has taken.

use crate::ir::Origin;
use crate::types::{ModuleId, Type, TypeKind, Types};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Write;
use std::sync::LazyLock;

const LONGEST_TYPE_NAME: usize = 40;
const MOST_NAMED_TYPE_ARGS: usize = 3;

/// The keywords of C++ that C may lack, apart from `this`, which methods use.
const CPP_KEYWORDS: &str = "\
    alignas alignof and and_eq bitand bitor bool catch char8_t char16_t char32_t class compl concept const_cast \
    consteval constexpr constinit co_await co_return co_yield decltype delete dynamic_cast explicit export false \
    friend mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    reinterpret_cast requires static_assert static_cast template thread_local throw true try typeid typename \
    using virtual wchar_t xor xor_eq";

/// Macros of some compilers, and of `stddef.h`.
const MACROS: &str = "errno i386 linux mips unix offsetof unreachable NULL";

/// Keywords of C, what the runtime's headers declare, and the functions with an underscore in their names that
/// compilers have built in.
const RESERVED: &str = "\
    asm auto break case char const continue default do double else enum extern float for goto if inline int long \
    register restrict return short signed sizeof static struct switch typedef typeof typeof_unqual union unsigned void \
    volatile while main ptroff union_exp lambda_exp \
    aligned_alloc posix_memalign gamma_r gammaf_r gammal_r lgamma_r lgammaf_r lgammal_r";

/// For a name that only some compilers can spell: the macro that is defined in those that cannot.
pub fn unspellable_under(name: &str) -> Option<&str> {
    let is_in = |words: &str| words.split(' ').any(|word| word == name);
    is_in(CPP_KEYWORDS).then_some("__cplusplus").or(is_in(MACROS).then_some(name))
}

fn is_reserved(name: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| [CPP_KEYWORDS, MACROS, RESERVED].iter().flat_map(|words| words.split(' ')).collect());
    let is_limit = ["_MAX", "_MIN", "_WIDTH"].iter().any(|end| name.ends_with(end))
        && ["INT", "UINT", "SIZE", "PTRDIFF", "SIG_", "WCHAR", "WINT"].iter().any(|start| name.starts_with(start));
    is_limit || name.ends_with("_t") || name.ends_with("_unlocked") || WORDS.contains(name)
}

/// A name that C can spell, and that means nothing to it.
pub fn identifier(name: &str) -> String {
    let mut safe = String::with_capacity(name.len());
    for c in name.chars() {
        match c {
            '0'..='9' | 'a'..='z' | 'A'..='Z' => safe.push(c),
            _ if c.is_ascii() => safe.push('_'),
            _ => _ = write!(safe, "u{:04x}", c as u32),
        }
    }
    // C keeps names such as `__x` and `_X` for itself, and no name starts with a digit.
    let starts_badly = matches!(safe.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..] | [b'0'..=b'9', ..] | []);
    if starts_badly || safe.starts_with("lam_") || safe.starts_with("LAM_") {
        safe.insert(0, 'v');
    }
    if is_reserved(&safe) {
        safe.push('_');
    }
    safe
}

/// The names of one scope.
#[derive(Clone, Default)]
pub struct Names {
    /// For each name that is taken, the last number that was tried after it.
    taken: FxHashMap<String, u32>,
}

impl Names {
    pub fn contains(&self, name: &str) -> bool {
        self.taken.contains_key(name)
    }

    pub fn reserve(&mut self, name: &str) {
        if !self.contains(name) {
            self.taken.insert(name.into(), 1);
        }
    }

    pub fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }

    /// A name like `wish` that is new to this scope, and for which `is_elsewhere` does not hold.
    pub fn fresh(&mut self, wish: &str, is_elsewhere: impl Fn(&str) -> bool) -> String {
        self.fresh_with_ending(wish, "", is_elsewhere)
    }

    /// The same, for a name that must end in a certain way. Any number comes before that.
    pub fn fresh_with_ending(&mut self, wish: &str, ending: &str, is_elsewhere: impl Fn(&str) -> bool) -> String {
        let stem = identifier(wish);
        let base = format!("{stem}{ending}");
        let (mut name, mut number) = (base.clone(), self.taken.get(&base).copied().unwrap_or(1));
        while self.contains(&name) || is_elsewhere(&name) {
            number += 1;
            name = format!("{stem}_{number}{ending}");
        }
        self.taken.insert(base, number);
        self.reserve(&name);
        name
    }
}

/// A few words for a type, such as `list_int`.
pub fn type_words(types: &Types, ty: Type) -> String {
    let mut words = String::new();
    add_type_words(types, ty, &mut words);
    words
}

fn add_type_words(types: &Types, ty: Type, words: &mut String) {
    if words.len() >= LONGEST_TYPE_NAME {
        return;
    }
    if !words.is_empty() {
        words.push('_');
    }
    if let TypeKind::Pointer { target: Type::VOID, .. } = types.kind(ty) {
        return words.push_str("pointer");
    }
    words.push_str(type_word(types, ty));
    types.kind(ty).parts().for_each(|part| add_type_words(types, part, words));
}

/// The word for a type, without its arguments.
fn type_word(types: &Types, ty: Type) -> &str {
    match types.kind(ty) {
        _ if let Some(name) = ty.basic_name() => name,
        TypeKind::List(_) => "list",
        TypeKind::Array(_) | TypeKind::BoundedArray { .. } => "array",
        TypeKind::Tuple(_) => "tuple",
        TypeKind::Pointer { .. } => "ptr",
        TypeKind::Named(decl, _) if types.decls[decl].name == "t" => &types.modules[types.decls[decl].module].name,
        TypeKind::Named(decl, _) => &types.decls[decl].name,
        _ => "fun",
    }
}

pub fn variant_words(types: &Types, ty: Type, variant: u32) -> String {
    match types.constructors(ty).get(variant as usize) {
        Some(constructor) => format!("{}_{}", type_words(types, ty), constructor.name),
        None => type_words(types, ty),
    }
}

/// The name of a constant cell. The constructor's own name is for its selector.
pub fn cell_words(types: &Types, ty: Type, variant: u32) -> String {
    variant_words(types, ty, variant) + "_cell"
}

/// The name that a function would like, such as `list_map_int_string`.
pub fn function_words(types: &Types, origin: &Origin) -> String {
    let mut words = Vec::from_iter(origin.module.map(|module| types.modules[module].name.to_lowercase()));
    words.extend(origin.path.iter().map(|name| name.to_string()));
    if origin.partner.is_none() {
        words.extend(origin.type_args.iter().take(MOST_NAMED_TYPE_ARGS).map(|&ty| type_words(types, ty)));
    }
    words.extend(origin.variant.map(String::from));
    if let Some(partner) = &origin.partner {
        words.extend(partner.path.iter().map(|name| name.to_string()));
    }
    words.join("_")
}

/// A function's name as a Lam programmer knows it.
pub fn source_name(types: &Types, origin: &Origin) -> String {
    let path: Vec<_> = origin.path.iter().map(|name| name.as_str()).collect();
    // The first module is the prelude and the last is the main one. Their names are not written.
    let is_qualified = |module: &ModuleId| (1..types.modules.len() - 1).contains(&module.index());
    match origin.module.filter(is_qualified) {
        Some(module) => format!("{}::{}", types.modules[module].name, path.join(".")),
        None => path.join("."),
    }
}
