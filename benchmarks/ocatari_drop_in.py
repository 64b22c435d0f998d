"""The drop-in against the real OCAtari over the same random actions, slot by slot. Needs the ram extra."""

import traceback
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from ocatari.core import AVAILABLE_GAMES
from ocatari.core import OCAtari as Original

from ocperception.compat import OCAtari
from ocperception.evaluation.reports.tables import table
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.formats.files import write_atomically
from ocperception.formats.store import shipped

NEAR, TARGET = 2, 90
PAGE = Path(__file__).parents[1] / "docs" / "results" / "drop-in.md"
START, END = "<!-- benchmarks/ocatari_drop_in.py writes from here -->", "<!-- to here -->"
HEADER = [
    "Game",
    "Agree",
    "By episode",
    "Without fixtures",
    "In any slot",
    "Surplus",
    "Orientation",
    "Value",
    "Objects",
]


def is_filled(thing: Any) -> bool:
    return bool(thing) and any(thing._nsrepr)


def agrees(true: Any, found: Any) -> bool:
    """In category and in place, or for a gauge, in width."""
    if not found or found.category != true.category:
        return False
    return all(abs(int(own) - other) <= NEAR for own, other in zip(true._nsrepr[:2], found._nsrepr, strict=False))


def tally(theirs: list, ours: list, fixed: set[str], counts: dict[str, Counter]) -> None:
    """Add one step to the counts of each category."""
    for slot in range(max(len(theirs), len(ours))):
        true, found = (side[slot] if slot < len(side) else None for side in (theirs, ours))
        if not is_filled(true):
            if is_filled(found):
                counts[found.category]["surplus"] += 1
            continue
        own, is_right = counts[true.category], agrees(true, found)
        own["objects"] += 1
        own["agree"] += is_right
        own["anywhere"] += is_right or any(agrees(true, other) for other in ours)
        if true.category not in fixed:
            own.update({"moving": 1, "moving agree": is_right})
        for name in ("orientation", "value") if is_right else ():
            if (expected := getattr(true, name, None)) is not None:
                own.update({name: 1, f"{name} agree": bool(getattr(found, name, None) == expected)})


def play(game: str, bundle: Path | None, seeds: range, max_steps: int) -> list[dict[str, Counter]]:
    """Each episode's counts. One ends early where OCAtari's decoder fails."""
    options: dict[str, Any] = {"obs_mode": "ori", "create_buffer_stacks": []}  # Its "obj" fails in several games.
    theirs = Original(f"ALE/{game}-v5", **options)
    theirs.reset()
    ours, episodes = OCAtari(f"ALE/{game}-v5", bundle=bundle, **options), []
    fixed = {fixture.category for fixture in ours._slots.layout.fixtures}
    for seed in seeds:
        episodes.append(defaultdict(Counter))
        theirs.reset(seed=seed), ours.reset(seed=seed)
        for action in np.random.default_rng(seed).integers(ours.nb_actions, size=max_steps):
            ended = ours.step(action)[2:4]
            try:
                theirs.step(action)
            except NameError:
                break
            if not np.array_equal(ours.get_ram(), theirs.get_ram()):
                raise RuntimeError(f"The two envs of {game} have parted")
            tally(theirs.objects, ours.objects, fixed, episodes[-1])
            if any(ended):
                break
    return episodes


def row(title: str, episodes: list[Counter]) -> list:
    total = sum(episodes, Counter())

    def share(part: str, whole: str) -> float | None:
        return 100 * total[part] / total[whole] if total[whole] else None

    spread = [100 * own["agree"] / own["objects"] for own in episodes if own["objects"]] or [0]
    return [
        title,
        share("agree", "objects"),
        f"{min(spread):.0f} to {max(spread):.0f}",
        share("moving agree", "moving"),
        share("anywhere", "objects"),
        share("surplus", "objects"),
        share("orientation agree", "orientation"),
        share("value agree", "value"),
        total["objects"],
    ]


def main(
    games: tuple[str, ...] = (),
    /,
    bundles: Path | None = None,
    episodes: int = 2,
    max_steps: int = 500,
    seed: int = HELD_OUT_SEED,
    by_class: bool = False,
    write: bool = False,
) -> None:
    """Print the agreement of each game.

    Args:
        games: By default, all that both have.
        bundles: Has a folder for each game whose shipped bundle is not to be used.
        episodes: In each game.
        max_steps: Of an episode.
        seed: Of the first episode.
        by_class: Add a row for each of OCAtari's categories.
        write: Put the table into docs/results/drop-in.md.
    """
    warnings.simplefilter("ignore")  # Of weak bundles, and of overflows in OCAtari.
    rows, details, broken = [], [], []
    for game in games or [game for game in shipped("bundle") if game in AVAILABLE_GAMES]:
        own = bundles / game if bundles and (bundles / game).exists() else None
        try:
            played = play(game, own, range(seed, seed + episodes), max_steps)
        except (IndexError, KeyError) as error:
            if "ocatari" not in Path(traceback.extract_tb(error.__traceback__)[-1].filename).parts:
                raise
            broken.append(game)
            continue
        rows.append(row(game, [sum(counts.values(), Counter()) for counts in played]))
        names = dict.fromkeys(name for counts in played for name in counts) if by_class else ()
        details += [rows[-1], *(row(f"- {name}", [counts[name] for counts in played]) for name in names)]
    shares, moving = ([own[column] or 0 for own in rows] for column in (1, 3))
    summary = (
        f"**{sum(own >= TARGET for own in shares)} of {len(rows)} games** agree in {TARGET}% of OCAtari's objects, and "
        f"{sum(own >= TARGET for own in moving)} without their fixtures. The median is {np.median(shares):.1f}%."
    )
    summary += f" Each has {episodes} episodes of up to {max_steps} steps, from seed {seed:,}."
    summary += f" OCAtari itself fails to start in {' and '.join(broken)}." if broken else ""
    print(summary, table(HEADER, details), sep="\n\n")
    if write:
        before, after = PAGE.read_text().split(START)[0], PAGE.read_text().split(END)[1]
        write_atomically(PAGE, f"{before}{START}\n\n{summary}\n\n{table(HEADER, rows)}\n\n{END}{after}".encode())


if __name__ == "__main__":
    tyro.cli(main)
