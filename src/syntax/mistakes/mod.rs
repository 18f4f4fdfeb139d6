//! Messages of their own for the habits that programmers bring from other languages. Consulted only once parsing has
//! failed, so nothing here can refuse a valid program.
//!
//! Each rule looks at the tokens around the one that does not fit, which has the offset 0, and at what the parser would
//! have accepted there. In a pattern of four kinds, such as `[_, Let, Name, Colon]`, the last is the token that does
//! not fit. The first rule that matches gives the message.

mod definitions;

use super::expected::Stuck;
use super::is_capitalised;
use super::token::Kind::{self, *};
use crate::diagnostic::Diagnostic;

/// A message and its help.
pub type Advice = (&'static str, &'static str);

pub const C_POINTER: Advice = (
    "Lam has no `*` pointers",
    "text is a `string`, and structs and arrays are shared by reference already; a pointer for C is `<int>ptr p`",
);
const CONS: Advice = ("`::` follows the name of a module", "to put an element before a list, write `#[head, ..tail]`");
const EXCEPTION: Advice = (
    "an exception's payload type comes before its name",
    "write `exception string Bad_input;`, or `exception void Stop;` for no payload",
);
const CATCH_FOR_A_VALUE: &str = "write `switch e { case exception Failure[why] => ...; case value => ...; }`";
const LET_FUNCTION: Advice = (
    "`let` does not define functions",
    "write `int f(int x) => ...;`, which may be recursive, or `let f = fun (x) => ...;`",
);

pub fn recognise(stuck: &Stuck) -> Option<Diagnostic> {
    let earlier = definitions::recognise(stuck).or_else(|| foreign_word(stuck)).or_else(|| question_mark(stuck));
    let (offset, (message, help)) = match earlier.or_else(|| block_for_a_value(stuck)) {
        Some(at_earlier_token) => at_earlier_token,
        None => (0, from_ocaml(stuck).or_else(|| from_c(stuck)).or_else(|| misplaced(stuck))?),
    };
    Some(Diagnostic::error(stuck.span(stuck.token(offset)), message).help(help))
}

/// A keyword of another language, which is an ordinary name here, shortly before the error.
fn foreign_word(stuck: &Stuck) -> Option<(isize, Advice)> {
    let nearby =
        (-12..=0).rev().take_while(|&offset| offset == 0 || !matches!(stuck.kind(offset), Semicolon | CloseBrace));
    nearby.filter(|&offset| stuck.kind(offset) == Name).find_map(|offset| Some((offset, word_advice(stuck, offset)?)))
}

/// The advice for the name at `offset`, if it is used as another language uses that word.
fn word_advice(stuck: &Stuck, offset: isize) -> Option<Advice> {
    let is_used_as_keyword = stuck.kind(offset + 1).is_atom() || stuck.kind(offset + 1).is_keyword();
    Some(match stuck.word(offset) {
        "match" if offset < 0 && (stuck.kind(0) == With || is_used_as_keyword) => {
            ("Lam's `match` is called `switch`", "write `switch value { case Some[x] => ...; default => ...; }`")
        }
        "rec" if stuck.kind(offset - 1) == Let => LET_FUNCTION,
        "then" if offset == 0 => ("Lam has no `then`", "write `if (c) a(); else b();`, or `c ? a : b` for a value"),
        "when" if offset >= -1 && stuck.expects("if") => {
            ("a guard starts with `if`", "write `case pattern if condition`")
        }
        "catch" if offset == 0 => {
            ("Lam's `catch` is called `with`", "write `try { ... } with { case Failure[why]: ... }`")
        }
        "and" | "or" | "not" | "mod" if offset == 0 || offset == -1 && is_used_as_keyword => {
            ("this word is not an operator", "the operators are `&&`, `||`, `!` and `%`")
        }
        "throw" if offset < 0 && is_used_as_keyword => {
            ("Lam's `throw` is called `raise`", "write `raise Failure[\"why\"];`")
        }
        "type" if offset < -1 && stuck.kind(offset + 1) == Name && stuck.kind(offset + 2) == Assign => (
            "Lam has no `type` definitions",
            "write `union t { void A; int B; }`, `struct t { int x; }` or `typedef int t;`",
        ),
        "of" if offset == -1 && stuck.kind(-3) == Exception => EXCEPTION,
        "open" if offset == -2 && is_capitalised(stuck.word(-1)) && stuck.kind(-1) == Name => {
            ("Lam has no `open`", "write `import Name::*;`")
        }
        "mutable" if matches!((offset, stuck.kind(0)), (-2, Name) | (-1, Less | Star)) => {
            ("Lam has no `mutable`", "remove this word; a field or variable can be assigned unless it is `const`")
        }
        "argc" if offset == -3 && stuck.word(-6) == "main" => {
            ("`main` takes no parameters", "write `int main()`, and get the arguments from `Sys::args()`")
        }
        "static" | "inline" | "volatile" | "register"
            if offset < -1 && stuck.kind(offset + 1) != Assign && stuck.kind(0) == Name =>
        {
            (
                "Lam has no storage classes or qualifiers but `const`",
                "remove this word; a definition is private unless it is `pub`",
            )
        }
        "unsigned" | "signed" | "long" | "short" if offset == -2 && stuck.kind(0) == Name => {
            ("a type is one word", "the integer types are `int`, `i8` to `i64`, and `u8` to `u64`")
        }
        _ => return None,
    })
}

