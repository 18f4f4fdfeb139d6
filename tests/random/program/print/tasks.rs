//! Programs that run as tasks, several at once.
//!
//! Each sends its lines to a channel, and another task writes them. A value that cannot change is sent as it is. So
//! that task reads it later and on another thread, while the program goes on to build on it.

use super::super::types::{EXCEPTIONS, Form, Type};
use super::Printer;

/// These take the place of the prelude's `println`.
pub const OUTPUT: &str = r#"pub const <*() -> string>Channel::t LINES = Channel::create(8);
void println_later('a value) => Channel::send(LINES, fun () => "${value}");
void println('a value) => println_later("${value}");"#;

/// Runs the part that its argument names, and the next few beside it. `PARTS` stands for the list of them.
pub const MAIN: &str = r#"void run_part([run, lines], bool is_shown) => Task::group(fun (g) {
    let writer = Task::spawn(g, fun () {
        for (line in lines) {
            let text = line();
            if (is_shown) println(text);
        }
    });
    try {
        run();
    } finally {
        Channel::close(lines);
        Task::wait(writer);
    }
});

void main() {
    let parts = [|PARTS|];
    int chosen = Option::get(Int::parse(Sys::args()[0]));
    Task::group(fun (g) {
        for (step in 1..<min(4, parts.length)) {
            let part = parts[(chosen + step) % parts.length];
            Task::spawn(g, fun () { try { Task::shielded(fun () => run_part(part, false)); } with { case _: {} } });
        }
        run_part(parts[chosen], true);
    });
}
"#;

/// Whether a program's output is its own affair. Finalizers, C's variables and the heap's size belong to the process.
pub fn can_run_beside_others(source: &str) -> bool {
    !["Gc::finalize", "check_space()", "extern "].iter().any(|word| source.contains(word))
}

impl Printer<'_> {
    /// Whether a value is shown the same at any later time. `entered` are the unions that it lies in.
    pub(super) fn never_changes(&self, ty: &Type, entered: &mut Vec<usize>) -> bool {
        match ty {
            Type::Bool | Type::Char | Type::String | Type::Number(_) => true,
            Type::Tuple(parts) => parts.iter().all(|part| self.never_changes(part, entered)),
            Type::List(item) => self.never_changes(item, entered),
            Type::Named(index, argument) if *index != EXCEPTIONS => {
                argument.iter().all(|argument| self.never_changes(argument, entered))
                    && self.is_plain_union(*index, entered)
            }
            // A union's argument has been looked at, but a generic function's is unknown.
            Type::Void | Type::Variable(..) => !entered.is_empty(),
            _ => false,
        }
    }

    fn is_plain_union(&self, index: usize, entered: &mut Vec<usize>) -> bool {
        if entered.contains(&index) {
            return true;
        }
        let declaration = &self.0.0[index];
        entered.push(index);
        let is_plain = declaration.form == Form::Union
            && declaration.instances.is_empty()
            && declaration.members.iter().all(|member| self.never_changes(&member.ty, entered));
        entered.pop();
        is_plain
    }
}
