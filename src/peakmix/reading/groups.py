"""From sources to a sample for each group."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from peakmix.data.counts import CountTable
from peakmix.data.sample import Groups, Sample
from peakmix.errors import InputError
from peakmix.reading.options import Options
from peakmix.reading.scan import Scan, scan
from peakmix.reading.select import natural_order
from peakmix.reading.sources import list_sources
from peakmix.reading.tallies import Tally
from peakmix.reading.time_groups import time_samples
from peakmix.work import run_pieces

_MOST_FILE_NOTES = 8


def read_samples(source: Any, options: Options, executor: Executor | None) -> Groups:
    """Scan each source, pool the tallies, and make the samples."""
    sources = list_sources(source)
    alone = len(sources) == 1
    # Streams and frames cannot be sent to another process, or not cheaply.
    if alone or not all(isinstance(item, Path) for item in sources):
        executor = None
    scans = run_pieces(partial(scan, options=options, alone=alone), sources, executor, "Reading")
    whole = next(scans)
    for other in scans:
        whole.absorb(other)
    if not whole.keys:
        raise whole.nothing_kept or InputError(
            f"{whole.sources[0]} has no rows of values: there are no data."
        )

    if whole.time_rows is None:
        samples = {key: _sample(tally, options) for key, tally in whole.tallies.items()}
        samples |= whole.doubled
    else:
        samples = time_samples(whole.time_rows, options, whole.season_at, whole.doubled)
        if whole.time_rows.coarse:
            whole.notes.append("There are so many distinct times that they were rounded down.")
    notes = _notes(whole, options)
    noted = {
        key: sample
        if isinstance(sample, InputError)
        else replace(sample, source=notes[0], notes=(*notes[1:], *sample.notes))
        for key, sample in sorted(samples.items(), key=lambda item: natural_order(item[0]))
    }
    return Groups(noted, tuple(whole.by))


def _sample(tally: Tally, options: Options) -> Sample | InputError:
    try:
        return tally.sample(options.window if isinstance(tally, CountTable) else options.resolution)
    except InputError as refusal:
        return refusal


def _notes(whole: Scan, options: Options) -> list[str]:
    origin = whole.sources[0] if len(whole.sources) == 1 else f"{len(whole.sources):,} files"
    notes = [f"Read {origin}: {whole.columns}."]
    if options.where:
        notes.append(f"Only rows with {', '.join(map(str, options.where))} were used.")
    notes += whole.notes[:_MOST_FILE_NOTES]
    if more := whole.notes[_MOST_FILE_NOTES:]:
        notes.append(f"There are {len(more):,} more such notes, which reading a file alone shows.")
    for words, meaning in ((options.missing_text, "missing"), (options.zero_text, "zero")):
        if words:
            notes.append(f"Cells of {', '.join(map(repr, words))} were taken as {meaning}.")
    return notes
