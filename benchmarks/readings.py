"""Holds the readings against RAM, the emulator's layers and exact shifts, and writes docs/results/readings.md."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import tyro

from ocperception import MOCObjectWrapper, load_bundle
from ocperception.core.readings import Readings
from ocperception.evaluation.layers.emulator.build import build
from ocperception.evaluation.layers.emulator.lockstep import Lockstep
from ocperception.evaluation.layers.frame import PF
from ocperception.formats.files import write_atomically
from ocperception.formats.store import shipped

PAGE = Path(__file__).parents[1] / "docs/results/readings.md"
START, END = "<!-- benchmarks/readings.py writes from here -->", "<!-- to here -->"
LIVES = 128
"""As if `ale.lives()` were a byte after the last."""
GAUGES = {
    "Seaquest": [("oxygen", 80, 172, 102), ("divers", 64, 182, 62), ("lives", 70, 26, 59)],
    "BankHeist": [("fuel", 45, 24, -86), ("lives", 92, 30, LIVES)],
    "Hero": [("power", 88, 146, 43), ("dynamite", 84, 170, 50), ("lives", 90, 157, LIVES)],
    "Frogger": [("time", 140, 184, 96), ("lives", 24, 184, LIVES)],
    "KungFuMaster": [("energy", 68, 42, 75)],
    "Solaris": [("fuel", 136, 197, 91)],
    "Tutankham": [("time", 128, 199, 36), ("lives", 20, 26, LIVES)],
    "NameThisGame": [("oxygen", 50, 186, (112, 113)), ("time", 90, 176, (114, 115))],
    "Zaxxon": [("fuel", 76, 198, None)],
    "BattleZone": [("lives", 80, 193, LIVES)],
    "ChopperCommand": [("lives", 42, 27, LIVES)],
    "Kangaroo": [("lives", 20, 186, LIVES)],
    "MontezumaRevenge": [("lives", 72, 17, LIVES)],
    "Alien": [("lives", 26, 189, LIVES)],
    "UpNDown": [("lives", 28, 199, LIVES)],
    "CrazyClimber": [("lives", 78, 16, LIVES)],
}
"""Its name, a place on it, and its byte: negative if that counts what is gone, several whose bits count, or None."""
FACING = {"Seaquest": (86, 8, 0), "ChopperCommand": (66, 1, 1), "KungFuMaster": (90, 8, 8)}
"""The byte, its bit, and that bit's value when the player faces right."""
TERRAIN = {"Kangaroo": (28, 176), "MontezumaRevenge": (52, 196), "BankHeist": (41, 176), "Alien": (13, 173)}
"""The rows between the displays."""
CAMERA = {
    "ChopperCommand": ("x", 42, 50, 24, 144),
    "BattleZone": ("x", 66, 76, 24, 144),
    "KungFuMaster": ("x", 172, 182, 24, 144),
    "UpNDown": ("y", 50, 170, 8, 160),
    "CrazyClimber": ("y", 70, 180, 40, 120),
    "Skiing": ("y", 70, 160, 8, 152),
}
"""The axis, and the rows and columns of a window full of scenery."""
HOLD, REACH, HIDDEN_COLUMNS = 6, 12, 8


class Play(NamedTuple):
    readings: Readings
    entries: dict[str, np.ndarray]
    ram: np.ndarray
    shifts: np.ndarray
    player: str | None


def wrapped(game: str, folder: Path | None, observation: str = "vector") -> tuple[Any, Readings]:
    source = folder / game if folder else game
    readings = load_bundle(source, device="cpu").spec.readings
    features = ("present", *(readings.offered if observation == "vector" else ["terrain"]))
    env = gym.make(f"ALE/{game}-v5")
    return MOCObjectWrapper(env, source, device="cpu", features=features, observation=observation), readings


