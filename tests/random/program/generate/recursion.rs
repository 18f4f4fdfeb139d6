//! Recursive functions, over a counter or over the parts of a list or union: tail calls, calls under a constructor, and
//! functions that take a value apart and build one like it.

use super::super::tree::{Arm, Block, Body, Expr, Function, Kind, Pattern, Stmt};
use super::super::types::{Form, INT, Type};
use super::Generator;

/// A call that makes progress: its first argument is smaller than the caller's.
#[derive(Clone)]
pub struct Recursion {
    callee: Expr,
    first: Expr,
}

/// A case of a switch, as the expression that would build it again.
fn rebuilt(
    pattern: &Pattern,
    ty: &Type,
    generator: &mut Generator,
    part: &mut dyn FnMut(&mut Generator, Expr) -> Expr,
) -> Expr {
    let members = generator.program.declarations.members(ty);
    let mut inner = |pattern, ty: &Type| rebuilt(pattern, ty, generator, part);
    let kind = match pattern {
        Pattern::Bind(name) => return part(generator, Expr::name(name, ty)),
        Pattern::Tuple(parts) => Kind::Tuple(parts.iter().zip(ty.parts()).map(|(part, ty)| inner(part, ty)).collect()),
        Pattern::List(items, rest) => {
            let items = items.iter().map(|item| inner(item, ty.parts()[0])).collect();
            Kind::List(items, rest.as_ref().map(|rest| Box::new(inner(rest, ty))))
        }
        Pattern::Construct(name, payload) => {
            let constructor = members.iter().find(|member| member.name == *name).expect("a constructor of the type");
            // Another constructor with the same payload makes reuse change the cell's tag.
            let twins: Vec<_> = members.iter().filter(|member| member.ty == constructor.ty).collect();
            let payload = payload.as_ref().map(|payload| Box::new(inner(payload, &constructor.ty)));
            Kind::Construct(generator.random.pick(&twins).name.clone(), payload)
        }
        _ => return generator.expr(ty, 0),
    };
    kind.typed(ty)
}

impl Generator {
    pub fn is_recursive(&self, ty: &Type) -> bool {
        let declarations = &self.program.declarations;
        let holds_itself = || declarations.members(ty).iter().any(|it| it.ty == *ty || it.ty.parts().contains(&ty));
        matches!(ty, Type::List(_)) || declarations.form(ty) == Some(Form::Union) && holds_itself()
    }

    pub fn recursive_call(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        let fitting: Vec<_> =
            self.scope.recursions.iter().filter(|it| it.callee.ty.parts().last() == Some(&ty)).collect();
        let recursion = self.random.any(&fitting)?.clone();
        Some(self.recur(recursion, depth))
    }

    fn recur(&mut self, Recursion { callee, first }: Recursion, depth: usize) -> Expr {
        let Type::Function(params, result) = callee.ty.clone() else { unreachable!("only functions recur") };
        let rest = params[1..].iter().map(|param| match param {
            Type::Function(..) => self.variable_of(param).expect("the caller has the same parameter"),
            _ => self.expr(param, depth),
        });
        callee.call([first].into_iter().chain(rest).collect(), &result)
    }

    /// One or two functions that call one another. They are added to `block` if they are nested.
    pub fn recursive(&mut self, over: &Type, result: &Type, block: &mut Block) -> Expr {
        let mut params = vec![over.clone()];
        for _ in 0..self.random.pick(&[0, 0, 1, 1, 2]) {
            params.push(match self.random.below(6) {
                0 | 1 => result.clone(),
                2 => Type::function(vec![self.any_type()], self.any_type()),
                3 if params.len() > 1 => params[1].clone(),
                _ => self.any_type(),
            });
        }
        let ty = Type::function(params.clone(), result.clone());
        let stem = if *over == INT { "count" } else { "walk" };
        let names: Vec<_> = (0..self.random.pick(&[1, 1, 1, 2])).map(|_| self.fresh(stem)).collect();
        let nested = self.random.chance(25);
        let mut group = vec![];
        for (position, name) in names.iter().enumerate() {
            group.push(self.scoped(|this| {
                if !nested {
                    this.leave_locals();
                }
                this.enter_function(result);
                let first = this.fresh("v");
                let subject = this.bind(&first, over, false);
                let params = [vec![(over.clone(), Pattern::Bind(first))], this.params(&params[1..])].concat();
                let callee = Expr::name(&names[(position + 1) % names.len()], &ty);
                let body = if *over == INT {
                    this.count_down(subject, callee, result)
                } else {
                    this.walk(subject, callee, result)
                };
                Function { name: name.clone(), params, result: result.clone(), body, terse: false }
            }));
        }
        if nested {
            block.push(Stmt::Functions(group));
        } else {
            group.into_iter().for_each(|function| drop(self.finish(function)));
        }
        Expr::name(&names[0], &ty)
    }

