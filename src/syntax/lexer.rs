//! Text to tokens. `logos` finds the regular ones; nesting comments, interpolated strings and Unicode names are
//! finished here. Never fails: what it cannot read it reports and skips.

use logos::Logos;
use unicode_ident::{is_xid_continue, is_xid_start};

use super::token::{Kind, Token};
use super::{MOST_ERRORS, c_names, formats};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

#[derive(Default)]
pub struct Lexed {
    /// Ends with `Kind::End`.
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    pub errors: Vec<Diagnostic>,
}

pub fn lex(file: FileId, text: &str) -> Lexed {
    let first = Lexer::new(file, text, None).run();
    // After a forgotten quote, code is read as strings and strings as code. So the string that is open at the end of
    // the file is seldom the faulty one: lex again, ending the first suspicious string at the end of its line.
    let mut lexed = match first.suspect {
        Some(suspect) if first.ended_in_string => Lexer::new(file, text, Some(suspect)).run().out,
        _ => first.out,
    };
    c_names::unmark_keywords(&mut lexed.tokens);
    mark_for_in(&mut lexed.tokens);
    mark_definitions(&mut lexed.tokens, text);
    lexed
}

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    logos: logos::Lexer<'a, Kind>,
    out: Lexed,
    /// One for each open `${`.
    interpolations: Vec<Interpolation>,
    /// The start of the first string that runs over the end of what looks like a line of code.
    suspect: Option<usize>,
    /// The start of a string that is known to lack its closing quote.
    unclosed: Option<usize>,
    ended_in_string: bool,
}

#[derive(Default)]
struct Interpolation {
    open_braces: u32,
    /// How many `?` outside those braces still wait for their `:`. Any other colon starts a format.
    open_conditionals: u32,
}

impl<'a> Lexer<'a> {
    fn new(file: FileId, text: &'a str, unclosed: Option<usize>) -> Self {
        let out = Lexed { tokens: Vec::with_capacity(text.len() / 3), ..Lexed::default() };
        let logos = Kind::lexer(text);
        Self { file, text, logos, out, interpolations: Vec::new(), suspect: None, unclosed, ended_in_string: false }
    }

    fn run(mut self) -> Self {
        let start = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        self.logos.bump(start);
        if self.text[start..].starts_with("#!") {
            self.skip_line();
            self.out.comments.push(Span { start: start as u32, ..self.span() });
        }
        while let Some(found) = self.logos.next() {
            if let Some(kind) = self.finish(found) {
                let Span { start, end, .. } = self.span();
                self.out.tokens.push(Token { kind, start, end });
            }
        }
        let end = self.out.tokens.last().map_or(0, |last| last.end);
        self.out.tokens.push(Token { kind: Kind::End, start: end, end });
        self
    }

    /// Reads the rest of what `logos` began. Comments and stray spaces give no token.
    fn finish(&mut self, found: Result<Kind, ()>) -> Option<Kind> {
        let Ok(kind) = found else { return self.unknown() };
        Some(match kind {
            Kind::LineComment | Kind::BlockComment => return self.comment(kind),
            Kind::String => self.string(Kind::String, Kind::StringHead),
            Kind::TypeVariable => self.quote(),
            Kind::RawString => self.raw_string(),
            Kind::OpenBrace | Kind::CloseBrace | Kind::Question | Kind::Colon | Kind::DoubleColon => self.mark(kind),
            Kind::Int if self.rest().starts_with('.') && !self.rest().starts_with("..") => {
                self.logos.bump(1);
                let help = format!("write `{}0`", self.logos.slice());
                self.invalid("a float needs a digit after its dot", help)
            }
            Kind::Fraction => self.fraction(),
            _ if (kind == Kind::Name || kind.is_keyword()) && self.extend_name() => Kind::Name,
            _ => kind,
        })
    }

    /// Punctuation that may end the expression in a `${`.
    fn mark(&mut self, kind: Kind) -> Kind {
        let is_before_alignment = formats::alignment(self.rest()).is_some();
        let Some(inside) = self.interpolations.last_mut() else { return kind };
        match kind {
            Kind::OpenBrace => inside.open_braces += 1,
            Kind::CloseBrace if inside.open_braces > 0 => inside.open_braces -= 1,
            Kind::CloseBrace => {
                self.interpolations.pop();
                return self.string(Kind::StringTail, Kind::StringMiddle);
            }
            _ if inside.open_braces > 0 => {}
            Kind::Question => inside.open_conditionals += 1,
            Kind::Colon if inside.open_conditionals > 0 => inside.open_conditionals -= 1,
            // In `${x::>8}` the second colon is the fill.
            Kind::DoubleColon if !is_before_alignment => {}
            _ => {
                self.logos.bump(formats::length(self.rest()));
                return Kind::Format;
            }
        }
        kind
    }

