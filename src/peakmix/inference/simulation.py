"""Samples drawn from a fit, and seen as its data were: rounded, classed, windowed and exposed."""

from dataclasses import replace

import numpy as np

from peakmix.arrays import TAU, Floats, Ints
from peakmix.data.cells import Cells, CountCells, CycleCells
from peakmix.data.tally import tally
from peakmix.errors import InputError
from peakmix.inference.bins import Bins, CountBins, CycleBins, SeriesBins
from peakmix.inference.bootstrap import multinomial

_MOST_DRAWN = 20_000  # more cases than this are drawn by the bin, where that is possible
_MOST_SINGLY = 2_000_000


def piece_size(bins: Bins) -> int:
    """How many samples make a piece of work."""
    cells = bins.fitted.sample.cells
    size = len(bins.start) if _by_bin(bins) else cells.weights.sum()
    return int(min(max(200_000 // size, 1), 250))


def simulate_like(bins: Bins, rng: np.random.Generator, count: int) -> list[Cells]:
    cells, n = bins.fitted.sample.cells, bins.fitted.sample.n
    if isinstance(bins, SeriesBins):
        series, expected = bins.seasons.series, bins.seasons.expected
        return [replace(series, cases=row).fold() for row in multinomial(rng, n, expected, count)]
    if _by_bin(bins):
        return [_binned(bins, cells, row) for row in multinomial(rng, n, bins.expected, count)]
    if n > _MOST_SINGLY:
        raise InputError(
            f"This test simulates each case, and the limit is {_MOST_SINGLY:,} cases. "
            "With so many, compare the models by their criteria."
        )
    if isinstance(bins, CountBins):
        return _counts(bins, rng, count)
    assert isinstance(cells, CycleCells)
    return [_angles(bins, cells, rng) for _ in range(count)]


def _by_bin(bins: Bins) -> bool:
    cells = bins.fitted.sample.cells
    if isinstance(cells, CountCells):
        return cells.exposure is None and cells.weights.sum() > _MOST_DRAWN
    natural = isinstance(bins, CycleBins) and bins.natural
    return cells.nontargets is None and (natural or cells.weights.sum() > _MOST_DRAWN)


def _binned(bins: Bins, like: Cells, weights: Floats) -> Cells:
    start, end, weights = bins.start[weights > 0], bins.end[weights > 0], weights[weights > 0]
    if isinstance(like, CountCells):
        return CountCells(start, end, weights, None, like.window)
    centre = (start + end) / 2 % TAU
    order = centre.argsort()
    return CycleCells(centre[order], (end - start)[order], weights[order], like.watched)


def _whole(weights: Floats) -> Ints:
    """Whole numbers of cases, with about the same running total."""
    whole: Ints = np.diff(np.rint(weights.cumsum()), prepend=0).astype(np.intp)
    whole[weights.argmax()] += not whole.any()
    return whole


def _counts(bins: CountBins, rng: np.random.Generator, count: int) -> list[Cells]:
    like, (exposures, weights) = bins.cells, bins.exposures
    exposures, sizes = exposures * bins.layout.exposure, _whole(weights)
    draws = np.hstack(
        [
            bins.fitted.mixture.draw(rng, count * size, exposure)[0].reshape(count, size)
            for exposure, size in zip(exposures.tolist(), sizes.tolist(), strict=True)
        ]
    )
    # A value that falls in one of the data's classes is seen only as that class.
    classed = (bins.end > bins.start) & np.isin(bins.start, like.first[like.last > like.first])
    index = (np.searchsorted(bins.start, draws, side="right") - 1).clip(0)
    first = np.where(classed[index], bins.start[index], draws)
    last = np.where(classed[index], bins.end[index], draws)
    samples: list[Cells] = []
    for own in zip(first, last, strict=True):
        keys, totals = tally([*own, exposures.repeat(sizes)], None)
        samples.append(
            CountCells(
                keys[0], keys[1], totals, None if like.exposure is None else keys[2], like.window
            )
        )
    return samples


def _angles(bins: Bins, like: CycleCells, rng: np.random.Generator) -> CycleCells:
    fitted = bins.fitted
    trial = np.arange(len(like.weights)).repeat(_whole(like.weights))
    mixture = replace(fitted.mixture, offsets=(np.zeros(1), np.ones(1)))
    values, labels = mixture.draw(rng, len(trial))
    values /= fitted.sample.axis.per_radian
    if like.watched is not None:
        values = _as_watched(bins, rng, len(trial))
    nontargets = None if like.nontargets is None else like.nontargets[trial]
    if nontargets is not None:
        chosen = np.where(np.isnan(nontargets), -1.0, rng.random(nontargets.shape)).argmax(axis=1)
        swapped = np.array([each.around == "nontargets" for each in fitted.model.terms])[labels]
        values += swapped * np.nan_to_num(nontargets[np.arange(len(trial)), chosen])
    width = float(np.median(like.width))
    if width:
        values = like.centre[0] + width * np.rint((values - like.centre[0]) / width)
    order = np.argsort(values % TAU)
    return CycleCells(
        values[order] % TAU,
        np.full(len(trial), width),
        np.ones(len(trial)),
        like.watched,
        None if nontargets is None else nontargets[order],
    )


def _as_watched(bins: Bins, rng: np.random.Generator, n: int) -> Floats:
    """The fine bins already allow for the watching, and the density hardly changes within one."""
    index = rng.choice(len(bins.start), n, p=bins.expected / bins.expected.sum())
    return rng.uniform(bins.start[index], bins.end[index])
