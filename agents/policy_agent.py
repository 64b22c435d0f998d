"""An agent that is a frozen SB3 policy over object vectors."""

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

from ocperception.agents.agent import FORMAT_VERSION, AnyEnv, env_attribute
from ocperception.agents.algorithms import ALGORITHMS
from ocperception.agents.dqn.fast_network import FastNetwork
from ocperception.agents.dqn.policy import runs_fast
from ocperception.agents.mirror import Mirror
from ocperception.agents.networks import acting_part, checked_network, frozen_policy, weight_arrays
from ocperception.core.checks import check_int, check_number
from ocperception.core.files import FormatError, blame
from ocperception.core.fingerprints import fingerprint
from ocperception.core.interrupts import interruptible
from ocperception.core.schema import SlotSchema
from ocperception.core.store import read_weights, write_with_weights
from ocperception.core.torch_state import torch_defaults
from ocperception.envs.inspection import warn_once
from ocperception.perception.encoders.vector import VectorEncoder


@dataclass(frozen=True, eq=False, kw_only=True)
class PolicyAgent:
    """An `Agent` that is a frozen SB3 policy, with all that it was trained for.

    Args:
        policy: With its features extractor.
        algorithm: A key of `ALGORITHMS`.
        network: That of its recipe.
        game: An ALE game.
        schema: That of the vectors which it takes.
        frame_skip: Emulator frames a step.
        provenance: How it was trained: command, seed, source of objects, recipe and time.
        action_space: The game's.
        actions_used: The game's action for each of the policy's.
        mirror: For an agent that learned only one half of a symmetric game.
    """

    policy: BasePolicy
    algorithm: str
    network: dict[str, Any]
    game: str
    schema: SlotSchema
    frame_skip: int
    provenance: dict[str, Any]
    action_space: gym.spaces.Discrete
    actions_used: np.ndarray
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

    @property
    def has_action_values(self) -> bool:
        return ALGORITHMS[self.algorithm].has_action_values

    @torch_defaults()
    def action_values(self, vector: np.ndarray) -> np.ndarray:
        """A Dueling DQN's value of each of the game's actions, for one vector or a row for each of a batch.

        Actions that it never uses are a little under the rest.
        """
        if not self.has_action_values:
            names = " and ".join(name for name, entry in ALGORITHMS.items() if entry.has_action_values)
            raise ValueError(f"Only {names} agents have action values, not {self.algorithm}. Use predict.")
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
        """See `Agent.save`."""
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

    @classmethod
    def load(cls, folder: Path, manifest: dict[str, Any], device: str = "cpu") -> "PolicyAgent":
        """From a folder and the contents of its `agent.json`."""
        path = folder / "agent.json"
        with blame(path):
            algorithm, network = manifest["algorithm"], checked_network(manifest["network"])
            schema = SlotSchema.from_dict(manifest["schema"])
            actions = gym.spaces.Discrete(check_int("actions", manifest["actions"], 1, 1024))
            used = np.array(_checked_actions(manifest.get("actions_used", range(actions.n)), actions))
            if mirror := manifest.get("mirror"):
                row = check_number("row", mirror["row"], 0, 10**4)
                mirror = Mirror(row, _checked_actions(mirror["actions"], actions))
            try:
                weights = safetensors.torch.load(read_weights(folder, manifest))
                outputs = check_int("the number of actions used", len(used), 1, 1024)
                policy = frozen_policy(algorithm, network, schema, outputs, weights)
            except RuntimeError as error:
                raise FormatError(f"{path} does not describe the weights beside it: {error}") from error
            agent = cls(
                policy=policy,
                algorithm=algorithm,
                network=network,
                game=manifest["game"],
                schema=schema,
                frame_skip=check_int("frame_skip", manifest["frame_skip"], 1, 1000),
                provenance=manifest["provenance"],
                action_space=actions,
                actions_used=used,
                mirror=mirror,
            )
        policy.to(device)
        return agent


def _is_rescaled(env: AnyEnv, space: Any, schema: SlotSchema) -> bool:
    normalizer = unwrap_vec_normalize(env) if isinstance(env, VecEnv) else None  # It leaves the space as it is.
    plain = VectorEncoder(schema).space
    same_bounds = np.allclose((space.low, space.high), (plain.low, plain.high))
    return (normalizer is not None and normalizer.norm_obs) or not same_bounds


def _checked_actions(actions: Iterable[int], space: gym.spaces.Discrete) -> tuple[int, ...]:
    return tuple(check_int("an action", action, 0, int(space.n) - 1) for action in actions)
