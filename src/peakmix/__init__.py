"""Find the peaks in counts and cycles by fitting finite mixtures."""

from peakmix.api import fit, simulate
from peakmix.data.angles import angles
from peakmix.data.counts import counts
from peakmix.data.sample import Sample
from peakmix.data.times import times
from peakmix.errors import InputError
from peakmix.families import (
    NegativeBinomial,
    Poisson,
    ShiftedNegativeBinomial,
    ShiftedPoisson,
    Uniform,
    VonMises,
    WrappedCauchy,
    WrappedNormal,
    WrappedSkewNormal,
    Zero,
)
from peakmix.model import Model
from peakmix.reading import read, read_groups
from peakmix.results.fit import Fit

__all__ = [
    "Fit",
    "InputError",
    "Model",
    "NegativeBinomial",
    "Poisson",
    "Sample",
    "ShiftedNegativeBinomial",
    "ShiftedPoisson",
    "Uniform",
    "VonMises",
    "WrappedCauchy",
    "WrappedNormal",
    "WrappedSkewNormal",
    "Zero",
    "angles",
    "counts",
    "fit",
    "read",
    "read_groups",
    "simulate",
    "times",
]
