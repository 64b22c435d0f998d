"""How many frames of a step each shipped bundle needs to look at, where sprites take turns.

Looking back four frames in place of two finds more objects. Those that are there again a step later were waiting for
their turn. The others have just vanished. No RAM is read.
"""

import argparse
import json
from dataclasses import replace

import numpy as np

from ocperception import load_bundle
from ocperception.envs.atari.frames import FrameFinder
from ocperception.envs.make import make_frame_env
from ocperception.formats.files import write_json
from ocperception.formats.store import shipped
from ocperception.perception.streams import Streams
from ocperception.perception.tables import ONLY_ENV

NEAR = 12
"""Pixels within which an object of the same class counts as the same one."""
WORTH_IT = 0.05
"""Objects a step that justify the time of two more frames."""


def measure(game: str, steps: int) -> tuple[int, int]:
    """The objects that only the two earlier frames show: those that come back, and those that do not."""
    bundle = load_bundle(game, device="cpu")
    streams = Streams(replace(bundle, spec=replace(bundle.spec, turns=4)), 1)
    env, rng = make_frame_env(game), np.random.default_rng(0)
    finder = FrameFinder(env, 4)
    env.reset(seed=0)
    waiting, back, gone = [], 0, 0
    for _ in range(steps):
        frame, _, terminated, truncated, _ = env.step(rng.integers(env.action_space.n))
        frames = finder.behind(frame)[None]
        recent, found = (streams.see(ONLY_ENV, own)[0].detections(0) for own in (frames[:, 2:], frames))
        for label, center in waiting:
            is_back = (abs(found.centers[found.labels == label] - center).max(axis=1) <= NEAR).any()
            back, gone = back + is_back, gone + (not is_back)
        waiting = list(zip(found.labels, found.centers, strict=True))[len(recent) :]
        if terminated or truncated:
            env.reset()
    return back, gone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--write", action="store_true", help="store the result in the shipped bundles")
    options = parser.parse_args()
    print("| Game | Come back | Have vanished | Frames |\n|---|---|---|---|")
    for game, folder in shipped("bundle").items():
        manifest = json.loads((folder / "bundle.json").read_text())
        if manifest["flickers"]:
            back, gone = measure(game, options.steps)
            manifest["turns"] = 4 if back > WORTH_IT * options.steps else 2
            print(f"| {game} | {back} | {gone} | {manifest['turns']} |", flush=True)
            if options.write:
                write_json(folder / "bundle.json", manifest)


if __name__ == "__main__":
    main()
