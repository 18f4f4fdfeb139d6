//! `extern` declarations are held against their headers, in lamc's own words.

mod common;

use common::{Folder, run};

const HEADER: &str = r#"
#include <stdbool.h>
#include <stddef.h>
enum colour { RED, GREEN };
struct point { int x, y; };
typedef struct { char tag; double weight; char name[12]; unsigned low : 4, high : 4; } record;
typedef struct handle handle;
struct flagged { bool on; int n; };
struct packed { int low : 16, high : 16; };
void set(struct flagged *all, struct packed p);
struct hooks { int (*order)(const void *, const void *); const char *name; };
long long widen(unsigned short n, enum colour c, bool b, char letter);
float halve(double x);
size_t count(const char *text);
void fill(char *buffer, int *length);
const char *version(void);
int format(const char *pattern, ...);
struct point flip(struct point p);
void each(handle *h, void (*visit)(const void *item, int index));
extern int (*hook)(int);
extern int counter;
extern const int limit;
extern double table[4];
#define SIZE 64
#define NAME "name"
#define TWICE(n) ((n) * 2)
#define X_OF(p) ((p)->x)
#define RESET(p) do { (p)->x = 0; } while (0)
#define NOTHING(p) 0
#define ALIAS count
"#;

const AGREEING: &str = r#"extern "api.h" {
    struct point { i32 x; u32 y; }
    struct record { char tag; float weight; char name; u8 _a, _b, _c; u32 _name_4, _name_8, _bits; }
    struct handle;
    struct hooks = "struct hooks" { extern *(<const void>ptr, <const void>ptr) -> i32 order; <char>ptr name; }
    int widen(i16 n, i32 c, bool b, char letter);
    f32 halve(float x);
    int count(<const u8>ptr text);
    u64 other_name(<char>ptr text) = "ALIAS";
    void fill(<void>ptr buffer, <u32>ptr length);
    <const char>ptr version();
    i32 format_none(<const char>ptr pattern) = "format";
    i32 format_two(<const char>ptr pattern, i32 n, float x) = "format";
    point flip(point p);
    void each(<handle>ptr h, extern *(<const point>ptr, i32) -> void visit);
    i32 hook(i32 n);
    i32 counter;
    const i32 limit;
    const <float>ptr table;
    const i32 SIZE;
    const i32 GREEN;
    const <const char>ptr NAME;
    int TWICE(int n);
    i32 X_OF(<point>ptr p);
    void RESET(<point>ptr p);
}
extern "errno.h" { i32 errno; }
extern "math.h" link "m" { float cbrt(float x); }
"#;

const FUNCTIONS: &str = r#"extern "api.h" {
    struct point { i32 x, y; }
    struct other = "struct hooks" { <void>ptr order, name; }
    f32 too_many(float x, float y) = "halve";
    i32 too_few() = "format";
    float wrong_result(float x) = "halve";
    int wrong_size(int n, i32 c, bool b, char letter) = "widen";
    f32 wrong_kind(int x) = "halve";
    u64 lam_string(string text) = "count";
    void writes_const(<const char>ptr buffer, <i32>ptr length) = "fill";
    void wrong_target(<char>ptr buffer, <int>ptr length) = "fill";
    <char>ptr drops_const() = "version";
    point wrong_struct(other p) = "flip";
    void closure(<void>ptr h, *(<const void>ptr, i32) -> void visit) = "each";
    void wrong_callback(<void>ptr h, extern *(<const void>ptr, int) -> void visit) = "each";
    i32 not_a_function() = "counter";
    i32 absent(i32 n);
    i32 macro_arguments(i32 a, i32 b) = "TWICE";
    float macro_result(i32 n) = "TWICE";
    i32 macro_kind(float p) = "X_OF";
}
"#;

const DATA: &str = r#"extern "api.h" {
    struct swapped = "struct point" { i32 y, x; }
    struct short_one = "struct point" { i32 x; }
    struct wrong_field = "struct point" { f32 x; i32 z; }
    struct not_a_struct = "size_t" { u64 _n; }
    struct absent_tag = "struct nowhere";
    struct absent { i32 n; }
    const int SIZE;
    const float RED;
    const string NAME;
    i32 GREEN;
    i32 limit;
    i64 counter;
    const i32 TWICE;
    const i32 record;
}
"#;

