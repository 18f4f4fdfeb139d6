//! Statements. One choice may give several, such as a counter and the loop that uses it.

use super::super::tree::{Arm, Block, Body, Condition, Expr, Function, Header, Kind, Literal, Pattern, Stmt, Variable};
use super::super::types::{Container, EXN, INT, Number, Type};
use super::Generator;

type Production = fn(&mut Generator, usize) -> Option<Block>;

const SIMPLE: [(usize, Production); 9] = [
    (14, |this, depth| Some(vec![this.declaration(depth)])),
    (22, |this, depth| Some(vec![this.assignment(depth)])),
    (14, |this, depth| Some(vec![Stmt::print(this.subject(depth))])),
    (4, |this, depth| Some(vec![this.let_statement(depth)])),
    (4, Generator::tuple_assignment),
    (6, Generator::call_statement),
    (8, Generator::conditional_jump),
    (2, |this, depth| Some(vec![Stmt::discard(this.subject(depth))])),
    (2, Generator::unused_element),
];

const COMPOUND: [(usize, Production); 8] = [
    (10, |this, depth| Some(vec![this.if_statement(depth)])),
    (12, |this, depth| Some(this.any_loop(depth))),
    (8, |this, depth| Some(vec![this.switch_statement(depth)])),
    (7, |this, depth| Some(vec![this.try_statement(depth)])),
    (5, |this, depth| Some(this.nested_function(depth))),
    (3, Generator::let_else),
    (2, Generator::late_initialisation),
    (3, |this, _| Some(vec![this.nested_jumping_switch()])),
];

impl Generator {
    pub fn statement(&mut self, depth: usize) -> Block {
        self.budget -= 1;
        let compound = depth > 0 && self.budget > 0 && self.random.chance(45);
        let (productions, depth) =
            if compound { (&COMPOUND[..], depth - 1) } else { (&SIMPLE[..], (depth + 1).min(2)) };
        loop {
            if let Some(block) = self.random.weighted(productions).and_then(|make| make(self, depth)) {
                return block;
            }
        }
    }

    /// Leaves what they declare in scope. The last one does something.
    pub fn statements(&mut self, depth: usize) -> Block {
        let count = if self.budget > 0 { self.random.pick(&[1, 1, 2, 2, 3]) } else { 1 };
        let mut block: Block = (0..count).flat_map(|_| self.statement(depth)).collect();
        if matches!(block.last(), Some(Stmt::Declare(_) | Stmt::Let { .. })) {
            block.push(Stmt::print(self.subject(0)));
        }
        block
    }

    pub fn block(&mut self, depth: usize) -> Block {
        self.scoped(|this| this.statements(depth))
    }

    pub fn variable(&mut self, ty: Type, depth: usize) -> Variable {
        let name = self.fresh("v");
        let has_zero = self.program.declarations.has_zero(&ty);
        if has_zero && self.random.chance(12) {
            let low = self.random.between(-2, 2);
            let bounded = Type::Bounded(Box::new(ty.clone()), low, low + self.random.between(2, 4));
            return Variable {
                name,
                ty: if self.random.chance(50) { bounded } else { ty },
                value: None,
                constant: false,
            };
        }
        Variable { name, value: Some(self.expr(&ty, depth)), ty, constant: self.random.chance(8) }
    }

    pub fn declaration(&mut self, depth: usize) -> Stmt {
        let ty = if self.random.chance(12) { self.compound_type() } else { self.any_type() };
        let mut variable = self.variable(ty, depth);
        if self.random.chance(8)
            && let Some(Expr { kind: Kind::Name(earlier), .. }) =
                self.known(|_, it| it.assignable && it.ty == variable.ty)
        {
            variable.name = earlier;
        }
        self.bind(&variable.name, &variable.ty, !variable.constant);
        Stmt::Declare(variable)
    }

    /// Declares a variable for the value at the end of a block, and gives its name.
    pub fn keep(&mut self, block: &mut Block, value: Expr) -> Expr {
        let name = self.fresh("v");
        let variable = self.bind(&name, &value.ty, true);
        block.push(Stmt::declare(&name, value));
        variable
    }

    fn let_statement(&mut self, depth: usize) -> Stmt {
        let value = self.switch_subject(depth);
        Stmt::Let { pattern: self.sure_pattern(&value.ty), value, otherwise: None }
    }

    pub fn assignment(&mut self, depth: usize) -> Stmt {
        match self.target(depth.saturating_sub(1)) {
            Some(target) => self.assignment_to(target, depth),
            None => Stmt::print(self.subject(depth)),
        }
    }

