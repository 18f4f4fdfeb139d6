//! Folding: operations on constants, and on cells and closures whose making is in sight.

use super::rewrite::Rewriter;
use crate::ir::{Atom, Data, Expr, GlobalId, Local, Op, RuntimeFunction, Stmt};
use crate::operator::{BinaryOp, UnaryOp};
use crate::passes::constants;
use crate::types::Type;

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
        if global.assigned || global.constant.is_some() {
            return global.constant.filter(|_| !global.assigned);
        }
        let initialiser = self.simplifier.summary(global.initialiser?);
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
            (Op::Runtime(RuntimeFunction::TextString), &[text]) => {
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
            _ => constants::evaluate(expr),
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
