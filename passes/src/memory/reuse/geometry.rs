//! Works out how a nest is to scan its arrays, and where in the buffers each load finds its element.
//!
//! Each loop's movement is cut into `stride` equal units, one for each iteration of the scan. Loads
//! that are a whole number of units apart share a stream of elements, at different delays. Any
//! strides give right results; the best give few streams and a short scan.

use std::collections::BTreeMap;

use itertools::Itertools;
use kerf_ir::traverse::Effects;
use kerf_ir::*;

use super::stencils::{Stencil, Tap, cannot};
use crate::analysis::affine::{Affine, AffineForms};
use crate::analysis::dependence::escaping_jump;
use crate::memory::banks::requested_bandwidth;
use crate::memory::scan::{advance, is_invariant};

const MAX_STRIDE: u64 = 64;

/// The most elements by which a window may reach back along one loop.
const MAX_DELAY: u64 = 1024;

/// The most elements of one line buffer.
const MAX_LINE: u64 = 1 << 24;

pub struct Geometry {
    /// Outermost first.
    pub axes: Vec<Axis>,
    pub feeds: Vec<Feed>,
}

/// One loop of the scan.
pub struct Axis {
    pub label: Label,
    span: Span,
    index: VarId,
    pub bounds: [Affine; 2],
    pub stride: u64,
    /// How many iterations come before the body's first.
    pub lead: u64,
    /// From this count of the loop on, no element is in range.
    pub length: u64,
}

/// The elements that one load of the scan brings, and the loads that take theirs from it.
pub struct Feed {
    pub array: ArrayId,
    pub span: Span,
    /// The element that it loads when the body first runs.
    pub first: Vec<Affine>,
    /// For each axis, how far an iteration moves it.
    pub units: Vec<Vec<Int>>,
    /// The variables of the loads, each with how many units it is behind along each axis.
    pub taps: Vec<(VarId, Vec<u64>)>,
}

impl Geometry {
    /// Gives `None` if the stencil reads no element twice as it is.
    pub fn of(
        kernel: &Kernel,
        forms: &mut AffineForms,
        stencil: &Stencil,
    ) -> Result<Option<Geometry>, Diagnostic> {
        let strides = best_strides(kernel, stencil);
        let mut feeds = feeds(stencil, &strides);
        let is_needed =
            |&depth: &usize| strides[depth] > 1 || feeds.iter().any(|it| it.reach(depth) > 0);
        let outermost = (0..strides.len()).find(is_needed);

        let nest = stencil.loops[outermost.unwrap_or(strides.len() - 1)];
        let effects = Effects::of(std::slice::from_ref(nest));
        check_taps(kernel, stencil, &effects, outermost.is_some())?;
        let Some(outermost) = outermost else { return Ok(None) };

        let depths = outermost..strides.len();
        let axes =
            depths.map(|depth| axis(kernel, forms, stencil, depth, strides[depth], &effects));
        let axes: Vec<Axis> = axes.try_collect()?;

        let at_start = |atom| {
            let axis = axes.iter().find(|axis| kernel.exprs.as_var(atom) == Some(axis.index));
            axis.map_or(Affine::unknown(atom), |axis| axis.bounds[0].clone())
        };
        for feed in &mut feeds {
            feed.first.iter_mut().for_each(|index| *index = index.expand(at_start));
            feed.units.drain(..outermost);
            feed.taps.iter_mut().for_each(|(_, delays)| _ = delays.drain(..outermost));
        }

        let mut geometry = Geometry { axes, feeds };
        geometry.measure(kernel);
        geometry.check_size(kernel)?;
        Ok(Some(geometry))
    }

    /// The head of a loop that both scan with.
    pub fn shared_loop(&self, other: &Geometry) -> Option<Span> {
        let is_shared = |axis: &&Axis| other.axes.iter().any(|it| it.label == axis.label);
        self.axes.iter().find(is_shared).map(|axis| axis.span)
    }

    /// Sets each axis's lead and length, leaving out what lies beyond the arrays' edges.
    fn measure(&mut self, kernel: &Kernel) {
        for (depth, axis) in self.axes.iter_mut().enumerate() {
            let rooms = self.feeds.iter().map(|feed| feed.room(kernel, depth)).collect_vec();
            let leads =
                self.feeds.iter().zip(&rooms).map(|(feed, room)| feed.reach(depth).min(room[0]));
            axis.lead = leads.max().unwrap_or(0);

            let ahead = rooms.iter().map(|room| room[1]).max().unwrap_or(0);
            let reached = (axis.length.max(1) - 1).saturating_mul(axis.stride);
            axis.length = ahead.min(reached).saturating_add(axis.lead + 1);
        }
    }

