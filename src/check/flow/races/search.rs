//! Finds the assignments that one task can reach.
//!
//! A task is taken to run every function that it mentions, every method that a call of its may pick, and the instances
//! that it needs. A function value is followed as far as the text shows what it is: through variables that are never
//! assigned, and not through fields or containers. The library's bodies are not searched, since they run only what they
//! are given.

use super::{Race, Races, Supplied, is_own};
use crate::check::tree::walk::Node;
use crate::check::tree::*;
use crate::source::{Name, Span};
use crate::types::{Type, TypeKind};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// How the search came to some code.
#[derive(Clone, Copy)]
struct Route {
    /// The top-level function that the code is in.
    owner: FunctionId,
    /// The last of the steps that led here, by its index.
    step: Option<usize>,
    /// Whether the code was written beside the task. If a function has made or been given it, the variables that it
    /// has captured may be one task's alone.
    is_beside_task: bool,
}

/// A mention of a function or a variable.
struct Step {
    name: Name,
    span: Span,
    earlier: Option<usize>,
}

pub(super) struct Search<'r, 'a> {
    races: &'r mut Races<'a>,
    program: &'a Program,
    steps: Vec<Step>,
    /// The search is breadth first, so that an error names the shortest chain.
    queue: VecDeque<(&'a Lambda, Route)>,
    queued: FxHashSet<*const Lambda>,
    followed: FxHashSet<*const Expr>,
    /// Functions of instances that the task needs, each to be searched if it mentions that function of the trait.
    unmentioned: Vec<(FunctionId, Span, Route)>,
    trait_functions: FxHashSet<FunctionId>,
    globals: FxHashSet<GlobalId>,
}

pub fn is_function(program: &Program, ty: Type) -> bool {
    matches!(program.types.kind(ty), TypeKind::Function(_))
}

impl<'r, 'a> Search<'r, 'a> {
    pub fn new(races: &'r mut Races<'a>) -> Self {
        let (steps, queue, queued, followed, unmentioned, trait_functions, globals) = Default::default();
        Self { program: races.program, races, steps, queue, queued, followed, unmentioned, trait_functions, globals }
    }

    /// Searches a function that is given to the library as a task.
    pub fn task(mut self, owner: FunctionId, task: &'a Expr) {
        self.value(task, Route { owner, step: None, is_beside_task: true });
        self.finish();
    }

    /// Searches a function that is given to one of the program's own, which runs it in a task.
    pub fn argument(mut self, owner: FunctionId, argument: &'a Expr) {
        self.value(argument, Route { owner, step: None, is_beside_task: false });
        self.finish();
    }

    /// Searches the instances with which `user` meets a demand that `used` makes for a task.
    pub fn instances(mut self, user: FunctionId, used: FunctionId, position: usize) {
        let is_wanted = |it: &Obligation| matches!(it.reason, Reason::Use(f, at) if f == used && at == position);
        if self.program.functions[user].served_by.iter().any(|(_, obligation)| is_wanted(obligation)) {
            self.trait_functions = self.races.trait_functions.clone();
        }
        self.needs(is_wanted, Route { owner: user, step: None, is_beside_task: false });
        self.finish();
    }

    fn finish(&mut self) {
        loop {
            for (function, span, route) in std::mem::take(&mut self.unmentioned) {
                match declaration_of(self.program, function) {
                    Some(it) if !self.trait_functions.contains(&it) => self.unmentioned.push((function, span, route)),
                    _ => self.function(function, span, route),
                }
            }
            let Some((lambda, route)) = self.queue.pop_front() else { break };
            self.body(lambda, route);
        }
        self.races.trait_functions.extend(&self.trait_functions);
    }

    fn step(&mut self, name: Name, span: Span, route: Route) -> Route {
        self.steps.push(Step { name, span, earlier: route.step });
        Route { step: Some(self.steps.len() - 1), ..route }
    }

    fn enqueue(&mut self, lambda: &'a Lambda, route: Route) {
        if self.queued.insert(lambda) {
            self.queue.push_back((lambda, route));
        }
    }

    fn enter(&mut self, function: FunctionId, span: Span, route: Route) -> Route {
        let route = self.step(self.program.functions[function].name, span, route);
        Route { owner: function, is_beside_task: false, ..route }
    }

    fn function(&mut self, id: FunctionId, span: Span, route: Route) {
        let function = &self.program.functions[id];
        if let Role::Declared(..) = function.role {
            self.trait_functions.insert(id);
        } else if is_own(self.program, id) {
            let route = self.enter(id, span, route);
            self.enqueue(&function.lambda, route);
        }
    }

