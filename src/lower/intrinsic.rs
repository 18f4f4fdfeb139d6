//! The standard functions that have no body in Lam.

use super::compare::Floats;
use super::{Job, Lowerer, PRELUDE};
use crate::check::tree::{self, BinaryOp, ExprKind, UnaryOp};
use crate::ir::{Atom, Effect, Expr, Local, Op, Raising, Stmt};
use crate::source::Span;
use crate::types::{Type, TypeKind};

impl<'t> Lowerer<'t> {
    /// An intrinsic as a function, for where it is used as a value.
    pub(super) fn intrinsic_body(&mut self, function: &tree::Function) {
        let types: Vec<_> = function.lambda.params.iter().map(|param| self.ty(param.ty)).collect();
        let args = self.params(types);
        let result = self.intrinsic(function, &args, self.ty(function.lambda.result), function.span);
        self.push(Stmt::Return(result));
    }

    pub(super) fn intrinsic_call(
        &mut self,
        function: &tree::Function,
        args: &'t [tree::Expr],
        result: Type,
        span: Span,
    ) -> Expr {
        match args {
            [condition] if function.module == PRELUDE && function.name == "assert" => self.assertion(condition, span),
            _ => {
                let args = self.values(args);
                return self.intrinsic(function, &args, result, span);
            }
        }
        Atom::VOID.into()
    }

    fn intrinsic(&mut self, function: &tree::Function, args: &[Atom], result: Type, span: Span) -> Expr {
        let all = args.iter().copied();
        let value = match (function.name.as_str(), args) {
            ("get" | "char_at", _) => return Expr::new(Op::Element, all),
            ("set" | "set_char", _) => return Expr::new(Op::SetElement, all),
            ("is_outside", _) => return Expr::new(Op::Outside, all),
            ("copy", _) => return Expr::new(Op::CopyElements, all),
            ("new_array" | "filled_array", _) => return Expr::new(Op::NewArray(result), all),
            ("new_string", _) => return Expr::new(self.program.allocator("lam_new_string", result), all),
            ("blank", _) => Atom::zero(result),
            ("bad_index_if" | "bad_range_if", &[condition, ref numbers @ ..]) => {
                let raising = if function.name == "bad_index_if" { Raising::BadIndex } else { Raising::BadRange };
                self.out_of_bounds_if(condition, raising, numbers, span);
                Atom::VOID
            }
            ("place", _) => return self.exception_place(),
            ("detail", _) => return self.exception_detail(),
            ("type_of", &[value]) => self.program.string(self.types.show(self.type_of(value), &[])),
            ("text", &[value]) => self.show(value),
            ("text_bare", &[value]) => self.write_bare(value),
            ("same_key", &[left, right]) => return self.equality(left, right, Floats::Key),
            ("compare", &[left, _]) => {
                return Expr::new(Op::Call(self.require(Job::Compare(self.type_of(left), Floats::Key))), all);
            }
            ("hash", &[value]) => return self.hash(Atom::int(0), value),
            ("abs", &[number]) => self.absolute(number),
            ("address", &[value]) => self.address(value, result),
            ("prefetch", &[value]) => self.prefetch(value),
            ("cast", &[pointer]) => self.retype(pointer, result),
            ("add", _) => return Expr::new(Op::ElementAddress(result), all),
            ("allocate", &[count]) => {
                let layout = self.types.c_layout(self.program.element_type(result));
                self.program.c_stores_references |= layout.holds_pointers;
                let args = [count, Atom::int(layout.size.into()), Atom::bool(layout.holds_pointers)];
                return Expr::new(self.program.allocator("lam_new_zeroed", result), args);
            }
            ("assert", &[holds]) => {
                self.assert(holds, "an assertion failed".into(), None, span);
                Atom::VOID
            }
            (name, _) => unreachable!("the standard library declares an unknown intrinsic `{name}`"),
        };
        value.into()
    }

    fn absolute(&mut self, number: Atom) -> Atom {
        match self.type_of(number) {
            Type::FLOAT => self.runtime("__builtin_fabs", Type::FLOAT, Effect::None, [number]),
            Type::F32 => self.runtime("__builtin_fabsf", Type::F32, Effect::None, [number]),
            ty => {
                let is_negative = self.binary(BinaryOp::Less, number, Atom::zero(ty));
                let result = self.frame.builder.declare(Local::variable(None, ty), Atom::zero(ty));
                let ways = [Expr::new(Op::Unary(UnaryOp::Negate), [number]), number.into()];
                let [negated, kept] = ways.map(|value| vec![Stmt::Assign(result, value)]);
                self.push(Stmt::If(is_negative, negated, kept));
                result.into()
            }
        }
    }

    fn address(&mut self, value: Atom, pointer: Type) -> Atom {
        let ty = self.type_of(value);
        match self.types.kind(ty) {
            // The runtime will call it.
            TypeKind::Function(_) => self.expose(ty),
            _ if self.has_identity(ty) => {}
            _ => return Atom::zero(pointer),
        }
        self.retype(value, pointer)
    }

    fn prefetch(&mut self, value: Atom) -> Atom {
        let ty = self.type_of(value);
        if ty == Type::STRING || self.types.has_slots(ty) || self.has_identity(ty) {
            self.runtime("__builtin_prefetch", Type::VOID, Effect::Writes, [value]);
        }
        Atom::VOID
    }

    fn assertion(&mut self, condition: &'t tree::Expr, span: Span) {
        let written: Vec<_> = self.sources.text(condition.span).lines().map(str::trim).collect();
        let message = format!("{}: {}", self.sources.place_name(span), written.join(" "));
        match &condition.kind {
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                let sides = [self.value(left), self.value(right)];
                let holds = self.comparison(*op, sides[0], sides[1]);
                let holds = self.bind(holds);
                self.assert(holds, message, Some(sides), span);
            }
            _ => {
                let holds = self.value(condition);
                self.assert(holds, message, None, span);
            }
        }
    }

    fn assert(&mut self, holds: Atom, message: String, sides: Option<[Atom; 2]>, span: Span) {
        let fails = self.not(holds);
        self.when(fails, |this| {
            let message = match sides {
                Some([left, right]) => {
                    this.write_literal(&format!("{message}, but the left is "));
                    this.show(left);
                    this.write_literal(" and the right is ");
                    this.show(right);
                    this.call_prelude("finish_text", [], span)
                }
                None => this.program.string(message),
            };
            this.raise_if(Atom::TRUE, "Assert_failure", Some(message), span);
        });
    }
}
