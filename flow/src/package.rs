//! The files that each build flow needs beside a kernel's Verilog.
//!
//! Files find each other from their own places, and every name in them is an identifier, so a
//! package works wherever it is put.

mod buses;
pub mod cocotb;
pub mod fusesoc;
pub mod litex;
pub mod quartus;
pub mod rust_hdl;
pub mod vivado;
mod xml;

use std::collections::HashSet;
use std::fmt::Display;

use kerf_ir::interface::{Interface, PortId};
use kerf_ir::{Kernel, Target};

use crate::template;

/// A compiled kernel, whose Verilog is in `STEM.v`.
pub struct Subject<'a> {
    pub stem: &'a str,
    /// As it is after the passes.
    pub kernel: &'a Kernel,
    pub interface: &'a Interface,
    pub target: Target,
}

pub struct File {
    pub name: String,
    pub text: String,
}

impl Subject<'_> {
    fn port_name(&self, port: PortId) -> &str {
        &self.interface.ports[port].name
    }

    fn file(&self, name: &str, text: &str, values: &[(&str, &dyn Display)]) -> File {
        File { name: self.fill(name, &[]), text: self.fill(text, values) }
    }

    /// The gaps `stem`, `module`, `clock` and `period` need no values.
    fn fill(&self, text: &str, values: &[(&str, &dyn Display)]) -> String {
        let period = format!("{:.3}", f64::from(self.target.clock_period) / 1e3);
        let known: [(&str, &dyn Display); 4] = [
            ("stem", &self.stem),
            ("module", &self.interface.module),
            ("clock", &self.port_name(self.interface.clock)),
            ("period", &period),
        ];
        template::fill(text, &[&known, values].concat())
    }

    /// The clock's constraint, which reads the same in XDC and in SDC.
    fn clock_constraint(&self, name: &str) -> File {
        self.file(
            name,
            "create_clock -name {{clock}} -period {{period}} [get_ports {{clock}}]\n",
            &[],
        )
    }

    /// The name of a class or a struct for the kernel, as in `DotProductKernel`.
    fn type_name(&self) -> String {
        let words = self.stem.split('_').filter(|word| !word.is_empty());
        let name: String = words.map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        match name.starts_with(|first: char| first.is_ascii_digit()) {
            true => format!("Kernel{name}"),
            false => format!("{name}Kernel"),
        }
    }
}

/// Names that differ from each other, and from the words that a language keeps.
struct Namespace(HashSet<String>);

impl Namespace {
    fn without<'a>(words: impl IntoIterator<Item = &'a str>) -> Namespace {
        Namespace(words.into_iter().map(str::to_owned).collect())
    }

    /// Adds `_p` until the name is free, as ports do. In Python and in RustHDL a name that starts
    /// with `_` is hidden, so that gets a `p` in front.
    fn add(&mut self, wanted: &str) -> String {
        let mut name = format!("{}{wanted}", if wanted.starts_with('_') { "p" } else { "" });
        while !self.0.insert(name.clone()) {
            name += "_p";
        }
        name
    }
}
