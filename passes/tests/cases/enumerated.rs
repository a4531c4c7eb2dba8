//! Checks dependence analysis against listing every access of small random nests.
//!
//! The analysis may never miss a dependence, and must be exact for nearly all nests.

use std::collections::BTreeMap;

use itertools::Itertools;
use kerf_ir::interpret::Random;
use kerf_ir::{DependenceKind, Program, Sources, Stmt};
use kerf_passes::analysis::callees::Callees;
use kerf_passes::analysis::dependence::Legality;
use kerf_passes::{Context, PASSES};
use libtest_mimic::Failed;

const NESTS: u64 = 200;
const INDICES: [&str; 3] = ["i", "j", "k"];

/// Keeps every index positive.
const ORIGIN: i64 = 120;

pub fn check_distances() -> Result<(), Failed> {
    let mut score = Score::default();
    for seed in 0..NESTS {
        let nest = Nest::random(&mut Random::new(seed), false);
        let program = compile(&nest.source(0));
        let recorded = loops(&program)[0].loop_info().unwrap().dependences.clone().unwrap();

        let mut least: BTreeMap<DependenceKind, u64> = BTreeMap::new();
        for (a, b) in conflicts(&nest.events()).filter(|(a, b)| a.time < b.time) {
            let kind = match (a.writes, b.writes) {
                (true, false) => DependenceKind::ReadAfterWrite,
                (false, _) => DependenceKind::WriteAfterRead,
                (true, true) => DependenceKind::WriteAfterWrite,
            };
            let distance = least.entry(kind).or_insert(u64::MAX);
            *distance = (b.time - a.time).min(*distance);
        }

        let of_kind = |kind| recorded.iter().filter(move |it| it.kind == kind);
        let found = |kind| of_kind(kind).map(|it| it.distance).min();
        if least.iter().any(|(&kind, &distance)| found(kind).is_none_or(|it| it > distance)) {
            return Err(format!("{}\nhas {least:?}, not {recorded:?}", nest.source(0)).into());
        }
        if nest.levels.iter().all(|level| !level.is_triangular) {
            score.add(recorded.iter().all(|it| found(it.kind) == least.get(&it.kind).copied()));
        }
    }
    score.check()
}

pub fn check_legality() -> Result<(), Failed> {
    let mut score = Score::default();
    for seed in 0..NESTS {
        let random = &mut Random::new(seed);
        let (nest, next) = (Nest::random(random, true), Nest::random(random, false));
        let source = nest.source(0) + &next.source(0);
        let program = compile(&source);
        let (callees, kernel) = (Callees::new(&program), &program.kernels[program.top.unwrap()]);
        let (legality, loops) = (Legality::new(kernel, &callees), loops(&program));
        let (events, depth) = (nest.events(), nest.levels.len());

        let mut verdicts = Vec::new();
        let is_parallel = conflicts(&events).all(|(a, b)| a.progress[0] == b.progress[0]);
        verdicts.push(("parallel", legality.is_parallel(loops[0]), is_parallel));

        for order in (0..depth).permutations(depth) {
            let key = |event: &Event| order.iter().map(|&it| event.progress[it]).collect_vec();
            let is_legal = conflicts(&events).all(|(a, b)| key(a) <= key(b));
            verdicts.push((
                "permutation",
                legality.check_permutation(loops[0], &order).is_ok(),
                is_legal,
            ));
        }

        let later = next.events();
        let mut pairs = events.iter().cartesian_product(&later);
        let fuses = pairs.all(|(a, b)| !a.conflicts_with(b) || a.outer_count <= b.outer_count);
        verdicts.push(("fusion", legality.check_fusion(loops[0], loops[1]).is_ok(), fuses));

        if let Some(count) = loops[1].blocks()[0].iter().position(Stmt::is_loop) {
            let splits = conflicts(&later).all(|(a, b)| a.is_first_part || !b.is_first_part);
            verdicts.push((
                "distribution",
                legality.check_distribution(loops[1], count).is_ok(),
                splits,
            ));
        }

        for (question, answer, truth) in verdicts {
            if answer && !truth {
                return Err(format!("{source}\nis wrongly passed for: {question}").into());
            }
            score.add(answer == truth);
        }
    }
    score.check()
}

