"""The families. Each is one file, and is known to model strings once it is imported here."""

from peakmix.families.base import FAMILIES, CountFamily, CycleFamily, Family
from peakmix.families.kato_jones import KatoJones
from peakmix.families.negative_binomial import NegativeBinomial
from peakmix.families.poisson import Poisson
from peakmix.families.shifted import ShiftedNegativeBinomial, ShiftedPoisson
from peakmix.families.uniform import Uniform
from peakmix.families.von_mises import VonMises
from peakmix.families.wrapped_cauchy import WrappedCauchy
from peakmix.families.wrapped_normal import WrappedNormal
from peakmix.families.wrapped_skew_normal import WrappedSkewNormal
from peakmix.families.zero import Zero

__all__ = [
    "FAMILIES",
    "CountFamily",
    "CycleFamily",
    "Family",
    "KatoJones",
    "NegativeBinomial",
    "Poisson",
    "ShiftedNegativeBinomial",
    "ShiftedPoisson",
    "Uniform",
    "VonMises",
    "WrappedCauchy",
    "WrappedNormal",
    "WrappedSkewNormal",
    "Zero",
]
