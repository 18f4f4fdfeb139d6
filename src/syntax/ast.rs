//! The syntax tree: what was written, with nothing resolved.

pub use crate::operator::{BinaryOp, UnaryOp};
use crate::source::{Name, Span};

#[derive(Clone, Copy, Debug)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

/// `name` or `Module::name`.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub module: Option<Ident>,
    pub name: Ident,
}

#[derive(Debug, Default)]
pub struct File {
    pub items: Vec<Item>,
    /// Every comment, in order, for the formatter and for doc comments.
    pub comments: Vec<Span>,
    /// The `Module` of each `Module::name` in the file, once: the standard modules to load are among them.
    pub mentioned_modules: Vec<Name>,
}

#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub public: bool,
    pub doc: Option<String>,
    pub span: Span,
}

#[derive(Debug)]
pub enum ItemKind {
    Import { name: Ident, starred: bool, source: ImportSource },
    Function(Function),
    Export(Function),
    Variables(Variables),
    Struct { name: Ident, params: Vec<Ident>, keyword: StructKeyword, fields: Vec<Fields> },
    Union { name: Ident, params: Vec<Ident>, constructors: Vec<Constructor> },
    Typedef { name: Ident, params: Vec<Ident>, target: Type },
    Exception(Constructor),
    Class { name: Ident, parent: Option<Path>, members: Vec<Member> },
    Extern { binding: Binding, items: Vec<ExternItem> },
    Test { name: Text, body: Block },
    Trait { name: Ident, params: Vec<Ident>, functions: Vec<DocumentedFunction> },
    // The head is a trait with its types, as in `<int>monoid`, which is written like a type.
    Instance { head: Type, functions: Vec<DocumentedFunction> },
}

#[derive(Debug)]
pub enum ImportSource {
    /// The file or the standard module of that name.
    Named,
    File(Text),
    Header(Binding),
}

/// What follows `extern`: a header, and what C needs in order to use it.
#[derive(Clone, Debug)]
pub struct Binding {
    pub header: Text,
    pub settings: Vec<(Setting, Text)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A library.
    Link,
    /// A name for pkg-config.
    Package,
    /// A macro, as `NAME` or `NAME=VALUE`.
    Define,
    /// A folder of headers.
    Include,
}