    fn check_size(&self, kernel: &Kernel) -> Result<(), Diagnostic> {
        let line =
            self.axes[1..].iter().fold(1, |size: u64, axis| size.saturating_mul(axis.length));
        if line > MAX_LINE {
            let cause =
                format!("a line of this nest may have {line} elements; the limit is {MAX_LINE}");
            return Err(cannot(kernel, self.feeds[0].array, self.axes[0].span, &cause)
                .hint("give the inner loops' bounds narrower types"));
        }
        match self
            .feeds
            .iter()
            .find(|feed| (0..self.axes.len()).any(|it| feed.reach(it) > MAX_DELAY))
        {
            Some(feed) => {
                let cause = format!("this window is over {MAX_DELAY} elements long");
                Err(cannot(kernel, feed.array, feed.span, &cause)
                    .hint("use `ports` or `partition`"))
            }
            None => Ok(()),
        }
    }
}

impl Feed {
    /// The greatest delay along an axis.
    fn reach(&self, depth: usize) -> u64 {
        self.taps.iter().map(|(_, delays)| delays[depth]).max().unwrap_or(0)
    }

    /// At most how many units lie in the array behind the first element, and ahead of it.
    fn room(&self, kernel: &Kernel, depth: usize) -> [u64; 2] {
        let mut room = [u64::MAX; 2];
        for (dim, size) in kernel.arrays[self.array].dims.iter().enumerate() {
            let unit = &self.units[depth][dim];
            if !unit.is_zero() && self.units.iter().filter(|it| !it[dim].is_zero()).count() == 1 {
                let index = self.first[dim].range(&kernel.exprs);
                let mut gaps = [index.hi, Int::from(size.max) - 1 - index.lo];
                gaps.rotate_left(usize::from(unit.is_negative()));
                room = gaps.map(|gap| count(&(gap / unit.abs())));
            }
        }
        room
    }
}

/// The strides that take the fewest cycles, found one loop at a time.
fn best_strides(kernel: &Kernel, stencil: &Stencil) -> Vec<u64> {
    let mut best = vec![1; stencil.loops.len()];
    for depth in (0..best.len()).cycle().take(2 * best.len()) {
        let movements = stencil.taps.iter().flat_map(|tap| stencil.movement(tap, depth));
        let common = movements.fold(Int::ZERO, |gcd, movement| gcd.gcd(&movement)).max(Int::ONE);
        let choices =
            (1..=MAX_STRIDE).filter(|&stride| (&common % stride).is_zero()).map(|stride| {
                let mut strides = best.clone();
                strides[depth] = stride;
                strides
            });
        best = choices.min_by_key(|strides| cost(kernel, stencil, strides)).expect("1 is a choice");
    }
    best
}

/// The cycles of a scan, and then its number of feeds.
fn cost(kernel: &Kernel, stencil: &Stencil, strides: &[u64]) -> (Int, usize) {
    let feeds = feeds(stencil, strides);
    let loads = feeds.iter().map(|feed| feed.array).counts().into_iter();
    let intervals =
        loads.map(|(id, loads)| (loads as u64).div_ceil(requested_bandwidth(&kernel.arrays[id])));

    let mut cycles = Int::from(intervals.max().unwrap_or(1));
    for (depth, &stride) in strides.iter().enumerate() {
        let trips = stencil.counted(depth).map_or(1, |node| most_trips(&kernel.exprs, node).max(1));
        let reach = feeds.iter().map(|feed| feed.reach(depth)).max().unwrap_or(0);
        cycles = cycles * (Int::from(trips - 1) * stride + reach + 1);
    }
    (cycles, feeds.len())
}

/// Groups the taps into feeds, whose `first` elements still depend on the loops' indices.
fn feeds(stencil: &Stencil, strides: &[u64]) -> Vec<Feed> {
    let units_of = |tap: &Tap| {
        let unit =
            |(depth, &stride)| stencil.movement(tap, depth).iter().map(|it| it / stride).collect();
        strides.iter().enumerate().map(unit).collect::<Vec<Vec<Int>>>()
    };

    let mut anchors = BTreeMap::new();
    let mut groups: BTreeMap<_, Vec<(&Tap, Vec<Int>)>> = BTreeMap::new();
    for tap in &stencil.taps {
        let variables = tap.element.iter().map(Affine::without_constant).collect_vec();
        let anchor = *anchors.entry((tap.array, variables)).or_insert(tap);
        let (offsets, base) = decompose(&tap.element, &anchor.element, &units_of(tap));
        groups.entry((tap.array, base)).or_default().push((tap, offsets));
    }

    let feeds = groups.into_iter().map(|((array, mut first), members)| {
        let (units, span) = (units_of(members[0].0), members[0].0.span);
        let mut taps = members.iter().map(|(tap, _)| (tap.var, Vec::new())).collect_vec();
        for (depth, unit) in units.iter().enumerate() {
            let front =
                members.iter().map(|(_, offsets)| &offsets[depth]).max().expect("there is a tap");
            first = advance(&first, unit, &Affine::constant(front));
            for ((_, delays), (_, offsets)) in taps.iter_mut().zip(&members) {
                delays.push(count(&(front - &offsets[depth])));
            }
        }
        Feed { array, span, first, units, taps }
    });
    feeds.collect()
}

