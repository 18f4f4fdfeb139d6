//! From the IR to C. This is where values get their representation and things their names; by now nothing is left to
//! decide about what the program does.

mod arrays;
mod backtraces;
mod body;
mod c;
mod calls;
mod cells;
mod choice;
mod control;
mod data;
mod foreign;
mod gates;
mod header;
mod loops;
mod makers;
mod names;
mod numbers;
mod operands;
mod operation;
mod print;
mod roots;
mod split;
mod start;
mod stores;
mod types;
mod unit;

pub use header::library_header;

use crate::ir::{Data, Expr, Extern, FunctionId, Linkage, Op, Program, Static, StaticId};
use crate::options::Options;
use crate::roots::Roots;
use crate::source::Sources;
use crate::types::{DeclId, ModuleId};
use names::Names;
use rustc_hash::{FxHashMap, FxHashSet};
use unit::Unit;

/// What every unit of a program shares.
struct Context<'p> {
    program: &'p Program<'p>,
    roots: &'p Roots,
    sources: &'p Sources,
    options: &'p Options,
    is_split: bool,
    /// The functions that units share.
    shared_functions: FxHashSet<FunctionId>,
    /// Goes before each name at file scope, where those could meet names that are not ours.
    prefix: &'static str,
    names: Names,
    function_names: Vec<String>,
    gate_names: FxHashMap<FunctionId, String>,
    global_names: Vec<String>,
    table_names: FxHashMap<DeclId, String>,
    thunk_names: Vec<String>,
    /// The cells without a payload, which are known by their addresses, where several units must share them.
    singleton_names: FxHashMap<StaticId, String>,
}

impl<'p> Context<'p> {
    fn new(
        program: &'p Program<'p>,
        roots: &'p Roots,
        sources: &'p Sources,
        options: &'p Options,
        groups: &[Vec<FunctionId>],
    ) -> Self {
        let is_split = groups.len() > 1;
        let shared_functions = if is_split { split::shared_functions(program, groups) } else { FxHashSet::default() };
        let prefix = if is_split || !program.interface.headers.is_empty() { "Lam_" } else { "" };
        let mut names = Names::default();
        for function in &program.functions {
            if let Linkage::Export(name) = function.linkage {
                names.reserve(&name);
            }
        }
        let mut fresh = |wish: String| names.fresh(&format!("{prefix}{wish}"), |_| false);
        let mut function_names = vec![String::new(); program.functions.len()];
        let mut gate_names = FxHashMap::default();
        for id in source_order(program) {
            let origin = &program.functions[id].origin;
            let scope = if program.functions[id].linkage == Linkage::Runtime { "program_" } else { "" };
            let words = scope.to_owned() + &names::function_words(program.types, origin);
            if gates::has_gate(program, &roots.safepoints, id) {
                gate_names.insert(id, fresh(format!("{words}_gate")));
            }
            function_names[id.index()] = fresh(words);
        }
        let module_word = |module: ModuleId| program.types.modules[module].name.to_lowercase();
        let global_names = program
            .globals
            .iter()
            .map(|global| fresh(format!("{}_{}", module_word(global.module), global.name)))
            .collect();
        let table_name = |&class: &DeclId| (class, fresh(format!("{}_methods", program.types.decls[class].name)));
        let table_names = program.method_tables.keys().map(table_name).collect();
        let thunk_name = |it: &Extern| {
            if it.access.is_foreign() { fresh(format!("c_{}", it.c_name)) } else { it.c_name.to_string() }
        };
        let thunk_names = program.externs.iter().map(thunk_name).collect();
        let singleton_name = |(index, constant): (usize, &Static)| match &constant.data {
            Data::Cell(Expr { op: Op::Construct(ty, variant), args })
                if is_split && args.is_empty() && program.types.is_union(*ty) =>
            {
                Some((StaticId::new(index), fresh(names::variant_words(program.types, *ty, *variant))))
            }
            _ => None,
        };
        let singleton_names = program.statics.iter().enumerate().filter_map(singleton_name).collect();
        Self {
            program,
            roots,
            sources,
            options,
            is_split,
            shared_functions,
            prefix,
            names,
            function_names,
            gate_names,
            global_names,
            table_names,
            thunk_names,
            singleton_names,
        }
    }
}

/// The live functions: those derived from types, then the others as the source has them.
fn source_order(program: &Program<'_>) -> Vec<FunctionId> {
    let mut functions = program.live_functions();
    let place = |id: FunctionId| {
        let origin = &program.functions[id].origin;
        (id == program.start, origin.partner.as_ref().map_or(origin.span, |partner| partner.span))
    };
    functions.sort_by_key(|&id| place(id));
    functions
}

/// The program's C files: one, unless it is large and the options allow more.
pub fn emit(program: &Program<'_>, roots: &Roots, sources: &Sources, options: &Options) -> Vec<String> {
    let groups = split::groups(program, source_order(program), options);
    let context = Context::new(program, roots, sources, options, &groups);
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
