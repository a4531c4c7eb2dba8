//! Turns straight-line statements into a graph, as yet without stages.

use std::collections::BTreeMap;

use kerf_ir::design::{Bank, Fifo, Graph, Hazard, Node, NodeId, NodeKind};
use kerf_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Schedules;

type Operands = SmallVec<[NodeId; 3]>;

pub struct GraphBuilder<'a> {
    program: &'a Program,
    callees: &'a Schedules,
    kernel: &'a Kernel,
    graph: Graph,
    /// The node that gives each variable's present value.
    values: FxHashMap<VarId, NodeId>,
    /// The variables that were bound or assigned, with repeats.
    written: Vec<(VarId, Span)>,
    pure: FxHashMap<(NodeKind, Operands, Type), NodeId>,
    /// The latest store to each bank, for as long as another to the same word can join it.
    open_stores: BTreeMap<Bank, Node>,
    span: Span,
}

/// A variable's value at the end of a graph.
pub struct Final {
    pub var: VarId,
    pub value: NodeId,
    pub span: Span,
}

impl<'a> GraphBuilder<'a> {
    pub fn new(
        program: &'a Program,
        callees: &'a Schedules,
        kernel: &'a Kernel,
    ) -> GraphBuilder<'a> {
        GraphBuilder {
            program,
            callees,
            kernel,
            graph: Graph::default(),
            values: FxHashMap::default(),
            written: Vec::new(),
            pure: FxHashMap::default(),
            open_stores: BTreeMap::new(),
            span: kernel.span,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.graph.nodes.is_empty()
    }

    /// Gives the scalar outputs the values that they have when a call begins.
    pub fn begin_call(&mut self) {
        for param in &self.kernel.params {
            let ParamKind::Scalar(var) = param.kind else { continue };
            let value = match param.direction {
                Direction::In => continue,
                Direction::Out => self.constant(Int::ZERO),
                Direction::InOut => self.source(NodeKind::Input(var), var),
            };
            self.define(var, value);
        }
    }

    pub fn add(&mut self, stmt: &Stmt) {
        self.span = stmt.span;
        if stmt.lane().is_some() {
            self.close_stores();
        }
        match &stmt.kind {
            StmtKind::Let(Let { var, value }) | StmtKind::Assign(Assign { var, value }) => {
                let value = self.stored(*value, self.kernel.vars[*var].ty);
                self.define(*var, value);
            }
            StmtKind::Load(load) => self.load(load),
            StmtKind::Store(store) => self.store(store),
            StmtKind::Read(read) => {
                let kind = NodeKind::Read { fifo: self.fifo(read.lane), peek: read.peek };
                self.ask(kind, read.var, read.predicate);
            }
            StmtKind::Poll(poll) => {
                self.ask(
                    NodeKind::Poll(self.fifo(poll.lane), poll.question),
                    poll.var,
                    poll.predicate,
                );
            }
            StmtKind::Write(write) => {
                let value =
                    self.stored(write.value, self.kernel.streams[write.lane.stream].element);
                let operands = [value, self.predicate(write.predicate)];
                self.push(NodeKind::Write(self.fifo(write.lane)), &operands, Type::BOOL);
            }
            StmtKind::Call(call) => self.call_operator(call),
            StmtKind::Allocate(_) => {}
            other => unreachable!("earlier passes leave no {other:?} in straight-line code"),
        }
    }

    /// Ends the graph with a decision.
    pub fn decide(&mut self, condition: ExprId, span: Span) {
        self.span = span;
        let condition = self.predicate(Some(condition));
        self.graph.decision = Some(self.push(NodeKind::Decide, &[condition], Type::BOOL));
    }

    /// The graph, without any `Set`, and the variables that it changes.
    pub fn finish(mut self) -> (Graph, Vec<Final>) {
        self.close_stores();
        let mut finals = Vec::new();
        for (var, span) in self.written.into_iter().rev() {
            let Some(value) = self.values.remove(&var) else { continue };
            if self.graph.nodes[value].kind != NodeKind::Get(var) {
                finals.push(Final { var, value, span });
            }
        }
        finals.reverse();
        (self.graph, finals)
    }

