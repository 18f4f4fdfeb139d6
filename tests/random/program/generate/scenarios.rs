//! Runs of statements in `main`, each aimed at something in the compiler that chance alone would seldom reach.

use super::super::tree::{Block, Body, Expr, Function, Header, Kind, Pattern, Stmt};
use super::super::types::{Form, INT, Substitution, Type};
use super::Generator;
use super::helpers::{function_of, returning};

pub type Scenario = fn(&mut Generator, &mut Block);

const SCENARIOS: [(usize, Scenario); 37] = [
    (6, |this, block| block.push(this.declaration(3))),
    (14, |this, block| block.extend(this.statements(2))),
    (4, |this, block| block.push(this.try_statement(1))),
    (4, |this, block| block.push(this.switch_statement(1))),
    (4, Generator::numbers),
    (7, Generator::operand_order),
    (16, Generator::ways_out),
    (8, Generator::new_function),
    (9, Generator::rebuilding),
    (14, Generator::reshaping),
    (6, Generator::kernel),
    (5, Generator::recursion),
    (4, Generator::pipeline),
    (6, Generator::array_loop),
    (3, Generator::loop_capture),
    (5, Generator::aliasing),
    (4, Generator::old_to_young),
    (3, Generator::relay),
    (6, Generator::constants),
    (2, Generator::pipeline_with_effects),
    (7, Generator::offset_loop),
    (6, Generator::flat_arithmetic),
    (10, Generator::small_values),
    (12, Generator::container_work),
    (8, Generator::foreign_calls),
    (10, Generator::space),
    (3, Generator::finalizer),
    (14, Generator::deep_assignment),
    (4, Generator::record_comparisons),
    (6, Generator::own_text),
    (4, Generator::own_operators),
    (8, Generator::collection_work),
    (10, Generator::trait_calls),
    (3, Generator::trait_of_two_types),
    (3, Generator::formats),
    (3, Generator::handled_switch),
    (20, Generator::sequence),
];

pub fn thunk(value: Expr) -> Expr {
    let result = value.ty.clone();
    Expr::lambda(Function { name: String::new(), params: vec![], result, body: Body::Expr(value), terse: false })
}

impl Generator {
    pub fn scenario(&mut self) -> Scenario {
        self.random.weighted(&SCENARIOS).expect("a weight is positive")
    }

    fn numbers(&mut self, block: &mut Block) {
        for _ in 0..3 {
            let (from, to) = (self.number_type(), self.number_type());
            let value = match self.random.below(4) {
                0 => self.build(&from, 0).convert(&to),
                1 => self.arithmetic(&from, 0).convert(&to),
                2 => self.arithmetic(&from, 0).binary(self.random.pick(&["<", ">=", "=="]), self.build(&from, 0)),
                _ => self.arithmetic(&from, 1),
            };
            block.push(Stmt::print(value));
        }
    }

    /// Operations on constants, each once for the compiler to fold and once for the program to work out.
    fn constants(&mut self, block: &mut Block) {
        let mut results = vec![];
        for _ in 0..6 {
            let ty = self.number_type();
            let (left, operator) = (self.literal(&ty), self.operator(&ty).expect("a number has operators"));
            let right = match operator {
                "<<" | ">>" => Expr::int(self.random.pick(&[-1, 0, 7, 8, 9, 15, 17, 31, 32, 33, 63, 64, 65])),
                "/" | "%" if matches!(ty, Type::Number(number) if number.least() < 0) => {
                    Expr::whole(self.random.pick(&[-1, -1, -2, 2, 7]), &ty)
                }
                "/" | "%" => Expr::whole(self.random.between(1, 9), &ty),
                _ => self.literal(&ty),
            };
            let wanted = if self.random.chance(40) { self.number_type() } else { ty };
            let hidden = match self.random.below(3) {
                0 => left.clone().binary(operator, self.disguise(right.clone())),
                _ => self.disguise(left.clone()).binary(operator, right.clone()),
            };
            for result in [left.binary(operator, right), hidden] {
                results.extend([result.convert(&wanted), Expr::text(" ")]);
            }
        }
        block.push(Stmt::print(Kind::Interpolation(results).typed(&Type::String)));
    }

    /// Reads a place on both sides of an operand that assigns to it.
    fn operand_order(&mut self, block: &mut Block) {
        let Some(place) = self.target(0) else { return };
        let ty = place.ty.clone();
        let call = self.spoiling(&place, &ty, block);
        let operands = vec![place.clone(), call.clone(), place.clone()];
        let value = match (self.random.below(6), self.operator(&ty)) {
            (0, Some(operator)) => {
                block.push(Stmt::update(place.clone(), operator, call));
                place
            }
            (1 | 2, Some(operator)) => place.binary(operator, call),
            (0 | 3, _) => {
                let callee = self.top_level_function(&[ty.clone(), ty.clone(), ty.clone()], &ty, None, 0);
                callee.call(operands, &ty)
            }
            (1, _) => Kind::List(operands, None).typed(&ty.list()),
            (4, _) => Kind::Array(operands).typed(&ty.array()),
            _ => Kind::Tuple(operands).typed(&Type::Tuple(vec![ty; 3])),
        };
        block.push(Stmt::print(value));
    }

