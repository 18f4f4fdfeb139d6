//! What to write in place of names that are habits from C, OCaml and their kin.

use crate::types::TypeKind;

/// For suggestions only: a standard module is loaded only when it is named correctly.
pub const STANDARD_MODULES: [&str; 36] = [
    "Array",
    "Atomic",
    "Buffer",
    "Channel",
    "Char",
    "Deque",
    "Exception",
    "File",
    "Float",
    "Gc",
    "Handle",
    "Heap",
    "Int",
    "Io",
    "Json",
    "Jump",
    "List",
    "Map",
    "Math",
    "Mutex",
    "Net",
    "Option",
    "Parallel",
    "Path",
    "Process",
    "Ptr",
    "Random",
    "Result",
    "Seq",
    "Set",
    "Signal",
    "String",
    "Sys",
    "Task",
    "Tree",
    "Vec",
];

pub const CONTAINERS: [&str; 6] = ["Deque", "Heap", "Map", "Set", "Tree", "Vec"];

pub const MAY_BE_NONE: &str = "it may be `None`: match it, as in `if (let Some[x] = ...)`, or use `Option::get_or`";

const PRINTING: &str = "print any value with `print` or `println`, and put values into text with `\"${x}\"`";

pub const NESTED_FUNCTIONS: &str = "a function is defined as `int f(int x) => x + 1;`, and may call itself";

pub fn means_length(name: &str) -> bool {
    matches!(name, "length" | "len" | "size" | "count" | "strlen")
}

/// The standard module that works on a built-in type.
pub fn module_for(kind: &TypeKind) -> Option<&'static str> {
    match kind {
        TypeKind::String => Some("String"),
        TypeKind::List(_) => Some("List"),
        TypeKind::Array(_) | TypeKind::BoundedArray { .. } => Some("Array"),
        _ => None,
    }
}

pub fn for_value(name: &str) -> Option<String> {
    let instead = match name {
        "printf" | "puts" | "putchar" | "fprintf" | "sprintf" | "snprintf" | "cout" | "print_endline"
        | "print_string" | "print_int" | "print_float" | "print_newline" => return Some(PRINTING.to_owned()),
        "len" | "strlen" | "length" => {
            return Some("write `.length` after the string, array, list or container".to_owned());
        }
        "malloc" | "calloc" | "free" => {
            return Some(
                "memory is collected: make an array with `Array::make(n, value)`, and free nothing".to_owned(),
            );
        }
        "sqrt" | "sin" | "cos" | "tan" | "atan2" | "exp" | "log" | "pow" | "floor" | "ceil" | "round" | "PI" => {
            return Some(format!("write `Math::{name}`"));
        }
        "isdigit" | "isalpha" | "isalnum" | "isspace" | "isupper" | "islower" | "ispunct" => {
            return Some(format!("write `Char::is_{}`", &name[2..]));
        }
        "toupper" | "tolower" => return Some(format!("write `Char::{}`", &name[2..])),
        "ref" => return Some("every variable can be assigned, so none needs `ref`".to_owned()),
        "fst" | "snd" => "let [first, second] = pair;",
        "NULL" | "nullptr" | "nil" => "null",
        "True" | "TRUE" => "true",
        "False" | "FALSE" => "false",
        "self" => "this",
        "not" => "!condition",
        "ignore" => "let _ = value;",
        "exit" => "Sys::exit",
        "argv" | "argc" => "Sys::args()",
        "failwith" | "panic" | "throw" => "raise Failure[\"why\"]",
        "string" | "str" | "to_string" | "string_of_int" | "string_of_float" | "itoa" => "show(value)",
        "atoi" | "int_of_string" | "strtol" => "Int::parse(text)",
        "atof" | "float_of_string" | "strtod" => "Float::parse(text)",
        "double" | "float_of_int" => "float(n)",
        "int_of_float" | "truncate" => "int(x)",
        "fabs" | "abs_float" => "abs(x)",
        "strcmp" => "compare(a, b)",
        "INT_MAX" | "max_int" => "Int::MAX",
        "INT_MIN" | "min_int" => "Int::MIN",
        "fopen" | "open_in" => "File::open(path)",
        "open_out" => "File::create(path)",
        "getchar" => "Io::read_char()",
        "getenv" => "Sys::env(name)",
        "memset" => "Array::fill(items, value)",
        "memcpy" | "memmove" => "Array::blit",
        "qsort" => "Array::sort_by(items, order)",
        "rand" => "Random::int(generator, bound)",
        "strcat" => "a + b",
        "invalid_arg" => "raise Invalid_argument[\"why\"]",
        "incr" => "n++;",
        "decr" => "n--;",
        "M_PI" => "Math::PI",
        "scanf" | "fgets" | "getline" | "read_line" => "Io::read_line()",
        _ => return None,
    };
    Some(format!("write `{instead}`"))
}

