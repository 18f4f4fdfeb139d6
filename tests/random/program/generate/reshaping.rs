//! Code that does nothing but name trees, take them apart and put them together, in loops, branches and handlers.
//! Whether a cell may be rebuilt in place then depends on everything that came before.

use super::super::tree::{Arm, Block, Body, Condition, Expr, Function, Header, Kind, Pattern, Stmt};
use super::super::types::{EXN, INT, Type};
use super::scenarios::thunk;
use super::{Generator, ZERO};

struct Trees {
    ty: Type,
    /// Each takes two trees and a number.
    helpers: Vec<Expr>,
    /// The function being written, and the argument that makes its recursion end.
    recursion: Option<(Expr, Expr)>,
    raises: bool,
    /// Closures that read and assign the first trees, which therefore lie in fields.
    meddlers: Vec<Expr>,
}

impl Generator {
    pub fn reshaping(&mut self, block: &mut Block) {
        let ty = if self.random.chance(85) { self.tree_type() } else { INT.list() };
        let mut trees = Trees {
            ty: ty.clone(),
            helpers: vec![],
            recursion: None,
            raises: self.random.chance(30),
            meddlers: vec![],
        };
        for _ in 0..self.random.pick(&[0, 1, 1, 1, 2]) {
            self.tree_helper(&mut trees);
        }
        let (grow, mut roots) = (self.tree_builder(&ty), vec![]);
        for _ in 0..self.random.between(1, 2) {
            let fresh = match self.random.below(6) {
                0 => self.full_tree(&ty, 2),
                _ => grow.clone().call(vec![self.small(2, 3), self.label()], &ty),
            };
            roots.push(self.keep(block, fresh));
        }
        for _ in 0..self.random.pick(&[0, 0, 1, 2]) {
            self.meddler(&mut trees, block);
        }
        block.extend(self.reshape_block(&trees, 2, 2));
        block.extend(self.reshape_part(&trees, 1));
        block.extend(roots.into_iter().map(Stmt::print));
        self.scope.variables.retain(|known| known.ty != ty);
    }

    fn meddler(&mut self, trees: &mut Trees, block: &mut Block) {
        let body = self.scoped(|this| {
            this.enter_function(&INT);
            this.reshape_block(trees, 1, 2)
        });
        let meddler = self.disguise(thunk(Expr::int(1).in_block(body)));
        trees.meddlers.push(self.keep(block, meddler));
    }

