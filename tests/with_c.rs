//! Libraries, bundles, layouts and debugging: what lamc makes for C's tools.

mod common;

use common::{Folder, STRICT, repository, run, run_with_input};

const TEXT: &[u8] = b"the cat saw The dog\nthe dog ran\n";
const COMMONEST: &str = "the 3\ndog 2\ncat 1\n";

fn example(name: &str) -> String {
    std::fs::read_to_string(repository("examples").join(name)).unwrap()
}

fn embedding() -> Folder {
    Folder::with(&[("tally.lam", &example("embedding/tally.lam")), ("host.c", &example("embedding/host.c"))])
}

#[test]
fn a_c_program_links_a_static_library() {
    let folder = embedding();
    folder
        .shell(&format!("CFLAGS='{STRICT}' \"$LAMC\" build tally.lam --lib; cc {STRICT} host.c libtally.a -lm -o host"))
        .success();
    assert_eq!(run_with_input(&mut folder.command("./host"), TEXT).success(), COMMONEST);
    assert!(folder.read("tally.h").contains("Counts each word of a line."));
}

#[test]
fn a_library_takes_and_gives_records_as_plain_structs() {
    let library = r#"
        record vec { float x, y; }
        record body { vec at; string name; bool on; }
        record <'a>tagged { u8 tag; 'a item; }
        record listed { i32 n; }
        export body shifted(body b, vec by) => {b with at = {x = b.at.x + by.x, y = b.at.y}, name = b.name + "!"};
        export <<vec>tagged>array several(int n) => Array::init(n, fun (i) => {tag = u8(i), item = {x = 0.5, y = 1.5}});
        export <<listed>option>list boxed() => #[Some[{n = 4}]];
        export float apply(extern *(vec) -> vec f) => f({x = 1.0, y = 2.0}).x;"#;
    let host = r#"
        #include <stdio.h>
        #include "bodies.h"
        static struct vec swap(struct vec v) { return (struct vec){v.y, v.x}; }
        int main(void) {
            struct lam_array *array = several(3);
            struct tagged_vec *items = (struct tagged_vec *)lam_array_elements(array);
            struct body b = shifted((struct body){{1, 2}, lam_string_from_c("b"), true}, items[2].item);
            struct listed *first = ((struct union_exp *)boxed()->head)->data;
            printf("%g %.*s %d %d %d %g",
                   b.at.x, b.name->len, b.name->data, (int)b.on, items[2].tag, first->n, apply(swap));
        }"#;
    let folder = Folder::with(&[("bodies.lam", library), ("host.c", host)]);
    for level in ["-O0", "-O2"] {
        let build = format!("CFLAGS='{STRICT}' \"$LAMC\" build bodies.lam --lib {level}");
        assert_eq!(
            folder.shell(&format!("{build}; cc {STRICT} host.c libbodies.a -lm; ./a.out")).success(),
            "1.5 b! 1 2 4 2"
        );
    }
}

#[test]
fn a_library_does_not_overwrite_a_header_of_the_users() {
    let folder =
        Folder::with(&[("a.lam", "extern \"a.h\" { const i32 N; }\nexport i32 get() => N;"), ("a.h", "#define N 1\n")]);
    folder.lamc(&["build", "a.lam", "-O0", "--lib"]).failure(1, &["would overwrite the input `a.h`"]);
    folder.write("a.lam", "export i32 get() => 1;");
    folder.lamc(&["build", "a.lam", "-O0", "--lib"]).failure(1, &["did not write `a.h`"]);
    assert_eq!(folder.read("a.h"), "#define N 1\n");
    assert!(!folder.path("liba.a").exists());
}

