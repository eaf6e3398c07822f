"""From tallied rows of times to a sample for each group and season."""

from dataclasses import replace

from peakmix.data.sample import Sample
from peakmix.data.times import Keywords, TimeTable
from peakmix.errors import CellError, InputError
from peakmix.limits import MAX_GROUPS
from peakmix.reading.options import Options
from peakmix.reading.scan import too_many_groups
from peakmix.reading.select import Key
from peakmix.reading.table import ROW, cell_error
from peakmix.reading.tallies import groups_of
from peakmix.reading.time_rows import CASES, COVARIATE, EXPOSURE, KEPT, REPEATS, SOURCE, TimeRows


def time_samples(
    rows: TimeRows, options: Options, season_at: int | None, refused: dict[Key, InputError]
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
            sample = table.sample(chosen if rows.key_names else None)
        except InputError as refusal:
            if not rows.key_names:
                raise
            samples[key if season_at is None else _with_season(key, season_at, "")] = refusal
            continue
        if season_at is None:
            samples[key] = sample
        else:
            samples |= {_with_season(key, season_at, n): s for n, s in sample.seasons().items()}
        if len(samples) > MAX_GROUPS:
            raise too_many_groups()
    return samples


def _with_season(key: Key, position: int, name: str) -> Key:
    return (*key[:position], name, *key[position:])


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
