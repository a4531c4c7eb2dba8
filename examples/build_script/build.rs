//! Compiles a kernel whenever its source changes, and tries it before the crate is built.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

const INPUTS: &str = r#"{"samples": [10, 20, 30, 44]}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
    let build = kerf_hls::Build::new("average.kerf").define("N", 4).clock("125MHz");

    let output = build.compile()?;
    output.tell_cargo();
    output.write_to(&folder)?;

    fs::write(folder.join("interpreted.json"), build.interpret(INPUTS)?)?;
    fs::write(folder.join("simulated.json"), build.simulate(INPUTS)?)?;
    Ok(())
}
