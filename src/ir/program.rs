//! A whole program's tables: functions, globals, constant data, classes and what it uses of C.

use super::interface::Interface;
use super::{Atom, Effect, Expr, Function, Linkage, Op, Phase, RuntimeType, TailCalls};
use crate::source::{Name, Span, define_id};
use crate::types::{DeclId, ModuleId, Signature, Type, TypeKind, Types};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::ops::RangeInclusive;

/// The C name of the runtime's function that starts a thread.
const START_TASK: &str = "lam_start_task";

define_id!(FunctionId => Function);
define_id!(GlobalId => Global);
define_id!(StaticId => Static);
define_id!(ExternId => Extern);

#[derive(Clone)]
pub struct Program<'t> {
    pub types: &'t Types,
    pub phase: Phase,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub statics: IndexSet<Static, FxBuildHasher>,
    pub externs: IndexSet<Extern, FxBuildHasher>,
    pub interface: Interface,
    /// The method table of each class that has objects.
    pub method_tables: IndexMap<DeclId, Vec<FunctionId>, FxBuildHasher>,
    /// The number of each class and of its last descendant: descendants follow their ancestor.
    pub class_numbers: FxHashMap<DeclId, RangeInclusive<i64>>,
    /// The types that C can reach. Their values may have been built by C, so nothing may be assumed beyond the
    /// table of layouts.
    pub exposed: FxHashSet<Type>,
    /// The types of the cells that hold variables whose addresses are taken.
    pub addressed_cells: FxHashSet<Type>,
    /// The structs whose fields are never assigned and whose identity is never asked for: as good as tuples.
    pub value_structs: FxHashSet<Type>,
    /// The variants whose cells have a hidden word behind them: see `passes::reuse`.
    pub cells_with_ownership: FxHashSet<(Type, u32)>,
    /// Whether each element of an array of `bool` takes a byte rather than a word.
    pub bools_in_bytes: bool,
    /// Whether the program has C names, exports or pointers of its own.
    pub uses_c: bool,
    /// Those of the exposed types that the program's own C can reach, and the arrays that are given to it as pointers.
    /// C stores with no write barrier, so the collector watches their cells.
    pub reached_by_c: FxHashSet<Type>,
    /// Whether the program uses the module `Jump`, so that its calls of C may raise.
    pub uses_jumps: bool,
    /// Absent in an executable, which a signal tells of an overflow.
    pub overflow: Option<Overflow>,
    /// Known only once `passes::threads` has run.
    pub threads: Threads,
    /// Initialises the globals and, in an executable, runs the program and gives its status.
    pub start: FunctionId,
    /// Appends an exception to the runtime's text, for the report of one that nothing catches.
    pub write_exception: FunctionId,
}

/// What a library raises when its stack is nearly full.
#[derive(Clone)]
pub struct Overflow {
    pub selector: u32,
    /// The `file.lam:line` for the span of each function's origin.
    pub places: FxHashMap<Span, String>,
}

/// Which threads can run a program's code, as the runtime's `enum lam_threads` has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    MainOnly,
    /// It starts tasks.
    ItsOwn,
    /// C may call it.
    Any,
}

/// Where a function came from, for names and comments.
#[derive(Clone, Debug)]
pub struct Origin {
    /// Absent for what is derived from a type.
    pub module: Option<ModuleId>,
    /// The enclosing class and functions, then the function's own name.
    pub path: Vec<Name>,
    pub type_args: Vec<Type>,
    /// The function's name in source, or a lambda's start.
    pub span: Option<Span>,
    /// A word that tells a function made by a pass from the one that it was made from.
    pub variant: Option<&'static str>,
    /// For a function that is specialised on a closure, that closure's function.
    pub partner: Option<Box<Origin>>,
    /// Whether it is a function of an `iterable` instance, and so a piece of each loop over that type.
    pub iterates: bool,
}

impl Origin {
    /// The variant of a function that is merged from several that tail-call one another.
    pub const GROUP: &'static str = "group";

    pub fn derived(name: &str, type_args: &[Type]) -> Self {
        Self {
            module: None,
            path: vec![name.into()],
            type_args: type_args.to_vec(),
            span: None,
            variant: None,
            partner: None,
            iterates: false,
        }
    }

    pub fn variant(&self, variant: &'static str) -> Self {
        Self { variant: Some(variant), ..self.clone() }
    }
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: Name,
    pub module: ModuleId,
    pub ty: Type,
    /// Whether anything but its initialisation stores to it.
    pub assigned: bool,
    pub initialiser: Option<FunctionId>,
    /// Its first value, if that is constant; the initialiser is then never called.
    pub constant: Option<Atom>,
}

/// Constant data, which lives outside the heap. Equal data is stored once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Static {
    pub ty: Type,
    pub data: Data,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Data {
    String(Vec<u8>),
    /// Bytes with a NUL after them, as a pointer.
    CString(Vec<u8>),
    /// The `file.lam:line` of a raise.
    Site(String),
    EmptyArray,
    /// An `Op::Construct` or `Op::Closure` of constants.
    Cell(Expr),
}

/// One way of using a C name that an `extern` block declares.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Extern {
    pub c_name: Name,
    pub access: Access,
    pub params: Vec<Type>,
    pub result: Type,
    pub effect: Effect,
    /// Whether a collection can happen inside it.
    pub may_collect: bool,
    pub thread_use: ThreadUse,
}

