//! The hidden option with which campaigns split small programs into units.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use crate::common::{Folder, STRICT, run};

const PROGRAM: &str = "\
int calls;
bool is_even(int n) { calls++; return n == 0 || !is_even(n - 1); }
int triangle(int n) => n == 0 ? 0 : n + triangle(n - 1);
void main() { println([is_even(7), triangle(4), calls]); }
";

#[test]
fn a_small_program_can_be_split() {
    let files = HashMap::from([("main.lam".into(), PROGRAM.to_owned())]);
    let analysis = lamc::analyse("main.lam".as_ref(), &files).unwrap();
    let unit_count = |forced| {
        let options = lamc::Options { split: true, forced_units: NonZeroUsize::new(forced), ..Default::default() };
        analysis.generate(&options).unwrap().units.len()
    };
    // A split program has one more unit, for what the others share.
    assert_eq!([0, 1, 2, 3].map(unit_count), [1, 1, 3, 4]);
}

#[test]
fn more_units_than_functions_still_give_the_right_output() {
    let folder = Folder::with(&[("main.lam", PROGRAM)]);
    let mut command = folder.lamc_command(&["run", "main.lam", "-O0", "--force-units", "1000000000000"]);
    assert_eq!(run(command.env("CFLAGS", STRICT)).success(), "[false, 10, 8]\n");
}

/// Each unit has its own copy of the small functions that show a `Tree`, and its own uses of the empty array.
#[test]
fn units_agree_on_what_they_share() {
    let function = |name| {
        format!("<int>array {name}(<int, int>Tree::t t) {{ println(t); <int>array nothing; return nothing; }}\n")
    };
    let main = "void main() { let t = Tree::of_list(#[[1, 2]]); println(one(t) == other(t)); }";
    let folder = Folder::with(&[("main.lam", &(function("one") + &function("other") + main))]);
    let whole = folder.lamc(&["run", "main.lam", "-O0"]).success();
    assert!(whole.ends_with("true\n"), "{whole}");
    for level in [&["-O0"][..], &["--no-pass", "inline"]] {
        assert_eq!(folder.lamc(&[&["run", "main.lam", "--force-units", "100"], level].concat()).success(), whole);
    }
}

#[test]
fn unoptimised_units_share_an_instance_between_structs() {
    let source = r#"struct cat { int lives; }
struct dog { string name; float weight; }
'a second(<'a>list l) => switch l { case #[_, x, .._] => x; default => raise Not_found; };
'a either(bool is_first, 'a a, 'a b) => is_first ? a : b;
void main() {
    let c = second(#[{lives = 1}, {lives = 9}]);
    let d = second(#[{name = "a", weight = 1.0}, {name = "b", weight = 2.5}]);
    println([either(true, c, {lives = 0}), either(false, {name = "c", weight = 0.0}, d)]);
}"#;
    let analysis = lamc::analyse("main.lam".as_ref(), &HashMap::from([("main.lam".into(), source.into())])).unwrap();
    let definitions = |line_directives| {
        let divided = lamc::Options { split: true, forced_units: NonZeroUsize::new(2), ..Default::default() };
        let units = analysis.generate(&lamc::Options { optimise: false, line_directives, ..divided }).unwrap().units;
        units.concat().matches("is_first ? a : b").count()
    };
    assert_eq!([definitions(false), definitions(true)], [1, 2]);
    let printed = Folder::with(&[("main.lam", source)]).lamc(&["run", "main.lam", "-O0", "--force-units", "2"]);
    assert_eq!(printed.success(), "[{lives = 9}, {name = \"b\", weight = 2.5}]\n");
}
