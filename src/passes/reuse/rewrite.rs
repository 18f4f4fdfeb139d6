//! Carries out the plans: adds the flags that vary, and rebuilds cells where their flags allow.

use super::Subject;
use super::flags::{self, Flag, Flags, Source};
use super::plan::{Plan, Shell, Step};
use crate::ir::{Atom, Block, Builder, Expr, FunctionId, Local, LocalId, Op, Program, Stmt};
use crate::operator::BinaryOp;
use crate::types::Type;
use rustc_hash::FxHashMap;

pub fn apply(program: &mut Program<'_>, subject: &Subject, plans: Vec<Plan>, flags: &Flags) {
    for (variant, shape) in (0..).zip(&subject.shapes) {
        let varies =
            |shape| (0..super::MOST_FIELDS as u32).any(|index| flags.constant(Flag::Child(shape, index)).is_none());
        program.cells_with_ownership.extend(shape.is_some_and(varies).then_some((subject.ty, variant)));
    }
    // A result whose flag varies becomes a pair of the cell and the flag, which `flatten` then keeps in registers.
    let flagged = program.types.tuple(&[subject.ty, Type::BOOL]);
    for &id in subject.functions.iter().filter(|&&id| flags.constant(Flag::Result(id)).is_none()) {
        program.functions[id].result = flagged;
    }
    let mut rewritten = Vec::new();
    for (&id, plan) in subject.functions.iter().zip(plans) {
        let mut builder = Builder { function: program.functions[id].take() };
        let body = builder.open();
        let mut rewriter =
            Rewriter { program, subject, flags, id, builder, steps: plan.into_iter(), variables: FxHashMap::default() };
        for &param in &program.functions[id].params {
            let flag = rewriter.variable(Flag::Local(id, param));
            rewriter.builder.function.params.extend(flag.filter(|_| subject.takes_flag(program, id, param)));
            if let Some(flag) = flag.filter(|_| !subject.takes_flag(program, id, param)) {
                rewriter.builder.push(Stmt::Let(flag, Atom::FALSE.into()));
            }
        }
        body.into_iter().for_each(|statement| rewriter.statement(statement));
        rewritten.push((id, rewriter.builder.function));
    }
    rewritten.into_iter().for_each(|(id, function)| program.functions[id] = function);
}

struct Rewriter<'r> {
    program: &'r Program<'r>,
    subject: &'r Subject,
    flags: &'r Flags,
    id: FunctionId,
    builder: Builder,
    steps: std::vec::IntoIter<Step>,
    variables: FxHashMap<LocalId, LocalId>,
}