/// Rust's `e?`, which reads as the start of `?:` until it fails.
fn question_mark(stuck: &Stuck) -> Option<(isize, Advice)> {
    let is_postfix = |&offset: &isize| {
        let reads_as_operand = matches!(stuck.kind(offset + 1), Minus | OpenParen | OpenBracket) && stuck.expects(":");
        let touches = stuck.token(offset - 1).end == stuck.token(offset).start;
        stuck.kind(offset) == Question && touches && (offset == -1 || reads_as_operand)
    };
    if stuck.kind(-1) == Question && stuck.kind(0) == Question {
        return Some((-1, ("`??` is not an operator", "write `Option::get_or(value, fallback)`")));
    }
    let offset = (-12..0).rev().take_while(|&offset| stuck.kind(offset) != Semicolon).find(is_postfix)?;
    Some((offset, ("`?` does not follow an expression", "write `try e`, which passes on an `Err` or a `None`")))
}

/// `=> { statements }` or `= { statements }`, which read as struct literals until they fail.
fn block_for_a_value(stuck: &Stuck) -> Option<(isize, Advice)> {
    let brace = stuck.open_brackets().next()?;
    let introducer = stuck.tokens[brace.checked_sub(1)?].kind;
    if stuck.tokens[brace].kind != OpenBrace || !matches!(introducer, FatArrow | Assign) {
        return None;
    }
    let kind_inside = |index: usize| stuck.tokens.get(brace + index).map_or(End, |token| token.kind);
    let has_statements =
        (1..).map(kind_inside).take_while(|kind| !matches!(kind, CloseBrace | End)).any(|it| it == Semicolon);
    let starts_with_field = matches!(kind_inside(2), Assign | Comma);
    let offset = brace as isize - stuck.at as isize;
    if introducer == Assign {
        let advice = ("a block that gives a value starts with `do`", "write `do { statements; value }`");
        return (has_statements && !starts_with_field).then_some((offset, advice));
    }
    let before = stuck.tokens[..brace - 1].iter().rev().map(|token| token.kind);
    let is_arm = before
        .take_while(|kind| !matches!(kind, Semicolon | FatArrow | Fun))
        .any(|kind| matches!(kind, Case | Default));
    let help = match is_arm {
        true => "for statements in an arm, write `=> do { statements; value };`",
        false => "remove the `=>`: a block follows the parameters directly, as in `fun () { n = 1; }`",
    };
    (has_statements || !starts_with_field).then_some((offset - 1, ("`=>` takes an expression, not a block", help)))
}

/// The innermost open bracket, and the token before it.
fn enclosing(stuck: &Stuck) -> Option<(Kind, Kind)> {
    let open = stuck.open_brackets().next()?;
    Some((open.checked_sub(1).map_or(End, |before| stuck.tokens[before].kind), stuck.tokens[open].kind))
}

