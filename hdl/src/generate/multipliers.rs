//! The multipliers that a kernel's products share under `limit(mul = n)`.

use std::collections::BTreeMap;

use kerf_ir::design::SharedMultipliers;
use kerf_ir::{Op, Type};

use super::Scope;
use crate::netlist::{Builder, Net};
use crate::operators::{self, Value};

pub struct Multipliers<'a> {
    scope: Scope<'a>,
    units: BTreeMap<u32, Unit>,
}

struct Unit {
    /// Each user's select and operands; the first whose select is high wins.
    users: Vec<(Net, [Value; 2])>,
    product: Net,
}

impl<'a> Multipliers<'a> {
    pub fn new(scope: Scope<'a>) -> Multipliers<'a> {
        Multipliers { scope, units: BTreeMap::new() }
    }

    /// Adds a user to a unit, and returns the unit's product.
    pub fn multiply(&mut self, unit: u32, select: Net, operands: [Value; 2]) -> Value {
        let (b, result) = (self.scope.b, self.shape().result);
        let new_unit =
            || Unit { users: Vec::new(), product: b.wire(format!("product{unit}"), result.width) };
        let unit = self.units.entry(unit).or_insert_with(new_unit);
        unit.users.push((select, operands));
        Value::new(unit.product, result)
    }

    pub fn finish(self) {
        let b = self.scope.b;
        for (number, unit) in &self.units {
            b.section(format!("Shared multiplier {number}."));
            let shape = self.shape();
            let operands = [0, 1].map(|side| {
                let ty = shape.operands[side];
                let choices = unit
                    .users
                    .iter()
                    .map(|(select, operands)| (*select, operands[side].bits(b, ty.width)));
                Value::new(b.choose(choices), ty)
            });
            b.drive(unit.product, product(b, shape, operands));
        }
    }

    fn shape(&self) -> SharedMultipliers {
        self.scope.schedule.multipliers.expect("the multipliers are shared")
    }
}

fn product(b: &Builder, shape: SharedMultipliers, operands: [Value; 2]) -> Net {
    let width = shape.result.width;
    let partial = |lows: [u32; 2]| {
        let pieces = [0, 1].map(|side| piece(b, operands[side], lows[side], shape.piece_width));
        let shift = lows[0] + lows[1];
        let product = operators::build(b, Op::Mul, &pieces, Type::unsigned(width - shift));
        let product = b.delay("partial", b.high(), product);
        if shift == 0 { product } else { b.concat([product, b.constant(0, shift)]) }
    };

    let mut terms: Vec<Net> = shape.pieces().into_iter().map(partial).collect();
    while terms.len() > 1 {
        let sum = |pair: &[Net]| {
            pair.iter().copied().reduce(|x, y| b.add(x, y)).expect("there is a term")
        };
        terms = terms.chunks(2).map(|pair| b.delay("sum", b.high(), sum(pair))).collect();
    }
    terms[0]
}

/// Only the highest piece of a value has its sign.
fn piece(b: &Builder, value: Value, low: u32, most: u32) -> Value {
    let width = most.min(value.ty.width - low);
    let signed = value.ty.signed && low + width == value.ty.width;
    Value::new(b.slice(value.net, low, width), Type { signed, width })
}
