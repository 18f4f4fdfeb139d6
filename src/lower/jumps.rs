//! In a program that uses the module `Jump`, a callback's exception may come out of any call of C. So each is followed
//! by a raise, which the passes treat as any other:
//!
//! ```text
//! png_read_info(png, info);        png_read_info(png, info);
//!                                  exn escaped = lam_take_escaped();
//!                                  reraise escaped if escaped != null;
//! ```

use crate::check::tree::BinaryOp;
use crate::ir::each_block_mut;
use crate::ir::{Access, Atom, Builder, Expr, Local, Op, Program, RaiseOperands, Raising, RuntimeFunction, Stmt};
use crate::types::Type;

pub fn raise_after_calls_of_c(program: &mut Program<'_>) {
    if !program.uses_jumps {
        return;
    }
    for id in program.live_functions() {
        let mut builder = Builder { function: program.functions[id].take() };
        let mut body = builder.open();
        each_block_mut(&mut body, &mut |block| {
            for statement in std::mem::take(block) {
                add_statement(program, &mut builder, statement);
            }
            *block = builder.open();
        });
        builder.close(body);
        program.functions[id] = builder.function;
    }
}

fn add_statement(program: &Program<'_>, builder: &mut Builder, mut statement: Stmt) {
    let is_return = matches!(statement, Stmt::Return(_));
    let Some(call) = statement.expr_mut().filter(|expr| calls_c(program, expr.op)) else {
        return builder.push(statement);
    };
    // What has a finalizer is held through a call that is returned, as in `passes::releases`.
    let before = &mut builder.function.body;
    let release_count = before.iter().rev().take_while(|earlier| is_return && earlier.is_release()).count();
    let releases = before.split_off(before.len() - release_count);

    // The statement takes the result only after the raise, so that a handler sees a variable's old value.
    let ty = program.expr_type(&builder.function.locals, call);
    let result = builder.declare(Local::new(None, ty), call.clone());
    *call = Expr::from(if ty == Type::VOID { Atom::VOID } else { result.into() });

    let exception = builder.compute(program, Op::Runtime(RuntimeFunction::TakeEscaped), []);
    let condition = builder.compute(program, Op::Binary(BinaryOp::NotEqual), [exception, Atom::zero(Type::EXN)]);
    let site = builder.compute(program, Op::Runtime(RuntimeFunction::RaiseSite), []);
    builder.push(Stmt::Raise(Raising::Again, RaiseOperands { condition, exception, site, numbers: &[] }.to_atoms()));
    builder.function.body.extend(releases);
    builder.push(statement);
}

fn calls_c(program: &Program<'_>, op: Op) -> bool {
    match op {
        Op::Extern(id) => program.externs[id.index()].access == Access::Call,
        _ => op == Op::CallPointer,
    }
}
