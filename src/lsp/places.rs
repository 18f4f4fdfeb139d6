//! Between the compiler's byte offsets and the protocol's lines and UTF-16 columns.

use lsp_types::{Position, Range};

/// Where the lines of a text start. Unlike the compiler, the protocol ends a line at a lone carriage return too.
pub struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        let breaks = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Self(std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).collect())
    }

    /// Each character of a line with its offset, apart from the line's ending.
    fn letters<'t>(&self, text: &'t str, line: usize) -> impl Iterator<Item = (usize, char)> + 't {
        let start = self.0[line];
        let letters = text[start..].char_indices().map(move |(at, letter)| (start + at, letter));
        letters.take_while(|&(_, letter)| letter != '\n' && letter != '\r')
    }

    fn position(&self, text: &str, offset: usize) -> Position {
        let line = self.0.partition_point(|&start| start <= offset) - 1;
        let before = self.letters(text, line).take_while(|&(at, _)| at < offset);
        Position::new(line as u32, before.map(|(_, letter)| letter.len_utf16() as u32).sum())
    }

    pub fn range(&self, text: &str, start: usize, end: usize) -> Range {
        Range::new(self.position(text, start), self.position(text, end))
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, text: &str, position: Position) -> usize {
        let Some(&start) = self.0.get(position.line as usize) else { return text.len() };
        let (mut offset, mut column) = (start, 0);
        for (at, letter) in self.letters(text, position.line as usize) {
            column += letter.len_utf16() as u32;
            if column > position.character {
                break;
            }
            offset = at + letter.len_utf8();
        }
        offset
    }
}
