//! Turns an `If` that only chooses a temporary's value back into `?:`, `&&` or `||`.

use super::body::Body;
use super::c::{self, word};
use super::control::MOST_NESTED_BRACES;
use super::operands::Traits;
use crate::ir::{Atom, Block, Expr, LocalId, Stmt, Storage, each_stmt};
use crate::types::Type;

const MOST_NESTED_CONDITIONALS: u32 = 6;

fn conditional_depth(expr: &c::Expr) -> u32 {
    match expr {
        c::Expr::Conditional(parts) => 1 + parts.iter().map(conditional_depth).max().unwrap_or(0),
        c::Expr::Binary("&&" | "||", parts) => 1 + parts.iter().map(conditional_depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// The value that a block assigns to a variable, if that is all that it does.
fn assigned_value<'b>(block: &'b [c::Stmt], variable: &c::Expr) -> Option<&'b c::Expr> {
    match block {
        [c::Stmt::Expr(c::Expr::Binary("=", sides))] if sides[0] == *variable => Some(&sides[1]),
        _ => None,
    }
}

impl Body<'_, '_> {
    /// Whether a temporary exists only to take a value from each way of the `If` that follows it.
    pub fn is_result_of(&self, result: LocalId, blank: &Expr, ways: [&Block; 2]) -> bool {
        let local = self.function.locals[result];
        let assigns = |way: &&Block| {
            matches!(way.last(), Some(Stmt::Assign(it, _)) if *it == result) || matches!(way.last(), Some(Stmt::If(..)))
        };
        let is_blank = matches!(blank.as_copy(), Some(Atom::Bits(..)));
        is_blank
            && local.name.is_none()
            && local.ty != Type::VOID
            && self.depth < MOST_NESTED_BRACES
            && ways.iter().all(assigns)
            && self.assigned_only_in(result, ways)
    }

    fn assigned_only_in(&self, local: LocalId, ways: [&Block; 2]) -> bool {
        let (mut count, mut is_read) = (0, false);
        for way in ways {
            each_stmt(way, &mut |statement| {
                count += u32::from(statement.target() == Some(local));
                is_read |= statement.atoms().contains(&local.into());
            });
        }
        !is_read && count == self.assignments[local.index()]
    }

    /// Writes such an `If` as `?:`, `&&` or `||`, where its ways are single expressions.
    pub fn choice(&mut self, result: LocalId, blank: &Expr, condition: Atom, ways: [&Block; 2]) {
        let condition = self.subject(condition);
        let variable = word(self.name(result));
        let [then, otherwise] = ways.map(|way| self.block(way));
        match self.as_expression(result, &condition, &then, &otherwise, &variable) {
            Some(value) => {
                let traits = Traits::unknown(2 * conditional_depth(&value));
                self.bind(result, value, traits);
            }
            None => {
                let (blank, _) = self.value(blank, self.function.locals[result].storage);
                self.declare(result, blank);
                self.out.push(c::Stmt::If(condition, then, otherwise));
            }
        }
    }

    fn as_expression(
        &mut self,
        result: LocalId,
        condition: &c::Expr,
        then: &[c::Stmt],
        otherwise: &[c::Stmt],
        variable: &c::Expr,
    ) -> Option<c::Expr> {
        let mut way = |block: &[c::Stmt]| match block {
            [c::Stmt::If(condition, then, otherwise)] => {
                self.as_expression(result, condition, then, otherwise, variable)
            }
            _ => assigned_value(block, variable).cloned(),
        };
        let (then, otherwise, ty) = (way(then)?, way(otherwise)?, self.function.locals[result].ty);
        let value = match (ty, &then, &otherwise) {
            (Type::BOOL, _, c::Expr::Word(zero)) if zero == "0" => condition.clone().binary("&&", then),
            (Type::BOOL, c::Expr::Word(one), _) if one == "1" => condition.clone().binary("||", otherwise),
            _ => c::Expr::Conditional(Box::new([condition.clone(), then, otherwise])),
        };
        // Its ways have lost their casts from `void *`.
        let is_pointer = self.function.locals[result].storage != Storage::Flat && self.unit.is_pointer(ty);
        (conditional_depth(&value) <= MOST_NESTED_CONDITIONALS)
            .then(|| if is_pointer { self.unit.typed(value, ty) } else { value })
    }
}
