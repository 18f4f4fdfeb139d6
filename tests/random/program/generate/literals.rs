//! Constants, which favour the edges of their types, and values built from parts.

use super::super::tree::{Expr, Kind, Literal, Pattern};
use super::super::types::{Form, INT, Member, Number, Type};
use super::{Generator, ZERO};

const FLOATS: [f64; 20] = [
    0.0,
    0.0,
    0.1,
    0.5,
    1.5,
    2.75,
    255.5,
    1e-7,
    1e16,
    1e30,
    5e-324,
    16_777_217.0,
    2_147_483_648.0,
    4_294_967_296.0,
    9_007_199_254_740_992.0,
    9_223_372_036_854_775_808.0,
    18_446_744_073_709_551_616.0,
    1e200,
    f64::MAX,
    f32::MAX as f64,
];
const STRINGS: [&str; 13] =
    ["", "\\d+", "a", "b", "ab", "abc", "ab", "lam", "a\0b", "??/", "%s\n", "\\", "0123456789abcdefg"];

impl Generator {
    fn integer(&mut self, number: Number) -> i128 {
        number.wrap(match self.random.below(12) {
            0..=5 => self.random.between(0, 5),
            6 => self.random.between(-3, -1),
            7 => number.least() + self.random.pick(&[0, 0, 1]),
            8 => number.greatest() - self.random.pick(&[0, 0, 1]),
            9 => (1 << self.random.pick(&[3, 5, 6, 7, 8, 15, 16, 31, 32, 53, 62, 63])) + self.random.between(-1, 1),
            10 => self.random.between(-100, 100),
            _ => self.random.bits().into(),
        })
    }

    /// For a type that patterns can spell, or a float.
    pub fn constant(&mut self, ty: &Type) -> Literal {
        match ty {
            Type::Number(number) if number.is_integer() => Literal::Int(self.integer(*number)),
            Type::Number(_) if self.random.chance(25) => Literal::Int(self.random.between(-2, 9)),
            Type::Number(number) => {
                let size = if self.random.chance(55) {
                    self.random.below(40) as f64 / 10.0
                } else {
                    self.random.pick(&FLOATS)
                };
                let size = if *number == Number::F32 { f64::from((size as f32).min(f32::MAX)) } else { size };
                Literal::Float(if self.random.chance(30) { -size } else { size })
            }
            Type::Char => Literal::Char(self.random.pick(b"aabbcz0 \n\0\\?")),
            Type::String => Literal::String(self.random.pick(&STRINGS).into()),
            _ => Literal::Bool(self.random.chance(50)),
        }
    }

    pub fn literal(&mut self, ty: &Type) -> Expr {
        Kind::Literal(self.constant(ty)).typed(ty)
    }

    /// The same number, in a form that is only known at run time.
    pub fn disguise(&mut self, number: Expr) -> Expr {
        let zero = Expr::name(ZERO, &INT).convert(&number.ty);
        number.binary("-", zero)
    }

    /// An `int` in the range, known at compile time or not.
    pub fn small(&mut self, low: i128, high: i128) -> Expr {
        let count = Expr::int(self.random.between(low, high));
        if self.random.chance(50) { self.disguise(count) } else { count }
    }

    /// A literal of the type, whose parts have the given depth.
    pub fn build(&mut self, ty: &Type, depth: usize) -> Expr {
        let roomy = self.budget > -30;
        let kind = match ty {
            Type::Variable(..) => return self.variable_of(ty).expect("a generic function has a parameter of its 'a"),
            Type::Number(_) if self.random.chance(25) => {
                let number = self.literal(ty);
                return self.disguise(number);
            }
            Type::Tuple(parts) => Kind::Tuple(parts.iter().map(|part| self.expr(part, depth)).collect()),
            Type::List(_) if depth > 0 && self.random.chance(40) => {
                let head = self.expr(ty.parts()[0], depth);
                Kind::List(vec![head], Some(Box::new(self.expr(ty, depth))))
            }
            Type::List(element) | Type::Array(element) => {
                let count = if roomy && element.parts().is_empty() { self.random.pick(&[0, 2, 3, 3, 4]) } else { 2 };
                let items = (0..count).map(|_| self.expr(element, depth.saturating_sub(1))).collect();
                if matches!(ty, Type::List(_)) { Kind::List(items, None) } else { Kind::Array(items) }
            }
            Type::Function(params, result) => return Expr::lambda(self.function(params, result, depth)),
            Type::Container(kind, _) => return self.container_literal(ty, *kind, depth),
            Type::Named(index, _) => return self.build_declared(*index, ty, depth),
            _ => return self.literal(ty),
        };
        kind.typed(ty)
    }

    fn build_declared(&mut self, index: usize, ty: &Type, depth: usize) -> Expr {
        let members = self.program.declarations.members(ty);
        // Each level of a recursive literal spends some of the budget, so this ends.
        let stop = self.budget < -10 || self.random.chance(if depth == 0 { 45 } else { 10 });
        match self.program.declarations.0[index].form {
            Form::Union => {
                let constructor = if stop { members[0].clone() } else { self.random.pick(&members) };
                let payload = match &constructor.ty {
                    Type::Void => None,
                    tuple @ Type::Tuple(_) if self.random.chance(85) => Some(self.build(tuple, depth)),
                    other => Some(self.expr(other, depth)),
                };
                Kind::Construct(constructor.name, payload.map(Box::new)).typed(ty)
            }
            Form::OptStruct if stop && (self.budget < -10 || self.random.chance(50)) => Kind::Null.typed(ty),
            Form::Class { .. } => {
                let class = self.random.pick(&self.program.declarations.family(index));
                let exact = Type::Named(class, None);
                let object = self.fields_literal(&exact, None, self.program.declarations.members(&exact), depth);
                if class == index { object } else { Kind::Widen(Box::new(object)).typed(ty) }
            }
            _ => self.fields_literal(ty, None, members, depth),
        }
    }

    pub fn fields_literal(&mut self, ty: &Type, base: Option<Expr>, mut fields: Vec<Member>, depth: usize) -> Expr {
        fields.retain(|field| field.default.is_none() || base.is_some() || self.random.chance(50));
        self.random.shuffle(&mut fields);
        let mut fields: Vec<_> = fields.into_iter().map(|field| (field.name, self.expr(&field.ty, depth))).collect();
        let Some((name, value)) = fields.first_mut().filter(|_| self.random.chance(10)) else {
            return Kind::Fields(base.map(Box::new), fields).typed(ty);
        };
        // With a variable of its name in sight, a field is written short.
        let variable = Expr::name(name, &value.ty);
        let (pattern, value) = (Pattern::Bind(name.clone()), std::mem::replace(value, variable));
        Kind::Let(pattern, Box::new(value), Box::new(Kind::Fields(base.map(Box::new), fields).typed(ty))).typed(ty)
    }
}
