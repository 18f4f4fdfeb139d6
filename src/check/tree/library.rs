//! What the compiler relies on in the standard library. The checker finds each once, by the name that is written
//! here, so that later code compares numbers and never names. Only the advice in messages has names of its own.

use super::{FunctionId, TraitId};
use crate::types::{DeclId, ModuleId, Type, TypeKind, Types};
use rustc_hash::FxHashMap;

/// A standard function that has no body in Lam. The library documents each, and `lower/intrinsic.rs` lowers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Abs,
    Address,
    Assert,
    AsString,
    BadIndexIf,
    BadRangeIf,
    Blank,
    Compare,
    CopyElements,
    Element,
    ExceptionDetail,
    ExceptionPlace,
    FindsRaces,
    FromAddress,
    FromWord,
    Hash,
    HasStrings,
    HasThreads,
    HasUsersKeys,
    HasWords,
    IsOutside,
    NeedsFinish,
    NewArray,
    NewString,
    PointerAdd,
    PointerAllocate,
    PointerCast,
    PointerToChars,
    Prefetch,
    PrefetchElement,
    RaiseAgain,
    SameKey,
    SetElement,
    Text,
    TextBare,
    ToWord,
    TypeCode,
    TypeOf,
}

/// Each intrinsic's module, name, and the type that lowering takes it to have.
pub const INTRINSICS: &[(&str, &str, &str, Intrinsic)] = &[
    ("Prelude", "abs", "*('a) -> 'a", Intrinsic::Abs),
    ("Prelude", "assert", "*(bool) -> void", Intrinsic::Assert),
    ("Prelude", "compare", "*('a, 'a) -> int", Intrinsic::Compare),
    ("Prelude", "hash", "*('a) -> int", Intrinsic::Hash),
    ("Prelude", "type_of", "*('a) -> string", Intrinsic::TypeOf),
    ("Prim", "address", "*('a) -> <void>ptr", Intrinsic::Address),
    ("Prim", "as_string", "*('a) -> string", Intrinsic::AsString),
    ("Prim", "bad_index_if", "*(bool, int, int) -> void", Intrinsic::BadIndexIf),
    ("Prim", "bad_range_if", "*(bool, int, int, int) -> void", Intrinsic::BadRangeIf),
    ("Prim", "blank", "*() -> 'a", Intrinsic::Blank),
    ("Prim", "char_at", "*(string, int) -> char", Intrinsic::Element),
    ("Prim", "copy", "*(<'a>array, int, <'a>array, int, int) -> void", Intrinsic::CopyElements),
    ("Prim", "filled_array", "*(int, 'a) -> <'a>array", Intrinsic::NewArray),
    ("Prim", "finds_races", "*() -> bool", Intrinsic::FindsRaces),
    ("Prim", "from_address", "*(<void>ptr) -> 'a", Intrinsic::FromAddress),
    ("Prim", "from_word", "*(int) -> 'a", Intrinsic::FromWord),
    ("Prim", "get", "*(<'a>array, int) -> 'a", Intrinsic::Element),
    ("Prim", "has_strings", "*(<'a>array) -> bool", Intrinsic::HasStrings),
    ("Prim", "has_threads", "*() -> bool", Intrinsic::HasThreads),
    ("Prim", "has_users_keys", "*(<'a>array) -> bool", Intrinsic::HasUsersKeys),
    ("Prim", "has_words", "*(<'a>array) -> bool", Intrinsic::HasWords),
    ("Prim", "is_outside", "*(int, int) -> bool", Intrinsic::IsOutside),
    ("Prim", "needs_finish", "*('a) -> bool", Intrinsic::NeedsFinish),
    ("Prim", "new_array", "*(int) -> <'a>array", Intrinsic::NewArray),
    ("Prim", "new_string", "*(int) -> string", Intrinsic::NewString),
    ("Prim", "prefetch", "*('a) -> void", Intrinsic::Prefetch),
    ("Prim", "prefetch_element", "*(<'a>array, int) -> void", Intrinsic::PrefetchElement),
    ("Prim", "raise_again", "*(exn, string) -> never", Intrinsic::RaiseAgain),
    ("Prim", "same_key", "*('a, 'a) -> bool", Intrinsic::SameKey),
    ("Prim", "set", "*(<'a>array, int, 'a) -> void", Intrinsic::SetElement),
    ("Prim", "set_char", "*(string, int, char) -> void", Intrinsic::SetElement),
    ("Prim", "text", "*('a) -> void", Intrinsic::Text),
    ("Prim", "text_bare", "*('a) -> void", Intrinsic::TextBare),
    ("Prim", "to_word", "*('a) -> int", Intrinsic::ToWord),
    ("Prim", "type_code", "*('a) -> int", Intrinsic::TypeCode),
    ("Ptr", "add", "*('a, int) -> 'a", Intrinsic::PointerAdd),
    ("Ptr", "allocate", "*(int) -> <'a>ptr", Intrinsic::PointerAllocate),
    ("Ptr", "as_chars", "*(<const 'a>ptr) -> <const char>ptr", Intrinsic::PointerToChars),
    ("Ptr", "cast", "*('a) -> 'b", Intrinsic::PointerCast),
    ("Ptr", "of_int", "*(int) -> 'a", Intrinsic::PointerCast),
    ("Exception", "detail", "*() -> string", Intrinsic::ExceptionDetail),
    ("Exception", "place", "*() -> string", Intrinsic::ExceptionPlace),
];

