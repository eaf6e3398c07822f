"""Each seeded problem gets its stored answer, or a better one."""

import math
from dataclasses import replace

import pytest
from pytest import approx

from tests.frozen.answers import answer, stored
from tests.frozen.problems import RECIPES, fit, problem

ANSWERS = stored()
PLACES = {"mu", "loc", "peak", "mean", "season_start", "season_end", "data_mean"}
SHARE_OF_WIDTH = 0.03


def distance(term, first, second, period):
    if period and term in PLACES:
        return abs((first - second + period / 2) % period - period / 2)
    return abs(first - second)


def agree(found, expected, **tolerance):
    return found == [None if each is None else approx(each, **tolerance) for each in expected]


def with_every_value(components):
    """A model string. The largest weight is left out, to take up the others' rounding."""
    largest = max(components, key=lambda each: each["weight"])
    parts = []
    for each in components:
        left_out = {"family", "weight"} if each is largest else {"family"}
        values = (
            f"{k}={math.inf if v is None else v}" for k, v in each.items() if k not in left_out
        )
        parts.append(f"{each['family']}({', '.join(values)})")
    return " + ".join(parts)


def period_of(found):
    return found.to_dict(intervals="none")["data"]["period"]


def narrow_peaks(found):
    """How many are narrower than a von Mises with κ = 50."""
    limit = (period_of(found) or 0) / math.tau / math.sqrt(50)
    return (found.estimates("none").filter(term="sd")["estimate"] < limit).sum()


def same_value(term, before, after, period):
    if isinstance(before, str) or term == "shift" or None in (before, after):
        return before == after
    if term == "size":  # a large one is barely identified
        return 1 / after == approx(1 / before, rel=3e-3, abs=1e-4)
    if period and term in PLACES:
        return distance(term, before, after, period) < 5e-4 * period
    return after == approx(before, rel=3e-3, abs=3e-3 * (term in {"weight", "shape", "skew"}))


def moved_parameters(old, new, period):
    return [
        (index, term, value, after[term])
        for index, (before, after) in enumerate(zip(old, new, strict=True))
        for term, value in before.items()
        if not same_value(term, value, after[term], period)
    ]


def has_a_spare_component(intervals):
    """One that could be absent, and so anywhere. Profiles then depend on the path they take."""
    unplaced = {key.partition(" ")[2] for key, ends in intervals.items() if ends == [None, None]}
    return any(intervals.get(f"weight {index}", [None])[0] == 0 for index in unplaced)


def is_vague(ends, period):
    return None in ends or (ends[1] - ends[0]) % period > period / 2


def moved_intervals(old, new, period):
    for key, before in old.items():
        term, after = key.split()[0], new[key]
        if period and term in PLACES and is_vague(before, period) and is_vague(after, period):
            continue
        if None in before:
            # With one end or none, there is no width to judge by.
            same = agree(after, before, rel=SHARE_OF_WIDTH)
        else:
            width = before[1] - before[0]
            width += period if width < 0 else 0
            same = None not in after and all(
                distance(term, a, b, period) <= SHARE_OF_WIDTH * width + 1e-6 * abs(a) + 1e-9
                for a, b in zip(before, after, strict=True)
            )
        if not same:
            yield key, before, after


def test_every_problem_has_an_answer():
    assert list(ANSWERS) == list(RECIPES)


@pytest.mark.parametrize("name", RECIPES)
def test_the_answer_is_the_same_or_better(name):
    asked, old = problem(name), ANSWERS[name]
    found = fit(asked)
    if old["status"] == "degenerate":
        assert found.status == "degenerate"
        return
    assert found.n_parameters == old["n_parameters"]
    # Large samples are binned, which costs a little accuracy.
    tolerance = 1e-4 + 1e-8 * abs(old["loglik"])
    if found.loglik > old["loglik"] + tolerance and not asked.options:
        # It must be a higher point of the same likelihood, and no collapse or chance spike.
        at_old = fit(replace(asked, model=with_every_value(old["components"])))
        assert at_old.loglik == approx(old["loglik"], abs=10 * tolerance)
        assert found.status in {"converged", "boundary", old["status"]}
        if narrow_peaks(found) > narrow_peaks(at_old):
            assert found.loglik - old["loglik"] > math.log(found.data.n)
        return

    assert found.loglik == approx(old["loglik"], abs=tolerance)
    assert found.status in {old["status"], "converged" if old["status"] == "unconverged" else None}
    new = answer(found, with_inference="intervals" in old)
    period = period_of(found)
    # On a boundary, some parameters may have no bearing on the likelihood.
    if old["status"] != "boundary":
        assert not moved_parameters(old["components"], new["components"], period)
    if "intervals" in old:
        assert agree(new["chi_squared"], old["chi_squared"], rel=0.01, abs=2e-3)
        absent = any(each["weight"] == 0 for each in old["components"])
        if not (absent or has_a_spare_component(old["intervals"])):
            assert not list(moved_intervals(old["intervals"], new["intervals"], period))
