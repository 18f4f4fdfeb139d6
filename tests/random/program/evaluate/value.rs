//! Run-time values, variables, and the ways in which evaluation stops early.

use std::cell::RefCell;
use std::rc::Rc;

use super::super::tree::Function;
use super::super::types::{Number, Type};
use super::containers::Contents;
use super::memory::Ballast;

#[derive(Clone)]
pub enum Value<'p> {
    Void,
    Null,
    Bool(bool),
    Char(u8),
    Integer(Number, i128),
    /// An `f32` is held widened.
    Real(Number, f64),
    String(Rc<[u8]>),
    Tuple(Rc<[Value<'p>]>),
    List(Rc<[Value<'p>]>),
    /// A constructor's place in its union, its name, and its payload.
    Variant(usize, &'p str, Rc<Value<'p>>),
    Array(Cells<'p>),
    /// A struct or object: its declaration and its fields in order.
    Struct(usize, Cells<'p>),
    /// A record or C struct. It never changes: assigning a field makes another.
    Record(usize, Rc<[Value<'p>]>),
    /// A chain of `Seq` functions that has not run: the name and arguments of the last.
    Sequence(&'p str, Rc<[Value<'p>]>),
    Container(Rc<Contents<'p>>),
    Ballast(Rc<Ballast<'p>>),
    /// Something that the language leaves open. A program that depends on it cannot be used.
    Unspecified,
    Closure(&'p Function, Scope<'p>),
    Constructor(&'p str),
    Library(&'p str),
    /// What `'a` stands for, in the scope of a generic function.
    Type(Rc<Type>),
}

pub type Cells<'p> = Rc<RefCell<Vec<Value<'p>>>>;

impl<'p> Value<'p> {
    pub fn int(value: i128) -> Self {
        Self::Integer(Number::Int, value)
    }

    pub fn array(items: Vec<Self>) -> Self {
        Self::Array(Rc::new(RefCell::new(items)))
    }

    pub fn new_struct(declaration: usize, fields: Vec<Self>) -> Self {
        Self::Struct(declaration, Rc::new(RefCell::new(fields)))
    }

    pub fn truth(&self) -> Flow<'p, bool> {
        if let Self::Bool(truth) = self { Ok(*truth) } else { ILL_TYPED.into() }
    }

    pub fn whole(&self) -> Flow<'p, i128> {
        if let Self::Integer(_, value) = self { Ok(*value) } else { ILL_TYPED.into() }
    }

    pub fn count(&self) -> Flow<'p, usize> {
        usize::try_from(self.whole()?).or_else(|_| Unusable("a count is negative").into())
    }

    pub fn length(&self) -> usize {
        if let Self::Ballast(ballast) = self { ballast.length } else { self.items().count() }
    }

    /// The item at a position of a list, array, string or container.
    pub fn item(&self, position: usize) -> Option<Self> {
        match self {
            Self::List(items) => items.get(position).cloned(),
            Self::Array(cells) => cells.borrow().get(position).cloned(),
            Self::String(bytes) => bytes.get(position).copied().map(Self::Char),
            Self::Container(contents) => contents.items.borrow().get(position).cloned(),
            Self::Ballast(ballast) => (position < ballast.length).then(|| ballast.item.clone()),
            _ => None,
        }
    }

    pub fn items(&self) -> impl Iterator<Item = Self> {
        (0..).map_while(|position| self.item(position))
    }
}

/// The variables in sight, innermost first.
#[derive(Clone, Default)]
pub struct Scope<'p>(Option<Rc<Binding<'p>>>);

pub struct Binding<'p> {
    name: &'p str,
    pub value: RefCell<Value<'p>>,
    outer: Scope<'p>,
}

impl<'p> Scope<'p> {
    pub fn bind(&mut self, name: &'p str, value: Value<'p>) {
        let outer = std::mem::take(self);
        self.0 = Some(Rc::new(Binding { name, value: RefCell::new(value), outer }));
    }

    pub fn find(&self, name: &str) -> Option<&Rc<Binding<'p>>> {
        let mut binding = self.0.as_ref()?;
        while binding.name != name {
            binding = binding.outer.0.as_ref()?;
        }
        Some(binding)
    }
}

/// Why a program has no expected output, and so cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unusable(pub &'static str);

/// Only the shrinker makes such programs.
pub const ILL_TYPED: Unusable = Unusable("it is not well typed");

pub enum Stop<'p> {
    Raise(Value<'p>),
    Return(Value<'p>),
    /// The function that is running has ended, and this one is to give its result.
    TailCall(&'p Function, Scope<'p>, Vec<Value<'p>>),
    Break(&'p Option<String>),
    Continue(&'p Option<String>),
    Unusable(Unusable),
}

pub type Flow<'p, T = Value<'p>> = Result<T, Stop<'p>>;

impl<T> From<Unusable> for Flow<'_, T> {
    fn from(reason: Unusable) -> Self {
        Err(Stop::Unusable(reason))
    }
}

pub fn raise<T>(name: &str) -> Flow<'_, T> {
    Err(Stop::Raise(Value::Variant(0, name, Rc::new(Value::Void))))
}

/// The library's messages are not specified.
pub fn invalid_argument<'p, T>() -> Flow<'p, T> {
    Err(Stop::Raise(Value::Variant(0, "Invalid_argument", Rc::new(Value::Unspecified))))
}
