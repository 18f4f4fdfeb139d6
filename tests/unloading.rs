//! Shared libraries that a host loads, calls and unloads.

mod common;

use common::{Folder, run};

fn build() -> Folder {
    let sources = [("plugin.lam", include_str!("unloading/plugin.lam")), ("host.c", include_str!("unloading/host.c"))];
    let folder = Folder::with(&sources);
    for name in ["libone.so", "libtwo.so"] {
        folder.lamc(&["build", "plugin.lam", "-O0", "--lib", "-o", name]).success();
    }
    run(folder.command("cc").args(["host.c", "-ldl", "-pthread", "-o", "host"])).success();
    folder
}

#[test]
fn unloading_leaks_nothing_and_harms_nobody() {
    let folder = build();
    for case in ["alone", "outlived", "owner_closed_first", "beside_another"] {
        let outcome = run(folder.command("./host").arg(case));
        assert_eq!(outcome.status, Some(0), "{case}: {}", outcome.stderr);
    }
    assert_eq!(run(folder.command("./host").arg("close")).success(), "finalized\n");
    assert_eq!(run(folder.command("./host").arg("exit")).success(), "");
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_finds_no_block_left_after_unloading() {
    let options = ["-q", "--error-exitcode=9", "--leak-check=full", "--undef-value-errors=no", "./host", "close"];
    run(build().command("valgrind").args(options)).success();
}

/// Exit handlers that were registered before `main` run after the destructors, as they do at `dlclose`.
#[test]
fn a_library_that_starts_before_main_is_not_unloaded_at_exit() {
    let folder = build();
    let early = "#include \"one.h\"\n__attribute__((constructor)) void start(void) { work(1); say_when_finalized(); }";
    folder.write("early.c", early);
    folder.write("main.c", "int main(void) { return 0; }");
    let script = "cc -shared -fPIC early.c libone.so -o libearly.so; cc main.c -Wl,--no-as-needed -L. -learly; ./a.out";
    assert_eq!(folder.shell(script).success(), "");
}
