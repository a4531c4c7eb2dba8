//! A RustHDL design that holds two instances of a Kerf kernel. Running it prints its Verilog.
//!
//! `gcd_block.rs` comes from `kerf package gcd.kerf --for rust-hdl`.

#[rustfmt::skip]
mod gcd_block;

use gcd_block::GcdKernel;
use rust_hdl::prelude::*;

/// The greatest common divisor of three numbers, which are held from `start` to `done`.
#[derive(Default, LogicBlock)]
struct CommonDivisor {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    pub a: Signal<In, Bits<16>>,
    pub b: Signal<In, Bits<16>>,
    pub c: Signal<In, Bits<16>>,
    pub done: Signal<Out, Bit>,
    pub divisor: Signal<Out, Bits<16>>,
    first: GcdKernel,
    second: GcdKernel,
}

impl Logic for CommonDivisor {
    #[hdl_gen]
    fn update(&mut self) {
        self.first.clk.next = self.clock.val();
        self.first.rst.next = self.reset.val();
        self.first.start.next = self.start.val();
        self.first.a.next = self.a.val();
        self.first.b.next = self.b.val();

        self.second.clk.next = self.clock.val();
        self.second.rst.next = self.reset.val();
        self.second.start.next = self.first.done.val();
        self.second.a.next = self.first.result.val();
        self.second.b.next = self.c.val();

        self.done.next = self.second.done.val();
        self.divisor.next = self.second.result.val();
    }
}

fn design() -> CommonDivisor {
    let mut design = CommonDivisor::default();
    design.connect_all();
    design
}

fn verilog() -> String {
    generate_verilog(&design()) + &GcdKernel::RECIPE.verilog()
}

fn main() {
    print!("{}", verilog());
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;

    const BENCH: &str = r#"
        module bench;
          reg clock = 0, reset = 1, start = 0;
          wire done;
          wire [15:0] divisor;
          integer edges = 0;
          top top (.clock(clock), .reset(reset), .start(start), .done(done), .divisor(divisor),
                   .a(16'd1071), .b(16'd462), .c(16'd35));
          task cycle; begin #1 clock = 1; #1 clock = 0; end endtask
          initial begin
            cycle; reset = 0; start = 1;
            cycle; start = 0;
            while (done !== 1 && edges < 1000) begin cycle; edges = edges + 1; end
            $display("%0d %0d", divisor, edges);
          end
        endmodule"#;

    /// Does in RustHDL's simulator what `BENCH` does. Gives the divisor, and the edges it took.
    fn simulated() -> (u16, usize) {
        fn cycle(design: &mut CommonDivisor) {
            for level in [false, true] {
                design.clock.next = Clock { clk: level };
                assert!(simulate(design, 100));
            }
        }

        let mut design = design();
        (design.a.next, design.b.next, design.c.next) = (1071.into(), 462.into(), 35.into());
        design.reset.next = true;
        cycle(&mut design);
        (design.reset.next, design.start.next) = (false, true);
        cycle(&mut design);
        design.start.next = false;

        let edges = (1..1000).find(|_| {
            cycle(&mut design);
            design.done.val()
        });
        (design.divisor.val().to_u16(), edges.expect("it ends"))
    }

    #[test]
    fn simulates_with_real_values() {
        assert_eq!(simulated().0, 7);
    }

    #[test]
    fn can_be_handed_to_a_test_bench_on_another_thread() {
        let mut simulation = Simulation::<CommonDivisor>::new();
        simulation.add_clock(5, |design| design.clock.next = !design.clock.val());
        simulation.add_testbench(|mut sim| {
            let mut x = sim.init()?;
            (x.a.next, x.b.next, x.c.next) = (84.into(), 126.into(), 30.into());
            (x.reset.next, x.start.next) = (true, true);
            wait_clock_cycle!(sim, clock, x);
            x.reset.next = false;
            x = sim.watch(|x| x.done.val(), x)?;
            sim_assert_eq!(sim, x.divisor.val(), 6, x);
            sim.done(x)
        });
        simulation.run(Box::new(design()), 10_000).unwrap();
    }

    #[kerf_testkit::needs(iverilog)]
    #[test]
    fn its_verilog_gives_the_same_value_in_the_same_cycle() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("all.v"), verilog() + BENCH).unwrap();
        let run = |program, argument| {
            let output = Command::new(program).arg(argument).current_dir(&folder).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8(output.stdout).unwrap()
        };
        run("iverilog", "all.v");
        assert_eq!(run("vvp", "a.out").trim(), format!("7 {}", simulated().1));
    }
}
