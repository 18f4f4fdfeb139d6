//! Generated programs as source text, with no more parentheses or annotations than the language needs.

use std::fmt;

use super::evaluate::evaluate;
use super::foreign;
use super::tree::{Arm, Body, Condition, Expr, Function, Header, Kind, Literal, Pattern, Program, Stmt, Variable};
use super::types::{
    Container, Declaration, Declarations, EXCEPTIONS, Form, Number, PREDECLARED_EXCEPTIONS, PREDECLARED_TYPES, Type,
};

/// What a space check allows for all but ballast: small values, and a partly filled block for each size of cell.
pub const HEAP_ALLOWANCE: usize = 3 << 19;

#[derive(Clone, Copy)]
pub struct Style {
    /// What stands before the body of `main`.
    pub entry: &'static str,
    /// How many times `churn` goes round its loop.
    pub churn_turns: u32,
}

impl Default for Style {
    fn default() -> Self {
        Self { entry: "void main()", churn_turns: 40_000 }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&source(self, Style::default()))
    }
}

pub fn source(program: &Program, style: Style) -> String {
    let printer = Printer(&program.declarations, style);
    let exceptions = &program.declarations.0[EXCEPTIONS].members[PREDECLARED_EXCEPTIONS..];
    let mut items: Vec<_> =
        exceptions.iter().map(|it| format!("exception {} {};", printer.ty(&it.ty), it.name)).collect();
    items
        .extend(program.declarations.0[PREDECLARED_TYPES..].iter().map(|declaration| printer.declaration(declaration)));
    items.extend(program.globals.iter().map(|global| printer.variable(global)));
    items.extend(program.functions.iter().map(|function| printer.function(function, "")));
    items.push(format!("{} {}", style.entry, printer.block(&program.main)));
    if items.iter().any(|item| item.contains("churn()")) {
        // The litter is read, or it would be optimised away.
        items.push("<string>list litter;".into());
        let garbage = "litter = #[show(i), ..(i % 4 == 0 ? #[] : litter)];";
        items.push(format!("void churn() {{ for (i in 0..<{}) {garbage} }}", style.churn_turns));
    }
    if items.iter().any(|item| item.contains("check_space()")) {
        items.push(space_check(program));
    }
    if items.iter().any(|item| foreign::is_used_in(item)) {
        items.push(format!("extern \"{}\" {}", foreign::HEADER_NAME, braces(foreign::DECLARATIONS.map(String::from))));
    }
    items.join("\n") + "\n"
}

/// The function that checks the heap. It has a limit for each time that it is called, so the program stands alone.
fn space_check(program: &Program) -> String {
    let live = evaluate(program).map_or(vec![], |outcome| outcome.live_at_checks);
    // Blocks are not always full.
    let limits = commas(live.iter().map(|bytes| (bytes + bytes / 32 + HEAP_ALLOWANCE).to_string()));
    let body = [
        "Gc::collect();",
        "let [size, limit] = [Gc::heap_size(), heap_limits[checks_done]];",
        "checks_done++;",
        "if (size > limit) println(\"check ${checks_done}: the heap holds ${size} bytes, over ${limit}\");",
    ];
    format!(
        "<int>array heap_limits = [|{limits}|];\nint checks_done;\nvoid check_space() {}",
        braces(body.map(String::from))
    )
}

/// What the place of an expression says about its type.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    /// Nothing: the expression has to settle its type alone.
    Open,
    /// The same as an earlier operand or branch.
    Peer,
    /// A declared type, to which objects and bounded arrays convert.
    Declared,
}

impl Context {
    fn after_first(self) -> Self {
        if self == Self::Open { Self::Peer } else { self }
    }
}

const LOOSEST: u8 = 0;
const CONDITIONAL: u8 = 1;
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

