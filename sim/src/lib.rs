//! Simulates Kerf's hardware, and reads and writes its data.

pub mod bench;
pub mod data;
pub mod device;
