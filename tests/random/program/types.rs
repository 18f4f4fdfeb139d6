//! The types of generated programs, and the declarations that name them.

use super::tree::{Expr, Function, Instance};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Int,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    Float,
    F32,
}

impl Number {
    pub const INTEGERS: [Self; 9] =
        [Self::Int, Self::I8, Self::I16, Self::I32, Self::I64, Self::U8, Self::U16, Self::U32, Self::U64];

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::Float | Self::F32)
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::Int | Self::I64 | Self::U64 | Self::Float => 64,
        }
    }

    pub fn least(self) -> i128 {
        if matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64) { 0 } else { -(1 << (self.bits() - 1)) }
    }

    pub fn greatest(self) -> i128 {
        self.least() + (1 << self.bits()) - 1
    }

    pub fn wrap(self, value: i128) -> i128 {
        value.wrapping_sub(self.least()).rem_euclid(1 << self.bits()) + self.least()
    }
}

/// What a type variable allows; each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constraint {
    Any,
    Equality,
    Ordered,
    Number,
    Integer,
}

/// A standard container, by the name of its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Vec,
    Map,
    Set,
    Deque,
    Heap,
    Buffer,
    Tree,
}

impl Container {
    pub const ALL: [Self; 7] = [Self::Vec, Self::Map, Self::Set, Self::Deque, Self::Heap, Self::Buffer, Self::Tree];

    /// Whether its items are `[key, value]` pairs.
    pub fn has_keys(self) -> bool {
        matches!(self, Self::Map | Self::Tree)
    }

    pub fn has_index(self) -> bool {
        self.has_keys() || matches!(self, Self::Vec | Self::Deque)
    }

    /// The full name of one of its functions.
    pub fn function(self, name: &str) -> String {
        format!("{self:?}::{name}")
    }

    /// The reverse of `function`.
    pub fn of_function(full_name: &str) -> Option<(Self, &str)> {
        let (module, name) = full_name.split_once("::")?;
        Self::ALL.into_iter().find(|kind| format!("{kind:?}") == module).map(|kind| (kind, name))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    /// Only the result of a function.
    Never,
    Bool,
    Char,
    String,
    Number(Number),
    Tuple(Vec<Type>),
    List(Box<Type>),
    Array(Box<Type>),
    Bounded(Box<Type>, i128, i128),
    Function(Vec<Type>, Box<Type>),
    /// Its arguments are never generic, since they would need constraints of their own.
    Container(Container, Vec<Type>),
    /// A chain of `Seq` functions, by its item. Its type is left to the compiler.
    Sequence(Box<Type>),
    /// An index into the declarations, with the argument if the declaration is generic.
    Named(usize, Option<Box<Type>>),
    /// `'a` is 0 and `'b` is 1.
    Variable(usize, Constraint),
}

pub const INT: Type = Type::Number(Number::Int);
pub const FLOAT: Type = Type::Number(Number::Float);
pub const ELEMENT: Type = Type::Variable(0, Constraint::Any);
pub const EXCEPTIONS: usize = 0;
pub const OPTION: usize = 1;
/// Its error is always a string, so it has one argument here.
pub const RESULT: usize = 2;
pub const EXN: Type = Type::Named(EXCEPTIONS, None);
pub const C_PAIR: Type = Type::Named(3, None);
pub const C_TRIPLE: Type = Type::Named(4, None);
pub const LDIV_T: Type = Type::Named(5, None);
/// How many of the types are the language's or C's.
pub const PREDECLARED_TYPES: usize = 6;
/// How many of the exceptions need no declaration.
pub const PREDECLARED_EXCEPTIONS: usize = 5;

/// The types that `'a` and `'b` stand for.
pub type Substitution = [Option<Type>; 2];

impl Type {
    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    pub fn array(self) -> Self {
        Self::Array(Box::new(self))
    }

    pub fn option(self) -> Self {
        Self::Named(OPTION, Some(Box::new(self)))
    }

    pub fn or_error(self) -> Self {
        Self::Named(RESULT, Some(Box::new(self)))
    }

