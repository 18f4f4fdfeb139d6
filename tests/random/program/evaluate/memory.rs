//! What the collector may keep, and what it may finalize.
//!
//! The evaluator's own reference counts say what is alive. It holds a value for as long as a global, a variable in
//! scope or a statement in progress can reach it, and drops a function's variables at a tail call. The language lets a
//! program keep no more than that. Only *ballast* is weighed: values so large that all others vanish beside them.

use std::rc::{Rc, Weak};

use super::Machine;
use super::value::{Flow, Value};

/// A sequence with at least this many items is ballast.
const SHORTEST_BALLAST: usize = 10_000;
/// Making ballast or collecting costs a program this much fuel, which keeps its run short.
const FUEL_FOR_BULK: usize = 250;

/// A long array, list or string of equal items.
pub struct Ballast<'p> {
    pub length: usize,
    pub item: Value<'p>,
    bytes: usize,
}

#[derive(Default)]
pub struct Memory<'p> {
    ballast: Vec<Weak<Ballast<'p>>>,
    /// Structs and their finalizers.
    finalizers: Vec<(Value<'p>, Value<'p>)>,
    /// The values of the expressions in the statements that are in progress.
    pub temporaries: Vec<Value<'p>>,
    pub in_finalizer: bool,
    /// The bytes of live ballast at each space check so far.
    pub live_at_checks: Vec<usize>,
}

impl<'p> Machine<'p> {
    /// The result of a library call that makes ballast, if this is one.
    pub fn ballast(&mut self, name: &str, arguments: &[Value<'p>]) -> Flow<'p, Option<Value<'p>>> {
        let (length, item, item_bytes) = match (name, arguments) {
            ("Array::make", [length, item @ Value::Integer(number, _)]) => (length, item.clone(), number.bits() / 8),
            ("List::make", [length, item @ Value::Integer(..)]) => (length, item.clone(), 16),
            ("String::repeat", [Value::String(text), length]) if text.len() == 1 => (length, Value::Char(text[0]), 1),
            _ => return Ok(None),
        };
        let length = length.count()?;
        if length < SHORTEST_BALLAST {
            return Ok(None);
        }
        self.spend(FUEL_FOR_BULK)?;
        let ballast = Rc::new(Ballast { length, item, bytes: length * item_bytes as usize });
        self.memory.ballast.push(Rc::downgrade(&ballast));
        Ok(Some(Value::Ballast(ballast)))
    }

    pub fn check_space(&mut self) -> Flow<'p, ()> {
        self.collect()?;
        let live = self.memory.ballast.iter().filter_map(Weak::upgrade).map(|ballast| ballast.bytes).sum();
        self.memory.live_at_checks.push(live);
        Ok(())
    }

    pub fn add_finalizer(&mut self, object: &Value<'p>, finalizer: &Value<'p>) -> Flow<'p, ()> {
        self.memory.finalizers.push((object.clone(), finalizer.clone()));
        self.collect()
    }

    /// Runs the finalizers of dead structs. A program may run them later or never, so what they store is unspecified.
    pub fn collect(&mut self) -> Flow<'p, ()> {
        self.spend(FUEL_FOR_BULK)?;
        let is_dead = |object: &Value| matches!(object, Value::Struct(_, fields) if Rc::strong_count(fields) == 1);
        let dead: Vec<_> = self.memory.finalizers.extract_if(.., |(object, _)| is_dead(object)).collect();
        self.memory.in_finalizer = true;
        for (object, finalizer) in dead {
            self.call(&finalizer, vec![object])?;
        }
        self.memory.in_finalizer = false;
        Ok(())
    }
}
