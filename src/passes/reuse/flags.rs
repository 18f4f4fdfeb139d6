//! Finds which ownership flags are always set, which never are, and which must be kept at run time.
//!
//! Every statement that moves a value also gives a value to a flag: a call to the flag of the callee's parameter, a
//! constructor to the flags of the new cell's children, and so on. This module lists all those assignments, ignoring
//! their order, and works out which flags may be set and which may be clear. A flag that may be both *varies*.

use super::plan::{Plan, Step};
use super::union::{RecursiveUnion, Shape};
use crate::ir::{Atom, Data, Expr, FunctionId, Linkage, LocalId, Location, Op, Program, Stmt, each_stmt};
use crate::passes::runtime_limits::GRANULE;
use crate::worklist::Implications;
use rustc_hash::FxHashSet;

/// A cell with this many fields grows by at most a third for its hidden word.
const FEWEST_FIELDS_WORTH_A_WORD: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Flag {
    Local(FunctionId, LocalId),
    Result(FunctionId),
    /// Stands for this field's flag in every cell of the shape.
    Child(Shape, u32),
    /// Says that every tree in this field or global is owned. Once it is cleared, it stays so.
    Place(Location),
}

/// Whether a value is owned, as a formula over flags.
#[derive(Clone, Copy)]
pub enum Ownership {
    Owned,
    /// A new cell with no subtree. It is owned, but owning only such cells is not worth a rewrite.
    Single,
    NotOwned,
    /// The value has no children and is never rebuilt, so either answer will do.
    Irrelevant,
    SameAs(Flag),
    /// A child that is read from a cell is owned if both flags are set.
    Child {
        parent: Flag,
        child: Flag,
    },
}

/// The rules for ownership, applied to the statements of one function.
#[derive(Clone, Copy)]
pub struct Rules<'r> {
    pub program: &'r Program<'r>,
    pub union: &'r RecursiveUnion,
    pub function: FunctionId,
}

impl Rules<'_> {
    fn is_of_union(self, atom: Atom) -> bool {
        self.program.atom_type(&self.program.functions[self.function].locals, atom) == self.union.ty
    }

    /// The ownership of an operand, as the expression receives it.
    pub fn ownership_of_operand(self, step: &Step, expr: &Expr, position: usize) -> Ownership {
        match expr.args[position] {
            Atom::Local(_) if step.shared_operands.contains(&position) => Ownership::NotOwned,
            Atom::Local(local) => Ownership::SameAs(Flag::Local(self.function, local)),
            constant => match self.program.static_data(constant) {
                Some(Data::Cell(cell)) if self.union.shape_made_by(cell).is_some() => Ownership::NotOwned,
                _ => Ownership::Irrelevant,
            },
        }
    }

    /// The flag of the place that an expression reads.
    pub fn flag_of_place(self, expr: &Expr) -> Option<Flag> {
        let read = self.union.place_read_by(self.program, &self.program.functions[self.function], expr)?;
        Some(Flag::Place(read.place))
    }

    pub fn ownership_of_value(self, step: &Step, expr: &Expr) -> Ownership {
        if let Some(place) = self.flag_of_place(expr) {
            return if step.shares_place { Ownership::NotOwned } else { Ownership::SameAs(place) };
        }
        match expr.op {
            Op::Copy => self.ownership_of_operand(step, expr, 0),
            Op::Construct(..) if self.union.shape_made_by(expr).is_some() => {
                let subtrees = self.union.operands(&self.program.functions[self.function], expr);
                if subtrees.is_empty() { Ownership::Single } else { Ownership::Owned }
            }
            Op::Construct(..) => Ownership::Irrelevant,
            Op::Call(callee) => Ownership::SameAs(Flag::Result(callee)),
            Op::Field(variant, field) if self.is_of_union(expr.args[0]) => {
                match (self.ownership_of_operand(step, expr, 0), self.union.shape(variant)) {
                    (Ownership::SameAs(parent), Some(shape)) => {
                        Ownership::Child { parent, child: Flag::Child(shape, field) }
                    }
                    _ => Ownership::NotOwned,
                }
            }
            _ => Ownership::NotOwned,
        }
    }

    /// The flag that receives the ownership of a statement's value, if that value is of the union.
    pub fn flag_for_value(self, statement: &Stmt) -> Option<Flag> {
        if let Stmt::Return(_) = statement {
            let result = self.program.functions[self.function].result;
            return (result == self.union.ty).then_some(Flag::Result(self.function));
        }
        let local = statement.target()?;
        self.is_of_union(local.into()).then_some(Flag::Local(self.function, local))
    }

    /// The flag that receives the ownership of an operand: that of a parameter, a place, or a new cell's child.
    pub fn flag_for_operand(self, expr: &Expr, position: usize) -> Option<Flag> {
        if !self.is_of_union(expr.args[position]) {
            return None;
        }
        if let Op::Call(callee) = expr.op {
            let param = self.program.functions[callee].params[position];
            return self.union.takes_flag(self.program, callee, param).then_some(Flag::Local(callee, param));
        }
        let function = &self.program.functions[self.function];
        if let Some(filled) = self.union.place_filled_by(self.program, function, expr, position) {
            return Some(Flag::Place(filled.place));
        }
        Some(Flag::Child(self.union.shape_made_by(expr)?, position as u32))
    }

    /// Adds every assignment to a flag that the function makes.
    fn list_assignments(self, plan: &Plan, assignments: &mut Vec<Assignment>) {
        let function = &self.program.functions[self.function];
        let mut assign = |flag, value| assignments.push(Assignment { flag, value });
        for &param in &function.params {
            if !self.union.takes_flag(self.program, self.function, param) {
                assign(Flag::Local(self.function, param), Ownership::NotOwned);
            }
        }
        let mut steps = plan.steps.iter();
        each_stmt(&function.body, &mut |statement| {
            let step = steps.next().expect("each statement has a step");
            let Some(expr) = statement.expr() else { return };
            for &local in &step.disowned {
                assign(Flag::Local(self.function, local), Ownership::NotOwned);
            }
            if let Some(place) = self.flag_of_place(expr).filter(|_| step.shares_place) {
                assign(place, Ownership::NotOwned);
            }
            if let Some(flag) = self.flag_for_value(statement) {
                assign(flag, self.ownership_of_value(step, expr));
            }
            for position in 0..expr.args.len() {
                if let Some(flag) = self.flag_for_operand(expr, position) {
                    assign(flag, self.ownership_of_operand(step, expr, position));
                }
            }
        });
    }
}

