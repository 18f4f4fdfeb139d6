//! What the compiler believes of the runtime's functions is true. It learns of them from the table in
//! `src/ir/runtime.rs`, and from the standard library's `extern` blocks.

mod common;

use common::{Folder, Outcome, run};
use lamc::internal::check::tree::{self, ExternId, ExternKind};
use lamc::internal::ir::{RuntimeFunction, RuntimeType};
use lamc::internal::types::{Type, TypeKind, Types};
use lamc::internal::{call_may_collect, embedded, standard_module_names};
use std::collections::HashMap;

/// One function as the compiler sees it, with the C types of its values.
struct Belief {
    c_name: String,
    params: Vec<&'static str>,
    result: Returns,
    may_collect: bool,
}

enum Returns {
    Value(&'static str),
    Nothing,
    Never,
}

impl Returns {
    fn of(c_type: &'static str) -> Self {
        if c_type == "void" { Self::Nothing } else { Self::Value(c_type) }
    }
}

fn c_type(types: &Types, ty: Type) -> &'static str {
    match ty {
        Type::VOID => "void",
        Type::INT | Type::BOOL => "ptroff",
        Type::CHAR => "unsigned char",
        Type::FLOAT => "double",
        Type::F32 => "float",
        Type::STRING => "struct lam_string *",
        Type::EXN => "struct union_exp *",
        _ => match types.kind(ty) {
            TypeKind::Pointer { target: Type::CHAR, constant: true } => "const char *",
            TypeKind::Pointer { .. } | TypeKind::CFunction(_) => "void *",
            TypeKind::Int(kind) if kind.bits() == 32 && !kind.is_signed() => "uint32_t",
            TypeKind::Int(kind) if kind.bits() == 64 && !kind.is_signed() => "uint64_t",
            other => panic!("this test does not know {other:?} in C"),
        },
    }
}

/// A `bool` argument is 0 or 1, so it fits a parameter of any integer type.
fn c_param_type(types: &Types, ty: Type) -> &'static str {
    if ty == Type::BOOL { "_Bool" } else { c_type(types, ty) }
}

fn from_table(function: RuntimeFunction) -> Belief {
    let (types, signature) = (&Types::default(), function.signature());
    Belief {
        c_name: signature.c_name.into(),
        params: signature.params.iter().map(|param| c_param_type(types, param.as_type(types))).collect(),
        result: match signature.result {
            RuntimeType::Never => Returns::Never,
            result => Returns::of(c_type(types, result.as_type(types))),
        },
        may_collect: function.may_collect(),
    }
}

fn from_library(program: &tree::Program, id: ExternId) -> Belief {
    let (types, declared) = (&program.types, &program.externs[id]);
    let TypeKind::Function(signature) = types.kind(declared.ty) else { panic!("{} is no function", declared.name) };
    Belief {
        c_name: declared.c_name.clone(),
        params: signature.params.iter().map(|&ty| c_param_type(types, ty)).collect(),
        result: Returns::of(c_type(types, signature.result)),
        may_collect: call_may_collect(program, id),
    }
}

fn beliefs() -> Vec<Belief> {
    let imports: String = standard_module_names().map(|name| format!("import {name};\n")).collect();
    let files = HashMap::from([("t.lam".into(), imports)]);
    let analysis = lamc::analyse("t.lam".as_ref(), &files).unwrap();
    let program = &analysis.program;
    let externs = (0..program.externs.len()).map(ExternId::new);
    let functions = externs.filter(|&id| program.externs[id].kind == ExternKind::Function);

    let mut beliefs: Vec<_> = functions.map(|id| from_library(program, id)).collect();
    assert!(beliefs.iter().any(|belief| belief.c_name == "lam_file_open"), "the library's modules are loaded");
    beliefs.extend(RuntimeFunction::ALL.iter().copied().map(from_table));
    beliefs
}

/// A C function with the believed signature that passes its arguments on. It compiles only if that signature is right.
fn caller(name: &str, belief: &Belief) -> String {
    let args: Vec<_> = (0..belief.params.len()).map(|place| format!("a{place}")).collect();
    let params: Vec<_> = belief.params.iter().zip(&args).map(|(ty, arg)| format!("{ty} {arg}")).collect();
    let params = if params.is_empty() { "void".into() } else { params.join(", ") };
    let call = format!("{}({})", belief.c_name, args.join(", "));
    match belief.result {
        Returns::Value(ty) => format!("{ty} {name}({params}) {{ return {call}; }}\n"),
        Returns::Nothing => format!("void {name}({params}) {{ {call}; }}\n"),
        // If the call could return, C would warn that the result is missing.
        Returns::Never => format!("int {name}({params}) {{ {call}; }}\n"),
    }
}

/// Builds `program`, which keeps a caller of each function and only as much of the runtime as those can reach.
fn build<'b>(beliefs: impl IntoIterator<Item = &'b Belief>) -> (Folder, Outcome) {
    let folder = Folder::with(&[]);
    for file in embedded::HEADERS {
        folder.write(file.path, file.text);
    }
    folder.write("liblam.a", embedded::ARCHIVE);

    let mut command = folder.command("cc");
    let mut source = String::from("#include \"lam_generated.h\"\nint main(void) { return 0; }\n");
    for (number, belief) in beliefs.into_iter().enumerate() {
        let name = format!("call_{number}");
        source += &caller(&name, belief);
        command.arg(format!("-Wl,--undefined={name}"));
    }
    folder.write("callers.c", source);
    // The headers are taken as the system's, so that the warnings apply only to the calls.
    command.args(["-Wall", "-Wconversion", "-Wno-sign-conversion", "-Werror", "-isystem", "."]);
    command.args(["-ffunction-sections", "callers.c", "liblam.a", "-o", "program"]).args(embedded::LINK_FLAGS);
    let outcome = run(&mut command);
    (folder, outcome)
}

fn reaches_collector<'b>(beliefs: impl IntoIterator<Item = &'b Belief>) -> bool {
    let (folder, outcome) = build(beliefs);
    outcome.success();
    let symbols = run(folder.command("nm").arg("program")).success();
    // The C compiler may add a suffix, as in `collect.isra.0`.
    symbols.split(['\n', ' ', '.']).any(|word| word == "collect")
}

#[test]
fn each_signature_agrees_with_the_headers() {
    build(&beliefs()).1.success();
}

#[test]
fn a_wrong_signature_does_not_compile() {
    let right = || from_table(RuntimeFunction::TextFloat);
    for wrong in [
        Belief { params: vec![], ..right() },
        Belief { params: vec!["ptroff"], ..right() },
        Belief { params: vec!["struct lam_string *"], ..right() },
        Belief { result: Returns::Value("ptroff"), ..right() },
        Belief { result: Returns::Never, ..right() },
    ] {
        build([&wrong]).1.failure(1, &["callers.c:3"]);
    }
}

/// Generated code leaves its references unrooted across a call that is believed not to collect.
#[test]
fn only_what_may_collect_reaches_the_collector() {
    assert!(reaches_collector([&from_table(RuntimeFunction::NewString)]), "the collector is found by its name");
    let beliefs = beliefs();
    let harmless: Vec<_> = beliefs.iter().filter(|belief| !belief.may_collect).collect();
    if reaches_collector(harmless.iter().copied()) {
        let culprits = harmless.into_iter().filter(|&belief| reaches_collector([belief]));
        panic!("these can collect: {:?}", culprits.map(|belief| &belief.c_name).collect::<Vec<_>>());
    }
}