    fn raw_string(&mut self) -> Kind {
        if let Some(length) = self.rest().find('`') {
            self.logos.bump(length + 1);
            return Kind::String;
        }
        self.report(
            Diagnostic::error(self.opening(1), "this raw string is never closed").help("end it with a backquote"),
        );
        self.logos.bump(first_line(self.rest()).trim_end_matches([';', '{']).len());
        Kind::Invalid
    }

    fn rest(&self) -> &'a str {
        self.logos.remainder()
    }

    fn span(&self) -> Span {
        let range = self.logos.span();
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }

    fn opening(&self, length: u32) -> Span {
        Span { end: self.span().start + length, ..self.span() }
    }

    fn report(&mut self, error: Diagnostic) {
        if self.out.errors.len() <= MOST_ERRORS {
            self.out.errors.push(error);
        }
    }

    fn invalid(&mut self, message: impl Into<String>, help: impl Into<String>) -> Kind {
        self.report(Diagnostic::error(self.span(), message).help(help));
        Kind::Invalid
    }

    fn skip_line(&mut self) {
        self.logos.bump(first_line(self.rest()).len());
    }

    /// Takes in any further characters of a name, and says whether there were some.
    fn extend_name(&mut self) -> bool {
        let length = name_length(self.rest());
        self.logos.bump(length);
        length > 0
    }

    fn comment(&mut self, kind: Kind) -> Option<Kind> {
        if kind == Kind::LineComment {
            self.skip_line();
        } else if let Some(length) = block_comment_length(self.rest()) {
            self.logos.bump(length);
        } else {
            let help = "end it with `*/`; comments nest, so each `/*` inside it needs one too";
            self.report(Diagnostic::error(self.opening(2), "this comment is never closed").help(help));
            self.logos.bump(self.rest().len());
            return Some(Kind::Invalid);
        }
        self.out.comments.push(self.span());
        None
    }

    /// Reads a string's text up to its closing quote, which makes it `closed`, or to a `${`, which makes it `open`.
    fn string(&mut self, closed: Kind, open: Kind) -> Kind {
        let start = self.logos.span().start;
        let rest = self.rest();
        let Some(length) = string_length(rest).filter(|_| self.unclosed != Some(start)) else {
            return self.unclosed_string();
        };
        let piece = &rest[..length];
        if self.suspect.is_none() && piece.contains('\n') && first_line(piece).trim_end().ends_with([';', '{', ',']) {
            self.suspect = Some(start);
        }
        self.logos.bump(length);
        if piece.ends_with('"') {
            return closed;
        }
        self.interpolations.push(Interpolation::default());
        open
    }

    fn unclosed_string(&mut self) -> Kind {
        let help = match self.interpolations.is_empty() {
            true => "end it with `\"`",
            false => "it starts inside a `${`, which may be what lacks its `}`",
        };
        self.report(Diagnostic::error(self.opening(1), "this string is never closed").help(help));
        self.ended_in_string = true;
        self.suspect.get_or_insert(self.logos.span().start);
        self.interpolations.clear();
        let is_known = self.unclosed == Some(self.logos.span().start);
        let skipped = if is_known { first_line(self.rest()).trim_end_matches([';', '{']) } else { self.rest() };
        self.logos.bump(skipped.len());
        Kind::Invalid
    }

    /// A `'` starts a character or a type variable.
    fn quote(&mut self) -> Kind {
        let rest = self.rest();
        let starts_name = rest.starts_with(|c| c == '_' || is_xid_start(c));
        if starts_name && !rest[name_length(rest)..].starts_with('\'') {
            self.extend_name();
            return Kind::TypeVariable;
        }
        let mut escaped = false;
        for (at, character) in rest.char_indices().take(LONGEST_QUOTATION).take_while(|&(_, c)| c != '\n') {
            if character == '\'' && !escaped {
                self.logos.bump(at + 1);
                return Kind::Char;
            }
            escaped = character == '\\' && !escaped;
        }
        if rest.starts_with("\\'") {
            self.logos.bump(2);
        }
        self.invalid("this character is never closed", "write a character as `'a'`, and a backslash as `'\\\\'`")
    }

    fn fraction(&mut self) -> Kind {
        let start = self.span().start;
        if self.out.tokens.last().is_some_and(|last| last.end == start && last.kind.ends_operand()) {
            return self.invalid("a field's name cannot be a number", "take a tuple apart with `let [a, b] = pair;`");
        }
        let help = format!("write `0{}`", self.logos.slice());
        self.invalid("a float needs a digit before its dot", help)
    }

    fn unknown(&mut self) -> Option<Kind> {
        let character = self.logos.slice().chars().next()?;
        let code = format!("U+{:04X}", character as u32);
        if is_xid_start(character) {
            self.extend_name();
            return Some(Kind::Name);
        }
        if let Some(name) = invisible_name(character) {
            self.invalid(format!("{name} ({code}) cannot stand here"), "replace it with an ordinary space");
            return None;
        }
        Some(match character {
            '#' => return self.directive(),
            '“' | '”' | '„' | '«' | '»' => self.typographic_quote(character, &['“', '”', '«', '»', '"'], '"'),
            '‘' | '’' | '‚' | '´' => self.typographic_quote(character, &['‘', '’', '\''], '\''),
            '–' | '—' | '−' => self.invalid(format!("`{character}` is a typographic dash"), "write a plain `-`"),
            '@' => self.invalid("`@` is not an operator", "join lists with `List::append(a, b)`"),
            '$' => self.invalid("`$` has a meaning only inside a string", "write `\"${value}\"`"),
            _ => {
                let shown = if character.is_control() { code } else { format!("`{character}` ({code})") };
                self.report(Diagnostic::error(self.span(), format!("the character {shown} cannot stand here")));
                Kind::Invalid
            }
        })
    }

    fn typographic_quote(&mut self, found: char, closers: &[char], plain: char) -> Kind {
        self.invalid(format!("`{found}` is a typographic quote"), format!("write a plain `{plain}` on both sides"));
        let mut line = self.rest().char_indices().take(LONGEST_QUOTATION).take_while(|&(_, c)| c != '\n');
        if let Some((at, closer)) = line.find(|(_, c)| closers.contains(c)) {
            self.logos.bump(at + closer.len_utf8());
        }
        Kind::Invalid
    }

    /// A `#` that opens no list: the rest of its line is meant for some other language.
    fn directive(&mut self) -> Option<Kind> {
        self.extend_name();
        let (message, help) = match self.logos.slice() {
            "#include" => (
                "Lam has no `#include`",
                "standard modules need no import; use `import Name;` for your own, \
                 and `import Name = extern \"file.h\";` for C",
            ),
            "#define" => ("Lam has no `#define`", "write a constant, as in `const int N = 8;`, or a function"),
            "#if" | "#ifdef" | "#ifndef" | "#else" | "#endif" | "#pragma" => {
                ("Lam has no preprocessor", "remove this line")
            }
            _ => ("`#` stands only directly before the `[` of a list", "a comment starts with `//`"),
        };
        self.invalid(message, help);
        let starts_line = self.text[..self.logos.span().start].trim_end_matches([' ', '\t']).bytes().next_back();
        if matches!(starts_line, None | Some(b'\n')) {
            self.skip_line();
            return None;
        }
        Some(Kind::Invalid)
    }
}

