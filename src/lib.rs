//! Kerf is a high-level synthesis compiler: it turns kernels into pipelined Verilog.
//!
//! This library does what `kerf build`, `run` and `sim` do, for build scripts and other tools.
//!
//! ```no_run
//! # fn main() -> Result<(), kerf_hls::Error> {
//! let output = kerf_hls::Build::new("kernels/dot.kerf").define("N", 64).clock("125MHz").compile()?;
//! output.tell_cargo();
//! output.write_to(std::env::var_os("OUT_DIR").unwrap())?;
//! # Ok(())
//! # }
//! ```

mod build;

/// The machinery of the `kerf` command, for Kerf's own tools and tests. It may change at any time.
#[doc(hidden)]
pub mod driver;

pub use build::{Build, Error, Output};
