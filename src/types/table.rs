//! Interning, inspection and substitution of types.

use super::code::{Container, Unpacked};
use super::layout::CellLayout;
use super::names::TypeNames;
use super::{Constructor, Decl, DeclId, DeclKind, FloatKind, IntKind, Module, Representation, Type};
use crate::options::HeaderLayout;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Rc<[Type]>,
    pub result: Type,
}

/// The outermost layer of a type, unpacked for matching. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Error,
    Void,
    Bool,
    Char,
    Int(IntKind),
    Float(FloatKind),
    String,
    Exn,
    List(Type),
    Array(Type),
    BoundedArray {
        element: Type,
        low: i64,
        high: i64,
    },
    Pointer {
        target: Type,
        constant: bool,
    },
    Tuple(Rc<[Type]>),
    Function(Signature),
    CFunction(Signature),
    Named(DeclId, Rc<[Type]>),
    /// The enclosing definition's n-th type parameter.
    Param(u32),
    /// An inference variable. None is left in a checked program.
    Var(u32),
}

impl TypeKind {
    /// The types directly inside this one; a function's result comes last.
    pub fn parts(&self) -> impl Iterator<Item = Type> {
        let (many, last): (&[Type], Option<Type>) = match self {
            Self::List(inner)
            | Self::Array(inner)
            | Self::BoundedArray { element: inner, .. }
            | Self::Pointer { target: inner, .. } => (&[], Some(*inner)),
            Self::Tuple(parts) | Self::Named(_, parts) => (parts, None),
            Self::Function(signature) | Self::CFunction(signature) => (&signature.params, Some(signature.result)),
            _ => (&[], None),
        };
        many.iter().copied().chain(last)
    }

    /// Whether two types are built alike from parts, which may differ.
    pub fn has_same_outside(&self, other: &Self) -> bool {
        use TypeKind::*;
        match (self, other) {
            (List(_), List(_)) | (Array(_), Array(_)) => true,
            (BoundedArray { low: a, high: b, .. }, BoundedArray { low, high, .. }) => (a, b) == (low, high),
            (Pointer { constant: a, .. }, Pointer { constant: b, .. }) => a == b,
            (Tuple(a), Tuple(b)) => a.len() == b.len(),
            (Function(a), Function(b)) | (CFunction(a), CFunction(b)) => a.params.len() == b.params.len(),
            (Named(a, _), Named(b, _)) => a == b,
            _ => false,
        }
    }

    pub fn map_parts(&self, mut change: impl FnMut(Type) -> Type) -> Self {
        let mut each = |types: &[Type]| types.iter().map(|&ty| change(ty)).collect();
        match self {
            Self::Tuple(parts) => Self::Tuple(each(parts)),
            Self::Named(decl, args) => Self::Named(*decl, each(args)),
            Self::Function(old) => Self::Function(Signature { params: each(&old.params), result: change(old.result) }),
            Self::CFunction(old) => {
                Self::CFunction(Signature { params: each(&old.params), result: change(old.result) })
            }
            &Self::List(element) => Self::List(change(element)),
            &Self::Array(element) => Self::Array(change(element)),
            &Self::BoundedArray { element, low, high } => Self::BoundedArray { element: change(element), low, high },
            &Self::Pointer { target, constant } => Self::Pointer { target: change(target), constant },
            leaf => leaf.clone(),
        }
    }
}

/// What is known of a type without walking it.
#[derive(Clone, Copy, Debug)]
struct Summary {
    size: u32,
    has_params: bool,
    has_vars: bool,
}

/// Every type of one program.
#[derive(Clone, Debug, Default)]
pub struct Types {
    pub modules: Vec<Module>,
    pub decls: Vec<Decl>,
    /// The constructors of `exn`.
    pub exceptions: Vec<Constructor>,
    pub(super) names: TypeNames,
    // Interning changes no answer, so it may happen behind a shared reference.
    composites: RefCell<IndexMap<TypeKind, Summary, FxBuildHasher>>,
    /// By type and variant. No layout is asked for until the declarations are complete.
    pub(super) cell_layouts: RefCell<FxHashMap<(Type, u32), Rc<CellLayout>>>,
    /// The declaration behind the C arrays of each length.
    pub(super) c_arrays: FxHashMap<u32, DeclId>,
    /// Empty until the headers have been read.
    pub(super) header_layouts: RefCell<FxHashMap<DeclId, Rc<HeaderLayout>>>,
    /// Empty except in the back end's own copy of the types.
    pub(super) representations: RefCell<FxHashMap<Type, Representation>>,
}

impl Types {
    /// The largest `size` of a type in a program that is accepted.
    pub const SIZE_LIMIT: u32 = 10_000;

    pub fn intern(&self, kind: TypeKind) -> Type {
        let packed = match kind {
            TypeKind::Error => Some(Type::ERROR),
            TypeKind::Void => Some(Type::VOID),
            TypeKind::Bool => Some(Type::BOOL),
            TypeKind::Char => Some(Type::CHAR),
            TypeKind::Int(kind) => Some(Type::int(kind)),
            TypeKind::Float(FloatKind::F64) => Some(Type::FLOAT),
            TypeKind::Float(FloatKind::F32) => Some(Type::F32),
            TypeKind::String => Some(Type::STRING),
            TypeKind::Exn => Some(Type::EXN),
            TypeKind::Param(index) => Some(Type::param(index)),
            TypeKind::Var(index) => Some(Type::var(index)),
            TypeKind::List(element) => element.pack_container(Container::List),
            TypeKind::Array(element) => element.pack_container(Container::Array),
            TypeKind::Pointer { target, constant } => target.pack_pointer(constant),
            _ => None,
        };
        packed.unwrap_or_else(|| {
            let mut summary = Summary { size: 1, has_params: false, has_vars: false };
            for part in kind.parts().map(|part| self.summary(part)) {
                summary.size = summary.size.saturating_add(part.size);
                summary.has_params |= part.has_params;
                summary.has_vars |= part.has_vars;
            }
            Type::interned(self.composites.borrow_mut().insert_full(kind, summary).0)
        })
    }

