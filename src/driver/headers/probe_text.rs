//! Writes a probe as C. If question 3 is about `f32 halve(float x);`, it becomes:
//!
//! ```c
//! #line 4 "lam-probe"
//! void lam_question_3(void) { __typeof__((halve)) *lam_answer_3; }
//! ```
//!
//! If that compiles, the debugging information of `lam_answer_3` has the type. If not, the error's line tells which
//! question failed.

use super::includes::include_question;
use super::messages::line_directive;
use super::probe::{Form, Probe, Subject};
use crate::check::tree::Extern;
use crate::types::{DeclId, Type, TypeKind};

/// With a question's number, the variable that points to the type that was asked for.
pub const ANSWER: &str = "lam_answer_";

pub fn probe_text(probe: &Probe) -> String {
    let mut text = format!("#include \"lam_layouts.h\"\nstruct lam_list *{ANSWER}{};\n", probe.control_question());
    for number in 0..probe.questions.len() {
        text.extend(QuestionWriter { probe, number, line: line_directive(number) }.text());
    }
    text
}

fn if_macro(name: &str, text: &str) -> String {
    format!("#ifdef {name}\n{text}#endif\n")
}

struct QuestionWriter<'a> {
    probe: &'a Probe<'a>,
    number: usize,
    /// Goes before each line at which the compiler may find an error.
    line: String,
}

impl QuestionWriter<'_> {
    /// Gives nothing for a question that has no form left, or that mentions a missing struct.
    fn text(&self) -> Option<String> {
        let question = self.probe.questions[self.number];
        match (question.subject, question.form) {
            (_, Form::Unanswered) => None,
            (Subject::Header, _) => Some(include_question(&self.probe.header_paths, self.number)),
            (Subject::Struct(decl), _) => self.whole_struct(decl),
            (Subject::Alignment(decl), _) => self.alignment(decl),
            (Subject::FieldType(decl, index), _) => {
                let (owner, field) = self.field(decl, index)?;
                Some(if_macro(field, &self.type_of(&format!("(({owner} *)0)->{field}"))))
            }
            (Subject::FieldOffset(decl, index), _) => {
                let (owner, field) = self.field(decl, index)?;
                Some(if_macro(field, &self.type_of(&format!("char[__builtin_offsetof({owner}, {field}) + 1]"))))
            }
            (Subject::Item(item), Form::Lvalue) => Some(self.type_of(&format!("*&{}", item.c_name))),
            (Subject::Item(item), Form::MacroExists) => Some(self.require_macro(&item.c_name, "")),
            (Subject::Item(item), Form::MacroCall) => self.macro_call(item),
            // The parentheses tell a value from a type of that name.
            (Subject::Item(item), _) => Some(self.type_of(&format!("({})", item.c_name))),
        }
    }

    fn whole_struct(&self, decl: DeclId) -> Option<String> {
        let name = self.probe.struct_name(decl)?;
        // A tag that no header declares is a new type in each prototype, so the two conflict.
        let prototype = format!("void lam_type_{}({name} *);", self.number);
        Some(format!("{}{prototype} {prototype}\n{}", self.line, self.type_of(&name)))
    }

    fn alignment(&self, decl: DeclId) -> Option<String> {
        self.probe.program.types.decls[decl].as_c_struct().filter(|declared| !declared.is_opaque)?;
        Some(self.type_of(&format!("char[_Alignof({})]", self.probe.struct_name(decl)?)))
    }

    /// The C names of a struct and of one of its fields.
    fn field(&self, decl: DeclId, index: usize) -> Option<(String, &str)> {
        Some((self.probe.struct_name(decl)?, self.probe.program.types.decls[decl].fields()[index].name.as_str()))
    }

    fn macro_call(&self, item: &Extern) -> Option<String> {
        let TypeKind::Function(signature) = self.probe.program.types.kind(item.ty) else { return None };
        let (mut params, mut args) = (Vec::new(), Vec::new());
        for (index, &ty) in signature.params.iter().enumerate() {
            let name = format!("lam_argument_{index}");
            params.push(format!("{} {name}", self.argument_type(ty)?));
            args.push(name);
        }
        let call = format!("{}({})", item.c_name, args.join(", "));
        // A macro without a result may be a statement.
        let body = if signature.result == Type::VOID { format!("{call};") } else { self.answer(&call) };
        Some(self.require_macro(&item.c_name, &self.function(&params.join(", "), &body)))
    }

    /// The C type at which generated code passes an argument to a macro.
    fn argument_type(&self, ty: Type) -> Option<String> {
        let types = &self.probe.program.types;
        let is_named_struct = |ty: Type| types.is_c_struct(ty) && types.as_c_array(ty).is_none();
        let keeps_its_type = |target: Type| target.is_number() || target == Type::CHAR || is_named_struct(target);
        Some(match types.kind(ty) {
            TypeKind::Int(kind) => format!("{}int{}_t", if kind.is_signed() { "" } else { "u" }, kind.bits()),
            TypeKind::Float(_) if ty == Type::FLOAT => "double".to_owned(),
            TypeKind::Float(_) => "float".to_owned(),
            TypeKind::Bool => "_Bool".to_owned(),
            TypeKind::Char => "char".to_owned(),
            TypeKind::Named(decl, _) if is_named_struct(ty) => self.probe.struct_name(decl)?,
            TypeKind::Pointer { target, .. } if keeps_its_type(target) => format!("{} *", self.argument_type(target)?),
            _ => "void *".to_owned(),
        })
    }

    /// `text` if there is such a macro, and otherwise an error.
    fn require_macro(&self, name: &str, text: &str) -> String {
        format!("#ifndef {name}\n{}#error\n#else\n{text}#endif\n", self.line)
    }

    fn type_of(&self, operand: &str) -> String {
        self.function("void", &self.answer(operand))
    }

    /// Each question has a function of its own, because gcc reports an unknown name only once in a function.
    fn function(&self, params: &str, body: &str) -> String {
        format!("{}void lam_question_{}({params}) {{ {body} }}\n", self.line, self.number)
    }

    fn answer(&self, operand: &str) -> String {
        format!("__typeof__({operand}) *{ANSWER}{};", self.number)
    }
}
