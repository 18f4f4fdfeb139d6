//! Refuses the commonest races: a task that assigns a variable which it has captured, or can reach an assignment to a
//! global.
//!
//! ```lam
//! int total = 0;
//! Parallel::each(0, 100, fun (i) { total += i; });    // refused
//! ```
//!
//! A task is a function given to `Task::spawn` or to a function of `Parallel`. This file finds the tasks, and `search`
//! what each can run. Stores to fields and elements are left to `--race`, since tasks may each have their own.

mod search;

use crate::check::tree::walk::Node;
use crate::check::tree::*;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};
use search::Search;

/// Code that a function's callers supply, and that it runs in a task.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Supplied {
    /// A parameter, by its position.
    Argument(FunctionId, usize),
    /// The instance that meets one of its demands.
    Instance(FunctionId, usize),
}

/// A direct call in one of the program's own functions.
struct Call<'a> {
    caller: FunctionId,
    /// The arguments, each at the position of its parameter.
    args: Vec<&'a Expr>,
}

struct Races<'a> {
    program: &'a Program,
    errors: Vec<Diagnostic>,
    /// Tasks may nest, and so find the same fault.
    reported: FxHashSet<(Span, Name)>,
    supplied: FxHashSet<Supplied>,
    unsearched: Vec<Supplied>,
    /// The traits' functions that some task mentions.
    trait_functions: FxHashSet<FunctionId>,
}

pub fn check(program: &Program) -> Vec<Diagnostic> {
    if program.library.task_starters.is_empty() {
        return Vec::new();
    }
    let calls = direct_calls(program);
    let calls_of = |function| calls.get(&function).into_iter().flatten();
    let (reported, supplied, trait_functions) = Default::default();
    let mut races = Races { program, errors: Vec::new(), reported, supplied, unsearched: Vec::new(), trait_functions };
    for call in program.library.task_starters.iter().flat_map(|&starter| calls_of(starter)) {
        for arg in call.args.iter().filter(|arg| search::is_function(program, arg.ty)) {
            Search::new(&mut races).task(call.caller, arg);
        }
    }
    while let Some(supplied) = races.unsearched.pop() {
        match supplied {
            Supplied::Argument(function, position) => {
                for (caller, arg) in calls_of(function).filter_map(|it| Some((it.caller, it.args.get(position)?))) {
                    Search::new(&mut races).argument(caller, arg);
                }
            }
            Supplied::Instance(function, position) => {
                own_functions(program).for_each(|user| Search::new(&mut races).instances(user, function, position));
            }
        }
    }
    races.errors
}

fn is_own(program: &Program, function: FunctionId) -> bool {
    !program.types.modules[program.functions[function].module].standard
}

fn own_functions(program: &Program) -> impl Iterator<Item = FunctionId> {
    (0..program.functions.len()).map(FunctionId::new).filter(|&id| is_own(program, id))
}

/// By the function that is called.
fn direct_calls(program: &Program) -> FxHashMap<FunctionId, Vec<Call<'_>>> {
    let mut calls: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for caller in own_functions(program) {
        Node::Lambda(&program.functions[caller].lambda).walk(&mut |node| {
            let Node::Expr(Expr { kind: ExprKind::Call(callee, args), .. }) = node else { return };
            let (called, this) = match callee.kind {
                ExprKind::Function(called, _) => (called, None),
                ExprKind::Method { ref object, target: MethodTarget::Direct(called) } => (called, Some(&**object)),
                _ => return,
            };
            calls.entry(called).or_default().push(Call { caller, args: this.into_iter().chain(args).collect() });
        });
    }
    calls
}

/// An assignment that a task can reach.
struct Race<'a> {
    variable: Name,
    declared: Span,
    target: &'a Expr,
    /// Where the task's own code leads away towards the assignment, unless it makes that itself.
    origin: Option<Span>,
    /// The functions on the way.
    chain: Vec<Name>,
}

impl Races<'_> {
    fn note(&mut self, supplied: Supplied) {
        if self.supplied.insert(supplied) {
            self.unsearched.push(supplied);
        }
    }

    fn report_captured(&mut self, race: &Race<'_>) {
        let Race { variable, declared, target, origin, .. } = *race;
        if !self.reported.insert((target.span, variable)) {
            return;
        }
        let mut error = Diagnostic::error(target.span, format!("a task assigns `{variable}`, which it has captured"))
            .label("other tasks may use it at the same time")
            .related(declared, "declared here, outside the task");
        if let Some(origin) = origin {
            error = error.related(origin, format!("the task gets there through {}", chain(&race.chain)));
        }
        self.errors.push(error.help(mend(race)));
    }

    fn report_global(&mut self, race: &Race<'_>) {
        let Race { variable, target, origin, .. } = *race;
        if !self.reported.insert((origin.unwrap_or(target.span), variable)) {
            return;
        }
        let error = match origin {
            None => Diagnostic::error(target.span, format!("a task assigns the global `{variable}`"))
                .label("other tasks may use it at the same time"),
            Some(origin) => {
                Diagnostic::error(origin, format!("a task can reach an assignment to the global `{variable}`"))
                    .label(format!("through {}", chain(&race.chain)))
                    .related(target.span, "assigned here, while other tasks may use it")
            }
        };
        self.errors.push(error.help(mend(race)));
    }
}

/// Of a long chain, only the two ends are named.
fn chain(names: &[Name]) -> String {
    const AT_EACH_END: usize = 4;
    let mut shown: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
    if shown.len() > 2 * AT_EACH_END + 1 {
        let left_out = AT_EACH_END..shown.len() - AT_EACH_END;
        shown.splice(left_out.clone(), [format!("{} more", left_out.len())]);
    }
    shown.join(", then ")
}

fn mend(race: &Race<'_>) -> String {
    let name = race.variable;
    let is_number = race.target.ty == Type::INT && !matches!(race.target.kind, ExprKind::Field(..));
    let shared = if is_number {
        format!("make `{name}` an `Atomic` and use `Atomic::add` or `Atomic::set`, or keep it in a `Mutex`")
    } else {
        format!("keep `{name}` in a `Mutex` or an `Atomic`")
    };
    format!("return the value from the task, for `Task::wait` or `Parallel::map` to give; or {shared}")
}
