//! The typed tree: a whole program with every name resolved and every type known.
//!
//! Sugar is gone (pipelines, `x++`, `try e`, aliases, `let ... in` blocks, `=>` bodies), and each implicit conversion
//! is a node. Inside a generic function, types may hold `Type::param`.

mod definitions;
mod demands;
pub mod library;
mod predeclared;
pub mod resolve;
pub mod steps;
mod traits;
pub mod walk;

pub use definitions::*;
pub use traits::*;

use crate::source::{Name, Span, define_id};
pub use crate::syntax::ast::{Alignment, BinaryOp, Binding, Format, Literal, Notation, Setting, Text, UnaryOp};
use crate::types::{DeclId, Type};

define_id!(
    /// A variable or nested function of one top-level function, the lambdas inside it included.
    LocalId => Local
);

/// A loop, numbered within its top-level function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopId(pub u32);

/// The parameters and body of any function, named or not.
#[derive(Debug)]
pub struct Lambda {
    pub params: Vec<Pattern>,
    pub result: Type,
    /// `=> e` is `return e;`.
    pub body: Block,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Name,
    pub ty: Type,
    /// Whether any assignment statement has it as its target, or as the root of a target inside a record.
    pub assigned: bool,
    /// Whether a pointer to it, or to a part of it, is made. Then it counts as assigned too.
    pub addressed: bool,
    /// Whether it is a `const` whose value went into a pattern, an array's bounds or an index.
    pub used_as_constant: bool,
    pub span: Span,
}

pub type Block = Vec<Stmt>;

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Block(Block),
    /// A variable without an initialiser: it starts at its type's zero value, if there is one.
    Declare(LocalId),
    /// Also a declaration with an initialiser.
    Let {
        pattern: Pattern,
        value: Expr,
        otherwise: Option<Block>,
    },
    /// Adjacent nested functions, which see one another.
    Functions(Vec<(LocalId, Lambda)>),
    /// A target is a `Local`, `Global`, `Extern`, `Field`, `Index`, `Discard`, or a `Tuple` of targets.
    Assign {
        target: Expr,
        op: Option<BinaryOp>,
        value: Expr,
    },
    Expr(Expr),
    If {
        condition: Condition,
        then: Block,
        otherwise: Block,
    },
    Loop {
        id: LoopId,
        header: Box<LoopHeader>,
        body: Block,
    },
    Switch {
        subject: Expr,
        arms: Vec<Arm<Block>>,
        /// The arms for exceptions that the subject raises.
        handlers: Vec<Arm<Block>>,
    },
    Try {
        body: Block,
        arms: Vec<Arm<Block>>,
        finally: Option<Block>,
    },
    Return(Option<Expr>),
    Break(LoopId),
    Continue(LoopId),
}

#[derive(Debug)]
pub enum Condition {
    Expr(Expr),
    Let(Pattern, Expr),
}

#[derive(Debug)]
pub enum LoopHeader {
    While(Condition),
    DoWhile(Expr),
    For {
        init: Block,
        condition: Option<Expr>,
        step: Block,
    },
    /// Over integers of any type, or characters.
    Range {
        pattern: Pattern,
        low: Expr,
        high: Expr,
        inclusive: bool,
    },
    /// Over anything `iterable`.
    Each {
        pattern: Pattern,
        source: Expr,
    },
}