impl Intrinsic {
    /// What it demands of each of its type parameters. There is no body to infer that from.
    pub fn demand(self) -> Option<TraitId> {
        match self {
            Self::Abs => Some(TraitId::NUMBER),
            Self::Compare => Some(TraitId::ORDERED),
            Self::Hash | Self::SameKey => Some(TraitId::EQUALITY),
            Self::Text | Self::TextBare => Some(TraitId::SHOWABLE),
            Self::PointerAdd => Some(TraitId::SIZED_POINTER),
            Self::PointerAllocate => Some(TraitId::SIZED),
            Self::PointerCast => Some(TraitId::POINTER),
            Self::PointerToChars => Some(TraitId::BYTE_OR_VOID),
            _ => None,
        }
    }
}

/// A standard function, written in Lam, that lowering calls or treats specially.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StandardFunction {
    /// Takes the runtime's text as a string.
    FinishText,
    /// A string of some length, for the caller to fill.
    NewString,
    /// A string's bytes with a NUL after them.
    CBytes,
    /// The same, but it raises if they hold a NUL.
    CString,
    /// Appends to the runtime's text what a `printable` instance gives.
    WritePrintable,
    Print,
    Println,
    Eprintln,
    Finalize,
    /// Called without its test, `Seq::count` is `Seq::length`.
    Count,
    Length,
    RunTests,
    /// A program that has it counts its `finally` blocks, and its calls of C may raise.
    JumpGuard,
}

pub const STANDARD_FUNCTIONS: &[(&str, &str, StandardFunction)] = &[
    ("Prelude", "finish_text", StandardFunction::FinishText),
    ("Prelude", "new_string", StandardFunction::NewString),
    ("Prelude", "c_bytes", StandardFunction::CBytes),
    ("Prelude", "c_string", StandardFunction::CString),
    ("Prelude", "write_printable", StandardFunction::WritePrintable),
    ("Prelude", "print", StandardFunction::Print),
    ("Prelude", "println", StandardFunction::Println),
    ("Prelude", "eprintln", StandardFunction::Eprintln),
    ("Gc", "finalize", StandardFunction::Finalize),
    ("Seq", "count", StandardFunction::Count),
    ("Seq", "length", StandardFunction::Length),
    ("Testing", "run", StandardFunction::RunTests),
    ("Jump", "guard", StandardFunction::JumpGuard),
];

/// A function of a predeclared trait, through which a form of the language goes. The prelude documents each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Add,
    Subtract,
    Negate,
    Multiply,
    Divide,
    Write,
    Key,
    MayBeEqual,
    Length,
    Get,
    Set,
    IsStored,
    Each,
    Start,
    Step,
    Finish,
}

