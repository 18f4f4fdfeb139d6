//! The standard library: its `test` blocks, the test runner, standard input, and its reference page.

mod common;

use common::{Folder, check_all, check_test_blocks, repository, run, run_with_input};
use lamc::internal::check::tree::{Function, Program, Role};
use std::collections::HashMap;
use std::fmt::Write;
use std::fs;

const TEST_FILES: [&str; 10] =
    ["containers", "lazy", "meddling", "sequences", "shared_containers", "text", "system", "files", "net", "processes"];

#[test]
fn test_blocks_pass() {
    check_test_blocks("tests/library", &TEST_FILES, &["-O0"]);
}

#[test]
#[ignore = "needs time to optimise them"]
fn test_blocks_pass_when_optimised() {
    check_test_blocks("tests/library", &TEST_FILES, &[]);
}

#[test]
fn no_list_function_takes_stack_for_each_element() {
    let without_passes = ["--no-pass tail-cons", "--no-pass tail-cons --no-pass inline", "--no-pass specialise"];
    check_all(&[&["", "-O0"], &without_passes[..]].concat(), |options| {
        let folder = Folder::with(&[]);
        let mut command = folder.lamc_command(&["run"]);
        let outcome = run(command.args(options.split_whitespace()).arg(repository("tests/library/long_lists.lam")));
        let passed = outcome.status == Some(0) && outcome.stdout == "done\n";
        if passed { Ok(()) } else { Err(format!("{options}:\n{}{}", outcome.stdout, outcome.stderr)) }
    });
}

#[test]
fn no_failure_stops_the_other_tests() {
    let source = r#"int count = 0;
int forever(int n) => n < 0 ? 0 : forever(n + 1) ^ forever(n + 2);
test "compares" { count++; assert(count + 1 == 3); }
test "raises" { raise Failure["no"]; }
test "exits" { Sys::exit(0); }
test "overflows" { println(forever(0)); }
test "starts afresh" { assert(count == 0); }
"#;
    let folder = Folder::with(&[("cases.lam", source)]);
    let outcome = folder.lamc(&["test", "-O0", "cases.lam"]);
    assert_eq!(outcome.status, Some(1), "{outcome:?}");
    for expected in [
        "FAIL  compares (cases.lam:3)\n",
        "FAIL  raises (cases.lam:4)\n      cases.lam:4: uncaught exception Failure[\"no\"]\n",
        "FAIL  exits (cases.lam:5)\n      the test ended the program, with status 0\n",
        "FAIL  overflows (cases.lam:6)\n      the test ended the program, with status 70\n",
        "ok    starts afresh\n1 passed, 4 failed\n",
    ] {
        assert!(outcome.stdout.contains(expected), "lacks {expected:?}:\n{}", outcome.stdout);
    }
    let filtered = folder.lamc(&["test", "-O0", "cases.lam", "afresh"]).success();
    assert_eq!(filtered, "ok    starts afresh\n1 passed, 0 failed, 4 filtered out\n");
}

#[test]
fn standard_input_is_shared_by_every_way_of_reading() {
    let source = "void main() {
        println([Io::read_line(), Io::read_char(), Io::read_bytes(2), Io::read_all(), Io::read_lines()]);
    }";
    let folder = Folder::with(&[("input.lam", source)]);
    let output = run_with_input(&mut folder.lamc_command(&["run", "-O0", "input.lam"]), b"one\r\ntwo\nrest").success();
    assert_eq!(output, "[Some[\"one\"], Some['t'], \"wo\", \"\\nrest\", #[]]\n");
}

#[test]
fn tasks_that_read_standard_input_get_whole_lines() {
    let source = r#"void main() {
        let whole = Atomic::create(0);
        Task::group(fun (g) {
            for (_ in 1..4) Task::spawn(g, fun () {
                while (let Some[line] = Io::read_line()) if (line == "a line") Atomic::add(whole, 1);
            });
        });
        println(Atomic::get(whole));
    }"#;
    let folder = Folder::with(&[("input.lam", source)]);
    let input = "a line\n".repeat(200_000);
    let outcome = run_with_input(&mut folder.lamc_command(&["run", "-O0", "input.lam"]), input.as_bytes());
    assert_eq!(outcome.success(), "200000\n");
}

#[test]
fn cancelling_ends_a_wait_for_standard_input() {
    let in_tasks = "Task::group(fun (g) {
        for (_ in 1..2) Task::spawn(g, Io::read_line);
        Sys::sleep(0.01);
        Task::cancel(g);
    });";
    for first in ["", in_tasks] {
        // The program holds the pipe's other end, so its input does not end.
        let source = format!(
            r#"void main() {{
                File::append("pipe", "half");
                {first}
                println(Task::within(0.01, Io::read_line));
                File::append("pipe", " a line\n");
                println(Io::read_line());
            }}"#
        );
        let folder = Folder::with(&[("input.lam", &source)]);
        folder.lamc(&["build", "-O0", "input.lam"]).success();
        let outcome = run(folder.command("sh").args(["-c", "mkfifo pipe && exec ./input 0<>pipe"]));
        assert_eq!(outcome.success(), "None\nSome[\"half a line\"]\n");
    }
}

#[test]
fn a_file_that_is_left_open_is_written_at_exit() {
    let folder = Folder::with(&[("open.lam", "void main() { File::put(File::create(Sys::args()[0]), \"kept\"); }")]);
    folder.lamc(&["run", "-O0", "open.lam", "--", "out.txt"]).success();
    assert_eq!(folder.read("out.txt"), "kept");
    folder.lamc(&["run", "-O0", "open.lam", "--", "/dev/full"]).failure(70, &["Io_error", "No space left"]);
}

