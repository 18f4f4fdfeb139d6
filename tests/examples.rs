//! The larger examples, each built once and then used as its opening comment says.

mod common;

use common::{Folder, Outcome, STRICT, check_all, repository, run, run_with_input};
use std::fs;

/// A folder that holds the example as `program`.
fn built(example: &str) -> Folder {
    let folder = Folder::with(&[]);
    let mut build = folder.lamc_command(&["build", "-o", "program"]);
    let outcome = run(build.arg(repository("examples").join(example)).env("CFLAGS", STRICT));
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
    folder
}

fn feed(folder: &Folder, arguments: &[&str], input: &str) -> Outcome {
    run_with_input(folder.command("./program").args(arguments), input.as_bytes())
}

/// What follows `marker` on each line of a script that has it.
fn marked(script: &str, marker: &str) -> String {
    script.lines().filter_map(|line| line.split_once(marker)).map(|(_, text)| text.to_owned() + "\n").collect()
}

#[test]
fn lox_runs_scripts() {
    let lox = built("lox/main.lam");
    let scripts = common::case::entries(&repository("examples/lox/scripts"));
    check_all(&scripts, |path| {
        let script = fs::read_to_string(path).unwrap();
        let status = marked(&script, "// status ").trim().parse().unwrap_or(0);
        let expected = (Some(status), marked(&script, "// > "), marked(&script, "// >> "));
        let outcome = run(lox.command("./program").arg(path));
        let found = (outcome.status, outcome.stdout, outcome.stderr);
        if found == expected { Ok(()) } else { Err(format!("{path:?}\nexpected {expected:?}\n   found {found:?}")) }
    });

    let faults = [
        ("print x;", "Undefined variable 'x'."),
        ("x = 1;", "Undefined variable 'x'."),
        ("-nil;", "Operand must be a number."),
        ("1 < \"a\";", "Operands must be numbers."),
        ("1 + \"a\";", "Operands must be two numbers or two strings."),
        ("\"a\"();", "Can only call functions and classes."),
        ("clock(1);", "Expected 0 arguments but got 1."),
        ("class A {} A(1, 2);", "Expected 0 arguments but got 2."),
        ("nil.a;", "Only instances have properties."),
        ("nil.a = 1;", "Only instances have fields."),
        ("class B < clock {}", "Superclass must be a class."),
        ("class C < A { m() { super.m(); } } C().m();", "Undefined property 'm'."),
    ];
    let typed: String = faults.iter().map(|(line, _)| format!("{line}\n")).collect();
    let prompt = feed(&lox, &[], &typed);
    assert_eq!(prompt.stderr, faults.iter().map(|(_, message)| format!("{message}\n[line 1]\n")).collect::<String>());

    lox.write("returns.lox", "// Lines may end in CR alone.\rprint x;\r");
    feed(&lox, &["returns.lox"], "").failure(70, &["Undefined variable 'x'.\n[line 2]"]);

    feed(&lox, &["a", "b"], "").failure(64, &["Usage"]);
    feed(&lox, &["absent.lox"], "").failure(66, &["absent.lox: No such file"]);
}

#[test]
fn json_pretty_breaks_only_what_is_too_wide() {
    let pretty = built("json_pretty.lam");
    let long = "x".repeat(70);
    pretty.write("in.json", format!(r#"{{"b":[1,2.0,{{}}],"a":["{long}",{{"d":null,"c":"é"}}]}}"#));
    let expected = format!(
        "{{\n  \"a\": [\n    \"{long}\",\n    {{\"c\": \"é\", \"d\": null}}\n  ],\n  \"b\": [1, 2.0, {{}}]\n}}\n"
    );
    assert_eq!(feed(&pretty, &["--sort-keys", "in.json"], "").success(), expected);
    assert_eq!(feed(&pretty, &[], r#"{"b":1,"a":[]}"#).success(), "{\"b\": 1, \"a\": []}\n");
    feed(&pretty, &[], "[1,\n]").failure(1, &["standard input: line 2, column 1"]);
    feed(&pretty, &["absent.json"], "").failure(1, &["absent.json"]);
    feed(&pretty, &["--wide"], "").failure(2, &["usage"]);
}

#[test]
fn word_frequency_ranks_by_count_and_then_by_word() {
    let counter = built("word_frequency.lam");
    let text = "\u{feff}The cat’s hat—the “café”.\r\n'Cat's' THE end";
    assert_eq!(feed(&counter, &["3"], text).success(), "      3 the\n      2 cat's\n      1 café\n");
    let many_pieces = "one two two\n".repeat(20_000);
    assert_eq!(feed(&counter, &[], &many_pieces).success(), "  40000 two\n  20000 one\n");
    feed(&counter, &["many"], "").failure(2, &["usage"]);
}

#[test]
fn ray_tracer_draws_a_red_sphere_under_a_blue_sky() {
    let tracer = built("ray_tracer.lam");
    feed(&tracer, &["out.ppm", "64", "40"], "").success();
    let image = fs::read(tracer.path("out.ppm")).unwrap();
    let pixels = image.strip_prefix(b"P6\n64 36\n255\n").unwrap();
    assert_eq!(pixels.len(), 64 * 36 * 3);
    let colour = |x: usize, y: usize| [0, 1, 2].map(|channel| u32::from(pixels[(y * 64 + x) * 3 + channel]));
    let ([red, green, blue], sky) = (colour(13, 16), colour(32, 0));
    assert!(red > 3 * green / 2 && red > 3 * blue / 2, "{:?}", colour(13, 16));
    assert!(sky[2] > sky[0], "{sky:?}");
    feed(&tracer, &["no/folder.ppm"], "").failure(1, &["no/folder.ppm"]);
}

#[test]
fn ordered_map_serves_the_languages_forms() {
    let expected = "{v2.0: 41, v1.10: 259, v1.9: 700}\nv2.0    4.1%\nv1.10  25.9%\nv1.9   70.0%\ntrue\n";
    assert_eq!(feed(&built("ordered_map.lam"), &[], "").success(), expected);
}

#[test]
fn test_blocks_pass() {
    for example in ["lox/value.lam", "word_frequency.lam"] {
        let mut command = common::lamc();
        let report = run(command.args(["test", "-O0"]).arg(repository("examples").join(example))).success();
        assert!(report.ends_with("1 passed, 0 failed\n"), "{report}");
    }
}
