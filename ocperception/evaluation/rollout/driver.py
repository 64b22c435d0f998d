"""The one loop that plays episodes. Whoever needs more than their scores passes `record`."""

import copy
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import gymnasium as gym

from ocperception.core.policy import Player, Policy
from ocperception.evaluation.rollout.episodes import MAX_STEPS, Episode
from ocperception.evaluation.rollout.whole_games import WholeGames


class Step(NamedTuple):
    """An observation, and what led to it. An episode of n actions has n + 1 of them."""

    env: gym.Env
    episode: int
    """Its place among the seeds."""
    number: int
    """0 after the reset."""
    observation: Any
    info: dict[str, Any]
    action: Any = None
    reward: float = 0.0
    """As the env's wrappers have made it."""
    score: float = 0.0
    """The episode's so far. In an ALE game it is the game's own."""
    terminated: bool = False
    is_last: bool = False


Actor = Callable[[list[Step]], Iterable[Any]]
"""From the latest step of each episode that is under way, to an action for each."""


def rollout(
    envs: gym.Env | Sequence[gym.Env],
    policy: Policy | Actor | None,
    seeds: Iterable[int | None],
    *,
    max_steps: int = MAX_STEPS,
    record: Callable[[Step], object] = lambda step: None,
) -> list[Episode]:
    """Play one episode for each seed. In an ALE game that is a whole game, whatever wraps it.

    Args:
        envs: With several, that many episodes are played side by side.
        policy: Anything with SB3's `predict`, which plays greedily but for its `evaluation_epsilon`; an `Actor`; or
            None for random play.
        seeds: None resets without a seed.
        record: Is given every step, while the env is still in that state and before the policy sees it.

    Example:
        >>> from ocperception import make_env
        >>> steps = []
        >>> rollout(make_env("Pong"), None, [0], max_steps=3, record=steps.append)
        [Episode(score=0.0, steps=3, cut_short=True)]
        >>> [step.number for step in steps]
        [0, 1, 2, 3]
    """
    side_by_side = [envs] if isinstance(envs, gym.Env) else envs
    numbered, episodes = enumerate(seeds), dict[int, Episode]()
    games = {id(env): WholeGames(env) for env in side_by_side}
    while batch := dict(itertools.islice(numbered, len(side_by_side))):
        act, playing = _actor(policy, side_by_side[0], batch), []
        for (episode, seed), env in zip(batch.items(), side_by_side, strict=False):
            playing.append(Step(env, episode, 0, *games[id(env)].reset(seed)))
            record(playing[-1])
        while playing:
            before, playing = playing, []
            for (env, episode, number, *_), action in zip(before, act(before), strict=True):
                game, number = games[id(env)], number + 1
                observation, reward, terminated, truncated, info = game.step(action)
                is_last = terminated or truncated or number >= max_steps
                step = Step(env, episode, number, observation, info, action, reward, game.score, terminated, is_last)
                record(step)
                if is_last:
                    episodes[episode] = Episode(game.score, number, cut_short=not terminated)
                else:
                    playing.append(step)
    return [episodes[episode] for episode in sorted(episodes)]


def play_episode(env: gym.Env, policy: Policy | None, seed: int, max_steps: int = MAX_STEPS) -> Episode:
    """`rollout` for one seed."""
    return rollout(env, policy, [seed], max_steps=max_steps)[0]


def _actor(policy: Any, env: gym.Env, seeds: dict[int, int | None]) -> Actor:
    if policy is not None and not hasattr(policy, "predict"):
        return policy
    if policy is None and not isinstance(env.action_space, gym.spaces.Discrete):
        spaces = {episode: copy.deepcopy(env.action_space) for episode in seeds}
        for episode, seed in seeds.items():
            spaces[episode].seed(seed or 0)
        return lambda steps: [spaces[step.episode].sample() for step in steps]
    actions = int(env.action_space.n)  # type: ignore[attr-defined]
    epsilon = getattr(policy, "evaluation_epsilon", 0.0)
    players = {episode: Player(policy, actions, seed or 0, epsilon) for episode, seed in seeds.items()}
    return lambda steps: [players[step.episode].act(step.observation) for step in steps]
