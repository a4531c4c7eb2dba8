//! Decides whether a loop may start its `dataflow` block again before the block has ended.
//!
//! It may if the rest of the loop only works out arguments, and never looks at what the calls do.

use std::collections::{BTreeMap, BTreeSet};

use kerf_ir::design::*;
use kerf_ir::traverse::{Effects, for_each_stmt};
use kerf_ir::*;

pub fn plan(program: &Program, kernel: &Kernel, schedule: &mut Schedule) {
    let mut bodies = BTreeMap::new();
    for_each_stmt(&kernel.body, |stmt| {
        if let StmtKind::Loop(node) = &stmt.kind {
            bodies.insert(node.info.label, node);
        }
    });

    let Schedule { body, graphs, overlaps, .. } = schedule;
    Region::for_each(body, &mut |region| {
        let Region::Loop { body, test, info } = region else { return };
        let Some((calls, own)) = sole_block(body, *test) else { return };
        if info.has(&LoopDirective::PipelineOff) {
            return;
        }
        let own: Vec<&Graph> = own.into_iter().map(|id| &graphs[id]).collect();
        let limit = match check(program, kernel, bodies[&info.label], calls, &own) {
            Ok(overlap) => {
                let limit = pace(program, kernel, calls, &overlap);
                overlaps.insert(*test, overlap);
                limit
            }
            Err(obstacle) => Limit {
                steps: vec![obstacle],
                hint: Some("executions overlap if the block is the loop's whole body".into()),
                ..Limit::new("each iteration waits for its `dataflow` block to end")
            },
        };
        graphs[*test].limit = Some(limit);
    });
}

/// The calls of a loop's only block, and the loop's own graphs, if it holds nothing else.
fn sole_block(body: &[Region], test: GraphId) -> Option<(&[CallRegion], Vec<GraphId>)> {
    let (mut graphs, mut blocks, mut is_plain) = (vec![test], Vec::new(), true);
    Region::for_each(body, &mut |region| match region {
        Region::Block(graph) | Region::Branch { test: graph, .. } => graphs.push(*graph),
        Region::Dataflow(calls) => blocks.push(calls),
        Region::Pipeline { .. } | Region::Loop { .. } | Region::Call(_) => is_plain = false,
    });
    let (&[calls], true) = (&blocks[..], is_plain) else { return None };
    Some((calls, graphs))
}

/// What holds back a loop whose executions overlap.
fn pace(program: &Program, kernel: &Kernel, calls: &[CallRegion], overlap: &Overlap) -> Limit {
    let handed = handovers(program, kernel, calls).into_values().flat_map(|it| it.arrays);
    let Some(single) = handed.filter(|array| !overlap.doubled.contains(array)).min() else {
        return Limit::new("executions overlap, at the pace of the slowest call");
    };
    let Array { name, span, .. } = &kernel.arrays[single];
    let cause = format!("`{name}` has one buffer, since its contents may outlive an execution");
    Limit {
        steps: vec![Spanned { value: "its writer waits for its readers".into(), span: *span }],
        hint: Some("an array that is declared inside the `dataflow` block has two".into()),
        ..Limit::new(cause)
    }
}

/// The error says what is in the way.
fn check(
    program: &Program,
    kernel: &Kernel,
    node: &Loop,
    calls: &[CallRegion],
    graphs: &[&Graph],
) -> Result<Overlap, Spanned<String>> {
    let effects = Effects::of(&node.body);
    let outputs: BTreeSet<VarId> = calls.iter().flat_map(|it| it.call.vars_out()).collect();
    let lent: BTreeSet<ArrayId> =
        calls.iter().flat_map(|it| it.call.arrays(program)).map(|(array, _)| array).collect();
    let refuse = |what: String, span| Err(Spanned { value: what, span });
    let sharing = |name: &str| format!("`{name}`, which both the loop and a call use");

    let mut varying = BTreeSet::new();
    for node in graphs.iter().flat_map(|graph| graph.nodes.values()) {
        match node.kind {
            NodeKind::Get(var) if outputs.contains(&var) => {
                return refuse(sharing(&kernel.vars[var].name), node.span);
            }
            // What a call leaves in such a variable must not be wanted after the loop.
            NodeKind::Set { var, .. }
                if outputs.contains(&var) && !effects.bound.contains(&var) =>
            {
                return refuse(sharing(&kernel.vars[var].name), node.span);
            }
            NodeKind::Set { var, .. } => _ = varying.insert(var),
            NodeKind::Load { bank, .. } if lent.contains(&bank.array) => {
                return refuse(sharing(&kernel.arrays[bank.array].name), node.span);
            }
            NodeKind::Store(_) => return refuse("a store outside the block".into(), node.span),
            _ if node.kind.fifo_end().is_some() => {
                return refuse("a stream operation outside the block".into(), node.span);
            }
            _ => {}
        }
    }

    let mut doubled = BTreeSet::new();
    for ((reader, _), handover) in handovers(program, kernel, calls) {
        if !program.kernels[calls[reader].call.callee].has_control() {
            let what = "a `control(none)` kernel that waits for another call";
            return refuse(what.into(), calls[reader].span);
        }
        doubled.extend(handover.arrays.intersection(&effects.allocated));
    }
    Ok(Overlap { varying, doubled })
}
