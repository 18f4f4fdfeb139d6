//! Folding: operations on constants, and on cells and closures whose making is in sight.

use super::rewrite::Rewriter;
use crate::check::tree::{BinaryOp, UnaryOp};
use crate::ir::{Atom, Data, Expr, GlobalId, Local, Op, Stmt};
use crate::types::Type;
use std::cmp::Ordering;

impl Rewriter<'_, '_, '_> {
    /// The expression that made a value, if that is known.
    pub fn made(&self, atom: Atom) -> Option<&Expr> {
        match self.simplifier.program.static_data(atom) {
            Some(Data::Cell(expr)) => Some(expr),
            _ => self.facts.definition(atom),
        }
    }

    /// The same, looking through changes of static type.
    fn made_under_retypes(&self, atom: Atom) -> Option<&Expr> {
        self.made(atom).and_then(|made| {
            if let Op::Retype(_) = made.op { self.made_under_retypes(made.args[0]) } else { Some(made) }
        })
    }

    pub fn fold(&mut self, expr: Expr) -> Expr {
        let expr = self.direct_call(&expr).unwrap_or(expr);
        let expr = self.specialise(&expr).unwrap_or(expr);
        let known = match expr.op {
            Op::Global(global) => self.constant_global(global),
            _ => self.simplifier.program.make_static(&expr).or_else(|| self.known_value(&expr)),
        };
        known.or_else(|| self.facts.available(&expr)).map_or(expr, Expr::from)
    }

    fn direct_call(&mut self, call: &Expr) -> Option<Expr> {
        let (&receiver, args) = call.args.split_first()?;
        let (function, supplied) = match (call.op, self.made_under_retypes(receiver)?) {
            (Op::CallClosure, &Expr { op: Op::Closure(_, function), ref args }) => (function, args.clone()),
            (Op::CallMethod(slot), &Expr { op: Op::Construct(class, _), .. }) => {
                let program = &self.simplifier.program;
                let method = program.method_tables[&program.class_of(class)?][slot as usize];
                let owner = program.functions[method].param_types().next()?;
                (
                    method,
                    [self.bind(Local::new(None, owner), Expr::new(Op::Retype(owner), [receiver]))]
                        .into_iter()
                        .collect(),
                )
            }
            _ => return None,
        };
        Some(Expr::new(Op::Call(function), supplied.into_iter().chain(args.iter().copied())))
    }

    fn constant_global(&mut self, global: GlobalId) -> Option<Atom> {
        let global = &self.simplifier.program.globals[global];
        let initialiser = self.simplifier.summary(global.initialiser.filter(|_| !global.assigned)?);
        let mut statements = initialiser.function.body.iter().filter(|statement| !matches!(statement, Stmt::Line(_)));
        if let Stmt::Return(value) = statements.next()? { value.as_copy() } else { None }
    }

    fn known_value(&self, expr: &Expr) -> Option<Atom> {
        let program = &self.simplifier.program;
        match (expr.op, &expr.args[..]) {
            (Op::Field(variant, index), &[cell]) => match self.made(cell)? {
                // Another variant is asked for only in code that cannot run.
                &Expr { op: Op::Construct(ty, made), ref args } if made == variant && program.is_immutable(ty) => {
                    Some(args[index as usize])
                }
                _ => None,
            },
            (Op::Tag, &[cell]) => match self.made_under_retypes(cell)?.op {
                Op::Construct(ty, selector) => Some(Atom::int(
                    program.class_of(ty).map_or(selector.into(), |class| *program.class_numbers[&class].start()),
                )),
                _ => None,
            },
            (Op::Length, &[container]) => match (program.static_data(container), self.made_under_retypes(container)) {
                (Some(Data::String(bytes)), _) => Some(Atom::int(bytes.len() as i64)),
                (_, Some(Expr { op: Op::NewArray(_), args })) => Some(args[0]),
                _ => None,
            },
            (Op::Construct(ty, variant), fields) => self.taken_apart(ty, variant, fields),
            (Op::Extern(id), &[text]) if program.externs[id.index()].c_name == "lam_text_string" => {
                (program.static_data(text) == Some(&Data::String(Vec::new()))).then_some(Atom::VOID)
            }
            (Op::Retype(ty), &[value]) => (self.type_of(value) == ty).then_some(value),
            (Op::Unary(UnaryOp::Not), &[value])
                if let Some(Expr { op: Op::Unary(UnaryOp::Not), args }) = self.made(value) =>
            {
                Some(args[0])
            }
            (Op::Binary(op @ (BinaryOp::Equal | BinaryOp::NotEqual)), &[cell, Atom::Bits(_, 0)])
                if self.made(cell).is_some_and(|made| matches!(made.op, Op::Construct(..))) =>
            {
                Some(Atom::bool(op == BinaryOp::NotEqual))
            }
            (Op::Unary(op), &[Atom::Bits(ty, _)]) => unary(op, ty, expr.args[0]),
            (Op::Binary(op), &[left @ Atom::Bits(ty, _), right @ Atom::Bits(..)]) => binary(op, ty, left, right),
            (Op::Outside, &[Atom::Bits(_, index), Atom::Bits(_, length)]) => {
                Some(Atom::bool(!(0..length).contains(&index)))
            }
            (Op::Convert(ty), &[value]) => convert(value, ty),
            _ => None,
        }
    }

    /// The cell from which all these fields were read, in order: it is as good as a copy.
    fn taken_apart(&self, ty: Type, variant: u32, fields: &[Atom]) -> Option<Atom> {
        let source_of = |(index, &field)| match self.facts.definition(field)? {
            read if read.op == Op::Field(variant, index) => Some(read.args[0]),
            _ => None,
        };
        let mut sources = (0..).zip(fields).map(source_of);
        let cell = sources.next()??;
        (self.type_of(cell) == ty && sources.all(|source| source == Some(cell))).then_some(cell)
    }
}