#[test]
fn two_libraries_share_one_host_and_leave_its_signals_alone() {
    let host = r#"
        #include <signal.h>
        #include <stdio.h>
        #include "one.h"
        #include "two.h"
        int main(void) {
            long total = 0;
            for (int i = 0; i < 100; i++) total += length_of(numbers(10000));
            struct sigaction action;
            stack_t stack;
            sigaction(SIGSEGV, NULL, &action);
            sigaltstack(NULL, &stack);
            printf("%ld %d %d\n", total, action.sa_handler == SIG_DFL, stack.ss_flags == SS_DISABLE);
        }"#;
    let folder = Folder::with(&[
        ("one.lam", "int first = List::length(#[]);\nexport <int>list numbers(int n) => List::range(first, n);"),
        (
            "two.lam",
            "<int>list more = List::range(0, 2);\n\
             export int length_of(<int>list l) => List::length(List::append(l, more));",
        ),
        ("host.c", host),
    ]);
    for kind in ["a", "so"] {
        let script = format!(
            "for name in one two; do \"$LAMC\" build $name.lam -O0 --lib -o lib$name.{kind}; done
             cc host.c libone.{kind} libtwo.{kind} -lm -o host; LD_LIBRARY_PATH=. ./host"
        );
        assert_eq!(folder.shell(&script).success(), "1000200 1 1\n", "{kind}");
    }
}

#[test]
fn run_finds_a_library_in_its_folder_and_sees_it_change() {
    let folder = Folder::with(&[
        ("a.lam", "extern \"n.h\" link \"n\" { i32 n(); }\nvoid main() { println(n()); }"),
        ("n.h", "int n(void);"),
        ("lib/n.c", "int n(void) { return N; }"),
    ]);
    let script = "go() { \"$LAMC\" run a.lam -O0 -L lib; }
        for n in 1 2; do cc -DN=$n -c lib/n.c; ar rcs lib/libn.a n.o; go; done
        cc -DN=3 -shared -fPIC lib/n.c -o lib/libn.so; go";
    assert_eq!(folder.shell(script).success(), "1\n2\n3\n");
}

#[test]
#[ignore = "needs make"]
fn make_alone_builds_a_bundle() {
    let folder = Folder::with(&[
        ("src/it's $a.lam", "extern \"a b.h\" link \"m\" { float root(); }\nvoid main() { println(root()); }"),
        ("src/a b.h", "#include \"../common/n.h\"\ndouble root(void);"),
        (
            "src/a b.c",
            "#include <math.h>\n#include <far.h>\n#include \"a b.h\"\ndouble root(void) { return cbrt(N * FAR * M); }",
        ),
        ("common/n.h", "#define N 2"),
        ("include/far.h", "#define FAR 2"),
        ("Makefile", "mine"),
    ]);
    let bundle =
        |to| folder.lamc(&["emit-c", "src/it's $a.lam", "src/a b.c", "-Iinclude", "-DM=(1 + 1)", "--bundle", to]);
    bundle(".").failure(1, &["Makefile", "would be lost"]);
    bundle("out").success();
    bundle("out").success();
    folder.shell("rm -r src common include; mv out 'moved away'; cd 'moved away'; make -j2").success();
    assert_eq!(run(&mut folder.command("./moved away/it's $a")).success(), "2.0\n");
}

const TYPES: &str = r#"
extern "types.h" {
    struct mixed { bool flag; i16 small; float large; char last; }
    struct outer { u8 first; mixed inner; f32 ratio; }
    struct hidden;
}
struct plain { char letter; int count; u16 small; f32 ratio; bool flag; mixed inside; string name; i8 last; }
opt_struct <'a>node { 'a data; <'a>node next; }
union shape { void Empty; float Circle; *[int, string] Label; }
class base { u8 tag; virtual int size(); virtual void reset() {} }
class derived : base { u8 more; float weight; override int size() => 1; virtual bool grow(int by) => by > 0; }
record unit {}
record nested { u8 first; unit none; mixed inside; bool flag; f32 ratio; }
exception string Oops;
"#;

const C_TYPES: &str = r#"
#include "lam.h"
typedef struct { _Bool flag; short small; double large; char last; } mixed;
typedef struct { uint8_t first; mixed inner; float ratio; } outer;
typedef struct hidden hidden;
typedef struct {
    char letter; ptroff count; uint16_t small; float ratio; ptroff flag; mixed inside; struct string *name; int8_t last;
} plain;
typedef struct { void *data, *next; } node;
typedef struct union_exp shape, exn;
typedef struct { void *methods; uint8_t tag; } base;
typedef struct { void *methods; uint8_t tag, more; double weight; } derived;
typedef struct { char unused; } unit;
typedef struct { uint8_t first; unit none; mixed inside; ptroff flag; float ratio; } nested;
"#;

