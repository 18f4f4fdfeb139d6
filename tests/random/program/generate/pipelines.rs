//! Chains of list functions, whose stages must run one after another, each over its whole input.

use super::super::tree::{Block, Body, Expr, Function, Kind, Pattern, Stmt};
use super::super::types::{INT, Type};
use super::Generator;

impl Generator {
    pub fn pipeline(&mut self, block: &mut Block) {
        let ty = self.any_type().list();
        let mut flow = match self.random.below(3) {
            0 => self.signature("List::range").call(vec![Expr::int(0), self.small(2, 6)], &INT.list()),
            _ => self.expr(&ty, 1),
        };
        let middle = ["map", "map", "map", "filter", "filter", "filter", "flat_map", "take", "rev", "append"];
        let last = ["fold", "fold", "fold", "iter", "length", "any", "all", "find", "map", "to_array"];
        let mut stages: Vec<_> = (0..self.random.between(1, 3)).map(|_| self.random.pick(&middle)).collect();
        stages.push(self.random.pick(&last));
        for stage in stages {
            flow = self.apply(&self.signature(&format!("List::{stage}")), flow);
        }
        block.push(if flow.ty == Type::Void { Stmt::Expr(flow) } else { Stmt::print(flow) });
    }

    /// Each stage is pure, or reads or writes one variable, or prints, or raises at some item.
    pub fn pipeline_with_effects(&mut self, block: &mut Block) {
        let shared = if self.random.chance(50) { self.new_global(&INT) } else { self.keep(block, Expr::int(1)) };
        let mut flow = self.signature("List::range").call(vec![Expr::int(1), self.small(4, 6)], &INT.list());
        let mut stages: Vec<_> =
            (0..self.random.between(1, 2)).map(|_| self.random.pick(&["map", "map", "filter", "flat_map"])).collect();
        stages.push(self.random.pick(&["map", "filter", "fold", "fold"]));
        for stage in stages {
            let [total, item] = ["v", "v"].map(|stem| self.fresh(stem));
            let number = self.touching(Expr::name(&item, &INT), &shared);
            let (mut params, mut arguments) = (vec![(INT, Pattern::Bind(item))], vec![flow]);
            let value = match stage {
                "filter" => number.binary("%", Expr::int(3)).binary("!=", Expr::int(0)),
                "flat_map" => Kind::List(vec![number, Expr::int(7)], None).typed(&INT.list()),
                "fold" => {
                    arguments.push(self.touching(Expr::int(2), &shared));
                    params.insert(0, (INT, Pattern::Bind(total.clone())));
                    Expr::name(&total, &INT).binary("*", Expr::int(3)).binary("+", number)
                }
                _ => number,
            };
            let (result, body) = (value.ty.clone(), Body::Expr(value));
            arguments.push(Expr::lambda(Function { name: String::new(), params, result, body, terse: true }));
            let callee = Box::new(self.signature(&format!("List::{stage}")));
            flow = Kind::Call { callee, arguments, piped: true }.typed(&if stage == "fold" { INT } else { INT.list() });
        }
        block.extend([Stmt::print(flow), Stmt::print(shared)]);
    }

    fn touching(&mut self, number: Expr, shared: &Expr) -> Expr {
        match self.random.below(8) {
            0 | 1 => number.binary("+", shared.clone()),
            2 | 3 => number.clone().after(Stmt::update(shared.clone(), "+", number)),
            4 => number.clone().after(Stmt::print(number)),
            5 => Expr::int(60).binary("/", number.binary("-", Expr::int(self.random.between(3, 9)))),
            _ => number.binary("+", Expr::int(1)),
        }
    }
}
