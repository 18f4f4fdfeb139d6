//! Makes use of values that exist only once.
//!
//! A constructor without a payload has one cell, so a test for it can compare addresses, and read no memory. One whose
//! payload is a `bool` needs two cells, not a new one each time.
//!
//! ```text
//! union value { void Nil; bool Bool; }
//!
//! // Before                       // After, where `&` is the address of a constant cell
//! if (selector(v) == 0)           if (v == &Nil)
//!     v = Bool[n > 0];                v = n > 0 ? &Bool[true] : &Bool[false];
//! ```

use crate::ir::{Atom, Block, Expr, Function, FunctionId, Local, LocalId, Op, Program, Stmt, Storage, each_block_mut};
use crate::operator::BinaryOp;
use crate::options::Options;
use crate::types::Type;
use rustc_hash::FxHashMap;

pub fn run(program: &mut Program<'_>, _: &Options) {
    program.each_body(|program, id, body| {
        each_block_mut(body, &mut |block| rewrite_block(program, id, block));
    });
}

/// For each local that holds the selector of a union, the local that still holds that union.
type Selectors = FxHashMap<LocalId, LocalId>;

fn rewrite_block(program: &mut Program<'_>, id: FunctionId, block: &mut Block) {
    let mut selectors = Selectors::default();
    for mut statement in std::mem::take(block) {
        let replacement = test_by_address(program, id, &statement, &selectors)
            .or_else(|| choose_constant_cell(program, id, &statement, block));
        if let (Some(expr), Some(replacement)) = (statement.expr_mut(), replacement) {
            *expr = replacement;
        }
        update_selectors(&program.functions[id], &statement, &mut selectors);
        block.push(statement);
    }
}

fn update_selectors(function: &Function, statement: &Stmt, selectors: &mut Selectors) {
    let Stmt::Let(selector, expr) = statement else {
        // Any other statement may assign variables.
        return selectors.retain(|_, union| !function.locals[*union].mutable);
    };
    if let (Op::Tag, &[Atom::Local(union)]) = (expr.op, &expr.args[..])
        && !function.locals[*selector].mutable
        && function.locals[union].storage == Storage::Standard
    {
        selectors.insert(*selector, union);
    }
}

/// If a statement compares a union's selector with a constant, a comparison of addresses that means the same.
fn test_by_address(program: &mut Program<'_>, id: FunctionId, statement: &Stmt, selectors: &Selectors) -> Option<Expr> {
    let test = statement.expr().filter(|expr| expr.op == Op::Binary(BinaryOp::Equal))?;
    let union = *selectors.get(&test.args[0].as_local()?)?;
    let ty = program.functions[id].locals[union].ty;
    // C makes cells of its own, at other addresses.
    if !program.types.is_union(ty) || program.exposed.contains(&ty) {
        return None;
    }
    let tested = test.args[1].as_integer()? as usize;
    let constructors = program.types.constructors(ty);
    let (comparison, singleton) = if constructors.get(tested)?.payload.is_none() {
        (BinaryOp::Equal, tested)
    } else if constructors.len() == 2 && constructors[1 - tested].payload.is_none() {
        // A value is a `Some` if it is not `None`.
        (BinaryOp::NotEqual, 1 - tested)
    } else {
        return None;
    };
    let cell = program.make_static(&Expr::new(Op::Construct(ty, singleton as u32), []))?;
    Some(Expr::new(Op::Binary(comparison), [union.into(), cell]))
}

/// If a statement makes a union's cell around a `bool`, adds to `block` a choice between two constant cells, and gives
/// the chosen one.
fn choose_constant_cell(
    program: &mut Program<'_>,
    id: FunctionId,
    statement: &Stmt,
    block: &mut Block,
) -> Option<Expr> {
    let expr = statement.expr()?;
    let (Op::Construct(ty, _), &[payload]) = (expr.op, &expr.args[..]) else { return None };
    let function = &program.functions[id];
    let storage = statement.target().map_or(function.result_storage, |local| function.locals[local].storage);
    if storage != Storage::Standard
        || !program.types.is_union(ty)
        || program.atom_type(&function.locals, payload) != Type::BOOL
    {
        return None;
    }
    let if_true = program.make_static(&Expr::new(expr.op, [Atom::TRUE]))?;
    let if_false = program.make_static(&Expr::new(expr.op, [Atom::FALSE]))?;
    let cell = program.functions[id].add_local(Local::variable(None, ty));
    block.push(Stmt::Let(cell, Atom::zero(ty).into()));
    block.push(Stmt::If(payload, vec![Stmt::Assign(cell, if_true.into())], vec![Stmt::Assign(cell, if_false.into())]));
    Some(Atom::Local(cell).into())
}
