"""Footage of an ALE game, with labels from its RAM."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ocperception.core.checks import is_installed
from ocperception.core.games import DEFAULT_FRAME_SKIP, GAMES
from ocperception.core.policy import Player, Policy
from ocperception.data.dataset import STACK
from ocperception.data.footage import Sample
from ocperception.data.labels import FrameLabels
from ocperception.data.play import AGENT_EPSILON, GAPS, AgentView, Play, check_agent
from ocperception.envs.drawn import drawn
from ocperception.envs.levels import LEVELS
from ocperception.envs.make import make_frame_env
from ocperception.envs.ram import RamDecoder, describe_game


class AtariPlay(Play):
    """Steps the emulator frame by frame, repeating each action as `-v5` does."""

    def __init__(self, game: str, labelled: bool, agent: Policy | None) -> None:
        super().__init__(agent)
        self.name, self.labelled = game, labelled
        self._env = make_frame_env(game)
        base: Any = self._env.unwrapped
        self._ale, self._actions = base.ale, base._action_set
        self.frame_size = self._ale.getScreenDims()
        check_agent(game, self.frame_size, agent)
        self._decoder = None
        if labelled:
            spec = describe_game(game, self.frame_size).complete
            # Elsewhere the HUD's decoder would be one more unchecked thing that can fail.
            self._decoder = RamDecoder(spec, hud=game in GAMES and is_installed("ocatari"))
            self._relevant = frozenset(spec.schema.class_names)

    def close(self) -> None:
        self._env.close()

    def episode(self, seed: int, policy: Policy | None, steps: int) -> Iterator[Sample]:
        self._env.reset(seed=seed)
        player = Player(policy, len(self._actions), seed, AGENT_EPSILON)
        view = None if policy is None else AgentView(self.name, self._ale, policy)
        gaps = np.random.default_rng([seed, 1])
        if self._decoder is not None:
            self._decoder.reset(self._ale.getRAM())
        next_stack, score, level, ram = 0, 0, 1, self._ale.getRAM().tolist() if self.labelled else []
        for step in range(steps):
            shots = [self._shoot()] if step == 0 else []
            action = self._actions[player.act(None if view is None else view.vector())]
            for _ in range(DEFAULT_FRAME_SKIP):
                score += self._ale.act(action)
                if step == next_stack:
                    shots.append(self._shoot())
                elif self._decoder is not None and self.name not in GAMES:  # Our own readers need no history.
                    self._decoder.advance(self._ale.getRAM())
            if self.labelled and self.name in LEVELS:
                before, ram = ram, self._ale.getRAM().tolist()
                self._note_highest("level", level := LEVELS[self.name].advance(level, before, ram))
            self._note_highest("score", score)
            if step == next_stack:
                frames, labels = zip(*shots[:STACK], strict=True)
                yield np.stack(frames), [label for label in labels if label is not None]
                next_stack += int(gaps.integers(*GAPS))
            if self._ale.game_over():
                return

    def _shoot(self) -> tuple[np.ndarray, FrameLabels | None]:
        frame = self._ale.getScreenRGB()
        if self._decoder is None:
            return frame, None
        objects = self._decoder.decode(self._ale.getRAM())
        relevant = np.array([name in self._relevant for name in objects.labels.tolist()], bool)
        return frame, FrameLabels(objects, relevant, drawn(self.name, frame, objects))
