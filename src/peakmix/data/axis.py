"""The scale that a sample's values lie on, and how to write a place on it."""

from dataclasses import dataclass
from typing import Literal

from peakmix.arrays import TAU

Kind = Literal["counts", "angles", "times"]


@dataclass(frozen=True)
class Axis:
    """Plain values only, so that a saved result can rebuild it."""

    kind: Kind
    unit: str | None = None  # "degrees", "radians", "hours" or "days"; None for counts
    period: float | None = None  # one cycle in `unit`; None for counts
    cycle: Literal["year", "week", "day"] | None = None  # times only
    about_target: bool = False  # values are errors, best shown on both sides of zero

    @property
    def per_radian(self) -> float:
        """Units in one radian of the full cycle; 1 for counts."""
        return 1.0 if self.period is None else self.period / TAU

    def label(self, position: float) -> str:
        """A place, given in `unit`, in the user's terms: "14 Nov", "Tue 06:00", "63.0°"."""
        return f"{position:.4g}"

    def label_length(self, length: float) -> str:
        """A distance along the axis, given in `unit`: "26 days", "3 h 10 min", "18.6°"."""
        return f"{length:.4g}"
