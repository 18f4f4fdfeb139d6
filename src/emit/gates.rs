//! Gates: the small functions through which C calls Lam code.
//!
//! A gate marks the C frames below it for the collector to scan, calls the function's body, and removes the mark. The
//! body is never inlined into it, or its frame would be scanned too. A closure or method that C can reach is called by
//! Lam as well. Lam's calls announce themselves, and go straight to the body.
//!
//! A gate also restores the thread's result box, if the function may fill it. The call may be a signal handler's, and
//! the code that it interrupted may be about to copy a result from there.
//!
//! In a library, the gate of a function that can fail first asks whether the host has called `lam_try`. If the function
//! only computes, its gate does nothing else.

use super::Context;
use super::c::{self, call, word};
use super::print;
use super::unit::Unit;
use crate::ir::call_graph::Callee;
use crate::ir::{FunctionId, Linkage};

/// The variable in which `return_after` keeps the value.
pub const RESULT: &str = "lam_result";

/// A C function's parameter.
pub struct Param {
    pub c_type: String,
    pub name: String,
}

impl Context<'_> {
    pub fn has_gate(&self, id: FunctionId) -> bool {
        self.enters_runtime(id) || self.may_fail_for_host(id)
    }

    /// Whether a call from C must tell the runtime that Lam code runs.
    fn enters_runtime(&self, id: FunctionId) -> bool {
        let safepoints = &self.roots.safepoints;
        match self.program.functions[id].linkage {
            Linkage::Callback | Linkage::Export(_) => {
                safepoints.function_collects(id) || safepoints.lending.may_fill_box(id)
            }
            // These must even if they cannot collect, since an exception must not unwind into C.
            Linkage::Closure { ty, .. } => self.program.exposed.contains(&ty),
            Linkage::Method => safepoints.is_exposed_method(id),
            Linkage::Internal | Linkage::Runtime => false,
        }
    }

    fn may_fail_for_host(&self, id: FunctionId) -> bool {
        match self.program.functions[id].linkage {
            Linkage::Callback | Linkage::Export(_) => self.failing.contains(&Callee::Function(id)),
            // These may also return with an exception pending.
            _ => self.options.has_host() && self.enters_runtime(id),
        }
    }

    /// The name by which other code knows a function: its gate's, if it has one.
    pub fn entry_name(&self, id: FunctionId) -> &str {
        self.gate_names.get(&id).unwrap_or(&self.function_names[id.index()])
    }
}

pub fn heading(result: &str, name: &str, params: &[Param]) -> String {
    c::declaration(result, name) + &c::parameter_list(params.iter().map(|it| c::declaration(&it.c_type, &it.name)))
}

fn call_with(callee: &str, params: &[Param]) -> c::Expr {
    word(callee).call(params.iter().map(|param| word(&param.name)))
}

/// Hands the parameters on to another function, and returns what that does.
pub fn forward(result: &str, callee: &str, params: &[Param]) -> Vec<c::Stmt> {
    return_call(result, call_with(callee, params))
}

pub fn return_call(result: &str, call: c::Expr) -> Vec<c::Stmt> {
    if result == "void" { vec![c::Stmt::Expr(call), c::Stmt::Return(None)] } else { vec![c::Stmt::Return(Some(call))] }
}

/// Evaluates a call, does `after`, and returns the call's value.
pub fn return_after(result: &str, call: c::Expr, after: Vec<c::Stmt>) -> Vec<c::Stmt> {
    if result == "void" {
        return [vec![c::Stmt::Expr(call)], after].concat();
    }
    let kept = c::Stmt::Declare(c::declaration(result, RESULT), Some(call));
    [vec![kept], after, vec![c::Stmt::Return(Some(word(RESULT)))]].concat()
}

impl Unit<'_> {
    /// `first` is what an export does before all else.
    pub fn define_gate(&mut self, id: FunctionId, params: &[Param], first: Option<c::Stmt>) {
        let (gate, body) = (self.context.entry_name(id), &self.context.function_names[id.index()]);
        let result = self.result_type(self.convention(id).result);
        let gate_heading = self.storage_classes(id).definition.to_owned() + &heading(&result, gate, params);
        let is_only_for_c = self.program.functions[id].linkage.is_entry_from_c();
        let may_fail = self.context.may_fail_for_host(id);
        let mut from_c = Vec::from_iter(first);
        if is_only_for_c && !may_fail {
            from_c.extend(self.entered_call(id, &result, params));
            return self.add_function(&format!("LAM_NOINLINE {gate_heading}"), &from_c);
        }

        let mut callee = body.clone();
        if self.context.enters_runtime(id) {
            callee = self.fresh(&format!("{}_from_c", self.unprefixed(id)));
            let statements = self.entered_call(id, &result, params);
            self.add_function(&format!("LAM_NOINLINE static {}", heading(&result, &callee, params)), &statements);
        }
        from_c.extend(may_fail.then(|| self.divert_for_host(id, &callee, &result, params)));
        from_c.extend(forward(&result, &callee, params));
        if is_only_for_c {
            return self.add_function(&gate_heading, &from_c);
        }
        let mut choice = vec![c::Stmt::when(call("lam_called_by_c", [word(gate).cast("void *")]), from_c)];
        choice.extend(forward(&result, body, params));
        self.add_function(&gate_heading, &choice);
    }

    /// Calls a function's body between `lam_enter` and `lam_leave`, and returns its result.
    fn entered_call(&mut self, id: FunctionId, result: &str, params: &[Param]) -> Vec<c::Stmt> {
        let mut after = self.pins(id);
        after.push(c::Stmt::Expr(call("lam_leave", [word("lam_caller")])));
        if !self.program.functions[id].linkage.is_entry_from_c() {
            let report = vec![c::Stmt::Expr(call("lam_uncaught", []))];
            after.insert(0, c::Stmt::when(call("lam_raised", []), report));
        }
        let mut statements = vec![c::Stmt::Declare("struct lam_caller lam_caller".into(), Some(call("lam_enter", [])))];
        if self.context.roots.safepoints.lending.may_fill_box(id) {
            let result_box = word("lam_thread").dot("result_box");
            statements.push(c::Stmt::Declare("struct lam_result_box lam_kept".into(), Some(result_box.clone())));
            after.insert(0, result_box.assign(word("lam_kept")));
        }
        let body = &self.context.function_names[id.index()];
        statements.extend(return_after(result, call_with(body, params), after));
        statements
    }

    /// Keeps what a call gives to C from the collections of other threads.
    fn pins(&mut self, id: FunctionId) -> Vec<c::Stmt> {
        if !self.program.has_threads() {
            return Vec::new();
        }
        let has_result_param = self.program.functions[id].param_types().any(|ty| self.types.can_store_references(ty));
        let mut pins = Vec::from_iter(has_result_param.then(|| call("lam_pin_frames", [word("lam_caller")])));
        let pointers = self.pointers_passed(word(RESULT), self.convention(id).result);
        pins.extend(pointers.into_iter().map(|pointer| call("lam_pin", [pointer])));
        pins.into_iter().map(c::Stmt::Expr).collect()
    }

    pub fn add_function(&mut self, heading: &str, body: &[c::Stmt]) {
        self.sections.functions += &(print::function(heading, body) + "\n");
    }
}
