//! Finds which ownership flags are always set, which never are, and which must be kept at run time.

use super::Subject;
use super::plan::{Plan, Step};
use crate::ir::{Atom, Data, Expr, FunctionId, Linkage, LocalId, Op, Program, Stmt, each_stmt};
use crate::types::layout::WORD;
use rustc_hash::FxHashSet;

/// A cell with this many fields grows by at most a third for its hidden word.
const FEWEST_FIELDS_WORTH_A_WORD: usize = 4;
/// Cells come in multiples of this size.
const GRANULE: u32 = 2 * WORD;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Flag {
    Local(FunctionId, LocalId),
    Result(FunctionId),
    /// By shape and field.
    Child(u32, u32),
}

/// Where a flag's value comes from.
#[derive(Clone, Copy)]
pub enum Source {
    /// A value with no children, which is never rebuilt: either answer will do.
    Either,
    Known(bool),
    Flag(Flag),
    /// A child of a cell: both flags must be set.
    Both(Flag, Flag),
}

pub struct Flags {
    may_be_set: FxHashSet<Flag>,
    may_be_clear: FxHashSet<Flag>,
    pub allows_any_reuse: bool,
}

impl Flags {
    /// The flag's value, unless it varies.
    pub fn constant(&self, flag: Flag) -> Option<bool> {
        let may_be_set = self.may_be_set.contains(&flag);
        (!may_be_set || !self.may_be_clear.contains(&flag)).then_some(may_be_set)
    }
}

/// The ownership of an operand as it is handed on.
pub fn operand_source(
    program: &Program<'_>,
    subject: &Subject,
    id: FunctionId,
    step: &Step,
    expr: &Expr,
    place: usize,
) -> Source {
    match (expr.args[place], program.static_data(expr.args[place])) {
        (Atom::Local(_), _) if step.shared.contains(&place) => Source::Known(false),
        (Atom::Local(local), _) => Source::Flag(Flag::Local(id, local)),
        (_, Some(Data::Cell(made))) if subject.made(made).is_some() => Source::Known(false),
        _ => Source::Either,
    }
}

/// The ownership of an expression's value.
pub fn value_source(program: &Program<'_>, subject: &Subject, id: FunctionId, step: &Step, expr: &Expr) -> Source {
    let first = || operand_source(program, subject, id, step, expr, 0);
    match expr.op {
        Op::Copy => first(),
        Op::Construct(..) if subject.made(expr).is_some() => Source::Known(true),
        Op::Construct(..) => Source::Either,
        Op::Call(callee) => Source::Flag(Flag::Result(callee)),
        Op::Field(variant, index) if subject.is_of_type(program, id, expr.args[0]) => {
            match (first(), subject.shape(variant)) {
                (Source::Flag(parent), Some(shape)) => Source::Both(parent, Flag::Child(shape, index)),
                _ => Source::Known(false),
            }
        }
        _ => Source::Known(false),
    }
}

/// The flag that gets the ownership of a statement's value, if that is of the type.
pub fn target_flag(program: &Program<'_>, subject: &Subject, id: FunctionId, statement: &Stmt) -> Option<Flag> {
    match (statement, statement.target()) {
        (Stmt::Return(_), _) if program.functions[id].result == subject.ty => Some(Flag::Result(id)),
        (_, Some(local)) if subject.is_of_type(program, id, local.into()) => Some(Flag::Local(id, local)),
        _ => None,
    }
}

/// The flags that get the ownership of an expression's operands, with the operands' places.
pub fn operand_flags(program: &Program<'_>, subject: &Subject, id: FunctionId, expr: &Expr) -> Vec<(usize, Flag)> {
    let flag = |place: usize| match expr.op {
        Op::Call(callee) => {
            let param = program.functions[callee].params[place];
            subject.takes_flag(program, callee, param).then_some(Flag::Local(callee, param))
        }
        _ => Some(Flag::Child(subject.shape(subject.made(expr)?)?, place as u32)),
    };
    let places = (0..expr.args.len()).filter(|&place| subject.is_of_type(program, id, expr.args[place]));
    places.filter_map(|place| Some((place, flag(place)?))).collect()
}

