//! Programs far larger or deeper than people write. Each builds and runs, or is refused in a few located lines.

mod common;

use common::{Folder, STRICT};

fn joined(items: impl IntoIterator<Item = usize>, separator: &str, text: impl Fn(usize) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(separator)
}

/// Runs lamc, and so its C compiler, in 4 GiB.
fn lamc_in_bounded_memory(folder: &Folder, arguments: &[&str]) -> common::Outcome {
    let mut command = folder.command("sh");
    command.args(["-c", "ulimit -v 4194304; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_lamc")]).args(arguments);
    common::run(command.env("CFLAGS", STRICT))
}

#[track_caller]
fn assert_prints(source: &str, expected: &str) {
    let folder = Folder::with(&[("large.lam", source)]);
    for level in [&["-O0"][..], &[]] {
        lamc_in_bounded_memory(&folder, &[&["build", "large.lam"], level].concat()).success();
        assert_eq!(common::run(&mut folder.command("./large")).success(), expected, "built with {level:?}");
    }
}

#[track_caller]
fn assert_refused(source: &str) {
    let folder = Folder::with(&[("large.lam", source)]);
    let report = lamc_in_bounded_memory(&folder, &["build", "large.lam"]).failure(1, &["error", "large.lam:"]);
    assert!(report.len() < 4000, "a report of {} bytes:\n{report:.4000}", report.len());
}

/// Declares `one`, whose value the compiler cannot know.
const ONE: &str = "int one = Sys::args().length + 1;\n";

#[test]
#[ignore = "needs some seconds of the C compiler"]
fn an_expression_of_5000_terms() {
    let sum = joined(0..5000, " + ", |term| format!("(one ^ {term})"));
    let expected: usize = (0..5000).map(|term| 1 ^ term).sum();
    assert_prints(&format!("{ONE}void main() {{ println({sum}); }}"), &format!("{expected}\n"));
}

#[test]
#[ignore = "needs some seconds of the C compiler"]
fn an_expression_of_5000_calls_and_one_of_5000_strings() {
    let calls = joined(0..5000, " + ", |_| "next()".into());
    let text = joined(0..5000, " + ", |_| "word".into());
    let source = format!(
        "{ONE}int next() {{ one++; return one; }}
        void main() {{ string word = show(one); println({calls}); println(({text}).length); }}"
    );
    assert_prints(&source, &format!("{}\n5000\n", (2..5002).sum::<usize>()));
}

