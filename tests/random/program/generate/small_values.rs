//! Small tuples, structs and unions, nested in one another, which the optimiser keeps in place in what holds them.

use super::super::tree::{Block, Expr, Kind, Stmt};
use super::super::types::{Container, Form, INT, Member, Type};
use super::Generator;
use super::helpers::library_call;

impl Generator {
    /// Puts such values in an old array, and from there in a field, a list and a container, with collections between.
    pub fn small_values(&mut self, block: &mut Block) {
        let ty = self.small_type(1);
        let first = Expr::simplest(&ty, &self.program.declarations).expect("it is not generic");
        let items = self.new_global(&ty.clone().array());
        block.extend([Stmt::assign(items.clone(), Kind::Array(vec![first; 3]).typed(&items.ty)), Stmt::Churn]);
        for index in 0..3 {
            let place = items.clone().index(self.small(index, index));
            block.push(Stmt::assign(place, self.build(&ty, 2)));
        }

        let [one, other] = [0, 1].map(|_| items.clone().index(self.small(0, 2)));
        let list = Kind::List(vec![one.clone(), self.build(&ty, 0), other], None).typed(&ty.clone().list());
        let copies = match self.random.below(3) {
            0 => self.held_in(Form::Struct, one).0,
            1 => list,
            _ => library_call("Deque::of_list", vec![list], &Type::Container(Container::Deque, vec![ty])),
        };
        let copies = self.keep(block, copies);
        block.extend([Stmt::Churn, Stmt::print(items), Stmt::print(copies)]);
    }

    fn small_type(&mut self, depth: usize) -> Type {
        match self.random.below(8) {
            0 => Type::Tuple(vec![self.small_part(depth), self.small_part(0)]),
            1 | 2 => {
                let fields = (0..self.random.between(1, 2)).map(|_| self.small_part(depth)).collect();
                self.plain_type(Form::Struct, fields)
            }
            3 | 4 => self.small_part(depth).option(),
            _ => self.small_union(depth),
        }
    }

    fn small_part(&mut self, depth: usize) -> Type {
        match self.random.below(8) {
            0..=2 if depth > 0 => self.small_type(depth - 1),
            3 => INT.list(),
            4 => Type::String,
            _ => self.basic_type(),
        }
    }

    /// A union whose payloads have different types, and so share a word.
    fn small_union(&mut self, depth: usize) -> Type {
        let (index, own, _) = self.declare_type("union", Form::Union, false);
        let bare_percent = self.random.pick(&[25, 25, 25, 100]);
        for _ in 0..self.random.between(2, 4) {
            let payload = if self.random.chance(bare_percent) { Type::Void } else { self.small_part(depth) };
            let constructor = Member::new(self.fresh("Case"), payload);
            self.program.declarations.0[index].members.push(constructor);
        }
        own
    }
}
