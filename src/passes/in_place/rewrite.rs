//! Rewrites the constructors and the reads of unions that have no cell, in code and in constant data.
//!
//! | Encoding | `Construct` | `Field` | `Tag` |
//! |---|---|---|---|
//! | selector | the selector, retyped | | stays |
//! | nullable | the payload retyped, or null | the union, retyped | a comparison with null |
//! | record | a record, with zeros in the unused parts | a read of the part, retyped | stays |

use super::encoding::{Encoding, Encodings, Place};
use crate::ir::{Atom, Block, Data, Expr, FunctionId, Local, LocalId, Op, Program, RuntimeFunction, Stmt};
use crate::ir::{each_block_mut, each_stmt_mut};
use crate::operator::{BinaryOp, UnaryOp};
use crate::types::{Part, Type, Types};
use rustc_hash::FxHashMap;

pub fn rewrite(program: &mut Program<'_>, encodings: &Encodings) {
    let constants = rewrite_constants(program, encodings);
    for global in &mut program.globals {
        global.constant.iter_mut().for_each(|atom| replace_constant(atom, &constants));
    }
    program.each_body(|program, id, body| {
        each_stmt_mut(body, &mut |statement| {
            statement.atoms_mut().iter_mut().for_each(|atom| replace_constant(atom, &constants));
        });
        let mut rewriter = Rewriter { program, encodings, function: Some(id), block: Vec::new() };
        each_block_mut(body, &mut |block| rewriter.rewrite_block(block));
    });
}

/// Gives what takes the place of each piece of constant data. Data refers only to data that was added before it.
fn rewrite_constants(program: &mut Program<'_>, encodings: &Encodings) -> Vec<Atom> {
    let mut rewriter = Rewriter { program, encodings, function: None, block: Vec::new() };
    let mut constants = Vec::new();
    for mut constant in rewriter.program.statics.clone() {
        if let Data::Cell(cell) = &mut constant.data {
            cell.args.iter_mut().for_each(|atom| replace_constant(atom, &constants));
            if let Some(encoded) = rewriter.encoded(cell) {
                constants.push(rewriter.bind(encoded));
                continue;
            }
        }
        constants.push(rewriter.program.add_static(constant.ty, constant.data));
    }
    constants
}

fn replace_constant(atom: &mut Atom, constants: &[Atom]) {
    if let Atom::Static(id) = *atom {
        *atom = constants[id.index()];
    }
}

/// The selector of a nullable union: `present` if the reference is not null, and otherwise the other of 0 and 1.
#[derive(Clone, Copy)]
struct NullTest {
    is_present: Atom,
    present: u32,
}

struct Rewriter<'r, 't> {
    program: &'r mut Program<'t>,
    encodings: &'r Encodings,
    /// Absent for constant data.
    function: Option<FunctionId>,
    /// The statements so far of the block that is being rewritten.
    block: Block,
}

impl Rewriter<'_, '_> {
    fn locals(&self) -> &[Local] {
        self.function.map_or(&[], |id| &self.program.functions[id].locals)
    }

    fn type_of(&self, atom: Atom) -> Type {
        self.program.atom_type(self.locals(), atom)
    }

    /// An operand for an expression's value: a new temporary, or new constant data.
    fn bind(&mut self, expr: Expr) -> Atom {
        let ty = self.program.expr_type(self.locals(), &expr);
        match (expr.as_copy(), self.function) {
            (Some(atom), _) => atom,
            (None, None) => self.program.add_static(ty, Data::Cell(expr)),
            (None, Some(id)) => {
                let local = self.program.functions[id].add_temporary(ty);
                self.block.push(Stmt::Let(local, expr));
                local.into()
            }
        }
    }

    fn rewrite_block(&mut self, block: &mut Block) {
        let mut null_tests = FxHashMap::default();
        for mut statement in std::mem::take(block) {
            if self.is_needless_prefetch(&statement) {
                *statement.expr_mut().expect("it is a call") = Atom::VOID.into();
            }
            self.use_null_test(&mut statement, &null_tests);
            let target = statement.target().filter(|local| !self.locals()[local.index()].mutable);
            if let Some(expr) = statement.expr_mut() {
                if let Some(test) = self.null_test(expr) {
                    null_tests.extend(target.map(|selector| (selector, test)));
                    *expr = self.selector(test);
                } else if let Some(encoded) = self.encoded(expr) {
                    *expr = encoded;
                }
            }
            self.block.push(statement);
        }
        *block = std::mem::take(&mut self.block);
    }

    fn is_needless_prefetch(&self, statement: &Stmt) -> bool {
        let Some(Expr { op: Op::Runtime(RuntimeFunction::Prefetch), args }) = statement.expr() else { return false };
        let (types, ty) = (self.program.types, self.type_of(args[0]));
        types.is_record(ty) || !types.layout(ty).holds_pointers
    }

