"""What code that was written for other libraries needs."""

from ocperception.compat.game_objects import GameObject, NoObject, Orientation
from ocperception.compat.object_arrays import ObjectArrays
from ocperception.compat.ocatari import OCAtari
from ocperception.compat.parallel import wrap_parallel_env

__all__ = ["GameObject", "NoObject", "OCAtari", "ObjectArrays", "Orientation", "wrap_parallel_env"]
