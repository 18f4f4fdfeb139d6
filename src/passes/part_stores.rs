//! Stores only the part that has changed, where a record is read from a place and written back to it.
//!
//! Lowering does this for an array. For a container it calls `get` and `set`, which show the array once inlined:
//!
//! ```text
//! // v[i].x = 1.0, before                // After
//! let old = v.items[i];                  v.items[i].x = 1.0;
//! let new = old with x = 1.0;
//! v.items[i] = new;
//! ```
//!
//! That saves copying the other fields, and the write barrier for the references among them.

use crate::ir::{Atom, Block, Effect, Expr, Local, LocalId, Op, Program, Stmt, each_block_mut};
use crate::options::Options;
use rustc_hash::FxHashMap;

pub fn run(program: &mut Program<'_>, _: &Options) {
    program.each_body(|program, id, body| {
        each_block_mut(body, &mut |block| rewrite_block(program, &program.functions[id].locals, block));
    });
}

fn rewrite_block(program: &Program<'_>, locals: &[Local], block: &mut Block) {
    if !block.iter().filter_map(Stmt::expr).any(|expr| expr.op == Op::WithPart) {
        return;
    }
    let mut values = Values::default();
    for statement in block {
        if let Stmt::Do(store) = statement
            && let Some(narrower) = values.narrowed(store)
        {
            *store = narrower;
        }
        match statement {
            Stmt::Let(_, expr) if program.effect(expr.op) == Effect::Writes => values = Values::default(),
            Stmt::Let(local, expr) if !locals[local.index()].mutable => values.define(*local, expr),
            Stmt::Let(..) | Stmt::Raise(..) | Stmt::Line(_) => {}
            _ => values = Values::default(),
        }
    }
}

/// What the locals hold that have been defined since memory or a variable could last have changed.
#[derive(Default)]
struct Values {
    /// With `first_holder` applied to their operands.
    definitions: FxHashMap<LocalId, Expr>,
    first_holders: FxHashMap<Expr, LocalId>,
}

impl Values {
    fn define(&mut self, local: LocalId, expr: &Expr) {
        let expr = self.with_first_holders(expr);
        // Another operation might make a new cell each time.
        if matches!(expr.op, Op::Field(..) | Op::Element | Op::Global(_) | Op::Length | Op::Binary(_)) {
            self.first_holders.entry(expr.clone()).or_insert(local);
        }
        self.definitions.insert(local, expr);
    }

    fn definition(&self, atom: Atom) -> Option<&Expr> {
        self.definitions.get(&atom.as_local()?)
    }

    /// The first local that is known to hold the same value.
    fn first_holder(&self, atom: Atom) -> Atom {
        self.definition(atom).and_then(|expr| self.first_holders.get(expr)).map_or(atom, |&first| first.into())
    }

    fn with_first_holders(&self, expr: &Expr) -> Expr {
        Expr::new(expr.op, expr.args.iter().map(|&arg| self.first_holder(arg)))
    }

    fn narrowed(&self, store: &Expr) -> Option<Expr> {
        let whole = store.as_store().filter(|whole| whole.path.is_empty() && store.op != Op::WithPart)?;
        let part = self.definition(whole.value).filter(|value| value.op == Op::WithPart)?.as_store()?;
        let is_written_back = *self.definition(part.place[0])? == self.with_first_holders(&store.read_of_stored()?);
        is_written_back.then(|| Expr::new(store.op, [whole.place, &[part.value], part.path].concat()))
    }
}
