//! Makes a failing program smaller, one edit at a time, for as long as it still fails.

use crate::program::evaluate::evaluate;
use crate::program::tree::{Arm, Block, Body, Expr, Function, Header, Instance, Kind, Program, Stmt};
use crate::program::types::{Declarations, EXCEPTIONS, PREDECLARED_EXCEPTIONS, PREDECLARED_TYPES, Type};

pub fn shrink(mut program: Program, mut still_fails: impl FnMut(&Program) -> bool) -> Program {
    let mut size = program.to_string().len();
    // Whole statements go first, since most of a program usually has nothing to do with its fault.
    for expressions in [false, true, true] {
        let mut next = 0;
        loop {
            let mut smaller = program.clone();
            if (Editor { skip: next, expressions, declarations: &program.declarations }).program(&mut smaller).is_some()
            {
                break;
            }
            drop_unused(&mut smaller);
            let text = smaller.to_string();
            if text.len() < size && evaluate(&smaller).is_ok() && still_fails(&smaller) {
                (program, size) = (smaller, text.len());
            } else {
                next += 1;
            }
        }
    }
    program
}

fn drop_unused(program: &mut Program) {
    loop {
        let text = program.to_string();
        let used =
            |name: &str| text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| *word == name).count() > 1;
        program.functions.retain(|function| used(&function.name));
        program.traits.retain(|declared| used(&declared.name));
        program.globals.retain(|global| used(&global.name));
        let declarations = &mut program.declarations.0;
        let own = declarations[EXCEPTIONS].members.split_off(PREDECLARED_EXCEPTIONS);
        declarations[EXCEPTIONS].members.extend(own.into_iter().filter(|exception| used(&exception.name)));
        for declaration in declarations.iter_mut() {
            declaration.methods.retain(|(_, method)| used(&method.name));
        }
        for declaration in &mut declarations[PREDECLARED_TYPES..] {
            // Types refer to declarations by position, so an unused one stays, with no name.
            if !used(&declaration.name) && !declaration.members.iter().any(|member| used(&member.name)) {
                declaration.name.clear();
            }
        }
        if program.to_string() == text {
            return;
        }
    }
}

/// Makes one edit, after passing over `skip` others. Its methods give `None` once the edit is made.
struct Editor<'p> {
    skip: usize,
    expressions: bool,
    declarations: &'p Declarations,
}

impl Editor<'_> {
    fn offer(&mut self, edit: impl FnOnce()) -> Option<()> {
        self.skip = self.skip.checked_sub(1).or_else(|| {
            edit();
            None
        })?;
        Some(())
    }

    fn program(&mut self, program: &mut Program) -> Option<()> {
        self.block(&mut program.main)?;
        program.functions.iter_mut().rev().try_for_each(|function| self.function(function))?;
        let mut methods = program.declarations.0.iter_mut().flat_map(|class| &mut class.methods);
        methods.try_for_each(|(_, method)| self.function(method))?;
        program.traits.iter_mut().try_for_each(|declared| {
            self.instances(&mut declared.instances)?;
            declared.defaults.iter_mut().try_for_each(|function| self.function(function))
        })?;
        program.declarations.0.iter_mut().try_for_each(|declaration| self.instances(&mut declaration.instances))?;
        program.globals.iter_mut().filter_map(|global| global.value.as_mut()).try_for_each(|value| self.expr(value))
    }

    fn instances(&mut self, instances: &mut Vec<Instance>) -> Option<()> {
        for at in (0..instances.len()).rev() {
            self.offer(|| drop(instances.remove(at)))?;
        }
        instances.iter_mut().flat_map(|instance| &mut instance.functions).try_for_each(|it| self.function(it))
    }

    fn function(&mut self, function: &mut Function) -> Option<()> {
        if let Some(plain) = Expr::simplest(&function.result, self.declarations) {
            self.offer(|| function.body = Body::Expr(plain))?;
        }
        match &mut function.body {
            Body::Expr(body) => self.expr(body),
            Body::Block(body) => self.block(body),
        }
    }

    fn block(&mut self, block: &mut Block) -> Option<()> {
        for at in (0..block.len()).rev() {
            self.offer(|| drop(block.remove(at)))?;
        }
        for at in 0..block.len() {
            for inner in contents(&mut block[at]).0.into_iter().map(|inner| inner.clone()).collect::<Vec<_>>() {
                self.offer(|| drop(block.splice(at..=at, inner)))?;
            }
            self.statement(&mut block[at])?;
        }
        Some(())
    }

    fn statement(&mut self, statement: &mut Stmt) -> Option<()> {
        match statement {
            Stmt::Functions(group) => group.iter_mut().try_for_each(|function| self.function(function))?,
            Stmt::Switch(_, arms) => self.arms(arms)?,
            Stmt::Try { arms, finally, .. } => {
                if arms.len() + usize::from(finally.is_some()) > 1 {
                    self.offer(|| finally.take().map_or_else(|| drop(arms.pop()), drop))?;
                }
                self.arms(arms)?;
            }
            Stmt::Assign { target, .. } => self.operands(target)?,
            Stmt::Expr(call) => self.operands(call)?,
            _ => {}
        }
        let (blocks, exprs) = contents(statement);
        blocks.into_iter().try_for_each(|block| self.block(block))?;
        exprs.into_iter().try_for_each(|expr| self.expr(expr))
    }

    /// The last arm stays, since it is usually the one that makes a switch complete.
    fn arms<B>(&mut self, arms: &mut Vec<Arm<B>>) -> Option<()> {
        for at in 0..arms.len().saturating_sub(1) {
            self.offer(|| drop(arms.remove(at)))?;
        }
        arms.iter_mut().filter(|arm| arm.guard.is_some()).try_for_each(|arm| {
            self.offer(|| arm.guard = None)?;
            self.expr(arm.guard.as_mut()?)
        })
    }

    fn expr(&mut self, expr: &mut Expr) -> Option<()> {
        if self.expressions {
            let ty = expr.ty.clone();
            let alike = operands(expr).into_iter().filter(|operand| operand.ty == ty).map(|operand| operand.clone());
            for plainer in Expr::simplest(&ty, self.declarations).into_iter().chain(alike).collect::<Vec<_>>() {
                self.offer(|| *expr = plainer)?;
            }
        }
        self.operands(expr)
    }

    fn operands(&mut self, expr: &mut Expr) -> Option<()> {
        match &mut expr.kind {
            Kind::Lambda(function) => self.function(function)?,
            Kind::Switch(_, arms) => self.arms(arms)?,
            Kind::Do(block, _) => self.block(block)?,
            Kind::Jump(jump) => self.statement(jump)?,
            Kind::List(items, None) | Kind::Array(items) | Kind::Interpolation(items) if self.expressions => {
                (0..items.len()).try_for_each(|at| self.offer(|| drop(items.remove(at))))?;
            }
            // The parts of a tuple that is assigned to are targets, and must stay so.
            Kind::Tuple(parts) if parts.iter().any(|part| matches!(&part.kind, Kind::Name(name) if name == "_")) => {
                return Some(());
            }
            // Whatever is printed may give way to an operand of any type.
            Kind::Call { callee, arguments, .. } if matches!(&callee.kind, Kind::Name(name) if name == "println") => {
                let inner: Vec<_> = operands(&mut arguments[0]).into_iter().map(|operand| operand.clone()).collect();
                for operand in
                    inner.into_iter().filter(|operand| self.expressions && operand.ty != Type::Void).collect::<Vec<_>>()
                {
                    self.offer(|| arguments[0] = operand)?;
                }
            }
            _ => {}
        }
        operands(expr).into_iter().try_for_each(|operand| self.expr(operand))
    }
}

