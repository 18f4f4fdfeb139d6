//! Writes the C that asks a compiler about each declaration, and learns from its errors which have no answer.
//!
//! Question `n` is on line `n + 1` of a file that does not exist, so that an error leads back to it. A question that
//! fails is asked in its next form, such as "is it a macro?", and one that has no form left becomes an error.

use crate::check::tree::{Extern, ExternBlock, ExternKind, Program};
use crate::diagnostic::Diagnostic;
use crate::options::HeaderFacts;
use crate::types::{DeclId, DeclKind, Type, TypeKind};
use std::collections::{BTreeMap, BTreeSet};

/// With a question's number, the variable that points to the type that was asked for.
pub const ANSWER: &str = "lam_answer_";
const FILE: &str = "lam-probe";

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Header,
    Struct(DeclId),
    FieldType(DeclId, usize),
    /// Answered by an array with one more byte than the offset.
    FieldOffset(DeclId, usize),
    Item(&'a Extern),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A header, a type by its declared name, a field, or the type of a name.
    Plain,
    /// `struct name`, for a header that has no typedef.
    Tag,
    /// Anything whose address can be taken.
    Place,
    /// A function-like macro, applied to the declared arguments.
    MacroCall,
    /// Only whether there is such a macro, for the sake of the error.
    MacroExists,
    Unanswered,
}

pub struct Question<'a> {
    pub subject: Subject<'a>,
    pub form: Form,
    pub block: &'a ExternBlock,
}

pub struct Probe<'a> {
    program: &'a Program,
    pub questions: Vec<Question<'a>>,
    /// The question about each struct.
    pub structs: BTreeMap<DeclId, usize>,
    /// The path of each block's header. The questions about headers come first, in this order.
    header_paths: Vec<String>,
    errors: Vec<Diagnostic>,
}

impl<'a> Probe<'a> {
    pub fn new(
        program: &'a Program,
        blocks: impl Iterator<Item = (usize, &'a ExternBlock)>,
        facts: &HeaderFacts,
    ) -> Self {
        let blocks: BTreeMap<_, _> = blocks.collect();
        let header_paths =
            blocks.iter().map(|(&index, block)| facts.include(index, &block.header.0).first_path).collect();
        let mut probe =
            Self { program, questions: Vec::new(), structs: BTreeMap::new(), header_paths, errors: Vec::new() };
        blocks.values().for_each(|block| probe.ask(Subject::Header, block));
        for (block, &decl) in blocks.values().flat_map(|block| block.structs.iter().map(move |decl| (block, decl))) {
            probe.structs.insert(decl, probe.questions.len());
            probe.ask(Subject::Struct(decl), block);
            for field in 0..program.types.decls[decl].fields().len() {
                probe.ask(Subject::FieldType(decl, field), block);
                probe.ask(Subject::FieldOffset(decl, field), block);
            }
        }
        for (item, block) in program.externs.iter().filter_map(|item| Some((item, blocks.get(&item.block)?))) {
            probe.ask(Subject::Item(item), block);
        }
        probe
    }

    fn ask(&mut self, subject: Subject<'a>, block: &'a ExternBlock) {
        let is_name = |text: &str| !text.is_empty() && text.chars().all(unicode_ident::is_xid_continue);
        let is_type_name = |text: &str| match text.split_whitespace().collect::<Vec<_>>()[..] {
            [name] | ["struct" | "union", name] => is_name(name),
            _ => false,
        };
        // Any other text would be read as C code.
        let form = match subject {
            Subject::Header if self.header_paths[self.questions.len()].contains(['"', '\\', '\n', '\r', '\0']) => {
                Form::Unanswered
            }
            Subject::Struct(decl) if !is_type_name(self.declared_name(decl)) => Form::Unanswered,
            Subject::Item(item) if !is_name(&item.c_name) => Form::Unanswered,
            Subject::Item(item) if item.kind == ExternKind::Variable => Form::Place,
            _ => Form::Plain,
        };
        self.questions.push(Question { subject, form, block });
    }

    pub fn lacks_a_header(&self) -> bool {
        self.questions.iter().any(|asked| matches!((asked.subject, asked.form), (Subject::Header, Form::Unanswered)))
    }

    fn declared_name(&self, decl: DeclId) -> &'a str {
        match &self.program.types.decls[decl].kind {
            DeclKind::CStruct { c_name, .. } => c_name,
            _ => "",
        }
    }

    /// How C writes a struct's type, as far as is known; nothing once it is known to be missing.
    fn struct_name(&self, decl: DeclId) -> Option<String> {
        match self.questions[*self.structs.get(&decl)?].form {
            Form::Plain => Some(self.declared_name(decl).to_owned()),
            Form::Tag => Some(format!("struct {}", self.declared_name(decl))),
            _ => None,
        }
    }

