//! Carries out the plans: adds the flags that vary, and rebuilds dead cells where their flags allow.
//!
//! | A varying flag of | Becomes |
//! |---|---|
//! | a local `t` | a variable `owns_t` |
//! | a parameter | one more parameter, after the others |
//! | a result | the second half of a pair, which `flatten` later keeps in registers |
//! | a child | the bit with its field's number, in the cell's hidden word |
//! | a place | a global `is_shared`, which holds the opposite so that it starts as zero |

use super::flags::{Flag, Flags, Ownership, Rules};
use super::plan::{DeadCell, EmptiedCell, Plan, Step};
use super::union::{MOST_FIELDS, RecursiveUnion};
use crate::ir::{Atom, Block, Builder, Expr, Function, Global, GlobalId, Local, LocalId, Op, Program, Stmt};
use crate::operator::{BinaryOp, UnaryOp};
use crate::types::Type;
use rustc_hash::FxHashMap;

/// Read the two halves of a result that carries its flag.
const CELL_OF_PAIR: Op = Op::Field(0, 0);
const FLAG_OF_PAIR: Op = Op::Field(0, 1);

pub fn apply(program: &mut Program<'_>, union: &RecursiveUnion, plans: Vec<Plan>, flags: &Flags) {
    add_hidden_words(program, union, flags);
    make_results_pairs(program, union, flags);
    let globals = &add_globals(program, union, flags);
    // The rules look up the old parameters of callees, so no function is replaced until all are rewritten.
    let mut rewritten = Vec::new();
    for Plan { function: id, steps } in plans {
        let builder = Builder { function: program.functions[id].take() };
        let rules = Rules { program, union, function: id };
        let rewriter =
            Rewriter { rules, flags, globals, builder, steps: steps.into_iter(), variables: FxHashMap::default() };
        rewritten.push((id, rewriter.function()));
    }
    for (id, function) in rewritten {
        program.functions[id] = function;
    }
}

fn add_hidden_words(program: &mut Program<'_>, union: &RecursiveUnion, flags: &Flags) {
    for (variant, shape) in union.shaped_variants() {
        if (0..MOST_FIELDS).any(|field| flags.varies(Flag::Child(shape, field))) {
            program.cells_with_ownership.insert((union.ty, variant));
        }
    }
}

fn make_results_pairs(program: &mut Program<'_>, union: &RecursiveUnion, flags: &Flags) {
    let pair = program.types.tuple(&[union.ty, Type::BOOL]);
    for &id in &union.functions {
        if flags.varies(Flag::Result(id)) {
            program.functions[id].result = pair;
        }
    }
}

/// Gives the global for each flag of a place that varies.
fn add_globals(program: &mut Program<'_>, union: &RecursiveUnion, flags: &Flags) -> FxHashMap<Flag, GlobalId> {
    let module = program.types.decl_of(union.ty).expect("a union is declared").module;
    let add_global = |flag| {
        let name = "is_shared".into();
        program.globals.push(Global {
            name,
            module,
            ty: Type::BOOL,
            assigned: true,
            initialiser: None,
            constant: None,
        });
        (flag, GlobalId::new(program.globals.len() - 1))
    };
    union.places.iter().map(|&place| Flag::Place(place)).filter(|&flag| flags.varies(flag)).map(add_global).collect()
}

/// The value of a varying flag that goes along with an operand.
#[derive(Clone, Copy)]
struct OperandFlag {
    position: usize,
    /// The flag that receives it.
    flag: Flag,
    is_owned: Atom,
}

struct Rewriter<'r> {
    rules: Rules<'r>,
    flags: &'r Flags,
    globals: &'r FxHashMap<Flag, GlobalId>,
    builder: Builder,
    /// Those of the statements that are yet to be rewritten.
    steps: std::vec::IntoIter<Step>,
    /// For a local whose flag varies, the variable that holds the flag.
    variables: FxHashMap<LocalId, LocalId>,
}

