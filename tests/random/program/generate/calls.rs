//! Functions, and calls of the program's own and the library's.

use super::super::tree::{Body, Expr, Function, Kind, Pattern, Stmt};
use super::super::types::{Constraint, ELEMENT, FLOAT, Form, INT, Substitution, Type};
use super::Generator;

/// A parameter that has to be small and not negative is an `int` in these functions.
const TAKE_COUNTS: [&str; 5] = ["List::range", "List::take", "List::drop", "Array::make", "Array::init"];
/// The second parameter of these is a position.
const TAKE_POSITIONS: [&str; 2] = ["Vec::insert", "Vec::remove"];

pub fn library() -> Vec<Expr> {
    let (a, b) = (|| ELEMENT, || Type::Variable(1, Constraint::Any));
    let (ordered, number) = (|| Type::Variable(0, Constraint::Ordered), || Type::Variable(0, Constraint::Number));
    let taking_a = |result| Type::function(vec![a()], result);
    let step = || Type::function(vec![b(), a()], b());
    let signatures = [
        ("show", vec![a()], Type::String),
        ("compare", vec![ordered(), ordered()], INT),
        ("min", vec![ordered(), ordered()], ordered()),
        ("max", vec![ordered(), ordered()], ordered()),
        ("abs", vec![number()], number()),
        ("Math::sqrt", vec![FLOAT], FLOAT),
        ("Math::floor", vec![FLOAT], FLOAT),
        ("Option::get", vec![a().option()], a()),
        ("Option::get_or", vec![a().option(), a()], a()),
        ("Option::map", vec![a().option(), taking_a(b())], b().option()),
        ("List::length", vec![a().list()], INT),
        ("List::rev", vec![a().list()], a().list()),
        ("List::append", vec![a().list(), a().list()], a().list()),
        ("List::take", vec![a().list(), INT], a().list()),
        ("List::drop", vec![a().list(), INT], a().list()),
        ("List::range", vec![INT, INT], INT.list()),
        ("List::sort", vec![ordered().list()], ordered().list()),
        ("List::to_array", vec![a().list()], a().array()),
        ("List::map", vec![a().list(), taking_a(b())], b().list()),
        ("List::flat_map", vec![a().list(), taking_a(b().list())], b().list()),
        ("List::filter", vec![a().list(), taking_a(Type::Bool)], a().list()),
        ("List::find", vec![a().list(), taking_a(Type::Bool)], a().option()),
        ("List::any", vec![a().list(), taking_a(Type::Bool)], Type::Bool),
        ("List::all", vec![a().list(), taking_a(Type::Bool)], Type::Bool),
        ("List::iter", vec![a().list(), taking_a(Type::Void)], Type::Void),
        ("List::fold", vec![a().list(), b(), step()], b()),
        ("Array::make", vec![INT, a()], a().array()),
        ("Array::init", vec![INT, Type::function(vec![INT], a())], a().array()),
        ("Array::copy", vec![a().array()], a().array()),
        ("Array::to_list", vec![a().array()], a().list()),
        ("Array::map", vec![a().array(), taking_a(b())], b().array()),
        ("Array::iter", vec![a().array(), taking_a(Type::Void)], Type::Void),
        ("Array::fold", vec![a().array(), b(), step()], b()),
    ];
    signatures.into_iter().map(|(name, params, result)| Expr::name(name, &Type::function(params, result))).collect()
}

fn is_own(callee: &Expr) -> bool {
    callee.as_name().ends_with(|last: char| last.is_ascii_digit())
}

fn result_of(ty: &Type) -> Option<&Type> {
    if let Type::Function(_, result) = ty { Some(result) } else { None }
}

impl Generator {
    pub fn signature(&self, name: &str) -> Expr {
        self.signatures.iter().find(|callee| callee.as_name() == name).expect("a library function").clone()
    }

    pub fn enter_function(&mut self, result: &Type) {
        self.scope.result = Some(result.clone());
        self.scope.loops.clear();
    }

