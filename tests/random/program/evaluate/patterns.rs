//! Matching values against patterns, one arm after another.

use super::super::tree::{Arm, Expr, Literal, Pattern};
use super::Machine;
use super::value::{Flow, ILL_TYPED, Scope, Stop, Unusable, Value};

fn compare(value: &Value, literal: &Literal) -> Option<std::cmp::Ordering> {
    match (value, literal) {
        (Value::Integer(_, value), Literal::Int(literal)) => Some(value.cmp(literal)),
        (Value::Bool(value), Literal::Bool(literal)) => Some(value.cmp(literal)),
        (Value::Char(value), Literal::Char(literal)) => Some(value.cmp(literal)),
        (Value::String(value), Literal::String(literal)) => Some((**value).cmp(literal)),
        _ => None,
    }
}

fn reads_fields(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Fields(_) => true,
        Pattern::Tuple(parts) => parts.iter().any(reads_fields),
        Pattern::List(items, rest) => items.iter().chain(rest.as_deref()).any(reads_fields),
        Pattern::Construct(_, Some(inner)) | Pattern::As(inner, _) | Pattern::Raised(inner) => reads_fields(inner),
        Pattern::Or(left, right) => reads_fields(left) || reads_fields(right),
        _ => false,
    }
}

impl<'p> Machine<'p> {
    /// The arm that takes the subject's value, or the exception that it raises, and the scope of its body.
    pub fn switch<B>(
        &mut self,
        subject: &'p Expr,
        arms: &'p [Arm<B>],
        scope: &Scope<'p>,
    ) -> Flow<'p, (&'p B, Scope<'p>)> {
        let is_handler = |arm: &&Arm<B>| matches!(arm.pattern, Pattern::Raised(_));
        let (handlers, others): (Vec<_>, Vec<_>) = arms.iter().partition(is_handler);
        match self.without_tail_calls(|this| this.expr(subject, scope)) {
            Ok(value) => self.select(&value, others, scope)?.ok_or(Stop::Unusable(ILL_TYPED)),
            Err(Stop::Raise(exception)) => self.select(&exception, handlers, scope)?.ok_or(Stop::Raise(exception)),
            Err(stop) => Err(stop),
        }
    }

    /// The first arm that takes `value`, and the scope of its body.
    pub fn select<B>(
        &mut self,
        value: &Value<'p>,
        arms: impl IntoIterator<Item = &'p Arm<B>>,
        scope: &Scope<'p>,
    ) -> Flow<'p, Option<(&'p B, Scope<'p>)>> {
        let stores = self.field_stores;
        for arm in arms {
            if self.field_stores != stores && reads_fields(&arm.pattern) {
                return Unusable("a switch may read a field before or after a guard assigns it").into();
            }
            let mut scope = scope.clone();
            if self.matches(&arm.pattern, value, &mut scope)
                && arm.guard.as_ref().map_or(Ok(true), |guard| self.expr(guard, &scope)?.truth())?
            {
                return Ok(Some((&arm.body, scope)));
            }
        }
        Ok(None)
    }

    /// A match that fails may leave some names bound.
    pub fn matches(&self, pattern: &'p Pattern, value: &Value<'p>, scope: &mut Scope<'p>) -> bool {
        let mut all = |patterns: &'p [Pattern], values: &[Value<'p>]| {
            patterns.iter().zip(values).all(|(pattern, value)| self.matches(pattern, value, scope))
        };
        match (pattern, value) {
            (Pattern::Wildcard, _) | (Pattern::Null, Value::Null) => true,
            (Pattern::Literal(literal), _) => compare(value, literal).is_some_and(|order| order.is_eq()),
            (Pattern::Range(low, high), _) => {
                compare(value, low).zip(compare(value, high)).is_some_and(|(low, high)| low.is_ge() && high.is_le())
            }
            (Pattern::Tuple(patterns), Value::Tuple(parts)) => all(patterns, parts),
            (Pattern::Construct(name, inner), Value::Variant(_, actual, payload)) => {
                name == actual && inner.as_ref().is_none_or(|inner| self.matches(inner, payload, scope))
            }
            (Pattern::List(patterns, None), Value::List(items)) => {
                patterns.len() == items.len() && all(patterns, items)
            }
            (Pattern::List(patterns, Some(rest)), Value::List(items)) => {
                patterns.len() <= items.len()
                    && all(patterns, items)
                    && self.matches(rest, &Value::List(items[patterns.len()..].into()), scope)
            }
            (Pattern::Fields(fields), Value::Struct(index, cells)) => fields.iter().all(|(name, pattern)| {
                self.field_position(*index, name).is_ok_and(|at| self.matches(pattern, &cells.borrow()[at], scope))
            }),
            (Pattern::Fields(fields), Value::Record(index, values)) => fields.iter().all(|(name, pattern)| {
                self.field_position(*index, name).is_ok_and(|at| self.matches(pattern, &values[at], scope))
            }),
            (Pattern::Raised(inner), _) => self.matches(inner, value, scope),
            (Pattern::Or(left, right), _) => self.matches(left, value, scope) || self.matches(right, value, scope),
            (Pattern::As(inner, _), _) if !self.matches(inner, value, scope) => false,
            (Pattern::Class(class, _), Value::Struct(index, _))
                if self.program.declarations.lineage(*index).all(|ancestor| ancestor != *class) =>
            {
                false
            }
            (Pattern::Bind(name) | Pattern::As(_, name) | Pattern::Class(_, name), _) => {
                scope.bind(name, value.clone());
                true
            }
            _ => false,
        }
    }
}
