//! Equality, order and hashing, derived for each type.
//!
//! Each is a function that looks first at the constructor, and then at the fields from left to right. For
//! `union tree { void Leaf; *[int, tree] Node; }`, equality is in effect:
//!
//! ```text
//! if tag(a) != tag(b) return false
//! switch tag(a) {
//!     Node: if a.0 != b.0 return false; return equal(a.1, b.1)
//!     Leaf: return true
//! }
//! ```
//!
//! A type with a `keyed` instance compares its keys instead. The last field is always dealt with by a tail call, so
//! long lists and right-leaning trees need no stack.

use super::{Job, Lowerer};
use crate::check::tree::TraitId;
use crate::check::tree::library::Form;
use crate::ir::{Atom, Data, Expr, Local, Op, RuntimeFunction, Stmt};
use crate::operator::{BinaryOp, UnaryOp};
use crate::types::{IntKind, Type, TypeKind};

/// What `compare` gives under IEEE's rules when it meets a NaN.
const UNORDERED: Atom = Atom::int(2);
const LONGEST_COMPARED_IN_LINE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Floats {
    /// As the operators have them: NaN is neither equal to, less nor greater than anything.
    Ieee,
    /// NaN is equal to itself, and least.
    Key,
}

/// Where a field stands among those of its variant.
#[derive(Clone, Copy)]
struct Position {
    is_first: bool,
    is_last: bool,
}

