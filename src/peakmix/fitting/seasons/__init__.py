"""Dated data, with each season as a unit. `peakmix.fitting.samples` says when that applies."""

from peakmix.fitting.seasons.calendar import Calendar, from_the_start
from peakmix.fitting.seasons.start import rough_start, usual_rows
from peakmix.fitting.seasons.typical import Typical, fit_typical

__all__ = ["Calendar", "Typical", "fit_typical", "from_the_start", "rough_start", "usual_rows"]
