//! Refuses a record or C struct that contains itself. `flow/sizes.rs` refuses those that are too large.

use crate::check::Checker;
use crate::diagnostic::Diagnostic;
use crate::types::Cycle;

impl Checker<'_> {
    /// Until this has run, no record has a zero value, and none may be laid out.
    pub fn check_records(&mut self) {
        for cycle in self.unifier.types_mut().sum_up_records() {
            self.report(self.contains_itself(cycle));
        }
    }

    fn contains_itself(&self, Cycle { record, owner, field, ty }: Cycle) -> Diagnostic {
        let (decl, owner) = (&self.types().decls[record], &self.types().decls[owner]);
        let shown = self.types().show(ty, &owner.params);
        let help = match owner.as_c_struct() {
            Some(_) => format!("hold it through a pointer: `<{shown}>ptr`"),
            None => format!("hold it through a list, union, struct or array, such as `<{shown}>option`"),
        };
        Diagnostic::error(decl.span, format!("the {} `{}` contains itself", decl.record_noun(), decl.name))
            .related(owner.fields()[field].span, "through this field")
            .help(help)
    }
}
