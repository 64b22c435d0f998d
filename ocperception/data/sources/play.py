"""Footage from episodes of play: which episodes a split gets, and who plays them."""

import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.core.checks import MAX_SEED
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.policy import Player, Policy
from ocperception.core.schema import CONTROLS, FEATURES, LOOKS, SCENERY
from ocperception.data.dataset import NO_ACTION, SPLITS
from ocperception.data.sources.footage import Sample
from ocperception.envs.atari.controls import make_controls
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.perception.encoders import VectorEncoder
from ocperception.perception.readings import FrameReader
from ocperception.perception.tracking.tracker import Tracker

GAPS = (2, 14)
"""Steps between stacks: irregular, so that they do not lock on to an animation."""
AGENT_EPSILON = 0.05
_MAX_EPISODE_STEPS = 3000
_LONGEST_HOLD = 16
_OPENINGS = 0.005
"""The share of training stacks that come from the start of an episode, whose first frame may look unlike all others."""


class Play:
    """Footage from episodes."""

    def __init__(self, agent: Policy | None) -> None:
        self._agent, self.random_action = agent, NO_ACTION
        self._record: dict[str, Any] = {}
        self.play = "random" if agent is None else "half random, half agent"

    def episode(self, seed: int, policy: Policy | None, steps: int) -> Iterator[Sample]:
        """The stacks of one episode of up to `steps`, of which there is at least one. Without a policy it is random."""
        raise NotImplementedError

    def _note_highest(self, name: str, value: float) -> None:
        """In the current split's record."""
        self._record[f"highest_{name}"] = max(value, self._record.get(f"highest_{name}", value))

    def samples(self, split: str, count: int, seed: int, record: dict[str, Any]) -> Iterator[Sample]:
        rng = np.random.default_rng([seed, SPLITS.index(split)])
        seeds = record["episode_seeds"] = []
        self._record = record

        def episodes(policy: Policy | None, steps: int) -> Iterator[Sample]:
            while True:
                seeds.append(episode_seed(split, rng))
                yield from self.episode(seeds[-1], policy, steps)

        openings = 0 if split == "test" else int(np.ceil(count * _OPENINGS))
        played = 0 if self._agent is None else count // 2
        yield from itertools.islice(episodes(None, 1), openings)
        yield from itertools.islice(episodes(None, _MAX_EPISODE_STEPS), count - openings - played)
        yield from itertools.islice(episodes(self._agent, _MAX_EPISODE_STEPS), played)


def episode_seed(split: str, rng: np.random.Generator) -> int:
    """A new seed whose remainder names the split, so that no episode can be in two."""
    return int(rng.integers(MAX_SEED // len(SPLITS))) * len(SPLITS) + SPLITS.index(split)


def check_agent(game: str, frame_size: tuple[int, int], agent: Policy | None) -> None:
    """Refuse now an agent that would fail after the random half of the play."""
    if (schema := getattr(agent, "schema", None)) is not None:
        spec = find_game(game).describe(frame_size)
        own, names = schema.class_names, spec.schema.class_names
        if not (set(names) <= set(own) or set(own) <= set(spec.complete.schema.class_names)):
            raise ValueError(
                f"An agent collects frames by playing from the RAM objects {', '.join(names)}, but this one knows "
                f"{', '.join(own)}. Record its play, and train on the frames."
            )


def frame_skip_of(agent: Policy | None) -> int:
    return getattr(agent, "frame_skip", DEFAULT_FRAME_SKIP)


def frame_actions(game: str, ale: Any, agent: Policy | None, actions: int, seed: int) -> Iterator[int]:
    """One for each emulator frame. An agent decides as often as it did in training; None plays at random."""
    player = Player(agent, actions, seed, AGENT_EPSILON)
    view = None if agent is None else AgentView(game, ale, agent)
    while True:
        yield from [player.act(None) if view is None else view.act(player)] * frame_skip_of(agent)


def held_actions(actions: int, seed: int) -> Iterator[int]:
    """Random ones, one for each emulator frame. Each is held for a while, which takes a player far and turns it."""
    rng = np.random.default_rng(seed)
    while True:
        yield from [int(rng.integers(actions))] * (DEFAULT_FRAME_SKIP * int(rng.integers(1, _LONGEST_HOLD + 1)))


class AgentView:
    """The vectors from RAM that an agent plays by during one episode."""

    def __init__(self, game: str, ale: Any, agent: Policy) -> None:
        spec = find_game(game).describe(ale.getScreenDims())
        schema = getattr(agent, "schema", spec.schema)
        self._ale, self._decoder = ale, RamDecoder(spec.with_classes(schema.classes))
        self._tracker, self._encoder = Tracker(schema), VectorEncoder(schema)
        # What training has fitted is read as the agent's own bundle reads it.
        is_fitted = not set(schema.chosen_features) <= {*FEATURES, *LOOKS, CONTROLS, SCENERY}
        folder = getattr(getattr(agent, "trained_for", None), "bundle_folder", None) if is_fitted else None
        self._reader = FrameReader.wanted_by(schema, load_bundle(folder, device="cpu").spec if folder else spec)
        self._controls = make_controls(schema, game, gym.spaces.Discrete(len(ale.getMinimalActionSet())))
        self._previous: np.ndarray | None = None
        self._decoder.reset(ale.getRAM())

    def act(self, player: Player) -> int:
        action = player.act(self.vector())
        if self._controls is not None:
            self._controls.press(action)
        return action

    def vector(self) -> np.ndarray:
        """The vector now. Call it once a step."""
        tracks = self._tracker.track(self._decoder.decode(self._ale.getRAM()))
        if self._reader is not None:
            frame = self._ale.getScreenRGB()
            tracks, self._previous = self._reader.added_to(tracks, frame[None], self._previous), frame
        if self._controls is not None:
            self._controls.write(tracks.readings)
        return self._encoder.encode(tracks)
