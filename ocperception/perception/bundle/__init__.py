"""A trained detector with its classifier and schema, and its folder on disk."""

from ocperception.core.exports import lazy_exports

__getattr__ = lazy_exports(__name__, dict.fromkeys(("Bundle", "load_bundle"), f"{__name__}.bundle"))
