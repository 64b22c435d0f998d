"""The drop-in against the real OCAtari over the same random actions, slot by slot. Needs the ram extra."""

import warnings
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import tyro
from ocatari.core import OCAtari as Original

from ocperception.compat import OCAtari
from ocperception.evaluation.reports.tables import table
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED

NEAR = 2


def compare(game: str, bundle: Path | None, seeds: range, max_steps: int, by_class: bool) -> list[list]:
    theirs, ours = Original(f"ALE/{game}-v5", create_buffer_stacks=[]), OCAtari(f"ALE/{game}-v5", bundle=bundle)
    names = [name for name, count in theirs.max_objects_per_cat.items() for _ in range(count)]
    splits = np.cumsum([1 if "WIDTH" in meaning else 2 for meaning in theirs.ns_meaning])[:-1]
    errors, surplus = defaultdict(list), Counter()
    for seed in seeds:
        rng = np.random.default_rng(seed)
        theirs.reset(seed=seed), ours.reset(seed=seed)
        for _ in range(max_steps):
            action = rng.integers(ours.nb_actions)
            (expected, *_), (seen, _, terminated, truncated, _) = theirs.step(action), ours.step(action)
            if seen.shape != expected.shape or not np.array_equal(ours.get_ram(), theirs.get_ram()):
                raise RuntimeError(f"The two envs of {game} have parted: shapes {seen.shape} and {expected.shape}")
            for name, true, found in zip(
                names, np.split(expected[-1], splits), np.split(seen[-1], splits), strict=True
            ):
                if true.any():  # A slot that only OCAtari fills counts as infinitely far off.
                    errors[name].append(abs(true - found).max() if found.any() else np.inf)
                surplus[name] += found.any() and not true.any()
            if terminated or truncated:
                break

    def row(title: str, classes: list[str]) -> list:
        own = np.concatenate([errors[name] for name in classes])
        shared, extra = own[np.isfinite(own)], sum(surplus[name] for name in classes)
        medians = [float(np.median(part)) if len(part) else None for part in (shared, own)]
        shares = [100 * count / len(own) for count in (len(shared), (own <= NEAR).sum(), extra)]
        return [title, seen.shape, len(own), *medians, *map(float, shares)]

    return [row(game, list(errors)), *(row(f"- {name}", [name]) for name in list(errors) if by_class)]


def main(
    bundles: Path | None = None,
    games: tuple[str, ...] = ("Pong", "Seaquest", "Kangaroo", "Freeway"),
    episodes: int = 5,
    max_steps: int = 1000,
    seed: int = HELD_OUT_SEED,
    by_class: bool = False,
) -> None:
    """`bundles` has a folder for each game whose shipped bundle is not to be used."""
    warnings.simplefilter("default", UserWarning)
    rows = []
    for game in games:
        own = bundles / game if bundles and (bundles / game).exists() else None
        rows += compare(game, own, range(seed, seed + episodes), max_steps, by_class)
    header = [
        "Game",
        "Shape",
        "Objects",
        "Median, both filled",
        "Median, all",
        "Filled %",
        "Within 2 px %",
        "Surplus %",
    ]
    print(table(header, rows))


if __name__ == "__main__":
    tyro.cli(main)
