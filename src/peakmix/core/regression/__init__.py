"""Covariates: their whitened columns, and the slopes that a model has on them."""

from peakmix.core.regression.columns import Effect, Regression
from peakmix.core.regression.slopes import Free, Slopes, column_pairs, reach, slope_keys

__all__ = ["Effect", "Free", "Regression", "Slopes", "column_pairs", "reach", "slope_keys"]
