"""The tasks of a study. To add one, write a subclass of `Task` in a module of its own, and list it in `TASKS`."""

from ocperception.agents.refactor.tasks.atari import AtariTask
from ocperception.agents.refactor.tasks.base import Task
from ocperception.agents.refactor.tasks.bigfish import BigFishTask
from ocperception.agents.refactor.tasks.falling_digit import FallingDigitTask
from ocperception.agents.refactor.tasks.forager import ForagerTask
from ocperception.agents.refactor.tasks.multi_mnist import MultiMNISTTask
from ocperception.core.games import name_key
from ocperception.envs.atari.inspection import is_ale_game, resolve_game

TASKS: dict[str, type[Task]] = {
    "FallingDigit": FallingDigitTask,
    "Forager": ForagerTask,
    "MultiMNIST": MultiMNISTTask,
    "BigFish": BigFishTask,
}
"""Every other name is an ALE game's."""


def task_class(name: str) -> type[Task]:
    """The class of a task, by the name that `task_name` gives."""
    return TASKS.get(name, AtariTask)


def task_name(name: str) -> str:
    """The proper spelling of a task or an ALE game."""
    known = {name_key(task): task for task in TASKS}
    if (key := name_key(name.removeprefix("ocperception/"))) in known:
        return known[key]
    if name_key(name) == "pacman" or not is_ale_game(name):
        raise ValueError(
            f"Unknown task {name!r}. Choose {', '.join(TASKS)}, or an ALE game such as Carnival. "
            "Forager stands in for the paper's dot-collecting task."
        )
    return resolve_game(name)
