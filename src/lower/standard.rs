//! Calls of the library's functions and of instances, all of which the checker has found.

use super::{Job, Lowerer};
use crate::check::tree::library::{Form, PreludeType, StandardFunction};
use crate::check::tree::resolve::Resolver;
use crate::check::tree::{self, Role, TraitId};
use crate::ir::{Atom, Expr, FunctionId, Op, Stmt};
use crate::source::Span;
use crate::types::Type;
use rustc_hash::FxHashSet;
use std::rc::Rc;

const CHECKED: &str = "the checker has found every instance";

/// Who wrote a function of an instance. A user's may do anything, so it counts as the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    Library,
    User,
}

impl<'t> Lowerer<'t> {
    pub(super) fn standard_function(&mut self, function: StandardFunction, type_args: &[Type]) -> FunctionId {
        let source = self.library.function(function).expect("its module is loaded");
        self.require(self.job_for(source, type_args))
    }

    /// Calls a function that is not generic, on behalf of the source at `span`.
    pub(super) fn call_standard(
        &mut self,
        function: StandardFunction,
        args: impl IntoIterator<Item = Atom>,
        span: Span,
    ) -> Atom {
        let function = self.standard_function(function, &[]);
        let call = self.call_at(function, args, span);
        self.bind(call)
    }

    /// The one-field struct that holds a variable that is both captured and assigned.
    pub(super) fn cell_type(&self, content: Type) -> Type {
        self.types.named(self.library.types[&PreludeType::VariableCell], &[content])
    }

    /// The same for a variable whose address is taken.
    pub(super) fn addressed_cell_type(&mut self, content: Type) -> Type {
        let cell = self.types.named(self.library.types[&PreludeType::AddressedCell], &[content]);
        self.program.addressed_cells.insert(cell);
        cell
    }

    pub(super) fn resolver(&self) -> Resolver<'_> {
        Resolver::new(self.checked, self.types, &[], &self.resolved)
    }

    pub(super) fn has_instance(&self, of: TraitId, ty: Type) -> bool {
        self.resolver().instance_for(of, ty).is_some()
    }

    /// The job for a function of the source. For a trait's function, that is the one of the instance.
    pub(super) fn job_for(&self, function: tree::FunctionId, type_args: &[Type]) -> Job {
        if let Role::Declared(of, position) = self.checked.functions[function].role {
            let (instance, served) = self.resolver().instance_for(of, type_args[0]).expect(CHECKED);
            if served != type_args[0] && instance.functions[position].is_some() {
                return Job::ForSubtype(function, type_args.into());
            }
            return self.implementation(function, type_args);
        }
        Job::Source(function, self.resolver().type_arguments(function, type_args).expect(CHECKED).into())
    }

    fn implementation(&self, declared: tree::FunctionId, type_args: &[Type]) -> Job {
        let (function, type_args) = self.resolver().implementation(declared, type_args).expect(CHECKED);
        self.job_for(function, &type_args)
    }

    /// Converts the arguments to the types that the instance takes, and calls its function.
    pub(super) fn for_subtype_body(&mut self, declared: tree::FunctionId, type_args: Rc<[Type]>) {
        let job = self.implementation(declared, &type_args);
        let Job::Source(target, target_args) = &job else { unreachable!("an implementation has a body") };
        let params = |function: tree::FunctionId, args: &[Type]| -> Vec<Type> {
            let written = &self.checked.functions[function].lambda.params;
            written.iter().map(|param| self.types.substitute(param.ty, args)).collect()
        };
        let (own, wanted) = (params(declared, &type_args), params(*target, target_args));
        let args = self.params(own);
        let args: Vec<Atom> = args.into_iter().zip(wanted).map(|(arg, ty)| self.retype(arg, ty)).collect();
        let target = self.require(job);
        self.push(Stmt::Return(Expr::new(Op::Call(target), args)));
    }

    /// The function through which a form goes for a type, unless it has no instance or leaves it to the default.
    pub(super) fn form(&mut self, form: Form, ty: Type) -> Option<FunctionId> {
        Some(self.require(self.form_job(form, ty)?))
    }

    pub(super) fn form_job(&self, form: Form, ty: Type) -> Option<Job> {
        let declared = self.library.forms[&form];
        let Role::Declared(of, position) = self.checked.functions[declared].role else { return None };
        self.resolver().instance_for(of, ty)?.0.functions[position]?;
        let type_args = self.resolver().trait_types(of, ty).expect(CHECKED);
        Some(self.job_for(declared, &type_args))
    }

    /// Who defines a form's function for a type, if anyone does.
    fn author(&self, form: Form, ty: Type) -> Option<Author> {
        let Role::Declared(of, position) = self.checked.functions[self.library.forms[&form]].role else { return None };
        let (instance, _) = self.resolver().instance_for(of, ty)?;
        instance.functions[position]?;
        Some(if self.types.modules[instance.module].standard { Author::Library } else { Author::User })
    }

    /// Whether comparing values of the type can run a `key` of the program's own.
    pub(super) fn has_users_keys(&mut self, ty: Type) -> bool {
        let mut within = FxHashSet::default();
        self.reach.collect(ty, &mut within);
        within.into_iter().any(|ty| self.author(Form::Key, ty) == Some(Author::User))
    }

    /// Whose `finish` a loop over the type can end in. A sequence is a record of the library's, and only passes the
    /// call on to its sources, which are among its type arguments.
    pub(super) fn finisher(&self, ty: Type) -> Option<Author> {
        match self.author(Form::Finish, ty) {
            Some(Author::Library) if self.types.is_record(ty) => {
                self.types.kind(ty).parts().filter_map(|part| self.finisher(part)).max()
            }
            author => author,
        }
    }

    /// A call of a form's function, for the type of the first argument.
    pub(super) fn call_form(&mut self, form: Form, args: &[Atom], span: Span) -> Expr {
        let function = self.form(form, self.type_of(args[0])).expect(CHECKED);
        self.call_at(function, args.iter().copied(), span)
    }
}
