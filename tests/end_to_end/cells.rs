//! The cells that Yosys makes of a kernel `k` for a Xilinx part.

use crate::support::{Scratch, run};

pub struct Cells {
    pub table: String,
}

impl Cells {
    pub fn of(kernel: &str) -> Cells {
        let scratch = Scratch::new(kernel);
        scratch.kerf("build k.kerf -o out").succeeds();
        Cells::of_built(&scratch)
    }

    /// For Verilog that is already in the folder `out`.
    pub fn of_built(scratch: &Scratch) -> Cells {
        let script = "synth_xilinx -flatten -top k; tee -q -o cells.txt stat";
        run(scratch.command("yosys").args(["-q", "-p", script, "out/k.v"])).succeeds();

        let cells = Cells { table: scratch.read("cells.txt") };
        assert!(cells.count("OBUF") > 0, "the table was not understood:\n{}", cells.table);
        cells
    }

    /// Yosys puts a count after its cell's name or before it, by version.
    pub fn count(&self, prefix: &str) -> u32 {
        let rows = self.table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        let rows = rows.filter(|words| words.iter().any(|word| word.starts_with(prefix)));
        rows.filter_map(|words| words.iter().find_map(|word| word.parse::<u32>().ok())).sum()
    }
}
