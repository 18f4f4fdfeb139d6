//! The parts of a match's subject, and reading each of them only when a test or a variable needs it.

use super::Lowerer;
use super::matching::Subject;
use crate::ir::{Atom, Expr, Local, LocalId, Op, Stmt};
use crate::types::Type;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub type PartId = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Part {
    Value(Atom),
    Field {
        whole: PartId,
        variant: u32,
        index: u32,
    },
    /// A tuple that exists only as its parts.
    Tuple(Type, Vec<PartId>),
    /// An object, at the class that it has been found to have.
    Retyped(PartId, Type),
}

pub struct Parts {
    all: IndexSet<Part, FxBuildHasher>,
    /// The parts that have been read on the way to this point in the code.
    loaded: IndexMap<PartId, Atom, FxBuildHasher>,
    /// A guard can assign a field. So where there are guards, each mutable field is read once and then cached.
    has_guards: bool,
    caches: FxHashMap<PartId, Cache>,
    /// The declarations of the caches' locals, to go before the match.
    pub declarations: Vec<Stmt>,
}

#[derive(Clone, Copy)]
struct Cache {
    is_filled: LocalId,
    value: LocalId,
}

impl Parts {
    pub fn new(has_guards: bool) -> Self {
        Self {
            all: IndexSet::default(),
            loaded: IndexMap::default(),
            has_guards,
            caches: FxHashMap::default(),
            declarations: Vec::new(),
        }
    }

    pub fn intern(&mut self, part: Part) -> PartId {
        self.all.insert_full(part).0
    }

    pub fn of_subject(&mut self, subject: Subject) -> PartId {
        let part = match subject {
            Subject::Value(value) => Part::Value(value),
            Subject::Tuple(ty, parts) => Part::Tuple(ty, parts.into_iter().map(|part| self.of_subject(part)).collect()),
        };
        self.intern(part)
    }

    pub fn field(&mut self, whole: PartId, variant: u32, index: u32) -> PartId {
        match &self.all[whole] {
            Part::Tuple(_, parts) => parts[index as usize],
            _ => self.intern(Part::Field { whole, variant, index }),
        }
    }

    /// Builds code in a block of its own. The parts that it reads are out of scope afterwards.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let loaded_before = self.loaded.len();
        let result = build(self);
        self.loaded.truncate(loaded_before);
        result
    }
}

impl Lowerer<'_> {
    /// A part's value, kept for later tests.
    pub(super) fn load_part(&mut self, parts: &mut Parts, part: PartId) -> Atom {
        let read = self.read_part(parts, part);
        let value = self.bind(read);
        parts.loaded.insert(part, value);
        value
    }

    pub(super) fn read_part(&mut self, parts: &mut Parts, part: PartId) -> Expr {
        if let Some(&value) = parts.loaded.get(&part) {
            return value.into();
        }
        match parts.all[part].clone() {
            Part::Value(value) => value.into(),
            Part::Retyped(object, class) => Expr::new(Op::Retype(class), [self.load_part(parts, object)]),
            Part::Tuple(ty, fields) => {
                Expr::new(Op::Construct(ty, 0), fields.into_iter().map(|field| self.load_part(parts, field)))
            }
            Part::Field { whole, variant, index } => {
                let whole = self.load_part(parts, whole);
                let read = Expr::new(Op::Field(variant, index), [whole]);
                let owner = self.type_of(whole);
                if !(parts.has_guards && self.has_identity(owner)) {
                    return read;
                }
                let Cache { is_filled, value } =
                    self.cache_for(parts, part, self.types.field_type(owner, variant, index));
                let fill = vec![Stmt::Assign(value, read), Stmt::Assign(is_filled, Atom::TRUE.into())];
                self.push(Stmt::If(is_filled.into(), Vec::new(), fill));
                Atom::Local(value).into()
            }
        }
    }

    fn cache_for(&mut self, parts: &mut Parts, part: PartId, ty: Type) -> Cache {
        let mut declare = |ty| {
            let local = self.frame.builder.function.add_local(Local::variable(None, ty));
            parts.declarations.push(Stmt::Let(local, Atom::zero(ty).into()));
            local
        };
        *parts.caches.entry(part).or_insert_with(|| Cache { is_filled: declare(Type::BOOL), value: declare(ty) })
    }
}
