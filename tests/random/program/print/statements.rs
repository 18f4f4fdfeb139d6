//! Statements.

use super::super::tree::{Arm, Condition, Expr, Header, Kind, Literal, Pattern, Stmt};
use super::super::types::{RESULT, Type};
use super::expressions::CONDITIONAL;
use super::{Context, Printer, braces, indent};

impl Printer<'_> {
    pub fn block(&self, block: &[Stmt]) -> String {
        braces(block.iter().map(|statement| self.statement(statement)))
    }

    fn condition(&self, condition: &Condition) -> String {
        let value = self.expr(&condition.value, Context::Open);
        condition.pattern.as_ref().map_or(value.clone(), |pattern| format!("let {} = {value}", self.pattern(pattern)))
    }

    pub fn arm_head<B>(&self, arm: &Arm<B>) -> String {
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

    pub fn statement(&self, statement: &Stmt) -> String {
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
            Stmt::Assign { target, operator, value } => {
                // An assignment to part of a copy is refused unless the copy is read afterwards.
                let reads = self.changed_copies(target).into_iter().map(|copy| format!(" _ = {copy};"));
                self.assignment(target, *operator, value) + &reads.collect::<String>()
            }
            Stmt::Expr(expr) if matches!(expr.ty, Type::Named(RESULT, _)) => format!("_ = {};", open(expr)),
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

    fn assignment(&self, target: &Expr, operator: Option<&str>, value: &Expr) -> String {
        let place = self.expr(target, Context::Open);
        if let (Some(sign @ ("+" | "-")), Kind::Literal(Literal::Int(1))) = (operator, &value.kind)
            && is_integer(&target.ty)
        {
            return format!("{place}{sign}{sign};");
        }
        let open_ended = matches!(operator, Some("<<" | ">>")) || matches!(target.kind, Kind::Tuple(_)) || place == "_";
        let value = self.expr(value, if open_ended { Context::Open } else { Context::Declared });
        format!("{place} {}= {value};", operator.unwrap_or(""))
    }

    /// The variables that hold a record of which the target is a part.
    fn changed_copies<'e>(&self, target: &'e Expr) -> Vec<&'e str> {
        match &target.kind {
            Kind::Tuple(parts) => parts.iter().flat_map(|part| self.changed_copies(part)).collect(),
            Kind::Field(owner, _) if self.0.is_record(&owner.ty) => match &owner.kind {
                Kind::Name(variable) => vec![variable],
                _ => self.changed_copies(owner),
            },
            _ => vec![],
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
}

fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Number(number) if number.is_integer())
}
