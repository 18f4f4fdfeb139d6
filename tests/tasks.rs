//! Tasks, channels, locks and `Parallel`: their `test` blocks, and how programs that use them end.

mod common;

use common::{Folder, Outcome, check_test_blocks, run};

const TEST_FILES: [&str; 5] = ["groups", "channels", "sharing", "parallel", "crowds"];

#[test]
fn test_blocks_pass() {
    check_test_blocks("tests/tasks", &TEST_FILES, &["-O0"]);
}

#[test]
#[ignore = "needs time to optimise them"]
fn test_blocks_pass_when_optimised() {
    check_test_blocks("tests/tasks", &TEST_FILES, &[]);
}

#[test]
#[ignore = "needs time to build a second runtime"]
fn test_blocks_pass_under_the_stress_collector() {
    check_test_blocks("tests/tasks", &["groups", "parallel", "crowds"], &["--gc-stress", "-O0"]);
}

const ENDINGS: &str = include_str!("tasks/endings.lam");

/// `tests/tasks/endings.lam`, built.
struct Endings(Folder);

impl Endings {
    fn build() -> Self {
        let folder = Folder::with(&[("main.lam", ENDINGS)]);
        folder.lamc(&["build", "-O0", "main.lam", "-o", "program"]).success();
        Self(folder)
    }

    fn of(&self, case: &str) -> Outcome {
        run(self.0.command("./program").arg(case))
    }
}

#[test]
fn an_uncaught_exception_is_reported_from_where_it_was_raised() {
    let line = ENDINGS.lines().position(|line| line.ends_with("// raises")).unwrap() + 1;
    let start = format!(
        "uncaught exception Out_of_bounds\n  raised at main.lam:{line}\n  index 5, but the length is 2\n  \
         in innermost\n  in outer\n"
    );
    let endings = Endings::build();
    for case in ["exception in a task", "exception in a job"] {
        let report = endings.of(case).failure(70, &[]);
        assert!(report.starts_with(&start) && report.ends_with("  in main\n"), "{report}");
    }
}

#[test]
fn a_stack_overflow_in_a_task_is_reported() {
    Endings::build().of("overflow").failure(70, &["stack overflow", "in forever"]);
}

#[test]
fn a_deadlock_is_reported() {
    let endings = Endings::build();
    let report = endings.of("deadlock of tasks").failure(70, &["deadlock", "  in Channel::receive\n  in block\n"]);
    assert!(report.contains("  in Task::group\n  in main\n") && !report.contains("Threads::"), "{report}");
    endings.of("deadlock of jobs").failure(70, &["deadlock", "in block"]);
    endings.of("deadlock of locks").failure(70, &["deadlock", "Mutex::"]);
}

#[test]
fn each_line_comes_out_whole() {
    let output = Endings::build().of("lines").success();
    assert_eq!(output.lines().count(), 16 * 200);
    assert!(output.lines().all(|line| line == line[..1].repeat(300)));
}

#[test]
fn ten_thousand_tasks_can_be_alive_at_once() {
    assert_eq!(Endings::build().of("crowd").success(), "10000\n");
}

#[test]
fn a_lack_of_threads_is_an_exception() {
    let folder = Folder::with(&[("main.lam", ENDINGS), ("few.c", include_str!("tasks/few_threads.c"))]);
    let output = folder.lamc(&["run", "-O0", "main.lam", "few.c", "--", "few threads"]).success();
    assert_eq!(output, "[|2, 3|]\ncannot start a task: Resource temporarily unavailable\n");
}

#[test]
fn finalizers_keep_up_with_many_tasks_and_may_wait_for_one() {
    let endings = Endings::build();
    let most_open: usize = endings.of("handles").success().trim().parse().unwrap();
    assert!(most_open < 10_000, "{most_open}");
    assert_eq!(endings.of("slow finalizer").success(), "Some[\"collected\"]\nfinalized\n");
}

#[test]
fn idle_threads_end() {
    assert_eq!(Endings::build().of("idle").success(), "20\n");
}

#[test]
fn a_program_that_only_waits_is_built_for_one_thread() {
    let source = "void main() {
        let c = Channel::create(1);
        Channel::send(c, Mutex::using(Mutex::create(1), fun (n) => Atomic::add(Atomic::create(n), 1)));
        println([Channel::receive(c), Task::within(0.001, fun () => Sys::sleep(1000.0))]);
    }";
    let folder = Folder::with(&[("main.lam", source)]);
    assert!(folder.lamc(&["emit-c", "main.lam"]).success().contains("#define LAM_ONE_THREAD"));
    assert_eq!(folder.lamc(&["run", "-O0", "main.lam"]).success(), "[Some[2], None]\n");
}

#[test]
fn a_hosts_threads_use_the_pools_of_two_libraries() {
    let one = "export int count_digits(int n) =>
        Seq::sum(Parallel::map(Array::init(n, fun (i) => i), fun (i) => show(i).length));";
    let two = "export float sum_halves(int n) => Task::group(fun (g) {
        let halves = Task::spawn(g, fun () => Parallel::map(Array::make(n, 1.0), fun (x) => x / 2));
        let [first, second] = Parallel::both(fun () => Seq::sum(Task::wait(halves)), fun () => 1.0);
        return first + second;
    });";
    let folder = Folder::with(&[("one.lam", one), ("two.lam", two), ("host.c", include_str!("tasks/host.c"))]);
    folder.lamc(&["build", "--lib", "one.lam"]).success();
    folder.lamc(&["build", "--lib", "-O0", "two.lam"]).success();
    run(folder.command("cc").args(["host.c", "libone.a", "libtwo.a", "-lm", "-pthread", "-o", "host"])).success();
    assert_eq!(run(&mut folder.command("./host")).success(), format!("{}\n", 100 * (2890 + 501)).repeat(4));
}