/// The blocks of a statement, and those of its expressions that any other of the same type could replace.
fn contents(statement: &mut Stmt) -> (Vec<&mut Block>, Vec<&mut Expr>) {
    match statement {
        Stmt::Declare(variable) => (vec![], variable.value.iter_mut().collect()),
        Stmt::Let { value, otherwise, .. } => (otherwise.iter_mut().collect(), vec![value]),
        Stmt::Assign { value, .. } | Stmt::Return(Some(value)) => (vec![], vec![value]),
        Stmt::If { condition, then, otherwise } => (vec![then, otherwise], vec![&mut condition.value]),
        Stmt::Loop { header, body, .. } => match header {
            Header::While(condition) => (vec![body], vec![&mut condition.value]),
            Header::DoWhile(only) | Header::Each(_, only) => (vec![body], vec![only]),
            Header::For { start: first, condition: second, .. } | Header::Range { low: first, high: second, .. } => {
                (vec![body], vec![first, second])
            }
            Header::Often => (vec![body], vec![]),
        },
        Stmt::Switch(subject, arms) => (arms.iter_mut().map(|arm| &mut arm.body).collect(), vec![subject]),
        Stmt::Try { body, arms, finally } => {
            ([body].into_iter().chain(arms.iter_mut().map(|arm| &mut arm.body)).chain(finally).collect(), vec![])
        }
        _ => (vec![], vec![]),
    }
}

fn operands(expr: &mut Expr) -> Vec<&mut Expr> {
    match &mut expr.kind {
        Kind::Interpolation(parts) | Kind::Tuple(parts) | Kind::Array(parts) => parts.iter_mut().collect(),
        Kind::List(items, rest) => items.iter_mut().chain(rest.as_deref_mut()).collect(),
        Kind::Fields(base, fields) => {
            base.as_deref_mut().into_iter().chain(fields.iter_mut().map(|(_, value)| value)).collect()
        }
        Kind::Call { callee, arguments, .. } => {
            let computed = (!matches!(callee.kind, Kind::Name(_))).then_some(&mut **callee);
            computed.into_iter().chain(arguments).collect()
        }
        Kind::Construct(_, Some(only))
        | Kind::Field(only, _)
        | Kind::Method(only, _)
        | Kind::Unary(_, only)
        | Kind::Convert(only)
        | Kind::Widen(only)
        | Kind::Do(_, only)
        | Kind::Try(only)
        | Kind::Formatted(only, _)
        | Kind::Raise(only) => vec![only],
        Kind::Index(first, second) | Kind::Binary(_, first, second) | Kind::Let(_, first, second) => {
            vec![first, second]
        }
        Kind::Conditional(condition, then, otherwise) => vec![condition, then, otherwise],
        Kind::Switch(subject, arms) => {
            [&mut **subject].into_iter().chain(arms.iter_mut().map(|arm| &mut arm.body)).collect()
        }
        _ => vec![],
    }
}
