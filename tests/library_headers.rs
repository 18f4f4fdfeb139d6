//! The headers beside a library: they suit C and C++, and get along with the host's names and with one another.

mod common;

use common::{Folder, STRICT};

const PLANE: &str = r#"
    struct point { int x, y; }
    record queue { i32 private; <string>list waiting; }
    union shape { void Dot; *[point, float] Circle; }
    /// A point on the diagonal.
    export point plane_at(int n) => {x = n, y = n};
    export shape plane_around(point centre) => Circle[centre, 1.0];
    export queue template(string class_name) => {private = 7, waiting = #[class_name]};
    export int unix(extern *(point) -> int measure) => measure(plane_at(2));"#;

const SPACE: &str = "
    struct point { float x, y, z; }
    union shape { point Ball; void Dot; }
    export point space_at(float n) => {x = n, y = n, z = n};
    export shape space_dot() => Dot;
    export float space_apply(extern *(point) -> int measure) => float(measure(space_at(1.0)));";

/// Builds both libraries and a host, and gives what that prints.
fn output_of_host(compiler: &str, file: &str, host: &str) -> String {
    let folder = Folder::with(&[("plane.lam", PLANE), ("main.lam", SPACE), (file, host)]);
    let build = "\"$LAMC\" build plane.lam --lib; \"$LAMC\" build main.lam --lib -o libspace.a";
    folder.shell(&format!("{build}; {compiler} {STRICT} {file} libplane.a libspace.a -lm; ./a.out")).success()
}

#[test]
fn each_declaration_shows_its_lam_signature() {
    let folder = Folder::with(&[("plane.lam", PLANE)]);
    insta::assert_snapshot!(folder.shell("\"$LAMC\" build plane.lam --lib; cat plane.h").success());
}

#[test]
fn the_first_header_has_the_short_names_and_each_has_its_long_ones() {
    let host = r#"
        #include <stdio.h>
        #include "plane.h"
        #include "space.h"
        static ptroff width(struct point *p) { return p->x; }
        int main(void) {
            struct point *flat = plane_at(3);
            plane_point_t *same = flat;
            space_point_t *deep = space_at(0.5);
            struct string *name = template(lam_string_from_c("first")).waiting->head;
            printf("%d %g %.*s %d ", (int)same->y, deep->z, name->len, name->data, (int)unix_(width));
            printf("%d %d", plane_around(flat)->sel == shape_Circle, space_dot()->sel == space_shape_Dot);
        }"#;
    assert_eq!(output_of_host("cc", "host.c", host), "3 0.5 first 2 1 1");
}

#[test]
fn a_host_may_use_words_that_look_like_long_names() {
    let host = r#"
        #include <errno.h>
        #include <stdio.h>
        #include "vec.h"
        int main(void) {
            int point = 1;
            { int vec_corner = 2, corner = 3; point += vec_corner * corner; }
            vec_point_t made = vec_point(point);
            printf("%d %d", (int)made.vec_corner, (int)made.errno_);
        }"#;
    let library = "record corner { int n; }
        record point { corner corner; int vec_corner, errno; }
        export point vec_point(int n) => {corner = {n}, vec_corner = n, errno = 1};";
    let folder = Folder::with(&[("vec.lam", library), ("host.c", host)]);
    let script = format!("\"$LAMC\" build vec.lam --lib; cc {STRICT} host.c libvec.a -lm; ./a.out");
    assert_eq!(folder.shell(&script).success(), "7 1");
}

#[test]
fn a_host_keeps_its_own_names_by_asking_for_prefixed_ones() {
    let host = r#"
        #include <stdio.h>
        struct string { const char *text; };
        #define LAM_PREFIXED_NAMES
        #include "plane.h"
        struct point { char letter; };
        enum { shape_Dot = 5 };
        int main(void) {
            struct string own = {"own"};
            lam_string_t *name = template(lam_string_from_c(own.text)).waiting->head;
            printf("%s %d %d", lam_string_for_c(name), (int)plane_at(4)->x, shape_Dot + plane_shape_Circle);
        }"#;
    assert_eq!(output_of_host("cc", "host.c", host), "own 4 6");
}

#[test]
fn a_program_uses_a_header_that_has_its_own_struct_string() {
    let header = "struct string { long room; const char *text; };
        static inline struct string string_of(const char *text) { return (struct string){9, text}; }";
    let imported = r#"import Own = extern "own.h";
        void main() { Own::string s = Own::string_of("imported"); print([s.room, Ptr::to_string(s.text)]); }"#;
    let declared = r#"
        extern "own.h" { struct own = "struct string" { int room; } own string_of(<const char>ptr text); }
        void main() { print([string_of("declared").room, "!"]); }"#;
    let folder = Folder::with(&[("own.h", header), ("imported.lam", imported), ("declared.lam", declared)]);
    let script = format!("export CFLAGS='{STRICT}'; \"$LAMC\" run imported.lam; \"$LAMC\" run declared.lam");
    assert_eq!(folder.shell(&script).success(), r#"[9, "imported"][9, "!"]"#);
}

#[test]
#[ignore = "needs g++ and clang"]
fn c_plus_plus_includes_them_after_using_namespace_std() {
    let body = r#"
        #include "plane.h"
        #include "space.h"
        int main() {
            plane_queue_t made = template_(lam_string_from_c("text"));
            auto *name = static_cast<lam_string_t *>(made.waiting->head);
            cout << STRING(name->data, name->len) << made.private_ << space_at(2)->z << plane_at(1)->x;
        }"#;
    let start = "#include <iostream>\n#include <queue>\n#include <string>\nusing namespace std;\n";
    for compiler in ["g++", "clang++"] {
        for choice in ["#define STRING std::string", "#define LAM_PREFIXED_NAMES\n#define STRING string"] {
            assert_eq!(output_of_host(compiler, "host.cpp", &format!("{start}{choice}{body}")), "text721");
        }
    }
}

#[test]
#[ignore = "needs g++"]
fn c_plus_plus_may_use_the_short_names() {
    let host = r#"
        #include <iostream>
        #include <string>
        struct point;
        #include "plane.h"
        int main() {
            struct string *name = lam_string_from_c("short");
            point *at = plane_at(6);
            std::cout << std::string(name->data, name->len) << at->x << shape_Circle;
        }"#;
    assert_eq!(output_of_host("g++", "host.cpp", host), "short61");
}