    /// Prints the target instead, if it cannot be assigned.
    pub fn assignment_to(&mut self, target: Expr, depth: usize) -> Stmt {
        if !self.is_assignable(&target) {
            return Stmt::print(target);
        }
        let ty = target.ty.clone();
        match self.operator(&ty).filter(|_| self.random.chance(60)) {
            Some(operator @ ("+" | "-")) if matches!(ty, Type::Number(_)) && self.random.chance(25) => {
                Stmt::update(target, operator, Expr::whole(1, &ty))
            }
            Some(operator) => Stmt::update(target, operator, self.right_operand(operator, &ty, depth)),
            None if depth == 0 => Stmt::assign(target, self.build(&ty, 0)),
            None => Stmt::assign(target, self.expr(&ty, depth)),
        }
    }

    fn tuple_assignment(&mut self, depth: usize) -> Option<Block> {
        let first = self.target(depth - 1)?;
        self.focus.clear();
        // To assign part of a record variable and then all of it is refused, since the part is never read.
        let is_whole_record =
            |this: &Self, it: &Expr| !it.as_name().is_empty() && this.program.declarations.is_record(&it.ty);
        let mut second =
            self.target(depth - 1).filter(|second| second.ty == first.ty || !is_whole_record(self, second))?;
        if first.ty == second.ty && self.random.chance(60) {
            return Some(vec![Stmt::assign(
                Expr::tuple(vec![first.clone(), second.clone()]),
                Expr::tuple(vec![second, first]),
            )]);
        }
        if self.random.chance(20) {
            second = Expr::tuple(vec![Expr::name("_", &self.any_type()), second]);
        }
        let target = Expr::tuple(vec![first, second]);
        let value = if self.random.chance(75) { self.build(&target.ty, depth) } else { self.expr(&target.ty, depth) };
        Some(vec![Stmt::assign(target, value)])
    }

    fn call_statement(&mut self, depth: usize) -> Option<Block> {
        let call = match self.random.below(7) {
            0 => self.call_new(&Type::Void, depth - 1)?,
            1 => self.call_existing(&Type::Void, depth - 1)?,
            2 if self.budget > 0 => self.call_library(&Type::Void, depth - 1)?,
            3 => self.call_container(&Type::Void, depth - 1)?,
            _ => {
                let callee = self.known(|_, known| matches!(known.ty, Type::Function(..)))?;
                self.call(callee, depth - 1)
            }
        };
        Some(vec![Stmt::Expr(call)])
    }

    /// An element whose value goes unused. Its bounds are checked all the same.
    fn unused_element(&mut self, _: usize) -> Option<Block> {
        let owner = self.known(|_, known| matches!(known.ty, Type::Array(_) | Type::String))?;
        let element = owner.index(self.small(-1, 4));
        Some(vec![match self.random.below(3) {
            0 => Stmt::discard(element),
            1 => Stmt::declare(&self.fresh("unused"), element),
            _ => {
                let pattern = Pattern::Tuple(vec![Pattern::Wildcard, self.binder(&INT)]);
                Stmt::Let { pattern, value: Expr::tuple(vec![element, self.small(0, 9)]), otherwise: None }
            }
        }])
    }

    pub fn conditional_jump(&mut self, _: usize) -> Option<Block> {
        let (jump, condition) = (self.jump()?, self.test(0));
        Some(vec![self.jump_when(condition, jump)])
    }

    /// A way out of the current block.
    pub fn jump(&mut self) -> Option<Stmt> {
        let target = self.random.any(&self.scope.loops);
        match (self.random.below(10), target) {
            (0..=6, Some(label)) => {
                let innermost = self.scope.loops.last().cloned()?;
                let label = if label.is_some() { label } else { innermost };
                let leaves = self.random.chance(50) && (label.is_some() || !self.scope.in_arm);
                Some(if leaves { Stmt::Break(label) } else { Stmt::Continue(label) })
            }
            (8 | 9, _) => Some(Stmt::Expr(self.raise(&Type::Void))),
            _ => self.scope.result.clone().map(|ty| Stmt::Return((ty != Type::Void).then(|| self.expr(&ty, 1)))),
        }
    }

    fn let_else(&mut self, depth: usize) -> Option<Block> {
        let otherwise = Some(vec![self.jump()?]);
        let value = self.switch_subject(depth);
        let mut block = vec![Stmt::Let { pattern: self.pattern(&value.ty, 1), value, otherwise }];
        block.extend(self.statement(0));
        Some(block)
    }

