//! Tail recursion modulo constructor: makes a loop of a recursive call whose result only goes into the cell that is
//! returned. The cell is made first, with a *hole* where the result belongs, and the next iteration fills the hole.
//!
//! ```text
//! // Before
//! <int>list evens(int n) => n == 0 ? #[] : #[n * 2, ..evens(n - 1)];
//!
//! // After, as if Lam had C's pointers
//! <int>list evens(int n) {
//!     <int>list result, *hole = &result;
//!     while (true) {
//!         if (n == 0) { *hole = #[]; return result; }
//!         <int>list cell = #[n * 2];
//!         *hole = cell;
//!         hole = &cell.tail;
//!         n = n - 1;
//!     }
//! }
//! ```
//!
//! The library counts on this for long lists, so there it runs at every level of optimisation.

use super::runtime_limits::{GRANULE, INLINE_LIMIT};
use super::tail_calls::assign_all;
use crate::ir::call_graph::CallGraph;
use crate::ir::{Atom, Block, Effect, Expr, Function, FunctionId, Label, Local, LocalId, Op, Origin, Program, Stmt};
use crate::options::Options;
use crate::types::TypeKind;
use rustc_hash::FxHashSet;

/// The size that `Op::Fill` allows, less room for the hidden word that `reuse` may have added.
const LARGEST_CELL: u32 = INLINE_LIMIT - GRANULE;

pub fn run(program: &mut Program<'_>, options: &Options) {
    let mut candidates = program.live_functions();
    candidates.retain(|&id| is_candidate(program, options, id));
    if candidates.is_empty() {
        return;
    }
    // Filling the last hole is work after what was a tail call, which a cycle of them cannot afford.
    let on_tail_cycle: FxHashSet<_> = CallGraph::of_tail_calls(program).cycles().into_iter().flatten().collect();
    for id in candidates.into_iter().filter(|id| !on_tail_cycle.contains(id)) {
        let mut function = program.functions[id].take();
        make_loop(program, id, &mut function);
        program.functions[id] = function;
    }
}

fn is_candidate(program: &Program<'_>, options: &Options, id: FunctionId) -> bool {
    let function = &program.functions[id];
    let is_wanted = options.enables("tail-cons") && program.types.has_slots(function.result);
    (is_wanted || is_required(program, function)) && has_site(program, id, &function.body)
}

/// Whether a function may count on this pass, so that its recursive calls must reach it as they are.
pub fn is_required(program: &Program<'_>, function: &Function) -> bool {
    program.types.has_slots(function.result) && is_library_code(program, &function.origin)
}

/// Whether a function is the library's. Those must take no stack.
pub fn is_library_code(program: &Program<'_>, origin: &Origin) -> bool {
    origin.module.is_some_and(|module| program.types.modules[module].standard)
}

fn has_site(program: &Program<'_>, id: FunctionId, block: &Block) -> bool {
    let mut inner_blocks = block.iter().filter(|statement| !is_try(statement)).flat_map(Stmt::blocks);
    find_site(program, id, &program.functions[id], block).is_some()
        || inner_blocks.any(|inner| has_site(program, id, inner))
}

/// A call inside a `try` cannot become a jump, since the handler must still catch what it raises.
fn is_try(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Try { .. })
}

/// A recursive call that can become a jump.
struct Site {
    /// The call's position in its block.
    call: usize,
    /// The local that holds the call's result.
    result: LocalId,
    /// The position of the constructor that takes that result. Its cell gets the hole.
    constructor: usize,
}

/// Looks at the end of a block for a call of the function itself, whose result only goes into what is returned.
fn find_site(program: &Program<'_>, id: FunctionId, function: &Function, block: &[Stmt]) -> Option<Site> {
    let Stmt::Return(Expr { op: Op::Construct(..), .. }) = block.last()? else { return None };
    // What follows the call will run before it.
    let can_move = |statement: &Stmt| match statement {
        Stmt::Let(_, read @ Expr { op: Op::Field(..), .. }) => program.is_pure(&function.locals, read),
        Stmt::Let(_, expr) | Stmt::Return(expr) => program.effect(expr.op) == Effect::None,
        other => matches!(other, Stmt::Line(_)),
    };
    let call = block.iter().rposition(|statement| !can_move(statement))?;
    let Stmt::Let(result, Expr { op, .. }) = block[call] else { return None };
    if op != Op::Call(id) {
        return None;
    }
    let constructor = call + 1 + first_of_nested_constructors(program, result, &block[call + 1..])?;
    Some(Site { call, result, constructor })
}

