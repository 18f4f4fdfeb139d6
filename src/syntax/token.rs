//! The kinds of token. A token carries no value: whoever needs one reads the text at its place.

use logos::Logos;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn text(self, source: &str) -> &str {
        &source[self.start as usize..self.end as usize]
    }
}

#[rustfmt::skip]
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0C]+")]
pub enum Kind {
    #[token("_", priority = 5)] Underscore,
    #[token("as")] As,
    #[token("break")] Break,
    #[token("case")] Case,
    #[token("class")] Class,
    #[token("const")] Const,
    #[token("continue")] Continue,
    #[token("default")] Default,
    #[token("do")] Do,
    #[token("else")] Else,
    #[token("exception")] Exception,
    #[token("export")] Export,
    #[token("extern")] Extern,
    #[token("false")] False,
    #[token("finally")] Finally,
    #[token("for")] For,
    #[token("fun")] Fun,
    #[token("if")] If,
    #[token("import")] Import,
    #[token("in")] In,
    #[token("let")] Let,
    #[token("new")] New,
    #[token("null")] Null,
    #[token("opt_struct")] OptStruct,
    #[token("override")] Override,
    #[token("pub")] Pub,
    #[token("raise")] Raise,
    #[token("return")] Return,
    #[token("sizeof")] Sizeof,
    #[token("struct")] Struct,
    #[token("super")] Super,
    #[token("switch")] Switch,
    #[token("this")] This,
    #[token("true")] True,
    #[token("try")] Try,
    #[token("typedef")] Typedef,
    #[token("union")] Union,
    #[token("virtual")] Virtual,
    #[token("while")] While,
    #[token("with")] With,

    // The lexer extends these over letters outside ASCII.
    #[regex("[A-Za-z_][A-Za-z0-9_]*")] Name,
    #[token("'")] TypeVariable,

    // Wider than what is valid, so that `0x`, `1.5f` and `12ab` are each one mistake.
    #[regex("[0-9][0-9A-Za-z_]*")] Int,
    #[regex(r"[0-9][0-9_]*\.[0-9][0-9A-Za-z_]*", priority = 10)]
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?[eE][+-]?[0-9][0-9A-Za-z_]*", priority = 11)] Float,
    #[regex(r"\.[0-9]+")] Fraction,

    // Only the openings: the lexer finds where these end.
    #[token("\"")] String,
    #[token("`")] RawString,
    #[token("//")] LineComment,
    #[token("/*")] BlockComment,

    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token("#[")] OpenList,
    #[token("[|")] OpenArray,
    #[token("|]")] CloseArray,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token("::")] DoubleColon,
    #[token(".")] Dot,
    #[token("..")] Range,
    #[token("..<")] RangeBelow,
    #[token("?")] Question,
    #[token("->")] Arrow,
    #[token("=>")] FatArrow,
    #[token("|>")] Pipe,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("<<")] ShiftLeft,
    #[token(">>")] ShiftRight,
    #[token("&")] Ampersand,
    #[token("^")] Caret,
    #[token("|")] Bar,
    #[token("==")] Equal,
    #[token("!=")] NotEqual,
    #[token("<")] Less,
    #[token("<=")] LessEqual,
    #[token(">")] Greater,
    #[token(">=")] GreaterEqual,
    #[token("&&")] And,
    #[token("||")] Or,
    #[token("!")] Bang,
    #[token("~")] Tilde,
    #[token("=")] Assign,
    #[token("+=")] #[token("-=")] #[token("*=")] #[token("/=")] #[token("%=")]
    #[token("&=")] #[token("|=")] #[token("^=")] #[token("<<=")] #[token(">>=")] Update,
    #[token("++")] Increment,
    #[token("--")] Decrement,

    Char,
    /// `"text${`
    StringHead,
    /// `}text${`
    StringMiddle,
    /// `}text"`
    StringTail,
    /// The `:>8.2` of `${x:>8.2}`.
    Format,
    /// The `for` of `for (pattern in ...)`, which one token of lookahead cannot tell from C's.
    ForIn,
    /// These three words are keywords only where they start a definition, and names everywhere else.
    Record,
    Trait,
    Instance,
    /// Fed to the parser before each `}`, where it may stand for a `;`.
    BeforeBrace,
    /// Fed to the parser before the value of a `do` block, if that starts as a statement would.
    BeforeValue,
    /// Fed to the parser after a `return` that has no value.
    NoValue,
    /// Text that the lexer has reported.
    Invalid,
    /// What recovery puts in place of a statement, member or definition that has been reported.
    Skipped,
    /// What recovery puts in place of an expression that has been reported.
    SkippedExpr,
    /// The last token of every file.
    End,
}

impl Kind {
    pub fn is_keyword(self) -> bool {
        (self as u8) <= Kind::With as u8
    }

    pub fn opens(self) -> bool {
        use Kind::*;
        matches!(self, OpenParen | OpenBracket | OpenBrace | OpenList | OpenArray | StringHead)
    }

    pub fn closes(self) -> bool {
        use Kind::*;
        matches!(self, CloseParen | CloseBracket | CloseBrace | CloseArray | StringTail)
    }

    /// Whether this token is a whole operand.
    pub fn is_atom(self) -> bool {
        use Kind::*;
        matches!(self, Name | Int | Float | Char | String | True | False | Null | This)
    }

    /// Whether this token ends whatever expression stands before it.
    pub fn follows_expression(self) -> bool {
        use Kind::*;
        self.closes() || matches!(self, Semicolon | Comma | Colon | Else | In | With | StringMiddle | Format)
    }

    pub fn ends_operand(self) -> bool {
        self.is_atom() || self.closes()
    }
}
