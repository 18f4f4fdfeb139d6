//! The verifier catches each kind of broken IR. A test takes a real program after some stage, and then breaks it.

use crate::{analyse, optimised};
use lamc::internal::ir::{Atom, Expr, Function, Linkage, Op, Phase, Program, RuntimeFunction, Stmt, Storage};
use lamc::internal::ir::{Label, StaticId, each_stmt_mut};
use lamc::internal::types::Type;
use lamc::{Entry, Options};

/// Asserts that the program is valid after `stage`, and that after `damage` the verifier's message holds `expected`.
#[track_caller]
fn assert_caught(source: &str, stage: &str, damage: impl Fn(&mut Program<'_>), expected: &str) {
    let analysis = analyse(source);
    let options = Options { entry: Entry::Library, disabled_passes: vec!["inline".into()], ..optimised() };
    let mut outcome = None;
    let mut inspect = |name: &str, program: &Program<'_>| {
        if name == stage && outcome.is_none() {
            let mut damaged = program.clone();
            damage(&mut damaged);
            outcome = Some(damaged.verify());
        }
    };
    lamc::internal::generate_inspecting(&analysis.program, &analysis.sources, &options, &mut inspect).unwrap();
    let fault = outcome.expect("the stage runs").expect_err("the damage is noticed");
    assert!(fault.contains(expected), "{fault}");
}

fn claim(phase: Phase) -> impl Fn(&mut Program<'_>) {
    move |program| program.phase = phase
}

fn function_named<'p>(program: &'p mut Program<'_>, name: &str) -> &'p mut Function {
    let id = program.live_functions().into_iter().find(|&id| program.function_name(id) == name);
    &mut program.functions[id.expect("the program has such a function")]
}

/// Puts a statement at the start of the function `f`.
fn prepend(statement: Stmt) -> impl Fn(&mut Program<'_>) {
    move |program| function_named(program, "f").body.insert(0, statement.clone())
}

fn change_calls_in_f(change: impl Fn(&mut Expr)) -> impl Fn(&mut Program<'_>) {
    move |program| {
        each_stmt_mut(&mut function_named(program, "f").body, &mut |statement| {
            if let Some(call @ Expr { op: Op::Call(_) | Op::Extern(_), .. }) = statement.expr_mut() {
                change(call);
            }
        });
    }
}

fn runtime_call<const N: usize>(function: RuntimeFunction, args: [Atom; N]) -> Stmt {
    Stmt::Do(Expr::new(Op::Runtime(function), args))
}

const CALLS: &str = "int twice(int n) => n + n; export int f(int n) => twice(n) + 1;";

#[test]
fn a_call_with_an_extra_argument() {
    let add_argument = || change_calls_in_f(|call| call.args.push(Atom::TRUE));
    assert_caught(CALLS, "lower", add_argument(), "(int, bool), not (int)");
    let calls_c = r#"extern "stdlib.h" { int labs(int n); } export int f(int n) => labs(n);"#;
    assert_caught(calls_c, "lower", add_argument(), "(int, bool), not (int)");
}

#[test]
fn a_runtime_call_that_does_not_fit_its_signature() {
    for (call, expected) in [
        (runtime_call(RuntimeFunction::TextChar, []), "`lam_text_char` takes [Char]"),
        (runtime_call(RuntimeFunction::TextChar, [Atom::int(1)]), "`lam_text_char` takes [Char]"),
        (runtime_call(RuntimeFunction::TextUnsigned, [Atom::int(1)]), "takes [Unsigned]"),
        (runtime_call(RuntimeFunction::TextPointer, [Atom::int(1)]), "takes [Address]"),
        (runtime_call(RuntimeFunction::TextLiteral, [Atom::zero(Type::STRING)]), "takes [Literal]"),
    ] {
        assert_caught(CALLS, "lower", prepend(call), expected);
    }
}

