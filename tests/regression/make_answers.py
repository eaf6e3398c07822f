"""Makes the simulated data in this folder, and the independent answers that tests compare with.

python tests/regression/make_answers.py

It uses SciPy, and runs r_answers.R. It does not use peakmix. Each answer has the log-likelihood,
coefficients with standard errors from the observed information, a likelihood-ratio test for each
term that can be dropped, and the distribution at two new rows.
"""

import json
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
from scipy import optimize, special, stats

HERE = Path(__file__).parent
NEW_ROWS = [{"x": 1.0, "g": "b"}, {"x": -0.5, "g": "a"}]
TERMS = {"x": ["x"], "g": ["g[b]", "g[c]"]}
OPEN_FROM = 5  # the class "5+"
STEP = 30  # degrees, of the rounded angles


def simulate(n=300):
    rng = np.random.default_rng(1)
    x, g = rng.normal(size=n).round(2), rng.choice(["a", "b", "c"], n)
    b, c, exposure = g == "b", g == "c", rng.uniform(0.5, 3, n).round(1)
    rate = np.exp(1 + 0.3 * x + 0.4 * b - 0.3 * c)
    is_zero = rng.random(n) < special.expit(-0.8 + 0.7 * x + 0.5 * c)
    is_low = rng.random(n) < special.expit(0.2 + 0.9 * b - 0.6 * c)
    is_peak = rng.random(n) < special.expit(1.2 - 0.6 * x)
    peak = rng.vonmises(np.radians(345 + 12 * x + 25 * b), np.exp(2 + 0.4 * x))
    angle = np.where(is_peak, np.degrees(peak), rng.uniform(0, 360, n))
    return pl.DataFrame(
        {
            "x": x,
            "g": g,
            "exposure": exposure,
            "exposed": rng.poisson(exposure * rate * np.exp(0.2 * x * c)),
            "plain": rng.poisson(rate),
            "spread": rng.negative_binomial(2.5, 2.5 / (2.5 + rate)),
            "inflated": rng.poisson(rate * exposure) * ~is_zero,
            "spread_inflated": rng.negative_binomial(3, 3 / (3 + 2 * rate)) * ~is_zero,
            "mixed": rng.poisson(np.exp(np.where(is_low, 0.5 + 0.4 * x, 2.3 + 0.2 * x))),
            "angle": angle.round(4) % 360,
            "rounded_angle": (angle / STEP).round() * STEP % 360,
        }
    )


def peak_density(degrees, mu, kappa, weight):
    """Per radian."""
    peak = stats.vonmises.pdf(np.radians(degrees - mu), kappa)
    return weight * peak + (1 - weight) / (2 * np.pi)


def rounded_peak_density(degrees, mu, kappa, weight):
    """The mean density over each value's interval, per radian."""
    ends = np.radians(degrees - mu + [[-STEP / 2], [STEP / 2]])
    lower, upper = stats.vonmises.cdf(ends, kappa)
    return weight * (upper - lower) / np.radians(STEP) + (1 - weight) / (2 * np.pi)


def open_class_mass(y, rate):
    return np.where(
        y < OPEN_FROM, stats.poisson.pmf(y, rate), stats.poisson.sf(OPEN_FROM - 1, rate)
    )


def parameters(theta, slots, rows):
    """Each parameter's value in each row. `slots` names each coefficient."""
    g = rows["g"].to_numpy()
    columns = {"Intercept": 1.0, "x": rows["x"].to_numpy(), "g[b]": g == "b", "g[c]": g == "c"}
    linear = {parameter: np.zeros(len(rows)) for parameter, _ in slots}
    for (parameter, predictor), coefficient in zip(slots, theta, strict=True):
        linear[parameter] += coefficient * columns[predictor]
    inverse_links = {"mu": np.asarray, "kappa": np.exp, "rate": np.exp, "weight": special.expit}
    return {name: inverse_links[name](value) for name, value in linear.items()}