    /// The declared names of the structs that have no typedef.
    pub fn struct_tags(&self) -> BTreeSet<String> {
        let tagged = self.structs.iter().filter(|&(_, &number)| self.questions[number].form == Form::Tag);
        tagged.map(|(&decl, _)| self.declared_name(decl).to_owned()).collect()
    }

    pub fn text(&self) -> String {
        let questions = (0..self.questions.len()).filter_map(|number| self.question_text(number));
        let start = format!("#include \"lam.h\"\nstruct lam_list *{ANSWER}{};\n", self.control_question());
        std::iter::once(start).chain(questions).collect()
    }

    /// The number of a question that always has an answer, unless the object holds no usable types.
    pub fn control_question(&self) -> usize {
        self.questions.len()
    }

    fn question_text(&self, number: usize) -> Option<String> {
        let Question { subject, form, .. } = self.questions[number];
        let line = format!("#line {} \"{FILE}\"\n", number + 1);
        // gcc reports an unknown name once in each function.
        let function =
            |params: &str, body: String| format!("{line}void lam_question_{number}({params}) {{ {body} }}\n");
        let answer = |of: &str| format!("__typeof__({of}) *{ANSWER}{number};");
        let if_macro = |name: &str, text: String| format!("#ifndef {name}\n{line}#error\n#else\n{text}#endif\n");
        let field = |decl: DeclId, index: usize| self.program.types.decls[decl].fields()[index].name;
        Some(match (subject, form) {
            (_, Form::Unanswered) => return None,
            (Subject::Header, _) => {
                let path = &self.header_paths[number];
                // The header may have no include guard.
                let is_repeated = self.header_paths[..number].contains(path);
                let include = if is_repeated { String::new() } else { format!("{line}#include \"{path}\"\n") };
                format!("#if __has_include(\"{path}\")\n{include}#else\n{line}#error\n#endif\n")
            }
            (Subject::Struct(decl), _) => {
                // A tag that no header declares is a new type in each prototype, so the two conflict.
                let name = self.struct_name(decl)?;
                let prototype = format!("void lam_type_{number}({name} *);");
                format!("{line}{prototype} {prototype}\n{}", function("void", answer(&name)))
            }
            (Subject::FieldType(decl, index), _) => {
                function("void", answer(&format!("(({} *)0)->{}", self.struct_name(decl)?, field(decl, index))))
            }
            (Subject::FieldOffset(decl, index), _) => {
                let offset = format!("__builtin_offsetof({}, {})", self.struct_name(decl)?, field(decl, index));
                function("void", answer(&format!("char[{offset} + 1]")))
            }
            (Subject::Item(item), Form::Place) => function("void", answer(&format!("*&{}", item.c_name))),
            (Subject::Item(item), Form::MacroExists) => if_macro(&item.c_name, String::new()),
            (Subject::Item(item), Form::MacroCall) => {
                let TypeKind::Function(signature) = self.program.types.kind(item.ty) else { return None };
                let names: Vec<_> = (0..signature.params.len()).map(|index| format!("lam_argument_{index}")).collect();
                let param = |(&ty, name)| Some(format!("{} {name}", self.c_spelling(ty)?));
                let params: Vec<_> = signature.params.iter().zip(&names).map(param).collect::<Option<_>>()?;
                let call = format!("{}({})", item.c_name, names.join(", "));
                // A macro without a result may be a statement.
                let body = if signature.result == Type::VOID { format!("{call};") } else { answer(&call) };
                if_macro(&item.c_name, function(&params.join(", "), body))
            }
            // The parentheses tell a value from a type of that name.
            (Subject::Item(item), _) => function("void", answer(&format!("({})", item.c_name))),
        })
    }

    /// The C type at which generated code passes an argument to a macro.
    fn c_spelling(&self, ty: Type) -> Option<String> {
        let types = &self.program.types;
        Some(match types.kind(ty) {
            TypeKind::Int(kind) => format!("{}int{}_t", if kind.is_signed() { "" } else { "u" }, kind.bits()),
            TypeKind::Float(_) => if ty == Type::FLOAT { "double" } else { "float" }.to_owned(),
            TypeKind::Bool => "_Bool".to_owned(),
            TypeKind::Char => "char".to_owned(),
            TypeKind::Named(decl, _) if types.is_c_struct(ty) => self.struct_name(decl)?,
            TypeKind::Pointer { target, .. }
                if target.is_number() || target == Type::CHAR || types.is_c_struct(target) =>
            {
                format!("{} *", self.c_spelling(target)?)
            }
            _ => "void *".to_owned(),
        })
    }

