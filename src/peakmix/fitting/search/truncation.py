"""Searching counts that were seen through a window.

A component that slides out of sight must gain weight to hold its cases, and Newton's method crawls
along that curved ridge. Its share of the cases seen hardly moves, so the search works on those.
"""

import numpy as np

from peakmix.arrays import Floats
from peakmix.core import IMPOSSIBLE, log_terms
from peakmix.fitting.moments import set_weights
from peakmix.fitting.problem import Problem


def by_shares_seen(problem: Problem) -> Problem:
    """The problem with each component truncated by itself, if that has the same maxima."""
    plan, first = problem.plan, problem.samples[0]
    if plan.circular or first.watched is None or first.varies:
        return problem
    if plan.n_weights < len(plan.families):
        return problem
    if all(each.window and each.window[0] > 0 for each in problem.samples):
        # A rate of 0 would leave nothing to be seen.
        shifted = plan.uses @ plan.with_role("shift")
        rates = (plan.estimated("rate", "chance") & ~(shifted @ plan.uses))[: plan.n_free]
        lower, knee = np.where(rates, 1e-7, [plan.space.lower, plan.space.knee])
        plan = plan.bounded(lower=lower, knee=knee)
    return problem.but(plan=plan, truncates_each=True)


def weigh_all_cases(problem: Problem, states: Floats) -> None:
    """Turn shares of the cases seen back into weights, in place."""
    seen = log_terms(problem.plan, problem.nodes(), states)[0][:, :, -1]  # the window's node
    logs = np.where(seen > IMPOSSIBLE, np.log(problem.plan.weights(states)) - seen, -np.inf)
    set_weights(problem.plan, states, np.exp(logs - logs.max(axis=1, keepdims=True)))
