"""The tuned CPU path: the detector in numba, recomputing only the cells that a new frame changes."""
