//! The six small examples print their known results, and refuse a size that is not a number.

mod common;

use common::{Folder, STRICT, repository, run};

/// Builds an example, and runs it with each list of arguments.
#[track_caller]
fn assert_prints(example: &str, runs: &[(&[&str], &str)]) {
    let folder = Folder::with(&[]);
    let source = repository(&format!("examples/{example}.lam"));
    run(folder.lamc_command(&["build", "-o", "example"]).arg(source).env("CFLAGS", STRICT)).success();
    for (arguments, expected) in runs {
        assert_eq!(run(folder.command("./example").args(*arguments)).success(), *expected, "with {arguments:?}");
    }
    run(folder.command("./example").arg("many")).failure(2, &[&format!("usage: {example}")]);
}

#[test]
fn nbody_gives_the_known_energies_after_a_thousand_steps() {
    assert_prints("nbody", &[(&[], "-0.169075164\n-0.169087605\n"), (&["0"], "-0.169075164\n-0.169075164\n")]);
}

#[test]
fn spectral_norm_gives_the_known_value_at_a_hundred() {
    assert_prints("spectral_norm", &[(&[], "1.274219991\n"), (&["1"], "1.000000000\n")]);
}

#[test]
fn fannkuch_gives_the_known_counts_for_seven() {
    assert_prints("fannkuch", &[(&[], "228\nPfannkuchen(7) = 16\n"), (&["1"], "0\nPfannkuchen(1) = 0\n")]);
}

#[test]
fn binary_trees_counts_every_node() {
    let expected = "\
stretch tree of depth 11: 4095 nodes
1024 trees of depth 4: 31744 nodes
256 trees of depth 6: 32512 nodes
64 trees of depth 8: 32704 nodes
16 trees of depth 10: 32752 nodes
lasting tree of depth 10: 2047 nodes
";
    assert_prints("binary_trees", &[(&[], expected)]);
}

#[test]
fn red_black_tree_stays_balanced_and_keeps_old_versions() {
    let latest = "100 of 1000 keys are marked; black height 9\n0 versions kept; their black heights add up to 0\n";
    // With ascending keys the black height is 1 up to two keys, 2 up to six, and 3 at seven.
    let versions = "0 of 7 keys are marked; black height 3\n7 versions kept; their black heights add up to 13\n";
    assert_prints("red_black_tree", &[(&[], latest), (&["7", "1"], versions)]);
}

#[test]
fn derivative_differentiates_x_to_the_x() {
    let expected = "1: (x * x^(-1 + x) + x^x * ln(x))\n2: 25 leaves\n3: 97 leaves\n";
    assert_prints("derivative", &[(&["3"], expected)]);
}
