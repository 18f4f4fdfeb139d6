//! Uses of C, conversions, and the record of which types C can reach.

use super::Lowerer;
use crate::check::tree::library::StandardFunction;
use crate::check::tree::{self, Conversion};
use crate::ir::{Access, Atom, Data, Effect, Expr, Extern, Op, Stmt, ThreadUse};
use crate::source::Span;
use crate::types::{Type, TypeKind};

/// The runtime's functions that collect because they are asked to, and not to make their result.
const COLLECTS_ON_REQUEST: [&str; 2] = ["lam_collect_now", "lam_finalize"];

/// The header of the runtime's functions that may wait.
const WAITING_HEADER: &str = "lam_system.h";

/// What is done with a C name.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Call,
    Read,
    Write,
    Address,
}

/// Whether a C name is the runtime's, which only the standard library declares.
fn is_in_runtime(checked: &tree::Program, id: tree::ExternId) -> bool {
    let block = &checked.extern_blocks[checked.externs[id].block];
    checked.types.modules[block.module].standard
}

/// Whether a collection can happen during a call of an `extern` function. The program's own C may do anything. The
/// runtime collects only to make its result, or on request: `tests/runtime_interface.rs` holds it to that.
pub fn call_may_collect(checked: &tree::Program, id: tree::ExternId) -> bool {
    let declared = &checked.externs[id];
    let TypeKind::Function(signature) = checked.types.kind(declared.ty) else { unreachable!("it is not a function") };
    !is_in_runtime(checked, id)
        || checked.types.layout(signature.result).holds_pointers
        || COLLECTS_ON_REQUEST.contains(&declared.c_name.as_str())
}

fn thread_use(checked: &tree::Program, id: tree::ExternId) -> ThreadUse {
    let block = &checked.extern_blocks[checked.externs[id].block];
    if !is_in_runtime(checked, id) || checked.library.computing_modules.contains(&block.module) {
        ThreadUse::None
    } else if block.binding.header.value == WAITING_HEADER {
        ThreadUse::Waits
    } else {
        ThreadUse::State
    }
}

impl<'t> Lowerer<'t> {
    /// The operation that calls, reads or writes a C name.
    pub(super) fn foreign(&mut self, id: tree::ExternId, usage: Use) -> Op {
        let declared = &self.checked.externs[id];
        let is_in_runtime = is_in_runtime(self.checked, id);
        let (params, result, effect) = match usage {
            Use::Read if is_in_runtime => (Vec::new(), declared.ty, Effect::Reads),
            // A macro that looks like a variable may call a function.
            Use::Read => (Vec::new(), declared.ty, Effect::Writes),
            Use::Address => (Vec::new(), self.program.pointer_to(declared.ty), Effect::Reads),
            Use::Write => (vec![declared.ty], Type::VOID, Effect::Writes),
            Use::Call => {
                let signature = self.program.signature(declared.ty);
                (signature.params.to_vec(), signature.result, Effect::Writes)
            }
        };
        for &ty in params.iter().chain([&result]) {
            if is_in_runtime { self.expose(ty) } else { self.expose_to_c(ty) }
        }
        let access = match usage {
            Use::Call if is_in_runtime => Access::Runtime,
            Use::Read if is_in_runtime => Access::RuntimeValue,
            Use::Call => Access::Call,
            Use::Read => Access::Read,
            Use::Write => Access::Write,
            Use::Address => Access::Address,
        };
        let may_collect = usage == Use::Call && call_may_collect(self.checked, id);
        let c_name = declared.c_name.as_str().into();
        let thread_use = thread_use(self.checked, id);
        self.program.add_extern(Extern { c_name, access, params, result, effect, may_collect, thread_use })
    }

    /// A C function as a Lam function, for where it is used as a value.
    pub(super) fn extern_body(&mut self, id: tree::ExternId) {
        let args = self.params(self.program.signature(self.checked.externs[id].ty).params.to_vec());
        let call = Expr::new(self.foreign(id, Use::Call), args);
        self.push(Stmt::Return(call));
    }

    /// Notes that the runtime, or a pointer, can see values of a type, and all that they lead to.
    pub(super) fn expose(&mut self, ty: Type) {
        self.reach.collect(ty, &mut self.program.exposed);
    }

    /// The same for the program's own C. Unlike the runtime, it may store references without the write barrier.
    pub(super) fn expose_to_c(&mut self, ty: Type) {
        self.program.uses_c = true;
        self.reach.collect(ty, &mut self.program.reached_by_c);
        self.expose(ty);
    }

    pub(super) fn conversion(&mut self, conversion: Conversion, operand: &'t tree::Expr, ty: Type) -> Expr {
        if conversion == Conversion::ToCFunction {
            let (function, _) =
                self.known_function(operand).expect("the checker allows only functions that capture nothing");
            let module = self.frame.builder.function.origin.module;
            let is_for_runtime = module.is_some_and(|module| self.types.modules[module].standard);
            if is_for_runtime {
                self.expose(ty)
            } else {
                self.expose_to_c(ty)
            }
            return Expr::new(Op::FunctionAddress(ty, function), []);
        }
        let value = self.value(operand);
        match conversion {
            _ if self.type_of(value) == ty => value.into(),
            Conversion::Number => Expr::new(Op::Convert(ty), [value]),
            Conversion::ArrayToPointer => {
                self.expose(self.program.element_type(self.type_of(value)));
                self.reach.collect(self.type_of(value), &mut self.program.reached_by_c);
                Expr::new(Op::ElementAddress(ty), [value, Atom::int(0)])
            }
            Conversion::StringToPointer => self.c_string(value, ty, operand.span).into(),
            Conversion::Retype => Expr::new(Op::Retype(ty), [value]),
            Conversion::ToCFunction | Conversion::Address | Conversion::CopyOfCArray => {
                unreachable!("these need more than the operand's value")
            }
        }
    }

    /// A string as a pointer. `void` promises only the bytes, `u8` and `i8` also a NUL after them, and `char` also that
    /// there is none among them.
    fn c_string(&mut self, string: Atom, pointer: Type, span: Span) -> Atom {
        let target = self.program.element_type(pointer);
        if let Some(Data::String(bytes)) = self.program.static_data(string)
            && (target != Type::CHAR || !bytes.contains(&0))
        {
            return self.program.add_static(pointer, Data::CString(bytes.clone()));
        }
        let bytes = match target {
            Type::VOID => self.apply(Op::ElementAddress(pointer), [string, Atom::int(0)]),
            Type::CHAR => self.call_standard(StandardFunction::CString, [string], span),
            _ => self.call_standard(StandardFunction::CBytes, [string], span),
        };
        self.retype(bytes, pointer)
    }
}
