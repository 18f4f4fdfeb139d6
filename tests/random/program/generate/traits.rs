//! A program's own traits. An instance is written when a call first needs it, and so are those that it demands.

use super::super::tree::{Block, Body, Expr, Function, Instance, Kind, Stmt, Trait};
use super::super::types::{Constraint, ELEMENT, EXN, Form, Substitution, Type};
use super::Generator;
use super::helpers::{binding, function_of};

const SECOND: Type = Type::Variable(1, Constraint::Any);

fn params_of(function: &Expr) -> &[Type] {
    let Type::Function(params, _) = &function.ty else { unreachable!("a trait holds functions") };
    params
}

impl Generator {
    /// Its first function makes an `'a` from nothing, and each other one takes an `'a` first. Gives its position.
    pub fn new_trait(&mut self) -> usize {
        let mut required = vec![self.private("blank", &Type::function(vec![], ELEMENT))];
        required.extend((0..self.random.pick(&[1, 1, 2])).map(|_| self.trait_signature()).collect::<Vec<_>>());
        let name = self.fresh("trait");
        self.program.traits.push(Trait { name, types: vec![ELEMENT], required, defaults: vec![], instances: vec![] });
        let position = self.program.traits.len() - 1;
        if self.random.chance(60) {
            let signature = self.trait_signature();
            let default = self.aside(|this| this.demanding_function(position, &signature));
            self.program.traits[position].defaults.push(Function { terse: false, ..default });
        }
        position
    }

    fn trait_signature(&mut self) -> Expr {
        let [param, result] = [(); 2].map(|()| {
            let other = self.any_type();
            self.random.pick(&[ELEMENT, ELEMENT, ELEMENT.list(), ELEMENT.option(), other.clone(), other])
        });
        let params = [ELEMENT].into_iter().chain(self.random.chance(60).then_some(param)).collect();
        self.private("member", &Type::function(params, result))
    }

    /// Writes a small function of an instance or trait. Much of it may never run, so the scenario does not pay for it.
    fn aside(&mut self, write: impl FnOnce(&mut Self) -> Function) -> Function {
        let budget = std::mem::replace(&mut self.budget, 0);
        self.in_instance = true;
        let function = self.scoped(|this| {
            this.leave_locals();
            write(this)
        });
        (self.budget, self.in_instance) = (budget, false);
        function
    }

    /// A generic top-level function of this name and type, which calls the trait's functions at its `'a`.
    fn demanding_function(&mut self, position: usize, signature: &Expr) -> Function {
        let result = signature.ty.result();
        self.enter_function(result);
        let params: Vec<_> = params_of(signature).iter().map(|ty| self.variable_in_sight(ty)).collect();
        (self.scope.generic, self.scope.demand) = (Some(ELEMENT), Some(position));
        let mut body = vec![];
        if !params.iter().any(|param| param.ty == ELEMENT) {
            let blank = self.program.traits[position].required[0].clone().apply(vec![]);
            self.keep(&mut body, blank);
        }
        let calling = &mut |this: &mut Self| {
            let function = this.random.pick(&this.trait_functions(position));
            let call = this.instantiate(function, [Some(ELEMENT), None], None, 0);
            let seen = this.variable_in_sight(&call.ty);
            Kind::Let(binding(&seen), Box::new(call), Box::new(this.expr(result, 1))).typed(result)
        };
        // The parts of a list or union are the likeliest things to call them on.
        let value = match params.first().filter(|first| self.cases(&first.ty) > 0) {
            Some(first) => Kind::Switch(Box::new(first.clone()), self.arms(&first.ty, calling)).typed(result),
            None => calling(self),
        };
        self.instance_function(signature.as_name(), &params, body, value)
    }

    /// The trait's functions and, outside instances, the generic functions that demand it.
    fn trait_functions(&self, position: usize) -> Vec<Expr> {
        let demanding = self.demanding.iter().filter(|(demanded, _)| *demanded == position && !self.in_instance);
        self.program.traits[position].signatures().chain(demanding.map(|(_, function)| function.clone())).collect()
    }

    /// Whether the trait can be used at this type here. Writes the instances that this takes.
    fn provide(&mut self, position: usize, ty: &Type) -> bool {
        let is_possible = match ty {
            Type::Variable(..) => return self.scope.demand == Some(position),
            Type::Bool | Type::Char | Type::String | Type::Number(_) | Type::List(_) | Type::Array(_) => true,
            Type::Named(..) => *ty != EXN && !matches!(self.program.declarations.form(ty), Some(Form::Class { .. })),
            _ => false,
        };
        // An instance for `result` would need a second type variable.
        let is_possible = is_possible && ty.constructor() != ELEMENT.or_error() && !self.in_instance;
        if !is_possible || !ty.parts().into_iter().all(|part| self.provide(position, part)) {
            return false;
        }
        if self.program.traits[position].instance(ty).is_none() {
            self.write_instance(position, ty.constructor());
        }
        true
    }

