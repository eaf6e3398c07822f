"""Timings and simulation studies. Run each from the top of the checkout, as a module."""

import os

# Every figure is for one thread, ours and the peers' alike.
for _name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(_name, "1")
