"""The models that `compare` tries when it is given none."""

from collections.abc import Iterator
from dataclasses import dataclass

from peakmix.arrays import TAU
from peakmix.data.cells import CountCells
from peakmix.data.sample import Sample

MOST_PEAKS = 6

# Rounds of model strings. A round is tried only if the one before it improved the criterion.
Ladder = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Candidates:
    ladders: tuple[Ladder, ...]
    most_parameters: float = float("inf")

    @property
    def grows(self) -> bool:
        return any(len(each) > 1 for each in self.ladders)


def default_candidates(sample: Sample) -> Candidates:
    cells = sample.cells
    if isinstance(cells, CountCells):
        families = ["poisson", "negativebinomial"] + ["shiftedpoisson"] * (cells.exposure is None)
        return Candidates(tuple(tuple((text,) for text in _growing(each, 1)) for each in families))
    if sample.axis.about_target:
        swaps = ["swap"] * (cells.nontargets is not None)
        return Candidates(
            ((("uniform", "vonmises(mu=0)", "guess", *swaps, "vonmises + uniform"),),)
        )
    single = (
        "uniform",
        "vonmises",
        "vonmises + uniform",
        "wrappedskewnormal",
        "wrappedskewnormal + uniform",
    )
    several = ((text, f"{text} + uniform") for text in _growing("vonmises", 2))
    arcs = TAU / max(float(cells.width.min()), 1e-9)
    return Candidates(((single, *several),), arcs - 0.5)


def _growing(family: str, least: int) -> Iterator[str]:
    return (family if k == 1 else f"{k}*{family}" for k in range(least, MOST_PEAKS + 1))