    /// Moves each question that the compiler refused to its next form. Gives whether there was any.
    pub fn learn_from(&mut self, messages: &str) -> bool {
        let mut refused = refused_lines(messages);
        refused.retain(|&number, _| self.questions.get(number).is_some_and(|asked| asked.form != Form::Unanswered));
        // A missing header explains every other refusal, and a missing struct those of its fields and of macros.
        let rank = |number: usize| match self.questions[number].subject {
            Subject::Header => 0,
            Subject::Struct(_) => 1,
            _ => 2,
        };
        let Some(first_rank) = refused.keys().map(|&number| rank(number)).min() else { return false };
        refused.retain(|&number, _| rank(number) == first_rank);
        for (number, complaint) in refused {
            let Question { subject, form, block } = self.questions[number];
            self.questions[number].form = match (subject, form) {
                (Subject::Struct(decl), Form::Plain) if !self.declared_name(decl).contains(' ') => Form::Tag,
                (Subject::Item(_), Form::Place) => Form::Plain,
                (Subject::Item(item), Form::Plain) if item.kind == ExternKind::Function => Form::MacroCall,
                (Subject::Item(_), Form::Plain | Form::MacroCall) => Form::MacroExists,
                _ => Form::Unanswered,
            };
            if let (Subject::Header, Some(complaint)) = (subject, complaint) {
                let error = Diagnostic::error(block.header.1, format!("`{}` does not compile", block.header.0));
                let help =
                    "headers are included in the order of their `extern` blocks; this one may need another first";
                self.errors.push(error.label(complaint).help(help));
            }
        }
        true
    }

    /// An error for each header and name that is missing.
    pub fn into_errors(self) -> Vec<Diagnostic> {
        let missing = self.questions.iter().enumerate().filter_map(|(number, asked)| self.absence(number, asked));
        let missing: Vec<_> =
            missing.filter(|error| self.errors.iter().all(|known| known.span != error.span)).collect();
        [self.errors, missing].concat()
    }

    fn absence(&self, number: usize, question: &Question) -> Option<Diagnostic> {
        let (header, header_span) = &question.block.header;
        let decls = &self.program.types.decls;
        let undeclared = |span, name: &str| {
            let error = Diagnostic::error(span, format!("`{header}` does not declare `{name}`"));
            let macros = "a name that needs a feature macro takes `-D_GNU_SOURCE` or the like";
            error.help(format!("check the spelling and the header; {macros}"))
        };
        match (question.subject, question.form) {
            (Subject::Header, Form::Unanswered) => Some(
                Diagnostic::error(*header_span, format!("cannot find the header `{header}`"))
                    .label("not beside the source, nor in the C compiler's folders")
                    .help("install its development package, or give its folder with `-I`"),
            ),
            (Subject::Struct(decl), Form::Unanswered) => Some(undeclared(decls[decl].span, self.declared_name(decl))),
            (Subject::FieldOffset(decl, index), Form::Unanswered) => {
                let (field, name) = (decls[decl].fields()[index], self.struct_name(decl)?);
                // The question before this one asked for the same field's type.
                let is_padding = field.name.starts_with('_') && self.questions[number - 1].form == Form::Unanswered;
                let error = Diagnostic::error(field.span, format!("`{name}` has no field `{}`", field.name));
                let help = "a bit-field, or a field that Lam cannot name, is covered by padding named `_...`";
                (!is_padding).then(|| error.label(format!("not in `{header}`")).help(help))
            }
            (Subject::Item(item), Form::Unanswered) => Some(undeclared(item.span, &item.c_name)),
            (Subject::Item(item), Form::MacroExists) => {
                let error = Diagnostic::error(item.span, format!("`{}` contradicts `{header}`", item.name));
                Some(error.label(match item.kind {
                    ExternKind::Function => format!("the macro `{}` cannot be called like this", item.c_name),
                    _ => format!("the macro `{}` is not a value", item.c_name),
                }))
            }
            _ => None,
        }
    }
}

/// The questions at which the compiler found errors. One inside a header comes with the compiler's complaint.
fn refused_lines(messages: &str) -> BTreeMap<usize, Option<String>> {
    let question = |line: &str| {
        let (_, after) = line.split_once(FILE)?;
        after.strip_prefix(':')?.split([':', ',']).next()?.parse::<usize>().ok()?.checked_sub(1)
    };
    let mut refused = BTreeMap::new();
    let mut included_by = None;
    // An error in a header, until a note shows that it came from a macro that a question used.
    let mut unplaced: Option<(Option<usize>, &str)> = None;
    for line in messages.lines().chain([": warning: the end"]) {
        let is_error = line.contains(": error: ") || line.contains(": fatal error: ");
        if (is_error || line.contains(": warning: "))
            && let Some((Some(header), complaint)) = unplaced.take()
        {
            refused.entry(header).or_insert(Some(complaint.to_owned()));
        }
        match question(line) {
            Some(number) if line.contains(&format!("from {FILE}")) => included_by = Some(number),
            Some(number) if is_error || (line.contains(": note: ") && unplaced.take().is_some()) => {
                refused.entry(number).or_insert(None);
            }
            None if is_error => unplaced = Some((included_by, line)),
            _ => {}
        }
    }
    refused
}
