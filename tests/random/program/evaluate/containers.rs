//! The standard containers. Each is a plain vector of its items in the order of a loop over them: a `Map` or `Tree`
//! holds `[key, value]` tuples, a `Buffer` holds characters, and a `Heap` or `Tree` is kept sorted.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::rc::Rc;

use super::super::types::Container;
use super::Machine;
use super::operators::Nan;
use super::value::{Flow, ILL_TYPED, Unusable, Value, invalid_argument, raise};

pub struct Contents<'p> {
    pub kind: Container,
    pub items: RefCell<Vec<Value<'p>>>,
    /// How many loops are running over it.
    pub loops: Cell<usize>,
}

impl<'p> Contents<'p> {
    fn new(kind: Container, items: Vec<Value<'p>>) -> Rc<Self> {
        Rc::new(Self { kind, items: RefCell::new(items), loops: Cell::new(0) })
    }

    fn to_vec(&self) -> Vec<Value<'p>> {
        self.items.borrow().clone()
    }

    /// Adds or removes items, which a running loop forbids.
    fn resize<T>(&self, change: impl FnOnce(&mut Vec<Value<'p>>) -> T) -> Flow<'p, T> {
        let mut items = self.to_vec();
        let result = change(&mut items);
        if self.loops.get() == 0 {
            self.items.replace(items);
            Ok(result)
        } else if items.len() != self.items.borrow().len() {
            invalid_argument()
        } else {
            Unusable("a change that has no effect may or may not be refused during a loop").into()
        }
    }

    /// The item's key: in a `Set` or `Heap`, the item itself.
    fn key_of<'v>(&self, item: &'v Value<'p>) -> &'v Value<'p> {
        match item {
            Value::Tuple(entry) if self.kind.has_keys() => &entry[0],
            _ => item,
        }
    }
}

/// The position as an index, if it is below `end`.
fn position_below<'p>(position: &Value<'p>, end: usize) -> Flow<'p, usize> {
    usize::try_from(position.whole()?).ok().filter(|&at| at < end).map_or_else(|| raise("Out_of_bounds"), Ok)
}

fn entry<'p>(key: &Value<'p>, value: &Value<'p>) -> Value<'p> {
    Value::Tuple([key.clone(), value.clone()].into())
}

fn parts_of<'p>(entry: Value<'p>) -> Vec<Value<'p>> {
    if let Value::Tuple(parts) = entry { parts.to_vec() } else { vec![entry] }
}

