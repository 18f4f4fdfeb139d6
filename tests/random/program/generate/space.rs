//! Large values that die in one way or another, with checks that the heap then holds no more than the live data.
//! Each block here uses no local variable from outside itself, so it can go into any function.

use super::super::tree::{Arm, Block, Body, Expr, Header, Kind, Pattern, Stmt};
use super::super::types::{Container, EXCEPTIONS, EXN, Form, INT, Member, Type};
use super::Generator;
use super::cargo::Load;
use super::helpers::{binding, count_to, in_scope, library_call, returning, zero};

/// Makes a value of the given type and lets it die. The number says how deeply more of these may nest inside.
type Lifetime = fn(&mut Generator, &Type, usize) -> Block;

const LIFETIMES: [(usize, Lifetime); 8] = [
    (2, |this, ty, depth| vec![in_scope(this.holding(ty, depth).0)]),
    (4, Generator::reassignment),
    (4, Generator::function_return),
    (6, Generator::tail_calls),
    (3, Generator::unwinding),
    (2, Generator::counted_loop),
    (2, Generator::abandoned_loop),
    (1, Generator::removal),
];

impl Generator {
    pub fn space(&mut self, block: &mut Block) {
        let lifetime = self.lifetime(1);
        block.push(in_scope(lifetime));
    }

    fn lifetime(&mut self, depth: usize) -> Block {
        let (ty, lifetime) = (self.cargo_type(), self.random.weighted(&LIFETIMES).expect("a weight is positive"));
        let mut block = lifetime(self, &ty, depth);
        // The print keeps the check from being a tail call, which would drop the frame that is under test.
        block.extend([Stmt::CheckSpace, Stmt::print(Expr::text("checked"))]);
        block
    }

    /// Declares a heavy variable and uses it. Gives the statements and the variable.
    fn holding(&mut self, ty: &Type, depth: usize) -> (Block, Expr) {
        let (mut block, value) = (vec![], self.cargo(ty, Load::Heavy));
        let variable = self.declare_private(&mut block, value);
        block.extend(self.using(&variable, depth));
        (block, variable)
    }

    /// Reads a value, most often after something that collects, which the value must survive.
    fn using(&mut self, cargo: &Expr, depth: usize) -> Block {
        let mut block = match self.random.below(6) {
            0 | 1 if depth > 0 => vec![in_scope(self.lifetime(depth - 1))],
            0..=4 => vec![Stmt::CheckSpace],
            _ => vec![],
        };
        block.push(Stmt::print(self.weigh(cargo.clone())));
        block
    }

    /// A local, a global, a field or an element gets a light value in place of a heavy one.
    fn reassignment(&mut self, ty: &Type, depth: usize) -> Block {
        let (mut block, heavy) = (vec![], self.cargo(ty, Load::Heavy));
        let place = match self.random.below(6) {
            0 => {
                let global = self.new_global(ty);
                block.push(Stmt::assign(global.clone(), heavy));
                global
            }
            1 => {
                let form = self.random.pick(&[Form::Struct, Form::Record]);
                let (holder, field) = self.held_in(form, heavy);
                self.declare_private(&mut block, holder).field(&field, ty)
            }
            2 => self.declare_private(&mut block, Kind::Array(vec![heavy]).typed(&ty.clone().array())).index(zero()),
            _ => self.declare_private(&mut block, heavy),
        };
        block.extend(self.using(&place, depth));
        let assignment = Stmt::assign(place.clone(), self.cargo(ty, Load::Light));
        block.push(if self.random.chance(50) { in_scope(vec![assignment]) } else { assignment });
        block.extend([Stmt::CheckSpace, Stmt::print(self.weigh(place))]);
        block
    }

    /// A function, which is often inlined, holds the value in a variable or a parameter.
    fn function_return(&mut self, ty: &Type, depth: usize) -> Block {
        let (params, arguments, (body, held)) = if self.random.chance(35) {
            let param = self.private("v", ty);
            (vec![param.clone()], vec![self.cargo(ty, Load::Heavy)], (self.using(&param, depth), param))
        } else {
            (vec![], vec![], self.holding(ty, depth))
        };
        let body = returning(body, self.weigh(held));
        let callee = self.define("hold", &params, &INT, body);
        vec![Stmt::print(self.opaque_by_chance(20, callee).apply(arguments))]
    }

    /// Functions that tail-call one another in a chain or a ring. Some take the value as a parameter and some do not.
    fn tail_calls(&mut self, ty: &Type, depth: usize) -> Block {
        let mut ring = vec![];
        for position in 0..self.random.pick(&[1, 2, 2, 2, 3]) {
            let takes_cargo = self.random.chance(if position == 0 { 80 } else { 30 });
            let params = if takes_cargo { vec![INT, ty.clone()] } else { vec![INT] };
            ring.push(self.private("pass", &Type::function(params, INT)));
        }
        let is_closed = self.random.chance(80);
        for (position, callee) in ring.iter().enumerate() {
            let next = ring.get(position + 1).or(is_closed.then_some(&ring[0]));
            self.define_link(callee, next, ty, depth.min(usize::from(position == 0)));
        }
        // The first call is a tail call too, since any other statement would hold its arguments to its end.
        let turns = self.small(2, 3);
        let first_call = self.tail_call(&ring[0], turns, ty);
        let start = self.define("start", &[], &INT, Body::Expr(first_call));
        vec![Stmt::print(self.opaque_by_chance(30, start).apply(vec![]))]
    }

