//! The layout of definitions.

use pretty::DocAllocator;

use super::INDENT;
use super::printer::{Doc, Layout, Lines, Printer};
use super::writer::Note;
use crate::syntax::ast::*;
use crate::syntax::token::Kind;

/// A struct, union, trait or instance with no more members than this may stand on one line.
const MOST_JOINED_MEMBERS: usize = 2;

/// Whether a definition takes several lines whatever its length, and so gets a blank line on either side.
fn stands_apart(item: &Item) -> bool {
    match &item.kind {
        ItemKind::Function(function) | ItemKind::Export(function) => matches!(function.body, Some(Body::Block(_))),
        ItemKind::Trait { functions, .. } | ItemKind::Instance { functions, .. } => !may_join(functions),
        kind => matches!(kind, ItemKind::Class { .. } | ItemKind::Extern { .. } | ItemKind::Test { .. }),
    }
}

/// Whether the functions of a trait or an instance may share its line.
fn may_join(functions: &[DocumentedFunction]) -> bool {
    let has_block = |each: &DocumentedFunction| matches!(each.function.body, Some(Body::Block(_)));
    functions.len() <= MOST_JOINED_MEMBERS && !functions.iter().any(has_block)
}

fn member_lines(count: usize) -> Lines {
    if count <= MOST_JOINED_MEMBERS { Lines::MayJoin } else { Lines::Apart }
}

