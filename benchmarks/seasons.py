"""Seasons as units: do the intervals cover, is a season ever invented, and how long does it take?

python -m benchmarks.seasons

The parts `windows`, `left-out` and `forecasts` need the public series in ../shared/data, and
`speed` needs R with mgcv.
"""

import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import signal, special, stats

import peakmix as pm
from benchmarks.common import duration, machine, parse, print_table, workers

DATA = Path("../shared/data/circular")
ONE_PEAK = "vonmises + uniform"
FIRST = np.datetime64("2001-01-01")


@dataclass(frozen=True)
class Design:
    """Each season's peak moves by 10 days (SD), its κ by 15% and its total by 30%."""

    years: int = 10
    cases: float = 1500.0  # a year
    kappa: float = 6.0
    weight: float = 0.7
    sizes: float = 0.3
    growth: float = 1.0
    drift: float = 0.0  # days a year
    pandemic: bool = False
    second: float = 0.0  # the share in a second peak, five months on, that moves by itself
    skew: float = 0.0
    monthly: bool = False
    missing: int = 0
    model: str = ONE_PEAK


DESIGNS = {
    "3 seasons": Design(3),
    "5 seasons": Design(5),
    "10 seasons": Design(),
    "10, one 20 times as large and 100 days early": Design(pandemic=True),
    "10, peak ÷ trough 1.5, growing 25% a year": Design(
        cases=5000, kappa=0.203, weight=1.0, sizes=0.0, growth=1.25
    ),
    "15, with 15 cases each": Design(15, cases=15),
    "15, drifting 2 days a year": Design(15, drift=2.0),
    "10, with two peaks": Design(second=0.35, model="2*vonmises + uniform"),
    "10, by month": Design(monthly=True),
    "12, of which 3 are missing": Design(12, missing=3),
    "10, with a skewed peak": Design(skew=3.0, model="wrappedskewnormal + uniform"),
}


def days_of(years):
    """Every day, and its middle in years from the first."""
    days = np.arange(FIRST, FIRST.astype("M8[Y]") + years, dtype="M8[D]")
    year = days.astype("M8[Y]")
    length = (year + 1).astype("M8[D]") - year
    return days, (year - year[0]).astype(int) + ((days - year).astype(int) + 0.5) / length.astype(
        int
    )


def sample_of(rng, days, rates, monthly=False, missing=()):
    """Poisson counts for each week or month, from each day's rate."""
    periods = days.astype("M8[M]").astype(int) if monthly else np.arange(len(days)) // 7
    firsts = np.flatnonzero(np.diff(periods, prepend=-1))
    dates, cases = days[firsts], rng.poisson(np.add.reduceat(rates, firsts))
    keep = ~np.isin(dates.astype("M8[Y]").astype(int) - 31, missing)
    keep[-1] = monthly or len(days) % 7 == 0
    return pm.times(dates[keep], cases[keep], absent="unobserved")


def simulated(design, rng, phase=None, later=0.0, share=1.0):
    """A sample; and the typical peak and the next season's, in days.

    A subgroup with the same `phase` and `rng` has this `share` of the cases, so many days `later`.
    """
    days, t = days_of(design.years)
    phase = rng.uniform() if phase is None else phase
    seasons = np.arange(-1, design.years + 1)
    own = np.floor(t - phase + 1.5).astype(int)
    drift = design.drift * (seasons + phase - design.years / 2)
    peaks = phase + (drift + later + rng.normal(0, 10, (2, len(seasons)))) / 365
    kappa = design.kappa * rng.lognormal(0, 0.15, len(seasons))[own]
    sizes = rng.lognormal(0, design.sizes, len(seasons))
    if design.pandemic:
        odd = rng.integers(2, design.years)
        peaks[0, odd], sizes[odd] = peaks[0, odd] - 100 / 365, 20 * sizes[odd]
    apart = t - peaks[:, own] - [[0.0], [5 / 12]]
    first, second = np.exp(kappa * (np.cos(2 * np.pi * apart) - 1)) / special.i0e(kappa)
    if design.skew:
        x, shape = np.linspace(-0.2, 0.2, 4001), stats.skewnorm(design.skew, 0, 0.12)
        first = shape.pdf((apart[0] + 0.5) % 1 - 0.5 + x[shape.pdf(x).argmax()])
    curve = design.weight * ((1 - design.second) * first + design.second * second)
    rates = (curve + 1 - design.weight) * sizes[own] * design.growth ** (t - design.years / 2)
    missing = rng.choice(np.arange(1, design.years - 1), design.missing, replace=False)
    sample = sample_of(rng, days, rates * share * design.cases / 365, design.monthly, missing)
    return sample, 365 * phase + later, 365 * peaks[0, -1]


def apart(place, other):
    return (place - other + 182.5) % 365 - 182.5


def holds(row, place):
    """An interval that is withheld, as the peak could lie anywhere, holds it."""
    return row["lower"] is None or (place - row["lower"]) % 365 <= 2 * half_width(row)


