//! Cuts a failing program down, by edits to its text that its syntax tree suggests.
//!
//! An edit need not keep the program valid. One that does not simply fails in another way, and is
//! not kept.

mod edits;

use kerf_ir::Span;

use edits::{Edit, Purpose};

/// A program as short as can be found for which `still_fails` holds, as it does for `source`.
pub fn shrink(source: &str, mut still_fails: impl FnMut(&str) -> bool) -> String {
    let mut best = source.to_string();
    loop {
        let length = best.len();
        let mut edits = largest_first(&best);
        let mut position = 0;

        // After a success, it goes on from the same place in the list: what came before has failed.
        while let Some(edit) = edits.get(position) {
            let candidate = edit.apply(&best);
            if candidate.len() < best.len() && still_fails(&candidate) {
                best = candidate;
                edits = largest_first(&best);
            } else {
                position += 1;
            }
        }
        if best.len() == length {
            return best;
        }
    }
}

fn largest_first(source: &str) -> Vec<Edit> {
    let mut edits = edits::all(source);
    edits.sort_by_key(|edit| (edit.purpose == Purpose::Simplify, std::cmp::Reverse(edit.saving())));
    edits
}

/// The source without the directive at `span`, if there is one.
pub(crate) fn without_directive_at(source: &str, span: Span) -> Option<String> {
    let is_it = |edit: &Edit| {
        edit.purpose == Purpose::RemoveDirective && edit.range.contains(&(span.start as usize))
    };
    edits::all(source).into_iter().find(is_it).map(|edit| edit.apply(source))
}
