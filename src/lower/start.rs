//! The program's entry points: initialisation, then `main`, the tests or nothing; and each `export`.

use super::interface::interface;
use super::standard::StandardFunction;
use super::{Job, Lowerer, blame};
use crate::check::tree::{self, BinaryOp, Role};
use crate::diagnostic::Diagnostic;
use crate::ir::{self, Atom, Builder, Expr, Function, FunctionId, Linkage, Op, Origin, Stmt, each_stmt};
use crate::options::{Entry, HeaderFacts};
use crate::source::Span;
use crate::types::{DeclKind, Type};
use rustc_hash::FxHashSet;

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
        value_structs: FxHashSet::default(),
        cells_with_ownership: FxHashSet::default(),
        uses_c: false,
        c_stores_references: false,
        start: FunctionId(0),
        write_exception: FunctionId(1),
    }
}

fn find_value_structs(program: &ir::Program<'_>) -> FxHashSet<Type> {
    let (mut made, mut with_identity) = (FxHashSet::default(), program.exposed.clone());
    for function in &program.functions {
        each_stmt(&function.body, &mut |statement| match statement.expr() {
            Some(&Expr { op: Op::Construct(ty, _), .. }) => _ = made.insert(ty),
            Some(Expr {
                op: Op::SetField(..) | Op::Retype(_) | Op::Binary(BinaryOp::Equal | BinaryOp::NotEqual),
                args,
            }) => {
                with_identity.insert(program.atom_type(&function.locals, args[0]));
            }
            _ => {}
        });
    }
    let is_plain_struct =
        |ty| program.types.decl_of(ty).is_some_and(|it| matches!(it.kind, DeclKind::Struct { nullable: false, .. }));
    made.into_iter().filter(|ty| is_plain_struct(*ty) && !with_identity.contains(ty)).collect()
}

impl Lowerer<'_> {
    pub(super) fn entry_points(&mut self, entry: &Entry) -> Result<(), Diagnostic> {
        let checked = self.checked;
        let (main, own_function) =
            (self.program.add_function(Function::new(Origin::derived("run", &[]), Type::INT)), checked.main);
        match (entry, own_function) {
            (Entry::Main, Some(own)) => self.define(main, None, |this| this.run_main(own)),
            (Entry::Main, None) => return Err(self.missing_main()),
            (Entry::Tests, _) => self.define(main, None, Self::run_tests),
            (Entry::Library, _) => self.define(main, None, |this| this.push(Stmt::Return(Atom::int(0).into()))),
        }
        self.define(self.program.write_exception, None, |this| {
            let exception = this.param("exception", Type::EXN);
            this.show(exception);
        });
        let globals = || (0..checked.globals.len()).map(tree::GlobalId::new);
        for id in globals().filter(|&id| !checked.types.modules[checked.globals[id].module].standard) {
            self.global(id);
        }
        let exports = (0..checked.functions.len())
            .map(tree::FunctionId::new)
            .filter(|&id| checked.functions[id].role == Role::Export);
        let exports: Vec<_> = exports.map(|id| (self.export(id), checked.functions[id].name)).collect();
        self.finish_jobs()?;
        self.define(self.program.start, None, |this| {
            globals().for_each(|id| this.initialise(id));
            this.push(Stmt::Return(Expr::new(Op::Call(main), [])));
        });
        for (id, name) in exports {
            let function = &self.program.functions[id];
            let wrapper = Builder::forwarding(function, "export", function.params.len()).forward_to(id, None);
            self.program.add_function(Function { linkage: Linkage::Export(name), ..wrapper });
        }
        if self.verifies {
            self.program.assert_valid_after("lower");
        }
        blame::blame_callers(&mut self.program);
        self.program.prune();
        self.program.value_structs = find_value_structs(&self.program);
        Ok(())
    }

    fn missing_main(&self) -> Diagnostic {
        let file = self.types.modules.last().expect("there is a root module").file;
        Diagnostic::error(Span { file, start: 0, end: 0 }, "the program has no `main` function")
            .help("add `void main() { ... }`; or pass `--lib` to build a library, or use `lamc check` or `lamc test`")
    }

    fn export(&mut self, id: tree::FunctionId) -> FunctionId {
        let lambda = &self.checked.functions[id].lambda;
        lambda.params.iter().map(|param| param.ty).chain([lambda.result]).for_each(|ty| self.expose_to_c(ty));
        self.require(Job::Instance(id, [].into()))
    }

    fn initialise(&mut self, id: tree::GlobalId) {
        let Some(&global) = self.globals.get(&id) else { return };
        let value = match self.program.globals[global].initialiser {
            Some(initialiser) => match &self.program.functions[initialiser].body[..] {
                [Stmt::Return(value)] if let Some(constant) = value.as_copy() => {
                    *self.program.globals[global].constant.insert(constant)
                }
                _ => self.apply(Op::Call(initialiser), []),
            },
            None => self.zero_value(self.program.globals[global].ty),
        };
        self.apply(Op::SetGlobal(global), [value]);
    }

    fn run_main(&mut self, main: tree::FunctionId) {
        let type_args = self.checked.functions[main].type_params.iter().map(|_| Type::VOID).collect();
        let main = self.require(Job::Instance(main, type_args));
        let result = self.apply(Op::Call(main), []);
        self.push(Stmt::Return(if result == Atom::VOID { Atom::int(0) } else { result }.into()));
    }

    fn run_tests(&mut self) {
        let body_type = self.types.function(&[], Type::VOID);
        let test_type = self.types.tuple(&[Type::STRING, Type::STRING, body_type]);
        let list_type = self.types.intern(crate::types::TypeKind::List(test_type));
        let mut tests = Vec::new();
        for (index, function) in self.checked.functions.iter().enumerate() {
            if let Role::Test(name) = &function.role
                && !self.types.modules[function.module].standard
            {
                let body = self.require(Job::Instance(tree::FunctionId::new(index), [].into()));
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
