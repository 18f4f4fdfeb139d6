//! A function's definition: its heading, how its parameters arrive, and the state that writing its body needs.

use super::c::{self, word};
use super::calls::{Convention, Passed};
use super::concise;
use super::gates::{self, Param};
use super::loops::Jumps;
use super::names::{self, Names};
use super::operands::Pending;
use super::print;
use super::unit::Unit;
use super::variables::Usage;
use crate::ir::{Function, FunctionId, Inline, Inlining, Linkage, LocalId, Op, Program, StaticId, Stmt, TailCalls};
use crate::ir::{any_stmt, each_stmt};
use crate::options::Entry;
use crate::roots::Plan;
use crate::types::Type;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

/// C compilers take time out of all proportion to optimise a function larger than this. One that has no loop is most
/// likely a table being built once.
const HUGE_SIZE: usize = 6_000;
/// The same goes for a longer run of stores to the root stack, which a record of many references needs.
pub const LONGEST_ROOT_RUN: usize = 500;
/// A larger type is shown as `_` in a function's comment.
const LARGEST_SHOWN_TYPE: usize = 32;

/// A function that is being written. Its methods are in the files that have their subjects.
pub struct Body<'u, 'p> {
    pub unit: &'u mut Unit<'p>,
    pub id: FunctionId,
    pub function: &'p Function,
    pub result: Passed,

    /// The C block that is being written.
    pub out: Vec<c::Stmt>,
    /// How deeply C's braces are nested.
    pub depth: usize,
    /// The locals that are held back: see `operands`.
    pub pending: Vec<Pending>,
    pub jumps: Jumps,
    /// The declaration that the next loop has in its heading.
    pub loop_variable: Option<(String, c::Expr)>,
    /// The inlined bodies that have a comment in the enclosing blocks.
    pub noted_inlinings: IndexSet<Inlining>,

    /// These two have an entry for each local.
    pub usage: Vec<Usage>,
    pub local_names: Vec<Option<String>>,
    /// The names in scope.
    pub names: Names,
    pub temporaries: u32,
    /// The local whose `Let` is being written. A value that takes several statements to build is built in it.
    pub being_declared: Option<LocalId>,
    /// For a local that holds a selector or a class's number, the type that it was read from.
    pub selectors: FxHashMap<LocalId, Type>,
    /// In a split program, the names of the function's sites.
    pub sites: FxHashMap<StaticId, String>,
    pub points_into_frame: bool,

    /// Absent if the function cannot collect.
    pub plan: Option<&'p Plan>,
    /// The variable that points at the function's first slot of the root stack.
    pub roots: String,
    pub uses_roots: bool,
    /// The first free slot, if the statement being written is a safepoint.
    pub top: Option<usize>,
}

/// A function's C, but for its heading.
struct Definition {
    params: Vec<Param>,
    statements: Vec<c::Stmt>,
    /// Where code can be added at the start: after the `#line` of the heading.
    start: usize,
    points_into_frame: bool,
}

pub fn define(unit: &mut Unit<'_>, id: FunctionId) {
    let (function, convention) = (&unit.program.functions[id], unit.convention(id));
    unit.start_definition(id);
    let Definition { params, mut statements, start, points_into_frame } =
        Body::new(unit, id, convention.result).write(&convention);

    let mut library_starter = starts_library(unit, id).then(|| unit.library_starter(id, &params));
    let has_gate = unit.context.gate_names.contains_key(&id);
    if !has_gate {
        statements.splice(start..start, library_starter.take());
    }
    if unit.context.options.race {
        statements.splice(start..start, super::races::first_statement(unit.program, id));
    }
    let attributes = [unit.failure_attribute(id), optimiser_attribute(unit, id, points_into_frame)].concat();
    let storage_class = if has_gate { "static " } else { unit.storage_classes(id).definition };
    let can_inline = attributes.is_empty() && storage_class == "static ";
    let storage_class = if can_inline { static_class(function) } else { storage_class };
    let result = unit.result_type(convention.result);
    let heading = gates::heading(&result, &unit.context.function_names[id.index()], &params);
    unit.sections.functions += &description(unit, function);
    unit.add_function(&format!("{attributes}{storage_class}{heading}"), &statements);
    if has_gate {
        unit.define_gate(id, &params, library_starter);
    }
}

