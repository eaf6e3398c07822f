"""From sources to a sample for each group, with the words that say what was read."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from peakmix.data.counts import CountTable
from peakmix.data.sample import Groups, Sample
from peakmix.errors import InputError
from peakmix.limits import MAX_GROUPS
from peakmix.reading.options import Options
from peakmix.reading.scan.rows import Rows, open_rows, with_doubt
from peakmix.reading.scan.scan import Scan, scan, too_many_groups
from peakmix.reading.scan.select import Key, natural_order
from peakmix.reading.scan.tallies import Tally, amounts, tally_groups
from peakmix.reading.scan.time_groups import time_samples
from peakmix.reading.scan.time_rows import time_column
from peakmix.reading.scan.words import file_notes, source_line
from peakmix.reading.sources import list_sources
from peakmix.work import run_pieces

_Samples = dict[Key, Sample | InputError]


def read_samples(source: Any, options: Options, executor: Executor | None) -> Groups:
    """Scan each source, pool the tallies, and make the samples."""
    sources = list_sources(source)
    alone = len(sources) == 1
    # Streams and frames cannot be sent to another process, or not cheaply.
    if alone or not all(isinstance(each.content, Path) for each in sources):
        executor = None
    scans = run_pieces(partial(scan, options=options, alone=alone), sources, executor, "Reading")
    whole = next(scans)
    for other in scans:
        whole.absorb(other)
    with with_doubt(whole.doubt):
        samples = _samples(whole, options)
    made = [sample for sample in samples.values() if isinstance(sample, Sample)]
    line, notes = source_line(whole, options, made), file_notes(whole, options, made)
    if whole.season_at is not None:
        samples = _by_season(samples, whole.season_at)
    noted = {
        key: sample
        if isinstance(sample, InputError)
        else replace(sample, source=line, notes=(*notes, *sample.notes))
        for key, sample in sorted(samples.items(), key=lambda item: natural_order(item[0]))
    }
    return Groups(noted, tuple(whole.by))


def samples_by_block(source: Any, options: Options, whole: Any) -> Iterator[Sample]:
    """Read the source of the sample `whole` again, for the `rows()` of one block after another."""
    for each in list_sources(source):
        with open_rows(each, options) as rows:
            for batch in map(rows.selection.kept, rows.batches()):
                if batch.height and rows.plan.kind == "times":
                    yield whole.like(_times_with_cases(batch, rows))
                elif batch.height:
                    (table,) = tally_groups(batch, rows, [], keep_rows=True).values()
                    yield replace(whole, table=table, columns=table.columns)


def _times_with_cases(batch: pl.DataFrame, rows: Rows) -> pl.Series:
    plan = rows.plan
    for place in (plan.weights, plan.exposure):
        if (values := amounts(batch, place, rows.converter, "weights")) is not None:
            is_known = pl.Series(values).is_not_nan()
            batch = batch.with_columns(pl.when(is_known).then(pl.col(map(str, plan.placing))))
    return time_column(batch, plan, rows.converter)


def _samples(whole: Scan, options: Options) -> _Samples:
    if not whole.keys:
        raise whole.nothing_kept or InputError(
            f"{whole.sources[0]} has no rows of values: there are no data."
        )
    if whole.time_rows is not None:
        return time_samples(whole.time_rows, options, whole.doubled)
    return {key: _sample(tally, options) for key, tally in whole.tallies.items()} | whole.doubled


def _sample(tally: Tally, options: Options) -> Sample | InputError:
    try:
        return tally.sample(options.window if isinstance(tally, CountTable) else options.resolution)
    except InputError as refusal:
        return refusal


def _by_season(samples: dict[Key, Any], position: int) -> _Samples:
    seasons: _Samples = {}
    for key, sample in samples.items():
        own = {"": sample} if isinstance(sample, InputError) else sample.seasons()
        seasons |= {(*key[:position], name, *key[position:]): each for name, each in own.items()}
        if len(seasons) > MAX_GROUPS:
            raise too_many_groups()
    return seasons
