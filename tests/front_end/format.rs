//! The formatter and `lamc fmt`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use insta::assert_snapshot;
use lamc::format::format;

use crate::common::{Folder, check_all, run_with_input};
use crate::{EVERYTHING, parse, pieces, random, sources_in, transcript};

/// The syntax tree without its spans, and the comments.
fn meaning(text: &str) -> (String, Vec<String>) {
    let (tree, errors, sources) = parse(text);
    assert_eq!(errors, [], "{text}");
    let items = format!("{:?}", tree.items);
    let without_spans = items.split("Span {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest));
    let first = items.split("Span {").take(1);
    let comments = tree.comments.iter().map(|&comment| sources.text(comment).trim_end().to_owned());
    (first.chain(without_spans.skip(1)).collect(), comments.collect())
}

/// Formats, and asserts that the tree and the comments are kept and that the result is settled.
pub fn format_faithfully(text: &str) -> String {
    let formatted = format(text).unwrap();
    assert!(meaning(text) == meaning(&formatted), "the meaning changed:\n{text}\n-----\n{formatted}");
    assert_eq!(format(&formatted).unwrap(), formatted, "from:\n{text}");
    formatted
}

#[test]
fn every_construct() {
    assert_snapshot!(transcript(&[EVERYTHING], format_faithfully));
}

#[test]
fn comments_stay_in_their_places() {
    let cases = [
        "// head\n\n\n/// Doc.\nint a; // after\n/* before */ int b;\n\n// tail",
        "void f() { // opening\n\n  // first\n  g(); /* x */ h(); // y\n\n  // last\n}\nvoid g() {\n// only\n}",
        "_ a = f(1, // one\n2 /* two */,\n// three\n3 // end\n);",
        "_ a = [|1, 2, // row\n3, 4,\n// more\n|];",
        "_ a = b // why\n+ c\n// because\n+ d;",
        "void f() { if (a) { g(); } // then\n// otherwise\nelse g(); }",
        "void f() { switch (a) {\n// zero\ncase 0: g(); // call\n// rest\ndefault: // nothing\n{} } }",
        "struct p { int x; // across\nint y; };// done",
        "int f() => // body\n1;\n/* one\n     two */\nint b;",
    ];
    assert_snapshot!(transcript(&cases, format_faithfully));
}

#[test]
fn a_last_semicolon_is_kept_or_left_out_where_it_has_a_meaning() {
    let kept = [
        "_ a = do { f() };\n",
        "_ a = do { f(); };\n",
        "_ a = fun () { f() };\n",
        "_ a = fun () { f(); };\n",
        "_ a = fun () {\n    if (c) {\n        f()\n    } else {\n        g()\n    }\n};\n",
    ];
    assert_eq!(kept.map(format_faithfully), kept);
    assert_eq!(format_faithfully("_ a = do { n = 1 };"), "_ a = do { n = 1; };\n");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let saved = format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n"));
    assert_eq!(format_faithfully(&saved), format(EVERYTHING).unwrap());
    format_faithfully("string s = \"a\r\r\nb\rc\";");
    assert_eq!(format_faithfully(" \n"), "");
}

#[test]
fn a_comment_survives_in_every_gap() {
    let pieces = pieces(&EVERYTHING[EVERYTHING.find("import").unwrap()..]);
    let comments = [" // line\n", "\n// own line\n", " /* inline */ ", "\n\n/* two\n lines */\n\n"];
    const STRIDE: usize = 7;
    let cases: Vec<_> = comments.iter().flat_map(|comment| (0..=STRIDE).map(move |phase| (comment, phase))).collect();
    check_all(&cases, |&(comment, phase)| {
        let is_chosen = |gap: usize| phase == STRIDE || gap % STRIDE == phase;
        let commented =
            pieces.iter().enumerate().flat_map(|(gap, piece)| [if is_chosen(gap) { comment } else { "" }, piece]);
        format_faithfully(&commented.collect::<String>());
        Ok(())
    });
}

#[test]
fn random_programs_keep_their_trees() {
    check_all(&[0, 1, 2, 3, 4, 5], |&seed| {
        format_faithfully(&random::generate(seed).to_string());
        Ok(())
    });
}

#[test]
fn the_projects_sources_are_formatted() {
    check_all(&sources_in(&["runtime/std", "examples", "benches"]), |(path, text)| match format(text) {
        Ok(formatted) if formatted == *text => Ok(()),
        _ => Err(format!("run `lamc fmt {}`", path.display())),
    });
}

const UNTIDY: &str = "int  a=1;";
const TIDY: &str = "int a = 1;\n";

#[test]
fn the_command_formats_folders_and_spares_broken_files() {
    let files = [("broken.lam", "int  a = ;"), ("src/a.lam", UNTIDY), ("notes.txt", UNTIDY), (".git/a.lam", UNTIDY)];
    let folder = Folder::with(&files);
    folder.lamc(&["fmt", "absent.lam", "."]).failure(1, &["absent.lam", "broken.lam:1:10"]);
    assert_eq!(files.map(|(name, _)| folder.read(name)), ["int  a = ;", TIDY, UNTIDY, UNTIDY]);
}

#[test]
fn check_names_files_and_changes_none() {
    let folder = Folder::with(&[("a.lam", UNTIDY), ("b.lam", TIDY)]);
    let outcome = folder.lamc(&["fmt", "--check", "a.lam", "b.lam"]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), "a.lam is not formatted\n"));
    assert_eq!(folder.read("a.lam"), UNTIDY);
    assert_eq!(folder.lamc(&["fmt", "--check", "b.lam"]).success(), "");
}

#[test]
fn standard_input_goes_to_standard_output() {
    let folder = Folder::with(&[]);
    for arguments in [&["fmt"][..], &["fmt", "-"]] {
        assert_eq!(run_with_input(&mut folder.lamc_command(arguments), UNTIDY.as_bytes()).success(), TIDY);
    }
    run_with_input(&mut folder.lamc_command(&["fmt"]), b"// caf\xe9").failure(1, &["UTF-8", "<stdin>:1:7"]);
}

#[test]
fn links_and_permissions_are_kept() {
    let folder = Folder::with(&[("real.lam", UNTIDY)]);
    symlink("real.lam", folder.path("link.lam")).unwrap();
    fs::set_permissions(folder.path("real.lam"), Permissions::from_mode(0o767)).unwrap();

    folder.lamc(&["fmt", "link.lam"]).success();
    assert!(folder.path("link.lam").is_symlink());
    assert_eq!(folder.read("real.lam"), TIDY);
    assert_eq!(fs::metadata(folder.path("real.lam")).unwrap().permissions().mode() & 0o777, 0o767);
}
