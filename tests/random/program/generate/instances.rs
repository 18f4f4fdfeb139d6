//! Instances of the traits behind printing, comparison and arithmetic. A type gets them as it is declared, so every
//! expression and scenario meets them. They read nothing but their parameters.

use super::super::tree::{Arm, Block, Body, Expr, Function, Instance, Kind, Pattern, Stmt};
use super::super::types::{Constraint, Container, ELEMENT, Form, INT, Type};
use super::Generator;
use super::helpers::{binding, fail_when, function_of, library_call, returning};

impl Generator {
    /// `own` is the type as its members see it.
    pub fn equip(&mut self, index: usize, own: &Type) {
        if self.random.chance(20) {
            self.printable(index, own);
        }
        if self.random.chance(20) {
            self.keyed(index, own);
        }
        if self.program.declarations.form(own) != Some(Form::Union) && self.random.chance(25) {
            self.arithmetic_instances(index, own);
        }
    }

    pub fn add_instance(&mut self, index: usize, of: &str, types: Vec<Type>, functions: Vec<Function>) {
        self.program.declarations.0[index].instances.push(Instance { of: of.into(), types, functions });
    }

    /// A function that gives the value after the effects, with or without annotations.
    pub fn instance_function(&mut self, name: &str, params: &[Expr], effects: Block, value: Expr) -> Function {
        let result = value.ty.clone();
        let body = if effects.is_empty() { Body::Expr(value) } else { returning(effects, value) };
        Function { terse: self.random.chance(70), ..function_of(name, params, &result, body) }
    }

    /// Now and then, a statement that shows that the function has run.
    pub fn trace(&mut self, percent: usize, name: &str) -> Block {
        self.random.chance(percent).then(|| Stmt::print(Expr::text(name))).into_iter().collect()
    }

    /// An expression made from a value's fields, or else from the position and payload of its constructor.
    fn by_parts(&mut self, value: &Expr, make: fn(&mut Self, usize, Vec<Expr>) -> Expr) -> Expr {
        let members = self.program.declarations.members(&value.ty);
        if self.program.declarations.form(&value.ty) != Some(Form::Union) {
            return make(self, 0, members.iter().map(|field| value.clone().field(&field.name, &field.ty)).collect());
        }
        let mut arms = vec![];
        for (position, case) in members.into_iter().enumerate() {
            let payload = (case.ty != Type::Void).then(|| self.private("v", &case.ty));
            let pattern = Pattern::Construct(case.name, payload.as_ref().map(|it| Box::new(binding(it))));
            arms.push(Arm { pattern, guard: None, body: make(self, position, payload.into_iter().collect()) });
        }
        let ty = arms[0].body.ty.clone();
        Kind::Switch(Box::new(value.clone()), arms).typed(&ty)
    }

    /// Its `text` interpolates, and may print or raise, all while some other text is half written.
    fn printable(&mut self, index: usize, own: &Type) {
        let value = self.private("v", own);
        let text = self.by_parts(&value, |this, position, parts| {
            let mut pieces = vec![Expr::text(&format!("<{position}"))];
            for part in parts.into_iter().take(2) {
                pieces.extend([Expr::text(" "), if this.random.chance(20) { this.formatted(part) } else { part }]);
            }
            pieces.push(Expr::text(">"));
            Kind::Interpolation(pieces).typed(&Type::String)
        });
        let mut effects = self.trace(25, "text");
        let text = if self.random.chance(25) {
            let text = self.declare_private(&mut effects, text);
            let unlucky = text.clone().field("length", &INT).binary("%", Expr::int(3)).binary("==", Expr::int(0));
            effects.push(fail_when(unlucky, text.clone()));
            text
        } else {
            text
        };
        let function = self.instance_function("text", &[value], effects, text);
        self.add_instance(index, "printable", vec![own.clone()], vec![function]);
    }

    /// Its key leaves something out, so that values which differ can be equal.
    fn keyed(&mut self, index: usize, own: &Type) {
        let value = self.private("v", own);
        let key = match self.program.declarations.form(own) {
            Some(Form::Union) => self.by_parts(&value, |_, position, _| Expr::int(-(position as i128 / 2))),
            _ => match self.key_of_fields(index, &value) {
                Some(key) => key,
                None => return,
            },
        };
        let types = vec![own.clone(), key.ty.clone()];
        let function = self.instance_function("key", &[value], vec![], key);
        self.add_instance(index, "keyed", types, vec![function]);
    }

    fn key_of_fields(&mut self, index: usize, value: &Expr) -> Option<Expr> {
        let declarations = &self.program.declarations;
        let is_comparable = |ty: &Type| *ty == ELEMENT || declarations.satisfies(ty, Constraint::Equality);
        let mut fields = declarations.fields(&value.ty);
        fields.retain(|field| !field.ty.parts().contains(&&value.ty) && is_comparable(&field.ty));
        self.random.shuffle(&mut fields);
        fields.truncate(self.random.pick(&[1, 1, 2]));
        // A struct that is a key in a container must keep its key.
        let declaration = &mut self.program.declarations.0[index];
        for member in &mut declaration.members {
            member.constant = declaration.form == Form::Struct && fields.iter().any(|it| it.name == member.name);
        }
        let parts = fields.iter().map(|field| match value.clone().field(&field.name, &field.ty) {
            number if number.ty == INT => number.binary("%", Expr::int(3)),
            text if text.ty == Type::String => {
                Kind::Interpolation(vec![text.field("length", &INT)]).typed(&Type::String)
            }
            other => other,
        });
        let mut parts: Vec<_> = parts.collect();
        if parts.len() > 1 { Some(Expr::tuple(parts)) } else { parts.pop() }
    }

