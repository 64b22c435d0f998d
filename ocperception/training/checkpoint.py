"""The former path of `core.checkpoint`."""

from ocperception.core.checkpoint import load_checkpoint, save_checkpoint

__all__ = ["load_checkpoint", "save_checkpoint"]
