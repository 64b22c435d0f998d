"""How often objects change their id along play from pixels: a checked game's agent's, or else random.

python benchmarks/identity.py MsPacman SpaceInvaders
"""

from collections import Counter

import tyro

from ocperception import load_bundle, make_env
from ocperception.cli.options import agent_option
from ocperception.evaluation.rollout.gap import explain_gap


def main(bundles: list[str], /, steps: int = 20_000, seed: int = 5000) -> None:
    """
    Args:
        bundles: Shipped games, or folders of bundles for them.
        steps: Whole episodes are played until there are this many.
        seed: The first episode's.
    """
    for bundle in bundles:
        game = load_bundle(bundle).game
        ram, pixels = make_env(game, source="ram"), make_env(game, bundle=bundle, classes="ram")
        agent = agent_option("auto", game)
        swaps, sightings, played, episodes = Counter(), Counter(), 0, 0
        while played < steps:
            gap = explain_gap(ram, pixels, agent, seed + episodes, steps)
            swaps.update(gap.swaps)
            sightings.update({name: counts.matched for name, counts in gap.tally.classes.items()})
            played, episodes = played + gap.steps, episodes + 1
        print(f"{game}: {played:,} steps in {episodes} episodes", flush=True)
        for name, count in sightings.items():
            print(
                f"  {name}: {swaps[name]} swaps in {count:,} sightings, {1000 * swaps[name] / played:.2f} a 1,000 steps"
            )


if __name__ == "__main__":
    tyro.cli(main)
