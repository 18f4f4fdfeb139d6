//! Takes checks out of counted loops. A check of the counter against the loop's own bound just goes. For the rest, an
//! innermost loop gets a twin without them, which runs if each passes at the first and at the last turn; then nothing
//! in it can raise, and the C compiler is free to vectorise it.

use super::constants;
use crate::ir::{Atom, Block, Builder, Effect, Expr, Function, Label, LocalId, Op, Program, Stmt};
use crate::ir::{each_block_mut, each_stmt, each_stmt_mut};
use crate::operator::BinaryOp;
use crate::options::Options;
use crate::types::{DeclKind, Type};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

const LARGEST_COPIED_LOOP: usize = 150;

pub fn run(program: &mut Program<'_>, _: &Options) {
    for id in program.live_functions() {
        let mut builder = Builder { function: program.functions[id].take() };
        let mut body = builder.open();
        let lengths = known_lengths(&builder.function, &body);
        each_block_mut(&mut body, &mut |block| {
            for statement in block.iter_mut().filter(|statement| matches!(statement, Stmt::For { .. })) {
                drop_implied_checks(&builder.function, statement);
                if let Some(versions) = version(program, &mut builder, &lengths, statement) {
                    *statement = versions;
                }
            }
        });
        builder.close(body);
        program.functions[id] = builder.function;
    }
}

/// The array or string whose length each of these atoms is, wherever both are in scope.
type Lengths = FxHashMap<Atom, Atom>;

fn known_lengths(function: &Function, body: &Block) -> Lengths {
    let is_steady = |atom: Atom| atom.as_local().is_none_or(|local| !function.locals[local].mutable);
    let mut lengths = Lengths::default();
    each_stmt(body, &mut |statement| {
        if let &Stmt::Let(length, Expr { op: Op::Length, ref args }) = statement
            && is_steady(length.into())
            && is_steady(args[0])
        {
            lengths.insert(length.into(), args[0]);
        }
    });
    lengths
}

fn drop_implied_checks(function: &Function, statement: &mut Stmt) {
    let &mut Stmt::For { counter, bounds: [from, to], inclusive: false, ref mut body, .. } = statement else { return };
    if from.as_integer().is_some_and(|from| from >= 0) && to.as_local().is_none_or(|to| !function.locals[to].mutable) {
        let implied = Expr::new(Op::Outside, [counter.into(), to]);
        let mut conditions = FxHashSet::default();
        each_stmt(body, &mut |statement| {
            conditions.extend(statement.target().filter(|_| statement.expr() == Some(&implied)))
        });
        conditions.retain(|&condition| !function.locals[condition].mutable);
        drop_checks(body, &conditions);
    }
}

fn drop_checks(block: &mut Block, conditions: &FxHashSet<LocalId>) {
    each_block_mut(block, &mut |block| {
        block.retain(|statement| !checked_condition(statement).is_some_and(|it| conditions.contains(&it)));
    });
}

/// The local that decides whether a statement raises.
fn checked_condition(statement: &Stmt) -> Option<LocalId> {
    if let Stmt::Raise(_, atoms) = statement { atoms[0].as_local() } else { None }
}

/// A value inside the loop, as the guard has worked it out beforehand.
#[derive(Clone, Copy)]
enum Value {
    Invariant(Atom),
    /// Goes up or down by one each turn: its first and last values.
    Stepping([Atom; 2]),
}

impl Value {
    fn at(self, end: usize) -> Atom {
        match self {
            Value::Invariant(atom) => atom,
            Value::Stepping(ends) => ends[end],
        }
    }
}

/// What a loop's body changes.
#[derive(Default)]
struct Changes {
    locals: FxHashSet<LocalId>,
    /// Each store, with the type of what it stores into.
    stores: FxHashSet<(Op, Type)>,
    size: usize,
    /// It has a loop, a handler or a call, which may change anything, and costs more than checks do.
    is_complex: bool,
}

