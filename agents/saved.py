"""Trained agents on disk: `agent.json` and one safetensors file."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import safetensors.torch
import torch
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

from ocperception.agents.dueling_dqn import runs_fast
from ocperception.agents.fast_network import FastNetwork
from ocperception.agents.mirror import Mirror
from ocperception.agents.recipes import FEATURE_OPTIONS, algorithm_class, policy_keywords, policy_name
from ocperception.core.checks import check_int, check_number
from ocperception.core.files import FormatError, blame, read_manifest
from ocperception.core.fingerprints import fingerprint
from ocperception.core.interrupts import interruptible
from ocperception.core.paths import user_path
from ocperception.core.schema import SlotSchema
from ocperception.core.store import find_folder, read_weights, write_with_weights
from ocperception.envs.inspection import warn_once
from ocperception.perception.devices import torch_device
from ocperception.perception.torch_state import torch_defaults

FORMAT_VERSION = 1
MAX_WIDTH = 2048
AnyEnv = gym.Env | gym.vector.VectorEnv | VecEnv


@dataclass(frozen=True, eq=False)
class Agent:
    """A frozen policy, and the game, schema and frame skip that it was trained for."""

    policy: BasePolicy
    algorithm: str
    network: dict[str, Any]
    game: str
    schema: SlotSchema
    frame_skip: int
    provenance: dict[str, Any]
    """How it was trained: command, seed, source of objects, recipe and time."""
    action_space: gym.spaces.Discrete
    """The game's."""
    actions_used: np.ndarray
    """The game's action for each of the policy's."""
    mirror: Mirror | None = None

    def __repr__(self) -> str:
        return f"<{self.algorithm} agent for {self.game}, over {', '.join(self.schema.features)}>"

    @interruptible
    @torch_defaults()
    def predict(
        self,
        observation: np.ndarray,
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...] | None]:
        """As in SB3, for one observation or a batch. Q-learning agents are always greedy."""
        observation = self._checked(observation)
        if self.mirror is not None:
            observation, turned = self.mirror.fold(observation, self.schema)
        if self._fast_network is None:
            choice, state = self.policy.predict(observation, state, episode_start, deterministic)
        else:
            values = self._fast_network(torch.from_numpy(np.array(observation, np.float32, ndmin=2)))
            choice = values.numpy().argmax(axis=1).reshape(observation.shape[:-1])
        actions = np.asarray(self.actions_used[choice])
        return actions if self.mirror is None else self.mirror.unfold(actions, turned), state

    @torch_defaults()
    def action_values(self, vector: np.ndarray) -> np.ndarray:
        """A Dueling DQN's value of each of the game's actions, for one vector or a row for each of a batch.

        Actions that it never uses are a little under the rest.
        """
        if self.algorithm != "dueling-dqn":
            raise ValueError(f"Only dueling-dqn agents have action values, not {self.algorithm}. Use predict.")
        vectors = np.array(self._checked(vector), np.float32, ndmin=2)
        if self.mirror is not None:
            vectors, turned = self.mirror.fold(vectors, self.schema)
        network = self._fast_network or acting_part(self.policy)
        own = network(torch.from_numpy(vectors).to(self.policy.device)).detach().cpu().numpy()
        values = np.empty((len(own), self.action_space.n))
        values[:] = (own.min(axis=1) - own.std(axis=1))[:, None]
        values[:, self.actions_used] = own
        if self.mirror is not None:
            values[turned] = values[turned][:, self.mirror.actions]
        return values if np.ndim(vector) == 2 else values[0]

    def _checked(self, observation: np.ndarray) -> np.ndarray:
        observation = np.asarray(observation)
        if observation.ndim not in (1, 2) or observation.shape[-1:] != self.policy.observation_space.shape:
            raise ValueError(
                f"This {self.game} agent expects vectors of shape {self.policy.observation_space.shape}, with the "
                f"features {self.schema.features} for each of {self.schema.slot_names}; got shape {observation.shape}. "
                f"Use make_env({self.game!r}, features={self.schema.features})."
            )
        return observation

    @property
    def fingerprint(self) -> str:
        """Equal for agents that play alike, wherever they lie and however they were made."""
        facts = self.schema.to_dict(), self.actions_used.tolist(), self.mirror and asdict(self.mirror)
        return fingerprint(facts, weight_arrays(acting_part(self.policy)))

    @cached_property
    def _fast_network(self) -> FastNetwork | None:
        """SB3's own `predict` costs more than an emulator step."""
        network = acting_part(self.policy)
        return FastNetwork(network) if runs_fast(network) else None

    def check_env(self, env: AnyEnv) -> None:
        """Refuse an env with another game, schema or action set; warn about another mode or frame skip."""
        try:
            schema, setup = (env_attribute(env, name) for name in ("schema", "atari_setup"))
        except AttributeError:
            raise ValueError(f"This agent needs an env that gives object vectors: make_env({self.game!r})") from None
        differences = self.schema.differences(schema)
        if setup is not None and setup.game != self.game:
            differences.insert(0, f"game: expected {self.game}, got {setup.game}")
        actions = getattr(env, "single_action_space", env.action_space)
        if actions != self.action_space:
            differences.append(f"actions: expected {self.action_space}, got {actions}")
        space = getattr(env, "single_observation_space", env.observation_space)
        if not differences and space.shape != self.policy.observation_space.shape:
            differences.append(
                f"observations: expected the shape {self.policy.observation_space.shape}, got {space.shape}"
            )
        if not differences and _is_rescaled(env, space, schema):
            differences.append("observations: a wrapper normalises or rescales them, so leave it out")
        if differences:
            raise ValueError(f"This {self.game} agent does not fit the env. {'; '.join(differences)}.")
        if setup is not None and (departures := setup.departures(self.frame_skip)):
            warn_once(
                [
                    f"This agent was trained on the default {self.game} with frameskip={self.frame_skip}, and may play "
                    f"badly with {', '.join(departures)}. Use those settings, or train an agent for yours."
                ]
            )

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        tensors = {
            name: tensor.detach().cpu().clone() for name, tensor in acting_part(self.policy).state_dict().items()
        }
        manifest = {
            "format_version": FORMAT_VERSION,
            "game": self.game,
            "algorithm": self.algorithm,
            "network": self.network,
            "actions": int(self.action_space.n),
            "actions_used": self.actions_used.tolist(),
            "mirror": self.mirror and asdict(self.mirror),
            "schema": self.schema.to_dict(),
            "frame_skip": self.frame_skip,
            "provenance": self.provenance,
        }
        write_with_weights(Path(folder), "agent", manifest, safetensors.torch.save(tensors), overwrite)