#[test]
fn a_jump_without_its_label() {
    assert_caught(CALLS, "lower", prepend(Stmt::Break(Label(9))), "no Label(9)");
    let continues_block = Stmt::Labeled(Label(9), vec![Stmt::Continue(Label(9))]);
    assert_caught(CALLS, "lower", prepend(continues_block), "no loop Label(9)");
}

#[test]
fn a_local_that_is_read_before_it_is_declared() {
    assert_caught(CALLS, "lower", |program| function_named(program, "f").body.reverse(), "outside its scope");
}

#[test]
fn a_call_that_still_carries_its_site_after_lowering() {
    let add_site = change_calls_in_f(|call| call.op = Op::CallAt(call.op.function().unwrap(), StaticId::new(0)));
    assert_caught(CALLS, "lower", add_site, "CallAt must be gone");
}

#[test]
fn a_try_or_raise_after_unwinding() {
    let raises = "export int f(int n) => 10 / n;";
    assert_caught(raises, "stack", claim(Phase::Unwound), "Raise must be gone");
    let tries = "export int f(int n) { try { return 10 / n; } with { default: return 0; } }";
    assert_caught(tries, "stack", claim(Phase::Unwound), "Try must be gone");
}

#[test]
fn a_raise_through_the_runtime_before_unwinding() {
    let raises = "export int f(int n) => 10 / n;";
    assert_caught(raises, "unwinding", claim(Phase::StackStorage), "Fail comes before phase Unwound");
}

const CLOSURE: &str = "export *(int) -> int f(int n) => fun (m) => m + n;";

#[test]
fn a_function_without_its_linkage_after_entry_points() {
    assert_caught(CLOSURE, "lower", claim(Phase::EntryPoints), "has linkage Internal, not Closure");
    let constant_closure = "export *(int) -> int f() => fun (m) => m + 1;";
    assert_caught(constant_closure, "lower", claim(Phase::EntryPoints), "has linkage Internal, not Closure");
    let method = "class shape { virtual int sides() => 0; } export shape f() => new shape {};";
    assert_caught(method, "lower", claim(Phase::EntryPoints), "has linkage Internal, not Method");
}

#[test]
fn a_direct_call_of_a_function_with_a_fixed_convention() {
    let make_callback = |program: &mut Program<'_>| function_named(program, "twice").linkage = Linkage::Callback;
    assert_caught(CALLS, "entry-points", make_callback, "has linkage Callback, not Internal");
}

#[test]
fn a_linkage_before_entry_points() {
    assert_caught(CLOSURE, "entry-points", claim(Phase::Lowered), "comes before phase EntryPoints");
}

#[test]
fn a_cell_that_changes_too_early() {
    let source = "export <int>list f(int n) => n == 0 ? #[] : #[n, ..f(n - 1)];";
    assert_caught(source, "tail-cons", claim(Phase::EntryPoints), "comes before phase MutableCells");
}

#[test]
fn a_tail_call_constraint_too_early() {
    let source = "*(int) -> int next = fun (n) => n; export int f() { next = fun (n) => next(n); return next(1); }";
    assert_caught(source, "sibling-calls", claim(Phase::MutableCells), "comes before phase SiblingCalls");
}

const FLAT: &str = "<int>option half(int n) => n > 0 ? Some[n] : None; export bool f(int n) => half(n) == None;";

#[test]
fn flat_storage_before_flatten() {
    assert_caught(FLAT, "flatten", claim(Phase::SiblingCalls), "Flat comes before phase FlatStorage");
}

#[test]
fn a_flat_result_under_a_fixed_convention() {
    let make_method = |program: &mut Program<'_>| {
        let half = function_named(program, "half");
        assert_eq!(half.result_storage, Storage::Flat);
        half.linkage = Linkage::Method;
    };
    assert_caught(FLAT, "flatten", make_method, "fixed convention takes or gives a flat value");
}

#[test]
fn stack_storage_before_its_pass() {
    let source = "struct counter { int count; } void bump(counter c) { c.count++; }
        export int f(int n) { counter c = {count = n}; bump(c); return c.count; }";
    assert_caught(source, "stack", claim(Phase::FlatStorage), "Stack comes before phase StackStorage");
}
