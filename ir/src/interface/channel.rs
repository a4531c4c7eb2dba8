//! The ports of one FIFO, and where an element's bits travel on them.

use std::collections::BTreeMap;

use super::PortId;
use crate::{DataType, Int, SideChannel};

/// One AXI4-Stream.
#[derive(Clone, Debug)]
pub struct Channel {
    pub valid: PortId,
    pub ready: PortId,
    /// `tdata`, unless every field is marked, and then the side channels.
    pub payloads: Vec<Payload>,
}

/// A port that carries bits of the element. Its other bits are padding: written as zero, and
/// ignored on input. Bits of the element that no port carries are zero.
#[derive(Clone, Debug)]
pub struct Payload {
    pub port: PortId,
    /// From the port's lowest bits up.
    pub segments: Vec<Segment>,
}

/// Bits that are neighbours both in the packed element and on a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub element_offset: u32,
    pub port_offset: u32,
    pub width: u32,
}

impl Payload {
    /// What the port shows for an element.
    pub fn port_bits(&self, element: &Int) -> Int {
        self.segments.iter().fold(Int::ZERO, |bits, segment| {
            bits | ((element >> segment.element_offset).low_bits(segment.width)
                << segment.port_offset)
        })
    }

    /// This port's share of the element's bits.
    pub fn element_bits(&self, port: &Int) -> Int {
        self.segments.iter().fold(Int::ZERO, |bits, segment| {
            bits | ((port >> segment.port_offset).low_bits(segment.width) << segment.element_offset)
        })
    }
}

/// The segments of each payload port. The key `None` stands for `tdata`.
pub(super) type Routes = BTreeMap<Option<SideChannel>, Vec<Segment>>;

/// Sends the whole element through `tdata`.
pub(super) fn route_whole(data: &DataType) -> Routes {
    let whole = Segment { element_offset: 0, port_offset: 0, width: data.ty().width };
    Routes::from([(None, vec![whole])])
}

/// Sends a struct's marked fields to their side channels, and closes up the others.
pub(super) fn route_fields(data: &DataType) -> Routes {
    let DataType::Struct(layout) = data else {
        return route_whole(data);
    };
    let mut routes = Routes::new();
    for field in &layout.fields {
        let segments = routes.entry(field.side_channel).or_default();
        segments.push(Segment {
            element_offset: field.offset,
            port_offset: bits_used(segments).next_multiple_of(field.align),
            width: field.ty.ty().width,
        });
    }
    routes
}

pub(super) fn bits_used(segments: &[Segment]) -> u32 {
    segments.last().map_or(0, |last| last.port_offset + last.width)
}

pub(super) fn port_suffix(channel: Option<SideChannel>) -> &'static str {
    match channel {
        None => "tdata",
        Some(SideChannel::Last) => "tlast",
        Some(SideChannel::Keep) => "tkeep",
        Some(SideChannel::User) => "tuser",
        Some(SideChannel::Dest) => "tdest",
        Some(SideChannel::Id) => "tid",
    }
}
