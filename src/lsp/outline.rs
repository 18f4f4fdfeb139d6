//! The definitions in a program, described for people: as they were written, with inferred types filled in.

use crate::analysis::Analysis;
use crate::check::ParsedModule;
use crate::check::tree::{Function, Role};
use crate::source::Span;
use crate::syntax::ast::{self, ExternKind, Ident, ItemKind};
use lsp_types::SymbolKind;
use rustc_hash::FxHashMap;

pub struct Symbol {
    pub name: Span,
    pub whole: Span,
    pub kind: SymbolKind,
    /// Its declaration, in one line.
    pub detail: String,
    pub doc: Option<String>,
    pub reach: Reach,
    pub children: Vec<Symbol>,
}

/// Where a definition's name matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Function,
    Program,
    /// A C header decides it.
    Header,
}

/// The top-level definitions of one module.
pub fn of_module(analysis: &Analysis, module: &ParsedModule) -> Vec<Symbol> {
    Describer::new(analysis).module(module)
}

/// Every module, definition and variable.
pub fn everything(analysis: &Analysis) -> Vec<Symbol> {
    let describer = Describer::new(analysis);
    let mut symbols = Vec::new();
    for module in &analysis.modules {
        let start = Span { file: module.file, start: 0, end: 0 };
        let children = describer.module(module);
        symbols.push(Symbol {
            children,
            ..symbol(start, start, SymbolKind::MODULE, format!("import {};", module.name), &None)
        });
    }
    for function in &analysis.program.functions {
        for local in function.locals.iter().filter(|local| local.span.start < local.span.end) {
            let detail = format!("{} {}", describer.show(local.ty, function), local.name);
            symbols.push(Symbol {
                reach: Reach::Function,
                ..symbol(local.span, local.span, SymbolKind::VARIABLE, detail, &None)
            });
        }
    }
    symbols
}

fn symbol(name: Span, whole: Span, kind: SymbolKind, detail: String, doc: &Option<String>) -> Symbol {
    Symbol { name, whole, kind, detail, doc: doc.clone(), reach: Reach::Program, children: Vec::new() }
}

struct Describer<'a> {
    analysis: &'a Analysis,
    /// By the span of the name; a global's initialiser has the global's.
    functions: FxHashMap<Span, &'a Function>,
}

impl<'a> Describer<'a> {
    fn new(analysis: &'a Analysis) -> Self {
        Self {
            analysis,
            functions: analysis.program.functions.iter().map(|function| (function.span, function)).collect(),
        }
    }

    fn show(&self, ty: crate::types::Type, function: &Function) -> String {
        const ROOM: usize = 400;
        self.analysis.program.types.show_within(ty, &function.type_params, ROOM)
    }

