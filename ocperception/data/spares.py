"""Temporary: use `ocperception.data.refills`."""

from ocperception.data.refills import find_refills as find_spares  # noqa: F401
