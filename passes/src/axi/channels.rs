//! The channels of one array in one kernel. Users that take turns share them.

use kerf_ir::axi::Channel;
use kerf_ir::*;

/// What a kernel must know of the bus that an array is behind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Geometry {
    pub bus_bytes: u32,
    pub outstanding: u32,
    pub offset_bits: u32,
}

/// What a user asks of a channel. The numbers are those of a [`Channel`].
#[derive(Clone, Copy)]
pub struct Demand {
    pub writes: bool,
    pub entry_bytes: u32,
    pub levels: u32,
    pub longest: u64,
    pub lead: u32,
}

pub struct Channels {
    pub array: ArrayId,
    pub geometry: Geometry,
    /// In a callee, the byte at which its part of the top's array begins.
    pub origin: Option<ExprId>,
    channels: Vec<Channel>,
    free: Vec<usize>,
}

impl Channels {
    pub fn new(array: ArrayId, geometry: Geometry, origin: Option<ExprId>) -> Channels {
        Channels { array, geometry, origin, channels: Vec::new(), free: Vec::new() }
    }

    /// A channel that nothing else uses until it is released.
    pub fn claim(&mut self, kernel: &mut Kernel, demand: Demand) -> Channel {
        let suits = |&number: &usize| {
            let Channel { fences, entry_bytes, levels, .. } = self.channels[number];
            (fences.is_some(), entry_bytes, levels)
                == (demand.writes, demand.entry_bytes, demand.levels)
        };
        let Some(position) = self.free.iter().position(suits) else {
            return self.add(kernel, demand);
        };
        let channel = &mut self.channels[self.free.remove(position)];
        channel.longest = channel.longest.max(demand.longest);
        channel.lead = channel.lead.max(demand.lead);
        *channel
    }

    /// Claims a channel to stand behind one of a callee's.
    pub fn claim_like(&mut self, kernel: &mut Kernel, inner: &Channel) -> Channel {
        let Channel { fences, entry_bytes, levels, longest, lead, .. } = *inner;
        self.claim(kernel, Demand { writes: fences.is_some(), entry_bytes, levels, longest, lead })
    }

    pub fn release(&mut self, channel: Channel) {
        self.free.extend(self.channels.iter().position(|own| own.commands == channel.commands));
    }

    /// A channel that has had no other user.
    pub fn add(&mut self, kernel: &mut Kernel, demand: Demand) -> Channel {
        let Demand { writes, entry_bytes, levels, longest, lead } = demand;
        let (array, number) = (&kernel.arrays[self.array], self.channels.len());
        let prefix = format!("{}_{}{number}", array.name, if writes { "write" } else { "read" });
        let mut stream = |part: &str, width| {
            let (name, element) = (format!("{prefix}_{part}"), Type::unsigned(width));
            let (shape, depth, span) = (Vec::new(), Some(2), array.span);
            kernel.streams.push(Stream { name, element, shape, depth, span })
        };

        let offset_bits = self.geometry.offset_bits;
        let commands = stream("command", axi::command_bits(offset_bits, levels));
        let data = stream("data", entry_bytes * if writes { 9 } else { 8 });
        let (array, fences) = (self.array, writes.then(|| stream("fence", 1)));
        let channel = Channel {
            array,
            commands,
            data,
            fences,
            entry_bytes,
            offset_bits,
            levels,
            longest,
            lead,
        };
        self.channels.push(channel);
        channel
    }

    pub fn finish(self) -> Vec<Channel> {
        self.channels
    }
}
