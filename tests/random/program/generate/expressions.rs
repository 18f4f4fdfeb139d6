//! Expressions of a wanted type.

use super::super::tree::{COMPARISONS, Expr, Function, Kind, Stmt};
use super::super::types::{Constraint, EXN, INT, Type};
use super::Generator;

type Production = fn(&mut Generator, &Type, usize) -> Option<Expr>;

const PRODUCTIONS: [(usize, Production); 25] = [
    (12, |this, ty, _| this.variable_of(ty)),
    (10, |this, ty, depth| this.part(Some(ty), depth)),
    (10, |this, ty, depth| (!ty.parts().is_empty() || matches!(ty, Type::Named(..))).then(|| this.build(ty, depth))),
    (30, Generator::operation),
    (5, |this, ty, depth| Some(this.conditional(ty, depth))),
    (5, |this, ty, depth| Some(this.switch_expr(ty, depth))),
    (2, |this, ty, depth| Some(this.let_in(ty, depth))),
    (6, |this, ty, depth| Some(this.effectful(ty, depth))),
    (12, Generator::call_closure),
    (12, Generator::call_method),
    (8, Generator::call_existing),
    (5, Generator::call_library),
    (4, Generator::call_new),
    (10, Generator::call_container),
    (25, Generator::recursive_call),
    (6, Generator::function_value),
    (6, Generator::widened),
    (4, Generator::changed_copy),
    (6, |this, ty, depth| Some(this.do_block(ty, depth))),
    (4, Generator::value_or_jump),
    (30, Generator::tried),
    (3, Generator::attempts),
    (14, Generator::call_trait),
    (2, Generator::folded),
    (1, |this, ty, depth| Some(this.piped_into_lambda(ty, depth))),
];

impl Generator {
    pub fn expr(&mut self, ty: &Type, depth: usize) -> Expr {
        self.budget -= 1;
        if depth == 0 || self.budget <= -10 {
            let found = match self.random.below(20) {
                0..=2 => self.part(Some(ty), 0),
                3..=15 => self.variable_of(ty),
                _ => None,
            };
            return found.unwrap_or_else(|| self.build(ty, 0));
        }
        loop {
            if let Some(expr) = self.random.weighted(&PRODUCTIONS).and_then(|make| make(self, ty, depth - 1)) {
                return expr;
            }
        }
    }

    /// A value of any type, and most often one that is at hand.
    pub fn subject(&mut self, depth: usize) -> Expr {
        let at_hand = self.known(|_, known| !matches!(known.ty, Type::Bounded(..) | Type::Function(..)));
        match (at_hand, self.random.below(10)) {
            (Some(variable), 0..=4) => variable,
            (Some(variable), 5 | 6) => self.expr(&variable.ty, depth),
            _ => {
                let ty = self.any_type();
                self.expr(&ty, depth)
            }
        }
    }

    fn operation(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        Some(match ty {
            Type::Bool => self.test(depth),
            Type::Char if self.random.chance(50) => {
                let text = self.expr(&Type::String, depth);
                self.element(text, depth)
            }
            Type::Char => self.expr(&INT, depth).binary("&", Expr::int(15)).binary("+", Expr::int(97)).convert(ty),
            Type::String if self.random.chance(50) => self.expr(ty, depth).binary("+", self.expr(ty, depth)),
            Type::String => {
                Kind::Interpolation(vec![self.insertion(depth), Expr::text(":"), self.insertion(depth)]).typed(ty)
            }
            Type::Number(_) if self.random.chance(25) => self.measure(ty, depth),
            _ if self.operators(ty).is_empty() => return None,
            _ => self.arithmetic(ty, depth),
        })
    }

    /// A number that comes from a value of another type.
    fn measure(&mut self, ty: &Type, depth: usize) -> Expr {
        let mut source = self.subject(depth);
        if self.random.chance(25) {
            let other = self.number_type();
            source = self.expr(&other, depth);
        }
        match source.ty.clone() {
            Type::Number(_) => source,
            Type::Char => source.convert(&INT),
            Type::String | Type::Container(..) => source.field("length", &INT),
            own if self.program.declarations.has_instance(&own, "counted") => source.field("length", &INT),
            Type::Array(_) => source.field(self.random.pick(&["length", "length", "low", "high"]), &INT),
            other if self.program.declarations.satisfies(&other, Constraint::Ordered) => {
                let arguments = vec![source, self.expr(&other, depth)];
                self.signature("compare").call(arguments, &INT)
            }
            _ => self.expr(&INT, depth),
        }
        .convert(ty)
    }

