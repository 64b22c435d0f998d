"""The command that collects a stored data set again."""

from pathlib import Path

from ocperception.data.collect import SPLIT_SIZES
from ocperception.data.dataset import Stacks
from ocperception.data.labels import has_labels
from ocperception.data.sources.atari_play import default_search_steps
from ocperception.games import find_game


def collect_command(folder: Path) -> str:
    """Without `--out`, and with only the flags that depart from the defaults. It covers random play of an ALE game."""
    train = Stacks(folder, "train")
    manifest, splits = train.manifest, train.manifest["splits"]
    if "agent" in manifest["play"]:
        raise ValueError(
            f"An agent played part of {folder}, so no command repeats it. Remove it, or choose another --data."
        )
    flags = [
        f"--{name} {own['stacks']}" for name, own in splits.items() if own["stacks"] != SPLIT_SIZES["default"][name]
    ]
    if manifest["seed"]:
        flags.append(f"--seed {manifest['seed']}")
    searched = {own["stacks"]: own["search_steps"] for own in splits.values() if own["stacks"] > 1}
    if any(steps != default_search_steps(stacks) for stacks, steps in searched.items()):
        flags.append(f"--search-steps {max(searched.values())}")
    if held_out := splits["train"].get("held_out_levels"):
        flags.append(f"--hold-out {' '.join(map(str, held_out))}")
    if not has_labels(train) and find_game(train.game).checked:  # Elsewhere, a faulty decoder leaves none.
        flags.append("--no-labels")
    return " ".join(["ocperception collect", train.game, *flags])
