//! Passes for systems of kernels: externs, kernels without control, and double buffers.

mod buffers;
mod coverage;
mod externs;
mod free_running;

pub use buffers::localise_buffers;
pub use externs::prepare_externs;
pub use free_running::repeat_free_kernels;
