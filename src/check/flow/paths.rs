//! Follows the paths through one function, in one pass: variables used before they are assigned, ends that must not be
//! reached, unreachable code and unused variables. Hands each pattern that it meets to `matches`.

use super::matches::Matches;
use super::state::{State, Tracked};
use crate::check::tree::walk::Node;
use crate::check::tree::*;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::types::{ModuleId, Type, Types};

pub fn check(program: &Program, matches: &Matches, function: &Function) -> Vec<Diagnostic> {
    let mut walker = Walker {
        types: &program.types,
        module: function.module,
        matches,
        locals: &function.locals,
        usage: vec![Usage::default(); function.locals.len()],
        next_tracked: 0,
        state: State::at_start(),
        jumps: Vec::new(),
        closure: None,
        in_dead_code: false,
        diagnostics: Vec::new(),
    };
    walker.function(&function.lambda, Some((function.name, function.span)));
    walker.report_unused();
    let warns = !program.types.modules[function.module].standard;
    walker.diagnostics.retain(|diagnostic| warns || diagnostic.is_error());
    walker.diagnostics
}

#[derive(Clone, Copy, Default)]
struct Usage {
    /// Present if it starts without a value.
    tracked: Option<Tracked>,
    /// What a warning calls it, if it ought to be used.
    noun: Option<&'static str>,
    is_read: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Jump {
    Break(LoopId),
    Continue(LoopId),
}

#[derive(Clone, Copy)]
struct Closure {
    span: Span,
    /// The tracked variables before this one are declared outside it.
    first_own: Tracked,
}

struct Walker<'a> {
    types: &'a Types,
    module: ModuleId,
    matches: &'a Matches<'a>,
    locals: &'a [Local],
    usage: Vec<Usage>,
    next_tracked: Tracked,
    state: State,
    /// Jumps whose loop is still being walked.
    jumps: Vec<(Jump, State)>,
    /// The innermost closure.
    closure: Option<Closure>,
    /// Whether the statement at hand is inside one that has been reported as unreachable.
    in_dead_code: bool,
    diagnostics: Vec<Diagnostic>,
}

