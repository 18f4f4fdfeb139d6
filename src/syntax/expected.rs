//! The place where the parser could not go on, and the general message for it: what was expected, in words.

use super::token::{Kind, Token};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

pub struct Stuck<'a> {
    pub file: FileId,
    pub text: &'a str,
    pub tokens: &'a [Token],
    /// The index of the token that does not fit.
    pub at: usize,
    /// The grammar's names for the tokens that would.
    pub expected: Vec<String>,
}

/// A large set of tokens, which a message names instead of listing it.
struct Class {
    /// The parser expects this class if it expects this token, and that of no earlier class.
    telltale: &'static str,
    description: &'static str,
    /// The punctuation that the description already covers.
    covers: &'static [&'static str],
}

const CLASSES: &[Class] = &[
    Class { telltale: "import", description: "a definition", covers: &[";", "<", "}"] },
    Class { telltale: "virtual", description: "a field or a method", covers: &[";", "<"] },
    Class { telltale: "BEFORE_VALUE", description: "a statement", covers: &[";", "<", "(", "{", "while"] },
    Class { telltale: "sizeof", description: "an expression", covers: &["(", "{"] },
    Class { telltale: "null", description: "a pattern", covers: &["(", "{"] },
    Class { telltale: "struct", description: "a C declaration", covers: &[";", "<"] },
    Class { telltale: "#[", description: "a parameter", covers: &["<", "(", "{"] },
    Class { telltale: "<<", description: "a type", covers: &["<"] },
    Class { telltale: "TYPE_VARIABLE", description: "a type variable, such as `'a`", covers: &[] },
    Class { telltale: "NAME", description: "a name", covers: &["<"] },
    Class { telltale: "STRING", description: "a string", covers: &[] },
    Class { telltale: "INT", description: "an integer", covers: &[] },
];

const PUNCTUATION: &[&str] =
    &["=", "=>", ";", ",", ":", ")", "]", "|]", ">", "(", "{", "in", "while", "with", "finally", "case", "}"];

impl Stuck<'_> {
    /// The token `offset` places after the one that does not fit.
    pub fn token(&self, offset: isize) -> Token {
        let found = self.at.checked_add_signed(offset).and_then(|at| self.tokens.get(at));
        found.copied().unwrap_or(Token { kind: Kind::End, start: 0, end: 0 })
    }

    pub fn kind(&self, offset: isize) -> Kind {
        self.token(offset).kind
    }

    pub fn word(&self, offset: isize) -> &str {
        self.token(offset).text(self.text)
    }

    pub fn span(&self, token: Token) -> Span {
        Span { file: self.file, start: token.start, end: token.end }
    }

    /// Whether the parser would accept the token that the grammar calls `name`.
    pub fn expects(&self, name: &str) -> bool {
        self.expected.iter().any(|expected| expected.trim_matches('"') == name)
    }

    // The parser does not say what it is in the middle of. These tell from a typical token that it would accept.

    pub fn follows_operand(&self) -> bool {
        self.expects("%")
    }

    pub fn wants_operand(&self) -> bool {
        self.expects("sizeof")
    }

    pub fn follows_pattern(&self) -> bool {
        self.expects("as")
    }

    pub fn wants_statement(&self) -> bool {
        self.expects("BEFORE_VALUE")
    }

    pub fn wants_type(&self) -> bool {
        self.expects("<<")
    }

    pub fn wants_definition(&self) -> bool {
        self.expects("import")
    }

    pub fn wants_name(&self) -> bool {
        self.expects("NAME")
    }

    /// Whether a line ends between the previous token and this one.
    pub fn starts_line(&self) -> bool {
        self.text[self.token(-1).end as usize..self.token(0).start as usize].contains('\n')
    }

    /// The indices of the brackets that are open here, innermost first.
    pub fn open_brackets(&self) -> impl Iterator<Item = usize> {
        let mut unmatched_closers = 0;
        (0..self.at).rev().filter(move |&at| {
            let kind = self.tokens[at].kind;
            if kind.opens() && unmatched_closers == 0 {
                return true;
            }
            if kind.opens() {
                unmatched_closers -= 1;
            } else if kind.closes() {
                unmatched_closers += 1;
            }
            false
        })
    }

    /// The place just after the previous token, where something is missing.
    pub fn gap(&self) -> Span {
        Span { file: self.file, start: self.token(-1).end, end: self.token(-1).end }
    }

    pub fn general_error(&self) -> Diagnostic {
        let message = format!("expected {}, found {}", self.expectation(), self.found());
        let error = Diagnostic::error(self.span(self.token(0)), message);
        let is_misplaced_end = self.kind(0).closes() || matches!(self.kind(0), Kind::Semicolon | Kind::End);
        match self.open_brackets().next().map(|at| self.tokens[at]) {
            Some(open) if is_misplaced_end && open.kind != Kind::OpenBrace && self.follows_operand() => {
                error.related(Span { start: open.end - 1, ..self.span(open) }, "this is still open")
            }
            _ if self.kind(0).is_keyword() && self.wants_name() && !self.wants_operand() => {
                error.help(format!("`{}` is a keyword, so it cannot be a name", self.word(0)))
            }
            _ => error,
        }
    }

    /// What could stand here, in words: a class of tokens, and a few marks of punctuation.
    fn choices(&self) -> Vec<String> {
        let mut choices = Vec::new();
        let mut covered: &[&str] = &[];
        if self.follows_operand() {
            // These would continue the expression, as would any operator.
            covered = &["(", ">"];
        } else if let Some(class) = CLASSES.iter().find(|class| self.expects(class.telltale)) {
            choices.push(class.description.to_owned());
            covered = class.covers;
        }
        let marks = PUNCTUATION.iter().filter(|mark| self.expects(mark) && !covered.contains(mark));
        choices.extend(marks.take(3).map(|mark| format!("`{mark}`")));
        if self.expects("STRING_TAIL") {
            choices.push("the `}` that ends `${`".to_owned());
        }
        choices
    }

    fn expectation(&self) -> String {
        // As in `point if;`, where the first word could also start an expression.
        if self.follows_operand() && self.wants_name() && self.kind(0).is_keyword() {
            return "a name".to_owned();
        }
        match self.choices().split_last() {
            Some((last, [])) => last.clone(),
            Some((last, others)) => format!("{} or {last}", others.join(", ")),
            None if self.expects("->") => "`->` and a result type".to_owned(),
            None if self.expects("..") => "`..`".to_owned(),
            None if self.expects("*") => "`*`".to_owned(),
            None => "a loop".to_owned(),
        }
    }

    fn found(&self) -> String {
        match self.kind(0) {
            Kind::End => "the end of the file".to_owned(),
            Kind::String => "a string".to_owned(),
            Kind::StringHead => "a string with `${...}` in it".to_owned(),
            Kind::StringMiddle | Kind::StringTail => "`}`".to_owned(),
            Kind::Format => "`:`".to_owned(),
            _ if self.word(0).len() > 60 => "a long word".to_owned(),
            _ => format!("`{}`", self.word(0)),
        }
    }
}