impl Lowerer<'_> {
    /// Whether values of the type are mutable cells, compared by address.
    pub(super) fn has_identity(&self, ty: Type) -> bool {
        match self.types.kind(ty) {
            TypeKind::Array(_) | TypeKind::BoundedArray { .. } => true,
            TypeKind::Named(..) => !self.types.is_union(ty) && !self.types.is_record(ty),
            _ => false,
        }
    }

    /// Whether values of the type are compared by a derived function, rather than as bits or as a string.
    pub(super) fn is_compared_by_parts(&self, ty: Type) -> bool {
        self.types.has_slots(ty) || self.types.is_record(ty) || self.has_instance(TraitId::KEYED, ty)
    }

    pub(super) fn comparison(&mut self, op: BinaryOp, left: Atom, right: Atom) -> Expr {
        let ty = self.type_of(left);
        if ty != Type::STRING && !self.is_compared_by_parts(ty) {
            return Expr::new(Op::Binary(op), [left, right]);
        }
        // A type without floats has only one equality and one order, so `==` and keys can share their functions.
        let floats = if self.reach.contents(ty).has_floats { Floats::Ieee } else { Floats::Key };
        if let BinaryOp::Equal | BinaryOp::NotEqual = op {
            let equal = self.equality(left, right, floats);
            return if op == BinaryOp::Equal { equal } else { Expr::new(Op::Unary(UnaryOp::Not), [self.bind(equal)]) };
        }
        let order = self.order(left, right, floats);
        let order = self.bind(order);
        // `UNORDERED` is positive, so `>` must ask for exactly 1, and `>=` for 0 or 1.
        match (floats, op) {
            (Floats::Ieee, BinaryOp::Greater) => Expr::new(Op::Binary(BinaryOp::Equal), [order, Atom::int(1)]),
            (Floats::Ieee, BinaryOp::GreaterEqual) => {
                let unsigned = Type::int(IntKind::U64);
                Expr::new(Op::Binary(BinaryOp::LessEqual), [self.convert(order, unsigned), Atom::number(unsigned, 1)])
            }
            _ => Expr::new(Op::Binary(op), [order, Atom::int(0)]),
        }
    }

    pub(super) fn equality(&mut self, left: Atom, right: Atom, floats: Floats) -> Expr {
        let ty = self.type_of(left);
        let same = |left, right| Expr::new(Op::Binary(BinaryOp::Equal), [left, right]);
        match self.program.static_data(right) {
            _ if ty == Type::STRING => self.string_equality(left, right),
            _ if ty.is_float() && floats == Floats::Key => {
                Expr::new(Op::Runtime(RuntimeFunction::SameFloat), [left, right])
            }
            _ if !self.is_compared_by_parts(ty) => same(left, right),
            // The empty list and `null` are equal only to themselves.
            _ if right == Atom::zero(ty) && !self.types.is_record(ty) => same(left, right),
            Some(&Data::Cell(Expr { op: Op::Construct(_, selector), ref args }))
                if args.is_empty() && self.types.is_union(ty) && !self.has_instance(TraitId::KEYED, ty) =>
            {
                same(self.apply(Op::Tag, [left]), Atom::int(selector.into()))
            }
            _ => Expr::new(Op::Call(self.require(Job::Equal(ty, floats))), [left, right]),
        }
    }

    /// Against a literal, the C compiler is shown the bytes, so that it can compare with them in line.
    pub(super) fn string_equality(&mut self, left: Atom, right: Atom) -> Expr {
        for (string, other) in [(left, right), (right, left)] {
            if let Some(Data::String(bytes)) = self.program.static_data(other)
                && bytes.len() <= LONGEST_COMPARED_IN_LINE
            {
                let literal = self.program.add_static(self.program.site_type(), Data::CString(bytes.clone()));
                return Expr::new(Op::Runtime(RuntimeFunction::StringIs), [string, literal]);
            }
        }
        Expr::new(Op::Runtime(RuntimeFunction::StringEqual), [left, right])
    }

    fn order(&mut self, left: Atom, right: Atom, floats: Floats) -> Expr {
        Expr::new(Op::Call(self.require(Job::Compare(self.type_of(left), floats))), [left, right])
    }

    pub(super) fn hash(&mut self, seed: Atom, value: Atom) -> Expr {
        let ty = self.type_of(value);
        let (function, operand) = match self.types.kind(ty) {
            _ if self.is_compared_by_parts(ty) => {
                return Expr::new(Op::Call(self.require(Job::Hash(ty))), [seed, value]);
            }
            TypeKind::Void => return seed.into(),
            TypeKind::String => (RuntimeFunction::HashString, value),
            TypeKind::Float(_) => (RuntimeFunction::HashFloat, value),
            TypeKind::Int(_) | TypeKind::Bool | TypeKind::Char => {
                (RuntimeFunction::HashWord, self.convert(value, Type::INT))
            }
            _ => (RuntimeFunction::HashWord, self.retype(value, Type::INT)),
        };
        Expr::new(Op::Runtime(function), [seed, operand])
    }

    /// What stands for the values in comparisons, if their type has a `keyed` instance.
    fn keys<const N: usize>(&mut self, values: [Atom; N]) -> Option<[Atom; N]> {
        let key = self.form(Form::Key, self.type_of(values[0]))?;
        Some(values.map(|value| self.apply(Op::Call(key), [value])))
    }

    /// Runs `visit` on the same field of each value, for the fields of whichever variant the first value has. It must
    /// return at the last field. A variant with no field returns `otherwise`.
    fn each_field<const N: usize>(
        &mut self,
        values: [Atom; N],
        otherwise: Atom,
        mut visit: impl FnMut(&mut Self, [Atom; N], Position),
    ) {
        let ty = self.type_of(values[0]);
        if self.types.as_c_array(ty).is_some() {
            let position = Position { is_first: false, is_last: false };
            self.each_c_element(values, |this, _, elements| visit(this, elements, position));
            return self.frame.builder.exit(Stmt::Return(otherwise.into()));
        }
        if !self.types.is_union(ty) {
            self.each_field_of_variant(values, 0, &mut visit);
            return self.frame.builder.exit(Stmt::Return(otherwise.into()));
        }
        // The constructors without a payload all behave alike, so one of them, as the default case, stands for all.
        let has_payload = |&selector: &u32| self.types.payload(ty, selector).is_some();
        let (mut selectors, bare): (Vec<_>, Vec<_>) = (0..self.types.variant_count(ty)).partition(has_payload);
        selectors.extend(bare.first());
        self.by_variant(values[0], selectors, |this, selector| {
            this.each_field_of_variant(values, selector, &mut visit);
            this.frame.builder.exit(Stmt::Return(otherwise.into()));
        });
    }

    fn each_field_of_variant<const N: usize>(
        &mut self,
        values: [Atom; N],
        variant: u32,
        visit: &mut impl FnMut(&mut Self, [Atom; N], Position),
    ) {
        let count = self.types.field_types(self.type_of(values[0]), variant).len() as u32;
        for index in 0..count {
            let fields = values.map(|value| self.apply(Op::Field(variant, index), [value]));
            visit(self, fields, Position { is_first: index == 0, is_last: index + 1 == count });
        }
    }

    /// A value of a recursive type may be large, so it is worth asking first whether both are the same cell.
    fn return_if_shared(&mut self, [left, right]: [Atom; 2], floats: Floats, same: Atom) {
        let ty = self.type_of(left);
        let is_large = self.types.has_slots(ty) && !self.types.is_small(ty);
        if floats == Floats::Key && is_large && self.reach.contents(ty).is_recursive {
            let is_shared = self.binary(BinaryOp::Equal, left, right);
            self.return_if(is_shared, same);
        }
    }

    /// Returns early if the constructors of two unions or lists settle the answer, or if an `opt_struct` is `null`,
    /// which is like an empty list. The answer is `same` for two empty lists.
    /// For different constructors it is what `differ` makes of their numbers.
    fn compare_constructors(
        &mut self,
        values: [Atom; 2],
        same: Atom,
        differ: impl FnOnce(&mut Self, Atom, Atom) -> Expr,
    ) {
        let ty = self.type_of(values[0]);
        let may_be_null = self.may_be_null(ty);
        let [left, right] = if may_be_null {
            values.map(|list| self.is_nonzero(list))
        } else if self.types.is_union(ty) && !self.has_instance(TraitId::KEYED, ty) {
            values.map(|union| self.apply(Op::Tag, [union]))
        } else {
            return;
        };
        let are_different = self.binary(BinaryOp::NotEqual, left, right);
        self.when(are_different, |this| {
            let verdict = differ(this, left, right);
            this.push(Stmt::Return(verdict));
        });
        if may_be_null {
            let are_empty = self.not(left);
            self.return_if(are_empty, same);
        }
    }

    fn may_be_null(&self, ty: Type) -> bool {
        matches!(self.types.kind(ty), TypeKind::List(_)) || self.types.is_nullable_struct(ty)
    }

    pub(super) fn equal_body(&mut self, ty: Type, floats: Floats) {
        let values = [self.param("a", ty), self.param("b", ty)];
        self.return_if_shared(values, floats, Atom::TRUE);
        self.compare_constructors(values, Atom::TRUE, |_, _, _| Atom::FALSE.into());
        if let Some(may_be_equal) = self.form(Form::MayBeEqual, ty) {
            let may_be_equal = self.apply(Op::Call(may_be_equal), values);
            let differ = self.not(may_be_equal);
            self.return_if(differ, Atom::FALSE);
        }
        if let Some([left, right]) = self.keys(values) {
            let equal = self.equality(left, right, floats);
            return self.push(Stmt::Return(equal));
        }
        self.each_field(values, Atom::TRUE, |this, [left, right], position| {
            let equal = this.equality(left, right, floats);
            if position.is_last {
                return this.push(Stmt::Return(equal));
            }
            let equal = this.bind(equal);
            let differ = this.not(equal);
            this.return_if(differ, Atom::FALSE);
        });
    }

    pub(super) fn compare_body(&mut self, ty: Type, floats: Floats) {
        let values @ [left, right] = [self.param("a", ty), self.param("b", ty)];
        self.return_if_shared(values, floats, Atom::int(0));
        self.compare_constructors(values, Atom::int(0), |this, left, right| this.order(left, right, Floats::Key));
        let verdict = match self.keys(values) {
            Some([left, right]) => self.order(left, right, floats),
            None if ty == Type::STRING => self.runtime(RuntimeFunction::StringCompare, values).into(),
            None if !self.is_compared_by_parts(ty) => self.compare_scalars(left, right, floats),
            None => return self.compare_cells(values, floats),
        };
        self.push(Stmt::Return(verdict));
    }

    fn compare_cells(&mut self, values: [Atom; 2], floats: Floats) {
        self.each_field(values, Atom::int(0), |this, [left, right], position| {
            let order = this.order(left, right, floats);
            if position.is_last {
                return this.push(Stmt::Return(order));
            }
            let order = this.bind(order);
            let is_decided = this.is_nonzero(order);
            this.return_if(is_decided, order);
        });
    }

    fn compare_scalars(&mut self, left: Atom, right: Atom, floats: Floats) -> Expr {
        let is_float = self.type_of(left).is_float();
        if is_float && floats == Floats::Key {
            return self.runtime(RuntimeFunction::CompareFloats, [left, right]).into();
        }
        // Equality comes first: that test is easy to predict, and C needs no branch for the other.
        let mut return_if = |op, verdict| {
            let holds = self.binary(op, left, right);
            self.return_if(holds, Atom::int(verdict));
        };
        return_if(BinaryOp::Equal, 0);
        return_if(BinaryOp::Less, -1);
        if !is_float {
            return Atom::int(1).into();
        }
        return_if(BinaryOp::Greater, 1);
        UNORDERED.into()
    }

    pub(super) fn hash_body(&mut self, ty: Type) {
        let (mut seed, value) = (self.param("seed", Type::INT), self.param("value", ty));
        if self.may_be_null(ty) {
            let is_empty = self.is_zero(value);
            self.when(is_empty, |this| {
                let ended = this.hash(seed, Atom::int(-1));
                this.push(Stmt::Return(ended));
            });
        }
        if let Some([key]) = self.keys([value]) {
            let hash = self.hash(seed, key);
            return self.push(Stmt::Return(hash));
        }
        if self.types.is_union(ty) {
            let tag = self.apply(Op::Tag, [value]);
            let tagged = self.hash(seed, tag);
            seed = self.bind(tagged);
        }
        if self.types.as_c_array(ty).is_some() {
            return self.hash_c_array(seed, value);
        }
        let mut running = seed;
        self.each_field([value], seed, |this, [field], position| {
            let hash = this.hash(if position.is_first { seed } else { running }, field);
            if position.is_last { this.push(Stmt::Return(hash)) } else { running = this.bind(hash) }
        });
    }

    fn hash_c_array(&mut self, seed: Atom, array: Atom) {
        let running = self.frame.builder.declare(Local::variable(None, Type::INT), seed);
        self.each_c_element([array], |this, _, [element]| {
            let hash = this.hash(running.into(), element);
            this.push(Stmt::Assign(running, hash));
        });
        self.push(Stmt::Return(Atom::Local(running).into()));
    }
}
