//! Refuses C functions that return twice, or that jump to another function's frame.
//!
//! Generated code assumes that each call comes back once, to its caller. Debugging information does not say which
//! functions break that rule, so the preprocessor is asked: its output has the attributes of the headers' declarations,
//! and shows what a use of each declared name expands to.

use super::c_tokens::tokens;
use super::probe::{Form, Probe, Subject};
use crate::check::Unusable;
use crate::check::tree::{Extern, ExternKind, Program};
use crate::diagnostic::Diagnostic;
use crate::types::TypeKind;
use rustc_hash::FxHashMap;

/// Comes before each use in the preprocessor's input, and so in its output.
const MARKER: &str = "lam_use_follows";

#[derive(Clone, Copy)]
enum Jump {
    ReturnsTwice,
    LeavesTheCaller,
}

/// What a name means to C compilers and the C library, whatever the header says.
fn known_jump(name: &str) -> Option<Jump> {
    match name.trim_start_matches("__builtin_").trim_start_matches('_') {
        "setjmp" | "sigsetjmp" | "savectx" | "vfork" | "getcontext" => Some(Jump::ReturnsTwice),
        "longjmp" | "siglongjmp" | "longjmp_chk" | "setcontext" | "swapcontext" => Some(Jump::LeavesTheCaller),
        _ => None,
    }
}

/// The declarations that agree with their headers, and so can be used without an error.
pub struct Calls<'a> {
    program: &'a Program,
    items: Vec<&'a Extern>,
}

impl<'a> Calls<'a> {
    pub fn new(probe: &Probe<'a>, found: &[Diagnostic]) -> Self {
        let faulty: Vec<_> = found.iter().filter(|found| found.is_error()).map(|error| error.span).collect();
        let mut calls = Self { program: probe.program, items: Vec::new() };
        for question in &probe.questions {
            match (question.subject, question.form) {
                (_, Form::Unanswered | Form::MacroExists) => {}
                (Subject::Item(item), _) if !faulty.contains(&item.span) => calls.items.push(item),
                _ => {}
            }
        }
        calls
    }

    /// C for the preprocessor, to follow the headers: a use of each item.
    pub fn text(&self) -> String {
        let uses = self.items.iter().map(|item| match (item.kind, self.program.types.kind(item.ty)) {
            (ExternKind::Function, TypeKind::Function(signature)) => {
                format!("{MARKER} {}({});\n", item.c_name, vec!["lam_argument"; signature.params.len()].join(", "))
            }
            _ => format!("{MARKER} {};\n", item.c_name),
        });
        uses.collect()
    }

    /// An error for each item that jumps, given what the preprocessor made of [`Self::text`].
    pub fn refusals(&self, preprocessed: &str) -> Vec<Diagnostic> {
        let tokens = tokens(preprocessed);
        let mut parts = tokens.split(|&token| token == MARKER);
        let declared = declared_jumps(parts.next().unwrap_or_default());
        self.items.iter().zip(parts).filter_map(|(item, expansion)| first_jump(item, expansion, &declared)).collect()
    }
}

/// The error for the first name that jumps, in what a use of `item` expands to.
fn first_jump(item: &Extern, expansion: &[&str], declared: &FxHashMap<&str, Jump>) -> Option<Diagnostic> {
    for (index, &name) in expansion.iter().enumerate() {
        let is_field = index > 0 && matches!(expansion[index - 1], "." | "->");
        if !is_field && let Some(jump) = known_jump(name).or(declared.get(name).copied()) {
            return Some(refusal(item, name, jump));
        }
    }
    None
}

fn refusal(item: &Extern, culprit: &str, jump: Jump) -> Diagnostic {
    let (fault, help) = match jump {
        Jump::ReturnsTwice if culprit.ends_with("vfork") => {
            ("returns twice", "use `Sys::run`, or declare `fork` or `posix_spawn`")
        }
        Jump::ReturnsTwice => {
            ("returns twice", "use `try` and `raise`; if a library needs this, call the library inside `Jump::guard`")
        }
        Jump::LeavesTheCaller => (
            "jumps out of its caller",
            "use `try` and `raise`; to leave a callback that must not return, use `Jump::out`",
        ),
    };
    let is_other_name = culprit.trim_start_matches('_') != item.name.as_str();
    let label = if is_other_name { format!("in C this is `{culprit}`, which {fault}") } else { format!("it {fault}") };
    Diagnostic::error(item.span, format!("`{}` cannot be called from Lam", item.name)).label(label).help(help)
}

/// Why a header's module lacks a name that jumps.
pub fn refusal_of_import() -> Unusable {
    let reason = "it returns twice, or jumps out of its caller".to_owned();
    Unusable {
        reason,
        help: "use `try` and `raise`; for a library that jumps, use `Jump::guard` and `Jump::out`".to_owned(),
    }
}

/// Tells which names jump, given the tokens of the headers.
pub fn jump_test<'a>(tokens: &[&'a str]) -> impl Fn(&str) -> bool + use<'a> {
    let declared = declared_jumps(tokens);
    move |name| known_jump(name).is_some() || declared.contains_key(name)
}

/// The functions that headers mark `returns_twice`, or bind with `asm` to the symbol of a known jump.
fn declared_jumps<'a>(tokens: &[&'a str]) -> FxHashMap<&'a str, Jump> {
    let mut jumps = FxHashMap::default();
    for declaration in declarations(tokens) {
        if let Some(jump) = (0..declaration.len()).find_map(|start| jump_marked_by(&declaration[start..])) {
            jumps.extend(function_names(declaration).into_iter().map(|name| (name, jump)));
        }
    }
    jumps
}

/// The jump that the attribute or `asm` label at the start of these tokens stands for.
fn jump_marked_by(tokens: &[&str]) -> Option<Jump> {
    match tokens[0] {
        "returns_twice" | "__returns_twice__" => Some(Jump::ReturnsTwice),
        "asm" | "__asm" | "__asm__" => {
            let mut label = tokens.iter().take_while(|&&token| token != ")");
            label.find_map(|part| known_jump(part.trim_matches('"')))
        }
        _ => None,
    }
}

/// The stretches of the top level between semicolons and braces.
fn declarations<'a, 'text>(tokens: &'a [&'text str]) -> Vec<&'a [&'text str]> {
    let (mut found, mut depth) = (Vec::new(), 0_usize);
    for stretch in tokens.split_inclusive(|token| matches!(*token, ";" | "{" | "}")) {
        if depth == 0 {
            found.push(stretch);
        }
        match stretch.last() {
            Some(&"{") => depth += 1,
            Some(&"}") => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    found
}

/// The names that a declaration writes as `name(...)` or `(name)(...)`, outside other parentheses.
fn function_names<'a>(declaration: &[&'a str]) -> Vec<&'a str> {
    let (mut names, mut depth) = (Vec::new(), 0);
    for index in 0..declaration.len() {
        match declaration[index..] {
            [_, "(", _, ")", "(", ..] => {}
            ["(", name, ")", "(", ..] | [name, "(", ..] if depth == 0 && is_function_name(name) => names.push(name),
            _ => {}
        }
        depth += i32::from(declaration[index] == "(") - i32::from(declaration[index] == ")");
    }
    names
}

fn is_function_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && !matches!(token.trim_matches('_'), "attribute" | "asm" | "typeof")
}
