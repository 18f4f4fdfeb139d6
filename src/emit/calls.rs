//! Calling conventions: how each kind of function takes its arguments and gives its result.

use super::c::{self, word};
use super::unit::{Item, Unit};
use super::{foreign, split};
use crate::ir::call_graph::Callee;
use crate::ir::{FunctionId, Linkage, Storage, TailCalls};
use crate::types::{Type, Types};

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Value(Storage),
    Slot,
    /// A pointer to a float or a C struct, which is how unoptimised code passes those.
    Boxed,
    /// As C declares it.
    Foreign,
}

impl Passing {
    /// Whether a value of the type travels as a pointer to it.
    pub fn is_box(self, types: &Types, ty: Type) -> bool {
        matches!(self, Self::Slot | Self::Boxed) && types.is_boxed_in_slots(ty)
    }
}

/// What an indirect call tells the runtime before it is made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Notice {
    /// The callee cannot collect.
    None,
    /// Where the callee's roots start.
    Roots,
    /// The same, and that the caller is Lam: the callee may be C's, or have a gate.
    Announcement,
}

/// How a function takes each argument, and then how it gives its result.
pub struct Convention {
    pub params: Vec<(Type, Passing)>,
    pub result: (Type, Passing),
}

impl Unit<'_> {
    fn direct(&self, ty: Type, storage: Storage) -> (Type, Passing) {
        let is_boxed = !self.context.options.optimise && self.types.is_boxed_in_slots(ty);
        (ty, if is_boxed { Passing::Boxed } else { Passing::Value(storage) })
    }

    /// The convention of a function type, for whichever kind of call takes it.
    pub fn convention_of_type(&self, function: Type, linkage: Linkage) -> Convention {
        let passing = |ty| match linkage {
            Linkage::Closure { .. } => (ty, Passing::Slot),
            Linkage::Callback => (ty, Passing::Foreign),
            _ => self.direct(ty, Storage::Standard),
        };
        let signature = self.program.signature(function);
        // A closure, or the object, comes first.
        let first = (linkage != Linkage::Callback).then(|| (self.program.pointer_to(Type::VOID), Passing::Slot));
        Convention {
            params: first.into_iter().chain(signature.params.iter().copied().map(passing)).collect(),
            result: passing(signature.result),
        }
    }

    pub fn convention(&self, id: FunctionId) -> Convention {
        let function = &self.program.functions[id];
        let of_type = |skipped, linkage| {
            let params: Vec<_> = function.param_types().skip(skipped).collect();
            self.convention_of_type(self.types.function(&params, function.result), linkage)
        };
        match function.linkage {
            Linkage::Closure { ty, .. } => self.convention_of_type(ty, function.linkage),
            Linkage::Method => of_type(1, Linkage::Method),
            Linkage::Callback | Linkage::Export(_) | Linkage::Runtime => of_type(0, Linkage::Callback),
            Linkage::Internal => Convention {
                params: function
                    .params
                    .iter()
                    .map(|&param| self.direct(function.locals[param].ty, function.locals[param].storage))
                    .collect(),
                result: match function.tail_calls {
                    TailCalls::OnCycle => (function.result, Passing::Slot),
                    _ => self.direct(function.result, function.result_storage),
                },
            },
        }
    }

    pub fn passed_type(&mut self, (ty, passing): (Type, Passing)) -> String {
        match passing {
            Passing::Value(storage) => self.stored_type(ty, storage),
            Passing::Slot => "void *".into(),
            Passing::Boxed => c::pointer_to(&self.c_type(ty)),
            Passing::Foreign if ty == Type::CHAR => "char".into(),
            Passing::Foreign => self.foreign_type(ty),
        }
    }

    pub fn result_type(&mut self, result: (Type, Passing)) -> String {
        if result.0 == Type::VOID && result.1 != Passing::Slot { "void".into() } else { self.passed_type(result) }
    }

    /// A value as it is passed, if that is not in a box.
    pub fn pass(&mut self, value: c::Expr, (ty, passing): (Type, Passing)) -> c::Expr {
        match passing {
            Passing::Slot | Passing::Boxed => self.slot_of(value, ty),
            Passing::Foreign if ty == Type::CHAR => value.cast("char"),
            _ => value.implicit(),
        }
    }

    pub fn receive(&mut self, passed: c::Expr, (ty, passing): (Type, Passing)) -> c::Expr {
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

    /// The storage classes of a function's prototype and of its definition.
    pub fn storage_classes(&self, id: FunctionId) -> [&'static str; 2] {
        let function = &self.program.functions[id];
        match function.linkage {
            Linkage::Export(_) => ["", ""],
            _ if !self.context.shared_functions.contains(&id) || split::is_copied(function) => ["static "; 2],
            _ => [self.shared(), self.owned()],
        }
    }

    /// Whether a function has a first parameter for its roots. One with a fixed convention asks the runtime for them.
    pub fn takes_roots(&self, id: FunctionId) -> bool {
        self.program.functions[id].linkage == Linkage::Internal && self.context.roots.safepoints.function_collects(id)
    }

    pub fn notice(&self, callee: Callee) -> Notice {
        let safepoints = &self.context.roots.safepoints;
        if safepoints.is_shared_with_c(callee) {
            Notice::Announcement
        } else if safepoints.collects(callee) {
            Notice::Roots
        } else {
            Notice::None
        }
    }

    /// A function's name, once it is declared.
    pub fn function(&mut self, id: FunctionId) -> c::Expr {
        let name = self.context.entry_name(id);
        if self.functions_used.insert(id) {
            let convention = self.convention(id);
            let roots = self.takes_roots(id).then(|| "void **".to_owned());
            let params = convention.params.iter().map(|&param| self.passed_type(param));
            let params: Vec<_> = roots.into_iter().chain(params).collect();
            let heading = c::declaration(&self.result_type(convention.result), name) + &c::parameter_list(params);
            let symbol = match self.program.functions[id].linkage {
                Linkage::Export(name) => format!(" LAM_EXPORT({name})"),
                _ => String::new(),
            };
            self.sections.prototypes += &format!("{}{heading}{symbol};\n", self.storage_classes(id)[0]);
        }
        word(name)
    }

    /// The declarations and names of a helper's parameters, for the arguments that it passes on.
    fn arguments(&mut self, params: &[(Type, Passing)]) -> (Vec<String>, Vec<c::Expr>) {
        let argument = |(place, &param)| {
            let name = format!("argument_{place}");
            (c::declaration(&self.passed_type(param), &name), word(name))
        };
        (1..).zip(params).map(argument).unzip()
    }

    /// Defines a helper that calls through its first argument, which it needs twice.
    fn define_indirect_call(
        &mut self,
        name: &str,
        (convention, notice): (&Convention, Notice),
        receiver: &str,
        [target, first]: [c::Expr; 2],
    ) {
        let (mut params, mut args) = self.arguments(&convention.params[1..]);
        params.insert(0, c::declaration(receiver, "callee"));
        args.insert(0, first);
        let told = match notice {
            Notice::None => None,
            Notice::Roots => Some(c::call("lam_set_roots", [word("roots")])),
            Notice::Announcement => Some(c::call("lam_announce", [word("roots"), target.clone().cast("void *")])),
        };
        params.splice(..0, told.is_some().then(|| "void **roots".to_owned()));

        let call = target.cast(self.pointer_type(convention)).call(args);
        let result = self.result_type(convention.result);
        let mut body = Vec::from_iter(told.map(c::Stmt::Expr));
        body.push(if result == "void" { c::Stmt::Expr(call) } else { c::Stmt::Return(Some(call)) });
        self.add_helper(&result, name, params, &body);
    }

    pub fn closure_caller(&mut self, convention: &Convention, notice: Notice) -> String {
        let arity = convention.params.len() - 1;
        let kind = match notice {
            Notice::None => "plain_closure",
            Notice::Roots => "closure",
            Notice::Announcement => "exposed_closure",
        };
        let define = |unit: &mut Self, name: &str| {
            let parts = ["fnc", "closure"].map(|member| word("callee").arrow(member));
            unit.define_indirect_call(name, (convention, notice), "struct lambda_exp *", parts);
        };
        self.item(Item::CallClosure(arity, notice), |_| format!("call_{kind}_{arity}"), define)
    }

    pub fn method_caller(&mut self, class: Type, slot: u32, convention: &Convention, notice: Notice) -> String {
        let decl = self.types.decl_of(class).expect("it is a class");
        let wish = |_: &Self| {
            format!("call_{}_{}", decl.name, decl.as_class().expect("it is a class").slots[slot as usize].name)
        };
        self.item(Item::CallMethod(class, slot), wish, |unit, name| {
            let method = unit.as_root(word("callee"), class).arrow("lam_methods").index(word(slot));
            let receiver = unit.c_type(class);
            unit.define_indirect_call(name, (convention, notice), &receiver, [method, word("callee")]);
        })
    }

    /// The helper that calls a C function pointer of a type.
    pub fn pointer_caller(&mut self, ty: Type, convention: &Convention) -> String {
        let define = |unit: &mut Self, name: &str| {
            let (mut params, args) = unit.arguments(&convention.params);
            params.splice(..0, ["void **lam_roots".into(), "void *callee".into()]);
            let call = word("callee").cast(unit.pointer_type(convention)).call(args);
            let result = unit.result_type(convention.result);
            unit.add_helper(&result, name, params, &foreign::in_c(&result, call));
        };
        self.item(Item::CallPointer(ty), |_| "call_c_function".into(), define)
    }
}
