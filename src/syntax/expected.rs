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

/// Each large class of tokens, known by one that no later class holds, and the punctuation that it covers.
const CLASSES: &[(&str, &str, &str)] = &[
    ("import", "a definition", "; < }"),
    ("virtual", "a field or a method", "; <"),
    ("return", "a statement", "; < ( { while"),
    ("sizeof", "an expression", "( {"),
    ("null", "a pattern", "( {"),
    ("struct", "a C declaration", "; <"),
    ("#[", "a parameter", "< ( {"),
    ("<<", "a type", "<"),
    ("TYPE_VARIABLE", "a type variable, such as `'a`", ""),
    ("NAME", "a name", "<"),
    ("STRING", "a string", ""),
    ("INT", "an integer", ""),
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

    pub fn expects(&self, name: &str) -> bool {
        self.expected.iter().any(|expected| expected.trim_matches('"') == name)
    }

    /// Whether a line ends between the previous token and this one.
    pub fn starts_line(&self) -> bool {
        self.text[self.token(-1).end as usize..self.token(0).start as usize].contains('\n')
    }

    /// The indices of the brackets that are open here, innermost first.
    pub fn open_brackets(&self) -> impl Iterator<Item = usize> {
        let mut closed = 0;
        (0..self.at).rev().filter(move |&at| {
            let kind = self.tokens[at].kind;
            let is_open = kind.opens() && closed == 0;
            closed += i32::from(kind.closes()) - i32::from(kind.opens() && !is_open);
            is_open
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
            Some(open) if is_misplaced_end && open.kind != Kind::OpenBrace && self.expects("%") => {
                error.related(Span { start: open.end - 1, ..self.span(open) }, "this is still open")
            }
            _ if self.kind(0).is_keyword() && self.expects("NAME") && !self.expects("sizeof") => {
                error.help(format!("`{}` is a keyword, so it cannot be a name", self.word(0)))
            }
            _ => error,
        }
    }

    fn expectation(&self) -> String {
        let follows_operand = self.expects("%") && !(self.kind(0).is_keyword() && self.expects("NAME"));
        let class = CLASSES.iter().find(|(token, ..)| self.expects(token) && !follows_operand);
        if self.expects("%") && !follows_operand {
            return "a name".to_owned();
        }
        let covered = class.map_or(if follows_operand { "( >" } else { "" }, |class| class.2);
        let marks = PUNCTUATION.iter().filter(|&&mark| self.expects(mark) && !covered.split(' ').any(|c| c == mark));
        let mut choices: Vec<String> = class.map(|class| class.1.to_owned()).into_iter().collect();
        choices.extend(marks.take(3).map(|mark| format!("`{mark}`")));
        choices.extend(self.expects("STRING_TAIL").then(|| "the `}` that ends `${`".to_owned()));
        match choices.split_last() {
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
            _ if self.word(0).len() > 60 => "a long word".to_owned(),
            _ => format!("`{}`", self.word(0)),
        }
    }
}
