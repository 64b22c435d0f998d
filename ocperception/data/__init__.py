"""Atari-OCTA data sets: collecting, storing and reading."""
