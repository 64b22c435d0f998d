"""Slot Attention: a fixed number of slots compete for the cells of a frame."""
