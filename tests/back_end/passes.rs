//! For each pass, the program's own functions that it changes: before and after.

use crate::{analyse, optimised, snapshots};
use lamc::internal::ir::Program;
use lamc::{Entry, Options};

fn own_functions(program: &Program<'_>) -> Vec<String> {
    let is_own = |&id: &_| {
        let origin = &program.functions[id as lamc::internal::ir::FunctionId].origin;
        (origin.module.is_some() && !program.is_standard(id) || origin.partner.is_some())
            && origin.variant != Some("export")
    };
    program.live_functions().into_iter().filter(is_own).map(|id| program.print_function(id)).collect()
}

fn around(pass: &'static str, disabled: &'static [&str]) -> impl Fn(&str) -> String {
    move |source| {
        let analysis = analyse(source);
        let disabled_passes = disabled.iter().map(|&name| name.into()).collect();
        let entry = if source.contains("void main()") { optimised().entry } else { Entry::Library };
        let options = Options { entry, disabled_passes, ..optimised() };
        let mut stages = Vec::new();
        let mut inspect = |name: &str, program: &Program<'_>| stages.push((name.to_owned(), own_functions(program)));
        lamc::internal::generate_inspecting(&analysis.program, &analysis.sources, &options, &mut inspect).unwrap();
        let place = stages.iter().position(|(name, _)| name == pass).unwrap();
        let (before, after) = (&stages[place - 1].1, &stages[place].1);
        let only = |these: &[String], those: &[String]| {
            these.iter().filter(|it| !those.contains(it)).cloned().collect::<String>()
        };
        match before == after {
            true => format!("----- {pass} changes nothing -----"),
            false => {
                format!("----- before {pass} -----\n{}----- after -----\n{}", only(before, after), only(after, before))
            }
        }
    }
}

/// The user's types that end up with no cells.
fn types_without_cells(source: &str) -> String {
    let (analysis, mut names) = (analyse(source), Vec::new());
    let mut inspect = |pass: &str, program: &Program<'_>| {
        let types = program.types;
        let chosen =
            types.named_types_since(0).into_iter().filter(|&ty| pass == "in-place" && types.is_represented(ty));
        let decls = chosen.filter_map(|ty| types.decl_of(ty)).filter(|decl| !types.modules[decl.module].standard);
        names.extend(decls.map(|decl| decl.name.to_string()));
    };
    let options = Options { entry: Entry::Library, ..optimised() };
    lamc::internal::generate_inspecting(&analysis.program, &analysis.sources, &options, &mut inspect).unwrap();
    names.sort();
    format!("----- without cells -----\n{}", names.join(", "))
}

const INLINE: &[&str] = &["inline"];