def half_width(row):
    return 182.5 if row["lower"] is None else (row["upper"] - row["lower"]) % 365 / 2


def terms_of(fit):
    return {row["term"]: row for row in fit.estimates().to_dicts() if row["component"] is None}


def one_series(design, named, seed):
    sample, typical, following = simulated(design, np.random.default_rng(seed))
    terms = terms_of(pm.fit(sample, design.model if named else None))
    peak, drift, coming = terms["peak"], terms.get("drift"), terms.get("next_peak")
    return (
        apart(peak["estimate"], typical),
        holds(peak, typical),
        half_width(peak),
        np.nan if drift is None else drift["lower"] <= design.drift <= drift["upper"],
        coming is not None and holds(coming, following),
    )


def repeated(work, options, pool):
    seeds = [[options.seed, each] for each in range(options.replicates)]
    return np.array(list(pool.map(work, seeds, chunksize=25)))


def coverage(options, pool, named=True):
    def rows():
        for name, design in DESIGNS.items():
            work = partial(one_series, design, named)
            error, held, width, drift, following = repeated(work, options, pool).T
            yield [
                name,
                f"{np.sqrt(np.mean(error**2)):.1f}",
                f"{held.mean():.1%}",
                f"{np.median(width):.1f}",
                "" if np.isnan(drift).all() else f"{np.nanmean(drift):.1%}",
                f"{following.mean():.1%}",
            ]

    print_table(["weekly series", "RMSE", "peak", "half-width", "drift", "next peak"], rows())


def outbreaks(rng, t):
    times = rng.uniform(0, t[-1], rng.poisson(t[-1]))
    return 1 + np.exp(-0.5 * ((t[:, None] - times) / 0.05) ** 2) @ rng.lognormal(1.5, 1, len(times))


NO_SEASON = {
    "a steady rate": lambda rng, t: np.ones(len(t)),
    "growth of 25% a year": lambda rng, t: 1.25 ** (t - t.mean()),
    "a step up or down by 2.5 times": lambda rng, t: np.where(
        t > rng.uniform(0, t[-1]), rng.choice([0.4, 2.5]), 1.0
    ),
    "a new level every January": lambda rng, t: rng.lognormal(0, 0.4, 50)[t.astype(int)],
    "a random walk": lambda rng, t: np.exp(rng.normal(0, 0.02, len(t)).cumsum()),
    "a rate that wanders for months": lambda rng, t: np.exp(
        signal.lfilter([1], [1, -0.985], rng.normal(0, 0.06, len(t) + 300))[300:]
    ),
    "outbreaks at random times": outbreaks,
}


def is_peaked(kind, years, seed):
    rng, (days, t) = np.random.default_rng(seed), days_of(years)
    sample = sample_of(rng, days, 15 * NO_SEASON[kind](rng, t))
    return pm.fit(sample, "uniform").verdict == "peaked"


def season_found(design, seed):
    return pm.fit(simulated(design, np.random.default_rng(seed))[0], "uniform").verdict == "peaked"


def verdicts(options, pool):
    """The verdict depends on no model, so the quickest is fitted."""
    lengths = (2, 3, 5, 10)
    works = {kind: [partial(is_peaked, kind, years) for years in lengths] for kind in NO_SEASON}
    works["a true season"] = [partial(season_found, Design(years)) for years in lengths]
    print_table(
        ["`peaked`", *(f"{years} years" for years in lengths)],
        (
            [name, *(f"{repeated(work, options, pool).mean():.1%}" for work in own)]
            for name, own in works.items()
        ),
    )


def in_one_table(young, old):
    weeks = FIRST + 7 * np.arange(len(young.series.cases))
    cases, age = [young.series.cases, old.series.cases], np.repeat(["young", "old"], len(weeks))
    return pm.times(np.tile(weeks, 2), np.concatenate(cases), covariates={"age": age})


def one_contrast(design, by_formula, seed):
    """The old are a week later than the young, and have the same seasons."""
    phase = np.random.default_rng([*seed, 1]).uniform()
    share = special.expit(days_of(design.years)[1] * 0.7 - 4.5)
    young, old = (
        simulated(design, np.random.default_rng(seed), phase, *own)[0]
        for own in ((0.0, 1 - share), (7.0, share))
    )
    if by_formula:
        fit = pm.fit(in_one_table(young, old), ONE_PEAK, formula="mu ~ age")
        row = fit.coefficients().row(-1, named=True)
    else:
        row = pm.contrast(old, young, ONE_PEAK).table().row(0, named=True)
    return row["lower"] <= -7 <= row["upper"], (row["upper"] - row["lower"]) / 2


def contrasts(options, pool):
    def cells(design):
        for by_formula in (False, True):
            held, width = repeated(partial(one_contrast, design, by_formula), options, pool).T
            yield f"{held.mean():.1%}, ±{np.median(width):.1f}"

    designs = {"drifting": Design(cases=3000, drift=2.0), "a pandemic": Design(pandemic=True)}
    print_table(
        ["a group that grows from 1% to 92%", "`contrast`", "`mu ~ age`"],
        ([name, *cells(design)] for name, design in designs.items()),
    )