    fn late_initialisation(&mut self, depth: usize) -> Option<Block> {
        // Not in `main`, where the `if` might later be put in a `try`, and leave the variable unassigned.
        self.scope.result.as_ref()?;
        let (name, ty) = (self.fresh("v"), self.any_type());
        let condition = Condition { pattern: None, value: self.test(depth) };
        let [then, otherwise] = [(); 2].map(|()| vec![Stmt::assign(Expr::name(&name, &ty), self.expr(&ty, 1))]);
        self.bind(&name, &ty, true);
        let variable = Variable { name, ty, value: None, constant: false };
        Some(vec![Stmt::Declare(variable), Stmt::If { condition, then, otherwise }])
    }

    fn if_statement(&mut self, depth: usize) -> Stmt {
        let (condition, then) = self.scoped(|this| {
            let condition = if this.random.chance(30) {
                let value = this.switch_subject(depth);
                Condition { pattern: Some(this.pattern(&value.ty, 2)), value }
            } else {
                Condition { pattern: None, value: this.test(depth.min(1)) }
            };
            (condition, this.statements(depth))
        });
        Stmt::If { condition, then, otherwise: if self.random.chance(50) { self.block(depth) } else { vec![] } }
    }

    fn arm_body(&mut self, depth: usize) -> Block {
        self.scope.in_arm = true;
        self.statements(depth)
    }

    pub fn switch_statement(&mut self, depth: usize) -> Stmt {
        let subject = self.switch_subject(depth);
        let (subject, arms) = self.arms_and_handlers(subject, &mut |this| this.arm_body(depth));
        Stmt::Switch(subject, arms)
    }

    /// Statements of which one is likely to raise, perhaps some calls down.
    pub fn raising(&mut self, depth: usize) -> Block {
        self.scoped(|this| {
            let mut block = this.statement(depth.saturating_sub(1));
            let fault = match this.random.below(8) {
                0 => Stmt::print(this.expr(&INT, 1).binary("/", this.small(0, 1))),
                1 | 2 if depth > 0 => return [block, this.through_call(depth - 1)].concat(),
                3 | 4 => this.jump().unwrap_or_else(|| Stmt::Expr(this.raise(&Type::Void))),
                _ => Stmt::Expr(this.raise(&Type::Void)),
            };
            block.push(if this.random.chance(60) { Stmt::when(this.test(0), vec![fault]) } else { fault });
            block
        })
    }

    /// Hands a closure that raises to a function, and goes on if that returns.
    fn through_call(&mut self, depth: usize) -> Block {
        let name = self.random.pick(&["List::iter", "Array::iter"]);
        let element = self.any_type();
        let source =
            self.build(&if name == "List::iter" { element.clone().list() } else { element.clone().array() }, 0);
        let visit = self.scoped(|this| {
            this.enter_function(&Type::Void);
            let params = this.params(&[element]);
            let body = Body::Block(this.raising(depth));
            Function { name: String::new(), params, result: Type::Void, body, terse: true }
        });
        vec![Stmt::Expr(self.signature(name).call(vec![source, Expr::lambda(visit)], &Type::Void)), self.assignment(0)]
    }

    pub fn try_statement(&mut self, depth: usize) -> Stmt {
        let body = match self.random.below(4) {
            0 => self.block(depth + 1),
            1 if depth > 0 => vec![self.try_statement(depth - 1), self.assignment(0)],
            _ => self.raising(depth + 1),
        };
        self.guard(body, depth)
    }

    /// Gives a `try` body its handlers, its `finally`, or both.
    pub fn guard(&mut self, body: Block, depth: usize) -> Stmt {
        let mut arms: Vec<_> =
            (0..self.random.pick(&[0, 0, 1, 1, 2])).map(|_| self.arm(&EXN, &mut |this| this.arm_body(0))).collect();
        if self.random.chance(10) {
            arms.push(self.scoped(|this| Arm {
                pattern: this.sure_pattern(&EXN),
                guard: None,
                body: this.arm_body(0),
            }));
        }
        let finally = (arms.is_empty() || self.random.chance(35)).then(|| {
            self.scoped(|this| {
                this.scope.result = None;
                this.scope.loops.clear();
                this.statements(depth.min(1))
            })
        });
        Stmt::Try { body, arms, finally }
    }

