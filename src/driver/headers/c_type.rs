//! A C type, as far as it matters to a call or a layout.

use crate::options::FieldPlace;
use rustc_hash::FxHashMap;

/// What the C compiler has said about a probe.
#[derive(Default)]
pub struct Answers {
    /// By the number of each question that it accepted.
    pub types: FxHashMap<usize, CType>,
    /// Each struct and union, by its identity.
    pub aggregates: FxHashMap<usize, Aggregate>,
    /// The type of each enumerator's enum.
    pub enumerators: FxHashMap<String, CType>,
}

#[derive(Default)]
pub struct Aggregate {
    pub is_union: bool,
    pub tag: Option<String>,
    pub typedefs: Vec<String>,
    /// Absent if the type is incomplete.
    pub members: Option<Vec<CMember>>,
}

#[derive(Clone)]
pub struct CMember {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub place: FieldPlace,
    pub ty: CType,
}

impl Answers {
    pub fn aggregate(&self, ty: &CType) -> Option<&Aggregate> {
        let CKind::Record { identity } = ty.kind else { return None };
        self.aggregates.get(&identity)
    }

    pub fn members(&self, ty: &CType) -> Option<&[CMember]> {
        self.aggregate(ty)?.members.as_deref()
    }

    /// All that can follow a `.` in C, which includes the members of anonymous members.
    pub fn named_members(&self, ty: &CType) -> Vec<CMember> {
        let mut named = Vec::new();
        for member in self.members(ty).unwrap_or_default() {
            if !member.name.is_empty() {
                named.push(member.clone());
                continue;
            }
            for mut inner in self.named_members(&member.ty) {
                inner.place.bit_offset += member.place.bit_offset;
                inner.ty.constant |= member.ty.constant;
                named.push(inner);
            }
        }
        named
    }
}

#[derive(Clone, Debug)]
pub struct CType {
    pub kind: CKind,
    /// In bytes; 0 where there is none.
    pub size: u64,
    pub constant: bool,
    /// As the header writes it, typedefs included.
    pub spelling: String,
}

#[derive(Clone, Debug)]
pub enum CKind {
    Void,
    /// Also an enum.
    Integer(IntegerKind),
    Float,
    Pointer(Box<CType>),
    /// With its length, or 0 if it has none.
    Array(Box<CType>, u64),
    /// A struct or union. Two with one identity are one type.
    Record {
        identity: usize,
    },
    Function(CSignature),
    /// What Lam has no type for, such as complex numbers and vectors.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub enum IntegerKind {
    Signed,
    Unsigned,
    /// Plain `char`.
    Char,
    Bool,
}

#[derive(Clone, Debug)]
pub struct CSignature {
    pub params: Vec<CType>,
    pub variadic: bool,
    pub result: Box<CType>,
}

const POINTER_SIZE: u64 = 8;

impl CType {
    pub fn new(kind: CKind, size: u64, spelling: String) -> Self {
        Self { kind, size, constant: false, spelling }
    }

    pub fn pointer_to(target: Self) -> Self {
        let spelling = match target.spelling.split_once(" (") {
            // `int (char)` gives `int (*)(char)`.
            Some((result, params)) if !params.starts_with('*') => format!("{result} (*)({params}"),
            _ if target.spelling.ends_with('*') => format!("{}*", target.spelling),
            _ => format!("{} *", target.spelling),
        };
        Self::new(CKind::Pointer(Box::new(target)), POINTER_SIZE, spelling)
    }

    pub fn array_of(element: Self, count: u64) -> Self {
        let (name, inner_lengths) =
            element.spelling.split_at(element.spelling.find('[').unwrap_or(element.spelling.len()));
        let (size, spelling) = (element.size * count, format!("{name}[{count}]{inner_lengths}"));
        Self::new(CKind::Array(Box::new(element), count), size, spelling)
    }

    pub fn function(signature: CSignature) -> Self {
        let mut params: Vec<_> = signature.params.iter().map(|param| param.spelling.as_str()).collect();
        if signature.variadic {
            params.push("...");
        } else if params.is_empty() {
            params.push("void");
        }
        let spelling = format!("{} ({})", signature.result.spelling, params.join(", "));
        Self::new(CKind::Function(signature), 0, spelling)
    }

    pub fn into_const(self) -> Self {
        let spelling = match &self.spelling {
            pointer if pointer.ends_with('*') => format!("{pointer}const"),
            other => format!("const {}", other.trim_start_matches("const ")),
        };
        Self { constant: true, spelling, ..self }
    }

    /// The type of the value that an expression of this type gives: an array or a function gives a pointer.
    pub fn decayed(&self) -> CType {
        let target = match &self.kind {
            CKind::Array(element, _) => CType { constant: self.constant || element.constant, ..(**element).clone() },
            CKind::Function(_) => self.clone(),
            _ => return self.clone(),
        };
        CType { kind: CKind::Pointer(Box::new(target)), size: POINTER_SIZE, ..self.clone() }
    }

    /// Whether it is `const`, or is an array of what is.
    pub fn is_read_only(&self) -> bool {
        self.constant || matches!(&self.kind, CKind::Array(element, _) if element.is_read_only())
    }

    pub fn target(&self) -> Option<&CType> {
        match &self.kind {
            CKind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// The signature of a function, or of a pointer to one.
    pub fn signature(&self) -> Option<&CSignature> {
        match &self.target().unwrap_or(self).kind {
            CKind::Function(signature) => Some(signature),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, CKind::Integer(_) | CKind::Float)
    }
}
