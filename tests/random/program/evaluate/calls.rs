//! Calls. A tail call ends its caller first, so that what only the caller held is dead.

use super::super::tree::{Body, Expr, Function, Kind};
use super::super::types::Type;
use super::value::{Flow, ILL_TYPED, Scope, Stop, Unusable, Value};
use super::{DEEPEST_CALL, Machine};

impl<'p> Machine<'p> {
    pub fn call(&mut self, callee: &Value<'p>, mut arguments: Vec<Value<'p>>) -> Flow<'p> {
        let (function, scope) = match callee {
            Value::Closure(function, scope) => (*function, scope.clone()),
            Value::Library(name) => return self.library(name, &arguments),
            Value::Constructor(name) => return self.variant(name, arguments.remove(0)),
            _ => return ILL_TYPED.into(),
        };
        if self.depth == DEEPEST_CALL {
            return Unusable("it recurses too deeply").into();
        }
        self.depth += 1;
        let caller_in_try = std::mem::take(&mut self.in_try);
        let mut outcome = self.run_function(function, scope, arguments);
        while let Err(Stop::TailCall(function, scope, arguments)) = outcome {
            outcome = self.run_function(function, scope, arguments);
        }
        self.in_try = caller_in_try;
        self.depth -= 1;
        outcome
    }

    fn run_function(&mut self, function: &'p Function, mut scope: Scope<'p>, arguments: Vec<Value<'p>>) -> Flow<'p> {
        for ((_, pattern), argument) in function.params.iter().zip(arguments) {
            self.matches(pattern, &argument, &mut scope);
        }
        let outcome = match &function.body {
            Body::Expr(body) => self.holding_temporaries(|this| this.result(body, &scope)),
            Body::Block(body) => self.block(body, &scope).and_then(|()| match function.result {
                Type::Void => Ok(Value::Void),
                _ => ILL_TYPED.into(),
            }),
        };
        match outcome {
            Err(Stop::Return(value)) => Ok(value),
            Err(Stop::Break(_) | Stop::Continue(_)) => ILL_TYPED.into(),
            outcome => outcome,
        }
    }

    /// Runs code that something waits to finish after, so that no call in it is a tail call.
    pub fn without_tail_calls<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let was_in_try = std::mem::replace(&mut self.in_try, true);
        let result = run(self);
        self.in_try = was_in_try;
        result
    }

    /// Evaluates what a function returns. Only a call of a top-level function is taken as a tail call, and only through
    /// `?:`. Missing the others makes the evaluator keep more than it need, which is safe.
    pub fn result(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Flow<'p> {
        match &expr.kind {
            Kind::Conditional(condition, then, otherwise) => {
                self.note_reached(expr)?;
                let branch = if self.expr(condition, scope)?.truth()? { then } else { otherwise };
                self.result(branch, scope)
            }
            Kind::Call { callee, arguments, .. }
                if !self.in_try
                    && let Some((function, types)) = self.named_callee(expr, scope) =>
            {
                self.note_reached(expr)?;
                self.note_reached(callee)?;
                Err(Stop::TailCall(function, types, self.all(arguments, scope)?))
            }
            _ => self.expr(expr, scope),
        }
    }
}