impl Changes {
    fn of(program: &Program<'_>, function: &Function, body: &Block) -> Self {
        let mut changes = Self::default();
        each_stmt(body, &mut |statement| {
            changes.size += usize::from(!matches!(statement, Stmt::Line(_)));
            changes.locals.extend(statement.target());
            match statement.expr() {
                Some(Expr { op: op @ (Op::SetField(..) | Op::SetElement), args }) => {
                    // Arrays of different types may be one array, with bounds and without.
                    let owner = program.atom_type(&function.locals, args[0]);
                    changes.stores.insert((
                        *op,
                        if *op == Op::SetElement { program.element_type(owner) } else { family(program, owner) },
                    ));
                    changes.is_complex |= program.pointer_target(owner).is_some();
                }
                Some(Expr { op: op @ Op::SetGlobal(_), .. }) => _ = changes.stores.insert((*op, Type::VOID)),
                Some(expr) => changes.is_complex |= program.effect(expr.op) == Effect::Writes,
                None => {
                    changes.is_complex |= matches!(statement, Stmt::Loop { .. } | Stmt::For { .. } | Stmt::Try { .. })
                }
            }
        });
        changes
    }
}

/// One type for all those that may refer to the same struct or object.
fn family(program: &Program<'_>, ty: Type) -> Type {
    program
        .class_of(ty)
        .and_then(|class| program.types.ancestry(class).last())
        .map_or(ty, |root| program.types.named(root, &[]))
}

struct Guard<'g> {
    program: &'g Program<'g>,
    lengths: &'g Lengths,
    builder: &'g mut Builder,
    changes: Changes,
    values: FxHashMap<LocalId, Value>,
    /// The conditions that are false at every turn if they are at both ends, each as its two ends.
    conditions: FxHashMap<LocalId, [Atom; 2]>,
    /// Where the guard goes if a check would fail.
    failed: Label,
    proved: FxHashSet<LocalId>,
    /// By each proved check, the index and the array that it was about.
    checked: FxHashSet<(Atom, Atom)>,
    definitions: FxHashMap<LocalId, Expr>,
    computed: FxHashMap<Expr, Atom>,
    /// The conditions that are yet to be tested.
    fails: IndexSet<Atom>,
}

fn version(program: &Program<'_>, builder: &mut Builder, lengths: &Lengths, original: &Stmt) -> Option<Stmt> {
    let &Stmt::For { counter, bounds: [from, to], inclusive, ref body, .. } = original else { return None };
    let changes = Changes::of(program, &builder.function, body);
    if changes.is_complex || changes.size > LARGEST_COPIED_LOOP || builder.function.locals[counter].ty != Type::INT {
        return None;
    }
    let (done, failed, outer) = (builder.label(), builder.label(), builder.open());
    let (values, conditions, proved, checked, definitions, computed, fails) = Default::default();
    let mut guard = Guard {
        program,
        lengths,
        builder,
        changes,
        values,
        conditions,
        failed,
        proved,
        checked,
        definitions,
        computed,
        fails,
    };
    // Within 0 to 2^63 - 1, a value that steps by one cannot wrap from one valid index round to another.
    let is_negative = guard.compute(Op::Binary(BinaryOp::Less), [from, Atom::int(0)]);
    guard.fail_if(is_negative);
    let is_empty =
        guard.compute(Op::Binary(if inclusive { BinaryOp::Greater } else { BinaryOp::GreaterEqual }), [from, to]);
    guard.fail_if(is_empty);
    let last = if inclusive { to } else { guard.compute(Op::Binary(BinaryOp::Sub), [to, Atom::int(1)]) };
    guard.values.insert(counter, Value::Stepping([from, last]));
    each_stmt(body, &mut |statement| guard.note(statement));

    guard.test();
    let (proved, values) = (guard.proved, guard.values);
    let mut unchecked = vec![original.clone()];
    drop_checks(&mut unchecked, &proved);
    // C cannot tell that a string never changes, so it would read it again after each store.
    each_stmt_mut(&mut unchecked, &mut |statement| {
        if let Stmt::Let(local, read @ Expr { op: Op::Element, .. }) = statement
            && let Some(&Value::Invariant(value)) = values.get(local)
        {
            *read = value.into();
        }
    });
    builder.function.rename_apart(&mut unchecked);
    builder.function.body.extend(unchecked.into_iter().chain([Stmt::Break(done)]));
    let guarded = builder.close(outer);
    (!proved.is_empty()).then(|| Stmt::Labeled(done, vec![Stmt::Labeled(failed, guarded), original.clone()]))
}