    fn text(&self, span: Span) -> String {
        self.analysis.sources.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn module(&self, module: &ParsedModule) -> Vec<Symbol> {
        module.syntax.items.iter().flat_map(|item| self.item(item)).collect()
    }

    fn item(&self, item: &ast::Item) -> Vec<Symbol> {
        let heading = |name: &Ident, last: Span, kind, children| {
            let detail = self.text(item.span.to(last)).trim_start_matches("pub ").to_owned();
            Symbol { children, ..symbol(name.span, item.span, kind, detail, &item.doc) }
        };
        vec![match &item.kind {
            ItemKind::Import { .. } => return Vec::new(),
            ItemKind::Variables(variables) => {
                let kind = if variables.constant { SymbolKind::CONSTANT } else { SymbolKind::VARIABLE };
                return self.variables(variables, kind, &item.doc);
            }
            ItemKind::Extern { items, .. } => return items.iter().map(|item| self.extern_item(item)).collect(),
            ItemKind::Function(function) | ItemKind::Export(function) => {
                self.function(function, SymbolKind::FUNCTION, &item.doc)
            }
            ItemKind::Struct { name, fields, .. } => heading(name, name.span, SymbolKind::STRUCT, self.fields(fields)),
            ItemKind::Union { name, constructors, .. } => {
                let constructor = |each: &ast::Constructor| self.constructor(each, "", &each.doc);
                heading(name, name.span, SymbolKind::ENUM, constructors.iter().map(constructor).collect())
            }
            ItemKind::Typedef { name, .. } => heading(name, name.span, SymbolKind::TYPE_PARAMETER, Vec::new()),
            ItemKind::Exception(constructor) => self.constructor(constructor, "exception ", &item.doc),
            ItemKind::Class { name, parent, members } => {
                let members = members.iter().flat_map(|member| match member {
                    ast::Member::Fields(line) => self.fields(std::slice::from_ref(line)),
                    ast::Member::Method { function, doc, .. } => vec![self.function(function, SymbolKind::METHOD, doc)],
                });
                heading(name, parent.map_or(name.span, |parent| parent.name.span), SymbolKind::CLASS, members.collect())
            }
            ItemKind::Trait { name, functions, .. } => {
                heading(name, name.span, SymbolKind::INTERFACE, self.functions(functions, SymbolKind::FUNCTION))
            }
            ItemKind::Instance { head, functions } => {
                let detail = self.text(item.span.to(head.span));
                // Like an override, each of its functions stands for one that is declared elsewhere.
                let children = self.functions(functions, SymbolKind::METHOD);
                Symbol { children, ..symbol(head.span, item.span, SymbolKind::OBJECT, detail, &item.doc) }
            }
            ItemKind::Test { name, .. } => {
                symbol(name.span, item.span, SymbolKind::EVENT, "test".to_owned(), &item.doc)
            }
        }]
    }

    /// A type as it was written, unless inference has something to add.
    fn type_text(&self, written: Option<&ast::Type>, inferred: Option<(crate::types::Type, &Function)>) -> String {
        let written = written.map(|ty| self.text(ty.span));
        let is_complete =
            |text: &String| !text.split(|c: char| c != '_' && !c.is_alphanumeric()).any(|word| word == "_");
        match (written, inferred) {
            (Some(text), _) if is_complete(&text) => text,
            (_, Some((ty, function))) => self.show(ty, function),
            _ => "_".to_owned(),
        }
    }

    fn function(&self, syntax: &ast::Function, kind: SymbolKind, doc: &Option<String>) -> Symbol {
        let checked = self.functions.get(&syntax.name.span).copied();
        let param = |(index, param): (usize, &ast::Param)| {
            let inferred = checked.and_then(|function| {
                let after_this = index + usize::from(matches!(function.role, Role::Method(_)));
                Some((function.lambda.params.get(after_this)?.ty, function))
            });
            format!("{} {}", self.type_text(param.ty.as_ref(), inferred), self.text(param.pattern.span))
        };
        let params: Vec<String> = syntax.params.iter().enumerate().map(param).collect();
        let result = self.type_text(syntax.result.as_ref(), checked.map(|function| (function.lambda.result, function)));
        let mut detail = format!("{result} {}({})", syntax.name.name, params.join(", "));
        let demands = checked.map(|function| self.analysis.program.show_demands(function)).unwrap_or_default();
        if !demands.is_empty() {
            detail += &format!(" // needs {}", demands.join(", "));
        }
        symbol(syntax.name.span, syntax.span, kind, detail, doc)
    }

    fn functions(&self, functions: &[ast::DocumentedFunction], kind: SymbolKind) -> Vec<Symbol> {
        functions.iter().map(|each| self.function(&each.function, kind, &each.doc)).collect()
    }

    fn variables(&self, variables: &ast::Variables, kind: SymbolKind, doc: &Option<String>) -> Vec<Symbol> {
        let variable = |(name, _): &(Ident, _)| {
            let inferred = self.functions.get(&name.span).map(|&function| (function.lambda.result, function));
            let prefix = if variables.constant { "const " } else { "" };
            let mut detail = format!("{prefix}{} {}", self.type_text(Some(&variables.ty), inferred), name.name);
            if let ast::TypeKind::CArray { .. } = variables.ty.kind {
                detail += &self.text(Span { start: name.span.end, ..variables.span });
            }
            symbol(name.span, variables.span, kind, detail, doc)
        };
        variables.names.iter().map(variable).collect()
    }

    fn fields(&self, lines: &[ast::Fields]) -> Vec<Symbol> {
        lines.iter().flat_map(|line| self.variables(&line.variables, SymbolKind::FIELD, &line.doc)).collect()
    }

    fn constructor(&self, syntax: &ast::Constructor, prefix: &str, doc: &Option<String>) -> Symbol {
        let detail = format!("{prefix}{} {}", self.text(syntax.payload.span), syntax.name.name);
        symbol(syntax.name.span, syntax.span, SymbolKind::ENUM_MEMBER, detail, doc)
    }

    fn extern_item(&self, item: &ast::ExternItem) -> Symbol {
        let declared =
            |name: &Ident, kind| symbol(name.span, item.span, kind, self.text(item.span.to(name.span)), &item.doc);
        let described = match &item.kind {
            ExternKind::Function(function) => self.function(function, SymbolKind::FUNCTION, &item.doc),
            ExternKind::Variable { constant: true, name, .. } => declared(name, SymbolKind::CONSTANT),
            ExternKind::Variable { name, .. } => declared(name, SymbolKind::VARIABLE),
            ExternKind::Typedef { name, .. } => {
                let detail = self.text(item.span).trim_start_matches("pub ").trim_end_matches(';').to_owned();
                return symbol(name.span, item.span, SymbolKind::TYPE_PARAMETER, detail, &item.doc);
            }
            ExternKind::Struct { name, fields } => {
                let fields = self.fields(fields.as_deref().unwrap_or_default());
                let children = fields.into_iter().map(|field| Symbol { reach: Reach::Header, ..field }).collect();
                Symbol { children, ..declared(name, SymbolKind::STRUCT) }
            }
        };
        Symbol { reach: if item.c_name.is_some() { Reach::Program } else { Reach::Header }, ..described }
    }
}
