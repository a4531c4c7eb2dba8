//! Kerf with RustHDL, both ways.
//!
//! - `kerf package --for rust-hdl` writes a block that is made of a [`Recipe`] and a [`Model`].
//! - [`extern_verilog`] turns a block into the Verilog of an `extern`.

mod model;
mod recipe;

use rust_hdl::prelude::{Block, ModuleDefines, check_all};

pub use model::{Model, Wire};
pub use recipe::Recipe;

/// The Verilog of a block, as the module `name`. Its signals must be named as the extern's ports.
///
/// # Panics
/// If RustHDL finds fault with the block, as its own `generate_verilog` does.
pub fn extern_verilog(mut block: impl Block, name: &str) -> String {
    block.connect_all();
    check_all(&block).unwrap_or_else(|error| panic!("RustHDL refuses `{name}`: {error:?}"));
    let mut modules = ModuleDefines::default();
    block.accept(name, &mut modules);
    modules.defines()
}
