//! What the main unit has beside functions: the definitions that all units share, the program's description for the
//! runtime, and `main`.

use super::c::{self, call, word};
use super::unit::Unit;
use super::{backtraces, gates, print};
use crate::ir::{FunctionId, GlobalId};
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
            self.line_table.extend(&other.line_table);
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

    /// Defines one array of characters, with a line of C for each text.
    fn define_texts(&mut self, name: &str, texts: Vec<String>) -> c::Expr {
        let name = self.own_name(name);
        let literals: String =
            texts.iter().map(|text| format!("\n    {}", c::string_literal(text.as_bytes()))).collect();
        self.sections.functions += &format!("static const char {name}[] = \"\"{literals};\n\n");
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

        let function_names = self.define_texts("function_names", backtraces::function_names(self.context));
        let lines = self.context.options.line_directives.then(|| self.line_table.entries(self.context));
        let lines = lines.map(|lines| (".lines", self.define_texts("lines", lines)));

        let fields = [
            (".roots", roots),
            (".function_names", function_names),
            (".write_exception", self.function(self.program.write_exception)),
            (".c_stores_references", word(u8::from(self.program.c_stores_references))),
        ];
        let lines: String = fields
            .into_iter()
            .chain(lines)
            .map(|(name, value)| format!("    {}", print::statement(&word(name).assign(value))))
            .collect();
        let name = self.own_name("description");
        self.sections.functions +=
            &format!("static const struct lam_program {name} = {{\n{}}};\n\n", lines.replace(";\n", ",\n"));
        word(name)
    }
}
