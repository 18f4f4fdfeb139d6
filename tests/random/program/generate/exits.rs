//! Ways to leave in the middle of something: jumps inside expressions, `try e`, calls that never return, and switches
//! that catch or whose arms all jump.

use super::super::tree::{Arm, Block, Body, Expr, Header, Kind, Pattern, Stmt};
use super::super::types::{EXN, INT, OPTION, RESULT, Type};
use super::Generator;
use super::helpers::{function_of, returning};

/// `Some[payload]` or `Ok[payload]`, whichever the type has.
fn success(payload: Expr, ty: &Type) -> Expr {
    Expr::construct(if matches!(ty, Type::Named(OPTION, _)) { "Some" } else { "Ok" }, payload, ty)
}

fn failure(ty: &Type) -> Expr {
    match ty {
        Type::Named(OPTION, _) => Kind::Construct("None".into(), None).typed(ty),
        _ => Expr::construct("Err", Expr::text("failed"), ty),
    }
}

/// A statement from `Generator::jump`, as an expression of any type.
fn as_value(jump: Stmt, ty: &Type) -> Expr {
    match jump {
        Stmt::Expr(raise) => raise.kind.typed(ty),
        jump => Kind::Jump(Box::new(jump)).typed(ty),
    }
}

impl Generator {
    /// An expression may end up in a loop's header or a switch, where a jump with no label would be refused or would
    /// mean another loop. So only the loops that have labels can be left from inside it.
    pub fn inside_expression<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            this.scope.loops.retain(Option::is_some);
            make(this)
        })
    }

    pub fn value_or_jump(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        let jump = self.inside_expression(Self::jump)?;
        Some(self.test(0).choose(self.expr(ty, depth), as_value(jump, ty)))
    }

    /// Jumps if the condition holds: from an `if`, or from among operands that are half evaluated.
    pub fn jump_when(&mut self, condition: Expr, jump: Stmt) -> Stmt {
        if self.random.chance(45) {
            return Stmt::when(condition, vec![jump]);
        }
        let other = self.subject(0);
        let leaving = match self.random.below(3) {
            0 => other.in_block(vec![Stmt::when(condition, vec![jump])]),
            1 => Kind::Unary("!", Box::new(condition)).typed(&Type::Bool).binary("||", as_value(jump, &Type::Bool)),
            _ => {
                let jump = as_value(jump, &other.ty);
                Kind::Unary("!", Box::new(condition)).typed(&Type::Bool).choose(other, jump)
            }
        };
        self.among_operands(leaving)
    }

    /// Uses the value as an argument, in a literal, in an interpolation, or on the right of an assignment.
    fn among_operands(&mut self, value: Expr) -> Stmt {
        let ty = value.ty.clone();
        let operands = vec![self.expr(&ty, 0), value, self.expr(&ty, 0)];
        Stmt::print(match self.random.below(6) {
            0 => Expr::tuple(operands),
            1 => Kind::List(operands, None).typed(&ty.list()),
            2 => Kind::Array(operands).typed(&ty.array()),
            3 if !ty.is_generic() => self.top_level_function(&vec![ty.clone(); 3], &ty, None, 0).apply(operands),
            4 if let Some(target) = self.known(|_, known| known.assignable && known.ty == ty) => {
                return Stmt::assign(target, operands[1].clone());
            }
            _ => Kind::Interpolation(operands).typed(&Type::String),
        })
    }

    /// The option or result that `try` may take here, to give the payload.
    fn fallible(&self, payload: &Type) -> Option<Type> {
        let Some(Type::Named(union @ (OPTION | RESULT), _)) = self.scope.result else { return None };
        Some(Type::Named(union, Some(Box::new(payload.clone()))))
    }

    pub fn tried(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        let fallible = self.fallible(ty)?;
        let operand = match self.random.chance(50) {
            true => self.expr(&fallible, depth),
            false => self.test(0).choose(success(self.expr(ty, depth), &fallible), failure(&fallible)),
        };
        Some(Kind::Try(Box::new(operand)).typed(ty))
    }

    /// An option or result from a lambda that is called on the spot, and is likely to use `try`.
    pub fn attempts(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        let Type::Named(OPTION | RESULT, Some(payload)) = ty else { return None };
        let value = self.scoped(|this| {
            this.enter_function(ty);
            success(this.expr(payload, depth + 1), ty)
        });
        Some(Expr::lambda(function_of("", &[], ty, Body::Expr(value))).apply(vec![]))
    }

    /// Raises the exception through a new function whose result is `never`.
    pub fn never_call(&mut self, exception: Expr, ty: &Type) -> Expr {
        let param = self.private("v", &EXN);
        let raise = Kind::Raise(Box::new(param.clone())).typed(&Type::Never);
        let body = match self.random.chance(50) {
            true => Body::Expr(raise),
            false => Body::Block(vec![Stmt::print(Expr::text("dying")), Stmt::Expr(raise)]),
        };
        self.define("die", &[param], &Type::Never, body).call(vec![exception], ty)
    }

    /// The arms of a switch. Now and then some catch exceptions, and then the subject may be made to raise one.
    pub fn arms_and_handlers<B>(&mut self, subject: Expr, body: &mut dyn FnMut(&mut Self) -> B) -> (Expr, Vec<Arm<B>>) {
        let arms = self.arms(&subject.ty, body);
        if self.random.chance(15) { self.with_handlers(subject, arms, body) } else { (subject, arms) }
    }

    fn with_handlers<B>(
        &mut self,
        subject: Expr,
        mut arms: Vec<Arm<B>>,
        body: &mut dyn FnMut(&mut Self) -> B,
    ) -> (Expr, Vec<Arm<B>>) {
        for _ in 0..self.random.pick(&[1, 1, 2]) {
            let handler = self.arm(&EXN, body);
            let position = self.random.below(arms.len());
            arms.insert(position, Arm { pattern: Pattern::Raised(Box::new(handler.pattern)), ..handler });
        }
        let raise = self.raise(&subject.ty);
        (self.test(0).choose(subject, raise), arms)
    }

    /// A switch in a loop, whose handlers must catch what its subject raises and not what its arms do.
    pub fn handled_switch(&mut self, block: &mut Block) {
        block.push(self.repeat(Self::any_header, |this| {
            this.scope.in_arm = true;
            let mut body = |this: &mut Self| if this.random.chance(25) { this.raising(0) } else { this.statements(0) };
            let subject = this.subject(0);
            let arms = this.arms(&subject.ty, &mut body);
            let (subject, arms) = this.with_handlers(subject, arms, &mut body);
            vec![Stmt::Switch(subject, arms)]
        }));
    }

    /// A switch whose arms all jump, in an `if` or in an arm of another switch that is not left in every way.
    pub fn nested_jumping_switch(&mut self) -> Stmt {
        if self.random.chance(40) {
            return Stmt::when(self.test(0), vec![self.jumping_switch()]);
        }
        let (subject, mut nests) = (self.switch_subject(0), false);
        let arms = self.arms(&subject.ty, &mut |this| {
            nests = !nests;
            vec![if nests { this.jumping_switch() } else { Stmt::print(this.subject(0)) }]
        });
        Stmt::Switch(subject, arms)
    }

    fn jumping_switch(&mut self) -> Stmt {
        let subject = self.subject(0);
        let arms = self.arms(&subject.ty, &mut |this| {
            this.scope.in_arm = true;
            let mark = this.random.chance(50).then(|| Stmt::print(this.small(0, 99)));
            mark.into_iter().chain([this.jump().unwrap_or_else(|| Stmt::Expr(this.raise(&Type::Void)))]).collect()
        });
        Stmt::Switch(subject, arms)
    }

    /// A function of loops and `try`s inside one another, which are left in a different way on each turn.
    pub fn ways_out(&mut self, block: &mut Block) {
        let result = self.any_type();
        let result = self.random.pick(&[result.clone(), result.clone(), result.clone().option(), result.or_error()]);
        let turn = self.private("v", &INT);
        let body = self.scoped(|this| {
            this.enter_function(&result);
            this.bind(turn.as_name(), &INT, true);
            returning(this.layers(turn.clone(), 3), this.expr(&result, 0))
        });
        let function = function_of(&self.fresh("leave"), &[turn], &result, body);
        let callee = self.bind(&function.name, &function.ty(), false);
        block.push(Stmt::Functions(vec![function]));
        block.extend([0, 1].map(|turn| Stmt::print(callee.clone().call(vec![self.small(turn, turn)], &result))));
    }

    fn layers(&mut self, turn: Expr, count: usize) -> Block {
        let mut block = vec![];
        if count < 2 {
            let condition = turn.clone().binary("==", self.small(0, 2));
            block.extend(self.way_out(condition));
        }
        if count > 0 && self.random.chance(if self.scope.loops.is_empty() { 70 } else { 25 }) {
            self.loop_layer(turn, count, &mut block);
        } else if count > 0 {
            let body = self.scoped(|this| this.layers(turn, count - 1));
            block.push(self.guard(body, 0));
        }
        block.push(if self.random.chance(50) { self.assignment(0) } else { Stmt::print(Expr::int(count as i128)) });
        block
    }

    /// Counts the turns up to 2, or takes them from something that must be told when the loop is over.
    fn loop_layer(&mut self, turn: Expr, count: usize, block: &mut Block) {
        let counter = self.private("n", &INT);
        let turns = self.random.chance(45).then(|| {
            let turns = self.finished_source(vec![turn.clone(), Expr::int(1), Expr::int(2)]);
            self.keep(block, turns)
        });
        let header = |this: &mut Self| match turns.clone() {
            Some(turns) => {
                Header::Each(Pattern::Bind(this.bind(counter.as_name(), &INT, true).as_name().into()), turns)
            }
            None => this.counted(counter.as_name(), turn, Expr::int(3)),
        };
        let repeat = self.repeat(header, |this| this.layers(counter.clone(), count - 1));
        block.push(match turns.and_then(|turns| Self::growth(&turns)) {
            Some(growth) => Stmt::Try { body: vec![repeat], arms: vec![], finally: Some(vec![growth]) },
            None => repeat,
        });
    }

    fn way_out(&mut self, condition: Expr) -> Option<Stmt> {
        if let Some(fallible) = self.fallible(&INT).filter(|_| self.random.chance(50)) {
            let operand = condition.choose(failure(&fallible), success(self.small(0, 9), &fallible));
            return Some(self.among_operands(Kind::Try(Box::new(operand)).typed(&INT)));
        }
        if let Some(result) = self.scope.result.clone().filter(|_| self.random.chance(20)) {
            // The call shows that it runs before any `finally` or `finish`.
            let param = self.private("v", &result);
            let body = returning(vec![Stmt::print(Expr::text("returning"))], param.clone());
            let call = self.define("announce", &[param], &result, body).apply(vec![self.expr(&result, 0)]);
            return Some(self.jump_when(condition, Stmt::Return(Some(call))));
        }
        if self.random.chance(20) {
            return Some(Stmt::when(condition, vec![self.nested_jumping_switch()]));
        }
        self.jump().map(|jump| self.jump_when(condition, jump))
    }
}
