//! Running over anything iterable, by the three functions of the trait.

use super::Machine;
use super::sequences::Stage;
use super::value::{Flow, ILL_TYPED, Stop, Value};

/// A run that has started and not yet finished.
pub enum Cursor<'p> {
    /// A string, list, array or standard container, and the next position in it.
    Standard(Value<'p>, usize),
    /// A value with an instance of its own, and the position that the instance gave last.
    Own(Value<'p>, Value<'p>),
    Numbers(std::ops::Range<i128>),
    Stage(Box<Stage<'p>>),
}

/// A container may not grow or shrink while any loop runs over it.
fn count_loops(source: &Value, change: isize) {
    if let Value::Container(contents) = source {
        contents.loops.update(|loops| loops.wrapping_add_signed(change));
    }
}

impl<'p> Machine<'p> {
    /// Visits items for as long as `visit` says to go on.
    pub fn for_each(
        &mut self,
        source: &Value<'p>,
        visit: &mut dyn FnMut(&mut Self, Value<'p>) -> Flow<'p, bool>,
    ) -> Flow<'p, ()> {
        let mut cursor = self.start(source)?;
        let outcome = self.without_tail_calls(|this| {
            while let Some(item) = this.step(&mut cursor)?
                && visit(this, item)?
            {}
            Ok(())
        });
        self.finish_after(outcome, cursor)
    }

    /// An exception from `finish` replaces the outcome, as one from a `finally` does.
    pub fn finish_after<T>(&mut self, outcome: Flow<'p, T>, cursor: Cursor<'p>) -> Flow<'p, T> {
        if !matches!(outcome, Err(Stop::Unusable(_))) {
            self.finish(cursor)?;
        }
        outcome
    }

    pub fn start(&mut self, source: &Value<'p>) -> Flow<'p, Cursor<'p>> {
        Ok(match source {
            Value::Sequence("range", ends) => Cursor::Numbers(ends[0].whole()?..ends[1].whole()?),
            Value::Sequence(name, arguments) => Cursor::Stage(Box::new(self.start_stage(name, arguments)?)),
            Value::Record(..) | Value::Struct(..) => {
                Cursor::Own(source.clone(), self.call_instance("start", vec![source.clone()])?)
            }
            _ => {
                count_loops(source, 1);
                Cursor::Standard(source.clone(), 0)
            }
        })
    }

    pub fn step(&mut self, cursor: &mut Cursor<'p>) -> Flow<'p, Option<Value<'p>>> {
        self.spend(1)?;
        match cursor {
            Cursor::Numbers(numbers) => Ok(numbers.next().map(Value::int)),
            Cursor::Stage(stage) => self.step_stage(stage),
            Cursor::Standard(source, position) => Ok(source.item(*position).inspect(|_| *position += 1)),
            Cursor::Own(source, position) => {
                match self.call_instance("step", vec![source.clone(), position.clone()])? {
                    Value::Variant(_, "Some", ref pair) if let Value::Tuple(pair) = &**pair => {
                        *position = pair[1].clone();
                        Ok(Some(pair[0].clone()))
                    }
                    Value::Variant(_, "None", _) => Ok(None),
                    _ => ILL_TYPED.into(),
                }
            }
        }
    }

    pub fn finish(&mut self, cursor: Cursor<'p>) -> Flow<'p, ()> {
        match cursor {
            Cursor::Numbers(_) => {}
            Cursor::Stage(stage) => self.finish_stage(*stage)?,
            Cursor::Standard(source, _) => count_loops(&source, -1),
            Cursor::Own(source, _) => {
                if let Some(finish) = self.instance_function(&source, "finish") {
                    self.call(&finish, vec![source])?;
                }
            }
        }
        Ok(())
    }
}
