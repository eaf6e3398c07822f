"""Small published tables."""

from pathlib import Path

import peakmix as pm

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"

# Hasselblad (1969): death notices of women over 80 in The Times, by day, 1910-1912.
DEATHS = pm.counts(range(10), [162, 267, 271, 185, 111, 61, 27, 8, 3, 1])
# Thyrion's insurance claims, in Simar (1976).
CLAIMS = pm.counts(range(8), [7840, 1317, 239, 42, 14, 4, 4, 1])
# Copies of the gene CT47, from the R package BayesMultiMode.
GENE_COPIES = pm.counts([*range(4, 14), 15, 17], [15, 52, 62, 79, 55, 27, 11, 2, 2, 1, 1, 1])
# Lee and Oh (2006), table 1.
WORKED = pm.counts(range(11), [8, 9, 9, 7, 15, 10, 15, 15, 4, 7, 1])
# Yu, Jun and Na (2012), table 4.5.
FEVER_CASES = [27, 8, 6, 5, 10, 13, 10, 11, 17, 80, 130, 58]
FEVER = pm.times([f"2008-{month:02d}" for month in range(1, 13)], FEVER_CASES)


def values(fit, *names):
    """Each component's values of these parameters, in one flat list."""
    return [getattr(each, name) for name in names for each in fit.components if hasattr(each, name)]


def row(table, term, component=None):
    rows = table.to_dicts() if hasattr(table, "to_dicts") else table
    (found,) = (each for each in rows if (each["term"], each.get("component")) == (term, component))
    return found