    pub fn params(&mut self, types: &[Type]) -> Vec<(Type, Pattern)> {
        let mut param = |ty: &Type| match ty {
            Type::Tuple(_) if self.random.chance(40) => {
                Pattern::Tuple(ty.parts().into_iter().map(|part| self.binder(part)).collect())
            }
            _ => self.binder(ty),
        };
        types.iter().map(|ty| (ty.clone(), param(ty))).collect()
    }

    /// A function without a name, which captures whatever is in sight.
    pub fn function(&mut self, params: &[Type], result: &Type, depth: usize) -> Function {
        self.scoped(|this| {
            this.enter_function(result);
            let params = this.params(params);
            let body = this.body(result, depth);
            Function { name: String::new(), params, result: result.clone(), body, terse: this.random.chance(40) }
        })
    }

    fn body(&mut self, result: &Type, depth: usize) -> Body {
        if *result != Type::Void && self.random.chance(55) {
            return Body::Expr(self.expr(result, depth + usize::from(self.budget > 0)));
        }
        let mut block = self.statements(depth);
        if *result != Type::Void {
            block.push(Stmt::Return(Some(self.expr(result, depth.max(1)))));
        }
        Body::Block(block)
    }

    /// Calls something that is not generic in itself.
    pub fn call(&mut self, callee: Expr, depth: usize) -> Expr {
        let Type::Function(params, result) = callee.ty.clone() else { return callee };
        callee.call(params.iter().map(|param| self.expr(param, depth)).collect(), &result)
    }

    /// Calls a top-level function, choosing the types that `substitution` leaves open.
    pub fn instantiate(
        &mut self,
        callee: Expr,
        mut substitution: Substitution,
        first: Option<Expr>,
        depth: usize,
    ) -> Expr {
        if let Some(first) = &first {
            self.program.declarations.unify(callee.ty.parts()[0], &first.ty, &mut substitution);
        }
        let ty = callee.ty.replace(&mut |part| {
            let Type::Variable(index, constraint) = part else { return None };
            while substitution[*index].is_none() {
                substitution[*index] =
                    Some(self.any_type()).filter(|ty| self.program.declarations.satisfies(ty, *constraint));
            }
            substitution[*index].clone()
        });
        let Type::Function(params, result) = ty else { unreachable!("a signature is a function type") };
        let mut arguments: Vec<_> = first.into_iter().collect();
        for (param, declared) in params.iter().zip(callee.ty.parts()).skip(arguments.len()) {
            arguments.push(match declared {
                &INT if TAKE_COUNTS.contains(&callee.as_name()) => self.small(1, 5),
                &INT if TAKE_POSITIONS.contains(&callee.as_name()) && arguments.len() == 1 => self.small(0, 2),
                &INT if callee.as_name().starts_with("count") && arguments.is_empty() => self.small(0, 4),
                Type::Function(..) if self.random.chance(75) => self.build(param, depth),
                _ => self.expr(param, depth),
            });
        }
        let piped = !arguments.is_empty() && self.random.chance(35);
        Kind::Call { callee: Box::new(callee), arguments, piped }.typed(&result)
    }

    fn call_signature(&mut self, ty: &Type, own: bool, depth: usize) -> Option<Expr> {
        let fitting = self.signatures.iter().filter(|callee| is_own(callee) == own).filter_map(|callee| {
            let mut substitution = Substitution::default();
            self.program
                .declarations
                .unify(result_of(&callee.ty)?, ty, &mut substitution)
                .then_some((callee, substitution))
        });
        let (callee, substitution) = self.random.any(&fitting.collect::<Vec<_>>())?;
        let callee = callee.clone();
        // One that gives any type at all would otherwise crowd out the rest.
        let vague = matches!(result_of(&callee.ty), Some(Type::Variable(..)));
        (own || !vague || self.random.chance(40)).then(|| self.instantiate(callee, substitution, None, depth))
    }

    pub fn call_existing(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        self.call_signature(ty, true, depth)
    }

    pub fn call_library(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        self.call_signature(ty, false, depth)
    }

