//! The one intermediate form: typed, monomorphic, first-order and structured.
//!
//! Every operand is an atom, so the order of evaluation is the order of statements. A closure is a top-level function
//! with its first arguments already supplied. No operation raises by itself: each check is a `Raise`.
//! Here is a function of Lam, beside its IR:
//!
//! ```text
//! int mean(int sum, int count) => sum / count;      int mean(int sum%0, int count%1):
//!                                                     bool %2 = count%1 == 0
//!                                                     raise &new Division_by_zero() at t.lam:1 if %2
//!                                                     return sum%0 / count%1
//! ```
//!
//! This file has statements and functions, `op` the operations, and `program` the tables around them. `phase` says
//! which forms may appear when, and `verify` checks it all.

mod build;
pub mod call_graph;
mod holds;
mod initial_value;
pub mod interface;
pub mod liveness;
mod memory;
mod op;
mod phase;
mod position;
mod print;
mod program;
mod reachable;
mod runtime;
mod verify;
mod walk;

pub use build::Builder;
pub use initial_value::InitialValue;
pub use memory::{Location, Store, field_indexes};
pub use op::{Effect, Op};
pub use phase::Phase;
pub use position::{Call, Position};
pub use program::*;
pub use runtime::{RuntimeFunction, RuntimeSignature, RuntimeType};
pub use walk::{any_stmt, assigned_in, diverges, each_block_mut, each_stmt, each_stmt_mut, size_of_block};

use crate::source::{Name, define_id};
use crate::types::Type;
use smallvec::SmallVec;

define_id!(LocalId => Local);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// An operand: a local or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Local(LocalId),
    /// An integer extended to 64 bits, or the bits of a float as a double. At any other type only zero: null, the
    /// empty list, `void`, or a value that nothing will read.
    Bits(Type, i64),
    Static(StaticId),
}

pub type Atoms = SmallVec<[Atom; 3]>;

impl Atom {
    pub const VOID: Self = Self::zero(Type::VOID);
    pub const TRUE: Self = Self::bool(true);
    pub const FALSE: Self = Self::bool(false);

    pub const fn zero(ty: Type) -> Self {
        Self::Bits(ty, 0)
    }

    pub const fn int(value: i64) -> Self {
        Self::Bits(Type::INT, value)
    }

    pub const fn bool(value: bool) -> Self {
        Self::Bits(Type::BOOL, value as i64)
    }

    pub fn float(ty: Type, value: f64) -> Self {
        let rounded = if ty == Type::F32 { f64::from(value as f32) } else { value };
        Self::Bits(ty, rounded.to_bits() as i64)
    }

    /// An integer as a value of any numeric type, or of `char` or `bool`.
    pub fn number(ty: Type, value: i128) -> Self {
        match (ty, ty.as_int()) {
            (_, Some(kind)) => Self::Bits(ty, kind.wrap(value) as i64),
            (Type::FLOAT, _) => Self::float(ty, value as f64),
            (Type::F32, _) => Self::float(ty, f64::from(value as f32)),
            _ => Self::Bits(ty, i64::from(value as u8)),
        }
    }

    /// The value of a constant integer, character or `bool`.
    pub fn as_integer(self) -> Option<i128> {
        match self {
            Self::Bits(Type::BOOL | Type::CHAR, bits) => Some(bits.into()),
            Self::Bits(ty, bits) => Some(ty.as_int()?.wrap(bits.into())),
            _ => None,
        }
    }

    pub fn as_float(self) -> Option<f64> {
        match self {
            Self::Bits(ty, bits) if ty.is_float() => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }

    pub fn as_local(self) -> Option<LocalId> {
        match self {
            Self::Local(local) => Some(local),
            _ => None,
        }
    }

    pub fn is_constant(self) -> bool {
        self.as_local().is_none()
    }
}

impl From<LocalId> for Atom {
    fn from(local: LocalId) -> Self {
        Self::Local(local)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub op: Op,
    pub args: Atoms,
}

impl Expr {
    pub fn new(op: Op, args: impl IntoIterator<Item = Atom>) -> Self {
        Self { op, args: args.into_iter().collect() }
    }

