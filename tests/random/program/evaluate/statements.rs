//! Running statements.

use super::super::tree::{Arm, Block, Condition, Header, Stmt, Variable};
use super::super::types::{Declarations, Type};
use super::Machine;
use super::operators::convert;
use super::value::{Flow, ILL_TYPED, Scope, Stop, Unusable, Value};

fn zero<'p>(ty: &Type, declarations: &Declarations) -> Value<'p> {
    let zero = |ty: &Type| zero(ty, declarations);
    match ty {
        Type::Bool => Value::Bool(false),
        Type::String => Value::String([].into()),
        Type::List(_) => Value::List([].into()),
        Type::Array(_) => Value::array(vec![]),
        Type::Bounded(element, low, high) => Value::array((*low..=*high).map(|_| zero(element)).collect()),
        Type::Named(index, _) if declarations.is_record(ty) => {
            Value::Record(*index, declarations.members(ty).iter().map(|field| zero(&field.ty)).collect())
        }
        _ => convert(&Value::int(0), ty).unwrap_or(Value::Null),
    }
}

impl<'p> Machine<'p> {
    pub fn block(&mut self, block: &'p [Stmt], scope: &Scope<'p>) -> Flow<'p, ()> {
        let mut scope = scope.clone();
        block.iter().try_for_each(|statement| self.statement(statement, &mut scope))
    }

    pub fn first_value(&mut self, variable: &'p Variable, scope: &Scope<'p>) -> Flow<'p> {
        match &variable.value {
            Some(value) => self.expr(value, scope),
            None => Ok(zero(&variable.ty, &self.program.declarations)),
        }
    }

    pub fn statement(&mut self, statement: &'p Stmt, scope: &mut Scope<'p>) -> Flow<'p, ()> {
        self.spend(1)?;
        self.holding_temporaries(|this| this.perform(statement, scope))
    }

    /// Keeps the value of each expression alive until `run` ends.
    pub fn holding_temporaries<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = self.memory.temporaries.len();
        let result = run(self);
        self.memory.temporaries.truncate(earlier);
        result
    }

    fn perform(&mut self, statement: &'p Stmt, scope: &mut Scope<'p>) -> Flow<'p, ()> {
        match statement {
            Stmt::Declare(variable) => {
                let value = self.first_value(variable, scope)?;
                scope.bind(&variable.name, value);
            }
            Stmt::Let { pattern, value, otherwise } => {
                let value = self.expr(value, scope)?;
                let outer = scope.clone();
                if !self.matches(pattern, &value, scope) {
                    self.block(otherwise.as_deref().unwrap_or_default(), &outer)?;
                    return ILL_TYPED.into();
                }
            }
            Stmt::Functions(group) => {
                group.iter().for_each(|function| scope.bind(&function.name, Value::Void));
                for function in group {
                    scope
                        .find(&function.name)
                        .expect("just bound")
                        .value
                        .replace(Value::Closure(function, scope.clone()));
                }
            }
            Stmt::Assign { target, operator, value } => {
                let place = self.place(target, scope)?;
                let value = match operator {
                    None => self.expr(value, scope)?,
                    Some(operator) => {
                        let old = self.load(&place)?;
                        let right = self.expr(value, scope)?;
                        self.binary(operator, &old, &right)?
                    }
                };
                self.store(&place, value)?;
            }
            Stmt::Expr(expr) => drop(self.expr(expr, scope)?),
            Stmt::If { condition, then, otherwise } => match self.condition(condition, scope)? {
                Some(inner) => self.block(then, &inner)?,
                None => self.block(otherwise, scope)?,
            },
            Stmt::Loop { label, header, body } => self.repeat(label, header, body, scope)?,
            Stmt::Switch(subject, arms) => {
                let (body, inner) = self.switch(subject, arms, scope)?;
                self.block(body, &inner)?;
            }
            Stmt::Try { body, arms, finally } => {
                let finally = finally.as_deref().unwrap_or_default();
                self.without_tail_calls(|this| this.try_statement(body, arms, finally, scope))?;
            }
            Stmt::Return(None) => return Err(Stop::Return(Value::Void)),
            Stmt::Return(Some(value)) => match self.result(value, scope) {
                Err(Stop::Raise(Value::Variant(_, "Invalid_argument", _))) => {
                    return Unusable("a loop's container may be unlocked before or after a tail call").into();
                }
                outcome => return Err(Stop::Return(outcome?)),
            },
            Stmt::Break(label) => return Err(Stop::Break(label)),
            Stmt::Continue(label) => return Err(Stop::Continue(label)),
            Stmt::Churn => self.spend(super::FUEL / 6)?,
            Stmt::CheckSpace => self.check_space()?,
        }
        Ok(())
    }

    fn try_statement(
        &mut self,
        body: &'p [Stmt],
        arms: &'p [Arm<Block>],
        finally: &'p [Stmt],
        scope: &Scope<'p>,
    ) -> Flow<'p, ()> {
        let mut outcome = self.block(body, scope);
        if let Err(Stop::Raise(exception)) = &outcome {
            match self.select(exception, arms, scope) {
                Ok(Some((handler, inner))) => outcome = self.block(handler, &inner),
                Ok(None) => {}
                Err(stop) => outcome = Err(stop),
            }
        }
        if !matches!(outcome, Err(Stop::Unusable(_))) {
            self.block(finally, scope)?;
        }
        outcome
    }

    /// If the condition holds, the scope with whatever it binds.
    fn condition(&mut self, condition: &'p Condition, scope: &Scope<'p>) -> Flow<'p, Option<Scope<'p>>> {
        let value = self.expr(&condition.value, scope)?;
        let mut inner = scope.clone();
        let holds = match &condition.pattern {
            Some(pattern) => self.matches(pattern, &value, &mut inner),
            None => value.truth()?,
        };
        Ok(holds.then_some(inner))
    }

    /// Runs a loop's body once, and says whether the loop goes on.
    fn turn(&mut self, label: &Option<String>, body: &'p [Stmt], scope: &Scope<'p>) -> Flow<'p, bool> {
        self.spend(1)?;
        match self.block(body, scope) {
            Err(Stop::Break(target)) if target.is_none() || target == label => Ok(false),
            Err(Stop::Continue(target)) if target.is_none() || target == label => Ok(true),
            outcome => outcome.map(|()| true),
        }
    }

    fn repeat(
        &mut self,
        label: &Option<String>,
        header: &'p Header,
        body: &'p [Stmt],
        scope: &Scope<'p>,
    ) -> Flow<'p, ()> {
        let with = |name: &'p str, value| {
            let mut inner = scope.clone();
            inner.bind(name, value);
            inner
        };
        match header {
            Header::While(condition) => {
                while let Some(inner) = self.condition(condition, scope)?
                    && self.turn(label, body, &inner)?
                {}
            }
            Header::DoWhile(condition) => {
                while self.turn(label, body, scope)? && self.expr(condition, scope)?.truth()? {}
            }
            Header::For { counter, start, condition, step } => {
                let mut inner = with(counter, self.expr(start, scope)?);
                while self.expr(condition, &inner)?.truth()? && self.turn(label, body, &inner)? {
                    let copy = inner.find(counter).expect("just bound").value.borrow().clone();
                    inner = with(counter, copy);
                    self.statement(step, &mut inner)?;
                }
            }
            Header::Range { counter, low: start, high, inclusive } => {
                let (low, high) = (self.expr(start, scope)?.whole()?, self.expr(high, scope)?.whole()?);
                for value in low..high + i128::from(*inclusive) {
                    if !self.turn(label, body, &with(counter, convert(&Value::int(value), &start.ty)?))? {
                        break;
                    }
                }
            }
            Header::Each(pattern, source) => {
                let source = self.expr(source, scope)?;
                self.for_each(&source, &mut |this, item| {
                    let mut inner = scope.clone();
                    Ok(this.matches(pattern, &item, &mut inner) && this.turn(label, body, &inner)?)
                })?;
            }
            Header::Often => {
                self.spend(super::FUEL / 40)?;
                self.turn(label, body, scope)?;
            }
        }
        Ok(())
    }
}