def actions(env: gym.Env, steps: int, seed: int) -> Iterator[int]:
    """Each is held for a while, so that the player gets somewhere."""
    yield from np.random.default_rng(seed).integers(env.action_space.n, size=steps // HOLD).repeat(HOLD).tolist()


def exact_shift(frame: np.ndarray, previous: np.ndarray, axis: str, y0: int, y1: int, x0: int, x1: int) -> int:
    """The shift at which the fewest of the window's pixels differ."""
    shifts = sorted(range(-REACH, REACH + 1), key=abs)
    now, before = frame[y0:y1, x0:x1, 1].copy(), previous[..., 1].copy()
    moved = (
        before[y0:y1, x0 + own : x1 + own] if axis == "x" else before[y0 + own : y1 + own, x0:x1] for own in shifts
    )
    return shifts[np.argmin([np.count_nonzero(now != own) for own in moved])]


def play(game: str, folder: Path | None, steps: int, seed: int) -> Play:
    env, readings = wrapped(game, folder)
    env.reset(seed=seed)
    vectors, ram, shifts, ale = [], [], [], env.unwrapped.ale
    for action in actions(env, steps, seed):
        previous = env.frame
        vector, _, terminated, truncated, _ = env.step(action)
        vectors.append(vector)
        ram.append([*ale.getRAM().tolist(), ale.lives()])
        shifts.append(exact_shift(env.frame, previous, *CAMERA[game]) if game in CAMERA else 0)
        if terminated or truncated:
            env.reset()
    schema = env.schema
    entries = dict(zip(schema.feature_names, np.transpose(vectors), strict=True))
    player = None if schema.player_slot is None else schema.slot_names[schema.player_slot]
    return Play(readings, entries, np.array(ram), np.array(shifts) / schema.motion_unit, player)


def byte_values(ram: np.ndarray, byte: int | tuple[int, ...]) -> tuple[str, np.ndarray]:
    if isinstance(byte, tuple):
        return f"bits set in {' and '.join(map(str, byte))}", np.unpackbits(ram[:, byte].astype(np.uint8), 1).sum(1)
    source = "`ale.lives()`" if byte == LIVES else f"{abs(byte)}{', reversed' * (byte < 0)}"
    return source, np.sign(byte) * ram[:, abs(byte)]


def gauge_rows(game: str, played: Play) -> Iterator[list[str]]:
    for what, x, y, byte in GAUGES.get(game, ()):
        gauges = [own for own in played.readings.gauges if own.name]
        distances = [np.hypot(np.subtract(own.columns, x), np.subtract(own.rows, y)).min() for own in gauges]
        if byte is None:
            yield [game, what, "unknown", "", "found" if min(distances, default=np.inf) <= 8 else "not found"]
            continue
        figure, (source, truth) = "not found", byte_values(played.ram, byte)
        if min(distances, default=np.inf) <= 8:
            levels = played.entries[f"Gauge.{gauges[np.argmin(distances)].name}"]
            figure = f"{np.corrcoef(levels, truth)[0, 1]:.3f}" if levels.std() and truth.std() else "did not change"
        yield [game, what, source, str(len(np.unique(truth))), figure]


def facing_row(game: str, played: Play) -> list[str]:
    byte, bit, right = FACING[game]
    if (facing := played.entries.get(f"{played.player}.facing")) is None:
        return [game, str(byte), "", "not found", ""]
    is_right = facing == np.where(played.ram[:, byte] & bit == right, 1, -1)
    present = played.entries[f"{played.player}.present"] > 0
    return [game, str(byte), *(f"{100 * own.mean():.1f}" for own in (present, is_right[present], is_right))]


def camera_row(game: str, played: Play) -> list[str]:
    entry, scrolls = f"Camera.d{CAMERA[game][0]}", played.shifts != 0
    if entry not in played.entries:
        return [game, entry, str(scrolls.sum()), "not found", ""]
    same = played.entries[entry] == played.shifts
    return [
        game,
        entry,
        str(scrolls.sum()),
        *(f"{100 * same[own].mean():.1f}" if own.any() else "" for own in (scrolls, ~scrolls)),
    ]


def terrain_row(game: str, folder: Path | None, steps: int, seed: int) -> list[str]:
    """Over every pixel of the playfield layer that shows."""
    env, _ = wrapped(game, folder, "planes:210x160")
    env.reset(seed=seed)
    lockstep, counts, rows = Lockstep(env), np.zeros(3), slice(*TERRAIN[game])
    for action in actions(env, steps, seed):
        planes, _, terminated, _, _ = env.step(action)
        layers = lockstep.step(action)[-1].top_layers(np.arange(210 * 160)).reshape(210, 160)
        found, truth = (own[rows, HIDDEN_COLUMNS:] for own in (planes[-1] > 0, layers == PF))
        counts += (found & truth).sum(), truth.sum(), found.sum()
        if terminated:
            break
    return [game, *(f"{100 * counts[0] / max(total, 1):.1f}" for total in counts[1:])]


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def main(bundles: Path | None = None, steps: int = 2400, seed: int = 7919, write: bool = True) -> None:
    """Plays random actions through `MOCObjectWrapper` on plain v5 envs.

    Args:
        bundles: A folder with a bundle for each game, in place of the shipped ones. Games without one are left out.
        steps: For each game; an eighth of them for terrain.
        seed: Of the envs and the actions.
        write: Whether to rewrite the page too.
    """
    build()
    warnings.simplefilter("ignore")
    there = {path.parent.name for path in bundles.glob("*/bundle.json")} if bundles else set(shipped("bundle"))
    plays = {game: play(game, bundles, steps, seed) for game in GAUGES | FACING | CAMERA if game in there}
    tables = [
        table(
            ["Game", "Gauge", "RAM byte", "Values seen", "Correlation"],
            [row for game, played in plays.items() for row in gauge_rows(game, played)],
        ),
        table(
            ["Game", "RAM byte", "Player present, %", "Facing right then, %", "In all steps, %"],
            [facing_row(game, plays[game]) for game in FACING if game in there],
        ),
        table(
            ["Game", "Terrain's recall, %", "Precision, %"],
            [terrain_row(game, bundles, steps // 8, seed) for game in TERRAIN if game in there],
        ),
        table(
            ["Game", "Entry", "Steps that scroll", "Exact in those, %", "In the others, %"],
            [camera_row(game, plays[game]) for game in CAMERA if game in there],
        ),
    ]
    block = "\n\n".join([START, f"{steps:,} steps a game, with seed {seed}.", *tables, END])
    print(block)
    if write:
        text, found = re.subn(f"{START}.*{END}", lambda _: block, PAGE.read_text(encoding="utf-8"), flags=re.DOTALL)
        if not found:
            raise ValueError(f"{PAGE} has no place for the tables. Add the lines {START} and {END}")
        write_atomically(PAGE, text.encode())


if __name__ == "__main__":
    tyro.cli(main)
