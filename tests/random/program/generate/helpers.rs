//! Variables and functions that a scenario writes for its own use. The rest of the generator never sees them, so it
//! cannot keep them alive, assign to them or print them.

use super::super::tree::{Block, Body, Expr, Function, Header, Kind, Pattern, Stmt};
use super::super::types::{ELEMENT, EXN, Form, INT, Type};
use super::{Generator, ZERO};

/// The global that holds 0, which no compiler can know.
pub fn zero() -> Expr {
    Expr::name(ZERO, &INT)
}

/// Makes the statements a scope of their own.
pub fn in_scope(block: Block) -> Stmt {
    Stmt::when(zero().binary("==", Expr::int(0)), block)
}

/// `for (counter in 0..<end) body`.
pub fn count_to(counter: &Expr, end: Expr, body: Block) -> Stmt {
    let header = Header::Range { counter: counter.as_name().into(), low: Expr::int(0), high: end, inclusive: false };
    Stmt::Loop { label: None, header, body }
}

/// Calls a library function that `Generator::signature` does not offer to random expressions.
pub fn library_call(name: &str, arguments: Vec<Expr>, result: &Type) -> Expr {
    // As generic parameters, these make each argument settle its own type.
    let params = vec![ELEMENT; arguments.len()];
    Expr::name(name, &Type::function(params, result.clone())).call(arguments, result)
}

/// `if (condition) raise Failure[message];`.
pub fn fail_when(condition: Expr, message: Expr) -> Stmt {
    let raise = Kind::Raise(Box::new(Expr::construct("Failure", message, &EXN)));
    Stmt::when(condition, vec![Stmt::Expr(raise.typed(&Type::Void))])
}

pub fn binding(variable: &Expr) -> Pattern {
    Pattern::Bind(variable.as_name().into())
}

pub fn returning(mut block: Block, result: Expr) -> Body {
    block.push(Stmt::Return(Some(result)));
    Body::Block(block)
}

/// A function with these variables for its parameters.
pub fn function_of(name: &str, params: &[Expr], result: &Type, body: Body) -> Function {
    let params = params.iter().map(|param| (param.ty.clone(), binding(param))).collect();
    Function { name: name.into(), params, result: result.clone(), body, terse: false }
}

impl Generator {
    /// A literal of a new type, whose one field holds the value; and the name of that field.
    pub fn held_in(&mut self, form: Form, value: Expr) -> (Expr, String) {
        let holder = self.plain_type(form, vec![value.ty.clone()]);
        let field = self.program.declarations.fields(&holder).remove(0).name;
        (Kind::Fields(None, vec![(field.clone(), value)]).typed(&holder), field)
    }

    /// A new name of this type, which is not yet declared.
    pub fn private(&mut self, stem: &str, ty: &Type) -> Expr {
        Expr::name(&self.fresh(stem), ty)
    }

    pub fn declare_private(&mut self, block: &mut Block, value: Expr) -> Expr {
        let variable = self.private("v", &value.ty);
        block.push(Stmt::declare(variable.as_name(), value));
        variable
    }

    /// Defines a top-level function under a name from `private`.
    pub fn define_named(&mut self, callee: &Expr, params: &[Expr], body: Body) {
        self.program.functions.push(function_of(callee.as_name(), params, callee.ty.result(), body));
    }

    pub fn define(&mut self, stem: &str, params: &[Expr], result: &Type, body: Body) -> Expr {
        let ty = Type::function(params.iter().map(|param| param.ty.clone()).collect(), result.clone());
        let callee = self.private(stem, &ty);
        self.define_named(&callee, params, body);
        callee
    }

    /// The same function, chosen at run time, so that neither lamc nor the C compiler can inline it.
    pub fn opaque(&mut self, callee: Expr) -> Expr {
        let decoy = Expr::simplest(&callee.ty, &self.program.declarations).expect("it is not generic");
        let ty = callee.ty.clone().array();
        Kind::Array(vec![callee, decoy]).typed(&ty).index(zero())
    }

    pub fn opaque_by_chance(&mut self, percent: usize, callee: Expr) -> Expr {
        if self.random.chance(percent) { self.opaque(callee) } else { callee }
    }

    /// Makes the value over and over, until the collector has run and has reused the free cells of that size.
    pub fn litter(&mut self, garbage: Expr) -> Stmt {
        let bin = self.new_global(&garbage.ty);
        // The global is read, or the garbage would be optimised away.
        let peek = Stmt::when(zero().binary("!=", Expr::int(0)), vec![Stmt::print(bin.clone())]);
        Stmt::Loop { label: None, header: Header::Often, body: vec![Stmt::assign(bin, garbage), peek] }
    }
}
