//! Lam's guarantees outlive the flags in `CC` and `CFLAGS`, or the flag is refused.

mod common;

use common::{Folder, STRICT, run};

/// Its results change under fast or fused floats, flushing to zero, trapping arithmetic and strict ISO C.
const SENSITIVE: &str = r#"
extern "stdlib.h" { i32 setenv(<const char>ptr name, <const char>ptr value, i32 replace); }
extern "own.h" { i32 own_is_fast(); }
int alternate(int n) => n == 0 ? 0 : 4611686018427387904 - alternate(n - 1);
void main() {
    let count = Sys::args().length;
    let zero = float(count);
    let nan = zero / zero;
    let tenth = zero + 0.1;
    println([nan == nan, (zero + 1.0e16 + 1.0) - 1.0e16, tenth * 10.0 - 1.0, (zero + 1.0e-308) / 100.0 > 0.0]);
    println([alternate(count + 8), int('\xff'), File::modified("main.lam") > 0.0, setenv("A", "b", 1), own_is_fast()]);
}
"#;
const OWN_C: &str = "int own_is_fast(void) { return __FINITE_MATH_ONLY__; }";
const RECKLESS: &str = "-Ofast -ffast-math -funsafe-math-optimizations -ffp-contract=fast -fno-wrapv -ftrapv \
    -fstrict-aliasing -funsigned-char -fshort-enums -std=c89";
/// Only the last figure shows the flags: the user's own C file gets them.
const UNAFFECTED: &str = "[false, 0.0, 0.0, true]\n[0, 255, true, 0, 1]\n";

fn sensitive() -> Folder {
    Folder::with(&[("main.lam", SENSITIVE), ("own.h", "int own_is_fast(void);"), ("own.c", OWN_C)])
}

fn assert_flags_are_undone(compiler: &str) {
    let folder = sensitive();
    let mut in_cflags = folder.lamc_command(&["run", "main.lam", "own.c", "--cc", compiler]);
    assert_eq!(run(in_cflags.env("CFLAGS", format!("{STRICT} {RECKLESS}"))).success(), UNAFFECTED);
    let in_cc = format!("{compiler} {RECKLESS}");
    assert_eq!(folder.lamc(&["run", "main.lam", "own.c", "-O0", "--cc", &in_cc]).success(), UNAFFECTED);
}

#[test]
fn flags_that_change_results_reach_only_the_users_c() {
    assert_flags_are_undone("cc");
}

#[test]
fn tail_calls_of_function_values_outlive_a_lower_level_and_instrumentation() {
    let source = "struct machine { *(machine, int) -> int step; }
        int run(machine m, int n) => n == 0 ? 1 : m.step(m, n - 1);
        void main() { println(run({step = run}, 70_000_000)); }";
    let folder = Folder::with(&[("main.lam", source)]);
    for flags in ["-O0", "-Og", "-O1 -fno-optimize-sibling-calls", "--coverage", "-finstrument-functions"] {
        assert_eq!(run(folder.lamc_command(&["run", "main.lam"]).env("CFLAGS", flags)).success(), "1\n", "{flags}");
    }
}

#[test]
#[ignore = "needs make"]
fn a_bundle_and_its_runtime_undo_them_too() {
    let folder = sensitive();
    folder.lamc(&["emit-c", "main.lam", "own.c", "--bundle", "out"]).success();
    run(folder.command("make").args(["-j2", "-C", "out", &format!("CFLAGS={RECKLESS}")])).success();
    assert_eq!(run(&mut folder.command("./out/main")).success(), UNAFFECTED);
}

#[test]
fn a_flag_that_cannot_be_undone_is_refused_in_one_sentence() {
    let folder = Folder::with(&[("main.lam", "void main() {}"), ("wrapper", "exec cc \"$@\" -ffast-math")]);
    for (compiler, flags, advice) in [
        ("cc", "-fpack-struct", "`-fpack-struct`"),
        ("cc -fpack-struct=4", "", "`-fpack-struct`"),
        ("sh wrapper", "", "`-ffast-math`"),
    ] {
        let mut command = folder.lamc_command(&["build", "main.lam", "-O0", "--cc", compiler]);
        let report = run(command.env("CFLAGS", flags)).failure(1, &["error: Lam needs", advice]);
        assert_eq!(report.lines().count(), 1, "{report}");
    }
}

