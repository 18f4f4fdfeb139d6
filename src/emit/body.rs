//! A function's definition: its heading, how its parameters arrive, and the names of its locals.

use super::c::{self, word};
use super::calls::Passing;
use super::gates;
use super::loops::Target;
use super::names::{self, Names};
use super::operands::Pending;
use super::unit::Unit;
use crate::ir::{
    Function, FunctionId, Label, Linkage, LocalId, Op, Program, StaticId, Stmt, TailCalls, assigned_in, each_stmt,
};
use crate::options::Entry;
use crate::roots::Plan;
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};

/// C compilers take time out of all proportion to optimise a function larger than this. One that has no loop is most
/// likely a table being built once.
const HUGE_SIZE: usize = 6_000;

pub struct Body<'u, 'p> {
    pub unit: &'u mut Unit<'p>,
    pub id: FunctionId,
    pub function: &'p Function,
    pub result: (Type, Passing),
    pub reads: Vec<u32>,
    pub assignments: Vec<u32>,
    /// The block being written.
    pub out: Vec<c::Stmt>,
    pub pending: Vec<Pending>,
    /// The C loops and switches around this point.
    pub targets: Vec<Target>,
    /// The C labels that have been jumped to: after a construct, or at the end of a loop's turn.
    pub labels: FxHashMap<(Label, bool), String>,
    pub label_names: Names,
    /// How deeply C's braces are nested.
    pub depth: usize,
    /// The union whose selector each local is, for comments.
    pub selectors: FxHashMap<LocalId, Type>,
    pub sites: FxHashMap<StaticId, String>,
    pub points_into_frame: bool,
    /// Absent if the function cannot collect.
    pub plan: Option<&'p Plan>,
    /// The variable that points at the function's first slot of the root stack.
    pub roots: String,
    pub uses_roots: bool,
    /// The first free slot, if the statement being written is a safepoint.
    pub top: Option<usize>,
    pub names: Names,
    local_names: Vec<Option<String>>,
    temporaries: u32,
}

pub fn define(unit: &mut Unit<'_>, id: FunctionId) {
    let (function, convention) = (&unit.program.functions[id], unit.convention(id));
    unit.function(id);
    let mut assignments = vec![0; function.locals.len()];
    assigned_in(&function.body).into_iter().for_each(|local| assignments[local.index()] += 1);
    let (plan, mut reads) = (unit.context.roots.plans.get(&id), function.read_counts());
    plan.into_iter().flat_map(Plan::reads).for_each(|local| reads[local.index()] += 1);
    let mut body = Body {
        unit,
        id,
        function,
        result: convention.result,
        reads,
        assignments,
        out: Vec::new(),
        pending: Vec::new(),
        targets: Vec::new(),
        labels: FxHashMap::default(),
        label_names: Names::default(),
        depth: 0,
        selectors: FxHashMap::default(),
        sites: FxHashMap::default(),
        points_into_frame: false,
        plan,
        roots: String::new(),
        uses_roots: false,
        top: None,
        names: Names::default(),
        local_names: vec![None; function.locals.len()],
        temporaries: 0,
    };
    if let Some(span) = function.origin.span.filter(|_| body.unit.context.options.line_directives) {
        body.mark_heading(span);
    }
    let first_place = body.out.len();
    if plan.is_some() {
        // A debugger should find the program's own variable under its name.
        let is_taken = function.locals.iter().any(|local| local.name.is_some_and(|name| name == "roots"));
        body.roots = body.fresh_name(if is_taken { "gc_roots" } else { "roots" });
    }
    let mut params = body.params(&convention.params);
    body.statements(&function.body);
    body.out.pop_if(|last| *last == c::Stmt::Return(None));
    // gcc warns of a function with a result and no `return`, even one whose loop never ends.
    let mut returns = false;
    each_stmt(&function.body, &mut |it| returns |= matches!(it, Stmt::Return(_)));
    if !returns
        && !matches!(function.body.last(), Some(Stmt::Unreachable))
        && body.unit.result_type(convention.result) != "void"
    {
        body.statement(&Stmt::Unreachable);
    }

    let Body { mut out, points_into_frame, roots, uses_roots, .. } = body;
    if unit.takes_roots(id) {
        out.splice(first_place..first_place, (!uses_roots).then(|| c::Stmt::Expr(word(&roots).cast("void"))));
        params.insert(0, ("void **".into(), roots));
    } else if uses_roots {
        out.insert(first_place, c::Stmt::Declare(format!("void **{roots}"), Some(c::call("lam_get_roots", []))));
    }
    let options = unit.context.options;
    let starts_library = matches!(function.linkage, Linkage::Export(_))
        && options.entry == Entry::Library
        && (!options.optimise || needs_start(unit.program, id));
    let mut start = starts_library.then(|| unit.library_starter(id, &params));
    let has_gate = unit.context.gate_names.contains_key(&id);
    if !has_gate {
        out.splice(first_place..first_place, start.take());
    }

    let attribute = match function.tail_calls {
        TailCalls::Unconstrained if options.optimise && is_huge(function) => "LAM_HUGE ",
        _ if has_gate => "LAM_NOINLINE ",
        TailCalls::CalledFromCycle if points_into_frame => "LAM_NOINLINE ",
        // It would be missing from backtraces and profiles.
        _ if options.optimise && function.origin.path == ["main"] => "LAM_NOINLINE ",
        _ => "",
    };
    let storage_class = if has_gate { "static " } else { unit.storage_classes(id)[1] };
    let result = unit.result_type(convention.result);
    let heading = gates::heading(&result, &unit.context.function_names[id.index()], &params);
    unit.sections.functions += &description(unit, function);
    unit.add_function(&format!("{attribute}{storage_class}{heading}"), &out);
    if has_gate {
        unit.define_gate(id, &params, start);
    }
}

