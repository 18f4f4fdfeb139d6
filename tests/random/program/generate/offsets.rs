//! Loops that read `a[i - base]` and allocate. A C compiler may keep only `a - base` in such a loop, which points
//! outside `a`. A collector that looks for pointers to `a` then frees it, and the loop's garbage overwrites it.

use super::super::tree::{Block, Body, Expr, Function, Header, Stmt};
use super::super::types::{FLOAT, INT, Number, Type};
use super::Generator;
use super::helpers::{binding, library_call, returning};

const BASES: [i128; 7] = [100, 1970, 5000, -3000, 65_536, 1_000_000, -40_000_000];

impl Generator {
    pub fn offset_loop(&mut self, block: &mut Block) {
        let element = self.random.pick(&[INT, INT, INT, FLOAT, Type::Number(Number::I32), Type::Char, Type::String]);
        let [length, base_param] = ["length", "base"].map(|stem| self.private(stem, &INT));
        let base_value = Expr::int(self.random.pick(&BASES));
        let base = if self.random.chance(65) { base_param.clone() } else { base_value.clone() };

        let mut body = vec![];
        let sequence = self.sequence_of(&element, &length, 1);
        let sequence = self.declare_private(&mut body, sequence);
        let total = self.declare_private(&mut body, Expr::int(0));
        let counter = self.private("n", &INT);
        let item = sequence.index(counter.clone().binary("-", base.clone()));
        let item = if element == Type::String { item.index(Expr::int(0)) } else { item };
        let mut turn = vec![self.litter_like(&element, &length), Stmt::update(total.clone(), "+", item.convert(&INT))];
        self.random.shuffle(&mut turn);
        body.push(Stmt::Loop { label: None, header: self.offset_header(&counter, base, length.clone()), body: turn });

        let sum = self.define("sum", &[length, base_param], &INT, returning(body, total));
        let count = Expr::int(self.random.between(5, 12));
        let arguments = vec![self.disguise(count), self.disguise(base_value)];
        block.push(Stmt::print(self.opaque_by_chance(80, sum).apply(arguments)));
    }

    /// A new array, or a string if the elements are characters. Its contents differ with the `mark`.
    fn sequence_of(&mut self, element: &Type, length: &Expr, mark: u8) -> Expr {
        let letter = Expr::text(&char::from(b'a' + mark).to_string());
        let ty = element.clone().array();
        let item = match element {
            Type::Char => return library_call("String::repeat", vec![letter, length.clone()], &Type::String),
            Type::String => letter,
            _ => Expr::whole(mark.into(), element),
        };
        if *element == Type::String || self.random.chance(60) {
            return self.signature("Array::make").call(vec![length.clone(), item], &ty);
        }
        let position = self.private("n", &INT);
        let body = Body::Expr(item.binary("+", position.clone().convert(element)));
        let params = vec![(INT, binding(&position))];
        let item_at = Function { name: String::new(), params, result: element.clone(), body, terse: false };
        self.signature("Array::init").call(vec![length.clone(), Expr::lambda(item_at)], &ty)
    }

    /// Garbage of the sequence's own size, made in line or in a function.
    fn litter_like(&mut self, element: &Type, length: &Expr) -> Stmt {
        let garbage = self.sequence_of(element, length, 20);
        let litter = self.litter(garbage);
        if self.random.chance(25) {
            return litter;
        }
        let callee = self.define("litter", std::slice::from_ref(length), &Type::Void, Body::Block(vec![litter]));
        Stmt::Expr(self.opaque_by_chance(60, callee).apply(vec![length.clone()]))
    }

    /// Counts through `length` numbers from `base`, upward or downward.
    fn offset_header(&mut self, counter: &Expr, base: Expr, length: Expr) -> Header {
        let end = base.clone().binary("+", length);
        if self.random.chance(50) {
            return self.scoped(|this| this.counted(counter.as_name(), base, end));
        }
        Header::For {
            counter: counter.as_name().into(),
            start: end.binary("-", Expr::int(1)),
            condition: counter.clone().binary(">=", base),
            step: Box::new(Stmt::update(counter.clone(), "-", Expr::int(1))),
        }
    }
}
