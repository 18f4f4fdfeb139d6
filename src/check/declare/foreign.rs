//! Declares what is shared with C: `extern` blocks and exported names.

use super::{Agenda, Task};
use crate::check::Checker;
use crate::check::names::table::Value;
use crate::check::tree::{Extern, ExternBlock, ExternId, ExternKind};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{self, Ident, Text};
use crate::types::{DeclId, DeclKind, ForeignStruct, RecordDecl, Type};

const C_KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue default do double \
    else enum extern false float for goto if inline int long nullptr register restrict return short signed sizeof \
    static static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile \
    while";

fn is_c_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !C_KEYWORDS.split(' ').any(|keyword| keyword == name)
}

impl<'a> Checker<'a> {
    pub fn enter_extern_block(
        &mut self,
        header: &Text,
        links: &[Text],
        items: &'a [ast::ExternItem],
        agenda: &mut Agenda<'a>,
    ) {
        self.check_file_name(header, "header");
        for link in links {
            self.check_file_name(link, "library");
        }
        let block = self.program.extern_blocks.len();
        let mut structs = Vec::new();
        for item in items {
            self.body.public = item.public;
            let (name, kind) = match &item.kind {
                ast::ExternKind::Function(function) => (function.name, ExternKind::Function),
                ast::ExternKind::Variable { constant: true, name, .. } => (*name, ExternKind::Constant),
                ast::ExternKind::Variable { name, .. } => (*name, ExternKind::Variable),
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
                ty: Type::ERROR,
                span: name.span,
            });
            self.enter_value(name, Value::Extern(id));
            self.defer(Task::Extern(id, &item.kind), agenda);
        }
        let located = |text: &Text| (text.value.clone(), text.span);
        let (header, links) = (located(header), links.iter().map(located).collect());
        self.program.extern_blocks.push(ExternBlock { module: self.body.module, header, links, structs });
    }

    fn check_file_name(&mut self, text: &Text, what: &str) {
        if text.value.is_empty() || text.value.contains(|c: char| c.is_control() || "\"<>\\".contains(c)) {
            let error = Diagnostic::error(text.span, format!("this cannot be the name of a {what}"));
            self.report(error.help("write the name alone, as in `extern \"zlib.h\" link \"z\"`"));
        }
    }

    /// An opaque struct has no `fields`.
    fn enter_c_struct(
        &mut self,
        item: &ast::ExternItem,
        name: Ident,
        fields: Option<&'a [ast::Fields]>,
        agenda: &mut Agenda<'a>,
    ) -> DeclId {
        let foreign = Some(ForeignStruct { c_name: self.c_name(name, item), is_opaque: fields.is_none() });
        let kind = DeclKind::Record(RecordDecl { foreign, ..RecordDecl::default() });
        let decl = self.enter_decl(name, &[], kind);
        if let Some(fields) = fields {
            self.check_c_fields(name, fields);
            self.defer(Task::Fields(decl, &[], fields), agenda);
        }
        decl
    }

    fn c_name(&mut self, name: Ident, item: &ast::ExternItem) -> String {
        let (c_name, span) =
            item.c_name.as_ref().map_or((name.name.as_str(), name.span), |text| (&text.value, text.span));
        let tag = c_name.strip_prefix("struct ").or(c_name.strip_prefix("union "));
        let identifier = tag.filter(|_| matches!(item.kind, ast::ExternKind::Struct { .. })).unwrap_or(c_name);
        if !is_c_identifier(identifier) {
            self.report(
                Diagnostic::error(span, format!("`{}` is not a name in C", c_name.escape_debug()))
                    .help("give the C name after the declaration: `= \"name\"`, or `= \"struct name\"`"),
            );
        }
        c_name.to_owned()
    }

    fn check_c_fields(&mut self, name: Ident, lines: &[ast::Fields]) {
        if lines.is_empty() {
            self.report(
                Diagnostic::error(name.span, "a C struct needs at least one field")
                    .help(format!("`struct {};` declares an opaque one", name.name)),
            );
        }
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
            ast::ExternKind::Struct { .. } => return,
        };
        if has_void_value {
            self.report(Diagnostic::error(self.program.externs[id].span, "C has no `void` parameters or variables"));
        }
        self.program.externs[id].ty = ty;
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