/// Scalars, jumps and updates, which the random nests lack.
pub fn check_reductions() -> Result<(), Failed> {
    let cases = [
        ("var t: u8 = i; t += 1; a[0][i] = t;", "parallel"),
        ("var t: u8[2]; t[0] = i; a[0][i] = t[0];", "parallel"),
        ("if i == 2 { continue; } a[0][i] = 1;", "parallel"),
        ("s += a[0][i];", "reduction"),
        ("s = max(s, a[0][i]);", "reduction"),
        ("a[1][a[0][i]] += 1;", "reduction"),
        ("s = s * 3 + i;", "neither"),
        ("s = max(s, a[0][i] + 1);", "neither"),
        ("s += i; s ^= i;", "neither"),
        ("s += 1; a[0][i] = s;", "neither"),
        ("let old = a[0][0]; a[0][0] = old + 1; a[1][i] = old;", "neither"),
        ("if a[0][i] == 0 { break; }", "neither"),
    ];
    for (body, expected) in cases {
        let program = compile(&format!("var s: u8 = 0; for i in 0..8 {{ {body} }}"));
        let callees = Callees::new(&program);
        let legality = Legality::new(&program.kernels[program.top.unwrap()], &callees);
        let nest = loops(&program)[0];
        let found = match (legality.is_parallel(nest), legality.is_reduction(nest)) {
            (true, _) => "parallel",
            (_, true) => "reduction",
            _ => "neither",
        };
        if found != expected {
            return Err(format!("`{body}` is {found}, not {expected}").into());
        }
    }
    Ok(())
}

#[derive(Default)]
struct Score {
    exact: usize,
    total: usize,
}

impl Score {
    fn add(&mut self, is_exact: bool) {
        self.exact += usize::from(is_exact);
        self.total += 1;
    }

    fn check(self) -> Result<(), Failed> {
        if self.exact * 100 < self.total * 95 {
            return Err(format!("only {} of {} answers are exact", self.exact, self.total).into());
        }
        Ok(())
    }
}

fn compile(body: &str) -> Program {
    let mut sources = Sources::default();
    let file = sources.add("nest.kerf", format!("kernel nest(inout a: u8[256][256]) {{\n{body}}}"));
    let mut program =
        kerf_frontend::lower(&mut sources, file, &Default::default()).unwrap().program;
    for name in ["strip-checks", "record-dependences"] {
        let pass = PASSES.iter().find(|pass| pass.name == name).unwrap();
        (pass.run)(&mut program, &mut Context::default()).unwrap();
    }
    program
}

fn loops(program: &Program) -> Vec<&Stmt> {
    program.kernels[program.top.unwrap()].body.iter().filter(|stmt| stmt.is_loop()).collect()
}

/// The pairs of events whose order matters, in that order.
fn conflicts(events: &[Event]) -> impl Iterator<Item = (&Event, &Event)> {
    events.iter().array_combinations().map(|[a, b]| (a, b)).filter(|(a, b)| a.conflicts_with(b))
}

struct Nest {
    levels: Vec<Level>,
}

struct Level {
    start: i64,
    trips: i64,
    step: i64,
    /// Whether the index of the loop around it is added to its start.
    is_triangular: bool,
    /// The accesses before the inner loop, and after it.
    parts: [Vec<Access>; 2],
}

struct Access {
    writes: bool,
    indices: [Index; 2],
    /// It happens only where the innermost index is below this.
    limit: Option<i64>,
}

struct Index {
    factors: Vec<i64>,
    constant: i64,
    divisor: i64,
}

/// One execution of an access.
#[derive(Clone, Default)]
struct Event {
    element: [i64; 2],
    writes: bool,
    /// The iteration of the flattened nest.
    time: u64,
    /// The loops' indices, negated where they fall.
    progress: Vec<i64>,
    outer_count: usize,
    /// Whether it stands before the outermost loop's inner loop.
    is_first_part: bool,
}

impl Event {
    fn conflicts_with(&self, other: &Event) -> bool {
        self.element == other.element && (self.writes || other.writes)
    }
}

fn pick(random: &mut Random, choices: &[i64]) -> i64 {
    choices[random.below(choices.len() as u64) as usize]
}

