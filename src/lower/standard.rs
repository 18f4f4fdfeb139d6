//! All that lowering knows by name in the standard library. Each name is written here, and nowhere else in lowering.
//!
//! The library is embedded in the compiler, so a name that is missing is the compiler's own bug, and panics.

use super::{Job, Lowerer};
use crate::check::tree::{self, Role};
use crate::ir::{Atom, FunctionId};
use crate::source::{Name, Span};
use crate::types::{DeclId, ModuleId, Type, TypeKind};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The loader puts the prelude first.
const PRELUDE: ModuleId = ModuleId(0);

/// A standard function that has no body in Lam. The library documents each, and `intrinsic.rs` lowers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Abs,
    Address,
    Assert,
    BadIndexIf,
    BadRangeIf,
    Blank,
    Compare,
    CopyElements,
    Element,
    ExceptionDetail,
    ExceptionPlace,
    Hash,
    IsOutside,
    NewArray,
    NewString,
    PointerAdd,
    PointerAllocate,
    PointerCast,
    Prefetch,
    SameKey,
    SetElement,
    Text,
    TextBare,
    TypeOf,
}

/// Each intrinsic's module, name, and the type that lowering takes it to have.
const INTRINSICS: &[(&str, &str, &str, Intrinsic)] = &[
    ("Prelude", "abs", "*('number) -> 'number", Intrinsic::Abs),
    ("Prelude", "assert", "*(bool) -> void", Intrinsic::Assert),
    ("Prelude", "compare", "*('ordered, 'ordered) -> int", Intrinsic::Compare),
    ("Prelude", "hash", "*('equality) -> int", Intrinsic::Hash),
    ("Prelude", "type_of", "*('a) -> string", Intrinsic::TypeOf),
    ("Prim", "address", "*('a) -> <void>ptr", Intrinsic::Address),
    ("Prim", "bad_index_if", "*(bool, int, int) -> void", Intrinsic::BadIndexIf),
    ("Prim", "bad_range_if", "*(bool, int, int, int) -> void", Intrinsic::BadRangeIf),
    ("Prim", "blank", "*() -> 'a", Intrinsic::Blank),
    ("Prim", "char_at", "*(string, int) -> char", Intrinsic::Element),
    ("Prim", "copy", "*(<'a>array, int, <'a>array, int, int) -> void", Intrinsic::CopyElements),
    ("Prim", "filled_array", "*(int, 'a) -> <'a>array", Intrinsic::NewArray),
    ("Prim", "get", "*(<'a>array, int) -> 'a", Intrinsic::Element),
    ("Prim", "is_outside", "*(int, int) -> bool", Intrinsic::IsOutside),
    ("Prim", "new_array", "*(int) -> <'a>array", Intrinsic::NewArray),
    ("Prim", "new_string", "*(int) -> string", Intrinsic::NewString),
    ("Prim", "prefetch", "*('a) -> void", Intrinsic::Prefetch),
    ("Prim", "same_key", "*('equality, 'equality) -> bool", Intrinsic::SameKey),
    ("Prim", "set", "*(<'a>array, int, 'a) -> void", Intrinsic::SetElement),
    ("Prim", "set_char", "*(string, int, char) -> void", Intrinsic::SetElement),
    ("Prim", "text", "*('a) -> void", Intrinsic::Text),
    ("Prim", "text_bare", "*('a) -> void", Intrinsic::TextBare),
    ("Ptr", "add", "*('sized_pointer, int) -> 'sized_pointer", Intrinsic::PointerAdd),
    ("Ptr", "allocate", "*(int) -> <'sized>ptr", Intrinsic::PointerAllocate),
    ("Ptr", "cast", "*('pointer) -> 'other_pointer", Intrinsic::PointerCast),
    ("Exception", "detail", "*() -> string", Intrinsic::ExceptionDetail),
    ("Exception", "place", "*() -> string", Intrinsic::ExceptionPlace),
];

/// A standard function, written in Lam, that lowering calls or treats specially.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandardFunction {
    /// Takes the runtime's text as a string.
    FinishText,
    /// A string of some length, for the caller to fill.
    NewString,
    /// A NUL-terminated copy of a string.
    CString,
    Print,
    Println,
    Eprintln,
    Finalize,
    RunTests,
}

impl StandardFunction {
    fn module_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::FinishText => ("Prelude", "finish_text"),
            Self::NewString => ("Prelude", "new_string"),
            Self::CString => ("Prelude", "c_string"),
            Self::Print => ("Prelude", "print"),
            Self::Println => ("Prelude", "println"),
            Self::Eprintln => ("Prelude", "eprintln"),
            Self::Finalize => ("Gc", "finalize"),
            Self::RunTests => ("Testing", "run"),
        }
    }
}

/// An exception of the prelude that the language's own checks raise.
#[derive(Clone, Copy, Debug)]
pub enum PreludeException {
    AssertFailure,
    DivisionByZero,
    NullAccess,
    OutOfBounds,
}

impl PreludeException {
    fn name(self) -> &'static str {
        match self {
            Self::AssertFailure => "Assert_failure",
            Self::DivisionByZero => "Division_by_zero",
            Self::NullAccess => "Null_access",
            Self::OutOfBounds => "Out_of_bounds",
        }
    }
}

