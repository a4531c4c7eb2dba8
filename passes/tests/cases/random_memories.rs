//! Random accesses to arrays with random layouts, and random stencils: no pass may change a value.
//!
//! `KERF_MEMORIES` sets how many of each are tried.

use itertools::Itertools;
use kerf_ir::interpret::Random;
use kerf_passes::PASSES;
use libtest_mimic::Failed;

use crate::reference::Reference;

const LAYOUTS: &[&str] = &[
    "",
    "",
    "",
    "#[partition(dim = 1, cyclic = 2)]",
    "#[partition(dim = 1, cyclic = 3)]",
    "#[partition(dim = 1, cyclic = 4)] #[partition(dim = 0, cyclic = 2)]",
    "#[partition(dim = 0, cyclic = 5)] #[partition(dim = 1, block = 3)]",
    "#[partition(dim = 0, block = 2)]",
    "#[partition(dim = 1, complete)]",
    "#[ports(2)]",
    "#[latency(2)]",
];

pub fn check_accesses() -> Result<(), Failed> {
    check(Writer::accesses)
}

pub fn check_stencils() -> Result<(), Failed> {
    check(Writer::stencil)
}

fn check(write: fn(&mut Writer) -> String) -> Result<(), Failed> {
    let count = std::env::var("KERF_MEMORIES").map_or(Ok(20), |text| text.parse())?;
    // What follows these passes knows nothing of indices.
    let end =
        PASSES.iter().position(|pass| pass.name == "lower-addresses").ok_or("no such pass")?;
    for seed in 0..count {
        let text = write(&mut Writer { random: Random::new(seed) });
        let outcome = Reference::new("random.kerf", &text)
            .and_then(|reference| Ok(reference.check_passes(&PASSES[..=end])??));
        outcome.map_err(|why| format!("seed {seed}:\n{text}\n{}", why.message().unwrap_or("")))?;
    }
    Ok(())
}

struct Writer {
    random: Random,
}

impl Writer {
    fn accesses(&mut self) -> String {
        let [outer, local, inner] = [(); 3].map(|()| self.pick(LAYOUTS));
        let row = self.pick(&["", "#[partition(dim = 0, cyclic = 2)]"]);
        let rows = self.pick(&["2..5", "2..n", "6..=2 step -2"]);
        let columns =
            self.pick(&["2..9", "2..n", "n / 2 + 2..9", "8..=2 step -1", "2..9 step 2", "2..i"]);
        let unroll = self.pick(&["", "", "", "#[unroll(2)]", "#[unroll(4)]"]);
        let [before, after] = [(); 2].map(|()| self.statements(1, "4"));
        let before = before + self.pick(&["", "", "a[i][1] = s;", "b[i][0] = 3; b[i][1] = s;"]);
        let (body, call) = (self.statements(5, "j"), self.call());
        format!(
            "kernel whole({inner} inout p: i8[12][12]) {{ for k in 0..11 {{ p[2][k] += p[3][k + 1]; }} }}\n\
             kernel part({row} p: i8[w <= 12], inout q: i8[12]) {{ for k in 0..w {{ q[k] -= p[k]; }} }}\n\
             kernel top(n: u3, x: u3[12], {outer} inout a: i8[12][12]) -> i8 {{\n\
             var s: i8 = 0; var m: u3 = 1; {local} var b: i8[12][12];\n\
             for i in 0..12 {{ for j in 0..12 {{ b[i][j] = a[j][i]; }} }}\n\
             for i in {rows} {{\n{before}{unroll} for j in {columns} {{\n{body}}}\n{after}{call}}}\n\
             for i in 0..12 {{ for j in 0..12 {{ s = s * 3 + b[i][j]; }} }}\n\
             return s;\n}}\n"
        )
    }