fn unary(op: UnaryOp, ty: Type, operand: Atom) -> Option<Atom> {
    Some(match (op, operand.as_float()) {
        (_, Some(float)) => Atom::float(ty, -float),
        (UnaryOp::Negate, _) => Atom::number(ty, -operand.as_integer()?),
        (UnaryOp::Complement, _) => Atom::number(ty, !operand.as_integer()?),
        (UnaryOp::Not, _) => Atom::bool(operand == Atom::FALSE),
    })
}

fn compare(op: BinaryOp, order: Option<Ordering>) -> Option<Atom> {
    let test = match op {
        BinaryOp::Equal => Ordering::is_eq,
        BinaryOp::NotEqual => return Some(Atom::bool(order != Some(Ordering::Equal))),
        BinaryOp::Less => Ordering::is_lt,
        BinaryOp::LessEqual => Ordering::is_le,
        BinaryOp::Greater => Ordering::is_gt,
        BinaryOp::GreaterEqual => Ordering::is_ge,
        _ => return None,
    };
    Some(Atom::bool(order.is_some_and(test)))
}

fn binary(op: BinaryOp, ty: Type, left: Atom, right: Atom) -> Option<Atom> {
    if let (Some(left), Some(right)) = (left.as_float(), right.as_float()) {
        // A double has enough digits that rounding its result to an `f32` gives the `f32` result.
        let result = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Sub => left - right,
            BinaryOp::Mul => left * right,
            BinaryOp::Div => left / right,
            _ => return compare(op, left.partial_cmp(&right)),
        };
        return Some(Atom::float(ty, result));
    }
    // Any other constant is null.
    let (left, right) = (left.as_integer().unwrap_or(0), right.as_integer().unwrap_or(0));
    let shift = || Some(right as u32 % ty.as_int()?.bits());
    let result = match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::Div => left.checked_div(right)?,
        BinaryOp::Rem => left.checked_rem(right)?,
        BinaryOp::ShiftLeft => left << shift()?,
        BinaryOp::ShiftRight => left >> shift()?,
        BinaryOp::BitAnd | BinaryOp::And => left & right,
        BinaryOp::BitOr | BinaryOp::Or => left | right,
        BinaryOp::BitXor => left ^ right,
        _ => return compare(op, Some(left.cmp(&right))),
    };
    Some(Atom::number(ty, result))
}

fn convert(value: Atom, ty: Type) -> Option<Atom> {
    match (value.as_float(), ty.as_int()) {
        (Some(float), Some(kind)) => Some(Atom::number(ty, (float as i128).clamp(kind.min(), kind.max()))),
        (Some(float), None) => ty.is_float().then(|| Atom::float(ty, float)),
        (None, _) => Some(Atom::number(ty, value.as_integer()?)),
    }
}