impl Nest {
    fn random(random: &mut Random, is_perfect: bool) -> Nest {
        let depth = pick(random, &[1, 2, 2, 3]) as usize;
        let level = |number: usize| {
            let counts: &[i64] = match (number + 1 == depth, is_perfect) {
                (true, _) => &[1, 1, 2],
                (false, true) => &[0],
                (false, false) => &[0, 0, 1],
            };
            let mut part =
                || (0..pick(random, counts)).map(|_| Access::random(random, number + 1)).collect();
            Level {
                parts: [part(), part()],
                start: pick(random, &[0, 0, 1, 3]),
                trips: pick(random, &[1, 2, 3, 4, 5]),
                step: pick(random, &[1, 1, 1, 2, -1]),
                is_triangular: number > 0 && pick(random, &[0, 0, 0, 1]) == 1,
            }
        };
        Nest { levels: (0..depth).map(level).collect() }
    }

    fn source(&self, number: usize) -> String {
        let Some(level) = self.levels.get(number) else { return String::new() };
        let Level { start, trips, step, .. } = level;
        let outer = if level.is_triangular { INDICES[number - 1] } else { "0" };
        let [before, after] =
            level.parts.each_ref().map(|part| part.iter().map(Access::source).join(""));
        let (index, end, inner) = (INDICES[number], start + trips * step, self.source(number + 1));
        format!(
            "for {index} in {outer} + {start}..{end} step {step} {{\n{before}{inner}{after}}}\n"
        )
    }

    fn events(&self) -> Vec<Event> {
        let mut events = Vec::new();
        self.run(&mut Vec::new(), &mut Event::default(), &mut events);
        events
    }

    /// Runs the loop inside those whose indices are given. An empty one takes an iteration.
    fn run(&self, indices: &mut Vec<i64>, now: &mut Event, events: &mut Vec<Event>) {
        let Some(level) = self.levels.get(indices.len()) else { return };
        let start = level.start + if level.is_triangular { indices[indices.len() - 1] } else { 0 };
        let end = level.start + level.trips * level.step;
        let values = (0..).map(|count| start + count * level.step);

        for (count, index) in values.take_while(|index| (end - index) * level.step > 0).enumerate()
        {
            now.time += u64::from(count > 0);
            if indices.is_empty() {
                (now.outer_count, now.is_first_part) = (count, true);
            }
            indices.push(index);
            now.progress.push(index * level.step.signum());

            events.extend(level.parts[0].iter().filter_map(|access| access.event(indices, now)));
            now.is_first_part = false;
            self.run(indices, now, events);
            events.extend(level.parts[1].iter().filter_map(|access| access.event(indices, now)));

            indices.pop();
            now.progress.pop();
        }
    }
}

impl Access {
    fn random(random: &mut Random, depth: usize) -> Access {
        let mut index = || Index {
            factors: (0..depth).map(|_| pick(random, &[0, 0, 0, 1, 1, 1, -1, 2, 4])).collect(),
            constant: ORIGIN + pick(random, &[0, 0, 0, 1, -1, 2]),
            divisor: pick(random, &[1, 1, 1, 1, 1, 1, 1, 2]),
        };
        let indices = [index(), index()];
        let limit = Some(pick(random, &[0, 0, 0, 2, 3])).filter(|&limit| limit > 0);
        Access { writes: pick(random, &[0, 1]) == 1, indices, limit }
    }

    fn source(&self) -> String {
        let place = self.indices.iter().map(|Index { factors, constant, divisor }| {
            let terms =
                factors.iter().zip(INDICES).map(|(factor, name)| format!("{factor} * {name}"));
            format!(
                "[{ORIGIN} + ({} + {constant}) / {divisor} - {}]",
                terms.format(" + "),
                ORIGIN / divisor
            )
        });
        let place = place.format("");
        let access =
            if self.writes { format!("a{place} = 1;") } else { format!("let v = a{place};") };
        let index = INDICES[self.indices[0].factors.len() - 1];
        format!("if {index} < {} {{ {access} }}\n", self.limit.unwrap_or(ORIGIN))
    }

    fn event(&self, indices: &[i64], now: &Event) -> Option<Event> {
        let element = self.indices.each_ref().map(|Index { factors, constant, divisor }| {
            let sum: i64 = factors.iter().zip(indices).map(|(factor, index)| factor * index).sum();
            (sum + constant) / divisor - ORIGIN / divisor
        });
        let happens = self.limit.is_none_or(|limit| indices[indices.len() - 1] < limit);
        happens.then(|| Event { element, writes: self.writes, ..now.clone() })
    }
}
