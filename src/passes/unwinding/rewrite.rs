//! Rewrites one function's `Try`s, `Raise`s and calls that may unwind.

use super::analysis::{Analysis, Exceptions, KnownSelectors};
use crate::ir::call_graph::Callee;
use crate::ir::{Atom, Block, Builder, Catches, Effect, Expr, Function, FunctionId, Label, Local, LocalId};
use crate::ir::{Op, Program, RaiseOperands, Raising, RuntimeFunction, Stmt};
use crate::types::Type;

/// Of the numbers of any failed bounds check, the second is the length.
const LENGTH: usize = 1;

pub fn rewrite(program: &Program<'_>, analysis: &Analysis, id: FunctionId, function: Function) -> Function {
    let selectors = KnownSelectors::of(program, &function);
    let mut builder = Builder { function };
    let body = builder.open();
    let itself = Callee::Function(id);
    let outermost = if analysis.unwinds(itself) { Target::Caller } else { Target::EndOfProgram };
    let mut rewriter = Rewriter { program, analysis, builder, selectors, outermost };
    rewriter.statements(body, Context { target: outermost, catchable: analysis.catchable(itself) });
    rewriter.builder.function
}

/// Where a pending exception goes next.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    /// A handler in this function, which follows the labelled block.
    Handler(Label),
    Caller,
    EndOfProgram,
}

/// What surrounds a statement.
#[derive(Clone, Copy)]
struct Context<'c> {
    target: Target,
    /// What the handlers around it, and those in callers, may catch.
    catchable: &'c Exceptions,
}

struct Rewriter<'r> {
    program: &'r Program<'r>,
    analysis: &'r Analysis,
    builder: Builder,
    selectors: KnownSelectors,
    /// The target of an exception that leaves the function.
    outermost: Target,
}

