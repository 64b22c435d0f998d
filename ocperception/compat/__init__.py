"""What code that was written for other libraries needs."""

from ocperception.compat.game_objects import GameObject, NoObject
from ocperception.compat.object_arrays import ObjectArrays
from ocperception.compat.ocatari import OCAtari

__all__ = ["GameObject", "NoObject", "OCAtari", "ObjectArrays"]
