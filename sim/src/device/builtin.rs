//! The simulator that needs no other program.
//!
//! The hierarchy is flattened, sorted so that each net follows its operands, and compiled into
//! tapes of steps on 64-bit words. Whatever the hardware leaves open is junk here, so that relying
//! on it shows: state without reset, reads out of range, and reads that collide with a write.

mod compile;
mod flat;
mod machine;
mod model;
mod wide;
mod words;

use cranelift_entity::SecondaryMap;
use kerf_ir::Int;

use self::compile::Place;
use self::machine::{Machine, Phase};
use super::{Device, DeviceError, Signal, Signals};

pub use flat::Flat;

pub struct Builtin {
    signals: Signals,
    places: SecondaryMap<Signal, Place>,
    machine: Machine,
}

impl Builtin {
    pub fn new(flat: &Flat, signals: Signals, seed: u64) -> Builtin {
        let (machine, places) = compile::compile(flat, seed);
        Builtin { signals, places, machine }
    }
}

impl Device for Builtin {
    fn signals(&self) -> &Signals {
        &self.signals
    }

    fn set(&mut self, input: Signal, value: &Int) {
        let (slots, width) = (&self.places[input].slots, self.signals[input].width);
        if let ([slot], Some(small)) = (&slots[..], value.to_i64()) {
            return self.machine.set_input(*slot, small as u64 & (u64::MAX >> (64 - width)));
        }
        for (&slot, word) in slots.iter().zip(value.to_words(width)) {
            self.machine.set_input(slot, word);
        }
    }

    fn set_reset(&mut self, asserted: bool) {
        self.machine.set_input(machine::RESET, asserted.into());
    }

    fn try_get(&mut self, signal: Signal) -> Result<Option<Int>, DeviceError> {
        let place = &self.places[signal];
        self.machine.settle(place.phase);
        Ok(Some(self.machine.value(&place.slots)))
    }

    fn tick(&mut self) -> Result<(), DeviceError> {
        self.machine.settle(Phase::Edge);
        self.machine.clock();
        Ok(())
    }
}
