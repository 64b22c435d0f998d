"""Helpers that several test files share."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ocperception import load_bundle
from ocperception.core.architecture import SpaceSettings
from ocperception.core.extras import is_installed
from ocperception.core.readings import FACING_COLUMNS, FACING_ROWS, Gauge, Readings, Scroll
from ocperception.data.dataset import FORMAT_VERSION, MANIFEST, STACK, write_stacks
from ocperception.formats.files import write_json

ROOT = Path(__file__).parents[1]


def needs(module):
    return pytest.mark.skipif(not is_installed(module), reason=f"needs {module}")


needs_ram, needs_contrib, needs_gnn = needs("ocatari"), needs("sb3_contrib"), needs("torch_geometric")


def without_ocatari(patch):
    """A submodule that is already loaded would still be found."""
    for name in {"ocatari", *(name for name in sys.modules if name.startswith("ocatari."))}:
        patch.setitem(sys.modules, name, None)


TOY_SIZE = (64, 72)
TINY_MODEL = SpaceSettings(
    fine_channels=12, trunk_channels=20, dilations=(1,), head_width=40, glimpse=6, coder_width=24, what_dim=8
)
_TOY_SPRITES = (((250, 60, 60), 4, 4), ((60, 120, 250), 5, 10))


def toy_stack(rng):
    """A red square and a blue bar drifting over grey. Returns the stack and the last frame's two boxes."""
    stack = np.full((STACK, *TOY_SIZE, 3), 70, np.uint8)
    boxes = []
    for color, width, height in _TOY_SPRITES[::-1]:
        start, speed = rng.integers(4, (TOY_SIZE[1] - 9, TOY_SIZE[0] - 14)), rng.integers(-1, 2, 2)
        for time in range(STACK):
            x, y = start + time * speed
            stack[time, y : y + height, x : x + width] = color
        boxes.insert(0, (x, y, x + width, y + height))
    return stack, np.array(boxes, np.float32)


def write_toy_dataset(folder, stacks):
    folder.mkdir(exist_ok=True)
    count = write_stacks(folder, "train", stacks)
    manifest = {"game": "Toy", "frame_size": TOY_SIZE, "splits": {"train": {"stacks": count}}}
    write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, **manifest})
    return folder


READINGS = ("facing", "state", "Gauge.Height", "camera", "terrain")


def save_rich_pong(folder):
    """Pong, as if RAM did not name its enemy, and with every kind of reading. Gauge and camera follow the player."""
    bundle, rows = load_bundle("Pong"), tuple(range(34, 114, 4))
    readings = Readings(
        gauges=(Gauge("GaugeA", "Height", (141,) * len(rows), rows, 0x904811),),
        facing={"Player": (1,) * (FACING_ROWS * FACING_COLUMNS)},
        states={"Player": (0, 0x5CBA5C)},
        scrolls={"y": Scroll((140, 141, 142, 143), 34, 194, 30)},
    )
    schema = bundle.schema.with_features((*bundle.schema.features, *READINGS))
    replace(bundle, spec=replace(bundle.spec, schema=schema, unnamed=("Enemy",), readings=readings)).save(folder)
    return str(folder)


def play(env, steps, seed=0, policy=None):
    """`(observation, info)` after the reset and after each step, under random or greedy play."""
    rng = np.random.default_rng(seed)
    trajectory = [env.reset(seed=seed)]
    for _ in range(steps):
        action = (
            rng.integers(env.action_space.n)
            if policy is None
            else policy.predict(trajectory[-1][0], deterministic=True)[0]
        )
        observation, _, terminated, truncated, info = env.step(int(action))
        trajectory.append((observation, info))
        if terminated or truncated:
            break
    return trajectory


def vectors(env, steps, seed=0, policy=None):
    return np.array([observation for observation, _ in play(env, steps, seed, policy)])


def run_python(*arguments, **options):
    result = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result
