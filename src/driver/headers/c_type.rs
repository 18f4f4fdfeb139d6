//! A C type, as far as it matters to a call or a layout.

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

impl CType {
    /// The type of the value that an expression of this type gives: an array or a function gives a pointer.
    pub fn decayed(&self) -> CType {
        let target = match &self.kind {
            CKind::Array(element) => CType { constant: self.constant || element.constant, ..(**element).clone() },
            CKind::Function(_) => self.clone(),
            _ => return self.clone(),
        };
        CType { kind: CKind::Pointer(Box::new(target)), size: 8, ..self.clone() }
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
