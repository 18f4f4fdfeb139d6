//! What runtime/backtrace.c needs to turn C functions and lines into Lam's.
//!
//! A C function may hold lines of several Lam functions, which were inlined or merged into it. So with `-g` the program
//! has a table that gives, for a C function and a line, the calls that a backtrace should show.
//!
//! A line that is inlined twice in one function has different callers each time. The n-th copy, counted from 0, has
//! `./` n times before the file's name in its `#line`. That is the same file to a debugger, and changes no code.

use super::body::Body;
use super::{Context, c, names};
use crate::ir::{Call, FunctionId, Linkage, Op, Origin, Position, Program, each_stmt};
use crate::source::Span;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use std::path::{Component, Path, PathBuf};

/// Keeps paths short. Later copies of a line share one entry, which names no caller.
const MOST_COPIES: usize = 200;

/// The standard modules that only start, park and wake threads. Their frames would bury the program's own.
const PLUMBING: &[&str] = &["Exchange", "Scope", "Spin", "Threads", "Waiters", "Waiting", "Workers"];
/// The name of a function that gets no row. runtime/backtrace.c knows it too.
const NO_ROW: &str = "-";

/// For a function and a "file.lam:line", the calls of each copy of that line, as `struct lam_program` spells them.
#[derive(Default)]
pub struct LineTable(IndexMap<(FunctionId, String), IndexSet<String>>);

impl LineTable {
    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    /// Gives the number of the copy.
    fn add(&mut self, context: &Context<'_>, function: FunctionId, position: &Position) -> usize {
        let copies = self.0.entry((function, context.sources.place_name(position.span))).or_default();
        let all = spelled(context, &position.calls);
        let is_too_many = copies.len() >= MOST_COPIES && !copies.contains(&all);
        let innermost = &position.calls[..position.calls.len().min(1)];
        copies.insert_full(if is_too_many { spelled(context, innermost) } else { all }).0
    }

    /// The text of `lam_program.lines`. It leaves out a line that is simply the function's own.
    pub fn entries(&self, context: &Context<'_>) -> Vec<String> {
        let (mut entries, mut shown_names) = (Vec::new(), FxHashMap::default());
        for ((id, place), copies) in &self.0 {
            let name = shown_names.entry(id).or_insert_with(|| shown_name(context.program, *id));
            let own = format!("{name}\0{place}\0");
            for (copy, calls) in copies.iter().enumerate().filter(|(_, calls)| **calls != own) {
                entries.push(format!("{} {place} {copy}\0{calls}\0", context.function_names[id.index()]));
            }
        }
        entries
    }
}

fn spelled(context: &Context<'_>, calls: &[Call]) -> String {
    let spell = |call: &Call| {
        let name = row_name(context.program, &call.function);
        format!("{name}\0{}\0", context.sources.place_name(call.span))
    };
    calls.iter().map(spell).collect()
}

fn row_name(program: &Program<'_>, origin: &Origin) -> String {
    let module = origin.module.map(|id| &program.types.modules[id]);
    let is_plumbing = module.is_some_and(|module| module.standard && PLUMBING.contains(&module.name.as_str()));
    if is_plumbing { NO_ROW.to_owned() } else { names::source_name(program.types, origin) }
}

fn path_of_copy(path: &Path, copy: usize) -> Vec<u8> {
    let mut parts: Vec<_> = path.components().filter(|part| *part != Component::CurDir).collect();
    let name = parts.pop();
    let path: PathBuf = parts.into_iter().chain(std::iter::repeat_n(Component::CurDir, copy)).chain(name).collect();
    path.into_os_string().into_encoded_bytes()
}

impl Body<'_, '_> {
    /// Gives a `#line` to the function's first line.
    pub fn mark_heading(&mut self, span: Span) {
        // An optimising C compiler may split a function, and describe one part as called from its first line.
        let is_shown = !self.unit.context.options.optimise && !is_group(&self.function.origin);
        self.mark_position(&if is_shown {
            Position::new(&self.function.origin, span)
        } else {
            Position::made_up(span)
        });
    }

    pub fn mark_position(&mut self, position: &Position) {
        self.flush_all();
        let context = self.unit.context;
        let copy = self.unit.line_table.add(context, self.id, position);
        let path = c::string_literal(&path_of_copy(&context.sources.files[position.span.file].path, copy));
        self.out.push(c::Stmt::Line(format!("#line {} {path}", context.sources.line(position.span))));
    }
}

fn is_group(origin: &Origin) -> bool {
    origin.variant == Some(Origin::GROUP)
}

/// The function that does the work, if this one only leads to it: from another convention, or into a group.
fn forwarded_to(program: &Program<'_>, id: FunctionId) -> Option<FunctionId> {
    let function = &program.functions[id];
    let is_entry = matches!(function.origin.variant, Some("closure" | "method" | "callback"));
    let mut target = None;
    each_stmt(&function.body, &mut |statement| {
        if let Some(Op::Call(callee)) = statement.expr().map(|expr| expr.op)
            && (is_entry || is_group(&program.functions[callee].origin))
        {
            target = Some(callee);
        }
    });
    target
}

/// What to call a function's frame when its line is not known.
fn shown_name(program: &Program<'_>, id: FunctionId) -> String {
    let mut runs = id;
    while let Some(target) = forwarded_to(program, runs).filter(|_| !is_group(&program.functions[runs].origin)) {
        runs = target;
    }
    let name = row_name(program, &program.functions[id].origin);
    if name != NO_ROW && is_group(&program.functions[runs].origin) {
        format!("the tail-call group of {name}")
    } else {
        name
    }
}

/// The text of `lam_program.function_names`.
pub fn function_names(context: &Context<'_>) -> Vec<String> {
    let program = context.program;
    // Unoptimised, what an export or a forwarding function calls has a frame of its own.
    let only_calls = |id: FunctionId| {
        matches!(program.functions[id].linkage, Linkage::Export(_)) || forwarded_to(program, id).is_some()
    };
    let is_shown =
        |&id: &FunctionId| program.functions[id].origin.span.is_some() && (context.options.optimise || !only_calls(id));
    let pair = |id: FunctionId| format!("{}\0{}\0", context.function_names[id.index()], shown_name(program, id));
    let written = super::source_order(program).into_iter().filter(|id| !context.stand_ins.contains_key(id));
    written.filter(is_shown).map(pair).collect()
}
