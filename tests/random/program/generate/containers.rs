//! The standard containers: their types, literals and functions, and a scenario that works on one.

use super::super::tree::{Arm, Block, Body, Expr, Header, Kind, Pattern, Stmt};
use super::super::types::{Constraint, Container, ELEMENT, INT, Substitution, Type};
use super::Generator;
use super::helpers::library_call;

/// The functions that take a container of this type first. `'a` is any other type.
fn functions(ty: &Type, kind: Container) -> Vec<Expr> {
    use Container::{Buffer, Deque, Heap, Map, Set, Tree, Vec};
    let (own, item) = (|| ty.clone(), || ty.item());
    let parts = || ty.parts().into_iter().cloned();
    let key = || parts().next().unwrap_or(Type::Void);
    let value = || parts().next_back().unwrap_or(Type::Void);
    let visitor = |result| Type::function(parts().collect(), result);
    let step = Type::function([ELEMENT].into_iter().chain(parts()).collect(), ELEMENT);
    let changed = || if kind == Tree { own() } else { Type::Void };
    let table: [(&[Container], _, _, _); _] = [
        (&Container::ALL, "length", vec![], INT),
        (&Container::ALL, "is_empty", vec![], Type::Bool),
        (&[Vec, Map, Set, Deque, Heap, Buffer], "clear", vec![], Type::Void),
        (&[Vec, Map, Set, Heap], "copy", vec![], own()),
        (&[Vec, Map, Set, Deque, Heap, Tree], "to_list", vec![], item().list()),
        (&[Vec, Map, Set, Tree], "first", vec![], item().option()),
        (&[Vec, Tree], "last", vec![], item().option()),
        (&[Vec, Map, Set, Deque, Tree], "iter", vec![visitor(Type::Void)], Type::Void),
        (&[Vec, Map, Set, Tree], "filter", vec![visitor(Type::Bool)], own()),
        (&[Vec, Map, Set, Tree], "fold", vec![ELEMENT, step], ELEMENT),
        (&[Vec, Heap], "push", vec![item()], Type::Void),
        (&[Vec, Heap], "pop", vec![], item().option()),
        (&[Vec], "insert", vec![INT, item()], Type::Void),
        (&[Vec], "remove", vec![INT], item()),
        (&[Vec], "extend", vec![own()], Type::Void),
        (&[Vec], "reverse", vec![], Type::Void),
        (&[Heap], "peek", vec![], item().option()),
        (&[Deque], "push_front", vec![item()], Type::Void),
        (&[Deque], "push_back", vec![item()], Type::Void),
        (&[Deque], "pop_front", vec![], item().option()),
        (&[Deque], "pop_back", vec![], item().option()),
        (&[Deque], "peek_front", vec![], item().option()),
        (&[Deque], "peek_back", vec![], item().option()),
        (&[Map, Set, Tree], "add", parts().collect(), changed()),
        (&[Map, Set, Tree], "remove", vec![key()], changed()),
        (&[Map, Set, Tree], "contains", vec![key()], Type::Bool),
        (&[Map, Tree], "find", vec![key()], value().option()),
        (&[Map, Tree], "get_or", vec![key(), value()], value()),
        (&[Map, Tree], "keys", vec![], key().list()),
        (&[Map, Tree], "values", vec![], value().list()),
        (&[Tree], "merge", vec![own()], own()),
        (&[Buffer], "add", vec![Type::String], Type::Void),
        (&[Buffer], "add_char", vec![Type::Char], Type::Void),
        (&[Buffer], "add_value", vec![ELEMENT], Type::Void),
        (&[Buffer], "to_string", vec![], Type::String),
    ];
    let offered = table.into_iter().filter(|(kinds, ..)| kinds.contains(&kind));
    let signature = |params: std::vec::Vec<Type>, result| Type::function([vec![own()], params].concat(), result);
    offered.map(|(_, name, params, result)| Expr::name(&kind.function(name), &signature(params, result))).collect()
}

/// Whether a function adds to a container. Those are called more often, or most containers would end up empty.
fn adds(function: &Expr) -> bool {
    ["::add", "::push", "::insert"].iter().any(|start| function.as_name().contains(start))
}

/// Makes a call on the container. A result of the container's type replaces it, and any other is printed.
fn statement_for(call: Expr, container: &Expr) -> Stmt {
    match &call.ty {
        Type::Void => Stmt::Expr(call),
        ty if *ty == container.ty => Stmt::assign(container.clone(), call),
        _ => Stmt::print(call),
    }
}

impl Generator {
    pub fn container_type(&mut self) -> Type {
        let kind = self.random.pick(&Container::ALL);
        let key_constraint = match kind {
            Container::Buffer => return Type::Container(kind, vec![]),
            Container::Vec | Container::Deque => Constraint::Any,
            Container::Map | Container::Set => Constraint::Equality,
            Container::Heap | Container::Tree => Constraint::Ordered,
        };
        let key = if self.random.chance(25) { self.record_type() } else { self.any_type() };
        let key = Some(key).filter(|key| self.program.declarations.satisfies(key, key_constraint));
        let value = kind.has_keys().then(|| self.any_type());
        Type::Container(kind, [key.unwrap_or(INT)].into_iter().chain(value).collect())
    }

    pub fn container_literal(&mut self, ty: &Type, kind: Container, depth: usize) -> Expr {
        if kind == Container::Buffer || self.budget < -20 || self.random.chance(10) {
            return Expr::simplest(ty, &self.program.declarations).expect("a container can be empty");
        }
        library_call(&kind.function("of_list"), vec![self.build(&ty.item().list(), depth)], ty)
    }

