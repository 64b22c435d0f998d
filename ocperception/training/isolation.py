"""The former path of `core.isolation`."""

from ocperception.core.isolation import isolated

__all__ = ["isolated"]
