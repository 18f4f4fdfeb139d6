//! Finding variables, and the fields and elements that they lead to.

use super::super::tree::{Expr, Kind};
use super::super::types::{Container, Form, INT, Type};
use super::{Generator, Known, ZERO};

impl Generator {
    /// A variable that `fits`: most likely the one in focus, or a recent one.
    pub fn known(&mut self, fits: impl Fn(&Self, &Known) -> bool) -> Option<Expr> {
        let variables = self.scope.variables.iter().enumerate();
        let fitting = variables.filter(|(_, known)| known.name != ZERO && fits(self, known));
        let weights: Vec<_> =
            fitting.map(|(at, known)| (if known.name == self.focus { 4 * at + 8 } else { at + 2 }, at)).collect();
        let known = &self.scope.variables[self.random.weighted(&weights)?];
        self.focus = known.name.clone();
        Some(Expr::name(&known.name, &known.ty))
    }

    pub fn variable_of(&mut self, ty: &Type) -> Option<Expr> {
        self.known(|_, known| known.ty == *ty)
    }

    /// Whether at most `steps` fields and indexes lead from `owner` to a value of type `wanted`, or of any type.
    fn leads_to(&self, owner: &Type, wanted: Option<&Type>, steps: usize) -> bool {
        let arrives =
            |part: &Type| wanted.is_none_or(|ty| ty == part) || steps > 1 && self.leads_to(part, wanted, steps - 1);
        if self.has_positions(owner) {
            return arrives(&owner.item());
        }
        self.program.declarations.fields(owner).iter().any(|field| arrives(&field.ty))
    }

    /// Whether its items can be read and assigned by an `int`.
    fn has_positions(&self, ty: &Type) -> bool {
        matches!(ty, Type::Array(_) | Type::Bounded(..) | Type::Container(Container::Vec | Container::Deque, _))
            || self.program.declarations.has_instance(ty, "assignable")
    }

    /// To assign a field of a record is to assign whatever holds the record.
    pub fn is_assignable(&self, place: &Expr) -> bool {
        let declarations = &self.program.declarations;
        match &place.kind {
            Kind::Name(name) => self.scope.variables.iter().all(|known| known.name != *name || known.assignable),
            Kind::Field(owner, name) => {
                declarations.fields(&owner.ty).iter().any(|field| field.name == *name && !field.constant)
                    && (!declarations.is_record(&owner.ty) || self.is_assignable(owner))
            }
            Kind::Index(owner, _) => !matches!(owner.ty, Type::String | Type::Container(Container::Tree, _)),
            _ => false,
        }
    }

    /// A field or element, of the wanted type if one is given.
    pub fn part(&mut self, wanted: Option<&Type>, depth: usize) -> Option<Expr> {
        let mut owner = self.known(|this, known| this.leads_to(&known.ty, wanted, 2))?;
        if depth > 0 && !matches!(owner.ty, Type::Bounded(..)) && self.random.chance(15) {
            owner = self.expr(&owner.ty.clone(), depth);
        }
        loop {
            let direct = self.leads_to(&owner.ty, wanted, 1);
            let useful =
                |ty: &Type| if direct { wanted.is_none_or(|it| it == ty) } else { self.leads_to(ty, wanted, 1) };
            let fields: Vec<_> =
                self.program.declarations.fields(&owner.ty).into_iter().filter(|it| useful(&it.ty)).collect();
            owner = match self.random.any(&fields).filter(|_| !self.has_positions(&owner.ty)) {
                Some(field) => owner.field(&field.name, &field.ty),
                None => self.element(owner, depth),
            };
            if direct && !(wanted.is_none() && self.leads_to(&owner.ty, None, 1) && self.random.chance(30)) {
                return Some(owner);
            }
        }
    }

    /// An element of an array, string or container; now and then one that is not there.
    pub fn element(&mut self, owner: Expr, depth: usize) -> Expr {
        let index = match owner.ty {
            // A constant index outside constant bounds would be a compile error.
            Type::Bounded(_, low, high) if self.random.chance(50) => Expr::int(self.random.between(low, high)),
            Type::Bounded(_, low, _) => {
                let offset = self.expr(&INT, depth).binary("&", Expr::int(3)).binary("+", Expr::int(low));
                self.disguise(offset)
            }
            _ => match self.random.below(12) {
                0 => self.expr(&INT, depth),
                1 => self.small(-1, 4),
                2..=5 => self.expr(&INT, depth).binary("&", Expr::int(1)),
                _ => Expr::int(self.random.between(0, 1)),
            },
        };
        owner.index(index)
    }

    /// Something to assign to.
    pub fn target(&mut self, depth: usize) -> Option<Expr> {
        let part = if self.random.chance(45) { self.part(None, depth) } else { None };
        part.filter(|part| self.is_assignable(part))
            .or_else(|| self.known(|_, known| known.assignable && !matches!(known.ty, Type::Bounded(..))))
    }

    /// An object or bounded array in sight, seen as the wider type.
    pub fn widened(&mut self, ty: &Type, _: usize) -> Option<Expr> {
        let narrow = self.known(|this, known| match (&known.ty, ty) {
            (Type::Bounded(narrow, ..), Type::Array(wide)) => narrow == wide,
            (Type::Named(class, _), Type::Named(ancestor, _)) => {
                this.program.declarations.lineage(*class).skip(1).any(|class| class == *ancestor)
            }
            _ => false,
        })?;
        Some(Kind::Widen(Box::new(narrow)).typed(ty))
    }

    pub fn changed_copy(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        matches!(self.program.declarations.form(ty)?, Form::Record | Form::Struct | Form::OptStruct).then(|| {
            let base = self.expr(ty, depth);
            let mut fields = self.program.declarations.fields(ty);
            self.random.shuffle(&mut fields);
            fields.truncate(self.random.pick(&[1, 1, 2]));
            self.fields_literal(ty, Some(base), fields, depth)
        })
    }
}