struct Assignment {
    flag: Flag,
    value: Ownership,
}

pub struct Flags {
    may_be_set: FxHashSet<Flag>,
    may_be_clear: FxHashSet<Flag>,
    /// Those that may be set for more than a single cell.
    may_own_a_tree: FxHashSet<Flag>,
}

impl Flags {
    pub fn solve(program: &Program<'_>, union: &RecursiveUnion, plans: &[Plan], on_tail_cycle: &[FunctionId]) -> Self {
        let mut assignments = Vec::new();
        for plan in plans {
            Rules { program, union, function: plan.function }.list_assignments(plan, &mut assignments);
        }
        let may_be_clear = find_may_be_clear(&assignments);
        // A clear flag is always safe. So one that may be clear, but has no room at run time, is never set.
        let without_room = flags_without_room(program, union, on_tail_cycle);
        assignments.retain(|Assignment { flag, .. }| !(without_room.contains(flag) && may_be_clear.contains(flag)));
        let may_be_set = find_may_be_set(&assignments);
        assignments.retain(|assignment| !matches!(assignment.value, Ownership::Single));
        Self { may_be_set, may_be_clear, may_own_a_tree: find_may_be_set(&assignments) }
    }

    pub fn varies(&self, flag: Flag) -> bool {
        self.may_be_set.contains(&flag) && self.may_be_clear.contains(&flag)
    }

    /// The flag's value, unless it varies.
    pub fn constant(&self, flag: Flag) -> Option<bool> {
        (!self.varies(flag)).then(|| self.may_be_set.contains(&flag))
    }

    /// Whether carrying out a plan could save enough allocations to pay for the flags.
    pub fn may_own_a_dead_cell(&self, plan: &Plan) -> bool {
        plan.dead_cells().any(|cell| self.may_own_a_tree.contains(&Flag::Local(plan.function, cell.local)))
    }
}

fn find_may_be_clear(assignments: &[Assignment]) -> FxHashSet<Flag> {
    let mut clear = Implications::default();
    for &Assignment { flag, value } in assignments {
        match value {
            Ownership::Owned | Ownership::Single | Ownership::Irrelevant => {}
            Ownership::NotOwned => clear.add_fact(flag),
            Ownership::SameAs(source) => clear.add_rule(source, flag),
            Ownership::Child { parent, child } => {
                clear.add_rule(parent, flag);
                clear.add_rule(child, flag);
            }
        }
    }
    clear.solve()
}

fn find_may_be_set(assignments: &[Assignment]) -> FxHashSet<Flag> {
    let mut set = Implications::default();
    for &Assignment { flag, value } in assignments {
        match value {
            Ownership::NotOwned | Ownership::Irrelevant => {}
            Ownership::Owned | Ownership::Single => set.add_fact(flag),
            Ownership::SameAs(source) => set.add_rule(source, flag),
            Ownership::Child { parent, child } => set.add_joint_rule([parent, child], flag),
        }
    }
    set.solve()
}

/// The flags that cannot be kept at run time, or would cost too much there.
fn flags_without_room(program: &Program<'_>, union: &RecursiveUnion, on_tail_cycle: &[FunctionId]) -> FxHashSet<Flag> {
    // A result that carries a flag changes its type. Neither a cycle of tail calls nor a fixed convention allows that.
    let has_fixed_convention = |id: &&FunctionId| program.functions[**id].linkage != Linkage::Internal;
    let fixed_results = on_tail_cycle.iter().chain(union.functions.iter().filter(has_fixed_convention));
    let mut flags: FxHashSet<_> = fixed_results.map(|&id| Flag::Result(id)).collect();

    for (_, shape) in union.shaped_variants() {
        let layout = program.types.cell_layout(union.ty, shape.first_variant);
        let fits_in_padding = !layout.whole.size.is_multiple_of(GRANULE);
        if !fits_in_padding && layout.fields.len() < FEWEST_FIELDS_WORTH_A_WORD {
            flags.extend((0..layout.fields.len() as u32).map(|field| Flag::Child(shape, field)));
        }
    }
    flags
}
