//! The references that a function's locals hold, numbered, and which of them each statement reads and writes.
//!
//! Most locals hold one reference or none. A flat value or a record holds one for each part that is a pointer, and so
//! does a cell in the frame that nothing but this function's own field accesses can reach.

use crate::ir::{Atom, Expr, Function, Local, LocalId, Op, Program, Stmt, Storage, each_stmt};
use crate::types::{Type, Types};
use std::ops::Range;

/// In bytes. Each pointer takes a statement to root, so those in a copy of a larger C array keep nothing alive.
const LARGEST_FOLLOWED_C_ARRAY: u32 = 2048;

/// One word for the collector to see.
#[derive(Clone, Debug)]
pub struct Reference {
    pub local: LocalId,
    /// The parts or fields that lead from the local to the word; none if the local is the word.
    pub path: Vec<u32>,
}

pub struct References {
    /// Those of one local are together, in the order of their paths.
    pub all: Vec<Reference>,
    of_local: Vec<Range<u32>>,
    /// The locals that are written through their address. Each lives in a slot of the root stack.
    pub pinned: Vec<LocalId>,
}

/// The fields that lead to each pointer in a value: one empty path for a pointer, and any number for a record.
pub fn reference_paths(types: &Types, ty: Type) -> Vec<Vec<u32>> {
    match types.layout(ty).holds_pointers {
        true if let Some(array) = types.as_c_array(ty) => {
            let is_followed = types.layout(ty).size <= LARGEST_FOLLOWED_C_ARRAY;
            paths_in_parts(types, vec![array.element; if is_followed { array.length as usize } else { 0 }])
        }
        true if types.is_record(ty) => paths_in_parts(types, types.field_types(ty, 0)),
        true => vec![Vec::new()],
        false => Vec::new(),
    }
}

fn paths_in_parts(types: &Types, parts: Vec<Type>) -> Vec<Vec<u32>> {
    let paths_in = |(index, part)| reference_paths(types, part).into_iter().map(move |it| [vec![index], it].concat());
    (0..).zip(parts).flat_map(paths_in).collect()
}

impl References {
    pub fn of(program: &Program<'_>, function: &Function) -> Self {
        let mut pinned = Vec::new();
        let mut is_declared = vec![false; function.locals.len()];
        let mut is_passed_on = vec![false; function.locals.len()];
        function.params.iter().for_each(|param| is_declared[param.index()] = true);
        each_stmt(&function.body, &mut |statement| {
            statement.target().into_iter().for_each(|local| is_declared[local.index()] = true);
            let Some(Expr { op, args }) = statement.expr() else { return };
            // Using a cell's fields does not let anything else reach the cell.
            let passed = if let Op::Field(..) | Op::SetField(..) | Op::Tag = op { &args[1..] } else { &args[..] };
            passed.iter().filter_map(|atom| atom.as_local()).for_each(|local| is_passed_on[local.index()] = true);
            if *op == Op::LocalAddress {
                pinned.extend(args[0].as_local());
            }
        });

        let types = program.types;
        let (mut all, mut of_local) = (Vec::new(), Vec::new());
        for (index, local) in function.locals.iter().enumerate() {
            let id = LocalId::new(index);
            let paths = match local.storage {
                _ if !is_declared[index] || pinned.contains(&id) => Vec::new(),
                Storage::Flat => paths_in_parts(types, types.simple_parts(local.ty)),
                Storage::Stack if !is_passed_on[index] => paths_in_parts(types, types.field_types(local.ty, 0)),
                Storage::Stack | Storage::Standard => reference_paths(types, local.ty),
            };
            let first = all.len() as u32;
            all.extend(paths.into_iter().map(|path| Reference { local: id, path }));
            of_local.push(first..all.len() as u32);
        }
        Self { all, of_local, pinned }
    }

    pub fn of_local(&self, local: LocalId) -> Range<u32> {
        self.of_local[local.index()].clone()
    }

    pub fn of_atom(&self, atom: Atom) -> Range<u32> {
        atom.as_local().map_or(0..0, |local| self.of_local(local))
    }

    /// Whether a local's references are its parts, rather than the local itself.
    fn is_in_parts(&self, atom: Atom) -> bool {
        self.of_atom(atom).next().is_some_and(|first| !self.all[first as usize].path.is_empty())
    }

    /// The references under one field of a local that is held in parts.
    fn of_field(&self, types: &Types, function: &Function, local: LocalId, variant: u32, index: u32) -> Range<u32> {
        let part = match function.locals[local] {
            Local { storage: Storage::Flat, ty, .. } => {
                types.place_in_parts(ty, variant, &mut types.simple_parts(ty))[index as usize] as u32
            }
            _ => index,
        };
        let Range { start, end } = self.of_local(local);
        let references = &self.all[start as usize..end as usize];
        let [first, last] = [part, part + 1].map(|part| references.partition_point(|it| it.path[0] < part) as u32);
        start + first..start + last
    }

    /// The references that the statement itself reads.
    pub fn read_by(&self, types: &Types, function: &Function, statement: &Stmt) -> impl Iterator<Item = u32> {
        let op = statement.expr().map(|expr| expr.op);
        let has_path = statement.expr().and_then(Expr::as_store).is_some_and(|store| !store.path.is_empty());
        statement.atoms().iter().enumerate().flat_map(move |(place, &atom)| match (op, atom) {
            _ if place > 0 || !self.is_in_parts(atom) => self.of_atom(atom),
            (Some(Op::Field(variant, index)), Atom::Local(local)) => {
                self.of_field(types, function, local, variant, index)
            }
            // The references that a store into part of a field leaves alone are still needed.
            (Some(Op::SetField(variant, index)), Atom::Local(local)) if has_path => {
                self.of_field(types, function, local, variant, index)
            }
            (Some(Op::Tag | Op::SetField(..)), _) => 0..0,
            _ => self.of_atom(atom),
        })
    }

    /// The references that the statement itself gives new values.
    pub fn written_by(&self, types: &Types, function: &Function, statement: &Stmt) -> Range<u32> {
        match (statement.target(), statement.expr()) {
            (Some(local), _) => self.of_local(local),
            (_, Some(&Expr { op: Op::SetField(variant, index), ref args })) if self.is_in_parts(args[0]) => {
                self.of_field(types, function, args[0].as_local().expect("it has parts"), variant, index)
            }
            _ => 0..0,
        }
    }
}