    pub fn kind(&self, ty: Type) -> TypeKind {
        match ty.unpack() {
            Unpacked::Interned(index) => self.composites.borrow().keys()[index].clone(),
            Unpacked::Param(index) => TypeKind::Param(index),
            Unpacked::Var(index) => TypeKind::Var(index),
            Unpacked::Container(Container::List, element) => TypeKind::List(element),
            Unpacked::Container(Container::Array, element) => TypeKind::Array(element),
            Unpacked::Pointer { target, constant } => TypeKind::Pointer { target, constant },
            Unpacked::Basic => match ty {
                Type::FLOAT => TypeKind::Float(FloatKind::F64),
                Type::F32 => TypeKind::Float(FloatKind::F32),
                Type::VOID | Type::NEVER => TypeKind::Void,
                Type::BOOL => TypeKind::Bool,
                Type::CHAR => TypeKind::Char,
                Type::STRING => TypeKind::String,
                Type::EXN => TypeKind::Exn,
                _ => ty.as_int().map_or(TypeKind::Error, TypeKind::Int),
            },
        }
    }

    fn summary(&self, ty: Type) -> Summary {
        match ty.unpack() {
            Unpacked::Interned(index) => self.composites.borrow()[index],
            other => Summary {
                size: 1,
                has_params: matches!(other, Unpacked::Param(_)),
                has_vars: matches!(other, Unpacked::Var(_)),
            },
        }
    }

    /// How many parts the type has when written out in full, at most `u32::MAX`.
    pub fn size(&self, ty: Type) -> u32 {
        self.summary(ty).size
    }

    pub fn has_params(&self, ty: Type) -> bool {
        self.summary(ty).has_params
    }

    pub fn has_vars(&self, ty: Type) -> bool {
        self.summary(ty).has_vars
    }

    /// Whether `part` is `ty` or lies somewhere in it.
    pub fn mentions(&self, ty: Type, part: Type) -> bool {
        ty == part || self.kind(ty).parts().any(|inner| self.mentions(inner, part))
    }

    pub fn tuple(&self, parts: &[Type]) -> Type {
        self.intern(TypeKind::Tuple(parts.into()))
    }

    pub fn function(&self, params: &[Type], result: Type) -> Type {
        self.intern(TypeKind::Function(Signature { params: params.into(), result }))
    }

    pub fn named(&self, decl: DeclId, args: &[Type]) -> Type {
        self.intern(TypeKind::Named(decl, args.into()))
    }

    /// Replaces each `Type::param(n)` by `args[n]`.
    pub fn substitute(&self, ty: Type, args: &[Type]) -> Type {
        if !self.has_params(ty) {
            return ty;
        }
        match self.kind(ty) {
            TypeKind::Param(index) => args[index as usize],
            kind => self.intern(kind.map_parts(|part| self.substitute(part, args))),
        }
    }

    /// The declaration of a struct, union or class.
    pub fn decl_of(&self, ty: Type) -> Option<&Decl> {
        match self.kind(ty) {
            TypeKind::Named(decl, _) => Some(&self.decls[decl]),
            _ => None,
        }
    }

    /// Whether the type is a C struct whose fields are not declared.
    pub fn is_opaque(&self, ty: Type) -> bool {
        self.decl_of(ty).and_then(Decl::as_c_struct).is_some_and(|foreign| foreign.is_opaque)
    }

    /// Whether the type is an `opt_struct`.
    pub fn is_nullable_struct(&self, ty: Type) -> bool {
        self.decl_of(ty).is_some_and(|decl| matches!(decl.kind, DeclKind::Struct { nullable: true, .. }))
    }

    /// The constructors of a union or of `exn` as declared, by selector; none for any other type.
    pub fn constructors(&self, ty: Type) -> &[Constructor] {
        match self.decl_of(ty).map(|decl| &decl.kind) {
            Some(DeclKind::Union { constructors }) => constructors,
            _ if ty == Type::EXN => &self.exceptions,
            _ => &[],
        }
    }

    /// A type from the declaration of `owner`, with `owner`'s arguments put in.
    pub fn member(&self, owner: Type, declared: Type) -> Type {
        match self.kind(owner) {
            TypeKind::Named(_, args) => self.substitute(declared, &args),
            _ => declared,
        }
    }

    /// How many types have been interned so far.
    pub fn composite_count(&self) -> usize {
        self.composites.borrow().len()
    }

    /// The types that have been made from a declaration since `composite_count` gave `earlier`.
    pub fn named_types_since(&self, earlier: usize) -> Vec<Type> {
        let made = (earlier..self.composite_count()).map(Type::interned);
        made.filter(|&ty| matches!(self.kind(ty), TypeKind::Named(..))).collect()
    }
}
