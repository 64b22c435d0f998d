"""The play that is scored: from the start of the game, and along a searched route into it."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.core.checks import MAX_SEED, check_int
from ocperception.core.policy import Player, Policy
from ocperception.data.search.refills import find_refills
from ocperception.data.search.route import search_route
from ocperception.data.search.survival import LEG_STEPS, Leg
from ocperception.data.sources.play import AGENT_EPSILON, AgentView
from ocperception.evaluation.layers.emulator.lockstep import Lockstep
from ocperception.evaluation.layers.frame import LayeredFrame
from ocperception.games import find_game

_STEPS_A_FRAME, _SEARCH_STEPS_A_FRAME = 4, 20
_STRETCH_LEGS = 7
_AHEAD = 2


@dataclass(frozen=True, kw_only=True)
class PlaySettings:
    """
    Args:
        frames: The steps to score. The plays share them equally, and each spreads its own over all of its length.
        search_steps: Spent on finding the route; 20 a frame by default, and with 0 there is no route.
        seed: Fixes the episodes and the search.
    """

    frames: int = 500
    search_steps: int | None = None
    seed: int = 1000

    def __post_init__(self) -> None:
        check_int("frames", self.frames, 1, 10**6)
        check_int("search_steps", self.search, 0, 10**8)
        check_int("seed", self.seed, 0, MAX_SEED)

    @property
    def search(self) -> int:
        return _SEARCH_STEPS_A_FRAME * self.frames if self.search_steps is None else self.search_steps


@dataclass(frozen=True)
class Step:
    """
    Args:
        info: The env's.
        frames: Those drawn during the step; none without the layers' emulator.
        screen: The last of them, as the env shows it.
        score: Of the episode so far.
        is_first: Of its episode.
        is_settled: Whether play has run without a jump for long enough to be scored.
    """

    info: dict[str, Any]
    frames: list[LayeredFrame]
    screen: np.ndarray
    ram: np.ndarray
    score: float
    is_first: bool
    is_settled: bool


class _Play:
    """A `-v5` env, with or without an object wrapper, and the layers' emulator beside it."""

    def __init__(self, env: gym.Env, seed: int, layers: bool) -> None:
        self.env, self.ale = env, env.unwrapped.ale  # type: ignore[attr-defined]
        env.reset(seed=seed)
        self._lockstep = Lockstep(env) if layers else None
        self._seed, self._score, self._is_first, self._is_over = seed, 0.0, True, False

    def episodes(self, game: str, agent: Policy | None) -> Iterator[Step]:
        """Without end. An agent sees the RAM's objects, so that its play is the same whichever bundle is scored."""
        for seed in itertools.count(self._seed):
            player = Player(agent, len(self.ale.getMinimalActionSet()), seed, AGENT_EPSILON)
            view = None if agent is None else AgentView(game, self.ale, agent)
            while not self._is_over:
                yield self._step(player.act(None) if view is None else view.act(player))
            self.env.reset()
            self._score, self._is_first, self._is_over = 0.0, True, False
            if self._lockstep:
                self._lockstep.reset()

    def along(self, route: list[Leg], stretches: np.ndarray) -> Iterator[Step]:
        """Each leg starts from its own state, which has the lives that the search put back.

        Args:
            route: From the start of the game.
            stretches: Which legs to play in full. One step of each other leg keeps decoders and levels up to date.
        """
        actions, score = self.ale.getMinimalActionSet(), 0.0
        for leg, is_full, is_settled in zip(route, stretches, _settled(stretches), strict=True):
            self.ale.restoreState(leg.start)
            if self._lockstep:
                self._lockstep.restore(leg.start)
            self._score, score = score, score + leg.reward
            yield from (self._step(actions.index(own), is_settled) for own in leg.actions[: None if is_full else 1])

    def _step(self, action: int, is_settled: bool = True) -> Step:
        _, reward, terminated, truncated, info = self.env.step(action)
        self._score += float(reward)
        frames = self._lockstep.step(action) if self._lockstep else []
        screen, ram = self.ale.getScreenRGB(), self.ale.getRAM()
        step = Step(info, frames, screen, ram, self._score, self._is_first, is_settled)
        self._is_first, self._is_over = False, terminated or truncated
        return step


