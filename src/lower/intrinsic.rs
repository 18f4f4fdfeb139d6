//! Lowers the intrinsics: the standard functions that have no body in Lam.
//! `check/tree/library.rs` lists them with their types.

use super::compare::Floats;
use super::{Job, Lowerer};
use crate::check::tree::library::Intrinsic;
use crate::check::tree::{self, BinaryOp, UnaryOp};
use crate::ir::{Atom, Expr, Op, Raising, RuntimeFunction, Stmt};
use crate::source::Span;
use crate::types::{Type, TypeKind};

impl<'t> Lowerer<'t> {
    /// An intrinsic as a function, for where it is used as a value.
    pub(super) fn intrinsic_body(&mut self, intrinsic: Intrinsic, function: &tree::Function) {
        let types: Vec<_> = function.lambda.params.iter().map(|param| self.ty(param.ty)).collect();
        let args = self.params(types);
        let result = self.intrinsic(intrinsic, &args, self.ty(function.lambda.result), function.span);
        self.push(Stmt::Return(result));
    }

    pub(super) fn intrinsic_call(
        &mut self,
        intrinsic: Intrinsic,
        args: &'t [tree::Expr],
        result: Type,
        span: Span,
    ) -> Expr {
        if intrinsic == Intrinsic::Assert {
            // Its message quotes the condition's source, so it takes the argument unevaluated.
            self.assertion(&args[0], span);
            return Atom::VOID.into();
        }
        let args = self.values(args);
        self.intrinsic(intrinsic, &args, result, span)
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Atom], result: Type, span: Span) -> Expr {
        let on_args = |op| Expr::new(op, args.iter().copied());
        match intrinsic {
            Intrinsic::Element => on_args(Op::Element),
            Intrinsic::SetElement => on_args(Op::SetElement),
            Intrinsic::CopyElements => on_args(Op::CopyElements),
            Intrinsic::IsOutside => on_args(Op::Outside),
            Intrinsic::NewArray => on_args(Op::NewArray(result)),
            Intrinsic::NewString => on_args(Op::Runtime(RuntimeFunction::NewString)),
            Intrinsic::Blank => Atom::zero(result).into(),
            Intrinsic::BadIndexIf => {
                self.out_of_bounds_if(args[0], Raising::BadIndex, &args[1..], span);
                Atom::VOID.into()
            }
            Intrinsic::BadRangeIf => {
                self.out_of_bounds_if(args[0], Raising::BadRange, &args[1..], span);
                Atom::VOID.into()
            }
            Intrinsic::Assert => {
                self.assert(args[0], "an assertion failed".into(), None, span);
                Atom::VOID.into()
            }
            Intrinsic::ExceptionPlace => self.exception_place(),
            Intrinsic::ExceptionDetail => self.exception_detail(),
            Intrinsic::TypeCode => Atom::int(self.type_of(args[0]).code().into()).into(),
            Intrinsic::TypeOf => self.program.string(self.types.show(self.type_of(args[0]), &[])).into(),
            Intrinsic::Text => self.show(args[0]).into(),
            Intrinsic::TextBare => self.write_bare(args[0]).into(),
            Intrinsic::SameKey => self.equality(args[0], args[1], Floats::Key),
            Intrinsic::Compare => on_args(Op::Call(self.require(Job::Compare(self.type_of(args[0]), Floats::Key)))),
            Intrinsic::Hash => self.hash(Atom::int(0), args[0]),
            Intrinsic::NeedsFinish => Atom::bool(self.finisher(self.type_of(args[0])).is_some()).into(),
            Intrinsic::HasUsersKeys => Atom::bool(self.has_users_keys(self.type_of(args[0]))).into(),
            Intrinsic::FindsRaces => Atom::bool(self.finds_races).into(),
            Intrinsic::HasThreads => {
                self.asking_about_threads.extend(self.jobs.current);
                Atom::bool(self.has_threads).into()
            }
            Intrinsic::HasStrings => {
                Atom::bool(self.program.element_type(self.type_of(args[0])) == Type::STRING).into()
            }
            Intrinsic::AsString if self.type_of(args[0]) == Type::STRING => args[0].into(),
            Intrinsic::AsString => self.program.string("").into(),
            Intrinsic::HasWords => Atom::bool(is_word(self.program.element_type(self.type_of(args[0])))).into(),
            Intrinsic::ToWord | Intrinsic::FromWord => self.convert_word(args[0], result),
            Intrinsic::Abs => self.absolute(args[0]).into(),
            Intrinsic::Address => self.address(args[0], result).into(),
            Intrinsic::FromAddress => on_args(Op::Retype(result)),
            Intrinsic::RaiseAgain => {
                self.raise_again(args[0], args[1]);
                Atom::VOID.into()
            }
            Intrinsic::Prefetch => self.prefetch(args[0]).into(),
            Intrinsic::PrefetchElement => {
                let address = self.bind(on_args(Op::ElementAddress(self.program.pointer_to(Type::VOID))));
                self.runtime(RuntimeFunction::Prefetch, [address]).into()
            }
            Intrinsic::PointerCast => {
                self.expose(result);
                self.retype(args[0], result).into()
            }
            Intrinsic::PointerToChars => self.retype(args[0], result).into(),
            Intrinsic::PointerAdd => on_args(Op::ElementAddress(result)),
            Intrinsic::PointerAllocate => self.allocate(args[0], result),
        }
    }

    /// Converts between `int` and `bool`. With any other type on either side, gives a blank.
    fn convert_word(&mut self, value: Atom, to: Type) -> Expr {
        match (self.type_of(value), to) {
            (Type::INT, Type::INT) => value.into(),
            (Type::INT, Type::BOOL) => self.binary(BinaryOp::NotEqual, value, Atom::int(0)).into(),
            (Type::BOOL, Type::INT) => {
                let word = self.frame.builder.declare_blank(Type::INT);
                let [one, zero] = [1, 0].map(|n| vec![Stmt::Assign(word, Atom::int(n).into())]);
                self.push(Stmt::If(value, one, zero));
                Atom::from(word).into()
            }
            _ => Atom::zero(to).into(),
        }
    }

    fn absolute(&mut self, number: Atom) -> Atom {
        match self.type_of(number) {
            Type::FLOAT => self.runtime(RuntimeFunction::FloatAbs, [number]),
            Type::F32 => self.runtime(RuntimeFunction::F32Abs, [number]),
            ty => {
                let is_negative = self.binary(BinaryOp::Less, number, Atom::zero(ty));
                let result = self.frame.builder.declare_blank(ty);
                let negate = Stmt::Assign(result, Expr::new(Op::Unary(UnaryOp::Negate), [number]));
                let keep = Stmt::Assign(result, number.into());
                self.push(Stmt::If(is_negative, vec![negate], vec![keep]));
                result.into()
            }
        }
    }

    /// The address of a closure or of a value with an identity; null for any other.
    fn address(&mut self, value: Atom, pointer: Type) -> Atom {
        let ty = self.type_of(value);
        if matches!(self.types.kind(ty), TypeKind::Function(_)) {
            // The runtime will call it.
            self.expose(ty);
        } else if !self.has_identity(ty) {
            return Atom::zero(pointer);
        }
        self.retype(value, pointer)
    }

    fn prefetch(&mut self, value: Atom) -> Atom {
        let ty = self.type_of(value);
        if ty == Type::STRING || self.types.has_slots(ty) || self.has_identity(ty) {
            self.runtime(RuntimeFunction::Prefetch, [value]);
        }
        Atom::VOID
    }

    /// Zeroed room for `count` of what `pointer` points to.
    fn allocate(&mut self, count: Atom, pointer: Type) -> Expr {
        self.expose(pointer);
        let layout = self.types.c_layout(self.program.element_type(pointer));
        let args = [count, Atom::int(layout.size.into()), Atom::bool(layout.holds_pointers)];
        let address = self.runtime(RuntimeFunction::NewZeroed, args);
        Expr::new(Op::Retype(pointer), [address])
    }
}

fn is_word(ty: Type) -> bool {
    matches!(ty, Type::INT | Type::BOOL)
}
