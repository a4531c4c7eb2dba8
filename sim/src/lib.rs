//! Simulates Kerf's hardware, and reads and writes its data.

pub mod device;
