//! Reads from the C compiler's messages which questions of a probe it rejected.
//!
//! Question `n` is on line `n + 1` of a file that does not exist. Most errors are reported at that line. One that is
//! reported inside a header belongs to a question in one of two ways:
//!
//! ```text
//! In file included from lam-probe:1:          question 0 included a header that does not compile
//! api.h:7:1: error: ...
//!
//! api.h:9:20: error: ...                      question 4 used a macro wrongly
//! lam-probe:5:40: note: in expansion of ...
//! ```

use std::collections::BTreeMap;

const FILE: &str = "lam-probe";
/// The text of the `#error` for a header that is not there.
pub const MISSING: &str = "lam_header_is_missing";

/// Makes the compiler attribute the next line to a question.
pub fn line_directive(question: usize) -> String {
    format!("#line {} \"{FILE}\"\n", question + 1)
}

/// The rejected questions by number. Each comes with the compiler's first complaint, unless its header is missing.
pub fn rejections(messages: &str) -> BTreeMap<usize, Option<String>> {
    let mut reader = Reader::default();
    for line in messages.lines() {
        reader.read(line);
    }
    reader.blame_the_header();
    reader.rejected
}

#[derive(Default)]
struct Reader<'a> {
    rejected: BTreeMap<usize, Option<String>>,
    /// The question in the latest "included from".
    includer: Option<usize>,
    /// The latest error, if it is inside a header and no note has yet led back to a question.
    pending: Option<HeaderError<'a>>,
}

struct HeaderError<'a> {
    includer: Option<usize>,
    complaint: &'a str,
}

impl<'a> Reader<'a> {
    fn read(&mut self, line: &'a str) {
        let is_error = line.contains(": error: ") || line.contains(": fatal error: ");
        if is_error || line.contains(": warning: ") {
            self.blame_the_header();
        }
        let Some(number) = question_in(line) else {
            if is_error {
                self.pending = Some(HeaderError { includer: self.includer, complaint: line });
            }
            return;
        };
        if line.contains(&format!("from {FILE}")) {
            self.includer = Some(number);
        } else if is_error || (line.contains(": note: ") && self.pending.is_some()) {
            let error = self.pending.take().map_or(line, |error| error.complaint);
            let complaint = error.split_once("error: ").map(|(_, complaint)| complaint.to_owned());
            self.rejected.entry(number).or_insert(complaint.filter(|complaint| !complaint.contains(MISSING)));
        }
    }

    /// Ends the pending error's notes. Since none of them named a question, the fault is the header's own.
    fn blame_the_header(&mut self) {
        if let Some(HeaderError { includer: Some(number), complaint }) = self.pending.take() {
            self.rejected.entry(number).or_insert(Some(complaint.to_owned()));
        }
    }
}

/// The question whose line a message mentions, as in `lam-probe:5:40:` or `from lam-probe:5,`.
fn question_in(message: &str) -> Option<usize> {
    let (_, rest) = message.split_once(FILE)?;
    let line: usize = rest.strip_prefix(':')?.split([':', ',']).next()?.parse().ok()?;
    line.checked_sub(1)
}
