//! One C file. Whatever its functions need is declared as they ask for it, so nothing unused appears.

use super::backtraces::LineTable;
use super::calls::Notice;
use super::names::Names;
use super::{Context, body, c, split};
use crate::ir::{ExternId, FunctionId, GlobalId, Op, Program, StaticId, Storage};
use crate::options::Entry;
use crate::source::Name;
use crate::types::{DeclId, Type, Types};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

/// Something that is defined at most once in a unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Struct(Type),
    FlatStruct(Type),
    /// By the C type of its elements, for which any one Lam type stands.
    ArrayStruct(Type),
    CapturesStruct(FunctionId),
    /// The shape of a variant's constants.
    ConstantStruct(Type, u32),
    /// Does a `Construct` or `Closure`.
    Maker(Op, Storage),
    /// By a description of the shape.
    ShapeMaker(Name),
    CallClosure(usize, Notice),
    CallPointer(Type),
    CallMethod(Type, u32),
    Constant(StaticId),
    MethodTable(DeclId),
}

/// The parts of the file, in order.
#[derive(Default)]
pub struct Sections {
    pub tags: String,
    pub types: String,
    pub prototypes: String,
    pub data: String,
    pub helpers: String,
    pub macros: String,
    pub functions: String,
    /// The program's own headers and all that mentions their names: last, where their macros can do no harm.
    pub foreign: String,
}

pub struct Unit<'p> {
    pub context: &'p Context<'p>,
    pub program: &'p Program<'p>,
    pub types: &'p Types,
    pub sections: Sections,
    /// The names at file scope, beside the context's.
    pub names: Names,
    /// Every name that a local has had, which no later name at file scope may take.
    pub local_names: Names,
    items: FxHashMap<Item, String>,
    pub field_names: FxHashMap<Type, Vec<String>>,
    pub functions_used: IndexSet<FunctionId>,
    /// What the main unit must define.
    pub globals_used: IndexSet<GlobalId>,
    pub singletons_used: IndexSet<StaticId>,
    pub tables_used: IndexSet<DeclId>,
    pub thunks_used: IndexSet<ExternId>,
    /// Names and texts. They hold line numbers, which in another unit would change it with every edit above.
    pub sites: IndexMap<String, String>,
    pub line_table: LineTable,
}

impl<'p> Unit<'p> {
    pub fn of(context: &'p Context<'p>, functions: &[FunctionId]) -> Self {
        let mut unit = Self {
            context,
            program: context.program,
            types: context.program.types,
            sections: Sections::default(),
            names: Names::default(),
            local_names: Names::default(),
            items: FxHashMap::default(),
            field_names: FxHashMap::default(),
            functions_used: IndexSet::new(),
            globals_used: IndexSet::new(),
            singletons_used: IndexSet::new(),
            tables_used: IndexSet::new(),
            thunks_used: IndexSet::new(),
            sites: IndexMap::new(),
            line_table: LineTable::default(),
        };
        for &id in functions {
            body::define(&mut unit, id);
        }
        let mut checked = 0;
        while let Some(&id) = unit.functions_used.get_index(checked).filter(|_| context.is_split) {
            checked += 1;
            if split::is_copied(&context.program.functions[id]) {
                body::define(&mut unit, id);
            }
        }
        unit
    }

    pub fn fresh(&mut self, wish: &str) -> String {
        let is_elsewhere = |name: &str| self.context.names.contains(name) || self.local_names.contains(name);
        self.names.fresh(&format!("{}{wish}", self.context.prefix), is_elsewhere)
    }

    /// The name of an item. The first time, `wish` names it and `define` adds it; `define` may ask for the name again.
    pub fn item(
        &mut self,
        item: Item,
        wish: impl FnOnce(&Self) -> String,
        define: impl FnOnce(&mut Self, &str),
    ) -> String {
        if let Some(name) = self.items.get(&item) {
            return name.clone();
        }
        let name = self.fresh(&wish(self));
        self.items.insert(item, name.clone());
        define(self, &name);
        name
    }

    /// The storage class that declares something of the whole program.
    pub fn shared(&self) -> &'static str {
        if self.context.is_split { "LAM_SHARED " } else { "static " }
    }

    /// The storage class that defines it.
    pub fn owned(&self) -> &'static str {
        if self.context.is_split { "" } else { "static " }
    }

    pub fn global(&mut self, id: GlobalId) -> c::Expr {
        let name = &self.context.global_names[id.index()];
        if self.globals_used.insert(id) {
            let declaration = c::declaration(&self.c_type(self.program.globals[id].ty), name);
            self.sections.data += &format!("{}{declaration};\n", self.shared());
        }
        c::word(name)
    }

    pub fn add_helper(&mut self, result: &str, name: &str, params: Vec<String>, body: &[c::Stmt]) {
        let heading = c::declaration(result, name) + &c::parameter_list(params);
        self.sections.helpers += &format!("{}\n", super::print::function(&format!("static inline {heading}"), body));
    }

    pub fn text(self) -> String {
        let Sections { tags, types, prototypes, data, helpers, macros, functions, foreign } = self.sections;
        let mut text = String::from("/* Generated by lamc. */\n");
        if self.context.options.entry == Entry::Library {
            text += "#define LAM_LIBRARY\n";
        }
        text += "#include \"lam_generated.h\"\n";
        for section in
            [tags, types, prototypes, data, helpers, macros, functions, foreign].iter().filter(|it| !it.is_empty())
        {
            text.extend(["\n", section.trim_end(), "\n"]);
        }
        text
    }
}