snapshots! {
    dead_code: around("dead-code", &[]), "
export int f(int n) { let _unused = [n, n + 1]; if (n > 0) return 1; else return 2; }
";
    devirtualise: around("devirtualise", &[]), "
class shape { virtual int sides() => 0; virtual int id() => 1; }
class square : shape { override int sides() => 4; }
export int f(shape s) => s.sides() + s.id();
export shape make(bool b) => b ? new square {} : new shape {};
";
    thread: around("simplify", &["split"]), "
record countdown { int from; }
instance <countdown, int, *[int, int]>iterable {
    start(c) => c.from;
    step(_, at) => at > 0 ? Some[[at, at * at], at - 1] : None;
}
export int f(int n) { int sum = 0; countdown c = {from = n}; for ([x, square] in c) sum += square - x; return sum; }
";
    split: around("simplify", &[]), "
export int f(int n) {
    let pair = [[0, 1], None];
    for (i in 0..<n) { let [[a, b], _] = pair; pair = [[b, a + b], i % 2 == 0 ? Some[a] : None]; }
    return switch pair { case [_, Some[even]] => even; case [[a, _], None] => a; };
}
";
    self_tail_calls: around("self-tail-calls", &[]), "
int rotate(int n, int a, int b) => n == 0 ? a : rotate(n - 1, b, a);
export int f(int n) => rotate(n, 1, 2);
";
    simplify_inlines_and_folds: around("simplify", &[]), "
const int SCALE = 3 * 4;
swap([a, b]) => [b, a];
export int f(int n) => switch Some[swap([n, SCALE])] { case Some[a, b] => a + b; case None => 0; };
";
    simplify_specialises: around("simplify", &[]), "
export <int>list f(<int>list l, int by) => List::map(l, fun (x) => x * by);
";
    part_stores: around("part-stores", &[]), "
record body { string name; int hits; }
export void f(<body>Vec::t v, int i) { v[i].hits++; }
";
    simplify_inlines_starts: around("simplify", &[]), "
union tree { void Leaf; *[tree, tree] Node; }
int count(tree t) => switch t { case Leaf => 1; case Node[a, b] => count(a) + count(b); };
export int f(tree t) => count(t);
";
    simplify_inlines_the_starts_of_a_cycle: around("simplify", &[]), "
union term { int Number; <term>list Sum; }
int seen = 0;
int value(term t) => switch t { case Number[n] => do { seen++; n }; case Sum[terms] => sum(terms) + sum(terms); };
int sum(<term>list terms) => switch terms { case #[] => seen; case #[t, ..rest] => value(t) + value(t) + sum(rest); };
export int f(term t) => value(t) + value(t);
";
    closure_calls: around("closure-calls", &[]), "
*(float) -> float kept = fun (x) => x;
export float f(float by) { let before = kept(by); kept = fun (x) => x * by; return before; }
";
    spread: around("spread", &["inline", "inline-marks"]), "
record point { float x, y; }
record segment { point from, to; }
float rise(segment s, *[int, float] scaled) { let [n, by] = scaled; return (s.to.y - s.from.y) * by * float(n); }
export float f(float y, int n) => rise({from = {x = 0.0, y = 0.0}, to = {x = 1.0, y = y}}, [n, y]);
";
    bounds: around("bounds", &[]), "
export void f(<int>array a, <int>array b) { for (i in 0..<a.length) a[i] = b[i + 1]; }
";
    bounds_of_rows: around("bounds", &[]), "
export void in_variable(<<int>array>array a, <<int>array>array b, int i, int n) {
    if (n > 9) a = b;
    for (j in 0..<n) a[i][j] = 0;
}
export void of_new_array(<int>array row, int i, int n) {
    let rows = Array::make(n, row);
    for (j in 0..<n) rows[i][j] = 0;
}
";
    mutual_tail_calls: around("mutual-tail-calls", INLINE), "
bool even(int n) => n == 0 || odd(n - 1, 0.5);
bool odd(int n, float unused) => n != 0 && even(n - 1);
export bool f(int n) => even(n);
";
    entry_points: around("entry-points", INLINE), "
int twice(int n) => n * 2;
*(int) -> int kept = fun (n) => n;
export int f(int n) { kept = twice; return twice(n) + kept(n); }
";
    reuse_of_a_type_that_is_never_shared: around("reuse", INLINE), "
union tree { void Leaf; *[tree, tree] Node; }
tree build(int depth) => depth == 0 ? Leaf : Node[build(depth - 1), build(depth - 1)];
tree mirror(tree t) => switch t { case Leaf => Leaf; case Node[a, b] => Node[mirror(b), mirror(a)]; };
export bool f(int depth) => mirror(build(depth)) == Leaf;
";
    reuse_of_a_type_that_is_sometimes_shared: around("reuse", INLINE), "
union tree { void Leaf; *[tree, int, tree] Node; }
tree saved = Leaf;
tree push(tree t, int k) => switch t {
    case Leaf => Node[Leaf, k, Leaf];
    case Node[a, v, b] => Node[a, v, push(b, k)];
};
export bool f(int n) {
    tree t = Leaf;
    for (k in 0..<n) { t = push(t, k); if (k == 5) saved = t; }
    return saved == Leaf;
}
";
    reuse_of_cells_whose_children_may_be_shared: around("reuse", INLINE), "
union tree { void Leaf; *[tree, int, tree] Node; }
tree twins(tree t, bool b) => b ? Node[t, 0, t] : Node[t, 0, Leaf];
tree bump(tree t) => switch t { case Leaf => t; case Node[a, v, b] => Node[bump(a), v + 1, b]; };
export bool f(bool b) => bump(twins(twins(Leaf, b), !b)) == Leaf;
";
    reuse_of_a_field_until_it_is_shared: around("reuse", INLINE), "
union chain { void End; *[int, chain] Link; }
struct shop { chain stock; }
chain saved = End;
chain doubled(chain c) => switch c { case End => End; case Link[v, rest] => Link[v * 2, rest]; };
void work(shop s, bool saves) { if (saves) saved = s.stock; s.stock = doubled(s.stock); }
void main() { work({stock = Link[Sys::args().length, Link[Sys::args().length, End]]}, saved == End); }
";
    reuse_of_a_value_that_was_only_borrowed: around("reuse", INLINE), "
union chain { void End; *[int, chain] Link; }
int first(chain c) => switch c { case End => 0; case Link[v, _] => v; };
chain doubled(chain c) => switch c { case End => End; case Link[v, rest] => Link[v * 2, rest]; };
export int f(int n) { chain c = Link[n, Link[n, End]]; int before = first(c); return before + first(doubled(c)); }
";
    reuse_spares_a_cell_that_a_handler_reads: around("reuse", INLINE), "
union chain { void End; *[int, chain] Link; }
chain bumped(chain c) => switch c { case End => End; case Link[v, rest] => Link[v + 1, rest]; };
int first(chain c) => switch c { case End => 0; case Link[v, _] => v; };
export int f(int n) {
    chain c = Link[n, End];
    try { n = 10 / first(bumped(c)); } with { default: n = first(c); }
    return n;
}
";
    tail_cons: around("tail-cons", &[]), "
<int>list evens(int n) => n == 0 ? #[] : #[n * 2, ..evens(n - 1)];
export <int>list f(int n) => evens(n);
";
    sibling_calls: around("sibling-calls", &["inline", "closure-calls"]), "
*(int) -> int next = fun (n) => n;
int wide(int a, int b, int c, int d, int e, int f, int g) => next(a + g);
export int f(int n) { next = fun (n) => wide(n, 1, 2, 3, 4, 5, 6); return next(n); }
";
    in_place_encodes_unions: around("in-place", INLINE), "
union value { void Nil; float Real; string Text; }
union suit { void Red; void Black; }
struct card { value face; suit suit; <string>option note; }
void turn(card c, float x) {
    if (let Text[text] = c.face) c.note = Some[text];
    c.face = c.note == None ? Real[x] : Nil;
    c.suit = Black;
}
export void f(float x) => turn({face = Real[0.5], suit = Red, note = None}, x);
";
    in_place_chooses_by_size_and_sharing: types_without_cells, "
struct small { int a, b, c; }
struct unshared { int a, b, c, d; }
struct queued { int a, b, c, d; }
struct looked_up { int a, b, c, d; }
struct repeated { int a, b, c, d; }
struct huge { unshared a, b, c; }
struct reversed { int a, b; }
struct never_stored { int a, b; }
struct only_a_payload { int a, b; }
union narrow { int Whole; string Text; only_a_payload Pair; }
union wide { int One; *[int, int] Two; }
unshared make(int a) => {a, b = a, c = a, d = a};
'a pick(<'a>Vec::t items, int n) { Vec::push(items, items[n]); return items[0]; }
export int f(int n) {
    let smalls = Vec::init(n, fun (a) -> small { return {a, b = n, c = n}; });
    let huges = List::init(n, fun (a) -> huge { return {a = make(a), b = make(n), c = make(a + n)}; });
    <queued>Heap::t queue = Heap::create_by(fun (x, y) => x.a - y.a);
    for (a in 0..n) Heap::push(queue, {a, b = n, c = n, d = n});
    let table = Array::init(n, fun (a) -> looked_up { return {a, b = n, c = n, d = n}; });
    repeated one = {a = n, b = n, c = n, d = n};
    never_stored local = {a = n, b = n};
    let [lookups, ones] = [List::init(n, fun (i) => table[i % 2]), List::init(n, fun (_) => one)];
    let others = [|[n > 0 ? Whole[n] : Pair[{a = n, b = n}], n > 0 ? One[n] : Two[n, n]]|];
    let backwards = List::rev(List::init(n, fun (a) -> reversed { return {a, b = n}; }));
    let lengths = backwards.length + huges.length + lookups.length + ones.length + others.length;
    return pick(smalls, n).a + Option::get(Heap::pop(queue)).a + local.a + lengths;
}
";
    flatten: around("flatten", INLINE), "
<float>option kept = None;
<float>option half(int n) => n % 2 == 0 ? Some[float(n) / 2.0] : None;
export float f(int n) {
    kept = half(n + 1);
    return switch [half(n), kept] { case [Some[x], None] => x; default => 0.0; };
}
";
    stack: around("stack", INLINE), "
struct counter { int count; }
counter kept = {count = 0};
void bump(counter c) { c.count++; }
export int f(int n) {
    counter near = {count = n}, far = {count = n};
    bump(near);
    bump(far);
    kept = far;
    return near.count + kept.count;
}
";
    singletons: around("singletons", INLINE), "
union value { void Nil; bool Bool; }
value kept = Nil;
export void f(int n) { if (kept == Nil) kept = Bool[n > 0]; }
";
    tidy: around("tidy", &[]), "
opt_struct link { int size; }
export int f(link l, <int>array steps, int i) {
    int step = 0;
    if (i >= 0) step = steps[i];
    else raise Not_found;
    let result = l.size + step;
    l.size = result;
    return result;
}
";
    unwinding: around("unwinding", INLINE), "
int risky(int n) => n == 0 ? (raise Not_found) : 10 / n;
export int f(int n) { try { n = risky(n); } with { case Not_found: n = -1; } return n; }
";
}
