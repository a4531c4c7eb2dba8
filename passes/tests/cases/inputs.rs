//! Random inputs for a kernel.

use std::collections::HashMap;

use kerf_ir::interpret::Value;
use kerf_ir::{Direction, Int, Kernel, ParamKind, Type};
use quickcheck::{Arbitrary, Gen};

const STREAM_LENGTH: usize = 40;

/// The inputs of two calls.
pub fn random_inputs(kernel: &Kernel, seed: u64) -> [Vec<Value>; 2] {
    // Small values make good indices and bounds, and meet each other; large ones overflow.
    let limit = [None, Some(4), Some(8), Some(20)][seed as usize % 4];
    let mut source = Source { random: Gen::from_size_and_seed(100, seed), limit };
    [source.call(kernel), source.call(kernel)]
}

struct Source {
    random: Gen,
    limit: Option<u64>,
}

impl Source {
    fn call(&mut self, kernel: &Kernel) -> Vec<Value> {
        let mut sizes = HashMap::new();
        let values = kernel.params.iter().map(|param| {
            let ty = param.data.ty();
            match param.kind {
                _ if param.direction == Direction::Out => Value::Absent,
                ParamKind::Scalar(_) => Value::Scalar(self.value(ty)),
                ParamKind::Size(var) => {
                    let range = &kernel.vars[var].range;
                    let size = self.word() % (range.hi.to_u64().unwrap().min(20) + 1);
                    let size = size.max(range.lo.to_u64().unwrap());
                    sizes.insert(var, size);
                    Value::scalar(size)
                }
                ParamKind::Array(array) => {
                    let dims = kernel.arrays[array].dims.iter();
                    let count = dims.map(|dim| dim.size.map_or(dim.max, |var| sizes[&var]));
                    Value::array(self.values(ty, count.product::<u64>() as usize))
                }
                ParamKind::Stream(stream) => {
                    let lanes = 0..kernel.streams[stream].count();
                    Value::Streams(lanes.map(|_| self.values(ty, STREAM_LENGTH)).collect())
                }
            }
        });
        values.collect()
    }

    fn values(&mut self, ty: Type, count: usize) -> Vec<Int> {
        (0..count).map(|_| self.value(ty)).collect()
    }

    fn value(&mut self, ty: Type) -> Int {
        let words: Vec<u64> = match self.limit {
            Some(limit) => vec![self.word() % limit],
            None => (0..ty.width.div_ceil(64)).map(|_| self.word()).collect(),
        };
        ty.wrap(&Int::from_words(&words))
    }

    fn word(&mut self) -> u64 {
        u64::arbitrary(&mut self.random)
    }
}
