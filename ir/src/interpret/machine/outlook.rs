//! Looks ahead, on a copy, at what a kernel that polls would do with no more input.

use super::{MAIN, Machine, State};
use crate::Direction;
use crate::interpret::{NoHost, Outlook};

/// The most steps of one look, which is enough for a poller to lose patience.
const STEPS: i64 = 20_000_000;

impl Machine<'_> {
    pub fn outlook(&self) -> Outlook {
        if self.pollers.is_empty() {
            return Outlook::Silent;
        }
        let mut copy = Machine { answers: None, ..self.clone() };
        let has_more = copy.puts_out_more();
        // A fault or an end is worth waiting for, too.
        if copy.fuel >= 0 && (copy.has_ended() || copy.is_interrupted()) {
            return Outlook::Late;
        }
        match has_more {
            false => Outlook::Silent,
            true if copy.fuel < 0 || copy.puts_out_more() => Outlook::Endless,
            true => Outlook::Late,
        }
    }

    /// Runs until every poller has lost patience, and drops what was put out.
    fn puts_out_more(&mut self) -> bool {
        self.fuel = STEPS;
        self.wake_pollers();
        // A fault shows in the process that it interrupts.
        let _ = self.run(&mut NoHost);
        let outputs = self.fifos.iter_mut().filter(|fifo| fifo.port == Some(Direction::Out));
        outputs.map(|fifo| fifo.entries.drain(..).len()).sum::<usize>() > 0
    }

    fn is_interrupted(&self) -> bool {
        self.processes.iter().any(|process| process.state == State::Ready)
    }

    pub(super) fn has_ended(&self) -> bool {
        self.processes[MAIN].state == State::Ended
    }
}
