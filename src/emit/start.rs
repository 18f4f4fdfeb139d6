//! What the main unit has beside functions: the definitions that all units share, the program's description for the
//! runtime, and `main`.

use super::c::{self, call, word};
use super::unit::Unit;
use super::{gates, names, print};
use crate::ir::{Function, FunctionId, GlobalId, Linkage};
use crate::options::Entry;

impl Unit<'_> {
    fn own_name(&self, name: &str) -> String {
        // No other name begins so.
        format!("lam_program_{name}")
    }

    pub fn shared_site(&mut self, name: String, site: &str) -> String {
        let name = format!("lam_{name}");
        self.sections.data += &format!("LAM_SHARED char {name}[];\n");
        self.sites.insert(name.clone(), site.into());
        name
    }

    /// The statement with which a library's exported function begins. The first call goes by way of a function that
    /// starts the library and calls again, so that later calls need save nothing.
    pub fn library_starter(&mut self, export: FunctionId, params: &gates::Params) -> c::Stmt {
        let (has_started, start) = (self.own_name("has_started"), self.own_name("start_library"));
        let (result, first_call) = (
            self.result_type(self.convention(export).result),
            self.fresh(&format!("{}_first", self.unprefixed(export))),
        );
        let heading = format!("LAM_COLD static {}", gates::heading(&result, &first_call, params));
        let mut body = vec![c::Stmt::Expr(call(&start, []))];
        body.extend(gates::forward(&result, self.context.entry_name(export), params));
        self.add_function(&heading, &body);
        c::Stmt::If(word(has_started).negated(), gates::forward(&result, &first_call, params), Vec::new())
    }

    pub fn define_shared(&mut self, others: &[Unit<'_>]) {
        for other in others {
            other.globals_used.iter().for_each(|&global| _ = self.global(global));
            other.thunks_used.iter().for_each(|&thunk| _ = self.external(thunk));
            self.singletons_used.extend(&other.singletons_used);
            // Units that each have a copy of a function share its sites.
            self.sites.extend(other.sites.clone());
        }
        for (name, site) in self.sites.clone() {
            self.define_data(format!("char {name}[]"), word(c::string_literal(site.as_bytes())));
        }
        for global in self.globals_used.clone().into_iter().filter(|_| self.context.is_split) {
            let declaration = c::declaration(
                &self.c_type(self.program.globals[global].ty),
                &self.context.global_names[global.index()],
            );
            self.sections.data += &format!("{declaration};\n");
        }
        self.singletons_used.clone().into_iter().for_each(|id| self.define_singleton(id));
        self.program.method_tables.keys().for_each(|&class| self.define_method_table(class));
        let description = self.describe_program().prefix("&");
        let start = self.function(self.program.start);
        let text = match self.context.options.entry {
            Entry::Library => {
                let has_started = self.own_name("has_started");
                let heading = format!("static void {}(void)", self.own_name("start_library"));
                self.sections.prototypes += &format!("static int {has_started};\n__attribute__((unused)) {heading};\n");
                let body = [
                    word(&has_started).assign(word(1)),
                    c::Stmt::Expr(call("lam_start_library", [description, start])),
                ];
                print::function(&heading, &body)
            }
            Entry::Main | Entry::Tests => {
                let run = call("lam_run", [description, start, word("lam_count"), word("lam_arguments")]);
                print::function("int main(int lam_count, char **lam_arguments)", &[c::Stmt::Return(Some(run))])
            }
        };
        self.sections.functions += &text;
        self.define_thunks();
    }

    fn define_last(&mut self, declaration: &str, name: &str, value: c::Expr) -> c::Expr {
        let name = self.own_name(name);
        let declaration = format!("static const {}", declaration.replace("{}", &name));
        self.sections.functions += &(print::statement(&c::Stmt::Declare(declaration, Some(value))) + "\n");
        word(name)
    }

    fn describe_program(&mut self) -> c::Expr {
        let holds_pointers = |global: &&GlobalId| self.types.layout(self.program.globals[**global].ty).holds_pointers;
        let root = |global: &GlobalId| {
            let name = &self.context.global_names[global.index()];
            c::Expr::Braces(None, vec![word(name).prefix("&"), word(format!("sizeof {name}"))])
        };
        let end = c::Expr::Braces(None, vec![word("NULL"), word(0)]);
        let roots = self.globals_used.iter().filter(holds_pointers).map(root).chain([end]).collect();
        let roots = self.define_last("struct lam_root {}[]", "roots", c::Expr::Braces(None, roots));

        let mut function_names = String::new();
        // Unoptimised, an export only calls the function that it is named for, which has a frame of its own.
        let is_shown = |function: &Function| {
            function.origin.span.is_some()
                && (self.context.options.optimise || !matches!(function.linkage, Linkage::Export(_)))
        };
        for id in super::source_order(self.program).into_iter().filter(|&id| is_shown(&self.program.functions[id])) {
            let lam_name = names::source_name(self.types, &self.program.functions[id].origin);
            let pair = format!("{}\0{lam_name}\0", self.context.function_names[id.index()]);
            function_names += &format!("\n    {}", c::string_literal(pair.as_bytes()));
        }
        let names_name = self.own_name("function_names");
        self.sections.functions += &format!("static const char {names_name}[] = \"\"{function_names};\n\n");

        let fields = [
            (".roots", roots),
            (".function_names", word(names_name)),
            (".write_exception", self.function(self.program.write_exception)),
            (".c_stores_references", word(u8::from(self.program.c_stores_references))),
        ];
        let lines: String = fields
            .into_iter()
            .map(|(name, value)| format!("    {}", print::statement(&word(name).assign(value))))
            .collect();
        let name = self.own_name("description");
        self.sections.functions +=
            &format!("static const struct lam_program {name} = {{\n{}}};\n\n", lines.replace(";\n", ",\n"));
        word(name)
    }
}
