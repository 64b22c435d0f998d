"""A trained detector with its classifier and schema, and its folder on disk."""

from typing import TYPE_CHECKING

from ocperception.core.exports import lazy_getattr

if TYPE_CHECKING:
    from ocperception.perception.bundle.bundle import Bundle as Bundle
    from ocperception.perception.bundle.bundle import load_bundle as load_bundle

__getattr__ = lazy_getattr(__name__, dict.fromkeys(("Bundle", "load_bundle"), f"{__name__}.bundle"))
