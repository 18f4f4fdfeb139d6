//! Lam libraries inside a C host: what the collector sees of the host, and what libraries see of one another.

mod common;

use common::Folder;

/// Both exceptions have the same selector, and payloads that cannot be taken for one another.
#[test]
fn an_exception_is_neither_caught_nor_shown_by_another_library() {
    let catcher = "exception string Mine;
        export void raise_mine() { raise Mine[\"text\"]; }
        export int guard(*() -> int f) { try { return f(); } with { case Mine[text]: return text.length; } }";
    // The second could catch its own exception, so the closure returns with it pending.
    let throwers = [
        "exception int Theirs; export *() -> int thrower() => fun () => raise Theirs[9];",
        "exception int Theirs; export *() -> int thrower() => fun () => raise Theirs[9];
         export int own(*() -> int f) { try { return f(); } with { case Theirs[n]: return n; } }",
    ];
    let host = "#include \"one.h\"\n#include \"two.h\"\nint main(void) { return (int)guard(thrower()); }";
    for thrower in throwers {
        let folder = Folder::with(&[("one.lam", catcher), ("two.lam", thrower), ("host.c", host)]);
        let script = "\"$LAMC\" build one.lam --lib; \"$LAMC\" build two.lam --lib
            cc host.c libone.a libtwo.a -lm -o host; ./host";
        folder.shell(script).failure(70, &["uncaught exception Theirs[9]"]);
    }
}

const WORDS: &str = "export string word(int n) { Gc::collect(); return \"word ${n}\"; }";

/// The sanitizer moves an array whose address is taken to a frame of its own, outside the stack.
const SANITIZED_HOST: &str = r#"
#include <stdio.h>
#include "words.h"
__attribute__((noinline)) static void fill(struct string **words) { for (int i = 0; i < 40; i++) words[i] = word(i); }
int main(void) {
    struct string *words[40];
    fill(words);
    printf("%s, %s\n", lam_string_for_c(words[1]), lam_string_for_c(words[20]));
}
"#;

#[test]
#[ignore = "needs clang, and AddressSanitizer for it and for gcc"]
fn a_hosts_variables_are_seen_under_address_sanitizer() {
    let folder = Folder::with(&[("words.lam", WORDS), ("host.c", SANITIZED_HOST)]);
    for compiler in ["gcc", "clang"] {
        let script = format!(
            "\"$LAMC\" build words.lam --lib; {compiler} -O1 -fsanitize=address host.c libwords.a -lm -o host
             ASAN_OPTIONS=detect_stack_use_after_return=1:detect_leaks=0 ./host"
        );
        assert_eq!(folder.shell(&script).success(), "word 1, word 20\n");
    }
}

#[test]
fn a_handle_of_one_library_is_refused_by_another() {
    let one = "export <void>ptr make() => Handle::create(1);";
    let two = "export int take(<void>ptr handle) { _ = Handle::create(2); return Handle::get(handle); }";
    let host = "#include \"one.h\"\n#include \"two.h\"\nint main(void) { return (int)take(make()); }";
    let folder = Folder::with(&[("one.lam", one), ("two.lam", two), ("host.c", host)]);
    let script = "\"$LAMC\" build one.lam --lib; \"$LAMC\" build two.lam --lib
        cc host.c libone.a libtwo.a -lm -o host; ./host";
    folder.shell(script).failure(70, &["not a handle"]);
}
