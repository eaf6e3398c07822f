"""Figures. Importing any module here imports Matplotlib."""
