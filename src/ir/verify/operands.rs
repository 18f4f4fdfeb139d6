//! Checks the types and the storage of an expression's operands, and of its result.

use super::{Outcome, require};
use crate::ir::{Atom, Data, Expr, Function, FunctionId, Op, Program, RuntimeFunction, RuntimeType, Storage};
use crate::operator::BinaryOp;
use crate::types::Type;

/// For the expressions of one function.
pub struct Operands<'p> {
    pub program: &'p Program<'p>,
    pub function: &'p Function,
}

impl Operands<'_> {
    pub fn check(&self, expr: &Expr) -> Outcome {
        if let Some(function) = expr.op.function() {
            require(self.program.functions[function].live, || "the function has been dropped".into())?;
        }
        self.check_types(expr)?;
        self.check_storage(expr)
    }

    /// Checks that an expression gives what its destination holds.
    pub fn check_result(&self, expr: &Expr, ty: Type, storage: Storage) -> Outcome {
        let found = self.program.expr_type(&self.function.locals, expr);
        require(found == ty, || format!("{expr:?} has type {}, not {}", self.show(&[found]), self.show(&[ty])))?;
        let gives_flat = match expr.op {
            // These can be made in any storage.
            Op::Construct(..) => return Ok(()),
            Op::Copy if matches!(expr.args[0], Atom::Bits(..)) => return Ok(()),
            Op::Copy => self.is_flat(expr.args[0]),
            Op::Call(function) => self.program.functions[function].result_storage == Storage::Flat,
            _ => false,
        };
        require(gives_flat == (storage == Storage::Flat), || format!("{expr:?} does not give {storage:?} storage"))
    }

    pub fn type_of(&self, atom: Atom) -> Type {
        self.program.atom_type(&self.function.locals, atom)
    }

    pub fn have_types(&self, atoms: &[Atom], expected: impl IntoIterator<Item = Type>) -> Outcome {
        let found: Vec<_> = atoms.iter().map(|&atom| self.type_of(atom)).collect();
        let expected: Vec<_> = expected.into_iter().collect();
        require(found == expected, || {
            format!("the operands have types ({}), not ({})", self.show(&found), self.show(&expected))
        })
    }

    pub fn all_have_type(&self, atoms: &[Atom], expected: Type) -> Outcome {
        self.have_types(atoms, std::iter::repeat_n(expected, atoms.len()))
    }

    fn show(&self, types: &[Type]) -> String {
        let names: Vec<_> = types.iter().map(|&ty| self.program.types.show(ty, &[])).collect();
        names.join(", ")
    }

    fn check_store(&self, expr: &Expr) -> Outcome {
        let (Some(store), Some(read)) = (expr.as_store(), expr.read_of_stored()) else {
            return Err("a store lacks operands".into());
        };
        self.check_types(&read)?;
        let types = self.program.types;
        let mut ty = self.program.expr_type(&self.function.locals, &read);
        for index in store.field_indexes() {
            if !types.is_record(ty) {
                return Err("a store's path leads into what is not a record".into());
            }
            ty = types.field_type(ty, 0, index);
        }
        self.have_types(&[store.value], [ty])
    }

    fn check_types(&self, expr: &Expr) -> Outcome {
        let (program, types, args) = (self.program, self.program.types, &expr.args[..]);
        let first = || self.type_of(args[0]);
        let params_of = |function_type| program.signature(function_type).params.to_vec();
        match expr.op {
            Op::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight) => Ok(()),
            Op::Binary(_) => self.have_types(args, [first(); 2]),
            Op::Outside => self.have_types(args, [Type::INT; 2]),
            Op::Construct(ty, _) if !types.is_row_of_fields(ty) => Err("it cannot be made from its fields".into()),
            Op::Construct(ty, variant) => self.have_types(args, types.field_types(ty, variant)),
            Op::SetField(..) | Op::SetElement | Op::SetGlobal(_) | Op::WithPart => self.check_store(expr),
            Op::ArrayOf(ty) => self.all_have_type(args, program.element_type(ty)),
            Op::Element | Op::ElementAddress(_) => self.have_types(&args[1..], [Type::INT]),
            Op::Call(function) | Op::CallAt(function, _) => {
                self.have_types(args, program.functions[function].param_types())
            }
            Op::Closure(ty, function) => self.check_closure(ty, function, args),
            Op::CallClosure | Op::CallPointer => self.have_types(&args[1..], params_of(first())),
            Op::CallMethod(slot) => self.have_types(&args[1..], params_of(program.slot_type(first(), slot))),
            Op::Extern(id) => self.have_types(args, program.externs[id.index()].params.iter().copied()),
            Op::Runtime(function) => self.check_runtime_call(function, args),
            _ => Ok(()),
        }
    }

    /// The function takes the captures, and then the closure's parameters.
    fn check_closure(&self, ty: Type, function: FunctionId, captures: &[Atom]) -> Outcome {
        let (function, signature) = (&self.program.functions[function], self.program.signature(ty));
        require(function.result == signature.result, || "the closure has the wrong result".into())?;
        let mut args = captures.to_vec();
        args.extend(signature.params.iter().map(|&ty| Atom::zero(ty)));
        self.have_types(&args, function.param_types())
    }

    fn check_runtime_call(&self, function: RuntimeFunction, args: &[Atom]) -> Outcome {
        let signature = function.signature();
        let accepts = |(&param, &arg): (&RuntimeType, &Atom)| match param {
            RuntimeType::Literal => matches!(self.program.static_data(arg), Some(Data::CString(_))),
            _ => param.accepts(self.program.types, self.type_of(arg)),
        };
        let fits = args.len() == signature.params.len() && signature.params.iter().zip(args).all(accepts);
        require(fits, || format!("`{}` takes {:?}", signature.c_name, signature.params))
    }

    fn check_storage(&self, expr: &Expr) -> Outcome {
        for (index, &atom) in expr.args.iter().enumerate() {
            let must_be_flat = match expr.op {
                // These take either.
                Op::Copy | Op::Field(..) | Op::Tag => continue,
                Op::Call(_) if matches!(atom, Atom::Bits(..)) => continue,
                Op::Call(function) => {
                    let callee = &self.program.functions[function];
                    callee.locals[callee.params[index]].storage == Storage::Flat
                }
                _ => false,
            };
            require(self.is_flat(atom) == must_be_flat, || format!("operand {index} has the wrong storage"))?;
        }
        Ok(())
    }

    fn is_flat(&self, atom: Atom) -> bool {
        atom.as_local().is_some_and(|local| self.function.locals[local].storage == Storage::Flat)
    }
}
