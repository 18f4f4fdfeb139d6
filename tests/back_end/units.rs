//! Splitting large programs, and the limits of lowering.

use crate::{analyse, optimised};
use lamc::Options;

/// Many functions that each can raise, with some lines put in at the top of one.
fn large_program(edit: &str) -> String {
    let function = |n| {
        let (extra, next) = (if n == 300 { edit } else { "" }, n + 1);
        format!(
            "int f{n}(<int>array a, int i) {{\n\
             {extra} for (k in 0..<i) a[k * {n}] += a[i] / f{next}(a, k);\n return a[{n}];\n}}\n"
        )
    };
    (0..900).map(function).collect::<String>()
        + "int f900(<int>array a, int i) => i;\nvoid main() { println(f0([|1|], 0)); }\n"
}

#[test]
fn an_edit_that_moves_lines_changes_few_units() {
    let units =
        |edit| analyse(&large_program(edit)).generate(&Options { split: true, ..Options::default() }).unwrap().units;
    let (before, after) = (units(""), units("i++;\n\n"));
    assert!(before.len() >= 5, "{} units", before.len());
    // The one with the function, and the one with the line numbers.
    assert_eq!(after.iter().filter(|unit| !before.contains(unit)).count(), 2);
}

#[test]
fn types_that_double_through_generic_calls_are_refused() {
    let functions: String = (0..40).map(|n| format!("int f{n}('a x) => f{}([x, x]);\n", n + 1)).collect();
    let source = functions + "int f40('a x) => 0;\nvoid main() { println(f0(1)); }\n";
    let error = analyse(&source).generate(&optimised()).unwrap_err();
    assert!(error.message.contains("is used at a type of more than 10000 parts"), "{error:?}");
}

#[test]
fn too_many_specialisations_are_refused() {
    let function = |n| format!("int f{n}('a x) => f{0}(#[x]) + f{0}(Some[x]);\n", n + 1);
    let source = (0..30).map(function).collect::<String>() + "int f30('a x) => 0;\nvoid main() { println(f0(1)); }\n";
    let error = analyse(&source).generate(&optimised()).unwrap_err();
    assert!(error.message.contains("more than 50000 specialisations"), "{error:?}");
}