    fn load(&mut self, load: &Load) {
        let (bank, address) = self.word(&load.access);
        self.close_store(bank);
        let array = &self.kernel.arrays[bank.array];
        let operands = [address, self.predicate(load.predicate)];
        let kind = NodeKind::Load { bank, hazard: Hazard::Scheduled };
        let request = self.push(kind, &operands, array.element);
        let value = self.receive(request, array.layout.latency);
        self.bind(load.var, value);
    }

    /// Two stores in a row to one word, as in `y[i] = 0; if c { y[i] = x; }`, take one cycle.
    fn store(&mut self, store: &Store) {
        let (bank, address) = self.word(&store.access);
        let element = self.kernel.arrays[bank.array].element;
        let mut value = self.stored(store.value, element);
        let mut predicate = self.predicate(store.predicate);

        let earlier = self.open_stores.get(&bank).map(|earlier| earlier.operands.clone());
        match earlier.filter(|earlier| earlier[0] == address) {
            Some(earlier) => {
                value = self.share(
                    NodeKind::Apply(Op::Select),
                    &[predicate, value, earlier[1]],
                    element,
                );
                predicate =
                    self.share(NodeKind::Apply(Op::Or), &[predicate, earlier[2]], Type::BOOL);
            }
            None => self.close_store(bank),
        }
        let node =
            Node::new(NodeKind::Store(bank), &[address, value, predicate], Type::BOOL, self.span);
        self.open_stores.insert(bank, node);
    }

    fn close_store(&mut self, bank: Bank) {
        if let Some(store) = self.open_stores.remove(&bank) {
            self.graph.nodes.push(store);
        }
    }

    fn close_stores(&mut self) {
        while let Some((_, store)) = self.open_stores.pop_first() {
            self.graph.nodes.push(store);
        }
    }

    fn ask(&mut self, kind: NodeKind, var: VarId, predicate: Option<ExprId>) {
        let ty = match kind {
            NodeKind::Read { fifo, .. } | NodeKind::Poll(fifo, Question::Value) => {
                self.kernel.streams[fifo.stream].element
            }
            _ => Type::BOOL,
        };
        let predicate = self.predicate(predicate);
        let value = self.push(kind, &[predicate], ty);
        self.bind(var, value);
    }

    fn call_operator(&mut self, call: &Call) {
        let callee = &self.program.kernels[call.callee];
        let (Some(var), Some(result)) = (call.result, &callee.result) else { return };

        let mut operands = Operands::new();
        for (argument, param) in call.arguments.iter().zip(&callee.params) {
            let Argument::Value(value) = argument else { unreachable!("it takes only scalars") };
            operands.push(self.stored(*value, param.data.ty()));
        }
        let latency = self.callees[call.callee].answer.expect("it is an operator").latency;
        // Sharing logic that has no register in it would make false loops.
        let is_shared = callee.kind == KernelKind::Unit && latency > 0;
        let request =
            self.share(NodeKind::Call { callee: call.callee, is_shared }, &operands, result.ty());
        let value = self.receive(request, latency);
        self.bind(var, value);
    }

    fn receive(&mut self, request: NodeId, latency: u32) -> NodeId {
        if latency == 0 {
            return request;
        }
        self.share(NodeKind::Receive { latency }, &[request], self.graph.nodes[request].ty)
    }

    fn bind(&mut self, var: VarId, value: NodeId) {
        let value = self.wrap(value, self.kernel.vars[var].ty);
        self.define(var, value);
    }

    fn define(&mut self, var: VarId, value: NodeId) {
        if !self.kernel.vars[var].name.is_empty() {
            self.graph.nodes[value].var.get_or_insert(var);
        }
        self.values.insert(var, value);
        self.written.push((var, self.span));
    }

