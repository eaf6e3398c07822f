"""Each row's chance of each component, for files of any size."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from peakmix.data.sample import Sample
from peakmix.errors import InputError
from peakmix.reading.options import Options
from peakmix.reading.scan import samples_by_block
from peakmix.results.fit import Fit
from peakmix.results.tables import write_csv


def write_memberships(fit: Fit, files: Any, options: Options, path: Path) -> None:
    """If the fitted sample was only tallied, the files are read again a block at a time."""
    samples: Iterable[Sample] = [fit.data]
    try:
        fit.data.rows()
    except InputError:
        samples = samples_by_block(files, options, fit.data)
    write_csv((_memberships(fit, sample) for sample in samples), path)


def _memberships(fit: Fit, sample: Sample) -> pl.DataFrame:
    """After each row's value: its first count, or the middle of its arc."""
    rows, shares = vars(sample.rows()), fit.memberships(sample)
    places = rows["centre" if fit.model.circular else "first"] * fit.data.axis.per_radian
    values = pl.Series(places, nan_to_null=True)
    values = values.round(9) if fit.model.circular else values.cast(pl.Int64)
    name = "row_value" if "value" in shares.columns else "value"
    return shares.insert_column(0, values.alias(name))
