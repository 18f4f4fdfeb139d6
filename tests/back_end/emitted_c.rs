//! Programs here export what they show, so that they need no `main` and pull in little of the library.

use crate::{analyse, optimised, snapshots};
use lamc::{Entry, Options};

/// Marks of what every library has.
const COMMON: [&str; 8] =
    ["lam_program_", "write_exception", "program_start", "show_exn(", "_export", "_first(", "run(void)", "#pragma"];

fn is_common(line: &str) -> bool {
    COMMON.iter().any(|mark| line.contains(mark))
}

/// What a paragraph of C has that is the program's own.
fn own_part(paragraph: &str) -> Option<String> {
    let lines = paragraph.lines().filter(|line| !line.trim_start().starts_with("#line"));
    let is_definition =
        paragraph.ends_with("\n}") || paragraph.contains("_tried_call {") || paragraph.starts_with("static const");
    let heading = lines.clone().find(|line| !line.starts_with("/*"))?;
    let own: Vec<_> = lines.filter(|line| !is_common(line)).collect();
    let is_left_out = (is_definition && is_common(heading)) || own.is_empty();
    (!is_left_out).then(|| own.join("\n"))
}

/// The C, less its opening and what every program has.
fn emitted(source: &str, options: Options) -> String {
    emitted_as_library(source, Options { assumes_no_host: true, ..options })
}

fn emitted_as_library(source: &str, options: Options) -> String {
    let output = analyse(source).generate(&Options { entry: Entry::Library, ..options }).unwrap();
    let kept: Vec<_> = output.units[0].trim_end().split("\n\n").skip(1).filter_map(own_part).collect();
    format!("----- C -----\n{}", kept.join("\n\n"))
}

fn plain(source: &str) -> String {
    emitted(source, Options { verify: true, ..Options::default() })
}

fn without_inlining(source: &str) -> String {
    emitted(source, Options { disabled_passes: vec!["inline".into()], ..optimised() })
}

fn optimised_c(source: &str) -> String {
    emitted(source, optimised())
}

fn beside_threads(source: &str) -> String {
    emitted_as_library(source, optimised())
}

fn for_a_debugger(source: &str) -> String {
    emitted(source, Options { line_directives: true, verify: true, ..Options::default() })
}

fn header(source: &str) -> String {
    let output = analyse(source).generate(&Options { entry: Entry::Library, ..optimised() }).unwrap();
    format!("----- header -----\n{}", output.header.unwrap())
}

#[test]
fn a_whole_program() {
    let source =
        "int calls = 0;\nstring name = \"world\";\nvoid main() { calls++; println(\"hello, ${name} ${calls}\"); }\n";
    let generate = || analyse(source).generate(&optimised()).unwrap().units.remove(0);
    assert_eq!(generate(), generate());
    insta::assert_snapshot!(format!("{source}\n----- C -----\n{}", generate()));
}

#[test]
fn a_recursion_that_passes_continuations_is_not_copied_for_each() {
    let source = "union plan { int Work; *[plan, plan] Then; *[plan, plan] Either; plan Twice; }
        void perform(plan p, *(int) -> void finish) {
            switch (p) {
            case Work[n]: finish(n);
            case Then[a, b]: both(a, b, finish);
            case Either[a, b]: either(a, b, finish);
            case Twice[a]: both(a, a, finish);
            }
        }
        void both(plan a, plan b, *(int) -> void finish) =>
            perform(a, fun (x) => perform(b, fun (y) => finish(x + y)));
        void either(plan a, plan b, *(int) -> void finish) =>
            perform(a, fun (x) => x > 0 ? finish(x) : perform(b, fun (y) => finish(-y)));
        export void run(plan p) => perform(p, fun (n) => println(n));";
    let lines = optimised_c(source).lines().count();
    assert!(lines < 600, "{lines} lines");
}

/// The contents of a page's code blocks, each with the word after its fence.
fn code_blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

