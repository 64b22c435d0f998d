"""Where `learn` plays: an ALE game under the protocol of Atari-100k, or the user's env as it is."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import gymnasium as gym

from ocperception.agents.agent.env import EnvDescription, action_names_of
from ocperception.data.dataset import STACK
from ocperception.data.sources.env_play import EnvPlay
from ocperception.data.sources.kinds import identify
from ocperception.envs.atari.controls import meanings_of
from ocperception.envs.atari.inspection import AtariSetup, is_ale_game, resolve_env
from ocperception.envs.foreign.registered import imported, make_visible

_PROTOCOL = {"options": {"repeat_action_probability": 0.0}, "no_ops": 30}
"""The rest is as in `-v5`: four frames a step, the minimal actions, and at most 108,000 frames."""
_DYNAMICS = ("repeat_action_probability", "full_action_space", "max_num_frames_per_episode", "max_episode_steps")


class LearningEnvs(NamedTuple):
    description: EnvDescription
    identity: str
    """What a resumed run knows the game by."""
    for_agent: gym.Env
    recorded: gym.Env
    """For the steps that are stored. Under the protocol it is another, since keeping skipped frames slows it."""

    @property
    def frames_a_step(self) -> int:
        """Those that can be stored."""
        return STACK if self.description.is_atari and self.description.frame_skip == STACK else 1

    @property
    def has_joystick(self) -> bool:
        setup = AtariSetup.of(self.for_agent)
        return meanings_of(setup.game if setup else None, self.for_agent.action_space) is not None

    @property
    def action_names(self) -> tuple[str, ...]:
        return action_names_of(self.for_agent)


@contextmanager
def open_envs(game: str | gym.Env) -> Iterator[LearningEnvs]:
    """Only our own envs are closed."""
    if isinstance(game, str) and is_ale_game(game := resolve_env(imported(game))):
        protocol = EnvDescription.of_game(game, **_PROTOCOL)
        with closing(protocol.frames()) as steps, closing(protocol.frames()) as recorded:
            yield LearningEnvs(protocol, protocol.game, steps, recorded)
        return
    if not isinstance(game, str | gym.Env):
        raise TypeError(f"Expected a game's name, or a single Gymnasium env or its id; got {type(game).__name__}")
    env = make_visible(game) if isinstance(game, str) else game
    with closing(EnvPlay(env, None, owned=env is not game)) as checked:
        action_names_of(env)
        yield LearningEnvs(_describe(checked.name, env, isinstance(game, str)), identify(game, checked), env, env)


def _describe(name: str, env: gym.Env, is_by_id: bool) -> EnvDescription:
    """With a `gym_id` only if that gives the very same env again."""
    setup, spec = AtariSetup.of(env), env.spec
    if setup is None or not isinstance(setup.frame_skip, int):
        return EnvDescription(game=name, gym_id=spec.id if is_by_id and spec else None)
    if spec is None or spec.additional_wrappers:
        return EnvDescription(game=name, options=setup.variant, frame_skip=setup.frame_skip)
    made = spec.kwargs | {"max_episode_steps": spec.max_episode_steps}
    options = setup.variant | {key: made[key] for key in _DYNAMICS if key in made}
    return EnvDescription.of_game(name, options=options, frame_skip=setup.frame_skip)
