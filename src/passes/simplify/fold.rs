//! Folding: operations on constants, and on cells and closures whose making is in sight.
//!
//! ```text
//! let pair = [a, b];                  // the first field of `pair` is `a`
//! let add = fun (x) => x + a;         // `add(1)` is a direct call of the lambda, with `a` and `1`
//! ```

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
        let made = self.made(atom)?;
        if let Op::Retype(_) = made.op { self.made_under_retypes(made.args[0]) } else { Some(made) }
    }

    /// A simpler expression with the same value, or else the same one.
    pub fn fold(&mut self, expr: Expr) -> Expr {
        if let Op::Field(..) = expr.op {
            self.taken_apart_types.insert(self.type_of(expr.args[0]));
        }
        let expr = self.direct_call(&expr).unwrap_or(expr);
        let expr = self.specialise(&expr).unwrap_or(expr);
        let known = match expr.op {
            Op::Global(global) => self.constant_global(global),
            _ => self.simplifier.program.make_static(&expr).or_else(|| self.known_value(&expr)),
        };
        known.or_else(|| self.facts.available(&expr)).map_or(expr, Expr::from)
    }

    /// For a call of a known closure, or of a method of an object whose class is known, the plain call that it means.
    fn direct_call(&mut self, call: &Expr) -> Option<Expr> {
        let (&receiver, args) = call.args.split_first()?;
        let made = self.made_under_retypes(receiver)?;
        let mut direct = match (call.op, made.op) {
            (Op::CallClosure, Op::Closure(_, function)) => Expr { op: Op::Call(function), args: made.args.clone() },
            (Op::CallMethod(slot), Op::Construct(class, _)) => self.method_applied_to(receiver, class, slot)?,
            _ => return None,
        };
        direct.args.extend_from_slice(args);
        Some(direct)
    }

    /// A call of the method in a slot of `class`, with only its first argument.
    fn method_applied_to(&mut self, object: Atom, class: Type, slot: u32) -> Option<Expr> {
        let program = &self.simplifier.program;
        let method = program.method_tables[&program.class_of(class)?][slot as usize];
        let owner = program.functions[method].param_types().next()?;
        let this = self.bind(Local::new(None, owner), Expr::new(Op::Retype(owner), [object]));
        Some(Expr::new(Op::Call(method), [this]))
    }

    /// The value of a global that is never assigned, if its initialiser simplifies to a constant.
    fn constant_global(&mut self, global: GlobalId) -> Option<Atom> {
        let global = &self.simplifier.program.globals[global];
        if global.assigned {
            return None;
        }
        if global.constant.is_some() {
            return global.constant;
        }
        let initialiser = self.simplifier.summary(global.initialiser?);
        let mut statements = initialiser.function.body.iter().filter(|statement| !matches!(statement, Stmt::Line(_)));
        if let Stmt::Return(value) = statements.next()? { value.as_copy() } else { None }
    }

    fn known_value(&self, expr: &Expr) -> Option<Atom> {
        let program = &self.simplifier.program;
        match (expr.op, &expr.args[..]) {
            (Op::Field(variant, index), &[cell]) => self.known_field(cell, variant, index),
            (Op::Tag, &[cell]) => self.known_tag(cell),
            (Op::Length, &[container]) => self.known_length(container),
            (Op::Construct(ty, variant), fields) => self.taken_apart(ty, variant, fields),
            // Writing an empty string does nothing.
            (Op::Runtime(RuntimeFunction::TextString), &[text]) => {
                (program.static_data(text) == Some(&Data::String(Vec::new()))).then_some(Atom::VOID)
            }
            (Op::Retype(ty), &[value]) => (self.type_of(value) == ty).then_some(value),
            (Op::Unary(UnaryOp::Not), &[value]) if let Some(original) = self.negated(value) => Some(original),
            // A cell that has been made is neither null nor the empty list.
            (Op::Binary(BinaryOp::Equal), &[cell, Atom::Bits(_, 0)]) if self.is_made_cell(cell) => Some(Atom::FALSE),
            (Op::Binary(BinaryOp::NotEqual), &[cell, Atom::Bits(_, 0)]) if self.is_made_cell(cell) => Some(Atom::TRUE),
            _ => constants::evaluate(expr),
        }
    }

    fn known_field(&self, cell: Atom, variant: u32, index: u32) -> Option<Atom> {
        let made = self.made(cell)?;
        let Op::Construct(ty, made_variant) = made.op else { return None };
        // Another variant is asked for only in code that cannot run.
        (made_variant == variant && self.simplifier.program.keeps_its_fields(ty)).then(|| made.args[index as usize])
    }

    fn known_tag(&self, cell: Atom) -> Option<Atom> {
        let Op::Construct(ty, selector) = self.made_under_retypes(cell)?.op else { return None };
        let program = &self.simplifier.program;
        match program.class_of(ty) {
            Some(class) => Some(Atom::int(*program.class_numbers[&class].start())),
            None => Some(Atom::int(selector.into())),
        }
    }

    fn known_length(&self, container: Atom) -> Option<Atom> {
        match self.simplifier.program.static_data(container) {
            Some(Data::String(bytes)) => return Some(Atom::int(bytes.len() as i64)),
            Some(Data::EmptyArray) => return Some(Atom::int(0)),
            _ => {}
        }
        let made = self.made_under_retypes(container)?;
        matches!(made.op, Op::NewArray(_)).then(|| made.args[0])
    }

    /// The `x` of a value that is `!x`.
    fn negated(&self, value: Atom) -> Option<Atom> {
        self.made(value).filter(|made| made.op == Op::Unary(UnaryOp::Not)).map(|made| made.args[0])
    }

    fn is_made_cell(&self, value: Atom) -> bool {
        self.made(value).is_some_and(|made| matches!(made.op, Op::Construct(..)))
    }

    /// The cell from which all these fields were read, in order. It is as good as a new one with the same fields.
    fn taken_apart(&self, ty: Type, variant: u32, fields: &[Atom]) -> Option<Atom> {
        let cell = *self.facts.definition(*fields.first()?)?.args.first()?;
        let is_from_cell = |(index, &field): (u32, &Atom)| {
            self.facts.definition(field) == Some(&Expr::new(Op::Field(variant, index), [cell]))
        };
        (self.type_of(cell) == ty && (0..).zip(fields).all(is_from_cell)).then_some(cell)
    }
}