/// The modules that users can name, in the order of the page.
const MODULES: &[&str] = &[
    "Prelude",
    "String",
    "Char",
    "Buffer",
    "Int",
    "Float",
    "Math",
    "Option",
    "Result",
    "Seq",
    "List",
    "Array",
    "Vec",
    "Map",
    "Set",
    "Tree",
    "Heap",
    "Deque",
    "Io",
    "File",
    "Path",
    "Sys",
    "Process",
    "Signal",
    "Net",
    "Task",
    "Channel",
    "Mutex",
    "Atomic",
    "Parallel",
    "Json",
    "Random",
    "Exception",
    "Gc",
    "Ptr",
    "Jump",
    "Handle",
];

const INTRODUCTION: &str = "# The standard library

<!-- Made from the doc comments in runtime/std by `UPDATE_DOCS=1 cargo test --test library reference`. -->

Standard modules need no `import`. The data comes first and the function last, so calls chain with `|>`. Absence is an
`option`. An `order` gives a negative number, zero or a positive number, as `compare` does. `show` writes a container as
its name and elements, such as `Vec[1, 2]` or `Map[[\"a\", 1]]`.

\"Needs\" lists the traits that a function demands of its types. A module's opening lists its type's instances.
";

const EVERYWHERE: &str =
    "These names need no module. A trait's functions take no global names: an instance defines them,
and the language's forms call them. Strings, arrays and lists are `counted` and `iterable`.";

/// A definition without its body or value.
fn signature(definition: &str) -> String {
    let ends: &[&str] = if definition.starts_with("pub union") { &["\n\n", "\n///"] } else { &[" =", " {", ";"] };
    let end = ends.iter().filter_map(|end| definition.find(end)).min().unwrap();
    let words: Vec<_> = definition[..end].split_whitespace().collect();
    match words[0] {
        "pub" => format!("`{}`", words[1..].join(" ")),
        // Only a trait's functions are indented.
        _ if definition.starts_with(' ') => format!("&emsp;`{}`", words.join(" ")),
        // Whether a private type is a struct or a union is not its users' concern.
        _ => format!("`type {}`", words[1..].join(" ")),
    }
}

/// What the function that a definition begins with demands, as a sentence. Empty for any other definition.
fn needs(program: &Program, module: &str, signature: &str) -> String {
    let is_meant = |function: &&Function| {
        matches!(function.role, Role::Plain | Role::Intrinsic(_))
            && program.types.modules[function.module].name == module
            && signature.contains(&format!(" {}(", function.name))
            && !signature.starts_with("&emsp;")
    };
    let mut demands = program.functions.iter().find(is_meant).map(|it| program.show_demands(it)).unwrap_or_default();
    // A demand on a container is met already, and what must be iterable reads better in a comment's words.
    demands.retain(|demand| demand.starts_with("<'") && !demand.ends_with(">iterable"));
    if demands.is_empty() { String::new() } else { format!(" Needs `{}`.", demands.join("`, `")) }
}

/// The traits that users can name for which a module's types have instances, as a paragraph.
fn instances(program: &Program, module: &str) -> String {
    let own = program.traits.instances.iter().filter(|it| program.types.modules[it.module].name == module);
    let mut names: Vec<_> = own.map(|it| program.traits.all[it.of].name.as_str()).collect();
    names.retain(|&name| name != "streamed" && name != "socket");
    names.dedup();
    if names.is_empty() { String::new() } else { format!("\nInstances: `{}`.\n", names.join("`, `")) }
}

fn section(program: &Program, module: &str) -> String {
    let source = fs::read_to_string(repository(&format!("runtime/std/{}.lam", module.to_lowercase()))).unwrap();
    let mut section = if module == "Prelude" {
        format!("\n## Everywhere\n\n{EVERYWHERE}\n")
    } else {
        let opening: Vec<_> = source.lines().map_while(|line| line.strip_prefix("// ")).collect();
        format!("\n## {module}\n\n{}\n{}", opening.join("\n"), instances(program, module))
    };
    section.push_str("\n| Name | Meaning |\n|---|---|\n");
    let (mut comment, mut rest) = (Vec::new(), source.as_str());
    while let Some((line, after)) = rest.split_once('\n') {
        if let Some(text) = line.trim_start().strip_prefix("/// ") {
            comment.push(text);
        } else if comment.is_empty() {
            assert!(!line.starts_with("pub "), "{module} has no doc comment on: {line}");
        } else {
            let (signature, meaning) = (signature(rest), std::mem::take(&mut comment).join(" ").replace('|', "\\|"));
            writeln!(section, "| {signature} | {meaning}{} |", needs(program, module, &signature)).unwrap();
        }
        rest = after;
    }
    section
}

#[test]
fn reference_page_is_current() {
    for entry in fs::read_dir(repository("runtime/std")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_listed = MODULES.iter().chain(&["Prim", "Testing"]).any(|module| module.eq_ignore_ascii_case(name));
        assert!(is_listed || !fs::read_to_string(&path).unwrap().contains("\npub "), "add {name} to MODULES");
    }
    let links: Vec<_> = MODULES[1..].iter().map(|module| format!("[{module}](#{})", module.to_lowercase())).collect();
    let imports = MODULES[1..].iter().map(|module| format!("import {module};\n")).collect();
    let analysis = lamc::analyse("all.lam".as_ref(), &HashMap::from([("all.lam".into(), imports)])).unwrap();
    let sections: String = MODULES.iter().map(|module| section(&analysis.program, module)).collect();
    let page = format!("{INTRODUCTION}\n[Everywhere](#everywhere) · {}\n{sections}", links.join(" · "));
    let path = repository("docs/library.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "run: UPDATE_DOCS=1 cargo test --test library reference");
}
