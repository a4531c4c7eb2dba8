//! Random loop nests under random directives: each is refused, or computes what it did before.
//!
//! `KERF_NESTS` sets how many are tried.

use kerf_passes::PASSES;
use libtest_mimic::Failed;
use quickcheck::Gen;

use crate::reference::Reference;

const INDICES: [&str; 3] = ["i", "j", "k"];

pub fn check() -> Result<(), Failed> {
    let count = std::env::var("KERF_NESTS").map_or(Ok(40), |text| text.parse())?;
    let mut accepted = 0;
    for seed in 0..count {
        let text = Writer { random: Gen::from_size_and_seed(10, seed) }.kernel();
        let outcome = Reference::new("nest.kerf", &text).and_then(|it| it.check_passes(PASSES));
        let explain =
            |why: Failed| format!("seed {seed}:\n{text}\n{}", why.message().unwrap_or(""));
        accepted += u64::from(outcome.map_err(explain)?.is_ok());
    }
    if accepted < count / 3 {
        return Err(format!("only {accepted} of {count} nests were accepted").into());
    }
    Ok(())
}

struct Writer {
    random: Gen,
}

impl Writer {
    fn kernel(&mut self) -> String {
        let depth = *self.random.choose(&[1, 2, 2, 3]).unwrap();
        let mut nests = self.nest(0, depth);
        if self.pick(&["", "", "", "fuse"]) == "fuse" {
            nests = format!("#[fuse] {nests}{}", self.nest(0, 1));
        }
        format!(
            "kernel nest(n: u3, x: u3[12], inout a: i8[12][12], inout b: i8[12][12]) -> i16 {{\n\
             var total: i16 = 0;\n{nests}return total;\n}}\n"
        )
    }

    fn nest(&mut self, level: usize, depth: usize) -> String {
        let (index, outer) = (INDICES[level], level.checked_sub(1).map_or("n", |it| INDICES[it]));
        let ranges = [
            "0..4",
            "1..6",
            "0..7",
            "0..n",
            "n..8",
            "7..=1 step -2",
            "1..8 step 3",
            "0..OUT",
            "0..x[OUT]",
        ];
        let range = self.pick(&ranges).replace("OUT", outer);
        let directive = self.directive(level, depth);

        let mut body = format!("var s{level}: i8 = {};\n", self.element(level));
        body += &self.statement(level);
        if level + 1 < depth {
            let condition =
                self.pick(&["true", "true", "true", "n != 2", "x[IN] > 1"]).replace("IN", index);
            body += &format!("if {condition} {{\n{}}}\n", self.nest(level + 1, depth));
        }
        body += &self.statement(level);
        format!("{directive} for {index} in {range} {{\n{body}}}\n")
    }

    fn directive(&mut self, level: usize, depth: usize) -> String {
        let single =
            ["", "", "", "", "unroll(2)", "unroll(3)", "unroll", "split(3)", "vectorize(2)"];
        let nested =
            ["", "interleave(3)", "tile(i = 2, j = 3)", "reorder(j, i)", "unroll(2)", "split(2)"];
        let deep = [
            "reorder(i, k, j)",
            "reorder(k, j, i)",
            "tile(i = 3, j = 2, k = 2)",
            "interleave(2)",
            "unroll(2)",
        ];
        match self.pick([&single[..], &nested, &deep][if level == 0 { depth - 1 } else { 0 }]) {
            "" => String::new(),
            directive => format!("#[{directive}]"),
        }
    }

    fn statement(&mut self, level: usize) -> String {
        let own = format!("s{}", self.random.choose(&[level, level.saturating_sub(1), 0]).unwrap());
        let (value, place) = (self.element(level), self.place(level));
        match self
            .pick(&["", "", "", "", "set", "set", "add", "own", "own", "own", "sum", "if", "jump"])
        {
            "set" => format!("{place} = {own} + {value};\n"),
            "add" => format!("{place} += {own};\n"),
            "own" => format!("{own} = {own} {} {value};\n", self.pick(&["+", "* 3 -", "^"])),
            "sum" => format!("total += {own} * n;\n"),
            "if" => format!("if {value} > 2 {{ total -= {own}; }}\n"),
            "jump" => format!("if {value} == 3 {{ {}; }}\n", self.pick(&["break", "continue"])),
            _ => String::new(),
        }
    }

    fn element(&mut self, level: usize) -> String {
        match self.pick(&["x", "x", "b", "place"]) {
            "x" => format!("x[{}]", self.index(level)),
            "b" => format!("b[{}][{}]", self.index(level), self.index(level)),
            _ => self.place(level),
        }
    }

    fn place(&mut self, level: usize) -> String {
        match self.pick(&["plain", "plain", "any"]) {
            "plain" => format!("a[i][{}]", INDICES[level.min(1)]),
            _ => format!(
                "{}[{}][{}]",
                self.pick(&["a", "a", "b"]),
                self.index(level),
                self.index(level)
            ),
        }
    }

    fn index(&mut self, level: usize) -> String {
        let index = self.pick(&INDICES[..=level]);
        self.pick(&["I", "I", "I", "I + 1", "I + 2", "8 - I", "n", "x[I]"]).replace('I', index)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.random.choose(choices).unwrap()
    }
}