    /// A call that gives the wanted type, on a container in sight.
    pub fn call_container(&mut self, wanted: &Type, depth: usize) -> Option<Expr> {
        let container = self.known(|_, known| matches!(known.ty, Type::Container(..)))?;
        self.call_on(container, Some(wanted), depth)
    }

    fn call_on(&mut self, container: Expr, wanted: Option<&Type>, depth: usize) -> Option<Expr> {
        let Type::Container(kind, _) = container.ty else { return None };
        let fitting = functions(&container.ty, kind).into_iter().filter_map(|function| {
            let mut substitution = Substitution::default();
            let fits =
                wanted.is_none_or(|ty| self.program.declarations.unify(function.ty.result(), ty, &mut substitution));
            fits.then_some((if adds(&function) { 4 } else { 1 }, (function, substitution)))
        });
        let (function, substitution) = self.random.weighted(&fitting.collect::<Vec<_>>())?;
        Some(self.instantiate(function, substitution, Some(container), depth))
    }

    /// Changes a container and asks about it, then compares it and prints it.
    pub fn container_work(&mut self, block: &mut Block) {
        let at_hand = self.known(|_, known| known.assignable && matches!(known.ty, Type::Container(..)));
        let container = at_hand.filter(|_| self.random.chance(50)).unwrap_or_else(|| {
            let ty = self.container_type();
            let value = self.build(&ty, 0);
            self.keep(block, value)
        });
        let earlier = self.keep(block, container.clone());
        if self.random.chance(50) {
            block.push(self.filling(&container));
        }
        for _ in 0..self.random.between(2, 5) {
            block.push(match self.random.below(12) {
                0 | 1 => self.repeat(Self::any_header, |this| vec![this.container_step(&container)]),
                2 | 3 => self.container_loop(&container),
                4 => Stmt::Churn,
                _ => self.container_step(&container),
            });
        }
        if self.program.declarations.satisfies(&container.ty, Constraint::Equality) {
            block.push(Stmt::print(container.clone().binary("==", earlier)));
        }
        self.print_container(container, block);
    }

    /// A loop that adds enough items for the container to grow several times.
    fn filling(&mut self, container: &Expr) -> Stmt {
        let Type::Container(kind, _) = container.ty else { unreachable!("it is a container") };
        let adders: Vec<_> = functions(&container.ty, kind).into_iter().filter(adds).collect();
        let (counter, end) = (self.private("n", &INT), self.small(6, 24));
        let header = |this: &mut Self| this.counted(counter.as_name(), Expr::int(0), end);
        self.repeat(header, |this| {
            // An item that is made from the counter is new on each turn, and young if it is a string.
            let mut body = vec![];
            let scattered = counter.clone().binary("*", Expr::int(7)).binary("%", Expr::int(23));
            match container.ty.parts().first() {
                Some(Type::String) => this.keep(&mut body, Kind::Interpolation(vec![scattered]).typed(&Type::String)),
                Some(number @ Type::Number(_)) => this.keep(&mut body, scattered.convert(number)),
                _ => this.keep(&mut body, scattered),
            };
            let adder = this.random.pick(&adders);
            let call = this.instantiate(adder, Substitution::default(), Some(container.clone()), 0);
            body.push(statement_for(call, container));
            body
        })
    }

    fn container_step(&mut self, container: &Expr) -> Stmt {
        let Type::Container(kind, parts) = &container.ty else { unreachable!("it is a container") };
        if kind.has_index() && self.random.chance(30) {
            let key = if kind.has_keys() { self.expr(&parts[0], 0) } else { self.small(0, 2) };
            let place = container.clone().index(key);
            let reads = *kind == Container::Tree || self.random.chance(30);
            return if reads { Stmt::print(place) } else { self.assignment_to(place, 1) };
        }
        if self.random.chance(8) {
            return Stmt::print(container.clone().field("length", &INT));
        }
        statement_for(self.call_on(container.clone(), None, 0).expect("a container has functions"), container)
    }

    /// A loop over the container, whose body may try to change it.
    fn container_loop(&mut self, container: &Expr) -> Stmt {
        if matches!(container.ty, Type::Container(Container::Heap | Container::Buffer, _)) {
            return self.container_step(container);
        }
        let header = |this: &mut Self| Header::Each(this.sure_pattern(&container.ty.item()), container.clone());
        let body = |this: &mut Self| {
            let mut body = this.statements(0);
            body.extend(this.random.chance(40).then(|| this.container_step(container)));
            body
        };
        let pattern = Pattern::Construct("Invalid_argument".into(), None);
        let refused = Arm { pattern, guard: None, body: vec![Stmt::print(Expr::text("refused"))] };
        Stmt::Try { body: vec![self.repeat(header, body)], arms: vec![refused], finally: None }
    }

    /// Prints it here, and perhaps from other functions too. Those may land in other units, which then share the code
    /// that the compiler derives for printing.
    fn print_container(&mut self, container: Expr, block: &mut Block) {
        let shown = match container.ty {
            // The order in which a heap prints is not specified.
            Type::Container(Container::Heap, _) => {
                let ty = container.ty.item().list();
                library_call("Heap::to_list", vec![container], &ty)
            }
            _ => container,
        };
        for _ in 0..self.random.pick(&[0, 2, 2]) {
            let param = self.private("v", &shown.ty);
            let labelled = Kind::Interpolation(vec![Expr::text(param.as_name()), Expr::text(" "), param.clone()]);
            let body = Body::Block(vec![Stmt::print(labelled.typed(&Type::String))]);
            let printer = self.define("report", &[param], &Type::Void, body);
            block.push(Stmt::Expr(self.opaque(printer).apply(vec![shown.clone()])));
        }
        block.push(Stmt::print(shown));
    }
}
