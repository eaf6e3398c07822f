"""Do the default intervals cover, and do the tests reject a true null as often as they claim?

python -m benchmarks.calibration
"""

import datetime as dt
from functools import partial

import numpy as np

import peakmix as pm
from benchmarks.common import parse, print_table, workers

VON_MISES = "vonmises(mu=3, kappa=5, weight=0.6) + uniform"
SKEW_NORMAL = "wsn(loc=3, scale=2, shape=3, weight=0.7) + uniform"
TWO_SHIFTS = "shiftedpoisson(0, 1, weight=0.7) + shiftedpoisson(3, 1)"
THREE_SHIFTS = (
    "shiftedpoisson(0, 1, weight=0.33) + shiftedpoisson(3, 1, weight=0.33) + shiftedpoisson(6, 1)"
)

# The name, the truth, the model fitted (None: the truth's own), and sample sizes.
DESIGNS = [
    ("von Mises + uniform", VON_MISES, None, (100, 500, 1000)),
    ("skew-normal + uniform", SKEW_NORMAL, None, (100, 500, 1000)),
    ("two known shifts, 0 and 3", TWO_SHIFTS, None, (100, 500)),
    ("two known shifts, 0 and 2", TWO_SHIFTS.replace("(3,", "(2,"), None, (100, 500)),
    ("three known shifts", THREE_SHIFTS, None, (150, 500)),
    ("two unknown shifts", TWO_SHIFTS, "2*shiftedpoisson", (100, 500)),
    ("no guesses (a boundary)", "vonmises(0, 8, weight=1) + uniform", "guess", (100, 500)),
]


def coverage_rows(options, pool):
    for name, truth, fitted, sizes in DESIGNS:
        for n in sizes:
            table = pm.study(
                truth,
                n,
                fit_model=fitted,
                replicates=options.replicates,
                seed=options.seed,
                executor=pool,
            )
            # A whole number is covered more often than any level asks, and so is left out.
            rows = [
                row
                for row in table.to_dicts()
                if row["term"] not in ("shift", "peak") or "poisson" not in truth
            ]
            shown = sorted(
                (row for row in rows if row["with_interval"] >= 0.5),
                key=lambda row: row["coverage"],
            )
            low, high = (f"{row['coverage']:.1%} ({row['term']})" for row in (shown[0], shown[-1]))
            withheld = dict.fromkeys(row["term"] for row in rows if row["with_interval"] < 0.5)
            yield [name, f"{n:,}", low, high, ", ".join(withheld), rows[0]["failed"]]


def weekly_series(rng, years, weight=0.6, peak=200.0, drift=10.0, noise=0.0):
    """About 2,000 cases a year. The peak moves by `drift` days (SD), and the total by 40%.

    With `noise`, the rate also wanders from week to week, with no regard to the season.
    """
    weeks = round(years * 365.25 / 7)
    day = 7 * np.arange(weeks) + 3.5
    season = ((day - peak) / 365.25 + 1.5).astype(int)
    moved = peak + drift * rng.normal(size=years + 3)[season]
    shape = weight * np.exp(3 * np.cos(2 * np.pi * (day - moved) / 365.25)) / np.i0(3) + 1 - weight
    wander = np.convolve(rng.normal(size=weeks + 40), 0.85 ** np.arange(41), "valid") * 0.527
    rate = 2000 / 52 * shape * np.exp(0.385 * rng.normal(size=years + 3)[season] + noise * wander)
    start = dt.date(2001, 1, 1)
    return pm.times([start + dt.timedelta(weeks=week) for week in range(weeks)], rng.poisson(rate))


def covers_peak(years, seed):
    fit = pm.fit(series(years, seed), "vonmises + uniform", seasons="pooled")
    lower, upper = fit.estimates().filter(term="mu").select("lower", "upper").row(0)
    return None if lower is None else (200.0 - lower) % 365 <= (upper - lower) % 365


def angles(truth, n, step, seed):
    values = pm.simulate(truth, n, seed=int(np.random.default_rng(seed).integers(2**62)))
    return pm.angles(
        step * np.rint(np.degrees(values) / step) if step else np.degrees(values), unit="degrees"
    )


def counts(truth, n, seed):
    return pm.counts(pm.simulate(truth, n, seed=int(np.random.default_rng(seed).integers(2**62))))


def exposed_counts(seed):
    rng = np.random.default_rng(seed)
    exposure = np.exp(rng.normal(size=300))
    return pm.counts(rng.poisson(exposure * rng.choice([1, 5], 300)), exposure=exposure)


def series(years, seed, **design):
    return weekly_series(np.random.default_rng(seed), years, **design)


def chi_squared(fit):
    return fit.goodness_of_fit()


# With 19 draws a 5% bootstrap test is as exact as with 1,000; it only has less power.
def watson(fit):
    return fit.goodness_of_fit("watson", replicates=19)


def any_peak(fit):
    return fit.test_peak(replicates=19)


