//! Values that hold ballast, for the scenarios that check the size of the heap.

use super::super::print::HEAP_ALLOWANCE;
use super::super::tree::{Expr, Kind, Pattern};
use super::super::types::{Container, Form, INT, Type};
use super::Generator;
use super::flat_values::payload_or;
use super::helpers::{binding, library_call};
use super::scenarios::thunk;

/// The size of one piece of ballast. It is twice what a space check allows for all else, so one stale piece shows.
const BALLAST_BYTES: i128 = 2 * HEAP_ALLOWANCE as i128;

#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    Heavy,
    /// The same shape around a few bytes, or `None` in place of an option.
    Light,
}

impl Generator {
    /// An array, list or string, inside up to two other values.
    pub fn cargo_type(&mut self) -> Type {
        let mut ty = self.random.pick(&[INT.array(), INT.array(), INT.list(), Type::String]);
        for _ in 0..self.random.pick(&[0, 0, 1, 1, 1, 2]) {
            ty = match self.random.below(9) {
                0..=2 => Type::Tuple(vec![ty, INT]),
                3..=5 => ty.option(),
                6 => self.holder_of(&ty),
                7 => Type::function(vec![], ty),
                _ => Type::Container(self.random.pick(&[Container::Vec, Container::Deque]), vec![ty]),
            };
        }
        ty
    }

    /// A new value of a type from `cargo_type`. It uses no local variable.
    pub fn cargo(&mut self, ty: &Type, load: Load) -> Expr {
        let bytes = if load == Load::Heavy { BALLAST_BYTES } else { 32 };
        let mut count = |item_bytes| self.small(bytes / item_bytes, bytes / item_bytes);
        match ty {
            Type::String => library_call("String::repeat", vec![Expr::text("x"), count(1)], ty),
            Type::Array(_) => library_call("Array::make", vec![count(8), Expr::int(3)], ty),
            Type::List(_) => library_call("List::make", vec![count(16), Expr::int(5)], ty),
            Type::Tuple(parts) => Kind::Tuple(vec![self.cargo(&parts[0], load), self.small(1, 9)]).typed(ty),
            Type::Function(_, result) => {
                let (captured, value) = (self.private("v", result), self.cargo(result, load));
                Kind::Let(binding(&captured), Box::new(value), Box::new(thunk(captured))).typed(ty)
            }
            Type::Container(kind, parts) => {
                let items = Kind::List(vec![self.cargo(&parts[0], load)], None).typed(&parts[0].clone().list());
                library_call(&kind.function("of_list"), vec![items], ty)
            }
            Type::Named(_, Some(_)) if load == Load::Light => Kind::Construct("None".into(), None).typed(ty),
            Type::Named(_, Some(payload)) => {
                Kind::Construct("Some".into(), Some(Box::new(self.cargo(payload, load)))).typed(ty)
            }
            _ => {
                let field = self.program.declarations.fields(ty).remove(0);
                Kind::Fields(None, vec![(field.name, self.cargo(&field.ty, load))]).typed(ty)
            }
        }
    }

    /// An `int` that is read from the ballast inside a value.
    pub fn weigh(&mut self, cargo: Expr) -> Expr {
        let inner = match cargo.ty.clone() {
            Type::String | Type::Array(_) => return cargo.index(self.small(0, 1)).convert(&INT),
            Type::List(_) => return self.signature("List::length").call(vec![cargo], &INT),
            Type::Tuple(parts) => {
                let [first, second] = [&parts[0], &INT].map(|ty| self.private("v", ty));
                let pattern = Pattern::Tuple(vec![binding(&first), binding(&second)]);
                let sum = self.weigh(first).binary("+", second);
                return Kind::Let(pattern, Box::new(cargo), Box::new(sum)).typed(&INT);
            }
            ty if self.program.declarations.form(&ty) == Some(Form::Union) => {
                let payload = self.private("v", ty.parts()[0]);
                return payload_or(cargo, &payload, self.weigh(payload.clone()), Expr::int(0));
            }
            Type::Function(..) => cargo.apply(vec![]),
            Type::Container(..) => cargo.index(Expr::int(0)),
            ty => {
                let field = self.program.declarations.fields(&ty).remove(0);
                cargo.field(&field.name, &field.ty)
            }
        };
        self.weigh(inner)
    }
}
