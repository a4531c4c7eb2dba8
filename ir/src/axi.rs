//! Arrays behind AXI4: the buses that they share, and the channels through which they are reached.
//!
//! A kernel never waits on a bus itself. It writes a *command*, which names some bytes of the
//! array, and then reads or writes those bytes as the entries of a stream.

use crate::{Array, ArrayDirective, ArrayId, Direction, Kernel, ParamKind, Spanned, StreamId};

/// The widest bus that AXI4 allows.
pub const MAX_BUS_BYTES: u32 = 128;

/// The most beats in a burst, and the boundary in bytes that none may cross.
pub const MAX_BURST: u32 = 256;
pub const PAGE_BYTES: u32 = 4096;

/// The width of the count of rows in a command.
pub const ROW_BITS: u32 = 32;

const LEAST_DEFAULT_BUS_BYTES: u32 = 4;
const DEFAULT_BURST: u32 = 16;
const DEFAULT_OUTSTANDING: u32 = 16;

/// The arguments of an `axi` directive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub bundle: Option<String>,
    /// In bits.
    pub width: Option<u32>,
    pub burst: Option<u32>,
    pub outstanding: Option<u32>,
}

/// One bus, and the arrays that share it.
#[derive(Clone, Debug)]
pub struct Bundle {
    pub name: String,
    pub arrays: Vec<ArrayId>,
    pub bus_bytes: u32,
    /// The most beats in a burst. It is a power of two, and fits a page.
    pub burst: u32,
    /// The most bursts under way in each direction.
    pub outstanding: u32,
}

/// The streams that carry one sequence of reads or writes of an array, in order.
///
/// From its lowest bits up, a command holds an offset in bytes and a count of entries, each of
/// `offset_bits`. Each level then repeats all that is below it: it has the count of rows less one,
/// and the bytes from one row to the next, modulo `offset_bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub array: ArrayId,
    pub commands: StreamId,
    /// An entry to be written has, above its bytes, a strobe for each of them.
    pub data: StreamId,
    /// For a channel that writes. A command for no entries is answered here, once every earlier
    /// write of the channel has had its response.
    pub fences: Option<StreamId>,
    /// A power of two, and no more than the bus has.
    pub entry_bytes: u32,
    pub offset_bits: u32,
    pub levels: u32,
    /// The most entries that a row of any command has.
    pub longest: u64,
    /// For a load whose address comes from data, in a loop that stores nothing that it may read:
    /// the cycles by which its command is to run ahead of its entry. Otherwise 0.
    pub lead: u32,
}

impl Channel {
    /// Its streams, each with its direction as the kernel sees it.
    pub fn streams(&self) -> Vec<(StreamId, Direction)> {
        let mut streams = vec![(self.commands, Direction::Out)];
        match self.fences {
            Some(fences) => streams.extend([(self.data, Direction::Out), (fences, Direction::In)]),
            None => streams.push((self.data, Direction::In)),
        }
        streams
    }
}

pub fn command_bits(offset_bits: u32, levels: u32) -> u32 {
    2 * offset_bits + levels * (ROW_BITS + offset_bits)
}

impl Array {
    /// Its `axi` directive, if it has one.
    pub fn axi(&self) -> Option<Spanned<&Options>> {
        self.directives.iter().find_map(|directive| match &directive.value {
            ArrayDirective::Axi(options) => Some(Spanned { value: options, span: directive.span }),
            _ => None,
        })
    }

    /// The bytes that an element takes behind AXI.
    pub fn element_bytes(&self) -> u32 {
        self.element.width.div_ceil(8).next_power_of_two()
    }
}

/// The buses of a top kernel, in the order of its parameters.
pub fn bundles(kernel: &Kernel) -> Vec<Bundle> {
    let mut groups: Vec<(&str, Vec<ArrayId>)> = Vec::new();
    for param in &kernel.params {
        let ParamKind::Array(array) = param.kind else { continue };
        let Some(options) = kernel.arrays[array].axi() else { continue };
        let name = options.value.bundle.as_ref().unwrap_or(&param.name);
        match groups.iter_mut().find(|group| group.0 == name) {
            Some(group) => group.1.push(array),
            None => groups.push((name, vec![array])),
        }
    }
    groups.into_iter().map(|(name, arrays)| bundle(kernel, name, arrays)).collect()
}

fn bundle(kernel: &Kernel, name: &str, arrays: Vec<ArrayId>) -> Bundle {
    let members = || arrays.iter().map(|&array| &kernel.arrays[array]);
    let asked = |field: fn(&Options) -> Option<u32>| {
        members().filter_map(|array| field(array.axi()?.value)).min()
    };
    let widest = members().map(Array::element_bytes).fold(LEAST_DEFAULT_BUS_BYTES, u32::max);
    let bus_bytes = asked(|it| it.width).map_or(widest.min(MAX_BUS_BYTES), |bits| bits / 8);
    let burst = asked(|it| it.burst).unwrap_or(DEFAULT_BURST).min(PAGE_BYTES / bus_bytes);
    let outstanding = asked(|it| it.outstanding).unwrap_or(DEFAULT_OUTSTANDING);
    Bundle { name: name.to_owned(), bus_bytes, burst: 1 << burst.ilog2(), outstanding, arrays }
}
