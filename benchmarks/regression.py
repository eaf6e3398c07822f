"""Does a fit with covariates find the best maximum, and do its coefficients' intervals cover?

python -m benchmarks.regression

The maximum to reach is the best regular one from a separate optimiser's 100 starts. With every
numeric covariate standardised, a maximum is regular if:

- every component holds at least 5 cases;
- no row's log-odds of a weight pass ±15 (no separation);
- the observed information is positive definite, and gives no coefficient a standard error over 5
  on its link scale (none runs to infinity). A size may reach the Poisson limit;
- no peak has κ over 50 at the average row, or over 500 at any (none has collapsed).

A problem with no regular maximum is left out.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import special

import peakmix as pm
from benchmarks.common import parse, print_table, workers
from benchmarks.optimiser import FAMILIES, Mixture, maxima

STARTS = 100
PROBLEMS = 500
COVERAGE_N = 500


@dataclass(frozen=True)
class Design:
    """`own` and `shared` map a parameter to the names of its covariates."""

    families: list[str]
    own: dict[str, list[str]]
    shared: dict[str, list[str]] = field(default_factory=dict)

    @property
    def circular(self):
        return "vonmises" in self.families


@dataclass(frozen=True)
class Problem:
    design: Design
    y: np.ndarray  # counts, or degrees
    covariates: dict[str, np.ndarray]
    exposure: np.ndarray | None = None

    def fit(self):
        if self.design.circular:
            data = pm.angles(self.y, unit="degrees", resolution=0, covariates=self.covariates)
        else:
            data = pm.counts(self.y, exposure=self.exposure, covariates=self.covariates)
        formulas = {
            keyword: [f"{left} ~ {' + '.join(right)}" for left, right in sides.items()]
            for keyword, sides in (("formula", self.design.own), ("shared", self.design.shared))
            if sides
        }
        return pm.fit(data, " + ".join(self.design.families), **formulas)

    def mixture(self):
        own, shared = (
            {left: standardised(self.covariates, right) for left, right in sides.items()}
            for sides in (self.design.own, self.design.shared)
        )
        y = np.radians(self.y) if self.design.circular else self.y
        return Mixture(self.design.families, y, None, own, shared, self.exposure)


COVARIATES = {
    "x": lambda rng, n: rng.normal(size=n),
    "age": lambda rng, n: np.rint(rng.uniform(18, 90, n)),
    "income": lambda rng, n: np.rint(rng.lognormal(10.5, 0.4, n)),
    "dose": lambda rng, n: rng.gamma(4, 0.002, n),
    "calendar": lambda rng, n: rng.integers(1995, 2025, n).astype(float),
    "sex": lambda rng, n: rng.choice(["f", "m"], n),
    "g": lambda rng, n: rng.choice(["a", "b", "c"], n, p=[0.5, 0.3, 0.2]),
    "site": lambda rng, n: rng.choice(["east", "north", "south", "west"], n),
}


def columns(covariates, names):
    """The design's columns by the names of their coefficients. The first level is the baseline."""
    found = {}
    for name in names:
        values = covariates[name]
        if values.dtype.kind == "U":
            found |= {
                f"{name}[{level}]": 1.0 * (values == level) for level in np.unique(values)[1:]
            }
        else:
            found[name] = values
    return found


def standardised(covariates, names):
    """Centred columns. Numbers have an SD of 1, and a level's column keeps its step of 1."""
    return np.column_stack(
        [
            (x - x.mean()) / (x.std() if name in covariates else 1)
            for name, x in columns(covariates, names).items()
        ]
    )


def draw(rng, families, links, exposure):
    """Counts or degrees. `links` maps (component, parameter) to each row's linear predictor."""
    n = len(exposure)
    odds = [np.broadcast_to(links.get((k, "weight"), 0.0), n) for k in range(len(families))]
    group = (special.softmax(odds, axis=0).cumsum(axis=0)[:-1] < rng.uniform(size=n)).sum(axis=0)
    drawn = np.zeros((len(families), n))
    for k, family in enumerate(families):
        if family == "poisson":
            drawn[k] = rng.poisson(exposure * np.exp(links[k, "rate"]))
        elif family == "negativebinomial":
            size = np.exp(links[k, "size"])
            drawn[k] = rng.poisson(rng.gamma(size, exposure * np.exp(links[k, "mean"]) / size))
        elif family == "vonmises":
            errors = rng.vonmises(0, np.exp(links[k, "kappa"]), n)
            drawn[k] = (links[k, "mu"] + np.degrees(errors)) % 360
        elif family == "uniform":
            drawn[k] = rng.uniform(0, 360, n)
    return drawn[group, np.arange(n)]


