"""What became of each row of a table."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

FILTERED = "ruled out by --where"
NO_EXPOSURE = "with an exposure of 0"
MISSING = "with a missing value"


@dataclass
class Account:
    """Blank rows are only layout, and are not counted."""

    kept: int = 0  # with a value or without
    left_out: Counter[str] = field(default_factory=Counter)
    first_rows: dict[str, int] = field(default_factory=dict)
    unexposed: int = 0  # of those kept
    is_wide: bool = False

    def leave_out(self, what: str, rows: Any) -> None:
        """Count the rows with these numbers as a total, a footnote or the like."""
        if len(rows):
            self.left_out[what] += len(rows)
            self.first_rows[what] = min(self.first_rows.get(what, rows[0]), rows[0])

    def absorb(self, other: "Account") -> None:
        """Add another file's rows. A row's number would no longer say where it is."""
        self.kept += other.kept
        self.left_out += other.left_out
        self.unexposed += other.unexposed
        self.first_rows = {}

    def notes(self, skipped: int) -> list[str]:
        """A sentence whose numbers add up, given how many values the samples `skipped`."""
        reasons = Counter({NO_EXPOSURE: self.unexposed, MISSING: skipped - self.unexposed})
        notes = []
        if self.is_wide:
            notes = [f"Cells with a missing value were skipped: {skipped:,}."] * (skipped > 0)
            reasons.clear()
        used = self.kept - reasons.total()
        if reasons := +reasons + self.left_out:
            listed = "; ".join(self._phrase(what, n) for what, n in reasons.items())
            n_rows = used + reasons.total()
            notes.insert(0, f"Used {used:,} of {n_rows:,} rows. Left out: {listed}.")
        return notes

    def _phrase(self, what: str, n: int) -> str:
        if what in (FILTERED, NO_EXPOSURE, MISSING):
            return f"{n:,} {what}"
        first = self.first_rows.get(what)
        where = "" if first is None else f" ({'from ' * (n > 1)}row {first})"
        return f"{n:,} {what}{'s' * (n > 1)}{where}"