def one_more(fit):
    return fit.test_one_more(replicates=19)


def rejects(test, sample, model, seed):
    p_value = test(pm.fit(sample(seed), model, seed=seed[1], seasons="pooled")).p_value
    return None if np.isnan(p_value) else p_value <= 0.05


def finds_move(sample, seed):
    both = sample([*seed, 1]), sample([*seed, 2])
    p_value = pm.contrast(*both, "vonmises + uniform", seasons="pooled").test().p_value
    return None if np.isnan(p_value) else p_value <= 0.05


def _rejection(test, model, sample, *arguments, **design):
    return partial(rejects, test, partial(sample, *arguments, **design), model)


PEAK = "vonmises + uniform"
FLAT = {"weight": 0.0, "noise": 0.3}
SHARES = {
    "seasons": {
        f"the folded peak's interval covers, {years} years": partial(covers_peak, years)
        for years in (3, 5, 10)
    },
    "chi-squared": {
        "χ² rejects: exact angles, n = 100": _rejection(
            chi_squared, PEAK, angles, VON_MISES, 100, 0
        ),
        "χ² rejects: exact angles, n = 500": _rejection(
            chi_squared, PEAK, angles, VON_MISES, 500, 0
        ),
        "χ² rejects: angles rounded to 10°, n = 500": _rejection(
            chi_squared, PEAK, angles, VON_MISES, 500, 10
        ),
        "χ² rejects: angles rounded to 30°, n = 100": _rejection(
            chi_squared, PEAK, angles, VON_MISES, 100, 30
        ),
        "χ² rejects: no guesses (a boundary), n = 200": _rejection(
            chi_squared, "vonmises(mu=0) + uniform", angles, "vonmises(0, 8)", 200, 0
        ),
        "χ² rejects: known shifts, n = 100": _rejection(
            chi_squared, "shiftedpoisson(0) + shiftedpoisson(3)", counts, TWO_SHIFTS, 100
        ),
        "χ² rejects: unknown shifts, n = 500": _rejection(
            chi_squared, "2*shiftedpoisson", counts, TWO_SHIFTS, 500
        ),
        "χ² rejects: counts with exposure, n = 300": _rejection(
            chi_squared, "2*poisson", exposed_counts
        ),
        "χ² rejects: 3 seasons that differ": _rejection(
            chi_squared, PEAK, series, 3, drift=0.0, noise=0.15
        ),
        "χ² rejects: 5 seasons that differ": _rejection(
            chi_squared, PEAK, series, 5, drift=0.0, noise=0.3
        ),
        "χ² rejects: 5 seasons that are alike": _rejection(chi_squared, PEAK, series, 5, drift=0.0),
        "χ² rejects: 10 seasons that differ": _rejection(
            chi_squared, PEAK, series, 10, drift=0.0, noise=0.15
        ),
    },
    "watson": {
        "Watson's U² rejects: exact angles, n = 100": _rejection(
            watson, PEAK, angles, VON_MISES, 100, 0
        ),
        "Watson's U² rejects: angles rounded to 1°, n = 500": _rejection(
            watson, PEAK, angles, VON_MISES, 500, 1
        ),
    },
    "ratio": {
        "a peak is found in noise, n = 100": _rejection(any_peak, PEAK, angles, "uniform", 100, 0),
        "a peak is found in noise rounded to 30°, n = 200": _rejection(
            any_peak, PEAK, angles, "uniform", 200, 30
        ),
        "a peak is found in 5 years with none": _rejection(any_peak, "vonmises", series, 5, **FLAT),
        "a second Poisson is found, n = 200": _rejection(
            one_more, "poisson", counts, "poisson(4)", 200
        ),
        "a second von Mises is found, rounded to 20°, n = 200": _rejection(
            one_more, "vonmises", angles, "vonmises(3, 2)", 200, 20
        ),
    },
    "moves": {
        "a peak is found to move, n = 200 each": partial(
            finds_move, partial(angles, VON_MISES, 200, 0)
        ),
        "a peak is found to move, 5 years each": partial(finds_move, partial(series, 5)),
    },
}


def share_rows(options, pool):
    seeds = [[options.seed, index] for index in range(options.replicates)]
    for part in options.parts:
        for name, check in SHARES.get(part, {}).items():
            outcomes = [each for each in pool.map(check, seeds, chunksize=10) if each is not None]
            yield [name, f"{np.mean(outcomes):.1%}", len(seeds) - len(outcomes)]


def main():
    options = parse(__doc__, ["coverage", *SHARES], replicates=1000)
    with workers() as pool:
        if "coverage" in options.parts:
            headers = ["design", "n", "lowest coverage", "highest", "mostly no interval", "no fit"]
            print_table(headers, coverage_rows(options, pool))
        if set(options.parts) - {"coverage"}:
            print_table(["event", "share", "no result"], share_rows(options, pool))


if __name__ == "__main__":
    main()
