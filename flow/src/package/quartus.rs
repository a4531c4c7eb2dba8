//! A component for Platform Designer, and the clock for Quartus.

use itertools::Itertools;
use kerf_ir::interface::{Port, PortDirection};

use super::buses::{Bus, Kind};
use super::{File, Subject};

type Properties = Vec<(&'static str, String)>;

pub fn files(subject: &Subject) -> Vec<File> {
    let template = include_str!("../../templates/hw.tcl.in");
    let interfaces = interfaces(subject).join("\n\n");
    vec![
        subject.file("{{stem}}_hw.tcl", template, &[("interfaces", &interfaces)]),
        subject.clock_constraint("{{stem}}.sdc"),
    ]
}

fn interfaces(subject: &Subject) -> Vec<String> {
    let ports = subject.interface;
    let (clock, reset) = (&ports.ports[ports.clock], &ports.ports[ports.reset]);
    let clocked = vec![("associatedClock", clock.name.clone())];
    let with_reset = [clocked.clone(), vec![("associatedReset", reset.name.clone())]].concat();
    let single = |port: &Port, kind, signal, properties| {
        interface(&port.name, kind, properties, &[(signal, port)])
    };

    let synchronous = [clocked, vec![("synchronousEdges", "BOTH".to_owned())]].concat();
    let mut interfaces = vec![
        single(clock, "clock end", "clk", Vec::new()),
        single(reset, "reset end", if ports.reset_low { "reset_n" } else { "reset" }, synchronous),
    ];
    let buses = subject.buses();
    interfaces.extend(buses.iter().map(|bus| axi_interface(subject, bus, with_reset.clone())));

    let lite = buses.iter().find(|bus| bus.kind == Kind::Lite).zip(ports.lite.as_ref());
    for (id, port) in subject.loose_ports() {
        let mut properties = with_reset.clone();
        interfaces.push(match lite.filter(|(_, lite)| lite.irq == id) {
            Some((bus, _)) => {
                properties.push(("associatedAddressablePoint", bus.name.clone()));
                single(port, "interrupt end", "irq", properties)
            }
            None => single(port, "conduit end", "export", properties),
        });
    }
    interfaces
}

fn axi_interface(subject: &Subject, bus: &Bus, mut properties: Properties) -> String {
    if let Some(manager) = subject.interface.managers.iter().find(|it| it.bus.name == bus.name) {
        let bursts = manager.bundle.outstanding;
        properties.extend([
            ("readIssuingCapability", bursts.to_string()),
            ("writeIssuingCapability", bursts.to_string()),
            ("combinedIssuingCapability", (2 * bursts).to_string()),
        ]);
    }
    let kind = match bus.kind {
        Kind::StreamIn => "axi4stream end",
        Kind::StreamOut => "axi4stream start",
        Kind::Lite => "axi4lite end",
        Kind::Manager => "axi4 start",
    };
    interface(&bus.name, kind, properties, &bus.signals)
}

fn interface(name: &str, kind: &str, properties: Properties, signals: &[(&str, &Port)]) -> String {
    let properties = properties
        .iter()
        .map(|(key, value)| format!("set_interface_property {name} {key} {value}"));
    let ports = signals.iter().map(|(signal, port)| {
        let direction = if port.direction == PortDirection::Input { "Input" } else { "Output" };
        format!("add_interface_port {name} {} {signal} {direction} {}", port.name, port.width)
    });
    [format!("add_interface {name} {kind}")].into_iter().chain(properties).chain(ports).join("\n")
}
