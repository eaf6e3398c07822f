"""Does the default fit find the best maximum, and does `compare` resist chance peaks?

python -m benchmarks.search
"""

import itertools
from functools import partial

import numpy as np
from scipy import special

import peakmix as pm
from benchmarks.common import parse, print_table, workers
from peakmix.engine.moments import set_moments, set_weights
from peakmix.engine.stand_ins import search_easily


def exhaustive_shifts(values, weights, size):
    """The best log-likelihood over every set of shifts, by a plain EM written apart from ours."""
    x = values.astype(float)
    sets = itertools.combinations_with_replacement(range(int(x.max()) + 1), size)
    shifts = np.array([each for each in sets if each[0] <= x.min()], float)[:, :, None]
    y = np.maximum(x - shifts, 0)
    base = np.where(x < shifts, -np.inf, -special.gammaln(y + 1))
    # Two starts for each set: the lower shifts take the lower counts, or the higher.
    spread = np.linspace(0.5, 1.5, size)[:, None]
    mean = np.maximum((y * weights).sum(2, keepdims=True) / weights.sum(), 0.3)
    rates = np.concatenate([mean * spread, mean * spread[::-1]])
    y, base = np.tile(y, (2, 1, 1)), np.tile(base, (2, 1, 1))
    shares = np.full(rates.shape, 1 / size)
    for steps, kept in ((40, 150), (300, 20), (3000, 1)):
        for _ in range(steps):
            joint = shares * np.exp(base + y * np.log(rates) - rates)
            total = joint.sum(axis=1, keepdims=True) + 1e-300
            joint *= weights / total
            cases = joint.sum(axis=2, keepdims=True) + 1e-300
            shares, rates = cases / weights.sum(), (joint * y).sum(2, keepdims=True) / cases + 1e-12
        loglik = np.log(total[:, 0]) @ weights
        top = np.argsort(-loglik)[:kept]
        y, base, shares, rates = y[top], base[top], shares[top], rates[top]
    return loglik.max()


def shift_shortfall(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 4)
    shifts = rng.integers(0, 4) + np.append(0, rng.integers(1, 8, size - 1).cumsum())
    group = rng.choice(
        size, round(np.exp(rng.uniform(np.log(50), np.log(2000)))), p=rng.dirichlet([3] * size)
    )
    values, weights = np.unique(
        shifts[group] + rng.poisson(rng.uniform(0.5, 5, size)[group]), return_counts=True
    )
    fit = pm.fit(pm.counts(values, weights), int(size) * pm.ShiftedPoisson())
    return exhaustive_shifts(values, weights, size) - fit.loglik


def best_of_random_starts(fit, rng, starts=200):
    """How far the best regular maximum from many random starts beats the default's.

    The two are compared as the search compares them, after any charge for a narrow peak.
    """
    solution = fit._fitted.solution
    problem, layout = solution.problem, solution.layout
    shape = starts, len(layout.families)
    if layout.circular:
        mean, sd = rng.uniform(0, 2 * np.pi, shape), np.exp(rng.uniform(-2.3, 0.4, shape))
    else:
        mean = rng.choice(solution.cells.first, shape) + rng.uniform(0, 1, shape)
        sd = np.sqrt(mean) * np.exp(rng.uniform(-0.5, 1.5, shape))
    with np.errstate(all="ignore"):
        states = np.tile(layout.template, (starts, 1))
        states = set_moments(layout, states, mean, sd, seed=rng.integers(6, size=shape))
        set_weights(layout, states, rng.dirichlet(np.ones(shape[1]), starts))
        return float(
            search_easily(problem, states).score[0] - search_easily(problem, states[:0]).score[0]
        )


def random_cycle(seed):
    rng = np.random.default_rng(seed)
    peaks, noise = int(rng.integers(1, 4)), int(rng.integers(2))
    n = round(np.exp(rng.uniform(np.log(50), np.log(5000))))
    group = rng.choice(peaks + noise, n, p=rng.dirichlet([3] * (peaks + noise)))
    kappa = np.append(np.exp(rng.uniform(0, np.log(40), peaks)), 0)
    values = rng.vonmises(rng.uniform(0, 2 * np.pi, peaks + 1)[group], kappa[group])
    return pm.fit(
        pm.angles(values, unit="radians"), f"{peaks}*vonmises" + " + uniform" * noise
    ), rng


def cycle_shortfall(seed):
    return best_of_random_starts(*random_cycle(seed))


def count_shortfall(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(2, 5))
    n = round(np.exp(rng.uniform(np.log(50), np.log(5000))))
    means = np.exp(rng.uniform(-1, 4, size))[rng.choice(size, n, p=rng.dirichlet([2] * size))]
    family = rng.choice(["poisson", "negativebinomial"])
    values = rng.poisson(means if family == "poisson" else rng.gamma(8, means / 8))
    return best_of_random_starts(pm.fit(pm.counts(values), f"{size}*{family}"), rng)


def keeps_uniform(n, seed):
    values = np.random.default_rng(seed).uniform(0, 360, n)
    return str(pm.compare(pm.angles(values, unit="degrees")).best.model) == "uniform"


def finds_sharp_peak(seed):
    rng = np.random.default_rng(seed)
    place = rng.uniform(0, 360)
    values = np.append(rng.normal(place, 1, 100), rng.uniform(0, 360, 1900))
    best = pm.compare(pm.angles(values, unit="degrees")).best
    peak = best.estimates("none").filter(term="peak")["estimate"][-1]
    return peak is not None and abs((peak - place + 180) % 360 - 180) < 1


def keeps_one_group(seed):
    """Sparse, large counts, where a shift with a rate of 0 could sit on any one value."""
    rng = np.random.default_rng(seed)
    values = rng.poisson(10 ** rng.uniform(3, 6), 40)
    return len(pm.compare(pm.counts(values)).best.components) == 1


def reaches(shortfall, seed):
    return shortfall(seed) < 1e-4


STUDIES = {
    "shifts": [
        (
            "two or three unknown shifts: equals exhaustive search",
            partial(reaches, shift_shortfall),
            "99%",
        )
    ],
    "cycles": [
        (
            "one to three peaks: equals the best of 200 starts",
            partial(reaches, cycle_shortfall),
            "99%",
        )
    ],
    "counts": [
        (
            "two to four Poissons or negative binomials: the same",
            partial(reaches, count_shortfall),
            "",
        )
    ],
    "noise": [
        (f"pure noise, n = {n:,}: the uniform wins", partial(keeps_uniform, n), "95%")
        for n in (50, 100, 1000)
    ],
    "sharp": [("a peak of SD 1° with 5% of 2,000 angles is found", finds_sharp_peak, "100%")],
    "sparse": [("40 Poisson counts near 1,000 to 1,000,000: one group wins", keeps_one_group, "")],
}


def main():
    options = parse(__doc__, STUDIES, replicates=1000)
    seeds = [[options.seed, index] for index in range(options.replicates)]
    with workers() as pool:
        rows = (
            [name, f"{np.mean(list(pool.map(check, seeds, chunksize=10))):.1%}", goal]
            for part in options.parts
            for name, check, goal in STUDIES[part]
        )
        print_table([f"in {options.replicates:,} random problems", "share", "goal"], rows)


if __name__ == "__main__":
    main()
