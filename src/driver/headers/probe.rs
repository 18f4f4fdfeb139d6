//! The questions that the C compiler is asked about the `extern` blocks, and what is known of each so far.
//!
//! The source does not say how a header declares a name: `i32 isdigit(i32 c);` may be a function or a macro. So each
//! question starts in its likeliest form. When the compiler rejects it, it moves to its next form and the probe is
//! compiled again. A question that has no form left becomes an error at its declaration.

use super::c_type::{Answers, CType};
use super::includes::{broken_header, can_be_included, missing_header};
use super::messages::rejections;
use crate::check::tree::{Extern, ExternBlock, ExternKind, Program};
use crate::diagnostic::Diagnostic;
use crate::options::HeaderFacts;
use crate::source::Span;
use crate::types::DeclId;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// Whether the block's header exists and compiles.
    Header,
    Struct(DeclId),
    /// Answered by an array of that many bytes.
    Alignment(DeclId),
    /// A struct's own type tells of its members. So these two are asked only if the field's name is a macro, as
    /// `st_mtime` is.
    FieldType(DeclId, usize),
    /// Answered by an array with one more byte than the offset, since C has no empty arrays.
    FieldOffset(DeclId, usize),
    /// A function, constant or variable.
    Item(&'a Extern),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// A header, a type by its declared name, a field, or the type of a name.
    Plain,
    /// `struct name`, for a header that has no typedef.
    StructTag,
    UnionTag,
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
    pub alignment: usize,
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
    pub fn new(program: &'a Program, blocks: &IndexMap<usize, &'a ExternBlock>, facts: &HeaderFacts) -> Self {
        let mut probe = Self {
            program,
            questions: Vec::new(),
            structs: BTreeMap::new(),
            header_paths: Vec::new(),
            complaints: BTreeMap::new(),
        };
        for (&index, block) in blocks {
            probe.ask_about_header(facts.include(index, &block.binding.header.value).first_path, block);
        }
        for block in blocks.values() {
            let has_fields = |decl: DeclId| program.types.decls[decl].as_c_struct().is_some_and(|it| !it.is_opaque);
            for &decl in block.structs.iter().filter(|&&decl| has_fields(decl) || !block.is_imported) {
                probe.ask_about_struct(decl, block);
            }
        }
        for item in &program.externs {
            if let Some(block) = blocks.get(&item.block).filter(|block| !block.is_imported) {
                probe.ask_about_item(item, block);
            }
        }
        probe
    }

    /// Gives the question's number. The checker has refused any name that the C compiler would read as code.
    fn ask(&mut self, subject: Subject<'a>, form: Form, block: &'a ExternBlock) -> usize {
        self.questions.push(Question { subject, form, block });
        self.questions.len() - 1
    }

    fn ask_about_header(&mut self, path: String, block: &'a ExternBlock) {
        let form = if can_be_included(&path) { Form::Plain } else { Form::Unanswered };
        self.ask(Subject::Header, form, block);
        self.header_paths.push(path);
    }

    fn ask_about_struct(&mut self, decl: DeclId, block: &'a ExternBlock) {
        let whole = self.ask(Subject::Struct(decl), Form::Plain, block);
        let alignment = self.ask(Subject::Alignment(decl), Form::Plain, block);
        let mut fields = Vec::new();
        for index in 0..self.program.types.decls[decl].fields().len() {
            let ty = self.ask(Subject::FieldType(decl, index), Form::Plain, block);
            let offset = self.ask(Subject::FieldOffset(decl, index), Form::Plain, block);
            fields.push(FieldQuestions { ty, offset });
        }
        self.structs.insert(decl, StructQuestions { whole, alignment, fields });
    }

    fn ask_about_item(&mut self, item: &'a Extern, block: &'a ExternBlock) {
        let form = if item.kind == ExternKind::Variable || item.addressed { Form::Lvalue } else { Form::Plain };
        self.ask(Subject::Item(item), form, block);
    }

    /// The number of one more question, which always has an answer unless the object holds no usable types.
    pub fn control_question(&self) -> usize {
        self.questions.len()
    }

    /// Such headers have been compiled already.
    pub fn asks_only_for_imported_headers(&self) -> bool {
        self.questions.iter().all(|question| matches!(question.subject, Subject::Header) && question.block.is_imported)
            && self.struct_names().is_empty()
    }

    pub fn forms(&self) -> Vec<Form> {
        self.questions.iter().map(|question| question.form).collect()
    }

    pub fn set_forms(&mut self, forms: Vec<Form>) {
        self.questions.iter_mut().zip(forms).for_each(|(question, form)| question.form = form);
    }

    pub fn lacks_a_header(&self) -> bool {
        self.questions[..self.header_paths.len()].iter().any(|question| question.form == Form::Unanswered)
    }

    fn declared_name(&self, decl: DeclId) -> &'a str {
        self.program.types.decls[decl].as_c_struct().map_or("", |foreign| &foreign.c_name)
    }

    /// How C writes a struct's type, as far as is known; nothing once it is known to be missing.
    pub fn struct_name(&self, decl: DeclId) -> Option<String> {
        let keyword = match self.structs.get(&decl).map_or(Form::Plain, |asked| self.questions[asked.whole].form) {
            Form::Plain => "",
            Form::StructTag => "struct ",
            Form::UnionTag => "union ",
            _ => return None,
        };
        let declared = self.declared_name(decl);
        Some(match declared.find(['.', '[']).map(|end| declared.split_at(end)) {
            Some((owner, path)) => format!("__typeof__((*(__typeof__({keyword}{owner}) *)0){path})"),
            None => format!("{keyword}{declared}"),
        })
    }

    /// How C writes each struct whose declared name will not do, by that name.
    pub fn struct_names(&self) -> BTreeMap<String, String> {
        let headers = &self.questions[..self.header_paths.len()];
        let structs = headers.iter().flat_map(|question| &question.block.structs);
        let names = structs.filter_map(|&decl| Some((self.declared_name(decl).to_owned(), self.struct_name(decl)?)));
        names.filter(|(declared, in_c)| declared != in_c).collect()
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
            (Subject::Struct(decl), Form::Plain) if !self.declared_name(decl).contains(' ') => Form::StructTag,
            (Subject::Struct(_), Form::StructTag) => Form::UnionTag,
            (Subject::Item(_), Form::Lvalue) => Form::Plain,
            (Subject::Item(item), Form::Plain) if item.kind == ExternKind::Function => Form::MacroCall,
            (Subject::Item(_), Form::Plain | Form::MacroCall) => Form::MacroExists,
            _ => Form::Unanswered,
        }
    }

    /// An error for each header that does not compile, and for each header and name that is missing.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let broken = self
            .complaints
            .iter()
            .map(|(&number, complaint)| broken_header(&self.questions[number].block.binding.header, complaint));
        let others = (0..self.questions.len()).filter(|number| !self.complaints.contains_key(number));
        broken.chain(others.filter_map(|number| self.absence(self.questions[number]))).collect()
    }

    fn absence(&self, question: Question) -> Option<Diagnostic> {
        let header = &question.block.binding.header.value;
        match (question.subject, question.form) {
            (Subject::Header, Form::Unanswered) => Some(missing_header(&question.block.binding.header)),
            (Subject::Struct(decl), Form::Unanswered) => {
                Some(undeclared(header, self.declared_name(decl), self.program.types.decls[decl].span))
            }
            (Subject::Item(item), Form::Unanswered) => Some(undeclared(header, &item.c_name, item.span)),
            (Subject::Item(item), Form::MacroExists) => Some(misused_macro(header, item)),
            _ => None,
        }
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
            Subject::Alignment(_) | Subject::FieldType(..) | Subject::FieldOffset(..) | Subject::Item(_) => {
                Round::FieldsAndItems
            }
        }
    }
}

fn undeclared(header: &str, name: &str, span: Span) -> Diagnostic {
    let help = "check the spelling and the header; some names need a `define \"_GNU_SOURCE\"` or the like";
    Diagnostic::error(span, format!("`{header}` does not declare `{name}`")).help(help)
}

fn misused_macro(header: &str, item: &Extern) -> Diagnostic {
    let label = match item.kind {
        ExternKind::Function => format!("the macro `{}` cannot be called like this", item.c_name),
        ExternKind::Constant | ExternKind::Variable => format!("the macro `{}` is not a value", item.c_name),
    };
    Diagnostic::error(item.span, format!("`{}` contradicts `{header}`", item.name)).label(label)
}
