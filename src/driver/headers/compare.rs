//! Compares declared types with the header's, in number, size and kind.
//!
//! Signedness and the name of an integer type make no difference to a call, and are let pass.

use super::c_type::{Answers, CKind, CMember, CSignature, CType};
use super::layouts::{FoundStruct, FoundStructs};
use super::probe::{Form, Probe, Subject};
use crate::check::tree::{Extern, ExternBlock, ExternKind};
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::{Name, Span};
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

pub fn compare(probe: &Probe, answers: &Answers, structs: &FoundStructs) -> Vec<Diagnostic> {
    let comparer = Comparer { types: &probe.program.types, probe, answers };
    let mut diagnostics = Vec::new();
    for (number, question) in probe.questions.iter().enumerate().filter(|(_, question)| !question.block.is_imported) {
        match (question.subject, answers.types.get(&number)) {
            (Subject::Struct(decl), Some(_)) => {
                diagnostics.extend(comparer.c_struct(question.block, decl, &structs[&decl]))
            }
            (Subject::Item(item), Some(c)) => {
                diagnostics.extend(report(question.block, item.name, item.span, comparer.item(item, question.form, c)));
            }
            _ => {}
        }
    }
    diagnostics
}

fn report(block: &ExternBlock, name: Name, span: Span, verdict: Verdict) -> Option<Diagnostic> {
    let Difference { severity, what, help } = verdict.err()?;
    let verb = if severity == Severity::Error { "contradicts" } else { "differs from" };
    let error = Diagnostic::error(span, format!("`{name}` {verb} `{}`", block.binding.header.value)).label(what);
    Some(Diagnostic { severity, help, ..error })
}

/// In its methods, `ty` is the declared type, `c` is the header's, and `what` names their place in a message.
struct Comparer<'a> {
    types: &'a Types,
    probe: &'a Probe<'a>,
    answers: &'a Answers,
}

