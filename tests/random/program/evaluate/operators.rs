//! Arithmetic, conversion and comparison.

use std::cmp::Ordering;
use std::rc::Rc;

use super::super::tree::is_comparison;
use super::super::types::{Container, Number, Type};
use super::Machine;
use super::value::{Flow, ILL_TYPED, Unusable, Value, raise};

/// Rounding the exact `f64` result of `+ - * /` on two `f32`s gives the correctly rounded `f32` result.
pub fn real<'p>(number: Number, value: f64) -> Value<'p> {
    Value::Real(number, if number == Number::F32 { f64::from(value as f32) } else { value })
}

pub fn convert<'p>(value: &Value<'p>, ty: &Type) -> Flow<'p> {
    Ok(match (value, ty) {
        (Value::Char(byte), _) => return convert(&Value::int(i128::from(*byte)), ty),
        (Value::Integer(_, value), Type::Char) => Value::Char(*value as u8),
        (Value::Integer(_, value), Type::Number(Number::Float)) => real(Number::Float, *value as f64),
        (Value::Integer(_, value), Type::Number(Number::F32)) => real(Number::F32, f64::from(*value as f32)),
        (Value::Integer(_, value), Type::Number(to)) => Value::Integer(*to, to.wrap(*value)),
        (Value::Real(_, value), Type::Number(to)) if to.is_integer() => {
            Value::Integer(*to, (*value as i128).clamp(to.least(), to.greatest()))
        }
        (Value::Real(_, value), Type::Number(to)) => real(*to, *value),
        _ => return ILL_TYPED.into(),
    })
}

pub fn unary<'p>(operator: &str, operand: &Value<'p>) -> Flow<'p> {
    Ok(match (operator, operand) {
        ("!", Value::Bool(truth)) => Value::Bool(!truth),
        ("-", Value::Integer(number, value)) => Value::Integer(*number, number.wrap(-value)),
        ("~", Value::Integer(number, value)) => Value::Integer(*number, number.wrap(!value)),
        ("abs", Value::Integer(number, value)) => Value::Integer(*number, number.wrap(value.abs())),
        ("-", Value::Real(number, value)) => Value::Real(*number, -value),
        ("abs", Value::Real(number, value)) => Value::Real(*number, value.abs()),
        _ => return ILL_TYPED.into(),
    })
}

/// How NaN compares.
#[derive(Clone, Copy, PartialEq)]
pub enum Nan {
    Unordered,
    Least,
}

impl<'p> Machine<'p> {
    pub fn binary(&mut self, operator: &str, left: &Value<'p>, right: &Value<'p>) -> Flow<'p> {
        if is_comparison(operator) {
            return Ok(Value::Bool(match self.order(left, right, Nan::Unordered)? {
                None => operator == "!=",
                Some(Ordering::Less) => matches!(operator, "<" | "<=" | "!="),
                Some(Ordering::Equal) => matches!(operator, "==" | "<=" | ">="),
                Some(Ordering::Greater) => matches!(operator, ">" | ">=" | "!="),
            }));
        }
        match (left, right) {
            (Value::Record(..) | Value::Struct(..), _) => {
                let names = [("+", "add"), ("-", "subtract"), ("*", "multiply"), ("/", "divide")];
                let Some((_, name)) = names.into_iter().find(|it| it.0 == operator) else { return ILL_TYPED.into() };
                self.call_instance(name, vec![left.clone(), right.clone()])
            }
            (Value::String(left), Value::String(right)) => {
                self.spend(left.len() + right.len())?;
                Ok(Value::String([&**left, &**right].concat().into()))
            }
            (&Value::Real(number, left), &Value::Real(_, right)) => Ok(match operator {
                "+" => real(number, left + right),
                "-" => real(number, left - right),
                "*" => real(number, left * right),
                _ => real(number, left / right),
            }),
            (&Value::Integer(number, left), &Value::Integer(_, right)) => {
                let count = right.rem_euclid(number.bits().into());
                let exact = match operator {
                    "/" | "%" if right == 0 => return raise("Division_by_zero"),
                    "+" => left + right,
                    "-" => left - right,
                    "*" => left.wrapping_mul(right),
                    "/" => left / right,
                    "%" => left % right,
                    "&" => left & right,
                    "|" => left | right,
                    "^" => left ^ right,
                    "<<" => left << count,
                    _ => left >> count,
                };
                Ok(Value::Integer(number, number.wrap(exact)))
            }
            _ => ILL_TYPED.into(),
        }
    }

    /// `None` for values that are neither equal nor ordered: NaN, or different identities.
    pub fn order(&mut self, left: &Value<'p>, right: &Value<'p>, nan: Nan) -> Flow<'p, Option<Ordering>> {
        self.spend(1)?;
        if let Some(key) = self.instance_function(left, "key") {
            let [left, right] = [left, right].map(|value| self.call(&key, vec![value.clone()]));
            return self.order(&left?, &right?, nan);
        }
        Ok(match (left, right) {
            (Value::Void, Value::Void) | (Value::Null, Value::Null) => Some(Ordering::Equal),
            (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
            (Value::Char(left), Value::Char(right)) => Some(left.cmp(right)),
            (Value::Integer(_, left), Value::Integer(_, right)) => Some(left.cmp(right)),
            (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
            (Value::Real(_, left), Value::Real(_, right)) => {
                left.partial_cmp(right).or((nan == Nan::Least).then(|| right.is_nan().cmp(&left.is_nan())))
            }
            (Value::Tuple(left), Value::Tuple(right))
            | (Value::List(left), Value::List(right))
            | (Value::Record(_, left), Value::Record(_, right)) => {
                for (left, right) in left.iter().zip(right.iter()) {
                    let order = self.order(left, right, nan)?;
                    if order != Some(Ordering::Equal) {
                        return Ok(order);
                    }
                }
                Some(left.len().cmp(&right.len()))
            }
            (Value::Variant(left, ..), Value::Variant(right, ..)) if left != right => Some(left.cmp(right)),
            (Value::Variant(.., left), Value::Variant(.., right)) => self.order(left, right, nan)?,
            (Value::Array(left), Value::Array(right)) if left.borrow().is_empty() && right.borrow().is_empty() => {
                return Unusable("the identity of an empty array is not specified").into();
            }
            (Value::Array(left), Value::Array(right)) | (Value::Struct(_, left), Value::Struct(_, right)) => {
                Rc::ptr_eq(left, right).then_some(Ordering::Equal)
            }
            (Value::Container(tree), Value::Container(_)) if tree.kind == Container::Tree => {
                self.order(&Value::List(left.items().collect()), &Value::List(right.items().collect()), nan)?
            }
            (Value::Container(left), Value::Container(right)) => Rc::ptr_eq(left, right).then_some(Ordering::Equal),
            (Value::Unspecified | Value::Ballast(_), _) | (_, Value::Unspecified | Value::Ballast(_)) => {
                return Unusable("it compares ballast, or something unspecified").into();
            }
            _ => None,
        })
    }
}
