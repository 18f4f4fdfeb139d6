//! Uses of C, conversions, and the record of which types C can reach.

use super::Lowerer;
use crate::check::tree::{self, Conversion};
use crate::ir::{Access, Atom, Data, Effect, Expr, Extern, Op, Stmt};
use crate::types::{DeclId, Type, TypeKind};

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
        let is_runtime = self.types.modules[self.checked.extern_blocks[declared.block].module].standard;
        for &ty in params.iter().chain([&result]) {
            if is_runtime { self.expose(ty) } else { self.expose_to_c(ty) }
        }
        let effect = if access == Access::Read { Effect::Reads } else { Effect::Writes };
        let access = match access {
            Access::Read if is_runtime => Access::RuntimeValue,
            _ if is_runtime => Access::Runtime,
            other => other,
        };
        self.program.add_extern(Extern { c_name: declared.c_name.as_str().into(), access, params, result, effect })
    }

    pub(super) fn extern_body(&mut self, id: tree::ExternId) {
        let args = self.params(self.program.signature(self.checked.externs[id].ty).params.to_vec());
        let call = Expr::new(self.foreign(id, Access::Call), args);
        self.push(Stmt::Return(call));
    }

    /// Notes that the runtime can see values of a type, and all that they lead to.
    pub(super) fn expose(&mut self, ty: Type) {
        let found = self.types_within(ty, true);
        self.program.exposed.extend(found);
    }

    /// The same for the program's own C, which unlike the runtime may store references without a word to the collector.
    pub(super) fn expose_to_c(&mut self, ty: Type) {
        let found = self.types_within(ty, true);
        self.program.uses_c = true;
        let is_c_data =
            |ty: Type| matches!(self.types.kind(ty), TypeKind::Pointer { .. }) || self.types.is_c_struct(ty);
        self.program.c_stores_references |=
            found.iter().any(|&ty| self.types.layout(ty).holds_pointers && ty != Type::STRING && !is_c_data(ty));
        self.program.exposed.extend(found);
    }

    /// The type itself, if `inclusive`, and the type of everything that its values can lead to.
    pub(super) fn types_within(&self, ty: Type, inclusive: bool) -> rustc_hash::FxHashSet<Type> {
        let (mut found, mut pending) = (rustc_hash::FxHashSet::default(), vec![ty]);
        found.extend(inclusive.then_some(ty));
        while let Some(ty) = pending.pop() {
            let mut inner: Vec<_> = self.types.kind(ty).parts().collect();
            inner.extend((0..self.types.variant_count(ty)).flat_map(|variant| self.types.field_types(ty, variant)));
            if let Some(class) = self.program.class_of(ty) {
                let is_child =
                    |&other: &DeclId| self.types.decls[other].as_class().is_some_and(|it| it.parent == Some(class));
                inner.extend(
                    (0..self.types.decls.len()).map(DeclId::new).filter(is_child).map(|it| self.types.named(it, &[])),
                );
                inner.extend(
                    self.types.decls[class].as_class().into_iter().flat_map(|it| &it.slots).map(|slot| slot.ty),
                );
            }
            pending.extend(inner.into_iter().filter(|&ty| found.insert(ty)));
        }
        found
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
                    let copy = self.call_prelude("c_string", [value], operand.span);
                    self.retype(copy, ty).into()
                }
            },
            Conversion::Retype | Conversion::ToCFunction => Expr::new(Op::Retype(ty), [value]),
        }
    }
}
