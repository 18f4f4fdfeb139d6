//! Compares declared types with the header's, in number, size and kind.
//!
//! Signedness and the name of an integer type make no difference to a call, and are let pass.

use super::c_type::{CKind, CSignature, CType};
use super::probe::{Form, Probe, Question, Subject};
use crate::check::tree::{Extern, ExternKind, Program};
use crate::diagnostic::{Diagnostic, Severity};
use crate::types::{DeclId, Signature, Type, TypeKind, Types};
use rustc_hash::FxHashMap;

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

    fn mild(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

/// The first error among the verdicts, or else the first warning.
fn gravest(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    verdicts.filter_map(Result::err).min_by_key(|difference| difference.severity != Severity::Error).map_or(Ok(()), Err)
}

pub fn compare(program: &Program, probe: &Probe, answers: &FxHashMap<usize, CType>) -> Vec<Diagnostic> {
    let comparer = Comparer { types: &program.types, probe, answers };
    let judge = |(number, question): (usize, &Question)| {
        let (c, decls) = (answers.get(&number)?, &program.types.decls);
        let field = |decl: DeclId, index: usize| decls[decl].fields()[index];
        let (name, span, verdict) = match question.subject {
            Subject::Header => return None,
            Subject::Struct(decl) => (decls[decl].name, decls[decl].span, comparer.whole_struct(decl, c)),
            Subject::FieldType(decl, index) => {
                let field = field(decl, index);
                let verdict = comparer.field(field.ty, c);
                let offset = answers.get(&(number + 1)).map(|array| array.size - 1);
                let placed = offset.map_or(Ok(()), |offset| comparer.offset(decl, index, offset));
                (field.name, field.span, gravest([verdict, placed].into_iter()))
            }
            Subject::FieldOffset(..) => return None,
            Subject::Item(item) => (item.name, item.span, comparer.item(item, question.form, c)),
        };
        let Difference { severity, what, help } = verdict.err()?;
        let verb = if severity == Severity::Error { "contradicts" } else { "differs from" };
        let error = Diagnostic::error(span, format!("`{name}` {verb} `{}`", question.block.header.0)).label(what);
        Some(Diagnostic { severity, help, ..error })
    };
    probe.questions.iter().enumerate().filter_map(judge).collect()
}

struct Comparer<'a> {
    types: &'a Types,
    probe: &'a Probe<'a>,
    answers: &'a FxHashMap<usize, CType>,
}

