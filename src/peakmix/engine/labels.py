"""Rows whose components are known."""

from dataclasses import replace
from typing import Any

import numpy as np

from peakmix.arrays import Ints
from peakmix.data.cells import Cells, CycleCells
from peakmix.errors import CellError
from peakmix.model.components import Model
from peakmix.parsing.columns import check_length


def labelled_cells(rows: Cells, labels: Any, model: Model) -> tuple[Cells, Ints]:
    """The rows that count, in order of value, and the number of each one's component."""
    labels = list(labels)
    check_length(len(labels), len(rows.weights), "labels")
    value = rows.centre if isinstance(rows, CycleCells) else rows.first
    counted = ~np.isnan(value) & (rows.weights > 0)
    if not isinstance(rows, CycleCells) and rows.window is not None:
        counted &= (rows.last >= rows.window[0]) & (rows.first <= rows.window[1])
    order = np.flatnonzero(counted)[value[counted].argsort(kind="stable")]

    numbers: dict[Any, int] = {index: index for index in range(len(model.terms))}
    numbers |= {each.name: index for index, each in enumerate(model.terms) if each.name}
    for row in order.tolist():
        if labels[row] not in numbers:
            known = ", ".join(map(repr, numbers))
            raise CellError(f"{labels[row]!r} is no component. Use one of {known}.", row, "labels")
    arrays: dict[str, Any] = {
        k: v[order] for k, v in vars(rows).items() if isinstance(v, np.ndarray)
    }
    return replace(rows, **arrays), np.array([numbers[labels[row]] for row in order.tolist()])
