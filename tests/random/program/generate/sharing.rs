//! Lists and trees that are rebuilt while something else may still refer to them: the test of reuse in place.

use super::super::tree::{Arm, Block, Expr, Header, Kind, Pattern, Stmt, Variable};
use super::super::types::{Form, INT, Substitution, Type};
use super::Generator;
use super::scenarios::thunk;

impl Generator {
    pub fn recursive_type(&mut self) -> Type {
        let at_hand: Vec<_> = self.palette.iter().filter(|ty| self.is_recursive(ty)).collect();
        self.random.any(&at_hand).cloned().unwrap_or_else(|| {
            let ty = if self.random.chance(50) { self.union_of(true) } else { self.any_type().list() };
            self.palette.push(ty.clone());
            ty
        })
    }

    pub fn apply(&mut self, callee: &Expr, first: Expr) -> Expr {
        self.instantiate(callee.clone(), Substitution::default(), Some(first), 0)
    }

    /// A call that gives a value of its first argument's type.
    fn rebuild(&mut self, rebuilder: &Expr, value: Expr) -> Expr {
        let element = value.ty.parts().first().map(|&element| element.clone());
        self.instantiate(rebuilder.clone(), [None, element], Some(value), 0)
    }

    /// A value built at run time, which nothing else refers to.
    fn unshared(&mut self, ty: &Type, block: &mut Block) -> Expr {
        let builder = self.recursive(&INT, ty, block);
        let size = self.small(2, 3);
        self.apply(&builder, size)
    }

    /// Gives a list or tree to a function that rebuilds it, having perhaps kept all or part of it somewhere.
    pub fn rebuilding(&mut self, block: &mut Block) {
        let ty = self.recursive_type();
        let source = match self.variable_of(&ty) {
            Some(earlier) if self.random.chance(30) => earlier,
            _ if self.random.chance(25) => self.build(&ty, 1),
            _ => self.unshared(&ty, block),
        };
        let rebuilder = if matches!(ty, Type::List(_)) && self.random.chance(30) {
            let name = self.random.pick(&["List::map", "List::map", "List::filter", "List::rev", "List::append"]);
            self.signature(name)
        } else {
            self.recursive(&ty, &ty, block)
        };
        let mut data = self.keep(block, source);
        let mut kept = vec![];
        if self.random.chance(30) {
            // The only way to the value is now through something else, which must not see it change.
            let holder = self.stash(&data, block);
            self.scope.variables.retain(|known| known.ty != ty);
            let rebuilt = self.rebuild(&rebuilder, holder.clone());
            data = self.keep(block, rebuilt);
            kept.push(holder);
        }
        for _ in kept.len()..self.random.pick(&[1, 2]) {
            if self.random.chance(50) {
                kept.push(self.stash(&data, block));
            }
            let statement = self.use_rebuilder(&rebuilder, &data);
            block.push(statement);
        }
        block.extend([data].into_iter().chain(kept).map(Stmt::print));
        // Later statements then leave these values alone, and they stay unshared.
        if self.random.chance(50) {
            self.scope.variables.retain(|known| known.ty != ty);
        }
    }

