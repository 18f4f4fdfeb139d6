//! The Rust library gives the same C as the command.

mod common;

use common::Folder;
use lamc::{COptions, Disk, Options};

/// C knows the struct only by its tag, and each module has its own `util.h`. The source alone tells neither.
const FILES: &[(&str, &str)] = &[
    (
        "main.lam",
        r#"
        import Inner = "lib/inner.lam";
        extern "util.h" { struct point { i32 x; } point origin(); }
        void main() { print(origin().x + Inner::one()); }
        "#,
    ),
    ("util.h", "struct point { int x; };\nstatic inline struct point origin(void) { return (struct point){0}; }\n"),
    ("lib/inner.lam", r#"extern "util.h" { pub i32 one(); }"#),
    ("lib/util.h", "static inline int one(void) { return 1; }\n"),
];

/// This file has no other test, because this one changes the environment of the process.
#[test]
fn the_library_and_the_command_give_the_same_c() {
    for (name, value) in common::lamc().get_envs() {
        match value {
            // SAFETY: no other thread is running a test.
            Some(value) => unsafe { std::env::set_var(name, value) },
            // SAFETY: as above.
            None => unsafe { std::env::remove_var(name) },
        }
    }
    let folder = Folder::with(FILES);
    let root = folder.path("main.lam");
    let analysis = lamc::analyse(&root, &Disk).unwrap();
    let checked = lamc::check_headers(&analysis, &COptions::default()).unwrap();
    assert_eq!(checked.diagnostics, []);

    for (optimise, level) in [(false, "-O0"), (true, "-O2")] {
        let options = Options { optimise, headers: checked.facts.clone(), ..Options::default() };
        let c = analysis.generate(&options).unwrap().units.concat();
        assert!(c.contains("#include \"lib/util.h\"") && c.contains("struct point "), "{c}");
        assert_eq!(c, folder.lamc(&["emit-c", root.to_str().unwrap(), level]).success());
    }
}
