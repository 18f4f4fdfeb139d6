//! The syntax tree of generated programs. Every expression carries its static type.

use super::types::{Container, Declarations, Form, INT, Type};

#[derive(Clone, Debug)]
pub struct Program {
    pub declarations: Declarations,
    pub traits: Vec<Trait>,
    pub globals: Vec<Variable>,
    pub functions: Vec<Function>,
    pub main: Block,
}

#[derive(Clone, Debug)]
pub struct Trait {
    pub name: String,
    /// `'a`, and perhaps `'b`.
    pub types: Vec<Type>,
    /// The names and types of the functions that have no default.
    pub required: Vec<Expr>,
    pub defaults: Vec<Function>,
    pub instances: Vec<Instance>,
}

impl Trait {
    pub fn signatures(&self) -> impl Iterator<Item = Expr> {
        self.required.iter().cloned().chain(self.defaults.iter().map(|it| Expr::name(&it.name, &it.ty())))
    }

    pub fn instance(&self, ty: &Type) -> Option<&Instance> {
        self.instances.iter().find(|instance| instance.types[0] == ty.constructor())
    }
}

#[derive(Clone, Debug)]
pub struct Instance {
    /// The trait's name.
    pub of: String,
    pub types: Vec<Type>,
    pub functions: Vec<Function>,
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub value: Option<Expr>,
    pub constant: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub params: Vec<(Type, Pattern)>,
    pub result: Type,
    pub body: Body,
    /// Leaves out the annotations that the compiler can work out.
    pub terse: bool,
}

impl Function {
    pub fn ty(&self) -> Type {
        Type::function(self.params.iter().map(|(ty, _)| ty.clone()).collect(), self.result.clone())
    }
}

#[derive(Clone, Debug)]
pub enum Body {
    Expr(Expr),
    Block(Block),
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Declare(Variable),
    Let {
        pattern: Pattern,
        value: Expr,
        otherwise: Option<Block>,
    },
    Functions(Vec<Function>),
    /// The target is a name, `_`, a field, an element, or a tuple of targets.
    Assign {
        target: Expr,
        operator: Option<&'static str>,
        value: Expr,
    },
    Expr(Expr),
    If {
        condition: Condition,
        then: Block,
        otherwise: Block,
    },
    Loop {
        label: Option<String>,
        header: Header,
        body: Block,
    },
    Switch(Expr, Vec<Arm<Block>>),
    Try {
        body: Block,
        arms: Vec<Arm<Block>>,
        finally: Option<Block>,
    },
    Return(Option<Expr>),
    Break(Option<String>),
    Continue(Option<String>),
    /// Makes enough garbage for a collection, and changes nothing that the program can see.
    Churn,
    /// Collects, and prints a complaint if the heap then holds more than the evaluator finds alive.
    CheckSpace,
}

/// With a pattern, `let PATTERN = value`.
#[derive(Clone, Debug)]
pub struct Condition {
    pub pattern: Option<Pattern>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub enum Header {
    While(Condition),
    DoWhile(Expr),
    For {
        counter: String,
        start: Expr,
        condition: Expr,
        step: Box<Stmt>,
    },
    Range {
        counter: String,
        low: Expr,
        high: Expr,
        inclusive: bool,
    },
    Each(Pattern, Expr),
    /// Thousands of turns. Each must do the same as the first, because the evaluator runs only that one.
    Often,
}

#[derive(Clone, Debug)]
pub struct Arm<B> {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: B,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Int(i128),
    /// Finite, and exact in its type.
    Float(f64),
    Bool(bool),
    Char(u8),
    String(Vec<u8>),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub ty: Type,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Literal),
    Interpolation(Vec<Expr>),
    Null,
    /// A variable, `this`, or a function of the program or the library.
    Name(String),
    Tuple(Vec<Expr>),
    List(Vec<Expr>, Option<Box<Expr>>),
    Array(Vec<Expr>),
    /// A record or struct, its changed copy, or an object.
    Fields(Option<Box<Expr>>, Vec<(String, Expr)>),
    /// Of a function type, a bare constructor.
    Construct(String, Option<Box<Expr>>),
    Field(Box<Expr>, String),
    Method(Box<Expr>, String),
    /// The method as the given class has it.
    Super(usize, String),
    Index(Box<Expr>, Box<Expr>),
    /// The type of a generic callee is its signature, with the variables still in it.
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
        piped: bool,
    },
    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Convert(Box<Expr>),
    /// The silent conversion to an ancestor class, or of a bounded array to a plain one.
    Widen(Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Lambda(Box<Function>),
    Switch(Box<Expr>, Vec<Arm<Expr>>),
    Let(Pattern, Box<Expr>, Box<Expr>),
    Raise(Box<Expr>),
    Do(Block, Box<Expr>),
    /// A `return`, `break` or `continue`.
    Jump(Box<Stmt>),
    Try(Box<Expr>),
    /// The string that `${value:format}` inserts.
    Formatted(Box<Expr>, Format),
}

