//! The questions that the C compiler is asked about the `extern` blocks, and what is known of each so far.
//!
//! The source does not say how a header declares a name: `i32 isdigit(i32 c);` may be a function or a macro. So each
//! question starts in its likeliest form. When the compiler rejects it, it moves to its next form and the probe is
//! compiled again. A question that has no form left becomes an error at its declaration.

use super::c_type::{Answers, CType};
use super::messages::rejections;
use crate::check::tree::{Extern, ExternBlock, ExternKind, Program};
use crate::diagnostic::Diagnostic;
use crate::options::HeaderFacts;
use crate::source::Span;
use crate::types::DeclId;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// Whether the block's header exists and compiles.
    Header,
    Struct(DeclId),
    FieldType(DeclId, usize),
    /// Answered by an array with one more byte than the offset, since C has no empty arrays.
    FieldOffset(DeclId, usize),
    /// A function, constant or variable.
    Item(&'a Extern),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A header, a type by its declared name, a field, or the type of a name.
    Plain,
    /// `struct name`, for a header that has no typedef.
    Tag,
    /// Anything whose address can be taken.
    Lvalue,
    /// A function-like macro, applied to the declared arguments.
    MacroCall,
    /// Only whether there is such a macro, for the sake of the error.
    MacroExists,
    /// Every form has been rejected.
    Unanswered,
}

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub subject: Subject<'a>,
    pub form: Form,
    pub block: &'a ExternBlock,
}

/// The numbers of the questions about one struct.
pub struct StructQuestions {
    pub whole: usize,
    pub fields: Vec<FieldQuestions>,
}

pub struct FieldQuestions {
    pub ty: usize,
    pub offset: usize,
}

pub struct Probe<'a> {
    pub program: &'a Program,
    /// A question's number is its index here.
    pub questions: Vec<Question<'a>>,
    pub structs: BTreeMap<DeclId, StructQuestions>,
    /// The path of each block's header. The questions about headers come first, in this order.
    pub header_paths: Vec<String>,
    /// The compiler's first complaint about each header that does not compile, by the question's number.
    complaints: BTreeMap<usize, String>,
}

impl<'a> Probe<'a> {
    /// `blocks` are those to check, by their indexes in the program.
    pub fn new(program: &'a Program, blocks: &BTreeMap<usize, &'a ExternBlock>, facts: &HeaderFacts) -> Self {
        let mut probe = Self {
            program,
            questions: Vec::new(),
            structs: BTreeMap::new(),
            header_paths: Vec::new(),
            complaints: BTreeMap::new(),
        };
        for (&index, block) in blocks {
            probe.ask_about_header(facts.include(index, &block.header.0).first_path, block);
        }
        for block in blocks.values() {
            for &decl in &block.structs {
                probe.ask_about_struct(decl, block);
            }
        }
        for item in &program.externs {
            if let Some(block) = blocks.get(&item.block) {
                probe.ask_about_item(item, block);
            }
        }
        probe
    }

    /// Gives the question's number. A name that the C compiler would read as code is `Unanswered` from the start.
    fn ask(&mut self, subject: Subject<'a>, form: Form, block: &'a ExternBlock) -> usize {
        self.questions.push(Question { subject, form, block });
        self.questions.len() - 1
    }

    fn ask_about_header(&mut self, path: String, block: &'a ExternBlock) {
        let form = if path.contains(['"', '\\', '\n', '\r', '\0']) { Form::Unanswered } else { Form::Plain };
        self.ask(Subject::Header, form, block);
        self.header_paths.push(path);
    }

    fn ask_about_struct(&mut self, decl: DeclId, block: &'a ExternBlock) {
        let form = if is_type_name(self.declared_name(decl)) { Form::Plain } else { Form::Unanswered };
        let whole = self.ask(Subject::Struct(decl), form, block);
        let mut fields = Vec::new();
        for index in 0..self.program.types.decls[decl].fields().len() {
            let ty = self.ask(Subject::FieldType(decl, index), Form::Plain, block);
            let offset = self.ask(Subject::FieldOffset(decl, index), Form::Plain, block);
            fields.push(FieldQuestions { ty, offset });
        }
        self.structs.insert(decl, StructQuestions { whole, fields });
    }

    fn ask_about_item(&mut self, item: &'a Extern, block: &'a ExternBlock) {
        let form = match item.kind {
            _ if !is_name(&item.c_name) => Form::Unanswered,
            ExternKind::Variable => Form::Lvalue,
            ExternKind::Function | ExternKind::Constant => Form::Plain,
        };
        self.ask(Subject::Item(item), form, block);
    }

    /// The number of one more question, which always has an answer unless the object holds no usable types.
    pub fn control_question(&self) -> usize {
        self.questions.len()
    }

    pub fn lacks_a_header(&self) -> bool {
        self.questions[..self.header_paths.len()].iter().any(|question| question.form == Form::Unanswered)
    }

