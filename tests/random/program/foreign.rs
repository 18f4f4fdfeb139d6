//! The C functions that programs may call: some of libc's, and those of `foreign.h`.

use super::tree::Expr;
use super::types::{C_PAIR, C_TRIPLE, INT, LDIV_T, Number, Type};

pub const HEADER_NAME: &str = "foreign.h";
pub const HEADER: &str = include_str!("foreign.h");

/// What a program that calls C has in its `extern` block.
pub const DECLARATIONS: [&str; 16] = [
    "struct c_pair { int whole; float real; }",
    "struct c_triple { i8 first; int second; f32 third; int _unused; }",
    "struct ldiv_t { int quot; int rem; }",
    "ldiv_t c_divide(int a, int b) = \"ldiv\";",
    "u64 c_length(<const char>ptr text) = \"strlen\";",
    "i32 c_first_bit(i32 n) = \"ffs\";",
    "int c_xor(int a, int b);",
    "i16 c_narrow_sum(i8 a, u16 b, i32 c);",
    "c_pair c_pair_negated(c_pair pair);",
    "c_triple c_triple_of(c_pair pair);",
    "c_pair c_pair_of(c_triple triple);",
    "int c_fold(<const int>ptr items, int count, extern *(int, int) -> int step);",
    "int c_fold_text(<const char>ptr text, extern *(int, int) -> int step);",
    "string c_copy_across(string text, extern *(int, int) -> int step);",
    "<string>list c_collect(int count, *(int) -> string make);",
    "void c_fill(<string>array items, *(int) -> string make);",
];

/// Whether the source text calls any of these functions.
pub fn is_used_in(source: &str) -> bool {
    source.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(is_foreign)
}

/// Whether a name is that of a C function or struct.
pub fn is_foreign(name: &str) -> bool {
    name.starts_with("c_") || name == "ldiv_t"
}

/// A C function, with the types that its arguments have before they convert to pointers.
pub fn function(name: &str) -> Expr {
    let step = || Type::function(vec![INT, INT], INT);
    let make = || Type::function(vec![INT], Type::String);
    let (params, result) = match name {
        "c_divide" => (vec![INT, INT], LDIV_T),
        "c_length" => (vec![Type::String], Type::Number(Number::U64)),
        "c_first_bit" => (vec![Type::Number(Number::I32)], Type::Number(Number::I32)),
        "c_xor" => (vec![INT, INT], INT),
        "c_narrow_sum" => ([Number::I8, Number::U16, Number::I32].map(Type::Number).into(), Type::Number(Number::I16)),
        "c_pair_negated" => (vec![C_PAIR], C_PAIR),
        "c_triple_of" => (vec![C_PAIR], C_TRIPLE),
        "c_pair_of" => (vec![C_TRIPLE], C_PAIR),
        "c_fold" => (vec![INT.array(), INT, step()], INT),
        "c_fold_text" => (vec![Type::String, step()], INT),
        "c_copy_across" => (vec![Type::String, step()], Type::String),
        "c_collect" => (vec![INT, make()], Type::String.list()),
        "c_fill" => (vec![Type::String.array(), make()], Type::Void),
        _ => unreachable!("{name} is not declared"),
    };
    Expr::name(name, &Type::function(params, result))
}
