"""The families. Each is one file, and is known to model strings once it is imported here."""

from peakmix.model.families.base import FAMILIES, CountFamily, CycleFamily, Family
from peakmix.model.families.beta_binomial import BetaBinomial
from peakmix.model.families.binomial import Binomial
from peakmix.model.families.kato_jones import KatoJones
from peakmix.model.families.negative_binomial import NegativeBinomial
from peakmix.model.families.poisson import Poisson
from peakmix.model.families.poisson_lognormal import PoissonLognormal
from peakmix.model.families.shifted import ShiftedNegativeBinomial, ShiftedPoisson
from peakmix.model.families.uniform import Uniform
from peakmix.model.families.von_mises import VonMises
from peakmix.model.families.wrapped_cauchy import WrappedCauchy
from peakmix.model.families.wrapped_normal import WrappedNormal
from peakmix.model.families.wrapped_skew_normal import WrappedSkewNormal
from peakmix.model.families.zero import Zero

__all__ = [
    "FAMILIES",
    "BetaBinomial",
    "Binomial",
    "CountFamily",
    "CycleFamily",
    "Family",
    "KatoJones",
    "NegativeBinomial",
    "Poisson",
    "PoissonLognormal",
    "ShiftedNegativeBinomial",
    "ShiftedPoisson",
    "Uniform",
    "VonMises",
    "WrappedCauchy",
    "WrappedNormal",
    "WrappedSkewNormal",
    "Zero",
]
