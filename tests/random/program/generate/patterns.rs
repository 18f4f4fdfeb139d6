//! Patterns, and the arms of switches and handlers. Making a pattern brings its names into scope.

use super::super::tree::{Arm, Expr, Literal, Pattern};
use super::super::types::{EXN, Form, Member, Type};
use super::Generator;
use super::helpers::binding;

impl Generator {
    pub fn binder(&mut self, ty: &Type) -> Pattern {
        binding(&self.variable_in_sight(ty))
    }

    /// One that cannot fail.
    pub fn sure_pattern(&mut self, ty: &Type) -> Pattern {
        match ty {
            Type::Tuple(parts) if self.random.chance(80) => {
                Pattern::Tuple(parts.iter().map(|part| self.sure_pattern(part)).collect())
            }
            _ if matches!(self.program.declarations.form(ty), Some(Form::Record | Form::Struct))
                && self.random.chance(30) =>
            {
                self.fields_pattern(ty, &mut Self::sure_pattern)
            }
            _ if self.random.chance(12) => Pattern::Wildcard,
            _ => self.binder(ty),
        }
    }

    fn fields_pattern(&mut self, ty: &Type, part: &mut dyn FnMut(&mut Self, &Type) -> Pattern) -> Pattern {
        let mut fields = self.program.declarations.fields(ty);
        self.random.shuffle(&mut fields);
        fields.truncate(self.random.pick(&[1, 2]));
        Pattern::Fields(fields.into_iter().map(|field| (field.name, part(self, &field.ty))).collect())
    }

    /// One that may fail.
    pub fn pattern(&mut self, ty: &Type, depth: usize) -> Pattern {
        self.budget -= 1;
        match self.random.below(12) {
            0 | 1 => self.alternatives(ty, depth),
            2 if self.program.declarations.form(ty) == Some(Form::Union) || matches!(ty, Type::List(_)) => {
                let (inner, name) = (self.refutable(ty, depth), self.fresh("v"));
                self.bind(&name, ty, true);
                Pattern::As(Box::new(inner), name)
            }
            _ => self.refutable(ty, depth),
        }
    }

    fn refutable(&mut self, ty: &Type, depth: usize) -> Pattern {
        let mut part = |this: &mut Self, ty: &Type| {
            if depth > 0 && this.random.chance(40) { this.pattern(ty, depth - 1) } else { this.sure_pattern(ty) }
        };
        match ty {
            Type::Named(index, _) if matches!(self.program.declarations.0[*index].form, Form::Class { .. }) => {
                let (class, name) = (self.random.pick(&self.program.declarations.family(*index)), self.fresh("v"));
                self.bind(&name, &Type::Named(class, None), true);
                Pattern::Class(class, name)
            }
            _ => self.shape(ty, &mut part).unwrap_or_else(|| self.sure_pattern(ty)),
        }
    }

    /// The outermost test of a pattern, which leaves all binding to `part`.
    fn shape(&mut self, ty: &Type, part: &mut dyn FnMut(&mut Self, &Type) -> Pattern) -> Option<Pattern> {
        Some(match ty {
            Type::Number(number) if !number.is_integer() => return None,
            Type::Number(_) | Type::Char if self.random.chance(50) => match (self.constant(ty), self.constant(ty)) {
                (Literal::Int(a), Literal::Int(b)) => Pattern::Range(Literal::Int(a.min(b)), Literal::Int(a.max(b))),
                (Literal::Char(a), Literal::Char(b)) => {
                    Pattern::Range(Literal::Char(a.min(b)), Literal::Char(a.max(b)))
                }
                _ => return None,
            },
            Type::Number(_) | Type::Char | Type::Bool | Type::String => Pattern::Literal(self.constant(ty)),
            Type::Tuple(parts) => Pattern::Tuple(parts.iter().map(|ty| part(self, ty)).collect()),
            Type::List(element) => {
                let items: Vec<_> =
                    (0..self.random.pick(&[0, 1, 1, 1, 2, 2, 3])).map(|_| part(self, element)).collect();
                let rest = (!items.is_empty() && self.random.chance(75)).then(|| Box::new(part(self, ty)));
                Pattern::List(items, rest)
            }
            _ => match self.program.declarations.form(ty)? {
                Form::Union => {
                    let members = self.program.declarations.members(ty);
                    let constructor =
                        if *ty == EXN { self.likely_exception(&members) } else { self.random.pick(&members) };
                    self.constructor_pattern(constructor, part)
                }
                Form::OptStruct if self.random.chance(30) => Pattern::Null,
                Form::Record | Form::Struct | Form::OptStruct => self.fields_pattern(ty, part),
                Form::Class { .. } => return None,
            },
        })
    }

