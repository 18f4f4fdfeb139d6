//! Takes bounds checks out of counted loops.
//!
//! A check of the counter against the loop's own bound just goes. For the others there is *loop versioning*: an
//! innermost loop gets a copy without them, behind a guard that tests each at the first and at the last iteration.
//! Nothing in the copy can raise, so the C compiler is free to vectorise it.
//!
//! ```text
//! // Before: both indexes are checked at every iteration.
//! for (i in 0..<a.length) a[i] = b[i + 1];
//!
//! // After
//! if (0 < a.length && 1 < b.length && a.length < b.length)
//!     for (i in 0..<a.length) a[i] = b[i + 1];        // checks nothing
//! else
//!     for (i in 0..<a.length) a[i] = b[i + 1];        // checks `b[i + 1]`, and raises where it always did
//! ```
//!
//! In the IR, a check is a `Raise` whose condition was computed by `Op::Outside`.

mod guard;

use crate::ir::{Atom, Block, Builder, Expr, Function, LocalId, Op, Program, Stmt};
use crate::ir::{each_block_mut, each_stmt, each_stmt_mut};
use crate::options::Options;
use crate::types::Type;
use guard::{Changes, Guard, Lengths, Proof};
use rustc_hash::FxHashSet;

/// In statements.
const LARGEST_COPIED_LOOP: usize = 150;

pub fn run(program: &mut Program<'_>, _: &Options) {
    for id in program.live_functions() {
        let mut builder = Builder { function: program.functions[id].take() };
        let mut body = builder.open();
        let lengths = known_lengths(&builder.function, &body);
        each_block_mut(&mut body, &mut |block| {
            for statement in block {
                drop_implied_checks(&builder.function, statement);
                if let Some(versions) = version_loop(program, &mut builder, &lengths, statement) {
                    *statement = versions;
                }
            }
        });
        builder.close(body);
        program.functions[id] = builder.function;
    }
}

fn is_immutable(function: &Function, atom: Atom) -> bool {
    atom.as_local().is_none_or(|local| !function.locals[local].mutable)
}

fn known_lengths(function: &Function, body: &Block) -> Lengths {
    let mut lengths = Lengths::default();
    each_stmt(body, &mut |statement| {
        let array_and_length = match *statement {
            Stmt::Let(length, Expr { op: Op::Length, ref args }) => [args[0], length.into()],
            // The simplifier puts the operand in the place of a new array's length.
            Stmt::Let(array, Expr { op: Op::NewArray(_), ref args }) => [array.into(), args[0]],
            _ => return,
        };
        if array_and_length.iter().all(|&atom| is_immutable(function, atom)) {
            lengths.insert(array_and_length);
        }
    });
    lengths
}

/// In a loop from a constant that is not negative up to `n`, drops the checks of the counter against `n`.
fn drop_implied_checks(function: &Function, statement: &mut Stmt) {
    let &mut Stmt::For { counter, bounds: [from, to], inclusive: false, ref mut body, .. } = statement else { return };
    if from.as_integer().is_none_or(|from| from < 0) || !is_immutable(function, to) {
        return;
    }
    let never_true = Expr::new(Op::Outside, [counter.into(), to]);
    let mut conditions = FxHashSet::default();
    each_stmt(body, &mut |statement| {
        if let Stmt::Let(condition, test) = statement
            && *test == never_true
            && !function.locals[*condition].mutable
        {
            conditions.insert(*condition);
        }
    });
    drop_checks(body, &conditions);
}

fn drop_checks(block: &mut Block, conditions: &FxHashSet<LocalId>) {
    let is_dropped = |statement: &Stmt| raise_condition(statement).is_some_and(|local| conditions.contains(&local));
    each_block_mut(block, &mut |block| block.retain(|statement| !is_dropped(statement)));
}

/// The local that decides whether a statement raises.
fn raise_condition(statement: &Stmt) -> Option<LocalId> {
    if let Stmt::Raise(_, atoms) = statement { atoms[0].as_local() } else { None }
}

/// For a counted loop whose checks a guard can test beforehand, gives this:
///
/// ```text
/// block done:
///     block failed:
///         the guard, which may break to `failed`
///         the loop without those checks
///         break done
///     the original loop
/// ```
fn version_loop(program: &Program<'_>, builder: &mut Builder, lengths: &Lengths, original: &Stmt) -> Option<Stmt> {
    let &Stmt::For { counter, bounds, inclusive, ref body, .. } = original else { return None };
    let changes = Changes::of(program, &builder.function, body);
    if changes.is_complex || changes.size > LARGEST_COPIED_LOOP || builder.function.locals[counter].ty != Type::INT {
        return None;
    }
    let (done, failed) = (builder.label(), builder.label());
    let outer = builder.open();
    let mut guard = Guard::new(program, builder, lengths, changes, failed);
    guard.note_counter(counter, bounds, inclusive);
    each_stmt(body, &mut |statement| guard.note_statement(statement));
    let proof = guard.finish();

    let mut unchecked = unchecked_copy(original, &proof);
    builder.function.rename_apart(&mut unchecked);
    builder.function.body.append(&mut unchecked);
    builder.push(Stmt::Break(done));
    let guarded = builder.close(outer);
    if proof.false_conditions.is_empty() {
        return None;
    }
    Some(Stmt::Labeled(done, vec![Stmt::Labeled(failed, guarded), original.clone()]))
}

fn unchecked_copy(original: &Stmt, proof: &Proof) -> Block {
    let mut copy = vec![original.clone()];
    drop_checks(&mut copy, &proof.false_conditions);
    // C cannot tell that a string never changes, so it would read an element again after each store.
    each_stmt_mut(&mut copy, &mut |statement| {
        if let Stmt::Let(local, read @ Expr { op: Op::Element, .. }) = statement
            && let Some(value) = proof.invariant(*local)
        {
            *read = value.into();
        }
    });
    copy
}
