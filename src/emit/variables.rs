//! The C variables of a function: their names, their declarations, and how each is used.

use super::body::Body;
use super::c::{self, word};
use crate::ir::{Function, LocalId, Op, Stmt, Storage, each_stmt};
use crate::roots::Plan;
use crate::types::Type;

/// How a function uses one local.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub reads: u32,
    pub assignments: u32,
    /// Whether a store to the root stack reads it too.
    pub is_rooted: bool,
    pub is_address_taken: bool,
}

impl Usage {
    pub fn of_locals(function: &Function, plan: Option<&Plan>) -> Vec<Self> {
        let mut usage = vec![Self::default(); function.locals.len()];
        each_stmt(&function.body, &mut |statement| {
            let takes_address = statement.expr().is_some_and(|expr| expr.op == Op::LocalAddress);
            for local in statement.atoms().iter().filter_map(|atom| atom.as_local()) {
                usage[local.index()].reads += 1;
                usage[local.index()].is_address_taken |= takes_address;
            }
            if let Stmt::Assign(local, _) = statement {
                usage[local.index()].assignments += 1;
            }
        });
        for local in plan.into_iter().flat_map(Plan::reads) {
            usage[local.index()].is_rooted = true;
        }
        usage
    }

    pub fn is_read(self) -> bool {
        self.reads > 0 || self.is_rooted
    }
}

/// The name of the member that a value is loaded from, which suits a temporary better than a number does.
fn member_name(value: &c::Expr) -> Option<&str> {
    match value {
        c::Expr::Postfix(_, suffix) => suffix.strip_prefix("->").filter(|&member| member != "data"),
        c::Expr::Cast(_, inner) | c::Expr::FromVoid(_, inner) => member_name(inner),
        _ => None,
    }
}

impl Body<'_, '_> {
    /// Whether a variable's declaration may be moved or changed: it is read, and only assignments change it.
    pub fn is_ordinary_variable(&self, local: LocalId) -> bool {
        let usage = self.usage[local.index()];
        let has_value = self.function.locals[local].ty != Type::VOID;
        has_value && usage.reads > 0 && !usage.is_address_taken && !self.is_for_debugger(local)
    }

    /// With `-g`, each variable of the source is declared as it is written.
    pub fn is_for_debugger(&self, local: LocalId) -> bool {
        self.unit.context.options.line_directives && self.function.locals[local].name.is_some()
    }

    pub fn fresh_name(&mut self, wish: &str) -> String {
        let unit = &mut *self.unit;
        let name = self.names.fresh(wish, |name| unit.names.contains(name) || unit.context.names.contains(name));
        unit.local_names.reserve(&name);
        name
    }

    pub fn temporary_name(&mut self) -> String {
        self.temporaries += 1;
        self.fresh_name(&format!("t{}", self.temporaries))
    }

    pub fn name(&mut self, local: LocalId) -> String {
        self.name_with_hint(local, None)
    }

    fn name_with_hint(&mut self, local: LocalId, hint: Option<&str>) -> String {
        if let Some(name) = &self.local_names[local.index()] {
            return name.clone();
        }
        let name = match self.function.locals[local].name.map(|name| name.as_str()).or(hint) {
            Some(wish) => self.fresh_name(wish),
            None => self.temporary_name(),
        };
        self.local_names[local.index()].insert(name).clone()
    }

    /// Takes back the name of a local that was never declared.
    pub fn forget_name(&mut self, local: LocalId) {
        let Some(name) = self.local_names[local.index()].take() else { return };
        self.names.release(&name);
        if name == format!("t{}", self.temporaries) {
            self.temporaries -= 1;
        }
    }

    /// A local's type and name.
    pub fn declaration(&mut self, id: LocalId) -> String {
        let local = self.function.locals[id];
        let c_type = self.unit.stored_type(local.ty, local.storage);
        c::declaration(&self.with_storage_class(id, c_type), &self.name(id))
    }

    /// The type of a local's variable, marked `register` if that is wanted and nothing can take its address.
    pub fn with_storage_class(&self, id: LocalId, c_type: String) -> String {
        let local = self.function.locals[id];
        let is_one_word = local.storage != Storage::Flat && !self.unit.types.is_record(local.ty);
        if is_one_word && !self.usage[id.index()].is_address_taken { self.unit.in_register(&c_type) } else { c_type }
    }

    pub fn declare(&mut self, local: LocalId, value: c::Expr) {
        // A debugger should find only the source's variables under the source's names.
        let hint = member_name(&value).filter(|_| !self.unit.context.options.line_directives);
        let name = self.name_with_hint(local, hint);
        let declaration = self.declaration(local);
        self.out.push(c::Stmt::Declare(declaration, Some(value.implicit())));
        if !self.usage[local.index()].is_read() {
            self.mark_unused(&name);
        }
    }

    /// Declares a variable in which to build an operation's value: the local that it is for, if there is one.
    pub fn scratch(&mut self, ty: Type, value: c::Expr) -> c::Expr {
        if let Some(local) = self.being_declared.take() {
            self.declare(local, value);
            return word(self.name(local));
        }
        let name = self.temporary_name();
        self.out.push(c::Stmt::Declare(c::declaration(&self.unit.c_type(ty), &name), Some(value.implicit())));
        word(name)
    }

    /// Tells the C compiler that a variable is unused on purpose.
    pub fn mark_unused(&mut self, name: &str) {
        self.out.push(c::Stmt::Expr(word(name).cast("void")));
    }
}
