//! Programs that must be accepted, and the types that they get.

use super::{accept, analyse};
use lamc::internal::check::tree::walk::Node;
use lamc::internal::check::tree::{ExprKind, Function};

/// Each expectation is `name: type`, for a function or a variable of the root module.
#[track_caller]
fn infers(source: &str, expectations: &[&str]) {
    let analysis = accept(source);
    let program = &analysis.program;
    let mut found = Vec::new();
    for function in program.functions.iter().filter(|function| function.module.index() + 1 == analysis.modules.len()) {
        let params: Vec<_> = function.lambda.params.iter().map(|param| param.ty).collect();
        let own = (function.name, program.types.function(&params, function.lambda.result));
        for (name, ty) in function.locals.iter().map(|local| (local.name, local.ty)).chain([own]) {
            found.push(format!("{name}: {}", program.types.show(ty, &function.type_params)));
        }
    }
    for expected in expectations {
        assert!(found.iter().any(|line| line == expected), "{expected} is not among {found:#?}");
    }
}

#[test]
fn whatever_stays_open_is_generic() {
    infers(
        "swap([a, b]) => [b, a];
         compose(f, g) => fun (x) => g(f(x));
         second('key k, v) => v;
         named(x) { 'item y = x; return y; }
         nothing() => None;
         fail(why) { raise Failure[why]; }
         greet(who) { println(who); }",
        &[
            "swap: *(*['a, 'b]) -> *['b, 'a]",
            "compose: *(*('a) -> 'b, *('b) -> 'c) -> *('a) -> 'c",
            "second: *('key, 'a) -> 'a",
            "named: *('item) -> 'item",
            "nothing: *() -> <'a>option",
            "fail: *(string) -> 'a",
            "greet: *('a) -> void",
        ],
    );
}

#[test]
fn a_literal_is_generic_only_through_a_parameter() {
    infers(
        "next(n) => n + 1;
         half(x) => x * 0.5;
         size(l) => switch l { case #[] => 0; case #[_, ..rest] => 1 + size(rest); };
         'a sum(<'a>list l) => List::fold(l, 0, fun (a, b) => a + b);
         void main() { let a = half(3); let b = next(u8(1)); let c = sum(#[]); let d = None; let e = null; }",
        &[
            "next: *('a) -> 'a",
            "size: *(<'a>list) -> int",
            "a: float",
            "b: u8",
            "c: int",
            "d: <void>option",
            "e: <void>ptr",
        ],
    );
}

#[test]
fn definitions_come_in_any_order() {
    infers(
        "void main() { let a = even(4); let b = pair(1); let c = pair('c'); let d = late; }
         even(n) => n == 0 || odd(n - 1);
         odd(n) => n != 0 && even(n - 1);
         pair(x) => [x, id(x), id(true)];
         id(x) => x;
         <_>list late = #[id(1.5)];
         ping(<'a>list l) { if (let #[_, ..rest] = l) pong(rest); }
         pong(<'b>list l) { ping(l); }",
        &["a: bool", "b: *[int, int, bool]", "c: *[char, char, bool]", "d: <float>list", "pong: *(<'b>list) -> void"],
    );
}

#[test]
fn every_use_of_a_function_has_all_its_type_arguments() {
    let analysis = accept(
        "left(x, y, int n) => n == 0 ? x : right(x, n - 1);
         right(x, int n) => left(x, #[], n);
         void main() { println(left('a', #[], 3)); }",
    );
    let program = &analysis.program;
    let mut uses = Vec::new();
    for Function { lambda, type_params, .. } in
        program.functions.iter().rev().filter(|function| !program.types.modules[function.module].standard)
    {
        Node::Lambda(lambda).walk(&mut |node| {
            if let Node::Expr(lamc::internal::check::tree::Expr { kind: ExprKind::Function(id, args), .. }) = node {
                let args: Vec<_> = args.iter().map(|&arg| program.types.show(arg, type_params)).collect();
                uses.push(format!("{}: {}", program.functions[*id].name, args.join(", ")));
            }
        });
    }
    assert_eq!(uses, ["println: char", "left: char, void", "left: 'a, void", "right: 'a"]);
}

#[test]
fn expected_types_flow_inward() {
    infers(
        "struct flat { float x, y; }
         struct deep { float x, y, z; }
         struct named { string x; int id = 0; }
         union light { void Red; int Blink; }
         union suit { void Red; char Blink; }
         void f(<deep>list points) {
             let a = List::map(points, fun (p) => p.x);
             let b = {x = 1, y = 2};
             let c = fun (p) => p.z;
             <light>option d = Some[Red];
             <suit>list e = List::map(#['a'], Blink);
             <flat>array g = Array::make(2, {x = 0, y = 0});
             let h = {x = \"\"};
             let i = List::map(#[1], float);
         }",
        &["a: <float>list", "b: flat", "c: *(deep) -> float", "h: named", "i: <float>list"],
    );
}

#[test]
fn a_do_loop_is_read_before_its_condition() {
    infers("void f() { _ text; do { text = \"a\"; } while (text.length > 1); }", &["text: string"]);
}

#[test]
fn a_payload_known_to_be_void_can_be_left_out() {
    accept("<void, int>result f(<void, int>result r) => switch r { case Ok[] => Ok; case Err[_] => Ok[]; };");
}

#[test]
fn objects_convert_to_their_ancestors() {
    infers(
        "class shape { int id = 0; } class circle : shape {} class square : shape {} class ring : circle {}
         'a either(bool first, 'a a, 'a b) => first ? a : b;
         'a head(<'a>list l) => switch l { case #[x, .._] => x; default => raise Not_found; };
         void f(ring r, circle c, square s, <circle>list circles, <shape>list shapes) {
             let a = #[r, c, s];
             let b = c == s ? r : c;
             let d = #[c, ..shapes];
             shape e = either(true, c, s);
             shape g = head(circles);
             <*[shape, int]>option h = Some[r, 1];
             <shape>list i = List::map(circles, fun (x) => x);
             let j = fun (o) => switch o { case ring _ => 1; default => 0; };
         }",
        &["a: <shape>list", "b: circle", "d: <shape>list", "j: *(shape) -> int"],
    );
}

#[test]
fn comparisons_look_only_at_what_they_reach() {
    accept(
        "union <'a>held { <'a>array Items; <'a>held Again; }
         union <'a>tree { void Leaf; *[<'a>tree, 'a] Node; }
         bool f(<*() -> int>held a, <string>tree b) => a == a && b < b && None < None;",
    );
}

#[test]
fn constants_give_bounds_and_patterns() {
    infers(
        "<int, FIRST..LAST>array table = [|1, 2, 3|];
         const int FIRST = -1;
         const int LAST = FIRST + (1 << 1);
         const u8 WRAPPED = 200 + 100;
         void f(u8 n) {
             const int N = LAST * 4;
             <bool, 0..N>array flags;
             let same = table;
             <int>array plain = table;
             switch n { case WRAPPED: {} case 0..43 | 45..255: {} }
         }",
        &["flags: <bool, 0..4>array", "same: <int, -1..1>array"],
    );
}

#[test]
fn arguments_convert_to_pointers() {
    accept(
        "void text(<const char>ptr p) {} void bytes(<const void>ptr p) {} void words(<i32>ptr p) {}
         void f(<i32>ptr p, <f32, 1..2>array a, extern *(i32) -> i32 g) {
             text(\"a\"); text(p == null ? \"a\" : null); bytes(\"a\"); bytes(a); bytes(Ptr::add(p, 1));
             words([|1, 2|]); words(Ptr::alloc(2));
             <const i32>ptr q = p;
             g = fun (n) => same(n);
             g = same;
             println(p == q && g != null && g(1) == 1);
         }
         same(n) => n;",
    );
}

#[test]
fn a_private_type_that_a_public_function_passes_can_be_named() {
    accept(
        "import Box; import Box::*;
         Box::written a = Box::make(); inferred b = guess(); Box::alias c = numbers();
         //// box.lam
         struct written { int x; } struct inferred { int y; } typedef <int>list alias;
         pub written make() => {x = 1};
         pub guess() => {y = 1};
         pub alias numbers() => #[];",
    );
}

#[test]
fn an_unused_import_is_a_warning() {
    let analysis = analyse(
        "import A; import B::*; import C; int n = A::one + two;\n\
         //// a.lam\npub int one = 1;\n//// b.lam\npub int two = 2;\n//// c.lam\n",
    );
    let found: Vec<_> = analysis.diagnostics.iter().map(|found| (found.is_error(), found.message.as_str())).collect();
    assert_eq!(found, [(false, "`C` is imported but never used")]);
}

#[test]
fn every_standard_module_checks_and_is_suggested_for_its_misspelling() {
    for name in lamc::internal::standard_module_names() {
        accept(&format!("import {name};"));
        let misspelt = analyse(&format!("int n = {name}x::f();"));
        assert_eq!(misspelt.diagnostics[0].help, Some(format!("did you mean `{name}`?")));
    }
}
