//! Holds the search for missing cases and dead arms to a count of every value, on a type with few enough of them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::analyse;

/// A pattern, and as bits the values that it matches.
type Matcher = (String, u128);

const SUBJECT: &str = "*[<bool>option, u8, <bool>list]";
/// `None`, `Some[false]`, `Some[true]`.
const OPTIONS: &[(&str, u128)] = &[
    ("_", 7),
    ("_", 7),
    ("None", 1),
    ("Some[_]", 6),
    ("Some[true]", 4),
    ("None | Some[false]", 3),
    ("Some[false | true]", 6),
];
/// 0, 1, 2 and the rest.
const BYTES: &[(&str, u128)] =
    &[("_", 15), ("_", 15), ("0", 1), ("0..1", 3), ("1..255", 14), ("0 | 2", 5), ("2..255", 12)];
/// Empty; one `false`, or `true`; longer and starting with `false`, or `true`.
const LISTS: &[(&str, u128)] = &[
    ("_", 31),
    ("_", 31),
    ("#[]", 1),
    ("#[_]", 6),
    ("#[true, .._]", 20),
    ("#[_, _, .._]", 24),
    ("#[] | #[false, .._]", 11),
];
const VALUES: usize = 3 * 4 * 5;

fn tuple() -> impl Strategy<Value = Matcher> {
    use prop::sample::select;
    (select(OPTIONS), select(BYTES), select(LISTS)).prop_map(|(option, byte, list)| {
        let matches =
            |value: &usize| (option.1 >> (value / 20)) & (byte.1 >> (value / 5 % 4)) & (list.1 >> (value % 5)) & 1 == 1;
        (format!("[{}, {}, {}]", option.0, byte.0, list.0), (0..VALUES).filter(matches).map(|value| 1 << value).sum())
    })
}

fn pattern() -> impl Strategy<Value = Matcher> {
    let either =
        (tuple(), tuple()).prop_map(|(first, second)| (format!("{} | {}", first.0, second.0), first.1 | second.1));
    prop_oneof![3 => tuple(), 1 => either]
}

proptest! {
    #![proptest_config(Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_search_agrees_with_counting(
        switches in prop::collection::vec(prop::collection::vec((pattern(), prop::bool::weighted(0.2)), 1..16), 25),
    ) {
        let (mut lines, mut faulty) = (Vec::new(), Vec::new());
        for (number, arms) in switches.iter().enumerate() {
            lines.push(format!("int f{number}({SUBJECT} t, bool b) => switch t {{"));
            let (head, mut covered) = (lines.len(), 0);
            for ((text, values), is_guarded) in arms {
                lines.push(format!("case {text} {} => 0;", if *is_guarded { "if b" } else { "" }));
                faulty.extend((values & !covered == 0).then_some(lines.len()));
                covered |= if *is_guarded { 0 } else { *values };
            }
            faulty.extend((covered != (1 << VALUES) - 1).then_some(head));
            lines.push("};".to_owned());
        }
        let analysis = analyse(&lines.join("\n"));
        let spans = analysis.diagnostics.iter().map(|diagnostic| diagnostic.span);
        let found: Vec<_> = spans.map(|span| analysis.sources.line(span) as usize).collect();
        faulty.sort_unstable();
        prop_assert_eq!(found, faulty);
    }
}