    pub fn function(params: Vec<Self>, result: Self) -> Self {
        Self::Function(params, Box::new(result))
    }

    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Tuple(parts) | Self::Container(_, parts) => parts.iter().collect(),
            Self::List(part) | Self::Array(part) | Self::Bounded(part, ..) | Self::Named(_, Some(part)) => vec![part],
            Self::Sequence(item) => vec![item],
            Self::Function(params, result) => params.iter().chain([&**result]).collect(),
            _ => vec![],
        }
    }

    /// What a function of this type returns.
    pub fn result(&self) -> &Self {
        let Self::Function(_, result) = self else { unreachable!("{self:?} is not a function") };
        result
    }

    /// What a loop over a string, list, array, container or sequence gives.
    pub fn item(&self) -> Self {
        match self {
            Self::Container(kind, parts) if kind.has_keys() => Self::Tuple(parts.clone()),
            _ => self.parts().first().map_or(Self::Char, |&item| item.clone()),
        }
    }

    pub fn is_generic(&self) -> bool {
        matches!(self, Self::Variable(..)) || self.parts().into_iter().any(Self::is_generic)
    }

    /// Replaces each outermost part for which `change` has an answer.
    pub fn replace(&self, change: &mut dyn FnMut(&Self) -> Option<Self>) -> Self {
        if let Some(changed) = change(self) {
            return changed;
        }
        let mut inner = |part: &Self| part.replace(change);
        match self {
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(inner).collect()),
            Self::List(element) => inner(element).list(),
            Self::Array(element) => inner(element).array(),
            Self::Function(params, result) => Self::function(params.iter().map(&mut inner).collect(), inner(result)),
            Self::Named(index, Some(argument)) => Self::Named(*index, Some(Box::new(inner(argument)))),
            other => other.clone(),
        }
    }

    /// With every type variable replaced by `argument`.
    pub fn at(&self, argument: &Self) -> Self {
        self.replace(&mut |part| matches!(part, Self::Variable(..)).then(|| argument.clone()))
    }

    /// The type as the head of an instance has it: `<'a>list` for every list.
    pub fn constructor(&self) -> Self {
        match self {
            Self::List(_) => ELEMENT.list(),
            Self::Array(_) => ELEMENT.array(),
            Self::Named(index, Some(_)) => Self::Named(*index, Some(Box::new(ELEMENT))),
            other => other.clone(),
        }
    }

    /// The type of a declaration's member, as seen through `owner`.
    fn within(&self, owner: &Self) -> Self {
        let Self::Named(_, Some(argument)) = owner else { return self.clone() };
        self.at(argument)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Union,
    Record,
    Struct,
    OptStruct,
    Class { parent: Option<usize> },
}

/// A field, or a constructor with its payload.
#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub ty: Type,
    pub default: Option<Expr>,
    pub constant: bool,
}

impl Member {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, default: None, constant: false }
    }
}

#[derive(Clone, Debug)]
pub struct Declaration {
    /// Empty once the shrinker has found it unused.
    pub name: String,
    pub form: Form,
    pub generic: bool,
    /// A union's first constructor is never recursive. A class leaves out what it inherits.
    pub members: Vec<Member>,
    /// Each with the word before it: `virtual `, `override ` or nothing.
    pub methods: Vec<(&'static str, Function)>,
    /// Those of the predeclared traits. A type that can be indexed or looped over is generic in its item.
    pub instances: Vec<Instance>,
}

#[derive(Clone, Debug)]
pub struct Declarations(pub Vec<Declaration>);

impl Declarations {
    pub fn predeclared() -> Self {
        let union = |name: &str, generic, members| Declaration {
            name: name.into(),
            form: Form::Union,
            generic,
            members,
            methods: vec![],
            instances: vec![],
        };
        let c_struct = |name, fields: &[(&str, Number)]| {
            let fields = fields.iter().map(|&(name, number)| Member::new(name, Type::Number(number)));
            Declaration { form: Form::Record, ..union(name, false, fields.collect()) }
        };
        let checks = ["Null_access", "Out_of_bounds", "Division_by_zero", "Not_found"];
        let exceptions = checks.map(|name| Member::new(name, Type::Void));
        Self(vec![
            union("exn", false, exceptions.into_iter().chain([Member::new("Failure", Type::String)]).collect()),
            union("option", true, vec![Member::new("None", Type::Void), Member::new("Some", ELEMENT)]),
            union("result", true, vec![Member::new("Ok", ELEMENT), Member::new("Err", Type::String)]),
            c_struct("c_pair", &[("whole", Number::Int), ("real", Number::Float)]),
            c_struct("c_triple", &[("first", Number::I8), ("second", Number::Int), ("third", Number::F32)]),
            c_struct("ldiv_t", &[("quot", Number::Int), ("rem", Number::Int)]),
        ])
    }

