//! What an operation reads or writes in memory, and whether a read can change. Passes ask here before they move an
//! expression, or use its value in place of computing it again.

use super::{Atom, Effect, Expr, GlobalId, Local, Op, Program};
use crate::types::Type;

/// A set of places in memory. A store to one location cannot change what is read from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    Global(GlobalId),
    /// One field, in every cell of a type. An object may be reached at any class above its own, so for objects `owner`
    /// is the root class.
    Field {
        owner: Type,
        variant: u32,
        index: u32,
    },
    /// The elements of every array and string with this element type. Arrays of different types may be one array, seen
    /// with bounds and without.
    Elements(Type),
}

/// The operands of a store to a global, field or element, or of `Op::WithPart`.
///
/// Where a record lies there, a *path* of constant field indexes may lead into it, and only that part is stored.
/// So `a[i].at.y = v` is `SetElement(a, i, v, 0, 1)`.
#[derive(Clone, Copy)]
pub struct Store<'e> {
    /// The operands that a read of the whole would have.
    pub place: &'e [Atom],
    pub value: Atom,
    pub path: &'e [Atom],
}

impl Store<'_> {
    pub fn field_indexes(&self) -> impl Iterator<Item = u32> {
        field_indexes(self.path)
    }
}

pub fn field_indexes(path: &[Atom]) -> impl Iterator<Item = u32> {
    path.iter().map(|index| index.as_integer().expect("a path is constant") as u32)
}

impl Expr {
    /// A record with the part at `path` changed. With an empty path, that is just the value.
    pub fn with_part(record: Atom, value: Atom, path: impl IntoIterator<Item = Atom>) -> Self {
        let changed = Self::new(Op::WithPart, [record, value].into_iter().chain(path));
        if changed.args.len() > 2 { changed } else { value.into() }
    }

    pub fn as_store(&self) -> Option<Store<'_>> {
        let at = match self.op {
            Op::SetGlobal(_) => 0,
            Op::SetField(..) | Op::WithPart => 1,
            Op::SetElement => 2,
            _ => return None,
        };
        Some(Store { place: &self.args[..at], value: *self.args.get(at)?, path: &self.args[at + 1..] })
    }

    /// For a store, the read of the whole global, field or element that it goes to.
    pub fn read_of_stored(&self) -> Option<Expr> {
        let op = match self.op {
            Op::SetGlobal(global) => Op::Global(global),
            Op::SetField(variant, index) => Op::Field(variant, index),
            Op::SetElement => Op::Element,
            Op::WithPart => Op::Copy,
            _ => return None,
        };
        Some(Expr::new(op, self.as_store()?.place.iter().copied()))
    }
}

impl Program<'_> {
    /// The location that a read or a store of a global, field or element names.
    pub fn location(&self, locals: &[Local], expr: &Expr) -> Option<Location> {
        let container = || self.atom_type(locals, expr.args[0]);
        match expr.op {
            Op::Global(global) | Op::SetGlobal(global) => Some(Location::Global(global)),
            Op::Field(variant, index) | Op::SetField(variant, index) => {
                Some(Location::Field { owner: self.root_class(container()).unwrap_or(container()), variant, index })
            }
            Op::Element | Op::SetElement => Some(Location::Elements(self.element_type(container()))),
            _ => None,
        }
    }

    fn root_class(&self, ty: Type) -> Option<Type> {
        let root = self.types.ancestry(self.class_of(ty)?).last()?;
        Some(self.types.named(root, &[]))
    }

    /// Whether an expression changes nothing, and reads nothing that can change. It may allocate.
    ///
    /// `reuse` and `tail-cons` do store into cells of immutable types, but only when no other code can read them.
    pub fn is_pure(&self, locals: &[Local], expr: &Expr) -> bool {
        match expr.op {
            Op::Global(global) => !self.globals[global].assigned,
            Op::Field(..) => self.is_immutable(self.atom_type(locals, expr.args[0])),
            Op::Tag => true,
            op => self.effect(op) == Effect::None,
        }
    }
}
