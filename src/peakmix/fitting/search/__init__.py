"""The default method: many starts, then moves from the best, until no better maximum turns up."""

import numpy as np

from peakmix import policy
from peakmix.arrays import Bools, Floats
from peakmix.core import merge_counts
from peakmix.fitting.ascent import explore, polish
from peakmix.fitting.ordering import matched
from peakmix.fitting.problem import Candidates, Problem, best_of_each
from peakmix.fitting.search import truncation
from peakmix.fitting.search.leaders import Leaders
from peakmix.fitting.search.moves import next_starts, sweep
from peakmix.fitting.search.shifts import Walker
from peakmix.fitting.search.slopes import slope_moves, tilted
from peakmix.fitting.search.starts import first_starts


def search(problem: Problem, extra: Floats) -> Leaders:
    """The best regular maximum for each sample. `extra` (start, slot) are tried on every one.

    Counts are searched on an easier problem with the same maxima, if they are many or truncated.
    """
    plan, easier = problem.plan, truncation.by_shares_seen(problem)
    extra = easier.plan.space.clipped(extra) if len(extra) else extra
    if plan.slopes is not None and max(map(len, problem.samples)) > 1.5 * policy.SEARCHED_ROWS:
        return _on_thinned_rows(problem, extra)
    short = problem.samples
    if not (plan.circular or len(plan.shift_slots)):
        short = [merge_counts(each, policy.FINE_COUNT_BINS) for each in short]
    if short == problem.samples:
        leaders = _rounds(easier, extra)
    else:
        leaders = _rounds(truncation.by_shares_seen(Problem(plan, short)), extra)
        leaders.best[leaders.best.sample] = polish(easier, leaders.best.sample, leaders.best.states)
    if easier.truncates_each:
        truncation.weigh_all_cases(problem, leaders.best.states)
    return leaders


def _on_thinned_rows(problem: Problem, extra: Floats) -> Leaders:
    """Search a few rows, choose among their best maxima on ten times as many, and polish on all."""

    def thinned(size: int) -> Problem:
        return Problem(problem.plan, [each.thinned(size) for each in problem.samples])

    few, leaders = _rounds(thinned(policy.SEARCHED_ROWS), extra), Leaders(problem)
    found = few.best + few.rivals[few.rivals.top(few.rivals.loglik, policy.FINALISTS, 0.1)]
    if max(map(len, problem.samples)) > 15 * policy.SEARCHED_ROWS:
        more = thinned(10 * policy.SEARCHED_ROWS)
        found = explore(more, found.sample, found.states, em_steps=0)
        found = found[found.top(found.loglik)]
        leaders.admit(polish(problem, found.sample, found.states), found.loglik)
    else:
        leaders.judge(explore(problem, found.sample, found.states, em_steps=0))
    leaders.drop_unneeded()
    return leaders


def _rounds(problem: Problem, extra: Floats) -> Leaders:
    plan, everyone, leaders = problem.plan, np.arange(len(problem.samples)), Leaders(problem)
    walker = Walker(problem) if len(plan.shift_slots) else None
    alone, placed = len(plan.families) == 1, plan.placed.sum()
    em_steps = 1 if alone else policy.EM_STEPS
    starts = first_starts(problem) if plan.slopes is None else tilted(plan, *first_starts(problem))
    found = explore(problem, *starts, None, em_steps, walker is not None)
    if len(extra):
        given = everyone.repeat(len(extra)), np.tile(extra, (len(everyone), 1))
        found += explore(problem, *given, em_steps=0)
    best = best_of_each(found.sample, found.loglik, len(everyone))
    reached = found.loglik > best[found.sample] - 10 * policy.SAME_MAXIMUM
    agreed = np.bincount(found.sample, reached) / np.bincount(found.sample, found.loglik > -np.inf)
    agreed *= walker is None
    unswept = np.zeros(len(everyone), bool)

    for count in range(policy.MOST_ROUNDS):
        before, states = leaders.score.copy(), leaders.best.states
        if len(found):
            leaders.judge(found if walker is None else walker.walk(found))
        if alone or not (placed or plan.slopes):
            break
        # Those that improved get moves. Those that have stopped get a sweep, once for each leader.
        improved = leaders.score > before + policy.SAME_MAXIMUM
        moving, still = improved.nonzero()[0], (unswept & ~improved).nonzero()[0]
        unswept = improved & (placed > 1)
        found, bar = found[everyone[:0]], np.where(leaders.regular, leaders.score, -np.inf)
        if plan.slopes is not None:
            if len(own := np.append(moving[agreed[moving] < 1], still)):
                found += explore(problem, *slope_moves(plan, own, states[own], count), bar)
            moving, still, unswept = moving[:0], still[:0], unswept & (agreed < 1)
        if len(moving):
            starts = next_starts(problem, moving, states[moving], agreed[moving])
            found += explore(problem, *starts, bar)
        if len(still):
            shadowed = leaders.spike[still] > leaders.score[still]
            found += explore(problem, *sweep(problem, still, states[still], shadowed), bar, 0)
        if not (len(found) or unswept.any()):
            break
        agreed[found.sample] = 0.0
    leaders.drop_unneeded()
    return leaders


def refit(problem: Problem, count: int, state: Floats, held: Bools) -> tuple[Floats, Bools]:
    """Each sample's maximum near `state`, with its components matched, and whether it was found."""
    problem, everyone = problem.but(plan=problem.plan.capped), np.arange(count)
    found = Candidates.untried(everyone, problem.plan.space.clipped(np.tile(state, (count, 1))))
    if len(problem.plan.shift_slots):
        tried = Walker(problem).walk(explore(problem, everyone, found.states, em_steps=0))
        best = tried[tried.top(tried.loglik)]
        found[best.sample] = best
    found = polish(problem, everyone, found.states, np.tile(held, (count, 1)), tolerance=1e-5)
    sound = (found.remaining < 1e-3) & ~(found.collapsed & problem.reducer.exact)
    return matched(problem.plan, found.states, state), sound
