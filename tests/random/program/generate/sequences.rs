//! Chains of `Seq` functions over every kind of source. Their lambdas print, assign and raise, so the output shows in
//! which order the stages ran, and how far.

use super::super::tree::{Block, Body, Expr, Function, Header, Kind, Stmt};
use super::super::types::{Container, ELEMENT, INT, Type};
use super::Generator;
use super::helpers::{binding, function_of, library_call};

const STAGES: [&str; 12] = [
    "map",
    "map",
    "filter",
    "filter",
    "filter_map",
    "flat_map",
    "flat_map",
    "take",
    "drop",
    "take_while",
    "zip",
    "enumerate",
];

fn sequence_of(item: Type) -> Type {
    Type::Sequence(Box::new(item))
}

impl Generator {
    fn seq_call(&mut self, name: &str, arguments: Vec<Expr>, result: &Type) -> Expr {
        // A lambda that is given for a parameter of a function type may leave out its own parameters' types.
        let param = |argument: &Expr| match argument.kind {
            Kind::Lambda(_) => Type::function(vec![ELEMENT], ELEMENT),
            _ => ELEMENT,
        };
        let signature = Type::function(arguments.iter().map(param).collect(), result.clone());
        let callee = Box::new(Expr::name(&format!("Seq::{name}"), &signature));
        Kind::Call { callee, arguments, piped: self.random.chance(70) }.typed(result)
    }

    /// Anything iterable but a bounded array, which converts only where a plain one is expected.
    fn source(&mut self) -> Expr {
        let at_hand = self.known(|this, known| this.is_iterable(&known.ty) && !matches!(known.ty, Type::Bounded(..)));
        let item = if self.random.chance(40) { INT } else { self.any_type() };
        let items = |this: &mut Self| (0..3).map(|_| this.expr(&item, 0)).collect();
        match (self.random.below(12), at_hand) {
            (0..=2, Some(variable)) => variable,
            (3, _) => Expr::text("abcd"),
            (4, _) => Kind::List(items(self), None).typed(&item.clone().list()),
            (5, _) => Kind::Array(items(self)).typed(&item.clone().array()),
            (6..=8, _) if !item.is_generic() => {
                let items = items(self);
                self.finished_source(items)
            }
            (9, _) => self.keyed_source(),
            _ => {
                let ends = vec![self.small(-1, 1), self.small(2, 6)];
                self.seq_call("range", ends, &sequence_of(INT))
            }
        }
    }

    fn keyed_source(&mut self) -> Expr {
        let kind = self.random.pick(&[Container::Map, Container::Set, Container::Tree]);
        let ty = Type::Container(kind, if kind.has_keys() { vec![INT, Type::String] } else { vec![INT] });
        let items = [5, 2, 8].map(|key| match kind.has_keys() {
            true => Expr::tuple(vec![self.small(key, key + 2), self.literal(&Type::String)]),
            false => self.small(key, key + 2),
        });
        library_call(&kind.function("of_list"), vec![Kind::List(items.into(), None).typed(&ty.item().list())], &ty)
    }

    /// A source and some stages. With depth, a stage may have another chain inside it.
    pub fn chain(&mut self, stages: usize, depth: usize) -> Expr {
        let source = self.source();
        (0..stages).fold(source, |source, _| self.stage(source, depth))
    }

    fn stage(&mut self, source: Expr, depth: usize) -> Expr {
        let (name, item) = (self.random.pick(&STAGES), source.ty.item());
        let inner_stages = self.random.below(depth + 1);
        let other = if self.random.chance(50) { item.clone() } else { self.any_type() };
        let (argument, given) = match name {
            "map" => (Some(self.observed(&item, |this| this.expr(&other, 1))), other),
            "filter_map" => (Some(self.observed(&item, |this| this.some_or_none(&other))), other),
            "filter" | "take_while" => (Some(self.observed(&item, Self::mostly_true)), item),
            "take" | "drop" => (Some(self.small(if name == "take" { 0 } else { -1 }, 3)), item),
            "flat_map" => {
                let function = self.observed(&item, |this| this.chain(inner_stages, 0));
                let given = function.ty.result().item();
                (Some(function), given)
            }
            "zip" => {
                let right = self.chain(inner_stages, 0);
                let given = Type::Tuple(vec![item, right.ty.item()]);
                (Some(right), given)
            }
            _ => (None, Type::Tuple(vec![INT, item])),
        };
        self.seq_call(name, [source].into_iter().chain(argument).collect(), &sequence_of(given))
    }

