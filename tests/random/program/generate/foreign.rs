//! Calls of C: numbers and structs by value, and callbacks that collect garbage while C holds Lam's values.

use super::super::foreign::function;
use super::super::tree::{Block, Expr, Function, Kind, Stmt};
use super::super::types::{C_PAIR, C_TRIPLE, INT, Type};
use super::Generator;
use super::helpers::{binding, library_call, returning};

/// The functions that any expression may call, once a program uses C.
const PLAIN: [&str; 4] = ["c_length", "c_first_bit", "c_xor", "c_narrow_sum"];

impl Generator {
    pub fn foreign_calls(&mut self, block: &mut Block) {
        self.signatures.extend(PLAIN.map(function));
        for _ in 0..2 {
            let value = match self.random.below(10) {
                0 | 9 => {
                    let callee = function(self.random.pick(&PLAIN));
                    self.call(callee, 1)
                }
                1 | 2 => self.c_struct_or_field(),
                3 | 4 => self.array_held_by_c(),
                5 | 6 => self.string_held_by_c(),
                _ => self.strings_made_for_c(block),
            };
            block.push(Stmt::print(value));
        }
    }

    fn c_struct_or_field(&mut self) -> Expr {
        let value = match self.random.below(3) {
            0 => function("c_divide").apply(vec![self.expr(&INT, 1), self.small(2, 9)]),
            1 => self.c_struct(&C_PAIR, 3),
            _ => function("c_triple_of").apply(vec![self.c_struct(&C_PAIR, 2)]),
        };
        // A struct with padding is not printed whole, since its text would show the padding.
        if value.ty != C_TRIPLE && self.random.chance(50) {
            return value;
        }
        let field = self.random.pick(&self.program.declarations.fields(&value.ty));
        let operator = self.random.pick(&["+", "-", "*"]);
        self.expr(&field.ty, 0).binary(operator, value.field(&field.name, &field.ty))
    }

    /// A C struct that has been through at most `depth` functions, C's or Lam's.
    fn c_struct(&mut self, ty: &Type, depth: usize) -> Expr {
        if depth == 0 {
            return self.fields_literal(ty, None, self.program.declarations.fields(ty), 0);
        }
        let inner = self.c_struct(ty, depth - 1);
        match self.random.below(4) {
            0 => inner,
            1 => function("c_pair_negated").apply(vec![inner]),
            2 => function("c_pair_of").apply(vec![function("c_triple_of").apply(vec![inner])]),
            _ => {
                let param = self.private("v", ty);
                let body = returning(vec![Stmt::Churn], param.clone());
                let relay = self.define("relay", &[param], ty, body);
                self.opaque_by_chance(50, relay).apply(vec![inner])
            }
        }
    }

    fn array_held_by_c(&mut self) -> Expr {
        let length = self.random.between(2, 6);
        let items = Kind::Array((0..length).map(|_| self.expr(&INT, 0)).collect()).typed(&INT.array());
        let garbage = self.signature("Array::make").call(vec![Expr::int(length), Expr::int(-1)], &INT.array());
        function("c_fold").apply(vec![items, Expr::int(length), self.callback(garbage)])
    }

    fn string_held_by_c(&mut self) -> Expr {
        let length = self.small(2, 9);
        let [text, garbage] = ["a", "z"]
            .map(|text| library_call("String::repeat", vec![Expr::text(text), length.clone()], &Type::String));
        let text = if self.random.chance(30) { self.expr(&Type::String, 1) } else { text };
        function(self.random.pick(&["c_fold_text", "c_copy_across"])).apply(vec![text, self.callback(garbage)])
    }

    /// A top-level function of a total and an item, which makes much of this garbage. The garbage uses no local.
    fn callback(&mut self, garbage: Expr) -> Expr {
        let litter = self.litter(garbage);
        let [total, item] = ["v", "v"].map(|stem| self.private(stem, &INT));
        let other = self.scoped(|this| {
            this.leave_locals();
            this.bind(item.as_name(), &INT, true);
            this.expr(&INT, 1)
        });
        let mixed = total.clone().binary("*", Expr::int(31)).binary("+", item.clone()).binary("^", other);
        self.define("callback", &[total, item], &INT, returning(vec![litter], mixed))
    }

    /// C calls a closure for new strings, and keeps them in a list of its own or in an array of Lam's.
    fn strings_made_for_c(&mut self, block: &mut Block) -> Expr {
        let position = self.private("n", &INT);
        let text = |tail| Kind::Interpolation(vec![position.clone(), Expr::text("-"), tail]).typed(&Type::String);
        let garbage = Kind::List(vec![text(Expr::int(7))], None).typed(&Type::String.list());
        let body = returning(vec![self.litter(garbage)], text(self.subject(0)));
        let params = vec![(INT, binding(&position))];
        let make = Expr::lambda(Function { name: String::new(), params, result: Type::String, body, terse: false });
        let count = self.small(2, 4);
        if self.random.chance(65) {
            return function("c_collect").apply(vec![count, make]);
        }
        let array = self.signature("Array::make").call(vec![count, Expr::text("")], &Type::String.array());
        let array = self.keep(block, array);
        block.extend([Stmt::Expr(function("c_fill").apply(vec![array.clone(), make])), Stmt::Churn]);
        array
    }
}