/// A function by which a standard container takes part in the language. `docs/architecture.md` describes each.
#[derive(Clone, Copy, Debug)]
pub enum Hook {
    IndexGet,
    IndexSet,
    LoopEnter,
    LoopHas,
    LoopItem,
    LoopLeave,
    WriteText,
    AsKey,
    KeyLength,
}

impl Hook {
    fn name(self) -> &'static str {
        match self {
            Self::IndexGet => "index_get",
            Self::IndexSet => "index_set",
            Self::LoopEnter => "loop_enter",
            Self::LoopHas => "loop_has",
            Self::LoopItem => "loop_item",
            Self::LoopLeave => "loop_leave",
            Self::WriteText => "write_text",
            Self::AsKey => "as_key",
            Self::KeyLength => "key_length",
        }
    }
}

/// An index of the standard modules that a program has loaded.
pub struct Standard<'t> {
    checked: &'t tree::Program,
    /// By the names of the module and the function.
    functions: FxHashMap<(Name, Name), tree::FunctionId>,
    intrinsics: FxHashMap<tree::FunctionId, Intrinsic>,
}

impl<'t> Standard<'t> {
    pub fn of(checked: &'t tree::Program) -> Self {
        let mut this = Self { checked, functions: FxHashMap::default(), intrinsics: FxHashMap::default() };
        for (index, function) in checked.functions.iter().enumerate() {
            let id = tree::FunctionId::new(index);
            let module = &checked.types.modules[function.module];
            if function.role == Role::Intrinsic {
                this.intrinsics.insert(id, resolve_intrinsic(checked, function));
            } else if module.standard && function.role == Role::Plain {
                this.functions.insert((module.name, function.name), id);
            }
        }
        this
    }

    pub fn intrinsic(&self, function: tree::FunctionId) -> Option<Intrinsic> {
        self.intrinsics.get(&function).copied()
    }

    /// Absent if the program has not loaded the function's module.
    pub fn function(&self, function: StandardFunction) -> Option<tree::FunctionId> {
        let (module, name) = function.module_and_name();
        self.functions.get(&(module.into(), name.into())).copied()
    }

    pub fn selector(&self, exception: PreludeException) -> u32 {
        let types = &self.checked.types;
        let prelude = types.modules[PRELUDE].file;
        let selector = types.exceptions.iter().position(|it| it.name == exception.name() && it.span.file == prelude);
        selector.expect("the prelude declares it") as u32
    }

    /// The one-field struct that holds a variable that is both captured and assigned.
    pub fn cell_type(&self, content: Type) -> Type {
        let types = &self.checked.types;
        let cell = types.decls.iter().position(|decl| decl.module == PRELUDE && decl.name == "variable");
        types.named(DeclId::new(cell.expect("the prelude declares it")), &[content])
    }

    /// The container's hook, if it has one, and the type arguments at which that takes the container.
    fn hook(&self, container: Type, hook: Hook) -> Option<(tree::FunctionId, Rc<[Type]>)> {
        let types = &self.checked.types;
        let TypeKind::Named(decl, args) = types.kind(container) else { return None };
        let module = &types.modules[types.decls[decl].module];
        if !module.standard {
            return None;
        }
        let id = *self.functions.get(&(module.name, hook.name().into()))?;
        let function = &self.checked.functions[id];

        // A module may declare other types, which its hooks do not serve.
        let TypeKind::Named(served, params) = types.kind(function.lambda.params.first()?.ty) else { return None };
        if served != decl {
            return None;
        }
        let mut type_args = Vec::new();
        for index in 0..function.type_params.len() as u32 {
            let place = params.iter().position(|&param| param == Type::param(index))?;
            type_args.push(args[place]);
        }
        Some((id, type_args.into()))
    }
}

/// Finds a function's row in `INTRINSICS`, and checks that the library and the table agree on its type.
fn resolve_intrinsic(checked: &tree::Program, function: &tree::Function) -> Intrinsic {
    let types = &checked.types;
    let (module, name) = (types.modules[function.module].name, function.name);
    let Some(&(_, _, expected, intrinsic)) = INTRINSICS.iter().find(|row| module == row.0 && name == row.1) else {
        panic!("`{module}::{name}` has no body, and is not an intrinsic");
    };
    let params: Vec<_> = function.lambda.params.iter().map(|param| param.ty).collect();
    let declared = types.show(types.function(&params, function.lambda.result), &function.type_params);
    assert_eq!(declared, expected, "the intrinsic `{module}::{name}` is declared with the wrong type");
    intrinsic
}

impl Lowerer<'_> {
    pub(super) fn standard_function(&mut self, function: StandardFunction, type_args: &[Type]) -> FunctionId {
        let source = self.standard.function(function).expect("its module is loaded");
        self.require(Job::Instance(source, type_args.into()))
    }

    /// Calls a function that is not generic, on behalf of the source at `span`.
    pub(super) fn call_standard(
        &mut self,
        function: StandardFunction,
        args: impl IntoIterator<Item = Atom>,
        span: Span,
    ) -> Atom {
        let function = self.standard_function(function, &[]);
        let call = self.call_at(function, args, span);
        self.bind(call)
    }

    pub(super) fn hook(&mut self, container: Type, hook: Hook) -> Option<FunctionId> {
        let (source, type_args) = self.standard.hook(container, hook)?;
        Some(self.require(Job::Instance(source, type_args)))
    }
}
