//! Turns `never` into `void` throughout a checked program.
//!
//! Each call of such a function already stands in a block that has no end, so later stages need not know the type.
//! Most of the work is in the functions, which only lowering reads. So a mere check leaves those alone.

use super::tree::walk::NodeMut;
use super::tree::{Expr, ExprKind, Program};
use crate::types::{DeclKind, Type, Types};
use rustc_hash::FxHashMap;

/// Must come before lowering.
pub fn erase_never_in_functions(program: &mut Program) {
    let mut eraser = Eraser::default();
    let Program { types, functions, .. } = program;
    for function in functions {
        eraser.node(types, NodeMut::Lambda(&mut function.lambda));
        eraser.all(types, function.locals.iter_mut().map(|local| &mut local.ty));
        eraser.all(types, function.demands.iter_mut().flat_map(|obligation| &mut obligation.demand.types));
    }
}

pub fn erase_never_in_declarations(program: &mut Program) {
    let mut eraser = Eraser::default();
    let Program { types, globals, externs, traits, .. } = program;
    eraser.all(types, traits.instances.iter_mut().flat_map(|instance| &mut instance.types));
    eraser.all(types, globals.iter_mut().map(|global| &mut global.ty));
    eraser.all(types, externs.iter_mut().map(|declared| &mut declared.ty));

    let (mut decls, mut exceptions) = (std::mem::take(&mut types.decls), std::mem::take(&mut types.exceptions));
    for decl in &mut decls {
        eraser.all(types, members(&mut decl.kind));
    }
    eraser.all(types, exceptions.iter_mut().filter_map(|exception| exception.payload.as_mut()));
    (types.decls, types.exceptions) = (decls, exceptions);
}

fn members(decl: &mut DeclKind) -> Vec<&mut Type> {
    match decl {
        DeclKind::Struct { fields, .. } => fields.iter_mut().map(|field| &mut field.ty).collect(),
        DeclKind::Record(record) => record.fields.iter_mut().map(|field| &mut field.ty).collect(),
        DeclKind::Class(class) => class.fields.iter_mut().chain(&mut class.slots).map(|field| &mut field.ty).collect(),
        DeclKind::Union { constructors } => constructors.iter_mut().filter_map(|each| each.payload.as_mut()).collect(),
    }
}

#[derive(Default)]
struct Eraser {
    known: FxHashMap<Type, Type>,
}

impl Eraser {
    fn erased(&mut self, types: &Types, ty: Type) -> Type {
        if ty.basic_name().is_some() {
            return if ty == Type::NEVER { Type::VOID } else { ty };
        }
        if let Some(&known) = self.known.get(&ty) {
            return known;
        }
        let erased = types.intern(types.kind(ty).map_parts(|part| self.erased(types, part)));
        self.known.insert(ty, erased);
        erased
    }

    fn all<'t>(&mut self, types: &Types, places: impl IntoIterator<Item = &'t mut Type>) {
        places.into_iter().for_each(|ty| *ty = self.erased(types, *ty));
    }

    fn node(&mut self, types: &Types, mut node: NodeMut<'_>) {
        match &mut node {
            NodeMut::Expr(Expr { kind: ExprKind::Function(_, args), ty, .. }) => {
                self.all(types, args.iter_mut().chain([ty]));
            }
            NodeMut::Expr(Expr { kind: ExprKind::Sizeof(measured), .. }) => self.all(types, [measured]),
            NodeMut::Expr(expr) => self.all(types, [&mut expr.ty]),
            NodeMut::Pattern(pattern) => self.all(types, [&mut pattern.ty]),
            NodeMut::Lambda(lambda) => self.all(types, [&mut lambda.result]),
            NodeMut::Stmt(_) => {}
        }
        node.children(&mut |child| self.node(types, child));
    }
}
