//! Why a command failed, and whose fault that is.

use kerf_flow::synth;
use kerf_ir::Diagnostic;
use kerf_sim::bench;
use kerf_sim::device::DeviceError;

/// The exit status of a command that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The source, the data, a test or an expectation is wrong, or the run hit a fault.
    Input = 1,
    Usage = 2,
    /// An outside tool is missing or failed.
    Tool = 3,
    /// A bug in Kerf.
    Bug = 4,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub status: Status,
    /// Empty if all has been said already.
    pub diagnostics: Vec<Diagnostic>,
}

impl Failure {
    pub fn new(status: Status, diagnostic: Diagnostic) -> Failure {
        Failure { status, diagnostics: vec![diagnostic] }
    }

    pub fn input(message: impl Into<String>) -> Failure {
        Failure::new(Status::Input, Diagnostic::error(message))
    }

    pub fn usage(message: impl Into<String>) -> Failure {
        Failure::new(Status::Usage, Diagnostic::error(message))
    }

    pub fn bug(diagnostic: Diagnostic) -> Failure {
        Failure::new(Status::Bug, diagnostic.note("this is a bug in Kerf"))
    }

    pub fn note(mut self, text: impl Into<String>) -> Failure {
        if let Some(first) = self.diagnostics.first_mut() {
            first.notes.insert(0, text.into());
        }
        self
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::new(Status::Input, diagnostic)
    }
}

impl From<DeviceError> for Failure {
    fn from(error: DeviceError) -> Failure {
        let diagnostic = Diagnostic::error(error.to_string());
        match error {
            DeviceError::MissingTool { .. } | DeviceError::ToolFailed { .. } => {
                Failure::new(Status::Tool, diagnostic)
            }
            DeviceError::File { .. } => diagnostic.into(),
            DeviceError::Unknown { .. } | DeviceError::CombinationalLoop { .. } => {
                Failure::bug(diagnostic)
            }
        }
    }
}

impl From<bench::Error> for Failure {
    fn from(error: bench::Error) -> Failure {
        match error {
            bench::Error::Device(error) => error.into(),
            bench::Error::Wrong(diagnostic) => Failure::bug(diagnostic),
            bench::Error::Limit(diagnostic) => {
                diagnostic.hint("`--limit N` sets the most cycles that a call may take").into()
            }
        }
    }
}

impl From<synth::Error> for Failure {
    fn from(error: synth::Error) -> Failure {
        match error {
            synth::Error::Tool(diagnostic) => Failure::new(Status::Tool, diagnostic),
            synth::Error::TooBig(diagnostic) => diagnostic.into(),
        }
    }
}