    /// Follows an expression that is evaluated outside the task, and whose value the task may call.
    fn value(&mut self, expr: &'a Expr, route: Route) {
        if !self.followed.insert(expr) {
            return;
        }
        match &expr.kind {
            ExprKind::Lambda(lambda) => self.enqueue(lambda, route),
            &ExprKind::Local(local) => self.variable(local, expr.span, route),
            ExprKind::Conditional(_, then, otherwise) => [then, otherwise].iter().for_each(|it| self.value(it, route)),
            ExprKind::Switch { arms, handlers, .. } => {
                arms.iter().chain(handlers).for_each(|arm| self.value(&arm.body, route));
            }
            ExprKind::Block { value: Some(inner), .. } | ExprKind::Let { body: inner, .. } => self.value(inner, route),
            ExprKind::List { items, .. } | ExprKind::Array(items) => items.iter().for_each(|it| self.value(it, route)),
            ExprKind::Call(callee, _) if let ExprKind::Function(id, _) = callee.kind => {
                let route = self.enter(id, callee.span, route);
                self.results(route);
            }
            ExprKind::Function(..) => {
                self.mention(expr, route);
                self.needs(|obligation| obligation.span == expr.span, route);
            }
            _ => self.mention(expr, route),
        }
    }

    /// Follows what one of the program's own functions returns.
    fn results(&mut self, route: Route) {
        fn collect<'a>(node: Node<'a>, results: &mut Vec<&'a Expr>) {
            match node {
                Node::Lambda(_) => {}
                Node::Stmt(Stmt { kind: StmtKind::Return(value), .. }) => results.extend(value),
                _ => node.children(&mut |child| collect(child, results)),
            }
        }
        let mut results = Vec::new();
        if is_own(self.program, route.owner) {
            Node::Lambda(&self.program.functions[route.owner].lambda).children(&mut |it| collect(it, &mut results));
        }
        results.into_iter().for_each(|result| self.value(result, route));
    }

    /// Follows a variable or a local function that is declared outside the task.
    fn variable(&mut self, local: LocalId, span: Span, route: Route) {
        let owner = &self.program.functions[route.owner];
        if owner.locals[local].assigned {
            return;
        }
        if let Some(position) = owner.lambda.params.iter().position(|param| param.as_variable() == Some(local)) {
            self.races.note(Supplied::Argument(route.owner, position));
            return;
        }
        for argument in arguments_for(&owner.lambda, local) {
            self.value(argument, Route { is_beside_task: false, ..route });
        }
        let route = self.step(owner.locals[local].name, span, route);
        Node::Lambda(&owner.lambda).walk(&mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Functions(functions), .. }) = node {
                functions.iter().filter(|(id, _)| *id == local).for_each(|(_, lambda)| self.enqueue(lambda, route));
            } else if let Some((pattern, value)) = binding(node)
                && pattern.as_variable() == Some(local)
            {
                self.value(value, route);
            }
        });
    }

    /// Follows a function, a method or a global that holds a function.
    fn mention(&mut self, expr: &'a Expr, route: Route) {
        let program = self.program;
        match expr.kind {
            ExprKind::Function(id, _) | ExprKind::Method { target: MethodTarget::Direct(id), .. } => {
                self.function(id, expr.span, route);
            }
            ExprKind::Method { ref object, target: MethodTarget::Virtual(slot) } => {
                overrides(program, object.ty, slot).into_iter().for_each(|id| self.function(id, expr.span, route));
            }
            ExprKind::Global(id) if is_function(program, expr.ty) => {
                let Some(owner) = program.globals[id].initialiser else { return };
                let route = self.step(program.globals[id].name, expr.span, route);
                self.results(Route { owner, is_beside_task: false, ..route });
            }
            _ => {}
        }
    }

    /// Follows the instances that meet some of the owner's obligations.
    fn needs(&mut self, is_wanted: impl Fn(&Obligation) -> bool, route: Route) {
        let owner = &self.program.functions[route.owner];
        for (function, obligation) in owner.served_by.iter().filter(|(_, obligation)| is_wanted(obligation)) {
            let route = match obligation.reason {
                Reason::Use(used, _) if self.program.functions[used].has_body => {
                    self.step(self.program.functions[used].name, obligation.span, route)
                }
                _ => route,
            };
            self.unmentioned.push((*function, obligation.span, route));
        }
        // When the task calls the owner, the instances are those of that call, which has been followed.
        if !self.queued.contains(&std::ptr::from_ref(&owner.lambda)) {
            for (position, _) in owner.demands.iter().enumerate().filter(|(_, demand)| is_wanted(demand)) {
                self.races.note(Supplied::Instance(route.owner, position));
            }
        }
    }

    /// Searches code that the task runs, with the lambdas inside it.
    fn body(&mut self, lambda: &'a Lambda, route: Route) {
        let inside = declared_in(lambda);
        Node::Lambda(lambda).walk(&mut |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Assign { target, .. }, .. }) => self.assignment(target, &inside, route),
            Node::Expr(&Expr { kind: ExprKind::Local(local), ty, span })
                if !inside.contains(&local) && is_function(self.program, ty) =>
            {
                self.variable(local, span, route);
            }
            Node::Expr(expr) => self.mention(expr, route),
            _ => {}
        });
        let Span { start, end, .. } = lambda.span;
        let is_whole = std::ptr::eq(lambda, &self.program.functions[route.owner].lambda);
        self.needs(|obligation| is_whole || (start..end).contains(&obligation.span.start), route);
    }

    fn assignment(&mut self, target: &'a Expr, inside: &FxHashSet<LocalId>, route: Route) {
        if let ExprKind::Tuple(parts) = &target.kind {
            return parts.iter().for_each(|part| self.assignment(part, inside, route));
        }
        // A record is a value, so assigning a part of one assigns the variable that holds it.
        let mut root = target;
        while let ExprKind::Field(owner, _) = &root.kind
            && self.program.types.is_record(owner.ty)
        {
            root = owner;
        }
        match root.kind {
            ExprKind::Local(local) if route.is_beside_task && !inside.contains(&local) => {
                let Local { name, span, .. } = self.program.functions[route.owner].locals[local];
                self.races.report_captured(&self.race(name, span, target, route));
            }
            ExprKind::Global(id) if self.globals.insert(id) || route.step.is_none() => {
                let Global { name, span, .. } = self.program.globals[id];
                self.races.report_global(&self.race(name, span, target, route));
            }
            _ => {}
        }
    }

    fn race(&self, variable: Name, declared: Span, target: &'a Expr, route: Route) -> Race<'a> {
        let indexes = std::iter::successors(route.step, |&index| self.steps[index].earlier);
        let steps: Vec<_> = indexes.map(|index| &self.steps[index]).collect();
        let chain = steps.iter().rev().map(|step| step.name).collect();
        Race { variable, declared, target, origin: steps.last().map(|step| step.span), chain }
    }
}

