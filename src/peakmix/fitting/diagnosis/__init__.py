"""What kind of maximum a search has reached, and what to tell the user of it."""

from peakmix.fitting.diagnosis.describe import describe

__all__ = ["describe"]