    fn word(&mut self, access: &Access) -> (Bank, NodeId) {
        let Place::Word { bank, address } = access.place else {
            unreachable!("addresses have been lowered")
        };
        (Bank { array: access.array, index: bank }, self.value(address))
    }

    fn fifo(&self, lane: Lane) -> Fifo {
        let index = self.kernel.exprs.as_const(lane.index).and_then(Int::to_u32);
        Fifo { stream: lane.stream, index: index.expect("each FIFO has been selected") }
    }

    fn predicate(&mut self, condition: Option<ExprId>) -> NodeId {
        let Some(condition) = condition else { return self.constant(Int::ONE) };
        let value = self.value(condition);
        if self.graph.nodes[value].ty == Type::BOOL {
            return value;
        }
        let zero = self.constant(Int::ZERO);
        self.share(NodeKind::Apply(Op::Ne), &[value, zero], Type::BOOL)
    }

    fn value(&mut self, expr: ExprId) -> NodeId {
        match &self.kernel.exprs[expr] {
            Expr::Const(value) => self.constant(value.clone()),
            Expr::Var(var) => self.read(*var),
            Expr::Apply(..) => self.stored(expr, self.kernel.exprs.ty(expr)),
        }
    }

    /// An expression, wrapped to a type. Its operands are shallow, thanks to `narrow`.
    fn stored(&mut self, expr: ExprId, ty: Type) -> NodeId {
        let exprs = &self.kernel.exprs;
        let Expr::Apply(op, operands) = &exprs[expr] else {
            let value = self.value(expr);
            return self.wrap(value, ty);
        };
        let mut operands: Operands = operands.iter().map(|&operand| self.value(operand)).collect();
        let ty = if ty.holds_all(exprs.range(expr)) { exprs.ty(expr) } else { ty };
        if *op != Op::Mul || self.kernel.multiplier_limit().is_none() {
            return self.share(NodeKind::Apply(*op), &operands, ty);
        }

        // With the wide operands on one side, the shared multipliers can be narrow on the other.
        operands.sort_by_key(|&operand| std::cmp::Reverse(self.graph.nodes[operand].ty.width));
        let request = self.share(NodeKind::Multiply, &operands, ty);
        // The latency is set once all the products are known.
        self.share(NodeKind::Receive { latency: 1 }, &[request], ty)
    }

    fn wrap(&mut self, value: NodeId, ty: Type) -> NodeId {
        if let Some(constant) = self.graph.constant(value) {
            return self.constant(ty.wrap(constant));
        }
        if ty.holds_all(&self.graph.nodes[value].ty.range()) {
            return value;
        }
        self.share(NodeKind::Apply(Op::Wrap(ty)), &[value], ty)
    }

    fn read(&mut self, var: VarId) -> NodeId {
        match self.values.get(&var) {
            Some(&value) => value,
            None if self.kernel.is_input(var) => self.source(NodeKind::Input(var), var),
            None => self.source(NodeKind::Get(var), var),
        }
    }

    fn source(&mut self, kind: NodeKind, var: VarId) -> NodeId {
        let node = self.push(kind, &[], self.kernel.vars[var].ty);
        self.graph.nodes[node].var = Some(var);
        self.values.insert(var, node);
        node
    }

    fn constant(&mut self, value: Int) -> NodeId {
        let ty = Interval::point(&value).ty();
        self.share(NodeKind::Const(value), &[], ty)
    }

    fn share(&mut self, kind: NodeKind, operands: &[NodeId], ty: Type) -> NodeId {
        let key = (kind.clone(), Operands::from_slice(operands), ty);
        if let Some(&node) = self.pure.get(&key) {
            return node;
        }
        let node = self.push(kind, operands, ty);
        self.pure.insert(key, node);
        node
    }

    fn push(&mut self, kind: NodeKind, operands: &[NodeId], ty: Type) -> NodeId {
        self.graph.nodes.push(Node::new(kind, operands, ty, self.span))
    }
}