    /// A function of a height and a first label. It recurs, so its callers cannot see how its cells were made.
    fn tree_builder(&mut self, ty: &Type) -> Expr {
        let [name, height, label] = ["grow", "v", "v"].map(|stem| self.fresh(stem));
        let callee = Expr::name(&name, &Type::function(vec![INT, INT], ty.clone()));
        let body = self.scoped(|this| {
            this.scope.variables.clear();
            let height = Expr::name(&height, &INT);
            let label = this.bind(&label, &INT, false);
            let node = this.node_of(ty, 1, &mut |this| {
                let next = label.clone().binary("+", Expr::int(this.random.between(1, 9)));
                callee.clone().call(vec![height.clone().binary("-", Expr::int(1)), next], ty)
            });
            height.binary("<=", Expr::int(0)).choose(this.bare(ty), node)
        });
        let params = vec![(INT, Pattern::Bind(height)), (INT, Pattern::Bind(label))];
        self.program.functions.push(Function {
            name,
            params,
            result: ty.clone(),
            body: Body::Expr(body),
            terse: false,
        });
        callee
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
            if this.random.chance(65) {
                body.push(this.tidy_rebuild(trees, &params));
            }
            body.push(this.take_apart(trees, &mut |this| {
                let mut inside = if this.random.chance(40) { this.reshape(trees, 1) } else { vec![] };
                inside.push(Stmt::Return(Some(this.remade(trees))));
                inside
            }));
            body.push(Stmt::Return(Some(this.tree(trees, 1))));
            Function { name, params, result: trees.ty.clone(), body: Body::Block(body), terse: false }
        });
        self.program.functions.push(function);
        trees.recursion = None;
        trees.helpers.push(callee);
    }

    /// Returns a node like the first parameter, with each child used once: just what can be done in place.
    fn tidy_rebuild(&mut self, trees: &Trees, params: &[(Type, Pattern)]) -> Stmt {
        let ty = &trees.ty;
        let Pattern::Bind(name) = &params[0].1 else { unreachable!("a tree is bound to a name") };
        self.scoped(|this| {
            this.scope.variables.retain(|known| known.ty != *ty);
            let pattern = Some(this.case_pattern(ty, 1, &mut Self::binder));
            let mut children: Vec<_> = this.scope.variables.iter().filter(|known| known.ty == *ty).cloned().collect();
            this.random.shuffle(&mut children);
            let node = this.small_node(ty, &mut |this| {
                let child = children.pop().map_or(this.bare(ty), |child| Expr::name(&child.name, ty));
                match trees.recursion.clone().filter(|_| this.random.chance(60)) {
                    Some((callee, count)) => callee.call(vec![child, this.bare(ty), count], ty),
                    None => child,
                }
            });
            let condition = Condition { pattern, value: Expr::name(name, ty) };
            Stmt::If { condition, then: vec![Stmt::Return(Some(node))], otherwise: vec![] }
        })
    }

    fn bare(&mut self, ty: &Type) -> Expr {
        Expr::simplest(ty, &self.program.declarations).expect("a tree has a bare constructor")
    }

    fn full_tree(&mut self, ty: &Type, height: usize) -> Expr {
        if height == 0 { self.bare(ty) } else { self.small_node(ty, &mut |this| this.full_tree(ty, height - 1)) }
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

    /// Mostly the first kind of node, so that patterns usually match.
    fn likely_case(&mut self, ty: &Type) -> usize {
        if self.random.chance(80) { 1 } else { self.cases(ty) - 1 }
    }

    fn small_node(&mut self, ty: &Type, child: &mut dyn FnMut(&mut Self) -> Expr) -> Expr {
        let case = self.likely_case(ty);
        self.node_of(ty, case, child)
    }

    fn node_of(&mut self, ty: &Type, case: usize, child: &mut dyn FnMut(&mut Self) -> Expr) -> Expr {
        let constructors = self.program.declarations.members(ty);
        if constructors.is_empty() {
            return Kind::List(vec![self.label()], Some(Box::new(child(self)))).typed(ty);
        }
        let constructor = constructors[case].clone();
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
        let latest = self.scope.variables.iter().rev().filter(|known| known.ty == *ty).zip([9, 7, 2, 2, 1, 1, 1, 1]);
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
            (_, Some((callee, count))) => self.call_helper(trees, callee, count, depth - 1),
            (7, _) if let Some(meddler) = self.random.any(&trees.meddlers) => {
                self.tree(trees, depth - 1).in_block(vec![Stmt::print(meddler.apply(vec![]))])
            }
            (6, _) => self.coin().choose(self.tree(trees, depth - 1), self.tree(trees, 0)),
            _ => self.small_node(&trees.ty, &mut |this| this.tree(trees, depth - 1)),
        }
    }

    fn call_helper(&mut self, trees: &Trees, helper: Expr, count: Expr, depth: usize) -> Expr {
        let first = self.tree(trees, depth);
        let other = if self.random.chance(60) { self.bare(&trees.ty) } else { self.tree(trees, 0) };
        helper.call(vec![first, other, count], &trees.ty)
    }

    /// Most often a new node, which could go where the one just taken apart was.
    fn remade(&mut self, trees: &Trees) -> Expr {
        if self.random.chance(25) {
            return self.tree(trees, 2);
        }
        self.small_node(&trees.ty, &mut |this| {
            let depth = this.random.pick(&[0, 0, 1]);
            this.tree(trees, depth)
        })
    }

    fn coin(&mut self) -> Expr {
        self.label().binary("&", Expr::int(1)).binary("==", Expr::int(0))
    }

    fn take_apart(&mut self, trees: &Trees, inside: &mut dyn FnMut(&mut Self) -> Block) -> Stmt {
        let ty = &trees.ty;
        let value = if self.random.chance(85) { self.tree_variable(ty) } else { self.tree(trees, 1) };
        self.scoped(|this| {
            let [case, other] = [(); 2].map(|()| this.likely_case(ty));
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

    /// Takes a tree apart, and does something with the parts.
    fn reshape_part(&mut self, trees: &Trees, depth: usize) -> Block {
        let target = self.tree_variable(&trees.ty);
        self.focus.clear();
        vec![self.take_apart(trees, &mut |this| {
            let mut inside = if this.random.chance(50) { this.reshape(trees, depth) } else { vec![] };
            let value = match this.random.any(&trees.helpers) {
                Some(helper) if this.random.chance(60) => this.call_helper(trees, helper, Expr::int(2), 0),
                _ => this.remade(trees),
            };
            inside.push(if this.random.chance(35) { Stmt::print(value) } else { Stmt::assign(target.clone(), value) });
            inside
        })]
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
            4 if let Some(meddler) = self.random.any(&trees.meddlers) => Stmt::print(meddler.apply(vec![])),
            7..=10 => return self.reshape_part(trees, depth - 1),
            11..=13 => {
                let counter = self.fresh("n");
                let header = |this: &mut Self| {
                    this.bind(&counter, &INT, true);
                    Header::Range { counter, low: Expr::int(0), high: this.small(2, 3), inclusive: false }
                };
                self.repeat(header, |this| this.reshape_block(trees, depth - 1, 2))
            }
            14 | 15 if trees.raises => {
                let (body, after) = (self.reshape_block(trees, depth - 1, 3), vec![Stmt::print(self.tree(trees, 0))]);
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