fn from_ocaml(stuck: &Stuck) -> Option<Advice> {
    let follows_operand = stuck.follows_operand();
    let follows_pattern = stuck.follows_pattern();
    let touches = stuck.token(-1).end == stuck.token(0).start;
    Some(match [-3, -2, -1, 0].map(|offset| stuck.kind(offset)) {
        [.., Let] if stuck.wants_definition() => (
            "`let` stands only inside a function",
            "a global is `int x = 1;` or `_ x = 1;`, and a function `int f(int x) => ...;`",
        ),
        [Let, Name, Name, Name | OpenParen] | [_, Let, Name, OpenParen] if !is_capitalised(stuck.word(-1)) => {
            LET_FUNCTION
        }
        [_, Let, Name, Colon] => {
            ("a type comes before its name", "write `int x = 1;`, or leave the type out: `let x = 1;`")
        }
        [_, OpenParen | Comma, Name, Colon] if stuck.wants_name() => ("a type comes before its name", "write `int x`"),
        [.., DoubleColon] if follows_operand || follows_pattern => CONS,
        [_, Name, DoubleColon, _] if !is_capitalised(stuck.word(-2)) => CONS,
        [_, Name, DoubleColon, OpenBracket | OpenList] => CONS,
        [.., Fun, Name | Underscore] | [.., CloseParen, Arrow] if stuck.kind(-1) == Fun || stuck.expects("=>") => (
            "a function is written `fun (x) => ...`, or `int f(int x) => ...;`",
            "parameters go in parentheses, and a named function's result type comes first",
        ),
        _ if is_in_lambda_result(stuck) => {
            ("a lambda's body follows `=>`", "write `fun (x) => ...`; `->` comes only before a result type")
        }
        [_, Exception, Name, Semicolon] => EXCEPTION,
        [.., Try, OpenBrace] => ("`try { ... }` is a statement, and has no value", CATCH_FOR_A_VALUE),
        [.., With] if follows_operand && is_after_try(stuck) => {
            ("`try e` passes on an `Err` or a `None`, and catches nothing", CATCH_FOR_A_VALUE)
        }
        [.., Arrow] if follows_pattern => {
            ("an arm's pattern is followed by `=>` or `:`", "`=>` gives a value, and `:` starts statements")
        }
        [.., Bar] if stuck.expects("case") && !follows_operand => {
            ("an arm starts with `case`", "write `case pattern => value;`")
        }
        [.., Name, OpenParen] if follows_pattern => {
            ("a constructor's payload goes in square brackets", "write `Some[x]`")
        }
        [.., Plus | Minus | Star | Slash, Dot] if touches => {
            ("floats use the same operators as integers", "remove the dot")
        }
        [.., Less, Greater] if touches && stuck.wants_operand() => ("`<>` is not an operator", "write `!=`"),
        [.., Colon, Assign] if touches => ("`:=` is not an operator", "any variable can be assigned with `=`"),
        _ if (-2..=0).any(|offset| stuck.kind(offset) == OpenParen && stuck.kind(offset + 1) == Star)
            && rest_of_line(stuck).contains(" *)") =>
        {
            ("`(*` does not start a comment", "write `/* ... */` or `// ...`")
        }
        [.., OpenParen, CloseParen]
            if stuck.wants_operand() && (stuck.kind(-2) == Return || !stuck.kind(-2).is_keyword()) =>
        {
            ("`()` is not a value", "a function that has nothing to give is `void`; a block that does nothing is `{}`")
        }
        [.., Comma]
            if follows_operand
                && enclosing(stuck)
                    .is_some_and(|(before, open)| open == OpenParen && !matches!(before, If | While)) =>
        {
            ("a tuple is written in square brackets", "write `[a, b]`")
        }
        [.., Semicolon]
            if follows_operand
                && matches!(enclosing(stuck), Some((_, OpenBracket | OpenList | OpenArray)))
                && super::recovery::separates_elements(stuck.tokens, stuck.at) =>
        {
            ("elements are separated by commas", "write `#[1, 2]` for a list, or `[|1, 2|]` for an array")
        }
        [.., Name | CloseParen, FatArrow] if follows_operand && stuck.expects(";") && !stuck.expects("++") => {
            ("a lambda starts with `fun`", "write `fun (x) => ...`")
        }
        [.., If] if stuck.wants_operand() => ("`if` is a statement, and has no value", "write `condition ? a : b`"),
        [.., In, _] if stuck.expects("{") && !stuck.wants_operand() => (
            "as a statement, `let ... in` takes a block",
            "end the `let` with `;` in place of `in`: it binds to the end of the block",
        ),
        [.., Name, Name]
            if matches!(stuck.word(-1), "list" | "array" | "option")
                && stuck.kind(-2) != Greater
                && !stuck.starts_line() =>
        {
            ("a type's arguments go in angle brackets before it", "write `<int>list`")
        }
        [_, DoubleColon, Name, next] if next.is_atom() && follows_operand && !stuck.starts_line() => {
            ("a function's arguments go in parentheses", "write `List::map(items, f)`")
        }
        [_, before, Name, Int | Float | Char | String | StringHead | True | False]
            if follows_operand
                && !stuck.starts_line()
                && matches!(before, Assign | FatArrow | Return | Semicolon | OpenBrace | CloseBrace) =>
        {
            match is_capitalised(stuck.word(-1)) {
                true => ("a constructor's payload goes in square brackets", "write `Some[x]`"),
                false => ("a function's arguments go in parentheses", "write `f(a, b)`"),
            }
        }
        _ => return None,
    })
}

