"""A sample's own rows, each with what else is known of it."""

from dataclasses import replace
from typing import Any

import numpy as np

from peakmix.core import Rows, rows_of
from peakmix.data.sample import Sample
from peakmix.errors import CellError
from peakmix.model.components import Model
from peakmix.parsing.columns import check_length


def labelled_rows(sample: Sample, labels: Any, model: Model) -> Rows:
    """The rows that count, each with its component. `labels` are names, or numbers from 0."""
    rows, labels = rows_of(sample.rows()), list(labels)
    check_length(len(labels), len(rows), "labels")
    low, high = (None if model.circular else rows.window) or (-np.inf, np.inf)
    counted = np.flatnonzero((rows.weight > 0) & (rows.upper >= low) & (rows.lower <= high))
    numbers: dict[Any, int] = {index: index for index in range(len(model.terms))}
    numbers |= {each.name: index for index, each in enumerate(model.terms) if each.name}
    for row in counted.tolist():
        if labels[row] not in numbers:
            known = ", ".join(map(repr, numbers))
            raise CellError(f"{labels[row]!r} is no component. Use one of {known}.", row, "labels")
    own = np.eye(len(model.terms), dtype=bool)[[numbers[labels[row]] for row in counted]]
    return replace(rows[counted], label=own).tallied()
