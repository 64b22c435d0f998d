"""Footage of an ALE game, with labels from its RAM."""

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.policy import Policy
from ocperception.core.settings import between, settings_type
from ocperception.data.dataset import NO_ACTION, STACK
from ocperception.data.labels import FrameLabels
from ocperception.data.search.frontier import Frontier
from ocperception.data.search.refills import Refills, find_refills
from ocperception.data.search.route import levels_along, search_route
from ocperception.data.search.survival import Leg
from ocperception.data.sources.footage import Sample
from ocperception.data.sources.labeller import Labeller
from ocperception.data.sources.play import GAPS, Play, check_agent, episode_seed, frame_actions, held_actions
from ocperception.envs.make import make_frame_env
from ocperception.games import checked_games, find_game
from ocperception.games.levels import UNKNOWN_LEVEL

_EXCURSION_STACKS = 4
_IDLE_WEIGHT = 0.1
"""Of a leg without a reward. Random play spends most of its time on the last few targets of a level."""
_RARE_SIGHT, _COMMON_STRIDE = 8, 3
"""At the frontier, a stack is kept if it has a sight that was seen no more often, and of the others every third."""


def default_search_steps(stacks: int) -> int:
    return min(30 * stacks, 40_000)


@settings_type
class Exploration:
    """How far into an ALE game its frames go. The fields are those of `collect_dataset`."""

    search_steps: Annotated[int, between(0, 10**8)] | None = None
    hold_out: tuple[Annotated[int, between(2, 1000)], ...] = ()


class _Moment(NamedTuple):
    """All that it takes to play on."""

    state: Any
    history: Any
    level: int
    score: float


