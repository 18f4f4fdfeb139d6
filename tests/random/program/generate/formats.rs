//! Values inserted in strings, with formats that suit their types.

use super::super::tree::{Block, Expr, Format, Kind, Stmt};
use super::super::types::{Constraint, Type};
use super::Generator;

impl Generator {
    /// A part of an interpolated string.
    pub fn insertion(&mut self, depth: usize) -> Expr {
        let value = self.subject(depth);
        if self.random.chance(30) { self.formatted(value) } else { value }
    }

    pub fn formatted(&mut self, value: Expr) -> Expr {
        let is = |constraint| self.program.declarations.satisfies(&value.ty, constraint);
        let (is_number, is_integer) = (is(Constraint::Number), is(Constraint::Integer));
        let width = self.random.chance(80).then(|| self.random.pick(&[1, 2, 5, 6, 9, 12, 30]));
        let mut format = Format { width, plus: is_number && self.random.chance(25), ..Format::default() };
        if width.is_some() && self.random.chance(50) {
            format.alignment = Some(self.random.pick(&['<', '^', '>']));
            format.fill = self.random.pick(&[None, None, Some('*'), Some('0'), Some('<'), Some('é')]);
        } else {
            format.zeros = width.is_some() && is_number && self.random.chance(50);
        }
        if is_integer {
            format.notation = self.random.pick(&[None, None, Some('x'), Some('o'), Some('b')]);
        } else if matches!(value.ty, Type::Number(_)) {
            format.digits = self.random.pick(&[None, Some(0), Some(1), Some(2), Some(17)]);
            format.notation = self.random.chance(30).then_some('e');
        }
        Kind::Formatted(Box::new(value), format).typed(&Type::String)
    }

    pub fn formats(&mut self, block: &mut Block) {
        let mut parts = vec![];
        for _ in 0..6 {
            let ty = if self.random.chance(70) { self.number_type() } else { self.any_type() };
            let value = self.expr(&ty, 0);
            parts.extend([self.formatted(value), Expr::text("|")]);
        }
        block.push(Stmt::print(Kind::Interpolation(parts).typed(&Type::String)));
    }
}
