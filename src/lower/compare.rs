//! Equality, order and hashing, derived for each type. The last field is always dealt with by a tail call, so long
//! lists and right-leaning trees need no stack.

use super::standard::Hook;
use super::{Job, Lowerer};
use crate::ir::{Atom, Data, Expr, Op, RuntimeFunction, Stmt};
use crate::operator::{BinaryOp, UnaryOp};
use crate::types::{IntKind, Type, TypeKind};

/// What `compare` gives under IEEE's rules when it meets a NaN.
const UNORDERED: Atom = Atom::int(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Floats {
    /// As the operators have them: NaN is neither equal to, less nor greater than anything.
    Ieee,
    /// NaN is equal to itself, and least.
    Key,
}

impl Lowerer<'_> {
    /// Whether values of the type are mutable cells, compared by address.
    pub(super) fn has_identity(&self, ty: Type) -> bool {
        match self.types.kind(ty) {
            TypeKind::Array(_) | TypeKind::BoundedArray { .. } => true,
            TypeKind::Named(..) => !self.types.is_union(ty) && !self.types.is_c_struct(ty),
            _ => false,
        }
    }

    /// A type without floats has one equality and one order.
    fn floats_for(&mut self, ty: Type, floats: Floats) -> Floats {
        if floats == Floats::Ieee && self.reach.contents(ty).has_floats { Floats::Ieee } else { Floats::Key }
    }

    pub(super) fn comparison(&mut self, op: BinaryOp, left: Atom, right: Atom) -> Expr {
        let ty = self.type_of(left);
        if ty != Type::STRING && !self.types.has_slots(ty) {
            return Expr::new(Op::Binary(op), [left, right]);
        }
        let floats = self.floats_for(ty, Floats::Ieee);
        if let BinaryOp::Equal | BinaryOp::NotEqual = op {
            let equal = self.equality(left, right, floats);
            return if op == BinaryOp::Equal { equal } else { Expr::new(Op::Unary(UnaryOp::Not), [self.bind(equal)]) };
        }
        let order = self.order(left, right, floats);
        let order = self.bind(order);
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
            _ if ty == Type::STRING => Expr::new(Op::Runtime(RuntimeFunction::StringEqual), [left, right]),
            _ if ty.is_float() && floats == Floats::Key => {
                Expr::new(Op::Runtime(RuntimeFunction::SameFloat), [left, right])
            }
            _ if !self.types.has_slots(ty) || right == Atom::zero(ty) => same(left, right),
            Some(&Data::Cell(Expr { op: Op::Construct(_, selector), ref args })) if args.is_empty() => {
                same(self.apply(Op::Tag, [left]), Atom::int(selector.into()))
            }
            _ => Expr::new(Op::Call(self.require(Job::Equal(ty, floats))), [left, right]),
        }
    }

    fn order(&mut self, left: Atom, right: Atom, floats: Floats) -> Expr {
        Expr::new(Op::Call(self.require(Job::Compare(self.type_of(left), floats))), [left, right])
    }

    pub(super) fn hash(&mut self, seed: Atom, value: Atom) -> Expr {
        let ty = self.type_of(value);
        let (function, operand) = match self.types.kind(ty) {
            _ if self.types.has_slots(ty) => return Expr::new(Op::Call(self.require(Job::Hash(ty))), [seed, value]),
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

    /// What stands for the values in comparisons, if their container says that something else does.
    fn keys<const N: usize>(&mut self, values: [Atom; N]) -> Option<[Atom; N]> {
        let as_key = self.hook(self.type_of(values[0]), Hook::AsKey)?;
        Some(values.map(|value| self.apply(Op::Call(as_key), [value])))
    }

    /// Runs `field` on the same field of each value, for the fields of whichever variant the first value has.
    /// Its last argument says whether the field is the last; a variant with no field gives `otherwise`.
    fn each_field<const N: usize>(
        &mut self,
        values: [Atom; N],
        otherwise: Atom,
        mut field: impl FnMut(&mut Self, u32, [Atom; N], bool),
    ) {
        let ty = self.type_of(values[0]);
        let mut variant_fields = |this: &mut Self, variant| {
            let count = this.types.field_types(ty, variant).len() as u32;
            for index in 0..count {
                let fields = values.map(|value| this.apply(Op::Field(variant, index), [value]));
                field(this, index, fields, index + 1 == count);
            }
        };
        if !self.types.is_union(ty) {
            return variant_fields(self, 0);
        }
        let (full, bare): (Vec<_>, Vec<_>) =
            (0..self.types.variant_count(ty)).partition(|&it| self.types.payload(ty, it).is_some());
        let selectors = full.into_iter().chain(bare.first().copied()).collect();
        self.by_variant(values[0], selectors, |this, selector| {
            variant_fields(this, selector);
            this.frame.builder.exit(Stmt::Return(otherwise.into()));
        });
    }

    /// A value of a recursive type may be large, so it is worth asking first whether both are the same cell.
    fn return_if_shared(&mut self, [left, right]: [Atom; 2], floats: Floats, same: Atom) {
        let ty = self.type_of(left);
        if floats == Floats::Key && !self.types.is_small(ty) && self.reach.contents(ty).is_recursive {
            let is_shared = self.binary(BinaryOp::Equal, left, right);
            self.return_if(is_shared, same);
        }
    }

    /// Deals with what tells values apart before their fields do: `differ` gets two numbers that are not equal.
    fn compare_shapes(
        &mut self,
        [left, right]: [Atom; 2],
        same: Atom,
        differ: impl FnOnce(&mut Self, Atom, Atom) -> Expr,
    ) {
        let ty = self.type_of(left);
        let is_list = matches!(self.types.kind(ty), TypeKind::List(_));
        if is_list || self.types.is_union(ty) {
            let [left, right] =
                [left, right].map(|it| if is_list { self.is_nonzero(it) } else { self.apply(Op::Tag, [it]) });
            let are_different = self.binary(BinaryOp::NotEqual, left, right);
            self.when(are_different, |this| {
                let verdict = differ(this, left, right);
                this.push(Stmt::Return(verdict));
            });
            if is_list {
                let are_empty = self.not(left);
                self.return_if(are_empty, same);
            }
        }
    }

    pub(super) fn equal_body(&mut self, ty: Type, floats: Floats) {
        let values = [self.param("a", ty), self.param("b", ty)];
        self.return_if_shared(values, floats, Atom::TRUE);
        if let Some(key_length) = self.hook(ty, Hook::KeyLength) {
            let [left, right] = values.map(|value| self.apply(Op::Call(key_length), [value]));
            let differ = self.binary(BinaryOp::NotEqual, left, right);
            self.return_if(differ, Atom::FALSE);
        }
        if let Some([left, right]) = self.keys(values) {
            let equal = self.equality(left, right, floats);
            return self.push(Stmt::Return(equal));
        }
        self.compare_shapes(values, Atom::TRUE, |_, _, _| Atom::FALSE.into());
        self.each_field(values, Atom::TRUE, |this, _, [left, right], is_last| {
            let equal = this.equality(left, right, floats);
            if is_last {
                return this.push(Stmt::Return(equal));
            }
            let equal = this.bind(equal);
            let differ = this.not(equal);
            this.return_if(differ, Atom::FALSE);
        });
    }

    pub(super) fn compare_body(&mut self, ty: Type, floats: Floats) {
        let values @ [left, right] = [self.param("a", ty), self.param("b", ty)];
        if self.types.has_slots(ty) {
            self.return_if_shared(values, floats, Atom::int(0));
        }
        let verdict = match self.keys(values) {
            Some([left, right]) => self.order(left, right, floats),
            None if ty == Type::STRING => self.runtime(RuntimeFunction::StringCompare, values).into(),
            None if !self.types.has_slots(ty) => self.compare_scalars(left, right, floats),
            None => {
                self.compare_shapes(values, Atom::int(0), |this, left, right| this.order(left, right, Floats::Key));
                return self.each_field(values, Atom::int(0), |this, _, [left, right], is_last| {
                    let order = this.order(left, right, floats);
                    if is_last {
                        return this.push(Stmt::Return(order));
                    }
                    let order = this.bind(order);
                    let is_decided = this.is_nonzero(order);
                    this.return_if(is_decided, order);
                });
            }
        };
        self.push(Stmt::Return(verdict));
    }

    fn compare_scalars(&mut self, left: Atom, right: Atom, floats: Floats) -> Expr {
        let is_float = self.type_of(left).is_float();
        if is_float && floats == Floats::Key {
            return self.runtime(RuntimeFunction::CompareFloats, [left, right]).into();
        }
        // Equality comes first: that test is easy to predict, and C needs no branch for the other.
        let tests = [(BinaryOp::Equal, 0), (BinaryOp::Less, -1), (BinaryOp::Greater, 1)];
        for &(op, verdict) in &tests[..if is_float { 3 } else { 2 }] {
            let holds = self.binary(op, left, right);
            self.return_if(holds, Atom::int(verdict));
        }
        if is_float { UNORDERED.into() } else { Atom::int(1).into() }
    }

    pub(super) fn hash_body(&mut self, ty: Type) {
        let (mut seed, value) = (self.param("seed", Type::INT), self.param("value", ty));
        if let Some([key]) = self.keys([value]) {
            let hash = self.hash(seed, key);
            return self.push(Stmt::Return(hash));
        }
        if self.types.is_union(ty) {
            let tag = self.apply(Op::Tag, [value]);
            let tagged = self.hash(seed, tag);
            seed = self.bind(tagged);
        } else if let TypeKind::List(_) = self.types.kind(ty) {
            let is_empty = self.is_zero(value);
            self.when(is_empty, |this| {
                let ended = this.hash(seed, Atom::int(-1));
                this.push(Stmt::Return(ended));
            });
        }
        let mut running = seed;
        self.each_field([value], seed, |this, index, [field], is_last| {
            let hash = this.hash(if index == 0 { seed } else { running }, field);
            if is_last { this.push(Stmt::Return(hash)) } else { running = this.bind(hash) }
        });
    }
}
