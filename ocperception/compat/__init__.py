"""What code that was written for other libraries needs."""

from ocperception.compat.object_arrays import ObjectArrays

__all__ = ["ObjectArrays"]
