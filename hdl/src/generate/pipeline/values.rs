//! Carries each value to the later stages that use it.
//!
//! A register that is loaded as an iteration leaves a stage keeps its value until the next one
//! does, at least an interval later. So a value needs one register for each interval that it lives.

use kerf_ir::SecondaryMap;
use kerf_ir::design::{Graph, NodeId};

use super::stages::Stages;
use crate::netlist::{Builder, Net};
use crate::operators::Value;

pub struct Values<'a> {
    b: &'a Builder,
    graph: &'a Graph,
    stages: &'a Stages,
    invariants: SecondaryMap<NodeId, bool>,
    lives: SecondaryMap<NodeId, Option<Life>>,
}

#[derive(Clone)]
struct Life {
    name: String,
    /// The value in the node's own stage.
    first: Net,
    /// The last stage in which `copies[0]` shows it. Each further copy serves for an interval.
    until: u32,
    copies: Vec<Net>,
}

impl<'a> Values<'a> {
    pub fn new(b: &'a Builder, graph: &'a Graph, stages: &'a Stages) -> Values<'a> {
        Values { b, graph, stages, invariants: graph.invariants(), lives: SecondaryMap::new() }
    }

    /// A value that is there only in its node's stage.
    pub fn define(&mut self, id: NodeId, name: String, net: Net) {
        self.define_register(id, name, net, net, self.graph.nodes[id].stage);
    }

    /// A value that is there for as long as the graph runs.
    pub fn define_stable(&mut self, id: NodeId, net: Net) {
        self.define_register(id, String::new(), net, net, u32::MAX);
    }

    /// A value that `register` holds after the node's stage, up to the stage `until`.
    pub fn define_register(
        &mut self,
        id: NodeId,
        name: String,
        first: Net,
        register: Net,
        until: u32,
    ) {
        self.b.locate(self.graph.nodes[id].span, first);
        self.lives[id] = Some(Life { name, first, until, copies: vec![register] });
    }

    pub fn is_stable(&self, id: NodeId) -> bool {
        self.lives[id].as_ref().is_some_and(|life| life.until == u32::MAX)
    }

    /// A node's value, for the iteration that is in a stage.
    pub fn at(&mut self, id: NodeId, stage: u32) -> Value {
        let Values { b, graph, stages, .. } = *self;
        let node = &graph.nodes[id];
        let life = self.lives[id].as_mut().expect("a node comes after its operands");
        if stage == node.stage {
            return Value::new(life.first, node.ty);
        }

        let intervals = stage.saturating_sub(life.until).div_ceil(graph.ii);
        let copy = if self.invariants[id] { intervals.min(1) } else { intervals } as usize;
        let section = b.present_section();
        while life.copies.len() <= copy {
            let from = life.until + (life.copies.len() as u32 - 1) * graph.ii;
            // At one iteration a cycle, a bubble may as well load the register.
            let enable = if graph.ii == 1 { stages.advances(from) } else { stages.fires(from) };
            b.resume(stages.section(from));
            let name = format!("{}_s{}", life.name, from + 1);
            let delayed = b.delay(name, enable, life.copies[life.copies.len() - 1]);
            life.copies.push(b.locate(node.span, delayed));
        }
        b.resume(section);
        Value::new(life.copies[copy], node.ty)
    }
}
