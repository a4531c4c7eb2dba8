//! What the simplifier saves after synthesis, and the commands that show its rules.

use kerf_testkit::needs;

use crate::cells::Cells;
use crate::support::{Scratch, run};

#[needs(yosys)]
#[test]
fn a_cancelled_sum_takes_no_carry_chain() {
    let cells = Cells::of("kernel k(a: u32, b: u32) -> u32 { return (a + b) - b; }");
    assert_eq!(cells.count("CARRY"), 0);
}

#[needs(yosys)]
#[test]
fn the_low_byte_of_a_product_takes_at_most_one_dsp() {
    let cells = Cells::of("kernel k(a: u32, b: u32) -> u8 { return (a * b)[7:0]; }");
    assert!(cells.count("DSP") <= 1, "{}", cells.table);
}

#[needs(yosys)]
#[test]
fn a_known_remainder_is_a_constant() {
    let cells = Cells::of("kernel k(a: u32) -> u32 { return (4 * a + 2) % 4; }");
    let constant = Cells::of("kernel k(a: u32) -> u32 { return 2; }");
    for cell in ["LUT", "FD", "CARRY", "DSP"] {
        assert_eq!(cells.count(cell), constant.count(cell), "{}", cells.table);
    }
}

#[needs(yosys)]
#[test]
fn a_tenth_takes_under_120_luts_and_no_dsp() {
    let cells = Cells::of("kernel k(x: u16) -> u16 { return x / 10; }");
    assert!((1..120).contains(&cells.count("LUT")) && cells.count("DSP") == 0, "{}", cells.table);
}

#[test]
fn rules_are_shown_as_they_fire() {
    let scratch = Scratch::new("kernel k(a: u32, b: u32) -> u32 { return (a + b) - b; }");
    let ran = scratch.kerf("ir k.kerf --after simplify --trace-rules");
    ran.exits(0, &["sub_cancel: (x + y) - y => x"]);
}

#[needs(z3)]
#[test]
fn each_rule_is_proved_for_all_integers_or_up_to_a_width() {
    let printed = Scratch::new("").kerf("prove --rules").succeeds().stdout;
    assert!(printed.contains("sub_cancel: holds for all integers"), "{printed}");
    assert!(printed.contains("xor_cancel: holds up to 64 bits"), "{printed}");
}

#[test]
fn proving_without_z3_says_how_to_get_it() {
    let scratch = Scratch::new("");
    let mut command = scratch.kerf_command();
    run(command.args(["prove", "--rules"]).env("PATH", scratch.path("empty")))
        .exits(3, &["apt install z3"]);
}
