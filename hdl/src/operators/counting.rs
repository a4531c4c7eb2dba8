//! Trees that count bits.

use itertools::Itertools;
use kerf_ir::Type;

use crate::netlist::{Builder, Net};

/// How many of the bits are high.
pub fn ones(b: &Builder, bits: impl Iterator<Item = Net>) -> Net {
    // Each partial sum goes with the most that it can be.
    let add = |(x, x_most): (Net, u64), (y, y_most): (Net, u64)| {
        let width = Type::index_for(x_most + y_most + 1).width;
        (b.add(b.resize(x, width), b.resize(y, width)), x_most + y_most)
    };
    bits.map(|bit| (bit, 1)).tree_reduce(add).expect("there is a bit").0
}

/// How many low bits come before the first high one.
pub fn zeros(b: &Builder, bits: impl Iterator<Item = Net>) -> Net {
    let mut bits = bits.collect_vec();
    // High bits at the end stop the count there.
    bits.resize((bits.len() + 1).next_power_of_two(), b.high());
    let position = first_high(b, &bits).1;
    b.concat(position)
}

/// Whether any of a power of two of bits is high, and the bits of the first one's position,
/// highest first.
fn first_high(b: &Builder, bits: &[Net]) -> (Net, Vec<Net>) {
    if let [bit] = *bits {
        return (bit, Vec::new());
    }
    let (early, late) = bits.split_at(bits.len() / 2);
    let (in_early, early_position) = first_high(b, early);
    let (in_late, late_position) = first_high(b, late);
    let mut position = vec![b.not(in_early)];
    if early.len() > 1 {
        position.push(b.mux(in_early, b.concat(early_position), b.concat(late_position)));
    }
    (b.or(in_early, in_late), position)
}
