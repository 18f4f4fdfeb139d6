//! Expressions.

use super::super::tree::{Expr, Kind, Literal, Stmt};
use super::super::types::{Container, Form, Number, RESULT, Type};
use super::literals::{escape, format_text, literal};
use super::{Context, Printer, braces, commas};

const LOOSEST: u8 = 0;
pub const CONDITIONAL: u8 = 1;
const COMPARISON: u8 = 4;
const PIPE: u8 = 5;
const UNARY: u8 = 12;
const POSTFIX: u8 = 13;

fn precedence(operator: &str) -> u8 {
    match operator {
        "||" => 2,
        "&&" => 3,
        "|" => 6,
        "^" => 7,
        "&" => 8,
        "<<" | ">>" => 9,
        "+" | "-" => 10,
        "*" | "/" | "%" => 11,
        _ => COMPARISON,
    }
}

/// No statement may start with a struct literal or a `do` block.
fn leading(text: String) -> String {
    if text.starts_with('{') || text.starts_with("do ") { format!("({text})") } else { text }
}

impl Printer<'_> {
    pub fn expr(&self, expr: &Expr, context: Context) -> String {
        self.operand(expr, context, LOOSEST)
    }

    pub fn operand(&self, expr: &Expr, context: Context, least: u8) -> String {
        let (text, level) = if self.needs_annotation(expr, context) {
            // The language has no type ascription, so an annotated parameter does its work.
            (format!("(fun ({} it) => it)({})", self.ty(&expr.ty), self.expr(expr, Context::Declared)), POSTFIX)
        } else {
            self.bare(expr, context)
        };
        if level < least { format!("({text})") } else { text }
    }

    fn needs_annotation(&self, expr: &Expr, context: Context) -> bool {
        match &expr.kind {
            Kind::Widen(_) => context != Context::Declared,
            _ if context != Context::Open => false,
            Kind::Null | Kind::Raise(_) | Kind::Jump(_) => true,
            Kind::List(items, None) | Kind::Array(items) => items.is_empty(),
            Kind::Call { callee, arguments, .. } if Container::of_function(callee.as_name()).is_some() => {
                arguments.is_empty()
            }
            Kind::Call { callee, arguments, .. } => {
                *callee.ty.result() == Type::Never || arguments.is_empty() && callee.ty.is_generic()
            }
            Kind::Construct(..) if matches!(expr.ty, Type::Named(RESULT, _)) => true,
            Kind::Construct(_, None) => !matches!(expr.ty, Type::Named(_, None)),
            _ => false,
        }
    }

    /// Items of one type, of which the first settles it for the rest.
    fn alike<'e>(&self, items: impl IntoIterator<Item = &'e Expr>, context: Context) -> Vec<String> {
        let context_at = |position| if position == 0 { context } else { context.after_first() };
        items.into_iter().enumerate().map(|(position, item)| self.expr(item, context_at(position))).collect()
    }

    fn bare(&self, expr: &Expr, context: Context) -> (String, u8) {
        let postfix = |expr: &Expr| leading(self.operand(expr, Context::Open, POSTFIX));
        let members = if matches!(expr.ty, Type::Named(_, None)) { Context::Declared } else { context };
        let text = match &expr.kind {
            Kind::Literal(value) => match (value, &expr.ty) {
                (Literal::Int(whole), Type::Number(number)) if context == Context::Open && *number != Number::Int => {
                    format!("{}({})", self.ty(&expr.ty), *whole as i64)
                }
                (_, Type::Number(Number::F32)) if context == Context::Open => format!("f32({})", literal(value)),
                (_, Type::Number(_)) => return (literal(value), UNARY),
                _ => literal(value),
            },
            Kind::Interpolation(parts) => {
                format!("\"{}\"", parts.iter().map(|it| self.inserted(it)).collect::<String>())
            }
            Kind::Formatted(..) => format!("\"{}\"", self.inserted(expr)),
            Kind::Null => "null".into(),
            Kind::Name(name) => name.clone(),
            Kind::Tuple(parts) => format!("[{}]", commas(parts.iter().map(|part| self.expr(part, context)))),
            Kind::List(items, rest) => {
                let rest =
                    rest.iter().map(|rest| format!("..{}", self.operand(rest, context.after_first(), CONDITIONAL)));
                format!("#[{}]", commas(self.alike(items, context).into_iter().chain(rest)))
            }
            Kind::Array(items) => format!("[|{}|]", commas(self.alike(items, context))),
            Kind::Fields(base, fields) => {
                let fields = commas(fields.iter().map(|(name, value)| match value.as_name() == name {
                    true => name.clone(),
                    false => format!("{name} = {}", self.expr(value, members)),
                }));
                match (base, self.0.form(&expr.ty)) {
                    (Some(base), _) => format!("{{{} with {fields}}}", postfix(base)),
                    (None, Some(Form::Class { .. })) => format!("new {} {{{fields}}}", self.ty(&expr.ty)),
                    (None, _) => format!("{{{fields}}}"),
                }
            }
            Kind::Construct(name, None) => name.clone(),
            Kind::Construct(name, Some(payload)) => match payload.kind {
                Kind::Tuple(_) => format!("{name}{}", self.expr(payload, members)),
                _ => format!("{name}[{}]", self.expr(payload, members)),
            },
            Kind::Field(owner, name) | Kind::Method(owner, name) => format!("{}.{name}", postfix(owner)),
            Kind::Super(_, name) => format!("super.{name}"),
            Kind::Index(owner, index) => format!("{}[{}]", postfix(owner), self.expr(index, Context::Peer)),
            Kind::Call { callee, arguments, piped } => {
                let params = callee.ty.parts();
                let argument = |(argument, param): (&Expr, &Type)| match &argument.kind {
                    _ if !param.is_generic() => self.expr(argument, Context::Declared),
                    Kind::Lambda(lambda) => self.lambda(lambda, matches!(param, Type::Function(..)), Context::Open),
                    _ => self.expr(argument, Context::Open),
                };
                let rest = commas(arguments.iter().zip(params).skip(usize::from(*piped)).map(argument));
                if *piped {
                    let call = if rest.is_empty() { rest } else { format!("({rest})") };
                    let first = leading(self.operand(&arguments[0], Context::Open, PIPE));
                    let callee = match &callee.kind {
                        Kind::Lambda(lambda) => format!("({})", self.lambda(lambda, true, Context::Open)),
                        _ => postfix(callee),
                    };
                    return (format!("{first} |> {callee}{call}"), PIPE);
                }
                let is_printed = self.1.in_tasks && callee.as_name() == "println";
                let is_shared = is_printed && self.never_changes(&arguments[0].ty, &mut Vec::new());
                format!("{}({rest})", if is_shared { "println_later".into() } else { postfix(callee) })
            }
            Kind::Unary(operator, operand) => {
                return (format!("{operator}{}", self.operand(operand, Context::Open, POSTFIX)), UNARY);
            }
            Kind::Binary(operator, left, right) => {
                let level = precedence(operator);
                let left = match level {
                    COMPARISON => self.operand(left, Context::Open, level + 1),
                    _ => self.operand(left, context, level),
                };
                let beside = if matches!(*operator, "<<" | ">>") { Context::Open } else { Context::Peer };
                return (format!("{left} {operator} {}", self.operand(right, beside, level + 1)), level);
            }
            Kind::Convert(operand) => format!("{}({})", self.ty(&expr.ty), self.expr(operand, Context::Open)),
            Kind::Widen(operand) => self.operand(operand, Context::Open, POSTFIX),
            Kind::Conditional(condition, then, otherwise) => {
                let condition = self.operand(condition, Context::Open, CONDITIONAL + 1);
                let then = self.operand(then, context, CONDITIONAL + 1);
                let otherwise = self.operand(otherwise, context.after_first(), CONDITIONAL);
                return (format!("{condition} ? {then} : {otherwise}"), CONDITIONAL);
            }
            Kind::Lambda(function) => {
                let declared = context == Context::Declared;
                return (self.lambda(function, declared, if declared { context } else { Context::Open }), LOOSEST);
            }
            Kind::Switch(subject, arms) => {
                let bodies = self.alike(arms.iter().map(|arm| &arm.body), context);
                let arms = arms.iter().zip(bodies).map(|(arm, body)| format!("{} => {body};", self.arm_head(arm)));
                return (format!("switch ({}) {}", self.expr(subject, Context::Open), braces(arms)), LOOSEST);
            }
            Kind::Let(pattern, value, body) => {
                let value = self.operand(value, Context::Open, CONDITIONAL);
                return (format!("let {} = {value} in {}", self.pattern(pattern), self.expr(body, context)), LOOSEST);
            }
            Kind::Raise(exception) => return (format!("raise {}", self.expr(exception, Context::Open)), LOOSEST),
            Kind::Do(block, value) => format!("do {}", self.block_with_value(block, value, context)),
            Kind::Jump(jump) => return (self.statement(jump).trim_end_matches(';').into(), LOOSEST),
            Kind::Try(operand) => return (format!("try {}", postfix(operand)), UNARY),
        };
        (text, POSTFIX)
    }

    /// One part of an interpolated string.
    fn inserted(&self, part: &Expr) -> String {
        match &part.kind {
            Kind::Literal(Literal::String(bytes)) => escape(bytes),
            Kind::Formatted(value, format) => {
                format!("${{{}:{}}}", self.operand(value, Context::Open, CONDITIONAL + 1), format_text(format))
            }
            _ => format!("${{{}}}", self.expr(part, Context::Open)),
        }
    }

    fn block_with_value(&self, block: &[Stmt], value: &Expr, context: Context) -> String {
        let value = match value.kind {
            Kind::Fields(..) | Kind::Do(..) | Kind::Switch(..) => self.expr(value, context),
            _ => leading(self.operand(value, context, CONDITIONAL)),
        };
        braces(block.iter().map(|statement| self.statement(statement)).chain([value]))
    }
}
