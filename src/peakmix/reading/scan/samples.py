"""From sources to a sample for each group."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from peakmix.data.sample import Groups, Sample
from peakmix.data.tally import NoDataError
from peakmix.data.times import Keywords, under_one_sun
from peakmix.errors import InputError
from peakmix.reading.options import ReadOptions
from peakmix.reading.rows import Key, natural_order
from peakmix.reading.scan.scan import Scan, check_groups
from peakmix.reading.scan.words import file_notes, source_line
from peakmix.reading.sources import list_sources, with_doubt
from peakmix.work import run_pieces


def read_samples(source: Any, options: ReadOptions, executor: Executor | None) -> Groups:
    """Scan each source, pool the tallies, and make the samples."""
    sources = list_sources(source)
    # Streams and frames cannot be sent to another process, or not cheaply.
    executor = executor if all(isinstance(each.content, Path) for each in sources) else None
    scan = partial(Scan, options=options, alone=len(sources) == 1)
    whole = next(scans := run_pieces(scan, sources, executor, "Reading"))
    for other in scans:
        whole.absorb(other)
    with with_doubt(whole.doubt):
        found = _by_group(whole, options)
    made = [sample for sample in found.values() if isinstance(sample, Sample)]
    line, notes = source_line(whole, options, made), file_notes(whole, options, made)
    samples, at = {}, whole.season_at
    for key, sample in found.items():
        is_cut = at is not None and not isinstance(sample, InputError)
        for name, each in (sample.seasons() if is_cut else {"": sample}).items():
            if isinstance(each, Sample):
                each = replace(
                    each,
                    source=line,
                    notes=(*notes, *each.notes),
                    values_from=whole.columns["values"],
                    unit_columns=whole.unit_columns,
                    species_column=whole.species_column,
                )
            samples[key if at is None else (*key[:at], name, *key[at:])] = each
        check_groups(len(samples))
    return Groups({key: samples[key] for key in sorted(samples, key=natural_order)}, (*whole.by,))


def _by_group(whole: Scan, options: ReadOptions) -> dict[Key, Any]:
    """Each group's sample, or the reason why it has none. With no groups, that is raised."""
    if whole.nothing_kept and not whole.keys:
        raise whole.nothing_kept
    if () in whole.doubled:
        raise whole.doubled[()]
    setting = options.window if whole.kind == "counts" else options.resolution
    makers: dict[Key, Callable[[], Sample]] = {
        key: partial(tally.sample, setting) for key, tally in whole.tallies.items()
    }
    if whole.times is not None:
        if whole.times.n_partial == whole.account.kept > 0:
            raise InputError("No date has a day. For months, leave out --skip-partial-dates.")
        keywords = Keywords.of(vars(options) | {"dated": whole.dated})
        makers = whole.times.groups(keywords, whole.per_row, whole.cells)
    found: dict[Key, Sample | InputError] = {}
    for key, make in makers.items():
        try:
            found[key] = whole.doubled.get(key) or make()
        except InputError as refusal:
            found[key] = named = _with_weights_named(refusal, whole, options)
            if not key:
                raise named from None
    return dict(zip(found, under_one_sun([*found.values()]), strict=True))


def _with_weights_named(refusal: InputError, whole: Scan, options: ReadOptions) -> InputError:
    """Rows may seem empty only because a column that nobody named was taken as their weights."""
    if not isinstance(refusal, NoDataError) or options.weights or "weights" not in whole.columns:
        return refusal
    return InputError(
        f"{refusal} The weights were taken from {whole.columns['weights']}. If each row is one "
        "case, give --weights none."
    )