REAL = (
    "influenza_nrw_weekly",
    "influenza_de_weekly",
    "salmonella_de_weekly",
    "campylobacter_de_weekly",
    "ili_us_weekly",
    "hepatitis_a_de_weekly",
    "cvd_deaths_la_monthly",
)


def real(name):
    """The first day of each week or month, and its cases."""
    series = pm.read(DATA / f"{name}.csv").series
    return (series.datetimes(series.start) + np.timedelta64(1, "h")).astype("M8[D]"), series.cases


def one_window(name, years):
    dates, cases = real(name)
    keep = np.isin(dates.astype("M8[Y]"), years)
    fit = pm.fit(pm.times(dates[keep], cases[keep]))
    peak, own = terms_of(fit)["peak"]["estimate"], fit.seasons()["peak"].drop_nulls().to_numpy()
    inside = peak is not None and apart(own, peak).min() <= 0 <= apart(own, peak).max()
    return fit.verdict == "peaked", fit.verdict == "uneven", inside


def windows(options, pool):
    def rows():
        for name in REAL[:4]:
            years = np.unique(each_week := real(name)[0].astype("M8[Y]"))
            spans = [years[a:b] for a in range(len(years)) for b in range(a + 3, len(years) + 1)]
            spans = [own for own in spans if np.isin(each_week, own).sum() > 150]
            found = np.array(list(pool.map(partial(one_window, name), spans)))
            yield [name, len(found), *found.sum(axis=0)]

    print_table(["3 years or more", "windows", "peaked", "uneven", "peak among its own"], rows())


def seen_whole(dates, cases):
    """The seasons that were watched from their start to their end."""
    table = pm.fit(pm.times(dates, cases)).seasons()
    return table.filter(pl.col("start_date") >= dates[0].item(), ~pl.col("forecast")).to_dicts()


def one_left_out(dates, cases, season):
    keep = abs(dates - np.datetime64(season["peak_date"])).astype(int) > 182
    coming = terms_of(pm.fit(pm.times(dates[keep], cases[keep], absent="unobserved"))).get(
        "next_peak"
    )
    return [] if coming is None else [holds(coming, season["peak"])]


def one_forecast(dates, cases, season):
    """From three years or more, cut three weeks before the peak."""
    keep = dates < np.datetime64(season["peak_date"]) - 27
    if (dates[keep][-1:] - dates[0] < np.timedelta64(3 * 365)).all():
        return []
    last = pm.fit(pm.times(dates[keep], cases[keep])).seasons().row(-1, named=True)
    return [holds(last, season["peak"])]


def each_season(work, title, options, pool):
    def rows():
        every = []
        for name in REAL:
            data = real(name)
            found = [x for own in pool.map(partial(work, *data), seen_whole(*data)) for x in own]
            every += found
            yield [name, len(found), sum(found)]
        yield ["all", len(every), f"{sum(every)} ({np.mean(every):.0%})"]

    print_table([title, "seasons", "held"], rows())


def cpu_time(call):
    times = []
    for _ in range(7):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def speed(options, pool):
    def rows():
        twenty = simulated(replace(Design(), years=20), np.random.default_rng(options.seed))[0]
        samples = {"20 simulated years": twenty}
        samples |= {name: pm.read(DATA / f"{name}.csv") for name in REAL[:4] if DATA.is_dir()}
        for name, sample in samples.items():
            series = sample.series
            table = pl.DataFrame({"date": series.datetimes(series.start), "cases": series.cases})
            with tempfile.TemporaryDirectory() as folder:
                table.write_csv(Path(folder, "weeks.csv"))
                command = ["Rscript", Path(__file__).with_name("mgcv.R"), Path(folder, "weeks.csv")]
                peer = float(subprocess.run(command, capture_output=True, check=True).stdout)
            ours = [
                cpu_time(lambda sample=sample, model=model: pm.fit(sample, model).estimates())
                for model in (ONE_PEAK, None)
            ]
            yield [name, duration(peer), *(f"{duration(x)} ({x / peer:.2f})" for x in ours)]

    print(machine())
    print_table(["CPU time", "mgcv", "a named model", "the whole ranking"], rows())


PARTS = {
    "named": coverage,
    "chosen": partial(coverage, named=False),
    "verdicts": verdicts,
    "contrasts": contrasts,
    "windows": windows,
    "left-out": partial(each_season, one_left_out, "left out in turn"),
    "forecasts": partial(each_season, one_forecast, "cut three weeks before the peak"),
    "speed": speed,
}

if __name__ == "__main__":
    chosen = parse(__doc__, PARTS, 1000)
    with workers() as executor:
        for part in chosen.parts:
            PARTS[part](chosen, executor)
