"""Opens a trained agent's folder: `agent.json` and one safetensors file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import safetensors.numpy

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.class_names import renamed
from ocperception.agents.agent.env import EnvDescription
from ocperception.agents.agent.fit import AnyEnv
from ocperception.agents.agent.mirror import Mirror
from ocperception.agents.algorithms import algorithm_named
from ocperception.agents.features.names import name_list
from ocperception.core.checks import check_int, check_number
from ocperception.formats.files import FormatError, blame
from ocperception.formats.paths import user_path
from ocperception.formats.store import find_folder, read_weights
from ocperception.formats.upgrades.agent import read_agent_manifest
from ocperception.perception.devices import torch_device


def load_agent(name_or_path: str | os.PathLike[str], *, env: AnyEnv | None = None, device: str = "cpu") -> Agent:
    """Open a shipped agent, or one that you trained.

    Args:
        name_or_path: A shipped agent's name, such as `"Pong"` or `"Pong-rules"`, or an agent's folder.
        env: If given, the agent must fit it. See `Agent.check_env`.
        device: Where the network runs.

    Returns:
        The agent, frozen.

    Raises:
        FileNotFoundError: There is no such agent, or its training has not finished.
        ValueError: Its files are damaged or too new, or it does not fit `env`.

    Example:
        >>> agent = load_agent("Pong")
        >>> agent.game, agent.make_env().schema == agent.schema
        ('Pong', True)
    """
    if Path(name_or_path).suffix == ".zip" and user_path(name_or_path).is_file():
        raise ValueError(
            f"{name_or_path} is not an agent's folder. Open an SB3 zip in Python with its algorithm's load(), such as "
            "DuelingDQN.load(); evaluate_transfer() takes the result."
        )
    folder = find_folder(name_or_path, "agent", "ocperception agent train {game} --out DIR")
    manifest, device = read_agent_manifest(folder), torch_device(device)
    with blame(path := folder / "agent.json"):
        entry = algorithm_named(manifest["algorithm"])
        stored = EnvDescription.from_dict(manifest["env"], folder)
        trained_for = stored.with_present_names()
        if stored.schema and trained_for.schema:
            for key in {"without", "concepts"} & manifest.keys():
                manifest[key] = renamed(name_list(manifest[key]), stored.schema, trained_for.schema)
        kind, fields = entry.load(entry.agent), _shared_fields(manifest) | {"trained_for": trained_for}
        try:
            agent = kind.restore(manifest, safetensors.numpy.load(read_weights(folder, manifest)), device, **fields)
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise FormatError(f"{path} does not describe the weights beside it: {error}") from error
    if env is not None:
        agent.check_env(env)
    return agent


def _shared_fields(manifest: dict[str, Any]) -> dict[str, Any]:
    count = check_int("actions", manifest["actions"], 1, 2**14)

    def checked(actions: Iterable[int]) -> tuple[int, ...]:
        return tuple(check_int("an action", action, 0, count - 1) for action in actions)

    check_int("the number of actions used", len(manifest["actions_used"]), 1, count)
    mirror = manifest["mirror"]
    return {
        "algorithm": manifest["algorithm"],
        "provenance": manifest["provenance"],
        "action_space": gym.spaces.Discrete(count),
        "actions_used": np.array(checked(manifest["actions_used"])),
        "without": tuple(name_list(manifest["without"])),
        "mirror": mirror and Mirror(check_number("row", mirror["row"], 0, 10**4), checked(mirror["actions"])),
        "evaluation_epsilon": check_number("evaluation_epsilon", manifest["evaluation_epsilon"], 0, 1),
    }