    fn use_rebuilder(&mut self, rebuilder: &Expr, data: &Expr) -> Stmt {
        let ty = &data.ty;
        let mut call = self.rebuild(rebuilder, data.clone());
        if self.random.chance(25) {
            call = self.rebuild(rebuilder, call);
        }
        let update = Stmt::assign(data.clone(), call.clone());
        match self.random.below(14) {
            0 => Stmt::print(call),
            1 => {
                let pair = Kind::Tuple(vec![data.clone(), Expr::int(0).after(update)]);
                Stmt::print(pair.typed(&Type::Tuple(vec![ty.clone(), INT])))
            }
            2..=4 => self.repeat(Self::any_header, |this| {
                let mut body = vec![];
                let earlier = this.random.chance(40).then(|| this.stash(data, &mut body));
                body.into_iter().chain([update]).chain(earlier.map(Stmt::print)).collect()
            }),
            5 if matches!(ty, Type::List(_)) => {
                let item = self.fresh("v");
                let body = vec![update, Stmt::print(Expr::name(&item, ty.parts()[0]))];
                Stmt::Loop { label: None, header: Header::Each(Pattern::Bind(item), data.clone()), body }
            }
            // The old value is still wanted if something raises before the new one is stored.
            6 | 7 => {
                let fault = Stmt::when(self.test(0), vec![Stmt::Expr(self.raise(&Type::Void))]);
                let body = vec![Stmt::print(call), fault, Stmt::assign(data.clone(), self.build(ty, 0))];
                Stmt::Try { body, arms: vec![], finally: Some(vec![Stmt::print(data.clone())]) }
            }
            // A part is rebuilt while the whole, or a later arm, still needs it.
            8 | 9 => {
                let mut arms = self.arms(ty, &mut |this| {
                    let part = this.variable_of(ty).unwrap_or_else(|| data.clone());
                    let rebuilt = this.rebuild(rebuilder, part);
                    vec![if this.random.chance(50) {
                        Stmt::print(rebuilt)
                    } else {
                        Stmt::assign(data.clone(), rebuilt)
                    }]
                });
                if self.random.chance(40) {
                    let never = self.small(0, 0).binary(">", Expr::int(0));
                    arms.insert(0, Arm { pattern: Pattern::Wildcard, guard: Some(never.after(update)), body: vec![] });
                }
                Stmt::Switch(data.clone(), arms)
            }
            _ => update,
        }
    }

    /// Keeps a value, or a part of it, somewhere else. Gives an expression of the same type that reads from there.
    pub fn stash(&mut self, value: &Expr, block: &mut Block) -> Expr {
        let ty = &value.ty;
        let array = ty.clone().array();
        let elsewhere = match self.random.below(13) {
            0 => {
                let pair = Kind::Tuple(vec![value.clone(), Expr::int(1)]).typed(&Type::Tuple(vec![ty.clone(), INT]));
                let (pair, first) = (self.keep(block, pair), self.fresh("v"));
                let pattern = Pattern::Tuple(vec![Pattern::Bind(first.clone()), Pattern::Wildcard]);
                return Kind::Let(pattern, Box::new(pair), Box::new(Expr::name(&first, ty))).typed(ty);
            }
            1 => return self.keep(block, Kind::Array(vec![value.clone()]).typed(&array)).index(Expr::int(0)),
            2 => {
                let filled = self.signature("Array::make").call(vec![Expr::int(2), value.clone()], &array);
                return self.keep(block, filled).index(self.small(0, 1));
            }
            3 => {
                let some = Kind::Construct("Some".into(), Some(Box::new(value.clone()))).typed(&ty.clone().option());
                return self.signature("Option::get").call(vec![self.keep(block, some)], ty);
            }
            4 => {
                let copy = self.keep(block, value.clone());
                self.scope.variables.pop();
                return self.keep(block, thunk(copy)).call(vec![], ty);
            }
            5 | 6 => {
                let place = self.part(Some(ty), 0).filter(|place| self.is_assignable(place));
                let place = place.unwrap_or_else(|| self.new_global(ty));
                block.push(Stmt::assign(place.clone(), value.clone()));
                return place;
            }
            7 => {
                let form = self.random.pick(&[Form::Struct, Form::Record]);
                let (holder, field) = self.held_in(form, value.clone());
                return self.keep(block, holder).field(&field, ty);
            }
            8 | 9 => {
                let arms = self.arms(ty, &mut |this| this.variable_of(ty).unwrap_or_else(|| value.clone()));
                Kind::Switch(Box::new(value.clone()), arms).typed(ty)
            }
            // A larger value of the same type, which holds this one, perhaps twice.
            10 | 11 if self.is_recursive(ty) => self.node(ty, &mut |_| value.clone()),
            _ => value.clone(),
        };
        self.keep(block, elsewhere)
    }

    /// It comes last, where no other initialiser can reach it.
    pub fn new_global(&mut self, ty: &Type) -> Expr {
        let (name, value) = (self.fresh("v"), Expr::simplest(ty, &self.program.declarations));
        let global = Expr::name(&name, ty);
        self.program.globals.push(Variable { name, ty: ty.clone(), value, constant: false });
        global
    }
}
