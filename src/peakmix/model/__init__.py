"""Models: components and their sums, the families, and models written as text."""
