//! Calls, and what is written like them: constructors and conversions.

use super::blocks::void_value;
use super::convert::converted;
use super::expr::failed;
use super::mismatch::Site;
use super::pattern::binding;
use crate::check::Checker;
use crate::check::names::table::{Tag, Value};
use crate::check::report::wording::count;
use crate::check::tree::library::StandardFunction;
use crate::check::tree::{Conversion, Expr, ExprKind, Lambda, Stmt, StmtKind, TraitId};
use crate::check::unify::trait_set::TraitSet;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast;
use crate::types::{DeclId, Signature, Type, TypeKind};

impl Checker<'_> {
    /// `piped` is the left side of a `|>`.
    pub fn call(
        &mut self,
        callee: &ast::Expr,
        piped: Option<&ast::Expr>,
        args: &[ast::Expr],
        expected: Option<Type>,
        span: Span,
    ) -> Expr {
        let args: Vec<&ast::Expr> = piped.into_iter().chain(args).collect();
        let callee = match callee.kind {
            ast::ExprKind::Path(path) => match (self.value(path, expected), &args[..]) {
                (Some(Value::Conversion(target)), [operand]) => return self.conversion(target, operand, span),
                (Some(Value::Constructor(tag)), [payload]) => {
                    return self.construct(tag, Some(std::slice::from_ref(payload)), expected, span);
                }
                (Some(Value::Constructor(_)), _) => {
                    self.check_for_errors(args);
                    let name = path.name.name;
                    let error = Diagnostic::error(span, format!("the constructor `{name}` takes square brackets"));
                    return self.fail(error.help(format!("write `{name}[...]`")));
                }
                (Some(Value::Function(id)), [_])
                    if self.program.library.function(StandardFunction::Count) == Some(id) =>
                {
                    let length = self.program.library.function(StandardFunction::Length);
                    self.named_value(length.map(Value::Function), None, callee.span)
                }
                (value, _) => self.named_value(value, None, callee.span),
            },
            _ => self.infer(callee),
        };
        let Some(signature) = self.callee_signature(&callee, args.len(), expected, span) else {
            self.check_for_errors(args);
            self.unifier.give_up_on(callee.ty);
            return failed(span);
        };
        if let Some(expected) = expected {
            self.propagate_expected(&signature, expected);
        }
        let mut checked = Vec::with_capacity(args.len());
        for (index, arg) in args.into_iter().enumerate() {
            checked.push(self.argument(arg, signature.params[index], Site::Argument(index + 1, callee.span)));
        }
        let call = Expr { kind: ExprKind::Call(Box::new(callee), checked), ty: signature.result, span };
        self.fit_never_call(call, expected)
    }

    /// `value |> (fun (x) ...)`. The value is checked first, so that the lambda knows the type of its parameter.
    pub fn pipe_into_lambda(
        &mut self,
        value: &ast::Expr,
        lambda: &ast::Expr,
        expected: Option<Type>,
        span: Span,
    ) -> Expr {
        let value = self.infer(value);
        // As in any call, the expected type flows into the result.
        let wanted = Signature { params: [value.ty].into(), result: self.unifier.fresh() };
        if let Some(expected) = expected {
            self.propagate_expected(&wanted, expected);
        }
        let wanted = self.types().intern(TypeKind::Function(wanted));
        let callee = self.expr(lambda, Some(wanted));
        let signature = self.unifier.function_signature(callee.ty);
        let Some(&param) = signature.params.first() else { return failed(span) };
        let args = vec![self.coerce(value, param, Site::Argument(1, callee.span))];
        let call = Expr { kind: ExprKind::Call(Box::new(callee), args), ty: signature.result, span };
        self.fit_never_call(call, expected)
    }

    /// The signature of something that is called with `given` arguments. Reports why it cannot be.
    fn callee_signature(
        &mut self,
        callee: &Expr,
        given: usize,
        expected: Option<Type>,
        span: Span,
    ) -> Option<Signature> {
        let error = match self.kind(callee.ty) {
            TypeKind::Error => return None,
            TypeKind::Function(signature) | TypeKind::CFunction(signature) => {
                if signature.params.len() == given {
                    return Some(signature);
                }
                self.wrong_arity(callee, signature.params.len(), given, expected, span)
            }
            _ => {
                let signature = Signature {
                    params: (0..given).map(|_| self.unifier.fresh()).collect(),
                    result: self.unifier.fresh(),
                };
                let function = self.types().intern(TypeKind::Function(signature.clone()));
                if self.unifier.unify(callee.ty, function).is_ok() {
                    return Some(signature);
                }
                self.not_a_function(callee)
            }
        };
        self.report(error);
        None
    }

    fn wrong_arity(
        &self,
        callee: &Expr,
        wanted: usize,
        given: usize,
        expected: Option<Type>,
        span: Span,
    ) -> Diagnostic {
        let name = self.reporter.quote(callee.span, "this");
        let error = Diagnostic::error(span, format!("{name} takes {}, not {given}", count(wanted, "argument")));
        let is_printing = wanted == 1 && matches!(self.reporter.text(callee.span), "print" | "println" | "eprintln");
        let expects_a_function = expected.is_some_and(|ty| matches!(self.kind(ty), TypeKind::Function(_)));
        if let Some(help) = self.help_for_variadic(callee).filter(|_| given > wanted) {
            error.help(help)
        } else if is_printing {
            error.help("give it one string, with any values inserted as `\"${x}\"`")
        } else if given < wanted && expects_a_function {
            error.help("a call gives all the arguments; to leave one for later, write `fun (x) => f(a, x)`")
        } else {
            error.help(format!("its type is {}", self.show(callee.ty)))
        }
    }

    fn not_a_function(&self, callee: &Expr) -> Diagnostic {
        let name = self.reporter.quote(callee.span, "this");
        let error = Diagnostic::error(callee.span, format!("{name} is not a function"))
            .label(format!("it has type {}", self.show(callee.ty)));
        match (self.kind(callee.ty), &callee.kind) {
            (_, ExprKind::Bound(..)) => error.help("leave out the parentheses"),
            (TypeKind::Array(_) | TypeKind::BoundedArray { .. }, _) => error.help("index it with `[...]`"),
            _ => error,
        }
    }

    /// Lets the expected type decide a generic result before the arguments are checked, so that it flows into them.
    /// A clash is left for the caller to report.
    fn propagate_expected(&self, signature: &Signature, expected: Type) {
        let result = self.unifier.shallow(signature.result);
        if !self.types().has_vars(result) || self.unifier.is_undecided(expected) {
            return;
        }
        let may_convert = match self.kind(expected) {
            TypeKind::Error | TypeKind::Pointer { .. } => return,
            TypeKind::Array(_) => true,
            _ => self.as_class(expected).is_some(),
        };
        if !(may_convert && self.comes_from_inside_an_argument(result, signature)) {
            let _ = self.unifier.unify(result, expected);
        }
    }

    /// Whether the result is a variable that first appears as a part of a parameter's type.
    ///
    /// In `shape s = first(circles)` it is. A list of circles cannot convert, so the result must. But in
    /// `shape s = either(circle, square)` it is the arguments that convert.
    fn comes_from_inside_an_argument(&self, result: Type, signature: &Signature) -> bool {
        if result.as_var().is_none() {
            return false;
        }
        let first_mention = signature.params.iter().find(|&&param| self.unifier.may_occur_in(result, param));
        first_mention.is_some_and(|&param| self.unifier.shallow(param) != result)
    }

    /// A declared type with a new variable for each parameter, unless `known` is already that type.
    pub fn with_fresh_arguments(&self, decl: DeclId, known: Option<Type>) -> Type {
        if let Some(known) = known
            && matches!(self.kind(known), TypeKind::Named(other, _) if other == decl)
        {
            return self.unifier.shallow(known);
        }
        let args = self.types().decls[decl].params.iter().map(|_| self.unifier.fresh()).collect();
        self.types().intern(TypeKind::Named(decl, args))
    }

    /// The type that a constructor makes, its name, and its payload.
    pub fn constructor_instance(&self, tag: Tag, known: Option<Type>) -> (Type, Name, Option<Type>) {
        let ty = tag.union.map_or(Type::EXN, |union| self.with_fresh_arguments(union, known));
        let constructor = self.types().constructors(ty)[tag.index as usize];
        (ty, constructor.name, constructor.payload.map(|payload| self.types().member(ty, payload)))
    }

    /// `args` is what stands in brackets after the constructor, if there are any.
    pub fn construct(&mut self, tag: Tag, args: Option<&[ast::Expr]>, expected: Option<Type>, span: Span) -> Expr {
        let (ty, name, payload) = self.constructor_instance(tag, expected);
        let (payload, args) = match (payload, args) {
            (None, None | Some([])) => return Expr { kind: ExprKind::Construct(tag.index, None), ty, span },
            // `void` has no literal, so `Ok` and `Ok[]` must be able to make a `<void, 'e>result`.
            (Some(payload), None | Some([])) if self.unifier.shallow(payload) == Type::VOID => {
                return Expr { kind: ExprKind::Construct(tag.index, Some(Box::new(void_value(span)))), ty, span };
            }
            (Some(payload), None) => {
                return Expr {
                    kind: ExprKind::Constructor(tag.index),
                    ty: self.types().function(&[payload], ty),
                    span,
                };
            }
            (Some(payload), Some(args)) if self.takes_parts(payload, args.len()) => (payload, args),
            (_, Some(args)) => {
                self.check_for_errors(args);
                return self.fail(self.wrong_payload(name, payload, args.len(), span));
            }
        };
        if expected.is_some_and(|expected| self.unifier.shallow(expected) == Type::ERROR) {
            self.unifier.give_up_on(ty);
        }
        let value = match args {
            [single] => self.expr(single, Some(payload)),
            _ => self.tuple(args, Some(payload), args[0].span.to(args[args.len() - 1].span)),
        };
        let value = self.coerce(value, payload, Site::Payload(name));
        Expr { kind: ExprKind::Construct(tag.index, Some(Box::new(value))), ty, span }
    }

    /// Whether a payload may be written as so many parts.
    pub fn takes_parts(&self, payload: Type, given: usize) -> bool {
        match (given, self.kind(payload)) {
            (0, _) => false,
            (1, _) | (_, TypeKind::Var(_) | TypeKind::Error) => true,
            (_, kind) => matches!(kind, TypeKind::Tuple(parts) if parts.len() == given),
        }
    }

    pub fn wrong_payload(&self, name: Name, payload: Option<Type>, given: usize, span: Span) -> Diagnostic {
        let Some(payload) = payload else {
            return Diagnostic::error(span, format!("`{name}` has no payload")).help(format!("write `{name}` alone"));
        };
        let parts = match self.kind(payload) {
            TypeKind::Tuple(parts) => parts.len(),
            _ => 1,
        };
        Diagnostic::error(span, format!("`{name}` holds {}, not {given}", count(parts, "value")))
            .label(format!("its payload is {}", self.show(payload)))
    }

    fn conversion(&mut self, target: Type, operand: &ast::Expr, span: Span) -> Expr {
        let operand = self.infer(operand);
        let mut operand = self.pointer_if_c_array(operand);
        let is_pointer = matches!(self.kind(operand.ty), TypeKind::Pointer { .. } | TypeKind::CFunction(_));
        if is_pointer && target.as_int().is_some_and(|kind| kind.bits() == 64) {
            operand = converted(Conversion::Retype, operand, Type::INT);
        } else if !self.unifier.restrict(operand.ty, convertible_to(target)) {
            let message = format!("{} cannot be converted to {}", self.show(operand.ty), self.show(target));
            let help = match self.unifier.shallow(operand.ty) {
                Type::STRING if target == Type::CHAR => "take a byte of a string with `text[index]`".to_owned(),
                Type::STRING => "read a number from text with `Int::parse` or `Float::parse`".to_owned(),
                Type::BOOL => "write `condition ? 1 : 0`".to_owned(),
                _ if is_pointer => "an address fits only `int`, `i64` and `u64`".to_owned(),
                _ => format!("this conversion takes {}", TraitSet::from(convertible_to(target)).describe()),
            };
            self.report(Diagnostic::error(operand.span, message).help(help));
        }
        Expr { span, ..converted(Conversion::Number, operand, target) }
    }

    /// `float` on its own is `fun (x) => float(x)`.
    pub fn conversion_function(&mut self, target: Type, span: Span) -> Expr {
        let source = self.unifier.fresh_of(convertible_to(target));
        let local = self.hidden_local("value", source, span);
        let value = converted(Conversion::Number, self.body.use_local(local, span), target);
        let body = vec![Stmt { kind: StmtKind::Return(Some(value)), span }];
        let lambda = Lambda { params: vec![binding(local, source, span)], result: target, body, span };
        Expr { kind: ExprKind::Lambda(Box::new(lambda)), ty: self.types().function(&[source], target), span }
    }
}

/// Whether it is a lambda with one parameter, whose type is left out.
pub fn is_lambda_of_untyped_parameter(expr: &ast::Expr) -> bool {
    match &expr.kind {
        ast::ExprKind::Paren(inner) => is_lambda_of_untyped_parameter(inner),
        ast::ExprKind::Lambda { params, .. } => matches!(params[..], [ast::Param { ty: None, .. }]),
        _ => false,
    }
}

fn convertible_to(target: Type) -> TraitId {
    match target {
        Type::CHAR => TraitId::DISCRETE,
        Type::FLOAT | Type::F32 => TraitId::NUMBER,
        _ => TraitId::NUMBER_OR_CHAR,
    }
}