impl Guard<'_> {
    fn compute(&mut self, op: Op, args: impl IntoIterator<Item = Atom>) -> Atom {
        let expr = Expr::new(op, args);
        let known = expr.as_copy().or_else(|| constants::evaluate(&expr));
        known.unwrap_or_else(|| {
            *self.computed.entry(expr.clone()).or_insert_with(|| self.builder.compute(self.program, op, expr.args))
        })
    }

    fn fail_if(&mut self, condition: Atom) {
        self.fails.extend((condition != Atom::FALSE).then_some(condition));
    }

    fn test(&mut self) {
        let fails = std::mem::take(&mut self.fails)
            .into_iter()
            .reduce(|all, next| self.compute(Op::Binary(BinaryOp::Or), [all, next]));
        self.builder
            .function
            .body
            .extend(fails.map(|fails| Stmt::If(fails, vec![Stmt::Break(self.failed)], Vec::new())));
    }

    fn value(&self, atom: Atom) -> Option<Value> {
        match atom.as_local() {
            Some(local) if self.values.contains_key(&local) || self.changes.locals.contains(&local) => {
                self.values.get(&local).copied()
            }
            _ => Some(Value::Invariant(atom)),
        }
    }

    fn note(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Let(local, expr) if !self.builder.function.locals[*local].mutable => {
                self.definitions.insert(*local, expr.clone());
                if let Some(args) = expr.args.iter().map(|&arg| self.value(arg)).collect::<Option<Vec<_>>>() {
                    self.note_value(*local, expr, &args);
                }
            }
            _ if let Some(condition) = checked_condition(statement)
                && let Some(&ends) = self.conditions.get(&condition) =>
            {
                ends.into_iter().for_each(|end| self.fail_if(end));
                self.proved.insert(condition);
                let test = &self.definitions[&condition];
                self.checked.extend(self.lengths.get(&test.args[1]).map(|&container| (test.args[0], container)));
            }
            _ => {}
        }
    }

    fn note_value(&mut self, local: LocalId, expr: &Expr, args: &[Value]) {
        let stepping: Vec<_> = (0..args.len()).filter(|&place| matches!(args[place], Value::Stepping(_))).collect();
        let at = |this: &mut Self, end| this.compute(expr.op, args.iter().map(|arg| arg.at(end)));
        match (expr.op, &stepping[..]) {
            (Op::Outside, [0]) => {
                let ends = [at(self, 0), at(self, 1)];
                self.conditions.insert(local, ends);
            }
            (Op::Copy | Op::Binary(BinaryOp::Add | BinaryOp::Sub), [_]) => {
                let ends = [at(self, 0), at(self, 1)];
                self.values.insert(local, Value::Stepping(ends));
            }
            (_, []) if self.can_hoist(expr) => {
                if expr.op == Op::Element {
                    self.test();
                }
                let value = at(self, 0);
                self.values.insert(local, Value::Invariant(value));
                self.conditions.extend((expr.op == Op::Outside).then_some((local, [value; 2])));
            }
            _ => {}
        }
    }

    /// Whether an operation on invariant operands gives one value throughout, and is safe even if no turn would do it.
    fn can_hoist(&self, expr: &Expr) -> bool {
        let owner = || self.program.atom_type(&self.builder.function.locals, expr.args[0]);
        let is_unchanged = |op, ty| !self.changes.stores.contains(&(op, ty));
        match expr.op {
            Op::Binary(op) => !matches!(op, BinaryOp::Div | BinaryOp::Rem),
            Op::Copy | Op::Unary(_) | Op::Convert(_) | Op::Outside | Op::Length => true,
            Op::Global(global) => is_unchanged(Op::SetGlobal(global), Type::VOID),
            Op::Element => {
                self.checked.contains(&(expr.args[1], expr.args[0]))
                    && is_unchanged(Op::SetElement, self.program.element_type(owner()))
            }
            Op::Field(variant, index) => {
                let kind = self.program.types.decl_of(owner()).map(|decl| &decl.kind);
                matches!(kind, Some(DeclKind::Struct { nullable: false, .. } | DeclKind::Class(_)))
                    && is_unchanged(Op::SetField(variant, index), family(self.program, owner()))
            }
            _ => false,
        }
    }
}
