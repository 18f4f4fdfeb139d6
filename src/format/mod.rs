//! Prints source in the one style. The syntax tree chooses the layout, but the text comes from the source's own tokens,
//! in order: only commas and semicolons that mean nothing, and the optional `in`, are ever added or dropped.

mod definitions;
mod expressions;
mod patterns;
mod printer;
mod statements;
mod writer;

use crate::diagnostic::Diagnostic;
use crate::source::FileId;
use crate::syntax::{self, lexer};
use printer::Printer;

const WIDTH: usize = 120;
const INDENT: isize = 4;

/// Breaking a line beside a comment can change what kind of comment it is, and so the layout; that settles at once.
const MOST_PASSES: usize = 5;

/// Formats a file, or gives its syntax errors, whose spans are in `FileId(0)`. The result has LF line ends and no
/// byte-order mark, and formatting it again changes nothing.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    crate::stack::on_large_stack(|| {
        let (mut previous, mut formatted) = (text.to_owned(), format_once(text)?);
        for _ in 1..MOST_PASSES {
            if formatted == previous {
                break;
            }
            let again = format_once(&formatted).expect("the formatter keeps the syntax valid");
            previous = std::mem::replace(&mut formatted, again);
        }
        Ok(formatted)
    })
}

fn format_once(text: &str) -> Result<String, Vec<Diagnostic>> {
    let (tree, errors) = syntax::parse(FileId(0), text);
    if !errors.is_empty() {
        return Err(errors);
    }
    let tokens = lexer::lex(FileId(0), text).tokens;
    let arena = pretty::Arena::new();
    let document = Printer::new(&arena, text, &tokens, &tree.comments).file(&tree.items);
    Ok(writer::write(document))
}