impl Rewriter<'_> {
    fn function(mut self) -> Function {
        let Rules { program, union, function: id } = self.rules;
        let body = self.builder.open();
        for &param in &program.functions[id].params {
            let Some(variable) = self.flag_variable(param) else { continue };
            if union.takes_flag(program, id, param) {
                self.builder.function.params.push(variable);
            } else {
                self.builder.push(Stmt::Let(variable, Atom::FALSE.into()));
            }
        }
        body.into_iter().for_each(|statement| self.statement(statement));
        self.builder.function
    }

    fn block(&mut self, block: Block) -> Block {
        let outer = self.builder.open();
        block.into_iter().for_each(|statement| self.statement(statement));
        self.builder.close(outer)
    }

    fn statement(&mut self, mut statement: Stmt) {
        let step = self.steps.next().expect("each statement has a step");
        for block in statement.blocks_mut() {
            *block = self.block(std::mem::take(block));
        }
        let is_return = matches!(statement, Stmt::Return(_));
        let wants_flag = self.wants_flag(&statement);
        let Some(expr) = statement.expr_mut() else { return self.builder.push(statement) };

        // The operands' flags are read first, since this statement may go on to clear them.
        let operand_flags = self.operand_flags(&step, expr);
        step.emptied.iter().for_each(|cell| self.empty_if_owned(cell));
        self.clear_flags(&step.disowned);
        if let Some(place) = self.rules.flag_of_place(expr).filter(|_| step.shares_place) {
            self.clear_place_unless(place, Atom::FALSE);
        }
        let gives_pair = matches!(expr.op, Op::Call(callee) if self.flags.varies(Flag::Result(callee)));
        let mut is_owned = None;
        if wants_flag && !gives_pair {
            is_owned = Some(self.evaluate(self.rules.ownership_of_value(&step, expr), expr));
        }

        if let Op::Call(_) = expr.op {
            expr.args.extend(operand_flags.iter().map(|operand| operand.is_owned));
        } else if self.rules.union.shape_made_by(expr).is_some() {
            *expr = self.construct(expr.clone(), step.dead_cell.as_ref(), &operand_flags);
        } else {
            operand_flags.iter().for_each(|operand| self.clear_place_unless(operand.flag, operand.is_owned));
        }

        let returns_pair_as_it_is = is_return && wants_flag;
        if gives_pair && !returns_pair_as_it_is {
            let pair = self.compute(expr.op, expr.args.clone());
            is_owned = wants_flag.then(|| self.compute(FLAG_OF_PAIR, [pair]));
            *expr = Expr::new(CELL_OF_PAIR, [pair]);
        }
        match is_owned {
            Some(is_owned) => self.push_with_flag(statement, is_owned),
            None => self.builder.push(statement),
        }
    }

    fn compute(&mut self, op: Op, args: impl IntoIterator<Item = Atom>) -> Atom {
        self.builder.compute(self.rules.program, op, args)
    }
}