impl Comparer<'_> {
    fn c_struct(&self, block: &ExternBlock, id: DeclId, found: &FoundStruct) -> Vec<Diagnostic> {
        let (decl, ty) = (&self.types.decls[id], self.types.named(id, &[]));
        if self.types.is_opaque(ty) {
            return Vec::new();
        }
        if let Err(difference) = self.has_members(found.ty) {
            return Vec::from_iter(report(block, decl.name, decl.span, Err(difference)));
        }
        let mut diagnostics = Vec::new();
        for (field, member) in decl.fields().iter().zip(&found.members) {
            match member {
                Some(member) => {
                    diagnostics.extend(report(block, field.name, field.span, self.field(field.ty, &member.ty)))
                }
                None if field.name.starts_with('_') => {}
                None => diagnostics.push(self.missing_field(block, id, field.name, field.span, found.ty)),
            }
        }
        if diagnostics.is_empty() && found.has_padding(decl.fields()) {
            diagnostics.extend(report(block, decl.name, decl.span, self.padded_struct(ty, found)));
        }
        diagnostics
    }

    fn has_members(&self, c: &CType) -> Verdict {
        match &c.kind {
            CKind::Record { .. } if self.answers.members(c).is_some() => Ok(()),
            CKind::Record { .. } => Err(differ(format!("the header does not show the fields of `{}`", c.spelling))
                .help("declare it without braces, and use it through a pointer")),
            CKind::Array(element, length) if self.answers.members(element).is_some() => {
                let (array, element) = (&c.spelling, element.spelling.trim_start_matches("struct "));
                Err(differ(format!("`{array}` is an array"))
                    .help(format!("declare `struct {element} {{}}`, and then `typedef {element} {array}[{length}];`")))
            }
            _ => Err(differ(format!("`{}` is not a struct", c.spelling))),
        }
    }

    fn missing_field(&self, block: &ExternBlock, owner: DeclId, name: Name, span: Span, c: &CType) -> Diagnostic {
        let owner = self.probe.struct_name(owner).unwrap_or_default();
        let members = self.answers.named_members(c);
        let nearest = members.iter().map(|member| &member.name).min_by_key(|other| strsim::osa_distance(other, &name));
        let error = Diagnostic::error(span, format!("`{owner}` has no field `{name}`"));
        let help = nearest.map(|nearest| format!("the nearest is `{nearest}`"));
        Diagnostic { help, ..error.label(format!("not in `{}`", block.binding.header.value)) }
    }

    /// A field that is an array in C may also be declared as its first element, or as one number of the whole size.
    fn field(&self, ty: Type, c: &CType) -> Verdict {
        match &c.kind {
            CKind::Array(..) if ty.as_int().is_some() && u64::from(self.types.layout(ty).size) == c.size => Ok(()),
            CKind::Array(element, _) if self.field(ty, element).is_ok() => Ok(()),
            _ => self.value("the field", ty, c, Flow::Shared),
        }
    }

    /// Padding gives a struct the layout of its own fields.
    fn padded_struct(&self, ty: Type, found: &FoundStruct) -> Verdict {
        const HELP: &str = "leave out the padding: a struct takes its layout from the header";
        let own = self.types.cell_layout(ty, 0);
        for (field, CMember { name, place, .. }) in
            own.fields.iter().zip(&found.members).filter_map(|(field, member)| Some((field, member.as_ref()?)))
        {
            if place.bit_width.is_some() && !name.starts_with('_') {
                return Err(differ(format!("`{name}` is a bit-field, which cannot stand beside padding")).help(HELP));
            }
            if place.bit_width.is_none() && place.bit_offset != u64::from(field.offset) * 8 {
                let what = format!("`{name}` is at offset {} here, but {} in C", field.offset, place.bit_offset / 8);
                return Err(differ(what).help(HELP));
            }
        }
        if u64::from(own.whole.size) == found.ty.size {
            return Ok(());
        }
        let what =
            format!("these fields take {} bytes, but `{}` has {}", own.whole.size, found.ty.spelling, found.ty.size);
        Err(differ(what).help(HELP))
    }

    fn item(&self, item: &Extern, form: Form, c: &CType) -> Verdict {
        match (item.kind, self.types.kind(item.ty)) {
            (ExternKind::Function, TypeKind::Function(declared)) => self.function(&item.c_name, &declared, form, c),
            (ExternKind::Variable, _) => self.variable(item, form, c),
            _ if item.addressed && form != Form::Lvalue => {
                Err(differ(format!("`{}` has no address in C", item.c_name)).help("put its value in a variable first"))
            }
            _ if self.types.as_c_array(item.ty).is_some() => self.value("it", item.ty, c, Flow::FromC),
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
        let is_taken_as_pointer = match c.kind {
            CKind::Array(..) => self.types.as_c_array(item.ty).is_none(),
            _ => matches!(c.kind, CKind::Function(_)),
        };
        if form != Form::Lvalue || c.is_read_only() || is_taken_as_pointer {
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
            _ if let Some(array) = self.types.as_c_array(ty) => match &c.kind {
                CKind::Array(element, length) if *length == u64::from(array.length) => {
                    self.value(&format!("each element of {what}"), array.element, element, flow)
                }
                _ => Err(self.mismatch(what, ty, c)),
            },
            _ if self.types.is_lam_record(ty) => self.record(what, ty, c),
            _ if self.agrees(ty, c) => Ok(()),
            _ => Err(self.mismatch(what, ty, c)),
        }
    }

    /// The members of a struct, but not those of a union.
    fn members(&self, c: &CType) -> Option<&[CMember]> {
        self.answers.aggregate(c).filter(|aggregate| !aggregate.is_union)?.members.as_deref()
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
            if member.place.bit_width.is_some() || member.place.bit_offset != u64::from(field.offset) * 8 {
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
            TypeKind::Int(_) | TypeKind::Bool | TypeKind::Char => matches!(c.kind, CKind::Integer(_)) && same_size(),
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
            (CKind::Array(_, length), _) => {
                difference.help(format!("an array's length follows its name: `name[{length}]`"))
            }
            (CKind::Integer(_), _) if bits <= 64 => difference.help(format!("declare it `i{bits}` or `u{bits}`")),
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
