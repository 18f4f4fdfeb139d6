//! Turns a laid-out document into text. Comments that end their lines have no width in the layout: they reach this
//! writer as annotations, and it sees to it that no code lands behind one.

use std::borrow::Cow;
use std::fmt;

use pretty::{Render, RenderAnnotated};

use super::printer::Doc;
use super::{INDENT, WIDTH};

/// Deeper code is indented no further, so that the output stays linear in size.
const DEEPEST_INDENT: usize = 2 * WIDTH;

#[derive(Clone)]
pub enum Note<'a> {
    /// A comment after the last code written.
    EndOfLine(Cow<'a, str>),
    OwnLine(Cow<'a, str>),
    /// A space, unless the line so far ends in a space or an opening bracket.
    Gap,
    /// The lines of a token after its first.
    Verbatim(Cow<'a, str>),
    /// A blank line before this one, if this one is still empty.
    BlankLine,
}

pub fn write(document: Doc) -> String {
    let mut writer = Writer::default();
    document.render_raw(WIDTH, &mut writer).expect("nothing fails outside a flat layout");
    writer.text.truncate(writer.text.trim_end().len());
    if !writer.text.is_empty() {
        writer.text.push('\n');
    }
    writer.text
}

#[derive(Default)]
struct Writer {
    text: String,
    line_start: usize,
    /// Whether the line holds more than its indentation.
    is_line_started: bool,
    /// After a comment that ends its line: the indentation of the next, should the layout not break here itself.
    owed_break: Option<usize>,
    /// Where the last such comment ends.
    comment_end: usize,
}

impl Writer {
    fn line(&self) -> &str {
        &self.text[self.line_start..]
    }

    fn indent(&self) -> usize {
        self.line().bytes().take_while(|&byte| byte == b' ').count()
    }

    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.is_line_started = true;
    }

    fn new_line(&mut self, indent: usize) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
        self.line_start = self.text.len();
        self.text.extend(std::iter::repeat_n(' ', indent.min(DEEPEST_INDENT)));
        self.is_line_started = false;
        self.owed_break = None;
    }

    fn pay_break(&mut self) {
        if let Some(indent) = self.owed_break {
            self.new_line(indent);
        }
    }

    fn own_line(&mut self, comment: &str) {
        self.pay_break();
        if self.is_line_started {
            self.new_line(self.indent() + INDENT as usize);
        }
        self.owed_break = Some(self.indent());
        self.push(comment);
        self.comment_end = self.text.len();
    }

    fn end_of_line(&mut self, comment: &str) {
        let end = self.text.trim_end().len();
        if end == self.comment_end {
            return self.own_line(comment);
        }

        self.text.insert_str(end, &format!(" {comment}"));
        self.comment_end = end + 1 + comment.len();
        if !self.is_line_started {
            self.line_start += 1 + comment.len();
        } else {
            self.owed_break = Some(self.indent() + INDENT as usize);
        }
    }

    fn blank_line(&mut self) {
        self.pay_break();
        let before = &self.text[..self.line_start];
        if !self.is_line_started && !before.trim_end().is_empty() && !before.ends_with("\n\n") {
            self.new_line(self.indent());
        }
    }
}

impl Render for Writer {
    type Error = fmt::Error;

    fn write_str(&mut self, text: &str) -> Result<usize, fmt::Error> {
        if text == "\n" {
            self.new_line(0);
        } else if !text.starts_with(' ') {
            self.pay_break();
            self.push(text);
        } else if self.owed_break.is_none()
            && (self.is_line_started || self.text.len() - self.line_start < DEEPEST_INDENT)
        {
            self.text.push_str(text);
        }
        Ok(text.len())
    }

    fn fail_doc(&self) -> fmt::Error {
        fmt::Error
    }
}

impl<'a> RenderAnnotated<'a, Note<'_>> for Writer {
    fn push_annotation(&mut self, note: &'a Note) -> fmt::Result {
        match note {
            Note::EndOfLine(comment) => self.end_of_line(comment),
            Note::OwnLine(comment) => self.own_line(comment),
            Note::Gap if self.text.is_empty() || self.text.ends_with([' ', '\n', '(', '[']) => {}
            Note::Gap => self.write_str_all(" ")?,
            Note::Verbatim(text) => self.text.push_str(text),
            Note::BlankLine => self.blank_line(),
        }
        Ok(())
    }

    fn pop_annotation(&mut self) -> fmt::Result {
        Ok(())
    }
}