    pub fn call_closure(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        let mut callee = self.known(|_, known| result_of(&known.ty) == Some(ty));
        if callee.is_none() || self.random.chance(10) {
            let fitting: Vec<_> = self.palette.iter().filter(|it| result_of(it) == Some(ty)).cloned().collect();
            let function = self.random.any(&fitting).filter(|_| self.random.chance(40));
            callee = function.map(|function| self.expr(&function, depth)).or(callee);
        }
        Some(self.call(callee?, depth))
    }

    fn method_of(&mut self, fits: impl Fn(&Type) -> bool, depth: usize) -> Option<Expr> {
        let fitting: Vec<_> = self.methods.iter().filter(|(.., ty)| fits(ty)).collect();
        let (root, name, ty) = self.random.any(&fitting)?.clone();
        let class =
            if self.random.chance(70) { root } else { self.random.pick(&self.program.declarations.family(root)) };
        Some(Kind::Method(Box::new(self.expr(&Type::Named(class, None), depth)), name).typed(&ty))
    }

    pub fn call_method(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        let method = self.method_of(|method| result_of(method) == Some(ty), depth)?;
        Some(self.call(method, depth))
    }

    /// A named function, a method or a constructor, used as a value.
    pub fn function_value(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        let Type::Function(params, result) = ty else { return None };
        if self.program.declarations.form(result) == Some(Form::Union)
            && !result.is_generic()
            && result.parts().is_empty()
        {
            let mut constructors = self.program.declarations.members(result).into_iter();
            if let Some(constructor) = constructors.find(|it| std::slice::from_ref(&it.ty) == params) {
                return Some(Kind::Construct(constructor.name, None).typed(ty));
            }
        }
        self.method_of(|method| method == ty, depth).or_else(|| {
            (!ty.is_generic() && self.budget > 0).then(|| self.top_level_function(params, result, None, depth.min(1)))
        })
    }

    pub fn top_level_function(&mut self, params: &[Type], result: &Type, generic: Option<Type>, depth: usize) -> Expr {
        let function = self.scoped(|this| {
            this.leave_locals();
            this.scope.generic = generic;
            Function { name: this.fresh("function"), ..this.function(params, result, depth) }
        });
        self.finish(function)
    }

    pub fn finish(&mut self, function: Function) -> Expr {
        let callee = Expr::name(&function.name, &function.ty());
        self.program.functions.push(function);
        self.signatures.push(callee.clone());
        callee
    }

    /// Calls a function made for the purpose, which may be generic in some part of its result.
    pub fn call_new(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        if self.budget <= 0 {
            return None;
        }
        let actual = match &self.scope.generic {
            Some(generic) => Some(generic.clone()),
            None if self.random.chance(60) => None,
            None if *ty == Type::Void || self.random.chance(25) => Some(self.any_type()),
            None => Some(self.random.any(&ty.parts()).filter(|part| **part != Type::Void).unwrap_or(ty).clone()),
        };
        let generic = actual.as_ref().map(|actual| {
            let constraints =
                [Constraint::Any, Constraint::Equality, Constraint::Ordered, Constraint::Number, Constraint::Integer];
            let held: Vec<_> =
                constraints.into_iter().filter(|it| self.program.declarations.satisfies(actual, *it)).collect();
            Type::Variable(0, self.random.pick(&held).max(self.random.pick(&held)))
        });
        let mut params: Vec<_> = actual.iter().cloned().collect();
        for _ in 0..self.random.pick(&[0, 1, 1, 2, 2, 3]) {
            params.push(match self.random.below(5) {
                0 if *ty != Type::Void => {
                    Type::function(vec![actual.clone().unwrap_or_else(|| self.any_type())], ty.clone())
                }
                1 if *ty != Type::Void => ty.clone(),
                _ => self.any_type(),
            });
        }
        let generalise = |ty: &Type| ty.replace(&mut |part| generic.clone().filter(|_| Some(part) == actual.as_ref()));
        let params: Vec<_> = params.iter().map(generalise).collect();
        let callee = self.top_level_function(&params, &generalise(ty), generic.clone(), depth.clamp(1, 2));
        Some(self.instantiate(callee, [actual, None], None, depth))
    }
}
