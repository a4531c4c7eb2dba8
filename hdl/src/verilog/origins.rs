//! Leads from a name in the Verilog back to the source.

use kerf_ir::{SecondaryMap, Span};
use rustc_hash::FxHashMap;

use super::Names;
use crate::netlist::{ModuleId, Netlist};

pub struct Origins {
    top: ModuleId,
    modules: SecondaryMap<ModuleId, Scope>,
}

#[derive(Clone, Default)]
struct Scope {
    nets: FxHashMap<String, Span>,
    instances: FxHashMap<String, ModuleId>,
}

impl Origins {
    pub fn of(netlist: &Netlist) -> Origins {
        let all_names = Names::of(netlist);
        let mut modules = SecondaryMap::new();
        for (id, module) in &netlist.modules {
            let names = &all_names[id];
            let nets = (module.nets.iter())
                .filter_map(|(net, data)| Some((names.nets[net].clone()?, data.span)));
            let instances = (module.instances.iter())
                .map(|(id, instance)| (names.instances[id].clone(), instance.module));
            modules[id] = Scope { nets: nets.collect(), instances: instances.collect() };
        }
        Origins { top: netlist.top_id(), modules }
    }

    /// The place of a net such as `filter.sum`, if the Verilog has that net. Control logic has the
    /// empty span.
    pub fn find(&self, path: &str) -> Option<Span> {
        let mut names = path.split('.');
        let (net, mut scope) = (names.next_back()?, &self.modules[self.top]);
        for instance in names {
            scope = &self.modules[*scope.instances.get(instance)?];
        }
        scope.nets.get(net).copied()
    }
}
