"""Keeps a game's lives and supplies from running out, so that weak play can reach later levels.

It knows no game: it plays one life, and tries which bytes of the RAM were to blame for its end.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ocperception.core.games import DEFAULT_FRAME_SKIP

_PROBE_STEPS = 3000
_MIN_FALLS = 8
_REPRIEVE = 1.2
"""How much longer a life must last with a supply topped up."""


@dataclass(frozen=True)
class Refills:
    """The bytes of RAM that are put back as they run out. By default there are none, and the RAM is left alone.

    Args:
        lives: The byte that counts them.
        supplies: The first value of each byte that ends a life by running down, such as a count of bullets.
    """

    lives: int | None = None
    supplies: dict[int, int] = field(default_factory=dict)

    def step(self, ale: Any, action: Any) -> tuple[float, bool]:
        """Repeat an action as `-v5` does. Returns the reward, and whether a life or the game was lost."""
        lives, ram = ale.lives(), ale.getRAM() if self.lives is not None or self.supplies else None
        reward = sum(ale.act(action) for _ in range(DEFAULT_FRAME_SKIP))
        died = ale.lives() < lives
        if ram is not None:
            if died and self.lives is not None:
                ale.setRAM(self.lives, int(ram[self.lives]))
            for byte, full in self.supplies.items():
                if ram[byte] < full // 2:
                    ale.setRAM(byte, full)
        return reward, died or ale.game_over()


def find_refills(ale: Any, rng: np.random.Generator) -> Refills:
    """Find a game's lives and supplies by playing one life. The emulator is left as it was."""
    start, choices = ale.cloneState(include_rng=True), ale.getMinimalActionSet()
    actions = [choices[index] for index in rng.integers(len(choices), size=_PROBE_STEPS)]
    rams, rewards, lives = _one_life(ale, actions, Refills())
    counter = _lives_counter(ale, rams[-2], lives, choices[0]) if ale.lives() < lives else None
    supplies: dict[int, int] = {}
    for byte in _running_down(rams, rewards) if len(rewards) < _PROBE_STEPS else ():
        ale.restoreState(start)
        wanted, supply = actions[: int(_REPRIEVE * len(rewards))], {byte: int(rams[0, byte])}
        longer = _one_life(ale, wanted, Refills(None, supply))[1]
        # A byte that merely freezes the game also puts off its end.
        if len(longer) == len(wanted) and 2 * np.count_nonzero(longer) > np.count_nonzero(rewards):
            supplies |= supply
    ale.restoreState(start)
    return Refills(counter, supplies)


def _one_life(ale: Any, actions: list[Any], refills: Refills) -> tuple[np.ndarray, np.ndarray, int]:
    """The RAM before and after each step, each step's reward, and the lives before the last step."""
    rams, rewards, lives = [ale.getRAM()], [], 0
    for action in actions:
        lives = ale.lives()
        reward, died = refills.step(ale, action)
        rams.append(ale.getRAM())
        rewards.append(reward)
        if died:
            break
    return np.array(rams, int), np.array(rewards), lives


def _lives_counter(ale: Any, before: np.ndarray, lives: int, action: Any) -> int | None:
    """The byte whose value from `before` brings back the life that was just lost."""
    moment = ale.cloneState()
    for byte in np.flatnonzero(before != ale.getRAM()).tolist():
        ale.restoreState(moment)
        ale.setRAM(byte, int(before[byte]))
        ale.act(action)
        if ale.lives() == lives:
            return byte
    return None


def _running_down(rams: np.ndarray, rewards: np.ndarray) -> list[int]:
    """Bytes that fall to almost nothing. One that falls with the rewards counts the targets, and must run out."""
    changes = np.diff(rams, axis=0)
    falls, rises, unpaid = (changes < 0).sum(axis=0), (changes > 0).sum(axis=0), (changes[rewards == 0] < 0).sum(axis=0)
    steady = (falls >= np.maximum(_MIN_FALLS, 4 * rises)) & (2 * unpaid > falls)
    return np.flatnonzero(steady & (10 * rams.min(axis=0) < rams[0])).tolist()
