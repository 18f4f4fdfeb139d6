//! From the IR to C. This is where values get their representation and things their names; by now nothing is left to
//! decide about what the program does. docs/generated-c.md shows the result.
//!
//! `split` divides the functions among units. A `Unit` is one C file, which declares types, constants and helpers as
//! its functions ask for them. A `Body` writes one function as a tree of `c` statements, and `print` makes text of it.

mod arrays;
mod backtraces;
mod body;
mod branches;
mod c;
mod call_sites;
mod calls;
mod cells;
mod choice;
mod concise;
mod control;
mod data;
mod flow;
mod foreign;
mod gates;
mod header;
mod indirect_calls;
mod inlined;
mod landings;
mod loops;
mod makers;
mod names;
mod numbers;
mod operands;
mod operation;
mod overlays;
mod print;
mod races;
mod roots;
mod selectors;
mod shapes;
mod sharing;
mod split;
mod start;
mod stores;
mod strings;
mod struct_order;
mod types;
mod unit;
mod variables;

pub use header::library_header;

use crate::ir::call_graph::Callee;
use crate::ir::{Data, Expr, FunctionId, Linkage, Op, Program, StaticId};
use crate::options::Options;
use crate::roots::Roots;
use crate::source::Sources;
use crate::types::{DeclId, ModuleId, Type};
use names::Names;
use rustc_hash::{FxHashMap, FxHashSet};
use sharing::StandIns;
use unit::Unit;

/// What every unit of a program shares.
struct Context<'p> {
    program: &'p Program<'p>,
    roots: &'p Roots,
    sources: &'p Sources,
    options: &'p Options,
    is_split: bool,
    /// Whether the C is written only to compile quickly: it is divided, unoptimised, and without `-g`.
    is_terse: bool,
    /// The functions that units share.
    shared_functions: FxHashSet<FunctionId>,
    /// See `sharing`. A debugger should find each instance, and the text of an optimised unit, which is slow to
    /// compile again, must not depend on those in other units.
    shares_instances: bool,
    stand_ins: StandIns,
    /// Goes before each name at file scope, where those could meet names that are not ours.
    prefix: &'static str,
    names: Names,
    function_names: Vec<String>,
    gate_names: FxHashMap<FunctionId, String>,
    /// In a library, the functions whose failures a host may ask to handle.
    failing: FxHashSet<Callee>,
    global_names: Vec<String>,
    table_names: FxHashMap<DeclId, String>,
    thunk_names: Vec<String>,
    /// The cells without a payload, which are known by their addresses, where several units must share them.
    singleton_names: FxHashMap<StaticId, String>,
    repeated_constants: FxHashSet<StaticId>,
    /// Arrays go by their elements, since one array may be seen with bounds and without.
    elements_reached_by_c: FxHashSet<Type>,
}

impl<'p> Context<'p> {
    fn new(
        program: &'p Program<'p>,
        roots: &'p Roots,
        sources: &'p Sources,
        options: &'p Options,
        is_split: bool,
    ) -> Self {
        let is_terse = is_split && !options.optimise && !options.line_directives;
        let mut context = Self {
            program,
            roots,
            sources,
            options,
            is_split,
            is_terse,
            shared_functions: FxHashSet::default(),
            shares_instances: is_terse || options.optimise && !options.line_directives && !is_split,
            stand_ins: StandIns::default(),
            prefix: if is_split || !program.interface.headers.is_empty() { "Lam_" } else { "" },
            names: Names::default(),
            function_names: vec![String::new(); program.functions.len()],
            gate_names: FxHashMap::default(),
            failing: landings::failing_functions(program, options),
            global_names: Vec::new(),
            table_names: FxHashMap::default(),
            thunk_names: Vec::new(),
            singleton_names: FxHashMap::default(),
            repeated_constants: strings::repeated_constants(program),
            elements_reached_by_c: arrays::elements_reached_by_c(program),
        };
        context.name_functions();
        context.name_data();
        context.name_thunks();
        if is_split {
            context.name_singletons();
        }
        if context.shares_instances {
            context.share_functions();
        }
        context
    }

    fn fresh(&mut self, wish: &str) -> String {
        self.names.fresh(&format!("{}{wish}", self.prefix), |_| false)
    }

    fn name_functions(&mut self) {
        let program = self.program;
        for function in &program.functions {
            if let Linkage::Export(name) = function.linkage {
                self.names.reserve(&name);
            }
        }
        for id in source_order(program) {
            let function = &program.functions[id];
            let scope = if function.linkage == Linkage::Runtime { "program_" } else { "" };
            let words = scope.to_owned() + &names::function_words(program.types, &function.origin);
            if self.has_gate(id) {
                let gate_name = self.fresh(&format!("{words}_gate"));
                self.gate_names.insert(id, gate_name);
            }
            self.function_names[id.index()] = self.fresh(&words);
        }
    }

    fn name_data(&mut self) {
        let (program, types) = (self.program, self.program.types);
        for global in &program.globals {
            let name = self.fresh(&format!("{}_{}", types.modules[global.module].name.to_lowercase(), global.name));
            self.global_names.push(name);
        }
        for &class in program.method_tables.keys() {
            let name = self.fresh(&format!("{}_methods", types.decls[class].name));
            self.table_names.insert(class, name);
        }
    }

    /// The runtime's functions are called by their own names.
    fn name_thunks(&mut self) {
        for declared in &self.program.externs {
            let name = match declared.access.is_foreign() {
                true => self.fresh(&format!("c_{}", declared.c_name)),
                false => declared.c_name.to_string(),
            };
            self.thunk_names.push(name);
        }
    }

    fn name_singletons(&mut self) {
        let program = self.program;
        for (index, constant) in program.statics.iter().enumerate() {
            if let Data::Cell(Expr { op: Op::Construct(ty, variant), args }) = &constant.data
                && args.is_empty()
                && program.types.is_union(*ty)
            {
                let name = self.fresh(&names::cell_words(program.types, *ty, *variant));
                self.singleton_names.insert(StaticId::new(index), name);
            }
        }
    }
}

/// The live functions: those derived from types, then each module's after those of the modules that it uses, in the
/// order of its source. So most come before their callers, and need no prototype.
fn source_order(program: &Program<'_>) -> Vec<FunctionId> {
    let mut functions = program.live_functions();
    functions.sort_by_key(|&id| {
        let origin = &program.functions[id].origin;
        // A copy that is specialised on a closure goes with that closure.
        let origin = origin.partner.as_deref().unwrap_or(origin);
        (id == program.start, origin.module.map(ModuleId::index), origin.span)
    });
    functions
}

/// The program's C files: one, unless it is large and the options allow more.
pub fn emit(program: &Program<'_>, roots: &Roots, sources: &Sources, options: &Options) -> Vec<String> {
    let mut functions = source_order(program);
    let mut context = Context::new(program, roots, sources, options, split::is_wanted(program, &functions, options));
    functions.retain(|id| !context.stand_ins.contains_key(id));
    let groups = if context.is_split { split::groups(program, &functions, options) } else { vec![functions] };
    if context.is_split {
        context.shared_functions = split::shared_functions(program, &groups, &context.stand_ins);
    }
    let mut units: Vec<_> = groups.iter().map(|functions| Unit::of(&context, functions)).collect();
    if context.is_split {
        units.push(Unit::of(&context, &[]));
    }
    let (main, others) = units.split_last_mut().expect("there is at least one group");
    main.define_shared(others);
    // Largest first, so that the cores finish together.
    let mut texts: Vec<_> = units.into_iter().map(Unit::text).collect();
    texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
    texts
}