def env_attribute(env: Any, name: str) -> Any:
    """From whichever wrapper has it, around a vector env or inside one."""
    if isinstance(env, gym.Env):
        return env.get_wrapper_attr(name)
    if hasattr(env, name):
        return getattr(env, name)
    return env_attribute(env.env, name) if isinstance(env, gym.vector.VectorWrapper) else env.get_attr(name)[0]


def _is_rescaled(env: AnyEnv, space: Any, schema: SlotSchema) -> bool:
    normalizer = unwrap_vec_normalize(env) if isinstance(env, VecEnv) else None  # It leaves the space as it is.
    return (normalizer is not None and normalizer.norm_obs) or not np.allclose((space.low, space.high), schema.bounds())


def acting_part(policy: BasePolicy) -> torch.nn.Module:
    """The policy without its target network."""
    return getattr(policy, "q_net", None) or getattr(policy, "quantile_net", policy)


def weight_arrays(module: torch.nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy() for name, tensor in module.state_dict().items()}


@torch_defaults()
def frozen_policy(
    algorithm: str, network: dict[str, Any], schema: SlotSchema, actions: int, weights: dict[str, torch.Tensor]
) -> BasePolicy:
    """A policy over `schema`'s vectors, with `weights` in its acting part."""
    with torch.random.fork_rng([]):
        policy = algorithm_class(algorithm).policy_aliases[policy_name(algorithm)](
            gym.spaces.Box(*schema.bounds(), dtype=np.float32),
            gym.spaces.Discrete(actions),
            lambda _: 0.0,
            **policy_keywords(network, schema),
        )
    acting_part(policy).load_state_dict(weights)
    policy.set_training_mode(False)
    return policy


def _checked_network(network: dict[str, Any]) -> dict[str, Any]:
    check_int("the number of layers", len(network["net_arch"]), 0, 8)
    for name, value in network.items():
        if name in FEATURE_OPTIONS:
            continue
        if name not in ("net_arch", "n_quantiles", "lstm_hidden_size", "nearest"):
            raise ValueError(f"unknown network setting {name!r}")
        for width in value if name == "net_arch" else [value]:
            check_int(name, width, 1, MAX_WIDTH)
    return network


def _checked_actions(actions: Iterable[int], space: gym.spaces.Discrete) -> tuple[int, ...]:
    return tuple(check_int("an action", action, 0, int(space.n) - 1) for action in actions)


def load_agent(name_or_path: str | os.PathLike[str], *, env: AnyEnv | None = None, device: str = "cpu") -> Any:
    """A shipped agent by its game's or task's name, or the agent in a folder. With `env`, checks that the two fit."""
    if Path(name_or_path).suffix == ".zip" and user_path(name_or_path).is_file():
        raise ValueError(
            f"{name_or_path} is not an agent's folder. Open an SB3 zip in Python with its algorithm's load(), such as "
            "DuelingDQN.load(); evaluate_transfer() takes the result."
        )
    folder = find_folder(name_or_path, "agent", "ocperception agent train {game} --out DIR")
    manifest = read_manifest(folder / "agent.json", FORMAT_VERSION)
    if manifest.get("algorithm") == "gnn":
        from ocperception.agents.refactor.student import Student

        agent: Agent | Student = Student.load(folder, manifest, torch_device(device))
    else:
        agent = _load_policy(folder, manifest, device)
    if env is not None:
        agent.check_env(env)
    return agent


def _load_policy(folder: Path, manifest: dict[str, Any], device: str) -> Agent:
    path = folder / "agent.json"
    with blame(path):
        algorithm, network = manifest["algorithm"], _checked_network(manifest["network"])
        schema = SlotSchema.from_dict(manifest["schema"])
        actions = gym.spaces.Discrete(check_int("actions", manifest["actions"], 1, 1024))
        used = np.array(_checked_actions(manifest.get("actions_used", range(actions.n)), actions))
        if mirror := manifest.get("mirror"):
            mirror = Mirror(check_number("row", mirror["row"], 0, 10**4), _checked_actions(mirror["actions"], actions))
        try:
            weights = safetensors.torch.load(read_weights(folder, manifest))
            policy = frozen_policy(
                algorithm, network, schema, check_int("the number of actions used", len(used), 1, 1024), weights
            )
        except RuntimeError as error:
            raise FormatError(f"{path} does not describe the weights beside it: {error}") from error
        frame_skip = check_int("frame_skip", manifest["frame_skip"], 1, 1000)
        game, provenance = manifest["game"], manifest["provenance"]
        agent = Agent(policy, algorithm, network, game, schema, frame_skip, provenance, actions, used, mirror)
    policy.to(torch_device(device))
    return agent
