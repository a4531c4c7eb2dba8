//! Where the netlist's probes are, and what they tell about hardware that has stopped moving.

use itertools::Itertools;
use kerf_hdl::netlist::{Instance, InstanceId, Netlist, Probe, ProbeKind};
use kerf_ir::{Diagnostic, Int};

use super::Error;
use super::pins::Pins;

/// The most places that a message shows.
const PLACES_SHOWN: usize = 12;

/// The instances along a path from the top.
pub(super) fn instances<'n>(netlist: &'n Netlist, path: &[InstanceId]) -> Vec<&'n Instance> {
    let mut module = netlist.top();
    let descend = |&id| {
        let instance: &Instance = &module.instances[id];
        module = &netlist.modules[instance.module];
        instance
    };
    path.iter().map(descend).collect()
}

/// Whether some read waits for an empty stream, if there is any probe to tell.
pub(super) fn is_waiting_for_input(pins: &mut Pins) -> Result<Option<bool>, Error> {
    let readings = read(pins, |kind| kind == ProbeKind::Starved)?;
    Ok(readings.iter().map(|(_, value)| !value.is_zero()).max())
}

/// Adds to a message the streams that are waited for, the loops that run, and the full FIFOs.
pub(super) fn describe_waits(
    pins: &mut Pins,
    mut diagnostic: Diagnostic,
) -> Result<Diagnostic, Error> {
    let readings = read(pins, |_| true)?;
    let active = readings.into_iter().filter(|(_, value)| !value.is_zero());
    let places = active.filter_map(|(Probe { kind, text, span, .. }, value)| match kind {
        ProbeKind::Blocked => Some((0, span, format!("waits for room in `{text}`"))),
        ProbeKind::Starved => Some((1, span, format!("waits for an entry of `{text}`"))),
        ProbeKind::Running => Some((2, span, format!("`{text}` is running"))),
        ProbeKind::Fill { depth } => Some((3, span, format!("`{text}` holds {value} of {depth}"))),
        _ => None,
    });
    for (_, span, text) in places.sorted().dedup().take(PLACES_SHOWN) {
        diagnostic = diagnostic.label(span, text);
    }
    Ok(diagnostic)
}

/// The probes of some kinds, each with its value if that is known.
fn read(pins: &mut Pins, wanted: fn(ProbeKind) -> bool) -> Result<Vec<(Probe, Int)>, Error> {
    let probes = pins.device.signals().probes().filter(|(_, probe)| wanted(probe.kind));
    let probes = probes.map(|(signal, probe)| (signal, probe.clone())).collect_vec();
    let mut readings = Vec::new();
    for (signal, probe) in probes {
        readings.extend(pins.device.try_get(signal)?.map(|value| (probe, value)));
    }
    Ok(readings)
}
