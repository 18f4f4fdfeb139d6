//! A small C syntax tree. Types are kept as text.

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A name, or a literal without a sign.
    Word(String),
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
    Return(Option<Expr>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Switch(Expr, Vec<Case>),
    For {
        init: Option<(String, Expr)>,
        condition: Option<Expr>,
        step: Vec<Expr>,
        body: Vec<Stmt>,
    },
    Break,
    Continue,
    Goto(String),
    Label(String),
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
    format!("/* {} */", printable.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?").replace("??", "? ?"))
}

impl Expr {
    pub fn call(self, args: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::Call(Box::new(self), args.into_iter().collect())
    }

    pub fn parenthesised(self) -> Expr {
        Expr::Parenthesised(Box::new(self))
    }

    /// Whether the text may have a comma outside all parentheses.
    fn has_bare_comma(&self) -> bool {
        match self {
            Expr::Word(_) | Expr::Comma(_) | Expr::Parenthesised(_) => false,
            Expr::Call(inner, _)
            | Expr::Prefix(_, inner)
            | Expr::Cast(_, inner)
            | Expr::FromVoid(_, inner)
            | Expr::Postfix(inner, _) => inner.has_bare_comma(),
            Expr::Binary(_, parts) | Expr::FloatOrder(_, parts) | Expr::Index(parts) => {
                parts.iter().any(Self::has_bare_comma)
            }
            Expr::Conditional(parts) => parts.iter().any(Self::has_bare_comma),
            Expr::Braces(_, items) => items.len() > 1 || items.iter().any(Self::has_bare_comma),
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

    pub fn negated(self) -> Expr {
        const OPPOSITES: [(&str, &str); 6] =
            [("==", "!="), ("!=", "=="), ("<", ">="), (">=", "<"), (">", "<="), ("<=", ">")];
        match self {
            Expr::Prefix("!", inner) => *inner,
            Expr::Binary(op, operands) if let Some((_, opposite)) = OPPOSITES.iter().find(|(it, _)| *it == op) => {
                Expr::Binary(opposite, operands)
            }
            other => other.prefix("!"),
        }
    }
}

impl Stmt {
    pub fn is_jump(&self) -> bool {
        matches!(self, Stmt::Return(_) | Stmt::Break | Stmt::Continue | Stmt::Goto(_))
    }
}
