//! Exact running sums.
//!
//! An `accum` counts units of the least subnormal, in two's complement. The count is kept in
//! carry-save form, so that hardware can add to it in one cycle, and the bits here are the same
//! as the hardware's. From the lowest up, they are:
//!
//! - the chunks of the count, 32 bits each;
//! - for each chunk, a carry that has yet to be added to it;
//! - whether the sum has met +inf, and whether it has met -inf. A NaN counts as both.
//!
//! So all zeros is the empty sum.

use super::{Exact, Format, Number};
use crate::{Int, Type};

const CHUNK: u32 = 32;

/// The bits that a sum has beyond one term's: 32 for the number of terms, and a sign.
const HEADROOM: u32 = 33;

struct Accum {
    chunks: Int,
    carries: Int,
    has_plus_infinity: bool,
    has_minus_infinity: bool,
}

impl Format {
    /// With more exponent bits than this, an `accum` would be wider than a declared type may be.
    pub const MAX_ACCUM_EXPONENT: u32 = 11;

    /// The integer type that holds an `accum` of this format.
    pub fn accum_ty(self) -> Type {
        Type::unsigned(self.chunk_count() * (CHUNK + 1) + 2)
    }

    /// The `accum` with one more term.
    pub fn accum_add(self, accum: &Int, term: &Int) -> Int {
        let mut accum = self.unpack(accum);
        let is_finite = self.is_finite(term);
        let (is_nan, is_negative) = (self.is_nan(term), self.is_negative(term));
        accum.has_plus_infinity |= is_nan || (!is_finite && !is_negative);
        accum.has_minus_infinity |= is_nan || (!is_finite && is_negative);

        let addend = match self.decode(term) {
            Number::Finite(value) => value.in_units_of(self.least_scale()),
            _ => Int::ZERO,
        };
        accum.add(&addend, self.chunk_count());
        self.pack(accum)
    }

    /// The float nearest to an `accum`. A sum of zero is +0, as it is for floats added to +0.
    pub fn accum_round(self, accum: &Int) -> Int {
        let accum = self.unpack(accum);
        match (accum.has_plus_infinity, accum.has_minus_infinity) {
            (true, true) => self.nan(),
            (true, false) => self.infinity(false),
            (false, true) => self.infinity(true),
            (false, false) => {
                let carried = (0..self.chunk_count()).filter(|&chunk| accum.carries.bit(chunk));
                let count = carried.fold(accum.chunks, |sum, chunk| sum + Int::pow2(chunk * CHUNK));
                let count = Type::signed(self.chunk_count() * CHUNK).wrap(&count);
                self.round(&Exact::new(&count, self.least_scale()))
            }
        }
    }

    fn chunk_count(self) -> u32 {
        let greatest_term_width = (1 << self.exponent) - 2 + self.mantissa;
        (greatest_term_width + HEADROOM).div_ceil(CHUNK)
    }

    fn unpack(self, bits: &Int) -> Accum {
        let count = self.chunk_count();
        let above = bits >> (count * CHUNK);
        Accum {
            chunks: bits.low_bits(count * CHUNK),
            carries: above.low_bits(count),
            has_plus_infinity: above.bit(count),
            has_minus_infinity: above.bit(count + 1),
        }
    }

    fn pack(self, accum: Accum) -> Int {
        let count = self.chunk_count();
        let flags = Int::from(accum.has_minus_infinity) << 1 | accum.has_plus_infinity;
        (flags << count | accum.carries) << (count * CHUNK) | accum.chunks
    }
}

impl Accum {
    /// Adds chunk to chunk, and leaves each carry for the next addition.
    fn add(&mut self, addend: &Int, count: u32) {
        let width = count * CHUNK;
        let (old, addend) = (self.chunks.to_words(width), addend.to_words(width));
        let chunk_of = |words: &[u64], chunk: u32| {
            u64::from((words[chunk as usize / 2] >> (chunk % 2 * CHUNK)) as u32)
        };

        let mut words = vec![0; old.len()];
        let mut carries = 0_u128;
        for chunk in 0..count {
            let carry = u64::from(self.carries.bit(chunk));
            let sum = chunk_of(&old, chunk) + chunk_of(&addend, chunk) + carry;
            words[chunk as usize / 2] |= u64::from(sum as u32) << (chunk % 2 * CHUNK);
            carries |= u128::from(sum >> CHUNK) << (chunk + 1);
        }
        self.chunks = Int::from_words(&words);
        self.carries = Int::from(carries).low_bits(count);
    }
}
