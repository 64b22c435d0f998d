"""The former names of `sightings`, which reproduction/runs.py imports."""

from ocperception.training.classes.sightings import NothingFound, Sightings

__all__ = ["NothingFound", "Survey"]


class Survey:
    take = Sightings.of
