//! Holds the Lam examples in the README and the manual to what they claim.
//!
//! | Fence | The block |
//! |---|---|
//! | `lam` | is built and run; an `output` block right after it is what it prints |
//! | `lam,check` | passes `lamc check` |
//! | `lam,error` | is refused |

mod common;

use common::Folder;
use common::case::{Build, Case, entries};

struct Block {
    /// `file:line`
    place: String,
    fence: String,
    text: String,
    /// Whether only blank lines part it from the block before.
    follows_directly: bool,
}

fn blocks(name: &str, page: &str) -> Vec<Block> {
    let mut found = Vec::new();
    let mut lines = page.lines().enumerate();
    let mut follows_directly = false;
    while let Some((index, line)) = lines.next() {
        let Some((indent, fence)) = line.split_once("```").filter(|(indent, _)| indent.trim().is_empty()) else {
            follows_directly &= line.trim().is_empty();
            continue;
        };
        let body = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
        let text = body.flat_map(|line| [line.strip_prefix(indent).unwrap_or(line), "\n"]).collect();
        found.push(Block { place: format!("{name}:{}", index + 1), fence: fence.to_owned(), text, follows_directly });
        follows_directly = true;
    }
    found
}

fn check(block: &Block, output: Option<&Block>) -> Result<(), String> {
    let folder = Folder::with(&[("example.lam", &block.text)]);
    let checked = |status| {
        let outcome = folder.lamc(&["check", "example.lam"]);
        if outcome.status == Some(status) { Ok(()) } else { Err(format!("not status {status}\n{}", outcome.stderr)) }
    };
    match block.fence.as_str() {
        "lam" => {
            let output = output.map(|output| output.text.clone());
            let case = Case { source: folder.path("example.lam"), c_files: Vec::new(), input: Vec::new(), output };
            case.check(if case.suits(&Build::UNOPTIMISED) { &Build::UNOPTIMISED } else { &Build::OPTIMISED })
        }
        "lam,check" => checked(0),
        "lam,error" => checked(1),
        other => Err(format!("unknown fence `{other}`")),
    }
}

#[test]
fn every_example_does_what_its_page_says() {
    let pages = entries(&common::repository("docs")).into_iter().chain([common::repository("README.md")]);
    let pages = pages.filter(|page| page.extension().is_some_and(|extension| extension == "md"));
    let all: Vec<_> =
        pages.flat_map(|page| blocks(&page.to_string_lossy(), &std::fs::read_to_string(&page).unwrap())).collect();
    let examples: Vec<_> = all.iter().enumerate().filter(|(_, block)| block.fence.starts_with("lam")).collect();
    common::check_all(&examples, |&(index, block)| {
        let output = all.get(index + 1).filter(|next| next.fence == "output" && next.follows_directly);
        check(block, output).map_err(|fault| format!("{}: {fault}", block.place))
    });
}