#[derive(Debug)]
pub struct Arm<B> {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: B,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    /// With its minus sign, at any numeric type. An integer literal `-0` at a float type is `0.0`.
    Int(i128),
    /// The digits, without a sign.
    Float(Name),
    Bool(bool),
    Char(u8),
    String(Vec<u8>),
    /// Its parts, of any types, as `print` would write them.
    Interpolation(Vec<Expr>),
    /// Stands only as a part of an `Interpolation`, and has its operand's type.
    Formatted(Box<Expr>, Box<Format>),
    Null,
    /// The one value of `void`.
    Void,
    /// `_` in an assignment's target.
    Discard,
    Local(LocalId),
    Global(GlobalId),
    Extern(ExternId),
    /// A top-level function, with a type for each of its type parameters.
    Function(FunctionId, Vec<Type>),
    /// A method bound to an object, as a callee or as a closure.
    Method {
        object: Box<Expr>,
        target: MethodTarget,
    },
    /// A constructor with a payload, used as a function.
    Constructor(u32),
    Lambda(Box<Lambda>),
    Call(Box<Expr>, Vec<Expr>),
    /// A value of a union or of `exn`. `C[a, b]` has one payload, a tuple.
    Construct(u32, Option<Box<Expr>>),
    Tuple(Vec<Expr>),
    List {
        items: Vec<Expr>,
        rest: Option<Box<Expr>>,
    },
    Array(Vec<Expr>),
    /// A struct, record or object. Fields by index, in order of evaluation; without a base all are there, an
    /// omitted one as a call of its `Role::FieldDefault`. But a C struct or C array may lack any, which are then zero.
    Record {
        base: Option<Box<Expr>>,
        fields: Vec<(u32, Expr)>,
    },
    /// A field of a struct, record or object. `p->f` is `p[0].f`.
    Field(Box<Expr>, u32),
    /// Into a C array, anything `indexable` or, as the target of `=`, `assignable`.
    Index(Box<Expr>, Box<Expr>),
    Bound(Bound, Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Switch {
        subject: Box<Expr>,
        arms: Vec<Arm<Expr>>,
        /// The arms for exceptions that the subject raises.
        handlers: Vec<Arm<Expr>>,
    },
    /// Statements, and then a value. Without a value no path gets to the end, and the block has any type: so it is for
    /// a jump, and for a call of a `never` function.
    Block {
        statements: Block,
        value: Option<Box<Expr>>,
    },
    Let {
        pattern: Box<Pattern>,
        value: Box<Expr>,
        body: Box<Expr>,
    },
    Raise(Box<Expr>),
    /// Changes the operand's type to this node's.
    Convert(Conversion, Box<Expr>),
    Sizeof(Type),
    /// Has been reported.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodTarget {
    /// A method that is not virtual, or one called through `super`.
    Direct(FunctionId),
    /// A slot in the method table.
    Virtual(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Length,
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// `float(n)`, `char(n)`, `int(c)` and the like.
    Number,
    /// The same bits: an object to an ancestor, an array to one without bounds, a pointer to another.
    Retype,
    StringToPointer,
    ArrayToPointer,
    /// `&place`, or a C array as a pointer to its first element. What lies in no place is copied to one.
    Address,
    /// A C array's elements, copied to an array of Lam's.
    CopyOfCArray,
    /// The operand is a `Function`, an `Extern` function, or a `Lambda` that captures nothing.
    ToCFunction,
}

#[derive(Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    /// The type of the value that it is matched against.
    pub ty: Type,
    pub span: Span,
}

#[derive(Debug)]
pub enum PatternKind {
    Wildcard,
    /// `p as name`; a bare name has a wildcard inside. The alternatives of an `Or` bind the same locals.
    Bind(LocalId, Box<Pattern>),
    /// Also a named constant whose value is known when compiling.
    Literal(Literal),
    /// A use of any other constant, compared when the program runs.
    Equal(Box<Expr>),
    /// Inclusive, over integers or the bytes of characters.
    Range(i128, i128),
    Null,
    /// `C[p, q]` has one payload pattern, a tuple. Without one, any payload matches.
    Construct(u32, Option<Box<Pattern>>),
    Tuple(Vec<Pattern>),
    List {
        items: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
    },
    Record(Vec<(u32, Pattern)>),
    Or(Vec<Pattern>),
    /// An object of the class or a descendant; the inner pattern has that class as its type.
    Class(DeclId, Box<Pattern>),
}