    fn write_instance(&mut self, position: usize, head: Type) {
        let declared = self.program.traits[position].clone();
        let count = declared.required.len() + self.random.pick(&[0, 0, declared.defaults.len()]);
        let functions = declared.signatures().take(count).map(|signature| {
            let signature = Expr::name(signature.as_name(), &signature.ty.at(&head));
            self.aside(|this| match head.is_generic() {
                true => this.demanding_function(position, &signature),
                false => this.function_like(&signature),
            })
        });
        let functions = functions.collect();
        self.program.traits[position].instances.push(Instance { of: declared.name, types: vec![head], functions });
    }

    fn function_like(&mut self, signature: &Expr) -> Function {
        Function { name: signature.as_name().into(), ..self.function(params_of(signature), signature.ty.result(), 1) }
    }

    fn any_trait(&mut self) -> Option<usize> {
        let traits = &self.program.traits;
        let positions: Vec<_> = (0..traits.len()).filter(|&at| traits[at].types.len() == 1).collect();
        self.scope.demand.or_else(|| self.random.any(&positions))
    }

    pub fn call_trait(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        let position = self.any_trait()?;
        let function = self.random.pick(&self.trait_functions(position));
        let mut substitution = Substitution::default();
        self.program.declarations.unify(function.ty.result(), ty, &mut substitution).then_some(())?;
        let subject = substitution[0].take().unwrap_or_else(|| self.any_type());
        self.provide(position, &subject).then(|| self.instantiate(function, [Some(subject), None], None, depth))
    }

    /// Calls a trait's functions, and generic functions that demand it, at a type and at others made from it.
    pub fn trait_calls(&mut self, block: &mut Block) {
        let position = self.any_trait().unwrap_or_else(|| self.new_trait());
        for _ in 0..self.random.between(1, 2) {
            let signature = Expr::name(&self.fresh("generic"), &self.trait_signature().ty);
            let function = self.scoped(|this| {
                this.leave_locals();
                this.demanding_function(position, &signature)
            });
            self.program.functions.push(function);
            self.demanding.push((position, signature));
        }
        let mut subject = self.any_type();
        for turn in 0..3 {
            let functions = self.trait_functions(position);
            let function =
                if turn == 1 { self.random.pick(&functions) } else { functions[functions.len() - 1].clone() };
            if self.provide(position, &subject) {
                block.push(Stmt::print(self.instantiate(function, [Some(subject.clone()), None], None, 0)));
            }
            subject = self.random.pick(&[subject.clone().list(), subject.clone().option(), subject]);
        }
    }

    /// A trait whose first type decides its second, and a generic function whose signature does not mention that.
    pub fn trait_of_two_types(&mut self, block: &mut Block) {
        let take = self.private("take", &Type::function(vec![ELEMENT], SECOND));
        let put = self.private("put", &Type::function(vec![ELEMENT, SECOND], ELEMENT));
        let (name, mut subjects) = (self.fresh("trait"), vec![self.basic_type(), self.basic_type()]);
        subjects.dedup();
        let mut instances = vec![];
        for subject in &subjects {
            let types = vec![subject.clone(), self.any_type()];
            let actual =
                &mut |part: &Type| if let Type::Variable(at, _) = part { Some(types[*at].clone()) } else { None };
            let signatures = [&take, &put].map(|it| Expr::name(it.as_name(), &it.ty.replace(actual)));
            let functions = signatures.map(|signature| self.aside(|this| this.function_like(&signature)));
            instances.push(Instance { of: name.clone(), types, functions: functions.into() });
        }
        let value = self.private("v", &ELEMENT);
        let round_trip = put.clone().apply(vec![value.clone(), take.clone().apply(vec![value.clone()])]);
        let round_trip = self.define("round", &[value], &ELEMENT, Body::Expr(round_trip));
        for instance in &instances {
            let mut value = self.expr(&instance.types[0], 0);
            for _ in 0..self.random.below(3) {
                let option = value.ty.clone().option();
                value = Expr::construct("Some", value, &option);
            }
            let ty = value.ty.clone();
            let changed = round_trip.clone().call(vec![value], &ty);
            block.push(Stmt::print(take.clone().call(vec![changed], &instance.types[1])));
        }
        instances.push(self.forwarding_instance(&name, &take, &put));
        let (types, required) = (vec![ELEMENT, SECOND], vec![take, put]);
        self.program.traits.push(Trait { name, types, required, defaults: vec![], instances });
    }

    /// An option passes both functions on to its payload, whose instance so decides the second type.
    fn forwarding_instance(&mut self, name: &str, take: &Expr, put: &Expr) -> Instance {
        let (option, second) = (self.private("v", &ELEMENT.option()), self.private("v", &SECOND));
        let payload = self.signature("Option::get").call(vec![option.clone()], &ELEMENT);
        let taken = Body::Expr(take.clone().apply(vec![payload.clone()]));
        let replaced = Expr::construct("Some", put.clone().apply(vec![payload, second.clone()]), &option.ty);
        let functions = vec![
            function_of(take.as_name(), std::slice::from_ref(&option), &SECOND, taken),
            function_of(put.as_name(), &[option.clone(), second], &option.ty, Body::Expr(replaced)),
        ];
        Instance { of: name.into(), types: vec![option.ty, SECOND], functions }
    }
}
