//! Traits, their instances, and what a generic function demands of its types.

use super::{BinaryOp, FunctionId};
use crate::source::{Name, Span, define_id};
use crate::types::{DeclId, ModuleId, Type, TypeKind, Types};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

define_id!(TraitId => Trait);
define_id!(InstanceId => Instance);

/// A trait's types, or a function's.
pub type TypeList = SmallVec<[Type; 4]>;

#[derive(Debug)]
pub struct Trait {
    pub name: Name,
    pub module: ModuleId,
    /// The first picks the instance, which decides the others.
    pub params: Vec<Name>,
    pub functions: Vec<TraitFunction>,
    /// Whether its functions only take values of the first type, and so can serve whatever converts to that.
    pub serves_subtypes: bool,
    /// The span of the name. Absent for a built-in trait.
    pub span: Option<Span>,
}

/// Both functions have the trait's type parameters first, and then any of their own.
#[derive(Clone, Copy, Debug)]
pub struct TraitFunction {
    /// What a use names. It has no body.
    pub declared: FunctionId,
    pub default: Option<FunctionId>,
}

#[derive(Debug)]
pub struct Instance {
    pub of: TraitId,
    /// The names of `Type::param(0)` and up in `types`.
    pub params: Vec<Name>,
    pub types: TypeList,
    /// For each of the trait's functions, the instance's own. That has the instance's type parameters first.
    pub functions: Vec<Option<FunctionId>>,
    /// False while any of `types` is still to be inferred.
    pub is_settled: bool,
    pub module: ModuleId,
    /// The span of the trait with its types.
    pub span: Span,
}

/// A type without its parts. A trait has at most one instance for each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeConstructor {
    Declared(DeclId),
    /// The type with `void` for each part.
    BuiltIn(Type),
}

impl TypeConstructor {
    pub fn of(types: &Types, ty: Type) -> Self {
        match types.kind(ty) {
            TypeKind::Named(decl, _) => Self::Declared(decl),
            kind => Self::BuiltIn(types.intern(kind.map_parts(|_| Type::VOID))),
        }
    }
}

#[derive(Debug)]
pub struct Traits {
    pub all: Vec<Trait>,
    pub instances: Vec<Instance>,
    by_constructor: FxHashMap<(TraitId, TypeConstructor), InstanceId>,
    /// Whether printing can run a function of the program's own. If not, every type can be printed.
    pub users_print: bool,
}

impl Default for Traits {
    fn default() -> Self {
        let built_in = (0..).zip(TraitId::PREDECLARED_NAMES).take_while(|&(index, _)| TraitId(index).is_built_in());
        let declare = |(_, &name): (u32, &&str)| {
            let (name, params) = (name.into(), vec!["a".into()]);
            Trait { name, module: ModuleId(0), params, functions: Vec::new(), serves_subtypes: false, span: None }
        };
        let all = built_in.map(declare).collect();
        Self { all, instances: Vec::new(), by_constructor: FxHashMap::default(), users_print: false }
    }
}

impl Traits {
    /// Fails with the instance that the trait already has for that type constructor.
    pub fn add_instance(&mut self, types: &Types, instance: Instance) -> Result<InstanceId, InstanceId> {
        let id = InstanceId::new(self.instances.len());
        let key = (instance.of, TypeConstructor::of(types, instance.types[0]));
        self.users_print |= instance.of == TraitId::PRINTABLE;
        self.instances.push(instance);
        let first = *self.by_constructor.entry(key).or_insert(id);
        if first == id { Ok(id) } else { Err(first) }
    }

    /// The instance that a type's outermost layer picks, and the type as that instance takes it. The two types differ
    /// for an object whose ancestor has the instance, and for an array with bounds.
    pub fn instance_for(&self, types: &Types, of: TraitId, ty: Type) -> Option<(&Instance, Type)> {
        self.instance_id_for(types, of, ty).map(|(id, served)| (&self.instances[id], served))
    }

    pub fn instance_id_for(&self, types: &Types, of: TraitId, ty: Type) -> Option<(InstanceId, Type)> {
        let own = |ty| Some((*self.by_constructor.get(&(of, TypeConstructor::of(types, ty)))?, ty));
        own(ty).or_else(|| match types.kind(ty) {
            _ if !self.all[of].serves_subtypes => None,
            TypeKind::BoundedArray { element, .. } => own(types.intern(TypeKind::Array(element))),
            TypeKind::Named(decl, _) => types.ancestry(decl).skip(1).find_map(|parent| own(types.named(parent, &[]))),
            _ => None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Trait(TraitId),
    /// Whatever an instance demands in this function of a trait, which has type parameters of its own.
    Call(FunctionId),
    /// A number type that this literal fits.
    Holds(i128),
    /// `float`, for these digits are too large for `f32`.
    HoldsFloat(Name),
}

impl From<TraitId> for Need {
    fn from(id: TraitId) -> Self {
        Self::Trait(id)
    }
}

/// A need that some types must meet. There is one type, unless a trait or its function has several.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Demand {
    pub need: Need,
    pub types: TypeList,
}

impl Demand {
    pub fn new(need: impl Into<Need>, ty: Type) -> Self {
        Self { need: need.into(), types: smallvec![ty] }
    }

    pub fn subject(&self) -> Type {
        self.types[0]
    }

    pub fn is_on_a_param(&self, types: &Types) -> bool {
        matches!(types.kind(self.subject()), TypeKind::Param(_))
    }

    pub fn map_types(&self, change: impl FnMut(Type) -> Type) -> Self {
        Self { need: self.need, types: self.types.iter().copied().map(change).collect() }
    }

    pub fn substitute(&self, types: &Types, args: &[Type]) -> Self {
        self.map_types(|ty| types.substitute(ty, args))
    }
}

/// A demand, with the place in a function that makes it.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub demand: Demand,
    pub reason: Reason,
    pub span: Span,
}

/// What in the source makes a demand.
#[derive(Clone, Copy, Debug)]
pub enum Reason {
    Literal,
    Operator(BinaryOp),
    /// Words for the construct.
    Other(&'static str),
    /// A use of a generic function, with the position of the demand among that function's own.
    Use(FunctionId, usize),
    /// The function as a whole.
    Signature,
}
