//! A small C syntax tree. Types are kept as text.

use crate::types::Type;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A name, or a literal without a sign.
    Word(String),
    /// The name of one of the program's functions, or of a helper that calls one.
    LamCode(String),
    Call(Box<Expr>, Vec<Expr>),
    Prefix(&'static str, Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    /// `<` and its kin on floats, whose negation is not another comparison.
    FloatOrder(&'static str, Box<[Expr; 2]>),
    Cast(String, Box<Expr>),
    /// A cast from `void *`, which is needless where C converts by itself.
    FromVoid(String, Box<Expr>),
    /// What follows the operand: `->name`, `.name` or `++`.
    Postfix(Box<Expr>, String),
    Index(Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    /// `{a, b}`, after a cast if it is a compound literal.
    Braces(Option<String>, Vec<Expr>),
    /// `a, b`
    Comma(Vec<Expr>),
    /// Parentheses that precedence does not call for.
    Parenthesised(Box<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    /// A declaration such as `ptroff x`, and its initialiser.
    Declare(String, Option<Expr>),
    Expr(Expr),
    /// A use of a macro that expands to a statement, and so cannot be part of an expression.
    Macro(Expr),
    /// A call that the C compiler knows never to return.
    Fail(Expr),
    Return(Option<Expr>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Switch(Expr, Vec<Case>),
    For {
        init: Option<(String, Expr)>,
        condition: Option<Expr>,
        step: Vec<Expr>,
        body: Vec<Stmt>,
    },
    DoWhile(Vec<Stmt>, Expr),
    Break,
    Continue,
    Goto(String),
    Label(String),
    /// Says something of the next statement.
    Comment(String),
    /// Sets the `#line` of the statements that follow.
    Line(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// None for the default.
    pub values: Vec<Expr>,
    pub comment: Option<String>,
    pub body: Vec<Stmt>,
}

pub fn word(text: impl ToString) -> Expr {
    Expr::Word(text.to_string())
}

/// A call of something that may be a macro. The preprocessor would split an argument at the commas between braces.
pub fn call(function: &str, args: impl IntoIterator<Item = Expr>) -> Expr {
    let protect = |arg: Expr| if arg.has_bare_comma() { arg.parenthesised() } else { arg };
    word(function).call(args.into_iter().map(protect))
}

pub fn braces(items: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::Braces(None, items.into_iter().collect())
}

/// C has no empty initialiser.
pub fn or_zero(values: Vec<Expr>) -> Vec<Expr> {
    if values.is_empty() { vec![word(0)] } else { values }
}

/// A compound literal.
pub fn literal_of(ty: String, items: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::Braces(Some(ty), items.into_iter().collect())
}

pub fn without_comments(block: &[Stmt]) -> Vec<&Stmt> {
    block.iter().filter(|statement| !matches!(statement, Stmt::Comment(_))).collect()
}

/// The name that a variable's declaration declares.
pub fn name_in(declaration: &str) -> &str {
    declaration.rsplit([' ', '*']).next().unwrap_or(declaration)
}

/// A declaration of `name`, or with a parameter list after the name, of a function.
pub fn declaration(ty: &str, name: &str) -> String {
    format!("{ty}{}{name}", if ty.ends_with('*') { "" } else { " " })
}

pub fn pointer_to(ty: &str) -> String {
    declaration(ty, "*")
}

pub fn parameter_list(params: impl IntoIterator<Item = String>) -> String {
    let params: Vec<_> = params.into_iter().collect();
    format!("({})", if params.is_empty() { "void".into() } else { params.join(", ") })
}

/// A string literal. Escapes have three digits so that none runs into what follows, and `?` could start a trigraph.
pub fn string_literal(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for (place, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\n' => text.push_str("\\n"),
            b'\t' => text.push_str("\\t"),
            b'"' | b'\\' => text.extend(['\\', byte as char]),
            b'?' if place > 0 && bytes[place - 1] == b'?' => text.push_str("\\?"),
            b' '..=b'~' => text.push(byte as char),
            _ => text.push_str(&format!("\\{byte:03o}")),
        }
    }
    text + "\""
}

/// A comment on one line, whatever the text holds.
pub fn comment(text: &str) -> String {
    let printable = text.replace(|c: char| c != ' ' && !c.is_ascii_graphic() && !c.is_alphanumeric(), " ");
    let without_delimiters = printable.replace("*/", "* /").replace("/*", "/ *");
    // Twice, since one replacement leaves a pair in `???`.
    let without_trigraphs = without_delimiters.replace("??", "? ?").replace("??", "? ?");
    format!("/* {without_trigraphs} */")
}

impl Expr {
    pub fn call(self, args: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::Call(Box::new(self), args.into_iter().collect())
    }

    pub fn parenthesised(self) -> Expr {
        Expr::Parenthesised(Box::new(self))
    }

    /// The expressions directly inside this one.
    fn parts(&self) -> impl Iterator<Item = &Expr> {
        let (first, rest): (Option<&Expr>, &[Expr]) = match self {
            Expr::Word(_) | Expr::LamCode(_) => (None, &[]),
            Expr::Call(function, args) => (Some(function), args),
            Expr::Prefix(_, inner) | Expr::Postfix(inner, _) | Expr::Parenthesised(inner) => (Some(inner), &[]),
            Expr::Cast(_, inner) | Expr::FromVoid(_, inner) => (Some(inner), &[]),
            Expr::Binary(_, parts) | Expr::FloatOrder(_, parts) | Expr::Index(parts) => (None, &parts[..]),
            Expr::Conditional(parts) => (None, &parts[..]),
            Expr::Braces(_, items) | Expr::Comma(items) => (None, items),
        };
        first.into_iter().chain(rest)
    }

    /// Whether the text may have a comma outside all parentheses.
    fn has_bare_comma(&self) -> bool {
        match self {
            Expr::Comma(_) | Expr::Parenthesised(_) => false,
            Expr::Call(function, _) => function.has_bare_comma(),
            Expr::Braces(_, items) if items.len() > 1 => true,
            _ => self.parts().any(Self::has_bare_comma),
        }
    }

    /// About how many columns the text takes.
    pub fn width(&self) -> usize {
        let own = match self {
            Expr::Word(text) | Expr::LamCode(text) | Expr::Postfix(_, text) => text.len(),
            Expr::Cast(ty, _) | Expr::FromVoid(ty, _) | Expr::Braces(Some(ty), _) => ty.len() + 2,
            _ => self.parts().count() * 3 / 2,
        };
        own + self.parts().map(Self::width).sum::<usize>()
    }

    /// How deeply `?:`, `&&` and `||` are nested at the top.
    pub fn conditional_depth(&self) -> u32 {
        match self {
            Expr::Conditional(_) | Expr::Binary("&&" | "||", _) => {
                1 + self.parts().map(Self::conditional_depth).max().unwrap_or(0)
            }
            _ => 0,
        }
    }

    /// If this is a call by name, the name.
    pub fn callee(&self) -> Option<&str> {
        let Expr::Call(function, _) = self else { return None };
        if let Expr::Word(name) = &**function { Some(name) } else { None }
    }

    pub fn has_call(&self) -> bool {
        matches!(self, Expr::Call(..)) || self.parts().any(Self::has_call)
    }

    pub fn calls_program(&self) -> bool {
        matches!(self, Expr::LamCode(_)) || self.parts().any(Self::calls_program)
    }

    pub fn mentions(&self, variable: &str) -> bool {
        matches!(self, Expr::Word(name) if name == variable) || self.parts().any(|part| part.mentions(variable))
    }

    pub fn increment(self) -> Expr {
        Expr::Postfix(Box::new(self), "++".into())
    }

    pub fn conditional(self, then: Expr, otherwise: Expr) -> Expr {
        Expr::Conditional(Box::new(match self.has_only_negations() {
            true => [self.negated(), otherwise, then],
            false => [self, then, otherwise],
        }))
    }

    /// Whether a condition is like `!a` or `!a && !b`.
    fn has_only_negations(&self) -> bool {
        match self {
            Expr::Binary("&&" | "||", operands) => operands.iter().all(Self::has_only_negations),
            _ => self.is_negation(),
        }
    }

    /// `&&` or `||`. A chain of them leans left, so that it needs no parentheses.
    pub fn logical(self, op: &'static str, right: Expr) -> Expr {
        match right {
            Expr::Binary(same, operands) if same == op => {
                let [middle, last] = *operands;
                self.logical(op, middle).binary(op, last)
            }
            _ => self.binary(op, right),
        }
    }

    /// The plainest way to say `self ? then : otherwise`, for values of a Lam type.
    pub fn choose(self, then: Expr, otherwise: Expr, ty: Type) -> Expr {
        let truth = |value: &Expr| match value {
            Expr::Word(digit) if ty == Type::BOOL && (digit == "0" || digit == "1") => Some(digit == "1"),
            _ => None,
        };
        match (truth(&then), truth(&otherwise)) {
            (Some(true), Some(false)) => self,
            (Some(false), Some(true)) => self.negated(),
            (_, Some(false)) => self.logical("&&", then),
            (Some(true), _) => self.logical("||", otherwise),
            (_, Some(true)) => self.negated().logical("||", then),
            (Some(false), _) => self.negated().logical("&&", otherwise),
            (None, None) => self.conditional(then, otherwise),
        }
    }

    pub fn prefix(self, op: &'static str) -> Expr {
        Expr::Prefix(op, Box::new(self))
    }

    pub fn binary(self, op: &'static str, right: Expr) -> Expr {
        Expr::Binary(op, Box::new([self, right]))
    }

    pub fn cast(self, ty: impl Into<String>) -> Expr {
        Expr::Cast(ty.into(), Box::new(self.implicit()))
    }

    pub fn arrow(self, member: &str) -> Expr {
        Expr::Postfix(Box::new(self), format!("->{member}"))
    }

    pub fn dot(self, member: &str) -> Expr {
        Expr::Postfix(Box::new(self), format!(".{member}"))
    }

    pub fn index(self, index: Expr) -> Expr {
        Expr::Index(Box::new([self, index]))
    }

    /// The expression as an argument, an initialiser or a result.
    pub fn implicit(self) -> Expr {
        match self {
            Expr::FromVoid(_, inner) => *inner,
            other => other,
        }
    }

    pub fn assign(self, value: Expr) -> Stmt {
        Stmt::Expr(self.binary("=", value.implicit()))
    }

    fn is_negation(&self) -> bool {
        matches!(self, Expr::Prefix("!", _))
    }

    pub fn negated(self) -> Expr {
        match self {
            Expr::Prefix("!", inner) => *inner,
            Expr::Binary(op, operands) if let Some(opposite) = opposite_comparison(op) => {
                Expr::Binary(opposite, operands)
            }
            // `!(a && !b)` is plainer as `!a || b`.
            Expr::Binary(op @ ("&&" | "||"), operands) if operands.iter().any(Self::is_negation) => {
                let [left, right] = *operands;
                left.negated().logical(if op == "&&" { "||" } else { "&&" }, right.negated())
            }
            other => other.prefix("!"),
        }
    }
}

fn opposite_comparison(op: &str) -> Option<&'static str> {
    match op {
        "==" => Some("!="),
        "!=" => Some("=="),
        "<" => Some(">="),
        ">=" => Some("<"),
        ">" => Some("<="),
        "<=" => Some(">"),
        _ => None,
    }
}

impl Stmt {
    /// An `if` without `else`.
    pub fn when(condition: Expr, body: Vec<Stmt>) -> Self {
        Stmt::If(condition, body, Vec::new())
    }

    pub fn as_when(&self) -> Option<(&Expr, &[Stmt])> {
        match self {
            Stmt::If(condition, body, otherwise) if otherwise.is_empty() => Some((condition, body)),
            _ => None,
        }
    }

    /// The place and the value.
    pub fn as_assignment(&self) -> Option<(&Expr, &Expr)> {
        match self {
            Stmt::Expr(Expr::Binary("=", sides)) => Some((&sides[0], &sides[1])),
            _ => None,
        }
    }

    pub fn declared_name(&self) -> Option<&str> {
        if let Stmt::Declare(declaration, _) = self { Some(name_in(declaration)) } else { None }
    }

    pub fn is_jump(&self) -> bool {
        matches!(self, Stmt::Return(_) | Stmt::Break | Stmt::Continue | Stmt::Goto(_))
    }
}
