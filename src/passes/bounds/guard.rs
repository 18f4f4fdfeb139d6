//! Writes the guard of a versioned loop: code that runs before the loop, and tests its checks in advance.
//!
//! It goes through the loop's body in order, and computes each value that it can. Those are the *invariants*, which are
//! the same at every iteration, and the *induction variables*, which go up or down by one. An induction variable is
//! computed for the first and the last iteration. If it is a valid index at both, it is valid at all those between.

use super::raise_condition;
use crate::ir::{Atom, Block, Builder, Effect, Expr, Function, Label, LocalId, Location, Op, Program, Stmt, each_stmt};
use crate::operator::BinaryOp;
use crate::passes::constants;
use crate::types::DeclKind;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

/// Arrays and strings, each with an atom that holds its length.
pub type Lengths = FxHashSet<[Atom; 2]>;

/// What a loop's body changes.
#[derive(Default)]
pub struct Changes {
    locals: FxHashSet<LocalId>,
    stores: FxHashSet<Location>,
    /// In statements.
    pub size: usize,
    /// It has a loop, a handler, a call or a store through a C pointer. Those may change anything, or cost more than
    /// checks do.
    pub is_complex: bool,
}

impl Changes {
    pub fn of(program: &Program<'_>, function: &Function, body: &Block) -> Self {
        let mut changes = Self::default();
        each_stmt(body, &mut |statement| changes.add(program, function, statement));
        changes
    }

    fn add(&mut self, program: &Program<'_>, function: &Function, statement: &Stmt) {
        self.size += usize::from(!matches!(statement, Stmt::Line(_)));
        self.locals.extend(statement.target());
        self.is_complex |= matches!(statement, Stmt::Loop { .. } | Stmt::For { .. } | Stmt::Try { .. });
        let Some(store) = statement.expr().filter(|expr| program.effect(expr.op) == Effect::Writes) else { return };
        let is_through_pointer = matches!(store.op, Op::SetField(..) | Op::SetElement)
            && program.pointer_target(program.atom_type(&function.locals, store.args[0])).is_some();
        match program.location(&function.locals, store) {
            Some(location) if !is_through_pointer => _ = self.stores.insert(location),
            _ => self.is_complex = true,
        }
    }
}

/// What the guard has computed for a local's first and last iterations.
#[derive(Clone, Copy)]
struct Ends {
    first: Atom,
    last: Atom,
}

#[derive(Clone, Copy)]
enum Value {
    Invariant(Atom),
    Induction(Ends),
}

impl Value {
    fn is_induction(self) -> bool {
        matches!(self, Value::Induction(_))
    }

    fn ends(self) -> Ends {
        match self {
            Value::Invariant(atom) => Ends { first: atom, last: atom },
            Value::Induction(ends) => ends,
        }
    }
}

/// An `Op::Outside` in the loop that is false at every iteration if it is false at both ends.
#[derive(Clone, Copy)]
struct RangeTest {
    index: Atom,
    length: Atom,
    is_outside: Ends,
}

/// What is known inside the loop once the guard has passed.
#[derive(Default)]
pub struct Proof {
    /// The conditions of the checks that cannot fail.
    pub false_conditions: FxHashSet<LocalId>,
    values: FxHashMap<LocalId, Value>,
}

impl Proof {
    /// The guard's value for a local of the loop, if that is the same at every iteration.
    pub fn invariant(&self, local: LocalId) -> Option<Atom> {
        if let Value::Invariant(atom) = self.values.get(&local)? { Some(*atom) } else { None }
    }
}

pub struct Guard<'g> {
    program: &'g Program<'g>,
    builder: &'g mut Builder,
    lengths: &'g Lengths,
    /// Those that the loop itself reads. Their arrays may be in variables, if the loop does not assign them.
    lengths_in_loop: Lengths,
    changes: Changes,
    /// Where the guard breaks to if a check would fail.
    failed: Label,
    proof: Proof,
    /// By the local that holds the outcome.
    range_tests: FxHashMap<LocalId, RangeTest>,
    /// The checks that have been proved.
    proved: Vec<RangeTest>,
    /// What the guard has computed so far, so that it computes nothing twice.
    computed: FxHashMap<Expr, Atom>,
    /// The conditions under which the guard fails, and that it has not yet branched on.
    untested: IndexSet<Atom>,
}

impl<'g> Guard<'g> {
    pub fn new(
        program: &'g Program<'g>,
        builder: &'g mut Builder,
        lengths: &'g Lengths,
        changes: Changes,
        failed: Label,
    ) -> Self {
        Self {
            program,
            builder,
            lengths,
            lengths_in_loop: Lengths::default(),
            changes,
            failed,
            proof: Proof::default(),
            range_tests: FxHashMap::default(),
            proved: Vec::new(),
            computed: FxHashMap::default(),
            untested: IndexSet::new(),
        }
    }

    pub fn note_counter(&mut self, counter: LocalId, [from, to]: [Atom; 2], inclusive: bool) {
        // Within 0 to 2^63 - 1, a value that steps by one cannot wrap from one valid index round to another.
        let is_negative = self.binary(BinaryOp::Less, from, Atom::int(0));
        self.fail_if(is_negative);
        let is_empty = self.binary(if inclusive { BinaryOp::Greater } else { BinaryOp::GreaterEqual }, from, to);
        self.fail_if(is_empty);
        let last = if inclusive { to } else { self.binary(BinaryOp::Sub, to, Atom::int(1)) };
        self.proof.values.insert(counter, Value::Induction(Ends { first: from, last }));
    }

