//! The standard functions that generated programs call. Outside `Seq`, each finishes with its whole input, in order,
//! before it returns.

use super::super::foreign::is_foreign;
use super::super::types::Container;
use super::Machine;
use super::operators::{Nan, real, unary};
use super::value::{Flow, ILL_TYPED, Value, raise};

impl<'p> Machine<'p> {
    pub fn library(&mut self, name: &'p str, arguments: &[Value<'p>]) -> Flow<'p> {
        if let ("List::length", [Value::Ballast(list)]) = (name, arguments) {
            return Ok(Value::int(list.length as i128));
        }
        if let Some(name) = name.strip_prefix("Seq::") {
            return self.seq_function(name, arguments);
        }
        self.spend(arguments.iter().map(Value::length).sum())?;
        if let Some(ballast) = self.ballast(name, arguments)? {
            return Ok(ballast);
        }
        match Container::of_function(name) {
            Some((kind, name)) => self.container_function(kind, name, arguments),
            None if is_foreign(name) => self.foreign(name, arguments),
            None => self.standard_function(name, arguments),
        }
    }

    fn standard_function(&mut self, name: &str, arguments: &[Value<'p>]) -> Flow<'p> {
        let sequence = |items: Vec<Value<'p>>| match name {
            "List::to_array" => Value::array(items),
            "Array::to_list" => Value::List(items.into()),
            _ if name.starts_with("Array") => Value::array(items),
            _ => Value::List(items.into()),
        };
        Ok(match (name, arguments) {
            ("print" | "println", [value]) => {
                let text = self.printed(value)?;
                self.output.extend(text.into_iter().chain((name == "println").then_some(b'\n')));
                Value::Void
            }
            ("show", [value]) => Value::String(self.shown(value)?.into()),
            ("compare", [a, b]) => Value::int(self.order(a, b, Nan::Least)?.map_or(0, |order| order as i128)),
            ("min", [a, b]) => (if self.binary("<", b, a)?.truth()? { b } else { a }).clone(),
            ("max", [a, b]) => (if self.binary("<", a, b)?.truth()? { b } else { a }).clone(),
            ("abs", [value]) => unary(name, value)?,
            ("Math::sqrt", [Value::Real(number, value)]) => real(*number, value.sqrt()),
            ("Math::floor", [Value::Real(number, value)]) => real(*number, value.floor()),
            ("Sys::args", []) => Value::array(vec![]),
            ("Gc::collect", []) => self.collect().map(|()| Value::Void)?,
            ("Gc::finalize", [object, finalizer]) => self.add_finalizer(object, finalizer).map(|()| Value::Void)?,
            ("String::repeat", [Value::String(text), count]) => Value::String(text.repeat(count.count()?).into()),
            ("Option::get", [Value::Variant(_, "None", _)]) => return raise("Not_found"),
            ("Option::get_or", [Value::Variant(_, "None", _), fallback]) => fallback.clone(),
            ("Option::get" | "Option::get_or", [Value::Variant(_, _, payload), ..]) => (**payload).clone(),
            ("Option::map", [none @ Value::Variant(_, "None", _), _]) => none.clone(),
            ("Option::map", [Value::Variant(_, _, payload), function]) => {
                let result = self.call(function, vec![(**payload).clone()])?;
                self.variant("Some", result)?
            }
            ("List::length", [list]) => Value::int(list.items().count() as i128),
            ("List::to_array" | "Array::to_list" | "Array::copy", [source]) => sequence(source.items().collect()),
            ("List::rev", [Value::List(items)]) => sequence(items.iter().rev().cloned().collect()),
            ("List::append", [front, back]) => sequence(front.items().chain(back.items()).collect()),
            ("List::take", [list, count]) => sequence(list.items().take(count.whole()? as usize).collect()),
            ("List::drop", [list, count]) => sequence(list.items().skip(count.whole()? as usize).collect()),
            ("List::range", [low, high]) => {
                self.spend((high.whole()? - low.whole()?).max(0) as usize)?;
                sequence((low.whole()?..high.whole()?).map(Value::int).collect())
            }
            ("List::sort", [list]) => {
                let mut sorted: Vec<Value<'p>> = vec![];
                for item in list.items() {
                    let mut place = sorted.len();
                    while place > 0 && self.order(&item, &sorted[place - 1], Nan::Least)?.is_some_and(|it| it.is_lt()) {
                        place -= 1;
                    }
                    sorted.insert(place, item);
                }
                sequence(sorted)
            }
            ("Array::make" | "List::make", [count, value]) => sequence(vec![value.clone(); count.count()?]),
            ("Array::init", [count, function]) => {
                let items = (0..count.count()? as i128).map(|index| self.call(function, vec![Value::int(index)]));
                sequence(items.collect::<Flow<_>>()?)
            }
            ("List::fold" | "Array::fold", [source, start, function]) => {
                source.items().try_fold(start.clone(), |total, item| self.call(function, vec![total, item]))?
            }
            (_, [source, function]) => {
                let mut items = vec![];
                for item in source.items() {
                    let result = self.call(function, vec![item.clone()])?;
                    match name {
                        "List::map" | "Array::map" => items.push(result),
                        "List::flat_map" => items.extend(result.items()),
                        "List::filter" if result.truth()? => items.push(item),
                        "List::find" if result.truth()? => return self.variant("Some", item),
                        "List::any" | "List::all" if result.truth()? == (name == "List::any") => return Ok(result),
                        _ => {}
                    }
                }
                match name {
                    "List::iter" | "Array::iter" => Value::Void,
                    "List::any" | "List::all" => Value::Bool(name == "List::all"),
                    "List::find" => self.variant("None", Value::Void)?,
                    _ => sequence(items),
                }
            }
            _ => return ILL_TYPED.into(),
        })
    }
}
