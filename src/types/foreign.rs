//! The C data that is more than a row of fields: arrays that lie in place, and structs that a header lays out.
//!
//! Both are records to every stage. No value of either is ever built from a list of its fields: it starts as zero bits,
//! and is changed a part at a time.

use super::{Decl, DeclId, DeclKind, Field, ForeignStruct, ModuleId, RecordDecl, Type, TypeKind, Types};
use crate::options::{HeaderFacts, HeaderLayout};
use crate::source::Span;
use std::rc::Rc;

/// `element name[length]` in C. The length is 0 for an array that runs on past the end of its struct.
#[derive(Clone, Copy, Debug)]
pub struct CArray {
    pub element: Type,
    pub length: u32,
}

impl Types {
    /// Each length has one generic declaration, which `span` is given to if it is new.
    pub fn c_array(&mut self, CArray { element, length }: CArray, span: Span) -> Type {
        let decl = *self.c_arrays.entry(length).or_insert_with(|| {
            let foreign = Some(ForeignStruct { c_name: String::new(), is_opaque: false, array_length: Some(length) });
            let fields = vec![Field { name: "items".into(), ty: Type::param(0), span }];
            let kind = DeclKind::Record(RecordDecl { fields, foreign, ..RecordDecl::default() });
            let (name, params) = (format!("array_{length}").into(), vec!["a".into()]);
            self.decls.push(Decl { name, module: ModuleId(0), public: true, params, kind, span });
            DeclId::new(self.decls.len() - 1)
        });
        self.named(decl, &[element])
    }

    pub fn as_c_array(&self, ty: Type) -> Option<CArray> {
        let TypeKind::Named(decl, args) = self.kind(ty) else { return None };
        Some(CArray { length: self.decls[decl].as_c_struct()?.array_length?, element: args[0] })
    }

    /// From now on, lays structs out as their headers do. Checking needs no exact layout, so this may come after it.
    pub fn adopt_layouts(&self, facts: &HeaderFacts) {
        let layouts = facts.layouts.iter().map(|(&decl, layout)| (DeclId::new(decl), Rc::new(layout.clone())));
        self.header_layouts.replace(layouts.collect());
        self.cell_layouts.take();
    }

    pub fn header_layout(&self, ty: Type) -> Option<Rc<HeaderLayout>> {
        let TypeKind::Named(decl, _) = self.kind(ty) else { return None };
        self.header_layouts.borrow().get(&decl).cloned()
    }

    /// Whether a record is its fields and nothing else, one after another, so that a list of them makes one.
    pub fn is_row_of_fields(&self, record: Type) -> bool {
        self.header_layout(record).is_none() && self.as_c_array(record).is_none()
    }

    pub fn is_bit_field(&self, record: Type, index: u32) -> bool {
        self.header_layout(record).is_some_and(|layout| layout.fields[index as usize].bit_width.is_some())
    }

    /// The alignment that C counts on behind a pointer. Lam's own copies never count on more than a word's.
    pub fn alignment_in_c(&self, ty: Type) -> u32 {
        match (self.header_layout(ty), self.as_c_array(ty)) {
            (Some(layout), _) => layout.align,
            (_, Some(array)) => self.alignment_in_c(array.element),
            _ => self.c_layout(ty).align,
        }
    }
}
