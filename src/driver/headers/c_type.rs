//! A C type, as far as it matters to a call or a layout.

use rustc_hash::FxHashMap;

/// What the C compiler has said about a probe.
#[derive(Default)]
pub struct Answers {
    /// By the number of each question that it accepted.
    pub types: FxHashMap<usize, CType>,
    /// By the identity of each struct that is complete.
    pub members: FxHashMap<usize, Vec<CMember>>,
}

pub struct CMember {
    pub name: String,
    /// Absent for a bit-field.
    pub offset: Option<u64>,
    pub ty: CType,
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
    /// Also characters, `_Bool` and enums.
    Integer,
    Float,
    Pointer(Box<CType>),
    Array(Box<CType>),
    /// A struct or union. Two with one identity are one type.
    Record {
        identity: usize,
    },
    Function(CSignature),
    /// What Lam has no type for, such as complex numbers and vectors.
    Other,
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
        let (size, spelling) = (element.size * count, format!("{}[{count}]", element.spelling));
        Self::new(CKind::Array(Box::new(element)), size, spelling)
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
            CKind::Array(element) => CType { constant: self.constant || element.constant, ..(**element).clone() },
            CKind::Function(_) => self.clone(),
            _ => return self.clone(),
        };
        CType { kind: CKind::Pointer(Box::new(target)), size: POINTER_SIZE, ..self.clone() }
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
        matches!(self.kind, CKind::Integer | CKind::Float)
    }
}