/// Reading and writing flags.
impl Rewriter<'_> {
    /// Whether a statement's value goes to a local or a result whose flag varies.
    fn wants_flag(&self, statement: &Stmt) -> bool {
        let id = self.rules.function;
        match statement {
            Stmt::Return(_) => self.flags.varies(Flag::Result(id)),
            _ => self.rules.flag_for_value(statement).is_some_and(|flag| self.flags.varies(flag)),
        }
    }

    /// The variable that holds a local's flag, unless the flag is constant.
    fn flag_variable(&mut self, local: LocalId) -> Option<LocalId> {
        if !self.flags.varies(Flag::Local(self.rules.function, local)) {
            return None;
        }
        let function = &mut self.builder.function;
        let variable = self.variables.entry(local).or_insert_with(|| {
            let name = format!("owns_{}", function.locals[local].name.map_or("cell", |name| name.as_str()));
            function.add_local(Local::variable(Some(name.into()), Type::BOOL))
        });
        Some(*variable)
    }

    fn read_flag(&mut self, flag: Flag) -> Atom {
        if let Some(value) = self.flags.constant(flag) {
            return Atom::bool(value);
        }
        if let Some(&global) = self.globals.get(&flag) {
            let is_shared = self.compute(Op::Global(global), []);
            return self.compute(Op::Unary(UnaryOp::Not), [is_shared]);
        }
        let Flag::Local(_, local) = flag else { unreachable!("other flags are read from pairs and hidden words") };
        self.flag_variable(local).expect("the flag varies").into()
    }

    fn clear_flags(&mut self, locals: &[LocalId]) {
        for &local in locals {
            if let Some(variable) = self.flag_variable(local) {
                self.builder.push(Stmt::Assign(variable, Atom::FALSE.into()));
            }
        }
    }

    fn clear_place_unless(&mut self, place: Flag, is_owned: Atom) {
        let Some(&global) = self.globals.get(&place) else { return };
        let clear = Stmt::Do(Expr::new(Op::SetGlobal(global), [Atom::TRUE]));
        match is_owned {
            Atom::TRUE => {}
            Atom::FALSE => self.builder.push(clear),
            _ => self.builder.push(Stmt::If(is_owned, Vec::new(), vec![clear])),
        }
    }

    fn operand_flags(&mut self, step: &Step, expr: &Expr) -> Vec<OperandFlag> {
        let mut found = Vec::new();
        for position in 0..expr.args.len() {
            if let Some(flag) = self.rules.flag_for_operand(expr, position).filter(|&flag| self.flags.varies(flag)) {
                let ownership = self.rules.ownership_of_operand(step, expr, position);
                found.push(OperandFlag { position, flag, is_owned: self.evaluate(ownership, expr) });
            }
        }
        found
    }

    /// Computes, as a `bool`, the ownership of `expr` or of one of its operands.
    fn evaluate(&mut self, ownership: Ownership, expr: &Expr) -> Atom {
        match ownership {
            Ownership::Owned | Ownership::Single | Ownership::Irrelevant => Atom::TRUE,
            Ownership::NotOwned => Atom::FALSE,
            Ownership::SameAs(flag) => self.read_flag(flag),
            Ownership::Child { parent, child } => {
                let owns_parent = self.read_flag(parent);
                match self.flags.constant(child) {
                    _ if owns_parent == Atom::FALSE => Atom::FALSE,
                    Some(false) => Atom::FALSE,
                    Some(true) => owns_parent,
                    None => self.read_hidden_flag(expr, owns_parent),
                }
            }
        }
    }

    /// Computes `(word >> field) & owns_parent`, for the cell and the field that `read` names.
    fn read_hidden_flag(&mut self, read: &Expr, owns_parent: Atom) -> Atom {
        let Op::Field(variant, field) = read.op else { unreachable!("a child comes from a field") };
        let word = self.compute(Op::Ownership(variant), [read.args[0]]);
        let shifted = self.compute(Op::Binary(BinaryOp::ShiftRight), [word, Atom::int(field.into())]);
        let owns_parent = self.compute(Op::Convert(Type::INT), [owns_parent]);
        let both = self.compute(Op::Binary(BinaryOp::BitAnd), [shifted, owns_parent]);
        self.compute(Op::Convert(Type::BOOL), [both])
    }

    /// Adds a statement that defines a local or returns, and sends the flag along with the value.
    fn push_with_flag(&mut self, statement: Stmt, is_owned: Atom) {
        if let Stmt::Return(value) = statement {
            let cell = self.compute(value.op, value.args);
            let pair = Expr::new(Op::Construct(self.builder.function.result, 0), [cell, is_owned]);
            return self.builder.push(Stmt::Return(pair));
        }
        let variable = statement.target().and_then(|local| self.flag_variable(local)).expect("the flag varies");
        let set_flag = match statement {
            Stmt::Let(..) => Stmt::Let(variable, is_owned.into()),
            _ => Stmt::Assign(variable, is_owned.into()),
        };
        self.builder.push(statement);
        self.builder.push(set_flag);
    }
}