/// Whether an export could tell if its library had not started. One that only computes cannot, unless starting has
/// effects of its own, or it hands out a reference, which may lead to a closure that does more.
fn needs_start(program: &Program<'_>, export: FunctionId) -> bool {
    let mut needs_it = program.types.layout(program.functions[export].result).holds_pointers;
    let (mut seen, mut pending) = (FxHashSet::default(), vec![export, program.start]);
    while let Some(id) = pending.pop().filter(|_| !needs_it) {
        each_stmt(&program.functions[id].body, &mut |statement| match statement.expr().map(|expr| expr.op) {
            Some(Op::Call(callee)) => pending.extend(seen.insert(callee).then_some(callee)),
            None
            | Some(
                Op::Copy | Op::Unary(_) | Op::Binary(_) | Op::Convert(_) | Op::Element | Op::Length | Op::Field(..),
            ) => {}
            Some(_) => needs_it = true,
        });
    }
    needs_it
}

fn is_huge(function: &Function) -> bool {
    // What is derived for a union of hundreds of constructors does little in each case, so it loses little.
    if function.origin.module.is_none() {
        return function.size() > HUGE_SIZE / 2;
    }
    let mut has_loop = false;
    each_stmt(&function.body, &mut |it| {
        has_loop |= matches!(it, Stmt::Loop { .. } | Stmt::For { .. } | Stmt::Switch(..))
    });
    function.size() > if has_loop { 4 * HUGE_SIZE } else { HUGE_SIZE }
}

/// A comment that gives a function's place and Lam signature.
fn description(unit: &Unit<'_>, function: &Function) -> String {
    let Some(span) = function.origin.span.filter(|_| !unit.context.is_split) else { return String::new() };
    let (types, sources) = (unit.types, unit.context.sources);
    let shown = |ty| if types.size(ty) > 32 { "_".into() } else { types.show(ty, &[]) };
    let param = |&param: &LocalId| {
        let local = function.locals[param];
        format!("{} {}", shown(local.ty), local.name.map_or("_", |name| name.as_str()))
    };
    let params: Vec<_> = function.params.iter().map(param).collect();
    let signature =
        format!("{} {}({})", shown(function.result), names::source_name(types, &function.origin), params.join(", "));
    c::comment(&format!("{}: {signature}", sources.place_name(span))) + "\n"
}

