//! Compares declared types with the header's, in number, size and kind.
//!
//! Signedness and the name of an integer type make no difference to a call, and are let pass.

use super::c_type::{Answers, CKind, CMember, CSignature, CType};
use super::probe::{Form, Probe, Question, Subject};
use crate::check::tree::{Extern, ExternKind};
use crate::diagnostic::{Diagnostic, Severity};
use crate::types::layout::WORD;
use crate::types::{DeclId, Signature, Type, TypeKind, Types};

const DECLARE_C_STRUCT: &str = "to use the header's own struct, declare it in the `extern` block";

/// Who makes a value, and so who must respect its `const`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    ToC,
    FromC,
    /// A field or variable, which either side may write.
    Shared,
}

struct Difference {
    severity: Severity,
    what: String,
    help: Option<String>,
}

type Verdict = Result<(), Difference>;

fn differ(what: String) -> Difference {
    Difference { severity: Severity::Error, what, help: None }
}

impl Difference {
    fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

/// The first error among the verdicts, or else the first warning.
fn most_severe(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    let differences = verdicts.into_iter().filter_map(Result::err);
    differences.min_by_key(|difference| difference.severity != Severity::Error).map_or(Ok(()), Err)
}

pub fn compare(probe: &Probe, answers: &Answers) -> Vec<Diagnostic> {
    let comparer = Comparer { types: &probe.program.types, probe, answers };
    let mut diagnostics = Vec::new();
    for (number, question) in probe.questions.iter().enumerate() {
        if let Some(answer) = answers.types.get(&number) {
            diagnostics.extend(comparer.judge(question, answer));
        }
    }
    diagnostics
}

/// In its methods, `ty` is the declared type, `c` is the header's, and `what` names their place in a message.
struct Comparer<'a> {
    types: &'a Types,
    probe: &'a Probe<'a>,
    answers: &'a Answers,
}

