"""What a fitted curve shows that the data support: its peaks, and whether there are any."""

from peakmix.inference.peaks.evenness import verdict_of_undated
from peakmix.inference.peaks.find import Shape

__all__ = ["Shape", "verdict_of_undated"]