    fn nested_function(&mut self, depth: usize) -> Block {
        let params: Vec<_> = (0..self.random.below(3)).map(|_| self.any_type()).collect();
        let result = if self.random.chance(25) { Type::Void } else { self.any_type() };
        let function = Function { name: self.fresh("inner"), ..self.function(&params, &result, depth) };
        let callee = self.bind(&function.name, &function.ty(), false);
        let call = self.call(callee, 1);
        vec![Stmt::Functions(vec![function]), if result == Type::Void { Stmt::Expr(call) } else { Stmt::print(call) }]
    }

    /// `header` brings the loop's variables into scope.
    pub fn repeat(&mut self, header: impl FnOnce(&mut Self) -> Header, body: impl FnOnce(&mut Self) -> Block) -> Stmt {
        self.scoped(|this| {
            let (header, label) = (header(this), this.random.chance(40).then(|| this.fresh("loop")));
            this.scope.loops.push(label.clone());
            this.scope.in_arm = false;
            Stmt::Loop { label, header, body: body(this) }
        })
    }

    /// Counts from `low` to just before `end`, in one of the ways to say so.
    pub fn counted(&mut self, counter: &str, low: Expr, end: Expr) -> Header {
        let (variable, one) = (self.bind(counter, &low.ty, true), Expr::whole(1, &low.ty));
        let counter = counter.to_string();
        let step = |operator, by| Box::new(Stmt::update(variable.clone(), operator, by));
        match self.random.below(8) {
            0..=2 => Header::Range { counter, low, high: end, inclusive: false },
            3 => Header::Range { counter, low, high: end.binary("-", one), inclusive: true },
            4 => {
                let start = end.binary("-", one.clone());
                Header::For { counter, start, step: step("-", one), condition: variable.binary(">=", low) }
            }
            _ => {
                let by = Expr::whole(self.random.pick(&[1, 1, 1, 2]), &low.ty);
                Header::For { counter, start: low, step: step("+", by), condition: variable.binary("<", end) }
            }
        }
    }

    pub fn is_iterable(&self, ty: &Type) -> bool {
        match ty {
            Type::List(_) | Type::Array(_) | Type::Bounded(..) | Type::String => true,
            Type::Container(kind, _) => !matches!(kind, Container::Heap | Container::Buffer),
            _ => self.program.declarations.has_instance(ty, "iterable"),
        }
    }

    pub fn any_header(&mut self) -> Header {
        let counter = self.fresh("n");
        match self.random.below(10) {
            0..=3 => {
                let (low, end) = (self.small(-1, 1), self.small(2, 4));
                self.counted(&counter, low, end)
            }
            4 => {
                let edge = self.random.pick(&[Number::Int.least(), Number::Int.greatest() - 2]);
                let (low, high) = (self.small(edge, edge + 1), self.small(edge, edge + 2));
                self.bind(&counter, &INT, true);
                Header::Range { counter, low, high, inclusive: self.random.chance(70) }
            }
            5 if self.budget > 10 => {
                let chain = self.chain(1, 0);
                Header::Each(self.sure_pattern(&chain.ty.item()), chain)
            }
            _ => {
                let at_hand = self.known(|this, known| this.is_iterable(&known.ty));
                let source = at_hand.filter(|_| self.random.chance(75)).unwrap_or_else(|| {
                    let element = self.any_type();
                    let ty = if self.random.chance(50) { element.list() } else { element.array() };
                    self.expr(&ty, 1)
                });
                Header::Each(self.sure_pattern(&source.ty.item()), source)
            }
        }
    }

    pub fn any_loop(&mut self, depth: usize) -> Block {
        if self.random.chance(70) {
            return vec![self.repeat(Self::any_header, |this| this.statements(depth))];
        }
        let (name, start) = (self.fresh("left"), self.small(1, 4));
        let left = self.bind(&name, &INT, false);
        let mut body = vec![Stmt::update(left.clone(), "-", Expr::int(1))];
        let more = left.clone().binary(">", Expr::int(0));
        let header = match self.random.below(4) {
            0 => Header::DoWhile(more),
            1 => Header::While(Condition { pattern: None, value: more.binary("&&", self.expr(&Type::Bool, 1)) }),
            2 => {
                let positive = Pattern::Range(Literal::Int(1), Literal::Int(9));
                Header::While(Condition { pattern: Some(positive), value: left })
            }
            _ => {
                body.insert(0, Stmt::when(left.binary("==", Expr::int(0)), vec![Stmt::Break(None)]));
                Header::While(Condition { pattern: None, value: Kind::Literal(Literal::Bool(true)).typed(&Type::Bool) })
            }
        };
        vec![Stmt::declare(&name, start), self.repeat(|_| header, |this| [body, this.statements(depth)].concat())]
    }
}