    fn arithmetic_instances(&mut self, index: usize, own: &Type) {
        let additive = [("add", "+"), ("subtract", "-")].map(|(name, operator)| self.fieldwise(own, name, operator));
        let value = self.private("v", own);
        let negated = self.each_field(own, |this, part| match part(&value) {
            part if this.operators(&part.ty).contains(&"-") => Kind::Unary("-", Box::new(part.clone())).typed(&part.ty),
            part => part,
        });
        let negate = self.instance_function("negate", &[value], vec![], negated);
        self.add_instance(index, "additive", vec![own.clone()], additive.into_iter().chain([negate]).collect());
        if self.random.chance(50) {
            let functions = [("multiply", "*"), ("divide", "/")].map(|(name, sign)| self.fieldwise(own, name, sign));
            self.add_instance(index, "multiplicative", vec![own.clone()], functions.into());
        }
    }

    /// Applies the operator to the fields that have it, and takes each other field from one side.
    fn fieldwise(&mut self, own: &Type, name: &str, operator: &'static str) -> Function {
        let sides = [(); 2].map(|()| self.private("v", own));
        let value = self.each_field(own, |this, part| match sides.each_ref().map(part) {
            [left, right] if this.operators(&left.ty).contains(&operator) => left.binary(operator, right),
            parts => this.random.pick(&parts),
        });
        let effects = self.trace(20, name);
        self.instance_function(name, &sides, effects, value)
    }

    /// A literal of the type. For each field, `make` is given the way to read that field.
    fn each_field(&mut self, own: &Type, make: impl Fn(&mut Self, &dyn Fn(&Expr) -> Expr) -> Expr) -> Expr {
        let fields = self.program.declarations.fields(own).into_iter();
        let fields = fields.map(|it| (it.name.clone(), make(self, &|owner| owner.clone().field(&it.name, &it.ty))));
        Kind::Fields(None, fields.collect()).typed(own)
    }

    /// A new record or struct with an instance of the trait, which `add` makes if chance has not.
    fn type_with(&mut self, of: &str, add: fn(&mut Self, usize, &Type)) -> Type {
        let ty = match self.random.chance(70) {
            true => self.record_type(),
            false => {
                let fields = vec![self.number_type(), self.any_type()];
                self.plain_type(Form::Struct, fields)
            }
        };
        let Type::Named(index, _) = ty else { unreachable!("it was just declared") };
        if !self.program.declarations.has_instance(&ty, of) {
            add(self, index, &ty.constructor());
        }
        self.palette.push(ty.clone());
        ty
    }

    /// Prints a `printable` value inside others. The last line shows whether a `text` that raised left anything behind.
    pub fn own_text(&mut self, block: &mut Block) {
        let ty = self.type_with("printable", Self::printable);
        let values = [(); 2].map(|()| {
            let value = self.build(&ty, 0);
            self.keep(block, value)
        });
        for _ in 0..2 {
            let list = Kind::List(values.to_vec(), None).typed(&ty.clone().list());
            let (first, other) = (self.random.pick(&values), self.subject(0));
            block.push(Stmt::print(match self.random.below(6) {
                0 => Expr::tuple(vec![other, list]),
                1 => library_call("Vec::of_list", vec![list], &Type::Container(Container::Vec, vec![ty.clone()])),
                2 => self.signature("show").call(vec![list], &Type::String).binary("+", Expr::text("!")),
                3 => self.held_in(Form::Struct, list).0,
                4 => Kind::Interpolation(vec![other, self.formatted(list)]).typed(&Type::String),
                _ => Kind::Interpolation(vec![other, first, self.insertion(1)]).typed(&Type::String),
            }));
        }
        block.push(Stmt::print(Kind::Interpolation(vec![self.small(0, 9)]).typed(&Type::String)));
    }

    /// Arithmetic on a type of the program's, directly and in a generic function that also serves numbers.
    pub fn own_operators(&mut self, block: &mut Block) {
        let ty = self.type_with("additive", Self::arithmetic_instances);
        let total = self.build(&ty, 0);
        let total = self.keep(block, total);
        block.push(self.repeat(Self::any_header, |this| vec![this.assignment_to(total.clone(), 1)]));

        let [left, right] = [(); 2].map(|()| self.private("v", &ELEMENT));
        let [inner, outer] = [(); 2].map(|()| self.operator(&ty).expect("it is additive"));
        let mixed = left.clone().binary(inner, right.clone()).binary(outer, left.clone());
        let mix = self.define("mix", &[left, right], &ELEMENT, Body::Expr(mixed));
        for first in [total, self.small(1, 9)] {
            let (ty, second) = (first.ty.clone(), self.expr(&first.ty, 1));
            block.push(Stmt::print(mix.clone().call(vec![first, second], &ty)));
        }
    }
}