#[derive(Clone, Debug, Default)]
pub struct Format {
    /// Only with an alignment.
    pub fill: Option<char>,
    pub alignment: Option<char>,
    pub plus: bool,
    /// Never with an alignment.
    pub zeros: bool,
    pub width: Option<usize>,
    pub digits: Option<usize>,
    pub notation: Option<char>,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Wildcard,
    Bind(String),
    Literal(Literal),
    Range(Literal, Literal),
    Null,
    Tuple(Vec<Pattern>),
    Construct(String, Option<Box<Pattern>>),
    List(Vec<Pattern>, Option<Box<Pattern>>),
    Fields(Vec<(String, Pattern)>),
    Or(Box<Pattern>, Box<Pattern>),
    As(Box<Pattern>, String),
    Class(usize, String),
    /// The whole pattern of a `case exception` arm.
    Raised(Box<Pattern>),
}

impl Kind {
    pub fn typed(self, ty: &Type) -> Expr {
        Expr { ty: ty.clone(), kind: self }
    }
}

impl Expr {
    pub fn int(value: i128) -> Self {
        Self::whole(value, &INT)
    }

    pub fn whole(value: i128, ty: &Type) -> Self {
        Kind::Literal(Literal::Int(value)).typed(ty)
    }

    pub fn text(text: &str) -> Self {
        Kind::Literal(Literal::String(text.into())).typed(&Type::String)
    }

    pub fn name(name: &str, ty: &Type) -> Self {
        Kind::Name(name.into()).typed(ty)
    }

    /// The name of a variable or function, and nothing for any other expression.
    pub fn as_name(&self) -> &str {
        if let Kind::Name(name) = &self.kind { name } else { "" }
    }

    pub fn binary(self, operator: &'static str, right: Self) -> Self {
        let ty = if is_comparison(operator) { Type::Bool } else { self.ty.clone() };
        Kind::Binary(operator, Box::new(self), Box::new(right)).typed(&ty)
    }

    pub fn convert(self, ty: &Type) -> Self {
        if self.ty == *ty { self } else { Kind::Convert(Box::new(self)).typed(ty) }
    }

    pub fn field(self, name: &str, ty: &Type) -> Self {
        Kind::Field(Box::new(self), name.into()).typed(ty)
    }

    pub fn index(self, index: Self) -> Self {
        let element = self.ty.parts().last().map_or(Type::Char, |&element| element.clone());
        Kind::Index(Box::new(self), Box::new(index)).typed(&element)
    }

    pub fn call(self, arguments: Vec<Self>, result: &Type) -> Self {
        Kind::Call { callee: Box::new(self), arguments, piped: false }.typed(result)
    }

    /// Calls a function that is not generic.
    pub fn apply(self, arguments: Vec<Self>) -> Self {
        let result = self.ty.result().clone();
        self.call(arguments, &result)
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        let ty = then.ty.clone();
        Kind::Conditional(Box::new(self), Box::new(then), Box::new(otherwise)).typed(&ty)
    }

    pub fn lambda(function: Function) -> Self {
        Self { ty: function.ty(), kind: Kind::Lambda(Box::new(function)) }
    }

    pub fn tuple(parts: Vec<Self>) -> Self {
        let ty = Type::Tuple(parts.iter().map(|part| part.ty.clone()).collect());
        Kind::Tuple(parts).typed(&ty)
    }

