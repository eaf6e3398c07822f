"""From tallied rows of times to a sample for each group."""

from dataclasses import replace

from peakmix.data.sample import Sample
from peakmix.data.times import Keywords, TimeTable
from peakmix.errors import CellError, InputError
from peakmix.reading.options import Options
from peakmix.reading.rows import Key
from peakmix.reading.scan.tallies import groups_of
from peakmix.reading.scan.time_rows import (
    CASES,
    COVARIATE,
    EXPOSURE,
    KEPT,
    REPEATS,
    SOURCE,
    TimeRows,
)
from peakmix.reading.table import ROW, cell_error


def time_samples(
    rows: TimeRows, options: Options, refused: dict[Key, InputError]
) -> dict[Key, Sample | InputError]:
    """Read the whole column once, so that every group has its spelling, step and window."""
    if not rows.key_names and refused:
        raise refused[()]
    # In the order of the file, so that a refusal names the first cell at fault.
    rows = replace(rows, frame=rows.frame.sort(SOURCE, ROW, maintain_order=True))
    table, frame = _table(rows, options), rows.frame
    if not frame[KEPT].all():
        table, frame = table.where(frame[KEPT].to_numpy()), frame.filter(KEPT)
    samples: dict[Key, Sample | InputError] = {}
    for key, chosen in groups_of(frame, rows.key_names):
        try:
            if key in refused:
                raise refused[key]
            samples[key] = table.sample(chosen if rows.key_names else None)
        except InputError as refusal:
            if not rows.key_names:
                raise
            samples[key] = refusal
    return samples


def _table(rows: TimeRows, options: Options) -> TimeTable:
    frame = rows.frame
    cases, exposure = (frame.get_column(name, default=None) for name in (CASES, EXPOSURE))
    others = {c.name.removeprefix(COVARIATE): c for c in frame if c.name.startswith(COVARIATE)}
    keywords = Keywords.of(vars(options))
    try:
        return TimeTable.of(rows.time, cases, exposure, others, keywords, frame[REPEATS].to_numpy())
    except CellError as error:
        source, row = frame[SOURCE][error.index], frame[ROW][error.index]
        column = rows.columns if error.argument == "values" else f"of {error.argument}"
        raise cell_error(source, row, column, error.problem) from None
