//! Arrays in hardware, in the forms from which synthesis tools infer memories.

use std::sync::Arc;

use kerf_ir::{Int, Storage};

use crate::netlist::{Builder, Memory, MemoryId, Net};

#[derive(Clone, Debug, Default)]
pub struct RamSpec {
    pub name: String,
    pub width: u32,
    pub depth: u64,
    /// The cycles from a read's address to its data.
    pub latency: u32,
    pub storage: Option<Storage>,
    /// One value for each word. A memory that has them and is never written is a ROM.
    pub contents: Option<Arc<[Int]>>,
    /// Whether reset restores the contents.
    pub reset: bool,
}

/// An array with a port for each call of [`Ram::read`], [`Ram::write`] or [`Ram::access`].
///
/// A read out of range gives junk. With latency 0, reads see the words as they are before the
/// edge, and the last of several writes to a word wins. With more, a read of a word that is written
/// at the same edge gives junk, and so do two writes to it.
pub struct Ram {
    spec: RamSpec,
    words: Words,
    sweep: Option<Sweep>,
}

enum Words {
    Memory(MemoryId),
    Registers(Vec<Net>),
}

/// Writes the first contents back after reset, a word a cycle, as no RAM has a reset of its own.
struct Sweep {
    active: Net,
    address: Net,
    data: Net,
}

impl Ram {
    pub fn new(b: &Builder, spec: RamSpec) -> Ram {
        let restored = spec.contents.as_ref().filter(|_| spec.reset);
        let in_registers = spec.storage.map_or(spec.latency == 0, |s| s == Storage::Registers);
        if let Some(contents) = restored.filter(|_| in_registers) {
            let register = |(index, value): (usize, &Int)| {
                b.register(format!("{}_{index}", spec.name), spec.width, Some(value.clone()))
            };
            let words = Words::Registers(contents.iter().enumerate().map(register).collect());
            return Ram { spec, words, sweep: None };
        }

        let memory = Memory {
            name: spec.name.clone(),
            width: spec.width,
            depth: spec.depth,
            contents: spec.contents.clone(),
            storage: spec.storage,
            collision_free: spec.latency > 0,
            ..Memory::default()
        };
        let sweep = restored.map(|contents| Sweep::new(b, &memory, contents));
        Ram { words: Words::Memory(b.memory(memory)), sweep, spec }
    }

    /// High while a RAM gets its contents back after reset, which takes a cycle for each word.
    /// **It must be neither read nor written meanwhile.** Always low for other arrays.
    pub fn restoring(&self, b: &Builder) -> Net {
        self.sweep.as_ref().map_or_else(|| b.low(), |sweep| sweep.active)
    }

    /// Adds a read port. Its data comes `latency` cycles after `enable`, which latency 0 ignores,
    /// and stays until that of the next read.
    pub fn read(&self, b: &Builder, enable: Net, address: Net) -> Net {
        let word = match &self.words {
            Words::Memory(memory) => b.read(*memory, address),
            Words::Registers(words) => b.select(address, words),
        };
        (0..self.spec.latency).fold(word, |data, stage| {
            let enable = if stage == 0 { enable } else { b.high() };
            b.delay(format!("{}_rdata", self.spec.name), enable, data)
        })
    }

    /// Adds a write port. An enabled write is in range.
    pub fn write(&self, b: &Builder, enable: Net, address: Net, data: Net) {
        self.add_write(b, enable, address, data);
    }

    /// Adds a port that, while `enable` is high, writes if `write` is high and else reads.
    pub fn access(&self, b: &Builder, enable: Net, write: Net, address: Net, data: Net) -> Net {
        // The read takes the very address net of the write, or they would be two ports.
        let address = self.add_write(b, b.and(enable, write), address, data);
        self.read(b, b.and_not(enable, write), address)
    }

    /// Returns the address that reaches the memory.
    fn add_write(&self, b: &Builder, enable: Net, address: Net, data: Net) -> Net {
        // Until reset has acted, `enable` may be junk, which must not spoil the first contents.
        let is_preloaded = self.spec.contents.is_some() && !self.spec.reset;
        let enable = if is_preloaded { b.and_not(enable, b.reset()) } else { enable };
        match (&self.words, &self.sweep) {
            (Words::Memory(memory), Some(sweep)) if b.write_count(*memory) == 0 => {
                let address = b.resize(address, b.width(sweep.address));
                let address = b.mux(sweep.active, sweep.address, address);
                let data = b.mux(sweep.active, sweep.data, data);
                b.write(*memory, b.or(sweep.active, enable), address, data);
                return address;
            }
            (Words::Memory(memory), _) => b.write(*memory, enable, address, data),
            (Words::Registers(words), _) => {
                let reached = 1 << b.width(address).min(32);
                for (index, &word) in words.iter().enumerate().take(reached) {
                    b.connect_when(word, b.and(enable, b.equals(address, index)), data);
                }
            }
        }
        address
    }
}

impl Sweep {
    fn new(b: &Builder, memory: &Memory, contents: &[Int]) -> Sweep {
        let name = |part: &str| format!("{}_{part}", memory.name);
        let active = b.register(name("restoring"), 1, Some(Int::ONE));
        let address = b.register(name("restored"), memory.address_width(), Some(Int::ZERO));
        let next = b.increment(address);
        b.connect_when(address, active, next);
        b.connect_when(active, b.equals(address, memory.depth - 1), b.low());

        if contents.iter().all(|word| *word == contents[0]) {
            return Sweep { active, address, data: b.constant(&contents[0], memory.width) };
        }
        // The ROM is read a cycle ahead, so that it can be a block RAM too.
        let rom = b.memory(Memory { name: name("initial"), storage: None, ..memory.clone() });
        let ahead = b.mux(b.reset(), b.constant(0, b.width(next)), next);
        Sweep { active, address, data: b.delay(name("word"), b.high(), b.read(rom, ahead)) }
    }
}
