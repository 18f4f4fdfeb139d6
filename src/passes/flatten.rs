//! Keeps small tuples, unions and value structs out of the heap, in variables, arguments and results alike.
//!
//! Values flow along copies between *holders*: locals and function results. A holder is flat if something flowing
//! into it is newly made, and nothing that it flows into needs a cell. A result that is always newly made is flat even
//! if some callers need a cell: those make it. So flattening never adds an allocation to a path.

use crate::ir::{Atom, Block, Builder, Case, Data, Expr, Function, FunctionId, Linkage, Local, LocalId, Op, Origin};
use crate::ir::{Program, Stmt, Storage, TailCalls, each_block_mut, each_stmt};
use crate::options::Options;
use crate::types::{Type, TypeKind};
use rustc_hash::FxHashMap;

const MOST_VARIANTS: u32 = 16;

#[derive(Clone, Default)]
struct Holder {
    sources: Vec<usize>,
    sinks: Vec<usize>,
    is_result: bool,
    /// May hold a newly made value.
    is_fresh: bool,
    /// May hold a cell that already exists.
    is_stale: bool,
    needs_cell: bool,
}

struct Flows {
    holders: Vec<Holder>,
    /// For each function, the holder of its result; those of its locals follow.
    starts: Vec<usize>,
}

impl Flows {
    fn result(&self, function: FunctionId) -> usize {
        self.starts[function.index()]
    }

    fn local(&self, function: FunctionId, local: LocalId) -> usize {
        self.result(function) + 1 + local.index()
    }

    fn of(program: &Program<'_>) -> Self {
        let mut this = Self { holders: Vec::new(), starts: Vec::new() };
        let mut can_flatten = FxHashMap::default();
        for function in &program.functions {
            this.starts.push(this.holders.len());
            let types = [function.result].into_iter().chain(function.locals.iter().map(|local| local.ty));
            for ty in types.take(if function.live { usize::MAX } else { 0 }) {
                let needs_cell = !*can_flatten.entry(ty).or_insert_with(|| is_flattenable(program, ty));
                this.holders.push(Holder { needs_cell, is_stale: needs_cell, ..Holder::default() });
            }
        }
        for id in program.live_functions() {
            let (function, result) = (&program.functions[id], this.result(id));
            this.holders[result].is_result = true;
            if function.linkage != Linkage::Internal || function.tail_calls == TailCalls::OnCycle {
                function.params.iter().for_each(|&param| this.pin(this.local(id, param)));
                this.pin(result);
            }
            each_stmt(&function.body, &mut |statement| this.note(program, id, statement));
        }
        this
    }

    fn pin(&mut self, holder: usize) {
        (self.holders[holder].needs_cell, self.holders[holder].is_stale) = (true, true);
    }

    fn connect(&mut self, source: usize, sink: usize) {
        self.holders[source].sinks.push(sink);
        self.holders[sink].sources.push(source);
    }

    fn note(&mut self, program: &Program<'_>, id: FunctionId, statement: &Stmt) {
        let target = match statement {
            Stmt::Let(local, _) | Stmt::Assign(local, _) => Some(self.local(id, *local)),
            Stmt::Return(_) => Some(self.result(id)),
            _ => None,
        };
        let op = statement.expr().map(|expr| expr.op);
        for (place, atom) in statement.atoms().iter().enumerate() {
            let Some(operand) = atom.as_local().map(|local| self.local(id, local)) else { continue };
            match (op, target) {
                (Some(Op::Field(..) | Op::Tag), _) | (Some(Op::Copy), None) => {}
                (Some(Op::Copy), Some(target)) => self.connect(operand, target),
                (Some(Op::Call(callee)), _) => {
                    self.connect(operand, self.local(callee, program.functions[callee].params[place]))
                }
                (Some(Op::LocalAddress), _) => self.pin(operand),
                _ => self.holders[operand].needs_cell = true,
            }
        }
        match (op, target) {
            (Some(Op::Construct(..)), Some(target)) => self.holders[target].is_fresh = true,
            (Some(Op::Call(callee)), Some(target)) => self.connect(self.result(callee), target),
            (Some(Op::Copy), _) | (_, None) => {}
            (_, Some(target)) => self.holders[target].is_stale = true,
        }
    }

    /// Spreads a flag forwards, through the holders that `passes` allows.
    fn spread(&mut self, flag: fn(&mut Holder) -> &mut bool, passes: fn(&Holder) -> bool) {
        let mut pending: Vec<_> = (0..self.holders.len()).filter(|&holder| *flag(&mut self.holders[holder])).collect();
        while let Some(holder) = pending.pop() {
            for place in
                (0..self.holders[holder].sinks.len()).filter(|_| passes(&self.holders[holder])).collect::<Vec<_>>()
            {
                let sink = self.holders[holder].sinks[place];
                if !std::mem::replace(flag(&mut self.holders[sink]), true) {
                    pending.push(sink);
                }
            }
        }
    }

    fn solve(&mut self) {
        self.spread(|holder| &mut holder.is_stale, |_| true);
        let mut content_sinks: Vec<_> = self.holders.iter().map(|holder| holder.sinks.len()).collect();
        let mut pending: Vec<_> = (0..self.holders.len()).filter(|&holder| self.holders[holder].needs_cell).collect();
        while let Some(sink) = pending.pop() {
            for source in std::mem::take(&mut self.holders[sink].sources) {
                content_sinks[source] -= 1;
                let holder = &mut self.holders[source];
                let leaves_it_to_callers = holder.is_result && !holder.is_stale && content_sinks[source] > 0;
                if !leaves_it_to_callers && !std::mem::replace(&mut holder.needs_cell, true) {
                    pending.push(source);
                }
            }
        }
        self.spread(|holder| &mut holder.is_fresh, |holder| !holder.needs_cell);
    }

