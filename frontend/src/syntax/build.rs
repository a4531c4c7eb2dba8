//! Builds the syntax tree from a parse without gaps.

mod expr;
mod item;
mod stmt;
mod types;

use std::iter::Peekable;

use kerf_ir::{Diagnostic, Span, Spanned};
use pest::iterators::Pairs;

use super::{File, MAX_NESTING, Name, Pair, Rule, Source, literals, too_deep};

pub fn file(source: Source, root: Pair) -> Result<File, Vec<Diagnostic>> {
    let mut builder = Builder { source, errors: Vec::new(), block_depth: 0, expr_depth: 0 };
    let items = Children::of(root).all(Rule::item).map(|item| builder.item(item)).collect();
    if builder.errors.is_empty() { Ok(File { items }) } else { Err(builder.errors) }
}

/// After an error it goes on with a stand-in value, since the tree will be thrown away.
struct Builder<'a> {
    source: Source<'a>,
    errors: Vec<Diagnostic>,
    block_depth: usize,
    expr_depth: usize,
}

impl Builder<'_> {
    fn span(&self, pair: &Pair) -> Span {
        self.source.span_of(pair)
    }

    fn name(&self, pair: Pair) -> Name {
        Spanned { value: pair.as_str().to_string(), span: self.span(&pair) }
    }

    /// A text literal that serves as a name, a path or a message.
    fn string(&mut self, pair: Pair) -> Spanned<String> {
        let span = self.span(&pair);
        let bytes = self.report(literals::text(pair.as_str(), span)).unwrap_or_default();
        Spanned { value: String::from_utf8_lossy(&bytes).into_owned(), span }
    }

    fn report<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }

    /// Whether something may stand inside `depth` others. Reports it if not.
    fn allows_depth(&mut self, depth: usize, span: Span) -> bool {
        if depth > MAX_NESTING && self.errors.is_empty() {
            self.errors.push(too_deep(Span { end: span.start + 1, ..span }));
        }
        depth <= MAX_NESTING
    }
}

fn join(first: Span, last: Span) -> Span {
    Span { end: last.end, ..first }
}

/// The parts of a construct, taken in order.
struct Children<'a>(Peekable<Pairs<'a, Rule>>);

impl<'a> Children<'a> {
    fn of(parent: Pair<'a>) -> Children<'a> {
        Children(parent.into_inner().peekable())
    }

    fn required(&mut self) -> Pair<'a> {
        self.0.next().expect("the grammar requires this part")
    }

    fn optional(&mut self, rule: Rule) -> Option<Pair<'a>> {
        self.0.next_if(|pair| pair.as_rule() == rule)
    }

    fn has(&mut self, rule: Rule) -> bool {
        self.optional(rule).is_some()
    }

    fn all(&mut self, rule: Rule) -> impl Iterator<Item = Pair<'a>> {
        std::iter::from_fn(move || self.optional(rule))
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Pair<'a>;

    fn next(&mut self) -> Option<Pair<'a>> {
        self.0.next()
    }
}
