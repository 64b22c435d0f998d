"""A trained detector with its classifier and schema, and its folder on disk."""

from ocperception.core.exports import lazy_getattr

__getattr__ = lazy_getattr(__name__, dict.fromkeys(("Bundle", "load_bundle"), f"{__name__}.bundle"))