fn commas(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn indent(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

fn braces(lines: impl IntoIterator<Item = String>) -> String {
    let inside: String = lines.into_iter().map(|line| indent(&line)).collect();
    if inside.is_empty() { "{}".into() } else { format!("{{\n{inside}}}") }
}

fn escape(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\n' => "\\n".into(),
        b'\\' | b'"' | b'\'' | b'$' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    bytes.iter().map(escape).collect()
}

fn literal(literal: &Literal) -> String {
    match literal {
        Literal::Int(value) if *value > 255 && value % 2 == 1 => format!("{value:#x}"),
        Literal::Int(value) => value.to_string(),
        Literal::Float(value) => format!("{value:?}"),
        Literal::Bool(value) => value.to_string(),
        Literal::Char(byte) => format!("'{}'", escape(&[*byte])),
        Literal::String(bytes) => format!("\"{}\"", escape(bytes)),
    }
}

struct Printer<'p>(&'p Declarations, Style);

impl Printer<'_> {
    fn ty(&self, ty: &Type) -> String {
        let all = |types: &[Type]| commas(types.iter().map(|ty| self.ty(ty)));
        match ty {
            Type::Void | Type::Bool | Type::Char | Type::String => format!("{ty:?}").to_lowercase(),
            Type::Number(number) => format!("{number:?}").to_lowercase(),
            Type::Tuple(parts) => format!("*[{}]", all(parts)),
            Type::List(element) => format!("<{}>list", self.ty(element)),
            Type::Array(element) => format!("<{}>array", self.ty(element)),
            Type::Bounded(element, low, high) => format!("<{}, {low}..{high}>array", self.ty(element)),
            Type::Function(params, result) => format!("*({}) -> {}", all(params), self.ty(result)),
            Type::Container(kind, parts) if parts.is_empty() => format!("{kind:?}::t"),
            Type::Container(kind, parts) => format!("<{}>{kind:?}::t", all(parts)),
            Type::Named(index, None) => self.0.0[*index].name.clone(),
            Type::Named(index, Some(argument)) => format!("<{}>{}", self.ty(argument), self.0.0[*index].name),
            Type::Variable(index, _) => ["'a", "'b"][*index].into(),
        }
    }

    fn declaration(&self, declaration: &Declaration) -> String {
        let name = format!("{}{}", if declaration.generic { "<'a>" } else { "" }, declaration.name);
        let head = match declaration.form {
            Form::Union => format!("union {name}"),
            Form::Struct => format!("struct {name}"),
            Form::OptStruct => format!("opt_struct {name}"),
            Form::Class { parent: None } => format!("class {name}"),
            Form::Class { parent: Some(parent) } => format!("class {name} : {}", self.0.0[parent].name),
        };
        let members = declaration.members.iter().map(|member| self.binding(&member.ty, &member.name, &member.default));
        let methods = declaration.methods.iter().map(|(word, method)| format!("{word}{}", self.function(method, "_ ")));
        format!("{head} {}", braces(members.chain(methods)))
    }

    fn binding(&self, ty: &Type, name: &str, value: &Option<Expr>) -> String {
        let value = value.as_ref().map_or(String::new(), |value| format!(" = {}", self.expr(value, Context::Declared)));
        format!("{} {name}{value};", self.ty(ty))
    }

    fn variable(&self, variable: &Variable) -> String {
        let constant = if variable.constant { "const " } else { "" };
        format!("{constant}{}", self.binding(&variable.ty, &variable.name, &variable.value))
    }

    fn params(&self, function: &Function, annotated: bool) -> String {
        commas(function.params.iter().map(|(ty, pattern)| {
            if annotated { format!("{} {}", self.ty(ty), self.pattern(pattern)) } else { self.pattern(pattern) }
        }))
    }

    /// `hole` stands for a result type that is left to the compiler.
    fn function(&self, function: &Function, hole: &str) -> String {
        let head = format!("{}({})", function.name, self.params(function, true));
        let result = self.ty(&function.result);
        match &function.body {
            Body::Expr(body) if function.terse => format!("{hole}{head} => {};", self.expr(body, Context::Open)),
            Body::Expr(body) => format!("{result} {head} => {};", self.expr(body, Context::Declared)),
            Body::Block(body) => format!("{result} {head} {}", self.block(body)),
        }
    }

    fn lambda(&self, function: &Function, params_known: bool, result: Context) -> String {
        let params = self.params(function, !(function.terse && params_known));
        match &function.body {
            Body::Expr(body) => format!("fun ({params}) => {}", self.expr(body, result)),
            Body::Block(body) => format!("fun ({params}) -> {} {}", self.ty(&function.result), self.block(body)),
        }
    }

    fn block(&self, block: &[Stmt]) -> String {
        braces(block.iter().map(|statement| self.statement(statement)))
    }

    fn condition(&self, condition: &Condition) -> String {
        let value = self.expr(&condition.value, Context::Open);
        condition.pattern.as_ref().map_or(value.clone(), |pattern| format!("let {} = {value}", self.pattern(pattern)))
    }

    fn arm_head<B>(&self, arm: &Arm<B>) -> String {
        match (&arm.pattern, &arm.guard) {
            (Pattern::Wildcard, None) => "default".into(),
            (pattern, None) => format!("case {}", self.pattern(pattern)),
            (pattern, Some(guard)) => {
                format!("case {} if {}", self.pattern(pattern), self.operand(guard, Context::Open, CONDITIONAL + 1))
            }
        }
    }

    fn arms(&self, arms: &[Arm<Vec<Stmt>>]) -> String {
        braces(arms.iter().map(|arm| {
            let body: String = arm.body.iter().map(|statement| indent(&self.statement(statement))).collect();
            format!("{}:{}{body}", self.arm_head(arm), if body.is_empty() { " {}" } else { "\n" })
        }))
    }

    fn statement(&self, statement: &Stmt) -> String {
        let open = |expr| self.expr(expr, Context::Open);
        let jump =
            |word, label: &Option<String>| label.as_ref().map_or(format!("{word};"), |it| format!("{word} {it};"));
        match statement {
            Stmt::Declare(variable) => self.variable(variable),
            Stmt::Let { pattern, value, otherwise } => {
                let end = otherwise.as_ref().map_or(";".into(), |block| format!(" else {}", self.block(block)));
                format!("let {} = {}{end}", self.pattern(pattern), self.operand(value, Context::Open, CONDITIONAL))
            }
            Stmt::Functions(group) => group.iter().map(|function| self.function(function, "_ ") + "\n").collect(),
            Stmt::Assign { target, operator, value } => match (operator, &value.kind) {
                (Some(sign @ ("+" | "-")), Kind::Literal(Literal::Int(1))) if is_integer(&target.ty) => {
                    format!("{}{sign}{sign};", open(target))
                }
                _ => {
                    let open_ended = matches!(operator, Some("<<" | ">>")) || matches!(target.kind, Kind::Tuple(_));
                    let value = self.expr(value, if open_ended { Context::Open } else { Context::Declared });
                    format!("{} {}= {value};", open(target), operator.unwrap_or(""))
                }
            },
            Stmt::Expr(expr) => self.expr(expr, Context::Peer) + ";",
            Stmt::If { condition, then, otherwise } => {
                let head = format!("if ({}) {}", self.condition(condition), self.block(then));
                match otherwise.as_slice() {
                    [] => head,
                    [chained @ Stmt::If { .. }] => format!("{head} else {}", self.statement(chained)),
                    _ => format!("{head} else {}", self.block(otherwise)),
                }
            }
            Stmt::Loop { label, header, body } => {
                label.as_ref().map_or(String::new(), |label| format!("{label}: ")) + &self.repeat(header, body)
            }
            Stmt::Switch(subject, arms) => format!("switch ({}) {}", open(subject), self.arms(arms)),
            Stmt::Try { body, arms, finally } => {
                let with = if arms.is_empty() { String::new() } else { format!(" with {}", self.arms(arms)) };
                let finally = finally.as_ref().map_or(String::new(), |block| format!(" finally {}", self.block(block)));
                format!("try {}{with}{finally}", self.block(body))
            }
            Stmt::Return(None) => "return;".into(),
            Stmt::Return(Some(value)) => format!("return {};", self.expr(value, Context::Declared)),
            Stmt::Break(label) => jump("break", label),
            Stmt::Continue(label) => jump("continue", label),
            Stmt::Churn => "churn();".into(),
            Stmt::CheckSpace => "check_space();".into(),
        }
    }

    fn repeat(&self, header: &Header, body: &[Stmt]) -> String {
        let operand = |expr| self.operand(expr, Context::Open, CONDITIONAL);
        let body = self.block(body);
        match header {
            Header::While(condition) => format!("while ({}) {body}", self.condition(condition)),
            Header::DoWhile(condition) => format!("do {body} while ({});", operand(condition)),
            Header::For { counter, start, condition, step } => {
                let start = self.binding(&start.ty, counter, &Some(start.clone()));
                format!("for ({start} {}; {}) {body}", operand(condition), self.statement(step).trim_end_matches(';'))
            }
            Header::Range { counter, low, high, inclusive } => {
                format!(
                    "for ({counter} in {}{}{}) {body}",
                    operand(low),
                    if *inclusive { ".." } else { "..<" },
                    operand(high)
                )
            }
            Header::Each(pattern, source) => format!("for ({} in {}) {body}", self.pattern(pattern), operand(source)),
            Header::Often => format!("for (_ in 0..<{}) {body}", self.1.churn_turns / 4),
        }
    }

    fn expr(&self, expr: &Expr, context: Context) -> String {
        self.operand(expr, context, LOOSEST)
    }

    fn operand(&self, expr: &Expr, context: Context, least: u8) -> String {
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
            Kind::Null | Kind::Raise(_) => true,
            Kind::List(items, None) | Kind::Array(items) => items.is_empty(),
            Kind::Call { callee, arguments, .. } if Container::of_function(callee.as_name()).is_some() => {
                arguments.is_empty()
            }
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
        // No statement may start with a struct literal.
        let leading = |expr: &Expr, least| match expr.kind {
            Kind::Record(..) => format!("({})", self.expr(expr, Context::Open)),
            _ => self.operand(expr, Context::Open, least),
        };
        let postfix = |expr: &Expr| leading(expr, POSTFIX);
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
                let part = |part: &Expr| match &part.kind {
                    Kind::Literal(Literal::String(bytes)) => escape(bytes),
                    _ => format!("${{{}}}", self.expr(part, Context::Open)),
                };
                format!("\"{}\"", parts.iter().map(part).collect::<String>())
            }
            Kind::Null => "null".into(),
            Kind::Name(name) => name.clone(),
            Kind::Tuple(parts) => format!("[{}]", commas(parts.iter().map(|part| self.expr(part, context)))),
            Kind::List(items, rest) => {
                let rest =
                    rest.iter().map(|rest| format!("..{}", self.operand(rest, context.after_first(), CONDITIONAL)));
                format!("#[{}]", commas(self.alike(items, context).into_iter().chain(rest)))
            }
            Kind::Array(items) => format!("[|{}|]", commas(self.alike(items, context))),
            Kind::Record(base, fields) => {
                let fields =
                    commas(fields.iter().map(|(name, value)| format!("{name} = {}", self.expr(value, members))));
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
                    return (format!("{} |> {}{call}", leading(&arguments[0], PIPE), postfix(callee)), PIPE);
                }
                format!("{}({rest})", postfix(callee))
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
        };
        (text, POSTFIX)
    }

    fn pattern(&self, pattern: &Pattern) -> String {
        let all = |patterns: &[Pattern]| patterns.iter().map(|pattern| self.pattern(pattern)).collect::<Vec<_>>();
        match pattern {
            Pattern::Wildcard => "_".into(),
            Pattern::Bind(name) | Pattern::Construct(name, None) => name.clone(),
            Pattern::Literal(value) => literal(value),
            Pattern::Range(low, high) => format!("{}..{}", literal(low), literal(high)),
            Pattern::Null => "null".into(),
            Pattern::Tuple(parts) => format!("[{}]", commas(all(parts))),
            Pattern::Construct(name, Some(payload)) => match **payload {
                Pattern::Tuple(_) => format!("{name}{}", self.pattern(payload)),
                _ => format!("{name}[{}]", self.pattern(payload)),
            },
            Pattern::List(items, rest) => {
                let rest = rest.iter().map(|rest| format!("..{}", self.pattern(rest)));
                format!("#[{}]", commas(all(items).into_iter().chain(rest)))
            }
            Pattern::Fields(fields) => {
                format!("{{{}}}", commas(fields.iter().map(|(name, part)| format!("{name} = {}", self.pattern(part)))))
            }
            Pattern::Or(left, right) => format!("{} | {}", self.pattern(left), self.pattern(right)),
            Pattern::As(inner, name) => format!("{} as {name}", self.pattern(inner)),
            Pattern::Class(class, name) => format!("{} {name}", self.0.0[*class].name),
        }
    }
}

fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Number(number) if number.is_integer())
}
