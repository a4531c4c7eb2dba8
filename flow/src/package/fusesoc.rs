//! A FuseSoC core, with a generator and a test bench in plain Verilog.
//!
//! The bench replays what Kerf's own bench did to the ports, so it needs no model of any protocol.

mod tape;

use itertools::Itertools;
use kerf_ir::interface::PortDirection;

use super::{File, Subject};
pub use tape::Tape;

const CORE: &str = include_str!("../../templates/fusesoc.core.in");
const GENERATOR: &str = include_str!("../../templates/kerf_generator.py");

const BENCH_FILES: &str = r#"
  bench:
    files:
      - "{{stem}}_tb.v": {file_type: verilogSource}
      - "{{stem}}_tb.txt": {file_type: user, copyto: "{{stem}}_tb.txt"}"#;

const SIM_TARGET: &str = r#"
  sim:
    description: Replays calls that agree with Kerf's interpreter
    filesets: [rtl, bench]
    toplevel: "{{module}}_tb"
    flow: sim
    flow_options: {tool: icarus}"#;

/// Without a tape, the core has no simulation.
pub fn files(subject: &Subject, tape: Option<&Tape>) -> Vec<File> {
    let part = |text| tape.map(|_| subject.fill(text, &[])).unwrap_or_default();
    let (bench_files, sim) = (part(BENCH_FILES), part(SIM_TARGET));
    let mut files = vec![
        subject.file("{{stem}}.core", CORE, &[("bench", &bench_files), ("sim", &sim)]),
        File { name: "kerf_generator.py".to_owned(), text: GENERATOR.to_owned() },
    ];
    if let Some(tape) = tape {
        files.push(bench(subject));
        files.push(File { name: format!("{}_tb.txt", subject.stem), text: tape.text() });
    }
    files
}

fn bench(subject: &Subject) -> File {
    let ports = &subject.interface.ports;
    let mut pins = vec![format!(".{}(clk)", subject.port_name(subject.interface.clock))];
    let (mut declarations, mut sets, mut checks) = (Vec::new(), Vec::new(), Vec::new());
    for (id, port) in ports.iter().filter(|&(id, _)| id != subject.interface.clock) {
        let (name, number, high) = (&port.name, id.as_u32(), port.width - 1);
        pins.push(format!(".{name}(port_{name})"));
        if port.direction == PortDirection::Input {
            declarations.push(format!("reg  [{high}:0] port_{name} = 0;"));
            sets.push(format!("{number}: port_{name} = value[{high}:0];"));
        } else {
            declarations.push(format!("wire [{high}:0] port_{name};"));
            checks.push(format!("{number}: check(\"{name}\", port_{name});"));
        }
    }
    subject.file(
        "{{stem}}_tb.v",
        include_str!("../../templates/replay.v.in"),
        &[
            ("declarations", &declarations.join("\n  ")),
            ("pins", &pins.iter().join(",\n    ")),
            ("widest", &ports.values().map(|port| port.width).fold(1, u32::max)),
            ("longest", &ports.values().map(|port| port.name.len()).fold(1, usize::max)),
            ("sets", &sets.join("\n        ")),
            ("checks", &checks.join("\n        ")),
        ],
    )
}
