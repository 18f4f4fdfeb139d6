//! Splits a variable that only ever holds cells made in this function into a variable for each of their fields.
//! Folding sees through a cell only until its operands are assigned, and not where several cells meet.
//!
//! ```text
//! // Before                                           // After
//! let at = [first, 0];                                let at_0 = first, at_1 = 0;
//! while (...) {                                       while (...) {
//!     let [rest, index] = at;                             let rest = at_0, index = at_1;
//!     at = [tail(rest), index + 1];                       at_0 = tail(rest); at_1 = index + 1;
//! }                                                   }
//! ```
//!
//! Variables that are copied to one another form a *group*, and are split together or not at all. A group with several
//! constructors also gets a variable for the selector. A closure is split into its captures. A struct has an
//! identity, so it is split only if it has one name, which is never assigned.

use crate::ir::{Atom, Block, Data, Expr, Function, Local, LocalId, Op, Program, Stmt, Store};
use crate::ir::{each_block_mut, each_stmt};
use crate::types::{Type, TypeKind};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

/// The most variables that one may become.
const MOST_PARTS: usize = 12;

/// Says whether anything changed. A debugger needs the source's own variables whole, if `keeps_names`.
pub fn run(program: &Program<'_>, function: &mut Function, keeps_names: bool) -> bool {
    let (group_of, groups) = find_groups(program, function, keeps_names);
    let mut splitter = Splitter { program, parts: FxHashMap::default() };
    for local in (0..group_of.len()).map(LocalId::new) {
        if let Some(group) = groups.get(&group_of[local.index()]).filter(|group| group.is_worth_splitting()) {
            let can_change = !program.keeps_its_fields(function.locals[local].ty);
            splitter.parts.insert(local, Parts::new(function, local, group, can_change));
        }
    }
    if splitter.parts.is_empty() {
        return false;
    }
    each_block_mut(&mut function.body, &mut |block| {
        for statement in std::mem::take(block) {
            splitter.statement(statement, block);
        }
    });
    true
}

fn has_parts(program: &Program<'_>, ty: Type) -> bool {
    match program.types.kind(ty) {
        TypeKind::Tuple(_) | TypeKind::Function(_) => true,
        TypeKind::Named(..) => program.class_of(ty).is_none(),
        _ => false,
    }
}

/// The `Construct` or `Closure` that gives a value, here or as constant data.
pub(super) fn maker<'e>(program: &'e Program<'_>, value: &'e Expr) -> Option<&'e Expr> {
    let made = match value.as_copy().and_then(|atom| program.static_data(atom)) {
        Some(Data::Cell(made)) => made,
        _ => value,
    };
    matches!(made.op, Op::Construct(..) | Op::Closure(..)).then_some(made)
}

#[derive(Default)]
struct Group {
    /// Each operation that makes its values, with the types of the operands.
    makers: Vec<(Op, Vec<Type>)>,
    /// Whether a value comes from elsewhere, or is used whole.
    needs_cells: bool,
}

impl Group {
    fn is_worth_splitting(&self) -> bool {
        let parts: usize = self.makers.iter().map(|(_, fields)| fields.len()).sum();
        let has_one_maker_or_a_selector = match &self.makers[..] {
            [] => false,
            [_] => true,
            [(first, _), ..] => matches!(first, Op::Construct(..)),
        };
        !self.needs_cells && parts <= MOST_PARTS && has_one_maker_or_a_selector
    }
}

/// For each local, the number of its group; and the groups of those locals that have parts.
fn find_groups(program: &Program<'_>, function: &Function, keeps_names: bool) -> (Vec<usize>, FxHashMap<usize, Group>) {
    let group_of = group_by_copies(function);
    let mut groups: FxHashMap<usize, Group> = FxHashMap::default();
    for (index, local) in function.locals.iter().enumerate().filter(|(_, local)| has_parts(program, local.ty)) {
        let is_shared = local.mutable || groups.contains_key(&group_of[index]);
        let group = groups.entry(group_of[index]).or_default();
        group.needs_cells |= is_shared && !program.keeps_its_fields(local.ty);
        group.needs_cells |= function.params.contains(&LocalId::new(index)) || keeps_names && local.name.is_some();
    }
    each_stmt(&function.body, &mut |statement| {
        for (position, atom) in statement.atoms().iter().enumerate() {
            if let Some(group) = atom.as_local().and_then(|local| groups.get_mut(&group_of[local.index()])) {
                group.needs_cells |= !takes_apart_or_copies(statement, position);
            }
        }
        let group = statement.target().and_then(|target| groups.get_mut(&group_of[target.index()]));
        let (Some(group), Some(value)) = (group, statement.expr()) else { return };
        match maker(program, value) {
            Some(made) if group.makers.iter().all(|(op, _)| *op != made.op) => {
                let fields = made.args.iter().map(|&arg| program.atom_type(&function.locals, arg));
                group.makers.push((made.op, fields.collect()));
            }
            Some(_) => {}
            None => group.needs_cells |= !matches!(value.as_copy(), Some(Atom::Local(_) | Atom::Bits(..))),
        }
    });
    (group_of, groups)
}

/// Gives the same number to locals that are copied to one another.
fn group_by_copies(function: &Function) -> Vec<usize> {
    let mut sets = UnionFind::new(function.locals.len());
    each_stmt(&function.body, &mut |statement| {
        if let Some(target) = statement.target()
            && let Some(Atom::Local(source)) = statement.expr().and_then(Expr::as_copy)
        {
            sets.union(target.index(), source.index());
        }
    });
    sets.into_labeling()
}

