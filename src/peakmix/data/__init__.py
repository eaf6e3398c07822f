"""Samples: counts, angles and times, reduced to the cells that a likelihood needs."""
