// The kernel `gcd` as a RustHDL block. Written by Kerf.

use kerf_rust_hdl::{Model, Recipe};
use rust_hdl::prelude::*;

#[allow(non_snake_case)]
#[derive(Default, LogicBlock)]
pub struct GcdKernel {
    pub clk: Signal<In, Clock>,
    pub rst: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    pub busy: Signal<Out, Bit>,
    pub done: Signal<Out, Bit>,
    pub result: Signal<Out, Bits<16>>,
    pub a: Signal<In, Bits<16>>,
    pub b: Signal<In, Bits<16>>,
    _model: Model,
}

impl GcdKernel {
    pub const RECIPE: Recipe = Recipe {
        files: &[
            ("gcd.kerf", "kernel gcd(a: u16, b: u16) -> u16 {\n    var x = a;\n    var y = b;\n    while x != y {\n        if x > y { x -= y; } else { y -= x; }\n    }\n    return x;\n}\n"),
        ],
        top: None,
        defines: &[],
        schedule: None,
        target: "ecp5",
        clock_ps: 10000,
        name: "gcd",
        reset_low: false,
        counters: false,
    };
}

impl Logic for GcdKernel {
    fn update(&mut self) {
        self._model.set("rst", self.rst.val());
        self._model.set("start", self.start.val());
        self._model.set("a", self.a.val());
        self._model.set("b", self.b.val());
        self._model.update(&Self::RECIPE, self.clk.pos_edge());
        self.busy.next = self._model.get("busy");
        self.done.next = self._model.get("done");
        self.result.next = self._model.get("result");
    }

    fn connect(&mut self) {
        self.busy.connect();
        self.done.connect();
        self.result.connect();
    }

    fn hdl(&self) -> Verilog {
        let pins = [
            ".clk(clk)",
            ".rst(rst)",
            ".start(start)",
            ".busy(busy)",
            ".done(done)",
            ".result(result)",
            ".a(a)",
            ".b(b)",
        ];
        let code = format!("gcd kernel$ ({});", pins.join(", "));
        Verilog::Wrapper(Wrapper { code, cores: String::new() })
    }
}