class AtariPlay(Play):
    """A third of the stacks each: from whole episodes, along a searched route, and from where play saw new things.

    With `labels=None`, frames get their RAM objects if those can be read to the end.
    """

    def __init__(self, game: str, labels: bool | None, agent: Policy | None, exploration: Exploration) -> None:
        super().__init__(agent)
        self._game = find_game(game)
        self._levels = None if labels is False else self._game.levels
        if exploration.hold_out and self._levels is None:
            offered = ", ".join(name for name, other in checked_games().items() if other.levels)
            raise ValueError(f"Levels can be held out only with labels, in {offered}. Leave out hold_out.")
        self.name, self._exploration = game, exploration
        self._uses_ram = labels is not False  # To refill lives and supplies in the search.
        if exploration.search_steps != 0:
            self.play += ", from the start, along a searched route and at its frontier"
        self._env = make_frame_env(game, max_num_frames_per_episode=None)
        base: Any = self._env.unwrapped
        self._ale, self._actions = base.ale, base._action_set
        self.frame_size = self._ale.getScreenDims()
        check_agent(game, self.frame_size, agent)
        self._labeller = Labeller(self._game, self._ale, labels)
        self._hidden_levels: tuple[int, ...] = ()
        self._frontier, self._rarest = Frontier[_Moment](self.frame_size), 0

    @property
    def labelled(self) -> bool:
        return self._labeller.is_on

    def close(self) -> None:
        self._env.close()

    def samples(self, split: str, count: int, seed: int, record: dict[str, Any]) -> Iterator[Sample]:
        steps = self._exploration.search_steps
        steps = default_search_steps(count) if steps is None else steps
        far = count // 3 if steps else 0
        self._hidden_levels = self._exploration.hold_out if split == "train" else ()
        self._frontier = Frontier(self.frame_size)  # So that no episode is in two splits.
        yield from super().samples(split, count - 2 * far, seed, record)
        if far:
            rng = np.random.default_rng([seed, *split.encode()])
            record |= {"search_steps": steps, "held_out_levels": list(self._hidden_levels)}
            record["episode_seeds"].append(episode_seed(split, rng))
            self._start(record["episode_seeds"][-1])
            refills = find_refills(self._ale, rng) if self._uses_ram else Refills()
            route = search_route(self._ale, steps, refills, self._levels, rng)
            excursions = itertools.chain.from_iterable(self._along(route, far, rng) for _ in itertools.count())
            yield from itertools.islice(excursions, far)
            yield from itertools.islice(self._at_frontier(rng) if self._frontier else excursions, far)

    def episode(self, seed: int, policy: Policy | None, steps: int) -> Iterator[Sample]:
        self._start(seed)
        return self._play(seed, policy, steps, 1 if self._levels else UNKNOWN_LEVEL, score=0, after_reset=True)

    def _start(self, seed: int) -> None:
        self._env.reset(seed=seed)
        self._labeller.reset()

    def _along(self, route: list[Leg], count: int, rng: np.random.Generator) -> Iterator[Sample]:
        """About `count` stacks, as many from each level as from any other."""
        levels = [UNKNOWN_LEVEL] * len(route) if self._levels is None else levels_along(self._ale, route, self._levels)
        weights = np.array([1.0 if leg.reward else _IDLE_WEIGHT for leg in route])
        weights *= np.isin(levels, self._hidden_levels, invert=True) / np.bincount(levels, weights)[levels]
        visits = Counter(rng.choice(len(route), -(-count // _EXCURSION_STACKS), p=weights / weights.sum()).tolist())
        score = 0.0
        for index, leg in enumerate(route):
            self._ale.restoreState(leg.start)
            if index == 0 and self._labeller.needs_history:
                self._labeller.reset()
            if visits[index]:
                moment = self._moment(levels[index], score)
                for _ in range(visits[index]):
                    yield from self._excursion(moment, rng)
                self._return_to(moment)
            score += leg.reward
            for action in leg.actions if self._labeller.needs_history else ():
                for _ in range(DEFAULT_FRAME_SKIP):
                    self._ale.act(action)
                self._labeller.advance()

    def _at_frontier(self, rng: np.random.Generator) -> Iterator[Sample]:
        while True:
            for index, sample in enumerate(self._excursion(self._frontier.choose(rng), rng)):
                if self._rarest <= _RARE_SIGHT or index % _COMMON_STRIDE == 0:
                    yield sample

    def _excursion(self, start: _Moment, rng: np.random.Generator) -> Iterator[Sample]:
        self._return_to(start)
        policy, steps = self._agent if rng.random() < 0.5 else None, _EXCURSION_STACKS * GAPS[1]
        stacks = self._play(int(rng.integers(2**31)), policy, steps, start.level, start.score, after_reset=False)
        return itertools.islice(stacks, _EXCURSION_STACKS)

    def _moment(self, level: int, score: float) -> _Moment:
        return _Moment(self._ale.cloneState(), self._labeller.clone(), level, score)

    def _return_to(self, moment: _Moment) -> None:
        self._ale.restoreState(moment.state)
        self._labeller.restore(moment.history)

    def _play(
        self, seed: int, policy: Policy | None, steps: int, level: int, score: float, after_reset: bool
    ) -> Iterator[Sample]:
        """On from the emulator's state. Its screen is that state's only `after_reset`."""
        choices = frame_actions(self.name, self._ale, policy, len(self._actions), seed)
        choices = choices if after_reset or policy is not None else held_actions(len(self._actions), seed)
        gaps = np.random.default_rng([seed, 1])
        next_stack = 0 if after_reset else int(gaps.integers(GAPS[1]))
        ram = [] if self._levels is None else self._ale.getRAM().tolist()
        for step in range(steps):
            captures = [self._capture(level)] if after_reset and step == 0 else []
            for choice in itertools.islice(choices, DEFAULT_FRAME_SKIP):
                score += self._ale.act(self._actions[choice])
                if step == next_stack:
                    captures.append(self._capture(level))
            if step != next_stack:
                self._labeller.advance()
            if self._levels is not None:
                before, ram = ram, self._ale.getRAM().tolist()
                if (level := self._levels.advance(level, before, ram)) in self._hidden_levels:
                    return
                self._note_highest("level", level)
            self._note_highest("score", score)
            if step == next_stack:
                frames, labels = zip(*captures[:STACK], strict=True)
                self.random_action = choice if policy is None else NO_ACTION
                moment = None if self._ale.game_over() else partial(self._moment, level, score)
                self._rarest = self._frontier.see(self._ale.getScreen(), moment)
                yield np.stack(frames), [label for label in labels if label is not None]
                next_stack += int(gaps.integers(*GAPS))
            if self._ale.game_over():
                return

    def _capture(self, level: int) -> tuple[np.ndarray, FrameLabels | None]:
        frame = self._ale.getScreenRGB()
        return frame, self._labeller.label(frame, level)
