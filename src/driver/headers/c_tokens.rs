//! Cuts preprocessed C into tokens. Nothing in lamc parses it.

use logos::Logos;

#[derive(Logos)]
#[logos(skip r"\s+")]
enum Token {
    #[regex(r"[A-Za-z0-9_$]+")]
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    #[regex(r"'([^'\\\n]|\\[^\n])*'")]
    #[token("->")]
    Long,
}

/// Names, numbers, literals and `->` whole, and all else a character at a time.
pub fn tokens(text: &str) -> Vec<&str> {
    Token::lexer(text).spanned().filter_map(|(_, span)| text.get(span)).collect()
}
