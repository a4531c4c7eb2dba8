//! An IP for Vivado's catalogue: IP-XACT (IEEE 1685-2009), with Vivado's bus definitions.

use itertools::Itertools;
use kerf_ir::interface::{Lite, Port, PortDirection, PortId, fixed};

use super::buses::{Bus, Kind};
use super::xml::{Xml, element, leaf, named, unless_empty};
use super::{File, Subject};

const FAMILIES: &str =
    "artix7 kintex7 spartan7 virtex7 zynq kintexu virtexu kintexuplus virtexuplus zynquplus";

type Parameters = Vec<(&'static str, String)>;

pub fn files(subject: &Subject) -> Vec<File> {
    let (ip, synth) = (
        include_str!("../../templates/vivado_ip.tcl.in"),
        include_str!("../../templates/vivado_synth.tcl.in"),
    );
    vec![
        component(subject),
        subject.clock_constraint("{{stem}}.xdc"),
        subject.file("{{stem}}_ip.tcl", ip, &[]),
        subject.file("{{stem}}_synth.tcl", synth, &[]),
    ]
}

fn component(subject: &Subject) -> File {
    let buses = subject.buses();
    let interfaces = buses.iter().map(|bus| axi_interface(subject, bus));
    let of_kind = |kind| buses.iter().filter(move |bus| bus.kind == kind);
    let maps = of_kind(Kind::Lite).zip(&subject.interface.lite);
    let buses = [
        element("busInterfaces", interfaces.chain(signal_interfaces(subject, &buses))),
        unless_empty("addressSpaces", of_kind(Kind::Manager).map(address_space)),
        unless_empty("memoryMaps", maps.map(|(bus, lite)| memory_map(bus, lite))),
    ];
    let ports = element("ports", subject.interface.ports.values().map(port));
    let family = |name| format!(r#"<xilinx:family xilinx:lifeCycle="Beta">{name}</xilinx:family>"#);
    subject.file(
        "component.xml",
        include_str!("../../templates/component.xml.in"),
        &[
            ("buses", &buses.concat().join("\n  ")),
            ("ports", &ports.join("\n    ")),
            ("families", &FAMILIES.split(' ').map(family).join("\n        ")),
        ],
    )
}

fn axi_interface(subject: &Subject, bus: &Bus) -> Xml {
    let name = &bus.name;
    let refer = |tag| [element(&format!(r#"{tag} spirit:{tag}="{name}""#), [])];
    let (definition, role) = match bus.kind {
        Kind::StreamIn => ("axis", element("slave", [])),
        Kind::StreamOut => ("axis", element("master", [])),
        Kind::Lite => ("aximm", element("slave", refer("memoryMapRef"))),
        Kind::Manager => ("aximm", element("master", refer("addressSpaceRef"))),
    };
    interface(name, ("interface", definition), role, &bus.signals, axi_parameters(subject, bus))
}

fn axi_parameters(subject: &Subject, bus: &Bus) -> Parameters {
    let protocol = match bus.kind {
        Kind::StreamIn | Kind::StreamOut => {
            return vec![("TDATA_NUM_BYTES", (bus.width("tdata") / 8).to_string())];
        }
        Kind::Lite => "AXI4LITE",
        Kind::Manager => "AXI4",
    };
    let mut parameters = vec![
        ("PROTOCOL", protocol.to_owned()),
        ("DATA_WIDTH", bus.width("wdata").to_string()),
        ("ADDR_WIDTH", bus.width("awaddr").to_string()),
    ];
    if let Some(manager) = subject.interface.managers.iter().find(|it| it.bus.name == bus.name) {
        parameters.extend([
            ("MAX_BURST_LENGTH", manager.bundle.burst.to_string()),
            ("NUM_READ_OUTSTANDING", manager.bundle.outstanding.to_string()),
            ("NUM_WRITE_OUTSTANDING", manager.bundle.outstanding.to_string()),
        ]);
    }
    parameters
}

/// The clock, the reset and any interrupt, each of which is a bus of one signal.
fn signal_interfaces(subject: &Subject, buses: &[Bus]) -> Vec<Xml> {
    let ports = subject.interface;
    let single = |id: PortId, definition, signal, role, parameters| {
        let (port, role) = (&ports.ports[id], element(role, []));
        interface(&port.name, ("signal", definition), role, &[(signal, port)], parameters)
    };

    let mut associated = vec![("ASSOCIATED_RESET", subject.port_name(ports.reset).to_owned())];
    if !buses.is_empty() {
        associated.push(("ASSOCIATED_BUSIF", buses.iter().map(|bus| &bus.name).join(":")));
    }
    let polarity = if ports.reset_low { "ACTIVE_LOW" } else { "ACTIVE_HIGH" };
    let mut interfaces = vec![
        single(ports.clock, "clock", "clk", "slave", associated),
        single(ports.reset, "reset", "rst", "slave", vec![("POLARITY", polarity.to_owned())]),
    ];
    if let Some(lite) = &ports.lite {
        let sensitivity = vec![("SENSITIVITY", "LEVEL_HIGH".to_owned())];
        interfaces.push(single(lite.irq, "interrupt", "interrupt", "master", sensitivity));
    }
    interfaces
}

fn interface(
    name: &str,
    (library, definition): (&str, &str),
    role: Xml,
    signals: &[(&str, &Port)],
    parameters: Parameters,
) -> Xml {
    let reference = |tag, suffix| {
        let owner = format!(r#"spirit:vendor="xilinx.com" spirit:library="{library}""#);
        let name = format!(r#"spirit:name="{definition}{suffix}" spirit:version="1.0""#);
        element(&format!("{tag} {owner} {name}"), [])
    };
    let maps = signals.iter().map(|(signal, port)| {
        let logical = named("logicalPort", signal.to_uppercase(), []);
        element("portMap", [logical, named("physicalPort", &port.name, [])])
    });
    let parameters = parameters.into_iter().map(|(key, value)| {
        let tag = format!(r#"value spirit:id="BUSIFPARAM_VALUE.{name}.{key}""#);
        named("parameter", key, [leaf(&tag, value)])
    });
    let children = [
        reference("busType", ""),
        reference("abstractionType", "_rtl"),
        role,
        element("portMaps", maps),
        element("parameters", parameters),
    ];
    named("busInterface", name, children)
}

fn address_space(bus: &Bus) -> Xml {
    // 2^64 bytes do not fit a `long`, so Vivado writes them as 16 exbibytes.
    named("addressSpace", &bus.name, [leaf("range", "16E"), leaf("width", bus.width("wdata"))])
}

fn memory_map(bus: &Bus, lite: &Lite) -> Xml {
    let register = |name: &str, offset: u32, words: u32, is_writable| {
        let access = if is_writable { "read-write" } else { "read-only" };
        let offset = leaf("addressOffset", format!("{offset:#x}"));
        named("register", name, [offset, leaf("size", 32 * words), leaf("access", access)])
    };
    let fixed = [
        ("CTRL", fixed::CONTROL),
        ("GIER", fixed::GLOBAL_INTERRUPT_ENABLE),
        ("IP_IER", fixed::INTERRUPT_ENABLE),
        ("IP_ISR", fixed::INTERRUPT_STATUS),
    ];
    let fixed = fixed.map(|(name, offset)| register(name, offset, 1, true));
    let own = lite.map.registers.iter();
    let own = own.map(|it| register(&it.name, it.offset, it.words(), it.is_writable()));
    let block = [
        leaf("baseAddress", 0),
        leaf("range", 1u64 << lite.map.address_bits),
        leaf("width", 32),
        leaf("usage", "register"),
    ];
    let block = named("addressBlock", "Reg", block.into_iter().chain(fixed).chain(own));
    named("memoryMap", &bus.name, [block])
}

fn port(port: &Port) -> Xml {
    let direction = if port.direction == PortDirection::Input { "in" } else { "out" };
    let bounds = [leaf("left", port.width - 1), leaf("right", 0)];
    let vector = (port.width > 1).then(|| element("vector", bounds));
    let wire = [leaf("direction", direction)].into_iter().chain(vector);
    named("port", &port.name, [element("wire", wire)])
}