fn is_after_try(stuck: &Stuck) -> bool {
    (-24..0).rev().map(|offset| stuck.kind(offset)).take_while(|&kind| kind != Semicolon).any(|kind| kind == Try)
}

/// Whether the parser took the body in `fun (x) -> x + 1` for a result type.
fn is_in_lambda_result(stuck: &Stuck) -> bool {
    let Some(arrow) = (-3..0).find(|&at| stuck.kind(at) == Arrow && stuck.kind(at - 1) == CloseParen) else {
        return false;
    };
    let parameters = (arrow - 24..arrow).rev().find(|&at| stuck.kind(at) == OpenParen);
    parameters.is_some_and(|open| stuck.kind(open - 1) == Fun)
        && !["=>", "{"].iter().any(|body| rest_of_line(stuck).contains(body))
}

fn rest_of_line<'a>(stuck: &Stuck<'a>) -> &'a str {
    stuck.text[stuck.token(0).start as usize..].lines().next().unwrap_or_default()
}

fn from_c(stuck: &Stuck) -> Option<Advice> {
    const ARRAY: Advice = (
        "an array's type is written `<int>array`",
        "write `<int, 0..9>array a;`, or `<int>array a = Array::make(10, 0);`",
    );
    let follows_operand = stuck.follows_operand();
    let wants_operand = stuck.wants_operand();
    let is_declaring = !follows_operand && !wants_operand && !stuck.follows_pattern();
    Some(match [-3, -2, -1, 0].map(|offset| stuck.kind(offset)) {
        [.., Name, OpenBracket] if is_declaring => ARRAY,
        [Name, OpenBracket, CloseBracket, Name] if !stuck.starts_line() => ARRAY,
        [.., Name, Star] if is_declaring => C_POINTER,
        [_, Name, Star, CloseParen] => C_POINTER,
        [_, _, Star, Name] if is_declaring => {
            ("Lam has no `*` to follow a pointer", "write `p[0]`; structs need no following")
        }
        [.., Star] if wants_operand && stuck.kind(1) == Name && stuck.kind(-1) != Star => {
            ("Lam has no `*` to follow a pointer", "write `p[0]`; structs need no following")
        }
        [OpenParen, Name, CloseParen, next] if next.is_atom() && follows_operand && !stuck.kind(-4).ends_operand() => {
            ("a conversion is written like a call", "write `int(x)` or `float(n)`")
        }
        [.., Increment | Decrement] if wants_operand => {
            ("`++` and `--` come after the variable", "write `x++;`, as a statement of its own")
        }
        [.., Increment | Decrement] if follows_operand => {
            ("`++` and `--` are statements, and have no value", "write `x++;` on its own, before or after this")
        }
        [.., Assign] if follows_operand && matches!(enclosing(stuck), Some((If | While, OpenParen))) => {
            ("a condition cannot assign", "compare with `==`, or assign in a statement before this")
        }
        [.., Assign | Update] if follows_operand => (
            "an assignment is a statement, and has no value",
            "compare with `==`; a lambda that assigns needs a block, as in `fun () { n = 1; }`",
        ),
        [_, Name, Colon, _] if stuck.expects("do") && !stuck.wants_statement() => (
            "only a loop can have a label",
            "there is no `goto`: use `break label;`, `continue label;`, `return` or an exception",
        ),
        [.., Colon] if matches!(enclosing(stuck), Some((For, OpenParen))) => {
            ("a loop over elements uses `in`", "write `for (x in items)`")
        }
        [.., Struct | Union] if stuck.kind(1) == Name && stuck.kind(2) != OpenBrace && stuck.wants_type() => {
            ("a type is named without `struct` or `union`", "write `point p`")
        }
        [.., Typedef, Struct | Union] => {
            ("a struct needs no `typedef`", "write `struct point { int x, y; }`; its type is `point`")
        }
        [.., Name, Less] if is_declaring => {
            ("a type's arguments come before its name", "write `<int>list`, or `struct <'a>box`")
        }
        [_, Const, Name, Assign] => ("a constant needs a type", "write `const int N = 8;`, or `_` for the type"),
        [.., Range] if stuck.kind(1) == Dot && stuck.wants_type() => (
            "a function takes a fixed number of arguments",
            "pass a list or an array; wrap a variadic C function in a small C file",
        ),
        [.., If | While | For | ForIn, _] if stuck.expects("(") && !wants_operand => (
            "the header of an `if`, `while` or `for` goes in parentheses",
            "write `if (condition) ...`, or `for (x in items) ...`",
        ),
        [_, OpenBrace, _, Comma] | [.., OpenBrace, Dot] if stuck.expects("with") || stuck.kind(0) == Dot => (
            "a literal in braces is a struct, and names its fields",
            "write `{x = 1, y = 2}`, or `[|1, 2|]` for an array",
        ),
        _ => return None,
    })
}

