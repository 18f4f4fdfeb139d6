//! Finds in the standard library what `tree/library.rs` lists.
//!
//! The library is embedded in the compiler, so a name that is missing is the compiler's own bug, and panics.

use crate::check::Checker;
use crate::check::names::table::{Meaning, PRELUDE, TypeName, Value};
use crate::check::tree::library::{
    COMPUTING_MODULES, FORMS, INTRINSICS, Intrinsic, Library, PARALLEL_MODULE, PRELUDE_EXCEPTIONS, PRELUDE_TYPES,
    SEQUENCE_MODULE, SPAWN, STACK_OVERFLOW, STANDARD_FUNCTIONS,
};
use crate::check::tree::{Demand, FunctionId, TraitId};
use crate::source::Name;
use crate::types::{Constructor, ModuleId, Type};

impl Checker<'_> {
    /// The intrinsic of that name in the current module, and the type that it must be declared with.
    pub fn intrinsic_named(&self, name: Name) -> Option<(Intrinsic, &'static str)> {
        let module = self.types().modules[self.body.module].name;
        let &(.., ty, intrinsic) = INTRINSICS.iter().find(|&&(home, own, ..)| module == home && name == own)?;
        self.in_standard_module().then_some((intrinsic, ty))
    }

    pub fn declare_intrinsic(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        let (intrinsic, expected) = self.intrinsic_named(function.name).expect("its role says so");
        let declared = || self.types().show(self.definitions.type_of(id), &function.type_params);
        debug_assert_eq!(declared(), expected, "the intrinsic `{}` has the wrong type", function.name);
        let params = (0..function.type_params.len() as u32).map(Type::param);
        let demands = params.filter_map(|param| Some(Demand::new(intrinsic.demand()?, param))).collect();
        self.declare_without_body(id, demands);
    }

    /// It comes after the program's own exceptions, so that their selectors do not depend on it.
    pub fn declare_stack_overflow(&mut self) {
        let exceptions = &mut self.unifier.types_mut().exceptions;
        let prelude = exceptions[0].span;
        exceptions.push(Constructor { name: STACK_OVERFLOW.into(), payload: None, span: prelude });
    }

    pub fn find_library(&self) -> Library {
        let names = self.program.traits.all.iter().map(|each| each.name.as_str());
        debug_assert!(names.zip(TraitId::PREDECLARED_NAMES).all(|(name, expected)| name == *expected));

        let loaded = |name: &str| self.names.standard_module(PRELUDE, name.into());
        let mut library = Library::default();
        for &(module, name, function) in STANDARD_FUNCTIONS {
            if let Some(module) = loaded(module) {
                library.functions.insert(function, self.library_function(module, name));
            }
        }
        library.forms.extend(FORMS.iter().map(|&(name, form)| (form, self.library_function(PRELUDE, name))));
        for &(name, exception) in PRELUDE_EXCEPTIONS {
            let Value::Constructor(tag) = self.library_item(PRELUDE, name) else { panic!("`{name}` is no exception") };
            library.selectors.insert(exception, tag.index);
        }
        for &(name, ty) in PRELUDE_TYPES {
            let TypeName::Decl(decl) = self.library_item(PRELUDE, name) else { panic!("`{name}` is no declared type") };
            library.types.insert(ty, decl);
        }
        library.sequence_module = loaded(SEQUENCE_MODULE);
        library.computing_modules = COMPUTING_MODULES.iter().copied().filter_map(loaded).collect();
        library.task_starters.extend(loaded(SPAWN.0).map(|module| self.library_function(module, SPAWN.1)));
        if let Some(parallel) = loaded(PARALLEL_MODULE) {
            let functions = self.program.functions.iter().enumerate();
            let public = functions.filter(|(_, it)| it.module == parallel && it.public);
            library.task_starters.extend(public.map(|(index, _)| FunctionId::new(index)));
        }
        library
    }

    fn library_function(&self, module: ModuleId, name: &str) -> FunctionId {
        let Value::Function(function) = self.library_item(module, name) else { panic!("`{name}` is no function") };
        function
    }

    fn library_item<T: Meaning>(&self, module: ModuleId, name: &str) -> T {
        self.names.declared_in::<T>(module)[&Name::from(name)][0].item
    }
}
