//! Declared types, and the modules that declare them.

use super::Type;
use super::records::{FieldCount, ZeroRule};
use crate::source::{FileId, Name, Span, define_id};

define_id!(ModuleId => Module);
define_id!(DeclId => Decl);

#[derive(Clone, Debug)]
pub struct Module {
    /// The file's stem with a capital: `Lexer`.
    pub name: Name,
    pub file: FileId,
    pub standard: bool,
}

#[derive(Clone, Debug)]
pub struct Decl {
    pub name: Name,
    pub module: ModuleId,
    pub public: bool,
    /// The names, without quotes, of `Type::param(0)` and up in the fields or payloads.
    pub params: Vec<Name>,
    pub kind: DeclKind,
    /// The span of the name.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum DeclKind {
    Struct { fields: Vec<Field>, nullable: bool },
    Union { constructors: Vec<Constructor> },
    Class(ClassDecl),
    Record(RecordDecl),
}

/// A value with named fields, which lies in place and is copied.
#[derive(Clone, Debug, Default)]
pub struct RecordDecl {
    pub fields: Vec<Field>,
    pub has_defaults: bool,
    /// Present for a C struct: a record that is declared in an `extern` block, and has C's layout.
    pub foreign: Option<ForeignStruct>,
    // `Types::sum_up_records` fills in these two.
    pub field_count: FieldCount,
    pub zero_rule: ZeroRule,
}

#[derive(Clone, Debug)]
pub struct ForeignStruct {
    pub c_name: String,
    /// Whether it is declared without its fields.
    pub is_opaque: bool,
    /// Present for an array that lies in place, as a C struct's does. Its one field stands for every element.
    pub array_length: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct ClassDecl {
    pub parent: Option<DeclId>,
    /// Inherited fields first.
    pub fields: Vec<Field>,
    /// The virtual methods in table order, inherited ones first. Each type is a function's, without `this`.
    pub slots: Vec<Field>,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub span: Span,
}

/// A constructor of a union, or an exception.
#[derive(Clone, Copy, Debug)]
pub struct Constructor {
    pub name: Name,
    /// Absent where it is declared `void`.
    pub payload: Option<Type>,
    pub span: Span,
}

impl Decl {
    pub fn fields(&self) -> &[Field] {
        match &self.kind {
            DeclKind::Struct { fields, .. } | DeclKind::Class(ClassDecl { fields, .. }) => fields,
            DeclKind::Record(record) => &record.fields,
            DeclKind::Union { .. } => &[],
        }
    }

    /// The types of its fields, or of its constructors' payloads.
    pub fn contents(&self) -> Vec<Type> {
        match &self.kind {
            DeclKind::Union { constructors } => constructors.iter().filter_map(|each| each.payload).collect(),
            _ => self.fields().iter().map(|field| field.ty).collect(),
        }
    }

    pub fn is_record(&self) -> bool {
        matches!(self.kind, DeclKind::Record(_))
    }

    /// What a message calls a declaration for which `is_record` holds.
    pub fn record_noun(&self) -> &'static str {
        if self.as_c_struct().is_some() { "C struct" } else { "record" }
    }

    /// The words with which source declares it.
    pub fn keyword(&self) -> &'static str {
        match self.kind {
            DeclKind::Struct { nullable: false, .. } => "struct",
            DeclKind::Struct { nullable: true, .. } => "opt_struct",
            DeclKind::Union { .. } => "union",
            DeclKind::Class(_) => "class",
            DeclKind::Record(_) if self.as_c_struct().is_some() => "extern struct",
            DeclKind::Record(_) => "record",
        }
    }

    pub fn as_c_struct(&self) -> Option<&ForeignStruct> {
        match &self.kind {
            DeclKind::Record(record) => record.foreign.as_ref(),
            _ => None,
        }
    }

    pub fn as_class(&self) -> Option<&ClassDecl> {
        match &self.kind {
            DeclKind::Class(class) => Some(class),
            _ => None,
        }
    }
}
