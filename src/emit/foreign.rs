//! The program's uses of its own C headers. Each goes through a small inline function that comes after the
//! `#include`s, at the end of the file; so the rest sees none of the headers' macros, and needs none of their types.

use super::c::{self, call, word};
use super::unit::Unit;
use super::{gates, print};
use crate::ir::{Access, Extern, ExternId, Program};
use crate::types::{Type, TypeKind};

/// The header check has compared each declaration with its header; these are differences that it allows.
const TOLERATED: [&str; 10] = [
    "deprecated-declarations",
    "discarded-qualifiers",
    "format",
    "format-nonliteral",
    "format-security",
    "ignored-qualifiers",
    "incompatible-pointer-types",
    "pointer-sign",
    "unused-result",
    "unused-value",
];

/// What a C struct is called in its header.
fn header_name<'p>(program: &'p Program<'_>, ty: Type) -> Option<&'p str> {
    Some(&program.interface.c_struct(program.types, ty)?.name)
}

/// Declares a variable, and copies into it the bytes of one whose type has the same layout.
fn copy_as(c_type: &str, to: &str, from: &str) -> [c::Stmt; 2] {
    let copy = call("__builtin_memcpy", [word(to).prefix("&"), word(from).prefix("&"), word(format!("sizeof {to}"))]);
    [c::Stmt::Declare(c::declaration(c_type, to), None), c::Stmt::Expr(copy)]
}

/// Makes a call of C, and returns its value. Meanwhile C may call back, or make values, and so collect.
pub fn in_c(result: &str, c_call: c::Expr) -> Vec<c::Stmt> {
    let mut body = vec![c::Stmt::Expr(call("lam_before_c", [word("lam_roots")]))];
    body.extend(gates::return_after(result, c_call, vec![c::Stmt::Expr(call("lam_after_c", []))]));
    body
}

impl<'p> Unit<'p> {
    fn thunk_heading(&mut self, id: ExternId, storage_class: &str) -> String {
        let declared = &self.program.externs[id.index()];
        let param = |(place, &ty): (usize, &Type)| c::declaration(&self.c_type(ty), &format!("lam_{place}"));
        let roots = declared.may_collect.then(|| "void **lam_roots".to_owned());
        let params = c::parameter_list(roots.into_iter().chain(declared.params.iter().enumerate().map(param)));
        let result = if declared.result == Type::VOID { "void".into() } else { self.c_type(declared.result) };
        format!("{storage_class}{}{params}", c::declaration(&result, &self.context.thunk_names[id.index()]))
    }

    /// The name through which the runtime's or a header's function or variable is used.
    pub fn external(&mut self, id: ExternId) -> &'p str {
        if self.program.externs[id.index()].access.is_foreign() && self.thunks_used.insert(id) {
            let heading = self.thunk_heading(id, if self.context.is_split { "LAM_SHARED " } else { "static inline " });
            self.sections.prototypes += &print::prototype(&heading);
        }
        &self.context.thunk_names[id.index()]
    }

    pub fn define_thunks(&mut self) {
        if self.thunks_used.is_empty() {
            return;
        }
        for header in &self.program.interface.headers {
            self.sections.foreign += &format!("#include \"{header}\"\n");
        }
        self.sections.foreign += "\n";
        for warning in TOLERATED {
            self.sections.foreign += &format!("#pragma GCC diagnostic ignored \"-W{warning}\"\n");
        }
        for assumption in &self.program.interface.assumptions {
            self.sections.foreign += &format!("LAM_HEADERS_AGREE({assumption});\n");
        }
        for id in self.thunks_used.clone() {
            let heading = self.thunk_heading(id, if self.context.is_split { "" } else { "static inline " });
            let text = print::function(&heading, &self.thunk_body(id));
            self.sections.foreign += &format!("\n{text}");
        }
    }

    fn thunk_body(&mut self, id: ExternId) -> Vec<c::Stmt> {
        let declared = &self.program.externs[id.index()];
        let (mut body, mut args) = (Vec::new(), Vec::new());
        for (place, &ty) in declared.params.iter().enumerate() {
            let param = format!("lam_{place}");
            if declared.may_collect && self.program.has_threads() && self.types.can_store_references(ty) {
                body.push(word("lam_roots").assign(call("lam_root_copy", [word("lam_roots"), word(&param)])));
            }
            args.push(match self.struct_in_header(declared, place) {
                Some(c_name) => {
                    let converted = format!("{param}_in_c");
                    body.extend(copy_as(&c_name, &converted, &param));
                    word(converted)
                }
                None => self.argument_for_c(&param, ty),
            });
        }
        let value = match declared.access {
            Access::Call => call(&declared.c_name, args),
            Access::Write => word(declared.c_name).binary("=", args.remove(0)),
            Access::Address => word(declared.c_name).prefix("&"),
            _ => word(declared.c_name),
        };
        let (result, value) = self.result_from_c(value, declared.result);
        match declared.may_collect {
            true => body.extend(in_c(&result, value)),
            false => body.extend(gates::return_after(&result, value, Vec::new())),
        }
        if self.types.is_record(declared.result) {
            // The header's struct is returned as the unit's own.
            body.pop();
            body.extend(copy_as(&self.c_type(declared.result), "lam_converted", gates::RESULT));
            body.push(c::Stmt::Return(Some(word("lam_converted"))));
        }
        body
    }

    /// The header's type for a parameter that is a record or a C struct.
    fn struct_in_header(&self, declared: &Extern, place: usize) -> Option<String> {
        let ty = declared.params[place];
        match header_name(self.program, ty) {
            Some(c_name) => Some(c_name.into()),
            None if !self.types.is_record(ty) => None,
            None if declared.access == Access::Write => Some(format!("__typeof__({})", declared.c_name)),
            None => self.program.interface.record_parameters.get(&(declared.c_name.to_string(), place)).cloned(),
        }
    }

    /// Any other parameter of a thunk, at the type that the header expects.
    fn argument_for_c(&mut self, param: &str, ty: Type) -> c::Expr {
        let cast = match self.types.kind(ty) {
            TypeKind::Pointer { target, .. } => self.target_in_c(target).map(|target| c::pointer_to(&target)),
            TypeKind::Char => Some("char".into()),
            _ => self.is_pointer(ty).then(|| "void *".into()),
        };
        cast.map_or(word(param), |c_type| word(param).cast(c_type))
    }

    /// What a pointer points at, where that is known. A macro may look through the pointer.
    fn target_in_c(&mut self, target: Type) -> Option<String> {
        match header_name(self.program, target) {
            Some(c_name) => Some(c_name.into()),
            None if target == Type::CHAR => Some("char".into()),
            None => target.is_number().then(|| self.c_type(target)),
        }
    }

    /// The C type of a variable for the result, and the value at that type.
    fn result_from_c(&mut self, value: c::Expr, ty: Type) -> (String, c::Expr) {
        match header_name(self.program, ty) {
            _ if ty == Type::VOID => ("void".into(), value),
            Some(c_name) => (c_name.into(), value),
            None if self.types.is_record(ty) => ("__auto_type".into(), value),
            // A macro's text is unknown, so it goes in parentheses.
            None => (self.c_type(ty), value.parenthesised().cast(self.foreign_type(ty))),
        }
    }
}