    pub fn construct(name: &str, payload: Self, ty: &Type) -> Self {
        Kind::Construct(name.into(), Some(Box::new(payload))).typed(ty)
    }

    /// Runs statements first, in a `do` block.
    pub fn in_block(self, effects: Block) -> Self {
        let ty = self.ty.clone();
        Kind::Do(effects, Box::new(self)).typed(&ty)
    }

    /// Runs a statement first, in a closure that is called on the spot.
    pub fn after(self, effect: Stmt) -> Self {
        let result = self.ty.clone();
        let body = Body::Block(vec![effect, Stmt::Return(Some(self))]);
        let closure = Function { name: String::new(), params: vec![], result: result.clone(), body, terse: false };
        Self::lambda(closure).call(vec![], &result)
    }

    /// The plainest expression of a type that needs no variable; the zero value where there is one.
    pub fn simplest(ty: &Type, declarations: &Declarations) -> Option<Self> {
        let simplest = |ty: &Type| Self::simplest(ty, declarations);
        let kind = match ty {
            Type::Void | Type::Never | Type::Variable(..) | Type::Bounded(..) | Type::Sequence(_) => return None,
            Type::Bool => Kind::Literal(Literal::Bool(false)),
            Type::Char => Kind::Literal(Literal::Char(0)),
            Type::String => Kind::Literal(Literal::String(vec![])),
            Type::Number(_) => Kind::Literal(Literal::Int(0)),
            Type::Tuple(parts) => Kind::Tuple(parts.iter().map(simplest).collect::<Option<_>>()?),
            Type::List(_) => Kind::List(vec![], None),
            Type::Array(_) => Kind::Array(vec![]),
            Type::Container(kind, _) => {
                let name = kind.function(if *kind == Container::Tree { "empty" } else { "create" });
                return Some(Self::name(&name, &Type::function(vec![], ty.clone())).apply(vec![]));
            }
            Type::Function(params, result) => Kind::Lambda(Box::new(Function {
                name: String::new(),
                params: params.iter().map(|ty| (ty.clone(), Pattern::Wildcard)).collect(),
                result: (**result).clone(),
                body: if **result == Type::Void { Body::Block(vec![]) } else { Body::Expr(simplest(result)?) },
                terse: false,
            })),
            Type::Named(index, _) => {
                let mut members = declarations.members(ty).into_iter();
                match declarations.0[*index].form {
                    Form::OptStruct => Kind::Null,
                    Form::Union => {
                        let first = members.next()?;
                        let payload = if first.ty == Type::Void { None } else { Some(Box::new(simplest(&first.ty)?)) };
                        Kind::Construct(first.name, payload)
                    }
                    Form::Record | Form::Struct | Form::Class { .. } => {
                        let fields = members.map(|field| Some((field.name, simplest(&field.ty)?)));
                        Kind::Fields(None, fields.collect::<Option<_>>()?)
                    }
                }
            }
        };
        Some(kind.typed(ty))
    }
}

pub const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

pub fn is_comparison(operator: &str) -> bool {
    COMPARISONS.contains(&operator)
}

impl Stmt {
    pub fn declare(name: &str, value: Expr) -> Self {
        Self::Declare(Variable { name: name.into(), ty: value.ty.clone(), value: Some(value), constant: false })
    }

    pub fn assign(target: Expr, value: Expr) -> Self {
        Self::Assign { target, operator: None, value }
    }

    /// `_ = value;`
    pub fn discard(value: Expr) -> Self {
        Self::assign(Expr::name("_", &value.ty), value)
    }

    pub fn update(target: Expr, operator: &'static str, value: Expr) -> Self {
        Self::Assign { target, operator: Some(operator), value }
    }

    pub fn when(value: Expr, then: Block) -> Self {
        Self::If { condition: Condition { pattern: None, value }, then, otherwise: vec![] }
    }

    pub fn print(value: Expr) -> Self {
        let println = Expr::name("println", &Type::function(vec![super::types::ELEMENT], Type::Void));
        Self::Expr(println.call(vec![value], &Type::Void))
    }
}