/// What other libraries call a function, and its names here. A module's first match is the one to suggest.
const SYNONYMS: &[(&str, &str)] = &[
    ("len size count strlen cardinal", "length"),
    ("fold_left foldl", "fold"),
    ("substring substr slice", "sub"),
    ("to_upper uppercase uppercase_ascii", "upper"),
    ("to_lower lowercase lowercase_ascii", "lower"),
    ("split_on_char", "split"),
    ("index index_opt index_of", "find_index find"),
    ("mem has includes contains_key", "contains"),
    ("exists", "any"),
    ("for_all every", "all"),
    ("mapi", "map_indexed"),
    ("combine", "zip"),
    ("reverse", "rev"),
    ("rev", "reverse"),
    ("hd head", "first"),
    ("top", "peek last"),
    ("find_opt lookup", "find"),
    ("get", "find"),
    ("nth_opt", "nth"),
    ("assoc_opt", "assoc"),
    ("put set replace insert push add_string", "add"),
    ("add add_last append push push_back", "push push_back add"),
    ("delete erase", "remove"),
    ("make", "create empty"),
    ("create", "make empty"),
    ("empty", "create"),
    ("flatten", "concat"),
    ("concat_map bind and_then", "flat_map"),
    ("stable_sort", "sort_by"),
    ("contents", "to_string"),
    ("of_string of_string_opt", "parse"),
    ("strip", "trim"),
    ("bindings elements items entries", "to_list"),
    ("value unwrap_or", "get_or"),
    ("unwrap", "get"),
    ("argv", "args"),
    ("getenv getenv_opt", "env"),
    ("command", "run"),
    ("time", "cpu_time"),
    ("max_int", "MAX"),
    ("min_int", "MIN"),
];

/// For a name that a standard module lacks. `has` tells which names it does have.
pub fn for_member(module: &str, name: &str, has: impl Fn(&str) -> bool) -> Option<String> {
    let instead = match (module, name) {
        ("Array" | "Vec" | "Deque" | "String", "get" | "at") => "items[index]",
        ("Array" | "Vec" | "Deque", "set") => "items[index] = value;",
        ("List", "get") => "List::nth",
        ("List", "tl" | "tail") => "List::drop(items, 1)",
        ("List", "cons" | "push" | "add") => "#[head, ..tail]",
        ("List", "iteri") => "for ([index, item] in List::enumerate(items))",
        ("Char", "code") => "int(c)",
        ("Char", "chr") => "char(n)",
        ("Float", _) if for_value(name) == Some(format!("write `Math::{name}`")) => return for_value(name),
        (_, "abs" | "compare" | "hash") => name,
        ("Int" | "Float" | "Math", "min" | "max") => name,
        _ => {
            let rows = SYNONYMS.iter().filter(|(foreign, _)| foreign.split(' ').any(|word| word == name));
            let own = rows.flat_map(|(_, own)| own.split(' ')).find(|own| has(own))?;
            &format!("{module}::{own}")
        }
    };
    Some(format!("write `{instead}`"))
}

pub fn for_type(name: &str) -> Option<String> {
    let sized = name.strip_suffix("_t").unwrap_or(name).replace("uint", "u").replace("int", "i");
    let instead = match name {
        "goto" => return Some("there is no `goto`: label a loop, and `break` or `continue` it".to_owned()),
        "record" => "record point { int x, y; }",
        "noreturn" | "_Noreturn" | "Never" | "Nothing" => "never",
        "throw" => "raise",
        "open" | "using" | "use" => "import Module::*;",
        "rec" => return Some(NESTED_FUNCTIONS.to_owned()),
        "double" | "f64" | "Float" => "float",
        "long" | "ssize_t" | "intptr_t" | "isize" | "integer" | "Int" => "int",
        "size_t" | "usize" | "uintptr_t" => return Some("write `int`, or `u64` in an `extern` block".to_owned()),
        "short" => "i16",
        "unsigned" | "uint" => "u32",
        "byte" => "u8",
        "unit" => "void",
        "boolean" | "_Bool" => "bool",
        "str" | "String" => "string",
        "auto" | "var" | "val" => "let",
        "List" => "<t>list",
        "Array" => "<t>array",
        "Option" => "<t>option",
        "Vec" | "vec" | "vector" => "<t>Vec::t",
        "Map" | "map" | "Hashtbl" | "dict" => "<k, v>Map::t",
        "Set" | "set" => "<t>Set::t",
        "Buffer" => "Buffer::t",
        "FILE" | "in_channel" | "out_channel" => "File::handle",
        _ if crate::types::Type::basic(&sized).is_some() => &sized,
        _ => return None,
    };
    Some(format!("write `{instead}`"))
}

pub fn for_module(name: &str) -> Option<&'static str> {
    Some(match name {
        "Printf" | "Format" | "fmt" | "std" | "console" => PRINTING,
        "Hashtbl" | "HashMap" => "the hash table is `Map`",
        "Queue" => "use a `Deque`",
        "Stack" | "Dynarray" => "use a `Vec`",
        "Str" | "Bytes" => "use `String` or `Buffer`",
        _ => return None,
    })
}
