//! Text to syntax tree. Knows nothing of what names mean.

pub mod ast;
mod bindings;
mod block_values;
mod builder;
mod c_names;
mod decode;
mod expected;
mod formats;
pub mod lexer;
mod literal;
mod mistakes;
pub(crate) mod operators;
mod recovery;
pub mod token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused_qualifications, missing_docs)]
    grammar,
    "/syntax/grammar.rs"
);

pub use decode::decode;

use std::cell::Cell;

use lalrpop_util::ParseError;

use crate::diagnostic::Diagnostic;
use crate::source::FileId;
use builder::Builder;
use expected::Stuck;
use recovery::Recovery;
use token::{Kind, Token};

/// No syntax tree is deeper than this, so later stages may recurse freely on a large stack.
pub const DEEPEST_TREE: u32 = 20_000;

/// The most syntax errors reported for one file.
const MOST_ERRORS: usize = 30;

/// A capital marks a module, a constructor, an exception or, in a pattern, a constant.
pub fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// Parses a file. Whatever could not be read is reported, and is missing from the tree or stands in it as an `Error`;
/// after an unfinished `p.` or `List::` stands an empty name.
pub fn parse(file: FileId, text: &str) -> (ast::File, Vec<Diagnostic>) {
    let lexer::Lexed { mut tokens, comments, mut errors } = lexer::lex(file, text);
    let mut builder = Builder::new(file, text, comments);
    let mut recovery = Recovery::new(tokens.len());
    let values = block_values::find(&tokens);
    while let Err((at, _)) = resume(&mut builder, &tokens, &values, None) {
        // The parser may reduce before it finds a token wrong, and so forget some of what it would have taken. A token
        // that the grammar does not know stops it at once.
        let expected = resume(&mut builder, &tokens, &values, Some(at)).err().unwrap_or_default().1;
        let tokens_parsed = 2 * at.saturating_sub(builder.resumption(&tokens));
        let stuck = Stuck { file, text, tokens: &tokens, at, expected };
        let Some(repair) = recovery.plan(&stuck, tokens_parsed, &mut errors) else { break };
        repair.apply(&mut tokens);
    }
    errors.append(&mut builder.errors);
    errors.sort_by_key(|error| error.span.start);
    errors.dedup_by_key(|error| error.span.start);
    errors.truncate(MOST_ERRORS);
    (builder.tree, errors)
}

/// Adds to `builder` the definitions after those that it has, taking the token at `stop` as invalid. Fails with the
/// index of the first token that does not fit, and the grammar's names for those that would have. `values` has the
/// offsets from `block_values`.
fn resume(
    builder: &mut Builder,
    tokens: &[Token],
    values: &[u32],
    stop: Option<usize>,
) -> Result<(), (usize, Vec<String>)> {
    builder.rewind();
    let current = Cell::new(0);
    let feed = (builder.resumption(tokens)..tokens.len()).flat_map(|at| {
        current.set(at);
        let Token { kind, start, end } = tokens[at];
        let kind = if stop == Some(at) { Kind::Invalid } else { kind };
        let previous = || tokens[at.saturating_sub(1)].end.min(start);
        let gap = |kind| (previous(), kind, previous());
        let ends_bare_return = at > 0 && tokens[at - 1].kind == Kind::Return && tokens[at].kind.follows_expression();
        let before = match kind {
            Kind::CloseBrace => Some(gap(Kind::BeforeBrace)),
            Kind::OpenBrace | Kind::Switch | Kind::Do | Kind::Let if values.binary_search(&start).is_ok() => {
                Some((start, Kind::BeforeValue, start))
            }
            _ => None,
        };
        ends_bare_return.then(|| gap(Kind::NoValue)).into_iter().chain(before).chain([(start, kind, end)])
    });
    grammar::FileParser::new().parse(builder, feed).map_err(|error| match error {
        ParseError::UnrecognizedToken { expected, .. } => (current.get(), expected),
        _ => (current.get(), Vec::new()),
    })
}
