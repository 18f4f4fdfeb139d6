//! Finding the function that a trait stands for. The language's forms go by a value's declaration. A program's own
//! traits go by static types, since a function such as `empty()` has no value to go by.

use std::rc::Rc;

use super::super::tree::{Expr, Function, Kind};
use super::super::types::Type;
use super::Machine;
use super::value::{Flow, ILL_TYPED, Scope, Unusable, Value};

const TYPE_VARIABLE: &str = "'a";

/// The part of `actual` that stands where `generic` has `'a`.
fn type_argument<'t>(generic: &Type, actual: &'t Type) -> Option<&'t Type> {
    match generic {
        Type::Variable(0, _) => Some(actual),
        _ => generic.parts().into_iter().zip(actual.parts()).find_map(|(part, actual)| type_argument(part, actual)),
    }
}

/// What the callee's `'a` stands for in a call, in a scope that gives the caller's.
fn type_argument_of_call(call: &Expr, scope: &Scope) -> Option<Type> {
    let Kind::Call { callee, arguments, .. } = &call.kind else { return None };
    let mut pairs = callee.ty.parts().into_iter().zip(arguments.iter().chain([call]));
    let found = pairs.find_map(|(generic, actual)| type_argument(generic, &actual.ty))?;
    Some(match scope.find(TYPE_VARIABLE).map(|binding| binding.value.borrow().clone()) {
        Some(Value::Type(callers)) => found.at(&callers),
        _ => found.clone(),
    })
}

fn scope_of<'p>(argument: Option<&Type>) -> Scope<'p> {
    let mut scope = Scope::default();
    argument.inspect(|&ty| scope.bind(TYPE_VARIABLE, Value::Type(Rc::new(ty.clone()))));
    scope
}

fn named<'p>(functions: &'p [Function], name: &str) -> Option<&'p Function> {
    functions.iter().find(|function| function.name == name)
}

impl<'p> Machine<'p> {
    /// If a call names a top-level function or a trait's: the function that runs, and a scope with its `'a`. No
    /// variable ever has such a name.
    pub fn named_callee(&self, call: &Expr, scope: &Scope<'p>) -> Option<(&'p Function, Scope<'p>)> {
        let Kind::Call { callee, .. } = &call.kind else { return None };
        let name = callee.as_name();
        if let Some(function) = named(&self.program.functions, name) {
            return Some((function, scope_of(type_argument_of_call(call, scope).as_ref())));
        }
        let declared = self.program.traits.iter().find(|it| it.signatures().any(|own| own.as_name() == name))?;
        let subject = type_argument_of_call(call, scope)?;
        let instance = declared.instance(&subject)?;
        Some(match named(&instance.functions, name) {
            Some(own) => (own, scope_of(type_argument(&instance.types[0], &subject))),
            None => (named(&declared.defaults, name)?, scope_of(Some(&subject))),
        })
    }

    /// A function of a predeclared trait, if the value's type defines it.
    pub fn instance_function(&self, value: &Value<'p>, name: &str) -> Option<Value<'p>> {
        let declarations = &self.program.declarations.0;
        let declaration = match value {
            Value::Record(index, _) | Value::Struct(index, _) => &declarations[*index],
            Value::Variant(_, case, _) => {
                let mut equipped = declarations.iter().filter(|union| !union.instances.is_empty());
                equipped.find(|union| union.members.iter().any(|member| member.name == *case))?
            }
            _ => return None,
        };
        let function = declaration.instances.iter().find_map(|instance| named(&instance.functions, name))?;
        Some(Value::Closure(function, Scope::default()))
    }

    /// Calls a function of a predeclared trait, by the type of its first argument.
    pub fn call_instance(&mut self, name: &str, arguments: Vec<Value<'p>>) -> Flow<'p> {
        let Some(function) = self.instance_function(&arguments[0], name) else { return ILL_TYPED.into() };
        self.call(&function, arguments)
    }

    /// Runs code of instances where the language does not say how often it runs, so nothing may show that it did.
    pub fn silently<T>(&mut self, run: impl FnOnce(&mut Self) -> Flow<'p, T>) -> Flow<'p, T> {
        let written = self.output.len();
        let outcome = run(self);
        if self.output.len() == written { outcome } else { Unusable("an instance may print more than once").into() }
    }
}
