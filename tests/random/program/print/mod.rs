//! Generated programs as source text, with no more parentheses or annotations than the language needs.

mod definitions;
mod expressions;
mod literals;
mod patterns;
mod statements;
pub mod tasks;

use std::fmt;

use super::evaluate::evaluate;
use super::foreign;
use super::tree::Program;
use super::types::{Declarations, EXCEPTIONS, PREDECLARED_EXCEPTIONS, PREDECLARED_TYPES};

/// What a space check allows for all but ballast: small values, and a partly filled block for each size of cell.
pub const HEAP_ALLOWANCE: usize = 3 << 19;

#[derive(Clone, Copy)]
pub struct Style {
    /// What stands before the body of `main`.
    pub entry: &'static str,
    /// How many times `churn` goes round its loop.
    pub churn_turns: u32,
    /// See `tasks`.
    pub in_tasks: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self { entry: "void main()", churn_turns: 40_000, in_tasks: false }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&source(self, Style::default()))
    }
}

pub fn source(program: &Program, style: Style) -> String {
    let printer = Printer(&program.declarations, style);
    let exceptions = &program.declarations.0[EXCEPTIONS].members[PREDECLARED_EXCEPTIONS..];
    let mut items: Vec<_> =
        exceptions.iter().map(|it| format!("exception {} {};", printer.ty(&it.ty), it.name)).collect();
    let named = program.declarations.0[PREDECLARED_TYPES..].iter().filter(|declaration| !declaration.name.is_empty());
    items.extend(named.map(|declaration| printer.declaration(declaration)));
    items.extend(program.traits.iter().map(|declared| printer.trait_definition(declared)));
    let instances = program.declarations.0.iter().flat_map(|declaration| &declaration.instances);
    let instances = instances.chain(program.traits.iter().flat_map(|declared| &declared.instances));
    items.extend(instances.map(|instance| printer.instance(instance)));
    items.extend(program.globals.iter().map(|global| printer.variable(global)));
    items.extend(program.functions.iter().map(|function| printer.function(function, "")));
    items.push(format!("{} {}", style.entry, printer.block(&program.main)));
    if items.iter().any(|item| item.contains("churn()")) {
        // The litter is read, or it would be optimised away.
        items.push("<string>list litter;".into());
        let garbage = "litter = #[show(i), ..(i % 4 == 0 ? #[] : litter)];";
        items.push(format!("void churn() {{ for (i in 0..<{}) {garbage} }}", style.churn_turns));
    }
    if items.iter().any(|item| item.contains("check_space()")) {
        items.push(space_check(program));
    }
    if items.iter().any(|item| foreign::is_used_in(item)) {
        items.push(format!("extern \"{}\" {}", foreign::HEADER_NAME, braces(foreign::DECLARATIONS.map(String::from))));
    }
    items.splice(..0, style.in_tasks.then(|| tasks::OUTPUT.into()));
    items.join("\n") + "\n"
}

/// The function that checks the heap. It has a limit for each time that it is called, so the program stands alone.
fn space_check(program: &Program) -> String {
    let live = evaluate(program).map_or(vec![], |outcome| outcome.live_at_checks);
    // Blocks are not always full.
    let limits = commas(live.iter().map(|bytes| (bytes + bytes / 32 + HEAP_ALLOWANCE).to_string()));
    let body = [
        "Gc::collect();",
        "let [size, limit] = [Gc::heap_size(), heap_limits[checks_done]];",
        "checks_done++;",
        "if (size > limit) println(\"check ${checks_done}: the heap holds ${size} bytes, over ${limit}\");",
    ];
    format!(
        "<int>array heap_limits = [|{limits}|];\nint checks_done;\nvoid check_space() {}",
        braces(body.map(String::from))
    )
}

/// What the place of an expression says about its type.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    /// Nothing: the expression has to settle its type alone.
    Open,
    /// The same as an earlier operand or branch.
    Peer,
    /// A declared type, to which objects and bounded arrays convert.
    Declared,
}

impl Context {
    fn after_first(self) -> Self {
        if self == Self::Open { Self::Peer } else { self }
    }
}

fn commas(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn indent(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

fn braces(lines: impl IntoIterator<Item = String>) -> String {
    let inside: String = lines.into_iter().map(|line| indent(&line)).collect();
    if inside.is_empty() { "{}".into() } else { format!("{{\n{inside}}}") }
}

struct Printer<'p>(&'p Declarations, Style);
