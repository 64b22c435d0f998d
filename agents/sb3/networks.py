"""From the `network` of a recipe or of `agent.json` to an SB3 policy."""

from typing import Any

import gymnasium as gym
import torch
from stable_baselines3.common.policies import BasePolicy

from ocperception.agents.agent.sb3_policy import acting_part
from ocperception.agents.algorithms import ALGORITHMS, SB3Algorithm, sb3_algorithm
from ocperception.agents.features import RelativeFeatures, SetFeatures
from ocperception.agents.features.pruned import PrunedFeatures
from ocperception.core.checks import check_int
from ocperception.core.schema import SlotSchema
from ocperception.core.torch_state import torch_defaults
from ocperception.perception.encoders.vector import VectorEncoder

MAX_WIDTH = 2048
_EXTRACTOR_SWITCHES = ("intercepts", "waves", "aim", "by_role")


def layer_sizes(network: dict[str, Any]) -> dict[str, Any]:
    """The settings that go to the policy itself, and not to its features extractor."""
    return {name: value for name, value in network.items() if name not in (*_EXTRACTOR_SWITCHES, "nearest", "without")}


def policy_keywords(network: dict[str, Any], schema: SlotSchema) -> dict[str, Any]:
    """SB3's `policy_kwargs`, with the features extractor."""
    kind, options = _extractor(network, schema)
    if without := network.get("without"):
        kind, options = PrunedFeatures, {"kind": kind, "options": options, "without": without}
    return {**layer_sizes(network), "features_extractor_class": kind, "features_extractor_kwargs": options}


def _extractor(network: dict[str, Any], schema: SlotSchema) -> tuple[type, dict[str, Any]]:
    shared = {"schema": schema, "by_role": bool(network.get("by_role", True))}
    if "nearest" in network:
        return SetFeatures, {**shared, "nearest": network["nearest"], "aim": bool(network.get("aim"))}
    intercepts = bool(network.get("intercepts")) and {"dx", "dy"} <= set(schema.features)
    return RelativeFeatures, {**shared, "intercepts": intercepts, "waves": bool(network.get("waves"))}


def input_count(network: dict[str, Any], schema: SlotSchema) -> int:
    """How many numbers the features extractor gives."""
    kind, options = _extractor(network, schema)
    return kind(VectorEncoder(schema).space, **options).features_dim


@torch_defaults()
def frozen_policy(
    algorithm: str, network: dict[str, Any], schema: SlotSchema, actions: int, weights: dict[str, torch.Tensor]
) -> BasePolicy:
    """A policy over `schema`'s vectors, with `weights` in its acting part."""
    entry = sb3_algorithm(algorithm)
    with torch.random.fork_rng([]):
        policy = entry.model_class().policy_aliases[entry.policy](
            VectorEncoder(schema).space,
            gym.spaces.Discrete(actions),
            lambda _: 0.0,
            **policy_keywords(network, schema),
        )
    acting_part(policy).load_state_dict(weights)
    policy.set_training_mode(False)
    return policy


def checked_network(network: dict[str, Any]) -> dict[str, Any]:
    """Refuse stored settings that no recipe has, and sizes that would exhaust the memory."""
    known = {"nearest"}.union(
        *(entry.recipe.network for entry in ALGORITHMS.values() if isinstance(entry, SB3Algorithm))
    )
    check_int("the number of layers", len(network["net_arch"]), 0, 8)
    for name, value in network.items():
        if name in _EXTRACTOR_SWITCHES:
            continue
        if name not in known:
            raise ValueError(f"unknown network setting {name!r}")
        for width in value if name == "net_arch" else [value]:
            check_int(name, width, 1, MAX_WIDTH)
    return network