    pub fn constructor_pattern(
        &mut self,
        constructor: Member,
        part: &mut dyn FnMut(&mut Self, &Type) -> Pattern,
    ) -> Pattern {
        let payload = match &constructor.ty {
            Type::Void => None,
            Type::Tuple(parts) if self.random.chance(90) => {
                Some(Pattern::Tuple(parts.iter().map(|ty| part(self, ty)).collect()))
            }
            ty => Some(part(self, ty)),
        };
        Pattern::Construct(constructor.name, payload.map(Box::new))
    }

    /// `p | q`, which bind one name, at whichever places have its type, or none.
    fn alternatives(&mut self, ty: &Type, depth: usize) -> Pattern {
        let name = self.fresh("v");
        for attempt in 0..4 {
            let wanted = (attempt < 3).then(|| self.any_type());
            let (mut left_missing, mut right_missing) = (wanted.clone(), wanted.clone());
            let left = self.alternative(ty, depth + 1, &name, &mut left_missing);
            let right = self.alternative(ty, depth + 1, &name, &mut right_missing);
            if left_missing.is_none() && right_missing.is_none() {
                wanted.inspect(|wanted| drop(self.bind(&name, wanted, true)));
                return Pattern::Or(Box::new(left), Box::new(right));
            }
        }
        unreachable!("the last attempt binds nothing")
    }

    fn alternative(&mut self, ty: &Type, depth: usize, name: &str, missing: &mut Option<Type>) -> Pattern {
        let mut part = |this: &mut Self, ty: &Type| match missing.take_if(|wanted| wanted == ty) {
            Some(_) => Pattern::Bind(name.into()),
            None if depth > 1 && this.random.chance(50) => this.alternative(ty, depth - 1, name, missing),
            None => Pattern::Wildcard,
        };
        self.shape(ty, &mut part).unwrap_or(Pattern::Wildcard)
    }

    pub fn switch_subject(&mut self, depth: usize) -> Expr {
        let mut subject = self.subject(depth);
        if subject.ty.parts().is_empty() && !matches!(subject.ty, Type::Named(..)) {
            subject = self.subject(depth);
        }
        if self.random.chance(75) {
            return subject;
        }
        Expr::tuple(vec![subject, self.subject(depth)])
    }

    pub fn arm<B>(&mut self, ty: &Type, body: &mut dyn FnMut(&mut Self) -> B) -> Arm<B> {
        self.scoped(|this| {
            let pattern = this.pattern(ty, 2);
            let guard = match this.random.below(10) {
                0 | 1 => Some(this.test(0)),
                2 => Some(this.effectful(&Type::Bool, 1)),
                _ => None,
            };
            Arm { pattern, guard, body: body(this) }
        })
    }

    /// Arms that cover the type: a few that may fail, then a default or one for each constructor.
    pub fn arms<B>(&mut self, ty: &Type, body: &mut dyn FnMut(&mut Self) -> B) -> Vec<Arm<B>> {
        let by_cases = self.cases(ty) > 0 && self.random.chance(50);
        let mut arms: Vec<_> = (0..self.random.below(2) + usize::from(!by_cases)).map(|_| self.arm(ty, body)).collect();
        for case in 0..if by_cases { self.cases(ty) } else { 1 } {
            arms.push(self.scoped(|this| {
                let pattern = match by_cases {
                    true => this.case_pattern(ty, case, &mut Self::sure_pattern),
                    false if this.random.chance(50) => Pattern::Wildcard,
                    false => this.sure_pattern(ty),
                };
                Arm { pattern, guard: None, body: body(this) }
            }));
        }
        arms
    }

    /// How many cases cover a type that has such.
    pub fn cases(&self, ty: &Type) -> usize {
        match self.program.declarations.form(ty) {
            Some(Form::Union) if *ty != EXN => self.program.declarations.members(ty).len(),
            Some(Form::OptStruct) => 2,
            _ if matches!(ty, Type::List(_) | Type::Bool) => 2,
            _ => 0,
        }
    }

    pub fn case_pattern(
        &mut self,
        ty: &Type,
        case: usize,
        part: &mut dyn FnMut(&mut Self, &Type) -> Pattern,
    ) -> Pattern {
        let members = self.program.declarations.members(ty);
        match ty {
            Type::Bool => Pattern::Literal(Literal::Bool(case == 0)),
            Type::List(_) if case == 0 => Pattern::List(vec![], None),
            Type::List(element) => Pattern::List(vec![part(self, element)], Some(Box::new(part(self, ty)))),
            _ if self.program.declarations.form(ty) == Some(Form::Union) => {
                self.constructor_pattern(members[case].clone(), part)
            }
            _ if case == 0 => Pattern::Null,
            _ => Pattern::Fields(members.into_iter().map(|field| (field.name, part(self, &field.ty))).collect()),
        }
    }
}
