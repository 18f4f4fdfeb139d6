//! Values as `show` and `print` write them.

use std::rc::Rc;

use super::super::types::{Container, Form, Number};
use super::Machine;
use super::containers::buffer_text;
use super::value::{Cells, Flow, ILL_TYPED, Unusable, Value};

#[derive(Default)]
struct Text<'p> {
    bytes: Vec<u8>,
    /// The structs, objects and arrays that are being written, outermost first.
    open: Vec<Cells<'p>>,
    ignores_instances: bool,
}

impl<'p> Text<'p> {
    fn push(&mut self, text: &str) {
        self.bytes.extend(text.bytes());
    }

    fn quote(&mut self, bytes: &[u8], quote: u8) -> Flow<'p, ()> {
        self.bytes.push(quote);
        for &byte in bytes {
            match byte {
                b'\n' => self.push("\\n"),
                b'\t' => self.push("\\t"),
                0 => self.push("\\0"),
                _ if byte == quote || byte == b'\\' => self.bytes.extend([b'\\', byte]),
                b' '..=b'~' if !b"$'\"".contains(&byte) => self.bytes.push(byte),
                _ => return Unusable("source has several ways to write this byte").into(),
            }
        }
        self.bytes.push(quote);
        Ok(())
    }
}

impl<'p> Machine<'p> {
    pub fn printed(&mut self, value: &Value<'p>) -> Flow<'p, Vec<u8>> {
        match value {
            Value::String(bytes) => self.spend(bytes.len()).map(|()| bytes.to_vec()),
            Value::Char(byte) => Ok(vec![*byte]),
            _ => self.shown(value),
        }
    }

    pub fn shown(&mut self, value: &Value<'p>) -> Flow<'p, Vec<u8>> {
        let mut text = Text::default();
        self.write(value, &mut text)?;
        Ok(text.bytes)
    }

    /// As if no type were `printable`. It runs none of the program's code, and hides no field.
    pub fn spelled_out(&mut self, value: &Value<'p>) -> Flow<'p, Vec<u8>> {
        let mut text = Text { ignores_instances: true, ..Text::default() };
        self.write(value, &mut text)?;
        Ok(text.bytes)
    }

    fn field_names(&self, declaration: usize) -> Vec<&'p str> {
        self.program.declarations.declared_members(declaration).iter().map(|field| &*field.name).collect()
    }

    fn write(&mut self, value: &Value<'p>, text: &mut Text<'p>) -> Flow<'p, ()> {
        self.spend(2)?;
        match value {
            _ if !text.ignores_instances
                && let Some(own) = self.instance_function(value, "text") =>
            {
                let own = self.call(&own, vec![value.clone()])?;
                text.bytes.extend(self.printed(&own)?);
            }
            Value::Sequence(..) | Value::Type(_) => return ILL_TYPED.into(),
            Value::Record(index, fields) => self.write_all(["{", "}"], &self.field_names(*index), fields, text)?,
            Value::Void => return Unusable("the text of void is not specified").into(),
            Value::Unspecified | Value::Ballast(_) => {
                return Unusable("it shows ballast, or something unspecified").into();
            }
            Value::Null => text.push("null"),
            Value::Bool(truth) => text.push(&truth.to_string()),
            Value::Char(byte) => text.quote(&[*byte], b'\'')?,
            Value::String(bytes) => self.spend(bytes.len()).and_then(|()| text.quote(bytes, b'"'))?,
            Value::Integer(_, value) => text.push(&value.to_string()),
            // Rust's debug form is also the shortest text, and turns to an exponent at the same two points.
            Value::Real(Number::F32, value) => text.push(&float_text(*value as f32)),
            Value::Real(_, value) => text.push(&float_text(*value)),
            Value::Tuple(parts) => self.write_all(["[", "]"], &[], parts, text)?,
            Value::List(items) => self.write_all(["#[", "]"], &[], items, text)?,
            Value::Variant(_, name, payload) => {
                text.push(name);
                match &**payload {
                    Value::Void => {}
                    Value::Tuple(_) => self.write(payload, text)?,
                    _ => self.write_all(["[", "]"], &[], std::slice::from_ref(payload), text)?,
                }
            }
            Value::Array(cells) | Value::Struct(_, cells) if text.open.iter().any(|open| Rc::ptr_eq(open, cells)) => {
                text.push("...");
            }
            Value::Array(cells) => self.write_cells(["[|", "|]"], &[], cells, text)?,
            Value::Struct(index, cells) => {
                let declarations = &self.program.declarations;
                if matches!(declarations.0[*index].form, Form::Class { .. }) {
                    text.push(&format!("{} ", declarations.0[*index].name));
                }
                self.write_cells(["{", "}"], &self.field_names(*index), cells, text)?;
            }
            Value::Container(contents) => {
                let items = match contents.kind {
                    Container::Buffer => vec![buffer_text(contents)],
                    Container::Heap if value.length() > 1 => return Unusable("a heap prints in any order").into(),
                    _ => value.items().collect(),
                };
                self.write_all([&format!("{:?}[", contents.kind), "]"], &[], &items, text)?;
            }
            Value::Closure(..) | Value::Constructor(_) | Value::Library(_) => text.push("<fun>"),
        }
        Ok(())
    }

    fn write_cells(&mut self, ends: [&str; 2], names: &[&str], cells: &Cells<'p>, text: &mut Text<'p>) -> Flow<'p, ()> {
        text.open.push(cells.clone());
        self.write_all(ends, names, &cells.borrow(), text)?;
        text.open.pop();
        Ok(())
    }

    fn write_all(&mut self, ends: [&str; 2], names: &[&str], items: &[Value<'p>], text: &mut Text<'p>) -> Flow<'p, ()> {
        text.push(ends[0]);
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                text.push(", ");
            }
            if let Some(name) = names.get(position) {
                text.push(&format!("{name} = "));
            }
            self.write(item, text)?;
        }
        text.push(ends[1]);
        Ok(())
    }
}

/// The shortest text that reads back. Halfway between two, `{:?}` takes the greater; Lam takes the even one, as Rust
/// does when it is given a number of digits.
fn float_text<F: std::fmt::Debug + std::fmt::Display + std::fmt::LowerExp + std::str::FromStr + PartialEq>(
    value: F,
) -> String {
    let shortest = format!("{value:?}").to_lowercase();
    let digits =
        shortest.split('e').next().and_then(|mantissa| mantissa.split_once('.')).map_or(0, |(_, digits)| digits.len());
    let rounded = if shortest.contains('e') { format!("{value:.digits$e}") } else { format!("{value:.digits$}") };
    if !shortest.ends_with(".0") && rounded.parse().ok() == Some(value) { rounded } else { shortest }
}

#[test]
fn a_float_halfway_between_two_texts_takes_the_even_one() {
    let texts = [9007199254740992.0 / 6.0, 0.1, 1e16, -0.0, 1.5e-7, f64::NAN].map(float_text);
    assert_eq!(texts, ["1501199875790165.2", "0.1", "1e16", "-0.0", "1.5e-7", "nan"]);
}
