//! A host handles the exceptions and stack overflows of a library with `lam_try`.

mod common;

use common::{Folder, STRICT, run};

const LIBRARY: &str = include_str!("host_failures/failing.lam");

fn build(source: &str, library: &str, flags: &[&str]) -> Folder {
    let folder = Folder::with(&[("failing.lam", source)]);
    let mut command = folder.lamc_command(&["build", "failing.lam", "--lib", "-o", library]);
    run(command.args(flags).env("CFLAGS", STRICT)).success();
    folder
}

fn build_host(folder: &Folder, host: &str, library: &str) {
    folder.write("host.c", host);
    run(folder.command("cc").args(["-O1", "host.c", library, "-lm", "-pthread", "-o", "host"])).success();
}

fn check_host(library: &str, flags: &[&str]) {
    let folder = build(LIBRARY, library, flags);
    build_host(&folder, include_str!("host_failures/host.c"), library);
    let outcome = |case| run(folder.command("./host").arg(case).env("LD_LIBRARY_PATH", "."));
    for case in ["exports", "cleaning_up", "values", "nested", "at_once", "overflow"] {
        let outcome = outcome(case);
        assert_eq!(outcome.status, Some(0), "{case}: {}", outcome.stderr);
    }
    for case in ["unasked", "unasked_inside", "unasked_thread"] {
        outcome(case).failure(70, &["uncaught exception Division_by_zero", "raised at failing.lam:10"]);
    }
}

#[test]
fn a_host_handles_the_failures_of_an_archive() {
    check_host("./libfailing.a", &[]);
}

#[test]
fn a_host_handles_the_failures_of_an_unoptimised_shared_library() {
    check_host("./libfailing.so", &["-O0"]);
}

#[test]
#[ignore = "needs clang, and time to build a second runtime"]
fn a_host_handles_failures_under_clang_and_frequent_collections() {
    check_host("./libfailing.a", &["--cc", "clang"]);
    check_host("./libfailing.a", &["--gc-stress"]);
}

const STARTING_HOST: &str = r#"
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include "failing.h"
int main(int count, char **arguments) {
    if (count == 1) lam_try();
    assert(width() == 0);
    const struct lam_failure *failure = lam_end_try();
    assert(strcmp(failure->text, "Failure[\"no width\"]") == 0 && strcmp(failure->place, "failing.lam:2") == 0);
    setenv("WIDTH", "wide", 1);
    assert(width() == 4);
}
"#;

#[test]
fn a_library_whose_initialiser_failed_starts_again_at_the_next_call() {
    let source = r#"string setting = switch Sys::env("WIDTH") {
        case Some[text] => text; case None => raise Failure["no width"]; };
        export int width() => setting.length;"#;
    let folder = build(source, "libfailing.a", &[]);
    build_host(&folder, STARTING_HOST, "libfailing.a");
    run(folder.command("./host").env_remove("WIDTH")).success();
    run(folder.command("./host").arg("unasked").env_remove("WIDTH")).failure(70, &["Failure[\"no width\"]"]);
}

#[test]
fn only_what_can_fail_in_a_library_pays() {
    let pays = |source: &str, flags: &[&str]| {
        let folder = Folder::with(&[("t.lam", source)]);
        let c = run(folder.lamc_command(&["emit-c", "t.lam"]).args(flags)).success();
        ["lam_host_is_trying", "lam_stack_is_full", "lam_enter"].map(|name| c.contains(name))
    };
    let recursive = "export int fib(int n) => n < 2 ? n : fib(n - 1) + fib(n - 2); void main() {}";
    assert_eq!(pays("export int area(int a, int b) => a * b;", &["--lib"]), [false, false, false]);
    assert_eq!(pays("export int ratio(int a, int b) => a / b;", &["--lib"]), [true, false, false]);
    assert_eq!(pays(recursive, &["--lib"]), [true, true, false]);
    assert_eq!(pays(recursive, &[]), [false, false, false]);
}

const SCRIPT: &str = "
import concurrent.futures, ctypes
library = ctypes.CDLL('./libfailing.so')
library.lam_end_try.restype = ctypes.POINTER(ctypes.c_char_p)

def checked(function, *arguments):
    library.lam_try()
    result = function(*arguments)
    if failure := library.lam_end_try():
        raise RuntimeError(f'{failure[0].decode()} at {failure[1].decode()}')
    return result

with concurrent.futures.ThreadPoolExecutor(3) as pool:
    calls = [(library.quotient, 1, 0), (library.deep, 10**9), (library.quotient, 6, 3)]
    for outcome in [pool.submit(checked, *call) for call in calls]:
        print(outcome.exception() or outcome.result())";

#[test]
#[ignore = "needs Python"]
fn python_turns_failures_into_its_own_exceptions() {
    let folder = build(LIBRARY, "libfailing.so", &[]);
    let output = run(folder.command("python3").args(["-c", SCRIPT])).success();
    assert_eq!(output, "Division_by_zero at failing.lam:10\nStack_overflow at failing.lam:70\n2\n");
}
