//! Warns of a clock that no placing of registers can meet.

use kerf_ir::design::{Design, NodeKind};
use kerf_ir::{Diagnostic, Picoseconds, Span, Target};

pub fn warning(design: &Design) -> Option<Diagnostic> {
    let Target { family, clock_period } = design.target;
    let clock = nanoseconds(clock_period);
    let period_for = |delay| nanoseconds(design.target.period_for(delay));

    let least = design.target.mux_delay(2);
    if least > design.target.logic_budget() {
        let warning = Diagnostic::warning(format!("a clock of {clock} is beyond {family}"))
            .note(format!("the least logic between registers takes about {}", period_for(least)));
        return Some(warning.hint("choose a slower `--clock`"));
    }

    let (delay, span) = slowest_operator(design)?;
    (delay > design.target.logic_budget()).then(|| {
        Diagnostic::warning(format!("an operator is slower than the clock of {clock}"))
            .label(span, format!("on {family}, this needs about {}", period_for(delay)))
            .hint("choose a slower `--clock` or narrower values; `kerf synth` measures the clock")
    })
}

fn slowest_operator(design: &Design) -> Option<(Picoseconds, Span)> {
    let graphs = design.schedules.values().flat_map(|schedule| schedule.graphs.values());
    let nodes = graphs.flat_map(|graph| graph.nodes.values().map(move |node| (graph, node)));
    let delays = nodes.filter_map(|(graph, node)| {
        let NodeKind::Apply(op) = node.kind else { return None };
        Some((design.target.delay(op, &graph.shapes(node), node.ty), node.span))
    });
    delays.max()
}

fn nanoseconds(time: Picoseconds) -> String {
    format!("{} ns", f64::from(time) / 1000.0)
}