impl<'p> Machine<'p> {
    /// Calls a function of a container's module, such as `push` of `Vec`.
    pub fn container_function(&mut self, kind: Container, name: &str, arguments: &[Value<'p>]) -> Flow<'p> {
        let (source, contents, rest) = match (name, arguments) {
            ("create" | "empty", []) => return Ok(Value::Container(Contents::new(kind, vec![]))),
            ("of_list", [list]) => return self.container_of(kind, list.items()),
            (_, [source @ Value::Container(contents), rest @ ..]) => (source, contents, rest),
            _ => return ILL_TYPED.into(),
        };
        let part_of_each = |part: usize| source.items().map(|entry| parts_of(entry).remove(part)).collect();
        Ok(match (name, rest) {
            ("length", []) => Value::int(source.length() as i128),
            ("is_empty", []) => Value::Bool(source.length() == 0),
            ("copy", []) => Value::Container(Contents::new(kind, contents.to_vec())),
            ("to_list", []) => Value::List(source.items().collect()),
            ("keys", []) => Value::List(part_of_each(0)),
            ("values", []) => Value::List(part_of_each(1)),
            ("first" | "peek" | "peek_front", []) => self.option(source.item(0))?,
            ("last" | "peek_back", []) => self.option(source.items().last())?,
            ("clear", []) => contents.resize(Vec::clear).map(|()| Value::Void)?,
            ("iter" | "filter" | "fold", _) => self.visit(kind, name, source, rest)?,
            _ => match kind {
                Container::Vec | Container::Deque => self.sequence_function(contents, name, rest)?,
                Container::Buffer => self.buffer_function(contents, name, rest)?,
                _ => self.keyed_function(contents, name, rest)?,
            },
        })
    }

    fn container_of(&mut self, kind: Container, items: impl Iterator<Item = Value<'p>>) -> Flow<'p> {
        let contents = Contents::new(kind, vec![]);
        for item in items {
            self.add(&contents, item)?;
        }
        Ok(Value::Container(contents))
    }

    /// The functions that call a function for each item.
    fn visit(&mut self, kind: Container, name: &str, source: &Value<'p>, arguments: &[Value<'p>]) -> Flow<'p> {
        let Some((function, start)) = arguments.split_last() else { return ILL_TYPED.into() };
        let (mut total, mut kept) = (start.first().cloned(), vec![]);
        self.for_each(source, &mut |this, item| {
            let parts = if kind.has_keys() { parts_of(item.clone()) } else { vec![item.clone()] };
            let result = this.call(function, total.iter().cloned().chain(parts).collect())?;
            match name {
                "fold" => total = Some(result),
                "filter" if result.truth()? => kept.push(item),
                _ => {}
            }
            Ok(true)
        })?;
        Ok(if name == "filter" { Value::Container(Contents::new(kind, kept)) } else { total.unwrap_or(Value::Void) })
    }

    fn sequence_function(&mut self, contents: &Contents<'p>, name: &str, arguments: &[Value<'p>]) -> Flow<'p> {
        let length = contents.items.borrow().len();
        match (name, arguments) {
            ("pop" | "pop_back", []) => return self.option(contents.resize(Vec::pop)?),
            ("pop_front", []) => return self.pop_front(contents),
            ("remove", [position]) => {
                let at = position_below(position, length)?;
                return contents.resize(|items| items.remove(at));
            }
            ("push" | "push_back", [item]) => self.add(contents, item.clone())?,
            ("push_front", [item]) => contents.resize(|items| items.insert(0, item.clone()))?,
            ("insert", [position, item]) => {
                let at = position_below(position, length + 1)?;
                contents.resize(|items| items.insert(at, item.clone()))?;
            }
            ("extend", [other]) => contents.resize(|items| items.extend(other.items()))?,
            ("reverse", []) => contents.items.borrow_mut().reverse(),
            _ => return ILL_TYPED.into(),
        }
        Ok(Value::Void)
    }

    fn buffer_function(&mut self, contents: &Contents<'p>, name: &str, arguments: &[Value<'p>]) -> Flow<'p> {
        match (name, arguments) {
            ("to_string", []) => Ok(buffer_text(contents)),
            ("add" | "add_char" | "add_value", [value]) => {
                let text = self.printed(value)?;
                contents.resize(|items| items.extend(text.into_iter().map(Value::Char))).map(|()| Value::Void)
            }
            _ => ILL_TYPED.into(),
        }
    }

    /// The functions of `Map`, `Set`, `Tree` and `Heap`.
    fn keyed_function(&mut self, original: &Rc<Contents<'p>>, name: &str, arguments: &[Value<'p>]) -> Flow<'p> {
        // A tree is immutable, so a change goes into a copy, which is the result.
        let is_tree = original.kind == Container::Tree;
        let contents = if is_tree { Contents::new(Container::Tree, original.to_vec()) } else { original.clone() };
        match (name, arguments) {
            ("pop", []) => return self.pop_front(&contents),
            ("contains", [key]) => return Ok(Value::Bool(self.search(&contents, key)?.is_ok())),
            ("find", [key]) => return self.value_of(&contents, key).and_then(|value| self.option(value)),
            ("get_or", [key, fallback]) => return Ok(self.value_of(&contents, key)?.unwrap_or(fallback.clone())),
            ("add" | "push", [item]) => self.add(&contents, item.clone())?,
            ("add", [key, value]) => self.add(&contents, entry(key, value))?,
            ("merge", [other]) if is_tree => other.items().try_for_each(|item| self.add(&contents, item))?,
            ("remove", [key]) => {
                let found = self.search(&contents, key)?;
                contents.resize(|items| drop(found.map(|at| items.remove(at))))?;
            }
            _ => return ILL_TYPED.into(),
        }
        Ok(if is_tree { Value::Container(contents) } else { Value::Void })
    }

    fn pop_front(&mut self, contents: &Contents<'p>) -> Flow<'p> {
        self.option(contents.resize(|items| (!items.is_empty()).then(|| items.remove(0)))?)
    }

    /// Puts an item where its kind of container keeps it.
    fn add(&mut self, contents: &Contents<'p>, item: Value<'p>) -> Flow<'p, ()> {
        if matches!(contents.kind, Container::Vec | Container::Deque) {
            return contents.resize(|items| items.push(item));
        }
        let at = match self.search(contents, contents.key_of(&item))? {
            Err(at) => return contents.resize(|items| items.insert(at, item)),
            Ok(at) => at,
        };
        let present = contents.items.borrow()[at].clone();
        if self.spelled_out(contents.key_of(&present))? != self.spelled_out(contents.key_of(&item))? {
            return Unusable("which of two equal keys is kept or comes first is not specified").into();
        }
        match contents.kind {
            Container::Heap => contents.resize(|items| items.insert(at, item))?,
            Container::Set => contents.resize(|_| ())?,
            _ => contents.items.borrow_mut()[at] = item,
        }
        Ok(())
    }

    /// Where the key is, or else where it would go.
    fn search(&mut self, contents: &Contents<'p>, key: &Value<'p>) -> Flow<'p, Result<usize, usize>> {
        let is_sorted = matches!(contents.kind, Container::Heap | Container::Tree);
        let items = contents.to_vec();
        for (at, item) in items.iter().enumerate() {
            match self.order(key, contents.key_of(item), Nan::Least)? {
                Some(Ordering::Equal) => return Ok(Ok(at)),
                Some(Ordering::Less) if is_sorted => return Ok(Err(at)),
                _ => {}
            }
        }
        Ok(Err(items.len()))
    }

    fn value_of(&mut self, contents: &Contents<'p>, key: &Value<'p>) -> Flow<'p, Option<Value<'p>>> {
        Ok(self.search(contents, key)?.ok().map(|at| parts_of(contents.items.borrow()[at].clone()).remove(1)))
    }

    /// `container[key]`.
    pub fn container_load(&mut self, contents: &Contents<'p>, key: &Value<'p>) -> Flow<'p> {
        if contents.kind.has_keys() {
            return self.value_of(contents, key)?.map_or_else(|| raise("Not_found"), Ok);
        }
        let items = contents.items.borrow();
        Ok(items[position_below(key, items.len())?].clone())
    }

    /// `container[key] = value`.
    pub fn container_store(&mut self, contents: &Contents<'p>, key: &Value<'p>, value: Value<'p>) -> Flow<'p, ()> {
        if contents.kind.has_keys() {
            return self.add(contents, entry(key, &value));
        }
        let mut items = contents.items.borrow_mut();
        let at = position_below(key, items.len())?;
        items[at] = value;
        Ok(())
    }
}

pub fn buffer_text<'p>(buffer: &Contents<'p>) -> Value<'p> {
    let byte = |item: &Value| if let Value::Char(byte) = item { Some(*byte) } else { None };
    Value::String(buffer.items.borrow().iter().filter_map(byte).collect())
}
