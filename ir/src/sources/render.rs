//! Shows diagnostics in the manner of rustc.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;

use super::{File, Sources};
use crate::{Diagnostic, Severity, Spanned};

/// A line of more bytes than this is cut down to the parts around its labels.
const LONG_LINE: usize = 160;
/// The bytes that a cut line keeps before a label, and from the label's start on.
const KEPT_BEFORE: usize = 40;
const KEPT_AFTER: usize = 80;

/// A label, on the first line of its span.
struct Mark<'a> {
    line: usize,
    range: Range<usize>,
    kind: AnnotationKind,
    text: &'a str,
}

/// The lines that a diagnostic shows of one file, with plain line ends.
#[derive(Default)]
struct Excerpt<'a> {
    text: String,
    annotations: Vec<Annotation<'a>>,
}

impl Sources {
    /// The text of a diagnostic, without a final line end.
    pub fn render(&self, diagnostic: &Diagnostic, colour: bool) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut groups = Vec::new();
        let mut group = Group::with_title(level.clone().primary_title(&diagnostic.message));

        let labels = diagnostic.labels.iter().filter(|label| self.contains(label.span));
        let labels = labels.collect_vec();
        for first in labels.iter().unique_by(|label| label.span.file) {
            // The place stands apart from the snippet, whose columns are wrong if a line is cut.
            let (line, column) = self.locate(first.span);
            let path = self.path(first.span.file).to_string_lossy();
            let origin = Origin::path(path).line(line).char_column(column);
            if groups.is_empty() {
                groups.push(group.element(origin));
            } else {
                groups.extend([group, Group::with_level(level.clone()).element(origin)]);
            }
            group = Group::with_level(level.clone()).element(self.snippet(first, &labels));
        }

        let notes = diagnostic.notes.iter().map(|note| Level::NOTE.message(note));
        let hints = diagnostic.hints.iter().map(|hint| Level::HELP.message(hint));
        groups.push(group.elements(notes).elements(hints));

        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.term_width(2 * LONG_LINE).render(&groups)
    }

    /// Shows those of the labels that are in the same file as `first`.
    fn snippet<'a>(
        &self,
        first: &Spanned<String>,
        labels: &[&'a Spanned<String>],
    ) -> Snippet<'a, Annotation<'a>> {
        let file = self.file(first.span.file);
        let mut marks = Vec::new();
        for (position, label) in labels.iter().enumerate() {
            if label.span.file == first.span.file {
                let (line, range) = file.place(label.span);
                let is_main = position == 0;
                let kind = if is_main { AnnotationKind::Primary } else { AnnotationKind::Context };
                marks.push(Mark { line, range, kind, text: &label.value });
            }
        }
        marks.sort_by_key(|mark| mark.range.start);

        let lines = marks[0].line..=marks[marks.len() - 1].line;
        let mut excerpt = Excerpt::default();
        let mut rest = marks.as_slice();
        for line in lines.clone() {
            let (here, later) = rest.split_at(rest.partition_point(|mark| mark.line == line));
            excerpt.push_line(file, line, here);
            rest = later;
        }
        Snippet::source(excerpt.text).line_start(lines.start() + 1).annotations(excerpt.annotations)
    }
}

impl<'a> Excerpt<'a> {
    fn push_line(&mut self, file: &File, line: usize, marks: &[Mark<'a>]) {
        let whole = file.line_range(line);
        let mut shown_to = whole.start;
        for part in visible_parts(&file.text, &whole, marks) {
            if part.start > shown_to {
                self.text.push_str("...");
            }
            let moved = |at: usize| at.min(part.end) - part.start + self.text.len();
            for mark in marks {
                if (part.start..=part.end).contains(&mark.range.start) {
                    let span = mark.kind.span(moved(mark.range.start)..moved(mark.range.end));
                    self.annotations.push(span.label(Some(mark.text).filter(|t| !t.is_empty())));
                }
            }
            shown_to = part.end;
            self.text.push_str(&file.text[part]);
        }
        self.text.push_str(if shown_to < whole.end { "...\n" } else { "\n" });
    }
}

/// The parts of a line that are worth showing, in order and apart from each other.
fn visible_parts(text: &str, line: &Range<usize>, marks: &[Mark]) -> Vec<Range<usize>> {
    if line.len() <= LONG_LINE {
        return vec![line.clone()];
    }
    let around = |mark: &Mark| {
        let start = mark.range.start.saturating_sub(KEPT_BEFORE).max(line.start);
        let end = (mark.range.start + KEPT_AFTER).min(line.end);
        text.floor_char_boundary(start)..text.ceil_char_boundary(end)
    };
    let join = |a: Range<usize>, b: Range<usize>| {
        if b.start <= a.end { Ok(a.start..b.end) } else { Err((a, b)) }
    };
    marks.iter().map(around).coalesce(join).collect()
}
