"""Temporary: the baseline of `evaluation.bench.steps`, which is its only user."""

from typing import Any


def make_ocatari(env_id: str, mode: str, vector: bool) -> Any:
    """OCAtari's own env, with or without its object vector, as a benchmark's baseline. It swaps the two endings."""
    from ocatari.core import OCAtari

    return OCAtari(env_id, mode=mode, obs_mode="obj" if vector else "ori", create_buffer_stacks=[])
