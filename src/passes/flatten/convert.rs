//! Converts values wherever their storage differs from that of the local, parameter or result that receives them.
//!
//! A conversion is a call of a small generated function, `box` or `unbox`, which reads the fields of a value and makes
//! it again in the other storage.

use crate::ir::{Atom, Block, Builder, Case, Data, Expr, Function, FunctionId, Local, Op, Origin, Program, Stmt};
use crate::ir::{Storage, each_block_mut};
use crate::types::Type;
use rustc_hash::FxHashMap;

/// The `box` and `unbox` functions made so far, by their type and the storage that they give.
type Conversions = FxHashMap<(Type, Storage), FunctionId>;

pub fn add_conversions(program: &mut Program<'_>) {
    let mut conversions = Conversions::default();
    program.each_body(|program, id, body| {
        let mut converter = Converter { program, id, conversions: &mut conversions };
        each_block_mut(body, &mut |block| {
            for statement in std::mem::take(block) {
                converter.statement(statement, block);
            }
        });
    });
}

/// Rewrites one function. Its methods add whatever statements they need to the end of `block`.
struct Converter<'c, 't> {
    program: &'c mut Program<'t>,
    id: FunctionId,
    conversions: &'c mut Conversions,
}

impl Converter<'_, '_> {
    fn function(&self) -> &Function {
        &self.program.functions[self.id]
    }

    fn statement(&mut self, mut statement: Stmt, block: &mut Block) {
        if let Some(expr) = statement.expr_mut() {
            self.convert_arguments(expr, block);
        }
        match &mut statement {
            Stmt::Let(local, value) | Stmt::Assign(local, value) => {
                if let Some(converted) = self.convert(value, self.function().locals[*local].storage, block) {
                    *value = converted;
                }
            }
            Stmt::Return(value) => self.convert_result(value, block),
            _ => {}
        }
        block.push(statement);
    }

    fn convert_arguments(&mut self, call: &mut Expr, block: &mut Block) {
        let Op::Call(callee) = call.op else { return };
        for (position, arg) in call.args.iter_mut().enumerate() {
            let callee = &self.program.functions[callee];
            let wanted = callee.locals[callee.params[position]].storage;
            if let Some(converted) = self.convert(&Expr::from(*arg), wanted, block) {
                *arg = self.bind(converted, wanted, block);
            }
        }
    }

    fn convert_result(&mut self, value: &mut Expr, block: &mut Block) {
        let wanted = self.function().result_storage;
        let Some(converted) = self.convert(value, wanted, block) else { return };
        // The `return` may be inside a `try`, where no call can be a tail call.
        *value = if converted.op.is_call() { self.bind(converted, wanted, block).into() } else { converted };
    }

    /// An expression for the same value in the wanted storage, unless this one will do.
    fn convert(&mut self, expr: &Expr, wanted: Storage, block: &mut Block) -> Option<Expr> {
        let given = self.storage_of(expr).filter(|&given| given != wanted)?;
        let value = expr.as_copy().unwrap_or_else(|| self.bind(expr.clone(), given, block));
        // A constant cell is unboxed by running its constructor.
        if let Some(Data::Cell(constructor)) = self.program.static_data(value) {
            return Some(constructor.clone());
        }
        let ty = self.program.atom_type(&self.function().locals, value);
        let entry = self.conversions.entry((ty, wanted));
        let conversion = *entry.or_insert_with(|| make_conversion(self.program, ty, given, wanted));
        Some(Expr::new(Op::Call(conversion), [value]))
    }

    /// The storage of an expression's value. Gives nothing for one that can be made in any.
    fn storage_of(&self, expr: &Expr) -> Option<Storage> {
        match (expr.op, expr.as_copy()) {
            (Op::Construct(..), _) | (_, Some(Atom::Bits(..))) => None,
            (Op::Call(callee), _) => Some(self.program.functions[callee].result_storage),
            (_, Some(Atom::Local(local))) => Some(self.function().locals[local].storage),
            _ => Some(Storage::Standard),
        }
    }

    /// Declares a temporary that holds an expression's value.
    fn bind(&mut self, expr: Expr, storage: Storage, block: &mut Block) -> Atom {
        let ty = self.program.expr_type(&self.function().locals, &expr);
        let local = self.program.functions[self.id].add_local(Local { storage, ..Local::new(None, ty) });
        block.push(Stmt::Let(local, expr));
        local.into()
    }
}

fn make_conversion(program: &mut Program<'_>, ty: Type, from: Storage, to: Storage) -> FunctionId {
    let name = if to == Storage::Flat { "unbox" } else { "box" };
    let mut builder = Builder::new(Origin::derived(name, &[ty]), ty);
    builder.function.result_storage = to;
    let value = Atom::Local(builder.add_param(Local { storage: from, ..Local::new(Some("value".into()), ty) }));

    let variant_count = program.types.variant_count(ty);
    if variant_count == 1 {
        return_remade(program, &mut builder, value, 0);
        return program.add_function(builder.function);
    }
    let mut cases = Vec::new();
    for variant in 0..variant_count {
        let outer = builder.open();
        return_remade(program, &mut builder, value, variant);
        cases.push(Case { values: vec![Atom::int(variant.into())], body: builder.close(outer) });
    }
    let selector = builder.compute(program, Op::Tag, [value]);
    builder.push(Stmt::exhaustive_switch(selector, cases));
    program.add_function(builder.function)
}

/// Adds the statements that read each field of a variant, and return a new value with those fields.
fn return_remade(program: &mut Program<'_>, builder: &mut Builder, value: Atom, variant: u32) {
    let ty = builder.function.result;
    let field_count = program.types.field_types(ty, variant).len() as u32;
    let fields = (0..field_count).map(|field| builder.compute(program, Op::Field(variant, field), [value]));
    let mut remade = Expr::new(Op::Construct(ty, variant), fields);
    // A constructor without fields has one constant cell.
    if builder.function.result_storage == Storage::Standard
        && let Some(constant) = program.make_static(&remade)
    {
        remade = constant.into();
    }
    builder.push(Stmt::Return(remade));
}
