//! Calls of the program's own functions, direct or not, and of the runtime and C.

use super::body::Body;
use super::c::{self, call, word};
use super::calls::{Convention, Passed, Passing};
use super::indirect_calls::Notice;
use super::operands::Traits;
use crate::ir::call_graph::Callee;
use crate::ir::{Access, Atom, Data, Effect, Expr, ExternId, Linkage, Op, Storage, TailCalls};
use crate::ir::{RuntimeFunction, RuntimeType};
use crate::types::Type;

pub struct Call {
    pub expr: c::Expr,
    /// How the call gives its result.
    pub result: Passing,
    pub traits: Traits,
}

/// The C function that makes a call: the callee itself, or a helper.
struct Target {
    function: String,
    convention: Convention,
    takes_roots: bool,
}

impl Body<'_, '_> {
    /// Gives nothing if the operation is not a call of Lam code or of a C function pointer.
    pub fn call(&mut self, expr: &Expr) -> Option<Call> {
        let Target { function, convention, takes_roots } = self.target(expr)?;
        let (mut traits, mut atoms) = (Traits::of(Effect::Writes), &expr.args[..]);
        let mut args = Vec::from_iter(takes_roots.then(|| self.free_roots()));
        if expr.op == Op::CallPointer {
            args.push(self.operand(atoms[0], &mut traits));
            atoms = &atoms[1..];
        }
        let has_box = convention.params.iter().any(|param| param.is_box(self.unit.types));
        if has_box && self.function.tail_calls == TailCalls::OnCycle {
            // A call among the arguments might use the same boxes.
            self.flush_writes();
        }
        for (place, (&atom, &param)) in atoms.iter().zip(&convention.params).enumerate() {
            args.push(self.argument(atom, place, param, &mut traits));
        }
        Some(Call { expr: c::Expr::LamCode(function).call(args), result: convention.result.passing, traits })
    }

    fn target(&mut self, expr: &Expr) -> Option<Target> {
        if expr.op == Op::CallPointer {
            let ty = self.type_of(expr.args[0]);
            let convention = self.unit.convention_of_type(ty, Linkage::Callback);
            let helper = self.unit.pointer_caller(ty, &convention);
            let function = self.unit.guarded_pointer_caller(ty, &helper);
            return Some(Target { function, convention, takes_roots: true });
        }
        let unit = &mut *self.unit;
        let callee = Callee::of(unit.program, self.function, expr)?;
        let notice = unit.notice(callee);
        let (function, convention) = match callee {
            Callee::Function(id) => (unit.called_function(id), unit.convention(id)),
            Callee::Closure(ty) => {
                let convention = unit.convention_of_type(ty, Linkage::Closure { ty, captures: 0 });
                (unit.closure_caller(&convention, notice), convention)
            }
            Callee::Method(class, slot) => {
                let convention = unit.convention_of_type(unit.program.slot_type(class, slot), Linkage::Method);
                (unit.method_caller(class, slot, &convention, notice), convention)
            }
        };
        Some(Target { function, convention, takes_roots: notice != Notice::None })
    }

    fn argument(&mut self, atom: Atom, place: usize, param: Passed, traits: &mut Traits) -> c::Expr {
        let storage = if let Passing::Value(storage) = param.passing { storage } else { Storage::Standard };
        let value = self.stored_operand(atom, storage, traits);
        if !param.is_box(self.unit.types) {
            return self.unit.pass(value, param);
        }
        if self.function.tail_calls == TailCalls::OnCycle {
            // The C compiler makes no sibling call from a frame that something points into.
            return call(if param.ty == Type::F32 { "lam_pass_f32" } else { "lam_pass_float" }, [word(place), value]);
        }
        self.points_into_frame = true;
        self.unit.temporary(value, param.ty)
    }

    /// A use of a C name that an `extern` block declares.
    pub fn external(&mut self, id: ExternId, atoms: &[Atom], traits: &mut Traits) -> c::Expr {
        let mut args: Vec<_> = atoms.iter().map(|&atom| self.operand(atom, traits).implicit()).collect();
        // Unchecked code may rely on an index that has just been checked.
        self.flush_checks();
        let name = self.unit.external(id);
        match self.unit.program.externs[id.index()].access {
            Access::RuntimeValue => word(name),
            Access::Runtime => self.with_roots(call(name, args)),
            Access::Call => {
                args.insert(0, self.free_roots());
                call(&self.unit.guarded_thunk(id, name), args)
            }
            Access::Read | Access::Write | Access::Address => call(name, args),
        }
    }

    pub fn runtime_call(&mut self, function: RuntimeFunction, atoms: &[Atom], traits: &mut Traits) -> c::Expr {
        let signature = function.signature();
        let argument = |(&atom, &param)| match self.unit.program.static_data(atom) {
            Some(Data::CString(bytes)) if param == RuntimeType::Literal => word(c::string_literal(bytes)),
            _ => self.operand(atom, traits).implicit(),
        };
        let args: Vec<_> = atoms.iter().zip(signature.params).map(argument).collect();
        self.with_roots(call(signature.c_name, args))
    }
}
