"""What kind of maximum a search has reached, and what to tell the user of it."""

from peakmix.fitting.diagnosis.status import describe

__all__ = ["describe"]
