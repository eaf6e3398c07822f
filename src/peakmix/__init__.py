"""Find the peaks in counts and cycles by fitting finite mixtures.

>>> import peakmix as pm
>>> table = pm.counts(range(11), weights=[8, 9, 9, 7, 15, 10, 15, 15, 4, 7, 1])
>>> [each.shift for each in pm.fit(table, 2 * pm.ShiftedPoisson()).components]
[0.0, 3.0]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from peakmix.version import __version__ as __version__

if TYPE_CHECKING:
    from peakmix.api import compare as compare
    from peakmix.api import compare_each as compare_each
    from peakmix.api import contrast as contrast
    from peakmix.api import fit as fit
    from peakmix.api import fit_each as fit_each
    from peakmix.api import simulate as simulate
    from peakmix.api import study as study
    from peakmix.data.angles import angles as angles
    from peakmix.data.counts import counts as counts
    from peakmix.data.sample import Sample as Sample
    from peakmix.data.times import times as times
    from peakmix.errors import InputError as InputError
    from peakmix.inference.records import Test as Test
    from peakmix.model.components import Many as Many
    from peakmix.model.components import Model as Model
    from peakmix.model.families import *  # noqa: F403
    from peakmix.reading import read as read
    from peakmix.reading import read_groups as read_groups
    from peakmix.results.comparison import Comparison as Comparison
    from peakmix.results.contrast import Contrast as Contrast
    from peakmix.results.fit import Fit as Fit
    from peakmix.results.groups import Comparisons as Comparisons
    from peakmix.results.groups import Fits as Fits
    from peakmix.results.groups import Refused as Refused
    from peakmix.results.saved import SavedFit as SavedFit
    from peakmix.results.saved import load as load

# Each name is imported on first use, so that `peakmix --help` loads no numerical library.
_HOMES = {
    name: module
    for module, names in {
        "api": "compare compare_each contrast fit fit_each simulate study",
        "data.angles": "angles",
        "data.counts": "counts",
        "data.sample": "Sample",
        "data.times": "times",
        "errors": "InputError",
        "model.families": "BetaBinomial Binomial KatoJones NegativeBinomial Poisson "
        "PoissonLognormal ShiftedNegativeBinomial ShiftedPoisson Uniform VonMises WrappedCauchy "
        "WrappedNormal WrappedSkewNormal Zero",
        "inference.records": "Test",
        "model.components": "Many Model",
        "reading": "read read_groups",
        "results.comparison": "Comparison",
        "results.contrast": "Contrast",
        "results.fit": "Fit",
        "results.groups": "Comparisons Fits Refused",
        "results.saved": "SavedFit load",
    }.items()
    for name in names.split()
}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'peakmix' has no attribute {name!r}")
        globals()[name] = found = getattr(import_module(f"peakmix.{_HOMES[name]}"), name)
        return found

    def __dir__():
        return [*__all__, "__version__"]
