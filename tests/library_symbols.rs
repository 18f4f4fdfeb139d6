//! What a library shows to the linker, and how libraries that hide their runtimes still share one heap.

mod common;

use common::{Folder, STRICT, repository};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};
use std::collections::BTreeSet;

const MAKER: &str = r#"
extern "helper.h" { string helper(); }
export string make(int n) => "${helper()} ${n}";
export int churn(int n) => List::length(List::map(List::range(0, n), show));
"#;

const KEEPER: &str = r#"
extern "helper.h" { string helper(); }
<string>Vec::t kept = Vec::create();
export void keep(string s) { Vec::push(kept, s); }
export string recall(int n) => "${kept[n]} ${helper()}";
"#;

const HELPER: &str = "#include \"helper.h\"\nstruct string *helper(void) { return lam_string_from_c(WORD); }";

/// The keeper's global alone holds what the others have made.
const HOST: &str = r#"
#include <stdio.h>
#include "keeper.h"
#include "maker.h"
int helper(void), GC_malloc(void), lam_lock_world(void);
int helper(void) { return 1; }
int GC_malloc(void) { return 2; }
int lam_lock_world(void) { return 3; }
int main(void) {
    for (int i = 0; i < 50; i++) keep(make(i)), keep(lam_string_from_c("host"));
    lam_collect();
    churn(100000);
    printf("%s, %s\n", lam_string_for_c(recall(14)), lam_string_for_c(recall(15)));
}
"#;
const OUTPUT: &str = "made 7 kept, host kept\n";

fn sources() -> Folder {
    let header = "#include \"lam.h\"\nstruct string *helper(void);";
    let files = [("maker.lam", MAKER), ("keeper.lam", KEEPER), ("helper.c", HELPER), ("helper.h", header)];
    Folder::with(&[&files[..], &[("host.c", HOST)]].concat())
}

fn build_both(folder: &Folder, flags: &str) {
    let build =
        |name, word| format!("\"$LAMC\" build {name}.lam helper.c -DWORD='\"{word}\"' {flags} --lib -o lib{name}");
    let (maker, keeper) = (build("maker", "made"), build("keeper", "kept"));
    folder.shell(&format!("for kind in a so; do {maker}.$kind; {keeper}.$kind; done")).success();
}

/// The global names that a `.a` or `.so` defines, and those that it needs.
fn symbols(folder: &Folder, library: &str) -> [BTreeSet<String>; 2] {
    let bytes = std::fs::read(folder.path(library)).unwrap();
    let archive = ArchiveFile::parse(&bytes[..]).ok();
    let members = archive.map(|archive| archive.members().map(|it| it.unwrap().data(&bytes[..]).unwrap()).collect());
    let mut names = [BTreeSet::new(), BTreeSet::new()];
    for member in members.unwrap_or(vec![&bytes[..]]) {
        let file = object::File::parse(member).unwrap();
        let table = if archive.is_some() { file.symbols() } else { file.dynamic_symbols() };
        for symbol in table.filter(|symbol| symbol.is_global()) {
            names[usize::from(symbol.is_undefined())].insert(symbol.name().unwrap().to_owned());
        }
    }
    names
}

#[track_caller]
fn assert_shows_only_the_interface(folder: &Folder, stem: &str) {
    let header = std::fs::read_to_string(repository("runtime/lam.h")).unwrap();
    let in_header: BTreeSet<_> = header.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    for library in ["a", "so"].map(|kind| format!("{stem}.{kind}")) {
        let [defined, needed] = symbols(folder, &library);
        let is_of_runtime = |name: &&String| name.starts_with("lam_");
        let others = defined.iter().filter(|name| !is_of_runtime(name) || !in_header.contains(name.as_str()));
        assert_eq!(Vec::from_iter(others), ["churn", "make"], "{library}");
        assert!(defined.contains("lam_closure_make"), "all of lam.h is there, used or not");
        assert_eq!(needed.difference(&defined).find(is_of_runtime), None, "{library}");
    }
}

#[test]
fn libraries_of_either_kind_show_only_their_interfaces_and_share_a_heap() {
    let folder = sources();
    build_both(&folder, "-O0");
    assert_shows_only_the_interface(&folder, "libmaker");
    for [first, second] in [["a", "a"], ["a", "so"], ["so", "a"], ["so", "so"]] {
        let script = format!("cc {STRICT} host.c libmaker.{first} libkeeper.{second} -lm -o host; ./host");
        assert_eq!(folder.shell(&script).success(), OUTPUT, "{first} {second}");
    }
    assert_eq!(folder.shell("cc -static host.c libmaker.a libkeeper.a -lm -o host; ./host").success(), OUTPUT);
}