const RECORDS: &str = r#"record pair { i32 a, b; }
record single { i32 a; }
record wide { int a, b; }
record switch_on { bool on; i32 n; }
extern "api.h" {
    pair agrees(pair p) = "flip";
    pair too_few(single p) = "flip";
    wide too_wide(pair p) = "flip";
    f32 not_a_struct(pair p) = "halve";
    void wide_bool(<switch_on>ptr all, single p) = "set";
    void bit_fields(<void>ptr all, pair p) = "set";
    i32 in_macro(pair p) = "NOTHING";
}
"#;

fn check(compiler: &str, program: &str, status: i32) -> String {
    let folder = Folder::with(&[("a.lam", program), ("api.h", HEADER), ("broken.h", "FILE *log_file(void);\n")]);
    let mut command = folder.lamc_command(&["check", "a.lam", "--cc", compiler]);
    run(command.env("CFLAGS", format!("{} -g0 -O2", common::STRICT))).failure(status, &[])
}

#[test]
fn declarations_that_agree_pass_in_silence() {
    assert_eq!(check("cc", AGREEING, 0), "");
}

/// Compilers spell some types differently, so only the places and the headlines are compared.
fn verdicts(report: &str) -> Vec<&str> {
    report.lines().filter(|line| line.starts_with(['e', 'w']) || line.contains("-->")).collect()
}

#[test]
fn functions_that_contradict() {
    insta::assert_snapshot!(usual_spelling(&check("cc", FUNCTIONS, 1)));
}

#[test]
fn structs_and_values_that_contradict() {
    insta::assert_snapshot!(usual_spelling(&check("cc", DATA, 1)));
}

#[test]
fn records_that_contradict() {
    insta::assert_snapshot!(usual_spelling(&check("cc", RECORDS, 1)));
}

fn usual_spelling(report: &str) -> String {
    report.replace("short unsigned int", "unsigned short").replace("long long int", "long long")
}

#[test]
#[ignore = "needs clang and gcc-aarch64-linux-gnu"]
fn other_compilers_give_the_same_verdicts() {
    for compiler in ["clang", "aarch64-linux-gnu-gcc"] {
        assert_eq!(check(compiler, AGREEING, 0), "");
        for program in [FUNCTIONS, DATA, "extern \"absent.h\" {}\nextern \"broken.h\" {}"] {
            assert_eq!(verdicts(&check(compiler, program, 1)), verdicts(&check("cc", program, 1)), "{compiler}");
        }
    }
}

#[test]
fn a_missing_header_or_library_is_an_error_at_its_line() {
    let header = check("cc", "extern \"stdio.h\" { i32 getchar(); }\nextern \"absent.h\" { i32 f(); }", 1);
    let library = check("cc", "extern \"math.h\" link \"m\" {}\nextern \"stdio.h\" link \"no_such\" {}", 1);
    insta::assert_snapshot!(header + &library);
}

#[test]
fn a_header_that_does_not_compile_is_an_error_at_its_line() {
    let report = check("cc", "\nextern \"broken.h\" { <void>ptr log_file(); }", 1);
    assert_eq!(verdicts(&report), ["error: `broken.h` does not compile", " --> a.lam:2:8"]);
    assert_eq!(check("cc", "extern \"stdio.h\" {}\nextern \"broken.h\" { <void>ptr log_file(); }", 0), "");
}

const UNGUARDED: &str = r#"
struct point { int x; };
struct size { int width; };
static inline int one(void) { return 1; }
static inline int two(void) { return 2; }
"#;

#[test]
fn two_blocks_may_name_one_header_that_has_no_include_guard() {
    let program = r#"
        extern "api.h" { i32 one(); }
        extern "api.h" { i32 two(); }
        void main() { print(one() + two()); }
    "#;
    let folder = Folder::with(&[("a.lam", program), ("api.h", UNGUARDED)]);
    assert_eq!(folder.lamc(&["run", "a.lam", "-O0"]).success(), "3");
}

#[test]
fn two_modules_may_reach_one_unguarded_header_by_different_paths() {
    let root = r#"
        import Inner = "lib/inner.lam";
        extern "lib/api.h" { struct point { i32 x; } i32 one(); }
        export i32 sum(<point>ptr p, <Inner::size>ptr s) => one() + Inner::two();
    "#;
    let inner = r#"extern "api.h" { pub struct size { i32 width; } pub i32 two(); }"#;
    let host = "#include \"a.h\"\nint main(void) { return sum(0, 0); }\n";
    let files = [("a.lam", root), ("lib/inner.lam", inner), ("lib/api.h", UNGUARDED), ("host.c", host)];
    let folder = Folder::with(&files);
    folder.lamc(&["build", "a.lam", "--lib", "-O0"]).success();
    run(folder.command("cc").args(["host.c", "liba.a", "-lm", "-o", "host"])).success();
    assert_eq!(run(&mut folder.command("./host")).status, Some(3));
}

