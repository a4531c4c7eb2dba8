//! Compiles loops, and the jumps out of them.

use super::{Compiler, steps};
use crate::interpret::code::*;
use crate::*;

/// A loop whose body is being compiled.
pub struct OpenLoop {
    label: Label,
    /// The arrays for which it promises `independent`.
    watched: Vec<ArrayId>,
    breaks: Vec<Pc>,
    continues: Vec<Pc>,
    entry: Pc,
    fuel_at_entry: Reg,
    scope: usize,
}

impl<'p> Compiler<'_, 'p> {
    pub(super) fn counted_loop(&mut self, node: &'p For) {
        // With a bit to spare, stepping the index cannot overflow.
        let roomy = Type::signed(63);
        let is_small = |bound| roomy.holds_all(self.kernel.exprs.range(bound));
        if is_small(node.start) && is_small(node.end) && roomy.holds(&node.step) {
            self.loop_on_words(node);
        } else {
            self.loop_on_wide_values(node);
        }
    }

    fn loop_on_words(&mut self, node: &'p For) {
        let (index, end) = (self.new_reg(), self.new_reg());
        self.store_in(Slot::Signed(index), node.start, Type::signed(64));
        self.store_in(Slot::Signed(end), node.end, Type::signed(64));
        self.code.vars[node.index] = Some(Slot::Signed(index));
        let (low, high) = if node.step.is_negative() { (end, index) } else { (index, end) };
        let runs = self.binary(Instr::Lt, low, high);
        let skip = self.emit(Instr::JumpIfZero(runs, 0));

        let body = self.open_loop(&node.info, &node.body);
        self.land_continues();
        let step = self.constant(low_word(&node.step));
        self.emit(Instr::Next { index, step, end, body, steps: steps(&node.body) });
        self.close_loop(&node.info);
        self.land(skip);
    }

    fn loop_on_wide_values(&mut self, node: &'p For) {
        let [index, end] = [node.start, node.end].map(|bound| {
            let (result, value) = (self.wide_constant(&Int::ZERO), self.exact(bound));
            self.act(Action::Copy { result, value });
            result
        });
        self.code.vars[node.index] = Some(index);
        let is_over = if node.step.is_negative() { [index, end] } else { [end, index] };
        let until = self.new_reg();
        self.apply_wide(Op::Le, Slot::Signed(until), &is_over);
        let skip = self.emit(Instr::JumpUnlessZero(until, 0));

        let body = self.open_loop(&node.info, &node.body);
        self.land_continues();
        let step = self.wide_constant(&node.step);
        self.apply_wide(Op::Add, index, &[index, step]);
        self.apply_wide(Op::Le, Slot::Signed(until), &is_over);
        self.emit(Instr::Repeat { until, body, steps: steps(&node.body) });
        self.close_loop(&node.info);
        self.land(skip);
    }

    pub(super) fn open_ended_loop(&mut self, node: &'p Loop) {
        let body = self.open_loop(&node.info, &node.body);
        let until = self.condition(node.until);
        self.emit(Instr::Repeat { until, body, steps: steps(&node.body) });

        // A `continue` does not run off the end of the body, so it passes `until` by.
        if !self.innermost().continues.is_empty() {
            let exit = self.emit(Instr::Jump(0));
            self.innermost().breaks.push(exit);
            self.land_continues();
            let never = self.constant(0);
            self.emit(Instr::Repeat { until: never, body, steps: steps(&node.body) });
        }
        self.close_loop(&node.info);
    }

    pub(super) fn break_loop(&mut self, label: Label) {
        let (depth, jump) = self.jump_out_to(label);
        self.open_loops[depth].breaks.push(jump);
    }

    pub(super) fn continue_loop(&mut self, label: Label) {
        let (depth, jump) = self.jump_out_to(label);
        self.open_loops[depth].continues.push(jump);
    }

    /// Ends the watches of the open loops from that depth inward.
    pub(super) fn unwatch_from(&mut self, depth: usize) {
        for depth in depth..self.open_loops.len() {
            let OpenLoop { label, ref watched, .. } = self.open_loops[depth];
            for array in watched.clone() {
                self.act(Action::Unwatch { array, label });
            }
        }
    }

    /// Leaves the loops inside the one with a label. Gives that one's depth, and the jump.
    fn jump_out_to(&mut self, label: Label) -> (usize, Pc) {
        let depth = self.open_loops.iter().rposition(|open| open.label == label);
        let depth = depth.expect("a jump is inside its loop");
        self.unwatch_from(depth + 1);
        (depth, self.emit(Instr::Jump(0)))
    }

    /// Compiles a loop up to the end of its body, and gives the place where an iteration begins.
    fn open_loop(&mut self, info: &'p LoopInfo, block: &'p Block) -> Pc {
        let fuel_at_entry = self.new_reg();
        let entry = self.emit(Instr::Enter(fuel_at_entry));
        let watched = self.watch(info);
        let (label, body) = (info.label, self.here());
        for &array in &watched {
            self.act(Action::NextIteration { array, label });
        }

        self.values.forget_mutable();
        self.open_loops.push(OpenLoop {
            label,
            watched,
            breaks: Vec::new(),
            continues: Vec::new(),
            entry,
            fuel_at_entry,
            scope: self.values.open_scope(),
        });
        self.statements(block);
        self.span = info.span;
        body
    }

    fn watch(&mut self, info: &'p LoopInfo) -> Vec<ArrayId> {
        let mut watched = Vec::new();
        for directive in &info.directives {
            if let LoopDirective::Independent(array) = directive.value
                && self.is_strict()
                && !watched.contains(&array)
            {
                self.code.arrays.push(array);
                self.act(Action::Watch { array, info, promise: directive.span });
                watched.push(array);
            }
        }
        watched
    }

    fn land_continues(&mut self) {
        for jump in std::mem::take(&mut self.innermost().continues) {
            self.land(jump);
        }
    }

    fn close_loop(&mut self, info: &'p LoopInfo) {
        for jump in std::mem::take(&mut self.innermost().breaks) {
            self.land(jump);
        }
        self.unwatch_from(self.open_loops.len() - 1);

        let open = self.open_loops.pop().expect("a loop is open");
        let extent = open.entry..self.here();
        self.code.loops.push(LoopCode { info, extent, fuel_at_entry: open.fuel_at_entry });
        self.values.close_scope(open.scope);
    }

    fn innermost(&mut self) -> &mut OpenLoop {
        self.open_loops.last_mut().expect("a loop is open")
    }
}