impl Rewriter<'_> {
    /// The variable of a local's flag, unless that is constant.
    fn variable(&mut self, flag: Flag) -> Option<LocalId> {
        let (Flag::Local(_, local), None) = (flag, self.flags.constant(flag)) else { return None };
        let function = &mut self.builder.function;
        let name = format!("owns_{}", function.locals[local].name.map_or("cell", |name| name.as_str()));
        Some(
            *self
                .variables
                .entry(local)
                .or_insert_with(|| function.add_local(Local::variable(Some(name.into()), Type::BOOL))),
        )
    }

    fn bind(&mut self, op: Op, args: impl IntoIterator<Item = Atom>) -> Atom {
        self.builder.compute(self.program, op, args)
    }

    fn read(&mut self, flag: Flag) -> Atom {
        match self.flags.constant(flag) {
            Some(value) => Atom::bool(value),
            None => self.variable(flag).expect("a result's flag is read where its call is made").into(),
        }
    }

    /// `expr` is the expression that the source describes.
    fn ownership(&mut self, source: Source, expr: &Expr) -> Atom {
        match source {
            Source::Either => Atom::TRUE,
            Source::Known(value) => Atom::bool(value),
            Source::Flag(flag) => self.read(flag),
            Source::Both(parent, child) => match (self.read(parent), self.flags.constant(child), expr.op) {
                (Atom::FALSE, ..) | (_, Some(false), _) => Atom::FALSE,
                (parent, None, Op::Field(variant, index)) => {
                    let word = self.bind(Op::Ownership(variant), [expr.args[0]]);
                    let shifted = self.bind(Op::Binary(BinaryOp::ShiftRight), [word, Atom::int(index.into())]);
                    let parent = self.bind(Op::Convert(Type::INT), [parent]);
                    let both = self.bind(Op::Binary(BinaryOp::BitAnd), [shifted, parent]);
                    self.bind(Op::Convert(Type::BOOL), [both])
                }
                (parent, ..) => parent,
            },
        }
    }

    fn block(&mut self, block: Block) -> Block {
        let outer = self.builder.open();
        block.into_iter().for_each(|statement| self.statement(statement));
        self.builder.close(outer)
    }

    fn statement(&mut self, mut statement: Stmt) {
        let (program, subject, id) = (self.program, self.subject, self.id);
        let step = self.steps.next().expect("each statement has a step");
        statement.blocks_mut().for_each(|block| *block = self.block(std::mem::take(block)));
        let is_return = matches!(statement, Stmt::Return(_));
        let target =
            if is_return { Some(Flag::Result(id)) } else { flags::target_flag(program, subject, id, &statement) };
        let target = target.filter(|&flag| self.flags.constant(flag).is_none());
        let Some(expr) = statement.expr_mut() else { return self.builder.push(statement) };
        let source = target.map(|_| flags::value_source(program, subject, id, &step, expr));
        let mut handed_on = Vec::new();
        for (place, flag) in flags::operand_flags(program, subject, id, expr) {
            if self.flags.constant(flag).is_none() {
                handed_on.push((
                    place,
                    self.ownership(flags::operand_source(program, subject, id, &step, expr, place), expr),
                ));
            }
        }
        for &local in &step.cleared {
            let cleared =
                self.variable(Flag::Local(id, local)).map(|variable| Stmt::Assign(variable, Atom::FALSE.into()));
            self.builder.function.body.extend(cleared);
        }
        let gives_pair = matches!(expr.op, Op::Call(callee) if self.flags.constant(Flag::Result(callee)).is_none());
        let mut owned = source.filter(|_| !gives_pair).map(|source| self.ownership(source, expr));
        if let Op::Call(_) = expr.op {
            expr.args.extend(handed_on.into_iter().map(|(_, flag)| flag));
        } else if subject.made(expr).is_some() {
            *expr = self.make(expr.clone(), step.shell.as_ref(), &handed_on);
        }
        if gives_pair && !(is_return && target.is_some()) {
            let pair = self.bind(expr.op, expr.args.clone());
            owned = target.map(|_| self.bind(Op::Field(0, 1), [pair]));
            *expr = Expr::new(Op::Field(0, 0), [pair]);
        }
        match (target, owned) {
            (Some(target), Some(owned)) => self.push_with_flag(statement, target, owned),
            _ => self.builder.push(statement),
        }
    }

    /// Adds a statement that gives or returns a cell, and gives the cell's flag its value.
    fn push_with_flag(&mut self, statement: Stmt, flag: Flag, owned: Atom) {
        if let Stmt::Return(value) = statement {
            let cell = self.bind(value.op, value.args);
            let pair = Expr::new(Op::Construct(self.builder.function.result, 0), [cell, owned]);
            return self.builder.push(Stmt::Return(pair));
        }
        let variable = self.variable(flag).expect("it varies");
        let set_flag = if let Stmt::Let(..) = statement { Stmt::Let } else { Stmt::Assign };
        self.builder.push(statement);
        self.builder.push(set_flag(variable, owned.into()));
    }

    /// Makes a cell, in the shell if that is owned, with the flags of its children.
    fn make(&mut self, fresh: Expr, shell: Option<&Shell>, children: &[(usize, Atom)]) -> Expr {
        let Op::Construct(ty, variant) = fresh.op else { unreachable!("only cells are made") };
        let mut word =
            Atom::int(children.iter().filter(|(_, flag)| *flag == Atom::TRUE).map(|(place, _)| 1 << place).sum());
        for &(place, flag) in children.iter().filter(|(_, flag)| !flag.is_constant()) {
            let flag = self.bind(Op::Convert(Type::INT), [flag]);
            let bit = self.bind(Op::Binary(BinaryOp::ShiftLeft), [flag, Atom::int(place as i64)]);
            word = if word == Atom::int(0) { bit } else { self.bind(Op::Binary(BinaryOp::BitOr), [word, bit]) };
        }
        let cell = match shell.map(|shell| (shell, self.read(Flag::Local(self.id, shell.cell)))) {
            None | Some((_, Atom::FALSE)) if children.is_empty() => return fresh,
            None | Some((_, Atom::FALSE)) => self.bind(fresh.op, fresh.args),
            Some((shell, is_owned)) => {
                let cell = Atom::Local(shell.cell);
                let changed = (0..fresh.args.len()).filter(|place| !shell.unchanged.contains(place));
                let stores =
                    changed.map(|place| Expr::new(Op::SetField(variant, place as u32), [cell, fresh.args[place]]));
                let retag =
                    (shell.variant != variant).then(|| Expr::new(Op::SetTag, [cell, Atom::int(variant.into())]));
                let mut rebuild: Block = retag.into_iter().chain(stores).map(Stmt::Do).collect();
                if is_owned == Atom::TRUE {
                    self.builder.function.body.append(&mut rebuild);
                    cell
                } else {
                    let result = self.builder.declare(Local::variable(None, ty), cell);
                    self.builder.push(Stmt::If(is_owned, rebuild, vec![Stmt::Assign(result, fresh)]));
                    result.into()
                }
            }
        };
        if !children.is_empty() {
            self.builder.push(Stmt::Do(Expr::new(Op::SetOwnership(variant), [cell, word])));
        }
        cell.into()
    }
}