impl Rewriter<'_> {
    fn statements(&mut self, block: Block, context: Context<'_>) {
        for statement in block {
            self.statement(statement, context);
        }
    }

    fn block(&mut self, block: Block, context: Context<'_>) -> Block {
        let outer = self.builder.open();
        self.statements(block, context);
        self.builder.close(outer)
    }

    fn statement(&mut self, mut statement: Stmt, context: Context<'_>) {
        match statement {
            Stmt::Raise(raising, atoms) => self.raise_if(raising, RaiseOperands::of(&atoms), context),
            Stmt::Try { catches, body, exception, handler } => {
                self.try_statement(&catches, body, exception, handler, context);
            }
            _ if self.is_unwinding_call(&statement) => self.checked_call(statement, context.target),
            _ => {
                for inner in statement.blocks_mut() {
                    *inner = self.block(std::mem::take(inner), context);
                }
                self.builder.push(statement);
            }
        }
    }

    /// Makes `done: { caught: { body; break done; } exception = lam_catch(); handler }`.
    fn try_statement(&mut self, catches: &Catches, body: Block, exception: LocalId, handler: Block, outer: Context) {
        let (done, caught) = (self.builder.label(), self.builder.label());
        let inner = Context { target: Target::Handler(caught), catchable: &outer.catchable.with(catches) };
        let mut body = self.block(body, inner);
        body.push(Stmt::Break(done));

        let catch = Expr::new(Op::Runtime(RuntimeFunction::Catch), []);
        let mut whole = vec![Stmt::Labeled(caught, body), Stmt::Let(exception, catch)];
        whole.extend(self.block(handler, outer));
        self.builder.push(Stmt::Labeled(done, whole));
    }

    fn is_unwinding_call(&self, statement: &Stmt) -> bool {
        let callee = statement.expr().and_then(|expr| Callee::of(self.program, &self.builder.function, expr));
        callee.is_some_and(|callee| self.analysis.unwinds(callee))
    }

    /// Adds a statement whose call may return with an exception pending, and the test for that.
    fn checked_call(&mut self, statement: Stmt, target: Target) {
        match statement {
            // The caller makes the test, so this stays a tail call.
            Stmt::Return(_) if self.outermost == Target::Caller => self.builder.push(statement),
            Stmt::Return(call) => self.checked_return(call),
            // The handler must see the variable's old value, so it is assigned only after the test.
            Stmt::Assign(variable, call) if matches!(target, Target::Handler(_)) => {
                let temporary = Local { name: None, mutable: false, ..self.builder.function.locals[variable] };
                let result = self.builder.declare(temporary, call);
                self.unwind_if_raised(target);
                self.builder.push(Stmt::Assign(variable, Atom::Local(result).into()));
            }
            _ => {
                self.builder.push(statement);
                self.unwind_if_raised(target);
            }
        }
    }

    /// `return call;` in a function whose callers make no test.
    fn checked_return(&mut self, call: Expr) {
        let (ty, storage) = (self.builder.function.result, self.builder.function.result_storage);
        let result = self.builder.declare(Local { storage, ..Local::new(None, ty) }, call);
        self.unwind_if_raised(Target::EndOfProgram);
        let value = if ty == Type::VOID { Atom::VOID } else { result.into() };
        self.builder.push(Stmt::Return(value.into()));
    }

    fn unwind_if_raised(&mut self, target: Target) {
        self.when(Expr::new(Op::Runtime(RuntimeFunction::IsRaised), []), |this| this.unwind(target));
    }

    /// Sends the pending exception to its target.
    fn unwind(&mut self, target: Target) {
        match target {
            Target::Handler(label) => self.builder.push(Stmt::Break(label)),
            Target::Caller => self.builder.push(Stmt::Return(Atom::zero(self.builder.function.result).into())),
            Target::EndOfProgram => self.call_runtime(RuntimeFunction::FailPending, []),
        }
    }

    fn raise_if(&mut self, raising: Raising, operands: RaiseOperands<'_>, context: Context<'_>) {
        let may_be_caught = context.catchable.may_contain(self.selectors.get(operands.exception));
        let target = if may_be_caught { context.target } else { Target::EndOfProgram };
        let length_load = operands.numbers.get(LENGTH).and_then(|&length| self.recent_load(length));
        if operands.condition == Atom::TRUE {
            return self.raise(raising, operands, length_load, target);
        }
        // A path that ends the program needs no hint: the C compiler knows that it is cold.
        let condition = match target {
            Target::EndOfProgram => operands.condition.into(),
            _ => Expr::new(Op::Runtime(RuntimeFunction::Unlikely), [operands.condition]),
        };
        self.when(condition, |this| this.raise(raising, operands, length_load, target));
    }

    fn raise(&mut self, raising: Raising, operands: RaiseOperands<'_>, length_load: Option<Expr>, target: Target) {
        let mut numbers = operands.numbers.to_vec();
        if let Some(load) = length_load {
            // A failed check loads the length again. Then a check that passes can compare with memory, and needs no
            // register to keep the length in.
            self.call_runtime(RuntimeFunction::ForgetLoads, []);
            numbers[LENGTH] = self.builder.compute(self.program, load.op, load.args);
        }
        let args = [operands.exception, operands.site].into_iter().chain(numbers);
        match fail_function(raising) {
            Some(fail) if target == Target::EndOfProgram => self.call_runtime(fail, args),
            _ => {
                self.call_runtime(raise_function(raising), args);
                self.unwind(target);
            }
        }
    }

    /// The load that gave `length`, if nothing has been written since.
    fn recent_load(&self, length: Atom) -> Option<Expr> {
        for statement in self.builder.function.body.iter().rev() {
            match statement {
                Stmt::Let(local, expr) if length == Atom::Local(*local) => {
                    return matches!(expr.op, Op::Length | Op::Field(..)).then(|| expr.clone());
                }
                Stmt::Let(_, expr) if self.program.effect(expr.op) < Effect::Writes => {}
                Stmt::Line(_) => {}
                _ => break,
            }
        }
        None
    }

    fn call_runtime(&mut self, function: RuntimeFunction, args: impl IntoIterator<Item = Atom>) {
        self.builder.push(Stmt::Do(Expr::new(Op::Runtime(function), args)));
        if function.never_returns() {
            self.builder.push(Stmt::Unreachable);
        }
    }

    fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Self)) {
        let condition = self.builder.declare(Local::new(None, Type::BOOL), condition);
        let outer = self.builder.open();
        then(self);
        let then = self.builder.close(outer);
        self.builder.push(Stmt::If(condition.into(), then, Vec::new()));
    }
}

/// The function that makes the exception pending.
fn raise_function(raising: Raising) -> RuntimeFunction {
    match raising {
        Raising::Afresh => RuntimeFunction::Raise,
        Raising::BadIndex => RuntimeFunction::RaiseIndex,
        Raising::BadBoundedIndex => RuntimeFunction::RaiseBoundedIndex,
        Raising::BadRange => RuntimeFunction::RaiseRange,
        Raising::Again => RuntimeFunction::Reraise,
    }
}

/// The function that reports the exception and ends the program, in one call.
fn fail_function(raising: Raising) -> Option<RuntimeFunction> {
    match raising {
        Raising::Afresh => Some(RuntimeFunction::Fail),
        Raising::BadIndex => Some(RuntimeFunction::FailIndex),
        Raising::BadBoundedIndex => Some(RuntimeFunction::FailBoundedIndex),
        Raising::BadRange => Some(RuntimeFunction::FailRange),
        Raising::Again => None,
    }
}
