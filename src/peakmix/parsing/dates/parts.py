"""The years, months, days and so on of a column of times, and checks on them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmix.arrays import Bools
from peakmix.parsing.columns import refuse_first


@dataclass(eq=False)
class Parts:
    """A number for each part and row, or −1 where the row does not have that part."""

    present: Bools
    cells: Any  # the values as the user wrote them, for messages
    columns: dict[str, NDArray[np.int32]] = field(default_factory=dict)

    def __contains__(self, part: str) -> bool:
        return part in self.columns

    def __getitem__(self, part: str) -> NDArray[np.int32]:
        return self.columns[part] if part in self else np.full(len(self.present), -1, np.int32)

    def put(self, part: str, rows: Any, values: Any) -> None:
        self.columns[part] = column = self[part]
        column[rows] = values

    def rename(self, old: str, new: str, rows: Bools | None = None) -> None:
        """Give a part its true name, in all the rows that have it or in some."""
        if old in self:
            rows = self[old] >= 0 if rows is None else rows
            self.put(new, rows, self[old][rows])
            self[old][rows] = -1

    def checked(self, part: str, lowest: int, highest: Any, problem: str) -> Any:
        """A part's distance above its lowest value; 0 where it is not given."""
        if part not in self:
            return 0
        values = self[part]
        self.refuse((values >= 0) & ((values < lowest) | (values > highest)), problem)
        return np.maximum(values - lowest, 0).astype(np.int64)

    def refuse(self, wrong: Bools, problem: str) -> None:
        refuse_first(wrong, self.cells, problem, "values")
