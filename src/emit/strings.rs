//! String constants, and the sites of raises.

use super::body::Body;
use super::c::{self, call, word};
use super::unit::{Item, Unit};
use crate::ir::{Atom, Data, Program, StaticId, each_stmt};
use rustc_hash::FxHashSet;

const LONGEST_IN_PLACE: usize = 80;
/// A constant is named after its first few words.
const WORDS_IN_NAME: usize = 2;
const LONGEST_WORD: usize = 15;

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| (1..=LONGEST_WORD).contains(&word.len()))
}

pub fn has_words(text: &[u8]) -> bool {
    words(text).next().is_some()
}

/// Adds a text's first words to a name.
pub fn with_words(name: String, text: &[u8]) -> String {
    words(text).take(WORDS_IN_NAME).fold(name, |name, word| format!("{name}_{}", word.escape_ascii()))
}

/// The constants that are used more than once.
pub fn repeated_constants(program: &Program<'_>) -> FxHashSet<StaticId> {
    let (mut seen, mut repeated) = (FxHashSet::default(), FxHashSet::default());
    let mut count = |atoms: &[Atom]| {
        for atom in atoms {
            if let Atom::Static(id) = atom
                && !seen.insert(*id)
            {
                repeated.insert(*id);
            }
        }
    };
    for id in program.live_functions() {
        each_stmt(&program.functions[id].body, &mut |statement| count(statement.atoms()));
    }
    for constant in &program.statics {
        if let Data::Cell(cell) = &constant.data {
            count(&cell.args);
        }
    }
    repeated
}

impl Unit<'_> {
    pub fn named_string(&mut self, id: StaticId, text: &[u8]) -> c::Expr {
        let wish = |_: &Self| with_words("text".to_owned(), text);
        let name = self.item(Item::Constant(id), wish, |unit, name| {
            let value = c::braces([word(text.len()), word(c::string_literal(text))]);
            unit.define_data(format!("static struct lam_string {name}"), value);
        });
        word(name).prefix("&")
    }

    /// Declares the text of a site, which the main unit defines.
    fn shared_site(&mut self, name: String, site: &str) -> String {
        self.sections.data += &format!("LAM_SHARED char {name}[];\n");
        self.sites.insert(name.clone(), site.into());
        name
    }
}

impl Body<'_, '_> {
    /// A constant as an operand. Inside a function, some have forms that constant data cannot hold.
    pub fn constant(&mut self, atom: Atom) -> c::Expr {
        let context = self.unit.context;
        match (atom, self.unit.program.static_data(atom)) {
            (Atom::Static(id), Some(Data::Site(site))) if context.is_split => {
                let name = format!("lam_{}_site_{}", context.function_names[self.id.index()], self.sites.len());
                word(self.sites.entry(id).or_insert_with(|| self.unit.shared_site(name, site)))
            }
            (Atom::Static(id), Some(Data::String(text))) if self.is_written_in_place(id, text) => {
                call("lam_literal", [word(c::string_literal(text))])
            }
            _ => self.unit.constant(atom),
        }
    }

    /// A short string needs no name if it is used once, or if it has no word to be named after. In a split program each
    /// has one, so that a unit's text does not depend on the uses in other units.
    fn is_written_in_place(&self, id: StaticId, text: &[u8]) -> bool {
        let context = self.unit.context;
        let is_worth_a_name = context.repeated_constants.contains(&id) && has_words(text);
        !context.is_split && text.len() <= LONGEST_IN_PLACE && !is_worth_a_name
    }
}
