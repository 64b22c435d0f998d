"""What every agent is and does. An algorithm adds only how it scores actions, and what it stores."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import gymnasium as gym
import numpy as np
import safetensors.numpy

from ocperception.agents.agent import fit
from ocperception.agents.agent.env import EnvDescription
from ocperception.agents.agent.mirror import Mirror
from ocperception.agents.features.names import NamedInput, vector_inputs
from ocperception.core.schema import SlotSchema
from ocperception.envs.atari.inspection import warn_once
from ocperception.envs.make import ObjectSource
from ocperception.formats.fingerprints import fingerprint
from ocperception.formats.paths import user_path
from ocperception.formats.store import write_with_weights
from ocperception.formats.upgrades.agent import FORMAT_VERSION
from ocperception.formats.upgrades.bundle import schema_facts
from ocperception.kernels.interrupts import interruptible


@dataclass
class _Play:
    """What `predict` keeps between calls when the caller does not."""

    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    states: dict[int, Any] = field(default_factory=dict)
    """A recurrent agent's memory, by the size of the batch."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Agent(ABC):
    """A trained player, as `load_agent`, `train_agent`, `learn` and `distill_agent` return it.

    Example:
        >>> from ocperception.agents import load_agent
        >>> agent = load_agent("Pong")
        >>> env = agent.make_env()
        >>> action, _ = agent.predict(env.reset(seed=0)[0])
        >>> env.action_space.contains(action)
        True
    """

    algorithm: str
    """A key of `ALGORITHMS`."""
    trained_for: EnvDescription
    provenance: dict[str, Any]
    """How it was trained: the command, the seed and the recipe, among others."""
    action_space: gym.spaces.Discrete
    actions_used: np.ndarray
    """The env's action for each of its own."""
    without: tuple[str, ...] = ()
    """The classes, slots and concepts that it cannot see."""
    mirror: Mirror | None = None
    """For an agent that learned only one half of a symmetric game."""
    evaluation_epsilon: float = 0.0
    """The share of random actions in the play that gave its score."""

    def __repr__(self) -> str:
        return f"<{self.algorithm} agent for {self.game}>"

    @property
    def game(self) -> str:
        """The ALE game or the task that it plays."""
        return self.trained_for.game

    @property
    def frame_skip(self) -> int:
        """The emulator frames a step with which it was trained."""
        return self.trained_for.frame_skip

    @property
    def schema(self) -> SlotSchema:
        """The layout of the vectors that it takes. A student that takes frames has none."""
        if self.trained_for.schema is None:
            raise AttributeError(f"This {self.game} agent takes frames, so it has no schema")
        return self.trained_for.schema

    @cached_property
    def observation_shape(self) -> tuple[int, ...]:
        return (len(self.schema.feature_names),)

    def make_env(
        self,
        source: ObjectSource | None = None,
        *,
        bundle: str | os.PathLike[str] | None = None,
        variant: str | Sequence[str] = (),
        env: gym.Env | None = None,
        device: str = "auto",
        show_objects: bool = False,
        **kwargs: Any,
    ) -> Any:
        """The env that it was trained for: its game, bundle, schema, frame skip, sticky actions and no-op starts.

        Args:
            source: "pixels" or "ram". By default pixels, unless no bundle gives the agent's slots.
            bundle: A bundle's folder, in place of the agent's own.
            variant: HackAtari's modifications of the game, such as `"lazy_enemy"`.
            env: Your own env of frames, which is wrapped in place of a new one.
            device: Where the detector runs.
            show_objects: Whether `render()` draws boxes and names.
            **kwargs: For `gym.make`, such as `render_mode`, `mode` or `difficulty`.

        Raises:
            ValueError: The agent does not fit what these arguments give.
        """
        if env is not None and (variant or kwargs):
            raise ValueError(f"Pass either env or {', '.join(kwargs) or 'variant'}. Set that on your env yourself.")
        own = self.trained_for
        env = own.frames(variant, **kwargs) if env is None else env
        if own.schema is not None:
            source = source or ("pixels" if bundle else own.default_source)
            env = own.wrap(env, source, device, bundle=bundle, show_objects=show_objects)
        self._refuse_unfit(env)
        return env

    def check_env(self, env: fit.AnyEnv) -> None:
        """Check that the agent can play in an env that you made. Other dynamics get a warning.

        Args:
            env: A single env, or a vector env of Gymnasium or SB3.

        Raises:
            ValueError: It has other observations or actions. The message names each difference.
        """
        self._refuse_unfit(env)
        if others := ", ".join(fit.other_dynamics(env, self.trained_for)):
            warn_once([f"This {self.game} agent was not trained with {others}. agent.make_env() gives its own env."])

    def _refuse_unfit(self, env: fit.AnyEnv) -> None:
        reads_order = self.trained_for.schema is not None and self._reads_slot_order()
        if found := fit.differences(env, self.trained_for, self.observation_shape, self.action_space, reads_order):
            fix = "agent.make_env() gives its own, and agent.make_env(env=...) wraps yours."
            raise ValueError(f"This {self.game} agent does not fit the env. {'; '.join(found)}. {fix}")

    def _reads_slot_order(self) -> bool:
        """Whether it tells one slot of a class from another, rather than taking the objects by nearness."""
        numbered = set(self.schema.slot_names) - set(self.schema.class_names)
        names = (*self.without, *(own.concept for own in self.inputs))
        return any(name in numbered or name.rpartition(".")[0] in numbered for name in names)

    @interruptible
    def predict(
        self, observation: np.ndarray, state: Any = None, episode_start: Any = None, deterministic: bool | None = None
    ) -> tuple[np.ndarray, Any]:
        """Choose actions, as an SB3 model does. With the observation alone, it plays as it did for its score.

        That is greedy, but for 1% of random actions in a result of `learn`. A recurrent agent keeps its own memory:
        call `reset()` at the start of each episode.

        Args:
            observation: One observation, or a batch.
            state: A recurrent agent's memory, from its last call.
            episode_start: For each observation, whether a recurrent agent should forget.
            deterministic: True never acts at random. False lets a PPO agent sample its actions.

        Returns:
            The action or actions, and the next `state`.
        """
        batch, shape = self._as_batch(observation)
        if self.mirror is not None:
            batch, turned = self.mirror.fold(batch, self.schema)
        if state is None and deterministic is None:
            state = self._play.states.get(len(batch))
        choices, state = self._choose(batch, state, episode_start, sample=deterministic is False)
        if state is not None and deterministic is None:
            self._play.states[len(batch)] = state
        actions = self.actions_used[choices]
        if self.mirror is not None:
            actions = self.mirror.unfold(actions, turned)
        if self.evaluation_epsilon and not deterministic:
            at_random = self._play.rng.random(len(actions)) < self.evaluation_epsilon
            actions[at_random] = self._play.rng.integers(self.action_space.n, size=at_random.sum())
        return actions.reshape(shape), state

    def reset(self, seed: int | None = None) -> None:
        """Start an episode: a recurrent agent forgets the last one. Others need this only to repeat an episode exactly.

        Args:
            seed: Fixes the random actions, as that seed did when the agent was scored.
        """
        self._play.states.clear()
        if seed is not None:
            self._play.rng = np.random.default_rng(seed)

    @cached_property
    def _play(self) -> _Play:
        return _Play()

    def action_values(self, observation: np.ndarray) -> np.ndarray:
        """How good it finds each action: Q-values, or for PPO probabilities. Those that it never uses are the lowest.

        Args:
            observation: One observation, or a batch, which gets a row for each.
        """
        batch, shape = self._as_batch(observation)
        values = self.values(*self.read(batch))
        lowest = np.nanmin(values, axis=1, keepdims=True) - np.nanstd(values, axis=1, keepdims=True)
        return np.where(np.isnan(values), lowest, values).reshape(*shape, -1)

    def read(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first half of `action_values`: each observation's `inputs`, and whether the mirror turned it."""
        turned = np.zeros(len(batch), bool)
        if self.mirror is not None:
            batch, turned = self.mirror.fold(batch, self.schema)
        return self.encode(batch), turned

    def values(self, inputs: np.ndarray, turned: np.ndarray) -> np.ndarray:
        """The second half, in which the actions that it never uses are NaN."""
        values = np.full((len(inputs), self.action_space.n), np.nan)
        values[:, self.actions_used] = self.score(inputs)
        if self.mirror is not None:
            values[turned] = values[turned][:, self.mirror.actions]
        return values

    def _as_batch(self, observation: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
        """The batch, and the shape of its actions."""
        if isinstance(observation, tuple) and isinstance(observation[-1], dict):
            raise TypeError("Pass the observation alone: reset() and step() give it first, in a tuple.")
        observation, shape = np.asarray(observation), self.observation_shape
        if shape not in (observation.shape, observation.shape[1:]):
            raise ValueError(
                f"This {self.game} agent expects {'vectors' if len(shape) == 1 else 'frames'} of shape {shape}, or a "
                f"batch of them; got shape {observation.shape}. agent.make_env() gives the right ones."
            )
        return observation.reshape(-1, *shape), observation.shape[: -len(shape)]

    @property
    def fingerprint(self) -> str:
        """Equal for agents that play alike, wherever they lie and however they were made."""
        return fingerprint(self._identity(), self._weights())

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False, moves_to: Path | None = None) -> None:
        """Write `agent.json` and one safetensors file, for `load_agent`.

        Args:
            folder: It is made if it is missing.
            overwrite: Replace an agent that is already there.
            moves_to: The folder in which the files will end up, if that is another.
        """
        manifest = {
            "format_version": FORMAT_VERSION,
            "algorithm": self.algorithm,
            "env": self.trained_for.to_dict(user_path(moves_to or folder)),
            "actions": int(self.action_space.n),
            "actions_used": self.actions_used.tolist(),
            "without": self.without,
            "mirror": self.mirror and asdict(self.mirror),
            "evaluation_epsilon": self.evaluation_epsilon,
            **self._settings(),
            "provenance": self.provenance,
        }
        weights = {name: np.array(own, order="C") for name, own in self._weights().items()}
        write_with_weights(Path(folder), "agent", manifest, safetensors.numpy.save(weights), overwrite)

    # What an algorithm supplies.

    @property
    def inputs(self) -> tuple[NamedInput, ...]:
        """A name for each number that `encode` gives."""
        return vector_inputs(self.schema)

    def encode(self, batch: np.ndarray) -> np.ndarray:
        """From observations, which the mirror has folded, to `inputs`."""
        return batch

    @abstractmethod
    def score(self, inputs: np.ndarray) -> np.ndarray:
        """From `inputs` to a value for each of `actions_used`."""

    @property
    def measure(self) -> str:
        """What those values are, in words."""
        return "Q-values"

    @property
    def rules(self) -> str | None:
        """Its policy in words, if it is small enough to be read."""
        return None

    def _choose(self, batch: np.ndarray, state: Any, episode_start: Any, sample: bool) -> tuple[np.ndarray, Any]:
        """Places in `actions_used`, and the next state."""
        return self.score(self.encode(batch)).argmax(axis=1), state

    def _identity(self) -> Any:
        """All but the weights that decides its play."""
        facts = schema_facts(self.schema), self.actions_used.tolist(), self.mirror and asdict(self.mirror)
        return (*facts, *sorted(self.without))

    @abstractmethod
    def _settings(self) -> dict[str, Any]:
        """Its own entries of `agent.json`."""

    @abstractmethod
    def _weights(self) -> dict[str, np.ndarray]: ...

    @classmethod
    @abstractmethod
    def restore(cls, manifest: dict[str, Any], weights: dict[str, np.ndarray], device: str, **fields: Any) -> Self:
        """From what `_settings` and `_weights` gave, and the fields that all agents have."""
