//! Whether two addresses of one iteration can be equal. When unsure, they can.
//!
//! Narrowing has made each operator wrap, so addresses are compared modulo a power of two.

use std::collections::BTreeMap;

use kerf_ir::design::{Graph, Node, NodeId, NodeKind};
use kerf_ir::{Int, Op};

/// Forms with more terms, or wider ones, are not worth following.
const MAX_TERMS: usize = 8;
const MAX_BITS: u32 = 64;

pub struct Addresses {
    forms: Vec<Form>,
}

/// A sum of multiples of nodes and a constant, whose low `bits` bits are those of a node.
#[derive(Clone)]
struct Form {
    terms: BTreeMap<NodeId, u64>,
    constant: u64,
    bits: u32,
}

impl Addresses {
    pub fn of(graph: &Graph) -> Addresses {
        let mut addresses = Addresses { forms: Vec::new() };
        if graph.nodes.values().any(|node| matches!(node.kind, NodeKind::Store(_))) {
            for (id, node) in &graph.nodes {
                let form =
                    addresses.derive(graph, node).filter(|form| form.terms.len() <= MAX_TERMS);
                addresses.forms.push(form.unwrap_or_else(|| Form::opaque(id)));
            }
        }
        addresses
    }

    /// Whether two accesses to one bank, at least one of them a store, may touch the same word.
    pub fn may_meet(&self, a: &Node, b: &Node) -> bool {
        let (a, b) = (self.form(a.operands[0]), self.form(b.operands[0]));
        let equal_bits = a.constant.wrapping_sub(b.constant).trailing_zeros();
        equal_bits >= a.bits.min(b.bits) || a.terms != b.terms
    }

    fn derive(&self, graph: &Graph, node: &Node) -> Option<Form> {
        let op = match &node.kind {
            NodeKind::Const(value) => return Some(Form::constant(value)),
            NodeKind::Apply(op) => *op,
            _ => return None,
        };
        let operand = |index: usize| self.form(node.operands[index]);
        let constant = |index: usize| graph.constant(node.operands[index]);
        let power = |exponent: u32| 1u64.checked_shl(exponent).unwrap_or(0);

        let (form, bits) = match op {
            Op::Add => (operand(0).plus(operand(1), 1), MAX_BITS),
            Op::Sub => (operand(0).plus(operand(1), u64::MAX), MAX_BITS),
            Op::Mul => (operand(0).times(low_word(constant(1)?)), MAX_BITS),
            Op::Shl => (operand(0).times(power(constant(1)?.clamp_to(MAX_BITS))), MAX_BITS),
            Op::Wrap(ty) => (operand(0).clone(), ty.width),
            Op::Concat(width) => {
                let low = Form::constant(&constant(1)?.low_bits(width));
                (low.plus(operand(0), power(width)), MAX_BITS)
            }
            _ => return None,
        };

        // A result that always fits its type loses nothing by wrapping.
        let ranges: Vec<_> = node.operands.iter().map(|&id| graph.range(id)).collect();
        let fits = node.ty.holds_all(&op.range(&ranges.iter().collect::<Vec<_>>()));
        let kept = if fits { bits } else { bits.min(node.ty.width) };
        Some(Form { bits: form.bits.min(kept), ..form })
    }

    fn form(&self, node: NodeId) -> &Form {
        &self.forms[node.as_u32() as usize]
    }
}

impl Form {
    fn opaque(node: NodeId) -> Form {
        Form { terms: BTreeMap::from([(node, 1)]), constant: 0, bits: MAX_BITS }
    }

    fn constant(value: &Int) -> Form {
        Form { terms: BTreeMap::new(), constant: low_word(value), bits: MAX_BITS }
    }

    fn times(&self, factor: u64) -> Form {
        Form::constant(&Int::ZERO).plus(self, factor)
    }

    fn plus(&self, other: &Form, factor: u64) -> Form {
        let mut sum = self.clone();
        for (&node, multiple) in &other.terms {
            let term = sum.terms.entry(node).or_default();
            *term = term.wrapping_add(multiple.wrapping_mul(factor));
        }
        sum.terms.retain(|_, multiple| *multiple != 0);
        sum.constant = sum.constant.wrapping_add(other.constant.wrapping_mul(factor));
        sum.bits = sum.bits.min(other.bits);
        sum
    }
}

fn low_word(value: &Int) -> u64 {
    value.low_bits(MAX_BITS).to_u64().expect("64 bits fit")
}
