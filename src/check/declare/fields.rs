//! Declares the fields of structs and classes, and the payloads of constructors.

use crate::check::Checker;
use crate::check::generalise::definitions::Source;
use crate::check::names::members::{Member, MemberKind};
use crate::check::tree::{FunctionId, Role};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{self, Ident, StructKeyword};
use crate::types::{Constructor, DeclId, DeclKind, Field, RecordDecl, Type};

impl<'a> Checker<'a> {
    pub fn declare_struct(&mut self, decl: DeclId, params: &[Ident], lines: &'a [ast::Fields]) {
        self.body.fully_annotated = Some("fields");
        self.enter_type_parameters(params);
        let mut declared = Vec::new();
        for line in lines {
            self.declare_fields(decl, &line.variables, &mut declared);
        }
        for field in &declared {
            self.members.note_struct_field(decl, field.name);
        }
        let kind = &mut self.unifier.types_mut().decls[decl].kind;
        if let DeclKind::Struct { fields, .. } | DeclKind::Record(RecordDecl { fields, .. }) = kind {
            *fields = declared;
        }
    }

    pub fn constructor(&mut self, syntax: &ast::Constructor) -> Constructor {
        let payload = Some(self.annotation(&syntax.payload)).filter(|&ty| ty != Type::VOID);
        Constructor { name: syntax.name.name, payload, span: syntax.name.span }
    }

    fn add_field_default(&mut self, owner: DeclId, name: Ident, ty: Type, value: &'a ast::Expr) -> FunctionId {
        let id = self.add_function(name, Role::FieldDefault(owner), Source::Value(value));
        self.program.functions[id].type_params = self.types().decls[owner].params.clone();
        self.definitions.set_type(id, self.types().function(&[], ty));
        id
    }

    /// Adds one line of fields to those of a struct or class.
    pub fn declare_fields(&mut self, owner: DeclId, line: &'a ast::Variables, fields: &mut Vec<Field>) {
        let ty = self.annotation(&line.ty);
        let is_c_struct = self.types().decls[owner].as_c_struct().is_some();
        if is_c_struct && ty == Type::VOID {
            self.report(Diagnostic::error(line.ty.span, "a field of a C struct cannot be `void`"));
        }
        for (name, default) in &line.names {
            if let Some(first) = self.member(owner, name.name) {
                self.report_duplicate(*name, first.span);
                continue;
            }
            if let Some(default) = default.as_ref().filter(|_| is_c_struct) {
                self.report(Diagnostic::error(default.span, "a field of a C struct cannot have a default"));
            }
            let default = default.as_ref().map(|value| self.add_field_default(owner, *name, ty, value));
            let kind = MemberKind::Field { index: fields.len() as u32, default, constant: line.constant };
            self.members.add(owner, name.name, Member { kind, ty, span: name.span });
            fields.push(Field { name: name.name, ty, span: name.span });
        }
    }
}

/// A struct or record whose fields are yet to be read.
pub fn without_fields(keyword: StructKeyword, lines: &[ast::Fields]) -> DeclKind {
    if keyword != StructKeyword::Record {
        return DeclKind::Struct { fields: Vec::new(), nullable: keyword == StructKeyword::OptStruct };
    }
    let has_defaults = lines.iter().flat_map(|line| &line.variables.names).any(|(_, default)| default.is_some());
    DeclKind::Record(RecordDecl { has_defaults, ..RecordDecl::default() })
}