/// How far to look for the quote that closes a character or a mistaken string.
const LONGEST_QUOTATION: usize = 200;

fn first_line(text: &str) -> &str {
    text[..text.find('\n').unwrap_or(text.len())].trim_end_matches('\r')
}

fn name_length(text: &str) -> usize {
    text.find(|c| !is_xid_continue(c)).unwrap_or(text.len())
}

/// The length of a comment's text after its `/*`, with the `*/` that closes it.
fn block_comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (1, 0);
    while depth > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

/// The length of a piece of string, with the `"` or `${` that ends it.
fn string_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 0;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'$' if bytes.get(at + 1) == Some(&b'{') => return Some(at + 2),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

fn invisible_name(character: char) -> Option<&'static str> {
    match character {
        '\u{a0}' | '\u{202f}' | '\u{2007}' => Some("a no-break space"),
        '\u{200b}'..='\u{200d}' | '\u{2060}' => Some("a zero-width space"),
        '\u{feff}' => Some("a byte-order mark"),
        _ => character.is_whitespace().then_some("a typographic space"),
    }
}

/// Marks each `for` whose header reaches an `in` through nothing but what a pattern may hold.
fn mark_for_in(tokens: &mut [Token]) {
    use Kind::*;
    for at in 0..tokens.len() {
        if tokens[at].kind == For {
            let mut header = tokens[at + 1..].iter().map(|token| token.kind);
            if header.find(|kind| matches!(kind, In | Semicolon | Let | For | Fun)) == Some(In) {
                tokens[at].kind = ForIn;
            }
        }
    }
}

/// Marks each `record`, `trait` and `instance` that starts a definition.
fn mark_definitions(tokens: &mut [Token], text: &str) {
    use Kind::*;
    for at in 0..tokens.len() {
        let starts_line = at == 0 || matches!(tokens[at - 1].kind, Semicolon | CloseBrace | OpenBrace | Pub);
        if !starts_line || tokens[at].kind != Name {
            continue;
        }
        let keyword = match tokens[at].text(text) {
            "record" => Record,
            "trait" => Trait,
            "instance" => Instance,
            _ => continue,
        };
        if is_heading(&tokens[at + 1..]) {
            tokens[at].kind = keyword;
        }
    }
}

/// Whether the tokens start with `name {` or `<...>name {`, as no statement can go on after its first word.
fn is_heading(tokens: &[Token]) -> bool {
    use Kind::*;
    let mut kinds = tokens.iter().map(|token| token.kind);
    match kinds.next() {
        Some(Name) => kinds.next() == Some(OpenBrace),
        Some(Less | ShiftLeft) => {
            kinds.find(|kind| matches!(kind, OpenBrace | CloseBrace | Semicolon | Pipe | Question | Assign))
                == Some(OpenBrace)
        }
        _ => false,
    }
}