    pub fn note_statement(&mut self, statement: &Stmt) {
        if let Stmt::Let(local, expr) = statement
            && !self.builder.function.locals[*local].mutable
        {
            self.note_definition(*local, expr);
        } else if let Some(condition) = raise_condition(statement) {
            self.note_check(condition);
        }
    }

    pub fn finish(mut self) -> Proof {
        self.branch();
        self.proof
    }

    fn note_check(&mut self, condition: LocalId) {
        let Some(&test) = self.range_tests.get(&condition) else { return };
        self.fail_if(test.is_outside.first);
        self.fail_if(test.is_outside.last);
        self.proof.false_conditions.insert(condition);
        self.proved.push(test);
    }

    fn is_proved_inside(&self, container: Atom, index: Atom) -> bool {
        let is_length =
            |length| [self.lengths, &self.lengths_in_loop].iter().any(|it| it.contains(&[container, length]));
        self.proved.iter().any(|test| test.index == index && is_length(test.length))
    }

    fn note_definition(&mut self, local: LocalId, expr: &Expr) {
        let Some(args) = expr.args.iter().map(|&arg| self.value(arg)).collect::<Option<Vec<_>>>() else { return };
        let induction_args = args.iter().filter(|arg| arg.is_induction()).count();
        match expr.op {
            Op::Outside if !args[1].is_induction() => {
                let is_outside = self.compute_ends(expr.op, &args);
                self.range_tests.insert(local, RangeTest { index: expr.args[0], length: expr.args[1], is_outside });
                if induction_args == 0 {
                    self.proof.values.insert(local, Value::Invariant(is_outside.first));
                }
            }
            Op::Copy | Op::Binary(BinaryOp::Add | BinaryOp::Sub) if induction_args == 1 => {
                let ends = self.compute_ends(expr.op, &args);
                self.proof.values.insert(local, Value::Induction(ends));
            }
            _ if induction_args == 0 && self.can_hoist(expr) => {
                // The element's index must have been tested before the guard reads it.
                if expr.op == Op::Element {
                    self.branch();
                }
                if expr.op == Op::Length {
                    self.lengths_in_loop.insert([expr.args[0], local.into()]);
                }
                let value = self.compute(expr.op, args.iter().map(|arg| arg.ends().first));
                self.proof.values.insert(local, Value::Invariant(value));
            }
            _ => {}
        }
    }

    /// What the guard knows of an operand in the loop.
    fn value(&self, atom: Atom) -> Option<Value> {
        match atom.as_local() {
            Some(local) if let Some(&value) = self.proof.values.get(&local) => Some(value),
            Some(local) if self.changes.locals.contains(&local) => None,
            _ => Some(Value::Invariant(atom)),
        }
    }

    /// Whether an operation on invariants gives one value throughout, and is safe even if no iteration would do it.
    fn can_hoist(&self, expr: &Expr) -> bool {
        let locals = &self.builder.function.locals;
        let is_safe = match expr.op {
            Op::Binary(op) => !matches!(op, BinaryOp::Div | BinaryOp::Rem),
            Op::Copy | Op::Unary(_) | Op::Convert(_) | Op::Length | Op::Global(_) => true,
            Op::Element => self.is_proved_inside(expr.args[0], expr.args[1]),
            // Any other cell may be null, or of another variant.
            Op::Field(..) => {
                let decl = self.program.types.decl_of(self.program.atom_type(locals, expr.args[0]));
                decl.is_some_and(|it| matches!(it.kind, DeclKind::Struct { nullable: false, .. } | DeclKind::Class(_)))
            }
            _ => false,
        };
        is_safe && self.program.location(locals, expr).is_none_or(|read| !self.changes.stores.contains(&read))
    }
}

/// Writing the guard's code.
impl Guard<'_> {
    fn compute(&mut self, op: Op, args: impl IntoIterator<Item = Atom>) -> Atom {
        let expr = Expr::new(op, args);
        if let Some(known) = expr.as_copy().or_else(|| constants::evaluate(&expr)) {
            return known;
        }
        *self.computed.entry(expr.clone()).or_insert_with(|| self.builder.compute(self.program, op, expr.args))
    }

    fn binary(&mut self, op: BinaryOp, left: Atom, right: Atom) -> Atom {
        self.compute(Op::Binary(op), [left, right])
    }

    fn compute_ends(&mut self, op: Op, args: &[Value]) -> Ends {
        let first = self.compute(op, args.iter().map(|arg| arg.ends().first));
        let last = self.compute(op, args.iter().map(|arg| arg.ends().last));
        Ends { first, last }
    }

    fn fail_if(&mut self, condition: Atom) {
        if condition != Atom::FALSE {
            self.untested.insert(condition);
        }
    }

    /// Tests, with one branch, all the conditions that `fail_if` has collected.
    fn branch(&mut self) {
        let conditions = std::mem::take(&mut self.untested);
        if let Some(any) = conditions.into_iter().reduce(|any, next| self.binary(BinaryOp::Or, any, next)) {
            self.builder.push(Stmt::If(any, vec![Stmt::Break(self.failed)], Vec::new()));
        }
    }
}