#[test]
fn layout_agrees_with_the_c_compiler() {
    let folder = Folder::with(&[("types.lam", TYPES), ("types.h", C_TYPES)]);
    let layout = folder.lamc(&["layout", "types.lam"]).success();
    let last_word = |text: &str| text.rsplit([' ', '>']).next().unwrap().to_owned();
    let figure = |line: &str, name: &str| Some(line.split_once(name)?.1.split([',', ':']).next()?.to_owned());
    let (mut claims, mut owner) = (Vec::new(), String::new());
    for line in layout.lines().filter(|line| !line.ends_with("the method table")) {
        match (figure(line, "offset "), figure(line, "size "), figure(line, "alignment ")) {
            (None, Some(size), Some(alignment)) => {
                owner = last_word(line.split(':').next().unwrap());
                claims.push(format!("sizeof({owner}) == {size} && _Alignof({owner}) == {alignment}"));
            }
            (Some(offset), Some(size), None) => {
                let field = last_word(line);
                claims.push(format!(
                    "offsetof({owner}, {field}) == {offset} && sizeof((({owner} *)0)->{field}) == {size}"
                ));
            }
            _ => {}
        }
    }
    assert_eq!(claims.len(), 10 + 26, "{layout}");
    let asserts: String = claims.iter().map(|claim| format!("_Static_assert({claim}, \"\");\n")).collect();
    folder.write("check.c", format!("#include \"types.h\"\n{asserts}"));
    run(folder.command("cc").args(["-fsyntax-only", "check.c", "-I"]).arg(repository("runtime"))).success();

    // An interned type's code depends on all the types before it.
    let without_codes = layout.split(' ').map(|word| if word.starts_with("0x") { "CODE," } else { word });
    insta::assert_snapshot!(without_codes.collect::<Vec<_>>().join(" "));
}

#[test]
#[ignore = "needs g++"]
fn c_plus_plus_includes_a_generated_header() {
    let folder = embedding();
    folder.write("host.cpp", "#include \"tally.h\"\nint main() { return tally_top(tally_new(), 1) != nullptr; }");
    folder
        .shell(&format!("\"$LAMC\" build tally.lam --lib; g++ {STRICT} host.cpp libtally.a -o host; ./host"))
        .success();
}

#[test]
#[ignore = "needs python3"]
fn python_calls_a_shared_library_through_many_collections() {
    let script = r#"
from ctypes import *
class Pair(Structure): _fields_ = [("word", c_void_p), ("count", c_ssize_t)]
class Cell(Structure): _fields_ = [("head", POINTER(Pair)), ("tail", c_void_p)]
library = CDLL("./libtally.so")
for name, result, params in [
    ("tally_new", c_void_p, []), ("tally_add", None, [c_void_p, c_char_p]), ("lam_retain", c_void_p, [c_void_p]),
    ("tally_top", POINTER(Cell), [c_void_p, c_ssize_t]), ("lam_heap_size", c_ssize_t, []),
]:
    getattr(library, name).restype, getattr(library, name).argtypes = result, params
tally = library.lam_retain(library.tally_new())
for turn in range(40000):
    library.tally_add(tally, b"Again " * 100 + str(turn % 50).encode())
print(library.tally_top(tally, 1)[0].head[0].count, library.lam_heap_size() < 100_000_000)
"#;
    let folder = embedding();
    folder.lamc(&["build", "tally.lam", "--lib", "-o", "libtally.so"]).success();
    assert_eq!(run(folder.command("python3").args(["-c", script])).success(), "4000000 True\n");
}

