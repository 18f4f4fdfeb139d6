//! A handle whose finalizer spoils its resource, and code that uses the resource alone while the collector runs. The
//! handle is never read again, but it must live to the end of the scope or statement that holds it.

use super::super::tree::{Block, Body, Expr, Kind, Stmt};
use super::super::types::{Form, INT, Type};
use super::Generator;
use super::helpers::{count_to, in_scope, library_call, returning};

impl Generator {
    pub fn finalizer(&mut self, block: &mut Block) {
        let handle_type = self.plain_type(Form::Struct, vec![INT.array()]);
        let field = self.program.declarations.fields(&handle_type).remove(0).name;
        let resource_of = |handle: &Expr| handle.clone().field(&field, &INT.array());
        let open = self.handle_maker(&handle_type, &field);
        let opened = self.opaque_by_chance(30, open).apply(vec![self.small(1, 9)]);
        let read = self.resource_reader();
        let read = self.opaque_by_chance(30, read);

        let mut body = vec![];
        match self.random.below(5) {
            0 => body.push(Stmt::print(read.apply(vec![resource_of(&opened)]))),
            1 => {
                let (param, mut inner) = (self.private("v", &handle_type), vec![]);
                let result = self.declare_private(&mut inner, read.apply(vec![resource_of(&param)]));
                let borrow = self.define("borrow", &[param], &INT, returning(inner, result));
                body.push(Stmt::print(self.opaque_by_chance(50, borrow).apply(vec![opened])));
            }
            2 => {
                let (holder, field) = self.held_in(Form::Record, opened);
                let handle = self.declare_private(&mut body, holder).field(&field, &handle_type);
                let resource = self.declare_private(&mut body, resource_of(&handle));
                body.push(Stmt::print(read.apply(vec![resource])));
            }
            _ => {
                let handle = self.declare_private(&mut body, opened);
                let resource = self.declare_private(&mut body, resource_of(&handle));
                body.push(Stmt::print(read.apply(vec![resource])));
            }
        }
        block.push(if self.random.chance(40) {
            count_to(&self.private("n", &INT), self.small(2, 3), body)
        } else {
            in_scope(body)
        });
    }

    /// A function from a number to a new handle, whose resource holds that number until the finalizer runs.
    fn handle_maker(&mut self, handle_type: &Type, field: &str) -> Expr {
        let dead = self.private("v", handle_type);
        let spoil = Stmt::assign(dead.clone().field(field, &INT.array()).index(Expr::int(0)), Expr::int(-1));
        let release = self.define("release", &[dead], &Type::Void, Body::Block(vec![spoil]));

        let (number, mut body) = (self.private("v", &INT), vec![]);
        let resource = Kind::Array(vec![number.clone()]).typed(&INT.array());
        let handle = Kind::Fields(None, vec![(field.into(), resource)]).typed(handle_type);
        let handle = self.declare_private(&mut body, handle);
        body.push(Stmt::Expr(library_call("Gc::finalize", vec![handle.clone(), release], &Type::Void)));
        self.define("open", &[number], handle_type, returning(body, handle))
    }

    /// A function that collects, and then gives the number in a resource.
    fn resource_reader(&mut self) -> Expr {
        let resource = self.private("v", &INT.array());
        let mut body = vec![Stmt::Expr(library_call("Gc::collect", vec![], &Type::Void))];
        body.extend(self.random.chance(30).then_some(Stmt::Churn));
        self.random.shuffle(&mut body);
        self.define(
            "read",
            std::slice::from_ref(&resource),
            &INT,
            returning(body, resource.clone().index(Expr::int(0))),
        )
    }
}
