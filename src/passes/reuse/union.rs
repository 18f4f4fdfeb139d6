//! The union that the pass is working on: which of its cells are interchangeable, and which uses consume a value.
//!
//! A function such as `height(tree t)` only looks at its argument. The parameter is *borrowed*, and a caller still owns
//! the tree after the call. A parameter is *consumed* if the function may store, return or rebuild any part of it.

use super::places;
use crate::ir::{Atom, Expr, Function, FunctionId, Linkage, LocalId, Location, Op, Program, Stmt, each_stmt};
use crate::types::Type;
use crate::worklist::Implications;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

/// The hidden word has a bit for each field, so a variant with more than this is never rebuilt.
pub const MOST_FIELDS: u32 = 62;

/// A group of variants with the same field types, named by the first of them. A cell of one can be rebuilt as another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    pub first_variant: u32,
}

pub struct RecursiveUnion {
    pub ty: Type,
    /// The functions that use the type.
    pub functions: Vec<FunctionId>,
    /// See `places.rs`.
    pub places: IndexSet<Location>,
    /// By variant. One without children has no shape, and is never rebuilt.
    shapes: Vec<Option<Shape>>,
    consumed: FxHashSet<Variable>,
}

type Variable = (FunctionId, LocalId);

impl RecursiveUnion {
    /// Gives nothing unless `ty` is a union that holds itself, and that C cannot see.
    pub fn of(program: &Program<'_>, ty: Type, functions: Vec<FunctionId>) -> Option<Self> {
        if !program.types.is_union(ty) || ty == Type::EXN || program.exposed.contains(&ty) {
            return None;
        }
        let shapes = find_shapes(program, ty);
        if shapes.iter().all(Option::is_none) {
            return None;
        }
        let mut union = Self { ty, functions, places: IndexSet::new(), shapes, consumed: FxHashSet::default() };
        union.consumed = union.find_consumed(program);
        union.places = places::find(program, &union);
        Some(union)
    }

    pub fn shape(&self, variant: u32) -> Option<Shape> {
        self.shapes[variant as usize]
    }

    /// The variants that have children, with their shapes.
    pub fn shaped_variants(&self) -> impl Iterator<Item = (u32, Shape)> {
        (0..).zip(&self.shapes).filter_map(|(variant, &shape)| Some((variant, shape?)))
    }

    /// The shape of the cell that an expression makes, if it makes one of this union that has children.
    pub fn shape_made_by(&self, expr: &Expr) -> Option<Shape> {
        match expr.op {
            Op::Construct(ty, variant) if ty == self.ty => self.shape(variant),
            _ => None,
        }
    }

    /// The operands of an expression that are locals of this union, each with its position.
    pub fn operands(&self, function: &Function, expr: &Expr) -> Vec<(usize, LocalId)> {
        let as_operand = |(position, atom): (usize, &Atom)| Some((position, atom.as_local()?));
        let locals = expr.args.iter().enumerate().filter_map(as_operand);
        locals.filter(|&(_, local)| function.locals[local].ty == self.ty).collect()
    }

    /// Whether a statement consumes its operand at `position`, rather than looking at it or giving it another name.
    pub fn consumes(&self, program: &Program<'_>, function: &Function, statement: &Stmt, position: usize) -> bool {
        match statement.expr().map(|expr| expr.op) {
            Some(Op::Tag | Op::Binary(_)) => false,
            Some(Op::Copy | Op::Field(..)) => matches!(statement, Stmt::Return(_)) && function.result == self.ty,
            Some(Op::Call(callee)) => self.is_consumed(callee, program.functions[callee].params[position]),
            _ => true,
        }
    }

    /// Whether some part of what a local holds may be consumed.
    pub fn is_consumed(&self, id: FunctionId, local: LocalId) -> bool {
        self.consumed.contains(&(id, local))
    }

    /// Whether callers tell a function if they own the argument for this parameter.
    pub fn takes_flag(&self, program: &Program<'_>, id: FunctionId, param: LocalId) -> bool {
        let function = &program.functions[id];
        function.linkage == Linkage::Internal && function.locals[param].ty == self.ty && self.is_consumed(id, param)
    }

    /// The variables, parameters among them, of which some part may be consumed.
    fn find_consumed(&self, program: &Program<'_>) -> FxHashSet<Variable> {
        let mut consumed = Implications::default();
        for &id in &self.functions {
            let body = &program.functions[id].body;
            let mut shapes_made = FxHashSet::default();
            each_stmt(body, &mut |statement| {
                shapes_made.extend(statement.expr().and_then(|expr| self.shape_made_by(expr)));
            });
            each_stmt(body, &mut |statement| self.note_uses(program, id, statement, &shapes_made, &mut consumed));
        }
        consumed.solve()
    }

    /// `shapes_made` has the shapes of the cells that the function makes.
    fn note_uses(
        &self,
        program: &Program<'_>,
        id: FunctionId,
        statement: &Stmt,
        shapes_made: &FxHashSet<Shape>,
        consumed: &mut Implications<Variable>,
    ) {
        let function = &program.functions[id];
        let Some(expr) = statement.expr() else { return };
        for (position, local) in self.operands(function, expr) {
            let operand = (id, local);
            // A function that takes a cell apart, and makes one of the same shape, may want to rebuild it.
            if let Op::Field(variant, _) = expr.op
                && self.shape(variant).is_some_and(|shape| shapes_made.contains(&shape))
            {
                consumed.add_fact(operand);
            }
            match (expr.op, statement.target()) {
                (Op::Call(callee), _) => {
                    let param = program.functions[callee].params[position];
                    consumed.add_rule((callee, param), operand);
                }
                (Op::Copy | Op::Field(..), Some(alias)) => consumed.add_rule((id, alias), operand),
                _ if self.consumes(program, function, statement, position) => consumed.add_fact(operand),
                _ => {}
            }
        }
    }
}

fn find_shapes(program: &Program<'_>, ty: Type) -> Vec<Option<Shape>> {
    let mut by_fields = FxHashMap::default();
    let mut shapes = Vec::new();
    for variant in 0..program.types.variant_count(ty) {
        let fields = program.types.field_types(ty, variant);
        if fields.contains(&ty) && fields.len() <= MOST_FIELDS as usize {
            shapes.push(Some(*by_fields.entry(fields).or_insert(Shape { first_variant: variant })));
        } else {
            shapes.push(None);
        }
    }
    shapes
}