# The families, the parameters with their own slopes, and those with shared slopes.
KINDS = [
    (["poisson"] * 2, ["rate"], []),
    (["poisson"] * 3, ["rate"], []),
    (["poisson"] * 2, [], ["rate"]),
    (["poisson"] * 3, [], ["rate"]),
    (["poisson"] * 2, ["rate"], ["rate"]),
    (["poisson"] * 2, ["rate", "weight"], []),
    (["poisson"] * 3, ["rate", "weight"], []),
    (["poisson"] * 2, ["weight"], ["rate"]),
    (["negativebinomial"] * 2, ["mean"], []),
    (["negativebinomial"] * 2, ["weight"], ["mean"]),
    (["zero", "poisson"], ["rate", "weight"], []),
    (["zero", "negativebinomial"], ["mean", "weight"], []),
    (["zero", "poisson", "poisson"], ["rate"], []),
    (["vonmises", "uniform"], ["kappa", "weight"], []),
    (["vonmises", "uniform"], ["mu"], []),
    (["vonmises", "uniform"], ["mu", "kappa", "weight"], []),
    (["vonmises"] * 2, ["mu", "weight"], []),
    (["vonmises", "vonmises", "uniform"], ["kappa"], ["mu"]),
]
SLOPE_SDS = {"rate": 0.3, "mean": 0.3, "weight": 0.6, "kappa": 0.3, "mu": 15.0}