/// All of a function's C but its name, to compare with another's.
pub fn anonymous_text(unit: &mut Unit<'_>, id: FunctionId) -> String {
    let convention = unit.convention(id);
    let Definition { params, statements, points_into_frame, .. } =
        Body::new(unit, id, convention.result).write(&convention);
    let attributes = [unit.failure_attribute(id), optimiser_attribute(unit, id, points_into_frame)].concat();
    let heading = gates::heading(&unit.result_type(convention.result), "", &params);
    // Were marked and unmarked functions to stand for one another, all those on a cycle could end up marked.
    let mark = static_class(&unit.program.functions[id]);
    print::function(&(attributes + mark + &heading), &statements)
}

fn static_class(function: &Function) -> &'static str {
    match function.inline {
        Inline::Unmarked => "static ",
        Inline::Hinted => "static inline ",
        Inline::Always => "LAM_INLINE ",
    }
}

fn optimiser_attribute(unit: &Unit<'_>, id: FunctionId, points_into_frame: bool) -> &'static str {
    let (function, optimise) = (&unit.program.functions[id], unit.context.options.optimise);
    let has_long_run = || unit.context.roots.plans.get(&id).is_some_and(|plan| plan.longest_run() > LONGEST_ROOT_RUN);
    match function.tail_calls {
        TailCalls::Unconstrained if optimise && (is_huge(function) || has_long_run()) => "LAM_HUGE ",
        _ if unit.context.gate_names.contains_key(&id) => "LAM_NOINLINE ",
        TailCalls::CalledFromCycle if points_into_frame => "LAM_NOINLINE ",
        // It would be missing from backtraces and profiles.
        _ if optimise && function.origin.path == ["main"] => "LAM_NOINLINE ",
        _ => "",
    }
}

/// Whether a function must first see to it that its library has started.
fn starts_library(unit: &Unit<'_>, id: FunctionId) -> bool {
    let options = unit.context.options;
    matches!(unit.program.functions[id].linkage, Linkage::Export(_))
        && options.entry == Entry::Library
        && (!options.optimise || needs_start(unit.program, id))
}

/// Whether an export could tell if its library had not started. One that only computes cannot, unless starting has
/// effects of its own, or it hands out a reference, which may lead to a closure that does more.
fn needs_start(program: &Program<'_>, export: FunctionId) -> bool {
    let mut needs_it = program.types.layout(program.functions[export].result).holds_pointers;
    let (mut seen, mut pending) = (FxHashSet::default(), vec![export, program.start]);
    while !needs_it && let Some(id) = pending.pop() {
        each_stmt(&program.functions[id].body, &mut |statement| match statement.expr().map(|expr| expr.op) {
            Some(Op::Call(callee)) => pending.extend(seen.insert(callee).then_some(callee)),
            Some(op) => needs_it |= !only_computes(op),
            None => {}
        });
    }
    needs_it
}

fn only_computes(op: Op) -> bool {
    matches!(op, Op::Copy | Op::Unary(_) | Op::Binary(_) | Op::Convert(_) | Op::Length)
        || matches!(op, Op::Element | Op::ElementPart | Op::Field(..))
}

fn is_huge(function: &Function) -> bool {
    // What is derived for a union of hundreds of constructors does little in each case, so it loses little.
    if function.origin.module.is_none() {
        return function.size() > HUGE_SIZE / 2;
    }
    let has_loop = any_stmt(&function.body, |it| matches!(it, Stmt::Loop { .. } | Stmt::For { .. } | Stmt::Switch(..)));
    function.size() > if has_loop { 4 * HUGE_SIZE } else { HUGE_SIZE }
}

/// A comment that gives a function's place and Lam signature. A split program has none, since the line numbers would
/// change its units with every edit.
fn description(unit: &Unit<'_>, function: &Function) -> String {
    let Some(span) = function.origin.span.filter(|_| !unit.context.is_split) else { return String::new() };
    let (types, sources) = (unit.types, unit.context.sources);
    let shown = |ty| if types.size(ty) as usize > LARGEST_SHOWN_TYPE { "_".into() } else { types.show(ty, &[]) };
    let param = |&param: &LocalId| {
        let local = function.locals[param];
        format!("{} {}", shown(local.ty), local.name.map_or("_", |name| name.as_str()))
    };
    let params: Vec<_> = function.params.iter().map(param).collect();
    let name = names::source_name(types, &function.origin);
    let signature = format!("{} {name}({})", shown(function.result), params.join(", "));
    c::comment(&format!("{}: {signature}", sources.place_name(span))) + "\n"
}

impl<'u, 'p> Body<'u, 'p> {
    fn new(unit: &'u mut Unit<'p>, id: FunctionId, result: Passed) -> Self {
        let (function, plan) = (&unit.program.functions[id], unit.context.roots.plans.get(&id));
        Self {
            unit,
            id,
            function,
            result,
            out: Vec::new(),
            depth: 0,
            pending: Vec::new(),
            jumps: Jumps::default(),
            loop_variable: None,
            noted_inlinings: IndexSet::new(),
            usage: Usage::of_locals(function, plan),
            local_names: vec![None; function.locals.len()],
            names: Names::default(),
            temporaries: 0,
            being_declared: None,
            selectors: FxHashMap::default(),
            sites: FxHashMap::default(),
            points_into_frame: false,
            plan,
            roots: String::new(),
            uses_roots: false,
            top: None,
        }
    }

    fn write(mut self, convention: &Convention) -> Definition {
        if let Some(span) = self.function.origin.span.filter(|_| self.unit.context.options.line_directives) {
            self.mark_heading(span);
        }
        let start = self.out.len();
        self.name_roots();
        let mut params = self.params(&convention.params);
        self.statements(&self.function.body);
        self.end();
        self.receive_roots(start, &mut params);
        let statements = concise::shorten(self.out, self.result.ty);
        Definition { params, statements, start, points_into_frame: self.points_into_frame }
    }

    fn end(&mut self) {
        self.out.pop_if(|last| *last == c::Stmt::Return(None));
        // gcc warns of a function with a result and no `return`, even one whose loop never ends.
        let lacks_return = !any_stmt(&self.function.body, |statement| matches!(statement, Stmt::Return(_)))
            && !matches!(self.function.body.last(), Some(Stmt::Unreachable));
        if lacks_return && self.unit.result_type(self.result) != "void" {
            self.statement(&Stmt::Unreachable);
        }
    }

    fn is_needed(&self, param: LocalId) -> bool {
        let local = self.function.locals[param];
        let is_used = self.usage[param.index()].is_read() || local.mutable;
        local.ty != Type::VOID && (is_used || !self.unit.context.options.optimise)
    }

    /// Gives the C parameters, and writes what turns them into the function's own.
    fn params(&mut self, passed: &[Passed]) -> Vec<Param> {
        let (mut params, mut passed) = (&self.function.params[..], passed);
        let mut declared = Vec::new();
        if let Linkage::Closure { captures, .. } = self.function.linkage {
            declared.push(self.unpack_captures(&params[..captures]));
            (params, passed) = (&params[captures..], &passed[1..]);
        }
        declared.extend(params.iter().zip(passed).map(|(&param, passed)| self.param(param, *passed)));
        declared
    }

    fn param(&mut self, param: LocalId, passed: Passed) -> Param {
        let local = self.function.locals[param];
        let passed = passed.passing.of(local.ty);
        let c_type = self.unit.passed_type(passed);
        let needs_conversion = c_type != self.unit.stored_type(local.ty, local.storage);
        let name = match local.name {
            Some(name) if needs_conversion => self.fresh_name(&format!("{name}_in")),
            None if needs_conversion => self.temporary_name(),
            _ => self.name(param),
        };
        if needs_conversion && self.is_needed(param) {
            let value = self.unit.receive(word(&name), passed);
            self.declare(param, value);
        } else if !self.usage[param.index()].is_read() || local.ty == Type::VOID {
            self.mark_unused(&name);
        }
        Param { c_type: self.with_storage_class(param, c_type), name }
    }

    fn unpack_captures(&mut self, captures: &[LocalId]) -> Param {
        let closure = self.fresh_name("closure");
        let members = self.unit.captures(self.id);
        let needed: Vec<_> = captures.iter().zip(members).filter(|(local, _)| self.is_needed(**local)).collect();
        if needed.is_empty() {
            self.mark_unused(&closure);
        } else {
            let (cell_type, cell) = (self.unit.captures_struct(self.id), self.fresh_name("captures"));
            self.out
                .push(c::Stmt::Declare(format!("{} *{cell}", self.unit.in_register(&cell_type)), Some(word(&closure))));
            for (&local, (member, _)) in needed {
                self.declare(local, word(&cell).arrow(&member));
            }
        }
        Param { c_type: self.unit.in_register("void *"), name: closure }
    }
}
