"""Where `learn` plays: an ALE game under the protocol of Atari-100k, or the user's env as it is."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import gymnasium as gym

from ocperception.agents.agent.env import EnvDescription
from ocperception.data.dataset import STACK
from ocperception.data.sources.env_play import EnvPlay, make_visible
from ocperception.data.sources.kinds import identify
from ocperception.envs.atari.inspection import AtariSetup, is_ale_game, resolve_game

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
    def action_names(self) -> tuple[str, ...]:
        """ALE's; another env's actions are numbered."""
        env, count = self.for_agent, self.for_agent.action_space.n  # type: ignore[attr-defined]
        names = env.get_wrapper_attr("get_action_meanings")() if env.has_wrapper_attr("get_action_meanings") else ()
        return tuple(names if len(names) == count else (f"action {number}" for number in range(count)))


@contextmanager
def open_envs(game: str | gym.Env) -> Iterator[LearningEnvs]:
    """Only our own envs are closed."""
    if isinstance(game, str) and (is_ale_game(game) or (game not in gym.registry and ":" not in game)):
        protocol = EnvDescription.of_game(resolve_game(game), **_PROTOCOL)
        with closing(protocol.frames()) as steps, closing(protocol.frames()) as recorded:
            yield LearningEnvs(protocol, protocol.game, steps, recorded)
        return
    if not isinstance(game, str | gym.Env):
        raise TypeError(f"Expected a game's name, or a single Gymnasium env or its id; got {type(game).__name__}")
    env = make_visible(game) if isinstance(game, str) else game
    with closing(EnvPlay(env, None, owned=env is not game)) as checked:
        if not isinstance(env.action_space, gym.spaces.Discrete) or env.action_space.start:
            raise ValueError(
                f"learn needs discrete actions that count from 0, but {checked.name} has {env.action_space}. Choose "
                "a few of its actions with gymnasium.wrappers.TransformAction."
            )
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
