//! What the C functions do.

use super::super::types::{C_PAIR, C_TRIPLE, LDIV_T, Number, Type};
use super::Machine;
use super::operators::real;
use super::value::{Flow, ILL_TYPED, Stop, Unusable, Value, invalid_argument};

fn c_struct<'p>(ty: Type, fields: Vec<Value<'p>>) -> Value<'p> {
    let Type::Named(declaration, _) = ty else { unreachable!("a C struct has a declaration") };
    Value::Record(declaration, fields.into())
}

fn integer<'p>(number: Number, value: i128) -> Value<'p> {
    Value::Integer(number, number.wrap(value))
}

/// The bytes of a string that is passed as a `<const char>ptr`.
fn c_text<'p>(text: &Value<'p>) -> Flow<'p, Vec<u8>> {
    let Value::String(bytes) = text else { return ILL_TYPED.into() };
    if bytes.contains(&0) { invalid_argument() } else { Ok(bytes.to_vec()) }
}

impl<'p> Machine<'p> {
    pub fn foreign(&mut self, name: &str, arguments: &[Value<'p>]) -> Flow<'p> {
        Ok(match (name, arguments) {
            ("c_divide", [a, b]) => {
                let (a, b) = (a.whole()?, b.whole()?);
                if b == 0 || a / b > Number::Int.greatest() {
                    return Unusable("C does not define this division").into();
                }
                c_struct(LDIV_T, vec![Value::int(a / b), Value::int(a % b)])
            }
            ("c_length", [text]) => integer(Number::U64, c_text(text)?.len() as i128),
            ("c_first_bit", [Value::Integer(_, 0)]) => integer(Number::I32, 0),
            ("c_first_bit", [n]) => integer(Number::I32, i128::from(n.whole()?.trailing_zeros()) + 1),
            ("c_xor", [a, b]) => Value::int(a.whole()? ^ b.whole()?),
            ("c_narrow_sum", [a, b, c]) => integer(Number::I16, a.whole()? + b.whole()? + c.whole()?),
            (_, [Value::Record(_, fields)]) => convert_struct(name, fields)?,
            ("c_fold", [items, count, _]) if count.whole()? > items.length() as i128 => {
                return Unusable("C reads past the end of an array").into();
            }
            ("c_fold", [items, count, step]) => self.fold_in_c(items.items().take(count.count()?), step)?,
            ("c_fold_text", [text, step]) => {
                self.fold_in_c(c_text(text)?.into_iter().map(|byte| Value::int(byte.into())), step)?
            }
            ("c_copy_across", [text, step]) => {
                self.call_from_c(step, vec![Value::int(0), Value::int(text.length() as i128)])?;
                text.clone()
            }
            ("c_collect", [count, make]) => {
                let items = (0..count.whole()?).map(|at| self.call_from_c(make, vec![Value::int(at)]));
                Value::List(items.collect::<Flow<Vec<_>>>()?.into_iter().rev().collect())
            }
            ("c_fill", [array @ Value::Array(cells), make]) => {
                for at in 0..array.length() {
                    let item = self.call_from_c(make, vec![Value::int(at as i128)])?;
                    cells.borrow_mut()[at] = item;
                }
                Value::Void
            }
            _ => return ILL_TYPED.into(),
        })
    }

    fn fold_in_c(&mut self, mut items: impl Iterator<Item = Value<'p>>, step: &Value<'p>) -> Flow<'p> {
        items.try_fold(Value::int(0), |total, item| self.call_from_c(step, vec![total, item]))
    }

    fn call_from_c(&mut self, callback: &Value<'p>, arguments: Vec<Value<'p>>) -> Flow<'p> {
        match self.call(callback, arguments) {
            Err(Stop::Raise(_)) => Unusable("an exception would unwind into C").into(),
            outcome => outcome,
        }
    }
}

/// The functions that take one C struct and give another.
fn convert_struct<'p>(name: &str, fields: &[Value<'p>]) -> Flow<'p> {
    Ok(match (name, fields) {
        ("c_pair_negated", &[Value::Integer(_, whole), Value::Real(_, fraction)]) => {
            c_struct(C_PAIR, vec![Value::int(!whole), real(Number::Float, -fraction)])
        }
        ("c_triple_of", &[Value::Integer(_, whole), Value::Real(_, fraction)]) => {
            c_struct(C_TRIPLE, vec![integer(Number::I8, whole), Value::int(whole), real(Number::F32, fraction)])
        }
        ("c_pair_of", &[Value::Integer(_, first), Value::Integer(_, second), Value::Real(_, third)]) => {
            c_struct(C_PAIR, vec![Value::int(first ^ second), real(Number::Float, third)])
        }
        _ => return ILL_TYPED.into(),
    })
}