impl Walker<'_> {
    /// Walks one of several branches from `start`, and gives the state at its end.
    fn branch(&mut self, start: &State, walk: impl FnOnce(&mut Self)) -> State {
        self.state.clone_from(start);
        walk(self);
        self.state.take()
    }

    /// Walks two branches, of which exactly one runs.
    fn either(&mut self, first: impl FnOnce(&mut Self), second: impl FnOnce(&mut Self)) {
        let start = self.state.take();
        let after_first = self.branch(&start, first);
        self.state = after_first.join(self.branch(&start, second));
    }

    fn function(&mut self, lambda: &Lambda, name: Option<(Name, Span)>) {
        for param in &lambda.params {
            self.diagnostics.extend(self.matches.irrefutable(param, "name the parameter, and `switch` on it"));
        }
        self.block(&lambda.body);
        if self.state.is_reachable() && lambda.result != Type::VOID && lambda.result != Type::ERROR {
            self.diagnostics.push(missing_return(lambda, name));
        }
    }

    fn closure(&mut self, lambda: &Lambda, name: Option<(Name, Span)>) {
        let outside = self.state.clone();
        let outer_closure = self.closure.replace(Closure { span: lambda.span, first_own: self.next_tracked });
        if !self.state.is_reachable() {
            self.state = State::at_start();
        }
        self.function(lambda, name);
        self.closure = outer_closure;
        self.state = outside;
    }

    fn block(&mut self, statements: &[Stmt]) {
        let was_in_dead_code = self.in_dead_code;
        for statement in statements {
            self.warn_if_unreachable(statement.span);
            self.statement(statement);
        }
        self.in_dead_code = was_in_dead_code;
    }

    fn warn_if_unreachable(&mut self, span: Span) {
        if !self.state.is_reachable() && !self.in_dead_code {
            self.in_dead_code = true;
            let warning = Diagnostic::warning(span, "this code is unreachable");
            self.diagnostics.push(warning.label("every path ends before it"));
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Block(statements) => self.block(statements),
            StmtKind::Declare(local) => self.declare(*local),
            StmtKind::Let { pattern, value, otherwise } => {
                self.expr(value);
                match otherwise {
                    Some(otherwise) => self.let_else(statement.span, pattern, otherwise),
                    None => self.bind_always(pattern, "use `if (let P = e)`, `let P = e else { ... }`, or a `switch`"),
                }
            }
            StmtKind::Functions(functions) => {
                for (local, lambda) in functions {
                    let Local { name, span, .. } = self.locals[local.index()];
                    self.usage[local.index()].noun = Some("function");
                    self.closure(lambda, Some((name, span)));
                }
            }
            StmtKind::Assign { target, op, value } => {
                let mut assigned = Vec::new();
                if op.is_some() {
                    self.expr(target)
                } else {
                    self.target(target, &mut assigned)
                }
                self.expr(value);
                assigned.into_iter().for_each(|local| self.assign(local));
            }
            StmtKind::Expr(expr) => {
                self.expr(expr);
                // What failed to check may have been meant to assign, or to leave.
                if expr.ty == Type::ERROR || matches!(expr.kind, ExprKind::Error) {
                    self.state = State::Unreachable;
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                self.condition(condition);
                self.either(|walker| walker.block(then), |walker| walker.block(otherwise));
            }
            StmtKind::Loop { id, header, body } => self.loop_statement(*id, header, body),
            StmtKind::Switch { subject, arms, handlers } => {
                self.diagnostics.extend(self.matches.switch(statement.span, subject, arms, "default: ..."));
                self.switch(subject, arms, handlers, |walker, body| walker.block(body));
            }
            StmtKind::Try { body, arms, finally } => self.try_statement(body, arms, finally.as_deref()),
            StmtKind::Return(value) => {
                value.iter().for_each(|value| self.expr(value));
                self.state = State::Unreachable;
            }
            StmtKind::Break(id) => self.jumps.push((Jump::Break(*id), self.state.take())),
            StmtKind::Continue(id) => self.jumps.push((Jump::Continue(*id), self.state.take())),
        }
    }

    fn let_else(&mut self, span: Span, pattern: &Pattern, otherwise: &[Stmt]) {
        let start = self.state.take();
        if self.branch(&start, |walker| walker.block(otherwise)).is_reachable() {
            let error = Diagnostic::error(span, "the `else` block of a `let` must leave")
                .related(Span { start: span.end - 1, ..span }, "a path gets here, with the pattern's names unbound");
            self.diagnostics.push(error.help(
                "end it with `return`, `raise`, `break`, `continue`, or a call of a function whose result is `never`",
            ));
        }
        self.state = start;
        self.bind(pattern);
    }

    /// An iteration can only assign more than the one before it, so one walk of the body is enough.
    fn loop_statement(&mut self, id: LoopId, header: &LoopHeader, body: &[Stmt]) {
        let may_skip_body = self.loop_header(header);
        let mut at_exit = if may_skip_body { self.state.clone() } else { State::Unreachable };
        let first_jump = self.jumps.len();
        self.block(body);
        self.join_jumps(first_jump, Jump::Continue(id));
        match header {
            LoopHeader::For { step, .. } => step.iter().for_each(|statement| self.statement(statement)),
            LoopHeader::DoWhile(condition) => {
                self.expr(condition);
                if !is_always_true(condition) {
                    at_exit = self.state.take();
                }
            }
            _ => {}
        }
        self.state = at_exit;
        self.join_jumps(first_jump, Jump::Break(id));
    }

    /// Walks what runs before the first iteration. Says whether the loop can end there.
    fn loop_header(&mut self, header: &LoopHeader) -> bool {
        const HELP: &str = "bind a name, and use `if (let P = name)` in the body";
        match header {
            LoopHeader::While(condition) => {
                self.condition(condition);
                !matches!(condition, Condition::Expr(condition) if is_always_true(condition))
            }
            LoopHeader::DoWhile(_) => false,
            LoopHeader::For { init, condition, .. } => {
                self.block(init);
                let Some(condition) = condition else { return false };
                self.expr(condition);
                !is_always_true(condition)
            }
            // An unused counter is the usual way to do something several times, so it draws no warning.
            LoopHeader::Range { pattern, low, high, .. } => {
                self.expr(low);
                self.expr(high);
                self.diagnostics.extend(self.matches.irrefutable(pattern, HELP));
                true
            }
            LoopHeader::Each { pattern, source } => {
                self.expr(source);
                self.bind_always(pattern, HELP);
                true
            }
        }
    }

    /// Joins to the current state those of the jumps, from `first_jump` on, that arrive here.
    fn join_jumps(&mut self, first_jump: usize, here: Jump) {
        let arriving = self.jumps.extract_if(first_jump.., |(jump, _)| *jump == here);
        self.state = arriving.map(|(_, state)| state).fold(self.state.take(), State::join);
    }

    /// The body may raise before it has assigned anything, so the handlers and `finally` start where it does.
    fn try_statement(&mut self, body: &[Stmt], arms: &[Arm<Block>], finally: Option<&[Stmt]>) {
        self.diagnostics.extend(self.matches.handlers(arms));
        let start = self.state.clone();
        let first_jump = self.jumps.len();
        self.either(|walker| walker.block(body), |walker| walker.block_arms(arms));
        let Some(finally) = finally else { return };

        let after = self.state.take();
        let end_of_finally = self.branch(&start, |walker| walker.block(finally));
        self.state = after;
        self.state.pass_through_finally(&end_of_finally);
        for (_, state) in &mut self.jumps[first_jump..] {
            state.pass_through_finally(&end_of_finally);
        }
    }

    /// The subject may raise before it has assigned anything, so the handlers start where it does.
    fn switch<B>(&mut self, subject: &Expr, arms: &[Arm<B>], handlers: &[Arm<B>], body: impl Fn(&mut Self, &B) + Copy) {
        let on_value = |walker: &mut Self| {
            walker.expr(subject);
            walker.arms(arms, body);
        };
        if handlers.is_empty() {
            return on_value(self);
        }
        self.diagnostics.extend(self.matches.handlers(handlers));
        self.either(on_value, |walker| walker.arms(handlers, body));
    }

    fn block_arms(&mut self, arms: &[Arm<Block>]) {
        self.arms(arms, |walker, body| walker.block(body));
    }

    fn arms<B>(&mut self, arms: &[Arm<B>], body: impl Fn(&mut Self, &B)) {
        let start = self.state.take();
        let mut after = State::Unreachable;
        for arm in arms {
            self.bind(&arm.pattern);
            let end = self.branch(&start, |walker| {
                arm.guard.iter().for_each(|guard| walker.expr(guard));
                body(walker, &arm.body);
            });
            after = after.join(end);
        }
        self.state = after;
    }

    fn condition(&mut self, condition: &Condition) {
        match condition {
            Condition::Expr(expr) => self.expr(expr),
            Condition::Let(pattern, value) => {
                self.expr(value);
                self.bind(pattern);
            }
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Local(local) => {
                self.usage[local.index()].is_read = true;
                self.require_assigned(*local, expr.span);
            }
            ExprKind::Lambda(lambda) => self.closure(lambda, None),
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.expr(left);
                let skipped = self.state.clone();
                self.expr(right);
                self.state = skipped;
            }
            ExprKind::Conditional(condition, yes, no) => {
                self.expr(condition);
                self.either(|walker| walker.expr(yes), |walker| walker.expr(no));
            }
            ExprKind::Block { statements, value } => {
                // A jump that cannot be reached is a part of a statement that can.
                let was_in_dead_code = self.in_dead_code;
                self.in_dead_code |= !self.state.is_reachable();
                self.block(statements);
                match value {
                    Some(value) => self.block_value(statements, value),
                    None => self.state = State::Unreachable,
                }
                self.in_dead_code = was_in_dead_code;
            }
            ExprKind::Switch { subject, arms, handlers } => {
                self.diagnostics.extend(self.matches.switch(expr.span, subject, arms, "default => ...;"));
                self.switch(subject, arms, handlers, Self::expr);
            }
            ExprKind::Let { pattern, value, body } => {
                self.expr(value);
                self.bind_always(pattern, "use a `switch`");
                self.expr(body);
            }
            _ => {
                Node::Expr(expr).children(&mut |child| {
                    if let Node::Expr(child) = child {
                        self.expr(child);
                    }
                });
                if matches!(expr.kind, ExprKind::Raise(_)) {
                    self.state = State::Unreachable;
                }
            }
        }
    }

    fn block_value(&mut self, statements: &[Stmt], value: &Expr) {
        if !statements.is_empty() && !matches!(value.kind, ExprKind::Void) {
            self.warn_if_unreachable(value.span);
        }
        self.expr(value);
    }

    /// Walks what an assignment's target evaluates, and collects the variables that it stores into.
    fn target(&mut self, target: &Expr, assigned: &mut Vec<LocalId>) {
        match &target.kind {
            ExprKind::Local(local) => {
                if self.captured_by(*local).is_some() {
                    self.require_assigned(*local, target.span);
                }
                assigned.push(*local);
            }
            ExprKind::Tuple(parts) => parts.iter().for_each(|part| self.target(part, assigned)),
            _ => self.expr(target),
        }
    }

    fn bind_always(&mut self, pattern: &Pattern, help: &str) {
        self.diagnostics.extend(self.matches.irrefutable(pattern, help));
        self.bind(pattern);
    }

    fn bind(&mut self, pattern: &Pattern) {
        for local in pattern.variables() {
            self.usage[local.index()].noun = Some("variable");
        }
    }

    fn declare(&mut self, local: LocalId) {
        self.usage[local.index()].noun = Some("variable");
        if !self.types.has_zero_in(self.module, self.locals[local.index()].ty) {
            self.usage[local.index()].tracked = Some(self.next_tracked);
            self.state.declare(self.next_tracked);
            self.next_tracked += 1;
        }
    }

    fn assign(&mut self, local: LocalId) {
        if let Some(variable) = self.usage[local.index()].tracked {
            self.state.assign(variable);
        }
    }

    /// The closure at hand, if the variable is declared outside it and starts without a value.
    fn captured_by(&self, local: LocalId) -> Option<Span> {
        let closure = self.closure?;
        (self.usage[local.index()].tracked? < closure.first_own).then_some(closure.span)
    }

    fn require_assigned(&mut self, local: LocalId, span: Span) {
        if !self.usage[local.index()].tracked.is_some_and(|variable| self.state.may_be_unassigned(variable)) {
            return;
        }
        let Local { name, span: declared, .. } = self.locals[local.index()];
        let error = match self.captured_by(local) {
            Some(closure) => Diagnostic::error(span, format!("`{name}` is captured before it is assigned"))
                .related(Span { end: closure.start, ..closure }, "the function is made here")
                .help("assign it on every path before the function is made"),
            None => Diagnostic::error(span, format!("`{name}` may be read before it is assigned")).help(
                "assign it on every path; a closure's assignment does not count, \
                 nor a `try` body's in its `with` or `finally`",
            ),
        };
        self.diagnostics.push(error.related(declared, "its type has no zero value"));
        // Treating it as assigned keeps later uses from being reported too.
        self.assign(local);
    }

    fn report_unused(&mut self) {
        for (local, usage) in self.locals.iter().zip(&self.usage) {
            let is_excused =
                local.name.starts_with('_') || local.used_as_constant || local.span.start == local.span.end;
            if let Some(noun) = usage.noun.filter(|_| !usage.is_read && !is_excused) {
                let name = local.name;
                let fault = if local.assigned { "is assigned but never read" } else { "is never used" };
                let warning = Diagnostic::warning(local.span, format!("unused {noun}: `{name}` {fault}"));
                self.diagnostics.push(warning.help(format!("remove it, or call it `_{name}`")));
            }
        }
    }
}

fn missing_return(lambda: &Lambda, name: Option<(Name, Span)>) -> Diagnostic {
    let (subject, head) = match name {
        Some((name, span)) => (format!("`{name}`"), span),
        None => ("this function".to_owned(), lambda.span),
    };
    let end = Span { start: lambda.span.end - 1, ..lambda.span };
    if lambda.result == Type::NEVER {
        return Diagnostic::error(head, format!("{subject} is `never`, but can reach its end"))
            .related(end, "a path gets here")
            .help("end every path with `raise` or a call of another `never` function, or make it `void`");
    }
    let help = match lambda.body.last().map(|last| &last.kind) {
        Some(StmtKind::Expr(_)) => "a block's last expression is not its value: write `return` before it",
        _ => "end every path with `return` or `raise`",
    };
    Diagnostic::error(head, format!("{subject} can reach its end without returning a value"))
        .related(end, "a path gets here")
        .help(help)
}

fn is_always_true(condition: &Expr) -> bool {
    matches!(condition.kind, ExprKind::Bool(true))
}
