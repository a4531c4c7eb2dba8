//! Seeded randomness, the same on every machine.

use kerf_ir::{Int, Type};

/// The generator SplitMix64.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(seed)
    }

    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    /// A number from zero up to `count`, which is left out and is not zero.
    pub fn below(&mut self, count: u64) -> u64 {
        self.word() % count
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        probability > 0.0 && (self.word() as f64) < probability * (u64::MAX as f64)
    }

    /// An unsigned number of `width` bits.
    pub fn bits(&mut self, width: u32) -> Int {
        if width <= 64 {
            return Int::from(self.word().unbounded_shr(64 - width));
        }
        let words: Vec<u64> = (0..width.div_ceil(64)).map(|_| self.word()).collect();
        Int::from_words(&words).low_bits(width)
    }

    pub fn value(&mut self, ty: Type) -> Int {
        ty.wrap(&self.bits(ty.width))
    }
}