#[test]
#[ignore = "needs some seconds of the C compiler"]
fn a_chain_of_2000_else_ifs() {
    let chain = joined(0..2000, " else ", |case| format!("if (n * n == {}) println(\"case {case}\");\n", case * case));
    let source = format!(
        "{ONE}void name(int n) {{ {chain} else println(\"none\"); }}
        void main() {{ for (n in #[0, 1234, 1999, 2000]) name(n * one); }}"
    );
    assert_prints(&source, "case 0\ncase 1234\ncase 1999\nnone\n");
}

#[test]
#[ignore = "needs some seconds of the C compiler"]
fn literals_of_30000_tuples() {
    let rows = joined(0..30_000, ",\n", |row| format!("[{row}, \"row {row}\", {row}.5]"));
    for (open, close) in [("[|", "|]"), ("#[", "]")] {
        let source = format!(
            "void main() {{
                int total;
                for ([number, name, half] in {open}{rows}{close}) total += number + name.length + int(half);
                println(total);
            }}"
        );
        let expected: usize = (0..30_000).map(|row| 2 * row + format!("row {row}").len()).sum();
        assert_prints(&source, &format!("{expected}\n"));
    }
}

#[test]
#[ignore = "needs some seconds of the C compiler"]
fn a_union_of_1500_constructors() {
    let constructors =
        joined(0..1500, "\n", |case| format!("{} C{case};", ["void", "int", "*[int, string]"][case % 3]));
    let arms = joined(0..1500, "\n", |case| {
        format!("case C{case}{} + {case};", [" => 0", "[n] => n", "[n, _] => n"][case % 3])
    });
    let source = format!(
        "{ONE}union wide {{ {constructors} }}
        int number(wide w) => switch w {{ {arms} }};
        void main() {{
            let all = #[C1499[one, \"x\"], C0, C700[one]];
            println([List::sort(all), List::map(all, number), all == List::rev(all), hash(C1[one]) == hash(C1[1])]);
        }}"
    );
    assert_prints(&source, "[#[C0, C700[1], C1499[1, \"x\"]], #[1500, 0, 701], false, true]\n");
}

/// A decision tree that copied what follows each failed test would have 2^24 leaves.
#[test]
fn a_match_on_48_booleans() {
    let flags = joined(0..48, ", ", |flag| format!("bits >> {flag} & 1 == 1"));
    for partner in [|arm| [2 * arm, 2 * arm + 1], |arm| [arm, 47 - arm]] {
        let tested: fn(usize) -> [usize; 2] = partner;
        let arms = joined(0..24, "\n", |arm| {
            let pattern = joined(0..48, ", ", |flag| if tested(arm).contains(&flag) { "true" } else { "_" }.into());
            format!("case [{pattern}] => {arm};")
        });
        let both = |arm| tested(arm).iter().map(|flag| 1_usize << flag).sum::<usize>();
        let inputs = joined([both(0), both(23) | both(11), both(23) | 1, 1], ", ", |bits| format!("{bits} * one"));
        let source = format!(
            "{ONE}int first_pair(int bits) => switch [{flags}] {{ {arms} default => -1; }};
            void main() {{ for (bits in [|{inputs}|]) println(first_pair(bits)); }}"
        );
        assert_prints(&source, "0\n11\n23\n-1\n");
    }
}

#[test]
#[ignore = "needs some seconds and hundreds of megabytes"]
fn values_a_million_long_and_a_million_deep() {
    let source = "
        union nest { int End; *[nest, int] Left; *[int, nest] Right; }
        nest wrap(int core, bool left) {
            nest whole = End[core];
            for (_ in 0..<1_000_000) whole = left ? Left[whole, 0] : Right[0, whole];
            return whole;
        }
        void examine('a value, 'a same, 'a greater) {
            println([
                value == same, value == greater, compare(value, greater), hash(value) == hash(same), show(value).length
            ]);
        }
        <int>list ending(int last) => List::append(Array::to_list(Array::make(999_999, 7)), #[last]);
        void main() {
            examine(ending(1), ending(1), ending(2));
            for (left in #[true, false]) examine(wrap(1, left), wrap(1, left), wrap(2, left));
        }";
    let lengths = [
        "#[]".len() + 1_000_000 * "7, ".len() - 2,
        1_000_000 * "Left[, 0]".len() + 6,
        1_000_000 * "Right[0, ]".len() + 6,
    ];
    assert_prints(source, &joined(lengths, "", |length| format!("[true, false, -1, true, {length}]\n")));
}

#[test]
fn half_a_million_nested_parentheses_are_refused() {
    assert_refused(&format!("void main() {{ println({}1{}); }}", "(".repeat(500_000), ")".repeat(500_000)));
}

#[test]
fn types_that_double_at_each_of_40_calls_are_refused() {
    let pair = "pair(x) => [x, x];\n";
    assert_refused(&format!("{pair}void main() {{ println({}1{}); }}", "pair(".repeat(40), ")".repeat(40)));
    let callers = joined(0..40, "\n", |level| format!("void f{level}('a x) {{ f{}([x, x]); }}", level + 1));
    assert_refused(&format!("{callers}\nvoid f40('a x) {{ println(x); }}\nvoid main() {{ f0(1); }}"));
}

#[test]
#[ignore = "needs some seconds to reach the limit"]
fn specialisations_that_double_at_each_of_40_calls_are_refused() {
    let callers = joined(0..40, "\n", |level| format!("void f{level}('a x) {{ f{0}(#[x]); f{0}([|x|]); }}", level + 1));
    assert_refused(&format!("{callers}\nvoid f40('a x) {{ print(1); }}\nvoid main() {{ f0(1); }}"));
}

/// Declares `level0` to `level40`. Each holds the next at the type arguments given, in which `'t` is its own.
fn nested_generics(keyword: &str, arguments: &[&str]) -> String {
    let levels = joined(0..40, "\n", |level| {
        let member = |place| format!("<{}>level{} Next{level}_{place};", arguments[place], level + 1);
        format!("{keyword} <'t>level{level} {{ int End{level}; {} }}", joined(0..arguments.len(), " ", member))
    });
    format!("{levels}\n{keyword} <'t>level40 {{ 't Last; }}\n")
}

const TWO_WRAPPERS: &[&str] = &["<'t>list", "<'t>array"];

#[test]
fn walks_over_exponentially_many_types_are_refused() {
    let unions = nested_generics("union", TWO_WRAPPERS);
    assert_refused(&format!("{unions}void main() {{ <int>level0 v = End0[1]; println(v == v); }}"));
    let structs = nested_generics("opt_struct", TWO_WRAPPERS);
    assert_refused(&format!("{structs}void main() {{ <int>level0 v; println(v == null); }}"));
    assert_refused(&format!("{unions}export void take(<int>level0 v) {{}} void main() {{}}"));
    let doubling = nested_generics("union", &["*['t, 't]"]);
    assert_refused(&format!("{doubling}void main() {{ <int>level0 v = End0[1]; println(v); }}"));
}

#[test]
#[ignore = "needs some seconds to reach the limit"]
fn functions_derived_for_exponentially_many_types_are_refused() {
    let unions = nested_generics("union", &["<'t>list", "*['t, int]"]);
    for used in ["v", "hash(v)", "compare(v, v)"] {
        assert_refused(&format!("{unions}void main() {{ <int>level0 v = End0[1]; println({used}); }}"));
    }
}

#[test]
fn exponentially_many_types_are_accepted_if_nothing_walks_them() {
    let unions = nested_generics("union", TWO_WRAPPERS);
    let main = "void main() { <int>level0 v = End0[one]; if (let End0[n] = v) println(n); }";
    assert_prints(&format!("{ONE}{unions}{main}"), "1\n");
}

#[test]
fn c_structs_that_double_40_times_are_refused() {
    let structs = joined(0..40, "\n", |level| format!("struct s{level} {{ s{} left, right; }}", level + 1));
    assert_refused(&format!("extern \"stdio.h\" {{ {structs} struct s40 {{ int n; }} }}\nvoid main() {{}}"));
}

/// Functions that all tail-call one another, each with a parameter of its own type, and each called from `main`.
fn cycle_of_tail_calls(count: usize, steps: usize) -> String {
    let members = joined(0..count, "\n", |at| {
        let (next, far) = ((at + 1) % count, (7 * at + 3) % count);
        format!(
            "struct state{at} {{ float sum; }}
            float step{at}(int left, state{at} state) {{
                if (left == 0) return state.sum;
                if (left % 3 == 0) return step{far}(left - 1, {{sum = state.sum + 1.0}});
                return step{next}(left - 1, {{sum = state.sum + 1.0}});
            }}"
        )
    });
    let calls = joined(0..count, "\n", |at| format!("total += step{at}(one, {{sum = 0.0}});"));
    format!(
        "{ONE}{members}
        void main() {{ float total; {calls} println([int(total), int(step0({steps} * one, {{sum = 0.0}}))]); }}"
    )
}

/// With a frame for each call, 100 million would overflow the stack.
#[test]
#[ignore = "needs some seconds of the C compiler"]
fn a_cycle_of_1000_tail_calls_takes_no_stack() {
    assert_prints(&cycle_of_tail_calls(1000, 100_000_000), "[1000, 100000000]\n");
}

fn emitted_c(source: &str, level: &[&str]) -> String {
    let folder = Folder::with(&[("large.lam", source)]);
    lamc_in_bounded_memory(&folder, &[&["emit-c", "large.lam"], level].concat()).success()
}

#[test]
fn the_c_of_a_cycle_of_tail_calls_grows_in_step_with_it() {
    let [small, large] = [320, 640].map(|count| emitted_c(&cycle_of_tail_calls(count, 1), &["-O0"]).len());
    assert!(large < small * 9 / 4, "{small} bytes grew to {large}");
    assert!(!emitted_c(&cycle_of_tail_calls(320, 1), &["--no-pass", "inline"]).contains("_group("));
}

#[test]
fn a_merged_function_forgets_the_arguments_of_a_member_that_has_left() {
    let source = "
        int skip(string text, string mark) => text == mark ? count(text) : skip(text + \"x\", mark);
        int count(string text) => text.length > 9 ? 0 : skip(text, text + \"x\");
        void main() { println(skip(\"\", \"x\")); }";
    let text = emitted_c(source, &["-O0"]);
    assert!(text.contains("argument_2 = NULL;"), "{text}");
}

#[test]
fn a_struct_of_400_fields_is_built_copied_and_matched() {
    let (fields, values) = (joined(0..400, " ", |at| format!("int f{at};")), |value: &str| {
        joined(0..400, ", ", |at| format!("f{at} = {value}"))
    });
    let source = format!(
        "{ONE}struct wide {{ {fields} }}
        bool is_all_ones(wide w) => switch w {{ case {{ {} }} => true; default => false; }};
        void main() {{
            wide first = {{ {} }};
            wide second = {{first with f399 = 7}};
            println([is_all_ones(first), is_all_ones(second), second.f398 + second.f399]);
        }}",
        values("1"),
        values("one")
    );
    assert_prints(&source, "[true, false, 8]\n");
}

/// How many lines of C a function takes that has `count` values, and as many branches in which they are all live.
fn lines_of_crowded_function(count: usize, declaration: &str, branch: &str) -> usize {
    let each = |text: &str| (0..count).map(|n| text.replace('N', &n.to_string())).collect::<String>();
    let source = format!(
        "struct handle {{ int id; }}
         handle open(int id) {{ handle h = {{id = id}}; Gc::finalize(h, fun (_) {{}}); return h; }}
         void main() {{ let args = Sys::args(); {} {} {} }}",
        each(declaration),
        each(branch),
        each("println(vN);"),
    );
    Folder::with(&[("main.lam", &source)]).lamc(&["emit-c", "main.lam"]).success().lines().count()
}

#[test]
fn roots_and_releases_take_space_in_step_with_the_function() {
    let strings = ("let vN = args[N];", "if (args.length == N) Gc::collect();");
    let handles = ("let vN = open(N);", "if (args.length == N) return;");
    for (declaration, branch) in [strings, handles] {
        let [small, large] = [50, 200].map(|count| lines_of_crowded_function(count, declaration, branch));
        assert!(large < 5 * small, "{small} lines became {large}, with `{branch}`");
    }
}

#[test]
fn a_chain_of_sixty_sequences() {
    let stages = joined(0..20, "", |_| " |> Seq::map(fun (n) => n + 1) |> Seq::take(90) |> Seq::drop(1)".into());
    let expected: usize = (20..90).map(|n| n + 20).sum();
    assert_prints(
        &format!("void main() {{ println(Seq::range(0, 100){stages} |> Seq::sum); }}"),
        &format!("{expected}\n"),
    );
}