    /// One function of the chain, whose first parameter counts the calls that are left.
    fn define_link(&mut self, callee: &Expr, next: Option<&Expr>, ty: &Type, depth: usize) {
        let Type::Function(types, _) = &callee.ty else { unreachable!("it is a function") };
        let params: Vec<_> = types.iter().map(|ty| self.private("v", ty)).collect();
        let mut body = vec![Stmt::CheckSpace];
        match params.get(1) {
            Some(cargo) => body.extend(self.using(cargo, depth)),
            None if self.random.chance(50) => body.extend(self.holding(ty, depth).0),
            None => {}
        }
        let (left, done) = (params[0].clone(), params[0].clone().binary("<=", Expr::int(0)));
        if let Some(cargo) = params.get(1).filter(|_| self.random.chance(40)) {
            // One turn on the spot, which passes the same value on.
            let again = callee.clone().apply(vec![Expr::int(2), cargo.clone()]);
            body.push(Stmt::when(left.clone().binary("==", Expr::int(3)), vec![Stmt::Return(Some(again))]));
        }
        let onward = next.map_or(zero(), |next| self.tail_call(next, left.clone().binary("-", Expr::int(1)), ty));
        self.define_named(callee, &params, returning(body, done.choose(left, onward)));
    }

    fn tail_call(&mut self, callee: &Expr, turns: Expr, ty: &Type) -> Expr {
        let takes_cargo = callee.ty.parts().len() == 3;
        let load = if self.random.chance(75) { Load::Heavy } else { Load::Light };
        callee.clone().apply([turns].into_iter().chain(takes_cargo.then(|| self.cargo(ty, load))).collect())
    }

    /// An exception leaves the scope or the function that holds the value, and may carry the value with it.
    fn unwinding(&mut self, ty: &Type, depth: usize) -> Block {
        let (mut body, held) = self.holding(ty, depth);
        let (name, carries) = (self.fresh("Oops"), self.random.chance(40));
        let payload = if carries { held.clone() } else { self.weigh(held.clone()) };
        self.program.declarations.0[EXCEPTIONS].members.push(Member::new(&name, payload.ty.clone()));
        let caught = self.private("v", &payload.ty);
        let exception = Kind::Construct(name.clone(), Some(Box::new(payload))).typed(&EXN);
        body.push(in_scope(vec![Stmt::Expr(Kind::Raise(Box::new(exception)).typed(&Type::Void))]));
        body.push(Stmt::print(self.weigh(held)));
        if self.random.chance(60) {
            let callee = self.define("fail", &[], &Type::Void, Body::Block(body));
            body = vec![Stmt::Expr(self.opaque_by_chance(30, callee).apply(vec![]))];
        }
        let handler =
            vec![Stmt::CheckSpace, Stmt::print(if carries { self.weigh(caught.clone()) } else { caught.clone() })];
        let pattern = Pattern::Construct(name, Some(Box::new(binding(&caught))));
        let finally = self.random.chance(30).then(|| vec![Stmt::CheckSpace]);
        vec![Stmt::Try { body, arms: vec![Arm { pattern, guard: None, body: handler }], finally }]
    }

    /// Each turn checks that the value of the turn before has gone.
    fn counted_loop(&mut self, ty: &Type, _: usize) -> Block {
        let mut body = [vec![Stmt::CheckSpace], self.holding(ty, 0).0].concat();
        let counter = self.private("n", &INT);
        if let Some(jump) = self.random.pick(&[None, Some(Stmt::Break(None)), Some(Stmt::Continue(None))]) {
            body.extend([Stmt::when(counter.clone().binary("==", zero()), vec![jump]), Stmt::print(counter.clone())]);
        }
        vec![count_to(&counter, self.small(2, 2), body)]
    }

    /// A loop over heavy items, which may stop before the last.
    fn abandoned_loop(&mut self, ty: &Type, _: usize) -> Block {
        let items = vec![self.cargo(ty, Load::Heavy), self.cargo(ty, Load::Heavy)];
        let source = match self.random.below(4) {
            0 => Kind::List(items, None).typed(&ty.clone().list()),
            1 => Kind::Array(items).typed(&ty.clone().array()),
            _ => self.finished_source(items),
        };
        let item = self.private("v", ty);
        let mut body = self.using(&item, 0);
        body.extend(self.random.chance(60).then(|| in_scope(vec![Stmt::Break(None)])));
        vec![Stmt::Loop { label: None, header: Header::Each(binding(&item), source), body }]
    }

    /// The value is taken out of a container that lives on.
    fn removal(&mut self, ty: &Type, _: usize) -> Block {
        let (kind, name) = self.random.pick(&[
            (Container::Vec, "pop"),
            (Container::Vec, "clear"),
            (Container::Deque, "pop_front"),
            (Container::Deque, "pop_back"),
            (Container::Deque, "clear"),
        ]);
        let (mut block, container) = self.holding(&Type::Container(kind, vec![ty.clone()]), 0);
        let result = if name == "clear" { Type::Void } else { ty.clone().option() };
        block.push(Stmt::Expr(library_call(&kind.function(name), vec![container.clone()], &result)));
        block.extend([Stmt::CheckSpace, Stmt::print(library_call(&kind.function("length"), vec![container], &INT))]);
        block
    }
}