def _stretches(legs: int, steps: int) -> np.ndarray:
    """Which of a route's legs make stretches of about `steps` in all, from its start to its end."""
    count = 1 + -(-steps // (LEG_STEPS * (_STRETCH_LEGS - 1)))
    starts = np.linspace(0, max(legs - _STRETCH_LEGS, 0), count).astype(int)
    return np.isin(np.arange(legs), starts[:, None] + np.arange(_STRETCH_LEGS))


def _settled(stretches: np.ndarray) -> list[bool]:
    """The tracker gets the first leg after a jump to itself."""
    return (stretches & np.append(True, stretches[:-1])).tolist()


def find_route(game: str, variant: Mapping[str, Any], settings: PlaySettings) -> list[Leg]:
    """For an env without sticky actions that was reset with the same seed."""
    with closing(gym.make(f"ALE/{game}-v5", repeat_action_probability=0.0, **variant)) as env:
        env.reset(seed=settings.seed)
        ale, rng = env.unwrapped.ale, np.random.default_rng(settings.seed)  # type: ignore[attr-defined]
        return search_route(ale, settings.search, find_refills(ale, rng), find_game(game).levels, rng)


@dataclass(frozen=True)
class Moment:
    """A step, with what it takes to score it.

    Args:
        play: "random", "route" or "agent".
        earlier: The frames of the two steps before.
        later: Those of the two steps after.
        changed: Where the playfield has changed in this play so far.
        is_sample: Whether it is one of those to score.
    """

    play: str
    step: Step
    earlier: list[LayeredFrame]
    later: list[LayeredFrame]
    changed: np.ndarray
    is_sample: bool


def moments(
    game: str,
    settings: PlaySettings,
    *,
    variant: Mapping[str, Any] | None = None,
    wrap: Callable[[gym.Env], gym.Env] = lambda env: env,
    agent: Policy | None = None,
    layers: bool = True,
) -> Iterator[Moment]:
    """Every step of each play in turn.

    Args:
        game: As ALE spells it.
        settings: How much to play.
        variant: A mode and a difficulty.
        wrap: Goes around the plain `-v5` env.
        agent: Adds a play.
        layers: Whether to run the layers' emulator.
    """
    plays = ["random", *["agent"] * (agent is not None), *["route"] * (settings.search > 0)]
    for index, name in enumerate(plays):
        if not (frames := len(range(index, settings.frames, len(plays)))):
            continue
        keywords: dict[str, Any] = {"repeat_action_probability": 0.0} if name == "route" else {}
        with closing(wrap(gym.make(f"ALE/{game}-v5", **keywords, **(variant or {})))) as env:
            play = _Play(env, settings.seed, layers)
            count = _STEPS_A_FRAME * frames + _AHEAD
            if name == "route":
                route = find_route(game, variant or {}, settings)
                steps = play.along(route, stretches := _stretches(len(route), count))
                count = sum(len(leg.actions) for leg in itertools.compress(route, _settled(stretches)))
            else:
                steps = itertools.islice(play.episodes(game, agent if name == "agent" else None), count)
            yield from _sampled(name, steps, count, frames, settings.seed)


def _sampled(name: str, steps: Iterator[Step], count: int, frames: int, seed: int) -> Iterator[Moment]:
    """`count` of the steps are settled."""
    # One step at random from each part: an even stride could keep time with a blinking sprite.
    edges = np.unique(np.linspace(0, max(count - _AHEAD, 0), frames + 1).astype(int))
    chosen = set(np.random.default_rng(seed).integers(edges[:-1], edges[1:]).tolist())
    first, changed, settled = None, np.zeros(0, bool), itertools.count()
    earlier, ahead = deque[Step](maxlen=_AHEAD), deque(itertools.islice(steps, _AHEAD))
    for newest in steps:
        ahead.append(newest)
        step = ahead.popleft()
        is_sample = step.is_settled and next(settled) in chosen
        if step.frames and is_sample:
            playfield = step.frames[-1].mask("PF") | step.frames[-2].mask("PF")
            first, changed = (playfield, playfield & False) if first is None else (first, changed | (playfield ^ first))
        later = itertools.takewhile(lambda own: not own.is_first, ahead)
        before, after = ([frame for own in part for frame in own.frames] for part in (earlier, later))
        yield Moment(name, step, before, after, changed, is_sample)
        earlier.append(step)
