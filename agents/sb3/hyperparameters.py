"""A user's changes to a recipe's hyperparameters."""

import inspect
from collections.abc import Mapping
from typing import Any

from ocperception.agents.algorithms import sb3_algorithm
from ocperception.agents.recipe import AgentRecipe
from ocperception.core.checks import check_choice, check_int, check_number
from ocperception.envs.wrappers.ram import NOISE_LIMITS

_LEAST = {"learning_starts": 0, "batch_size": 2}
_NOT_HYPERPARAMETERS = ("verbose", "stats_window_size", "optimize_memory_usage", "use_sde", "sde_sample_freq")


def with_hyperparameters(recipe: AgentRecipe, algorithm: str, values: Mapping[str, Any]) -> AgentRecipe:
    """The recipe with the user's values."""
    options = check_hyperparameters(algorithm, values)
    return recipe.changed({"learning_rate": options.pop("learning_rate", recipe.learning_rate), "options": options})


def check_hyperparameters(algorithm: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Each is checked by its name, type and range."""
    if noise := ", ".join(name for name in values if name in NOISE_LIMITS):
        raise ValueError(f"{algorithm} has no hyperparameter {noise}. Choose the algorithm set-q, or leave that out.")
    kinds = _keyword_types(algorithm)
    options: dict[str, Any] = {}
    for name, value in values.items():
        check_choice(f"A hyperparameter of {algorithm}", name, sorted(kinds))
        if kinds[name] is bool:
            if not isinstance(value, bool):
                raise ValueError(f"{name} must be true or false; got {value!r}")
            options[name] = value
        elif kinds[name] is int:
            options[name] = check_int(name, value, _LEAST.get(name, 1), 10**9)
        else:
            is_share = name.startswith(("gamma", "gae_", "exploration_", "tau"))
            options[name] = check_number(name, value, 0, 1 if is_share else 10**9)
    return options


def _keyword_types(algorithm: str) -> dict[str, type]:
    kinds: dict[str, type] = {}
    for owner in sb3_algorithm(algorithm).model_class().__mro__:
        parameters = inspect.signature(owner).parameters.values()
        for own in parameters:
            if isinstance(own.default, int | float) or "float" in str(own.annotation):
                kinds.setdefault(own.name, float if "float" in str(own.annotation) else type(own.default))
        if not any(own.kind is own.VAR_KEYWORD for own in parameters):
            break
    return {name: kind for name, kind in kinds.items() if name[0] != "_" and name not in _NOT_HYPERPARAMETERS}
