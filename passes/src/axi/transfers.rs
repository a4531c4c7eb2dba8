//! The stream operations that give commands and move elements.

use kerf_ir::axi::{Channel, ROW_BITS};
use kerf_ir::traverse::Output;
use kerf_ir::*;

use super::bursts::{Sweep, pitches};
use super::channels::{Channels, Demand};

/// Adds stream operations to a block, all under one predicate.
pub struct Transfers<'a> {
    pub kernel: &'a mut Kernel,
    pub out: &'a mut Output,
    pub predicate: Option<ExprId>,
}

/// An element to be written, and whether it is.
#[derive(Clone, Copy)]
pub struct Written {
    pub value: ExprId,
    pub is_enabled: ExprId,
}

/// What it takes to move `lanes` elements at a time, in rows of up to `length` elements.
pub fn demand(
    kernel: &Kernel,
    channels: &Channels,
    writes: bool,
    lanes: u32,
    length: u64,
) -> Demand {
    let array = &kernel.arrays[channels.array];
    let bytes = lanes * array.element_bytes();
    let entry_bytes = channels.geometry.bus_bytes.min(1 << bytes.trailing_zeros());
    let row_bytes = length.clamp(lanes.into(), array.capacity().max(lanes.into()))
        * u64::from(array.element_bytes());
    Demand {
        writes,
        entry_bytes,
        levels: 0,
        lead: 0,
        longest: row_bytes.div_ceil(entry_bytes.into()),
    }
}

/// The byte of the top's array at which an element begins.
pub fn offset(kernel: &mut Kernel, channels: &Channels, indices: &[ExprId]) -> ExprId {
    let bytes = kernel.arrays[channels.array].element_bytes();
    let mut position = kernel.exprs.constant(0);
    for (&index, pitch) in indices.iter().zip(pitches(kernel, channels.array)) {
        let part = kernel.exprs.binary(Op::Mul, index, pitch);
        position = kernel.exprs.binary(Op::Add, position, part);
    }
    let offset = kernel.exprs.with_const(Op::Shl, position, bytes.ilog2());
    channels.origin.map_or(offset, |origin| kernel.exprs.binary(Op::Add, origin, offset))
}

impl Transfers<'_> {
    /// Asks for the elements of a sweep, if it has any.
    pub fn sweep(&mut self, channels: &Channels, channel: Channel, sweep: &Sweep) {
        let exprs = &mut self.kernel.exprs;
        let zero = exprs.constant(0);
        for &trips in &sweep.trips {
            let runs = exprs.binary(Op::Lt, zero, trips);
            self.predicate = Some(self.predicate.map_or(runs, |others| exprs.and(others, runs)));
        }

        let start: Vec<_> = sweep.start.iter().map(|index| index.build(exprs)).collect();
        let length = sweep.length.build(exprs);
        let bytes = Int::from(self.kernel.arrays[channel.array].element_bytes());
        let mut fields = self.row(channels, channel, &start, length);
        for (rows, stride) in &sweep.levels {
            let exprs = &mut self.kernel.exprs;
            fields.push((exprs.with_const(Op::Sub, *rows, 1), ROW_BITS));
            fields.push((stride.times(&bytes).build(exprs), channel.offset_bits));
        }
        self.write(channel.commands, &fields);
    }

    /// Asks for one element.
    pub fn single(&mut self, channels: &Channels, channel: Channel, indices: &[ExprId]) {
        let one = self.kernel.exprs.constant(1);
        let fields = self.row(channels, channel, indices, one);
        self.write(channel.commands, &fields);
    }

    /// Waits until every write through some channels has had its response.
    pub fn fence(&mut self, channels: &[Channel]) {
        let nothing = [(self.kernel.exprs.constant(0), 1)];
        channels.iter().for_each(|channel| self.write(channel.commands, &nothing));
        channels.iter().flat_map(|channel| channel.fences).for_each(|fences| _ = self.read(fences));
    }

    /// Gives the bits of each of the next elements.
    pub fn take(&mut self, channel: Channel, lanes: u32) -> Vec<ExprId> {
        let array = &self.kernel.arrays[channel.array];
        let (bytes, width) = (array.element_bytes(), array.element.width);
        let piece = bytes.min(channel.entry_bytes);

        let mut pieces = Vec::new();
        for _ in 0..lanes * bytes / channel.entry_bytes {
            let entry = self.read(channel.data);
            for low in (0..channel.entry_bytes).step_by(piece as usize) {
                pieces.push((
                    self.kernel.exprs.slice(entry, 8 * low, width.min(8 * piece)),
                    8 * piece,
                ));
            }
        }
        let elements = pieces.chunks((bytes / piece) as usize);
        elements.map(|pieces| pack(&mut self.kernel.exprs, pieces)).collect()
    }

    /// Hands over the next elements.
    pub fn give(&mut self, channel: Channel, lanes: &[Written]) {
        let Kernel { arrays, exprs, .. } = self.kernel;
        let (bytes, element) =
            (arrays[channel.array].element_bytes(), arrays[channel.array].element);
        let piece = bytes.min(channel.entry_bytes);
        let (all, none) = (exprs.constant(Int::mask(piece)), exprs.constant(0));

        let (mut pieces, mut strobes) = (Vec::new(), Vec::new());
        for lane in lanes {
            let bits = exprs.wrap(lane.value, Type::unsigned(element.width));
            for low in (0..bytes).step_by(piece as usize) {
                pieces.push((exprs.slice(bits, 8 * low, 8 * piece), 8 * piece));
                strobes.push((exprs.select(lane.is_enabled, all, none), piece));
            }
        }
        let count = (channel.entry_bytes / piece) as usize;
        for (pieces, strobes) in pieces.chunks(count).zip(strobes.chunks(count)) {
            self.write(channel.data, &[pieces, strobes].concat());
        }
    }

    /// The fields of a command without levels.
    fn row(
        &mut self,
        channels: &Channels,
        channel: Channel,
        start: &[ExprId],
        length: ExprId,
    ) -> Vec<(ExprId, u32)> {
        let offset = offset(self.kernel, channels, start);
        let bytes = self.kernel.arrays[channel.array].element_bytes();
        let bytes = self.kernel.exprs.with_const(Op::Shl, length, bytes.ilog2());
        let entries = self.kernel.exprs.with_const(Op::Shr, bytes, channel.entry_bytes.ilog2());
        vec![(offset, channel.offset_bits), (entries, channel.offset_bits)]
    }

    fn read(&mut self, stream: StreamId) -> ExprId {
        let var = self.kernel.new_var("", self.kernel.streams[stream].element, VarKind::Immutable);
        let lane = Lane { stream, index: self.kernel.exprs.constant(0) };
        self.out.push(Read { var, lane, peek: false, predicate: self.predicate });
        self.kernel.read(var)
    }

    fn write(&mut self, stream: StreamId, fields: &[(ExprId, u32)]) {
        let lane = Lane { stream, index: self.kernel.exprs.constant(0) };
        let value = pack(&mut self.kernel.exprs, fields);
        self.out.push(Write { lane, value, predicate: self.predicate });
    }
}

/// The low bits of some values side by side, the first lowest.
fn pack(exprs: &mut Exprs, fields: &[(ExprId, u32)]) -> ExprId {
    let (&(highest, width), others) = fields.split_last().expect("there is a field");
    let highest = exprs.wrap(highest, Type::unsigned(width));
    let below = others.iter().rev();
    below.fold(highest, |high, &(value, width)| exprs.binary(Op::Concat(width), high, value))
}