#[test]
fn the_manual_shows_the_c_that_is_emitted() {
    let (mut output, mut compared) = (String::new(), 0);
    for (fence, text) in code_blocks(include_str!("../../docs/generated-c.md")) {
        if fence.starts_with("lam") {
            let options = Options { entry: Entry::Library, assumes_no_host: true, ..Options::default() };
            output = analyse(text).generate(&options).unwrap().units.remove(0);
        } else if fence == "c" {
            for paragraph in text.trim_end().split("\n\n") {
                assert!(output.contains(paragraph), "the manual has\n{paragraph}\n\nbut lamc writes\n{output}");
                compared += 1;
            }
        }
    }
    assert!(compared >= 6, "the page has an example for each of the five layouts, and one for roots");
}

snapshots! {
    loops_and_recursion_poll_beside_threads: beside_threads, "
int fib(int n) => n < 2 ? n : fib(n - 1) + fib(n - 2);
export string total(<int>array items) { int sum = 0; for (item in items) sum += item; return show(fib(sum)); }
";
    an_export_that_only_computes_has_no_gate: beside_threads, "
export int steps(int n) { int count = 0; for (; n > 1; count++) n = n % 2 == 0 ? n / 2 : 3 * n + 1; return count; }
";
    a_closure_that_c_may_have_made_is_called_outside: beside_threads, "
export string call(*(string) -> string f, <string>ptr earlier) { earlier[0] = f(\"a\"); return f(earlier[0]); }
";
    arithmetic: plain, "
export int mixed(int a, int b) => (a + b) * -a / b % 7 + (a << b) + (b >> 2);
export u8 narrow(u8 a, i32 b) => a * a + u8(b / -1);
export int truncated(f32 x) => int(x);
";
    padding_that_the_collector_reads_is_cleared: plain, "
opt_struct link { i8 mark; link next; }
export link before(link next) => {mark = 1, next};
";
    values_in_place_leave_no_old_bytes: without_inlining, "
struct pixel { u8 red, green; }
<*[char, string]>list names = #[];
<pixel>list pixels = #[];
export void add(char key, string name, u8 level) {
    names = #[[key, name], ..names];
    pixels = #[{red = level, green = 0}, ..pixels];
}
";
    bools_in_an_array_are_bytes: without_inlining, "
<bool>array seen = [||];
export bool visit(int n, int at) {
    if (seen.length < n) seen = [|false, n > 1|];
    return seen[at];
}
";
    floats_are_boxed_in_unoptimised_calls: plain, "
float mean(float a, float b) => (a + b) / 2.0;
export float middle(float a) => mean(a, -0.0) * 1e-7;
";
    floats_are_plain_in_optimised_calls: without_inlining, "
float mean(float a, float b) => (a + b) / 2.0;
export float middle(float a) => mean(a, -0.0) * 1e-7;
";
    operands_keep_their_order: plain, "
int ticks = 0;
int tick() { ticks++; return ticks; }
export int difference() => ticks + tick() - tick();
";
    conditions: plain, "
export int sign(int n, bool is_exact) {
    if (n < 0 && is_exact || n < -9) return -1;
    else if (n == 0) n = is_exact ? 0 : 1;
    else n = 1;
    return n;
}
";
    loops: plain, "
export int total(<int>array items, <int>list more, int last) {
    int sum;
    for (item in items) sum += item;
    for (item in more) sum += item;
    rows: for (row in 1..last) {
        for (int column = row; column > 0; column /= 2) {
            if (column == 5) continue rows;
            if (column == 6) break;
            sum++;
        }
    }
    do { sum -= 3; } while (sum > 100);
    return sum;
}
";
    unions_and_switch: plain, "
union expr { int Const; void Var; *[expr, expr] Add; }
int eval(expr e, int x) => switch e {
    case Const[n] => n;
    case Var => x;
    case Add[a, b] => eval(a, x) + eval(b, x);
};
export int plus_var(int n) => eval(Add[Const[n], Var], 2);
";
    nested_patterns_and_guards: plain, r#"
export int rank(<<int>option>list items, string word) => switch [items, word] {
    case [#[], _] => 0;
    case [#[Some[n], .._], _] if n > 9 => n;
    case [#[None, _], "yes" | "y"] => 2;
    default => 3;
};
"#;
    tuples_and_lists: plain, "
export <*[int, float]>list prepend(int n, <*[int, float]>list rest) => #[[n, 0.5], [2, 1.5], ..rest];
export int first(*[int, string] pair) { let [n, _] = pair; return n; }
";
    structs: plain, "
struct point { float x, y; u8 tag = 7; }
opt_struct link { point at; link next; }
export float shift(link chain, float by) {
    chain.at = {chain.at with x = by};
    chain.next = {at = {x = 1.0, y = by}, next = null};
    return chain.at.y;
}
";
    arrays: plain, "
export int pick(int index) {
    <int, -1..1>array around;
    let names = [|\"one\", \"two\"|];
    around[index] = names[index].length;
    return around[0] + around.high;
}
";
    strings: plain, r#"
export string greet(string name, int count) => "??/\0" + name + "${count}!";
"#;
    closures: plain, "
export int count_by(int step) {
    int total = 0;
    let add = fun (float times) { total += step * int(times); };
    add(2.0);
    return total;
}
";
    generics: plain, "
'a larger('a a, 'a b) => a < b ? b : a;
export int longest(string a, string b) => larger(larger(a, b).length, 1);
";
    derived_equality: plain, "
union shape { void Dot; *[int, string] Named; }
export bool same(shape a, shape b) => a == b;
";
    exceptions: plain, "
exception int Stop;
int open = 0;
int checked(int n) => n < 0 ? (raise Stop[n]) : 100 / n;
export int guarded(int n) {
    try { return checked(n); } with { case Stop[code]: return code; }
}
";
    finally: plain, "
int open = 0;
export int closing(int n) {
    try { return 100 / n; } finally { open--; }
}
";
    tail_calls: plain, "
bool is_even(int n) => n == 0 || is_odd(n - 1);
bool is_odd(int n) => n != 0 && is_even(n - 1);
int gcd(int a, int b) => b == 0 ? a : gcd(b, a % b);
export bool has_even_divisor(int a, int b) => is_even(gcd(a, b));
";
    classes: plain, "
class shape { int id; virtual int sides() => 0; }
class square : shape { int width; override int sides() => 4; }
export int sides(bool is_square) {
    shape s = is_square ? new square { id = 1, width = 2 } : new shape { id = 2 };
    return switch s { case square q => q.width * q.sides(); default => s.sides(); };
}
";
    calling_c: plain, r#"
extern "stdlib.h" {
    struct div_t { i32 quot; i32 rem; }
    div_t div(i32 a, i32 b);
    const i32 EXIT_FAILURE;
}
export i32 remainder_of(<const i32>ptr p) => div(p[1], EXIT_FAILURE).rem;
"#;
    names_that_c_has_taken: plain, "
struct größe { int int8_t, NULL; }
export int register_(int lam_new, größe __x) { int double = lam_new; let double = double + __x.NULL; return double; }
";
    a_value_used_once_has_no_variable: optimised_c, "
struct vector { float x, y, z; }
vector scale(vector v, float by) => {x = v.x * by, y = v.y * by, z = v.z * by};
float dot(vector a, vector b) => a.x * b.x + a.y * b.y + a.z * b.z;
export float reach(float x, float y, float t) {
    vector direction = {x = x, y = y, z = 1.0};
    let step = scale(direction, t);
    return dot(step, direction);
}
";
    a_debugger_keeps_its_variables: for_a_debugger, "
export int area(int width, int height) {
    let inner = width - 2;
    let result = inner * height;
    return result;
}
";
    hot_functions_are_marked_for_inlining: optimised_c, "
int mix(int a, int b) => (a * 31 + b) % 1009 + (a ^ b) * 7 - (a >> 3) + (b << 2);
int digits(int n) => n < 10 ? 1 : 1 + digits(n / 10);
int seed(int n) => (n * 31 + 7) % 1009 + (n ^ 5) * 7 - (n >> 3) + (n << 2) * (n - 1) * (n + 2) / 3 + n * n % 11;
int first = seed(Sys::args().length), second = seed(first);
export int f(int n) {
    int sum = first;
    for (i in 0..<n) sum = mix(sum, digits(i)) + mix(i, second);
    return sum;
}
";
    inlined_bodies_are_named: optimised_c, "
int position(<int>array items, int wanted) {
    for (i in 0..<items.length) if (items[i] == wanted) return i;
    return -1;
}
export int rank(<int>array items, int wanted) => position(items, wanted) + 1;
";
    a_function_with_several_callers_is_left_to_c: optimised_c, "
int position(<int>array items, int wanted) {
    for (i in 0..<items.length) if (items[i] == wanted) return i;
    return -1;
}
export int distance(<int>array items, int a, int b) => position(items, b) - position(items, a);
";
    instances_with_the_same_c_are_shared: without_inlining, "
struct <'a>stack { <'a>array items; int count; }
<'a>stack stack_of('a item) => {items = [|item, item|], count = 2};
int pop(<'a>stack s) { s.count--; return s.count; }
export int f(int n) => pop(stack_of(\"a\")) + pop(stack_of(#[n])) + pop(stack_of(n));
";
    long_lines_are_wrapped: optimised_c, "
export int weighted_sum(int first_value, int first_weight, int second_value, int second_weight, int third_value) =>
    (first_weight > second_weight ? first_value * first_weight + third_value : second_value * second_weight) + 1;
";
    a_do_needs_its_test_outside_the_body: plain, "
export int f(int n) {
    do { n -= 3; if (n % 7 == 0) continue; n--; } while (n > 100);
    while (true) { if (n > 9) { n += 5; if (n % 2 == 0) continue; n++; } n *= 3; if (n > 500) break; }
    while (true) { let half = n / 2; n -= half; if (half < 4) break; }
    return n;
}
";
    results_need_no_jumps: optimised_c, "
union value { void Nil; bool Bool; int Number; }
bool is_true(value v) => switch v { case Nil | Bool[false] => false; default => true; };
int number(value v) => switch v { case Number[n] => n; default => raise Not_found; };
export int pick(value test, value a, value b) => number(is_true(test) ? a : b) * 2;
";
    alternatives_need_no_jumps: plain, r#"
export int precedence(string symbol) => switch symbol {
    case "==" | "!=" => 1;
    case "+" | "-" => 2;
    default => 3;
};
"#;
    checks_are_not_repeated: plain, "
opt_struct counter { int count; <int>array seen; }
export int bump(counter c, int i) {
    let twice = c.seen[i] + c.seen[i];
    c.count += twice;
    c.seen[c.count] = twice;
    return c.seen[i];
}
";
    a_failure_is_one_call: without_inlining, "
void refuse(string name) => raise Failure[name];
export string twice(string name) {
    if (name.length == 0) refuse(name);
    return name;
}
";
    selectors_have_names_in_reused_cells: optimised_c, "
union chain { void End; *[int, chain] Even; *[int, chain] Odd; }
chain flip(chain c) => switch c {
    case End => End;
    case Even[n, rest] => Odd[n + 1, rest];
    case Odd[n, rest] => Even[n + 1, flip(rest)];
};
export bool is_even(int n) => switch flip(Odd[n, Even[n, End]]) { case Even[_, _] => true; default => false; };
";
    library_header: header, "
struct point { float x, y; }
union shape { void Dot; float Circle; }
/// The area, or `0.0` */ for a dot.
export float area(shape s, point template, bool exact, extern *(<const char>ptr) -> void log) => 0.0;
";
}
