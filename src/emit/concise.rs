//! Shorter ways to say the same in C. Each rewrite looks at one or two statements, whose inner blocks are done already.

use super::c::{self, Expr, Stmt};
use crate::ir::RuntimeFunction;
use crate::types::Type;

/// An `if` stays one where its `?:` would be wider than this, or its condition wider than a few lines.
const WIDEST_CONDITIONAL: usize = 96;
const WIDEST_CONDITION: usize = 400;
/// A deeper statement is not moved into an `else`, since C compilers limit nesting.
const DEEPEST_MOVED: usize = 3;

pub fn if_statement(condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>) -> Stmt {
    let statement = match then.is_empty() {
        true => Stmt::when(condition.negated(), otherwise),
        false => Stmt::If(condition, then, otherwise),
    };
    joined_conditions(&statement).or_else(|| chosen_assignment(&statement)).unwrap_or(statement)
}

/// Merges neighbouring statements. `result` is the function's result type.
pub fn shorten(block: Vec<Stmt>, result: Type) -> Vec<Stmt> {
    let mut shortened: Vec<Stmt> = Vec::with_capacity(block.len());
    for statement in block {
        let previous = shortened.last();
        let merged =
            previous.and_then(|it| chosen_return(it, &statement, result).or_else(|| initialised(it, &statement)));
        if merged.is_some() {
            shortened.pop();
        }
        shortened.push(merged.unwrap_or(statement));
    }
    while shortened.pop_if(|last| matches!(last, Stmt::Comment(_))).is_some() {}
    shortened
}

/// `if (c) { a; goto end; } b; end:` becomes `if (c) a; else b;`, without the label. `end` would come last in `block`,
/// and the statements from `start` on are the scope of their variables. Gives whether that was their shape.
pub fn goto_to_else(block: &mut Vec<Stmt>, start: usize, end: &str) -> bool {
    let goto = Stmt::Goto(end.to_owned());
    let skips_rest = |statement: &Stmt| statement.as_when().is_some_and(|(_, body)| body.last() == Some(&goto));
    let can_move = |statement: &Stmt| !skips_rest(statement) && is_shallow(statement, DEEPEST_MOVED);
    let Some(fork) = (start..block.len()).rfind(|&place| !can_move(&block[place])) else { return false };
    if !skips_rest(&block[fork]) {
        return false;
    }
    let rest = block.split_off(fork + 1);
    let Some(Stmt::If(condition, mut then, _)) = block.pop() else { unreachable!("it skips the rest") };
    then.pop();
    block.push(if_statement(condition, then, rest));
    true
}

/// `for (;;) { a; if (c) break; }` becomes `do { a; } while (!c);`.
pub fn do_while(mut statement: Stmt) -> Stmt {
    let Stmt::For { init: None, condition: None, step, body } = &mut statement else { return statement };
    let Some((leaves, [Stmt::Break])) = body.last().and_then(Stmt::as_when) else { return statement };
    // In a `do`, the test is outside the body's scope and its `#line`s, and a `continue` would not skip it.
    let is_in_the_way = |it: &Stmt| {
        it.declared_name().is_some_and(|name| leaves.mentions(name)) || matches!(it, Stmt::Line(_)) || continues(it)
    };
    if !step.is_empty() || body.iter().any(is_in_the_way) {
        return statement;
    }
    let condition = leaves.clone().negated();
    body.pop();
    body.pop_if(|last| matches!(last, Stmt::Comment(_)));
    Stmt::DoWhile(std::mem::take(body), condition)
}

/// Whether a statement has a `continue` of the loop around it.
fn continues(statement: &Stmt) -> bool {
    match statement {
        Stmt::If(_, then, otherwise) => then.iter().chain(otherwise).any(continues),
        Stmt::Switch(_, cases) => cases.iter().flat_map(|case| &case.body).any(continues),
        _ => *statement == Stmt::Continue,
    }
}

/// Whether a statement nests only `if`s, no deeper than this, and has no label.
fn is_shallow(statement: &Stmt, depth: usize) -> bool {
    match statement {
        Stmt::If(_, then, otherwise) => depth > 0 && then.iter().chain(otherwise).all(|it| is_shallow(it, depth - 1)),
        Stmt::Switch(..) | Stmt::For { .. } | Stmt::DoWhile(..) | Stmt::Label(_) => false,
        _ => true,
    }
}

/// `if (a) { if (b) x; }` becomes `if (a && b) x;`.
fn joined_conditions(statement: &Stmt) -> Option<Stmt> {
    let (outer, body) = statement.as_when()?;
    let [only] = c::without_comments(body)[..] else { return None };
    let (inner, body) = only.as_when()?;
    let fits = outer.width() + inner.width() <= WIDEST_CONDITION;
    fits.then(|| Stmt::when(outer.clone().logical("&&", inner.clone()), body.to_vec()))
}

/// `if (c) x = a; else x = b;` becomes `x = c ? a : b;`.
fn chosen_assignment(statement: &Stmt) -> Option<Stmt> {
    let Stmt::If(condition, then, otherwise) = statement else { return None };
    let ([then], [otherwise]) = (&then[..], &otherwise[..]) else { return None };
    let ((variable @ Expr::Word(_), first), (other, second)) = (then.as_assignment()?, otherwise.as_assignment()?)
    else {
        return None;
    };
    let is_simple = variable == other && fits_in_conditional([condition, first, second]);
    is_simple.then(|| variable.clone().assign(condition.clone().conditional(first.clone(), second.clone())))
}

/// `if (c) return a; return b;` becomes `return c ? a : b;`.
fn chosen_return(previous: &Stmt, statement: &Stmt, result: Type) -> Option<Stmt> {
    let (condition, [Stmt::Return(Some(first))]) = previous.as_when()? else { return None };
    let Stmt::Return(Some(second)) = statement else { return None };
    // A call may be a tail call, which has to stay in plain sight of the C compiler.
    let is_simple = fits_in_conditional([condition, first, second])
        && !first.calls_program()
        && !second.calls_program()
        && !tests_for_exception(condition);
    is_simple.then(|| Stmt::Return(Some(condition.clone().choose(first.clone(), second.clone(), result))))
}

/// Such a test reads best as a line of its own, which the eye can skip.
fn tests_for_exception(condition: &Expr) -> bool {
    let tests = [RuntimeFunction::IsRaised, RuntimeFunction::Unlikely];
    tests.iter().any(|test| condition.callee() == Some(test.signature().c_name))
}

fn fits_in_conditional(parts: [&Expr; 3]) -> bool {
    parts.iter().map(|part| part.width()).sum::<usize>() <= WIDEST_CONDITIONAL
        && !parts.iter().any(|part| matches!(part, Expr::Conditional(_)))
}

/// `T x; x = a;` becomes `T x = a;`.
fn initialised(previous: &Stmt, statement: &Stmt) -> Option<Stmt> {
    let Stmt::Declare(declaration, None) = previous else { return None };
    let (Expr::Word(variable), value) = statement.as_assignment()? else { return None };
    (previous.declared_name() == Some(variable)).then(|| Stmt::Declare(declaration.clone(), Some(value.clone())))
}
