//! Why a device cannot be built, or cannot go on.

use std::path::{Path, PathBuf};
use std::{fmt, io};

#[derive(Debug)]
pub enum DeviceError {
    /// An outside program is not installed.
    MissingTool { tool: String, package: &'static str },
    /// An outside program failed, and said this.
    ToolFailed { tool: String, output: String },
    /// A waveform, an extern's Verilog or a working file cannot be read or written.
    File { path: PathBuf, error: io::Error },
    /// A signal that matters is X or Z.
    Unknown { signal: String },
    /// These nets depend on each other within a cycle, which is a bug in Kerf.
    CombinationalLoop { nets: Vec<String> },
}

impl DeviceError {
    /// Names the file in an error, through `map_err`.
    pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> DeviceError {
        move |error| DeviceError::File { path: path.to_path_buf(), error }
    }
}

impl fmt::Display for DeviceError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            DeviceError::MissingTool { tool, package } => write!(
                f,
                "`{tool}` is not installed, or not on the path: install it (on Debian, \
                 `apt install {package}`), or simulate `--with builtin`"
            ),
            DeviceError::ToolFailed { tool, output } => write!(f, "`{tool}` failed:\n{output}"),
            DeviceError::File { path, error } => write!(f, "{}: {error}", path.display()),
            DeviceError::Unknown { signal } => write!(f, "`{signal}` has unknown bits (X or Z)"),
            DeviceError::CombinationalLoop { nets } => {
                write!(f, "the hardware has a combinational loop through {}", nets.join(", "))
            }
        }
    }
}

impl std::error::Error for DeviceError {}
