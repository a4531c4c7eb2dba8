//! `split`, `tile` and `reorder`.

use itertools::Itertools;
use kerf_ir::traverse::Output;
use kerf_ir::*;

use super::lift::{Checks, lift};
use super::nest::{counted, edit_loop, info, into_counted, loops_named, path_to};
use super::split::{Tail, split};
use super::{Editor, Phase, obstacle};
use crate::analysis::dependence::Conflict;

pub fn split_alone(editor: &mut Editor, stmt: Stmt, size: u32) -> Result<Block, Conflict> {
    let (mut out, tail) = (Output::at(stmt.span), tail_for([&stmt]));
    let outer = split(editor.kernel, into_counted(stmt)?, size, tail, &mut out);
    out.push(outer);
    Ok(out.block)
}

/// Splits each named loop, and lifts the outer halves above all the inner ones.
pub fn tile(editor: &mut Editor, nest: Stmt, sizes: &[(String, u32)]) -> Result<Block, Conflict> {
    let names = sizes.iter().map(|(name, _)| name.as_str()).collect_vec();
    let (labels, band) = find_band(&nest, &names)?;
    let tail = tail_for(band.iter().copied());
    let band = band.into_iter().map(|stmt| info(stmt).label).collect_vec();

    let mut block = vec![nest];
    for &label in &band {
        let Some(position) = labels.iter().position(|&named| named == label) else { continue };
        let mut outer_label = label;
        block = edit_loop(editor.kernel, block, label, |kernel, stmt| {
            let mut out = Output::at(stmt.span);
            let outer = split(kernel, into_counted(stmt)?, sizes[position].1, tail, &mut out);
            outer_label = outer.info.label;
            out.push(outer);
            Ok(out.block)
        })?;
        if label != band[0] {
            block = lift(editor, block, outer_label, band[0], Checks::Dependences)?;
        }
    }
    Ok(block)
}

/// Gives the named loops one another's places. Loops between them keep their own.
pub fn reorder(editor: &mut Editor, nest: Stmt, names: &[String]) -> Result<Block, Conflict> {
    let (labels, band) = find_band(&nest, &names.iter().map(String::as_str).collect_vec())?;
    let mut present = band.into_iter().map(|stmt| info(stmt).label).collect_vec();
    let mut named = labels.iter();
    let mut wanted = present.clone();
    for place in wanted.iter_mut().filter(|label| labels.contains(label)) {
        *place = *named.next().expect("each named loop has one place");
    }

    let mut block = vec![nest];
    for (depth, label) in wanted.into_iter().enumerate() {
        if present[depth] != label {
            block = lift(editor, block, label, present[depth], Checks::Dependences)?;
            present.retain(|&other| other != label);
            present.insert(depth, label);
        }
    }
    Ok(block)
}

/// The labels of the named loops, and the loops from the outermost of them to the innermost.
fn find_band<'a>(nest: &'a Stmt, names: &[&str]) -> Result<(Vec<Label>, Vec<&'a Stmt>), Conflict> {
    let mut labels = Vec::new();
    for name in names {
        let label = match loops_named(nest, name)[..] {
            [stmt] => counted(stmt)?.info.label,
            [] => {
                return Err(obstacle(
                    format!("no loop is named `{name}`"),
                    info(nest).span,
                    "in this nest",
                ));
            }
            [_, other, ..] => {
                let reason = format!("several loops are named `{name}`: tell them apart by labels");
                return Err(obstacle(reason, info(other).span, "this is another"));
            }
        };
        if labels.contains(&label) {
            return Err(obstacle(
                format!("`{name}` is named twice"),
                info(nest).span,
                "in this nest",
            ));
        }
        labels.push(label);
    }

    let is_named = |stmt: &&Stmt| labels.contains(&info(stmt).label);
    let paths = labels.iter().map(|&label| path_to(std::slice::from_ref(nest), label));
    let path = paths.max_by_key(Vec::len).unwrap_or_default();
    let band = path.into_iter().skip_while(|stmt| !is_named(stmt)).collect_vec();
    if band.iter().copied().filter(is_named).count() < labels.len() {
        let reason = "the named loops must lie one inside another";
        return Err(obstacle(reason, info(nest).span, "some in this nest stand side by side"));
    }
    Ok((labels, band))
}

/// Loops that are to be unrolled need constant bounds.
fn tail_for<'a>(band: impl IntoIterator<Item = &'a Stmt>) -> Tail {
    let mut directives = band.into_iter().flat_map(|stmt| &info(stmt).directives);
    let unrolls = |it: &Spanned<_>| {
        matches!(it.value, LoopDirective::Unroll(None) | LoopDirective::Pipeline { .. })
    };
    if directives.any(unrolls) { Tail::Guarded } else { Tail::Shortened }
}

/// Moves each `tile` and `reorder` outward, to the nearest loop that holds all that it names.
pub fn move_to_outermost(body: &mut [Stmt]) -> Result<(), Diagnostic> {
    let Some(lost) = homeless(body).into_iter().next() else { return Ok(()) };
    let names = names_in(&lost.value).into_iter().map(|name| format!("`{name}`")).join(", ");
    let verb = Phase::of(&lost.value).map_or("", Phase::verb);
    Err(Diagnostic::error(format!("cannot {verb} {names}: no one nest has all these loops"))
        .label(lost.span, "asked for here")
        .hint("name loops around or inside this one, by their labels or their indices"))
}

/// Takes the directives in a block that name loops outside it, or none at all.
fn homeless(block: &mut [Stmt]) -> Vec<Spanned<LoopDirective>> {
    let mut found = Vec::new();
    for stmt in block {
        let mut directives =
            stmt.blocks_mut().into_iter().flat_map(|it| homeless(it)).collect_vec();
        if let Some(info) = stmt.loop_info_mut() {
            directives.splice(..0, std::mem::take(&mut info.directives));
        }

        // The halves of a split loop are not there yet.
        let is_inside = |name: &&str| {
            [name, name.trim_end_matches("_outer")]
                .iter()
                .any(|it| !loops_named(stmt, it).is_empty())
        };
        let (home, away): (Vec<_>, Vec<_>) = directives
            .into_iter()
            .partition(|it| stmt.is_loop() && names_in(&it.value).iter().all(is_inside));
        if let Some(info) = stmt.loop_info_mut() {
            info.directives = home;
        }
        found.extend(away);
    }
    found
}

pub fn names_in(directive: &LoopDirective) -> Vec<&str> {
    match directive {
        LoopDirective::Tile(sizes) => sizes.iter().map(|(name, _)| name.as_str()).collect(),
        LoopDirective::Reorder(names) => names.iter().map(String::as_str).collect(),
        _ => Vec::new(),
    }
}
