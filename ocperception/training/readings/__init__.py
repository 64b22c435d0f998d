"""Finds what there is to read beside the boxes, without labels and without RAM."""

from ocperception.training.readings.finding import find_readings

__all__ = ["find_readings"]
