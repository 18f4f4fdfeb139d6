//! A program's own collections: a struct or record around an array, with instances for `c[k]`, `.length` and `for`.

use super::super::tree::{Block, Body, Expr, Function, Header, Kind, Pattern, Stmt};
use super::super::types::{Container, ELEMENT, Form, INT, Type};
use super::Generator;
use super::helpers::{binding, fail_when, function_of, library_call};

impl Generator {
    pub fn collection_type(&mut self) -> Type {
        let item = self.any_type();
        self.collection_of(item)
    }

    fn collection_of(&mut self, item: Type) -> Type {
        let form = self.random.pick(&[Form::Struct, Form::Record]);
        let (index, own, _) = self.declare_type("collection", form, true);
        self.add_fields(index, vec![ELEMENT.array()]);
        let collection = self.private("v", &own);
        let field = self.program.declarations.fields(&own).remove(0);
        let items = collection.clone().field(&field.name, &field.ty);

        let count = items.clone().field("length", &INT);
        let length = self.instance_function("length", std::slice::from_ref(&collection), vec![], count);
        self.add_instance(index, "counted", vec![own.clone()], vec![length]);
        self.index_instances(index, &collection, &items);
        self.iterable_instance(index, &collection, &items);
        own.at(&item)
    }

    fn index_instances(&mut self, index: usize, collection: &Expr, items: &Expr) {
        let (key, value) = (self.private("v", &INT), self.private("v", &ELEMENT));
        let position = if self.random.chance(50) { key.clone() } else { key.clone().binary("^", Expr::int(1)) };
        let element = items.clone().index(position);
        let types = vec![collection.ty.clone(), INT, ELEMENT];

        let effects = self.trace(20, "get");
        let get = self.instance_function("get", &[collection.clone(), key.clone()], effects, element.clone());
        self.add_instance(index, "indexable", types.clone(), vec![get]);

        let body = Body::Block([self.trace(40, "set"), vec![Stmt::assign(element, value.clone())]].concat());
        let set = function_of("set", &[collection.clone(), key, value], &Type::Void, body);
        self.add_instance(index, "assignable", types, vec![Function { terse: true, ..set }]);
    }

    /// A position is a number, alone or with a string that grows. A careless `step` raises at the end.
    fn iterable_instance(&mut self, index: usize, collection: &Expr, items: &Expr) {
        let (number, trail) = (self.private("n", &INT), self.private("v", &Type::String));
        let next_number = number.clone().binary("+", Expr::int(1));
        let (first, next, pattern) = match self.random.chance(70) {
            true => (Expr::int(0), next_number, binding(&number)),
            false => (
                Expr::tuple(vec![Expr::int(0), Expr::text("")]),
                Expr::tuple(vec![next_number, trail.clone().binary("+", Expr::text("."))]),
                Pattern::Tuple(vec![binding(&number), binding(&trail)]),
            ),
        };
        let (position, params) = (first.ty.clone(), std::slice::from_ref(collection));
        let effects = [self.trace(40, "start"), self.rare_failure("start", items)].concat();
        let start = self.instance_function("start", params, effects, first);

        let pair = Expr::tuple(vec![items.clone().index(number.clone()), next]);
        let option = pair.ty.clone().option();
        let more = number.binary(if self.random.chance(10) { "<=" } else { "<" }, items.clone().field("length", &INT));
        let found =
            more.choose(Expr::construct("Some", pair, &option), Kind::Construct("None".into(), None).typed(&option));
        let effects = self.trace(25, "step");
        let mut step = self.instance_function("step", params, effects, found);
        step.params.push((position.clone(), pattern));

        let effects = [self.trace(100, "finish"), self.rare_failure("finish", items)].concat();
        let finish = function_of("finish", params, &Type::Void, Body::Block(effects));
        let functions = [start, step].into_iter().chain(self.random.chance(80).then_some(finish)).collect();
        self.add_instance(index, "iterable", vec![collection.ty.clone(), position, ELEMENT], functions);
    }

    /// Now and then, a statement that raises for collections of one length.
    fn rare_failure(&mut self, name: &str, items: &Expr) -> Block {
        let is_unlucky = items.clone().field("length", &INT).binary("==", self.small(2, 3));
        self.random.chance(12).then(|| fail_when(is_unlucky, Expr::text(name))).into_iter().collect()
    }

    /// The items, in something that a loop must finish with: a collection, or a container that the loop locks.
    pub fn finished_source(&mut self, items: Vec<Expr>) -> Expr {
        let item = items[0].ty.clone();
        if let Some(kind) = self.random.pick(&[None, None, Some(Container::Vec), Some(Container::Deque)]) {
            let list = Kind::List(items, None).typed(&item.clone().list());
            return library_call(&kind.function("of_list"), vec![list], &Type::Container(kind, vec![item]));
        }
        let ty = self.collection_of(item);
        let field = self.program.declarations.fields(&ty).remove(0);
        Kind::Fields(None, vec![(field.name, Kind::Array(items).typed(&field.ty))]).typed(&ty)
    }

    /// For a container from `finished_source`, a statement that raises if a loop still has it locked.
    pub fn growth(source: &Expr) -> Option<Stmt> {
        let Type::Container(kind, _) = source.ty else { return None };
        let push = kind.function(if kind == Container::Vec { "push" } else { "push_back" });
        Some(Stmt::Expr(library_call(&push, vec![source.clone(), source.clone().index(Expr::int(0))], &Type::Void)))
    }

    /// Indexes and loops over a collection, here and in a generic function that also serves an array.
    pub fn collection_work(&mut self, block: &mut Block) {
        let item = self.any_type();
        let items: Vec<_> = (0..3).map(|_| self.expr(&item, 0)).collect();
        let array = Kind::Array(items.clone()).typed(&item.array());
        let source = self.finished_source(items);
        let source = self.keep(block, source);
        let element = self.element(source.clone(), 0);
        block.push(self.assignment_to(element, 1));
        let header = |this: &mut Self| Header::Each(this.sure_pattern(&source.ty.item()), source.clone());
        block.push(self.repeat(header, |this| this.statements(1)));
        block.extend(Self::growth(&source));
        block.push(Stmt::print(Expr::tuple(vec![source.clone().field("length", &INT), source.clone()])));
        if self.random.chance(50) {
            let visit = self.generic_visitor();
            block.extend([source, array].map(|source| Stmt::Expr(visit.clone().call(vec![source], &Type::Void))));
        }
    }

    /// A function of an `'a`, which it measures, indexes, and loops over until a `return`.
    fn generic_visitor(&mut self) -> Expr {
        let (source, item) = (self.private("v", &ELEMENT), self.private("v", &ELEMENT));
        let mut body = vec![];
        let left = self.declare_private(&mut body, source.clone().field("length", &INT));
        let stop = Stmt::when(left.clone().binary("==", self.small(0, 3)), vec![Stmt::Return(None)]);
        let turn = vec![Stmt::print(item.clone()), stop, Stmt::update(left, "-", Expr::int(1))];
        let [first, second] = [0, 1].map(|position| source.clone().index(Expr::int(position)));
        body.push(Stmt::assign(first, second));
        body.push(Stmt::Loop { label: None, header: Header::Each(binding(&item), source.clone()), body: turn });
        self.define("visit", &[source], &Type::Void, Body::Block(body))
    }
}
