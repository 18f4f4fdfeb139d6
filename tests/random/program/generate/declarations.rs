//! A program's types, exceptions, classes and globals.

use super::super::evaluate::evaluate;
use super::super::tree::{Body, Expr, Function, Kind, Pattern, Variable};
use super::super::types::{Declaration, ELEMENT, EXCEPTIONS, FLOAT, Form, INT, Member, Number, Type};
use super::{Generator, ZERO};

impl Generator {
    pub fn declarations(&mut self) {
        let arguments = Expr::name("Sys::args", &Type::function(vec![], Type::String.array()));
        let zero = arguments.call(vec![], &Type::String.array()).field("length", &INT).binary("/", Expr::int(100));
        self.program.globals.push(Variable { name: ZERO.into(), ty: INT, value: Some(zero), constant: false });
        self.palette = vec![INT, self.basic_type(), self.basic_type()];
        if self.random.chance(40) {
            self.global();
        }
        for _ in 0..self.random.between(2, 4) {
            let ty = match self.random.below(21) {
                0..=2 => self.union(),
                3..=5 => self.structure(),
                6 if self.methods.is_empty() => self.classes(),
                7 | 8 => self.any_type().list(),
                9 => self.container_type(),
                10..=13 => self.record_type(),
                14 => self.collection_type(),
                _ => self.compound_type(),
            };
            self.palette.push(ty);
        }
        for _ in 0..self.random.below(3) {
            let payload = if self.random.chance(30) { Type::Void } else { self.any_type() };
            let exception = Member::new(self.fresh("Oops"), payload);
            self.program.declarations.0[EXCEPTIONS].members.push(exception);
        }
        for _ in 0..self.random.below(3) {
            self.global();
        }
        // Instances use globals freely, so no initialiser may reach one.
        if self.random.chance(25) {
            self.new_trait();
        }
    }

    pub fn integer_type(&mut self) -> Type {
        if self.random.chance(30) { INT } else { Type::Number(self.random.pick(&Number::INTEGERS)) }
    }

    pub fn number_type(&mut self) -> Type {
        match self.random.below(10) {
            0..=2 => FLOAT,
            3 => Type::Number(Number::F32),
            _ => self.integer_type(),
        }
    }

    pub fn basic_type(&mut self) -> Type {
        match self.random.below(10) {
            0 => Type::Bool,
            1 => Type::Char,
            2 | 3 => Type::String,
            _ => self.number_type(),
        }
    }

    pub fn any_type(&mut self) -> Type {
        match &self.scope.generic {
            Some(generic) if self.random.chance(35) => generic.clone(),
            _ if self.random.chance(6) => self.basic_type(),
            _ => self.random.pick(&self.palette),
        }
    }

    pub fn compound_type(&mut self) -> Type {
        match self.random.below(10) {
            0..=2 => self.tuple_type(),
            3 => self.any_type().list(),
            4 | 5 => self.any_type().array(),
            6 => self.any_type().option(),
            7 => self.any_type().or_error(),
            _ => {
                let params = (0..self.random.below(3)).map(|_| self.any_type()).collect();
                Type::function(params, if self.random.chance(15) { Type::Void } else { self.any_type() })
            }
        }
    }

    fn tuple_type(&mut self) -> Type {
        Type::Tuple((0..self.random.pick(&[2, 2, 2, 3])).map(|_| self.any_type()).collect())
    }

    /// Starts a declaration. Gives its index, its type as its members see it, and a type for the program to use.
    pub fn declare_type(&mut self, stem: &str, form: Form, generic: bool) -> (usize, Type, Type) {
        let index = self.program.declarations.0.len();
        let name = self.fresh(stem);
        let declaration = Declaration { name, form, generic, members: vec![], methods: vec![], instances: vec![] };
        self.program.declarations.0.push(declaration);
        let argument = generic.then(|| Box::new(self.any_type()));
        (index, Type::Named(index, generic.then(|| Box::new(ELEMENT))), Type::Named(index, argument))
    }

    fn union(&mut self) -> Type {
        let recursive = self.random.chance(50);
        self.union_of(recursive)
    }

    pub fn union_of(&mut self, recursive: bool) -> Type {
        let generic = self.random.chance(25);
        let (index, own, used) = self.declare_type("union", Form::Union, generic);
        for position in 0..self.random.pick(&[2, 2, 3, 3, 4]) {
            let item = if generic { ELEMENT } else { self.any_type() };
            let payload = match self.random.below(5) {
                _ if recursive && (position == 1 || position > 1 && self.random.chance(40)) => {
                    let mut parts = vec![own.clone(), item, own.clone(), self.any_type()];
                    parts.truncate(self.random.pick(&[1, 2, 2, 3, 3, 3, 4]));
                    self.random.shuffle(&mut parts);
                    if parts.len() == 1 { own.clone() } else { Type::Tuple(parts) }
                }
                0 | 1 => Type::Void,
                2 => Type::Tuple(vec![item, self.any_type()]),
                _ => item,
            };
            let constructor = Member::new(self.fresh("Case"), payload);
            self.program.declarations.0[index].members.push(constructor);
        }
        self.equip(index, &own);
        used
    }

