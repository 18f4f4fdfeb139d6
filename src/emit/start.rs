//! What the main unit has beside functions: the definitions that all units share, the program's description for the
//! runtime, and `main`.

use super::c::{self, call, word};
use super::unit::Unit;
use super::{backtraces, gates, print};
use crate::ir::{FunctionId, Threads};
use crate::options::Entry;

/// No other name begins so.
fn own_name(name: &str) -> String {
    format!("lam_program_{name}")
}

impl Unit<'_> {
    /// The statement with which a library's exported function begins. The first call goes by way of a function that
    /// starts the library and calls again, so that later calls need save nothing.
    pub fn library_starter(&mut self, export: FunctionId, params: &[gates::Param]) -> c::Stmt {
        let (state, start) = (own_name("start_state"), own_name("start_library"));
        let result = self.result_type(self.convention(export).result);
        let first_call = self.fresh(&format!("{}_first", self.unprefixed(export)));
        let heading = format!("LAM_COLD static {}", gates::heading(&result, &first_call, params));
        // The start fails only for a host that has asked to be told.
        let zero = (result != "void").then(|| c::literal_of(result.clone(), [word(0)]));
        let mut body = vec![c::Stmt::when(call(&start, []).negated(), vec![c::Stmt::Return(zero)])];
        body.extend(gates::forward(&result, self.context.entry_name(export), params));
        self.add_function(&heading, &body);
        c::Stmt::when(call("lam_must_start", [word(state).prefix("&")]), gates::forward(&result, &first_call, params))
    }

    pub fn define_shared(&mut self, others: &[Unit<'_>]) {
        others.iter().for_each(|other| self.take_on_needs_of(other));
        self.define_shared_data();
        let description = self.describe_program().prefix("&");
        let start = word(self.called_function(self.program.start));
        match self.context.options.entry {
            Entry::Library => self.define_library_start(description, start),
            Entry::Main | Entry::Tests => self.define_main(description, start),
        }
        self.define_thunks();
    }

    fn take_on_needs_of(&mut self, other: &Unit<'_>) {
        for &global in &other.globals_used {
            self.global(global);
        }
        for &thunk in &other.thunks_used {
            self.external(thunk);
        }
        self.singletons_used.extend(&other.singletons_used);
        // Units that each have a copy of a function share its sites.
        self.sites.extend(other.sites.clone());
        self.line_table.extend(&other.line_table);
    }

    fn define_shared_data(&mut self) {
        for (name, site) in self.sites.clone() {
            self.define_data(format!("char {name}[]"), word(c::string_literal(site.as_bytes())));
        }
        // In a single unit, a global's declaration is its definition.
        for global in self.globals_used.clone().into_iter().filter(|_| self.context.is_split) {
            let c_type = self.c_type(self.program.globals[global].ty);
            self.sections.data +=
                &format!("{};\n", c::declaration(&c_type, &self.context.global_names[global.index()]));
        }
        self.singletons_used.clone().into_iter().for_each(|id| self.define_singleton(id));
        self.program.method_tables.keys().for_each(|&class| self.define_method_table(class));
    }

    fn define_library_start(&mut self, description: c::Expr, start: c::Expr) {
        let state = own_name("start_state");
        let heading = format!("static int {}(void)", own_name("start_library"));
        self.sections.prototypes += &format!("static lam_start_state {state};\n__attribute__((unused)) {heading};\n");
        let start_library = call("lam_start_library", [description, start, word(state).prefix("&")]);
        self.add_function(&heading, &[c::Stmt::Return(Some(start_library))]);
    }

    fn define_main(&mut self, description: c::Expr, start: c::Expr) {
        let run = call("lam_run", [description, start, word("lam_count"), word("lam_arguments")]);
        self.add_function("int main(int lam_count, char **lam_arguments)", &[c::Stmt::Return(Some(run))]);
    }

    /// Defines the table of the globals that may hold pointers.
    fn define_global_roots(&mut self) -> c::Expr {
        let mut entries = Vec::new();
        for global in &self.globals_used {
            if self.types.layout(self.program.globals[*global].ty).holds_pointers {
                let name = &self.context.global_names[global.index()];
                entries.push(c::braces([word(name).prefix("&"), word(format!("sizeof {name}"))]));
            }
        }
        entries.push(c::braces([word("NULL"), word(0)]));
        let name = own_name("roots");
        let table = c::Stmt::Declare(format!("static const struct lam_root {name}[]"), Some(c::braces(entries)));
        self.sections.functions += &(print::statement(&table) + "\n");
        word(name)
    }

    /// Defines one array of characters, with a line of C for each text.
    fn define_texts(&mut self, name: &str, texts: Vec<String>) -> c::Expr {
        let name = own_name(name);
        let literals: String =
            texts.iter().map(|text| format!("\n    {}", c::string_literal(text.as_bytes()))).collect();
        self.sections.functions += &format!("static const char {name}[] = \"\"{literals};\n\n");
        word(name)
    }

    /// Defines the program's `struct lam_program`.
    fn describe_program(&mut self) -> c::Expr {
        let mut fields = vec![
            ("roots", self.define_global_roots()),
            ("function_names", self.define_texts("function_names", backtraces::function_names(self.context))),
            ("write_exception", word(self.called_function(self.program.write_exception))),
        ];
        match self.program.threads {
            Threads::MainOnly => {}
            Threads::ItsOwn => fields.push(("threads", word("LAM_ITS_OWN_THREADS"))),
            Threads::Any => fields.push(("threads", word("LAM_ANY_THREAD"))),
        }
        if self.context.options.line_directives {
            fields.push(("lines", self.define_texts("lines", self.line_table.entries(self.context))));
        }
        let name = own_name("description");
        self.sections.functions += &format!("static const struct lam_program {name} = {{\n");
        for (field, value) in fields {
            self.sections.functions += &format!("    .{field} = {},\n", print::expression(&value));
        }
        self.sections.functions += "};\n\n";
        word(name)
    }
}
