//! Rebuilds in place the cells of a recursive union that nothing else can see.
//!
//! Ownership belongs to references, not to cells. Each variable, argument and result of the type has a flag that says
//! whether it is the only way to its cell, and a cell has a hidden word with such a flag for each child. A child is
//! owned if its parent is and its flag is set. Using a value twice clears flags in registers, and writes nothing to the
//! heap; whatever is read from any other place is simply not owned.
//!
//! Most flags turn out to be constant, and then cost nothing: a type that is never shared needs no hidden word.

mod flags;
mod liveness;
mod plan;
mod rewrite;

use crate::ir::call_graph::CallGraph;
use crate::ir::{Atom, Expr, FunctionId, Linkage, LocalId, Op, Program, each_stmt};
use crate::options::Options;
use crate::types::Type;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// The hidden word has a bit for each field.
const MOST_FIELDS: usize = 62;

/// One union, and what the program does with it.
struct Subject {
    ty: Type,
    /// For each variant that has children, the first variant with the same fields: their cells are interchangeable.
    shapes: Vec<Option<u32>>,
    functions: Vec<FunctionId>,
    /// The parameters that a function may keep, return or rebuild, in whole or in part. It only looks at the others.
    owning: FxHashSet<(FunctionId, LocalId)>,
}

pub fn run(program: &mut Program<'_>, _: &Options) {
    let mut users: IndexMap<Type, Vec<FunctionId>, FxBuildHasher> = IndexMap::default();
    for id in program.live_functions() {
        let function = &program.functions[id];
        let mut note = |ty: Type| {
            let functions = users.entry(ty).or_default();
            functions.extend((functions.last() != Some(&id)).then_some(id));
        };
        function.locals.iter().map(|local| local.ty).chain([function.result]).for_each(&mut note);
        each_stmt(&function.body, &mut |statement| {
            statement
                .atoms()
                .iter()
                .filter(|atom| atom.is_constant())
                .for_each(|&atom| note(program.atom_type(&[], atom)));
        });
    }
    let mut on_tail_cycle = None;
    for (ty, functions) in users {
        let Some(subject) = Subject::of(program, ty, functions) else { continue };
        let plans: Vec<_> = subject.functions.iter().map(|&id| plan::of(program, &subject, id)).collect();
        if plans.iter().flatten().all(|step| step.shell.is_none()) {
            continue;
        }
        let on_tail_cycle = on_tail_cycle.get_or_insert_with(|| CallGraph::of_tail_calls(program).cycles().concat());
        let flags = flags::solve(program, &subject, &plans, on_tail_cycle);
        if flags.allows_any_reuse {
            rewrite::apply(program, &subject, plans, &flags);
        }
    }
}

impl Subject {
    fn of(program: &Program<'_>, ty: Type, functions: Vec<FunctionId>) -> Option<Self> {
        if !program.types.is_union(ty) || ty == Type::EXN || program.exposed.contains(&ty) {
            return None;
        }
        let mut first_with_fields = FxHashMap::default();
        let shape = |variant| {
            let fields = program.types.field_types(ty, variant);
            (fields.contains(&ty) && fields.len() <= MOST_FIELDS)
                .then(|| *first_with_fields.entry(fields).or_insert(variant))
        };
        let shapes: Vec<_> = (0..program.types.variant_count(ty)).map(shape).collect();
        shapes.iter().flatten().next()?;
        let mut subject = Self { ty, shapes, functions, owning: FxHashSet::default() };
        subject.find_owning(program);
        Some(subject)
    }

    fn shape(&self, variant: u32) -> Option<u32> {
        self.shapes[variant as usize]
    }

    /// The variant that an expression makes, if it has children.
    fn made(&self, expr: &Expr) -> Option<u32> {
        match expr.op {
            Op::Construct(ty, variant) if ty == self.ty => self.shape(variant).map(|_| variant),
            _ => None,
        }
    }

    /// Whether an operand of the type is handed on, rather than looked at or given another name.
    fn consumes(&self, program: &Program<'_>, op: Op, place: usize, is_result: bool) -> bool {
        match op {
            Op::Tag | Op::Binary(_) => false,
            Op::Copy | Op::Field(..) => is_result,
            Op::Call(callee) => self.owning.contains(&(callee, program.functions[callee].params[place])),
            _ => true,
        }
    }

    fn find_owning(&mut self, program: &Program<'_>) {
        let mut sources: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut pending = Vec::new();
        for &id in &self.functions {
            let function = &program.functions[id];
            let (mut made, mut opened) = (FxHashSet::default(), Vec::new());
            each_stmt(&function.body, &mut |statement| {
                let Some(expr) = statement.expr() else { return };
                made.extend(self.made(expr).map(|variant| self.shape(variant)));
                let is_result = statement.is_exit() && function.result == self.ty;
                for (place, atom) in expr.args.iter().enumerate() {
                    let Some(local) = atom.as_local().filter(|&local| function.locals[local].ty == self.ty) else {
                        continue;
                    };
                    if let Op::Field(variant, _) = expr.op {
                        opened.push((local, self.shape(variant)));
                    }
                    match (expr.op, statement.target()) {
                        (Op::Call(callee), _) => sources
                            .entry((callee, program.functions[callee].params[place]))
                            .or_default()
                            .push((id, local)),
                        (Op::Copy | Op::Field(..), Some(view)) => {
                            sources.entry((id, view)).or_default().push((id, local))
                        }
                        (op, _) => pending.extend(self.consumes(program, op, place, is_result).then_some((id, local))),
                    }
                }
            });
            pending.extend(opened.into_iter().filter(|(_, shape)| made.contains(shape)).map(|(local, _)| (id, local)));
        }
        while let Some(holder) = pending.pop() {
            self.owning.insert(holder);
            pending.extend(sources.remove(&holder).into_iter().flatten());
        }
    }

    /// Whether callers tell a function if they own this argument.
    fn takes_flag(&self, program: &Program<'_>, id: FunctionId, param: LocalId) -> bool {
        let function = &program.functions[id];
        function.linkage == Linkage::Internal
            && function.locals[param].ty == self.ty
            && self.owning.contains(&(id, param))
    }

    fn is_of_type(&self, program: &Program<'_>, id: FunctionId, atom: Atom) -> bool {
        program.atom_type(&program.functions[id].locals, atom) == self.ty
    }
}