/// What a C function has to do with the thread that calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ThreadUse {
    /// It only computes, so it can run on a thread that the runtime has never seen.
    None,
    /// It may use the thread's state.
    State,
    /// It is the runtime's, and may also wait.
    Waits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// A call of the runtime that the standard library declares, with values in their Lam layout.
    Runtime,
    /// A constant of the runtime.
    RuntimeValue,
    /// The others use a name from one of the program's headers. Beside other threads, a call of the runtime that may
    /// wait is made in the same way.
    Call,
    Read,
    Write,
    Address,
}

impl Access {
    /// Whether the name is from the program's own C, and not the runtime.
    pub fn is_foreign(self) -> bool {
        !matches!(self, Self::Runtime | Self::RuntimeValue)
    }
}

impl<'t> Program<'t> {
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId::new(self.functions.len() - 1)
    }

    pub fn add_static(&mut self, ty: Type, data: Data) -> Atom {
        Atom::Static(self.intern_static(Static { ty, data }))
    }

    /// `place` is `file.lam:line`.
    pub fn add_site(&mut self, place: String) -> StaticId {
        self.intern_static(Static { ty: self.site_type(), data: Data::Site(place) })
    }

    fn intern_static(&mut self, constant: Static) -> StaticId {
        StaticId::new(self.statics.insert_full(constant).0)
    }

    pub fn string(&mut self, bytes: impl Into<Vec<u8>>) -> Atom {
        self.add_static(Type::STRING, Data::String(bytes.into()))
    }

    pub fn static_data(&self, atom: Atom) -> Option<&Data> {
        match atom {
            Atom::Static(id) => Some(&self.statics[id.index()].data),
            _ => None,
        }
    }

    /// Constant data for an expression that builds an immutable cell from constants.
    pub fn make_static(&mut self, expr: &Expr) -> Option<Atom> {
        let ty = match expr.op {
            Op::Construct(ty, _) if self.is_immutable(ty) => ty,
            Op::Closure(ty, _) if expr.args.is_empty() => ty,
            _ => return None,
        };
        let is_data = |atom: &Atom| match atom {
            Atom::Bits(ty, _) => !self.types.is_record(*ty),
            other => other.is_constant(),
        };
        expr.args.iter().all(is_data).then(|| self.add_static(ty, Data::Cell(expr.clone())))
    }

    /// Whether cells of this type never change and have no identity, so that they may be shared or never made.
    pub fn is_immutable(&self, ty: Type) -> bool {
        self.types.has_slots(ty) || self.value_structs.contains(&ty)
    }

    /// Whether a value of the type has for ever the fields that it was made with. A record is changed only as a whole.
    pub fn keeps_its_fields(&self, ty: Type) -> bool {
        self.types.decl_of(ty).is_none() || self.is_immutable(ty) || self.types.is_record(ty)
    }

    pub fn add_extern(&mut self, declaration: Extern) -> Op {
        Op::Extern(ExternId::new(self.externs.insert_full(declaration).0))
    }

    /// Whether a function's convention puts its result in a box.
    pub fn returns_box(&self, function: &Function, optimise: bool) -> bool {
        self.types.is_boxed_in_slots(function.result)
            && match function.linkage {
                Linkage::Closure { .. } => true,
                Linkage::Internal | Linkage::Method => !optimise || function.tail_calls == TailCalls::OnCycle,
                Linkage::Callback | Linkage::Export(_) | Linkage::Runtime => false,
            }
    }

    pub fn starts_tasks(&self) -> bool {
        self.externs.iter().any(|it| it.c_name == START_TASK)
    }

    pub fn has_threads(&self) -> bool {
        self.threads != Threads::MainOnly
    }

    pub fn site_type(&self) -> Type {
        RuntimeType::Site.as_type(self.types)
    }

    pub fn signature(&self, function: Type) -> Signature {
        match self.types.kind(function) {
            TypeKind::Function(signature) | TypeKind::CFunction(signature) => signature,
            other => unreachable!("{other:?} is not a function"),
        }
    }

    pub fn class_of(&self, ty: Type) -> Option<DeclId> {
        match self.types.kind(ty) {
            TypeKind::Named(decl, _) if self.types.decls[decl].as_class().is_some() => Some(decl),
            _ => None,
        }
    }

    /// The type, without `this`, of a slot in a class's method table.
    pub fn slot_type(&self, class: Type, slot: u32) -> Type {
        let class = self.types.decl_of(class).and_then(|decl| decl.as_class());
        class.expect("only objects have methods").slots[slot as usize].ty
    }

    /// The classes whose objects a value of type `class` may hold, with their method tables.
    pub fn possible_classes(&self, class: Type) -> impl Iterator<Item = (DeclId, &[FunctionId])> {
        let descendants = self.class_of(class).map(|class| &self.class_numbers[&class]);
        self.method_tables.iter().filter_map(move |(&candidate, table)| {
            let number = self.class_numbers[&candidate].start();
            descendants?.contains(number).then_some((candidate, &table[..]))
        })
    }

    /// Whether a function comes from the standard library.
    pub fn is_standard(&self, function: FunctionId) -> bool {
        self.functions[function].origin.module.is_some_and(|module| self.types.modules[module].standard)
    }

    pub fn live_functions(&self) -> Vec<FunctionId> {
        (0..self.functions.len()).map(FunctionId::new).filter(|&id| self.functions[id].live).collect()
    }

    /// Runs `change` on the body of each live function, which is out of the program meanwhile.
    pub fn each_body(&mut self, mut change: impl FnMut(&mut Self, FunctionId, &mut super::Block)) {
        for id in self.live_functions() {
            let mut body = std::mem::take(&mut self.functions[id].body);
            change(self, id, &mut body);
            self.functions[id].body = body;
        }
    }
}