    fn storage(&self, holder: usize) -> Storage {
        let holder = &self.holders[holder];
        if holder.is_fresh && !holder.needs_cell { Storage::Flat } else { Storage::Standard }
    }
}

fn is_flattenable(program: &Program<'_>, ty: Type) -> bool {
    let types = program.types;
    let can_be_null = matches!(types.kind(ty), TypeKind::List(_));
    program.is_immutable(ty)
        && ty != Type::EXN
        && !can_be_null
        && types.variant_count(ty) <= MOST_VARIANTS
        && types.is_small(ty)
}

pub fn run(program: &mut Program<'_>, _: &Options) {
    let mut flows = Flows::of(program);
    flows.solve();
    for id in program.live_functions() {
        let function = &mut program.functions[id];
        function.result_storage = flows.storage(flows.result(id));
        for (index, local) in function.locals.iter_mut().enumerate() {
            local.storage = flows.storage(flows.local(id, LocalId::new(index)));
        }
    }
    let mut converters = FxHashMap::default();
    program.each_body(|program, id, body| {
        let mut converter = Converter { program, id, converters: &mut converters };
        each_block_mut(body, &mut |block| {
            std::mem::take(block).into_iter().for_each(|statement| converter.statement(statement, block));
        });
    });
}

/// Converts values wherever a flat holder meets a standard one.
struct Converter<'c, 't> {
    program: &'c mut Program<'t>,
    id: FunctionId,
    /// By type, and the storage that they give.
    converters: &'c mut FxHashMap<(Type, Storage), FunctionId>,
}

impl Converter<'_, '_> {
    fn function(&mut self) -> &mut Function {
        &mut self.program.functions[self.id]
    }

    fn statement(&mut self, mut statement: Stmt, block: &mut Block) {
        let wanted = match statement {
            Stmt::Let(local, _) | Stmt::Assign(local, _) => Some(self.function().locals[local].storage),
            Stmt::Return(_) => Some(self.function().result_storage),
            _ => None,
        };
        let is_return = matches!(statement, Stmt::Return(_));
        if let Some(expr) = statement.expr_mut() {
            if let Op::Call(callee) = expr.op {
                for (place, arg) in expr.args.iter_mut().enumerate() {
                    let callee = &self.program.functions[callee];
                    let wanted = callee.locals[callee.params[place]].storage;
                    if let Some(converted) = self.convert(&(*arg).into(), wanted, block) {
                        *arg = self.bind(converted, wanted, block);
                    }
                }
            }
            if let Some(wanted) = wanted
                && let Some(converted) = self.convert(expr, wanted, block)
            {
                // The `return` may be inside a `try`, where no call can be a tail call.
                let must_wait = is_return && converted.op.is_call();
                *expr = if must_wait { self.bind(converted, wanted, block).into() } else { converted };
            }
        }
        block.push(statement);
    }

    fn bind(&mut self, expr: Expr, storage: Storage, block: &mut Block) -> Atom {
        let ty = self.program.expr_type(&self.program.functions[self.id].locals, &expr);
        let local = self.function().add_local(Local { storage, ..Local::new(None, ty) });
        block.push(Stmt::Let(local, expr));
        local.into()
    }

    /// An expression for the same value in the wanted storage, unless this one will do.
    fn convert(&mut self, expr: &Expr, wanted: Storage, block: &mut Block) -> Option<Expr> {
        let given = match (expr.op, expr.as_copy()) {
            (Op::Construct(..), _) | (_, Some(Atom::Bits(..))) => wanted,
            (Op::Call(callee), _) => self.program.functions[callee].result_storage,
            (_, Some(Atom::Local(local))) => self.function().locals[local].storage,
            _ => Storage::Standard,
        };
        if given == wanted {
            return None;
        }
        let value = expr.as_copy().unwrap_or_else(|| self.bind(expr.clone(), given, block));
        if let Some(Data::Cell(constant)) = self.program.static_data(value) {
            return Some(constant.clone());
        }
        let ty = self.program.atom_type(&self.program.functions[self.id].locals, value);
        let converter =
            *self.converters.entry((ty, wanted)).or_insert_with(|| converter(self.program, ty, given, wanted));
        Some(Expr::new(Op::Call(converter), [value]))
    }
}

/// A function that takes a value apart and makes it again in another storage.
fn converter(program: &mut Program<'_>, ty: Type, from: Storage, to: Storage) -> FunctionId {
    let mut builder = Builder::new(Origin::derived(if to == Storage::Flat { "unbox" } else { "box" }, &[ty]), ty);
    builder.function.result_storage = to;
    let value = Atom::Local(builder.add_param(Local { storage: from, ..Local::new(Some("value".into()), ty) }));
    let variants = 0..program.types.variant_count(ty);
    let case = |variant: u32| {
        let outer = builder.open();
        let read =
            |(index, ty)| builder.declare(Local::new(None, ty), Expr::new(Op::Field(variant, index), [value])).into();
        let remade = Expr::new(Op::Construct(ty, variant), (0..).zip(program.types.field_types(ty, variant)).map(read));
        let constant = (to == Storage::Standard).then(|| program.make_static(&remade)).flatten();
        builder.push(Stmt::Return(constant.map_or(remade, Expr::from)));
        Case { values: vec![Atom::int(variant.into())], body: builder.close(outer) }
    };
    let mut cases: Vec<_> = variants.map(case).collect();
    if let [only] = &mut cases[..] {
        builder.function.body.append(&mut only.body);
    } else {
        let tag = builder.declare(Local::new(None, Type::INT), Expr::new(Op::Tag, [value]));
        builder.push(Stmt::exhaustive_switch(tag.into(), cases));
    }
    program.add_function(builder.function)
}
