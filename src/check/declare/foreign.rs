//! Declares what is shared with C: `extern` blocks and exported names.

use super::{Agenda, Task};
use crate::check::Checker;
use crate::check::names::table::Value;
use crate::check::tree::{Extern, ExternBlock, ExternId, ExternKind};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{self, Binding, Ident};
use crate::types::{DeclId, DeclKind, ForeignStruct, RecordDecl, Type};

const C_KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue default do double \
    else enum extern false float for goto if inline int long nullptr register restrict return short signed sizeof \
    static static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile \
    while";

pub fn is_c_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !C_KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// A typedef or a tag. A type that has no name is reached from one that has: `struct packet.body`, or `handle[0]`.
fn is_c_type_name(name: &str) -> bool {
    let path = name.strip_prefix("struct ").or(name.strip_prefix("union ")).unwrap_or(name);
    path.split('.').all(|step| is_c_identifier(step.trim_end_matches("[0]")))
}

impl<'a> Checker<'a> {
    pub fn enter_extern_block(&mut self, binding: &Binding, items: &'a [ast::ExternItem], agenda: &mut Agenda<'a>) {
        for error in binding.faults() {
            self.report(error);
        }
        let block = self.program.extern_blocks.len();
        let mut structs = Vec::new();
        for item in items {
            self.body.public = item.public;
            let (name, kind) = match &item.kind {
                ast::ExternKind::Function(function) => (function.name, ExternKind::Function),
                ast::ExternKind::Variable { constant: true, name, .. } => (*name, ExternKind::Constant),
                ast::ExternKind::Variable { name, .. } => (*name, ExternKind::Variable),
                ast::ExternKind::Typedef { name, target } => {
                    self.enter_alias(*name, &[], target, agenda);
                    continue;
                }
                ast::ExternKind::Struct { name, fields } => {
                    structs.push(self.enter_c_struct(item, *name, fields.as_deref(), agenda));
                    continue;
                }
            };
            let id = ExternId::new(self.program.externs.len());
            let c_name = self.c_name(name, item);
            self.program.externs.push(Extern {
                name: name.name,
                c_name,
                block,
                kind,
                addressed: false,
                ty: Type::ERROR,
                span: name.span,
            });
            self.enter_value(name, Value::Extern(id));
            self.defer(Task::Extern(id, &item.kind), agenda);
        }
        let (module, binding) = (self.body.module, binding.clone());
        let is_imported = self.names.header_of(module).is_some();
        self.program.extern_blocks.push(ExternBlock { module, binding, is_imported, structs });
    }

    /// An opaque struct has no `fields`.
    fn enter_c_struct(
        &mut self,
        item: &ast::ExternItem,
        name: Ident,
        fields: Option<&'a [ast::Fields]>,
        agenda: &mut Agenda<'a>,
    ) -> DeclId {
        let c_name = self.c_name(name, item);
        let foreign = Some(ForeignStruct { c_name, is_opaque: fields.is_none(), array_length: None });
        let kind = DeclKind::Record(RecordDecl { foreign, ..RecordDecl::default() });
        let decl = self.enter_decl(name, &[], kind);
        if let Some(fields) = fields {
            self.check_c_fields(fields);
            self.defer(Task::Fields(decl, &[], fields), agenda);
        }
        decl
    }

    fn c_name(&mut self, name: Ident, item: &ast::ExternItem) -> String {
        let (c_name, span) =
            item.c_name.as_ref().map_or((name.name.as_str(), name.span), |text| (&text.value, text.span));
        let is_struct = matches!(item.kind, ast::ExternKind::Struct { .. });
        let is_valid = if is_struct { is_c_type_name(c_name) } else { is_c_identifier(c_name) };
        if !is_valid && self.names.header_of(self.body.module).is_none() {
            self.report(
                Diagnostic::error(span, format!("`{}` is not a name in C", c_name.escape_debug()))
                    .help("give the C name after the declaration: `= \"name\"`, or `= \"struct name\"`"),
            );
        }
        c_name.to_owned()
    }

    fn check_c_fields(&mut self, lines: &[ast::Fields]) {
        for (field, _) in lines.iter().flat_map(|line| &line.variables.names) {
            if !is_c_identifier(&field.name) {
                self.report(Diagnostic::error(field.span, format!("`{}` is not a name in C", field.name)));
            }
        }
    }

    pub fn declare_extern(&mut self, id: ExternId, syntax: &ast::ExternKind) {
        self.require_full_annotation("an `extern` declaration");
        let (ty, has_void_value) = match syntax {
            ast::ExternKind::Function(function) => {
                if function.body.is_some() {
                    self.report(Diagnostic::error(function.name.span, "a function in an `extern` block has no body"));
                }
                let ty = self.signature(function);
                (ty, self.unifier.function_signature(ty).params.contains(&Type::VOID))
            }
            ast::ExternKind::Variable { ty, .. } => {
                let ty = self.annotation(ty);
                (ty, ty == Type::VOID)
            }
            ast::ExternKind::Struct { .. } | ast::ExternKind::Typedef { .. } => return,
        };
        if has_void_value {
            self.report(Diagnostic::error(self.program.externs[id].span, "C has no `void` parameters or variables"));
        }
        self.program.externs[id].ty = ty;
        // C gives an array only by its address.
        self.program.externs[id].addressed |= self.as_c_array(ty).is_some();
    }

    pub fn check_export_name(&mut self, Ident { name, span }: Ident, agenda: &mut Agenda<'a>) {
        let refusal = |reason: &str| Diagnostic::error(span, format!("`{name}` cannot be exported: {reason}"));
        let is_reserved = ["lam_", "LAM_", "GC_", "__"].iter().any(|prefix| name.starts_with(prefix));
        if !is_c_identifier(&name) {
            self.report(
                refusal("it is not a name in C").help("use ASCII letters, digits and `_`, and no keyword of C"),
            );
        } else if is_reserved || name == "main" || name == "ptroff" {
            self.report(refusal("C or the runtime already uses that name"));
        } else if let Some(first) = agenda.exports.insert(name, span).filter(|first| first.file != span.file) {
            self.report(refusal("another module exports that name").related(first, "exported here"));
        }
    }
}
