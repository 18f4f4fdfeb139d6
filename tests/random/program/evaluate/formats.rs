//! Values as a format writes them, as in `"${x:>8.2}"`.

use super::super::tree::Format;
use super::Machine;
use super::value::{Flow, Unusable, Value};

/// As C's `%e` has it: the exponent has a sign and at least two digits.
fn scientific(value: f64, digits: usize) -> String {
    let text = format!("{value:.digits$e}");
    let (mantissa, exponent) = text.split_once('e').expect("a finite number has an exponent");
    format!("{mantissa}e{:+03}", exponent.parse::<i32>().expect("an exponent is a number"))
}

/// The text of a number, if the format asks for another than the usual one.
fn in_notation(value: &Value, format: &Format) -> Option<String> {
    match *value {
        Value::Integer(number, whole) => {
            let bits = whole.rem_euclid(1 << number.bits());
            Some(match format.notation? {
                'x' => format!("{bits:x}"),
                'o' => format!("{bits:o}"),
                _ => format!("{bits:b}"),
            })
        }
        Value::Real(_, real) if real.is_finite() => match format.notation {
            Some(_) => Some(scientific(real, format.digits.unwrap_or(6))),
            None => format.digits.map(|digits| format!("{real:.digits$}")),
        },
        _ => None,
    }
}

impl<'p> Machine<'p> {
    pub fn formatted(&mut self, value: &Value<'p>, format: &Format) -> Flow<'p, Vec<u8>> {
        let bytes = in_notation(value, format).map_or_else(|| self.printed(value), |text| Ok(text.into()))?;
        let Ok(mut text) = String::from_utf8(bytes) else { return Unusable("it pads bytes that are not UTF-8").into() };
        if format.plus && !text.starts_with('-') && text != "nan" {
            text.insert(0, '+');
        }
        let missing = format.width.unwrap_or(0).saturating_sub(text.chars().count());
        if format.zeros && text.ends_with(|last: char| last.is_ascii_hexdigit()) && !text.ends_with("inf") {
            text.insert_str(usize::from(text.starts_with(['+', '-'])), &"0".repeat(missing));
            return Ok(text.into());
        }
        let is_number = matches!(value, Value::Integer(..) | Value::Real(..));
        let before = match format.alignment.unwrap_or(if is_number { '>' } else { '<' }) {
            '<' => 0,
            '^' => missing / 2,
            _ => missing,
        };
        let fill = |count| format.fill.unwrap_or(' ').to_string().repeat(count);
        Ok([fill(before), text, fill(missing - before)].concat().into())
    }
}
