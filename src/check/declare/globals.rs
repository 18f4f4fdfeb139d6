//! Declares global variables and constants.

use super::constant::Constant;
use super::{Agenda, Task};
use crate::check::Checker;
use crate::check::generalise::definitions::Source;
use crate::check::names::table::Value;
use crate::check::tree::{Global, GlobalId, Role};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident};
use crate::types::Type;

impl<'a> Checker<'a> {
    pub fn enter_globals(&mut self, variables: &'a ast::Variables, item: &ast::Item, agenda: &mut Agenda<'a>) {
        let ast::Variables { constant, ref ty, .. } = *variables;
        for (name, value) in &variables.names {
            let id = GlobalId::new(self.program.globals.len());
            let initialiser =
                value.as_ref().map(|value| self.add_function(*name, Role::Initialiser(id), Source::Value(value)));
            self.program.globals.push(Global {
                name: name.name,
                module: self.body.module,
                ty: Type::ERROR,
                public: item.public,
                constant,
                addressed: false,
                doc: item.doc.clone(),
                initialiser,
                span: name.span,
            });
            self.constants.add(Constant { ty, initialiser: value.as_ref().filter(|_| constant) });
            self.enter_value(*name, Value::Global(id));
            self.defer(Task::Global(id), agenda);
        }
    }

    pub fn declare_global(&mut self, id: GlobalId) {
        let Global { name, span, initialiser, constant, .. } = self.program.globals[id];
        let mut ty = self.annotation(self.constants.definition(id.index()).ty);
        match initialiser {
            Some(function) => self.definitions.set_type(function, self.types().function(&[], ty)),
            None if constant => self.report(constant_without_value(Ident { name, span })),
            None if self.types().has_vars(ty) => {
                self.report_open_global(id, ty);
                ty = Type::ERROR;
            }
            None => {}
        }
        self.program.globals[id].ty = ty;
    }

    /// A global without an initialiser starts at its type's zero value.
    pub fn check_zero_globals(&mut self) {
        for index in 0..self.program.globals.len() {
            let Global { name, module, ty, span, initialiser, constant, .. } = self.program.globals[index];
            if initialiser.is_none() && !constant && !self.types().has_zero_in(module, ty) {
                self.at_top_of(module, |checker| checker.report_no_zero(name, ty, span));
            }
        }
    }

    fn report_no_zero(&mut self, name: Name, ty: Type, span: Span) {
        let error = Diagnostic::error(span, format!("the global `{name}` needs an initialiser"))
            .label(format!("{} has no zero value", self.show(ty)));
        let for_records = "a record has one if every field has one, none has a default, \
                           and it is not private to another module";
        self.report(if self.types().is_record(ty) { error.help(for_records) } else { error });
    }

    pub fn report_open_global(&mut self, id: GlobalId, ty: Type) {
        let Global { name, span, .. } = self.program.globals[id];
        self.report(
            Diagnostic::error(span, format!("the type of the global `{name}` is not fully known"))
                .label(format!("it is only known to be {}", self.show(ty)))
                .help("write the whole type: a global cannot be generic"),
        );
    }
}

pub fn constant_without_value(name: Ident) -> Diagnostic {
    Diagnostic::error(name.span, format!("the constant `{}` needs a value", name.name))
}
