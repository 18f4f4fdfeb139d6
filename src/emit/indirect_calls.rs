//! The small helpers that call through a closure, a method table or a C function pointer.

use super::c::{self, word};
use super::calls::{Convention, Passed, Passing};
use super::unit::{Item, Unit};
use super::{foreign, gates, roots};
use crate::ir::call_graph::Callee;
use crate::types::Type;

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

/// How a helper finds what to call from its parameter `callee`.
struct Dispatch {
    callee_type: String,
    function: c::Expr,
    first_argument: c::Expr,
}

impl Unit<'_> {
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

    /// The declarations and names of a helper's parameters, for the arguments that it passes on.
    fn arguments(&mut self, params: &[Passed]) -> (Vec<String>, Vec<c::Expr>) {
        let argument = |(place, &param)| {
            let name = format!("argument_{place}");
            (c::declaration(&self.passed_type(param), &name), word(name))
        };
        (1..).zip(params).map(argument).unzip()
    }

    fn define_indirect_call(&mut self, name: &str, convention: &Convention, notice: Notice, dispatch: Dispatch) {
        let (mut params, mut args) = self.arguments(&convention.params[1..]);
        params.insert(0, c::declaration(&dispatch.callee_type, "callee"));
        args.insert(0, dispatch.first_argument);

        if notice != Notice::None {
            params.insert(0, "void **roots".to_owned());
        }
        let function = dispatch.function.clone().cast("void *");
        let call = dispatch.function.cast(self.pointer_type(convention)).call(args.clone());
        let result = self.result_type(convention.result);
        let last = |call| if result == "void" { c::Stmt::Expr(call) } else { c::Stmt::Return(Some(call)) };
        let after = |notice, call| vec![c::Stmt::Expr(notice), last(call)];
        let body = match notice {
            Notice::None => vec![last(call)],
            Notice::Announcement if self.program.has_threads() => {
                self.announced_call_beside_threads(convention, function, &args[1..], call)
            }
            Notice::Announcement => after(c::call("lam_announce", [word("roots"), function]), call),
            Notice::Roots => after(c::call("lam_set_roots", [word("roots")]), call),
        };
        self.add_helper(&result, name, params, &body);
    }

    /// If the callee may be C's, another thread may collect during the call. So the arguments are rooted for it.
    fn announced_call_beside_threads(
        &mut self,
        convention: &Convention,
        function: c::Expr,
        args: &[c::Expr],
        call: c::Expr,
    ) -> Vec<c::Stmt> {
        let result = self.result_type(convention.result);
        let is_gate = c::call("lam_announce_to_gate", [word("roots"), function.clone()]);
        let mut body = vec![c::Stmt::when(is_gate, gates::return_call(&result, call.clone()))];
        let mut pointers = vec![word("callee")];
        for (argument, &passed) in args.iter().zip(&convention.params[1..]) {
            // One helper serves all closures of an arity, so each slot counts.
            let is_slot = passed.passing == Passing::Slot;
            pointers.extend(if is_slot {
                vec![argument.clone()]
            } else {
                self.pointers_passed(argument.clone(), passed)
            });
        }
        let free_roots = roots::above("roots", pointers.len());
        body.extend(
            pointers.into_iter().enumerate().map(|(index, it)| c::Stmt::Expr(roots::store("roots", index, it))),
        );
        body.push(c::Stmt::Expr(c::call("lam_announce", [free_roots, function])));
        body.extend(gates::return_after(&result, call, vec![c::Stmt::Expr(c::call("lam_after_announced_call", []))]));
        body
    }

    pub fn closure_caller(&mut self, convention: &Convention, notice: Notice) -> String {
        let arity = convention.params.len() - 1;
        let kind = match notice {
            Notice::None => "plain_closure",
            Notice::Roots => "closure",
            Notice::Announcement => "exposed_closure",
        };
        let wish = |_: &Self| format!("call_{kind}_{arity}");
        self.item(Item::CallClosure(arity, notice), wish, |unit, name| {
            let dispatch = Dispatch {
                callee_type: "struct lambda_exp *".into(),
                function: word("callee").arrow("fnc"),
                first_argument: word("callee").arrow("closure"),
            };
            unit.define_indirect_call(name, convention, notice, dispatch);
        })
    }

    pub fn method_caller(&mut self, class: Type, slot: u32, convention: &Convention, notice: Notice) -> String {
        let decl = self.types.decl_of(class).expect("it is a class");
        let method = &decl.as_class().expect("it is a class").slots[slot as usize];
        let wish = |_: &Self| format!("call_{}_{}", decl.name, method.name);
        self.item(Item::CallMethod(class, slot), wish, |unit, name| {
            let dispatch = Dispatch {
                function: unit.as_root(word("callee"), class).arrow("lam_methods").index(word(slot)),
                callee_type: unit.c_type(class),
                first_argument: word("callee"),
            };
            unit.define_indirect_call(name, convention, notice, dispatch);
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
