//! Shows diagnostics in the manner of rustc.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use itertools::Itertools;

use super::{File, Sources};
use crate::{Diagnostic, FileId, Severity, Spanned};

/// A line of more bytes than this is cut down to the parts around its labels.
const LONG_LINE: usize = 160;
/// The bytes that a cut line keeps before a label, and from the label's start on.
const KEPT_BEFORE: usize = 40;
const KEPT_AFTER: usize = 80;

/// A label, on the first line of its span.
struct Mark<'a> {
    line: usize,
    range: Range<usize>,
    is_main: bool,
    text: &'a str,
}

/// The lines that a diagnostic shows of one file, with plain line ends.
#[derive(Default)]
struct Excerpt<'a> {
    text: String,
    annotations: Vec<Annotation<'a>>,
    /// The column of the main label in `text`.
    main_column: Option<usize>,
}

impl Sources {
    /// The text of a diagnostic, without a final line end.
    pub fn render(&self, diagnostic: &Diagnostic, colour: bool) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&diagnostic.message));

        let labels = diagnostic.labels.iter().filter(|label| self.contains(label.span));
        let labels = labels.collect_vec();
        let mut main_column = None;
        for file in labels.iter().map(|label| label.span.file).unique() {
            let marks = self.marks(file, &labels);
            let excerpt = Excerpt::of(self.file(file), &marks);
            main_column = main_column.or(excerpt.main_column);
            let snippet = Snippet::source(excerpt.text).line_start(marks[0].line + 1);
            let snippet = snippet.path(self.path(file).to_string_lossy());
            group = group.element(snippet.annotations(excerpt.annotations));
        }

        let notes = diagnostic.notes.iter().map(|note| Level::NOTE.message(note));
        let hints = diagnostic.hints.iter().map(|hint| Level::HELP.message(hint));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let text =
            renderer.term_width(2 * LONG_LINE).render(&[group.elements(notes).elements(hints)]);

        // The renderer counts columns in the excerpt, where the line may have lost its beginning.
        let Some(shown) = main_column else { return text };
        let (line, column) = self.locate(labels[0].span);
        text.replacen(&format!(":{line}:{shown}\n"), &format!(":{line}:{column}\n"), 1)
    }

    /// Those of the labels that are in a file, in the order of its text.
    fn marks<'a>(&self, file: FileId, labels: &[&'a Spanned<String>]) -> Vec<Mark<'a>> {
        let in_file = labels.iter().enumerate().filter(|(_, label)| label.span.file == file);
        let marks = in_file.map(|(position, label)| {
            let (line, range) = self.file(file).place(label.span);
            Mark { line, range, is_main: position == 0, text: &label.value }
        });
        marks.sorted_by_key(|mark| mark.range.start).collect()
    }
}

impl<'a> Excerpt<'a> {
    /// Every line from the first mark to the last.
    fn of(file: &File, marks: &[Mark<'a>]) -> Excerpt<'a> {
        let mut excerpt = Excerpt::default();
        let mut rest = marks;
        for line in marks[0].line..=marks[marks.len() - 1].line {
            let (here, later) = rest.split_at(rest.partition_point(|mark| mark.line == line));
            excerpt.push_line(&file.text, file.line_range(line), here);
            rest = later;
        }
        excerpt
    }

    fn push_line(&mut self, source: &str, line: Range<usize>, marks: &[Mark<'a>]) {
        let line_start = self.text.len();
        let mut shown_to = line.start;
        for part in visible_parts(source, &line, marks) {
            if part.start > shown_to {
                self.text.push_str("...");
            }
            let part_start = self.text.len();
            self.text.push_str(&source[part.clone()]);
            shown_to = part.end;

            let moved = |at: usize| at.min(part.end) - part.start + part_start;
            for mark in marks {
                if (part.start..=part.end).contains(&mark.range.start) {
                    self.annotate(mark, moved(mark.range.start)..moved(mark.range.end), line_start);
                }
            }
        }
        self.text.push_str(if shown_to < line.end { "...\n" } else { "\n" });
    }

    fn annotate(&mut self, mark: &Mark<'a>, range: Range<usize>, line_start: usize) {
        if mark.is_main {
            self.main_column = Some(self.text[line_start..range.start].chars().count() + 1);
        }
        let kind = if mark.is_main { AnnotationKind::Primary } else { AnnotationKind::Context };
        let label = Some(mark.text).filter(|text| !text.is_empty());
        self.annotations.push(kind.span(range).label(label));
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