def jacobian(function, theta, step=1e-3):
    steps = step * np.eye(len(theta))
    return np.array([function(theta + h) - function(theta - h) for h in steps]) / (2 * step)


def maximise(rows, likelihood, slots, intercepts):
    """The maximum, its place and the covariance there. Several starts must agree on it."""

    def cost(theta):
        # The floor keeps a line search's wild steps finite.
        return -np.log(np.maximum(likelihood(**parameters(theta, slots, rows)), 1e-300)).sum()

    rng = np.random.default_rng(0)
    start = np.array([intercepts[name] * (predictor == "Intercept") for name, predictor in slots])
    found = [
        optimize.minimize(cost, start + rng.normal(0, 0.2, len(slots)), jac="3-point", tol=1e-7)
        for _ in range(4)
    ]
    assert np.ptp([each.fun for each in found]) < 1e-7
    hessian = jacobian(lambda theta: jacobian(cost, theta), found[0].x)
    return -found[0].fun, found[0].x, np.linalg.inv(hessian)


def answer(rows, likelihood, terms, intercepts, pdf, values):
    slots = [
        (parameter, predictor)
        for parameter, own in terms.items()
        for predictor in ["Intercept", *(name for term in own for name in TERMS[term])]
    ]
    loglik, theta, covariance = maximise(rows, likelihood, slots, intercepts)

    def test(parameter, term):
        kept = [slot for slot in slots if slot[0] != parameter or slot[1] not in TERMS[term]]
        statistic = 2 * (loglik - maximise(rows, likelihood, kept, intercepts)[0])
        df = len(TERMS[term])
        found = {"statistic": statistic, "df": df, "p_value": stats.chi2.sf(statistic, df)}
        return {"parameter": parameter, "term": term, **found}

    def at(row):
        def own(theta):
            return np.concatenate(list(parameters(theta, slots, pl.DataFrame([row])).values()))

        slopes = jacobian(own, theta)
        errors = np.sqrt(np.diag(slopes.T @ covariance @ slopes))
        estimates = [
            {"component": 0, "parameter": name, "estimate": estimate, "se": se}
            for name, estimate, se in zip(terms, own(theta), errors, strict=True)
        ]
        density = pdf(np.array(values), *own(theta)).tolist()
        return {"row": row, "parameters": estimates, "values": values, "pdf": density}

    return {
        "loglik": loglik,
        "coefficients": [
            {"component": 0, "parameter": slot[0], "predictor": slot[1], "estimate": b, "se": se}
            for slot, b, se in zip(slots, theta, np.sqrt(np.diag(covariance)), strict=True)
        ],
        "tests": [test(parameter, term) for parameter, own in terms.items() for term in own],
        "at": [at(row) for row in NEW_ROWS],
    }


def scipy_answers(rows):
    def peak(density, column):
        return answer(
            rows,
            lambda **own: density(rows[column].to_numpy(), **own),
            {"mu": ["x", "g"], "kappa": ["x"], "weight": ["x"]},
            {"mu": 345, "kappa": 2, "weight": 1},
            lambda *arguments: np.radians(peak_density(*arguments)),  # per degree
            [0, 30, 180, 330],
        )

    return {
        "angles": peak(peak_density, "angle"),
        "rounded angles": peak(rounded_peak_density, "rounded_angle"),
        "open class": answer(
            rows,
            lambda rate: open_class_mass(rows["plain"].to_numpy(), rate),
            {"rate": ["x", "g"]},
            {"rate": 1},
            stats.poisson.pmf,
            [0, 1, 3, 8],
        ),
    }


if __name__ == "__main__":
    simulate().write_csv(HERE / "simulated.csv")
    answers = scipy_answers(pl.read_csv(HERE / "simulated.csv"))
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in answers.items())
    (HERE / "scipy_answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    subprocess.run(["Rscript", "r_answers.R"], cwd=HERE, check=True)