impl Binding {
    pub fn values_of(&self, wanted: Setting) -> impl Iterator<Item = &Text> {
        self.settings.iter().filter(move |(setting, _)| *setting == wanted).map(|(_, value)| value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructKeyword {
    Struct,
    OptStruct,
    Record,
}

/// A function of a trait or an instance.
#[derive(Debug)]
pub struct DocumentedFunction {
    pub function: Function,
    pub doc: Option<String>,
}

/// A string literal without interpolation.
#[derive(Clone, Debug)]
pub struct Text {
    pub value: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Function {
    pub name: Ident,
    pub params: Vec<Param>,
    pub result: Option<Type>,
    /// Absent in an abstract method, a trait's function with no default, a C function,
    /// or a standard function that the compiler supplies.
    pub body: Option<Body>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Param {
    pub ty: Option<Type>,
    pub pattern: Pattern,
}

#[derive(Debug)]
pub enum Body {
    Block(Block),
    Expr(Box<Expr>),
}

/// `const int a, b = 2;`
#[derive(Debug)]
pub struct Variables {
    pub constant: bool,
    pub ty: Type,
    pub names: Vec<(Ident, Option<Expr>)>,
    pub span: Span,
}

/// One line of fields; an initialiser is a default.
#[derive(Debug)]
pub struct Fields {
    pub variables: Variables,
    pub doc: Option<String>,
}

#[derive(Debug)]
pub struct Constructor {
    pub name: Ident,
    pub payload: Type,
    pub doc: Option<String>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Member {
    Fields(Fields),
    Method { dispatch: Dispatch, function: Function, doc: Option<String> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Direct,
    Virtual,
    Override,
}

#[derive(Debug)]
pub struct ExternItem {
    pub kind: ExternKind,
    pub public: bool,
    /// `= "name"`: what C calls it.
    pub c_name: Option<Text>,
    pub doc: Option<String>,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExternKind {
    Function(Function),
    Variable {
        constant: bool,
        ty: Type,
        name: Ident,
    },
    /// Also a union. Opaque when `fields` is absent.
    Struct {
        name: Ident,
        fields: Option<Vec<Fields>>,
    },
    Typedef {
        name: Ident,
        target: Type,
    },
}

#[derive(Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    /// `_`
    Hole,
    /// `'a`, named without its quote.
    Variable(Name),
    Named {
        path: Path,
        args: Vec<TypeArg>,
    },
    Tuple(Vec<Type>),
    /// `foreign` is `extern *(...) -> t`.
    Function {
        params: Vec<Type>,
        result: Box<Type>,
        foreign: bool,
    },
    /// The `[length]` after a name in an `extern` block, absent for `[]`. The span is that of the innermost element.
    CArray {
        element: Box<Type>,
        length: Option<Box<Expr>>,
    },
}

#[derive(Debug)]
pub enum TypeArg {
    Type(Type),
    Const(Type),
    /// `LO..HI`: each an integer, a negated one, or the name of a constant.
    Bounds(Box<Expr>, Box<Expr>),
}

#[derive(Debug)]
pub struct Block {
    pub statements: Vec<Stmt>,
    pub span: Span,
}

impl Block {
    /// The statements of a `do` block, and its value: a last expression with no `;`.
    pub fn split_value(&self) -> (&[Stmt], Option<&Expr>) {
        match self.statements.split_last() {
            Some((Stmt { kind: StmtKind::Expr(value), span }, others)) if span.end == value.span.end => {
                (others, Some(value))
            }
            _ => (&self.statements, None),
        }
    }
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Block(Block),
    Variables(Variables),
    Let {
        pattern: Pattern,
        value: Expr,
        scope: LetScope,
    },
    Function(Function),
    /// `op` is that of `+=` and its kin.
    Assign {
        target: Expr,
        op: Option<BinaryOp>,
        value: Expr,
    },
    /// `x++` with `Add`, `x--` with `Sub`.
    Step {
        target: Expr,
        op: BinaryOp,
    },
    Expr(Expr),
    If {
        condition: Condition,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    Loop {
        label: Option<Ident>,
        header: LoopHeader,
        body: Box<Stmt>,
    },
    Switch {
        subject: Expr,
        arms: Vec<Arm<Block>>,
    },
    Try {
        body: Block,
        arms: Option<Vec<Arm<Block>>>,
        finally: Option<Block>,
    },
    Return(Option<Expr>),
    Break(Option<Ident>),
    Continue(Option<Ident>),
    /// A lone `;`.
    Empty,
    /// Did not parse, and has been reported.
    Error,
}

#[derive(Debug)]
pub enum LetScope {
    RestOfBlock,
    In(Block),
    Else(Block),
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
    For { init: Vec<Stmt>, condition: Option<Expr>, step: Vec<Stmt> },
    Range { pattern: Pattern, low: Expr, high: Expr, inclusive: bool },
    Each { pattern: Pattern, source: Expr },
}

#[derive(Debug)]
pub struct Arm<B> {
    /// The keyword, in `case exception P`.
    pub exception: Option<Span>,
    /// `default` is a wildcard whose span is that keyword.
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: B,
    pub span: Span,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    /// Without its sign: `-1` is a negation.
    Int(u64),
    /// The digits without `_`, so that an `f32` is rounded once.
    Float(Name),
    Bool(bool),
    Char(u8),
    String(Vec<StringPart>),
    Null,
    This,
    Super,
    /// `_`, which only an assignment's target may hold.
    Wildcard,
    Path(Path),
    Paren(Box<Expr>),
    Tuple(Vec<Expr>),
    List {
        items: Vec<Expr>,
        rest: Option<Box<Expr>>,
    },
    Array(Vec<Expr>),
    /// `{x = 1}`, or with a base `{p with x = 1}`. `{y}` is `{y = y}`, both with one span.
    Struct {
        base: Option<Box<Expr>>,
        fields: Vec<(Ident, Expr)>,
    },
    New {
        class: Path,
        fields: Vec<(Ident, Expr)>,
    },
    Field(Box<Expr>, Ident),
    Arrow(Box<Expr>, Ident),
    /// `K[a, b]`: constructs or indexes, according to what `K` names.
    Brackets(Box<Expr>, Vec<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Pipe(Box<Expr>, Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// `&place`
    Address(Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Lambda {
        params: Vec<Param>,
        result: Option<Box<Type>>,
        body: Body,
    },
    Switch {
        subject: Box<Expr>,
        arms: Vec<Arm<Expr>>,
    },
    Let {
        pattern: Box<Pattern>,
        value: Box<Expr>,
        body: Box<Expr>,
    },
    Raise(Box<Expr>),
    Try(Box<Expr>),
    Do(Box<Block>),
    /// A `return`, `break` or `continue`.
    Jump(Box<Stmt>),
    Sizeof(Box<Type>),
    /// Did not parse, and has been reported.
    Error,
}

#[derive(Debug)]
pub enum StringPart {
    Bytes(Vec<u8>),
    Insert(Expr, Option<Box<Format>>),
}

/// `[[fill]<^>][+][0][width][.digits][x o b e]`
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub fill: char,
    pub alignment: Option<Alignment>,
    pub shows_plus: bool,
    pub pads_with_zeros: bool,
    pub width: u32,
    pub digits: Option<u32>,
    pub notation: Notation,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    Left,
    Centre,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Plain,
    Hexadecimal,
    Octal,
    Binary,
    Scientific,
}

impl Notation {
    /// How many bits each digit stands for, in the notations that only integers have.
    pub fn digit_bits(self) -> Option<u32> {
        match self {
            Self::Hexadecimal => Some(4),
            Self::Octal => Some(3),
            Self::Binary => Some(1),
            Self::Plain | Self::Scientific => None,
        }
    }
}

#[derive(Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum RangeEnd {
    Literal(Literal),
    Constant(Path),
}

#[derive(Debug)]
pub enum PatternKind {
    Wildcard,
    /// A name that does not start with a capital.
    Bind(Ident),
    Literal(Literal),
    Range(RangeEnd, RangeEnd),
    Null,
    /// A constructor or a constant, with whatever `[...]` follows it.
    Named {
        path: Path,
        args: Option<Vec<Pattern>>,
    },
    Tuple(Vec<Pattern>),
    List {
        items: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
    },
    /// `{y}` is `{y = y}`, both with one span.
    Struct(Vec<(Ident, Pattern)>),
    Or(Vec<Pattern>),
    As(Box<Pattern>, Ident),
    /// `circle c`; `binding` is a name or a wildcard.
    Class {
        class: Path,
        binding: Box<Pattern>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    Int(i128),
    Bool(bool),
    Char(u8),
    String(Vec<u8>),
}
