//! Makes use of values that exist only once. A constructor without a payload has one cell, so a test for it compares
//! addresses and reads no memory. One whose payload is a `bool` needs two cells, not a new one each time.

use crate::ir::{Atom, Expr, Local, Op, Program, Stmt, Storage, each_block_mut};
use crate::operator::BinaryOp;
use crate::options::Options;
use crate::types::Type;
use rustc_hash::FxHashMap;

pub fn run(program: &mut Program<'_>, _: &Options) {
    program.each_body(|program, id, body| {
        each_block_mut(body, &mut |block| {
            // A tag and the union that it was read from, until that is assigned.
            let mut tags = FxHashMap::default();
            for mut statement in std::mem::take(block) {
                let function = &program.functions[id];
                let storage = statement.target().map_or(function.result_storage, |local| function.locals[local].storage);
                match (statement.target(), statement.expr()) {
                    (Some(tag), Some(Expr { op: Op::Tag, args })) if !function.locals[tag].mutable => {
                        let union = args[0].as_local().map(|union| (union, function.locals[union]));
                        tags.extend(union.filter(|(_, local)| local.storage == Storage::Standard).map(|it| (Atom::Local(tag), it)));
                    }
                    (_, Some(&Expr { op: Op::Binary(BinaryOp::Equal), ref args })) if let Some(&(union, local)) = tags.get(&args[0]) => {
                        if let Some((op, cell)) = args[1].as_integer().and_then(|selector| by_address(program, local.ty, selector as u32)) {
                            *statement.expr_mut().expect("it is a test") = Expr::new(Op::Binary(op), [union.into(), cell]);
                        }
                    }
                    (_, Some(&Expr { op: op @ Op::Construct(ty, _), ref args }))
                        if storage == Storage::Standard
                            && program.types.is_union(ty)
                            && matches!(args[..], [payload] if program.atom_type(&function.locals, payload) == Type::BOOL) =>
                    {
                        let (payload, cell) = (args[0], program.functions[id].add_local(Local::variable(None, ty)));
                        let mut way = |payload| program.make_static(&Expr::new(op, [payload])).map(|it| Stmt::Assign(cell, it.into()));
                        let [then, otherwise] = [Atom::TRUE, Atom::FALSE].map(|payload| way(payload).into_iter().collect());
                        block.extend([Stmt::Let(cell, Atom::zero(ty).into()), Stmt::If(payload, then, otherwise)]);
                        *statement.expr_mut().expect("it makes a cell") = Atom::Local(cell).into();
                    }
                    _ => {}
                }
                if !matches!(statement, Stmt::Let(..)) {
                    tags.retain(|_, (_, union): &mut (_, Local)| !union.mutable);
                }
                block.push(statement);
            }
        });
    });
}

/// How to tell by its address that a union has a selector: the comparison, and the cell to compare with.
fn by_address(program: &mut Program<'_>, union: Type, selector: u32) -> Option<(BinaryOp, Atom)> {
    let constructors = program.types.constructors(union);
    let (op, bare) = match constructors.get(selector as usize)?.payload {
        // C makes cells of its own.
        _ if program.exposed.contains(&union) => return None,
        None => (BinaryOp::Equal, selector),
        Some(_) if constructors.len() == 2 && constructors[1 - selector as usize].payload.is_none() => {
            (BinaryOp::NotEqual, 1 - selector)
        }
        Some(_) => return None,
    };
    Some((op, program.make_static(&Expr::new(Op::Construct(union, bare), []))?))
}
