//! A diagnostic as text, with excerpts of the source.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Severity};
use crate::source::{SourceFile, Sources, Span};

/// How many bytes of a line are shown after the start of a span.
const REACH: usize = 160;
/// The renderer cuts lines that are wider than this.
const WIDTH: usize = 160;

/// The text ends with a newline.
pub fn render(diagnostic: &Diagnostic, sources: &Sources, colour: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let group = Group::with_title(level.primary_title(&diagnostic.message));
    let group = group.elements(excerpts(diagnostic, sources).into_iter().map(Excerpt::into_snippet));
    let group = group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    renderer.term_width(WIDTH).render(&[group]) + "\n"
}

/// The diagnostic's own line, then those of its related spans. Spans that are near on one line share an excerpt.
fn excerpts<'a>(diagnostic: &'a Diagnostic, sources: &'a Sources) -> Vec<Excerpt<'a>> {
    let mut primary = Excerpt::around(diagnostic.span, &sources.files[diagnostic.span.file]);
    primary.annotate(AnnotationKind::Primary, diagnostic.span, &diagnostic.label);
    let mut excerpts = vec![primary];
    for (span, label) in &diagnostic.related {
        let excerpt = match excerpts.iter().position(|excerpt| excerpt.holds(*span)) {
            Some(index) => &mut excerpts[index],
            None => excerpts.push_mut(Excerpt::around(*span, &sources.files[span.file])),
        };
        excerpt.annotate(AnnotationKind::Context, *span, label);
    }
    excerpts
}

/// One line of a file, or a very long one up to a little past a span.
struct Excerpt<'a> {
    file: &'a SourceFile,
    /// The span that it was made for.
    focus: Span,
    shown: std::ops::Range<usize>,
    annotations: Vec<Annotation<'a>>,
}

impl<'a> Excerpt<'a> {
    fn around(focus: Span, file: &'a SourceFile) -> Self {
        let (start, line) = file.line_text(file.line(focus.start));
        let end = file.text.floor_char_boundary((start + line.len()).min(focus.start as usize + REACH));
        Self { file, focus, shown: start..end, annotations: Vec::new() }
    }

    fn holds(&self, span: Span) -> bool {
        let is_near = span.start.abs_diff(self.focus.start) as usize <= REACH;
        span.file == self.focus.file && is_near && (self.shown.start..=self.shown.end).contains(&(span.start as usize))
    }

    /// A span that goes on to further lines is marked to the end of its first.
    fn annotate(&mut self, kind: AnnotationKind, span: Span, label: &'a str) {
        let place = |offset: u32| (offset as usize).clamp(self.shown.start, self.shown.end) - self.shown.start;
        let annotation = kind.span(place(span.start)..place(span.end));
        self.annotations.push(annotation.label((!label.is_empty()).then_some(label)));
    }

    fn into_snippet(self) -> Snippet<'a, Annotation<'a>> {
        let snippet =
            Snippet::source(&self.file.text[self.shown]).line_start(self.file.line(self.focus.start) as usize);
        snippet.path(self.file.path.to_string_lossy()).annotations(self.annotations)
    }
}
