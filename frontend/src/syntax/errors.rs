//! Turns the gaps in a parse, which are the grammar's `no_…` rules, into messages.
//!
//! One mistake often leaves several gaps, so only the first in each statement is reported.

use kerf_ir::{Diagnostic, Span};

use super::habits::{self, Gap};
use super::{MAX_ERRORS, Pair, Rule, Source, too_deep};

pub fn find(source: Source, root: Pair) -> Vec<Diagnostic> {
    let mut finder = Finder {
        source,
        errors: Vec::new(),
        nested_items: Vec::new(),
        misaligned_block: None,
        last_gap: None,
        in_broken_statement: false,
        stopped: false,
    };
    finder.visit_children(root);

    finder.errors.append(&mut finder.nested_items);
    finder.errors.sort_by_key(|error| error.labels[0].span);
    finder.errors
}

struct Finder<'a> {
    source: Source<'a>,
    errors: Vec<Diagnostic>,
    /// Kept apart, because they are no mistake of their own if a `}` turns out to be missing.
    nested_items: Vec<Diagnostic>,
    /// The `{` of the first block whose `}` is less indented: the likely one to lack its own.
    misaligned_block: Option<Span>,
    last_gap: Option<usize>,
    in_broken_statement: bool,
    stopped: bool,
}

impl Finder<'_> {
    fn visit_children(&mut self, parent: Pair) {
        for child in parent.clone().into_inner() {
            if self.stopped {
                return;
            }
            self.visit(child, &parent);
        }
    }

    fn visit(&mut self, pair: Pair, parent: &Pair) {
        let start = pair.as_span().start();
        match pair.as_rule() {
            Rule::item | Rule::stmt | Rule::schedule_entry => {
                let outer = std::mem::replace(&mut self.in_broken_statement, false);
                self.visit_children(pair);
                self.in_broken_statement = outer;
            }
            Rule::nested_item => {
                self.nested_items.push(nested_item(self.word_at(start)));
                self.visit_children(pair);
            }
            Rule::too_deep => self.stop(too_deep(self.word_at(start))),
            Rule::no_block_end => self.unclosed_block(parent),
            rule => match expectation(rule) {
                Some(expected) => self.gap(&pair, parent, expected),
                None => self.visit_children(pair),
            },
        }
    }

    fn stop(&mut self, error: Diagnostic) {
        self.errors.push(error);
        self.nested_items.clear();
        self.stopped = true;
    }

    fn unclosed_block(&mut self, block: &Pair) {
        // Skipping after an earlier mistake may have swallowed the brace.
        if self.last_gap.is_some_and(|gap| gap > block.as_span().start()) {
            self.nested_items.clear();
            self.stopped = true;
            return;
        }

        self.find_misaligned_block(block.clone());
        let opening = self.misaligned_block.unwrap_or(self.word_at(block.as_span().start()));
        let end = self.source.text.trim_ascii_end().len();
        let error = Diagnostic::error("this `{` is never closed")
            .label(opening, "expected a `}` for this")
            .label(self.source.span(end, end), "the file ends here");
        self.stop(error);
    }

    fn find_misaligned_block(&mut self, pair: Pair) {
        let (rule, span) = (pair.as_rule(), self.source.span_of(&pair));
        for child in pair.into_inner() {
            self.find_misaligned_block(child);
        }

        if rule != Rule::block || self.misaligned_block.is_some() {
            return;
        }
        let (start, end) = (span.start as usize, span.end as usize);
        let before_brace = self.source.text[..end].strip_suffix('}').unwrap_or_default();
        let brace_starts_line = before_brace.trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
        if brace_starts_line && self.indentation(end) < self.indentation(start) {
            self.misaligned_block = Some(self.word_at(start));
        }
    }

    fn indentation(&self, position: usize) -> usize {
        let line = self.source.text[..position].rsplit(['\n', '\r']).next().unwrap_or_default();
        line.len() - line.trim_ascii_start().len()
    }

    fn gap(&mut self, pair: &Pair, parent: &Pair, expected: &str) {
        let position = pair.as_span().start();
        let text = self.source.text;
        let before = text[..position].trim_ascii_end();
        let previous = self.last_gap.replace(before.len());
        let on_same_line = previous
            .is_some_and(|gap| !text.get(gap..position).unwrap_or_default().contains(['\n', '\r']));
        if std::mem::replace(&mut self.in_broken_statement, true) || on_same_line {
            return;
        }

        let gap = Gap {
            rule: pair.as_rule(),
            parent: parent.as_rule(),
            written: text[parent.as_span().start()..position].trim_ascii_end(),
            before,
            after: &text[position..],
            found: first_word(&text[position..]),
        };
        let mut error = self.describe(&gap, parent, expected);
        if let Some(hint) = habits::hint(&gap) {
            error = error.hint(hint);
        }
        self.errors.push(error);
        self.stopped = self.errors.len() == MAX_ERRORS;
    }

    fn describe(&self, gap: &Gap, parent: &Pair, expected: &str) -> Diagnostic {
        let position = self.source.text.len() - gap.after.len();
        let opening = self.word_at(parent.as_span().start());
        let after_previous = self.source.span(gap.before.len(), gap.before.len());
        let line_ended = self.source.text[gap.before.len()..position].contains(['\n', '\r']);
        let at_end = line_ended || gap.found.is_empty();

        let begins_something = matches!(gap.rule, Rule::no_item | Rule::no_stmt | Rule::no_arm);
        let place = if at_end && !begins_something && gap.rule != Rule::no_name {
            after_previous
        } else {
            self.word_at(position)
        };

        if gap.rule == Rule::no_close_quote {
            return Diagnostic::error("this text is never closed")
                .label(opening, "expected a closing `\"` on this line");
        }
        if gap.rule == Rule::no_semicolon && (at_end || gap.found == "}") {
            return Diagnostic::error("expected `;` after this statement")
                .label(after_previous, "add `;` here");
        }

        let found = describe_word(gap.found);
        let error = Diagnostic::error(format!("expected {expected}, found {found}"))
            .label(place, format!("expected {expected}"));
        let closes = matches!(
            gap.rule,
            Rule::no_close_paren
                | Rule::no_close_args
                | Rule::no_close_array
                | Rule::no_close_bracket
        );
        if closes && gap.written.starts_with(['(', '[']) {
            return error.label(opening, "to close this");
        }
        error
    }

    fn word_at(&self, position: usize) -> Span {
        self.source.span(position, position + first_word(&self.source.text[position..]).len())
    }
}