    fn call(&mut self) -> &'static str {
        let calls = [
            "whole(a);",
            "whole(b);",
            "part(a[i], a[i + 1]);",
            "part(b[1][2..7], a[i]);",
            "part(a[0], b[n]);",
        ];
        if self.random.below(3) == 0 { self.pick(&calls) } else { "" }
    }

    fn statements(&mut self, most: u64, column: &str) -> String {
        (0..=self.random.below(most)).map(|_| self.statement(column)).join("")
    }

    fn statement(&mut self, column: &str) -> String {
        let forms = [
            "P = Q + R;",
            "P = s; s += Q;",
            "s = s * 3 + P - Q;",
            "P += Q;",
            "if s > 0 { P = Q; }",
            "if s > 0 { P = Q + 1; } else { s += P; R = s; }",
            "if n > 3 { s += P; } else if s < 9 { s -= Q; P = 7; } else { R = Q; }",
            "m += 3; s ^= P;",
            "if P == 0 { JUMP; }",
        ];
        let text = self.pick(&forms).replace("JUMP", self.pick(&["break", "continue", "return s"]));
        let array = self.pick(&["a", "a", "b"]);
        let [p, q, r] = [(); 3].map(|()| self.place(array).replace('j', column));
        text.replace('P', &p).replace('Q', &q).replace('R', &r) + "\n"
    }

    fn place(&mut self, array: &str) -> String {
        let row = self.pick(&["i", "i", "i", "i", "i", "i - 1", "i + 1", "0", "j"]);
        let bases = ["j", "j", "j", "j", "j", "j", "n + 2", "10 - j", "m + 2", "x[j] + 2", "2"];
        let (base, offset) = (self.pick(&bases), self.pick(&["0", "0", "1", "-1", "-2", "2"]));
        format!("{array}[{row}][{base} + {offset}]")
    }

    fn stencil(&mut self) -> String {
        let (shape, element) = match self.random.below(6) {
            0 => ("[132]", "[r * 12 + c]"),
            1 => ("[12][11]", "[c][r]"),
            2 => ("[h <= 11][w <= 12]", "[r][c]"),
            3 => ("[2][11][12]", "[PLANE][r][c]"),
            _ => ("[11][12]", "[r][c]"),
        };
        let (height, width) = if shape.contains('h') { ("h", "w") } else { ("11", "12") };
        let rows = self.pick(&["0..6", "1..5", "0..n", "5..=0 step -1", "0..7 step 2"]);
        let columns = self.pick(&["0..6", "2..7", "0..n", "n..7", "6..=0 step -2", "0..7 step 3"]);
        let row = self.pick(&["y", "y", "2 * y", "9 - y", "y + n"]);
        let column = self.pick(&["x", "x", "2 * x", "3 * x", "x + y", "8 - x"]);
        let layout = self.pick(&["", "", "#[partition(dim = 0, cyclic = 2)]", "#[ports(4)]"]);

        let count = 1 + self.random.below(5);
        let taps = (0..count).map(|_| {
            let [down, right] = [(); 2].map(|()| self.pick(&["-1", "0", "0", "1", "2"]));
            let element = element.replace("PLANE", self.pick(&["0", "1", "z"]));
            let array = self.pick(&["image", "image", "image", "other"]);
            format!(
                "if true {{ let r = {row} + {down}; let c = {column} + {right};\n\
                 if r >= 0 && r < {height} && c >= 0 && c < {width} {{ sum = sum * 3 + {array}{element}; }} }}\n"
            )
        });
        let taps = taps.collect::<String>();
        let skip = self.pick(&["", "", "if sum % 4 == 1 { continue; }"]);
        format!(
            "kernel top(n: u3, #[reuse] {layout} image: u8{shape}, #[reuse] other: u8{}, \
             bias: u8[8], out sums: u8[8][8], out totals: u8[8]) {{\n\
             for z in 0..2 {{ for y in {rows} {{ let b = bias[y]; var total: u8 = b + z;\n\
             for x in {columns} {{ var sum: u8 = b + x;\n{taps}{skip} sums[y][x] = sum; total += sum; }}\n\
             totals[y] = total; }} }}\n}}\n",
            shape.replace(" <= 11", "").replace(" <= 12", "")
        )
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.below(choices.len() as u64) as usize]
    }
}