/// A pattern, with the value or the container that its variables come from.
fn binding(node: Node<'_>) -> Option<(&Pattern, &Expr)> {
    match node {
        Node::Stmt(Stmt { kind: StmtKind::Let { pattern, value, .. }, .. }) => Some((pattern, value)),
        Node::Expr(Expr { kind: ExprKind::Let { pattern, value, .. }, .. }) => Some((pattern, value)),
        Node::Stmt(Stmt { kind: StmtKind::Loop { header, .. }, .. }) => match &**header {
            LoopHeader::Each { pattern, source } => Some((pattern, source)),
            _ => None,
        },
        _ => None,
    }
}

/// What the calls within `owner` give for a parameter of one of its local functions or `let`-bound lambdas.
fn arguments_for(owner: &Lambda, parameter: LocalId) -> Vec<&Expr> {
    let position_in = |lambda: &Lambda| lambda.params.iter().position(|it| it.as_variable() == Some(parameter));
    let mut found = None;
    Node::Lambda(owner).walk(&mut |node| {
        if let Node::Stmt(Stmt { kind: StmtKind::Functions(functions), .. }) = node {
            found = found.or(functions.iter().find_map(|(id, lambda)| Some((*id, position_in(lambda)?))));
        } else if let Some((pattern, Expr { kind: ExprKind::Lambda(lambda), .. })) = binding(node) {
            found = found.or(pattern.as_variable().zip(position_in(lambda)));
        }
    });
    let Some((function, position)) = found else { return Vec::new() };
    let mut arguments = Vec::new();
    Node::Lambda(owner).walk(&mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Call(callee, args), .. }) = node
            && matches!(callee.kind, ExprKind::Local(called) if called == function)
        {
            arguments.extend(args.get(position));
        }
    });
    arguments
}

/// The variables and local functions that each call of a function has to itself.
fn declared_in(lambda: &Lambda) -> FxHashSet<LocalId> {
    let mut locals = FxHashSet::default();
    Node::Lambda(lambda).walk(&mut |node| match node {
        Node::Pattern(Pattern { kind: PatternKind::Bind(local, _), .. })
        | Node::Stmt(Stmt { kind: StmtKind::Declare(local), .. }) => locals.extend([*local]),
        Node::Stmt(Stmt { kind: StmtKind::Functions(functions), .. }) => locals.extend(functions.iter().map(|it| it.0)),
        _ => {}
    });
    locals
}

/// The methods that a virtual call on an object of this type may pick, in source order.
fn overrides(program: &Program, object: Type, slot: u32) -> Vec<FunctionId> {
    let TypeKind::Named(class, _) = program.types.kind(object) else { return Vec::new() };
    let tables = program.method_tables.iter().filter(|(it, _)| program.types.ancestry(**it).any(|it| it == class));
    let mut methods: Vec<_> = tables.filter_map(|(_, table)| *table.get(slot as usize)?).collect();
    methods.sort();
    methods
}

/// The function of one of the program's own traits that a body stands for. Those of the library's traits run unnamed.
fn declaration_of(program: &Program, body: FunctionId) -> Option<FunctionId> {
    let (of, own) = match program.functions[body].role {
        Role::Implementation(id) => (program.traits.instances[id].of, &program.traits.instances[id].functions[..]),
        Role::Default(of) => (of, &[][..]),
        _ => return None,
    };
    let mut functions = program.traits.all[of].functions.iter().enumerate();
    let (_, found) = functions.find(|&(at, it)| it.default == Some(body) || own.get(at) == Some(&Some(body)))?;
    Some(found.declared).filter(|&declared| is_own(program, declared))
}