    pub fn form(&self, ty: &Type) -> Option<Form> {
        if let Type::Named(index, _) = ty { Some(self.0[*index].form) } else { None }
    }

    pub fn is_record(&self, ty: &Type) -> bool {
        self.form(ty) == Some(Form::Record)
    }

    /// The type's instance of a predeclared trait.
    pub fn instance(&self, ty: &Type, of: &str) -> Option<&Instance> {
        let Type::Named(index, _) = ty else { return None };
        self.0[*index].instances.iter().find(|instance| instance.of == of)
    }

    pub fn has_instance(&self, ty: &Type, of: &str) -> bool {
        self.instance(ty, of).is_some()
    }

    /// A declaration and then its ancestors, nearest first.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| match self.0[index].form {
            Form::Class { parent } => parent,
            _ => None,
        })
    }

    /// A class and all that descend from it.
    pub fn family(&self, class: usize) -> Vec<usize> {
        (0..self.0.len()).filter(|&other| self.lineage(other).any(|ancestor| ancestor == class)).collect()
    }

    /// In order, inherited ones first.
    pub fn declared_members(&self, index: usize) -> Vec<&Member> {
        let lineage: Vec<_> = self.lineage(index).collect();
        lineage.into_iter().rev().flat_map(|index| &self.0[index].members).collect()
    }

    pub fn members(&self, ty: &Type) -> Vec<Member> {
        let Type::Named(index, _) = ty else { return vec![] };
        let members = self.declared_members(*index).into_iter();
        members.map(|member| Member { ty: member.ty.within(ty), ..member.clone() }).collect()
    }

    pub fn fields(&self, ty: &Type) -> Vec<Member> {
        if self.form(ty) == Some(Form::Union) { vec![] } else { self.members(ty) }
    }

    pub fn has_zero(&self, ty: &Type) -> bool {
        match ty {
            Type::Bool | Type::Char | Type::String | Type::Number(_) | Type::List(_) | Type::Array(_) => true,
            Type::Bounded(element, ..) => self.has_zero(element),
            _ if self.is_record(ty) => self.members(ty).iter().all(|it| it.default.is_none() && self.has_zero(&it.ty)),
            _ => self.form(ty) == Some(Form::OptStruct),
        }
    }

    pub fn satisfies(&self, ty: &Type, constraint: Constraint) -> bool {
        match ty {
            Type::Void | Type::Never | Type::Bounded(..) | Type::Sequence(_) => false,
            _ if constraint == Constraint::Any => true,
            Type::Variable(_, own) => *own >= constraint,
            Type::Number(number) => number.is_integer() || constraint <= Constraint::Number,
            _ if constraint >= Constraint::Number => false,
            Type::Bool | Type::Char | Type::String => true,
            Type::Function(..) | Type::Named(EXCEPTIONS, _) => false,
            Type::Tuple(_) | Type::List(_) | Type::Container(Container::Tree, _) => {
                ty.parts().into_iter().all(|part| self.satisfies(part, constraint))
            }
            _ if let Some(keyed) = self.instance(ty, "keyed") => self.satisfies(&keyed.types[1].within(ty), constraint),
            Type::Named(..) if matches!(self.form(ty), Some(Form::Union | Form::Record)) => {
                self.members(ty).iter().all(|member| {
                    let payload = member.ty.replace(&mut |part| (part == ty).then_some(INT));
                    payload == Type::Void || self.satisfies(&payload, constraint)
                })
            }
            Type::Array(_) | Type::Named(..) | Type::Container(..) => constraint == Constraint::Equality,
        }
    }

    /// Extends `substitution` so that `generic` becomes `wanted`, if that can be done.
    pub fn unify(&self, generic: &Type, wanted: &Type, substitution: &mut Substitution) -> bool {
        match (generic, wanted) {
            (Type::Variable(index, constraint), _) => {
                self.satisfies(wanted, *constraint)
                    && substitution[*index].get_or_insert_with(|| wanted.clone()) == wanted
            }
            _ if !generic.is_generic() => generic == wanted,
            (Type::Named(left, _), Type::Named(right, _)) if left != right => false,
            _ => {
                let (left, right) = (generic.parts(), wanted.parts());
                std::mem::discriminant(generic) == std::mem::discriminant(wanted)
                    && left.len() == right.len()
                    && left.into_iter().zip(right).all(|(left, right)| self.unify(left, right, substitution))
            }
        }
    }
}
