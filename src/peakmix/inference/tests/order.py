"""Whether neighbouring rows of counts are alike, as in a series, where effects seem too sure."""

import math
from dataclasses import replace

import numpy as np

from peakmix import policy
from peakmix.arrays import Floats
from peakmix.core import rows_of
from peakmix.data.covariates import columns_at
from peakmix.fitting import Fitted
from peakmix.fitting.observed import covariates_of
from peakmix.inference.effects.means import has_plain_counts
from peakmix.inference.tests.spread import Residuals
from peakmix.model.codings import as_column, is_missing


@np.errstate(all="ignore")
def serial_correlation(fitted: Fitted) -> float | None:
    """That of neighbours' residuals, if their pulls on some effect plainly go together too."""
    solution, sample = fitted.solution, fitted.sample
    regression = solution.plan.regression
    if regression is None or solution.rows.by_cluster or not has_plain_counts(solution):
        return None
    rows = rows_of(sample.rows())
    columns = covariates_of(sample, [name for each in fitted.formulas for name in each.columns])
    is_left = np.any([is_missing(as_column(each)) for each in columns.values()], axis=0)
    kept = np.flatnonzero(np.isfinite(rows.lower) & (rows.weight == 1) & ~is_left)
    kept = kept[: policy.TESTED_ROWS]
    if len(kept) < min(solution.rows.n / 2, policy.TESTED_ROWS):
        return None  # a table of frequencies
    rows = replace(rows[kept], design=regression.matrix(columns_at(columns, kept)))
    steps = np.diff(rows.lower)
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    if not min(rises, falls) > policy.UNSORTED * max(rises, falls):
        return None
    mean, variance = Residuals(fitted, rows).moments
    residuals = (rows.centre - mean) / np.sqrt(variance)
    assert rows.design is not None
    pulls = (rows.design - rows.design.mean(axis=0)) * residuals[:, None]
    products = pulls[1:] * pulls[:-1]
    scores = products.sum(axis=0) / np.linalg.norm(products, axis=0)
    is_plain = (scores > policy.PLAIN_CAUSE) & (_lagged(pulls) > policy.ALIKE_NEIGHBOURS)
    own = float(_lagged(residuals - residuals.mean()))
    return own if is_plain.any() and own > 3 / math.sqrt(len(rows)) else None


def _lagged(values: Floats) -> Floats:
    found: Floats = (values[1:] * values[:-1]).sum(axis=0) / (values**2).sum(axis=0)
    return found
