//! Calls that a failure can jump out of: C's calls of a library under `lam_try`, and calls of C under `Jump::guard`.
//!
//! The runtime makes such a call, so it is *packed*: a struct holds its arguments and its result, which stays zero if
//! the call is jumped out of. runtime/lam_landings.h has the other side.

use super::c::{self, call, word};
use super::gates::{self, Param, RESULT};
use super::print;
use super::unit::{Item, Unit};
use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{ExternId, FunctionId, Linkage, Op, Program, Stmt, ThreadUse, any_stmt};
use crate::options::Options;
use crate::types::Type;
use rustc_hash::FxHashSet;

const PACKED: &str = "lam_packed";

/// The functions of a library in which a failure may find no handler.
pub fn failing_functions(program: &Program<'_>, options: &Options) -> FxHashSet<Callee> {
    if !options.has_host() {
        return FxHashSet::default();
    }
    let fails = |statement: &Stmt| {
        let checks = statement.expr().is_some_and(|expr| matches!(expr.op, Op::CheckIndex | Op::CheckedElement));
        checks || statement.ends_program()
    };
    let failing = program.live_functions().into_iter().filter(|&id| any_stmt(&program.functions[id].body, fails));
    CallGraph::of(program, |_, _| true).leading_to(failing.map(Callee::Function))
}

/// A function, as much as is needed to call it.
struct Target<'t> {
    name: &'t str,
    result: &'t str,
    params: &'t [Param],
}

impl Unit<'_> {
    /// The C of a function `name` that hands a packed call of `target` to `runner`, after the arguments `first`.
    fn packed_call(&mut self, name: &str, target: &Target<'_>, runner: &str, first: Option<c::Expr>) -> String {
        let stem = &name[self.context.prefix.len()..];
        let (tag, unpack) = (self.fresh(&format!("{stem}_call")), self.fresh(&format!("{stem}_unpacked")));
        let has_result = target.result != "void";
        let mut text = format!("struct {tag} {{\n");
        for param in target.params {
            text += &format!("    {};\n", c::declaration(&param.c_type, &param.name));
        }
        // A struct must have a member.
        text += &format!("    {};\n}};\n\n", c::declaration(if has_result { target.result } else { "char" }, RESULT));

        let member = |name: &str| word("lam_call").arrow(name);
        let made = call(target.name, target.params.iter().map(|param| member(&param.name)));
        let body = [
            c::Stmt::Declare(format!("__attribute__((unused)) struct {tag} *lam_call"), Some(word(PACKED))),
            if has_result { member(RESULT).assign(made) } else { c::Stmt::Expr(made) },
        ];
        text += &(print::function(&format!("static void {unpack}(void *{PACKED})"), &body) + "\n");

        let members = target.params.iter().map(|param| word(format!(".{0} = {0}", param.name))).collect();
        let mut body = vec![c::Stmt::Declare(format!("struct {tag} {PACKED}"), Some(c::braces(c::or_zero(members))))];
        body.push(c::Stmt::Expr(call(runner, first.into_iter().chain([word(unpack), word(PACKED).prefix("&")]))));
        body.extend(has_result.then(|| c::Stmt::Return(Some(word(PACKED).dot(RESULT)))));
        let heading = format!("LAM_NOINLINE static {}", gates::heading(target.result, name, target.params));
        text + &print::function(&heading, &body) + "\n"
    }

    /// The statement with which a gate makes its call of `callee` through the runtime, if the host has asked for that.
    pub fn divert_for_host(&mut self, id: FunctionId, callee: &str, result: &str, params: &[Param]) -> c::Stmt {
        let name = self.fresh(&format!("{}_tried", self.unprefixed(id)));
        let target = Target { name: callee, result, params };
        let text = self.packed_call(&name, &target, "lam_call_for_host", Some(word("lam_this_library")));
        self.sections.functions += &text;
        c::Stmt::when(call("lam_host_is_trying", []), gates::forward(result, &name, params))
    }

    /// The function through which Lam code calls a thunk.
    pub fn guarded_thunk(&mut self, id: ExternId, thunk: &str) -> String {
        let declared = &self.program.externs[id.index()];
        // What waits is the runtime's, and never jumps.
        if !self.program.uses_jumps || declared.thread_use == ThreadUse::Waits {
            return thunk.to_owned();
        }
        let params = declared.params.iter().map(|&ty| self.c_type(ty)).collect();
        let result = if declared.result == Type::VOID { "void".into() } else { self.c_type(declared.result) };
        self.guarded(Item::GuardedThunk(id), thunk, &result, params)
    }

    /// The function through which Lam code calls `helper`, which calls a C function pointer of a type.
    pub fn guarded_pointer_caller(&mut self, ty: Type, helper: &str) -> String {
        if !self.program.uses_jumps {
            return helper.to_owned();
        }
        let convention = self.convention_of_type(ty, Linkage::Callback);
        let mut params = vec!["void *".to_owned()];
        params.extend(convention.params.iter().map(|&param| self.passed_type(param)));
        let result = self.result_type(convention.result);
        self.guarded(Item::GuardedPointerCall(ty), helper, &result, params)
    }

    /// `callee` takes the roots, and then arguments of these types.
    fn guarded(&mut self, item: Item, callee: &str, result: &str, c_types: Vec<String>) -> String {
        let c_types = ["void **".to_owned()].into_iter().chain(c_types).enumerate();
        let params: Vec<_> = c_types.map(|(place, c_type)| Param { c_type, name: format!("lam_{place}") }).collect();
        let stem = &callee[self.context.prefix.len()..];
        let define = |unit: &mut Self, name: &str| {
            let guarded = unit.fresh(&format!("{stem}_guarded"));
            let text =
                unit.packed_call(&guarded, &Target { name: callee, result, params: &params }, "lam_call_guarded", None);
            let mut body = vec![c::Stmt::when(call("lam_is_guarded", []), gates::forward(result, &guarded, &params))];
            body.extend(gates::forward(result, callee, &params));
            let heading = format!("static inline {}", gates::heading(result, name, &params));
            unit.sections.helpers += &(text + &print::function(&heading, &body) + "\n");
        };
        self.item(item, |_| format!("{stem}_or_jump"), define)
    }
}
