"""What every kind of sample offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, Self

from peakmix.data.axis import Axis
from peakmix.data.cells import Cells
from peakmix.data.clusters import with_cluster
from peakmix.data.covariates import Columns
from peakmix.data.series import Series
from peakmix.data.sun import Sun
from peakmix.data.weighing import Weighing
from peakmix.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample(ABC):
    """Immutable, reduced data, made by `counts`, `angles`, `times` or `read`.

    Samples of one kind add: `a + b` pools them.
    """

    axis: Axis
    cells: Cells  # those with a positive weight
    series: Series | None = None  # dated times only
    source: str = ""  # the file, columns, cases and span, if it was read from a table
    values_from: str = ""  # the columns of its table that hold its values, as a message shows them
    skipped: int = 0  # rows with no value
    notes: tuple[str, ...] = ()  # what was read and assumed, a sentence each
    left_out: str = ""  # of rows that a fit could not use as they were: no covariate, or a heap
    weighing: Weighing = field(default_factory=Weighing)
    unscaled: "Sample | None" = None  # the sample as it was, if a fit rescaled relative weights
    scale: float = 1.0  # the weight, as it was, that each case then stands for
    with_heaps: "Sample | None" = None  # the sample as it was, if a fit took heaps out of it
    lone_heap: bool = False  # one of them lay on a single value, as a real peak also may
    burst: float = 1.0  # the recorded cases that count as one, if they came in bursts
    dispersion: float = 1.0  # of counts that were read at one angle
    own_notes: tuple[str, ...] = ()  # those of `notes` that pooling writes afresh
    columns: Columns = field(default_factory=dict)  # covariates: an entry for each of `rows()`
    unit_columns: tuple[str, ...] = ()  # of its table: they name participants or the like
    species_column: str = ""  # of its table, if that names several and nothing uses it

    @property
    def n(self) -> float:
        """The sum of the weights."""
        return float(self.cells.weights.sum())

    @property
    def as_recorded(self) -> "Sample":
        return self.unscaled or self.before_heaps

    @property
    def before_heaps(self) -> "Sample":
        """In the fit's own cases."""
        return self.with_heaps or self

    @property
    def recorded_per_case(self) -> float:
        """What each of this sample's cases is in the user's own cases, or weights."""
        return self.scale * self.burst

    @property
    def is_series(self) -> bool:
        """Whether its rows are the periods of a series, not cases."""
        return False

    @abstractmethod
    def weight_of_case(self) -> float:
        """How much of a relative weight is worth one independent case."""

    @abstractmethod
    def divided(self, by: float) -> Self:
        """With each weight divided."""

    @abstractmethod
    def __add__(self, other: "Sample") -> "Sample": ...

    @abstractmethod
    def rows(self) -> Cells:
        """One cell for each input row, in order; a row with no value is NaN."""

    @abstractmethod
    def like(self, values: Any) -> "Sample":
        """A sample of other values, understood in the same way as these."""

    def under(self, sun: Sun | None) -> "Sample":
        """With sunrise and sunset where `sun` has them. Only dated times can move."""
        return self

    def clustered(self, cluster: Any) -> Self:
        """The same sample, in which rows that share a `cluster` are not independent.

        That is a label for each row, or the name of a covariate. None changes nothing.
        """
        if cluster is None:
            return self
        return self._with_columns(with_cluster(self.columns, cluster, len(self.rows().weights)))

    def _with_columns(self, columns: Columns) -> Self:
        return replace(self, columns=columns)

    def _lasting_notes(self) -> tuple[str, ...]:
        return tuple(note for note in self.notes if note not in self.own_notes)

    def _with_notes_of(self, a: "Sample", b: "Sample") -> Self:
        notes = dict.fromkeys(a._lasting_notes() + b._lasting_notes() + self.notes)
        return replace(self, notes=tuple(notes))


class Groups(dict[tuple[str, ...], Sample | InputError]):
    """Samples by key. A group that gave none has the reason. `by` names the parts of a key."""

    def __init__(
        self, samples: dict[tuple[str, ...], Sample | InputError], by: tuple[str, ...]
    ) -> None:
        super().__init__(samples)
        self.by = by