    /// One cell of a list or recursive union, over the given children.
    pub fn node(&mut self, ty: &Type, child: &mut dyn FnMut(&mut Self) -> Expr) -> Expr {
        let shape = self.scoped(|this| this.case_pattern(ty, 1, &mut Self::binder));
        rebuilt(&shape, ty, self, &mut |this, part| if part.ty == *ty { child(this) } else { this.expr(&part.ty, 1) })
    }

    fn count_down(&mut self, counter: Expr, callee: Expr, result: &Type) -> Body {
        let (done, base) = (counter.clone().binary("<=", Expr::int(0)), self.expr(result, 0));
        let recursion = Recursion { callee, first: counter.binary("-", Expr::int(1)) };
        self.scope.recursions = vec![recursion.clone()];
        let mut block = if self.random.chance(30) { self.statement(0) } else { vec![] };
        let step = match self.random.below(10) {
            0..=7 if self.is_recursive(result) => self.node(result, &mut |this| this.recur(recursion.clone(), 0)),
            _ => self.step(result),
        };
        if block.is_empty() {
            return Body::Expr(done.choose(base, step));
        }
        block.insert(0, Stmt::when(done, vec![Stmt::Return(Some(base))]));
        block.push(Stmt::Return(Some(step)));
        Body::Block(block)
    }

    /// Something that very likely recurs, often as a tail call.
    fn step(&mut self, result: &Type) -> Expr {
        let Some(call) = self.recursive_call(result, 1) else { return self.expr(result, 1) };
        match (self.random.below(6), self.operator(result)) {
            (0 | 1, Some(operator)) if !matches!(operator, "<<" | ">>") => self.expr(result, 1).binary(operator, call),
            (2, _) => self.test(0).choose(call, self.expr(result, 1)),
            (3, _) => self.scoped(|this| {
                let pattern = this.sure_pattern(result);
                Kind::Let(pattern, Box::new(call), Box::new(this.expr(result, 2))).typed(result)
            }),
            _ => call,
        }
    }

    fn walk(&mut self, subject: Expr, callee: Expr, result: &Type) -> Body {
        let ty = &subject.ty;
        let mut arms = vec![];
        for case in 0..self.cases(ty) {
            if case > 0 && self.random.chance(40) {
                arms.push(self.walk_arm(ty, case, &callee, result, true));
            }
            arms.push(self.walk_arm(ty, case, &callee, result, false));
        }
        if arms.iter().all(|arm| arm.body.0.is_empty()) {
            let arms = arms.into_iter().map(|Arm { pattern, guard, body }| Arm { pattern, guard, body: body.1 });
            return Body::Expr(Kind::Switch(Box::new(subject), arms.collect()).typed(result));
        }
        let arms = arms.into_iter().map(|Arm { pattern, guard, body: (effects, value) }| Arm {
            pattern,
            guard,
            body: [effects, vec![Stmt::Return(Some(value))]].concat(),
        });
        Body::Block(vec![Stmt::Switch(subject, arms.collect())])
    }

    /// A `special` arm may not match: it has a guard, or looks two cells deep.
    fn walk_arm(&mut self, ty: &Type, case: usize, callee: &Expr, result: &Type, special: bool) -> Arm<(Block, Expr)> {
        self.scoped(|this| {
            let outer = this.scope.variables.len();
            let deep = special && this.random.chance(50);
            let mut deeper = deep;
            let pattern =
                this.case_pattern(ty, case, &mut |this, part| match part == ty && std::mem::take(&mut deeper) {
                    true => this.case_pattern(ty, 1, &mut Self::binder),
                    false => this.binder(part),
                });
            let children = this.scope.variables[outer..].iter().filter(|known| known.ty == *ty);
            let children = children.map(|it| Recursion { callee: callee.clone(), first: Expr::name(&it.name, ty) });
            this.scope.recursions = children.collect();
            let guard = (special && !deep).then(|| this.test(0));
            let effects = if this.random.chance(15) { vec![this.assignment(0)] } else { vec![] };
            let value = match this.random.below(10) {
                0 if special => this.raise(result),
                1 | 2 if special => this.expr(result, 0),
                0..=7 if result == ty => rebuilt(&pattern, ty, this, &mut Self::rebuilt_part),
                _ => this.step(result),
            };
            Arm { pattern, guard, body: (effects, value) }
        })
    }

    fn rebuilt_part(&mut self, part: Expr) -> Expr {
        let Kind::Name(name) = &part.kind else { return part };
        self.focus = name.clone();
        let own = self.scope.recursions.iter().find(|it| matches!(&it.first.kind, Kind::Name(first) if first == name));
        match (own.cloned(), self.random.below(10)) {
            (Some(recursion), 0..=6) => self.recur(recursion, 0),
            (Some(_), 7) => self.expr(&part.ty, 0),
            (None, 0..=3) => self.expr(&part.ty, 1),
            (None, 4..=6) => self.build(&part.ty, 0),
            _ => part,
        }
    }
}
