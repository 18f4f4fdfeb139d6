//! Tight counted loops over arrays of numbers, with no call in them: those whose checks an optimiser takes out.

use super::super::tree::{Block, Expr, Kind, Stmt};
use super::super::types::{FLOAT, INT, Type};
use super::Generator;

impl Generator {
    pub fn kernel(&mut self, block: &mut Block) {
        let element = self.random.pick(&[INT, INT, FLOAT]);
        let ty = element.clone().array();
        let mut arrays = vec![];
        for _ in 0..2 {
            let items = (0..self.random.between(3, 5)).map(|_| Expr::whole(self.random.between(0, 4), &element));
            let array = Kind::Array(items.collect()).typed(&ty);
            let array = if self.random.chance(60) { self.stash(&array, block) } else { array };
            // What is read from a field, an element or a global may be replaced in the loop.
            let is_place = matches!(array.kind, Kind::Name(_) | Kind::Field(..) | Kind::Index(..));
            arrays.push(if is_place { array } else { self.keep(block, array) });
        }
        let offset = self.small(-1, 2);
        let offset = self.keep(block, offset);
        let total = self.keep(block, Expr::whole(0, &element));
        let length = arrays[0].clone().field("length", &INT);
        let low = self.small(-1, 1).binary("&", Expr::int(self.random.pick(&[1, 1, 1, -1])));
        let low = if self.random.chance(50) { Expr::int(0) } else { low };
        let end = match self.random.below(5) {
            0 => self.small(2, 4),
            1 => length.clone().binary(self.random.pick(&["-", "-", "+"]), Expr::int(1)),
            _ => length.clone(),
        };
        let name = self.fresh("n");
        let counter = Expr::name(&name, &INT);
        let place = |this: &mut Self| {
            let index = match this.random.below(12) {
                0 | 1 => counter.clone().binary(this.random.pick(&["+", "-"]), Expr::int(1)),
                2 | 3 => counter.clone().binary("+", offset.clone()),
                4 => length.clone().binary("-", Expr::int(this.random.between(0, 1))).binary("-", counter.clone()),
                5 => offset.clone(),
                6 => this.random.pick(&arrays).index(Expr::int(this.random.between(0, 3))).convert(&INT),
                _ => counter.clone(),
            };
            this.random.pick(&arrays).index(index)
        };
        let step = |this: &mut Self| {
            let step = match this.random.below(12) {
                0 => Stmt::assign(arrays[0].clone(), arrays[1].clone()),
                1 => Stmt::update(this.random.pick(&[offset.clone(), counter.clone()]), "+", Expr::int(1)),
                2..=5 => Stmt::update(total.clone(), "+", place(this)),
                6 | 7 => Stmt::update(place(this), "+", Expr::whole(1, &element)),
                _ => Stmt::assign(place(this), place(this).binary("+", total.clone())),
            };
            match this.random.below(8) {
                0 | 1 => Stmt::when(
                    counter.clone().binary(this.random.pick(&[">", "<", "=="]), this.small(0, 2)),
                    vec![step],
                ),
                2 if this.random.chance(40) => {
                    Stmt::when(place(this).binary(">", total.clone()), vec![Stmt::Break(None)])
                }
                _ => step,
            }
        };
        let body = |this: &mut Self| (0..this.random.between(1, 3)).map(|_| step(this)).collect();
        block.push(self.repeat(|this| this.counted(&name, low, end), body));
        let results = [total, arrays[0].clone(), arrays[1].clone()];
        block.push(Stmt::print(Kind::Tuple(results.to_vec()).typed(&Type::Tuple(vec![element, ty.clone(), ty]))));
    }
}
