//! Tail recursion modulo constructor: `#[f(x), ..map(rest)]` makes its cell first, with a hole, and loops to fill it.
//! The library counts on this for long lists, so there it runs at every level.

use super::tail_calls::assign_all;
use crate::ir::call_graph::CallGraph;
use crate::ir::{Atom, Block, Effect, Expr, Function, FunctionId, Label, Local, LocalId, Op, Origin, Program, Stmt};
use crate::options::Options;
use crate::types::{Type, TypeKind};
use rustc_hash::FxHashSet;

/// The size that `Op::Fill` allows, less room for a hidden word.
const LARGEST_CELL: u32 = 240;

pub fn run(program: &mut Program<'_>, options: &Options) {
    let is_candidate = |id: &FunctionId| {
        program.types.has_slots(program.functions[*id].result)
            && (options.enables("tail-cons") || is_library_code(program, &program.functions[*id].origin))
    };
    let candidates: Vec<_> =
        program.live_functions().into_iter().filter(is_candidate).filter(|&id| has_site(program, id)).collect();
    if candidates.is_empty() {
        return;
    }
    // Filling the last hole is work after what was a tail call, which a cycle of them cannot afford.
    let on_tail_cycle: FxHashSet<_> = CallGraph::of_tail_calls(program).cycles().into_iter().flatten().collect();
    for id in candidates.into_iter().filter(|id| !on_tail_cycle.contains(id)) {
        let mut function = program.functions[id].take();
        rewrite(program, id, &mut function);
        program.functions[id] = function;
    }
}

/// Whether a function is the library's, or is one that `fuse` made of several such. Those must take no stack.
pub fn is_library_code(program: &Program<'_>, origin: &Origin) -> bool {
    origin.variant == Some("pipeline") || origin.module.is_some_and(|module| program.types.modules[module].standard)
}

fn has_site(program: &Program<'_>, id: FunctionId) -> bool {
    let function = &program.functions[id];
    let mut blocks = vec![&function.body];
    while let Some(block) = blocks.pop() {
        if find_site(program, id, function, block).is_some() {
            return true;
        }
        blocks.extend(block.iter().filter(|statement| !is_try(statement)).flat_map(Stmt::blocks));
    }
    false
}

/// A call inside a `try` cannot become a jump, since the handler must still catch what it raises.
fn is_try(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Try { .. })
}

/// Whether `Op::Fill` may store into such a cell. A list's cell may be of any size, as it is when it holds a large C
/// struct: its tail lies in its first granule, and so on the same card as its start.
fn can_fill(program: &Program<'_>, ty: Type, variant: u32) -> bool {
    let types = &program.types;
    matches!(types.kind(ty), TypeKind::List(_))
        || types.has_slots(ty) && types.cell_layout(ty, variant).whole.size <= LARGEST_CELL
}

/// The places in a block of a recursive call, and of the constructor that takes its result.
struct Site {
    call: usize,
    cell: usize,
    result: LocalId,
}

/// Looks for a call of the function itself whose result only goes, through constructors, into what is returned.
fn find_site(program: &Program<'_>, id: FunctionId, function: &Function, block: &[Stmt]) -> Option<Site> {
    let Stmt::Return(Expr { op: Op::Construct(..), .. }) = block.last()? else { return None };
    let is_movable = |statement: &Stmt| match statement {
        Stmt::Let(_, Expr { op: Op::Field(..), args }) => {
            program.is_immutable(program.atom_type(&function.locals, args[0]))
        }
        Stmt::Let(_, expr) | Stmt::Return(expr) => program.effect(expr.op) == Effect::None,
        other => matches!(other, Stmt::Line(_)),
    };
    let call = block.iter().rposition(|statement| !is_movable(statement))?;
    let Stmt::Let(result, Expr { op: Op::Call(callee), .. }) = block[call] else { return None };
    let (mut carried, mut cell) = (Atom::Local(result), None);
    let mut passed = Vec::new();
    for (place, statement) in block.iter().enumerate().skip(call + 1) {
        let uses = statement.atoms().iter().filter(|&&atom| atom == carried).count();
        let is_cell = matches!(statement.expr(), Some(&Expr { op: Op::Construct(ty, variant), .. })
            if can_fill(program, ty, variant));
        match (uses, statement) {
            _ if statement.atoms().iter().any(|atom| passed.contains(atom)) => return None,
            (0, Stmt::Let(..) | Stmt::Line(_)) => continue,
            (1, Stmt::Let(local, _)) if is_cell => passed.push(std::mem::replace(&mut carried, (*local).into())),
            (1, Stmt::Return(_)) if is_cell => {}
            _ => return None,
        }
        cell.get_or_insert(place);
    }
    (callee == id).then_some(Site { call, cell: cell?, result })
}

fn rewrite(program: &Program<'_>, id: FunctionId, function: &mut Function) {
    let ty = function.result;
    let whole = function.add_local(Local::variable(Some("result".into()), ty));
    let hole = function.add_local(Local::variable(Some("hole".into()), program.pointer_to(ty)));
    let (label, mut body) = (function.add_label(), std::mem::take(&mut function.body));
    each_block_noting_try(&mut body, false, &mut |block, is_in_try| {
        let site = find_site(program, id, function, block).filter(|_| !is_in_try);
        let Some(Stmt::Return(returned)) = block.pop_if(|last| matches!(last, Stmt::Return(_))) else { return };
        let value = function.add_temporary(ty);
        block.extend([Stmt::Let(value, returned), Stmt::Do(Expr::new(Op::Fill, [hole.into(), value.into()]))]);
        match site {
            Some(site) => go_round(function, block, &site, hole, label),
            None => block.push(Stmt::Return(Atom::Local(whole).into())),
        }
    });
    function.body = vec![
        Stmt::Let(whole, Atom::zero(ty).into()),
        Stmt::Let(hole, Expr::new(Op::LocalAddress, [whole.into()])),
        Stmt::Loop { label, body, step: Vec::new() },
    ];
}

/// Visits inner blocks first, and tells of each whether it lies in a `try`.
fn each_block_noting_try(block: &mut Block, is_in_try: bool, visit: &mut impl FnMut(&mut Block, bool)) {
    for statement in block.iter_mut() {
        let is_in_try = is_in_try || is_try(statement);
        statement.blocks_mut().for_each(|inner| each_block_noting_try(inner, is_in_try, visit));
    }
    visit(block, is_in_try);
}

fn go_round(function: &mut Function, block: &mut Block, site: &Site, hole: LocalId, label: Label) {
    let Stmt::Let(cell, Expr { op: Op::Construct(_, variant), ref mut args }) = block[site.cell] else {
        unreachable!()
    };
    let field = args.iter().position(|&arg| arg == site.result.into()).expect("the cell takes the result");
    args[field] = Atom::zero(function.result);
    block.push(Stmt::Assign(hole, Expr::new(Op::FieldAddress(variant, field as u32), [cell.into()])));
    let call = block.remove(site.call);
    assign_all(function, &function.params.clone(), call.atoms(), block);
    block.push(Stmt::Continue(label));
}