    pub fn as_copy(&self) -> Option<Atom> {
        (self.op == Op::Copy).then(|| self.args[0])
    }
}

impl From<Atom> for Expr {
    fn from(atom: Atom) -> Self {
        Self::new(Op::Copy, [atom])
    }
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub enum Stmt {
    /// Declares a local, for the rest of the block.
    Let(LocalId, Expr),
    Assign(LocalId, Expr),
    Do(Expr),
    If(Atom, Block, Block),
    /// The last block is the default. No case falls into the next.
    Switch(Atom, Vec<Case>, Block),
    /// A join point: `Break` continues after it.
    Labeled(Label, Block),
    /// Runs until it is left. `Continue` goes to `step`, which cannot see the body's locals.
    Loop {
        label: Label,
        body: Block,
        step: Block,
    },
    /// Counts up from one bound to the other, both read once. The body does not assign the counter.
    For {
        label: Label,
        counter: LocalId,
        bounds: [Atom; 2],
        inclusive: bool,
        body: Block,
    },
    Break(Label),
    Continue(Label),
    /// A call here is a tail call. It is never inside a `Try` that catches.
    Return(Expr),
    /// Raises if a condition holds. `RaiseOperands` names the atoms.
    Raise(Raising, Atoms),
    Try {
        catches: Catches,
        body: Block,
        exception: LocalId,
        handler: Block,
    },
    Unreachable,
    /// The statements that follow come from this source, for debuggers and backtraces.
    Line(Position),
}

#[derive(Clone, Debug)]
pub struct Case {
    pub values: Vec<Atom>,
    pub body: Block,
}

/// The kind of a `Stmt::Raise`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Raising {
    /// A new raise, with no numbers.
    Afresh,
    /// A failed check of an index, with `(index, length)` for the report.
    BadIndex,
    /// The same in an array with bounds: `(index - low, length, low)`.
    BadBoundedIndex,
    /// A failed check of `count` elements from `start`: `(start, length, count)`.
    BadRange,
    /// What a handler caught and sends on.
    Again,
}

impl Raising {
    /// How many integers follow the site.
    pub fn number_count(self) -> usize {
        match self {
            Self::Afresh | Self::Again => 0,
            Self::BadIndex => 2,
            Self::BadBoundedIndex | Self::BadRange => 3,
        }
    }
}

/// The atoms of a `Stmt::Raise`, in their order.
#[derive(Clone, Copy)]
pub struct RaiseOperands<'a> {
    pub condition: Atom,
    pub exception: Atom,
    /// The `file.lam:line` that the report names.
    pub site: Atom,
    /// The integers that the `Raising` describes.
    pub numbers: &'a [Atom],
}

impl<'a> RaiseOperands<'a> {
    pub fn of(atoms: &'a [Atom]) -> Self {
        let &[condition, exception, site, ref numbers @ ..] = atoms else { panic!("a raise lacks operands") };
        Self { condition, exception, site, numbers }
    }

    pub fn to_atoms(self) -> Atoms {
        [self.condition, self.exception, self.site].iter().chain(self.numbers).copied().collect()
    }
}

/// The exceptions that a handler must see. It may see any other that is on its way to a handler above.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Catches {
    All,
    /// With none, the handler only cleans up, which is needless when the program is about to end.
    Only(Vec<u32>),
}

impl Catches {
    /// Whether the handler can stop any exception.
    pub fn any(&self) -> bool {
        !matches!(self, Self::Only(selectors) if selectors.is_empty())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Local {
    /// Absent for a temporary.
    pub name: Option<Name>,
    pub ty: Type,
    pub mutable: bool,
    pub storage: Storage,
    /// The inlined body that it came with, for a comment in the C.
    pub inlining: Option<Inlining>,
}

/// One inlined copy of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inlining {
    pub function: FunctionId,
    /// Tells the copies in one caller apart.
    pub first_local: LocalId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// As the table of layouts says.
    Standard,
    /// A tuple, union or struct held as its parts, with no cell.
    Flat,
    /// A reference to a cell in this frame.
    Stack,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub origin: Origin,
    pub linkage: Linkage,
    pub params: Vec<LocalId>,
    pub result: Type,
    pub result_storage: Storage,
    pub tail_calls: TailCalls,
    pub inline: Inline,
    pub locals: Vec<Local>,
    /// How many labels have been made.
    pub labels: u32,
    pub body: Block,
    /// Cleared once nothing reaches the function.
    pub live: bool,
}

/// What the C compiler is told about inlining a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inline {
    Unmarked,
    /// It may choose the calls. gcc also inlines such a function into itself, as a loop is unrolled.
    Hinted,
    /// No cycle of calls has only such functions.
    Always,
}

/// A function's part in cycles of tail calls through closures, which only the C compiler can turn into jumps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TailCalls {
    Unconstrained,
    /// If anything points into its frame, the C compiler must not inline it.
    CalledFromCycle,
    /// It returns a slot and takes no argument on the stack, and nothing points into its frame.
    OnCycle,
}

/// Who calls a function, and so which of its parts passes may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Only `Op::Call`, once `passes::entry_points` has run.
    Internal,
    /// The `fnc` of closures of a type; its first parameters are what they capture.
    Closure { ty: Type, captures: usize },
    /// A method table.
    Method,
    /// C, through a function pointer.
    Callback,
    /// C, by this name.
    Export(Name),
    /// The runtime.
    Runtime,
}

impl Linkage {
    /// Whether the program's own C, or its host, calls the function.
    pub fn is_entry_from_c(self) -> bool {
        matches!(self, Self::Callback | Self::Export(_))
    }
}

impl Function {
    pub fn new(origin: Origin, result: Type) -> Self {
        Self {
            origin,
            linkage: Linkage::Internal,
            params: Vec::new(),
            result,
            result_storage: Storage::Standard,
            tail_calls: TailCalls::Unconstrained,
            inline: Inline::Unmarked,
            locals: Vec::new(),
            labels: 0,
            body: Vec::new(),
            live: true,
        }
    }

    /// Takes the body, and leaves the signature for a pass to consult meanwhile.
    pub fn take(&mut self) -> Self {
        let body = std::mem::take(&mut self.body);
        Self { body, ..self.clone() }
    }

    pub fn add_local(&mut self, local: Local) -> LocalId {
        self.locals.push(local);
        LocalId::new(self.locals.len() - 1)
    }

    pub fn add_temporary(&mut self, ty: Type) -> LocalId {
        self.add_local(Local::new(None, ty))
    }

    pub fn add_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn param_types(&self) -> impl Iterator<Item = Type> {
        self.params.iter().map(|&param| self.locals[param].ty)
    }
}

impl Local {
    pub fn new(name: Option<Name>, ty: Type) -> Self {
        Self { name, ty, mutable: false, storage: Storage::Standard, inlining: None }
    }

    pub fn variable(name: Option<Name>, ty: Type) -> Self {
        Self { mutable: true, ..Self::new(name, ty) }
    }
}
