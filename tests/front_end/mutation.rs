//! Damages valid programs. Each result must be a diagnostic or C that compiles: never a panic or a hang.
//!
//! For a long run: `PROPTEST_CASES=20000 PROPTEST_RNG_SEED=1 cargo test --test front_end mutation`.

use std::cell::Cell;
use std::process::Command;

use lamc::Options;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::common::{Folder, STRICT};
use crate::format::format_faithfully;
use crate::{EVERYTHING, analyse, parse, pieces, rendered, sources_in};

#[derive(Clone, Debug)]
enum Edit {
    Delete(usize),
    Repeat(usize),
    /// Puts in a token from elsewhere in the program.
    Insert(Index),
    /// Swaps a token for another of the same sort, which often leaves the syntax valid.
    Substitute(Index),
    /// Swaps two lines.
    Exchange(Index),
    DeleteLine,
    Character(char, Index),
    Truncate(Index),
}

fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    let character = prop_oneof![any::<char>(), prop::sample::select("\"'\\${}/*\r\n_.0é".chars().collect::<Vec<_>>())];
    let edit = prop_oneof![
        1 => (1..4usize).prop_map(Edit::Delete),
        1 => (1..6usize).prop_map(Edit::Repeat),
        1 => any::<Index>().prop_map(Edit::Insert),
        8 => any::<Index>().prop_map(Edit::Substitute),
        2 => any::<Index>().prop_map(Edit::Exchange),
        2 => Just(Edit::DeleteLine),
        1 => (character, any::<Index>()).prop_map(|(character, at)| Edit::Character(character, at)),
        1 => any::<Index>().prop_map(Edit::Truncate),
    ];
    prop::collection::vec((any::<Index>(), edit), 1..3)
}

fn sort_of(piece: &str) -> u8 {
    match piece.chars().next_back() {
        Some(last) if last.is_alphanumeric() || "_\"'".contains(last) => 0,
        Some(last) if "+-*/%&|^<>=".contains(last) => 1,
        _ => 2,
    }
}

fn apply(text: &str, place: Index, edit: &Edit) -> String {
    let is_by_line = matches!(edit, Edit::Exchange(_) | Edit::DeleteLine);
    let mut parts = if is_by_line { text.split_inclusive('\n').chain([""]).collect() } else { pieces(text) };
    let (at, length) = (place.index(parts.len()), parts.len());
    let boundary = |index: &Index| (0..=index.index(text.len() + 1)).rfind(|&at| text.is_char_boundary(at)).unwrap();
    match edit {
        Edit::Delete(count) => drop(parts.drain(at..length.min(at + count))),
        Edit::Repeat(count) => drop(parts.splice(at..at, parts[at..length.min(at + count)].to_vec())),
        Edit::Insert(other) => parts.insert(at, *other.get(&parts)),
        Edit::Substitute(other) => {
            let is_near_kin = |&other: &usize| other.abs_diff(at) < 100 && sort_of(parts[other]) == sort_of(parts[at]);
            parts[at] = parts[*other.get(&(0..length).filter(is_near_kin).collect::<Vec<_>>())];
        }
        Edit::Exchange(other) => parts.swap(at, (at + other.index(8)).min(length - 1)),
        Edit::DeleteLine => drop(parts.remove(at)),
        Edit::Character(character, at) => {
            return format!("{}{character}{}", &text[..boundary(at)], &text[boundary(at)..]);
        }
        Edit::Truncate(at) => return text[..boundary(at)].to_owned(),
    }
    parts.concat()
}

/// Runs `check` on damaged programs, and gives how many it said were valid. The environment overrides the defaults.
fn for_damaged_programs(cases: u32, check: impl Fn(&str) -> bool) -> u32 {
    let mut programs: Vec<_> = sources_in(&["examples", "tests/programs"]).into_iter().map(|(_, text)| text).collect();
    programs.extend(vec![EVERYTHING.to_owned(); programs.len() / 4 + 1]);
    let defaults = Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new(proptest::test_runner::contextualize_config(defaults));
    let damaged = (any::<Index>(), edits()).prop_map(move |(program, edits)| {
        edits.iter().fold(program.get(&programs).clone(), |text, (place, edit)| apply(&text, *place, edit))
    });
    let valid = Cell::new(0);
    let outcome = runner.run(&damaged, |text| {
        valid.set(valid.get() + u32::from(check(&text)));
        Ok(())
    });
    if let Err(proptest::test_runner::TestError::Fail(why, text)) = &outcome {
        panic!("{why}\n----- on\n{text}");
    }
    outcome.unwrap();
    println!("{} of {} damaged programs were valid", valid.get(), runner.config().cases);
    valid.get()
}

#[test]
fn damaged_programs_are_refused_or_formatted() {
    let valid = for_damaged_programs(100, |text| {
        let (_, errors, sources) = parse(text);
        if errors.is_empty() {
            format_faithfully(text);
        } else {
            assert!(rendered(&errors, &sources).contains("test.lam:"));
        }
        errors.is_empty()
    });
    assert!(valid > 0);
}

#[test]
fn damaged_programs_are_refused_or_compile() {
    let valid = for_damaged_programs(40, |text| {
        let analysis = analyse(text);
        let report = rendered(&analysis.diagnostics, &analysis.sources);
        assert_eq!(report.is_empty(), analysis.diagnostics.is_empty());
        let is_valid = analysis.generate(&Options::default()).is_ok();
        if is_valid {
            compile(text);
        }
        is_valid
    });
    assert!(valid > 0);
}

/// Checks the C without making code from it, which takes a fraction of the time.
fn compile(text: &str) {
    let folder = Folder::with(&[("test.lam", text)]);
    let emitted = folder.lamc(&["emit-c", "test.lam", "-o", "test.c"]);
    // The command also holds `extern` blocks to their headers, and wants a `main`.
    if emitted.status == Some(1) && emitted.stderr.contains("test.lam") {
        return;
    }
    emitted.success();
    let mut cc = Command::new("cc");
    cc.args(STRICT.split(' ')).args(["-std=gnu11", "-fsyntax-only", "-I"]).arg(crate::common::repository("runtime"));
    crate::common::run(cc.arg(folder.path("test.c"))).success();
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_jumble_of_tokens_is_reported_or_formatted(parts in prop::collection::vec(jumble_part(), 0..30)) {
        let text = parts.concat();
        let (_, errors, sources) = parse(&text);
        if errors.is_empty() {
            format_faithfully(&text);
        } else {
            prop_assert!(rendered(&errors, &sources).contains("test.lam:"));
        }
    }
}

fn jumble_part() -> impl Strategy<Value = String> {
    const AWKWARD: &[&str] =
        &["\"", "${", "}", "{", "'", "\\", "/*", "*/", "//", "\n", "\r", "\t", "\u{feff}", "#", "“", "数", ";"];
    let known = prop_oneof![prop::sample::select(pieces(EVERYTHING)), prop::sample::select(AWKWARD)];
    prop_oneof![10 => known.prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)]
}
