"""Samples of angles: directions, phases, and errors about a target."""

from peakmix.data.angles.sample import AngleSample, AngleTable, angles
from peakmix.data.angles.scale import Scale

__all__ = ["AngleSample", "AngleTable", "Scale", "angles"]