/// Whether a statement has no need of the cell in its operand at `position`.
fn takes_apart_or_copies(statement: &Stmt, position: usize) -> bool {
    statement.expr().is_some_and(|expr| match expr.op {
        Op::Field(..) | Op::Tag | Op::CallClosure => position == 0,
        Op::SetField(..) => position == 0 && matches!(statement, Stmt::Do(_)),
        Op::Copy => statement.target().is_some(),
        _ => false,
    })
}

/// The variables that stand for one.
struct Parts {
    /// Absent if there is one maker.
    selector: Option<LocalId>,
    fields: Vec<(Op, Vec<Part>)>,
}

#[derive(Clone, Copy)]
struct Part {
    /// Absent for `void`.
    local: Option<LocalId>,
    ty: Type,
}

impl Part {
    fn atom(self) -> Atom {
        self.local.map_or(Atom::VOID, Atom::Local)
    }
}

impl Parts {
    fn new(function: &mut Function, whole: LocalId, group: &Group, can_change: bool) -> Self {
        let model = Local { mutable: function.locals[whole].mutable || can_change, ..function.locals[whole] };
        let mut add = |ty| function.add_local(Local { ty, ..model });
        let selector = (group.makers.len() > 1).then(|| add(Type::INT));
        let mut part = |&ty: &Type| Part { local: (ty != Type::VOID).then(|| add(ty)), ty };
        let fields = group.makers.iter().map(|(op, types)| (*op, types.iter().map(&mut part).collect())).collect();
        Self { selector, fields }
    }

    fn locals(&self) -> impl Iterator<Item = LocalId> {
        let fields = self.fields.iter().flat_map(|(_, parts)| parts).filter_map(|part| part.local);
        self.selector.into_iter().chain(fields)
    }

    /// The value of each of `locals` where the whole is `made`, or else blank. The fields of other constructors are
    /// blank too, so that they keep nothing alive.
    fn values(&self, made: Option<&Expr>) -> Vec<Atom> {
        let mut values = Vec::from_iter(self.selector.map(|_| made.map_or(Atom::int(0), |made| selector_of(made.op))));
        for (op, parts) in &self.fields {
            let own = made.filter(|made| made.op == *op);
            let value = |(index, part): (usize, &Part)| own.map_or(Atom::zero(part.ty), |made| made.args[index]);
            values.extend(parts.iter().enumerate().filter(|(_, part)| part.local.is_some()).map(value));
        }
        values
    }
}

fn selector_of(maker: Op) -> Atom {
    let Op::Construct(_, selector) = maker else { unreachable!("a closure has no selector") };
    Atom::int(selector.into())
}

struct Splitter<'s> {
    program: &'s Program<'s>,
    parts: FxHashMap<LocalId, Parts>,
}

impl Splitter<'_> {
    fn parts_of(&self, atom: Atom) -> Option<&Parts> {
        self.parts.get(&atom.as_local()?)
    }

    fn statement(&self, mut statement: Stmt, out: &mut Block) {
        if let Stmt::Do(set @ Expr { op: Op::SetField(_, index), .. }) = &statement
            && let Some(Store { place, value, path }) = set.as_store()
            && let Some(parts) = self.parts_of(place[0])
        {
            let Some(field) = parts.fields[0].1[*index as usize].local else { return };
            return out.push(Stmt::Assign(field, Expr::with_part(field.into(), value, path.iter().copied())));
        }
        let (Some(parts), Some(value)) = (statement.target().and_then(|it| self.parts.get(&it)), statement.expr())
        else {
            if let Some(expr) = statement.expr_mut() {
                self.use_parts(expr);
            }
            return out.push(statement);
        };
        let values = match value.as_copy().and_then(|source| self.parts_of(source)) {
            Some(source) => source.locals().map(Atom::Local).collect(),
            None => parts.values(maker(self.program, value)),
        };
        let give = if matches!(statement, Stmt::Let(..)) { Stmt::Let } else { Stmt::Assign };
        out.extend(parts.locals().zip(values).map(|(local, value)| give(local, value.into())));
    }

    fn use_parts(&self, expr: &mut Expr) {
        let Some(parts) = expr.args.first().and_then(|&first| self.parts_of(first)) else { return };
        let (first_maker, first_fields) = &parts.fields[0];
        *expr = match (expr.op, *first_maker) {
            (Op::Tag, _) => parts.selector.map_or_else(|| selector_of(*first_maker), Atom::Local).into(),
            (Op::Field(variant, index), Op::Construct(ty, _)) => {
                let fields = parts.fields.iter().find(|(op, _)| *op == Op::Construct(ty, variant));
                // A constructor that is never made is read only in code that cannot run.
                let blank = || Atom::zero(self.program.types.field_type(ty, variant, index));
                fields.map_or_else(blank, |(_, fields)| fields[index as usize].atom()).into()
            }
            (Op::CallClosure, Op::Closure(_, function)) => {
                let captures = first_fields.iter().map(|part| part.atom());
                Expr::new(Op::Call(function), captures.chain(expr.args[1..].iter().copied()))
            }
            _ => unreachable!("the group is only taken apart"),
        };
    }
}