    /// The commoner ones come more than once.
    pub fn operators(&self, ty: &Type) -> &'static [&'static str] {
        let declarations = &self.program.declarations;
        if declarations.satisfies(ty, Constraint::Integer) {
            &["+", "+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "^", "<<", ">>"]
        } else if declarations.satisfies(ty, Constraint::Number) || declarations.has_instance(ty, "multiplicative") {
            &["+", "-", "*", "/"]
        } else if declarations.has_instance(ty, "additive") {
            &["+", "-"]
        } else if *ty == Type::String {
            &["+"]
        } else {
            &[]
        }
    }

    pub fn operator(&mut self, ty: &Type) -> Option<&'static str> {
        self.random.any(self.operators(ty))
    }

    pub fn right_operand(&mut self, operator: &str, ty: &Type, depth: usize) -> Expr {
        match operator {
            "<<" | ">>" => {
                let count = self.integer_type();
                self.expr(&count, depth)
            }
            "/" | "%" if matches!(ty, Type::Number(number) if number.least() < 0) && self.random.chance(20) => {
                let minus_one = Expr::whole(-1, ty);
                if self.random.chance(60) { self.disguise(minus_one) } else { minus_one }
            }
            _ => self.expr(ty, depth),
        }
    }

    pub fn arithmetic(&mut self, ty: &Type, depth: usize) -> Expr {
        let left = self.expr(ty, depth);
        let operator = self.operator(ty).expect("a number has operators");
        if self.random.chance(12) {
            let complement = self.program.declarations.satisfies(ty, Constraint::Integer) && self.random.chance(50);
            return Kind::Unary(if complement { "~" } else { "-" }, Box::new(left)).typed(ty);
        }
        left.binary(operator, self.right_operand(operator, ty, depth))
    }

    pub fn test(&mut self, depth: usize) -> Expr {
        match self.random.below(10) {
            0 => Kind::Unary("!", Box::new(self.expr(&Type::Bool, depth + 1))).typed(&Type::Bool),
            1 | 2 if depth > 0 => {
                let operator = self.random.pick(&["&&", "||"]);
                self.expr(&Type::Bool, depth).binary(operator, self.expr(&Type::Bool, depth))
            }
            _ => {
                let mut left = self.subject(depth);
                if !self.program.declarations.satisfies(&left.ty, Constraint::Equality) {
                    left = self.expr(&INT, depth);
                }
                let ordered = self.program.declarations.satisfies(&left.ty, Constraint::Ordered);
                let operator = self.random.pick(&COMPARISONS[..if ordered { 6 } else { 2 }]);
                if self.random.chance(70) {
                    self.focus.clear();
                }
                let right =
                    if self.random.chance(40) { self.build(&left.ty, depth) } else { self.expr(&left.ty, depth) };
                left.binary(operator, right)
            }
        }
    }

    pub fn raise(&mut self, ty: &Type) -> Expr {
        let exception = self.exception();
        if self.random.chance(20) { self.never_call(exception, ty) } else { Kind::Raise(Box::new(exception)).typed(ty) }
    }

    /// Most often the program's latest exception, so that raises and handlers meet.
    fn exception(&mut self) -> Expr {
        if let Some(caught) = self.variable_of(&EXN) {
            return caught;
        }
        let exceptions = self.program.declarations.members(&EXN);
        let exception = self.likely_exception(&exceptions);
        let payload = (exception.ty != Type::Void).then(|| Box::new(self.expr(&exception.ty, 0)));
        Kind::Construct(exception.name, payload).typed(&EXN)
    }

    pub fn likely_exception<T: Clone>(&mut self, exceptions: &[T]) -> T {
        if self.random.chance(55) { exceptions[exceptions.len() - 1].clone() } else { self.random.pick(exceptions) }
    }

    fn conditional(&mut self, ty: &Type, depth: usize) -> Expr {
        let (condition, then) = (self.test(depth), self.expr(ty, depth));
        condition.choose(then, if self.random.chance(12) { self.raise(ty) } else { self.expr(ty, depth) })
    }

    pub fn switch_expr(&mut self, ty: &Type, depth: usize) -> Expr {
        let subject = self.switch_subject(depth);
        let (subject, arms) = self.arms_and_handlers(subject, &mut |this| this.expr(ty, depth));
        Kind::Switch(Box::new(subject), arms).typed(ty)
    }

    fn let_in(&mut self, ty: &Type, depth: usize) -> Expr {
        let value = self.subject(depth + 1);
        self.scoped(|this| {
            let pattern = this.sure_pattern(&value.ty);
            Kind::Let(pattern, Box::new(value), Box::new(this.expr(ty, depth))).typed(ty)
        })
    }

    /// `value |> (fun (x) => ...)`, where the lambda learns the type of its parameter from the value.
    fn piped_into_lambda(&mut self, ty: &Type, depth: usize) -> Expr {
        let value = self.subject(depth);
        let lambda = Function { terse: true, ..self.function(std::slice::from_ref(&value.ty), ty, depth) };
        Kind::Call { callee: Box::new(Expr::lambda(lambda)), arguments: vec![value], piped: true }.typed(ty)
    }

    /// An operand that assigns or prints, in a closure, before it gives its value.
    pub fn effectful(&mut self, ty: &Type, depth: usize) -> Expr {
        self.scoped(|this| {
            this.enter_function(ty);
            let effect =
                if this.random.chance(75) { this.assignment(depth.min(1)) } else { Stmt::print(this.subject(0)) };
            this.expr(ty, depth).after(effect)
        })
    }

    /// Most often it assigns the variable in focus, which the expression around it has just read or soon will.
    fn do_block(&mut self, ty: &Type, depth: usize) -> Expr {
        self.inside_expression(|this| {
            let block = if this.random.chance(55) { vec![this.assignment(0)] } else { this.statement(depth.min(1)) };
            this.expr(ty, depth).in_block(block)
        })
    }
}
