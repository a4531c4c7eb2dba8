//! Memories and queues, built into the module that uses them.
//!
//! Each part is made first and connected later, so its outputs can be used before the logic that
//! drives its inputs exists.

mod fifo;
mod ram;

pub use fifo::Fifo;
pub use ram::{Ram, RamSpec};
