//! Records, and scenarios that change one deep inside whatever holds it, while copies must stay as they were.

use super::super::tree::{Block, Expr, Kind, Stmt};
use super::super::types::{Constraint, Container, ELEMENT, Form, INT, Type};
use super::Generator;
use super::helpers::library_call;
use super::scenarios::thunk;

impl Generator {
    /// A new record, which half the time holds another.
    pub fn record_type(&mut self) -> Type {
        let inner = self.random.chance(50).then(|| self.record_around(None));
        self.record_around(inner)
    }

    fn record_around(&mut self, inner: Option<Type>) -> Type {
        let generic = self.random.chance(20);
        let (index, own, used) = self.declare_type("record", Form::Record, generic);
        let mut fields: Vec<_> = inner.into_iter().chain(generic.then_some(ELEMENT)).collect();
        for _ in 0..self.random.pick(&[1, 2, 2, 3]) {
            fields.push(if self.random.chance(60) { self.basic_type() } else { self.any_type() });
        }
        self.random.shuffle(&mut fields);
        fields.extend(self.random.chance(8).then(|| own.clone().option()));
        self.add_fields(index, fields);
        self.equip(index, &own);
        used
    }

    /// One of the program's favoured records, which may be new.
    fn favoured_record(&mut self) -> Type {
        let at_hand: Vec<_> = self.palette.iter().filter(|ty| self.program.declarations.is_record(ty)).collect();
        self.random.any(&at_hand).cloned().unwrap_or_else(|| {
            let ty = self.record_type();
            self.palette.push(ty.clone());
            ty
        })
    }

    pub fn deep_assignment(&mut self, block: &mut Block) {
        let ty = self.favoured_record();
        let original = self.build(&ty, 0);
        let original = self.keep(block, original);
        let (holder, place) = self.lodge(&original, block);
        let captured = self.random.chance(25).then(|| self.keep(block, thunk(place.clone())));
        let copy = self.keep(block, place.clone());
        let change = |this: &mut Self| {
            let mut changes = vec![];
            changes.extend(this.random.chance(15).then_some(Stmt::Churn));
            for _ in 0..this.random.between(1, 2) {
                this.change_inside(&holder, &place, &mut changes);
            }
            changes
        };
        let changes =
            if self.random.chance(35) { vec![self.repeat(Self::any_header, change)] } else { self.scoped(change) };
        block.extend(changes);
        block.extend(self.random.chance(20).then_some(Stmt::Churn));
        if self.program.declarations.satisfies(&ty, Constraint::Equality) {
            block.push(Stmt::print(copy.clone().binary("==", place)));
        }
        let seen = [holder, copy].into_iter().chain(captured.map(|closure| closure.apply(vec![])));
        block.push(Stmt::print(Expr::tuple(seen.collect())));
    }

    /// Puts copies of a record somewhere. Gives the variable that holds them, and the place of one.
    fn lodge(&mut self, record: &Expr, block: &mut Block) -> (Expr, Expr) {
        let ty = &record.ty;
        let copies = vec![record.clone(); 2];
        let holder = match self.random.below(10) {
            0 | 1 => {
                let variable =
                    if self.random.chance(30) { self.new_global(ty) } else { self.keep(block, record.clone()) };
                block.push(Stmt::assign(variable.clone(), record.clone()));
                return (variable.clone(), variable);
            }
            2 | 3 => {
                let (holder, field) = self.held_in(Form::Struct, record.clone());
                let holder = self.keep(block, holder);
                return (holder.clone(), holder.field(&field, ty));
            }
            4 => {
                let entries = (0..).zip(copies).map(|(key, copy)| Expr::tuple(vec![Expr::int(key), copy])).collect();
                let map = Type::Container(Container::Map, vec![INT, ty.clone()]);
                library_call("Map::of_list", vec![Kind::List(entries, None).typed(&map.item().list())], &map)
            }
            5 | 6 => self.finished_source(copies),
            7 => self.signature("Array::make").call(vec![self.small(2, 3), record.clone()], &ty.clone().array()),
            _ => Kind::Array(copies).typed(&ty.clone().array()),
        };
        let holder = self.keep(block, holder);
        let position = if self.random.chance(6) { self.small(2, 3) } else { self.small(0, 1) };
        (holder.clone(), holder.index(position))
    }

    /// Assigns to a part of the record in a place. The right side may change another part, or all of the holder.
    fn change_inside(&mut self, holder: &Expr, place: &Expr, block: &mut Block) {
        let [target, other] = [(); 2].map(|()| self.path_into(place.clone()));
        let ty = target.ty.clone();
        let statement = match self.random.below(8) {
            _ if !self.is_assignable(&target) || !self.is_assignable(&other) => Stmt::print(target),
            0..=2 => {
                let spoiled = self.random.pick(&[&other, &other, place, holder]);
                let (operator, value) = (self.operator(&ty), self.spoiling(spoiled, &ty, block));
                Stmt::Assign { target, operator, value }
            }
            3 => Stmt::assign(Expr::tuple(vec![target, other.clone()]), Expr::tuple(vec![self.expr(&ty, 0), other])),
            // A string that is made now is younger than its holder.
            4 | 5 if ty == Type::String => {
                Stmt::assign(target, Kind::Interpolation(vec![self.small(10, 99)]).typed(&ty))
            }
            _ => self.assignment_to(target, 1),
        };
        block.push(statement);
    }

    /// A field of a record, or most often of the records inside it.
    fn path_into(&mut self, record: Expr) -> Expr {
        let declarations = &self.program.declarations;
        let weight = |ty: &Type| if declarations.is_record(ty) { 3 } else { 1 };
        let fields: Vec<_> = declarations.fields(&record.ty).into_iter().map(|it| (weight(&it.ty), it)).collect();
        let field = self.random.weighted(&fields).expect("a record has a field");
        let part = record.field(&field.name, &field.ty);
        if declarations.is_record(&field.ty) && self.random.chance(85) { self.path_into(part) } else { part }
    }

    /// Records that differ in one field or none are compared, sorted, and used as keys.
    pub fn record_comparisons(&mut self, block: &mut Block) {
        let ty = self.favoured_record();
        if !self.program.declarations.satisfies(&ty, Constraint::Equality) {
            return;
        }
        let first = self.build(&ty, 0);
        let mut records = vec![self.keep(block, first); 2];
        for _ in 0..2 {
            let field = self.random.pick(&self.program.declarations.fields(&ty));
            let changed = self.fields_literal(&ty, Some(records[0].clone()), vec![field], 0);
            records.push(self.keep(block, changed));
        }
        self.random.shuffle(&mut records);
        let list = Kind::List(records.clone(), None).typed(&ty.clone().list());
        let set = library_call("Set::of_list", vec![list.clone()], &Type::Container(Container::Set, vec![ty.clone()]));
        let mut results = vec![records[0].clone().binary("==", records[1].clone()), set.field("length", &INT)];
        if self.program.declarations.satisfies(&ty, Constraint::Ordered) {
            results.push(records[2].clone().binary(self.random.pick(&["<", "<="]), records[3].clone()));
            results.push(self.apply(&self.signature("List::sort"), list));
        }
        block.push(Stmt::print(Expr::tuple(results)));
    }
}