    /// A tree of integers whose first constructor is bare, with up to three kinds of node.
    pub fn tree_type(&mut self) -> Type {
        let (index, own, _) = self.declare_type("union", Form::Union, false);
        let shapes = [
            vec![own.clone(), INT, own.clone()],
            vec![INT, own.clone()],
            vec![own.clone(), own.clone(), INT],
            vec![INT, own.clone(), INT, own.clone()],
        ];
        let mut payloads = vec![Type::Void, Type::Tuple(self.random.pick(&shapes))];
        match self.random.below(5) {
            0 | 1 => payloads.push(payloads[1].clone()),
            2 => payloads.push(self.random.pick(&[own.clone(), Type::Tuple(shapes[1].clone())])),
            _ => {}
        }
        for payload in payloads {
            let constructor = Member::new(self.fresh("Case"), payload);
            self.program.declarations.0[index].members.push(constructor);
        }
        own
    }

    pub fn add_fields(&mut self, index: usize, types: Vec<Type>) {
        for ty in types {
            // A literal names at least one field, or it could not be told from a block.
            let is_first = self.program.declarations.0[index].members.is_empty();
            let has_default = !is_first && matches!(ty, Type::Number(_) | Type::String) && self.random.chance(25);
            let default = has_default.then(|| self.literal(&ty));
            let field = Member { default, ..Member::new(self.fresh("field"), ty) };
            self.program.declarations.0[index].members.push(field);
        }
    }

    pub fn structure(&mut self) -> Type {
        let form = if self.random.chance(35) { Form::OptStruct } else { Form::Struct };
        let generic = self.random.chance(15);
        let (index, own, used) = self.declare_type("struct", form, generic);
        let mut types = vec![if generic { ELEMENT } else { self.any_type() }];
        types.extend((0..self.random.below(3)).map(|_| self.any_type()));
        types.extend((form == Form::OptStruct && self.random.chance(75)).then(|| own.clone()));
        self.add_fields(index, types);
        if form == Form::Struct {
            self.equip(index, &own);
        }
        used
    }

    /// A new struct or record with one field.
    pub fn holder_of(&mut self, field: &Type) -> Type {
        self.struct_or_record(vec![field.clone()])
    }

    pub fn struct_or_record(&mut self, fields: Vec<Type>) -> Type {
        let form = self.random.pick(&[Form::Struct, Form::Record]);
        self.plain_type(form, fields)
    }

    /// A new struct or record that is not generic and has no instance.
    pub fn plain_type(&mut self, form: Form, fields: Vec<Type>) -> Type {
        let (index, _, used) = self.declare_type(if form == Form::Record { "record" } else { "struct" }, form, false);
        self.add_fields(index, fields);
        used
    }

    fn classes(&mut self) -> Type {
        let root = self.program.declarations.0.len();
        let count = self.random.pick(&[1, 2, 2, 3, 3]);
        for class in root..root + count {
            let parent = (class > root).then(|| root + self.random.below(class - root));
            self.declare_type("class", Form::Class { parent }, false);
            let types = (0..self.random.between(i128::from(class == root), 2)).map(|_| self.any_type()).collect();
            self.add_fields(class, types);
        }
        for _ in 0..self.random.between(1, 2) {
            self.method(root, count);
        }
        if self.random.chance(50) {
            self.palette.push(Type::Named(root + count - 1, None));
        }
        self.palette.push(Type::Named(root, None));
        Type::Named(root, None)
    }

    fn method(&mut self, root: usize, count: usize) {
        let name = self.fresh("method");
        let params: Vec<_> = (0..self.random.below(3)).map(|_| self.any_type()).collect();
        let result = self.any_type();
        let ty = Type::function(params.clone(), result.clone());
        let dynamic = self.random.chance(85);
        for class in root..root + count {
            let word = match class == root {
                true if dynamic => "virtual ",
                true => "",
                false if dynamic && self.random.chance(65) => "override ",
                false => continue,
            };
            self.leave_locals();
            self.bind("this", &Type::Named(class, None), false);
            let mut method = Function { name: name.clone(), terse: false, ..self.function(&params, &result, 1) };
            if let Form::Class { parent: Some(parent) } = self.program.declarations.0[class].form
                && self.random.chance(50)
            {
                method = self.scoped(|this| {
                    let params = this.params(&params);
                    let inherited = this.call(Kind::Super(parent, name.clone()).typed(&ty), 1);
                    let seen = this.fresh("v");
                    this.bind(&seen, &result, true);
                    let body = Kind::Let(Pattern::Bind(seen), Box::new(inherited), Box::new(this.expr(&result, 1)));
                    Function { params, body: Body::Expr(body.typed(&result)), ..method }
                });
            }
            self.program.declarations.0[class].methods.push((word, method));
        }
        self.methods.push((root, name, ty));
    }

    fn global(&mut self) {
        self.leave_locals();
        self.attempt(|this| {
            let ty = this.any_type();
            let global = this.variable(ty, 1);
            this.program.globals.push(global);
            evaluate(&this.program).is_ok()
        });
        self.leave_locals();
    }
}
