//! The functions of `Seq`. A stage asks its source for an item only when it needs one.

use super::Machine;
use super::iteration::Cursor;
use super::value::{Flow, ILL_TYPED, Value};

/// The run of one function that gives a sequence.
pub struct Stage<'p> {
    name: &'p str,
    source: Cursor<'p>,
    /// The function or the count, if it takes one.
    argument: Value<'p>,
    /// How many items the source has given.
    seen: i128,
    /// The right side of a `zip`, or the inner run of a `flat_map`.
    second: Option<Cursor<'p>>,
}

impl<'p> Machine<'p> {
    pub fn seq_function(&mut self, name: &'p str, arguments: &[Value<'p>]) -> Flow<'p> {
        match (name, arguments) {
            ("to_list", [source]) => Ok(Value::List(self.all_items(source)?.into())),
            ("to_array", [source]) => Ok(Value::array(self.all_items(source)?)),
            ("sum", [source]) => {
                self.all_items(source)?.iter().try_fold(Value::int(0), |total, item| self.binary("+", &total, item))
            }
            ("fold", [source, start, function]) => {
                let mut total = start.clone();
                self.for_each(source, &mut |this, item| {
                    total = this.call(function, vec![total.clone(), item])?;
                    Ok(true)
                })?;
                Ok(total)
            }
            ("count" | "any" | "all" | "find", [source, test]) => self.search_items(name, source, test),
            _ => Ok(Value::Sequence(name, arguments.into())),
        }
    }

    fn all_items(&mut self, source: &Value<'p>) -> Flow<'p, Vec<Value<'p>>> {
        let mut items = vec![];
        self.for_each(source, &mut |_, item| {
            items.push(item);
            Ok(true)
        })?;
        Ok(items)
    }

    /// All but `count` stop at the first item that decides the answer.
    fn search_items(&mut self, name: &str, source: &Value<'p>, test: &Value<'p>) -> Flow<'p> {
        let mut found = vec![];
        self.for_each(source, &mut |this, item| {
            if this.call(test, vec![item.clone()])?.truth()? != (name == "all") {
                found.push(item);
            }
            Ok(found.is_empty() || name == "count")
        })?;
        match name {
            "count" => Ok(Value::int(found.len() as i128)),
            "find" => self.option(found.pop()),
            _ => Ok(Value::Bool(found.is_empty() == (name == "all"))),
        }
    }

    pub fn start_stage(&mut self, name: &'p str, arguments: &[Value<'p>]) -> Flow<'p, Stage<'p>> {
        let (source, argument) = (self.start(&arguments[0])?, arguments.get(1).cloned().unwrap_or(Value::Void));
        match (name == "zip").then(|| self.start(&argument)).transpose() {
            Ok(second) => Ok(Stage { name, source, argument, seen: 0, second }),
            Err(stop) => self.finish_after(Err(stop), source),
        }
    }

    pub fn step_stage(&mut self, stage: &mut Stage<'p>) -> Flow<'p, Option<Value<'p>>> {
        let pair = |first, second| Value::Tuple([first, second].into());
        loop {
            if let ("flat_map", Some(inner)) = (stage.name, &mut stage.second) {
                if let Some(item) = self.step(inner)? {
                    return Ok(Some(item));
                }
                stage.second.take().map_or(Ok(()), |inner| self.finish(inner))?;
            }
            if stage.name == "take" && stage.seen >= stage.argument.whole()? {
                return Ok(None);
            }
            let Some(item) = self.step(&mut stage.source)? else { return Ok(None) };
            stage.seen += 1;
            let mut applied = || self.call(&stage.argument, vec![item.clone()]);
            let given = match (stage.name, &mut stage.second) {
                ("take", _) => Some(item),
                ("drop", _) => (stage.seen > stage.argument.whole()?).then_some(item),
                ("enumerate", _) => Some(pair(Value::int(stage.seen - 1), item)),
                ("zip", Some(right)) => return Ok(self.step(right)?.map(|other| pair(item, other))),
                ("map", _) => Some(applied()?),
                ("filter", _) => applied()?.truth()?.then_some(item),
                ("take_while", _) => return Ok(applied()?.truth()?.then_some(item)),
                ("filter_map", _) => match applied()? {
                    Value::Variant(_, "Some", payload) => Some((*payload).clone()),
                    _ => None,
                },
                ("flat_map", inner) => {
                    let source = applied()?;
                    *inner = Some(self.start(&source)?);
                    None
                }
                _ => return ILL_TYPED.into(),
            };
            if given.is_some() {
                return Ok(given);
            }
        }
    }

    /// What started last finishes first.
    pub fn finish_stage(&mut self, stage: Stage<'p>) -> Flow<'p, ()> {
        let outcome = stage.second.map_or(Ok(()), |second| self.finish(second));
        self.finish_after(outcome, stage.source)
    }
}
