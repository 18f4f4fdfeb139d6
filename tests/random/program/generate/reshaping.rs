//! Code that does nothing but name trees, take them apart and put them together, in loops, branches and handlers.
//! Whether a cell may be rebuilt in place then depends on everything that came before.

use super::super::tree::{Arm, Block, Body, Condition, Expr, Function, Header, Kind, Pattern, Stmt};
use super::super::types::{EXN, INT, Type};
use super::{Generator, ZERO};

struct Trees {
    ty: Type,
    /// Each takes two trees and a number.
    helpers: Vec<Expr>,
    /// The function being written, and the argument that makes its recursion end.
    recursion: Option<(Expr, Expr)>,
    raises: bool,
}

impl Generator {
    pub fn reshaping(&mut self, block: &mut Block) {
        let ty = if self.random.chance(85) { self.tree_type() } else { INT.list() };
        let mut trees = Trees { ty: ty.clone(), helpers: vec![], recursion: None, raises: self.random.chance(30) };
        for _ in 0..self.random.below(3) {
            self.tree_helper(&mut trees);
        }
        let mut roots = vec![];
        for _ in 0..self.random.between(1, 2) {
            let mut leaves = |this: &mut Self| this.small_node(&ty, &mut |this| this.bare(&ty));
            let fresh = self.small_node(&ty, &mut leaves);
            roots.push(self.keep(block, fresh));
        }
        block.extend(self.reshape_block(&trees, 2, 3));
        block.extend(roots.into_iter().map(Stmt::print));
        self.scope.variables.retain(|known| known.ty != ty);
    }

    fn tree_helper(&mut self, trees: &mut Trees) {
        let (name, types) = (self.fresh("reshape"), [trees.ty.clone(), trees.ty.clone(), INT]);
        let callee = Expr::name(&name, &Type::function(types.to_vec(), trees.ty.clone()));
        let function = self.scoped(|this| {
            this.leave_locals();
            this.enter_function(&trees.ty);
            let mut params = this.params(&types[..2]);
            let count = this.fresh("v");
            params.push((INT, Pattern::Bind(count.clone())));
            let count = this.bind(&count, &INT, false);
            let mut body = vec![];
            if this.random.chance(60) {
                body.push(Stmt::when(
                    count.clone().binary("<=", Expr::int(0)),
                    vec![Stmt::Return(Some(this.tree(trees, 0)))],
                ));
                trees.recursion = Some((callee.clone(), count.binary("-", Expr::int(1))));
            }
            body.push(this.take_apart(trees, &mut |this| {
                let mut inside = if this.random.chance(40) { this.reshape(trees, 1) } else { vec![] };
                inside.push(Stmt::Return(Some(this.tree(trees, 2))));
                inside
            }));
            body.push(Stmt::Return(Some(this.tree(trees, 1))));
            Function { name, params, result: trees.ty.clone(), body: Body::Block(body), terse: false }
        });
        self.program.functions.push(function);
        trees.recursion = None;
        trees.helpers.push(callee);
    }

    fn bare(&mut self, ty: &Type) -> Expr {
        Expr::simplest(ty, &self.program.declarations).expect("a tree has a bare constructor")
    }

    /// A number that is seldom the same twice, so that a cell which has been overwritten shows.
    fn label(&mut self) -> Expr {
        let fresh = Expr::int(self.random.between(1, 99));
        let base = self.variable_of(&INT).filter(|_| self.random.chance(60));
        match base {
            Some(base) if self.random.chance(30) => base,
            base => base.unwrap_or(Expr::name(ZERO, &INT)).binary("+", fresh),
        }
    }

    fn small_node(&mut self, ty: &Type, child: &mut dyn FnMut(&mut Self) -> Expr) -> Expr {
        let constructors = self.program.declarations.members(ty);
        if constructors.is_empty() {
            return Kind::List(vec![self.label()], Some(Box::new(child(self)))).typed(ty);
        }
        let constructor = self.random.pick(&constructors[1..]);
        let payload = match &constructor.ty {
            Type::Tuple(parts) => {
                let parts = parts.iter().map(|part| if part == ty { child(self) } else { self.label() });
                Kind::Tuple(parts.collect()).typed(&constructor.ty)
            }
            _ => child(self),
        };
        Kind::Construct(constructor.name, Some(Box::new(payload))).typed(ty)
    }

