"""Footage of an ALE game, with labels from its RAM."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocperception.core.checks import check_int, is_installed
from ocperception.core.games import DEFAULT_FRAME_SKIP, GAMES
from ocperception.core.policy import Player, Policy
from ocperception.data.dataset import STACK
from ocperception.data.footage import Sample
from ocperception.data.labels import FrameLabels
from ocperception.data.play import AGENT_EPSILON, GAPS, AgentView, Play, check_agent, episode_seed
from ocperception.data.search import Leg, find_route
from ocperception.data.spares import Spares, find_spares
from ocperception.envs.drawn import drawn
from ocperception.envs.levels import LEVELS, ON_THE_ROUTE
from ocperception.envs.make import make_frame_env
from ocperception.envs.ram import RamDecoder, describe_game

_SEARCH_STEPS, _SEARCH_STEPS_A_STACK = 60_000, 30
_EXCURSION_STACKS = 4
_IDLE_WEIGHT = 0.1
"""Of a leg without a reward. Random play spends most of its time on the last few targets of a level."""


@dataclass(frozen=True, kw_only=True)
class Reach:
    """How far into an ALE game its frames go."""

    search_steps: int | None = None
    """For each split. With 0, all frames come from the start of the game; by default it grows with the split."""
    hold_out: tuple[int, ...] = ()
    """Levels that are kept out of the training split."""

    def __post_init__(self) -> None:
        if self.search_steps is not None:
            check_int("search_steps", self.search_steps, 0, 10**8)
        for level in self.hold_out:
            check_int("a held-out level", level, 2, 1000)


class AtariPlay(Play):
    """Half of the stacks come from whole episodes, and half from short excursions along a searched route."""

    def __init__(self, game: str, labelled: bool, agent: Policy | None, reach: Reach, uses_ram: bool) -> None:
        super().__init__(agent)
        if reach.hold_out and not (labelled and game in LEVELS):
            raise ValueError(f"Levels can be held out only with labels, in {', '.join(LEVELS)}. Leave out hold_out.")
        self.name, self.labelled, self._reach, self._uses_ram = game, labelled, reach, uses_ram
        if reach.search_steps != 0:
            self.play += ", from the start and along a searched route"
        self._env = make_frame_env(game, max_num_frames_per_episode=None)
        base: Any = self._env.unwrapped
        self._ale, self._actions = base.ale, base._action_set
        self.frame_size = self._ale.getScreenDims()
        check_agent(game, self.frame_size, agent)
        self._levels = LEVELS.get(game) if labelled else None
        self._decoder = None
        if labelled:
            spec = describe_game(game, self.frame_size).complete
            # Elsewhere the HUD's decoder would be one more unchecked thing that can fail.
            self._decoder = RamDecoder(spec, hud=game in GAMES and is_installed("ocatari"))
            self._relevant = frozenset(spec.schema.class_names)
        # Our own readers need no history.
        self._follower = None if game in GAMES else self._decoder
        self._hidden_levels: tuple[int, ...] = ()

    def close(self) -> None:
        self._env.close()

    def samples(self, split: str, count: int, seed: int, record: dict[str, Any]) -> Iterator[Sample]:
        steps = self._reach.search_steps
        steps = min(_SEARCH_STEPS, _SEARCH_STEPS_A_STACK * count) if steps is None else steps
        far = count // 2 if steps else 0
        self._hidden_levels = self._reach.hold_out if split == "train" else ()
        yield from super().samples(split, count - far, seed, record)
        if far:
            rng = np.random.default_rng([seed, *split.encode()])
            record |= {"search_steps": steps, "held_out_levels": list(self._hidden_levels)}
            record["episode_seeds"].append(episode_seed(split, rng))
            self._start(record["episode_seeds"][-1])
            spares = find_spares(self._ale, rng) if self._uses_ram else Spares()
            route = find_route(self._ale, steps, spares, rng)
            excursions = itertools.chain.from_iterable(self._along(route, far, rng) for _ in itertools.count())
            yield from itertools.islice(excursions, far)

    def episode(self, seed: int, policy: Policy | None, steps: int) -> Iterator[Sample]:
        self._start(seed)
        return self._play(seed, policy, steps, level=1, score=0, after_reset=True)

    def _start(self, seed: int) -> None:
        self._env.reset(seed=seed)
        if self._decoder is not None:
            self._decoder.reset(self._ale.getRAM())

    def _along(self, route: list[Leg], count: int, rng: np.random.Generator) -> Iterator[Sample]:
        """About `count` stacks, as many from each level as from any other."""
        levels = self._levels_along(route)
        weights = np.array([1 if leg.reward else _IDLE_WEIGHT for leg in route])
        weights *= np.isin(levels, self._hidden_levels, invert=True) / np.bincount(levels, weights)[levels]
        visits = Counter(rng.choice(len(route), -(-count // _EXCURSION_STACKS), p=weights / weights.sum()).tolist())
        score = 0.0
        for index, leg in enumerate(route):
            self._ale.restoreState(leg.start)
            if index == 0 and self._follower is not None:
                self._follower.reset(self._ale.getRAM())
            for _ in range(visits[index]):
                memory = None if self._follower is None else self._follower.clone()
                policy = self._agent if rng.random() < 0.5 else None
                steps = _EXCURSION_STACKS * GAPS[1]
                stacks = self._play(int(rng.integers(2**31)), policy, steps, levels[index], score, after_reset=False)
                yield from itertools.islice(stacks, _EXCURSION_STACKS)
                self._ale.restoreState(leg.start)
                if self._follower is not None:
                    self._follower.restore(memory)
            score += leg.reward
            if self._follower is not None:
                for action in leg.actions:
                    self._step(action)

    def _levels_along(self, route: list[Leg]) -> list[int]:
        if self._levels is None:
            return [ON_THE_ROUTE] * len(route)
        rams = []
        for leg in route:
            self._ale.restoreState(leg.start)
            rams.append(self._ale.getRAM().tolist())
        return self._levels.along(rams)

    def _play(
        self, seed: int, policy: Policy | None, steps: int, level: int, score: float, after_reset: bool
    ) -> Iterator[Sample]:
        """On from the emulator's state. Its screen is that state's only `after_reset`."""
        player = Player(policy, len(self._actions), seed, AGENT_EPSILON)
        view = None if policy is None else AgentView(self.name, self._ale, policy)
        gaps = np.random.default_rng([seed, 1])
        next_stack = 0 if after_reset else int(gaps.integers(GAPS[1]))
        ram = [] if self._levels is None else self._ale.getRAM().tolist()
        for step in range(steps):
            shots = [self._shoot(level)] if after_reset and step == 0 else []
            action = self._actions[player.act(None if view is None else view.vector())]
            if step == next_stack:
                for _ in range(DEFAULT_FRAME_SKIP):
                    score += self._ale.act(action)
                    shots.append(self._shoot(level))
            else:
                score += self._step(action)
            if self._levels is not None:
                before, ram = ram, self._ale.getRAM().tolist()
                if (level := self._levels.advance(level, before, ram)) in self._hidden_levels:
                    return
                self._note_highest("level", level)
            self._note_highest("score", score)
            if step == next_stack:
                frames, labels = zip(*shots[:STACK], strict=True)
                yield np.stack(frames), [label for label in labels if label is not None]
                next_stack += int(gaps.integers(*GAPS))
            if self._ale.game_over():
                return

    def _step(self, action: Any) -> float:
        reward = 0
        for _ in range(DEFAULT_FRAME_SKIP):
            reward += self._ale.act(action)
            if self._follower is not None:
                self._follower.advance(self._ale.getRAM())
        return reward

    def _shoot(self, level: int) -> tuple[np.ndarray, FrameLabels | None]:
        frame = self._ale.getScreenRGB()
        if self._decoder is None:
            return frame, None
        objects = self._decoder.decode(self._ale.getRAM())
        relevant = np.array([name in self._relevant for name in objects.labels.tolist()], bool)
        return frame, FrameLabels(objects, relevant, drawn(self.name, frame, objects), level)
