//! Builds a function statement by statement.

use super::{Atom, Block, Expr, Function, FunctionId, Label, Local, LocalId, Op, Origin, Program, Stmt, diverges};
use crate::source::Name;
use crate::types::Type;

pub struct Builder {
    /// Its body is the block being built.
    pub function: Function,
}

impl Builder {
    pub fn new(origin: Origin, result: Type) -> Self {
        Self { function: Function::new(origin, result) }
    }

    /// Starts a function that has the result and the first `arity` parameters of another.
    pub fn forwarding(model: &Function, variant: &'static str, arity: usize) -> Self {
        let mut builder = Self::new(model.origin.variant(variant), model.result);
        for &param in &model.params[..arity] {
            builder.add_param(Local { mutable: false, ..model.locals[param] });
        }
        builder
    }

    /// Ends the function with a tail call that takes its parameters and then `extra`.
    pub fn forward_to(mut self, callee: FunctionId, extra: Option<Atom>) -> Function {
        let args = self.function.params.iter().map(|&param| param.into()).chain(extra);
        self.push(Stmt::Return(Expr::new(Op::Call(callee), args)));
        self.function
    }

    pub fn param(&mut self, name: impl Into<Name>, ty: Type) -> Atom {
        self.add_param(Local::new(Some(name.into()), ty)).into()
    }

    pub fn add_param(&mut self, local: Local) -> LocalId {
        let param = self.function.add_local(local);
        self.function.params.push(param);
        param
    }

    pub fn push(&mut self, statement: Stmt) {
        self.function.body.push(statement);
    }

    pub fn declare(&mut self, local: Local, value: impl Into<Expr>) -> LocalId {
        let local = self.function.add_local(local);
        self.push(Stmt::Let(local, value.into()));
        local
    }

    /// Declares a temporary that holds an operation's value.
    pub fn compute(&mut self, program: &Program<'_>, op: Op, args: impl IntoIterator<Item = Atom>) -> Atom {
        let expr = Expr::new(op, args);
        self.declare(Local::new(None, program.expr_type(&self.function.locals, &expr)), expr).into()
    }

    /// Declares a mutable temporary that will be assigned before it is read.
    pub fn declare_blank(&mut self, ty: Type) -> LocalId {
        self.declare(Local::variable(None, ty), Atom::zero(ty))
    }

    pub fn label(&mut self) -> Label {
        self.function.add_label()
    }

    /// Starts an inner block, giving the outer one to hand back to `close`.
    pub fn open(&mut self) -> Block {
        std::mem::take(&mut self.function.body)
    }

    pub fn close(&mut self, outer: Block) -> Block {
        std::mem::replace(&mut self.function.body, outer)
    }

    pub fn has_diverged(&self) -> bool {
        diverges(&self.function.body)
    }

    /// Adds a jump, unless it could not be reached.
    pub fn exit(&mut self, jump: Stmt) {
        if !self.has_diverged() {
            self.push(jump);
        }
    }
}