#[test]
fn an_executable_shares_its_heap_with_the_libraries_that_it_links() {
    let folder = sources();
    build_both(&folder, "-O0");
    let user = r#"extern "keeper.h" { void keep(string s); string recall(int n); }
        void main() {
            for (n in 0..<50) keep("main ${n}");
            Gc::collect();
            println([List::map(List::range(0, 100000), show).length, recall(7)]);
        }"#;
    folder.write("main.lam", user);
    for libraries in ["libkeeper.a", "./libkeeper.so", "--static -L. -lkeeper"] {
        let script = format!("\"$LAMC\" build -O0 main.lam {libraries}; ./main");
        assert_eq!(folder.shell(&script).success(), "[100000, \"main 7 kept\"]\n", "{libraries}");
    }
}

/// `dlsym` gives the second library's own `lam_string_from_c`, though that library uses the first one's runtime.
#[test]
fn the_functions_of_each_library_use_the_shared_heap() {
    let host = r#"
        #include <dlfcn.h>
        #include <stdio.h>
        #include "keeper.h"
        #include "maker.h"
        #define FROM(library, name) ((__typeof__(&name))dlsym(library, #name))
        int main(void) {
            void *maker = dlopen("./libmaker.so", RTLD_NOW | RTLD_GLOBAL), *keeper = dlopen("./libkeeper.so", RTLD_NOW);
            for (int i = 0; i < 50; i++) FROM(keeper, keep)(FROM(keeper, lam_string_from_c)("host"));
            FROM(keeper, lam_collect)();
            FROM(maker, churn)(100000);
            puts(FROM(maker, lam_string_for_c)(FROM(keeper, recall)(7)));
        }"#;
    let folder = sources();
    build_both(&folder, "-O0");
    folder.write("host.c", host);
    assert_eq!(folder.shell("cc host.c -ldl -o host; ./host").success(), "host kept\n");
}

#[test]
#[ignore = "needs libgc-dev"]
fn a_host_has_a_collector_of_its_own() {
    let host = r#"
        #include <gc/gc.h>
        #include <stdio.h>
        #include "maker.h"
        int main(void) {
            GC_INIT();
            char *own = GC_STRDUP("own");
            for (int i = 0; i < 200000; i++) GC_MALLOC(64), make(i);
            printf("%s %d\n", own, (int)churn(100000));
        }"#;
    let folder = sources();
    build_both(&folder, "-O0");
    folder.write("host.c", host);
    for libraries in ["libmaker.a -lgc", "-lgc libmaker.a", "libmaker.so -lgc"] {
        assert_eq!(folder.shell(&format!("cc host.c {libraries} -lm -o host; ./host")).success(), "own 100000\n");
    }
}

#[test]
#[ignore = "needs clang"]
fn clang_builds_a_library_with_link_time_optimisation_on() {
    let folder = sources();
    build_both(&folder, "--cc 'clang -flto'");
    assert_shows_only_the_interface(&folder, "libmaker");
    assert_eq!(folder.shell("cc host.c libmaker.a libkeeper.so -lm -o host; ./host").success(), OUTPUT);
}

#[test]
#[ignore = "needs gcc-aarch64-linux-gnu and qemu-user"]
fn a_cross_compiler_builds_a_library() {
    let folder = sources();
    build_both(&folder, "--cc aarch64-linux-gnu-gcc");
    assert_shows_only_the_interface(&folder, "libmaker");
    let script = "aarch64-linux-gnu-gcc -static host.c libmaker.a libkeeper.a -lm -o host; qemu-aarch64 ./host";
    assert_eq!(folder.shell(script).success(), OUTPUT);
}

#[test]
#[ignore = "needs make"]
fn a_bundle_hides_none_of_the_headers_that_it_binds() {
    let folder = Folder::with(&[
        ("zip.lam", "extern \"zip.h\" { const i32 LEVEL; }\nexport i32 level() => LEVEL;"),
        ("zip.h", "#include <thread.h>"),
        ("far/thread.h", "#define LEVEL 9"),
    ]);
    folder.shell("\"$LAMC\" emit-c zip.lam -Ifar --lib --bundle out; make -C out lam-runtime/generated.o").success();
    assert!(folder.read("out/include/zip.h").contains("int32_t level(void);"));
}

#[test]
#[ignore = "needs make"]
fn make_alone_builds_a_library_that_works_beside_another() {
    let folder = sources();
    build_both(&folder, "-O0");
    let bundle = "\"$LAMC\" emit-c maker.lam helper.c -DWORD='\"made\"' --lib --bundle out; rm libmaker.* maker.*";
    folder.shell(bundle).success();
    folder.shell("make -j2 -C out").success();
    assert_shows_only_the_interface(&folder, "out/libmaker");
    for library in ["out/libmaker.a", "out/libmaker.so"] {
        let script = format!("cc -Iout/include host.c {library} libkeeper.a -lm -o host; LD_LIBRARY_PATH=out ./host");
        assert_eq!(folder.shell(&script).success(), OUTPUT);
    }
}