pub fn solve(program: &Program<'_>, subject: &Subject, plans: &[Plan], on_tail_cycle: &[FunctionId]) -> Flags {
    let mut flows = Vec::new();
    // Nothing can carry these at run time, so they are set only if they always are.
    let mut uncarried: FxHashSet<_> = on_tail_cycle.iter().map(|&id| Flag::Result(id)).collect();
    for (&id, plan) in subject.functions.iter().zip(plans) {
        let (function, mut steps) = (&program.functions[id], plan.iter());
        let unflagged = function.params.iter().filter(|&&param| !subject.takes_flag(program, id, param));
        flows.extend(unflagged.map(|&param| (Flag::Local(id, param), Source::Known(false))));
        uncarried.extend((function.linkage != Linkage::Internal).then_some(Flag::Result(id)));
        each_stmt(&function.body, &mut |statement| {
            let (Some(step), Some(expr)) = (steps.next(), statement.expr()) else { return };
            flows.extend(step.cleared.iter().map(|&local| (Flag::Local(id, local), Source::Known(false))));
            flows.extend(
                target_flag(program, subject, id, statement)
                    .map(|flag| (flag, value_source(program, subject, id, step, expr))),
            );
            let operands = operand_flags(program, subject, id, expr).into_iter();
            flows.extend(operands.map(|(place, flag)| (flag, operand_source(program, subject, id, step, expr, place))));
        });
    }
    for &shape in subject.shapes.iter().flatten() {
        let layout = program.types.cell_layout(subject.ty, shape);
        if layout.whole.size.is_multiple_of(GRANULE) && layout.fields.len() < FEWEST_FIELDS_WORTH_A_WORD {
            uncarried.extend((0..layout.fields.len() as u32).map(|index| Flag::Child(shape, index)));
        }
    }
    let may_be_clear = spread(&flows, |found, _, source| match source {
        Source::Either => false,
        Source::Known(value) => !value,
        Source::Flag(flag) => found.contains(&flag),
        Source::Both(parent, child) => found.contains(&parent) || found.contains(&child),
    });
    let may_be_set = spread(&flows, |found, flag, source| match source {
        _ if uncarried.contains(&flag) && may_be_clear.contains(&flag) => false,
        Source::Either => false,
        Source::Known(value) => value,
        Source::Flag(flag) => found.contains(&flag),
        Source::Both(parent, child) => found.contains(&parent) && found.contains(&child),
    });
    let shells = subject
        .functions
        .iter()
        .zip(plans)
        .flat_map(|(&id, plan)| plan.iter().filter_map(move |step| Some((id, step.shell.as_ref()?))));
    let allows_any_reuse = shells.into_iter().any(|(id, shell)| may_be_set.contains(&Flag::Local(id, shell.cell)));
    Flags { may_be_set, may_be_clear, allows_any_reuse }
}

/// The least set of flags that is closed under `follows`.
fn spread(flows: &[(Flag, Source)], follows: impl Fn(&FxHashSet<Flag>, Flag, Source) -> bool) -> FxHashSet<Flag> {
    let mut dependants: rustc_hash::FxHashMap<Flag, Vec<usize>> = Default::default();
    for (flow, (_, source)) in flows.iter().enumerate() {
        let inputs = match *source {
            Source::Flag(flag) => vec![flag],
            Source::Both(parent, child) => vec![parent, child],
            _ => Vec::new(),
        };
        inputs.into_iter().for_each(|input| dependants.entry(input).or_default().push(flow));
    }
    let (mut found, mut pending): (_, Vec<_>) = (FxHashSet::default(), (0..flows.len()).collect());
    while let Some((flag, source)) = pending.pop().map(|flow| flows[flow]) {
        if follows(&found, flag, source) && found.insert(flag) {
            pending.extend(dependants.get(&flag).into_iter().flatten());
        }
    }
    found
}
