//! Literals of lists, arrays, structs, records and objects.

use super::assign::with_part;
use super::{Job, Lowerer};
use crate::check::tree::{self, BinaryOp, ExprKind, UnaryOp};
use crate::ir::{Atom, Atoms, Expr, Local, Op, Stmt};
use crate::types::{DeclId, Type, TypeKind};

/// A literal with more computed items than this is filled item by item, so that few values are live at once.
const MOST_ITEMS_AT_ONCE: usize = 16;

/// Whether an expression lowers to constant data.
pub fn is_constant(expr: &tree::Expr) -> bool {
    match &expr.kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Bool(_) | ExprKind::Char(_) | ExprKind::String(_) => true,
        ExprKind::Null | ExprKind::Function(..) | ExprKind::Constructor(_) => true,
        ExprKind::Unary(UnaryOp::Negate, operand) => matches!(operand.kind, ExprKind::Float(_)),
        ExprKind::Construct(_, payload) => payload.as_deref().is_none_or(is_constant),
        ExprKind::Tuple(items) | ExprKind::List { items, rest: None } => items.iter().all(is_constant),
        _ => false,
    }
}

fn cons(list: Type, head: Atom, tail: Atom) -> Expr {
    Expr::new(Op::Construct(list, 0), [head, tail])
}

impl<'t> Lowerer<'t> {
    /// `#[items, ..rest]`
    pub(super) fn list(&mut self, ty: Type, items: &'t [tree::Expr], rest: Option<&'t tree::Expr>) -> Expr {
        if items.len() > MOST_ITEMS_AT_ONCE && !items.iter().all(is_constant) {
            return self.long_list(ty, items, rest).into();
        }
        let items = self.values(items);
        let mut list = Expr::from(self.list_rest(ty, rest));
        for item in items.into_iter().rev() {
            list = cons(ty, item, self.bind(list));
        }
        list
    }

    /// Evaluates the items into an array, and then makes the list from its end.
    fn long_list(&mut self, ty: Type, items: &'t [tree::Expr], rest: Option<&'t tree::Expr>) -> Atom {
        let array_type = self.types.intern(TypeKind::Array(self.program.element_type(ty)));
        let array = self.array(array_type, items);
        let array = self.bind(array);
        let rest = self.list_rest(ty, rest);
        let list = self.frame.builder.declare(Local::variable(None, ty), rest);
        let count = items.len() as i64;
        self.counting(Atom::int(count), |this, _, done| {
            let index = this.binary(BinaryOp::Sub, Atom::int(count - 1), done);
            let item = this.apply(Op::Element, [array, index]);
            this.push(Stmt::Assign(list, cons(ty, item, list.into())));
        });
        list.into()
    }

    fn list_rest(&mut self, ty: Type, rest: Option<&'t tree::Expr>) -> Atom {
        rest.map_or(Atom::zero(ty), |rest| self.value(rest))
    }

    /// `[|items|]`
    pub(super) fn array(&mut self, ty: Type, items: &'t [tree::Expr]) -> Expr {
        if items.len() <= MOST_ITEMS_AT_ONCE {
            return Expr::new(Op::ArrayOf(ty), self.values(items));
        }
        // The array starts with its constant items, and zeros in place of the others.
        let zero = Atom::zero(self.program.element_type(ty));
        let constants: Atoms =
            items.iter().map(|item| if is_constant(item) { self.value(item) } else { zero }).collect();
        let array = self.apply(Op::ArrayOf(ty), constants);
        for (index, item) in (0..).zip(items) {
            if !is_constant(item) {
                let item = self.value(item);
                self.apply(Op::SetElement, [array, Atom::int(index), item]);
            }
        }
        array.into()
    }

    /// A struct or an object, from the `given` fields, by index, and the other fields of `base`.
    pub(super) fn record(&mut self, ty: Type, base: Option<&'t tree::Expr>, given: &'t [(u32, tree::Expr)]) -> Expr {
        let base = base.map(|base| (self.value(base), base.span));
        let mut fields = vec![None; self.types.field_types(ty, 0).len()];
        if !self.types.is_row_of_fields(ty) || base.is_none() && given.len() < fields.len() {
            return self.record_by_parts(base.map_or(Atom::zero(ty), |(base, _)| base), given).into();
        }
        for (index, value) in given {
            fields[*index as usize] = Some(self.value(value));
        }
        if let Some((base, span)) = base {
            self.check_not_null(base, span);
            for (index, field) in (0..).zip(&mut fields) {
                field.get_or_insert_with(|| self.apply(Op::Field(0, index), [base]));
            }
        }
        if let Some(class) = self.program.class_of(ty) {
            self.require_method_table(class);
        }
        Expr::new(Op::Construct(ty, 0), fields.into_iter().flatten())
    }

    /// Stores the fields in the order of the text, since those of a C union overlap.
    fn record_by_parts(&mut self, start: Atom, given: &'t [(u32, tree::Expr)]) -> Atom {
        let record = self.frame.builder.declare(Local::variable(None, self.type_of(start)), start);
        for (index, value) in given {
            let value = self.value(value);
            self.push(Stmt::Assign(record, with_part(record.into(), &[*index], value)));
        }
        record.into()
    }

    /// A class gets its table, and the methods in it, only once the program makes an object of it.
    fn require_method_table(&mut self, class: DeclId) {
        if self.program.method_tables.contains_key(&class) {
            return;
        }
        let slots = self.checked.method_tables.get(&class).map_or(&[][..], Vec::as_slice);
        let table = slots.iter().flatten().map(|&method| self.require(Job::Source(method, [].into()))).collect();
        self.program.method_tables.insert(class, table);
    }
}