#[test]
fn a_c_name_is_never_read_as_code() {
    let report = check("cc", "extern \"stdlib.h\" { const i32 sum = \"1 + 1\"; }", 1);
    assert!(report.contains("a.lam:1:"), "{report}");
}

#[test]
fn an_undefined_symbol_is_an_error_at_its_declaration() {
    let program = "extern \"api.h\" {\n    f32 halve(float x);\n}\nvoid main() { println(halve(1.0)); }";
    let folder = Folder::with(&[("a.lam", program), ("api.h", HEADER)]);
    let report = folder.lamc(&["build", "a.lam", "-O0"]).failure(1, &["nothing defines `halve`", "a.lam:2:9"]);
    assert!(!report.contains("undefined reference"), "{report}");
}

/// Checks a wrong declaration with a compiler that is a shell script.
fn check_through_wrapper(script: &str) -> String {
    let folder = Folder::with(&[("a.lam", "extern \"stdlib.h\" { int abs(i32 n); }"), ("wrapper", script)]);
    folder.lamc(&["check", "a.lam", "--cc", "sh wrapper"]).failure(1, &[])
}

/// A wrapper that compresses the debugging information of each object.
fn compressing(method: &str) -> String {
    format!(
        "cc \"$@\" || exit; for last; do :; done
         case \"$*\" in *' -E '* | *-###*) ;; *) objcopy --compress-debug-sections={method} \"$last\";; esac"
    )
}

#[test]
fn a_wrapper_may_change_the_debugging_information() {
    let in_front = "-g1 -gdwarf-5 -gsplit-dwarf -fdebug-types-section -flto -Wall -Werror";
    for script in [format!("cc {in_front} \"$@\""), "cc \"$@\" -gdwarf-5 -gz".to_owned(), compressing("zlib-gnu")] {
        let report = check_through_wrapper(&script);
        assert!(report.contains("`abs` contradicts `stdlib.h`"), "{script}: {report}");
    }
}

#[test]
#[ignore = "needs binutils 2.40"]
fn debugging_information_may_be_compressed_with_zstd() {
    let report = check_through_wrapper(&compressing("zstd"));
    assert!(report.contains("`abs` contradicts `stdlib.h`"), "{report}");
}

#[test]
fn a_wrapper_that_leaves_no_types_is_refused_and_not_trusted() {
    for flag in ["-g0", "-g1", "-gsplit-dwarf"] {
        let report = check_through_wrapper(&format!("cc \"$@\" {flag}"));
        assert!(report.contains("cannot check `extern` blocks"), "{flag}: {report}");
    }
}

const JUMPING_HEADER: &str = r#"
#include <setjmp.h>
#include <ucontext.h>
#include <unistd.h>
#define TWICE __attribute__((__returns_twice__))
int marked(void (*harmless)(void)) TWICE;
TWICE extern int (marked_first)(void);
int renamed(void *) __asm__("" "_setjmp");
#define SAVE(place) (sigsetjmp(place, 1) != 0)
#define SPLIT vfork
static inline int contained(void) { jmp_buf place; return setjmp(place); }
int harmless(void);
struct methods { int (*setjmp)(void); };
#define FIELD(p) (((struct methods *)(p))->setjmp != 0 && "vfork"[0])
"#;

const JUMPS: &str = r#"extern "jumps.h" {
    i32 setjmp(<void>ptr place);
    i32 save(<void>ptr place, i32 mask) = "sigsetjmp";
    i32 SAVE(<void>ptr place);
    i32 SPLIT();
    const extern *(<void>ptr) -> i32 pointer = "getcontext";
    i32 marked(extern *() -> void f);
    i32 marked_first();
    i32 renamed(<void>ptr place);
    void longjmp(<void>ptr place, i32 value);
    i32 swapcontext(<void>ptr from, <const void>ptr to);
    i32 contained();
    i32 harmless();
    i32 FIELD(<void>ptr p);
    i32 fork();
}
"#;

fn check_jumps(compiler: &str) -> String {
    let folder = Folder::with(&[("a.lam", JUMPS), ("jumps.h", JUMPING_HEADER)]);
    folder.lamc(&["check", "a.lam", "--cc", compiler]).failure(1, &[])
}

#[test]
fn functions_that_return_twice_or_jump_away_are_refused() {
    insta::assert_snapshot!(check_jumps("cc"));
}

#[test]
#[ignore = "needs clang"]
fn clang_refuses_the_same_jumps() {
    assert_eq!(check_jumps("clang"), check_jumps("cc"));
}