/// Lam's own forms, in a place where they cannot stand.
fn misplaced(stuck: &Stuck) -> Option<Advice> {
    let is_in_pattern = stuck.expects("null") && !stuck.wants_operand();
    Some(match stuck.kind(0) {
        FatArrow if stuck.expects(":") && (stuck.follows_pattern() || stuck.kind(-1) == Default) => (
            "a switch that starts a statement has arms like `case pattern: statements`",
            "for its value, write `return switch ...;` or `let x = switch ...;`",
        ),
        Colon if stuck.expects("=>") && (stuck.follows_pattern() || stuck.kind(-1) == Default) => {
            ("a switch that gives a value has arms like `case pattern => value;`", "write `=>` in place of `:`")
        }
        FatArrow | OpenBrace if stuck.kind(-1) == CloseParen && stuck.expects("++") => (
            "a function inside another needs its result type",
            "write the type, or `_`, before its name; if this is a call, end it with `;`",
        ),
        Float if is_in_pattern || stuck.kind(-1) == Minus && !stuck.wants_operand() => {
            ("a float cannot be a pattern", "test it in a guard: `case x if x == 1.5`")
        }
        TypeVariable if stuck.wants_operand() => {
            ("single quotes hold one character", "write a string in double quotes")
        }
        OpenArray if is_in_pattern => ("an array cannot be a pattern", "test its `.length` and elements in a guard"),
        StringHead if is_in_pattern => ("a pattern cannot hold `${...}`", "test the string in a guard"),
        While | For | ForIn if stuck.wants_operand() && !stuck.starts_line() => (
            "this is a statement, and a value is needed here",
            "move it to a statement of its own, or into `do { ... }`",
        ),
        Return | Break | Continue | Raise if stuck.wants_operand() && !stuck.starts_line() => {
            ("this cannot follow a prefix operator", "put it in parentheses")
        }
        Exception if is_in_pattern => {
            ("`exception` stands only directly after `case`", "write `case exception A | B`, in an arm of its own")
        }
        Range | RangeBelow if stuck.follows_operand() && !stuck.expects("]") => (
            "a range stands only in the header of a `for`",
            "`Seq::range(low, high)` makes a sequence, and `List::range` a list",
        ),
        Struct | OptStruct | Record | Union | Class | Trait | Instance | Typedef | Exception | Import
            if stuck.wants_statement() && stuck.starts_line() =>
        {
            ("this can be defined only at the top level", "move it out of the function")
        }
        Comma | CloseBrace | Semicolon if stuck.wants_name() && is_in_union(stuck) => (
            "each constructor has a line of its own, with its payload's type first",
            "write `union shape { void Dot; float Circle; }`",
        ),
        Comma if stuck.expects("in") && matches!(enclosing(stuck), Some((For | ForIn, OpenParen))) => {
            ("a loop binds one pattern", "write `for ([key, value] in items)`")
        }
        Comma if stuck.follows_operand() && matches!(stuck.kind(1), Case | Default) => {
            ("an arm ends with `;`", "write `case pattern => value;`")
        }
        String | StringHead
            if matches!(stuck.kind(-1), String | StringTail) && stuck.follows_operand() && !stuck.expects("link") =>
        {
            ("strings side by side are not joined", "put `+` between them, or `,` if they are separate")
        }
        OpenBrace
            if stuck.follows_operand()
                && stuck.kind(-1) == Name
                && stuck.kind(1) == Name
                && stuck.kind(2) == Assign
                && matches!(stuck.kind(-2), Assign | Return | FatArrow) =>
        {
            ("a struct literal has no name before it", "write `{x = 1}`, or `new name { x = 1 }` for a class")
        }
        Pub if stuck.expects("}") => (
            "only a top-level definition can be `pub`",
            "a `pub` type shows all of its fields, constructors and methods",
        ),
        Else if stuck.wants_statement() => {
            ("this `else` has no `if`", "several statements after an `if` need braces, and no `;` follows the `}`")
        }
        _ => return None,
    })
}

fn is_in_union(stuck: &Stuck) -> bool {
    let open = stuck.open_brackets().next().filter(|&open| stuck.tokens[open].kind == OpenBrace).unwrap_or(0);
    let head = stuck.tokens[..open].iter().rev().map(|token| token.kind);
    head.take_while(|kind| !matches!(kind, Semicolon | OpenBrace | CloseBrace)).any(|kind| kind == Union)
}