pub const FORMS: &[(&str, Form)] = &[
    ("add", Form::Add),
    ("subtract", Form::Subtract),
    ("negate", Form::Negate),
    ("multiply", Form::Multiply),
    ("divide", Form::Divide),
    ("write", Form::Write),
    ("key", Form::Key),
    ("may_be_equal", Form::MayBeEqual),
    ("length", Form::Length),
    ("get", Form::Get),
    ("set", Form::Set),
    ("is_stored", Form::IsStored),
    ("each", Form::Each),
    ("start", Form::Start),
    ("step", Form::Step),
    ("finish", Form::Finish),
];

/// An exception of the prelude that the compiler knows. The language's own checks raise all but `InvalidArgument`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PreludeException {
    AssertFailure,
    DivisionByZero,
    InvalidArgument,
    NullAccess,
    OutOfBounds,
}

/// What a library raises when its stack is nearly full. It is the last exception of every program, and in no scope.
pub const STACK_OVERFLOW: &str = "Stack_overflow";

pub const PRELUDE_EXCEPTIONS: &[(&str, PreludeException)] = &[
    ("Assert_failure", PreludeException::AssertFailure),
    ("Division_by_zero", PreludeException::DivisionByZero),
    ("Invalid_argument", PreludeException::InvalidArgument),
    ("Null_access", PreludeException::NullAccess),
    ("Out_of_bounds", PreludeException::OutOfBounds),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PreludeType {
    Option,
    Result,
    /// A struct of one field, which holds a variable that is both captured and assigned.
    VariableCell,
    /// The same, for a variable whose address is taken.
    AddressedCell,
}

pub const PRELUDE_TYPES: &[(&str, PreludeType)] = &[
    ("option", PreludeType::Option),
    ("result", PreludeType::Result),
    ("variable", PreludeType::VariableCell),
    ("addressed", PreludeType::AddressedCell),
];

// The selectors of `option` and `result`, in the order that the prelude declares their constructors.
pub const NONE: u32 = 0;
pub const SOME: u32 = 1;
pub const OK: u32 = 0;
pub const ERR: u32 = 1;

/// The module that declares the types of lazy sequences.
pub const SEQUENCE_MODULE: &str = "Seq";

/// The modules whose C functions only compute, or fill in the memory that they are given.
pub const COMPUTING_MODULES: &[&str] = &["Bytes", "Float", "Guard", "Int", "Math", "Slots", "Sort"];

/// The module whose public functions all run their functions as tasks, and the one other function that does.
pub const PARALLEL_MODULE: &str = "Parallel";
pub const SPAWN: (&str, &str) = ("Task", "spawn");

/// The one C function of the prelude that does more than compute.
pub const PRINTING_C_FUNCTION: &str = "lam_text_print";

/// What those names stand for in one program.
#[derive(Debug, Default)]
pub struct Library {
    pub functions: FxHashMap<StandardFunction, FunctionId>,
    pub forms: FxHashMap<Form, FunctionId>,
    pub selectors: FxHashMap<PreludeException, u32>,
    pub types: FxHashMap<PreludeType, DeclId>,
    /// Absent if the program has not loaded it.
    pub sequence_module: Option<ModuleId>,
    /// Those that the program has loaded.
    pub computing_modules: Vec<ModuleId>,
    /// The loaded functions that run their function arguments as tasks.
    pub task_starters: Vec<FunctionId>,
}

impl Library {
    /// Absent if the program has not loaded the function's module.
    pub fn function(&self, function: StandardFunction) -> Option<FunctionId> {
        self.functions.get(&function).copied()
    }

    pub fn selector(&self, exception: PreludeException) -> u32 {
        self.selectors[&exception]
    }

    /// Whether `ty` is that type of the prelude, at any arguments.
    pub fn is(&self, types: &Types, ty: Type, wanted: PreludeType) -> bool {
        matches!(types.kind(ty), TypeKind::Named(decl, _) if decl == self.types[&wanted])
    }
}