    /// Any of the latest few, and seldom the one just used: a tree that is used twice is never rebuilt.
    fn tree_variable(&mut self, ty: &Type) -> Expr {
        let latest = self.scope.variables.iter().rev().filter(|known| known.ty == *ty).zip([6, 6, 3, 2, 2, 1, 1, 1]);
        let weights: Vec<_> =
            latest.map(|(it, weight)| (if it.name == self.focus { 1 } else { weight * 2 }, &it.name)).collect();
        self.focus = self.random.weighted(&weights).expect("a tree is in sight").clone();
        Expr::name(&self.focus, ty)
    }

    fn tree(&mut self, trees: &Trees, depth: usize) -> Expr {
        let choice = if depth == 0 { self.random.below(3) } else { self.random.below(12) };
        let call = match choice {
            3..=5 => trees.recursion.clone().or_else(|| Some((self.random.any(&trees.helpers)?, self.small(1, 3)))),
            _ => None,
        };
        match (choice, call) {
            (0, _) if self.random.chance(35) => self.bare(&trees.ty),
            (0..=2, _) => self.tree_variable(&trees.ty),
            (_, Some((callee, count))) => {
                callee.call(vec![self.tree(trees, depth - 1), self.tree(trees, 0), count], &trees.ty)
            }
            (6, _) => self.coin().choose(self.tree(trees, depth - 1), self.tree(trees, 0)),
            _ => self.small_node(&trees.ty, &mut |this| this.tree(trees, depth - 1)),
        }
    }

    fn coin(&mut self) -> Expr {
        self.label().binary("&", Expr::int(1)).binary("==", Expr::int(0))
    }

    fn take_apart(&mut self, trees: &Trees, inside: &mut dyn FnMut(&mut Self) -> Block) -> Stmt {
        let ty = &trees.ty;
        let value = if self.random.chance(85) { self.tree_variable(ty) } else { self.tree(trees, 1) };
        self.scoped(|this| {
            let [case, other] = [(); 2].map(|()| 1 + this.random.below(this.cases(ty) - 1));
            let mut pattern = this.case_pattern(ty, case, &mut |this, part| match this.random.below(8) {
                0 if part == ty => this.case_pattern(ty, other, &mut Self::binder),
                1 => Pattern::Wildcard,
                _ => this.binder(part),
            });
            if this.random.chance(10) {
                let whole = this.fresh("v");
                this.bind(&whole, ty, true);
                pattern = Pattern::As(Box::new(pattern), whole);
            }
            Stmt::If { condition: Condition { pattern: Some(pattern), value }, then: inside(this), otherwise: vec![] }
        })
    }

    fn reshape_block(&mut self, trees: &Trees, depth: usize, most: i128) -> Block {
        self.scoped(|this| (0..this.random.between(1, most)).flat_map(|_| this.reshape(trees, depth)).collect())
    }

    fn reshape(&mut self, trees: &Trees, depth: usize) -> Block {
        let ty = &trees.ty;
        let mut block = vec![];
        let statement = match self.random.below(if depth == 0 { 7 } else { 16 }) {
            0 => Stmt::print(self.tree(trees, 1)),
            1 => {
                let other_name = self.tree(trees, 0);
                let other_name = self.keep(&mut block, other_name);
                block.extend(self.reshape(trees, depth));
                Stmt::print(other_name)
            }
            2 if trees.raises => {
                let fault = Kind::Construct("Not_found".into(), None).typed(&EXN);
                Stmt::when(self.coin(), vec![Stmt::Expr(Kind::Raise(Box::new(fault)).typed(&Type::Void))])
            }
            3 if !self.scope.loops.is_empty() => Stmt::when(self.coin(), vec![Stmt::Continue(None)]),
            7..=10 => {
                let target = self.tree_variable(ty);
                self.focus.clear();
                self.take_apart(trees, &mut |this| {
                    let mut inside = if this.random.chance(50) { this.reshape(trees, depth - 1) } else { vec![] };
                    inside.push(Stmt::assign(target.clone(), this.tree(trees, 2)));
                    inside
                })
            }
            11..=13 => {
                let counter = self.fresh("n");
                let header = |this: &mut Self| {
                    this.bind(&counter, &INT, true);
                    Header::Range { counter, low: Expr::int(0), high: this.small(2, 3), inclusive: false }
                };
                self.repeat(header, |this| this.reshape_block(trees, depth, 2))
            }
            14 | 15 if trees.raises => {
                let (body, after) = (self.reshape_block(trees, depth, 3), vec![Stmt::print(self.tree(trees, 0))]);
                let arms =
                    vec![Arm { pattern: Pattern::Construct("Not_found".into(), None), guard: None, body: after }];
                Stmt::Try { body, arms, finally: None }
            }
            _ => Stmt::assign(self.tree_variable(ty), self.tree(trees, 1)),
        };
        block.push(statement);
        block
    }
}
