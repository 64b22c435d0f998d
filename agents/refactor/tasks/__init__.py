"""How each kind of task gives demonstrations and scores. What differs within a kind is in `refactor.presets`."""

from collections.abc import Mapping
from typing import Any

from ocperception.agents.refactor.presets import PRESETS
from ocperception.agents.refactor.tasks.atari import AtariTask
from ocperception.agents.refactor.tasks.base import Task
from ocperception.agents.refactor.tasks.game import GameTask
from ocperception.agents.refactor.tasks.multi_mnist import MultiMNISTTask


def make_task(name: str, pictures: Mapping[str, Any], teacher: Any, bundle: str | None) -> Task:
    """From the checked arguments of `refactor`."""
    if name not in PRESETS:
        return AtariTask(name, teacher, bundle)
    return MultiMNISTTask(name, pictures) if name == "MultiMNIST" else GameTask(name, pictures, teacher)