impl<'a> Printer<'a> {
    pub fn file(&mut self, items: &[Item]) -> Doc<'a> {
        let mut doc = self.nil();
        self.drop_all(Kind::Semicolon);
        for (index, item) in items.iter().enumerate() {
            if let Some(previous) = index.checked_sub(1).map(|previous| &items[previous]) {
                doc += self.arena.hardline();
                if stands_apart(previous) || stands_apart(item) {
                    doc += self.note(Note::BlankLine);
                }
            }
            doc += self.line_start(index == 0) + self.word_if(Kind::Pub) + self.item(&item.kind);
            self.drop_all(Kind::Semicolon);
        }
        if items.is_empty() { self.line_start(true) } else { doc + self.sequence_end(false) }
    }

    fn item(&mut self, item: &ItemKind) -> Doc<'a> {
        match item {
            ItemKind::Import { starred, source, .. } => {
                let name = self.word() + self.token();
                let star = if *starred { self.token() + self.token() } else { self.nil() };
                let source = match source {
                    ImportSource::Header(binding) => self.spaced() + self.binding_heading(binding),
                    ImportSource::Named | ImportSource::File(_) => self.renaming(),
                };
                name + star + source + self.token()
            }
            ItemKind::Function(function) => self.function(function),
            ItemKind::Export(function) => self.word() + self.function(function),
            ItemKind::Variables(variables) => self.variables(variables) + self.token(),
            ItemKind::Struct { name, fields, .. } => self.word() + self.run(name.span.end) + " " + self.fields(fields),
            ItemKind::Union { name, constructors, .. } => {
                let head = self.word() + self.run(name.span.end) + " ";
                head + self.braces(constructors, member_lines(constructors.len()), Self::constructor)
            }
            ItemKind::Typedef { name, target, .. } => {
                self.word() + self.ty(target) + " " + self.run(name.span.end) + self.token()
            }
            ItemKind::Exception(constructor) => self.word() + self.constructor(constructor),
            ItemKind::Class { parent, members, .. } => {
                let mut head = self.word() + self.word();
                if let Some(parent) = parent {
                    head += self.word() + self.run(parent.name.span.end) + " ";
                }
                head + self.members(members, Lines::Apart, Self::member)
            }
            ItemKind::Extern { binding, items } => {
                self.binding_heading(binding) + " " + self.members(items, Lines::Apart, Self::extern_item)
            }
            ItemKind::Trait { name, functions, .. } => {
                self.word() + self.run(name.span.end) + " " + self.functions(functions)
            }
            ItemKind::Instance { head, functions } => self.word() + self.ty(head) + " " + self.functions(functions),
            ItemKind::Test { body, .. } => self.word() + self.word() + self.block(body),
        }
    }

    /// Members between braces, among which a stray `;` may stand.
    fn members<T>(&mut self, members: &[T], style: Lines, print: impl Fn(&mut Self, &T) -> Doc<'a>) -> Doc<'a> {
        self.braces_around(members.is_empty(), style, |printer, separator| {
            printer.drop_all(Kind::Semicolon);
            printer.lines(members, separator, |printer, member| {
                let doc = print(printer, member);
                printer.drop_all(Kind::Semicolon);
                doc
            })
        })
    }

    fn functions(&mut self, functions: &[DocumentedFunction]) -> Doc<'a> {
        let style = if may_join(functions) { Lines::MayJoin } else { Lines::Apart };
        self.members(functions, style, |printer, each| printer.function(&each.function))
    }

    fn member(&mut self, member: &Member) -> Doc<'a> {
        match member {
            Member::Fields(fields) => self.field_line(fields),
            Member::Method { function, .. } => {
                self.word_if(Kind::Virtual) + self.word_if(Kind::Override) + self.function(function)
            }
        }
    }

    fn binding_heading(&mut self, binding: &Binding) -> Doc<'a> {
        let mut heading = self.word() + self.token();
        for _ in &binding.settings {
            heading += self.arena.space() + self.word() + self.token();
        }
        heading
    }

    fn extern_item(&mut self, item: &ExternItem) -> Doc<'a> {
        let public = self.word_if(Kind::Pub);
        let declaration = match &item.kind {
            ExternKind::Function(function) => self.signature(function),
            ExternKind::Variable { ty, .. } => {
                self.word_if(Kind::Const) + self.ty(ty) + " " + self.token() + self.lengths(ty)
            }
            ExternKind::Typedef { target, .. } => {
                self.word() + self.ty(target) + " " + self.token() + self.lengths(target)
            }
            ExternKind::Struct { fields: None, .. } => self.word() + self.token(),
            ExternKind::Struct { fields: Some(fields), .. } => {
                let doc = self.word() + self.token() + self.renaming() + " " + self.fields(fields);
                if !self.at(Kind::Assign) {
                    return public + doc;
                }
                doc
            }
        };
        public + declaration + self.renaming() + self.semicolon()
    }

    /// `= "name"`, if that comes next.
    fn renaming(&mut self) -> Doc<'a> {
        if self.at(Kind::Assign) { self.spaced() + self.token() } else { self.nil() }
    }

    fn fields(&mut self, fields: &[Fields]) -> Doc<'a> {
        self.braces(fields, member_lines(fields.len()), Self::field_line)
    }

    fn field_line(&mut self, fields: &Fields) -> Doc<'a> {
        self.variables(&fields.variables) + self.lengths(&fields.variables.ty) + self.token()
    }

    /// The brackets that follow the name of a C array.
    fn lengths(&mut self, ty: &Type) -> Doc<'a> {
        let TypeKind::CArray { element, length } = &ty.kind else { return self.nil() };
        self.token() + length.as_ref().map(|length| self.expr(length)) + self.token() + self.lengths(element)
    }

    fn constructor(&mut self, constructor: &Constructor) -> Doc<'a> {
        self.ty(&constructor.payload) + " " + self.token() + self.token()
    }

    pub fn ty(&mut self, ty: &Type) -> Doc<'a> {
        self.run(ty.span.end)
    }

    pub fn variables(&mut self, variables: &Variables) -> Doc<'a> {
        let head = self.word_if(Kind::Const) + self.ty(&variables.ty) + " ";
        let names = self.separated(&variables.names, &self.arena.softline(), |printer, (_, value)| match value {
            Some(value) => printer.token() + printer.assigned(value),
            None => printer.token(),
        });
        head + names.nest(if variables.names.len() > 1 { INDENT } else { 0 })
    }

    fn signature(&mut self, function: &Function) -> Doc<'a> {
        let result = function.result.as_ref().map(|result| self.ty(result) + " ");
        self.nil() + result + self.token() + self.list(&function.params, Layout::OnePerLine, Self::param)
    }

    pub fn function(&mut self, function: &Function) -> Doc<'a> {
        self.signature(function)
            + match &function.body {
                Some(Body::Block(block)) => self.arena.space() + self.block(block),
                Some(Body::Expr(body)) => self.arrow_body(body) + self.semicolon(),
                None => self.token(),
            }
    }

    pub fn param(&mut self, param: &Param) -> Doc<'a> {
        let ty = param.ty.as_ref().map(|ty| self.ty(ty) + " ");
        self.nil() + ty + self.pattern(&param.pattern)
    }
}
