//! Large programs for timing builds, made by repeating the middle of benches/build/template.lam and its OCaml twin.
//! Each copy has its own types, functions and constants, and `main` reaches them all.

use std::fs;
use std::path::Path;

use crate::Result;

const LAM: &str = include_str!("../build/template.lam");
const OCAML: &str = include_str!("../build/template.ml");
/// Ends each name that a copy must have for itself.
const SUFFIX: &str = "_0";
/// A number that differs between copies, so that no two compile to the same code.
const SALT: usize = 1001;
/// A number that only one function of each copy holds, for `write_edited` to change.
const EDITABLE: usize = 7919;

pub struct Generated {
    pub name: &'static str,
    lines: usize,
}

pub const SMALL: Generated = Generated { name: "generated_5k", lines: 5_000 };
pub const LARGE: Generated = Generated { name: "generated_50k", lines: 50_000 };
pub const ALL: [Generated; 2] = [SMALL, LARGE];

impl Generated {
    /// Writes NAME.lam and NAME.ml.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let ocaml = self.expand(OCAML, 0, |copy| format!("  let total = run_{copy} total in\n"));
        fs::write(folder.join(self.name).with_extension("ml"), ocaml)?;
        self.write_edited(folder, 0)
    }

    /// Writes NAME.lam, with one function in its middle different for each `edit`.
    pub fn write_edited(&self, folder: &Path, edit: usize) -> Result<()> {
        let lam = self.expand(LAM, edit, |copy| format!("    total = run_{copy}(total);\n"));
        Ok(fs::write(folder.join(self.name).with_extension("lam"), lam)?)
    }

    fn expand(&self, template: &str, edit: usize, call: fn(usize) -> String) -> String {
        let copies = self.lines / sections(LAM)[1].lines().count();
        let [opening, unit, closing] = sections(template);
        let mut text = opening;
        for copy in 0..copies {
            let editable = if copy == copies / 2 { EDITABLE + edit } else { EDITABLE };
            text += &unit
                .replace(&SALT.to_string(), &(SALT + copy).to_string())
                .replace(&EDITABLE.to_string(), &editable.to_string())
                .replace(SUFFIX, &format!("_{copy}"));
        }
        text + &closing.replace(&call(0), &(0..copies).map(call).collect::<String>())
    }
}

/// The parts of a template before, between and after its two lines of dashes.
fn sections(template: &str) -> [String; 3] {
    let lines: Vec<&str> = template.lines().collect();
    let parts: Vec<String> = lines.split(|line| line.contains("----")).map(|part| part.join("\n") + "\n").collect();
    parts.try_into().expect("a template has two lines of dashes")
}
