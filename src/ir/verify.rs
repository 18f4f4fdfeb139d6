//! Checks the IR's invariants: scopes, labels, mutability, types and storage.

use super::{Atom, Block, Expr, Function, Label, LocalId, Op, Program, Stmt, Storage};
use crate::operator::BinaryOp;
use crate::types::Type;

type Outcome = Result<(), String>;

impl Program<'_> {
    /// Gives the first fault, with the function that holds it.
    pub fn verify(&self) -> Outcome {
        self.live_functions().into_iter().try_for_each(|id| {
            let function = &self.functions[id];
            let scopes = vec![Scope::Undeclared; function.locals.len()];
            let mut verifier = Verifier { program: self, function, scopes, labels: Vec::new(), catching: 0 };
            verifier
                .block(&function.params, &function.body)
                .map_err(|fault| format!("{fault}\n{}", self.print_function(id)))
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Undeclared,
    Inside,
    Past,
}

struct Verifier<'p> {
    program: &'p Program<'p>,
    function: &'p Function,
    scopes: Vec<Scope>,
    /// The enclosing labels, and whether each can be continued.
    labels: Vec<(Label, bool)>,
    catching: usize,
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Outcome {
    if holds { Ok(()) } else { Err(fault()) }
}

impl Verifier<'_> {
    fn declare(&mut self, local: LocalId) -> Outcome {
        let before = std::mem::replace(&mut self.scopes[local.index()], Scope::Inside);
        require(before == Scope::Undeclared, || format!("%{} is declared twice", local.0))
    }

    fn block(&mut self, declared: &[LocalId], block: &Block) -> Outcome {
        declared.iter().try_for_each(|&local| self.declare(local))?;
        block.iter().try_for_each(|statement| self.statement(statement))?;
        let lets =
            block.iter().filter_map(|statement| if let Stmt::Let(local, _) = statement { Some(local) } else { None });
        declared.iter().chain(lets).for_each(|local| self.scopes[local.index()] = Scope::Past);
        Ok(())
    }

    fn labeled(&mut self, label: Label, continues: bool, declared: &[LocalId], block: &Block) -> Outcome {
        self.labels.push((label, continues));
        self.block(declared, block)?;
        self.labels.pop();
        Ok(())
    }

    fn statement(&mut self, statement: &Stmt) -> Outcome {
        let in_scope = |local: LocalId| self.scopes[local.index()] == Scope::Inside;
        for local in statement.atoms().iter().filter_map(|atom| atom.as_local()) {
            require(in_scope(local), || format!("%{} is read outside its scope", local.0))?;
        }
        if let Some(expr) = statement.expr() {
            self.operands(expr).map_err(|fault| format!("{fault}, in {expr:?}"))?;
        }
        let locals = &self.function.locals;
        match statement {
            Stmt::Let(local, expr) => {
                self.result(expr, locals[*local].ty, locals[*local].storage)?;
                self.declare(*local)
            }
            Stmt::Assign(local, expr) => {
                require(in_scope(*local) && locals[*local].mutable, || format!("%{} cannot be assigned", local.0))?;
                self.result(expr, locals[*local].ty, locals[*local].storage)
            }
            Stmt::Return(expr) => {
                require(self.catching == 0 || !expr.op.is_call(), || "a tail call is inside a try".into())?;
                self.result(expr, self.function.result, self.function.result_storage)
            }
            Stmt::Raise(raising, atoms) => {
                let numbers = std::iter::repeat_n(Type::INT, raising.number_count());
                self.types(atoms, [Type::BOOL, Type::EXN, self.program.site_type()].into_iter().chain(numbers))
            }
            Stmt::If(..) | Stmt::Switch(..) => {
                let subject = statement.atoms()[0];
                match statement {
                    Stmt::Switch(_, cases, _) => cases.iter().try_for_each(|case| {
                        self.types(&case.values, case.values.iter().map(|_| self.type_of(subject)))
                    }),
                    _ => self.types(&[subject], [Type::BOOL]),
                }?;
                statement.blocks().try_for_each(|block| self.block(&[], block))
            }
            Stmt::Labeled(label, body) => self.labeled(*label, false, &[], body),
            Stmt::Loop { label, body, step } => {
                self.labeled(*label, true, &[], body)?;
                self.labeled(*label, false, &[], step)
            }
            Stmt::For { label, counter, bounds, body, .. } => {
                self.types(bounds, [locals[*counter].ty; 2])?;
                self.labeled(*label, true, &[*counter], body)
            }
            Stmt::Break(label) => {
                require(self.labels.iter().rev().any(|(it, _)| it == label), || format!("no {label:?}"))
            }
            Stmt::Continue(label) => require(self.labels.contains(&(*label, true)), || format!("no loop {label:?}")),
            Stmt::Try { catches, body, exception, handler } => {
                self.catching += usize::from(catches.any());
                self.block(&[], body)?;
                self.catching -= usize::from(catches.any());
                self.block(&[*exception], handler)
            }
            Stmt::Do(_) | Stmt::Unreachable | Stmt::Line(_) => Ok(()),
        }
    }

    fn type_of(&self, atom: Atom) -> Type {
        self.program.atom_type(&self.function.locals, atom)
    }

    fn is_flat(&self, atom: Atom) -> bool {
        atom.as_local().is_some_and(|local| self.function.locals[local].storage == Storage::Flat)
    }

    fn result(&self, expr: &Expr, ty: Type, storage: Storage) -> Outcome {
        let found = self.program.expr_type(&self.function.locals, expr);
        require(found == ty, || format!("{expr:?} has type {found:?}, not {ty:?}"))?;
        let gives_flat = match expr.op {
            Op::Construct(..) => return Ok(()),
            Op::Copy if matches!(expr.args[0], Atom::Bits(..)) => return Ok(()),
            Op::Copy => self.is_flat(expr.args[0]),
            Op::Call(function) => self.program.functions[function].result_storage == Storage::Flat,
            _ => false,
        };
        require(gives_flat == (storage == Storage::Flat), || format!("{expr:?} does not give {storage:?} storage"))
    }

    fn types(&self, atoms: &[Atom], expected: impl IntoIterator<Item = Type>) -> Outcome {
        let found: Vec<_> = atoms.iter().map(|&atom| self.type_of(atom)).collect();
        let expected: Vec<_> = expected.into_iter().collect();
        require(found == expected, || format!("operands have types {found:?}, not {expected:?}"))
    }

    fn operands(&self, expr: &Expr) -> Outcome {
        let (program, args) = (self.program, &expr.args[..]);
        for (index, &atom) in args.iter().enumerate() {
            let wants_flat = match expr.op {
                Op::Copy | Op::Field(..) | Op::Tag => continue,
                Op::Call(_) if matches!(atom, Atom::Bits(..)) => continue,
                Op::Call(function) => {
                    let callee = &program.functions[function];
                    callee.params.get(index).is_some_and(|&param| callee.locals[param].storage == Storage::Flat)
                }
                _ => false,
            };
            require(self.is_flat(atom) == wants_flat, || format!("operand {index} has the wrong storage"))?;
        }
        if let Some(function) = expr.op.function() {
            require(program.functions[function].live, || "the function has been dropped".into())?;
        }
        let first = || self.type_of(args[0]);
        match expr.op {
            Op::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight) => Ok(()),
            Op::Binary(_) => self.types(args, [first(); 2]),
            Op::Outside => self.types(args, [Type::INT; 2]),
            Op::Construct(ty, variant) => self.types(args, program.types.field_types(ty, variant)),
            Op::SetField(variant, index) => self.types(&args[1..], [program.types.field_type(first(), variant, index)]),
            Op::WithField(index) => self.types(&args[1..], [program.types.field_type(first(), 0, index)]),
            Op::ArrayOf(ty) => self.types(args, args.iter().map(|_| program.element_type(ty))),
            Op::Element | Op::ElementAddress(_) => self.types(&args[1..], [Type::INT]),
            Op::SetElement => self.types(&args[1..], [Type::INT, program.element_type(first())]),
            Op::SetGlobal(global) => self.types(args, [program.globals[global].ty]),
            Op::Call(function) => self.types(args, program.functions[function].param_types()),
            Op::Closure(ty, function) => {
                let (callee, signature) = (&program.functions[function], program.signature(ty));
                require(callee.result == signature.result, || "the closure has the wrong result".into())?;
                let rest = signature.params.iter().map(|&ty| Atom::zero(ty));
                self.types(&args.iter().copied().chain(rest).collect::<Vec<_>>(), callee.param_types())
            }
            Op::CallClosure | Op::CallPointer => self.types(&args[1..], program.signature(first()).params.to_vec()),
            Op::CallMethod(slot) => {
                self.types(&args[1..], program.signature(program.slot_type(first(), slot)).params.to_vec())
            }
            _ => Ok(()),
        }
    }
}