/// Checks that `statements` put `result` in a cell, perhaps that cell in another and so on, and return the last. None
/// of these may be used in any other way, since the hole is still empty. Gives the position of the first constructor.
fn first_of_nested_constructors(program: &Program<'_>, result: LocalId, statements: &[Stmt]) -> Option<usize> {
    let mut outermost = Atom::Local(result);
    let mut enclosed = Vec::new();
    let mut first = None;
    for (position, statement) in statements.iter().enumerate() {
        let operands = statement.atoms();
        if operands.iter().any(|operand| enclosed.contains(operand)) {
            return None;
        }
        let uses = operands.iter().filter(|&&operand| operand == outermost).count();
        if uses == 0 && !statement.is_exit() {
            continue;
        }
        if uses != 1 || !can_have_hole(program, statement.expr()?) {
            return None;
        }
        first.get_or_insert(position);
        if let Some(cell) = statement.target() {
            enclosed.push(outermost);
            outermost = cell.into();
        }
    }
    first
}

/// Whether an expression makes a cell that `Op::Fill` may store into.
///
/// A list's cell may be of any size, as it is when it holds a large record. Its tail lies in its first granule, and
/// so on the same card of the write barrier as its start.
fn can_have_hole(program: &Program<'_>, expr: &Expr) -> bool {
    let Op::Construct(ty, variant) = expr.op else { return false };
    let types = program.types;
    matches!(types.kind(ty), TypeKind::List(_))
        || types.has_slots(ty) && types.cell_layout(ty, variant).whole.size <= LARGEST_CELL
}

fn make_loop(program: &Program<'_>, id: FunctionId, function: &mut Function) {
    let ty = function.result;
    let result = function.add_local(Local::variable(Some("result".into()), ty));
    let hole = function.add_local(Local::variable(Some("hole".into()), program.pointer_to(ty)));
    let label = function.add_label();
    let mut body = std::mem::take(&mut function.body);
    Rewriter { program, id, function, result, hole, label }.block(&mut body, false);
    function.body = vec![
        Stmt::Let(result, Atom::zero(ty).into()),
        Stmt::Let(hole, Expr::new(Op::LocalAddress, [result.into()])),
        Stmt::Loop { label, body, step: Vec::new() },
    ];
}

struct Rewriter<'r> {
    program: &'r Program<'r>,
    id: FunctionId,
    function: &'r mut Function,
    /// The variable that is the first hole, and so holds the whole result in the end.
    result: LocalId,
    /// The variable that points at the present hole.
    hole: LocalId,
    /// The loop's.
    label: Label,
}

impl Rewriter<'_> {
    /// Makes every `return` fill the hole instead. After that it loops, if it was a site, or returns the whole result.
    fn block(&mut self, block: &mut Block, is_in_try: bool) {
        for statement in block.iter_mut() {
            let is_in_try = is_in_try || is_try(statement);
            statement.blocks_mut().for_each(|inner| self.block(inner, is_in_try));
        }
        let site = if is_in_try { None } else { find_site(self.program, self.id, self.function, block) };
        let Some(Stmt::Return(returned)) = block.pop_if(|last| matches!(last, Stmt::Return(_))) else { return };
        let value = self.function.add_temporary(self.function.result);
        block.push(Stmt::Let(value, returned));
        block.push(Stmt::Do(Expr::new(Op::Fill, [self.hole.into(), value.into()])));
        match site {
            Some(site) => {
                self.leave_hole(block, &site);
                self.jump_instead_of_calling(block, &site);
            }
            None => block.push(Stmt::Return(Atom::Local(self.result).into())),
        }
    }

    fn leave_hole(&self, block: &mut Block, site: &Site) {
        let Stmt::Let(cell, Expr { op: Op::Construct(_, variant), ref mut args }) = block[site.constructor] else {
            unreachable!("the site has a constructor here")
        };
        let field = args.iter().position(|&arg| arg == site.result.into()).expect("the cell takes the result");
        args[field] = Atom::zero(self.function.result);
        block.push(Stmt::Assign(self.hole, Expr::new(Op::FieldAddress(variant, field as u32), [cell.into()])));
    }

    fn jump_instead_of_calling(&mut self, block: &mut Block, site: &Site) {
        let call = block.remove(site.call);
        let params = self.function.params.clone();
        assign_all(self.function, &params, call.atoms(), block);
        block.push(Stmt::Continue(self.label));
    }
}
