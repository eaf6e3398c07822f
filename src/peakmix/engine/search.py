"""The default method: many starts, then moves from the best, until no better maximum turns up."""

from dataclasses import dataclass

import numpy as np

from peakmix.arrays import Floats
from peakmix.engine.ascent import UNFINISHED, explore, finish
from peakmix.engine.likelihood import IMPOSSIBLE, logliks
from peakmix.engine.moments import set_weights
from peakmix.engine.moves import next_starts, sweep
from peakmix.engine.problem import Members, Problem, best_of_each, top_of_each
from peakmix.engine.regularity import lost_causes, prices, vet, without
from peakmix.engine.shifts import Walker
from peakmix.engine.starts import first_starts

_MOST_ROUNDS = 16
_SAME = 1e-3  # rough log-likelihoods this close belong to one maximum
_DEGENERATE = 1e13  # puts a collapsed peak below every regular maximum


@dataclass(frozen=True, eq=False)
class Leaders:
    """The best so far for each sample."""

    members: Members
    score: Floats  # the log-likelihood less any price
    rough: Floats  # the log-likelihood on the rough grid, by which repeats are known
    spike: Floats  # the highest log-likelihood among the spikes that were set aside

    def offer(self, members: Members, score: Floats, rough: Floats) -> None:
        best = top_of_each(members.sample, score, 1)
        best = best[score[best] > self.score[members.sample[best]] + 1e-9]
        sample = members.sample[best]
        self.members[sample] = members[best]
        self.score[sample], self.rough[sample] = score[best], rough[best]