/// Moves an element as near to `anchor` as whole units can, longest units first. Gives how many of
/// each it was ahead, and where it ends up.
fn decompose(element: &[Affine], anchor: &[Affine], units: &[Vec<Int>]) -> (Vec<Int>, Vec<Affine>) {
    let pivots = units.iter().enumerate().filter_map(|(depth, unit)| {
        let dim = unit.iter().position(|it| !it.is_zero())?;
        Some((dim, -unit[dim].abs(), depth))
    });

    let (mut offsets, mut rest) = (vec![Int::ZERO; units.len()], element.to_vec());
    for (dim, _, depth) in pivots.sorted() {
        let (gap, unit) = (&rest[dim].constant - &anchor[dim].constant, &units[depth][dim]);
        offsets[depth] = (gap * 2 + unit).div_floor(&(unit * 2));
        rest = advance(&rest, &units[depth], &Affine::constant(-&offsets[depth]));
    }
    (offsets, rest)
}

fn check_taps(
    kernel: &Kernel,
    stencil: &Stencil,
    effects: &Effects,
    has_buffers: bool,
) -> Result<(), Diagnostic> {
    for tap in &stencil.taps {
        let error = |cause| cannot(kernel, tap.array, tap.span, cause);
        if !tap.origin.iter().all(|index| is_invariant(&kernel.exprs, index, effects)) {
            return Err(error("this index is not a sum of constant multiples of the loops' indices")
                .hint("give the array a dimension for each loop, and put a condition around a load at a border"));
        }
        if has_buffers && effects.stored.contains(&tap.array) {
            return Err(error(
                "the nest that reads this also writes the array, or passes it to a kernel",
            )
            .hint("write the results to another array"));
        }
    }
    Ok(())
}

/// Checks that a loop can be part of a scan. The `length` that it gives is the most trips.
fn axis(
    kernel: &Kernel,
    forms: &mut AffineForms,
    stencil: &Stencil,
    depth: usize,
    stride: u64,
    effects: &Effects,
) -> Result<Axis, Diagnostic> {
    let info = stencil.loops[depth].loop_info().expect("it is a loop");
    let error = |cause| stencil.cannot(kernel, info.span, cause);
    let Some(node) = stencil.counted(depth) else {
        return Err(error("this loop has no index to scan with").hint("use a `for` loop"));
    };

    let bounds = [node.start, node.end].map(|bound| forms.form(kernel, bound));
    if !bounds.iter().all(|bound| is_invariant(&kernel.exprs, bound, effects)) {
        return Err(error("the bounds of this loop change within the nest")
            .hint("loop over a rectangle, and put a condition around the body"));
    }

    let inner = stencil.loops.get(depth + 1);
    if let Some(inner) = inner.filter(|&&inner| !node.body.iter().any(|it| std::ptr::eq(it, inner)))
    {
        return Err(stencil
            .cannot(kernel, inner.span, "this loop is under a condition, so it may skip a line")
            .hint("move the condition into its body"));
    }
    if let Some(jump) = escaping_jump(&node.body, inner.is_none().then_some(info.label)) {
        return Err(stencil
            .cannot(kernel, jump.span, "this jump would leave part of a line unread")
            .hint("put a condition around the rest of the body instead"));
    }

    let length = most_trips(&kernel.exprs, node);
    Ok(Axis {
        label: info.label,
        span: info.span,
        index: node.index,
        bounds,
        stride,
        lead: 0,
        length,
    })
}

fn most_trips(exprs: &Exprs, node: &For) -> u64 {
    let (start, end) = (exprs.range(node.start), exprs.range(node.end));
    let length = if node.step.is_negative() { &end.lo - &start.hi } else { &end.hi - &start.lo };
    count(&length.div_ceil(&node.step))
}

/// The nearest `u64`.
fn count(value: &Int) -> u64 {
    if value.is_negative() { 0 } else { value.to_u64().unwrap_or(u64::MAX) }
}