    fn declared_name(&self, decl: DeclId) -> &'a str {
        self.program.types.decls[decl].as_c_struct().map_or("", |foreign| &foreign.c_name)
    }

    /// How C writes a struct's type, as far as is known; nothing once it is known to be missing.
    pub fn struct_name(&self, decl: DeclId) -> Option<String> {
        match self.questions[self.structs.get(&decl)?.whole].form {
            Form::Plain => Some(self.declared_name(decl).to_owned()),
            Form::Tag => Some(format!("struct {}", self.declared_name(decl))),
            _ => None,
        }
    }

    /// The declared names of the structs that have no typedef.
    pub fn struct_tags(&self) -> BTreeSet<String> {
        let tagged = self.structs.iter().filter(|(_, asked)| self.questions[asked.whole].form == Form::Tag);
        tagged.map(|(&decl, _)| self.declared_name(decl).to_owned()).collect()
    }

    /// The header's type for each parameter that is declared as a record, by the function's C name and the position.
    pub fn record_parameters(&self, answers: &Answers) -> BTreeMap<(String, usize), String> {
        let types = &self.program.types;
        let mut found = BTreeMap::new();
        for (number, question) in self.questions.iter().enumerate() {
            let Subject::Item(item) = question.subject else { continue };
            let Some(signature) = answers.types.get(&number).and_then(CType::signature) else { continue };
            for (place, (ty, in_c)) in types.kind(item.ty).parts().zip(&signature.params).enumerate() {
                if types.is_lam_record(ty) {
                    found.insert((item.c_name.clone(), place), in_c.spelling.trim_start_matches("const ").to_owned());
                }
            }
        }
        found
    }

    /// Moves the questions that the compiler rejected to their next forms. Gives whether there were any.
    pub fn learn_from(&mut self, messages: &str) -> bool {
        let mut rejected = rejections(messages);
        rejected.retain(|&number, _| self.questions.get(number).is_some_and(|asked| asked.form != Form::Unanswered));
        let Some(first_round) = rejected.keys().map(|&number| self.questions[number].round()).min() else {
            return false;
        };
        for (number, complaint) in rejected {
            let question = self.questions[number];
            if question.round() != first_round {
                continue;
            }
            self.questions[number].form = self.next_form(question);
            if let (Subject::Header, Some(complaint)) = (question.subject, complaint) {
                self.complaints.insert(number, complaint);
            }
        }
        true
    }

    fn next_form(&self, question: Question) -> Form {
        match (question.subject, question.form) {
            (Subject::Struct(decl), Form::Plain) if !self.declared_name(decl).contains(' ') => Form::Tag,
            (Subject::Item(_), Form::Lvalue) => Form::Plain,
            (Subject::Item(item), Form::Plain) if item.kind == ExternKind::Function => Form::MacroCall,
            (Subject::Item(_), Form::Plain | Form::MacroCall) => Form::MacroExists,
            _ => Form::Unanswered,
        }
    }

    /// An error for each header that does not compile, and for each header and name that is missing.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let broken = self.complaints.iter().map(|(&number, complaint)| self.broken_header(number, complaint));
        let others = (0..self.questions.len()).filter(|number| !self.complaints.contains_key(number));
        broken.chain(others.filter_map(|number| self.absence(self.questions[number]))).collect()
    }

    fn broken_header(&self, number: usize, complaint: &str) -> Diagnostic {
        let (header, span) = &self.questions[number].block.header;
        Diagnostic::error(*span, format!("`{header}` does not compile"))
            .label(complaint)
            .help("headers are included in the order of their `extern` blocks; this one may need another first")
    }

    fn absence(&self, question: Question) -> Option<Diagnostic> {
        let (header, header_span) = &question.block.header;
        match (question.subject, question.form) {
            (Subject::Header, Form::Unanswered) => Some(missing_header(header, *header_span)),
            (Subject::Struct(decl), Form::Unanswered) => {
                Some(undeclared(header, self.declared_name(decl), self.program.types.decls[decl].span))
            }
            (Subject::FieldOffset(decl, index), Form::Unanswered) => self.missing_field(header, decl, index),
            (Subject::Item(item), Form::Unanswered) => Some(undeclared(header, &item.c_name, item.span)),
            (Subject::Item(item), Form::MacroExists) => Some(misused_macro(header, item)),
            _ => None,
        }
    }

    /// Gives nothing for padding, or if the whole struct is missing.
    fn missing_field(&self, header: &str, decl: DeclId, index: usize) -> Option<Diagnostic> {
        let field = self.program.types.decls[decl].fields()[index];
        let has_type = self.questions[self.structs[&decl].fields[index].ty].form != Form::Unanswered;
        if field.name.starts_with('_') && !has_type {
            return None;
        }
        let message = format!("`{}` has no field `{}`", self.struct_name(decl)?, field.name);
        let help = "a bit-field, or a field that Lam cannot name, is covered by padding named `_...`";
        Some(Diagnostic::error(field.span, message).label(format!("not in `{header}`")).help(help))
    }
}

/// A missing header explains every other rejection, and a missing struct those of its fields and of macros. So only the
/// rejections of the earliest round are believed, and the other questions are asked again unchanged.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Round {
    Headers,
    Structs,
    FieldsAndItems,
}

impl Question<'_> {
    fn round(&self) -> Round {
        match self.subject {
            Subject::Header => Round::Headers,
            Subject::Struct(_) => Round::Structs,
            Subject::FieldType(..) | Subject::FieldOffset(..) | Subject::Item(_) => Round::FieldsAndItems,
        }
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(unicode_ident::is_xid_continue)
}

fn is_type_name(text: &str) -> bool {
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [name] | ["struct" | "union", name] => is_name(name),
        _ => false,
    }
}

fn missing_header(header: &str, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("cannot find the header `{header}`"))
        .label("not beside the source, nor in the C compiler's folders")
        .help("install its development package, or give its folder with `-I`")
}

fn undeclared(header: &str, name: &str, span: Span) -> Diagnostic {
    let help = "check the spelling and the header; a name that needs a feature macro takes `-D_GNU_SOURCE` or the like";
    Diagnostic::error(span, format!("`{header}` does not declare `{name}`")).help(help)
}

fn misused_macro(header: &str, item: &Extern) -> Diagnostic {
    let label = match item.kind {
        ExternKind::Function => format!("the macro `{}` cannot be called like this", item.c_name),
        ExternKind::Constant | ExternKind::Variable => format!("the macro `{}` is not a value", item.c_name),
    };
    Diagnostic::error(item.span, format!("`{}` contradicts `{header}`", item.name)).label(label)
}