def random_design(rng):
    families, own, shared = KINDS[rng.integers(len(KINDS))]
    both = bool(set(own) & set(shared))
    names = rng.choice(list(COVARIATES), rng.integers(1 + both, 5), replace=False).tolist()
    # The first parameter takes every covariate that is not shared, and the others take a few.
    common = names[len(names) // 2 :] if both else names
    first = names[: len(names) // 2] if both else names
    return Design(
        families,
        {
            left: first if left == own[0] != "weight" else names[: rng.integers(1, 3)]
            for left in own
        },
        dict.fromkeys(shared, common),
    )


def problem(seed):
    rng = np.random.default_rng(seed)
    design, n = random_design(rng), round(np.exp(rng.uniform(np.log(100), np.log(1000))))
    used = {name for names in [*design.own.values(), *design.shared.values()] for name in names}
    covariates = {name: COVARIATES[name](rng, n) for name in sorted(used)}

    def effect(left, sides):
        if left not in sides:
            return np.zeros(n)
        x = standardised(covariates, sides[left])
        return x @ rng.normal(0, SLOPE_SDS[left], x.shape[1])

    exposed = not design.circular and rng.uniform() < 0.3
    exposure = rng.lognormal(7, 0.6, n) if exposed else np.ones(n)
    level = rng.uniform(0, 1.5) - 7 * exposed
    place, links = rng.uniform(0, 360), {}
    common = {left: effect(left, design.shared) for left in design.shared}
    for k, family in enumerate(design.families):
        intercepts = {
            "rate": level,
            "mean": level + 0.5,
            "size": rng.uniform(0.7, 3),
            "mu": place,
            "kappa": rng.uniform(1, 3),
            "weight": rng.normal({"zero": -0.8, "vonmises": 0.5}.get(family, 0), 0.5),
        }
        for left in FAMILIES[family][1] + ["weight"] * (k < len(design.families) - 1):
            links[k, left] = intercepts[left] + effect(left, design.own) + common.get(left, 0)
        level += rng.uniform(0.6, 1.6) * (family != "zero")
        place += rng.uniform(60, 180)
    y = draw(rng, design.families, links, exposure)
    return Problem(design, y, covariates, exposure if exposed else None)


def is_regular(mixture, theta):
    point = theta[None]
    if mixture.evaluate(point)[2].min() < 5:
        return False
    if any(abs(each(point)).max() > 15 for each in mixture.named("weight")):
        return False
    kappas = [each(point) for each in mixture.named("kappa")]
    if any(each.mean() > np.log(50) or each.max() > np.log(500) for each in kappas):
        return False
    nudges = 1e-4 * np.eye(mixture.size)
    information = (mixture.evaluate(theta - nudges)[1] - mixture.evaluate(theta + nudges)[1]) / 2e-4
    for each in mixture.named("size"):
        information[each.places, each.places] += theta[each.places] > np.log(100)
    values, vectors = np.linalg.eigh((information + information.T) / 2)
    return bool(values.min() > 0 and (vectors**2 @ (1 / values)).max() < 5**2)


def reference(seed):
    """The log-likelihood of the best regular maximum, or None."""
    mixture = problem(seed).mixture()
    ends = zip(*maxima(mixture, np.random.default_rng([*seed, 1]), STARTS), strict=True)
    regular = (loglik for theta, loglik, at_rest in ends if at_rest and is_regular(mixture, theta))
    return next(regular, None)


def reaches(seed):
    best = reference(seed)
    return None if best is None else problem(seed).fit().loglik > best - 1e-4


# Each design with its true coefficients, by component (None if shared) and parameter.
COVERAGE = {
    "two Poissons, own slopes": (
        Design(["poisson"] * 2, {"rate": ["x", "g"]}),
        {
            (0, "rate"): {"Intercept": 0.8, "x": 0.3, "g[b]": -0.3, "g[c]": 0.2},
            (1, "rate"): {"Intercept": 2.7, "x": -0.15, "g[b]": 0.2, "g[c]": 0.0},
            (0, "weight"): {"Intercept": 0.2},
        },
    ),
    "two Poissons, a shared slope, and a covariate in the weights": (
        Design(["poisson"] * 2, {"rate": ["sex"], "weight": ["x"]}, {"rate": ["age"]}),
        {
            (0, "rate"): {"Intercept": 0.3, "sex[m]": 0.3},
            (1, "rate"): {"Intercept": 2.0, "sex[m]": -0.1},
            (None, "rate"): {"age": 0.01},
            (0, "weight"): {"Intercept": 0.3, "x": 0.8},
        },
    ),
    "a zero-inflated Poisson": (
        Design(["zero", "poisson"], {"rate": ["dose", "sex"], "weight": ["age"]}),
        {
            (1, "rate"): {"Intercept": 0.7, "dose": 50.0, "sex[m]": -0.3},
            (0, "weight"): {"Intercept": -2.0, "age": 0.025},
        },
    ),
    "a zero-inflated negative binomial": (
        Design(["zero", "negativebinomial"], {"mean": ["x", "g"], "weight": ["sex"]}),
        {
            (1, "mean"): {"Intercept": 2.0, "x": 0.4, "g[b]": 0.3, "g[c]": -0.2},
            (1, "size"): {"Intercept": 1.2},
            (0, "weight"): {"Intercept": -1.0, "sex[m]": 0.7},
        },
    ),
    "a peak over a uniform: κ and the weight": (
        Design(["vonmises", "uniform"], {"kappa": ["sex"], "weight": ["x"]}),
        {
            (0, "mu"): {"Intercept": 180.0},
            (0, "kappa"): {"Intercept": 2.5, "sex[m]": -0.6},
            (0, "weight"): {"Intercept": 1.0, "x": -0.6},
        },
    ),
    "a peak over a uniform: its place": (
        Design(["vonmises", "uniform"], {"mu": ["age", "g"]}),
        {
            (0, "mu"): {"Intercept": 150.0, "age": 0.6, "g[b]": 20.0, "g[c]": -10.0},
            (0, "kappa"): {"Intercept": 2.0},
            (0, "weight"): {"Intercept": 0.8},
        },
    ),
}


def coverage_problem(name, seed):
    (design, truth), rng = COVERAGE[name], np.random.default_rng(seed)
    names = sorted(
        {each for right in [*design.own.values(), *design.shared.values()] for each in right}
    )
    covariates = {each: COVARIATES[each](rng, COVERAGE_N) for each in names}
    x = {"Intercept": np.ones(COVERAGE_N)} | columns(covariates, names)
    links = {
        (k, left): sum(
            value * x[each] for each, value in (own | truth.get((None, left), {})).items()
        )
        for (k, left), own in truth.items()
        if k is not None
    }
    return Problem(design, draw(rng, design.families, links, np.ones(COVERAGE_N)), covariates)


def covers(name, seed):
    """For each coefficient of a formula, whether its interval covers. No interval is a miss."""
    design, truth = COVERAGE[name]
    table = coverage_problem(name, seed).fit().coefficients()
    found = {
        (row["component"], row["parameter"], row["predictor"]): row for row in table.to_dicts()
    }
    swapped = design.families == ["poisson"] * 2 and (
        found[0, "rate", "Intercept"]["estimate"] > found[1, "rate", "Intercept"]["estimate"]
    )
    covered = {}
    for (k, left), values in truth.items():
        if left not in design.own | design.shared:
            continue
        # With the components in the other order, the log-odds change their sign.
        twin = 1 - k if swapped and left == "rate" and k is not None else k
        sign = -1 if swapped and left == "weight" else 1
        for predictor, value in values.items():
            row = found[twin, left, predictor]
            lower, upper = row["lower"], row["upper"]
            label = f"{left} ~ {predictor}, {'shared' if k is None else k}"
            covered[label] = None not in (lower, upper) and lower <= sign * value <= upper
    return covered


def coverage_rows(seeds, pool):
    for name in COVERAGE:
        outcomes = list(pool.map(partial(covers, name), seeds, chunksize=10))
        shares = sorted((np.mean([each[key] for each in outcomes]), key) for key in outcomes[0])
        yield [name, *(f"{share:.1%} ({key})" for share, key in (shares[0], shares[-1]))]


def main():
    options = parse(__doc__, ["maxima", "coverage"], replicates=1000)
    seeds = [[options.seed, index] for index in range(options.replicates)]
    with workers() as pool:
        if "maxima" in options.parts:
            outcomes = pool.map(reaches, seeds[:PROBLEMS], chunksize=10)
            reached = [each for each in outcomes if each is not None]
            row = [len(reached), f"{np.mean(reached):.1%}", "98%"]
            print_table(["problems with a regular maximum", "share reached", "goal"], [row])
        if "coverage" in options.parts:
            headers = [f"design, n = {COVERAGE_N}", "lowest coverage", "highest"]
            print_table(headers, coverage_rows(seeds, pool))


if __name__ == "__main__":
    main()
