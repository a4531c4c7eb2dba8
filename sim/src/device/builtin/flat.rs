//! The whole hierarchy as one graph, sorted so that each node follows its operands.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use kerf_hdl::netlist::{Cell, Direction, Memory, MemoryId, Model, Module, Net, NetData, Netlist};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::device::{DeviceError, Signal, Signals};

/// One net of one instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(u32);
entity_impl!(Node);

/// The top, or an instance under it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(u32);
entity_impl!(Scope);

pub struct Flat<'a> {
    scopes: PrimaryMap<Scope, ScopeData<'a>>,
    nodes: PrimaryMap<Node, NodeData>,
    /// The nodes that some signal depends on, now or in a later cycle.
    pub order: Vec<Node>,
    pub signals: Vec<(Signal, Node)>,
}

struct ScopeData<'a> {
    module: &'a Module,
    first_node: Node,
    /// In the order of the module's instances.
    children: Vec<Scope>,
}

struct NodeData {
    scope: Scope,
    /// The node on the other side of the port that drives this one.
    source: Option<Node>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Visit {
    #[default]
    Unseen,
    Entered,
    Done,
}

impl<'a> Flat<'a> {
    pub fn of(netlist: &'a Netlist, signals: &Signals) -> Result<Flat<'a>, DeviceError> {
        let (scopes, nodes) = (PrimaryMap::new(), PrimaryMap::new());
        let mut flat = Flat { scopes, nodes, order: Vec::new(), signals: Vec::new() };
        let top = flat.instantiate(netlist, netlist.top());
        for (signal, data) in signals.iter() {
            let scope = data.path.iter().fold(top, |at, id| flat.scopes[at].children[id.index()]);
            flat.signals.push((signal, flat.node(scope, data.net)));
        }
        flat.sort()?;
        Ok(flat)
    }

    pub fn node(&self, scope: Scope, net: Net) -> Node {
        Node::new(self.scopes[scope].first_node.index() + net.index())
    }

    pub fn scope(&self, node: Node) -> Scope {
        self.nodes[node].scope
    }

    pub fn data(&self, node: Node) -> &'a NetData {
        let scope = &self.scopes[self.scope(node)];
        &scope.module[Net::new(node.index() - scope.first_node.index())]
    }

    pub fn model(&self, node: Node) -> &'a Model {
        self.scopes[self.scope(node)].module.model.as_ref().expect("its module has a model")
    }

    pub fn memory(&self, scope: Scope, memory: MemoryId) -> &'a Memory {
        &self.scopes[scope].module.memories[memory]
    }

    /// The nodes that it depends on within a cycle. Of the ports, only the top's inputs have none.
    pub fn operands(&self, node: Node) -> SmallVec<[Node; 4]> {
        if let Some(source) = self.nodes[node].source {
            return smallvec![source];
        }
        let nets = self.data(node).cell.operands();
        nets.into_iter().map(|net| self.node(self.scope(node), net)).collect()
    }

    fn instantiate(&mut self, netlist: &'a Netlist, module: &'a Module) -> Scope {
        let first_node = self.nodes.next_key();
        let scope = self.scopes.push(ScopeData { module, first_node, children: Vec::new() });
        for _ in module.nets.keys() {
            self.nodes.push(NodeData { scope, source: None });
        }
        for instance in module.instances.values() {
            let inner = &netlist.modules[instance.module];
            let child = self.instantiate(netlist, inner);
            self.scopes[scope].children.push(child);
            for (port, &net) in inner.ports.iter().zip(&instance.connections) {
                let (inside, outside) = (self.node(child, port.net), self.node(scope, net));
                match port.direction {
                    Direction::Input => self.nodes[inside].source = Some(outside),
                    Direction::Output => self.nodes[outside].source = Some(inside),
                }
            }
        }
        scope
    }

    fn sort(&mut self) -> Result<(), DeviceError> {
        let mut visits = SecondaryMap::new();
        let mut memories = FxHashSet::default();
        for (_, node) in self.signals.clone() {
            self.place(node, &mut visits)?;
        }

        // State brings in the logic that feeds it, which may bring in more state.
        let mut position = 0;
        while let Some(&node) = self.order.get(position) {
            let scope = self.scope(node);
            let feeding: SmallVec<[Net; 4]> = match self.data(node).cell {
                Cell::Register(ref register) => smallvec![register.enable, register.next],
                Cell::Read(memory, _) if memories.insert((scope, memory)) => {
                    let writes = &self.memory(scope, memory).writes;
                    writes.iter().flat_map(|port| [port.enable, port.address, port.data]).collect()
                }
                _ => smallvec![],
            };
            for net in feeding {
                self.place(self.node(scope, net), &mut visits)?;
            }
            position += 1;
        }
        Ok(())
    }

    /// Adds a node to the order, after whichever of its operands are not there yet.
    fn place(
        &mut self,
        root: Node,
        visits: &mut SecondaryMap<Node, Visit>,
    ) -> Result<(), DeviceError> {
        let mut pending: SmallVec<[(Node, bool); 16]> = smallvec![(root, false)];
        while let Some((node, operands_done)) = pending.pop() {
            match visits[node] {
                Visit::Unseen => {
                    visits[node] = Visit::Entered;
                    pending.push((node, true));
                    pending.extend(self.operands(node).into_iter().map(|node| (node, false)));
                }
                Visit::Entered if operands_done => {
                    visits[node] = Visit::Done;
                    self.order.push(node);
                }
                Visit::Entered => return Err(self.describe_loop(node, &pending)),
                Visit::Done => {}
            }
        }
        Ok(())
    }

    fn describe_loop(&self, start: Node, pending: &[(Node, bool)]) -> DeviceError {
        let entered = pending.iter().filter(|(_, is_entered)| *is_entered).map(|&(node, _)| node);
        let describe = |node: Node| {
            let module = &self.scopes[self.scope(node)].module.name;
            format!("`{module}.{}`", self.data(node).name.as_deref().unwrap_or("(unnamed)"))
        };
        let nets = entered.skip_while(|&node| node != start).map(describe).collect();
        DeviceError::CombinationalLoop { nets }
    }
}
