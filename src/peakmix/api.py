"""The public calls."""

from typing import Any

from numpy.typing import NDArray

from peakmix.data.angle_scale import Scale
from peakmix.data.axis import Axis
from peakmix.data.sample import Sample
from peakmix.engine.fitted import Fitted
from peakmix.engine.mixture import Mixture
from peakmix.engine.solution import Method
from peakmix.engine.solve import solve
from peakmix.model import Model
from peakmix.model_text import ModelLike, as_model
from peakmix.results.fit import Fit, draw


def fit(
    data: Sample,
    model: ModelLike,
    *,
    method: Method = "auto",
    start: ModelLike | Fit | None = None,
    seed: int = 0,
) -> Fit:
    """Fit a model by maximum likelihood."""
    starts = [] if start is None else [_start(start)]
    return Fit(Fitted(data, solve(as_model(model), data.axis, data.cells, method, starts)), seed)


def simulate(
    model: ModelLike, n: int, *, unit: str | None = None, period: float | None = None, seed: int = 0
) -> NDArray[Any]:
    """`n` values from a model with every parameter given."""
    whole = as_model(model)
    axis = Axis("counts")
    if whole.circular:
        scale = Scale.of("radians" if unit is None and period is None else unit, period, False)
        axis = Axis("angles", scale.unit, scale.period)
    return draw(Mixture(whole, axis), n, seed)


def _start(start: ModelLike | Fit) -> Model:
    return Model(start.components) if isinstance(start, Fit) else as_model(start)