    /// An operand that first assigns to the place: a `do` block, or a call of a function that is added to `block`.
    pub fn spoiling(&mut self, place: &Expr, ty: &Type, block: &mut Block) -> Expr {
        let (spoil, value) = (vec![self.assignment_to(place.clone(), 0)], self.expr(ty, 0));
        if self.random.chance(60) {
            return value.in_block(spoil);
        }
        let spoil = function_of(&self.fresh("spoil"), &[], ty, returning(spoil, value));
        let call = self.bind(&spoil.name, &spoil.ty(), false).apply(vec![]);
        block.push(Stmt::Functions(vec![spoil]));
        call
    }

    /// Called twice, so that it is not simply inlined at its only use.
    fn new_function(&mut self, block: &mut Block) {
        let ty = self.any_type();
        block.extend(self.call_new(&ty, 2).map(Stmt::print));
        block.extend(self.call_method(&ty, 1).map(Stmt::print));
        let latest = self.signatures.last().expect("the library is there").clone();
        let again = self.instantiate(latest, Substitution::default(), None, 1);
        block.push(if again.ty == Type::Void { Stmt::Expr(again) } else { Stmt::print(again) });
    }

    fn recursion(&mut self, block: &mut Block) {
        let over = if self.random.chance(55) { INT } else { self.recursive_type() };
        let result = self.any_type();
        let callee = self.recursive(&over, &result, block);
        let first = if over == INT { self.small(2, 5) } else { self.expr(&over, 1) };
        block.push(Stmt::print(self.apply(&callee, first)));
    }

    fn array(&mut self, block: &mut Block) -> Expr {
        let at_hand = self.known(|_, known| matches!(known.ty, Type::Array(_) | Type::Bounded(..)));
        at_hand.filter(|_| self.random.chance(60)).unwrap_or_else(|| {
            let ty = self.any_type().array();
            let value = self.build(&ty, 0);
            self.keep(block, value)
        })
    }

    /// A counted loop over an array, whose range may be off by one, and whose body may change the array or the counter.
    fn array_loop(&mut self, block: &mut Block) {
        let array = self.array(block);
        let other = if self.random.chance(30) { self.array(block) } else { array.clone() };
        let nudge = |this: &mut Self, bound: Expr| match this.random.below(12) {
            0 => bound.binary("-", Expr::int(1)),
            1 => bound.binary("+", Expr::int(1)),
            _ => bound,
        };
        let (low, end) = match array.ty {
            Type::Bounded(_, low, high) if self.random.chance(50) => (Expr::int(low), Expr::int(high + 1)),
            Type::Bounded(..) => {
                (array.clone().field("low", &INT), array.clone().field("high", &INT).binary("+", Expr::int(1)))
            }
            _ if self.random.chance(25) => (self.small(0, 1), self.small(2, 4)),
            _ => (Expr::int(0), array.clone().field("length", &INT)),
        };
        let (low, end, counter) = (nudge(self, low), nudge(self, end), self.fresh("n"));
        let body = |this: &mut Self| {
            let mut body = vec![];
            let index = Expr::name(&counter, &INT);
            match this.random.below(10) {
                0 => body.push(Stmt::update(index.clone(), "+", Expr::int(1))),
                1 => {
                    let assignable =
                        this.known(|_, it| it.assignable && it.ty == array.ty && matches!(it.ty, Type::Array(_)));
                    body.extend(assignable.map(|variable| this.assignment_to(variable, 0)));
                }
                2..=4 => body.extend(this.statement(0)),
                _ => {}
            }
            let read = other.clone().index(nudge(this, index.clone()));
            let read = this.keep(&mut body, read);
            let written = array.clone().index(nudge(this, index));
            body.push(if this.random.chance(75) { this.assignment_to(written, 1) } else { Stmt::print(read) });
            body
        };
        block.push(self.repeat(|this| this.counted(&counter, low, end), body));
        block.push(Stmt::print(array));
    }

    /// Closures made in a loop, and called twice each after it.
    fn loop_capture(&mut self, block: &mut Block) {
        let result = if self.random.chance(60) { INT } else { self.any_type() };
        let ty = Type::function(vec![], result.clone());
        let name = self.fresh("closures");
        let closures = Expr::name(&name, &ty.clone().list());
        block.push(Stmt::declare(&name, Kind::List(vec![], None).typed(&closures.ty)));
        block.push(self.repeat(Self::any_header, |this| {
            let mut body = if this.random.chance(50) { vec![this.declaration(0)] } else { vec![] };
            let longer = Kind::List(vec![this.build(&ty, 0)], Some(Box::new(closures.clone())));
            body.push(Stmt::assign(closures.clone(), longer.typed(&closures.ty)));
            body.extend(this.random.chance(40).then(|| this.assignment(0)));
            body
        }));
        let each = self.fresh("closure");
        let print = Stmt::print(Expr::name(&each, &ty).call(vec![], &result));
        block.push(Stmt::Loop {
            label: None,
            header: Header::Each(Pattern::Bind(each), closures),
            body: vec![print; 2],
        });
    }

