//! Lam code that C calls from threads of its own.

mod common;

use common::{Folder, STRICT, run};

const CASES: [&str; 8] =
    ["at_once", "locals", "blocked_closure", "spinning", "handed_over", "many_brief_threads", "forks", "tail_calls"];

fn build_library(name: &str, flags: &[&str]) -> Folder {
    let sources =
        [("shared.lam", include_str!("threaded_hosts/shared.lam")), ("host.c", include_str!("threaded_hosts/host.c"))];
    let folder = Folder::with(&sources);
    run(folder.lamc_command(&["build", "shared.lam", "--lib", "-o", name]).args(flags).env("CFLAGS", STRICT)).success();
    folder
}

fn check_host(library: &str, flags: &[&str]) {
    let folder = build_library(library, flags);
    run(folder.command("cc").args(["-O2", "host.c", library, "-lm", "-pthread", "-o", "host"])).success();
    for case in CASES {
        let outcome = run(folder.command("./host").arg(case).env("LD_LIBRARY_PATH", "."));
        assert_eq!(outcome.status, Some(0), "{case}: {}", outcome.stderr);
    }
}

#[test]
fn any_thread_calls_an_archive() {
    check_host("./libshared.a", &[]);
}

#[test]
fn any_thread_calls_an_unoptimised_shared_library() {
    check_host("./libshared.so", &["-O0"]);
}

#[test]
#[ignore = "needs time to build a second runtime"]
fn any_thread_calls_a_library_that_collects_very_often() {
    check_host("./libshared.a", &["--gc-stress"]);
}

#[test]
#[ignore = "needs Python"]
fn a_thread_pool_of_python_calls_a_shared_library() {
    let script = "
import concurrent.futures, ctypes
shared = ctypes.CDLL('./libshared.so')
with concurrent.futures.ThreadPoolExecutor(6) as pool:
    print(sum(pool.map(shared.fresh_size, [15] * 200)))";
    let folder = build_library("libshared.so", &[]);
    assert_eq!(run(folder.command("python3").args(["-c", script])).success(), format!("{}\n", 200 * 65535));
}

const CALLBACKS: &str = r#"
extern "pthread.h" {
    i32 pthread_create(<u64>ptr thread, <const void>ptr how, extern *(<void>ptr) -> <void>ptr body, <void>ptr it);
    i32 pthread_join(u64 thread, <<void>ptr>ptr result);
}

<void>ptr add_lengths(<void>ptr total) {
    <int>ptr place = Ptr::cast(total);
    for (n in 0..<100000) place[0] += "${List::range(0, n % 10)}".length;
    return null;
}

void main() {
    let threads = List::init(4, fun (_) {
        let [thread, total] = [[|u64(0)|], [|0|]];
        assert(pthread_create(thread, null, add_lengths, total) == 0);
        return [thread, total];
    });
    for ([thread, total] in threads) {
        pthread_join(thread[0], null);
        println(total[0]);
    }
}
"#;

#[test]
fn threads_of_c_call_back_into_an_executable() {
    let folder = Folder::with(&[("main.lam", CALLBACKS)]);
    assert_eq!(folder.lamc(&["run", "main.lam"]).success(), "1470000\n".repeat(4));
}

#[test]
fn a_callback_that_only_computes_leaves_a_program_with_one_thread() {
    let source = r#"extern "stdlib.h" {
            void qsort(<void>ptr base, u64 count, u64 size, extern *(<const i32>ptr, <const i32>ptr) -> i32 order);
        }
        void main() { qsort([|i32(1)|], 1, 4, fun (a, b) => ORDER); }"#;
    let has_one_thread = |order| {
        let folder = Folder::with(&[("main.lam", &source.replace("ORDER", order))]);
        folder.lamc(&["emit-c", "main.lam"]).success().contains("#define LAM_ONE_THREAD")
    };
    assert!(has_one_thread("a[0] / b[0]"));
    assert!(!has_one_thread("i32(show(a[0]).length)"));
}

const JUGGLER: &str = r#"
record entry { string name; }

extern "juggle.h" {
    void juggle(<entry>ptr items, int count, <int>ptr has_taken, <int>ptr has_collected);
}

void main() {
    <entry>array names = Array::init(2000, fun (n) => {name = "name ${n}"});
    let [has_taken, has_collected] = [[|0|], [|0|]];
    Task::group(fun (g) {
        Task::spawn(g, fun () => juggle(names, names.length, has_taken, has_collected));
        while (has_taken[0] == 0) Sys::sleep(0.001);
        Gc::collect();
        println(List::init(20000, fun (n) => "other ${n}").length);
        has_collected[0] = 1;
    });
    for (n in 0..<2000) assert(names[1999 - n].name == "name ${n}");
}
"#;

#[test]
fn references_that_c_is_moving_outlast_another_tasks_collection() {
    let folder = Folder::with(&[("main.lam", JUGGLER), ("juggle.h", include_str!("threaded_hosts/juggle.h"))]);
    assert_eq!(folder.lamc(&["run", "main.lam"]).success(), "20000\n");
}

#[test]
fn neither_a_streams_lock_nor_a_signal_nor_a_slow_report_hangs_tasks() {
    let sources = [
        ("main.lam", include_str!("threaded_hosts/mishaps.lam")),
        ("mishaps.h", include_str!("threaded_hosts/mishaps.h")),
    ];
    let folder = Folder::with(&sources);
    folder.lamc(&["build", "main.lam", "-D_GNU_SOURCE", "-o", "program"]).success();
    let outcome = |case| run(folder.command("./program").arg(case));
    let exit = outcome("exit");
    assert_eq!((exit.status, exit.stdout.as_str()), (Some(3), "ending\n"));
    outcome("report").failure(70, &["stack overflow"]);
    assert_eq!(outcome("deadlock").failure(70, &["deadlock"]).matches("a task waits").count(), 4);
    assert_eq!(outcome("signals").success(), "5000000\n");
}

const SPAWNER: &str = "export int digits(int n) => Task::group(fun (g) {
    let count = fun () => Seq::sum(Parallel::map(Array::init(n, fun (i) => i), fun (i) => show(i).length));
    let other = Task::spawn(g, count);
    return count() + Task::wait(other);
});";

#[test]
fn a_library_starts_tasks_in_an_executable_that_has_none() {
    let user = r#"extern "spawner.h" { int digits(int n); } void main() { println(digits(100_000)); }"#;
    let folder = Folder::with(&[("spawner.lam", SPAWNER), ("main.lam", user)]);
    folder.lamc(&["build", "--lib", "-O0", "spawner.lam"]).success();
    for library in [&["libspawner.a"][..], &["-L.", "-lspawner"]] {
        assert_eq!(run(folder.lamc_command(&["run", "-O0", "main.lam"]).args(library)).success(), "977780\n");
    }
    // The compiler does not see a library that only the linker finds.
    let mut unseen = folder.lamc_command(&["run", "-O0", "main.lam", "-lspawner"]);
    run(unseen.env("LIBRARY_PATH", ".")).failure(70, &["cannot start a task"]);
}
