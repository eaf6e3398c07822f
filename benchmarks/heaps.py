"""How often a heap is named: in samples that have none, and in samples that have one.

python -m benchmarks.heaps [SAMPLES]
"""

import sys

import numpy as np

import peakmix as pm
from peakmix.fitting import prepare

SIZES = (30, 100, 400, 2_000, 10_000)


def bearings(rng, n, kappa=2.0, mu=0.0):
    return np.degrees(rng.vonmises(np.radians(mu), kappa, n)) % 360


def degrees(values, step=0):
    return pm.angles(np.round(values / step) * step % 360 if step else values, unit="degrees")


def mixed(rng, share, some, rest):
    return np.where(rng.random(len(rest)) < share, some, rest)


def rounded(rng, share, values, step):
    return mixed(rng, share, np.round(values / step) * step, values)


def days(rng, n, mu=160.0, kappa=2.0):
    years = rng.integers(35, 45, n).astype("M8[Y]").astype("M8[D]")
    return years + (bearings(rng, n, kappa, mu * 360 / 365) * 365 / 360).astype(int)


def dates(values):
    return pm.times(values, window="cycle")


def clock(minutes, weights=None):
    minutes = np.floor(minutes).astype(int) % 1440
    return pm.times(
        [f"{each // 60:02d}:{each % 60:02d}" for each in minutes], weights, absent="zero"
    )


def new_year(values):
    return values.astype("M8[Y]").astype("M8[D]")


def swapped(values):
    month = values.astype("M8[M]")
    day = (values - month).astype(int)
    mirror = (values.astype("M8[Y]").astype("M8[M]") + day).astype("M8[D]") + month.astype(int) % 12
    return np.where(day < 12, mirror, values)


def stays(rng, n):
    return rng.negative_binomial(4, 4 / 34, n)


def noisy_days(rng, n):
    """Three years of daily counts, with quiet weekends and a variance far above the mean."""
    day = np.arange(3 * 365)
    rate = n / 1000 * np.exp(np.cos(day / 58.1)) * np.where(day % 7 < 2, 0.2, 1)
    return pm.times(np.datetime64("2011-01-01") + day, rng.poisson(rate * rng.gamma(2, 0.5, 1095)))


WITHOUT = {
    "Poisson counts, mean 5 or 10": lambda r, n: pm.counts(r.poisson(r.choice([5, 10]), n)),
    "negative binomial counts": lambda r, n: pm.counts(stays(r, n)),
    "30% extra zeros": lambda r, n: pm.counts(mixed(r, 0.3, 0, r.poisson(8, n))),
    "Poissons of mean 0.5 from 5, 10 and 15": lambda r, n: pm.counts(
        r.poisson(0.5, n) + r.choice([5, 10, 15], n)
    ),
    "whole degrees": lambda r, n: degrees(bearings(r, n), 1),
    "tens of degrees, κ = 30": lambda r, n: degrees(bearings(r, n, 30), 10),
    "whole degrees, 5% in a peak of SD 1° at 90°": lambda r, n: degrees(
        mixed(r, 0.05, r.normal(90, 1, n), bearings(r, n)), 1
    ),
    "whole degrees, peaks of SD 2° on the four main points": lambda r, n: degrees(
        r.normal(r.choice([0, 90, 180, 270], n), 2), 1
    ),
    "clock times": lambda r, n: clock(4 * bearings(r, n)),
    "clock times, 20% in a peak of SD 5 min at noon": lambda r, n: clock(
        mixed(r, 0.2, r.normal(720, 5, n), 4 * bearings(r, n))
    ),
    "dates": lambda r, n: dates(days(r, n, r.uniform(0, 365))),
    "dates, 25% in the first week of January": lambda r, n: dates(
        mixed(r, 0.25, new_year(days(r, n)) + r.integers(0, 7, n), days(r, n))
    ),
    "noisy daily counts": noisy_days,
}

WITH = {
    "counts, 30% rounded to fives": lambda r, n: pm.counts(rounded(r, 0.3, stays(r, n), 5)),
    "bearings, 30% rounded to tens": lambda r, n: degrees(rounded(r, 0.3, bearings(r, n), 10), 1),
    "bearings, 20% rounded to 45°": lambda r, n: degrees(rounded(r, 0.2, bearings(r, n), 45), 1),
    "exact bearings, 10% given as 0°": lambda r, n: degrees(
        mixed(r, 0.1, 0, bearings(r, n, 2, 99))
    ),
    "clock times, 30% rounded to hours": lambda r, n: clock(
        rounded(r, 0.3, 4 * bearings(r, n), 60)
    ),
    "clock times, 10% given as midnight": lambda r, n: clock(
        mixed(r, 0.1, 0, 4 * bearings(r, n, 2, 180))
    ),
    "dates, 10% given as 1 January": lambda r, n: dates(
        mixed(r, 0.1, new_year(d := days(r, n)), d)
    ),
    "dates, 20% given as the 1st": lambda r, n: dates(
        mixed(r, 0.2, (d := days(r, n)).astype("M8[M]").astype("M8[D]"), d)
    ),
    "dates, day and month swapped": lambda r, n: dates(swapped(days(r, n))),
    "times of flocks, by their size": lambda r, n: clock(
        4 * bearings(r, n), np.ceil(r.lognormal(1.5, 1, n))
    ),
}


def share_named(draw, n, samples):
    drawn = (draw(np.random.default_rng([n, seed]), n) for seed in range(samples))
    return np.mean([bool(prepare(each, "pooled").sample.left_out) for each in drawn])


def main(samples=200):
    for title, designs in (("no heap", WITHOUT), ("a heap", WITH)):
        print(f"\n| {title} | " + " | ".join(f"n = {n:,}" for n in SIZES) + " |")
        print("| --- |" + " ---: |" * len(SIZES))
        for name, draw in designs.items():
            shares = (f"{share_named(draw, n, samples):.1%}" for n in SIZES)
            print(f"| {name} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
