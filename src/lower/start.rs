//! The program's entry points: initialisation, then `main`, the tests or nothing; and each `export`.

use super::interface::interface;
use super::{Job, Lowerer, blame, jumps};
use crate::check::tree::library::StandardFunction;
use crate::check::tree::{self, BinaryOp, Role};
use crate::diagnostic::Diagnostic;
use crate::ir::{self, Atom, Builder, Expr, Function, FunctionId, Linkage, Op, Origin, Stmt, each_stmt};
use crate::options::{Entry, HeaderFacts, Options};
use crate::source::{Name, Span};
use crate::types::{DeclKind, Type, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn empty_program<'t>(checked: &'t tree::Program, facts: &HeaderFacts) -> ir::Program<'t> {
    let types = &checked.types;
    let runtime_entry =
        |name, result| Function { linkage: Linkage::Runtime, ..Function::new(Origin::derived(name, &[]), result) };
    ir::Program {
        types,
        phase: ir::Phase::Lowering,
        functions: vec![runtime_entry("start", Type::INT), runtime_entry("write_exception", Type::VOID)],
        globals: Vec::new(),
        statics: Default::default(),
        externs: Default::default(),
        interface: interface(checked, facts),
        method_tables: Default::default(),
        class_numbers: types.number_classes(),
        exposed: FxHashSet::default(),
        addressed_cells: FxHashSet::default(),
        value_structs: FxHashSet::default(),
        cells_with_ownership: FxHashSet::default(),
        bools_in_bytes: false,
        uses_c: false,
        reached_by_c: FxHashSet::default(),
        uses_jumps: checked.library.function(StandardFunction::JumpGuard).is_some(),
        overflow: None,
        threads: ir::Threads::MainOnly,
        start: FunctionId(0),
        write_exception: FunctionId(1),
    }
}

/// The structs whose address nothing can observe: none is assigned to, compared, retyped or seen by C. Passes may copy
/// such a struct freely.
fn find_value_structs(program: &ir::Program<'_>) -> FxHashSet<Type> {
    let mut made = FxHashSet::default();
    let mut with_identity = program.exposed.clone();
    for function in &program.functions {
        each_stmt(&function.body, &mut |statement| {
            let Some(Expr { op, args }) = statement.expr() else { return };
            match *op {
                Op::Construct(ty, _) => _ = made.insert(ty),
                Op::SetField(..) | Op::Retype(_) | Op::Binary(BinaryOp::Equal | BinaryOp::NotEqual) => {
                    with_identity.insert(program.atom_type(&function.locals, args[0]));
                }
                _ => {}
            }
        });
    }
    let is_plain_struct =
        |ty| program.types.decl_of(ty).is_some_and(|it| matches!(it.kind, DeclKind::Struct { nullable: false, .. }));
    made.into_iter().filter(|ty| is_plain_struct(*ty) && !with_identity.contains(ty)).collect()
}

/// The result of an initialiser that does nothing but return a constant.
fn constant_result(initialiser: &Function) -> Option<Atom> {
    let [Stmt::Return(value)] = &initialiser.body[..] else { return None };
    value.as_copy()
}

