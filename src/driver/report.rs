//! Tells how fast the hardware is, to programs and to people.

use itertools::Itertools;
use kerf_ir::design::{Estimate, LoopReport};
use kerf_ir::interface::{Port, PortDirection};
use kerf_ir::{Kernel, KernelId, Sources};
use serde_json::{Value as Json, json};

use super::Hardware;

pub fn report(hardware: &Hardware, sources: &Sources) -> Json {
    let design = &hardware.design;
    let loops = loops(hardware).map(|(kernel, report)| loop_json(kernel, &report, sources));
    json!({
        "top": hardware.interface.module,
        "kernel": design.program.kernels[hardware.top()].name,
        "target": design.target.family.to_string(),
        "clock_ns": f64::from(design.target.clock_period) / 1e3,
        "cycles": estimate_json(design.estimate(hardware.top())),
        "ports": hardware.interface.ports.values().map(port_json).collect_vec(),
        "loops": loops.collect_vec(),
    })
}

/// A line for the kernel, and one or two for each loop.
pub fn summary(hardware: &Hardware, sources: &Sources) -> Vec<String> {
    let design = &hardware.design;
    let top = &design.program.kernels[hardware.top()];
    let megahertz = (1e8 / f64::from(design.target.clock_period)).round() / 100.0;
    let cycles = match design.estimate(hardware.top()) {
        Estimate { min, max: Some(max) } if min == max => format!("{min} cycles"),
        Estimate { min, max: Some(max) } => format!("{min} to {max} cycles"),
        Estimate { max: None, .. } => "cycles depend on the data".to_owned(),
    };
    let mut lines =
        vec![format!("{}: {cycles}, on {} at {megahertz} MHz", top.name, design.target.family)];

    for (kernel, report) in loops(hardware) {
        let LoopReport { info, ii, depth, .. } = report;
        let nest = info.flattened.iter().map(|outer| &outer.value).chain([&info.name]).join(", ");
        let owner =
            if kernel.name == top.name { String::new() } else { format!(" of {}", kernel.name) };
        let speed = match report.pipelined {
            true => format!("interval {ii}, depth {depth}"),
            false if ii < depth => format!("overlapped, {ii} or more cycles an iteration"),
            false => format!("not pipelined, {ii} or more cycles an iteration"),
        };
        lines.push(format!("  loop {nest}{owner} (line {}): {speed}", sources.line(info.span)));
        lines.extend(report.limit.map(|limit| format!("    {}", limit.describe(sources))));
    }
    lines
}

/// The loops of the top, and then those of the kernels under it.
fn loops(hardware: &Hardware) -> impl Iterator<Item = (&Kernel, LoopReport<'_>)> {
    let design = &hardware.design;
    let is_ours =
        |&id: &KernelId| id != hardware.top() && design.program.kernels[id].external.is_none();
    let others = design.schedules.keys().filter(is_ours);
    std::iter::once(hardware.top()).chain(others).flat_map(|id| {
        let kernel = &design.program.kernels[id];
        design.loops(id).into_iter().map(move |report| (kernel, report))
    })
}

fn loop_json(kernel: &Kernel, report: &LoopReport, sources: &Sources) -> Json {
    let info = report.info;
    json!({
        "name": info.name,
        "kernel": kernel.name,
        "line": sources.line(info.span),
        "flattened": info.flattened.iter().map(|outer| &outer.value).collect_vec(),
        "pipelined": report.pipelined,
        "ii": report.ii,
        "depth": report.depth,
        "limit": report.limit.map(|limit| limit.describe(sources)),
        "cycles": estimate_json(report.cycles),
    })
}

fn port_json(port: &Port) -> Json {
    let direction = match port.direction {
        PortDirection::Input => "input",
        PortDirection::Output => "output",
    };
    json!({ "name": port.name, "direction": direction, "width": port.width })
}

fn estimate_json(estimate: Estimate) -> Json {
    json!({ "min": estimate.min, "max": estimate.max })
}