#[test]
fn a_shared_library_shows_its_exports_under_hidden_visibility() {
    let host = "#include \"one.h\"\nint main(void) { return one() - 1; }";
    let folder = Folder::with(&[("one.lam", "export i32 one() => 1;"), ("host.c", host)]);
    let mut build = folder.lamc_command(&["build", "one.lam", "-O0", "--lib", "-o", "libone.so"]);
    run(build.env("CFLAGS", "-fvisibility=hidden")).success();
    folder.shell("cc host.c libone.so -o host; ./host").success();
}

/// `Math::exp` calls the same symbol as the user's `exp`, and comes first.
const ERRNO: &str = r#"
extern "errno.h" { i32 errno; const i32 EDOM; const i32 ERANGE; }
extern "own.h" link "m" {
    float exp(float x);
    f32 root(f32 x) = "sqrtf";
    float fmod(float x, float y);
    float LOG(float x);
    float inline_power(float x);
    const i32 math_errhandling;
    const i32 MATH_ERRNO;
}
i32 errno_of(*() -> float call) {
    errno = 0;
    call();
    return errno;
}
void main() {
    let one = float(Sys::args().length + 1);
    println([Math::exp(one - 1.0), Math::fmod(one, 2.0), math_errhandling & MATH_ERRNO]);
    println([
        errno_of(fun () => exp(one * 1000.0)) == ERANGE,
        errno_of(fun () => float(root(f32(-one)))) == EDOM,
        errno_of(fun () => fmod(one, 0.0)) == EDOM,
        errno_of(fun () => LOG(-1.0)) == EDOM,
        errno_of(fun () => inline_power(one * 10.0)) == ERANGE,
    ]);
}
"#;

fn assert_errno_is_set(compiler: &str) {
    let header = "#include <math.h>\n#define LOG(x) log(x)\n\
        static inline double inline_power(double x) { return pow(x, 400); }";
    let folder = Folder::with(&[("main.lam", ERRNO), ("own.h", header)]);
    for level in ["-O0", "-O2"] {
        let output = folder.lamc(&["run", "main.lam", level, "--cc", compiler]).success();
        assert_eq!(output, "[1.0, 1.0, 1]\n[true, true, true, true, true]\n", "{level}");
    }
}

#[test]
fn the_users_maths_calls_set_errno() {
    assert_errno_is_set("cc");
}

#[test]
fn the_librarys_square_root_is_no_call_in_a_program_that_uses_c() {
    let program = "extern \"stdlib.h\" { i32 rand(); }\nvoid main() { println(Math::sqrt(float(rand()))); }";
    let folder = Folder::with(&[("main.lam", program)]);
    folder.lamc(&["build", "main.lam"]).success();
    let bytes = std::fs::read(folder.path("main")).unwrap();
    let imports = object::Object::imports(&object::File::parse(&bytes[..]).unwrap()).unwrap();
    let is_imported = |name: &[u8]| imports.iter().any(|import| import.name() == name);
    assert!(is_imported(b"rand") && !is_imported(b"sqrt"));
}

#[test]
#[ignore = "needs clang"]
fn clang_keeps_the_same_guarantees() {
    assert_flags_are_undone("clang");
    assert_errno_is_set("clang");
}

#[test]
#[ignore = "needs gcc"]
fn flags_that_only_gcc_has_are_refused_too() {
    let folder = Folder::with(&[("main.lam", "void main() {}")]);
    for flag in ["-fsingle-precision-constant", "-fexec-charset=IBM1047"] {
        let mut command = folder.lamc_command(&["build", "main.lam", "-O0", "--cc", "gcc"]);
        run(command.env("CFLAGS", flag)).failure(1, &["error: Lam needs", flag.split('=').next().unwrap()]);
    }
}
