"""Intervals, tests, ranking, derived quantities and studies."""
