//! Calling conventions: how each kind of function takes its arguments and gives its result.

use super::c::{self, word};
use super::unit::Unit;
use super::{print, split};
use crate::ir::{Function, FunctionId, Linkage, Storage, TailCalls};
use crate::types::{Type, Types};

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Value(Storage),
    Slot,
    /// A pointer to a float or a record, which is how unoptimised code passes those.
    Boxed,
    /// As C declares it.
    Foreign,
}

impl Passing {
    pub fn of(self, ty: Type) -> Passed {
        Passed { ty, passing: self }
    }
}

/// A parameter or a result.
#[derive(Clone, Copy)]
pub struct Passed {
    pub ty: Type,
    pub passing: Passing,
}

impl Passed {
    /// Whether the value travels as a pointer to it.
    pub fn is_box(self, types: &Types) -> bool {
        matches!(self.passing, Passing::Slot | Passing::Boxed) && types.is_boxed_in_slots(self.ty)
    }
}

/// How a function takes each argument, and then how it gives its result.
pub struct Convention {
    pub params: Vec<Passed>,
    pub result: Passed,
}

/// What goes before a function's prototype, and before its definition.
pub struct StorageClasses {
    pub prototype: &'static str,
    pub definition: &'static str,
}

impl Unit<'_> {
    /// How a direct call passes a value.
    fn direct(&self, ty: Type, storage: Storage) -> Passed {
        let is_boxed = !self.context.options.optimise && self.types.is_boxed_in_slots(ty);
        if is_boxed { Passing::Boxed.of(ty) } else { Passing::Value(storage).of(ty) }
    }

    /// The convention of a function type, for whichever kind of call takes it.
    pub fn convention_of_type(&self, function: Type, linkage: Linkage) -> Convention {
        let passed = |ty| match linkage {
            Linkage::Closure { .. } => Passing::Slot.of(ty),
            Linkage::Callback => Passing::Foreign.of(ty),
            _ => self.direct(ty, Storage::Standard),
        };
        let signature = self.program.signature(function);
        let mut params = Vec::new();
        if linkage != Linkage::Callback {
            // A closure, or the object, comes first.
            params.push(Passing::Slot.of(self.program.pointer_to(Type::VOID)));
        }
        params.extend(signature.params.iter().copied().map(passed));
        Convention { params, result: passed(signature.result) }
    }

    pub fn convention(&self, id: FunctionId) -> Convention {
        let function = &self.program.functions[id];
        let params: Vec<_> = function.param_types().collect();
        let type_with = |params| self.types.function(params, function.result);
        match function.linkage {
            Linkage::Internal => self.internal_convention(function),
            Linkage::Closure { ty, .. } => self.convention_of_type(ty, function.linkage),
            Linkage::Method => self.convention_of_type(type_with(&params[1..]), Linkage::Method),
            Linkage::Callback | Linkage::Export(_) | Linkage::Runtime => {
                self.convention_of_type(type_with(&params), Linkage::Callback)
            }
        }
    }

    fn internal_convention(&self, function: &Function) -> Convention {
        let params = function.params.iter().map(|&param| function.locals[param]);
        let result = match function.tail_calls {
            TailCalls::OnCycle => Passing::Slot.of(function.result),
            _ => self.direct(function.result, function.result_storage),
        };
        Convention { params: params.map(|param| self.direct(param.ty, param.storage)).collect(), result }
    }

    pub fn passed_type(&mut self, Passed { ty, passing }: Passed) -> String {
        match passing {
            Passing::Value(storage) => self.stored_type(ty, storage),
            Passing::Slot => "void *".into(),
            Passing::Boxed => c::pointer_to(&self.c_type(ty)),
            Passing::Foreign if ty == Type::CHAR => "char".into(),
            Passing::Foreign => self.foreign_type(ty),
        }
    }

    pub fn result_type(&mut self, result: Passed) -> String {
        let is_void = result.ty == Type::VOID && result.passing != Passing::Slot;
        if is_void { "void".into() } else { self.passed_type(result) }
    }

    /// A value as it is passed, if that is not in a box.
    pub fn pass(&mut self, value: c::Expr, Passed { ty, passing }: Passed) -> c::Expr {
        match passing {
            Passing::Slot | Passing::Boxed => self.slot_of(value, ty),
            Passing::Foreign if ty == Type::CHAR => value.cast("char"),
            _ => value.implicit(),
        }
    }

    pub fn receive(&mut self, passed: c::Expr, Passed { ty, passing }: Passed) -> c::Expr {
        match passing {
            _ if ty == Type::VOID => passed,
            Passing::Slot => self.value_in_slot(passed, ty),
            Passing::Boxed => passed.prefix("*"),
            Passing::Foreign if ty == Type::CHAR => passed.cast("unsigned char"),
            _ => passed,
        }
    }

    pub fn pointer_type(&mut self, convention: &Convention) -> String {
        let params: Vec<_> = convention.params.iter().map(|&param| self.passed_type(param)).collect();
        c::declaration(&self.result_type(convention.result), "(*)") + &c::parameter_list(params)
    }

    pub fn unprefixed(&self, id: FunctionId) -> &str {
        &self.context.function_names[id.index()][self.context.prefix.len()..]
    }

    pub fn storage_classes(&self, id: FunctionId) -> StorageClasses {
        let function = &self.program.functions[id];
        let is_shared = self.context.shared_functions.contains(&id) && !split::is_copied(function);
        match function.linkage {
            Linkage::Export(_) => StorageClasses { prototype: "", definition: "" },
            _ if is_shared => StorageClasses { prototype: self.shared(), definition: self.owned() },
            _ => StorageClasses { prototype: "static ", definition: "static " },
        }
    }

    /// Whether a function has a first parameter for its roots. One with a fixed convention asks the runtime for them.
    pub fn takes_roots(&self, id: FunctionId) -> bool {
        self.program.functions[id].linkage == Linkage::Internal && self.context.roots.safepoints.function_collects(id)
    }

    /// A function's name for any section of the unit, which takes a prototype.
    pub fn function(&mut self, id: FunctionId) -> c::Expr {
        if self.functions_declared.insert(id) {
            let prototype = self.prototype(id);
            self.sections.prototypes += &prototype;
        }
        word(self.context.entry_name(id))
    }

    /// A function's name for the functions' own section, where one that is defined above needs no prototype.
    pub fn called_function(&mut self, id: FunctionId) -> String {
        let id = self.stand_ins.get(&id).copied().unwrap_or(id);
        if !self.functions_defined.contains(&id) {
            self.function(id);
        }
        self.context.entry_name(id).to_owned()
    }

    /// Notes that a function is about to be defined. Some have a prototype even if nothing above uses them: it gives an
    /// export or a shared function its attributes, and a gate follows the body that may call it.
    pub fn start_definition(&mut self, id: FunctionId) {
        if self.storage_classes(id).prototype != "static " || self.context.gate_names.contains_key(&id) {
            self.function(id);
        }
        self.functions_defined.insert(id);
    }

    fn prototype(&mut self, id: FunctionId) -> String {
        let convention = self.convention(id);
        let mut params = Vec::from_iter(self.takes_roots(id).then(|| "void **".to_owned()));
        params.extend(convention.params.iter().map(|&param| self.passed_type(param)));
        let result = self.result_type(convention.result);
        let heading = c::declaration(&result, self.context.entry_name(id)) + &c::parameter_list(params);
        let symbol = match self.program.functions[id].linkage {
            Linkage::Export(name) => format!(" LAM_EXPORT({name})"),
            _ => String::new(),
        };
        let (attribute, storage_class) = (self.failure_attribute(id), self.storage_classes(id).prototype);
        print::prototype(&format!("{attribute}{storage_class}{heading}{symbol}"))
    }

    pub fn failure_attribute(&self, id: FunctionId) -> &'static str {
        if self.program.functions[id].always_fails() { "LAM_FAILS " } else { "" }
    }
}
