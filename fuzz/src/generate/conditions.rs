//! Conditions.

use super::{Choice, Generator};
use crate::Feature::*;

const CONDITIONS: &[Choice<String>] = &[
    (6, Core, Generator::comparison),
    (4, Core, Generator::low_bit),
    (3, Core, Generator::counter_test),
    (3, Core, Generator::logic),
    (1, Arrays, Generator::whole_comparison),
    (3, Numbers, Generator::number_comparison),
    (2, Records, Generator::enum_test),
];

impl Generator {
    pub(super) fn condition(&mut self) -> String {
        self.deeper(|generator| generator.choose(CONDITIONS))
    }

    fn comparison(&mut self) -> Option<String> {
        let (a, b) = self.operands();
        Some(format!("{a} {} {b}", self.dice.pick(&["<", "<=", ">", ">=", "==", "!="])))
    }

    /// Unlike most comparisons of random values, it goes both ways.
    fn low_bit(&mut self) -> Option<String> {
        Some(format!(
            "{} {} {}",
            self.small(2),
            self.dice.pick(&["<", "==", "!="]),
            self.dice.number(1..=3)
        ))
    }

    fn counter_test(&mut self) -> Option<String> {
        let counter = self.dice.recent(self.body.counters.iter())?;
        let bound = self.dice.number(counter.low..=counter.high + 1);
        Some(format!("{} {} {bound}", counter.name, self.dice.pick(&["<", ">=", "==", "!="])))
    }

    fn logic(&mut self) -> Option<String> {
        if self.body.expression_depth == 0 {
            return None;
        }
        let first = self.condition();
        Some(match self.dice.pick(&["!", "&&", "||"]) {
            "!" => format!("!({first})"),
            sign => format!("({first} {sign} {})", self.condition()),
        })
    }

    fn whole_comparison(&mut self) -> Option<String> {
        let a = self.variable(|v| v.readable && v.has_fixed_size() && v.dims.len() < 2)?;
        let b = self.variable(|v| v.readable && v.is_like(&a) && v.name != a.name)?;
        Some(format!("{} {} {}", a.name, self.dice.pick(&["==", "!="]), b.name))
    }
}
