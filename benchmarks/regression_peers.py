"""Regression mixtures beside flexmix and pscl: our whole search against one default run of theirs.

python -m benchmarks.regression_peers [small] [large] [--csv FILE]

Times run from a table in memory to a finished fit, on one thread. "small" has 915 rows and five
covariates, shaped like Long's biochemists; --csv gives a table to use instead, with the counts
first and then the covariates. "large" has a million rows and ten covariates, and flexmix is slow
on it. The memory is the peak of a process that reads the table and fits it.
"""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import peakmix as pm
from benchmarks.common import best_time, duration, machine, print_table, workers

# Each peer's model, and the parameters that have covariates.
PEERS = {
    "flexmix": ("2*poisson", "rate"),
    "pscl": ("zero + poisson", "rate + weight"),
    "pscl negbin": ("zero + negativebinomial", "mean + weight"),
}
# Rows, covariates and peers.
JOBS = {"small": (915, 5, list(PEERS)), "large": (1_000_000, 10, ["flexmix"])}


def simulate(path, n, n_covariates, seed):
    """Two overlapping Poisson regressions, with two categories and a skewed covariate."""
    rng = np.random.default_rng(seed)
    woman, single = rng.random((2, n)) < [[0.46], [0.34]]
    kids, prestige = rng.poisson(0.5, n), rng.uniform(1.4, 4.8, n).round(2)
    mentor = rng.negative_binomial(1.2, 0.12, n)
    others = rng.normal(size=(n_covariates - 5, n)).round(3)
    common = -0.2 * woman - 0.15 * single - 0.18 * kids + 0.1 * others.sum(axis=0)
    low, high = -0.4 + 0.08 * prestige + 0.025 * mentor, 1.3 - 0.05 * prestige + 0.03 * mentor
    columns = {
        "art": rng.poisson(np.exp(common + np.where(rng.random(n) < 0.75, low, high))),
        "fem": np.where(woman, "Women", "Men"),
        "mar": np.where(single, "Single", "Married"),
        "kid5": kids,
        "phd": prestige,
        "ment": mentor,
    }
    pl.DataFrame(columns | {f"x{i}": each for i, each in enumerate(others)}).write_csv(path)


def ours(path, model, left):
    """Rows, seconds, the log-likelihood and the peak memory in MB."""
    table = pl.read_csv(path, infer_schema_length=10_000)
    counts, covariates = table[:, 0], table[:, 1:]
    formula = f"{left} ~ " + " + ".join(f"`{name}`" for name in covariates.columns)
    seconds, loglik = best_time(
        lambda: pm.fit(pm.counts(counts, covariates=covariates), model, formula=formula).loglik,
        runs=3,
    )
    return len(table), seconds, loglik, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def theirs(path, peer):
    """Seconds and the log-likelihood."""
    command = ["Rscript", Path(__file__).with_suffix(".R"), peer, path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return map(float, printed.split())


def apart(function, *arguments):
    """Call in a process of its own, as a child's peak memory starts from its parent's."""
    with workers(1) as pool:
        return pool.submit(function, *arguments).result()


def compared(path, peer):
    model, left = PEERS[peer]
    n, seconds, loglik, memory = apart(ours, path, model, left)
    try:
        their_seconds, their_loglik = theirs(path, peer)
        other = duration(their_seconds), f"{their_seconds / seconds:.1f}×", f"{their_loglik:.4f}"
    except (OSError, subprocess.CalledProcessError):
        other = "did not run", "", ""
    own = duration(seconds), f"{memory:,.0f} MB", f"{loglik:.4f}"
    return [f"`{model}`", f"{n:,}", *own, peer, *other]


def peer_rows(parts, csv, seed):
    for part in parts:
        n, n_covariates, peers = JOBS[part]
        with tempfile.TemporaryDirectory() as folder:
            path = csv if csv and part == "small" else Path(folder, "simulated.csv")
            if path != csv:
                apart(simulate, path, n, n_covariates, seed)
            yield from (compared(path, peer) for peer in peers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="small or large (default: small)")
    parser.add_argument("--csv", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(JOBS):
        parser.error(f"unknown part: {', '.join(unknown)}")
    print(machine())
    print_table(
        ["model", "n", "ours", "memory", "our log L", "peer", "theirs", "faster by", "their log L"],
        peer_rows(options.parts or ["small"], options.csv, options.seed),
    )


if __name__ == "__main__":
    main()
