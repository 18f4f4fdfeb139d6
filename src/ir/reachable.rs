//! What a program uses: all that can be reached from its exports, the runtime's entry points and its method tables.

use super::{Atom, Data, Expr, FunctionId, Linkage, Op, Program, Static, StaticId, each_stmt, each_stmt_mut};
use crate::worklist;
use fixedbitset::FixedBitSet;

fn statics_among(atoms: &[Atom]) -> impl Iterator<Item = StaticId> {
    atoms.iter().filter_map(|atom| if let Atom::Static(id) = atom { Some(*id) } else { None })
}

impl Program<'_> {
    /// Visits every expression that can be reached: with its function, or with none if it is in constant data.
    /// Gives the indexes of the functions that were reached.
    pub fn each_reachable_expr(&self, mut visit: impl FnMut(Option<FunctionId>, &Expr)) -> FixedBitSet {
        let mut seen_functions = FixedBitSet::with_capacity(self.functions.len());
        let mut seen_statics = FixedBitSet::with_capacity(self.statics.len());
        worklist::run(self.root_functions(), |id, functions| {
            if seen_functions.put(id.index()) {
                return;
            }
            let mut statics = Vec::new();
            each_stmt(&self.functions[id].body, &mut |statement| {
                statics.extend(statics_among(statement.atoms()));
                if let Some(expr) = statement.expr() {
                    functions.extend(expr.op.function());
                    visit(Some(id), expr);
                }
            });
            self.each_unseen_cell(statics, &mut seen_statics, |cell| {
                functions.extend(cell.op.function());
                visit(None, cell);
            });
        });
        seen_functions
    }

    fn root_functions(&self) -> Vec<FunctionId> {
        let mut roots = self.live_functions();
        roots.retain(|&id| matches!(self.functions[id].linkage, Linkage::Export(_) | Linkage::Runtime));
        roots.extend(self.method_tables.values().flatten());
        roots
    }

    /// Visits the constant cells among `statics`, and those that they refer to, unless they have been `seen`.
    fn each_unseen_cell(&self, statics: Vec<StaticId>, seen: &mut FixedBitSet, mut visit: impl FnMut(&Expr)) {
        worklist::run(statics, |id, statics| {
            if !seen.put(id.index())
                && let Data::Cell(cell) = &self.statics[id.index()].data
            {
                statics.extend(statics_among(&cell.args));
                visit(cell);
            }
        });
    }

    /// Drops the functions that nothing reaches.
    pub fn prune(&mut self) {
        for index in self.each_reachable_expr(|_, _| {}).zeroes() {
            self.functions[index].live = false;
            self.functions[index].body = Vec::new();
        }
    }

    /// Changes the function of each closure and C function pointer for which `replacement` gives another.
    ///
    /// Equal constant data is stored once, and must keep its place. So `replacement` must give the same for the same
    /// operation, and keep different operations apart.
    pub fn redirect_indirect_uses(&mut self, replacement: impl Fn(Op, FunctionId) -> Option<FunctionId>) {
        let redirect = |expr: &mut Expr| {
            let op = expr.op;
            if let Op::Closure(_, function) | Op::FunctionAddress(_, function) = &mut expr.op {
                *function = replacement(op, *function).unwrap_or(*function);
            }
        };
        for function in &mut self.functions {
            each_stmt_mut(&mut function.body, &mut |statement| statement.expr_mut().into_iter().for_each(redirect));
        }
        let redirect_static = |mut constant: Static| {
            if let Data::Cell(expr) = &mut constant.data {
                redirect(expr);
            }
            constant
        };
        self.statics = std::mem::take(&mut self.statics).into_iter().map(redirect_static).collect();
    }
}