impl Body<'_, '_> {
    pub fn fresh_name(&mut self, wish: &str) -> String {
        let unit = &mut *self.unit;
        let name = self.names.fresh(wish, |name| unit.names.contains(name) || unit.context.names.contains(name));
        unit.local_names.reserve(&name);
        name
    }

    /// Frees the name of a variable whose C scope has ended, so that a debugger knows a later namesake as it is written.
    pub fn release_name(&mut self, name: &str) {
        if self.unit.context.options.line_directives {
            self.names.release(name);
        }
    }

    pub fn temporary_name(&mut self) -> String {
        self.temporaries += 1;
        self.fresh_name(&format!("t{}", self.temporaries))
    }

    pub fn name(&mut self, local: LocalId) -> String {
        if self.local_names[local.index()].is_none() {
            self.local_names[local.index()] = Some(match self.function.locals[local].name {
                Some(name) => self.fresh_name(&name),
                None => self.temporary_name(),
            });
        }
        self.local_names[local.index()].clone().expect("it was named above")
    }

    pub fn declaration(&mut self, id: LocalId) -> String {
        let local = self.function.locals[id];
        c::declaration(&self.unit.stored_type(local.ty, local.storage), &self.name(id))
    }

    pub fn declare(&mut self, local: LocalId, value: c::Expr) {
        let declaration = self.declaration(local);
        self.out.push(c::Stmt::Declare(declaration, Some(value.implicit())));
        if self.reads[local.index()] == 0 {
            let name = self.name(local);
            self.mention(&name);
        }
    }

    /// Tells the C compiler that a variable is unused on purpose.
    fn mention(&mut self, name: &str) {
        self.out.push(c::Stmt::Expr(word(name).cast("void")));
    }

    fn is_needed(&self, param: LocalId) -> bool {
        let local = self.function.locals[param];
        local.ty != Type::VOID
            && (self.reads[param.index()] > 0 || local.mutable || !self.unit.context.options.optimise)
    }

    /// Gives the types and names of the C parameters, and writes what turns them into the function's own.
    fn params(&mut self, passed: &[(Type, Passing)]) -> Vec<(String, String)> {
        let (mut params, mut passed) = (&self.function.params[..], passed);
        let mut declarations = Vec::new();
        if let Linkage::Closure { captures, .. } = self.function.linkage {
            declarations.push(self.unpack_captures(&params[..captures]));
            (params, passed) = (&params[captures..], &passed[1..]);
        }
        for (&param, &(_, passing)) in params.iter().zip(passed) {
            let local = self.function.locals[param];
            let c_type = self.unit.passed_type((local.ty, passing));
            let arrives_as_it_is = c_type == self.unit.stored_type(local.ty, local.storage);
            let name = match local.name {
                Some(name) if !arrives_as_it_is => self.fresh_name(&format!("{name}_in")),
                None if !arrives_as_it_is => self.temporary_name(),
                _ => self.name(param),
            };
            declarations.push((c_type, name.clone()));
            if !arrives_as_it_is && self.is_needed(param) {
                let value = self.unit.receive(word(&name), (local.ty, passing));
                self.declare(param, value);
            } else if self.reads[param.index()] == 0 || local.ty == Type::VOID {
                self.mention(&name);
            }
        }
        declarations
    }

    fn unpack_captures(&mut self, captures: &[LocalId]) -> (String, String) {
        let closure = self.fresh_name("closure");
        let needed: Vec<_> =
            captures.iter().zip(self.unit.captures(self.id)).filter(|(it, _)| self.is_needed(**it)).collect();
        if needed.is_empty() {
            self.mention(&closure);
        } else {
            let (cell_type, cell) = (self.unit.captures_struct(self.id), self.fresh_name("captures"));
            self.out.push(c::Stmt::Declare(format!("{cell_type} *{cell}"), Some(word(&closure))));
            needed.into_iter().for_each(|(&capture, (member, _))| self.declare(capture, word(&cell).arrow(&member)));
        }
        ("void *".into(), closure)
    }
}