/// Making cells.
impl Rewriter<'_> {
    /// What replaces a constructor. It rebuilds the dead cell if that is owned, and stores the children's flags.
    fn construct(&mut self, constructor: Expr, dead_cell: Option<&DeadCell>, children: &[OperandFlag]) -> Expr {
        let Op::Construct(_, variant) = constructor.op else { unreachable!("it is a constructor") };
        let word = self.hidden_word(children);
        let cell = match dead_cell.and_then(|dead_cell| self.rebuild_if_owned(dead_cell, variant, &constructor)) {
            Some(cell) => cell,
            None if children.is_empty() => return constructor,
            None => self.compute(constructor.op, constructor.args),
        };
        if !children.is_empty() {
            self.builder.push(Stmt::Do(Expr::new(Op::SetOwnership(variant), [cell, word])));
        }
        cell.into()
    }

    fn hidden_word(&mut self, children: &[OperandFlag]) -> Atom {
        let always_owned = children.iter().filter(|child| child.is_owned == Atom::TRUE);
        let mut word = Atom::int(always_owned.map(|child| 1 << child.position).sum());
        for child in children.iter().filter(|child| !child.is_owned.is_constant()) {
            let flag = self.compute(Op::Convert(Type::INT), [child.is_owned]);
            let bit = self.compute(Op::Binary(BinaryOp::ShiftLeft), [flag, Atom::int(child.position as i64)]);
            word = if word == Atom::int(0) { bit } else { self.compute(Op::Binary(BinaryOp::BitOr), [word, bit]) };
        }
        word
    }

    fn empty_if_owned(&mut self, cell: &EmptiedCell) {
        let empty = |&field: &u32| {
            let ty = self.rules.program.types.field_type(self.rules.union.ty, cell.variant, field);
            Stmt::Do(Expr::new(Op::SetField(cell.variant, field), [cell.local.into(), Atom::zero(ty)]))
        };
        let stores: Block = cell.fields.iter().map(empty).collect();
        match self.read_flag(Flag::Local(self.rules.function, cell.local)) {
            Atom::FALSE => {}
            Atom::TRUE => self.builder.function.body.extend(stores),
            is_owned => self.builder.push(Stmt::If(is_owned, stores, Vec::new())),
        }
    }

    /// Gives the constructor's value, in the dead cell or else in a new one. Gives nothing if it is never owned.
    fn rebuild_if_owned(&mut self, dead_cell: &DeadCell, variant: u32, constructor: &Expr) -> Option<Atom> {
        let is_owned = self.read_flag(Flag::Local(self.rules.function, dead_cell.local));
        if is_owned == Atom::FALSE {
            return None;
        }
        let stores = stores_to_rebuild(dead_cell, variant, &constructor.args);
        if is_owned == Atom::TRUE {
            self.builder.function.body.extend(stores);
            return Some(dead_cell.local.into());
        }
        let cell = self.builder.declare(Local::variable(None, self.rules.union.ty), Atom::Local(dead_cell.local));
        self.builder.push(Stmt::If(is_owned, stores, vec![Stmt::Assign(cell, constructor.clone())]));
        Some(cell.into())
    }
}

/// The stores that turn a dead cell into a `variant` with these fields.
fn stores_to_rebuild(dead_cell: &DeadCell, variant: u32, fields: &[Atom]) -> Block {
    let cell = Atom::Local(dead_cell.local);
    let mut stores = Block::new();
    if dead_cell.variant != variant {
        stores.push(Stmt::Do(Expr::new(Op::SetTag, [cell, Atom::int(variant.into())])));
    }
    for (field, &value) in fields.iter().enumerate() {
        if !dead_cell.unchanged_fields.contains(&field) {
            stores.push(Stmt::Do(Expr::new(Op::SetField(variant, field as u32), [cell, value])));
        }
    }
    stores
}
