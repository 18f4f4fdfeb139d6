//! The module `Jump`, with C libraries that report errors by `longjmp`.

mod common;

use common::{Folder, STRICT, run};

const SKIPPED_FINALLY: &str = "C jumped out of a callback that had a `finally` to run";
const EVERY_BUILD: [&[&str]; 5] = [&[], &["-O0"], &["--cc", "clang"], &["--cc", "clang", "-O0"], &["--gc-stress"]];

fn build(source: &str, flags: &[&str]) -> Folder {
    let folder = Folder::with(&[("main.lam", source), ("mock.h", include_str!("jumps/mock.h"))]);
    run(folder.lamc_command(&["build", "main.lam", "-o", "program"]).args(flags).env("CFLAGS", STRICT)).success();
    folder
}

fn check_mocks(flags: &[&str]) {
    let folder = build(include_str!("jumps/mocked.lam"), flags);
    let outcome = |case| run(folder.command("./program").arg(case));
    let odd = "odd at main.lam:21";
    let expected = format!("4\n{odd}\n{odd}\n{{first = 1, second = 2}}\n{odd}\n{odd}\nstill 50\n5\n");
    assert_eq!(outcome("errors").success(), expected);
    assert_eq!(outcome("tasks").success(), "[[|1000, 1000, 1000|], Some[\"kept 99\"]]\n");
    assert_eq!(outcome("jumped_over").success(), "[Vec[1, 19000], Some[\"kept 99\"]]\n");
    outcome("skipped_finally").failure(70, &[SKIPPED_FINALLY]);
    outcome("unguarded").failure(70, &["uncaught exception Mock_error[\"odd\"]"]);
    outcome("plain_raise").failure(70, &["uncaught exception Not_found"]);
}

#[test]
fn mocks_jump_both_ways() {
    check_mocks(&[]);
}

#[test]
fn mocks_jump_both_ways_in_an_unoptimised_program() {
    check_mocks(&["-O0"]);
}

#[test]
fn mocks_jump_both_ways_in_several_units_with_lines() {
    check_mocks(&["-O0", "-g", "--force-units", "3"]);
}

#[test]
#[ignore = "needs clang, and time to build a second runtime"]
fn mocks_jump_both_ways_under_clang_and_frequent_collections() {
    EVERY_BUILD[2..].iter().for_each(|flags| check_mocks(flags));
}

const LIBRARY: &str = r#"extern "mock.h" {
    void set_error_handler(extern *(<const char>ptr) -> void handler);
    int halve(int n);
}
export int half(int n) {
    set_error_handler(fun (message) => Jump::out(Failure[Ptr::to_string(message)]));
    return Jump::guard(fun () => halve(n));
}"#;

const HOST: &str = r#"#include <stdio.h>
#include "halves.h"
int main(void) {
    lam_try();
    half(3);
    printf("%s", lam_end_try()->text);
    printf(" %d\n", (int)half(4));
}"#;

#[test]
fn an_error_of_c_passes_through_a_library_to_its_host() {
    let folder = Folder::with(&[("halves.lam", LIBRARY), ("mock.h", include_str!("jumps/mock.h")), ("host.c", HOST)]);
    folder.lamc(&["build", "halves.lam", "--lib"]).success();
    run(folder.command("cc").args(["host.c", "libhalves.a", "-lm", "-o", "host"])).success();
    assert_eq!(run(&mut folder.command("./host")).success(), "Failure[\"odd\"] 2\n");
}

#[test]
fn a_program_that_does_not_use_the_module_has_no_trace_of_it() {
    let source = r#"extern "stdlib.h" { int labs(int n); }
        void main() { try { println(labs(-1)); } finally { println(2); } }"#;
    let c = Folder::with(&[("main.lam", source)]).lamc(&["emit-c", "main.lam"]).success();
    for name in ["lam_is_guarded", "lam_take_escaped", "lam_open_finally"] {
        assert!(!c.contains(name), "it has {name}");
    }
}

#[test]
#[ignore = "needs Lua 5.4, pkg-config and clang"]
fn lua_jumps_over_callbacks() {
    let scripts = [
        "return add_share(2)",
        "return add_share(0)",
        "return select(2, pcall(add_share, {}))",
        "return select(2, pcall(check_each))",
        "for i = 1, 3000 do pcall(add_share, 'x'); pcall(add_share, 0); pcall(add_share, 10) end return add_share(1)",
        "return coroutine.wrap(function () return select(2, pcall(add_share, 0)) end)()",
    ];
    let expected = r#"5
Division_by_zero
bad argument #1 to 'add_share' (number expected, got table)
bad argument #1 to 'check_each' (number expected, got no value)
3015
Division_by_zero
Vec["name 0", "name 1", "name 2", "name 3", "name 4", "name 5"]
"#;
    for flags in EVERY_BUILD {
        let folder = build(include_str!("jumps/lua.lam"), flags);
        assert_eq!(run(folder.command("./program").args(scripts)).success(), expected, "{flags:?}");
        run(folder.command("./program").arg("check_while_locked()")).failure(70, &[SKIPPED_FINALLY]);
    }
}