def search(problem: Problem, extra: Floats | None = None) -> Leaders:
    """The best regular maximum for each sample. `extra` (start, slot) are tried on every one."""
    layout, samples = problem.layout, len(problem.samples)
    everyone = np.arange(samples)
    blank = Members.untried(everyone, np.tile(layout.template, (samples, 1)))
    leaders = Leaders(blank, *np.full((3, samples), -np.inf))
    sample, starts = first_starts(problem)
    shifted = bool(len(layout.shift_slots))
    placed = layout.placed.sum()
    quorum = 0 if shifted or placed < 2 else max(len(starts) // samples // 3, 2)
    alone = len(layout.families) == 1  # its moments need no second step
    found = explore(problem, sample, starts, None, 1 if alone else 3, shifted, quorum)
    if extra is not None and len(extra):
        given = everyone.repeat(len(extra)), np.tile(extra, (samples, 1))
        found += explore(problem, *given, em_steps=0)
    best = best_of_each(found.sample, found.loglik, samples)
    reached = found.loglik > best[found.sample] - 10 * _SAME
    agreed = np.bincount(found.sample, reached) / np.bincount(found.sample, found.loglik > -np.inf)

    walker = Walker(problem) if shifted else None
    agreed *= walker is None
    unswept = np.zeros(samples, bool)

    for _ in range(_MOST_ROUNDS):
        before, best_states = leaders.score.copy(), leaders.members.states
        if len(found):
            _judge(problem, found if walker is None else walker.walk(found), leaders)
        if alone or not placed:
            break
        improved = leaders.score > before + _SAME
        unswept |= improved & (placed > 1)
        # Those that have stopped improving get a sweep, once for each leader.
        moving, still = np.flatnonzero(improved), np.flatnonzero(unswept & ~improved)
        unswept[still] = False
        bar = np.where(leaders.score > -_DEGENERATE / 2, leaders.score, -np.inf)
        found = found[everyone[:0]]
        if len(moving):
            found += explore(
                problem, *next_starts(problem, moving, best_states[moving], agreed[moving]), bar
            )
        if len(still):
            shadowed = leaders.spike[still] > leaders.score[still]
            found += explore(problem, *sweep(problem, still, best_states[still], shadowed), bar, 0)
        if not (len(found) or unswept.any()):
            break
        agreed[found.sample] = 0.0
    _drop_unneeded(problem, leaders)
    return leaders


def _judge(problem: Problem, found: Members, leaders: Leaders) -> None:
    """Finish those that may beat their sample's leader, the likeliest first."""
    samples = len(problem.samples)
    rough = problem.grids.at(0.125, False)
    error = 0.0 if rough.source is not None and not rough.finest else 0.1 + 1e-4 * problem.sizes
    price = prices(problem, found)
    score = found.loglik - price
    hope = score + found.promise + np.broadcast_to(error, samples)[found.sample]
    paused = (found.promise >= UNFINISHED) | (price > 0)
    waiting = found.loglik > -np.inf
    for _ in range(4):
        repeat = abs(found.loglik - leaders.rough[found.sample]) < _SAME / 5
        waiting &= (hope > leaders.score[found.sample]) & ~repeat
        regular = np.where(waiting & ~paused, score, -np.inf)
        likely = waiting & (hope >= best_of_each(found.sample, regular, samples)[found.sample])
        chosen = np.concatenate(
            [
                top_of_each(found.sample, np.where(likely & group, score, -np.inf), 2, _SAME)
                for group in (paused, ~paused)
            ]
        )
        if not len(chosen):
            break
        for group in (paused, ~paused):
            own = chosen[group[chosen]]
            lowest = -best_of_each(found.sample[own], -score[own], samples)
            waiting &= ~(group & (score > lowest[found.sample] - _SAME))
        sample = found.sample[chosen]
        bar = np.maximum(leaders.score, best_of_each(found.sample, regular, samples))[sample]
        finished = finish(
            problem, sample, found.states[chosen], give_up=lost_causes(problem, sample, bar)
        )
        _admit(problem, finished, found.loglik[chosen], leaders)


def _admit(problem: Problem, members: Members, rough: Floats, leaders: Leaders) -> None:
    """Offer finished members. A spike that fails gives way to the refit without it."""
    for _ in range(len(problem.layout.families) + 1):
        score = np.where(members.loglik > IMPOSSIBLE, members.loglik, -np.inf)
        score -= prices(problem, members)
        worthy = score > leaders.score[members.sample]
        members, score, rough = members[worthy], score[worthy], rough[worthy]
        passed, refits = vet(problem, members)
        degenerate = members.collapsed & problem.grids.exact
        aside = ~passed | degenerate
        np.maximum.at(leaders.spike, members.sample[aside], members.loglik[aside])
        leaders.offer(members, np.where(passed, score - _DEGENERATE * degenerate, -np.inf), rough)
        if not len(refits):
            break
        members, rough = refits, np.full(len(refits), -np.inf)


def _drop_unneeded(problem: Problem, leaders: Leaders) -> None:
    """Where two components coincide, give one all their weight, so that the fit says so."""
    layout = problem.layout
    free = np.flatnonzero(layout.weight_slots < layout.n_weights)
    # Later components give way to earlier ones, and any to one with fewer parameters.
    order = sorted(free, key=lambda index: (len(layout.slots[index]), index))
    pairs = np.array([(a, b) for i, a in enumerate(order) for b in order[i + 1 :]], np.intp)
    waiting = np.flatnonzero(leaders.score > -_DEGENERATE / 2)
    while len(pairs) and len(waiting):
        best = leaders.members
        sample, (keeps, goes) = waiting.repeat(len(pairs)), np.tile(pairs, (len(waiting), 1)).T
        states, rows = best.states[sample], np.arange(len(sample))
        weights = layout.weights(states)
        present = weights[rows, goes] > 0
        weights[rows, keeps] += weights[rows, goes]
        weights[rows, goes] = 0.0
        set_weights(layout, states, weights)
        loss = best.loglik[sample] - logliks(layout, problem.grid_for(states), states, sample)
        close = top_of_each(sample, np.where(present & (loss < 1e-3), -loss.clip(1e-7), -np.inf), 1)
        if not len(close):
            break
        dropped = layout.weights(states[close]) < 1e-200
        refits = finish(problem, sample[close], *without(layout, states[close], dropped))
        # Shared weights cannot be dropped one at a time, and come back as they were.
        after, before = (
            np.count_nonzero(layout.weights(s), axis=1)
            for s in (refits.states, best.states[refits.sample])
        )
        same = (refits.loglik > best.loglik[refits.sample] - 1e-7) & (after < before)
        waiting = refits.sample[same]
        best[waiting] = refits[same]