/// What belongs in the gap, if the rule is one.
fn expectation(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::cut_short => "something for the directive to apply to",
        Rule::no_arm => "a pattern or `}`",
        Rule::no_arrow => "`=>`",
        Rule::no_body | Rule::no_open_brace => "`{`",
        Rule::no_close_angle => "`>`",
        Rule::no_close_args => "`,` or `)`",
        Rule::no_close_array => "`,` or `]`",
        Rule::no_close_brace => "`}`",
        Rule::no_close_bracket => "`]`",
        Rule::no_close_list => "`,` or `}`",
        Rule::no_close_paren => "`)`",
        Rule::no_close_quote => "`\"`",
        Rule::no_colon => "`:`",
        Rule::no_comma => "`,`",
        Rule::no_dots => "`..` or `..=`",
        Rule::no_else => "`else`",
        Rule::no_entry => "the name of a loop or a variable",
        Rule::no_equals => "`=`",
        Rule::no_for => "`for` and the name of a kernel",
        Rule::no_in => "`in`",
        Rule::no_item => "an item, such as `kernel`, `fn` or `const`",
        Rule::no_name => "a name",
        Rule::no_open_paren => "`(`",
        Rule::no_semicolon => "`;`",
        Rule::no_stmt => "a statement",
        Rule::no_text => "text in double quotes",
        Rule::no_type => "a type",
        Rule::no_type_or_value => "`:` and a type, or `=` and a value",
        Rule::no_value => "an expression",
        Rule::no_var => "`var`",
        _ => return None,
    })
}

fn nested_item(word: Span) -> Diagnostic {
    Diagnostic::error("this item stands inside a block")
        .label(word, "only statements can stand here")
        .hint("move it to the top level of the file")
}

/// The word or sign that the text begins with.
fn first_word(text: &str) -> &str {
    const SIGNS: [&str; 11] = ["..=", "..", "::", "->", "=>", "==", "!=", "<=", ">=", "&&", "||"];
    const LONGEST: usize = 64;

    let letters = text.bytes().take(LONGEST).take_while(habits::is_letter).count();
    if letters > 0 {
        return &text[..letters];
    }
    let sign = SIGNS.into_iter().find(|sign| text.starts_with(sign));
    sign.unwrap_or(&text[..text.chars().next().map_or(0, char::len_utf8)])
}

fn describe_word(word: &str) -> String {
    match word.chars().next() {
        None => "the end of the file".to_string(),
        Some(first) if first.is_ascii_graphic() => format!("`{word}`"),
        Some(first) if first.is_alphanumeric() => format!("`{word}` (U+{:04X})", first as u32),
        Some(first) => format!("the character U+{:04X}", first as u32),
    }
}
