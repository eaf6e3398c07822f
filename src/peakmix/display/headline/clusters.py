"""What an answer must say of rows that belong together."""

import shlex
from collections.abc import Sequence

import numpy as np

from peakmix import policy
from peakmix.data.clusters import cluster_columns
from peakmix.fitting import Fitted
from peakmix.inference.clusters import Clusters
from peakmix.inference.tests.order import serial_correlation
from peakmix.model.names import caseless, in_quotes


def cluster_caveat(fitted: Fitted, options: Sequence[str] = ("--cluster",)) -> str:
    """That the clusters are few, or that the table names some which nothing uses."""
    sample, rows = fitted.sample, fitted.solution.rows.by_cluster
    if rows is not None:
        clusters = Clusters(fitted.solution, rows)
        worth = round(clusters.df + 1)
        if worth >= policy.FEW_CLUSTERS:
            return ""
        are_unequal = worth < policy.UNEQUAL_CLUSTERS * clusters.count
        unequal = f", so unequal that they count as about {worth}" * are_unequal
        return (
            f"There are only {clusters_named(fitted)}{unequal}. That is too few to be sure how "
            "much they differ, so intervals are rough and tests are weak."
        )
    used = {caseless(name) for each in fitted.formulas for name in each.columns}
    if not sample.unit_columns or used & set(map(caseless, sample.unit_columns)):
        return _of_neighbours(fitted)
    name = sample.unit_columns[0]
    advice = " or ".join(f"{option} {shlex.quote(name)}" for option in options)
    if fitted.formulas:  # an effect within units may as well be surer than it seems
        term = name if name.isidentifier() else f"`{name}`"
        return (
            f"Rows with the same {name!r} are taken to be independent. If they may be alike, add "
            f"(1 | {term}) to the formula, or give {advice}."
        )
    return (
        f"Rows with the same {name!r} are taken to be independent. If they may be alike, this is "
        f"too sure: give {advice}."
    )


def _of_neighbours(fitted: Fitted) -> str:
    if (correlation := serial_correlation(fitted)) is None:
        return ""
    return (
        f"But neighbouring rows are alike (their residuals correlate at {correlation:.2f}). If "
        "they are in order of time or place, the intervals are too narrow: give --cluster a column "
        "of runs of rows, such as years or sites."
    )


def species_caveat(fitted: Fitted) -> str:
    """That the table names several species, which nothing tells apart."""
    if not (name := fitted.sample.species_column):
        return ""
    return f"Rows that differ in {name!r} are pooled. To part them, give --by {shlex.quote(name)}."


def clusters_named(fitted: Fitted) -> str:
    """As in "12 clusters of 'animal'"."""
    rows, names = (
        fitted.solution.rows.by_cluster,
        [*filter(None, cluster_columns(fitted.sample.columns))],
    )
    assert rows is not None
    assert rows.cluster is not None
    count = np.count_nonzero(np.bincount(rows.cluster))
    return f"{count:,} clusters" + f" of {in_quotes(names)}" * bool(names)
