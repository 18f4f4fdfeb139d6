//! The operations, each with its type and its effect.

use super::{Atom, Expr, ExternId, FunctionId, GlobalId, Local, Program, RuntimeFunction, StaticId, field_indexes};
use crate::operator::{BinaryOp, UnaryOp};
use crate::types::{Type, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Copy,
    Unary(UnaryOp),
    /// On scalars; `==` on references compares addresses. A divisor is not zero.
    Binary(BinaryOp),
    /// `(index, length)`: whether the index is negative or not less than the length.
    Outside,
    /// Between numbers, characters and `bool`.
    Convert(Type),
    /// The same address at another type, or as an `int`.
    Retype(Type),
    /// A variant's cell, from its fields. See `Types::field_types`.
    Construct(Type, u32),
    /// A field, by variant and index.
    Field(u32, u32),
    /// `(cell, value, path...)`. A union's field is set only when its cell is rebuilt.
    SetField(u32, u32),
    /// `(cell, selector)`
    SetTag,
    /// The hidden word of a variant in `Program::cells_with_ownership`.
    Ownership(u32),
    /// `(cell, word)`
    SetOwnership(u32),
    /// `(record, value, path...)`: a copy with one part changed. See `Store`.
    WithPart,
    /// The address of a field, of a cell or of a record behind a pointer.
    FieldAddress(u32, u32),
    /// The address of a mutable local.
    LocalAddress,
    /// `(address, value)`: stores a reference in a slot or local that was left blank. It needs no write barrier, so the
    /// slot's cell must be new, no larger than the runtime's `LAM_INLINE_LIMIT`, and have been pointed into by a local
    /// ever since it was made.
    Fill,
    /// A copy that keeps its value alive though nothing reads it: until its local is assigned again, or goes out of
    /// scope. A constant operand just lets go.
    Hold,
    /// A union's selector, or the number of an object's class.
    Tag,
    /// `(length)`: an array of zero bits; or `(length, value)`.
    NewArray(Type),
    /// An array of the operands.
    ArrayOf(Type),
    /// Of an array or a string.
    Length,
    /// `(array, string or pointer, index)`, counting from 0.
    Element,
    /// `(pointer, index, path...)`: a part of a record behind a pointer. The record may be huge, or cut short, so the
    /// rest is not read.
    ElementPart,
    /// `(array or string, index, exception, site)`: ends the program if the index is out of bounds. Only `tidy` makes
    /// this, from a check that `unwinding` found that nothing can catch.
    CheckIndex,
    /// The same check, and then the element.
    CheckedElement,
    /// `(array, string or pointer, index, value, path...)`
    SetElement,
    /// `(from, start, to, at, count)`
    CopyElements,
    /// `(array, string or pointer, index)`, as a pointer of this type.
    ElementAddress(Type),
    Global(GlobalId),
    /// `(value, path...)`
    SetGlobal(GlobalId),
    Call(FunctionId),
    /// A call from the program into the standard library, with its `Data::Site`. See `lower/blame.rs`.
    CallAt(FunctionId, StaticId),
    /// A closure of this type, whose captures are the function's first arguments.
    Closure(Type, FunctionId),
    CallClosure,
    /// Whether a closure is one of this function's.
    IsClosureOf(FunctionId),
    /// What such a closure captured, by its place.
    Capture(FunctionId, u32),
    /// Through this slot of the first operand's method table.
    CallMethod(u32),
    /// A C function pointer of this type.
    FunctionAddress(Type, FunctionId),
    CallPointer,
    /// A use of a C name that an `extern` block declares.
    Extern(ExternId),
    Runtime(RuntimeFunction),
}

/// What an operation may do, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Effect {
    /// At most allocates.
    None,
    Reads,
    Writes,
}

impl Op {
    /// Whether Lam code runs, which may raise.
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call(_) | Op::CallAt(..) | Op::CallClosure | Op::CallMethod(_))
    }

    pub fn function_mut(&mut self) -> Option<&mut FunctionId> {
        match self {
            Op::Call(function)
            | Op::CallAt(function, _)
            | Op::Closure(_, function)
            | Op::IsClosureOf(function)
            | Op::Capture(function, _)
            | Op::FunctionAddress(_, function) => Some(function),
            _ => None,
        }
    }

    pub fn function(mut self) -> Option<FunctionId> {
        self.function_mut().copied()
    }
}