    /// A record, struct, object or array, in a new variable.
    fn mutable_value(&mut self, block: &mut Block) -> Expr {
        let has_fields = |ty: &&Type| self.program.declarations.form(ty).is_some_and(|form| form != Form::Union);
        let with_fields: Vec<_> = self.palette.iter().filter(has_fields).collect();
        let ty = match self.random.any(&with_fields).cloned() {
            _ if self.random.chance(25) => self.any_type().array(),
            Some(ty) => ty,
            None => self.structure(),
        };
        let value = self.build(&ty, 1);
        self.keep(block, value)
    }

    /// Writes through one name for a mutable value and reads through another, with or without letting it escape.
    fn aliasing(&mut self, block: &mut Block) {
        let first = self.mutable_value(block);
        let second = match self.random.below(4) {
            0 => self.stash(&first, block),
            1 => first.clone(),
            _ => {
                let maybe_same = self.expr(&first.ty, 1);
                self.keep(block, maybe_same)
            }
        };
        let touch = |this: &mut Self, owner: &Expr| match this.random.any(&this.program.declarations.fields(&owner.ty))
        {
            Some(field) => owner.clone().field(&field.name, &field.ty),
            None if matches!(owner.ty, Type::Array(_)) => this.element(owner.clone(), 0),
            None => owner.clone(),
        };
        let change = |this: &mut Self| {
            let (target, seen) = (touch(this, &first), touch(this, &second));
            let mut body = vec![Stmt::print(seen.clone()), this.assignment_to(target, 1), Stmt::print(seen)];
            if this.random.chance(30) {
                let (older, newer) = (this.keep(&mut body, first.clone()), this.build(&first.ty, 1));
                body.extend([Stmt::assign(first.clone(), newer), Stmt::print(touch(this, &older))]);
            }
            body
        };
        let changes = if self.random.chance(50) { vec![self.repeat(Self::any_header, change)] } else { change(self) };
        block.extend(changes);
    }

    /// Each turn of a loop makes a struct or closure that the next turn still reads. Nothing else ever sees them, so
    /// only that stops them from sharing one place in the frame.
    fn relay(&mut self, block: &mut Block) {
        let holder = if self.random.chance(60) { Some(self.holder_of(&INT)) } else { None };
        let field = holder.as_ref().map(|holder| self.program.declarations.fields(holder).remove(0).name);
        let make = |value: Expr| match holder.as_ref().zip(field.as_ref()) {
            Some((holder, field)) => Kind::Fields(None, vec![(field.clone(), value)]).typed(holder),
            None => thunk(value),
        };
        let read =
            |cell: &Expr| field.as_ref().map_or(cell.clone().call(vec![], &INT), |it| cell.clone().field(it, &INT));
        let [earlier, fresh, counter] = ["v", "v", "n"].map(|stem| self.fresh(stem));
        let first = make(self.small(5, 9));
        let ty = first.ty.clone();
        block.push(Stmt::declare(&earlier, first));
        let (earlier, end) = (Expr::name(&earlier, &ty), self.small(3, 4));
        let body = |this: &mut Self| {
            let value = make(Expr::name(&counter, &INT).binary("*", this.small(2, 9)));
            let mut hand_over = Stmt::assign(earlier.clone(), Expr::name(&fresh, &ty));
            if this.random.chance(50) {
                hand_over = Stmt::when(this.test(0), vec![hand_over]);
            }
            vec![Stmt::declare(&fresh, value), Stmt::print(read(&earlier)), hand_over]
        };
        block.push(self.repeat(|this| this.counted(&counter, Expr::int(0), end), body));
        block.push(Stmt::print(read(&earlier)));
    }

    /// Stores fresh values in ones that have outlived a collection, and reads them after another. There are several,
    /// since a stale pointer on the stack may keep the last one alive.
    fn old_to_young(&mut self, block: &mut Block) {
        let ty = if self.random.chance(50) { Type::String } else { INT.list() };
        let counter = self.fresh("n");
        let turn = Expr::name(&counter, &INT);
        let young = match ty {
            Type::String => Kind::Interpolation(vec![turn.clone(), Expr::text("-"), self.subject(0)]).typed(&ty),
            _ => Kind::List(vec![turn.clone(), self.expr(&INT, 0)], None).typed(&ty),
        };
        let element = if self.random.chance(50) { self.holder_of(&ty) } else { ty.clone() };
        let first = Expr::simplest(&element, &self.program.declarations).expect("it is not generic");
        let holders = self.new_global(&element.clone().array());
        let place = match self.program.declarations.fields(&element).first() {
            Some(field) => holders.clone().index(turn).field(&field.name, &ty),
            None => holders.clone().index(turn),
        };
        let header = Header::Range { counter, low: Expr::int(0), high: self.small(3, 3), inclusive: false };
        block.extend([
            Stmt::assign(holders.clone(), Kind::Array(vec![first; 3]).typed(&holders.ty)),
            Stmt::Churn,
            Stmt::Loop { label: None, header, body: vec![Stmt::assign(place, young)] },
            Stmt::Churn,
            Stmt::print(holders),
        ]);
    }
}