impl Comparer<'_> {
    fn judge(&self, question: &Question, c: &CType) -> Option<Diagnostic> {
        let decls = &self.types.decls;
        let (name, span, verdict) = match question.subject {
            // An offset is judged together with its field's type.
            Subject::Header | Subject::FieldOffset(..) => return None,
            Subject::Struct(decl) => (decls[decl].name, decls[decl].span, self.whole_struct(decl, c)),
            Subject::FieldType(decl, index) => {
                let field = decls[decl].fields()[index];
                (field.name, field.span, most_severe([self.field(field.ty, c), self.offset(decl, index)]))
            }
            Subject::Item(item) => (item.name, item.span, self.item(item, question.form, c)),
        };
        let Difference { severity, what, help } = verdict.err()?;
        let verb = if severity == Severity::Error { "contradicts" } else { "differs from" };
        let error = Diagnostic::error(span, format!("`{name}` {verb} `{}`", question.block.header.0)).label(what);
        Some(Diagnostic { severity, help, ..error })
    }

    fn whole_struct(&self, decl: DeclId, c: &CType) -> Verdict {
        let size = u64::from(self.types.layout(self.types.named(decl, &[])).size);
        match c.kind {
            _ if self.types.decls[decl].fields().is_empty() => Ok(()),
            CKind::Record { .. } if c.size == size => Ok(()),
            CKind::Record { .. } => {
                let what = format!("these fields take {size} bytes, but `{}` has {}", c.spelling, c.size);
                Err(differ(what).help("declare every field, in order; padding named `_...` may stand for some"))
            }
            _ => Err(differ(format!("`{}` is not a struct", c.spelling))),
        }
    }

    /// A field that is an array in C may be declared as its first element, or as one number of the whole size.
    fn field(&self, ty: Type, c: &CType) -> Verdict {
        match &c.kind {
            CKind::Array(_) if ty.as_int().is_some() && u64::from(self.types.layout(ty).size) == c.size => Ok(()),
            CKind::Array(element) if self.field(ty, element).is_ok() => Ok(()),
            CKind::Array(_) => Err(self.mismatch("the field", ty, c).help("declare its first element, then padding")),
            _ => self.value("the field", ty, c, Flow::Shared),
        }
    }

    /// Only the first misplaced field of a struct is reported: it moves all that follow.
    fn offset(&self, decl: DeclId, index: usize) -> Verdict {
        let Some(in_c) = self.offset_in_c(decl, index) else { return Ok(()) };
        let fields = self.types.cell_layout(self.types.named(decl, &[]), 0).fields;
        let is_misplaced =
            |index: usize| self.offset_in_c(decl, index).is_some_and(|in_c| in_c != u64::from(fields[index].offset));
        if !is_misplaced(index) || (0..index).any(is_misplaced) {
            return Ok(());
        }
        let what = format!("the field is at offset {} here, but {in_c} in C", fields[index].offset);
        Err(differ(what).help("declare every field, in the header's order"))
    }

    fn offset_in_c(&self, decl: DeclId, index: usize) -> Option<u64> {
        let array = self.answers.types.get(&self.probe.structs[&decl].fields[index].offset)?;
        Some(array.size - 1)
    }

    fn item(&self, item: &Extern, form: Form, c: &CType) -> Verdict {
        match (item.kind, self.types.kind(item.ty)) {
            (ExternKind::Function, TypeKind::Function(declared)) => self.function(&item.c_name, &declared, form, c),
            (ExternKind::Variable, _) => self.variable(item, form, c),
            _ => self.value("it", item.ty, &c.decayed(), Flow::FromC),
        }
    }

    fn function(&self, name: &str, declared: &Signature, form: Form, c: &CType) -> Verdict {
        // A macro has no signature: `c` is the type of a call of it.
        if form == Form::MacroCall {
            if declared.params.iter().any(|&param| self.types.is_lam_record(param)) {
                let difference = differ("a macro cannot take a record, since its parameters have no types".to_owned());
                return Err(difference.help(DECLARE_C_STRUCT));
            }
            return self.value("the result", declared.result, &c.decayed(), Flow::FromC);
        }
        let Some(signature) = c.signature() else {
            return Err(differ(format!("`{name}` is not a function in C, but `{}`", c.spelling)));
        };
        let Err(mut difference) = self.signature(declared, signature, Flow::ToC, "") else { return Ok(()) };
        difference.help.get_or_insert(format!("in C, `{name}` has the type `{}`", c.spelling));
        Err(difference)
    }

    fn variable(&self, item: &Extern, form: Form, c: &CType) -> Verdict {
        if form != Form::Lvalue || c.constant || matches!(c.kind, CKind::Array(_) | CKind::Function(_)) {
            return Err(differ(format!("`{}` cannot be assigned in C", item.c_name)).help("declare it `const`"));
        }
        self.value("it", item.ty, c, Flow::Shared)
    }

    /// `flow` is that of the arguments. `owner` follows "parameter 1" and "the result" in a callback's signature.
    fn signature(&self, declared: &Signature, c: &CSignature, flow: Flow, owner: &str) -> Verdict {
        let (count, wanted) = (declared.params.len(), c.params.len());
        if count < wanted || (count > wanted && !c.variadic) {
            let least = if c.variadic { "at least " } else { "" };
            return Err(differ(format!("the number of parameters{owner} is {count} here, but {least}{wanted} in C")));
        }
        let mut verdicts = Vec::new();
        for (number, (&ty, c_param)) in (1..).zip(declared.params.iter().zip(&c.params)) {
            verdicts.push(self.value(&format!("parameter {number}{owner}"), ty, c_param, flow));
        }
        let result_flow = if flow == Flow::ToC { Flow::FromC } else { Flow::ToC };
        verdicts.push(self.value(&format!("the result{owner}"), declared.result, &c.result, result_flow));
        most_severe(verdicts)
    }

    fn value(&self, what: &str, ty: Type, c: &CType, flow: Flow) -> Verdict {
        match (self.types.kind(ty), c.target()) {
            (TypeKind::Pointer { target, constant }, Some(c_target)) => {
                self.pointer(what, target, constant, c_target, flow)
            }
            (TypeKind::CFunction(declared), Some(CType { kind: CKind::Function(signature), .. })) => {
                // Whoever receives the function supplies its arguments.
                let arguments = if flow == Flow::FromC { Flow::ToC } else { Flow::FromC };
                let owner = if what == "it" { String::new() } else { format!(" of the function that is {what}") };
                self.signature(&declared, signature, arguments, &owner)
            }
            _ if self.types.is_lam_record(ty) => self.record(what, ty, c),
            _ if self.agrees(ty, c) => Ok(()),
            _ => Err(self.mismatch(what, ty, c)),
        }
    }

    fn members(&self, c: &CType) -> Option<&[CMember]> {
        let CKind::Record { identity } = c.kind else { return None };
        self.answers.members.get(&identity).map(Vec::as_slice)
    }

    /// A record stands for any struct whose members are laid out as its fields are, whatever their names.
    fn record(&self, what: &str, ty: Type, c: &CType) -> Verdict {
        let Some(members) = self.members(c) else { return Err(self.mismatch(what, ty, c)) };
        let (layout, shown) = (self.types.cell_layout(ty, 0), self.types.show(ty, &[]));
        let unlike = |how: String| Err(differ(format!("{what} is the record `{shown}`, {how}")).help(DECLARE_C_STRUCT));
        if members.len() != layout.fields.len() {
            let (count, wanted) = (layout.fields.len(), members.len());
            return unlike(format!("whose number of fields is {count}, but that of `{}` is {wanted}", c.spelling));
        }
        let names = self.types.decl_of(ty).into_iter().flat_map(|decl| decl.fields()).map(|field| field.name);
        let mut verdicts = Vec::new();
        for ((name, field), member) in names.zip(&layout.fields).zip(members) {
            // Unlike C's, a record's `bool` takes a word.
            let is_word = field.ty == Type::BOOL || field.ty == Type::VOID;
            if is_word && member.ty.size != u64::from(WORD) {
                return unlike(format!(
                    "whose `{name}` takes {WORD} bytes, but `{}` in C has {}",
                    member.name, member.ty.size
                ));
            }
            let what = format!("the field `{name}` of `{shown}`");
            verdicts.push(self.value(&what, if is_word { Type::INT } else { field.ty }, &member.ty, Flow::Shared));
            if member.offset != Some(field.offset.into()) {
                verdicts.push(unlike(format!("whose `{name}` does not lie where `{}` does in C", member.name)));
            }
        }
        if u64::from(layout.whole.size) != c.size {
            verdicts
                .push(unlike(format!("which takes {} bytes, but `{}` has {}", layout.whole.size, c.spelling, c.size)));
        }
        most_severe(verdicts)
    }

    /// For types that have no parts to compare.
    fn agrees(&self, ty: Type, c: &CType) -> bool {
        let same_size = || c.size == u64::from(self.types.c_layout(ty).size);
        match self.types.kind(ty) {
            TypeKind::Void => matches!(c.kind, CKind::Void),
            TypeKind::Int(_) | TypeKind::Bool | TypeKind::Char => matches!(c.kind, CKind::Integer) && same_size(),
            TypeKind::Float(_) => matches!(c.kind, CKind::Float) && same_size(),
            TypeKind::Named(decl, _) if self.types.is_c_struct(ty) => self.is_same_struct(decl, c),
            TypeKind::CFunction(_) => c.target().is_some_and(|target| matches!(target.kind, CKind::Void)),
            // Any other Lam value is a pointer, but not to code, nor to the bytes or elements that it holds.
            _ if c.signature().is_some() => false,
            TypeKind::String | TypeKind::Array(_) | TypeKind::BoundedArray { .. } => {
                c.target().is_some_and(|target| !target.is_number())
            }
            _ => c.target().is_some(),
        }
    }

    fn is_same_struct(&self, decl: DeclId, c: &CType) -> bool {
        let declared = self.probe.structs.get(&decl).and_then(|asked| self.answers.types.get(&asked.whole));
        let Some(CType { kind: CKind::Record { identity: own }, .. }) = declared else {
            // The struct has an error of its own.
            return true;
        };
        matches!(c.kind, CKind::Record { identity } if identity == *own)
    }

    /// `target` and `c` are what the two pointers point to.
    fn pointer(&self, what: &str, target: Type, constant: bool, c: &CType, flow: Flow) -> Verdict {
        let is_code = matches!(c.kind, CKind::Function(_));
        let neither_is_bytes = c.size > 1 && self.types.c_layout(target).size > 1;
        let are_structs = self.types.is_lam_record(target) && self.members(c).is_some();
        if are_structs || target.is_number() && c.is_number() && neither_is_bytes {
            self.value(&format!("what {what} points to"), target, c, flow)?;
        }
        if flow == Flow::ToC && constant && !c.constant && !is_code {
            let warning =
                differ(format!("{what} points to `const` here, but in C to `{}`, which may be written", c.spelling));
            return Err(warning.help("leave out `const`, and pass memory that C may change").into_warning());
        }
        if flow == Flow::FromC && !constant && c.constant {
            let warning = differ(format!("{what} points to `{}` in C, which must not be written", c.spelling));
            return Err(warning
                .help(format!("declare it `<const {}>ptr`", self.types.show(target, &[])))
                .into_warning());
        }
        Ok(())
    }

    fn mismatch(&self, what: &str, ty: Type, c: &CType) -> Difference {
        let (shown, bits) = (self.types.show(ty, &[]), c.size * 8);
        // `int` and `float` mean different sizes in the two languages.
        let difference = differ(if ty.is_number() && c.is_number() {
            let own_bits = self.types.layout(ty).size * 8;
            format!("{what} is `{shown}` ({own_bits} bits) here, but `{}` ({bits} bits) in C", c.spelling)
        } else {
            format!("{what} is `{shown}` here, but `{}` in C", c.spelling)
        });
        match (&c.kind, self.types.kind(ty)) {
            (CKind::Integer, _) if bits <= 64 => difference.help(format!("declare it `i{bits}` or `u{bits}`")),
            (CKind::Float, _) if bits == 32 => difference.help("C's `float` is Lam's `f32`"),
            (CKind::Float, _) if bits == 64 => difference.help("C's `double` is Lam's `float`"),
            (CKind::Pointer(_), TypeKind::Function(_)) if c.signature().is_some() => {
                difference.help("a C function pointer is written `extern *(...) -> t`")
            }
            (CKind::Pointer(_), TypeKind::String) => {
                difference.help("declare `<const char>ptr`: a `string` converts to it, and `Ptr::to_string` back")
            }
            (CKind::Pointer(_), TypeKind::Array(element)) => {
                difference.help(format!("declare `<{}>ptr`: an array converts to it", self.types.show(element, &[])))
            }
            _ => difference,
        }
    }
}
