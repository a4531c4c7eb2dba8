//! Other people's Verilog, and its models.

use kerf_testkit::needs;

use crate::support::{Scratch, run};

const ONES: &str = r#"
#[verilog("ones.v", latency = 2)]
extern fn ones<W>(a: int<W>) -> u8 {
    const TABLE: u8[4] = [0, 1, 1, 2];
    var rest = a as bits uint<W>;
    var count: u8 = 0;
    while rest != 0 { count += TABLE[rest[1:0]]; rest >>= 2; }
    return count;
}
kernel k(x: stream<i12>, out y: stream<u8>) {
    loop { y.write(ones::<12>(x.read()) + 1); }
}"#;

const ONES_VERILOG: &str = "
module ones #(parameter W = 8) (input clk, input ce, input [W-1:0] a, output reg [7:0] result);
  reg [7:0] count, first;
  integer i;
  always @* begin
    count = 0;
    for (i = 0; i < W; i = i + 1) count = count + {7'd0, a[i]};
  end
  always @(posedge clk) if (ce) begin first <= count; result <= first; end
endmodule";

/// The model reads two words in an iteration, which would earn an ordinary kernel more ports.
const ENDS: &str = r#"
#[verilog("ends.v")]
extern kernel ends(a: u8[4], out y: stream<u8>) {
    for i in 0..2 { y.write(a[i] ^ a[3 - i]); }
}
kernel k(x: u8[4], out y: stream<u8>) {
    #[partition(dim = 0, cyclic = 2)] var a: u8[4];
    for i in 0..4 { a[i] = x[i] + 1; }
    ends(a, y);
}"#;

const ENDS_VERILOG: &str = "
module ends(input clk, rst, start, output reg busy, done,
    output [1:0] a_raddr, output a_ren, input [7:0] a_rdata,
    output reg [7:0] y_tdata, output y_tvalid, input y_tready);
  reg [2:0] step;
  assign a_raddr = {step[0], step[0] ^ step[2]};
  assign a_ren = busy && !step[1];
  assign y_tvalid = busy && step[1:0] == 3;
  wire ending = y_tvalid && y_tready && step[2];
  always @(posedge clk) begin
    busy <= !rst && (busy ? !ending : start);
    done <= !rst && ending;
    if (!busy) step <= 0; else if (!y_tvalid || y_tready) step <= step + 1;
    if (step[1:0] == 1) y_tdata <= a_rdata;
    if (step[1:0] == 2) y_tdata <= y_tdata ^ a_rdata;
  end
endmodule";

fn scratch(source: &str, file: &str, verilog: &str) -> Scratch {
    let scratch = Scratch::new(source);
    scratch.write(file, verilog);
    scratch
}

fn both() -> [Scratch; 2] {
    [scratch(ONES, "ones.v", ONES_VERILOG), scratch(ENDS, "ends.v", ENDS_VERILOG)]
}

#[test]
fn the_built_in_simulator_runs_the_model_and_says_so() {
    for scratch in both() {
        let ran = scratch.kerf("sim k.kerf --with builtin --random --stall 0.4");
        ran.exits(0, &["runs the model of"]);
    }
}

#[needs(iverilog, verilator)]
#[test]
fn outside_simulators_run_the_verilog() {
    for scratch in both() {
        for simulator in ["icarus", "verilator"] {
            scratch.kerf(&format!("sim k.kerf --with {simulator} --random --stall 0.4")).succeeds();
        }
    }
}

#[needs(iverilog)]
#[test]
fn a_difference_from_the_model_is_the_fault_of_the_extern() {
    let late = scratch(&ONES.replace("latency = 2", "latency = 3"), "ones.v", ONES_VERILOG);
    late.kerf("sim k.kerf --with icarus --random").exits(1, &["`ones` differs from its model"]);
    let stuck =
        scratch(ENDS, "ends.v", &ENDS_VERILOG.replace("done <= !rst && ending", "done <= 0"));
    stuck.kerf("sim k.kerf --with icarus --random").exits(1, &["`ends` differs from its model"]);
}

#[needs(iverilog)]
#[test]
fn a_test_can_call_an_extern_itself() {
    let source = format!("{ONES} test \"minus one\" {{ assert ones::<5>(-1) == 5; }}");
    scratch(&source, "ones.v", ONES_VERILOG).kerf("test k.kerf --with icarus").succeeds();
    let wrong = ONES_VERILOG.replace("count = 0", "count = 1");
    scratch(&source, "ones.v", &wrong).kerf("test k.kerf --with icarus").exits(1, &[]);
}

#[needs(iverilog)]
#[test]
fn the_built_file_holds_the_extern_unless_a_macro_says_no() {
    let scratch = scratch(ONES, "ones.v", ONES_VERILOG);
    scratch.kerf("build k.kerf -o out").succeeds();
    run(scratch.command("iverilog").arg("out/k.v")).succeeds();
    run(scratch.command("iverilog").args(["-DKERF_NO_EXTERNS", "out/k.v", "ones.v"])).succeeds();
}

#[test]
fn verilog_that_does_not_fit_is_an_error_at_the_directive() {
    for (from, to, message) in [
        ("module ones", "module twos", "has no module `ones`"),
        ("input ce,", "", "has no port `ce`"),
        ("input ce,", "output ce,", "must have `ce` as an input"),
        ("input ce,", "input ce, rst,", "has an input `rst`"),
        ("[W-1:0]", "[W:0]", "gives `a` a width of 13, where 12 is needed"),
        ("parameter W", "parameter N", "has no parameter `W`"),
    ] {
        let scratch = scratch(ONES, "ones.v", &ONES_VERILOG.replace(from, to));
        scratch.kerf("build k.kerf -o out").exits(1, &[message, "k.kerf:2:"]);
    }
    Scratch::new(ONES).kerf("build k.kerf -o out").exits(1, &["cannot find", "k.kerf:2:"]);
}

#[test]
fn an_extern_fn_cannot_keep_state() {
    let source = ONES.replace("var count", "static var count");
    let ran = scratch(&source, "ones.v", ONES_VERILOG).kerf("build k.kerf -o out");
    ran.exits(1, &["cannot keep state"]);
}
