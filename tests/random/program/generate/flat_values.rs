//! Calls that return a small struct, record, tuple or option, in the middle of arithmetic. The optimiser keeps such
//! results out of the heap, so they become C structs inside C expressions.

use super::super::tree::{Arm, Block, Body, Expr, Kind, Pattern, Stmt};
use super::super::types::{Form, INT, Type};
use super::Generator;
use super::helpers::binding;

impl Generator {
    pub fn flat_arithmetic(&mut self, block: &mut Block) {
        let number = if self.random.chance(65) { INT } else { self.number_type() };
        let parts = vec![number.clone(); self.random.pick(&[2, 2, 3])];
        let flat = match self.random.below(5) {
            0..=2 => self.struct_or_record(parts),
            3 => Type::Tuple(parts),
            _ => number.clone().option(),
        };
        let maker = self.plain_maker(&flat, &number);
        let chooser = self.choosing_maker(&maker, &number);
        let operand = self.literal(&number);
        let operand = self.disguise(operand);
        let operand = self.keep(block, operand);
        for _ in 0..self.random.between(2, 3) {
            let call = match self.random.below(6) {
                0 => maker.clone().apply(vec![operand.clone()]),
                1 => chooser.clone().apply(vec![operand.clone(), self.small(0, 4)]),
                _ => chooser.clone().apply(vec![operand.clone(), Expr::int(self.random.pick(&[0, 1, 2, 2, 3]))]),
            };
            let mut operands = [self.part_of_flat(call, &number), self.expr(&number, 0)];
            self.random.shuffle(&mut operands);
            let [left, right] = operands;
            let any_operator = self.operator(&number).expect("a number has operators");
            let operator = self.random.pick(&["+", "-", "*", any_operator, any_operator]);
            let value = if self.random.chance(80) {
                left.binary(operator, right)
            } else {
                block.push(Stmt::update(operand.clone(), operator, left));
                right
            };
            block.push(Stmt::print(value));
        }
    }

    /// Such as `point make(int n) => {x = n, y = n * 2};`.
    fn plain_maker(&mut self, flat: &Type, number: &Type) -> Expr {
        let param = self.private("v", number);
        let fields = self.program.declarations.fields(flat);
        let mut part = || match self.random.below(3) {
            0 => param.clone(),
            _ => param.clone().binary(self.random.pick(&["+", "*"]), Expr::whole(self.random.between(2, 9), number)),
        };
        let kind = match flat {
            Type::Tuple(parts) => Kind::Tuple(parts.iter().map(|_| part()).collect()),
            _ if fields.is_empty() => Kind::Construct("Some".into(), Some(Box::new(part()))),
            _ => Kind::Fields(None, fields.into_iter().map(|field| (field.name, part())).collect()),
        };
        self.define("make", &[param], flat, Body::Expr(kind.typed(flat)))
    }

    /// Such as `point choose(int n, int k) => k > 0 && k < 9 ? make(n * k) : make(0);`. A constant `k` decides the test
    /// only once the function is inlined.
    fn choosing_maker(&mut self, maker: &Expr, number: &Type) -> Expr {
        let (value, factor, flat) = (self.private("v", number), self.private("v", &INT), maker.ty.result());
        let mut test = factor.clone().binary(">", Expr::int(0));
        if self.random.chance(70) {
            test = test.binary("&&", factor.clone().binary("<", Expr::int(self.random.between(3, 9))));
        }
        let scaled = maker.clone().apply(vec![value.clone().binary("*", factor.clone().convert(number))]);
        let fallback = match Expr::simplest(flat, &self.program.declarations) {
            Some(simplest) if self.random.chance(40) => simplest,
            _ => maker.clone().apply(vec![Expr::whole(0, number)]),
        };
        self.define("choose", &[value, factor], flat, Body::Expr(test.choose(scaled, fallback)))
    }

    /// One of the numbers in a flat value.
    fn part_of_flat(&mut self, flat: Expr, number: &Type) -> Expr {
        let part = self.private("v", number);
        if let Type::Tuple(parts) = &flat.ty {
            let mut patterns = vec![Pattern::Wildcard; parts.len()];
            patterns[self.random.below(parts.len())] = binding(&part);
            return Kind::Let(Pattern::Tuple(patterns), Box::new(flat), Box::new(part)).typed(number);
        }
        if self.program.declarations.form(&flat.ty) == Some(Form::Union) {
            return payload_or(flat, &part, part.clone(), Expr::whole(1, number));
        }
        let field = self.random.pick(&self.program.declarations.fields(&flat.ty));
        flat.field(&field.name, number)
    }
}

/// `switch option { case Some[payload] => present; default => absent; }`.
pub fn payload_or(option: Expr, payload: &Expr, present: Expr, absent: Expr) -> Expr {
    let ty = present.ty.clone();
    let some = Pattern::Construct("Some".into(), Some(Box::new(binding(payload))));
    let arms = [(some, present), (Pattern::Wildcard, absent)].map(|(pattern, body)| Arm { pattern, guard: None, body });
    Kind::Switch(Box::new(option), arms.into()).typed(&ty)
}
