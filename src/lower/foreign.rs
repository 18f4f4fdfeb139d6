//! Uses of C, conversions, and the record of which types C can reach.

use super::Lowerer;
use super::standard::StandardFunction;
use crate::check::tree::{self, Conversion};
use crate::ir::{Access, Atom, Data, Effect, Expr, Extern, Op, Stmt};
use crate::types::Type;

impl<'t> Lowerer<'t> {
    /// The operation that calls, reads or writes a C name.
    pub(super) fn foreign(&mut self, id: tree::ExternId, access: Access) -> Op {
        let declared = &self.checked.externs[id];
        let (params, result) = match access {
            Access::Read => (Vec::new(), declared.ty),
            Access::Write => (vec![declared.ty], Type::VOID),
            _ => {
                let signature = self.program.signature(declared.ty);
                (signature.params.to_vec(), signature.result)
            }
        };
        let module = &self.types.modules[self.checked.extern_blocks[declared.block].module];
        let is_runtime = module.standard;
        // The program's own C may do anything. The runtime collects only to make its result, or when `Gc` asks.
        let may_collect =
            access == Access::Call && (!is_runtime || self.types.layout(result).holds_pointers || module.name == "Gc");
        for &ty in params.iter().chain([&result]) {
            if is_runtime { self.expose(ty) } else { self.expose_to_c(ty) }
        }
        let effect = if access == Access::Read { Effect::Reads } else { Effect::Writes };
        let access = match access {
            Access::Read if is_runtime => Access::RuntimeValue,
            _ if is_runtime => Access::Runtime,
            other => other,
        };
        let c_name = declared.c_name.as_str().into();
        self.program.add_extern(Extern { c_name, access, params, result, effect, may_collect })
    }

    pub(super) fn extern_body(&mut self, id: tree::ExternId) {
        let args = self.params(self.program.signature(self.checked.externs[id].ty).params.to_vec());
        let call = Expr::new(self.foreign(id, Access::Call), args);
        self.push(Stmt::Return(call));
    }

    /// Notes that the runtime can see values of a type, and all that they lead to.
    pub(super) fn expose(&mut self, ty: Type) {
        self.reach.collect(ty, &mut self.program.exposed);
    }

    /// The same for the program's own C, which unlike the runtime may store references without a word to the collector.
    pub(super) fn expose_to_c(&mut self, ty: Type) {
        self.program.uses_c = true;
        self.program.c_stores_references |= self.reach.contents(ty).has_references;
        self.expose(ty);
    }

    pub(super) fn conversion(&mut self, conversion: Conversion, operand: &'t tree::Expr, ty: Type) -> Expr {
        if conversion == Conversion::ToCFunction {
            self.expose_to_c(ty);
            let (function, _) =
                self.known_function(operand).expect("the checker allows only functions that capture nothing");
            return Expr::new(Op::FunctionAddress(ty, function), []);
        }
        let value = self.value(operand);
        match conversion {
            _ if self.type_of(value) == ty => value.into(),
            Conversion::Number => Expr::new(Op::Convert(ty), [value]),
            Conversion::ArrayToPointer => {
                let element = self.program.element_type(self.type_of(value));
                self.program.c_stores_references |= self.types.layout(element).holds_pointers;
                Expr::new(Op::ElementAddress(ty), [value, Atom::int(0)])
            }
            Conversion::StringToPointer => match self.program.static_data(value) {
                Some(Data::String(bytes)) if !bytes.contains(&0) => {
                    self.program.add_static(ty, Data::CString(bytes.clone())).into()
                }
                _ => {
                    let copy = self.call_standard(StandardFunction::CString, [value], operand.span);
                    self.retype(copy, ty).into()
                }
            },
            Conversion::Retype | Conversion::ToCFunction => Expr::new(Op::Retype(ty), [value]),
        }
    }
}
