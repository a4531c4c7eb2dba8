//! Carries out `pipeline` directives, or says why they cannot be met.

use kerf_ir::design::{Graph, Limit};
use kerf_ir::{Diagnostic, LoopInfo, Picoseconds, Spanned};

use super::search::Search;
use super::{Problem, explain};

/// A cycle so long that any logic fits.
const ENDLESS: Picoseconds = Picoseconds::MAX / 4;

/// Schedules a loop. Where only a slower clock gives the interval that was asked for, `problem` is
/// left with that clock.
pub fn pipeline(
    problem: &mut Problem,
    info: &LoopInfo,
    graph: &mut Graph,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    let Some(Spanned { value: Some(ii), span }) = info.pipeline_request() else {
        *graph = Search::new(*problem, graph).fastest();
        return Ok(());
    };

    let mut scheduled = match Search::new(*problem, graph).at(ii) {
        Ok(scheduled) => scheduled,
        Err(limit) => {
            let budget = problem.clock.budget;
            let scheduled = with_slower_clock(problem, graph, ii).map_err(|limit| {
                let message = format!("the loop `{}` cannot run at an interval of {ii}", info.name);
                limit.explain(Diagnostic::error(message).label(span, "asked for here"))
            })?;
            let period = problem.clock.target.clock_period + (problem.clock.budget - budget);
            let message =
                format!("at an interval of {ii}, the loop `{}` may miss the clock", info.name);
            let warning = Diagnostic::warning(message).label(
                span,
                format!("this needs a period of about {}", explain::nanoseconds(period)),
            );
            warnings.push(limit.explain(warning));
            scheduled
        }
    };
    scheduled.limit = (ii > 1).then(|| Limit::new(format!("`pipeline(ii = {ii})` asks for it")));
    *graph = scheduled;
    Ok(())
}

/// Fails if a loop that must run one iteration at a time was asked to be a pipeline.
pub fn refuse_pipeline(info: &LoopInfo, limit: &Limit) -> Result<(), Diagnostic> {
    let Some(Spanned { span, .. }) = info.pipeline_request() else { return Ok(()) };
    let error = Diagnostic::error(format!("the loop `{}` cannot be pipelined", info.name));
    Err(limit.explain(error.label(span, "asked for here")))
}

fn with_slower_clock(problem: &mut Problem, graph: &Graph, ii: u32) -> Result<Graph, Limit> {
    let mut endless = *problem;
    endless.clock.budget = ENDLESS;
    let mut best = Search::new(endless, graph).at(ii)?;

    while problem.clock.budget < ENDLESS {
        let budget = problem.clock.budget;
        problem.clock.budget = (budget + budget / 8 + problem.clock.mux() / 8).min(ENDLESS);
        if let Ok(scheduled) = Search::new(*problem, graph).at(ii) {
            best = scheduled;
            break;
        }
    }
    Ok(best)
}
