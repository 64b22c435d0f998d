"""What all agents share that play an ALE game from its object vector."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

from ocperception.agents.agent.agent import FORMAT_VERSION, AnyEnv, env_attribute
from ocperception.agents.agent.mirror import Mirror
from ocperception.core.checks import check_int, check_number
from ocperception.core.schema import SlotSchema
from ocperception.envs.atari.inspection import warn_once
from ocperception.perception.encoders.vector import VectorEncoder


@dataclass(frozen=True, eq=False, kw_only=True)
class VectorAgent:
    """All that an agent was trained for. A subclass adds how it chooses.

    Args:
        game: An ALE game.
        schema: That of the vectors which it takes.
        frame_skip: Emulator frames a step.
        provenance: How it was trained: command, seed, source of objects, recipe and time.
        action_space: The game's.
        actions_used: The game's action for each of its own.
        mirror: For an agent that learned only one half of a symmetric game.
    """

    game: str
    schema: SlotSchema
    frame_skip: int
    provenance: dict[str, Any]
    action_space: gym.spaces.Discrete
    actions_used: np.ndarray
    mirror: Mirror | None = None

    @cached_property
    def _shape(self) -> tuple[int]:
        return (len(self.schema.feature_names),)

    def _checked(self, observation: np.ndarray) -> np.ndarray:
        observation = np.asarray(observation)
        if observation.ndim not in (1, 2) or observation.shape[-1:] != self._shape:
            raise ValueError(
                f"This {self.game} agent expects vectors of shape {self._shape}, with the "
                f"features {self.schema.features} for each of {self.schema.slot_names}; got shape {observation.shape}. "
                f"Use make_env({self.game!r}, features={self.schema.chosen_features})."
            )
        return observation

    def check_env(self, env: AnyEnv) -> None:
        """Refuse an env with another game, schema or action set; warn about another mode or frame skip."""
        try:
            schema, setup = (env_attribute(env, name) for name in ("schema", "atari_setup"))
        except AttributeError:
            raise ValueError(f"This agent needs an env that gives object vectors: make_env({self.game!r})") from None
        differences = self.schema.differences(schema, slot_order=False)
        if setup is not None and setup.game != self.game:
            differences.insert(0, f"game: expected {self.game}, got {setup.game}")
        actions = getattr(env, "single_action_space", env.action_space)
        if actions != self.action_space:
            differences.append(f"actions: expected {self.action_space}, got {actions}")
        space = getattr(env, "single_observation_space", env.observation_space)
        if not differences and space.shape != self._shape:
            differences.append(f"observations: expected the shape {self._shape}, got {space.shape}")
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

    def _manifest(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "game": self.game,
            "actions": int(self.action_space.n),
            "actions_used": self.actions_used.tolist(),
            "mirror": self.mirror and asdict(self.mirror),
            "schema": self.schema.to_dict(),
            "frame_skip": self.frame_skip,
            "provenance": self.provenance,
        }

    @staticmethod
    def _read_fields(manifest: dict[str, Any]) -> dict[str, Any]:
        """This class's arguments, from what `_manifest` gave."""
        actions = gym.spaces.Discrete(check_int("actions", manifest["actions"], 1, 1024))
        used = _checked_actions(manifest.get("actions_used", range(actions.n)), actions)
        check_int("the number of actions used", len(used), 1, 1024)
        if mirror := manifest.get("mirror"):
            mirror = Mirror(check_number("row", mirror["row"], 0, 10**4), _checked_actions(mirror["actions"], actions))
        return {
            "game": manifest["game"],
            "schema": SlotSchema.from_dict(manifest["schema"]),
            "frame_skip": check_int("frame_skip", manifest["frame_skip"], 1, 1000),
            "provenance": manifest["provenance"],
            "action_space": actions,
            "actions_used": np.array(used),
            "mirror": mirror,
        }


def _is_rescaled(env: AnyEnv, space: Any, schema: SlotSchema) -> bool:
    normalizer = unwrap_vec_normalize(env) if isinstance(env, VecEnv) else None  # It leaves the space as it is.
    plain = VectorEncoder(schema).space
    same_bounds = np.allclose((space.low, space.high), (plain.low, plain.high))
    return (normalizer is not None and normalizer.norm_obs) or not same_bounds


def _checked_actions(actions: Iterable[int], space: gym.spaces.Discrete) -> tuple[int, ...]:
    return tuple(check_int("an action", action, 0, int(space.n) - 1) for action in actions)
