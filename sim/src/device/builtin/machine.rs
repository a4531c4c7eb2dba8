//! The words of a running design, and the steps that compute them.

use kerf_ir::Int;
use smallvec::SmallVec;

use super::model::Evaluator;
use super::wide::Wide;

/// The position of a word. Its bits above the width of its net are zero.
pub type Slot = u32;

/// The words of a net, lowest first.
pub type Slots = SmallVec<[Slot; 2]>;

/// Holds 1 during reset.
pub const RESET: Slot = 0;

const OUT_OF_RANGE: u64 = 0xA5C3_96E1_5A3C_691B;

/// When logic is computed. Each phase has a tape, which may use the results of those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// It depends on state alone, and is computed once in a cycle.
    #[default]
    State,
    /// It leads from inputs to a signal, and is computed whenever that is read after they change.
    Inputs,
    /// It leads from inputs to state alone, and is computed once, just before the edge.
    Edge,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub code: Code,
    /// How many high bits of the result to clear.
    pub spare: u8,
    pub out: Slot,
    pub a: Slot,
    pub b: Slot,
    /// A slot for `Mux`; for other steps, a number.
    pub c: u32,
}

#[derive(Clone, Copy)]
pub enum Code {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    Eq,
    Lt,
    LtSigned,
    Shl,
    Shr,
    ShrSigned,
    /// `a` if slot `c` is not zero, else `b`.
    Mux,
    /// `a >> c`.
    Extract,
    /// `a | b << c`.
    Insert,
    /// `a`, with its top `c` bits replaced by the one below them.
    SignExtend,
    /// Word `a` of plane `c`.
    Read,
    /// The wide cell numbered `c`.
    Wide,
    /// The model numbered `c`.
    Model,
}

/// One word of a register.
pub struct Latch {
    pub out: Slot,
    pub next: Slot,
    pub enable: Slot,
}

/// One word of a write port.
pub struct Store {
    pub plane: u32,
    pub enable: Slot,
    pub address: Slot,
    pub data: Slot,
}

#[derive(Default)]
pub struct Machine {
    pub words: Vec<u64>,
    /// A memory has a plane for each 64 bits of its width.
    pub planes: Vec<Vec<u64>>,
    pub tapes: [Vec<Step>; 3],
    pub wide: Vec<Wide>,
    pub models: Vec<Evaluator>,
    pub latches: Vec<Latch>,
    pub resets: Vec<(Slot, u64)>,
    pub stores: Vec<Store>,
    /// How many tapes are up to date.
    settled: usize,
    sampled: Vec<u64>,
}

impl Machine {
    pub fn set_input(&mut self, slot: Slot, word: u64) {
        if std::mem::replace(&mut self.words[slot as usize], word) != word {
            self.settled = self.settled.min(Phase::Inputs as usize);
        }
    }

    pub fn value(&self, slots: &[Slot]) -> Int {
        let word = |&slot: &Slot| self.words[slot as usize];
        match slots {
            [slot] => Int::from(word(slot)),
            _ => Int::from_words(&slots.iter().map(word).collect::<Vec<_>>()),
        }
    }

    /// Brings the logic of this phase up to date.
    pub fn settle(&mut self, phase: Phase) {
        while self.settled <= phase as usize {
            let tape = &self.tapes[self.settled];
            run(tape, &mut self.words, &self.planes, &self.wide, &mut self.models);
            self.settled += 1;
        }
    }

    /// Updates all state at once, from settled logic.
    pub fn clock(&mut self) {
        let words = &mut self.words[..];
        for store in self.stores.iter().filter(|store| words[store.enable as usize] != 0) {
            let plane = &mut self.planes[store.plane as usize];
            if let Some(word) = plane.get_mut(words[store.address as usize] as usize) {
                *word = words[store.data as usize];
            }
        }

        let sample = |latch: &Latch| {
            let source = if words[latch.enable as usize] != 0 { latch.next } else { latch.out };
            words[source as usize]
        };
        self.sampled.clear();
        self.sampled.extend(self.latches.iter().map(sample));
        for (latch, &word) in self.latches.iter().zip(&self.sampled) {
            words[latch.out as usize] = word;
        }

        if words[RESET as usize] != 0 {
            self.resets.iter().for_each(|&(slot, word)| words[slot as usize] = word);
        }
        self.settled = 0;
    }
}

fn run(
    tape: &[Step],
    words: &mut [u64],
    planes: &[Vec<u64>],
    wide: &[Wide],
    models: &mut [Evaluator],
) {
    for step in tape {
        let (a, b, c) = (words[step.a as usize], words[step.b as usize], step.c);
        let result = match step.code {
            Code::And => a & b,
            Code::Or => a | b,
            Code::Xor => a ^ b,
            Code::Add => a.wrapping_add(b),
            Code::Sub => a.wrapping_sub(b),
            Code::Mul => a.wrapping_mul(b),
            Code::Eq => u64::from(a == b),
            Code::Lt => u64::from(a < b),
            Code::LtSigned => u64::from((a as i64) < (b as i64)),
            Code::Shl => a.unbounded_shl(b as u32),
            Code::Shr => a.unbounded_shr(b as u32),
            Code::ShrSigned => (a as i64).unbounded_shr(b as u32) as u64,
            Code::Mux => std::hint::select_unpredictable(words[c as usize] != 0, a, b),
            Code::Extract => a >> c,
            Code::Insert => a | b << c,
            Code::SignExtend => ((a << c) as i64 >> c) as u64,
            Code::Read => planes[c as usize].get(a as usize).copied().unwrap_or(OUT_OF_RANGE),
            Code::Model => {
                models[c as usize].run(words);
                continue;
            }
            Code::Wide => {
                wide[c as usize].run(words);
                continue;
            }
        };
        words[step.out as usize] = result & (u64::MAX >> step.spare);
    }
}