impl Lowerer<'_> {
    /// Lowers the entry points, and all that they reach.
    pub(super) fn entry_points(&mut self, options: &Options) -> Result<(), Diagnostic> {
        let run = self.define_run(&options.entry)?;
        let overflow = options.has_host().then(|| self.types.exceptions.len() as u32 - 1);
        self.made_exceptions.extend(overflow);
        self.define(self.program.write_exception, None, |this| {
            let exception = this.param("exception", Type::EXN);
            this.show(exception);
        });
        self.require_user_globals();
        let exports = self.require_exports();
        self.finish_jobs()?;

        // Only now is it known which of the library's globals are used.
        self.define(self.program.start, None, |this| {
            for index in 0..this.checked.globals.len() {
                this.initialise(tree::GlobalId::new(index));
            }
            this.push(Stmt::Return(Expr::new(Op::Call(run), [])));
        });
        for (id, name) in exports {
            let function = &self.program.functions[id];
            let wrapper = Builder::forwarding(function, "export", function.params.len()).forward_to(id, None);
            self.program.add_function(Function { linkage: Linkage::Export(name), ..wrapper });
        }
        self.program.overflow = overflow.map(|selector| ir::Overflow { selector, places: self.function_places() });
        jumps::raise_after_calls_of_c(&mut self.program);
        if self.verifies {
            self.program.assert_valid_after("lower");
        }
        blame::blame_callers(&mut self.program);
        self.program.prune();
        self.program.value_structs = find_value_structs(&self.program);
        Ok(())
    }

    fn function_places(&self) -> FxHashMap<Span, String> {
        let spans = self.program.functions.iter().filter_map(|function| function.origin.span);
        spans.map(|span| (span, self.sources.place_name(span))).collect()
    }

    /// The function that runs once the globals are initialised, and gives the exit status.
    fn define_run(&mut self, entry: &Entry) -> Result<FunctionId, Diagnostic> {
        let run = self.program.add_function(Function::new(Origin::derived("run", &[]), Type::INT));
        match entry {
            Entry::Main => {
                let main = self.checked.main.ok_or_else(|| self.missing_main())?;
                self.define(run, None, |this| this.run_main(main));
            }
            Entry::Tests => self.define(run, None, Self::run_tests),
            Entry::Library => self.define(run, None, |this| this.push(Stmt::Return(Atom::int(0).into()))),
        }
        Ok(run)
    }

    /// A user's initialiser runs even if nothing uses its global, for it may have effects.
    fn require_user_globals(&mut self) {
        for (index, global) in self.checked.globals.iter().enumerate() {
            if !self.types.modules[global.module].standard {
                self.global(tree::GlobalId::new(index));
            }
        }
    }

    /// Gives each exported function with its name in C.
    fn require_exports(&mut self) -> Vec<(FunctionId, Name)> {
        let mut exports = Vec::new();
        for (index, function) in self.checked.functions.iter().enumerate() {
            if function.role == Role::Export {
                exports.push((self.export(tree::FunctionId::new(index)), function.name));
            }
        }
        exports
    }

    fn missing_main(&self) -> Diagnostic {
        let file = self.types.modules.last().expect("there is a root module").file;
        Diagnostic::error(Span { file, start: 0, end: 0 }, "the program has no `main` function")
            .help("add `void main() { ... }`; or pass `--lib` to build a library, or use `lamc check` or `lamc test`")
    }

    fn export(&mut self, id: tree::FunctionId) -> FunctionId {
        let lambda = &self.checked.functions[id].lambda;
        lambda.params.iter().map(|param| param.ty).chain([lambda.result]).for_each(|ty| self.expose_to_c(ty));
        self.require(Job::Source(id, [].into()))
    }

    fn initialise(&mut self, id: tree::GlobalId) {
        let Some(&global) = self.globals.get(&id) else { return };
        let tree::Global { ty, addressed, .. } = self.checked.globals[id];
        let mut value = match self.program.globals[global].initialiser {
            None => self.zero_value(ty),
            Some(initialiser)
                if !addressed && let Some(constant) = constant_result(&self.program.functions[initialiser]) =>
            {
                self.program.globals[global].constant = Some(constant);
                constant
            }
            Some(initialiser) => self.apply(Op::Call(initialiser), []),
        };
        if addressed {
            value = self.apply(Op::Construct(self.program.globals[global].ty, 0), [value]);
            // What the initialiser gives is no longer the global's value.
            self.program.globals[global].initialiser = None;
        }
        self.apply(Op::SetGlobal(global), [value]);
    }

    fn run_main(&mut self, main: tree::FunctionId) {
        let type_args = self.checked.functions[main].type_params.iter().map(|_| Type::VOID).collect();
        let main = self.require(Job::Source(main, type_args));
        let result = self.apply(Op::Call(main), []);
        self.push(Stmt::Return(if result == Atom::VOID { Atom::int(0) } else { result }.into()));
    }

    fn run_tests(&mut self) {
        let body_type = self.types.function(&[], Type::VOID);
        let test_type = self.types.tuple(&[Type::STRING, Type::STRING, body_type]);
        let list_type = self.types.intern(TypeKind::List(test_type));
        let mut tests = Vec::new();
        for (index, function) in self.checked.functions.iter().enumerate() {
            if let Role::Test(name) = &function.role
                && !self.types.modules[function.module].standard
            {
                let body = self.require(Job::Source(tree::FunctionId::new(index), [].into()));
                let body = self.apply(Op::Closure(body_type, body), []);
                let parts = [
                    self.program.string(name.as_str()),
                    self.program.string(self.sources.place_name(function.span)),
                    body,
                ];
                tests.push(self.apply(Op::Construct(test_type, 0), parts));
            }
        }
        let tests = tests
            .into_iter()
            .rfold(Atom::zero(list_type), |rest, test| self.apply(Op::Construct(list_type, 0), [test, rest]));
        let run = self.standard_function(StandardFunction::RunTests, &[]);
        self.push(Stmt::Return(Expr::new(Op::Call(run), [tests])));
    }
}
