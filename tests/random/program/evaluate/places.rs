//! Variables, fields and elements. Finding a place checks nothing: bounds and null are checked at the load or store.

use std::rc::Rc;

use super::super::tree::{Expr, Kind};
use super::super::types::Type;
use super::Machine;
use super::containers::Contents;
use super::value::{Binding, Flow, ILL_TYPED, Scope, Value, raise};

pub enum Place<'p> {
    Nowhere,
    Variable(Rc<Binding<'p>>),
    Field(Value<'p>, &'p str),
    /// With a position that counts from 0.
    Element(Value<'p>, i128),
    /// With a position or a key.
    Entry(Rc<Contents<'p>>, Value<'p>),
    /// A value whose type has its own `get` and `set`, and a key.
    Indexed(Value<'p>, Value<'p>),
    /// A field of the record that is in another place.
    Part(Box<Place<'p>>, &'p str),
    Several(Vec<Place<'p>>),
}

pub fn low_bound(ty: &Type) -> i128 {
    if let Type::Bounded(_, low, _) = ty { *low } else { 0 }
}

impl<'p> Machine<'p> {
    pub fn place(&mut self, target: &'p Expr, scope: &Scope<'p>) -> Flow<'p, Place<'p>> {
        Ok(match &target.kind {
            Kind::Name(name) if name == "_" => Place::Nowhere,
            Kind::Name(name) => match scope.find(name).or(self.top_level.find(name)) {
                Some(binding) => Place::Variable(binding.clone()),
                None => return ILL_TYPED.into(),
            },
            Kind::Field(owner, name) if self.program.declarations.is_record(&owner.ty) => {
                Place::Part(Box::new(self.place(owner, scope)?), name)
            }
            Kind::Field(owner, name) => Place::Field(self.expr(owner, scope)?, name),
            Kind::Index(owner, index) => match (self.expr(owner, scope)?, self.expr(index, scope)?) {
                (Value::Container(contents), key) => Place::Entry(contents, key),
                (own @ (Value::Record(..) | Value::Struct(..)), key) => Place::Indexed(own, key),
                (sequence, index) => Place::Element(sequence, index.whole()? - low_bound(&owner.ty)),
            },
            Kind::Tuple(parts) => {
                Place::Several(parts.iter().map(|part| self.place(part, scope)).collect::<Flow<_>>()?)
            }
            _ => return ILL_TYPED.into(),
        })
    }

    pub fn field_position(&self, declaration: usize, name: &str) -> Flow<'p, usize> {
        let fields = self.program.declarations.declared_members(declaration);
        fields.iter().position(|field| field.name == name).map_or(ILL_TYPED.into(), Ok)
    }

    pub fn load(&mut self, place: &Place<'p>) -> Flow<'p> {
        match place {
            Place::Variable(binding) => Ok(binding.value.borrow().clone()),
            Place::Field(Value::Null, _) => raise("Null_access"),
            Place::Field(Value::Struct(index, cells), name) => {
                Ok(cells.borrow()[self.field_position(*index, name)?].clone())
            }
            Place::Field(Value::Record(index, fields), name) => Ok(fields[self.field_position(*index, name)?].clone()),
            Place::Part(whole, name) => self.load(whole).and_then(|record| self.load(&Place::Field(record, name))),
            Place::Indexed(owner, key) => self.call_instance("get", vec![owner.clone(), key.clone()]),
            Place::Element(owner, position) => {
                usize::try_from(*position).ok().and_then(|at| owner.item(at)).map_or_else(|| raise("Out_of_bounds"), Ok)
            }
            Place::Entry(contents, key) => self.container_load(contents, key),
            _ => ILL_TYPED.into(),
        }
    }

    pub fn store(&mut self, place: &Place<'p>, value: Value<'p>) -> Flow<'p, ()> {
        let value = if self.memory.in_finalizer { Value::Unspecified } else { value };
        match (place, value) {
            (Place::Nowhere, _) => {}
            (Place::Variable(binding), value) => drop(binding.value.replace(value)),
            (Place::Field(Value::Null, _), _) => return raise("Null_access"),
            (Place::Field(Value::Struct(index, cells), name), value) => {
                self.field_stores += 1;
                cells.borrow_mut()[self.field_position(*index, name)?] = value;
            }
            (Place::Element(Value::Array(cells), position), value) => {
                self.load(place)?;
                cells.borrow_mut()[*position as usize] = value;
            }
            (Place::Entry(contents, key), value) => self.container_store(contents, key, value)?,
            (Place::Indexed(owner, key), value) => {
                self.call_instance("set", vec![owner.clone(), key.clone(), value])?;
            }
            (Place::Part(whole, name), value) => {
                let Value::Record(index, fields) = self.silently(|this| this.load(whole))? else {
                    return ILL_TYPED.into();
                };
                let mut fields = fields.to_vec();
                fields[self.field_position(index, name)?] = value;
                self.store(whole, Value::Record(index, fields.into()))?;
            }
            (Place::Several(places), Value::Tuple(parts)) => {
                places.iter().zip(parts.iter()).try_for_each(|(place, part)| self.store(place, part.clone()))?;
            }
            _ => return ILL_TYPED.into(),
        }
        Ok(())
    }
}