impl Comparer<'_> {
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
    fn offset(&self, decl: DeclId, index: usize, offset: u64) -> Verdict {
        let fields = self.types.cell_layout(self.types.named(decl, &[]), 0).fields;
        let in_header = |index: usize| self.answers.get(&(self.probe.structs[&decl] + 2 + 2 * index));
        let misplaced =
            |index: usize| in_header(index).is_some_and(|array| array.size - 1 != u64::from(fields[index].offset));
        if (0..=index).position(misplaced) != Some(index) {
            return Ok(());
        }
        let what = format!("the field is at offset {} here, but {offset} in C", fields[index].offset);
        Err(differ(what).help("declare every field, in the header's order"))
    }

    fn item(&self, item: &Extern, form: Form, c: &CType) -> Verdict {
        match (item.kind, self.types.kind(item.ty)) {
            (ExternKind::Function, TypeKind::Function(declared)) => match c.signature() {
                _ if form == Form::MacroCall => self.value("the result", declared.result, &c.decayed(), Flow::FromC),
                Some(signature) => self.signature(&declared, signature, Flow::ToC, "").map_err(|difference| {
                    let prototype = format!("in C, `{}` has the type `{}`", item.c_name, c.spelling);
                    Difference { help: difference.help.or(Some(prototype)), ..difference }
                }),
                None => Err(differ(format!("`{}` is not a function in C, but `{}`", item.c_name, c.spelling))),
            },
            (ExternKind::Variable, _)
                if form != Form::Place || c.constant || matches!(c.kind, CKind::Array(_) | CKind::Function(_)) =>
            {
                Err(differ(format!("`{}` cannot be assigned in C", item.c_name)).help("declare it `const`"))
            }
            (ExternKind::Variable, _) => self.value("it", item.ty, c, Flow::Shared),
            _ => self.value("it", item.ty, &c.decayed(), Flow::FromC),
        }
    }

    /// `flow` is that of the arguments. `owner` follows "parameter 1" and "the result" in a callback's signature.
    fn signature(&self, declared: &Signature, c: &CSignature, flow: Flow, owner: &str) -> Verdict {
        let (count, wanted) = (declared.params.len(), c.params.len());
        if count < wanted || (count > wanted && !c.variadic) {
            let least = if c.variadic { "at least " } else { "" };
            return Err(differ(format!("the number of parameters{owner} is {count} here, but {least}{wanted} in C")));
        }
        let params = declared.params.iter().zip(&c.params).enumerate();
        let params =
            params.map(|(index, (&ty, c))| self.value(&format!("parameter {}{owner}", index + 1), ty, c, flow));
        let back = if flow == Flow::ToC { Flow::FromC } else { Flow::ToC };
        gravest(params.chain([self.value(&format!("the result{owner}"), declared.result, &c.result, back)]))
    }

    fn value(&self, what: &str, ty: Type, c: &CType, flow: Flow) -> Verdict {
        let same_size = || c.size == u64::from(self.types.c_layout(ty).size);
        let agrees = match (self.types.kind(ty), &c.kind) {
            (TypeKind::Void, kind) => matches!(kind, CKind::Void),
            (TypeKind::Int(_) | TypeKind::Bool | TypeKind::Char, kind) => matches!(kind, CKind::Integer) && same_size(),
            (TypeKind::Float(_), kind) => matches!(kind, CKind::Float) && same_size(),
            (TypeKind::Named(decl, _), kind) if self.types.is_c_struct(ty) => {
                let declared = self.probe.structs.get(&decl).and_then(|question| self.answers.get(question));
                match (declared.map(|declared| &declared.kind), kind) {
                    (Some(CKind::Record { identity: own }), CKind::Record { identity }) => own == identity,
                    (Some(CKind::Record { .. }), _) => false,
                    // The struct has its own error.
                    _ => true,
                }
            }
            (TypeKind::Pointer { target, constant }, CKind::Pointer(c_target)) => {
                return self.pointer(what, (target, constant), c_target, flow);
            }
            (TypeKind::CFunction(declared), CKind::Pointer(target)) => match &target.kind {
                CKind::Function(signature) => {
                    let arguments = if flow == Flow::FromC { Flow::ToC } else { Flow::FromC };
                    let owner = if what == "it" { String::new() } else { format!(" of the function that is {what}") };
                    return self.signature(&declared, signature, arguments, &owner);
                }
                kind => matches!(kind, CKind::Void),
            },
            (TypeKind::CFunction(_), _) => false,
            // A Lam value is a pointer, but not to code, nor to the bytes or elements that it holds.
            (_, CKind::Pointer(_)) if c.signature().is_some() => false,
            (TypeKind::String, CKind::Pointer(target)) => !target.is_number(),
            (TypeKind::Array(_) | TypeKind::BoundedArray { .. }, CKind::Pointer(target)) => !target.is_number(),
            (_, kind) => matches!(kind, CKind::Pointer(_)),
        };
        if agrees { Ok(()) } else { Err(self.mismatch(what, ty, c)) }
    }

    fn pointer(&self, what: &str, (target, constant): (Type, bool), c: &CType, flow: Flow) -> Verdict {
        let is_code = matches!(c.kind, CKind::Function(_));
        let neither_is_bytes = c.size > 1 && self.types.c_layout(target).size > 1;
        if target.is_number() && c.is_number() && neither_is_bytes {
            self.value(&format!("what {what} points to"), target, c, flow)?;
        }
        if flow == Flow::ToC && constant && !c.constant && !is_code {
            let warning =
                differ(format!("{what} points to `const` here, but in C to `{}`, which may be written", c.spelling));
            return Err(warning.help("leave out `const`, and pass memory that C may change").mild());
        }
        if flow == Flow::FromC && !constant && c.constant {
            let warning = differ(format!("{what} points to `{}` in C, which must not be written", c.spelling));
            return Err(warning.help(format!("declare it `<const {}>ptr`", self.types.show(target, &[]))).mild());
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
