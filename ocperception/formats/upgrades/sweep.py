"""Results of earlier releases' sweeps."""

from typing import Any


def upgrade_result(stored: dict[str, Any]) -> dict[str, Any]:
    """The first ones knew their inputs by name alone."""
    return {"inputs": {}, **stored}