    /// A lambda of one item, which most often has an effect before it gives its value.
    fn observed(&mut self, item: &Type, value: impl FnOnce(&mut Self) -> Expr) -> Expr {
        self.scoped(|this| {
            // Its result's type is not yet known, so it has no `return`.
            this.scope.result = None;
            this.scope.loops.clear();
            let param = this.variable_in_sight(item);
            let effect = match this.random.below(10) {
                0..=3 => Some(Stmt::print(param.clone())),
                4 | 5 => Some(this.assignment(0)),
                6 => Some(Stmt::when(this.test(0), vec![Stmt::Expr(this.raise(&Type::Void))])),
                _ => None,
            };
            let value = value(this);
            let result = value.ty.clone();
            let body = Body::Expr(effect.into_iter().fold(value, |value, effect| value.in_block(vec![effect])));
            Expr::lambda(Function { terse: this.random.chance(70), ..function_of("", &[param], &result, body) })
        })
    }

    fn mostly_true(&mut self) -> Expr {
        match self.variable_of(&INT) {
            Some(number) if self.random.chance(60) => number.binary("%", Expr::int(3)).binary("!=", self.small(0, 2)),
            _ => self.test(0),
        }
    }

    fn some_or_none(&mut self, payload: &Type) -> Expr {
        let option = payload.clone().option();
        let (test, some) = (self.mostly_true(), Expr::construct("Some", self.expr(payload, 0), &option));
        test.choose(some, Kind::Construct("None".into(), None).typed(&option))
    }

    /// Any type can come from folding a short chain.
    pub fn folded(&mut self, ty: &Type, _: usize) -> Option<Expr> {
        let chain = (self.budget > 10).then(|| self.chain(1, 0))?;
        Some(self.fold(chain, ty))
    }

    fn fold(&mut self, chain: Expr, ty: &Type) -> Expr {
        let (start, step) = (self.expr(ty, 0), self.function(&[ty.clone(), chain.ty.item()], ty, 1));
        self.seq_call("fold", vec![chain, start, Expr::lambda(step)], ty)
    }

    /// Runs a chain to its end or part of the way, with a function of `Seq` or with a loop.
    fn consume(&mut self, chain: Expr) -> Stmt {
        let item = chain.ty.item();
        let tests = [("count", INT), ("any", Type::Bool), ("all", Type::Bool), ("find", item.clone().option())];
        Stmt::print(match self.random.below(10) {
            0..=2 => {
                let header = |this: &mut Self| Header::Each(this.sure_pattern(&item), chain);
                return self.repeat(header, |this| {
                    [this.statements(0), this.conditional_jump(0).unwrap_or_default()].concat()
                });
            }
            3 | 4 => {
                let ((name, result), test) = (self.random.pick(&tests), self.observed(&item, Self::mostly_true));
                self.seq_call(name, vec![chain, test], &result)
            }
            5 => {
                let ty = self.any_type();
                self.fold(chain, &ty)
            }
            6 | 7 if item == INT => self.seq_call("sum", vec![chain], &INT),
            8 => self.seq_call("to_array", vec![chain], &item.array()),
            _ => self.seq_call("to_list", vec![chain], &item.list()),
        })
    }

    /// Each stage has a loop of its own, and also a `step`. Only under a `zip` is the `step` used.
    fn pulled(&mut self, chain: Expr) -> Expr {
        let ends = vec![Expr::int(0), self.small(2, 9)];
        let mut sides = vec![chain, self.seq_call("range", ends, &sequence_of(INT))];
        self.random.shuffle(&mut sides);
        let pair = Type::Tuple(sides.iter().map(|side| side.ty.item()).collect());
        self.seq_call("zip", sides, &sequence_of(pair))
    }

    /// A chain is run where it is made, or else kept in a variable and run twice.
    pub fn sequence(&mut self, block: &mut Block) {
        let stages = self.random.pick(&[1, 2, 2, 3]);
        let mut chain = self.chain(stages, 1);
        if self.random.chance(30) {
            chain = self.pulled(chain);
        }
        if self.random.chance(75) {
            return block.push(self.consume(chain));
        }
        let kept = self.private("v", &chain.ty);
        block.push(Stmt::Let { pattern: binding(&kept), value: chain, otherwise: None });
        block.extend([kept.clone(), kept].map(|chain| self.consume(chain)));
    }
}
