//! The registers behind AXI4-Lite. The hardware, the test bench and the host drivers all read
//! them from here.

use crate::{Direction, Kernel, ParamKind, Type};

/// The offsets of the fixed registers, and the numbers of their bits. They are those of Vitis HLS.
pub mod fixed {
    pub const CONTROL: u32 = 0x00;
    pub const GLOBAL_INTERRUPT_ENABLE: u32 = 0x04;
    pub const INTERRUPT_ENABLE: u32 = 0x08;
    /// Writing 1 to a bit toggles it.
    pub const INTERRUPT_STATUS: u32 = 0x0C;
    pub const FIRST_PARAMETER: u32 = 0x10;

    /// Set by the host, and cleared when the kernel takes it.
    pub const START: u32 = 0;
    /// Set when a call ends, and cleared by reading it.
    pub const DONE: u32 = 1;
    pub const IDLE: u32 = 2;
    /// Set when a call has taken its inputs, and cleared by reading it.
    pub const READY: u32 = 3;
    pub const AUTO_RESTART: u32 = 7;
    /// The `error` port.
    pub const ERROR: u32 = 8;
    /// The `irq` port.
    pub const INTERRUPT: u32 = 9;

    pub const DONE_INTERRUPT: u32 = 0;
    pub const READY_INTERRUPT: u32 = 1;
}

pub const COUNTER: Type = Type { width: 32, signed: false };

/// The least width of an address, without counters and with them.
const ADDRESS_BITS: u32 = 12;
const ADDRESS_BITS_WITH_COUNTERS: u32 = 20;

#[derive(Clone, Debug)]
pub struct RegisterMap {
    pub address_bits: u32,
    /// Those that follow the fixed ones, by rising offset.
    pub registers: Vec<Register>,
}

/// A value in one or more words of 32 bits, the lowest first. Bits above it read as zero.
#[derive(Clone, Debug)]
pub struct Register {
    /// It differs from every other, even if case is ignored.
    pub name: String,
    pub offset: u32,
    pub ty: Type,
    pub content: Content,
    pub is_live: bool,
}

/// What a register holds. A number is the position of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Input(usize),
    /// The byte address of an `axi` array.
    Base(usize),
    Output(usize),
    Result,
    Counter,
}

impl RegisterMap {
    pub(super) fn of(kernel: &Kernel, has_counters: bool) -> RegisterMap {
        let mut map = RegisterMap { address_bits: 0, registers: Vec::new() };
        for (position, param) in kernel.params.iter().enumerate() {
            let (name, ty) = (&param.name, param.data.ty());
            let is_live = kernel.live_params().any(|live| live.0 == position);
            match (param.kind, param.direction) {
                (ParamKind::Array(array), _) if kernel.arrays[array].axi().is_some() => {
                    let content = Content::Base(position);
                    map.add(format!("{name}_base"), Type::unsigned(64), content, false);
                }
                (ParamKind::Array(_) | ParamKind::Stream(_), _) => {}
                (_, Direction::In) => map.add(name.clone(), ty, Content::Input(position), is_live),
                (_, Direction::Out) => {
                    map.add(name.clone(), ty, Content::Output(position), is_live)
                }
                (_, Direction::InOut) => {
                    map.add(name.clone(), ty, Content::Input(position), is_live);
                    map.add(format!("{name}_out"), ty, Content::Output(position), is_live);
                }
            }
        }
        if let Some(result) = &kernel.result {
            map.add("result".to_owned(), result.ty(), Content::Result, false);
        }

        let least = if has_counters { ADDRESS_BITS_WITH_COUNTERS } else { ADDRESS_BITS };
        map.address_bits = Type::index_for(map.end().into()).width.max(least);
        map
    }

    /// Adds as many counters as the addresses have room for.
    pub fn add_counters<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) {
        let room = ((1 << self.address_bits) - self.end()) / 4;
        for name in names.into_iter().take(room as usize) {
            self.add(name.clone(), COUNTER, Content::Counter, true);
        }
    }

    /// The offset after the last register.
    pub fn end(&self) -> u32 {
        self.registers.last().map_or(fixed::FIRST_PARAMETER, |last| last.offset + 4 * last.words())
    }

    fn add(&mut self, wanted: String, ty: Type, content: Content, is_live: bool) {
        let is_free =
            |name: &String| !self.registers.iter().any(|it| it.name.eq_ignore_ascii_case(name));
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let name = [wanted.clone()].into_iter().chain(numbered).find(is_free);
        let name = name.expect("some number is free");
        self.registers.push(Register { name, offset: self.end(), ty, content, is_live });
    }
}

impl Register {
    pub fn words(&self) -> u32 {
        self.ty.width.div_ceil(32)
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.content, Content::Input(_) | Content::Base(_))
    }
}
