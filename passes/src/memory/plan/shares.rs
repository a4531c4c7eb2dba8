//! Divides the ports of an array among the calls of a `dataflow` block that read it.
//!
//! Such calls cannot take turns, since one may wait on a stream for another.

use std::collections::BTreeMap;

use kerf_ir::*;

use super::needs::{KernelNeeds, Needs, ports_at_once};

#[derive(Default)]
pub struct Shares {
    /// The ports that the calls still to come want of each array.
    wanted: BTreeMap<ArrayId, u32>,
    taken: BTreeMap<ArrayId, u32>,
}

impl Shares {
    pub fn of(
        program: &Program,
        needs: &PrimaryMap<KernelId, KernelNeeds>,
        calls: &Block,
    ) -> Shares {
        Shares { wanted: ports_at_once(program, needs, calls), taken: BTreeMap::new() }
    }

    /// Cuts the layout of a parameter that reads an array down to its share, if one is left.
    pub fn cut(&self, id: ArrayId, array: &Array, needs: &Needs, layout: Layout) -> Option<Layout> {
        let Some(&wanted) = self.wanted.get(&id) else { return Some(layout) };
        let left = array.layout.ports.count() - self.taken.get(&id).copied().unwrap_or(0);
        let share = match &needs.request.ports {
            Some(ports) => ports.value.count(),
            None => (left * needs.least_ports() / wanted).max(1),
        };
        let ports = match layout.ports {
            Ports::Read(_) => Ports::Read(share),
            Ports::ReadWrite(_) => Ports::ReadWrite(share),
        };
        (share <= left).then_some(Layout { ports, ..layout })
    }

    pub fn take(&mut self, id: ArrayId, needs: &Needs, layout: &Layout) {
        if let Some(wanted) = self.wanted.get_mut(&id) {
            *wanted -= needs.least_ports();
            *self.taken.entry(id).or_default() += layout.ports.count();
        }
    }

    /// The error for an array that cannot be copied, if it is for want of ports.
    pub fn shortage(&self, id: ArrayId, array: &Array, call: Span) -> Option<Diagnostic> {
        let (name, count) = (&array.name, array.layout.ports.count());
        let wanted = self.wanted.get(&id)? + self.taken.get(&id)?;
        (wanted > count).then(|| {
            Diagnostic::error(format!("`{name}` has too few ports for the calls that read it"))
                .label(call, format!("this runs with the others, and together they need {wanted}"))
                .label(array.span, format!("it has {count}"))
                .hint(format!("give it `#[ports({wanted})]`"))
        })
    }
}