impl Program<'_> {
    pub fn effect(&self, op: Op) -> Effect {
        match op {
            Op::Field(..) | Op::Element | Op::ElementPart | Op::Global(_) | Op::Tag | Op::Ownership(_) => Effect::Reads,
            Op::Extern(id) => self.externs[id.index()].effect,
            Op::Runtime(function) => function.effect(),
            Op::SetField(..)
            | Op::SetTag
            | Op::SetOwnership(_)
            | Op::Fill
            | Op::Hold
            | Op::CheckIndex
            | Op::CheckedElement
            | Op::SetElement
            | Op::CopyElements
            | Op::SetGlobal(_)
            | Op::Call(_)
            | Op::CallAt(..)
            | Op::CallClosure
            | Op::CallMethod(_)
            | Op::CallPointer => Effect::Writes,
            _ => Effect::None,
        }
    }

    pub fn atom_type(&self, locals: &[Local], atom: Atom) -> Type {
        match atom {
            Atom::Local(local) => locals[local.index()].ty,
            Atom::Bits(ty, _) => ty,
            Atom::Static(id) => self.statics[id.index()].ty,
        }
    }

    pub fn expr_type(&self, locals: &[Local], expr: &Expr) -> Type {
        let first = || self.atom_type(locals, expr.args[0]);
        match expr.op {
            Op::Binary(op) if op.is_comparison() => Type::BOOL,
            Op::Outside | Op::IsClosureOf(_) => Type::BOOL,
            Op::Copy | Op::Hold | Op::Unary(_) | Op::Binary(_) | Op::WithPart => first(),
            Op::Convert(ty)
            | Op::Retype(ty)
            | Op::Construct(ty, _)
            | Op::NewArray(ty)
            | Op::ArrayOf(ty)
            | Op::ElementAddress(ty)
            | Op::Closure(ty, _)
            | Op::FunctionAddress(ty, _) => ty,
            Op::Field(variant, index) => self.types.field_type(first(), variant, index),
            Op::FieldAddress(variant, index) => {
                let owner = self.pointer_target(first()).unwrap_or(first());
                self.pointer_to(self.types.field_type(owner, variant, index))
            }
            Op::LocalAddress => self.pointer_to(first()),
            Op::Tag | Op::Ownership(_) | Op::Length => Type::INT,
            Op::Element | Op::CheckedElement => self.element_type(first()),
            Op::ElementPart => {
                let field_type = |ty, index| self.types.field_type(ty, 0, index);
                field_indexes(&expr.args[2..]).fold(self.element_type(first()), field_type)
            }
            Op::Global(global) => self.globals[global].ty,
            Op::Call(function) | Op::CallAt(function, _) => self.functions[function].result,
            Op::Capture(function, place) => {
                let function = &self.functions[function];
                function.locals[function.params[place as usize]].ty
            }
            Op::CallClosure | Op::CallPointer => self.signature(first()).result,
            Op::CallMethod(slot) => self.signature(self.slot_type(first(), slot)).result,
            Op::Extern(id) => self.externs[id.index()].result,
            Op::Runtime(function) => function.signature().result.as_type(self.types),
            Op::SetField(..)
            | Op::SetTag
            | Op::SetOwnership(_)
            | Op::Fill
            | Op::SetElement
            | Op::CopyElements
            | Op::CheckIndex
            | Op::SetGlobal(_) => Type::VOID,
        }
    }

    /// What indexing an array, string or pointer gives.
    pub fn element_type(&self, container: Type) -> Type {
        self.types.kind(container).parts().next().unwrap_or(Type::CHAR)
    }

    pub fn pointer_target(&self, ty: Type) -> Option<Type> {
        match self.types.kind(ty) {
            TypeKind::Pointer { target, .. } => Some(target),
            _ => None,
        }
    }

    pub fn pointer_to(&self, target: Type) -> Type {
        self.types.intern(TypeKind::Pointer { target, constant: false })
    }
}