#[test]
fn a_debug_build_keeps_the_names_of_variables_in_separate_blocks() {
    let program = "void main() {
    for (turn in 0..<2) println(turn);
    for (turn in 0..<3) println(turn);
    if (let Some[line] = Io::read_line()) println(line);
    string line = show(Sys::args());
    println(line);
}";
    let c = Folder::with(&[("a.lam", program)]).lamc(&["emit-c", "a.lam", "-g", "-O0"]).success();
    let main = c.split("\n}\n").find(|function| function.contains("ptroff turn =")).unwrap();
    assert_eq!(main.matches("ptroff turn =").count(), 2, "{main}");
    assert_eq!(main.matches("*line =").count(), 2, "{main}");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_breaks_steps_and_prints_in_terms_of_lam() {
    let program = "int area(int width, float scale) {
    int height = width + 1;
    int total = width * height;
    return total + int(scale);
}
void main() {
    println(area(6, 0.5));
}";
    let folder = Folder::with(&[("shapes.lam", program)]);
    folder.lamc(&["build", "shapes.lam", "-g", "-O0"]).success();
    let steps = ["break shapes.lam:3", "run", "print height", "print scale", "next", "print total", "backtrace 2"];
    let mut gdb = folder.command("gdb");
    let session =
        run(gdb.args(["-batch", "-nx"]).args(steps.iter().flat_map(|step| ["-ex", step])).arg("./shapes")).success();
    for text in
        ["3\t    int total = width * height;", "$1 = 7", "$2 = 0.5", "4\t    return total", "$3 = 42", "shapes.lam:7"]
    {
        assert!(session.contains(text), "no {text:?} in\n{session}");
    }
}

#[test]
#[ignore = "needs gdb"]
fn gdb_shows_the_fields_of_records() {
    let program = "record vec { float x, y; }
record body { vec at; int hits; }
int hit(body b) {
    b.hits++;
    let at = b.at;
    return b.hits + int(at.x);
}
void main() {
    println(hit({at = {x = 1.5, y = 2.5}, hits = 3}));
}";
    let folder = Folder::with(&[("a.lam", program)]);
    folder.lamc(&["build", "a.lam", "-g", "-O0"]).success();
    let steps = ["break a.lam:6", "run", "print b", "print at.y"];
    let mut gdb = folder.command("gdb");
    let session =
        run(gdb.args(["-batch", "-nx"]).args(steps.iter().flat_map(|step| ["-ex", step])).arg("./a")).success();
    assert!(session.contains("$1 = {at = {x = 1.5, y = 2.5}, hits = 4}\n$2 = 2.5"), "{session}");
}

#[test]
fn a_program_in_several_units_shares_its_c_names_classes_and_constants() {
    let step = |n: usize| {
        format!(
            "int step{n}(shape s, <int>option o) {{\n    if (o == None) return bump();\n    \
             for (i in 0..<2) seen[i] += s.sides();\n    \
             try {{ seen[{n}] = 0; }} with {{ case Out_of_bounds: failures++; }}\n    \
             return bump() + step{}(new square {{}}, {n} % 150 == 149 ? None : Some[{n}]);\n}}\n",
            n + 1
        )
    };
    let source = (2..300).map(step).collect::<String>()
        + r#"extern "counter.h" { int bump(); int twice_by_lam(int n); }
class shape { virtual int sides() => 0; }
class square : shape { override int sides() => 4; }
<int>array seen = [|0, 0|];
int failures = 0;
export int twice(int n) => 2 * n;
int step300(shape _s, <int>option _o) => 0;
void main() { println([step2(new shape {}, Some[0]), seen, failures, twice_by_lam(21)]); }
"#;
    let header = "#include \"lam.h\"\nptroff twice(ptroff);\nstatic ptroff count;\n\
                  static ptroff bump(void) { return ++count; }\n\
                  static inline ptroff twice_by_lam(ptroff n) { return twice(n); }\n";
    let folder = Folder::with(&[("a.lam", &source), ("counter.h", header)]);
    for level in ["-O0", "-O2"] {
        let mut command = folder.lamc_command(&["run", level, "a.lam"]);
        assert_eq!(run(command.env("CFLAGS", common::STRICT)).success(), "[11175, [|588, 588|], 148, 42]\n");
    }
}
