"""Stored files: atomic writes, guarded reads, and the upgrades of older versions."""