    /// What takes the place of an expression that makes a chosen union, or reads a field of one.
    fn encoded(&mut self, expr: &Expr) -> Option<Expr> {
        match expr.op {
            Op::Construct(ty, variant) => Some(self.construct(ty, self.encodings.get(&ty)?, variant, &expr.args)),
            Op::Field(variant, index) => match self.encodings.get(&self.type_of(expr.args[0]))? {
                Encoding::Selector(_) => unreachable!("the union has no fields"),
                Encoding::Nullable { payload, .. } => Some(Expr::new(Op::Retype(*payload), [expr.args[0]])),
                Encoding::Record { variants, .. } => {
                    let Place { ty, part } = variants[variant as usize][index as usize];
                    let held = self.bind(Expr::new(Op::Field(0, part as u32), [expr.args[0]]));
                    Some(self.with_same_bits(held, ty))
                }
            },
            _ => None,
        }
    }

    fn construct(&mut self, ty: Type, encoding: &Encoding, variant: u32, fields: &[Atom]) -> Expr {
        let selector = Atom::int(variant.into());
        match encoding {
            Encoding::Nullable { present, .. } if variant == *present => Expr::new(Op::Retype(ty), [fields[0]]),
            Encoding::Nullable { .. } => Atom::zero(ty).into(),
            Encoding::Selector(_) => Expr::new(Op::Retype(ty), [selector]),
            // An array of these then needs no filling.
            Encoding::Record { .. } if variant == 0 && fields.is_empty() => Atom::zero(ty).into(),
            Encoding::Record { parts, variants } => {
                let mut values: Vec<_> = parts.iter().map(|&Part { ty, .. }| Atom::zero(ty)).collect();
                values[0] = selector;
                for (place, &field) in variants[variant as usize].iter().zip(fields) {
                    let held = self.with_same_bits(field, parts[place.part].ty);
                    values[place.part] = self.bind(held);
                }
                Expr::new(Op::Construct(ty, 0), values)
            }
        }
    }

    /// Puts a field in a part that it shares with fields of other types, or takes it out again.
    fn with_same_bits(&mut self, value: Atom, to: Type) -> Expr {
        let (types, from) = (self.program.types, self.type_of(value));
        let is_pointer = |types: &Types, ty| types.layout(ty).holds_pointers;
        match (from, to) {
            _ if from == to => value.into(),
            (Type::VOID, _) | (_, Type::VOID) => Atom::zero(to).into(),
            (Type::FLOAT, Type::INT) if let Atom::Bits(_, bits) = value => Atom::int(bits).into(),
            (Type::FLOAT, Type::INT) => Expr::new(Op::Runtime(RuntimeFunction::FloatAsWord), [value]),
            (Type::INT, Type::FLOAT) => Expr::new(Op::Runtime(RuntimeFunction::WordAsFloat), [value]),
            (Type::INT, _) | (_, Type::INT) => Expr::new(Op::Retype(to), [value]),
            _ if is_pointer(types, from) && is_pointer(types, to) => Expr::new(Op::Retype(to), [value]),
            _ => {
                let as_int = self.with_same_bits(value, Type::INT);
                let as_int = self.bind(as_int);
                self.with_same_bits(as_int, to)
            }
        }
    }

    /// If an expression reads the selector of a nullable union, adds the comparison that tells it.
    fn null_test(&mut self, expr: &Expr) -> Option<NullTest> {
        let (Op::Tag, &[union]) = (expr.op, &expr.args[..]) else { return None };
        let ty = self.type_of(union);
        let &Encoding::Nullable { present, .. } = self.encodings.get(&ty)? else { return None };
        Some(NullTest {
            is_present: self.bind(Expr::new(Op::Binary(BinaryOp::NotEqual), [union, Atom::zero(ty)])),
            present,
        })
    }

    fn selector(&mut self, test: NullTest) -> Expr {
        let is_one = self.bind(test.has_selector(Atom::int(1)));
        Expr::new(Op::Convert(Type::INT), [is_one])
    }

    /// Makes a test of a nullable union's selector ask about null instead, which usually leaves the selector unused.
    fn use_null_test(&self, statement: &mut Stmt, null_tests: &FxHashMap<LocalId, NullTest>) {
        let subject = statement.atoms().first().and_then(|atom| atom.as_local());
        let Some(test) = subject.and_then(|selector| null_tests.get(&selector)) else { return };
        if let Some(expr) = statement.expr_mut()
            && let (Op::Binary(BinaryOp::Equal), &[_, selector @ Atom::Bits(..)]) = (expr.op, &expr.args[..])
        {
            *expr = test.has_selector(selector);
        }
    }
}

impl NullTest {
    fn has_selector(self, selector: Atom) -> Expr {
        let op = if selector == Atom::int(self.present.into()) { Op::Copy } else { Op::Unary(UnaryOp::Not) };
        Expr::new(op, [self.is_present])
    }
}
