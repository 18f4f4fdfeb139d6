//! Tables of figures that are not the time of a whole program.

use crate::table::{self, optional};
use crate::toolchain::Language;

/// A figure for Lam, and then for each twin. Less is better.
pub type Figures = Vec<(Language, f64)>;

pub fn print(title: &str, lines: &[Vec<String>]) {
    let headings = ["Name", "Lam", "OCaml", "Go", "Lam / OCaml", "Lam / Go"];
    table::print(&format!("{title}: Lam is ahead where the ratio is below 1"), &headings, lines);
}

pub fn line(name: &str, figures: &Figures, write: fn(f64) -> String) -> Vec<String> {
    let figure = |wanted| figures.iter().find(|(language, _)| *language == wanted).map(|(_, figure)| *figure);
    let mut line = vec![name.to_owned(), optional(figure(Language::Lam), write)];
    line.extend(Language::YARDSTICKS.map(|peer| optional(figure(peer), write)));
    let ratio = |peer| Some(figure(Language::Lam)? / figure(peer)?);
    line.extend(Language::YARDSTICKS.map(|peer| optional(ratio(peer), table::ratio)));
    line
}
